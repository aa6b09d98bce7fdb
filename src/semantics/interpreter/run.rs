//! What a run did.

use std::fmt;
use std::sync::Arc;

use super::{Datum, Snapshot};
use crate::ir::{Position, Text};
use crate::semantics::{Cause, Effects};

#[derive(Clone, Debug)]
pub struct Run {
    pub arguments: Vec<Datum>,
    pub end: End,
    pub events: Vec<Event>,
    /// What the caller can see after a return or an exception.
    pub memory: Snapshot,
    pub first_poison: Option<Fault>,
    /// The first place where the IR allows the run to go another way, or may forbid it.
    pub doubt: Option<Fault>,
    /// The instructions of the outermost call, if a log was asked for.
    pub log: Vec<Executed>,
    /// Its blocks in the order entered, if a log was asked for.
    pub path: Vec<usize>,
    /// Which of its blocks were entered.
    pub blocks: Vec<bool>,
    pub steps: u64,
}

#[derive(Clone, Debug)]
pub enum End {
    Returned(Datum),
    Unwound,
    /// In a trap, or in a call that does not return.
    Halted,
    Undefined(Fault),
    OutOfFuel,
    Unmodelled(Text),
}

/// A cause, and where it took effect.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub function: Text,
    /// None for a parameter.
    pub position: Option<Position>,
    pub key: Option<u32>,
    /// The instruction, or the parameter's name.
    pub text: Text,
    pub cause: Cause,
    /// If poison led to this, where it was made.
    pub poison: Option<Arc<Fault>>,
}

#[derive(Clone, Debug)]
pub struct Executed {
    pub position: Position,
    pub key: u32,
    /// The result, or what was stored or returned.
    pub value: Option<Datum>,
}

/// Something that the world outside can notice.
#[derive(Clone, Debug)]
pub struct Event {
    /// `@f`, `volatile store`
    pub callee: Text,
    pub arguments: Vec<Datum>,
    pub result: Option<Datum>,
    /// What the callee can surely see.
    pub memory: Snapshot,
    pub effects: Option<Effects>,
    /// LLVM knows this function, and so may replace or drop the call.
    pub library: bool,
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arguments: Vec<String> = self.arguments.iter().map(Datum::to_string).collect();
        write!(f, "{}({})", self.callee, arguments.join(", "))
    }
}
