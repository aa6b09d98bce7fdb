//! Prints some functions as a module of their own, with only what they need.

use rustc_hash::FxHashSet;

use super::print::used_types;
use super::{HOLE, Id, Kind, View, is_number};

/// In an excerpt, a local's name is this and then its id.
pub const LOCAL_PREFIX: &str = "v";

impl View<'_> {
    /// Other functions keep their linkage and attributes, but get empty bodies. Debug info and
    /// the attachments of instructions are left out.
    pub fn excerpt(self, functions: &[Id]) -> String {
        self.excerpt_keeping(functions, false)
    }

    /// Keeps the attachments that are not debug info, such as `!tbaa` and `!range`. `functions`
    /// may also hold declarations and variables.
    pub fn excerpt_with_tags(self, functions: &[Id]) -> String {
        self.excerpt_keeping(functions, true)
    }

    fn excerpt_keeping(self, functions: &[Id], tags: bool) -> String {
        let flags =
            self.children(Id::NAMED_METADATA).filter(|&id| self.name(id) == "llvm.module.flags");
        let mut needed = Needed::default();
        for &function in functions {
            [function].into_iter().chain(self.code(function)).for_each(|id| needed.add(id));
        }
        flags.for_each(|id| needed.add(id));
        needed.close(self, tags);

        let templates: Vec<_> = needed.all.iter().map(|&id| self.content(id).template).collect();
        let is_foreign =
            |id: Id| self.trace.function_of(id).is_some_and(|it| !functions.contains(&it));
        let blocks = needed.all.iter().copied().filter(|&id| self.trace.kind(id) == Kind::Block);
        let blocks: Vec<Id> = blocks.filter(|&block| is_foreign(block)).collect();
        let mut out = self.line(Id::MODULE) + "\n";
        for id in used_types(self, &templates).into_iter().chain(needed.all.iter().copied()) {
            match self.trace.kind(id) {
                Kind::Argument | Kind::Block | Kind::Instruction | Kind::Constant => continue,
                _ => self.write_bare(id, tags, &mut out),
            }
            if functions.contains(&id) && self.children(id).next().is_some() {
                out.push_str(" {\n");
                for line in self.code(id) {
                    self.write_bare(line, tags, &mut out);
                    out.push('\n');
                }
                out.push('}');
            } else if self.trace.kind(id) == Kind::Function
                && self.template(id).starts_with("define")
            {
                out.push_str(" { unreachable ");
                // A `blockaddress` needs the block that it names.
                for &block in blocks.iter().filter(|&&it| self.trace.function_of(it) == Some(id)) {
                    self.write_bare(block, tags, &mut out);
                    out.push_str(" unreachable ");
                }
                out.push('}');
            }
            out.push('\n');
        }
        out
    }

    /// A function's labels and instructions.
    pub fn code(self, function: Id) -> impl Iterator<Item = Id> {
        let blocks = self.children(function);
        let lines = blocks.flat_map(move |block| [block].into_iter().chain(self.children(block)));
        lines.filter(move |&id| self.trace.kind(id) != Kind::DebugRecord)
    }

    /// The operands of `id`, each with the text of its attachment if that is to be left out.
    fn operands_and_attachments(
        self,
        id: Id,
        tags: bool,
    ) -> impl Iterator<Item = (Id, Option<String>)> {
        let mut pieces = self.template(id).split(HOLE);
        self.content(id).operands.iter().map(move |&operand| {
            let before = pieces.next().filter(|_| self.trace.kind(operand) == Kind::Metadata);
            let is_debug_info =
                || self.template(operand).trim_start_matches("distinct ").starts_with("!DI");
            // A loop's metadata lists its source locations among its properties.
            if tags && self.trace.kind(id) == Kind::Metadata {
                let is_listed = before.is_some_and(|text| text.ends_with(", ")) && is_debug_info();
                return (operand, is_listed.then(|| format!(", !{}", self.name(operand))));
            }
            let kind = before.and_then(|text| text.strip_suffix(' ')?.rsplit_once(" !"));
            let left_out = kind.filter(|&(_, kind)| match self.trace.kind(id) {
                Kind::Instruction => !kind.contains(' ') && (!tags || is_debug_info()),
                _ => kind == "dbg",
            });
            let attachment = left_out.map(|(rest, kind)| {
                let comma = if rest.ends_with(',') { "," } else { "" };
                format!("{comma} !{kind} !{}", self.name(operand))
            });
            (operand, attachment)
        })
    }

    fn write_bare(self, id: Id, tags: bool, out: &mut String) {
        let start = out.len();
        self.write_line(id, out, &mut |id, out| match self.trace.kind(id) {
            Kind::Argument | Kind::Block | Kind::Instruction => {
                out.push_str(&format!("{LOCAL_PREFIX}{}", id.0))
            }
            Kind::Global | Kind::Function if is_number(self.name(id)) => {
                out.push_str(&format!("\"{}\"", self.name(id)))
            }
            _ => out.push_str(self.name(id)),
        });
        let attachments: Vec<String> =
            self.operands_and_attachments(id, tags).filter_map(|(_, text)| text).collect();
        for attachment in attachments.iter().rev() {
            let line = &out[start..];
            // `!1` must not be found in `!12`.
            let is_whole = |at: &usize| {
                !line[at + attachment.len()..].starts_with(|next: char| next.is_ascii_digit())
            };
            let found = line.rmatch_indices(attachment).map(|(at, _)| at).find(is_whole);
            if let Some(at) = found {
                out.replace_range(start + at..start + at + attachment.len(), "");
            }
        }
    }
}

#[derive(Default)]
struct Needed {
    all: Vec<Id>,
    seen: FxHashSet<Id>,
}

impl Needed {
    fn add(&mut self, id: Id) {
        if self.seen.insert(id) {
            self.all.push(id);
        }
    }

    fn close(&mut self, view: View, tags: bool) {
        let mut next = 0;
        while let Some(&id) = self.all.get(next) {
            next += 1;
            let kept = view.operands_and_attachments(id, tags).filter(|(_, text)| text.is_none());
            kept.for_each(|(operand, _)| self.add(operand));
        }
    }
}
