//! `irstep why --value NAME`: the debug records of a source variable, and where its value was lost.

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::cli::log::{Entry, StepEntry, write_entry};
use crate::cli::{Exit, output, report, selection};
use crate::ir::name::unquote;
use crate::query::lineage::{Origin, death, named};
use crate::query::location;
use crate::query::variables::{Event, Record, Variable, declared};
use crate::text::{counted, nearest};
use crate::trace::{ChangeKind, Id, Kind, Step, Trace};
use crate::view::names::{function_name, pass_name};

const MOST_LISTED: usize = 8;

/// A name with no sigil means a variable, unless only a value of the IR has had it.
pub fn is_meant(trace: &Trace, functions: &[String], name: &str) -> bool {
    let is_variable = || find(trace, functions, name).is_ok_and(|(_, meant)| !meant.is_empty());
    !name.starts_with(['%', '@']) && (is_variable() || named(trace, name, &|_| true).is_empty())
}

/// All variables of that name, and the indices of those that are meant. A function's variables
/// are also meant where it was inlined.
fn find(trace: &Trace, functions: &[String], name: &str) -> Result<(Vec<Variable>, Vec<usize>)> {
    let chosen = selection::choose(trace, functions)?;
    let nodes = declared(trace).filter(|(_, own)| own == name).map(|(id, _)| id).collect();
    let all = Variable::all_of(trace, &nodes);
    let is_chosen = |it: &&Variable| chosen.has(Some(it.function));
    let own: FxHashSet<Id> = all
        .iter()
        .filter(is_chosen)
        .filter(|it| it.inlined_at.is_none())
        .map(|it| it.node)
        .collect();
    let meant = (0..all.len()).filter(|&it| is_chosen(&&all[it]) || own.contains(&all[it].node));
    let meant = meant.collect();
    Ok((all, meant))
}

pub fn run(trace: &Trace, functions: &[String], name: &str, as_json: bool) -> Result<Exit> {
    let (all, meant) = find(trace, functions, name)?;
    if meant.is_empty() {
        report::conclusion(trace);
        bail!(absence(trace, functions, name));
    }
    let owners = all.iter().filter(|it| it.inlined_at.is_none()).map(|it| trace.label(it.function));
    let mut owners: Vec<String> = owners.collect();
    owners.sort_unstable();
    owners.dedup();
    ensure!(
        !functions.is_empty() || owners.len() <= 1,
        "{} functions have a variable `{name}`: choose one with --function\n{}",
        owners.len(),
        owners[..owners.len().min(MOST_LISTED)].join("\n")
    );
    output::print(|out| {
        for (count, &index) in meant.iter().enumerate() {
            if count > 0 && !as_json {
                writeln!(out)?;
            }
            write_entry(out, &Story::of(trace, name, &all[index], &all), as_json)?;
        }
        Ok(())
    })?;
    Ok(report::conclusion(trace))
}

fn absence(trace: &Trace, functions: &[String], name: &str) -> String {
    let names: FxHashSet<String> = declared(trace).map(|(_, name)| name).collect();
    let scope = if functions.is_empty() { "the module".into() } else { functions.join(" or ") };
    if names.is_empty() {
        return format!(
            "no source variable is named `{name}`: the module describes none\ncompile with -g, or write `%{name}` for a value of the IR"
        );
    } else if names.contains(name) {
        return format!(
            "{scope} never has a debug record of a variable `{name}`, not even in the input"
        );
    }
    let near = nearest(name, names, 0.75).join("` or `");
    let hint = if near.is_empty() { near } else { format!("; did you mean `{near}`?") };
    format!("no source variable is named `{name}`{hint}")
}

#[derive(Serialize)]
struct Story<'a> {
    variable: &'a str,
    declared: Option<String>,
    function: String,
    inlined_at: Option<String>,
    /// `kept`, `partly-lost` or `lost`.
    state: &'static str,
    /// The first of `losses`.
    lost_at: Option<Step>,
    losses: Vec<Step>,
    summary: Vec<String>,
    input: Vec<String>,
    history: Vec<Stage<'a>>,
    result: Vec<String>,
    #[serde(skip)]
    title: String,
}

#[derive(Serialize)]
struct Stage<'a> {
    #[serde(flatten)]
    step: StepEntry<'a>,
    events: Vec<EventEntry>,
}

#[derive(Serialize)]
struct EventEntry {
    from: Option<String>,
    to: Option<String>,
    lost: bool,
}

impl<'a> Story<'a> {
    fn of(trace: &'a Trace, name: &'a str, variable: &Variable, all: &[Variable]) -> Self {
        let (start, end) =
            (trace.section_of(variable.function).start(), variable.last_moment(trace));
        let [input, result] = [start, end].map(|moment| variable.records_in(trace.at(moment)));
        let (events, inherited) = (variable.events(trace), inherited(trace, variable, all));
        let located = result.iter().filter(|it| it.has_location()).count();
        let is_loss = |event: &&Event| event.loss.is_some();
        let mut losses: Vec<&Event> = inherited.iter().chain(&events).filter(is_loss).collect();
        losses.dedup_by_key(|event| event.step);
        // What was lost in code that is gone since is missed by nobody.
        if located > 0 && located == result.len() {
            losses.retain(|event| event.after.is_none());
        }
        let mut summary: Vec<String> =
            losses.iter().flat_map(|it| explain(trace, name, it)).collect();
        let when = match death(trace, variable.function) {
            Some(_) => "When its function is deleted",
            None => "In the result",
        };
        summary.push(match (located, result.len()) {
            (_, 0) => format!("{when}, it has no record."),
            (0, _) => format!("{when}, no record gives it a location."),
            (_, all) if located == all => format!("{when}, each record gives it a location."),
            (_, all) => {
                format!("{when}, it lacks a location in {} of its {all} records.", all - located)
            }
        });
        let state = match (located, losses.len()) {
            (0, _) => "lost",
            (_, 0) => "kept",
            _ => "partly-lost",
        };
        if losses.is_empty() {
            summary.insert(0, format!("No recorded step loses the value of `{name}`."));
        }
        let view = trace.at(end);
        let declared = location::declared_at(view, variable.node);
        let inlined_at = variable.inlined_at.and_then(|it| location::spelled_location(view, it));
        let mut title = format!("`{name}`");
        title.extend(declared.iter().map(|it| format!(" ({it})")));
        title += &format!(" in {}", function_name(trace, variable.function, false));
        title.extend(inlined_at.iter().map(|it| format!(", inlined at {it}")));
        let texts = |records: &[Record]| records.iter().map(|it| it.text.clone()).collect();
        let stage = |events: &[Event]| {
            let entry = |event: &Event| {
                let [from, to] =
                    [&event.before, &event.after].map(|it| Some(it.as_ref()?.text.clone()));
                EventEntry { from, to, lost: event.loss.is_some() }
            };
            Stage {
                step: StepEntry::new(trace, events[0].step, false),
                events: events.iter().map(entry).collect(),
            }
        };
        Story {
            variable: name,
            declared,
            function: unquote(trace.lasting_name(variable.function)).into_owned(),
            inlined_at,
            state,
            lost_at: losses.first().map(|event| event.step),
            losses: losses.iter().map(|event| event.step).collect(),
            summary,
            input: texts(&input),
            history: events.chunk_by(|one, next| one.step == next.step).map(stage).collect(),
            result: texts(&result),
            title,
        }
    }
}

/// The events of the callee's variable before it was inlined, if the copy came with a loss.
fn inherited(trace: &Trace, copy: &Variable, all: &[Variable]) -> Vec<Event> {
    let (Some(Origin::Step(arrival)), Some(_)) = (copy.arrival(trace), copy.inlined_at) else {
        return Vec::new();
    };
    let rewrite = &trace.rewrites()[arrival];
    if copy.records_in(trace.at(rewrite.after)).iter().all(Record::has_location) {
        return Vec::new();
    }
    // A record can come in a step of its own, apart from the erasure of the call.
    let run = &trace.runs()[rewrite.run];
    let changes = &trace.changes()[run.before.changes_until(run.after)];
    let erased = changes.iter().filter(|it| it.kind == ChangeKind::Erase);
    let calls = erased.map(|it| it.entity).filter(|&it| trace.kind(it) == Kind::Instruction);
    let callees: Vec<Id> = calls.filter_map(|it| trace.at(run.before).callee(it)).collect();
    let is_original = |it: &&Variable| {
        it.node == copy.node && it.function != copy.function && callees.contains(&it.function)
    };
    let Some(original) = all.iter().find(is_original) else { return Vec::new() };
    let is_earlier =
        |it: &Variable| !matches!(it.arrival(trace), Some(Origin::Step(step)) if step >= arrival);
    let mut events =
        if is_earlier(original) { inherited(trace, original, all) } else { Vec::new() };
    events.extend(original.events(trace).into_iter().filter(|event| event.step < arrival));
    events
}

fn explain(trace: &Trace, name: &str, event: &Event) -> Vec<String> {
    let (pass, step) = (pass_name(trace.pass(&trace.rewrites()[event.step])), event.step);
    let deed = match (&event.before, &event.after) {
        (Some(_), Some(new)) => format!("sets the record to {}", new.text),
        (None, Some(new)) => format!("leaves a record of {}", new.text),
        (_, None) => "drops its last record".to_owned(),
    };
    let loss = event.loss.as_ref();
    let cause =
        loss.and_then(|it| it.cause.as_ref()).map(|it| format!("{it}, and ")).unwrap_or_default();
    let salvage = loss.and_then(|it| it.salvage.as_ref());
    let salvage =
        salvage.map(|it| format!("  The record could have described it as `{it}`.  [inferred]"));
    [format!("`{name}` is lost at step {step}: {pass} {cause}{deed}.")]
        .into_iter()
        .chain(salvage)
        .collect()
}

impl Entry for Story<'_> {
    fn lines(&self) -> Vec<String> {
        let mut lines = vec![self.title.clone()];
        if !self.input.is_empty() {
            lines.push(format!("input  {}", counted(self.input.len(), "record")));
            lines.extend(self.input.iter().map(|it| format!("         {it}")));
        }
        for stage in &self.history {
            lines.extend(stage.step.lines());
            lines.extend(stage.events.iter().map(|event| {
                let text = match (&event.from, &event.to) {
                    (Some(from), Some(to)) => format!("{from} -> {to}"),
                    (None, Some(to)) => format!("new record: {to}"),
                    (from, None) => {
                        format!("record dropped: {}", from.as_deref().unwrap_or_default())
                    }
                };
                format!("         {text}{}", if event.lost { "  [lost]" } else { "" })
            }));
        }
        [lines, self.summary.clone()].concat()
    }
}
