//! `irstep why --not`: why a check, a compare or a load is still in the result.

use anyhow::{Result, anyhow, bail};

use crate::cli::input::InputArgs;
use crate::cli::{Exit, check, output, progress, report, selection, whole};
use crate::judge::{HOW_TO_GET_PROOFS, Solvers, States};
use crate::query::lineage::{Kin, death, named, near_names};
use crate::text::counted;
use crate::trace::{Id, Step, Trace};
use crate::view::why_not::{Means, Subject, WhyNot};

/// A sentence keeps to one line, for `grep`.
const WIDTH: usize = 10_000;
const MOST_LISTED: usize = 8;

pub fn run(input: &InputArgs, functions: &[String], wanted: &str, as_json: bool) -> Result<Exit> {
    let (trace, options) = whole::open(&input.pipelines())?;
    if !trace.has_started() {
        return Ok(report::conclusion(&trace));
    }
    let mut kin = Kin::default();
    // The value may be missing because the recording ended early.
    let subject = find(&trace, &mut kin, functions, wanted);
    let subject = subject.inspect_err(|_| _ = report::conclusion(&trace))?;
    let section = trace.section_of(subject.id);
    let saved = || input.job_of(&*section.alone()?).map(|job| job.options);
    let options = options.map_or_else(saved, Ok).map_err(|error| format!("{error:#}"));
    let solvers = Solvers::find();
    let lacks_solver = solvers.is_none();
    let answer = progress::spinning("running it, and trying changes", || {
        WhyNot::of(&trace, &mut kin, &subject, Means { solvers, options, stop: &|| false })
    })?;
    let command = |index: usize| {
        let after = section.rewrites().next_back().map_or(Step::INPUT, |last| last.step());
        let states = States { function: trace.function_of(subject.id)?, after };
        Some(check::run_command(&trace, states, &answer.inputs[index].arguments, input))
    };
    output::print(|out| match as_json {
        true => writeln!(out, "{}", output::json(&answer)?),
        false => write!(out, "{}", answer.picture(WIDTH, &command)),
    })?;
    if lacks_solver && !answer.open.is_empty() {
        report::note(HOW_TO_GET_PROOFS);
    }
    Ok(report::conclusion(&trace))
}

/// Of the values that have had the name, the one that has it in the result comes first.
fn find(trace: &Trace, kin: &mut Kin, functions: &[String], wanted: &str) -> Result<Subject> {
    let chosen = selection::choose(trace, functions)?;
    let is_chosen = |function| chosen.has(Some(function));
    let mut values = named(trace, wanted, &is_chosen);
    if values.is_empty() {
        let near = near_names(trace, wanted, &is_chosen).join("` or `");
        let hint = if near.is_empty() { near } else { format!("; did you mean `{near}`?") };
        bail!("no value was ever named `{wanted}`{hint}");
    }
    let is_left = |&id: &Id| death(trace, id).is_none() && trace.later_self(id).is_none();
    if values.iter().any(is_left) {
        values.retain(is_left);
    }
    let holders = values.iter().filter_map(|&id| trace.function_of(id));
    let mut holders: Vec<String> = holders.map(|id| trace.label(trace.first_self(id))).collect();
    holders.sort_unstable();
    holders.dedup();
    if holders.len() > 1 {
        let count = counted(holders.len(), "function");
        holders.truncate(MOST_LISTED);
        bail!("{count} have a `{wanted}`: choose one with --function\n{}", holders.join("\n"));
    }
    let has_name = |&id: &Id| {
        let own = trace.at(trace.section_of(id).end()).name(id);
        own == wanted.trim_start_matches('%')
    };
    let id = values.iter().copied().rfind(has_name).unwrap_or(values[values.len() - 1]);
    Subject::of(trace, kin, id).map_err(|why| anyhow!(why))
}
