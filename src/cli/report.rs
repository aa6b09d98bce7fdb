//! Everything that a command says on standard error.

use std::io::{self, IsTerminal, Write};

use annotate_snippets::{Group, Level, Renderer};
use rustc_hash::FxHashSet;

use super::parse_error::ParseError;
use super::{Exit, findings};
use crate::query::caption::caption;
use crate::query::fault;
use crate::query::lineage::fixpoint::{self, MissedFixpoint};
use crate::text::{counted, plain_lines};
use crate::trace::{RemarkKind, Section, Status, Trace};
use crate::verifier::Report;

/// Says why a command could not do its work.
pub fn error(error: &anyhow::Error) -> Exit {
    match error.downcast_ref::<ParseError>() {
        Some(error) => {
            let (document, finding) = error.explained();
            emit(findings::group(Level::ERROR, &document, &[&finding], Some("parse")));
            Exit::Failure
        }
        None => {
            say(Level::ERROR, &format!("{error:#}"));
            Exit::Usage
        }
    }
}

pub fn failure(text: &str) -> Exit {
    say(Level::ERROR, text);
    Exit::Failure
}

pub fn warning(text: &str) {
    say(Level::WARNING, text);
}

pub fn note(text: &str) {
    say(Level::NOTE, text);
}

/// Says what a reader of `trace` must know, and how its recording ended.
pub fn conclusion(trace: &Trace) -> Exit {
    let mut said = FxHashSet::default();
    for section in trace.sections() {
        let header = section.header();
        header.warnings.iter().for_each(|text| warning(&section.about(text)));
        // What is lost is seldom one module's alone.
        header.lost.iter().filter(|text| said.insert(*text)).for_each(|text| warning(text));
        warnings(section).iter().for_each(|text| warning(&section.about(text)));
    }
    if !trace.is_joined() {
        return ending(trace);
    }
    let mut exit = Exit::Success;
    for section in trace.sections().filter(|section| !section.is_finished()) {
        let file = section.file_name().unwrap_or_default();
        note(&section.about(&format!("what follows is about {file}, and counts only its steps")));
        match section.alone().map_or_else(|cause| error(&cause), |alone| ending(&alone)) {
            Exit::Success => {}
            other => exit = other,
        }
    }
    exit
}

fn warnings(section: Section) -> Vec<String> {
    let header = section.header();
    let mut warnings = Vec::new();
    for remark in section.remarks().iter().filter(|remark| remark.kind == RemarkKind::Warning) {
        warnings.push(format!("LLVM: {}", section.trace.text(remark.message)));
    }
    if header.optnone_functions > 0 && !header.strip_optnone {
        warnings.push(format!(
            "most passes skip {} marked `optnone`, as `clang -O0` marks them all\n\
             {} to remove the mark",
            counted(header.optnone_functions, "function"),
            if header.compiler.is_some() {
                "compile with -O1 or more"
            } else {
                "record with --strip-optnone"
            }
        ));
    }
    warnings.extend(section.outcome().and_then(|outcome| outcome.difference.clone()));
    warnings
}

fn ending(trace: &Trace) -> Exit {
    let header = trace.header();
    let steps = counted(trace.rewrites().len(), "step");
    let Some(outcome) = trace.outcome() else {
        warning(&format!("the trace is cut off after {steps}"));
        return Exit::Success;
    };
    match outcome.status {
        Status::Finished if trace.rewrites().is_empty() => {
            let scope = if header.functions.is_empty() { "" } else { " in the chosen functions" };
            note(&format!("no steps: {} changed nothing{scope}", header.pipeline_label()));
        }
        Status::Finished => {}
        Status::Cancelled => warning(&format!("{}, after {steps}", outcome.headline())),
        Status::InvalidInput | Status::InvalidOutput => {
            if let Some(report) = Report::of(trace) {
                write_line(&findings::render(&report, trace, &renderer(io::stderr())));
            }
            return failure(&outcome.headline());
        }
        Status::TimedOut | Status::Failed | Status::LostTrack => {
            failure(&format!("{}, after {steps}\n{}", outcome.headline(), outcome.message));
            for (heading, lines) in fault::describe(trace.last_section()) {
                note(&format!("{heading}\n{}", lines.join("\n")));
            }
            if outcome.status == Status::TimedOut {
                say(Level::HELP, "--timeout SECONDS gives a pass run longer");
            }
            explain_fixpoint(trace);
            return Exit::Failure;
        }
    }
    Exit::Success
}

fn explain_fixpoint(trace: &Trace) {
    let Some(MissedFixpoint { iteration, step }) = MissedFixpoint::of(trace) else { return };
    note(&format!(
        "{}\nit ran iteration {iteration} only to see that nothing was left to do, and something was",
        fixpoint::BLAME
    ));
    if let Some(step) = step {
        note(&format!(
            "step {step} came in iteration {iteration}: {}\n\
             this is inferred: it is the last rewrite before the abort",
            caption(trace, &trace.rewrites()[step])
        ));
    }
    say(Level::HELP, fixpoint::REMEDY);
}

/// The first line of `text` is the title, and the others are indented below it.
fn say(level: Level, text: &str) {
    let text = plain_lines(text.trim_end());
    let mut lines = text.lines();
    emit(Group::with_title(level.primary_title(lines.next().unwrap_or_default())));
    lines.for_each(|line| write_line(&format!("  {line}")));
}

pub fn renderer(stream: impl IsTerminal) -> Renderer {
    let wants_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    if wants_colour && stream.is_terminal() { Renderer::styled() } else { Renderer::plain() }
}

pub fn emit(group: Group) {
    write_line(&renderer(io::stderr()).render(&[group]));
}

fn write_line(line: &str) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{line}");
}
