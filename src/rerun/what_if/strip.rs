//! Takes an attribute or a kind of metadata out of a copy of the input's text.

use std::ops::Range;

use crate::ir::Module;
use crate::ir::lexer::{TokenKind, tokens};

#[derive(Clone, Debug, PartialEq)]
pub struct Strip {
    /// As in `noalias` or `!range`.
    pub word: String,
    /// The function's name, and what to call it. `None` is the whole module.
    pub function: Option<(String, String)>,
}

impl Strip {
    /// `None` if the text does not define the function.
    pub fn applied_to(&self, text: &str) -> Option<String> {
        let extent = match &self.function {
            Some((name, _)) => {
                let module = Module::parse(text);
                let function = module.function(name)?;
                function.header_range()?.start..function.instructions().last()?.1.range()?.end
            }
            None => 0..text.len(),
        };
        let mut edited = text.to_owned();
        for (range, patch) in self.patches(&text[extent.clone()]).into_iter().rev() {
            edited.replace_range(extent.start + range.start..extent.start + range.end, patch);
        }
        Some(edited)
    }

    fn patches(&self, text: &str) -> Vec<(Range<usize>, &'static str)> {
        let all = Vec::from_iter(tokens(text));
        let of_loops = format!("\"llvm.loop.{}\"", self.word);
        let patch = |at: usize| {
            let (token, next) = (&all[at], all.get(at + 1));
            let range = match next.filter(|_| token.text == self.word) {
                // A loop's node must keep its members, so this one gets a name that means nothing.
                _ if token.text.ends_with(&of_loops) => {
                    return Some((token.end() - of_loops.len()..token.end(), "\"unpromised\""));
                }
                // So must an attribute group.
                Some(_) if self.function.is_none() => {
                    return Some((token.span(), "\"unpromised\""));
                }
                Some(node) if token.kind == TokenKind::MetadataName => (node.kind
                    == TokenKind::MetadataId)
                    .then_some(all[at.checked_sub(1)?].start..node.end())?,
                Some(open) if open.text == "(" => {
                    token.start..all[at..].iter().find(|it| it.text == ")")?.end()
                }
                Some(_) => token.span(),
                None => return None,
            };
            Some((range, ""))
        };
        (0..all.len()).filter_map(patch).collect()
    }
}
