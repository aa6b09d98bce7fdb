//! The flags, attributes and metadata that a line can lose, and what each of them tells.

use super::Kind;
use crate::ir::{Attribute, Instruction};
use crate::judge::step::VALUE_ATTRIBUTES;

/// Each meaning goes on from the name of a value.
const MEANINGS: &[(&str, &str)] = &[
    ("nsw", "is poison if it overflows as a signed number"),
    ("nuw", "is poison if it wraps as an unsigned number"),
    ("exact", "is poison if it leaves a remainder"),
    ("disjoint", "is poison if its operands share a set bit"),
    ("nneg", "is poison if its operand is negative"),
    ("samesign", "is poison if its operands differ in sign"),
    ("inbounds", "is poison if it leaves its object"),
    ("nusw", "is poison if its offset wraps"),
    ("fast", "may be computed as if with real numbers"),
    ("reassoc", "may be regrouped"),
    ("nnan", "is poison if it meets a NaN"),
    ("ninf", "is poison if it meets an infinity"),
    ("nsz", "may have either sign if it is zero"),
    ("arcp", "may use a reciprocal"),
    ("contract", "may be fused with its neighbour"),
    ("afn", "may be approximated"),
    ("noundef", "is neither undef nor poison"),
    ("nonnull", "is not null"),
    ("align", "has this alignment"),
    ("range", "lies in this range"),
    ("nofpclass", "is of none of these classes"),
    ("dereferenceable", "points to so many bytes that may be read"),
    ("dereferenceable_or_null", "is null, or points to so many bytes that may be read"),
    ("noalias", "is the only way to the memory that is written through it or read from it"),
    ("tbaa", "has a type that other types do not alias"),
];

/// A fact that is written in a line.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub kind: Kind,
    /// As in `nsw`, `align 4` or `!range !{i8 0, i8 2}`.
    pub text: String,
}

impl Word {
    pub fn new(kind: Kind, text: &str) -> Word {
        Word { kind, text: text.to_owned() }
    }

    /// The attribute, as the load that a parameter stands for has it.
    pub fn as_metadata(&self) -> Word {
        Word { kind: Kind::Metadata, text: format!("!{}", self.text) }
    }

    /// Without a `!` or an argument.
    pub fn name(&self) -> &str {
        self.text.trim_start_matches('!').split([' ', '(']).next().unwrap_or_default()
    }

    pub fn meaning(&self) -> &'static str {
        let known = MEANINGS.iter().find(|(name, _)| *name == self.name());
        known.map_or("has it", |(_, meaning)| meaning)
    }

    /// What stands for it in a line, whatever its argument.
    pub fn key(&self) -> String {
        format!("{}{}", if self.text.starts_with('!') { "!" } else { "" }, self.name())
    }

    pub fn removed_from(&self, line: &str) -> String {
        let piece = format!("{} {}", if self.text.starts_with('!') { "," } else { "" }, self.text);
        let mut pieces = line.split(&piece);
        let mut rest = String::from_iter(pieces.next());
        for after in pieces {
            let is_whole = after.is_empty() || after.starts_with([' ', ',']);
            rest.extend([if is_whole { "" } else { &piece }, after]);
        }
        rest
    }
}

pub fn attributes(list: &[Attribute]) -> impl Iterator<Item = Word> {
    let of_values = list.iter().filter(|it| VALUE_ATTRIBUTES.contains(&it.name.as_str()));
    of_values.map(|it| Word::new(Kind::Attribute, &it.text))
}

pub fn flags(line: &Instruction) -> impl Iterator<Item = Word> {
    let known = line.flags.iter().filter(|flag| MEANINGS.iter().any(|(name, _)| *flag == name));
    known.map(|flag| Word::new(Kind::Flag, flag))
}

/// Each attachment as it is written, whether its node is named or stands in place.
pub fn attachments(line: &Instruction) -> impl Iterator<Item = Word> {
    line.attachments.iter().filter_map(|mark| {
        let rest = &line.text[line.text.rfind(&format!(", !{} ", mark.kind))? + 2..];
        let next = rest
            .match_indices(", !")
            .find(|&(at, _)| rest[at + 3..].starts_with(char::is_alphabetic));
        Some(Word::new(Kind::Metadata, &rest[..next.map_or(rest.len(), |(at, _)| at)]))
    })
}

/// Whether `text` holds `word`, and not as a part of another.
pub fn mentions(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| {
        let is_part = |it: char| it.is_alphanumeric() || "_.%@!".contains(it);
        !text[..at].ends_with(is_part) && !text[at + word.len()..].starts_with(is_part)
    })
}
