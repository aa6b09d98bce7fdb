//! For a message with no rule of its own: LLVM's words, at the places that it names.

use std::ops::Range;

use super::case::{Case, Subject};
use super::{Explanation, WIDTH, guess_location, manual};
use crate::ir::Function;
use crate::text::Ink;

/// More lines than this are no help as a list of suspects.
const MOST_SUSPECTS: usize = 12;

pub fn explain(case: &Case) -> Explanation {
    let mut explanation = place(case, Explanation::new(case.message));
    let unplaced = case.subjects.iter().filter_map(|subject| match subject {
        Subject::Other(printed) if case.range_of_subject(subject).is_none() => Some(*printed),
        _ => None,
    });
    let printed: Vec<String> = unplaced
        .filter(|printed| !printed.starts_with("; ModuleID"))
        .map(|printed| format!("`{}`", guess_location::without_number(printed)))
        .collect();
    if !printed.is_empty() {
        let sentence = format!("LLVM's message goes on with {}", printed.join(", "));
        explanation.evidence.say(None, Ink::Plain, 0, WIDTH, &sentence);
    }
    explanation.help(format!("the rule is described at {}", manual::link(case)))
}

/// Labels what LLVM names or, failing that, what its words point to.
pub fn place(case: &Case, mut explanation: Explanation) -> Explanation {
    for range in named(case) {
        let text = if explanation.labels.is_empty() { "" } else { "LLVM names this too" };
        if explanation.labels.iter().all(|(labelled, _)| *labelled != range) {
            explanation.labels.push((range, text.to_owned()));
        }
    }
    if !explanation.labels.is_empty() {
        return explanation;
    }
    let suspects = guess_location::suspects(case);
    if let [only] = &suspects[..] {
        return explanation.label(Some(only.clone()), "inferred from LLVM's words");
    }
    if (2..=MOST_SUSPECTS).contains(&suspects.len()) {
        let line = |range: &Range<usize>| case.text[..range.start].matches('\n').count() + 1;
        let mut lines: Vec<String> = suspects.iter().map(|at| line(at).to_string()).collect();
        lines.dedup();
        let sentence = format!("LLVM names no place; its words fit lines {}", lines.join(", "));
        explanation.evidence.say(None, Ink::Plain, 0, WIDTH, &sentence);
    }
    let header = case.function.and_then(Function::header_range);
    explanation.label(header, "somewhere in this function")
}

/// Instructions first, and without the block and function around them, which the report gives anyway.
fn named(case: &Case) -> Vec<Range<usize>> {
    let is_around = |subject: &Subject| {
        case.sites().any(|site| match *subject {
            Subject::Function(function) => std::ptr::eq(function, site.function),
            Subject::Block(function, index) => {
                std::ptr::eq(function, site.function) && index == site.position.block
            }
            _ => false,
        })
    };
    let mut subjects: Vec<&Subject> = case.subjects.iter().filter(|it| !is_around(it)).collect();
    subjects.sort_by_key(|subject| !matches!(subject, Subject::Instruction(_)));
    subjects.into_iter().filter_map(|subject| case.range_of_subject(subject)).collect()
}
