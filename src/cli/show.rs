//! `irstep show`: the IR after a step.

use anyhow::{Context, Result};

use super::input::InputArgs;
use super::{Exit, output, pane, report, selection};
use crate::lens::Lens;
use crate::text::{counted, plain_code, plain_lines};
use crate::trace::{Id, Moment, Numbering, PrintOptions, Status, Step, Trace};

#[derive(clap::Args)]
pub struct Args {
    /// The step after which to print: 0 is the input, and `end` the result
    #[arg(long, value_name = "N|end", default_value = "end", value_parser = position)]
    at: Position,
    /// Count unnamed values and metadata from 0, as LLVM does; otherwise each keeps one label for life
    #[arg(long)]
    renumber: bool,
    /// Print this pane of the debugger instead of the IR
    #[arg(long, value_enum, conflicts_with = "renumber")]
    pane: Option<Lens>,
    /// Print the assembly that `--codegen` ends in
    #[arg(long, conflicts_with_all = ["pane", "renumber", "at"])]
    assembly: bool,
    /// Print the pane as one JSON object
    #[arg(long, requires = "pane")]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy)]
enum Position {
    Step(Step),
    End,
}

pub fn run(args: Args) -> Result<Exit> {
    let trace = args.input.trace()?;
    if !trace.has_started() {
        report::conclusion(&trace);
        return Ok(Exit::Failure);
    }
    if args.assembly {
        let exit = report::conclusion(&trace);
        match trace.assembly() {
            Some(assembly) => output::print(|out| out.write_all(plain_code(assembly).as_bytes()))?,
            None => anyhow::ensure!(
                exit == Exit::Failure,
                "there is no assembly: record with --codegen"
            ),
        }
        return Ok(exit);
    }
    let moment = match args.at {
        Position::End => end(&trace),
        Position::Step(step) => after_step(&trace, step),
    };
    let view = match moment {
        Ok(moment) => trace.at(moment),
        // The step may be one that LLVM never reached.
        Err(error) if report::conclusion(&trace) == Exit::Failure => {
            return Ok(report::failure(&error.to_string()));
        }
        Err(error) => return Err(error),
    };
    let given = &args.input.recording.functions;
    let names = if given.is_empty() { &trace.header().functions } else { given };
    let only = selection::choose(&trace, names)?.within(view);
    if only.as_ref().is_some_and(Vec::is_empty) {
        report::note(&format!("`{}` is not in the module at this step", names.join("`, `")));
    }
    if let Some(lens) = args.pane {
        let step = match args.at {
            Position::Step(step) => trace.rewrite_at(step),
            Position::End => None,
        };
        let functions = only.unwrap_or_else(|| view.children(Id::FUNCTIONS).collect());
        let llvm = args.input.recording.library();
        let text = match args.json {
            true => pane::json(lens, view, &functions, llvm.as_deref()),
            false => pane::text(lens, view, step, &functions, llvm.as_deref()),
        };
        output::print(|out| out.write_all(text.as_bytes()))?;
        return Ok(report::conclusion(&trace));
    }
    let numbering = if args.renumber { Numbering::Fresh } else { Numbering::Stable };
    let text = view.print(PrintOptions { numbering, only: only.as_deref() });
    output::print(|out| out.write_all(plain_lines(&text).as_bytes()))?;
    Ok(report::conclusion(&trace))
}

pub fn after_step(trace: &Trace, step: Step) -> Result<Moment> {
    trace.after_step(step).with_context(|| {
        format!(
            "there is no step {step}: the trace has {}",
            counted(trace.rewrites().len(), "step")
        )
    })
}

/// The result or, where the pipeline did not get that far, the last whole step.
fn end(trace: &Trace) -> Result<Moment> {
    match trace.outcome().map(|outcome| outcome.status) {
        Some(Status::Finished | Status::InvalidOutput) => Ok(trace.end()),
        _ => after_step(trace, trace.last_step()),
    }
}

fn position(text: &str) -> Result<Position> {
    match text {
        "end" => Ok(Position::End),
        _ => text.parse().ok().map(Position::Step).context("expected a step number or `end`"),
    }
}
