//! What stays the same about a function when its module is written out and linked.

use super::{Id, Kind, View, is_number};

impl<'a> View<'a> {
    /// The word after `define`, which is a linkage unless that is the default.
    pub fn linkage(self, function: Id) -> &'a str {
        self.template(function).split(' ').nth(1).unwrap_or_default()
    }

    /// A body that is `available_externally` is a copy, lent for inlining.
    pub fn has_own_body(self, function: Id) -> bool {
        self.parent(function).is_some()
            && self.template(function).starts_with("define")
            && self.linkage(function) != "available_externally"
    }

    /// The arguments, and then each block with its instructions.
    pub(super) fn locals(self, function: Id) -> impl Iterator<Item = Id> {
        self.arguments(function).chain(self.code(function))
    }
}

/// Of the opcodes, the integers and the globals that `function` uses. A linker drops the names of
/// values, and adds suffixes to those of types and globals, so none of that counts.
pub(super) fn fingerprint(view: View, function: Id) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for id in view.locals(function) {
        hasher.update(b"\n");
        if view.trace.kind(id) != Kind::Instruction {
            continue;
        }
        hasher.update(view.opcode(id).keyword().as_bytes());
        for &operand in view.content(id).operands {
            let text = match view.trace.kind(operand) {
                Kind::Constant => Some(view.template(operand))
                    .filter(|text| is_number(text.trim_start_matches('-'))),
                Kind::Global | Kind::Function => {
                    let name = view.name(operand).trim_matches(['"', '.']);
                    name.split('.').next().filter(|stem| !is_number(stem))
                }
                _ => None,
            };
            hasher.update(text.unwrap_or_default().as_bytes());
        }
    }
    hasher.finalize()
}
