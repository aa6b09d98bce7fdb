//! `irstep why --value`: the lineage of a value, as `log` lines.

use anyhow::{Result, bail, ensure};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::cli::log::{Entry, StepEntry, write_entry};
use crate::cli::{Exit, output, report, selection};
use crate::query::caption::{name, statement};
use crate::query::lineage::{Event, Kin, Lineage, Origin, birth, death, named, near_names};
use crate::trace::{ChangeId, Id, Kind, Step, Trace};

/// The most values or functions that a message lists.
const MOST_LISTED: usize = 8;

pub fn run(trace: &Trace, functions: &[String], value: &str, json: bool) -> Result<Exit> {
    let values = match find(trace, functions, value) {
        Ok(values) => values,
        Err(error) => {
            // The value may be missing because the recording ended early.
            report::conclusion(trace);
            return Err(error);
        }
    };
    let mut kin = Kin::default();
    let lineage = Lineage::of(trace, &mut kin, &values);
    output::print(|out| {
        let mut steps = lineage.steps().filter(|events| events[0].step > Step::INPUT);
        steps.try_for_each(|events| write_entry(out, &Stage::new(trace, events), json))
    })?;
    if values.len() > 1 {
        report::note(&format!("{} values have had this name", values.len()));
    }
    for &value in values.iter().take(MOST_LISTED) {
        report::note(&fate(trace, &mut kin, value));
    }
    Ok(report::conclusion(trace))
}

pub fn find(trace: &Trace, functions: &[String], wanted: &str) -> Result<Vec<Id>> {
    let chosen = selection::choose(trace, functions)?;
    let is_chosen = |function| chosen.has(Some(function));
    let mut values = named(trace, wanted, &is_chosen);
    let all: FxHashSet<Id> = values.iter().copied().collect();
    values.retain(|&id| trace.earlier_self(id).is_none_or(|earlier| !all.contains(&earlier)));
    if values.is_empty() {
        let scope = if chosen.0.is_some() { functions.join(" or ") } else { "the module".into() };
        let near = near_names(trace, wanted, &is_chosen).join("` or `");
        let hint = if near.is_empty() { near } else { format!("; did you mean `{near}`?") };
        bail!("no value in {scope} was ever named `{wanted}`{hint}");
    }
    let holders = values.iter().filter_map(|&id| trace.function_of(id));
    let mut holders: Vec<&str> =
        holders.map(|id| trace.lasting_name(trace.first_self(id))).collect();
    holders.sort_unstable();
    holders.dedup();
    let listed = holders.iter().take(MOST_LISTED);
    ensure!(
        chosen.0.is_some() || wanted.starts_with('@') || holders.len() == 1,
        "{} functions have a `{wanted}`: choose one with --function\n{}",
        holders.len(),
        listed.map(|it| trace.label_of_symbol(it)).collect::<Vec<_>>().join("\n")
    );
    Ok(values)
}

/// A value's life in one sentence.
fn fate(trace: &Trace, kin: &mut Kin, value: Id) -> String {
    let of_section = |id: Id| match trace.is_joined() {
        true => format!(" of {}", trace.section_of(id).label()),
        false => String::new(),
    };
    let when = |change: ChangeId| match Origin::of(trace, change) {
        Origin::Input => format!("in the input{}", of_section(value)),
        Origin::Step(step) => format!("at step {step}"),
        Origin::Unrecorded => "in a step that was not recorded".to_owned(),
    };
    let (born, input) = (birth(trace, value).unwrap_or_default(), trace.section_of(value).start());
    let first = trace.at(born.after().max(input));
    let kind = if trace.kind(value) == Kind::Argument { "argument " } else { "" };
    let verb = if born.before() < input { "is" } else { "is made" };
    let start = format!("{kind}{} {verb} {}", statement(first, value), when(born));
    let last = trace.last_self(value);
    let Some(died) = death(trace, last) else {
        return format!("{start}, and stays to the end{}", of_section(last));
    };
    let bearer = kin.bearer(trace, value, trace.end());
    let end = trace.at(trace.section_of(bearer).end().max(trace.section_of(last).end()));
    let heir = match death(trace, bearer) {
        None => format!("; it ends as {}", name(end, bearer)),
        Some(_) => String::new(),
    };
    format!("{start}, and is erased {}{heir}", when(died))
}

/// A step, with what it did to the value and its relatives.
#[derive(Serialize)]
pub struct Stage<'a> {
    #[serde(flatten)]
    step: StepEntry<'a>,
    events: Vec<EventEntry>,
}

#[derive(Serialize)]
struct EventEntry {
    kind: &'static str,
    from: Option<String>,
    to: Option<String>,
    summary: String,
    inferred: bool,
}

impl<'a> Stage<'a> {
    pub fn new(trace: &'a Trace, events: &[Event]) -> Self {
        let entry = |event: &Event| {
            let (from, to) = event.ends(trace);
            let (summary, inferred) = (event.summary(trace), event.is_inferred(trace));
            EventEntry { kind: event.kind(), from, to, summary, inferred }
        };
        Stage {
            step: StepEntry::new(trace, events[0].step, false),
            events: events.iter().map(entry).collect(),
        }
    }
}

impl Entry for Stage<'_> {
    fn lines(&self) -> Vec<String> {
        let events = self.events.iter().map(|event| {
            format!(
                "         {}{}",
                event.summary,
                if event.inferred { "  [inferred]" } else { "" }
            )
        });
        self.step.lines().into_iter().chain(events).collect()
    }
}
