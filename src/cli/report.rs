//! Everything that a command says on standard error.

use std::io::{self, IsTerminal, Write};

use annotate_snippets::{Group, Level, Renderer};

use super::parse_error::ParseError;
use super::{Exit, findings};
use crate::query::caption::caption;
use crate::query::fault;
use crate::query::lineage::fixpoint::{self, MissedFixpoint};
use crate::text::{counted, plain_lines};
use crate::trace::{RemarkKind, Status, Trace};
use crate::verifier::Report;

/// Says why a command could not do its work.
pub fn error(error: &anyhow::Error) -> Exit {
    match error.downcast_ref::<ParseError>() {
        Some(error) => {
            emit(error.group());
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

pub fn note(text: &str) {
    say(Level::NOTE, text);
}

/// Says what a reader of `trace` must know, and how its recording ended.
pub fn conclusion(trace: &Trace) -> Exit {
    let warn = |text: &str| say(Level::WARNING, text);
    let header = trace.header();
    header.warnings.iter().chain(&header.lost).for_each(|caveat| warn(caveat));
    for remark in trace.remarks().iter().filter(|remark| remark.kind == RemarkKind::Warning) {
        warn(&format!("LLVM: {}", trace.text(remark.message)));
    }
    if header.optnone_functions > 0 && !header.strip_optnone {
        warn(&format!(
            "most passes skip {} marked `optnone`, as `clang -O0` marks them all\n\
             record with --strip-optnone to remove the mark",
            counted(header.optnone_functions, "function")
        ));
    }
    let steps = counted(trace.rewrites().len(), "step");
    let Some(outcome) = trace.outcome() else {
        warn(&format!("the trace is cut off after {steps}"));
        return Exit::Success;
    };
    outcome.difference.iter().for_each(|difference| warn(difference));
    match outcome.status {
        Status::Finished if trace.rewrites().is_empty() => {
            let scope = if header.functions.is_empty() { "" } else { " in the chosen functions" };
            note(&format!("no steps: {} changed nothing{scope}", header.pipeline_label()));
        }
        Status::Finished => {}
        Status::Cancelled => warn(&format!("{}, after {steps}", outcome.headline())),
        Status::InvalidInput | Status::InvalidOutput => {
            if let Some(report) = Report::of(trace) {
                write_line(&findings::render(&report, trace, &renderer(io::stderr())));
            }
            return failure(&outcome.headline());
        }
        Status::TimedOut | Status::Failed | Status::LostTrack => {
            failure(&format!("{}, after {steps}\n{}", outcome.headline(), outcome.message));
            for (heading, lines) in fault::describe(trace) {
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

fn emit(group: Group) {
    write_line(&renderer(io::stderr()).render(&[group]));
}

fn write_line(line: &str) {
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{line}");
}
