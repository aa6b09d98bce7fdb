//! `irstep why --instruction`: from one line of the assembly back through the machine code and the IR.

use std::io::{self, Write};

use anyhow::{Context, Result, bail};
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::guards::{self, GuardEntry};
use super::lineage::Stage;
use crate::cli::assembly::{self, InstructionEntry};
use crate::cli::log::write_entry;
use crate::cli::{Exit, output, report};
use crate::ir::name::{demangle_embedded, unquote};
use crate::judge::needs::{Explainer, Reasons, Standing};
use crate::judge::{HOW_TO_GET_PROOFS, Solvers};
use crate::query::Span;
use crate::query::assembly::Instruction;
use crate::query::caption::statement;
use crate::query::guards::{Lapse, Lapses};
use crate::query::lineage::{Kin, Lineage, Link};
use crate::query::location::spelled_with_call;
use crate::text::one_line;
use crate::trace::{Id, Kind, Step, Trace, View};
use crate::view::names::pass_name;
use crate::view::panel::assembly::maker;
use crate::view::panel::{SourceLine, Subject};

/// The most functions that a message lists.
const MOST_LISTED: usize = 8;
/// The most steps that the judge is asked about, since each may take it seconds.
const MOST_EXPLAINED: usize = 12;
const SOURCE_WIDTH: usize = 140;

pub fn run(trace: &Trace, names: &[String], number: usize, json: bool) -> Result<Exit> {
    let mut kin = Kin::default();
    let functions = assembly::functions(trace, names, &mut kin)?;
    let [(function, code)] = &functions[..] else {
        let listed = functions.iter().take(MOST_LISTED).map(|(id, _)| trace.label(*id));
        bail!(
            "{} functions have instructions: choose one with --function{}\n{}",
            functions.len(),
            if trace.is_joined() { ", or its file with --only" } else { "" },
            listed.collect::<Vec<_>>().join("\n")
        );
    };
    let instruction = code.at(number).with_context(|| {
        let name = trace.label(*function);
        match code.instructions.last() {
            None => format!("`{name}` has no instructions"),
            Some(last) => format!(
                "`{name}` has no instruction {number}: its last is {}\n\
                 `irstep show --pane assembly` lists them",
                last.number
            ),
        }
    })?;
    if instruction.number != number {
        report::note(&format!(
            "slot {number} is part of the instruction at {}",
            instruction.number
        ));
    }
    let start = Vec::from_iter(instruction.machine.or(instruction.ir));
    let lineage = Lineage::of(trace, &mut kin, &start);
    let steps = lineage.steps().filter(|events| events[0].step > Step::INPUT);
    let ir = instruction.ir.filter(|&id| trace.kind(id) == Kind::Instruction);
    let lapses = ir.map(|ir| Lapses::of(trace, &mut kin, ir));
    let all = lapses.as_ref().map_or(&[][..], |it| &it.all);
    let reasons = reasons(trace, all);
    let guard = |lapse: &Lapse| GuardEntry::new(trace, lapse, reasons.get(&lapse.step));
    let answer = Answer {
        function: unquote(trace.lasting_name(*function)).into_owned(),
        instruction: InstructionEntry::new(trace, instruction),
        history: steps.map(|events| Stage::new(trace, events)).collect(),
        guards: lapses.as_ref().map(|_| all.iter().map(guard).collect()),
        heading: heading(trace, *function, instruction),
    };
    output::print(|out| match json {
        true => writeln!(out, "{}", output::json(&answer)?),
        false => answer.write(out),
    })?;
    if lapses.as_ref().is_some_and(|it| !it.is_whole) {
        report::note("the operands come from so many values that only the nearest were searched");
    }
    Ok(report::conclusion(trace))
}

/// What the steps relied on. The judge knows no machine code.
fn reasons(trace: &Trace, lapses: &[Lapse]) -> FxHashMap<Step, Reasons> {
    let is_of_ir = |it: &&Lapse| !trace.is_machine_step(&trace.rewrites()[it.step]);
    let mut ranked: Vec<&Lapse> = lapses.iter().filter(is_of_ir).collect();
    if ranked.is_empty() {
        return FxHashMap::default();
    }
    ranked.sort_by_key(|it| (!it.precedes, it.outcome, it.step));
    ranked.dedup_by_key(|it| it.step);
    if ranked.len() > MOST_EXPLAINED {
        report::note(&format!(
            "only {MOST_EXPLAINED} steps have their needs here: `irstep why --at N` gives any step's"
        ));
    }
    let solvers = Solvers::find();
    let (has_solver, mut explainer) = (solvers.is_some(), Explainer::new(solvers));
    let explain = |it: &&Lapse| Some((it.step, explainer.explain(trace, it.step, &|| false)?));
    let all: FxHashMap<_, _> = ranked.iter().take(MOST_EXPLAINED).filter_map(explain).collect();
    if !has_solver && all.values().any(|it| it.standing == Standing::Tested) {
        report::note(HOW_TO_GET_PROOFS);
    }
    all
}

#[derive(Serialize)]
struct Answer<'a> {
    function: String,
    #[serde(flatten)]
    instruction: InstructionEntry<'a>,
    history: Vec<Stage<'a>>,
    /// `None` where no IR instruction is known to search from.
    guards: Option<Vec<GuardEntry<'a>>>,
    #[serde(skip)]
    heading: Vec<String>,
}

impl Answer<'_> {
    fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        self.heading.iter().try_for_each(|line| writeln!(out, "{}", one_line(line)))?;
        if !self.history.is_empty() {
            writeln!(out, "\nhistory")?;
        }
        self.history.iter().try_for_each(|stage| write_entry(out, stage, false))?;
        self.guards.iter().try_for_each(|all| guards::write(out, all))
    }
}

fn heading(trace: &Trace, function: Id, instruction: &Instruction) -> Vec<String> {
    let end = trace.at(trace.section_of(function).end());
    let (name, text) = (trace.label(function), demangle_embedded(&instruction.text));
    let mut lines = vec![format!("@{name}, instruction {}: {text}", instruction.number)];
    let mut add = |label: &str, text: String| lines.push(format!("  {label:<9}{text}"));
    // A line without a location of its own only follows the last one in the assembly.
    let mut owners = instruction.machine.into_iter().chain(instruction.ir);
    if let Some((owner, place)) = owners.find_map(|id| Some((id, spelled_with_call(end, id)?))) {
        add("source", place);
        quoted(end, function, owner).into_iter().for_each(|text| add("", text));
    }
    if let Some(machine) = instruction.machine {
        add("machine", format!("{}  [inferred]", statement(end, machine)));
    }
    let made = instruction.machine.and_then(|id| trace.rewrite_at(maker(trace, id)?));
    let ir = match (instruction.ir.zip(instruction.link), made) {
        (Some((ir, Link::Selected)), _) => statement(end, ir),
        (Some((ir, link)), _) => format!("it {} {}  [inferred]", link.phrase(), statement(end, ir)),
        (None, Some(step)) => format!("none is known; made by {}", pass_name(trace.pass(step))),
        (None, None) if trace.machine_function(function).is_some() => "none is known".to_owned(),
        (None, None) => {
            "none is known: the trace has no machine code, and no IR has this location".to_owned()
        }
    };
    add("IR", ir);
    lines
}

/// The source line of `id`, if its file is at hand.
fn quoted(view: View, function: Id, id: Id) -> Option<String> {
    let (span, recorded) = (Span::from(view.moment), view.moment);
    let subject =
        Subject { span, function: Some(function), cursor: Some(id), marked: None, recorded };
    let row = SourceLine::of(view.trace, subject, SOURCE_WIDTH).ok()?.row;
    Some(row.spans.into_iter().skip(1).map(|(_, text)| text).collect())
}
