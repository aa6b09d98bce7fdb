//! A relocation as libbpf spells it: `<byte_off> [21] struct inode.i_atime.tv_sec (0:2:0 @ offset 16)`.

use super::link::Link;
use super::relocation::{Question, Relocation};
use super::sites::TYPE_ATTACHMENT;
use crate::ir::Module;
use crate::lens::debug_node::DebugNode;

/// In the order of BTF's numbers.
const KINDS: [&str; 13] = [
    "byte_off",
    "byte_sz",
    "field_exists",
    "signed",
    "lshift_u64",
    "rshift_u64",
    "local_type_id",
    "target_type_id",
    "type_exists",
    "type_size",
    "enumval_exists",
    "enumval_value",
    "type_matches",
];

/// Any of its parts may be left out, but for the path.
#[derive(Clone, Debug, PartialEq)]
pub struct Spelling {
    question: Option<Question>,
    /// `inode.i_atime.tv_sec`, `pid.numbers[1].nr` or `bpf_func_id::BPF_FUNC_loop`
    path: String,
    /// It has a part that no word of IR has.
    pub is_unmistakable: bool,
}

impl Spelling {
    /// The spelling that `text` begins with, and its length.
    pub fn leading(text: &str) -> Option<(Spelling, usize)> {
        let enclosed = |rest: &'_ str, open: char, close: char| {
            Some(rest.strip_prefix(open)?.find(close)? + 2)
        };
        let mut rest =
            text.strip_prefix("failed to resolve CO-RE relocation").unwrap_or(text).trim_start();
        let mut question = None;
        if let Some(length) = enclosed(rest, '<', '>') {
            let kind = KINDS.iter().position(|kind| *kind == &rest[1..length - 1])?;
            (question, rest) = (Question::numbered(kind as u64), rest[length..].trim_start());
        }
        // The type's number differs from build to build.
        rest = rest[enclosed(rest, '[', ']').unwrap_or(0)..].trim_start();
        let keywords = ["struct ", "union ", "enum ", "enum64 ", "typedef "];
        let after_keyword = keywords.iter().find_map(|keyword| rest.strip_prefix(keyword));
        rest = after_keyword.unwrap_or(rest);
        let is_letter = |letter: char| letter.is_alphanumeric() || "_.[]:".contains(letter);
        let (path, after) = rest.split_at(rest.find(|it| !is_letter(it)).unwrap_or(rest.len()));
        let has_member = path.contains(['.', '[']) || path.contains("::");
        // What follows the path only repeats it in numbers, or gives an enumerator's value.
        let numbers = after.strip_prefix(' ').and_then(|it| Some(&it[..enclosed(it, '(', ')')?]));
        let numbers = numbers.filter(|it| it.contains(" @ offset ")).map(|it| it.len() + 1);
        let value =
            after.strip_prefix(" = ").map(|it| " = ".len() + it.find(' ').unwrap_or(it.len()));
        let end = text.len() - after.len()
            + numbers.or(value.filter(|_| path.contains("::"))).unwrap_or(0);
        let is_unmistakable =
            question.is_some() || numbers.is_some() || after_keyword.is_some() && has_member;
        let spelling = Spelling { question, path: path.to_owned(), is_unmistakable };
        (!spelling.root().is_empty() && (has_member || is_unmistakable)).then_some((spelling, end))
    }

    /// The name of the type that the loader looks up.
    pub fn root(&self) -> &str {
        self.path.split(['.', '[', ':']).next().unwrap_or_default()
    }

    /// Whether the global of this name stands for it. A bare path also fits the members below it.
    pub fn fits(&self, module: &Module, global: &str) -> bool {
        let Some((question, path)) = path_of(module, global) else { return false };
        let is_below =
            |rest: &str| rest.is_empty() || self.question.is_none() && rest.starts_with(['.', '[']);
        self.question.is_none_or(|own| own == question)
            && path.strip_prefix(&self.path).is_some_and(is_below)
    }
}

fn path_of(module: &Module, global: &str) -> Option<(Question, String)> {
    let relocation = Relocation::parse(global)?;
    let root = DebugNode::new(module, module.global(global)?.attachment(TYPE_ATTACHMENT)?)?;
    let Relocation::Access { root: mut path, question, indices, .. } = relocation else {
        return Some((relocation.question(), root.unqualified()?.name().to_owned()));
    };
    let (&first, rest) = indices.split_first()?;
    if question.is_about_enumerator() {
        return Some((question, format!("{path}::{}", root.bare()?.element(first)?.name())));
    }
    path.extend((first > 0).then(|| format!("[{first}]")));
    for link in Link::along(root, rest) {
        match link.member() {
            Some(name) => path.extend((!name.is_empty()).then(|| format!(".{name}"))),
            None => path += &format!("[{}]", link.index),
        }
    }
    Some((question, path))
}
