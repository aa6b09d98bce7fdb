//! Where a value came from and what became of it.

mod clones;
mod event;
pub mod fixpoint;
mod kin;
mod life;
mod names;
mod provenance;

use rustc_hash::FxHashSet;

pub use event::{Event, What};
pub use kin::Kin;
pub use life::{Origin, at_birth, birth, death, heir, is_local, is_value, last_change, users};
pub use names::{named, near_names};
pub use provenance::{Link, Tie};

use crate::trace::{ChangeId, ChangeKind, Id, Ids, Numbered, Step, Trace};

/// The events of some values, of their ancestors and of their heirs, in order of time.
pub struct Lineage {
    pub events: Vec<Event>,
}

impl Lineage {
    pub fn of(trace: &Trace, kin: &mut Kin, values: &[Id]) -> Lineage {
        kin.catch_up(trace);
        let mut walk = Walk { trace, kin, events: Vec::new() };
        walk.ancestors(values);
        walk.heirs(values);
        let mut events = walk.events;
        events.sort();
        events.dedup();
        // A replacement between two relatives was seen from both sides.
        let replaced: FxHashSet<ChangeId> = (events.iter())
            .filter(|event| matches!(event.what, What::Replaced(_)))
            .map(|event| event.change)
            .collect();
        let succeeded: FxHashSet<Id> = (events.iter())
            .filter_map(|it| if let What::StandsIn(old) = it.what { Some(old) } else { None })
            .collect();
        events.retain(|event| match event.what {
            What::Replaces(_) => !replaced.contains(&event.change),
            What::Erased => !succeeded.contains(&event.value),
            _ => true,
        });
        Lineage { events }
    }

    /// The events of each step; those of step 0 are the input's.
    pub fn steps(&self) -> impl Iterator<Item = &[Event]> {
        self.events.chunk_by(|one, next| one.step == next.step)
    }
}

struct Walk<'a> {
    trace: &'a Trace,
    kin: &'a mut Kin,
    events: Vec<Event>,
}

impl Walk<'_> {
    /// An ancestor matters until the step in which it hands over.
    fn ancestors(&mut self, values: &[Id]) {
        let trace = self.trace;
        let mut seen: FxHashSet<Id> = values.iter().copied().collect();
        let mut pending: Vec<(Id, ChangeId)> =
            values.iter().map(|&id| (id, trace.changes().end())).collect();
        while let Some((value, until)) = pending.pop() {
            let Some(born) = birth(trace, value) else { continue };
            let what = match (trace.origin(value), self.kin.original(trace, value)) {
                _ if Origin::of(trace, born) == Origin::Input => What::Input,
                _ if trace.is_machine(value) => self.machine_birth(value),
                (Some(old), _) => What::MovedIn(old),
                (_, Some(original)) => What::Cloned(original),
                _ => What::Made,
            };
            self.add(born, value, what);
            self.own_changes(value, Ids::new(born.next(), until));
            for change in self.kin.replacements_by(value).to_vec() {
                if change < until {
                    self.add(change, value, What::Replaces(trace.changes()[change].entity));
                }
            }
            let handover = trace.step_of(born).and_then(|step| trace.after_step(step));
            for parent in self.kin.parents(trace, value) {
                if seen.insert(parent) {
                    pending.push((parent, handover.map_or(born, |moment| moment.next_change())));
                }
            }
        }
    }

    /// An heir matters from the step in which it takes over.
    fn heirs(&mut self, values: &[Id]) {
        let trace = self.trace;
        let mut seen: FxHashSet<Id> = values.iter().copied().collect();
        let mut pending: Vec<(Id, ChangeId)> = values.iter().map(|&id| (id, ChangeId(0))).collect();
        while let Some((value, from)) = pending.pop() {
            self.own_changes(value, trace.changes().ids_from(from));
            for (change, clone) in self.kin.clones_of(trace, value, from) {
                self.add(change, clone, What::Cloned(value));
            }
            let mut next: Vec<(Id, ChangeId)> = life::replacements(trace, value)
                .filter(|&(by, change)| change >= from && is_local(trace, by))
                .collect();
            if let Some(new) = self.kin.moved_to(value)
                && let Some(born) = birth(trace, new)
            {
                self.add(born, new, What::MovedIn(value));
                next.push((new, born));
            }
            for child in self.kin.machine_children(trace, value) {
                let Some(born) = birth(trace, child) else { continue };
                let what = self.machine_birth(child);
                self.add(born, child, what);
                next.push((child, born));
            }
            pending.extend(next.into_iter().filter(|&(id, _)| seen.insert(id)));
        }
    }

    fn machine_birth(&mut self, value: Id) -> What {
        match self.kin.tie(self.trace, value) {
            Some(Tie { parent: Some(old), link: Link::Clones, .. }) => What::Cloned(old),
            Some(Tie { parent: Some(old), .. }) => What::StandsIn(old),
            Some(Tie { ir: Some(ir), link, .. }) => What::Lowered(ir, link),
            _ => What::Made,
        }
    }

    fn own_changes(&mut self, value: Id, span: Ids<ChangeId>) {
        let trace = self.trace;
        for index in trace.history(value).filter(|&index| span.contains(index)) {
            let change = &trace.changes()[index];
            let what = match change.kind {
                ChangeKind::Replace(by) => What::Replaced(by),
                ChangeKind::Insert | ChangeKind::Erase => continue,
                _ if change.noise || self.is_machine_noise(index) => continue,
                ChangeKind::Move => What::Moved,
                ChangeKind::Modify => What::Edited,
                ChangeKind::Rename => What::Renamed,
            };
            self.add(index, value, what);
        }
        if let Some(index) = death(trace, value).filter(|&index| span.contains(index)) {
            self.add(index, value, What::Erased);
        }
    }

    /// Such as a register's flags, which change in many passes.
    fn is_machine_noise(&self, change: ChangeId) -> bool {
        let rewrite = self.trace.step_of(change).and_then(|step| self.trace.rewrite_at(step));
        rewrite.is_some_and(|it| it.noise.is_some() && self.trace.is_machine_step(it))
    }

    fn add(&mut self, change: ChangeId, value: Id, what: What) {
        let step = match Origin::of(self.trace, change) {
            Origin::Step(step) => step,
            // What a later stage takes over is no new beginning.
            Origin::Input if self.trace.earlier_self(value).is_some() => return,
            Origin::Input if what == What::Input => Step::INPUT,
            _ => return,
        };
        self.events.push(Event { step, change, value, what });
    }
}
