//! `irstep stats`: rewrites by pass and by author, round trips, and how much was observed.

use std::{collections::BTreeMap, io};

use anyhow::Result;
use serde::Serialize;

use super::input::InputArgs;
use super::{Exit, output, report, selection};
use crate::passes;
use crate::query::assembly::Coverage;
use crate::query::overview::{Count, RunningStats, Tally};
use crate::text::{counted, plain_lines};
use crate::trace::{Id, RewriteId, Step, Trace};

/// How many authors and round trips the text lists.
const MOST: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object, with every pass, author and round trip
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let trace = args.input.trace()?;
    let names = &args.input.recording.functions;
    let chosen = selection::choose(&trace, names)?;
    let (mut stats, mut tally) = (RunningStats::default(), Tally::default());
    stats.catch_up(&trace);
    for (index, rewrite) in trace.rewrites().with_ids() {
        if chosen.has(rewrite.function) {
            tally.add(&trace, &stats, index);
        }
    }
    let functions: Vec<Id> = chosen.0.iter().flatten().copied().collect();
    let step = |index: RewriteId| StepRow {
        step: index.step(),
        pass: trace.pass(&trace.rewrites()[index]),
    };
    let stats = Stats {
        rewrites: tally.all.rewrites,
        noise: tally.all.noise,
        changes: tally.changes,
        observed_changes: tally.observed_changes,
        rewrites_with_stack: tally.with_stack,
        rewrites_with_specific_author: tally.with_specific_author,
        rewrites_with_inferred_author: tally.with_inferred_author,
        merged_rewrites: trace.header().marks_merges.then_some(tally.merged.len()),
        merged_steps: &tally.merged,
        instructions_before: stats.sizes.at_start(&functions),
        instructions_after: stats.sizes.at_end(&functions),
        machine_instructions: tally.all.machine_growth,
        assembly: Coverage::of(&trace, |function| chosen.has(Some(function))),
        passes: passes(&trace, &tally, &chosen),
        authors: (tally.by_author().into_iter())
            .map(|(author, count)| Author { author, count })
            .collect(),
        round_trips: (stats.round_trips.within(trace.rewrites().ids()))
            .filter(|&(undone, _)| chosen.has(trace.rewrites()[undone].function))
            .map(|(undone, by)| RoundTrip { undone: step(undone), by: step(by) })
            .collect(),
    };
    output::print(|out| {
        if args.json { writeln!(out, "{}", output::json(&stats)?) } else { stats.write(out) }
    })?;
    Ok(report::conclusion(&trace))
}

#[derive(Serialize)]
struct Stats<'a> {
    rewrites: usize,
    noise: usize,
    changes: usize,
    observed_changes: usize,
    rewrites_with_stack: usize,
    rewrites_with_specific_author: usize,
    rewrites_with_inferred_author: usize,
    /// `None` for a trace that does not say.
    merged_rewrites: Option<usize>,
    merged_steps: &'a [Step],
    instructions_before: u32,
    instructions_after: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    machine_instructions: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assembly: Option<Coverage>,
    passes: Vec<PassRow<'a>>,
    authors: Vec<Author<'a>>,
    round_trips: Vec<RoundTrip<'a>>,
}

#[derive(Serialize)]
struct PassRow<'a> {
    pass: &'a str,
    description: Option<&'static str>,
    runs: usize,
    #[serde(flatten)]
    count: Count,
}

#[derive(Serialize)]
struct Author<'a> {
    author: &'a str,
    #[serde(flatten)]
    count: Count,
}

#[derive(Serialize)]
struct RoundTrip<'a> {
    undone: StepRow<'a>,
    by: StepRow<'a>,
}

#[derive(Serialize)]
struct StepRow<'a> {
    step: Step,
    pass: &'a str,
}

/// The busiest first, and last those that rewrote nothing.
fn passes<'a>(trace: &'a Trace, tally: &'a Tally, chosen: &selection::Chosen) -> Vec<PassRow<'a>> {
    let mut runs = BTreeMap::new();
    for run in trace.runs().iter().filter(|run| run.function.is_none() || chosen.has(run.function))
    {
        *runs.entry(trace.text(run.pass)).or_default() += 1;
    }
    let row =
        |pass, runs, count| PassRow { pass, description: passes::description(pass), runs, count };
    let busy = tally.by_pass().into_iter();
    let mut rows: Vec<_> =
        busy.map(|(pass, count)| row(pass, runs.remove(pass).unwrap_or(0), count)).collect();
    rows.extend(runs.into_iter().map(|(pass, runs)| row(pass, runs, Count::default())));
    rows
}

impl Stats<'_> {
    fn write(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let (before, after) = (self.instructions_before, self.instructions_after);
        let rewrites = counted(self.rewrites, "rewrite");
        let machine = self
            .machine_instructions
            .map(|count| format!("; machine instructions: {count}"))
            .unwrap_or_default();
        writeln!(
            out,
            "{rewrites} ({} noise); instructions: {before} → {after}{machine}",
            self.noise
        )?;
        if self.rewrites == 0 {
            return Ok(());
        }
        let merged =
            self.merged_rewrites.map(|it| (it, self.rewrites, "rewrites merge separate acts"));
        let linked = self.assembly.as_ref().map(|it| {
            (
                it.with_ir_instruction,
                it.instructions,
                "final instructions lead to an IR instruction",
            )
        });
        for (part, whole, what) in [
            (self.observed_changes, self.changes, "changes are observed"),
            (self.rewrites_with_stack, self.rewrites, "rewrites have a stack"),
            (
                self.rewrites_with_specific_author,
                self.rewrites,
                "rewrites have an author more specific than the pass",
            ),
            (
                self.rewrites_with_inferred_author,
                self.rewrites_with_specific_author,
                "such authors are inferred",
            ),
        ]
        .into_iter()
        .chain(merged)
        .chain(linked)
        {
            let share = 100.0 * part as f64 / whole.max(1) as f64;
            writeln!(out, "{share:>7.1}%  {part} of {whole} {what}")?;
        }
        let busy = self.passes.iter().filter(|pass| pass.count.rewrites > 0);
        let (of_machine, of_ir): (Vec<_>, Vec<_>) =
            busy.partition(|pass| pass.count.machine_growth.is_some());
        for (heading, rows) in [("pass", of_ir), ("machine pass", of_machine)] {
            if !rows.is_empty() {
                writeln!(out, "\nrewrites   noise  growth    runs  {heading}")?;
            }
            for PassRow { pass, runs, count, .. } in rows {
                writeln!(out, "{}{runs:>8}  {}", columns(count), plain_lines(pass))?;
            }
        }
        let authors = self
            .authors
            .iter()
            .map(|Author { author, count }| format!("{}  {author}", columns(count)));
        write_list(out, "rewrites   noise  growth  author", authors)?;
        let trips = self.round_trips.iter().map(|RoundTrip { undone, by }| {
            let (first, second) = (undone.step, by.step);
            format!("  step {first} ({}) is undone by step {second} ({})", undone.pass, by.pass)
        });
        write_list(out, &format!("{} (inferred)", counted(trips.len(), "round trip")), trips)
    }
}

fn columns(count: &Count) -> String {
    format!("{:>8}{:>8}{:>+8}", count.rewrites, count.noise, count.own_growth())
}

fn write_list(
    out: &mut dyn io::Write,
    heading: &str,
    mut lines: impl ExactSizeIterator<Item = String>,
) -> io::Result<()> {
    writeln!(out, "\n{heading}")?;
    lines.by_ref().take(MOST).try_for_each(|line| writeln!(out, "{}", plain_lines(&line)))?;
    match lines.len() {
        0 => Ok(()),
        left => writeln!(out, "  and {left} more, which --json lists"),
    }
}
