//! `irstep show`: the IR after a step, or the machine code after a step of the back end.

use anyhow::{Context, Result, ensure};

use super::input::InputArgs;
use super::pane::Pane;
use super::selection::{self, Chosen};
use super::{Exit, facts, output, pane, report};
use crate::lens::Lens;
use crate::text::{counted, one_line, plain_code, plain_lines};
use crate::trace::{
    ChangeKind, Id, Ids, Moment, Numbering, PrintOptions, Rewrite, RewriteId, Section, Status,
    Step, Trace, View,
};

#[derive(clap::Args)]
pub struct Args {
    /// The step after which to print: 0 is the input, and `end` the result. A step that changes machine code prints that
    #[arg(long, value_name = "N|end", default_value = "end", value_parser = position)]
    at: Position,
    /// Count unnamed values and metadata from 0, as LLVM does; otherwise each keeps one label for life
    #[arg(long)]
    renumber: bool,
    /// Print this pane of the debugger instead of the IR
    #[arg(long, value_enum, conflicts_with = "renumber")]
    pane: Option<Pane>,
    #[command(flatten)]
    lines: facts::Lines,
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
pub enum Position {
    Step(Step),
    End,
}

impl Position {
    /// The result of a build is what its optimizer leaves.
    pub fn last_needed(self) -> Step {
        if let Position::Step(step) = self { step } else { Step::INPUT }
    }
}

pub fn run(args: Args) -> Result<Exit> {
    ensure!(
        args.pane == Some(Pane::Facts) || (args.lines.value.is_none() && args.lines.mark.is_none()),
        "--value and --mark choose lines for --pane facts, and other panes show all lines"
    );
    let is_assembly = args.pane == Some(Pane::Assembly);
    let trace = match args.assembly {
        true => args.input.trace()?,
        false if is_assembly => args.input.trace_to_assembly()?,
        false => args.input.up_to(args.at.last_needed()).trace()?,
    };
    if !trace.has_started() {
        report::conclusion(&trace);
        return Ok(Exit::Failure);
    }
    if is_assembly {
        return super::assembly::show(&trace, &args.input.recording.functions, args.json);
    }
    if args.assembly {
        return print_assembly(&trace);
    }
    if let Position::Step(step) = args.at
        && let Err(error) = after_step(&trace, step)
    {
        // The step may be one that LLVM never reached.
        return match report::conclusion(&trace) {
            Exit::Failure => Ok(report::failure(&error.to_string())),
            _ => Err(error),
        };
    }
    let given = &args.input.recording.functions;
    let (names, chosen) = match given.is_empty() {
        true => (&trace.header().functions, selection::recorded(&trace)),
        false => (given, selection::choose(&trace, given)?),
    };
    let mut parts = parts(&trace, args.at, &chosen)?;
    if parts.iter().all(Part::is_empty) {
        let names = names.join("`, `");
        report::note(&format!(
            "`{names}` is not in the module at this step{}",
            fate(&trace, &chosen, args.at)
        ));
        parts.truncate(1);
    } else {
        parts.retain(|part| !part.is_empty());
    }
    ensure!(
        !args.json || parts.len() == 1,
        "--json prints the pane of one module, and {} were chosen\n\
         choose one with --only GLOB or --at N",
        parts.len()
    );
    let mut is_answered = true;
    let mut text = |part| match args.pane {
        Some(Pane::Facts) => args.facts(part).map(|(text, has_answers)| {
            is_answered &= has_answers;
            text
        }),
        Some(Pane::Lens(lens)) => Ok(args.lens(lens, part)),
        Some(Pane::Selection) => {
            Ok(pane::selection(part.view, args.step(&trace), &part.functions(), args.json))
        }
        Some(Pane::Assembly) | None => Ok(args.code(part)),
    };
    let texts = parts.iter().map(&mut text).collect::<Result<Vec<String>>>()?;
    output::print(|out| {
        for (position, (part, text)) in parts.iter().zip(&texts).enumerate() {
            if parts.len() > 1 {
                let gap = if position > 0 { "\n" } else { "" };
                writeln!(out, "{gap}; {}", one_line(&part.view.section().label()))?;
            }
            out.write_all(text.as_bytes())?;
        }
        Ok(())
    })?;
    let exit = report::conclusion(&trace);
    Ok(if is_answered { exit } else { Exit::Failure })
}

/// What is printed of one module.
struct Part<'a> {
    view: View<'a>,
    /// `None` is all of it.
    only: Option<Vec<Id>>,
}

impl Part<'_> {
    fn functions(&self) -> Vec<Id> {
        self.only.clone().unwrap_or_else(|| self.view.children(Id::FUNCTIONS).collect())
    }

    fn is_empty(&self) -> bool {
        self.only.as_ref().is_some_and(Vec::is_empty)
    }
}

/// In a build, the input is what enters a first pipeline, and the result what leaves a last one.
fn parts<'a>(trace: &'a Trace, at: Position, chosen: &Chosen) -> Result<Vec<Part<'a>>> {
    let part = |moment, is_wanted: &dyn Fn(Id) -> bool| {
        let view = trace.at(moment);
        let only =
            chosen.within(view).map(|all| all.into_iter().filter(|&id| is_wanted(id)).collect());
        Part { view, only }
    };
    let is_whole = chosen.0.is_none();
    // Another module may declare a function, or borrow its body to inline it.
    let is_own = |moment, id| !trace.is_joined() || trace.at(moment).has_own_body(id);
    Ok(match at {
        Position::Step(Step::INPUT) => (trace.sections())
            .filter(|section| !is_whole || !section.is_continuation())
            .map(|section| section.start())
            .map(|start| part(start, &|id| trace.earlier_self(id).is_none() && is_own(start, id)))
            .collect(),
        Position::Step(step) => vec![part(after_step(trace, step)?, &|_| true)],
        Position::End => (trace.sections())
            .filter(|section| !is_whole || !section.is_continued())
            .map(end)
            .map(|end| part(end, &|id| trace.later_self(id).is_none() && is_own(end, id)))
            .collect(),
    })
}

/// A compiler often erases a function once it is inlined, so this says how to see it last.
fn fate(trace: &Trace, chosen: &Chosen, at: Position) -> String {
    let erased = |id: RewriteId| {
        let mut changes = trace.changes()[trace.rewrites()[id].changes()].iter();
        let erasure =
            changes.find(|it| it.kind == ChangeKind::Erase && chosen.has(Some(it.entity)))?;
        Some((id.step(), trace.identity(erasure.entity)))
    };
    let applies = matches!(at, Position::End) && trace.header().compiler.is_some();
    let Some((step, function)) =
        applies.then(|| trace.rewrites().ids().rev().find_map(erased)).flatten()
    else {
        return String::new();
    };
    // Emptying a dead function's body is noise.
    let is_own = |it: &Rewrite| {
        it.noise.is_none() && it.function.is_some_and(|id| trace.identity(id) == function)
    };
    let last = Ids::new(Step::FIRST, step).rev().find(|&step| is_own(&trace.rewrites()[step]));
    format!(
        "\nstep {step} erased it; --at {} shows it after its last rewrite",
        last.unwrap_or(Step::INPUT)
    )
}

impl Args {
    fn code(&self, Part { view, only }: &Part) -> String {
        let numbering = if self.renumber { Numbering::Fresh } else { Numbering::Stable };
        let machine = self.machine_functions(*view, only.as_deref());
        let only = machine.as_deref().or(only.as_deref());
        plain_lines(&view.print(PrintOptions { numbering, only })).into_owned()
    }

    /// On a machine step: its own function, or the named ones, each as machine code once it is selected.
    fn machine_functions(&self, view: View, named: Option<&[Id]>) -> Option<Vec<Id>> {
        let trace = view.trace;
        let own = self.step(trace)?.function.filter(|&id| trace.is_machine(id))?;
        let latest = |&id: &Id| {
            trace.machine_function(id).filter(|&it| view.parent(it).is_some()).unwrap_or(id)
        };
        Some(named.unwrap_or(&[own]).iter().map(latest).collect())
    }

    fn lens(&self, lens: Lens, part: &Part) -> String {
        let (view, functions, llvm) = (part.view, part.functions(), self.input.recording.library());
        match self.json {
            true => pane::json(lens, view, &functions, llvm.as_deref()),
            false => pane::text(lens, view, self.step(view.trace), &functions, llvm.as_deref()),
        }
    }

    /// Each function takes a worker, so a step stands for its own unless others are named.
    fn facts(&self, part: &Part) -> Result<(String, bool)> {
        let (step, llvm) = (self.step(part.view.trace), self.input.recording.library());
        let own = step.and_then(|step| step.function).filter(|_| part.only.is_none());
        let own = own.map(|function| part.view.trace.ir_function(function));
        let functions = own.map_or_else(|| part.functions(), |function| vec![function]);
        facts::text(part.view, step, &functions, &self.lines, llvm.as_deref(), self.json)
    }

    fn step<'a>(&self, trace: &'a Trace) -> Option<&'a Rewrite> {
        match self.at {
            Position::Step(step) => trace.rewrite_at(step),
            Position::End => None,
        }
    }
}

fn print_assembly(trace: &Trace) -> Result<Exit> {
    let exit = report::conclusion(trace);
    let last = trace.sections().filter(|section| !section.is_continued());
    let texts: Vec<&str> = last.filter_map(Section::assembly).collect();
    ensure!(
        !texts.is_empty() || exit == Exit::Failure,
        "there is no assembly: record with --codegen"
    );
    output::print(|out| {
        texts.iter().try_for_each(|text| out.write_all(plain_code(text).as_bytes()))
    })?;
    Ok(exit)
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
pub fn end(section: Section) -> Moment {
    let last = section.rewrites().next_back().map(|id| section.trace.rewrites()[id].after);
    match section.outcome().map(|outcome| outcome.status) {
        Some(Status::Finished | Status::InvalidOutput) => section.end(),
        _ => last.unwrap_or(section.start()),
    }
}

pub fn position(text: &str) -> Result<Position> {
    match text {
        "end" => Ok(Position::End),
        _ => text.parse().ok().map(Position::Step).context("expected a step number or `end`"),
    }
}
