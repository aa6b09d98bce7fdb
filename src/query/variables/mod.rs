//! The debug records of a source variable through a trace, and the steps that lose its value.

mod loss;
mod record;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

pub use loss::Loss;
pub use record::Record;

use super::lineage::{Origin, birth, death};
use super::location;
use crate::ir::Opcode;
use crate::ir::name::unquote;
use crate::trace::{ChangeId, Id, Kind, Moment, Step, Trace, View};

/// One variable in one function. Each inlined call has a copy of its own.
pub struct Variable {
    /// Its `DILocalVariable`.
    pub node: Id,
    pub function: Id,
    /// The location of the call that it came with.
    pub inlined_at: Option<Id>,
    /// All that it ever had.
    records: Vec<Id>,
}

/// What one step does to one record.
pub struct Event {
    pub step: Step,
    pub before: Option<Record>,
    pub after: Option<Record>,
    pub loss: Option<Loss>,
}

/// Each `DILocalVariable`, with its name.
pub fn declared(trace: &Trace) -> impl Iterator<Item = (Id, String)> {
    let nodes = (0..trace.entity_count()).map(Id).filter(|&id| trace.kind(id) == Kind::Metadata);
    nodes.filter_map(|id| {
        let text = trace.at(trace.end()).template(id).trim_start_matches("distinct ");
        let name = text.strip_prefix("!DILocalVariable(name: \"")?.split('"').next()?;
        Some((id, unquote(name).into_owned()))
    })
}

impl Variable {
    /// Those of `nodes` that ever had a record, in the order of their functions.
    pub fn all_of(trace: &Trace, nodes: &FxHashSet<Id>) -> Vec<Variable> {
        let mut found = BTreeMap::<_, Vec<Id>>::new();
        let is_record = |&id: &Id| trace.kind(id) == Kind::DebugRecord && !trace.is_machine(id);
        for id in (0..trace.entity_count()).map(Id).filter(is_record) {
            // The inliner fills in the place of the call only after it has made the record.
            let view = trace.at(trace.end());
            let node = view.content(id).operands.iter().find(|it| nodes.contains(it));
            if let Some((&node, function)) = node.zip(trace.function_of(id)) {
                let inlined_at =
                    location::attached(view, id).and_then(|at| location::inlined_at(view, at));
                found.entry((function, node, inlined_at)).or_default().push(id);
            }
        }
        let variable = |((function, node, inlined_at), records)| Variable {
            node,
            function,
            inlined_at,
            records,
        };
        found.into_iter().map(variable).collect()
    }

    /// In the order of the function's text.
    pub fn records_in(&self, view: View) -> Vec<Record> {
        let lines = view.parent(self.function).into_iter().flat_map(|_| view.lines(self.function));
        lines.filter(|id| self.records.contains(id)).filter_map(|id| Record::at(view, id)).collect()
    }

    /// When it first has a record in this function.
    pub fn arrival(&self, trace: &Trace) -> Option<Origin> {
        let first = self.records.iter().filter_map(|&id| birth(trace, id)).min();
        first.map(|change| Origin::of(trace, change))
    }

    /// The result or, if its function is deleted, the last moment at which that was whole.
    pub fn last_moment(&self, trace: &Trace) -> Moment {
        let end = trace.section_of(self.function).end();
        let Some(died) = death(trace, self.function) else { return end };
        // The inliner empties a function long before it deletes it.
        let last_gone = self.records.iter().filter_map(|&id| death(trace, id)).max();
        let is_wholesale = |&at: &ChangeId| {
            let step = trace.step_of(at).map(|step| &trace.rewrites()[step]);
            step.is_some_and(|it| self.is_emptied_at(trace.at(it.after)))
        };
        let at = last_gone.filter(is_wholesale).unwrap_or(died);
        trace.step_of(at).map_or(at.before(), |step| trace.rewrites()[step].before)
    }

    fn is_emptied_at(&self, view: View) -> bool {
        let mut lines = view.lines(self.function);
        view.parent(self.function).is_none()
            || lines.all(|id| view.opcode(id) == Opcode::Unreachable)
    }

    /// In order, up to its last moment. A record that only moves has no event.
    pub fn events(&self, trace: &Trace) -> Vec<Event> {
        let last = self.last_moment(trace);
        let mut touched = BTreeSet::new();
        for &id in &self.records {
            let changes = trace.history(id).chain(death(trace, id)).filter(|at| at.before() < last);
            touched.extend(changes.filter_map(|at| trace.step_of(at)).map(|step| (step, id)));
        }
        let event = |(step, id): (Step, Id)| {
            let rewrite = &trace.rewrites()[step];
            let [before, after] =
                [rewrite.before, rewrite.after].map(|it| Record::at(trace.at(it), id));
            let event = Event { step, before, after, loss: None };
            let is_same = match (&event.before, &event.after) {
                (Some(old), Some(new)) => old.says_the_same_as(new),
                (old, new) => old.is_none() && new.is_none(),
            };
            (!is_same).then(|| Event { loss: Loss::of(trace, self, &event), ..event })
        };
        let lines = trace.slots(self.function).flat_map(|block| trace.slots(block.entity));
        let order: Vec<Id> =
            lines.map(|it| it.entity).filter(|it| self.records.contains(it)).collect();
        let mut events: Vec<Event> = touched.into_iter().filter_map(event).collect();
        events.sort_by_cached_key(|event| {
            let record = event.after.as_ref().or(event.before.as_ref());
            (
                event.step,
                event.after.is_some(),
                order.iter().position(|&id| record.is_some_and(|it| it.id == id)),
            )
        });
        events
    }
}
