//! The filter language: `pass:instcombine fn:scale (op:mul or not kind:erase)`.
//!
//! [`Filter::parse`] needs no trace, a [`Matcher`] tries a filter on steps, and a [`Vocabulary`]
//! completes and checks the names in one.

mod matcher;
mod names;
mod needle;
mod parse;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::ops::{Range, RangeInclusive};

pub use matcher::Matcher;
pub use names::bare_pass;
pub use needle::{Needle, grown};
pub use vocabulary::{Completion, Vocabulary, opcode_name, quoted, value_name};

use crate::ir::Opcode;
use crate::trace::ChangeKind;

#[derive(Clone, Debug, PartialEq)]
pub enum Filter {
    All(Vec<Filter>),
    Any(Vec<Filter>),
    Not(Box<Filter>),
    /// With the bytes of the filter's text that hold its value.
    Holds(Condition, Range<usize>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Pass(String),
    Function(String),
    Step(RangeInclusive<usize>),
    Noise,
    Inferred,
    Decided,
    Machine,
    Verdict(&'static str),
    Adds(String),
    Removes(String),
    AddsOrRemoves(String),
    Value(String),
    Opcode(Opcode),
    /// It may have a `*`.
    MachineOpcode(String),
    Kind(&'static str),
    Author(String),
    Line(Option<String>, RangeInclusive<usize>),
    Text(String),
}

const KEYS: &[&str] = &[
    "pass", "fn", "value", "op", "kind", "author", "line", "text", "adds", "removes", "step", "is",
    "verdict",
];
const KINDS: &[&str] = &["insert", "erase", "replace", "modify", "move", "rename"];
const VERDICTS: &[&str] = &["wrong", "proved", "tested", "skipped"];
const MARKS: &[&str] = &["noise", "inferred", "decided", "machine"];

pub fn kind_name(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::Insert => "insert",
        ChangeKind::Move => "move",
        ChangeKind::Erase => "erase",
        ChangeKind::Replace(_) => "replace",
        ChangeKind::Modify => "modify",
        ChangeKind::Rename => "rename",
    }
}

impl Filter {
    /// The steps at which `text` appears or vanishes.
    pub fn comings_and_goings(text: &str) -> Filter {
        Filter::Holds(Condition::AddsOrRemoves(text.to_owned()), 0..0)
    }

    /// Whether trying it may take as long as judging a step does.
    pub fn asks_for_verdicts(&self) -> bool {
        match self {
            Filter::All(parts) | Filter::Any(parts) => parts.iter().any(Filter::asks_for_verdicts),
            Filter::Not(inner) => inner.asks_for_verdicts(),
            Filter::Holds(condition, _) => matches!(condition, Condition::Verdict(_)),
        }
    }
}
