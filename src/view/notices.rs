//! What a person must know about a recording, wherever they are in it.

use super::findings::Findings;
use super::hints;
use super::keys::{Action, Direction, key_for};
use super::navigator::Navigator;
use super::theme::Role;
use crate::query::lineage::fixpoint::{self, MissedFixpoint};
use crate::text::{counted, one_line};
use crate::trace::{Header, Status, Trace};

const CUT_OFF: &str = "this trace is cut off: it ends at its last whole step";

pub struct Notice {
    pub role: Role,
    pub text: String,
}

pub struct WhatIfFacts<'a> {
    /// The trace is the edited run.
    pub is_shown: bool,
    pub caveats: &'a [String],
}

/// The gravest comes first.
pub fn notices(
    trace: &Trace,
    navigator: &Navigator,
    findings: Option<&Findings>,
    what_if: WhatIfFacts,
) -> Vec<Notice> {
    let mut notices = Vec::new();
    let mut add = |role, text: String| notices.push(Notice { role, text: one_line(&text) });
    let header = navigator.section(trace).header();
    let finished = trace.outcome().is_some_and(|outcome| outcome.status == Status::Finished);
    let last = trace.last_section();
    match trace.outcome() {
        Some(outcome) if let Some(findings) = findings => {
            let count = counted(findings.count(), "finding");
            let key = key_for(Action::Finding(Direction::Forward));
            let headline = match findings.report.is_of_kernel() {
                true => "the kernel refused the result".to_owned(),
                false => outcome.headline(),
            };
            match findings.is_open_at(navigator.place()) {
                true => add(Role::Error, format!("{headline}: {count}")),
                false if !hints::are_shown() => add(Role::Error, headline),
                false => add(Role::Error, format!("{key} shows why {headline}")),
            }
            if findings.is_of_input && findings.report.is_all_debug_info() {
                add(Role::Warning, "--strip-debug runs the passes anyway".to_owned());
            }
        }
        Some(outcome) if !finished => add(Role::Error, last.about(&outcome.headline())),
        None if navigator.progress().is_none() => add(Role::Warning, last.about(CUT_OFF)),
        _ => {}
    }
    for section in trace.sections().filter(|it| it.index < last.index && !it.is_finished()) {
        match section.outcome() {
            Some(outcome) => add(Role::Error, section.about(&outcome.headline())),
            None => add(Role::Warning, section.about(CUT_OFF)),
        }
    }
    for section in trace.sections() {
        if let Some(difference) = section.outcome().and_then(|it| it.difference.as_ref()) {
            add(Role::Warning, section.about(difference.lines().next().unwrap_or_default()));
        }
    }
    if let Some(MissedFixpoint { iteration, step }) = MissedFixpoint::of(trace) {
        add(Role::Warning, format!("not the input's fault: {}", fixpoint::REMEDY));
        if let Some(step) = step {
            add(Role::Warning, format!("step {step} came in iteration {iteration} (inferred)"));
        }
    }
    if header.optnone_functions > 0 && !header.strip_optnone {
        let functions = counted(header.optnone_functions, "optnone function");
        let remedy = if header.compiler.is_some() { "-O1" } else { "--strip-optnone" };
        add(Role::Warning, format!("most passes skip the {functions}: try {remedy}"));
    }
    if finished && trace.rewrites().is_empty() {
        // A what-if's pipeline holds stand-ins that nobody typed.
        let what = if what_if.is_shown { "the what-if" } else { header.pipeline_label() };
        add(Role::Warning, format!("no rewrites: {what} changed nothing"));
    }
    for sentence in what_if.caveats.iter().chain(caveats(header)) {
        add(Role::Warning, sentence.clone());
    }
    notices
}

/// What loading changed in the input, and what could not be observed.
pub fn caveats(header: &Header) -> impl Iterator<Item = &String> {
    header.warnings.iter().chain(&header.lost)
}
