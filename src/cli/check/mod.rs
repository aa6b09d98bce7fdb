//! `irstep check`: a verdict for each rewrite.

mod finding;
mod pair;
mod summary;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

pub(super) use finding::{of_step as render_wrong_step, run_command};

use super::input::InputArgs;
use super::{Exit, output, progress, report, selection};
use crate::files::output_file::unless_closed;
use crate::ir::name::unquote;
use crate::judge::smt::Solvers;
use crate::judge::{Counterexample, HOW_TO_GET_PROOFS, Verdict, sweep};
use crate::query::caption::caption;
use crate::text::{counted, one_line};
use crate::trace::{Step, Trace};
use summary::Summary;

#[derive(clap::Args)]
pub struct Args {
    /// Judge `@src` against `@tgt` in this file, in place of INPUT; it needs no LLVM
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["path", "sample", "filter", "steps", "only"])]
    pair: Option<PathBuf>,
    /// Print JSON Lines, one for each step
    #[arg(long)]
    json: bool,
    /// Print a line for each step, with its verdict and the reason
    #[arg(long, conflicts_with = "json")]
    steps: bool,
    /// Judge only the rewrites that a filter matches, such as 'pass:instcombine'
    #[arg(long = "where", value_name = "FILTER")]
    filter: Option<String>,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    if let Some(path) = &args.pair {
        return pair::run(path, &args.input, args.json);
    }
    let filter = selection::Where::new(args.filter.as_deref())?;
    let trace = args.input.up_to(Step::INPUT).trace()?;
    let mut matcher = filter.matcher(&trace)?;
    let mut steps = chosen_steps(&trace, &args.input)?;
    steps.retain(|&step| matcher.matches(&trace, step));
    let (mut summary, mut written) = (Summary::default(), Ok(()));
    let has_solver = judge(&trace, &steps, |step, verdict, print| {
        summary.add(trace.pass(&trace.rewrites()[step]), &verdict);
        written = text_of(&args, &trace, step, &verdict).and_then(|text| print(&text));
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    unless_closed(written).context("cannot write to standard output")?;
    if !args.json && !steps.is_empty() {
        output::print(|out| write!(out, "{}{summary}", if args.steps { "\n" } else { "" }))?;
    }
    if steps.is_empty() && !trace.rewrites().is_empty() {
        report::note("no step was chosen, so nothing was judged");
    } else if !has_solver && summary.has_unproved() {
        report::note(HOW_TO_GET_PROOFS);
    }
    let exit = if summary.wrong() > 0 { Exit::Failure } else { Exit::Success };
    Ok(exit.max(report::conclusion(&trace)))
}

/// Those that `--function` means, and that change IR. It says how many others it leaves out.
pub(super) fn chosen_steps(trace: &Trace, input: &InputArgs) -> Result<Vec<Step>> {
    let chosen = selection::choose(trace, &input.recording.functions)?;
    let steps = trace.steps().filter(|&step| chosen.has(trace.rewrites()[step].function));
    let (of_machine, of_ir): (Vec<Step>, Vec<Step>) =
        steps.partition(|&step| trace.is_machine_step(&trace.rewrites()[step]));
    if !of_machine.is_empty() {
        let left = counted(of_machine.len(), "step");
        report::note(&format!("only IR is judged, which leaves out {left} in machine code"));
    }
    Ok(of_ir)
}

/// Shows progress, and lends `report` a way to print beside it. Returns whether there is a solver.
pub(super) fn judge(
    trace: &Trace,
    steps: &[Step],
    mut report: impl FnMut(Step, Verdict, &dyn Fn(&str) -> io::Result<()>) -> ControlFlow<()>,
) -> Result<bool> {
    let (solvers, bar) = (Solvers::find(), progress::of_steps(steps.len())?);
    let print = |text: &str| match text {
        "" => Ok(()),
        _ if io::IsTerminal::is_terminal(&io::stdout()) => {
            bar.suspend(|| io::stdout().write_all(text.as_bytes()))
        }
        _ => io::stdout().write_all(text.as_bytes()),
    };
    let mut wrong = 0;
    sweep(trace, steps, solvers.as_ref(), |step, verdict| {
        if verdict.counterexample().is_some() {
            wrong += 1;
            bar.set_message(format!("{wrong} wrong"));
        }
        bar.inc(1);
        report(step, verdict, &print)
    })
    .context("cannot start a thread")?;
    Ok(solvers.is_some())
}

fn text_of(args: &Args, trace: &Trace, step: Step, verdict: &Verdict) -> io::Result<String> {
    let rewrite = &trace.rewrites()[step];
    if args.json {
        let function = rewrite.function.map(|id| unquote(trace.lasting_name(id)));
        let place = Place {
            pass: trace.pass(rewrite),
            function: function.as_deref(),
            noise: rewrite.noise.map(|kind| trace.text(kind)),
        };
        let entry = Entry { step: Some(step), place: Some(place), ..Entry::of(verdict) };
        return Ok(output::json(&entry)? + "\n");
    }
    let mut text = String::new();
    if args.steps {
        let (word, pass) = (verdict.word(), trace.pass(rewrite));
        let line = format!("{step:>5}  {word:<7}  {pass}  {}", caption(trace, rewrite));
        text = format!("{}\n{:16}{}\n", one_line(&line), "", one_line(verdict.reason()));
    }
    if let Some(counterexample) = verdict.counterexample() {
        text += &(finding::of_step(trace, step, counterexample, &args.input) + "\n\n");
    }
    Ok(text)
}

#[derive(Serialize)]
struct Entry<'a> {
    /// `None` for a pair.
    step: Option<Step>,
    verdict: &'static str,
    reason: &'a str,
    #[serde(flatten)]
    place: Option<Place<'a>>,
    #[serde(flatten)]
    evidence: Option<Evidence<'a>>,
}

#[derive(Serialize)]
struct Place<'a> {
    pass: &'a str,
    function: Option<&'a str>,
    noise: Option<&'a str>,
}

#[derive(Serialize)]
pub(super) struct Evidence<'a> {
    inputs: &'a [String],
    before: &'a str,
    after: &'a str,
    fault: Option<&'a str>,
    line: Option<&'a str>,
}

impl<'a> Entry<'a> {
    fn of(verdict: &'a Verdict) -> Self {
        let evidence = verdict.counterexample().map(Evidence::of);
        Entry {
            step: None,
            verdict: verdict.word(),
            reason: verdict.reason(),
            place: None,
            evidence,
        }
    }
}

impl<'a> Evidence<'a> {
    pub(super) fn of(counterexample: &'a Counterexample) -> Self {
        let Counterexample { words, before, after, fault, .. } = counterexample;
        let (fault, line) = fault.as_ref().map(|it| (&*it.promise, &*it.line)).unzip();
        Evidence { inputs: words, before, after, fault, line }
    }
}
