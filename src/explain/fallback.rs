//! For a message with no rule of its own: LLVM's words, at the places that it names.

use super::case::{Case, Subject};
use super::{Explanation, WIDTH};
use crate::lens::{Ink, Picture};

pub fn explain(case: &Case) -> Explanation {
    let mut subjects: Vec<&Subject> = case.subjects.iter().collect();
    subjects.sort_by_key(|subject| !matches!(subject, Subject::Instruction(_)));
    let mut explanation = Explanation::new(case.message);
    let mut evidence = Picture::default();
    for subject in subjects {
        match (case.range_of_subject(subject), subject) {
            (None, Subject::Other(printed)) if !printed.starts_with("; ModuleID") => {
                evidence.say(None, Ink::Plain, 0, WIDTH, &format!("LLVM also prints `{printed}`"));
            }
            (range, _)
                if explanation
                    .labels
                    .iter()
                    .any(|(labelled, _)| Some(labelled) == range.as_ref()) => {}
            (range, _) => explanation = explanation.label(range, ""),
        }
    }
    if explanation.labels.is_empty() {
        let header = case.function.and_then(|function| function.span);
        explanation =
            explanation.label(header.map(|span| span.range()), "somewhere in this function");
    }
    explanation.evidence(evidence)
}
