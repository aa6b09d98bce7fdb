//! What the judge says of a rewrite.

use std::sync::Arc;

use crate::trace::{Id, Step};

/// Each has its reason, in lower case, with code in backticks and no full stop.
#[derive(Clone, Debug)]
pub enum Verdict {
    Proved(String),
    Wrong(Arc<Counterexample>),
    /// Runs reached the changed lines with defined behaviour, and showed no difference.
    Tested(String),
    Skipped(String),
}

/// An input that the interpreter has run on both versions of a function.
#[derive(Clone, Debug)]
pub struct Counterexample {
    pub reason: String,
    /// The input, as `irstep run` reads it.
    pub words: Vec<String>,
    /// Each parameter with its value, then what the runs read from memory and from calls.
    pub facts: Vec<String>,
    /// Such as `returns i8 5`.
    pub before: String,
    pub after: String,
    pub fault: Option<Fault>,
    /// `None` for a pair.
    pub states: Option<States>,
}

/// The line that makes poison or undefined behaviour where the earlier version had none.
#[derive(Clone, Debug)]
pub struct Fault {
    /// `None` for the function's header.
    pub key: Option<u32>,
    pub line: String,
    /// The flag, attribute or operation at fault, as the line spells it.
    pub promise: String,
    pub cause: String,
}

/// The two versions that were run: a function at both ends of a pass run.
#[derive(Clone, Copy, Debug)]
pub struct States {
    pub function: Id,
    /// The last step of the run.
    pub after: Step,
}

impl Verdict {
    pub fn word(&self) -> &'static str {
        match self {
            Verdict::Proved(_) => "proved",
            Verdict::Wrong(_) => "wrong",
            Verdict::Tested(_) => "tested",
            Verdict::Skipped(_) => "skipped",
        }
    }

    pub fn reason(&self) -> &str {
        match self {
            Verdict::Wrong(counterexample) => &counterexample.reason,
            Verdict::Proved(reason) | Verdict::Tested(reason) | Verdict::Skipped(reason) => reason,
        }
    }

    pub fn counterexample(&self) -> Option<&Counterexample> {
        match self {
            Verdict::Wrong(counterexample) => Some(counterexample),
            _ => None,
        }
    }
}
