//! A step's verdict, in words.

use super::hints::hint;
use super::keys::{Action, RunAction, key_for};
use super::story::{Paragraph, paragraph};
use super::theme::Role;
use crate::judge::Verdict;

/// The verdict in a word, with its sign.
pub fn badge(verdict: &Verdict) -> (Role, String) {
    let (role, sign) = match verdict {
        Verdict::Proved(_) => (Role::AddedMark, "✓ "),
        Verdict::Wrong(_) => (Role::Error, "✗ "),
        Verdict::Tested(_) => (Role::Text, ""),
        Verdict::Skipped(_) => (Role::Dim, ""),
    };
    (role, format!("{sign}{}", verdict.word()))
}

/// The verdict with its reason.
pub fn sentence(verdict: &Verdict) -> Paragraph {
    let (role, word) = badge(verdict);
    let reason = if verdict.counterexample().is_some() { Role::Strong } else { Role::Dim };
    paragraph(&[(role, &format!("{word}: ")), (reason, verdict.reason())])
}

/// The input that shows a step to be wrong, and what comes of it. A slide offers no key.
pub fn evidence(verdict: &Verdict, with_key: bool) -> Vec<Paragraph> {
    let Some(found) = verdict.counterexample() else { return Vec::new() };
    let words = if found.words.is_empty() { "no arguments" } else { &found.words.join(" ") };
    let key = hint(format_args!(" ({} runs it)", key_for(Action::Run(RunAction::Counterexample))));
    vec![
        paragraph(&[
            (Role::Dim, "before the pass: "),
            (Role::Text, &found.before),
            (Role::Dim, " · after: "),
            (Role::Error, &found.after),
        ]),
        paragraph(&[
            (Role::Dim, "input"),
            (Role::Dim, if with_key { &key } else { "" }),
            (Role::Dim, ": "),
            (Role::Constant, words),
        ]),
    ]
}
