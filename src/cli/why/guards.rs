//! The part of `irstep why --instruction` that tells of lost checks and masks.

use std::io::{self, Write};

use serde::Serialize;

use super::needs;
use crate::cli::log::{Entry, StepEntry, write_entry};
use crate::judge::needs::Reasons;
use crate::query::caption::statement;
use crate::query::guards::{Lapse, Outcome};
use crate::query::location::spelled_with_call;
use crate::trace::{Step, Trace};

/// A step, what it did to one check, and what it relied on.
#[derive(Serialize)]
pub struct GuardEntry<'a> {
    #[serde(flatten)]
    step: Explained<'a>,
    #[serde(skip)]
    number: Step,
    guard: &'static str,
    fate: Outcome,
    line: String,
    location: Option<String>,
    precedes: bool,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Explained<'a> {
    Yes(needs::Answer<'a>),
    No(StepEntry<'a>),
}

impl<'a> GuardEntry<'a> {
    pub fn new(trace: &'a Trace, lapse: &Lapse, reasons: Option<&'a Reasons>) -> Self {
        let view = lapse.view(trace);
        GuardEntry {
            step: match reasons {
                Some(reasons) => Explained::Yes(needs::Answer::new(trace, lapse.step, reasons)),
                None => Explained::No(StepEntry::new(trace, lapse.step, false)),
            },
            number: lapse.step,
            guard: lapse.sort(trace),
            fate: lapse.outcome,
            line: statement(view, lapse.line),
            location: spelled_with_call(view, lapse.line),
            precedes: lapse.precedes,
        }
    }

    fn sentence(&self) -> String {
        let place = self.location.as_ref().map(|it| format!(" at {it}")).unwrap_or_default();
        let it = format!("the {} `{}`{place}", self.guard, self.line);
        let deed = match self.fate {
            Outcome::Removed => format!("removes {it}"),
            Outcome::Merged => format!("merges {it} with another"),
            Outcome::Rewritten => format!("puts a test for equality in place of {it}"),
            Outcome::Moved => format!("moves the instruction out from behind {it}"),
            Outcome::Select => format!("turns the branch on {it} into a select"),
            Outcome::Diverted => format!("makes {it} test a copy of the value"),
            Outcome::Unsigned => format!("makes {it} unsigned"),
            Outcome::NoCode => format!("leaves {it} no machine instruction of its own"),
        };
        deed + if self.precedes { "" } else { ", which came after the instruction" }
    }
}

/// Those of one step, which are printed under one heading.
#[derive(Serialize)]
struct Group<'a, 'b>(&'b [GuardEntry<'a>]);

impl Entry for Group<'_, '_> {
    fn lines(&self) -> Vec<String> {
        let mut lines = match &self.0[0].step {
            Explained::Yes(answer) => answer.lines(),
            Explained::No(step) => step.lines(),
        };
        lines.splice(1..1, self.0.iter().map(|it| format!("         {}", it.sentence())));
        lines
    }
}

pub fn write(out: &mut dyn Write, guards: &[GuardEntry]) -> io::Result<()> {
    let none = if guards.is_empty() { ": none was found" } else { " (inferred)" };
    writeln!(out, "\nlost checks and masks on its operands{none}")?;
    let mut steps = guards.chunk_by(|one, next| one.number == next.number);
    steps.try_for_each(|group| write_entry(out, &Group(group), false))
}
