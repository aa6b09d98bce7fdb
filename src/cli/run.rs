//! `irstep run`: a function as it is after a step, run on arguments.

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;

use super::input::InputArgs;
use super::show::{self, Position};
use super::{Exit, output, report, selection};
use crate::semantics::End;
use crate::semantics::notation::count_arguments;
use crate::text::counted;
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Kind, Moment, Step, Trace, View};
use crate::view::run::{Blamed, Call, Execution, Values, has_body};
use crate::view::story::plain;

/// The most functions that a message lists.
const MOST_LISTED: usize = 8;

#[derive(clap::Args)]
#[command(mut_arg("functions", |arg| arg.help(
    "The function to run; without it, that of the step, or the only one that takes so many arguments"
)))]
#[command(mut_arg("compiler_flags", |arg| arg.last(true).value_name("ARG").help(
    "One for each parameter: 5, -1, 0xff, 1.5, true, poison, null, '<1, 2>', '&i32 7'. \
     Flags for a source file's compiler follow a second `--`"
)))]
pub struct Args {
    /// The step after which to run it: 0 is the input, and `end` the result
    #[arg(long, value_name = "N|end", default_value = "end", value_parser = show::position)]
    at: Position,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(mut args: Args) -> Result<Exit> {
    let words = std::mem::take(&mut args.input.compiler_flags);
    let mut halves = words.splitn(2, |word| word == "--");
    let arguments = halves.next().unwrap_or_default().join(" ");
    args.input.compiler_flags = halves.next().unwrap_or_default().to_vec();
    let trace = args.input.up_to(args.at.last_needed()).trace()?;
    if !trace.has_started() {
        report::conclusion(&trace);
        return Ok(Exit::Failure);
    }
    let found = find(&trace, args.at, &args.input.recording.functions, &arguments);
    // The step or the function may be missing because the recording ended early.
    let (function, moment) = found.inspect_err(|_| _ = report::conclusion(&trace))?;
    let call = Call { function, arguments, before: moment, after: moment };
    let values = Values::of(&trace, &Snapshots::default(), call);
    let run = values.after.as_ref().map_err(|mistake| match values.call.arguments.as_str() {
        "" => anyhow!("{}\ngive the arguments after `--`", mistake.message),
        text => anyhow!("{}", mistake.pointing_into(text)),
    })?;
    output::print(|out| {
        if args.json {
            let step = if let Position::Step(step) = args.at { step } else { trace.last_step() };
            return writeln!(out, "{}", output::json(&Report::of(&trace, step, &values, run))?);
        }
        writeln!(out, "{}", values.printed(&trace).unwrap_or_default())?;
        let paragraphs = values.outcome().into_iter().chain(values.course());
        paragraphs.into_iter().try_for_each(|it| writeln!(out, "{}", plain(&it)))
    })?;
    let is_cut_short = matches!(run.end, End::OutOfFuel | End::Unmodelled(_));
    Ok(report::conclusion(&trace).max(if is_cut_short { Exit::Failure } else { Exit::Success }))
}

/// The one function that is meant, with the moment at which to run it.
fn find(trace: &Trace, at: Position, names: &[String], arguments: &str) -> Result<(Id, Moment)> {
    let moments = match at {
        Position::Step(Step::INPUT) => trace.sections().map(|section| section.start()).collect(),
        Position::Step(step) => vec![show::after_step(trace, step)?],
        Position::End => trace.sections().map(show::end).collect(),
    };
    let chosen = selection::choose(trace, names)?;
    let mut fitting = Vec::new();
    for view in moments.into_iter().map(|moment| trace.at(moment)) {
        let is_meant = |&id: &Id| match at {
            Position::Step(Step::INPUT) => trace.earlier_self(id).is_none(),
            Position::Step(_) => true,
            Position::End => trace.later_self(id).is_none(),
        };
        let defined = view.children(Id::FUNCTIONS).filter(|&id| has_body(view, id));
        let meant = defined.filter(is_meant).filter(|&id| chosen.has(Some(id)));
        fitting.extend(meant.map(|id| (id, view.moment)));
    }
    let of_step = if let Position::Step(step) = at { trace.rewrite_at(step) } else { None };
    let given = count_arguments(arguments);
    let takes_them = |&(id, moment): &(Id, Moment)| trace.at(moment).arguments(id).count() == given;
    let stepped = of_step.and_then(|it| it.function);
    if stepped.is_some_and(|id| trace.is_machine(id)) {
        report::note("that step changes machine code, so the IR that it came from is run");
    }
    let own = fitting.iter().find(|(id, _)| stepped.map(|it| trace.ir_function(it)) == Some(*id));
    let taking: Vec<(Id, Moment)> = fitting.iter().copied().filter(takes_them).collect();
    match (own, &fitting[..], &taking[..]) {
        (Some(&one), ..) | (_, &[one], _) | (_, _, &[one]) => Ok(one),
        (_, [], _) => {
            let name = names.first().context("the module defines no function here")?;
            bail!("`{name}` has no body at this step\n--at 0 runs it as it is in the input")
        }
        _ => {
            let listed = if taking.is_empty() { &fitting } else { &taking };
            let labels = listed.iter().take(MOST_LISTED).map(|&(id, _)| trace.label(id));
            let labels = labels.collect::<Vec<_>>().join("\n");
            bail!(
                "{} could be meant: choose one with --function\n{labels}",
                counted(listed.len(), "function")
            )
        }
    }
}

#[derive(Serialize)]
struct Report<'a> {
    function: &'a str,
    step: usize,
    arguments: Vec<String>,
    #[serde(flatten)]
    outcome: Outcome<'a>,
    path: &'a str,
    lines: Vec<Line<'a>>,
    calls: &'a [String],
    world: &'a [String],
    input: Option<Outcome<'a>>,
}

#[derive(Serialize)]
struct Outcome<'a> {
    end: &'static str,
    result: Option<String>,
    summary: String,
    poison: Option<&'a Blamed>,
    undefined: Option<&'a Blamed>,
    doubt: Option<&'a Blamed>,
}

#[derive(Serialize)]
struct Line<'a> {
    block: &'a str,
    name: Option<String>,
    text: String,
    times: usize,
    value: Option<&'a str>,
    first: &'a [String],
}

impl<'a> Report<'a> {
    fn of(trace: &'a Trace, step: Step, values: &'a Values, run: &'a Execution) -> Self {
        let (view, function) = (trace.at(values.call.after), values.call.function);
        let lines = view.lines(function).filter(|&id| trace.kind(id) == Kind::Instruction);
        Report {
            function: view.name(function),
            step: step.0,
            arguments: run.arguments.iter().map(ToString::to_string).collect(),
            outcome: Outcome::of(run),
            path: &run.path,
            lines: lines.filter_map(|id| Line::of(view, run, id)).collect(),
            calls: &run.calls,
            world: &run.world,
            input: values.input.as_ref().map(Outcome::of),
        }
    }
}

impl<'a> Outcome<'a> {
    fn of(run: &'a Execution) -> Self {
        let (end, result) = match &run.end {
            End::Returned(value) => {
                ("returned", (!value.lanes.is_empty()).then(|| value.to_string()))
            }
            End::Unwound => ("unwound", None),
            End::Halted => ("halted", None),
            End::Undefined(_) => ("undefined", None),
            End::OutOfFuel => ("limit", None),
            End::Unmodelled(_) => ("unmodelled", None),
        };
        let [poison, undefined, doubt] =
            [&run.poison, &run.undefined, &run.doubt].map(Option::as_ref);
        Outcome { end, result, summary: run.ending(), poison, undefined, doubt }
    }
}

impl<'a> Line<'a> {
    /// `None` if it was not run.
    fn of(view: View<'a>, run: &'a Execution, id: Id) -> Option<Self> {
        let seen = run.seen.get(&id)?;
        Some(Line {
            block: view.name(view.parent(id)?),
            name: (!view.name(id).is_empty()).then(|| view.reference(id)),
            text: view.line(id),
            times: seen.times,
            value: seen.last.as_deref(),
            first: &seen.first,
        })
    }
}
