//! The ties between values that a trace holds in one direction only, or not at all.

use rustc_hash::{FxHashMap, FxHashSet};

use super::clones::{Clones, inlined_functions, is_cloner};
use super::life::{birth, death, heir, is_local};
use super::provenance::{Link, Provenance, Tie};
use crate::trace::{
    ChangeId, ChangeKind, Id, Ids, Kind, Moment, Numbered, StackId, Step, TextId, Trace,
};

/// An index that grows with its trace.
#[derive(Default)]
pub struct Kin {
    seen_step: Step,
    seen_entities: u32,
    /// The changes that gave a value the uses of another.
    replacements: FxHashMap<Id, Vec<ChangeId>>,
    moved_to: FxHashMap<Id, Id>,
    cloners: FxHashMap<(TextId, Option<StackId>), bool>,
    /// The insertions of clones, by step.
    insertions: FxHashMap<Step, Vec<ChangeId>>,
    /// The steps that may have cloned from a function.
    cloning_steps: FxHashMap<Id, Vec<Step>>,
    /// Matched when a step is first asked about.
    clones: FxHashMap<Step, Clones>,
    /// By machine function, each with the end of the trace that it was worked out from.
    provenances: FxHashMap<Id, (Moment, Provenance)>,
}

impl Kin {
    pub fn catch_up(&mut self, trace: &Trace) {
        for id in
            (self.seen_entities..trace.entity_count()).map(Id).filter(|&id| !trace.is_machine(id))
        {
            self.moved_to.extend(trace.origin(id).map(|old| (old, id)));
        }
        self.seen_entities = trace.entity_count();
        for step in Ids::new(self.seen_step.next(), trace.steps().end) {
            self.take_in(trace, step);
        }
        self.seen_step = trace.last_step();
    }

    fn take_in(&mut self, trace: &Trace, step: Step) {
        let rewrite = &trace.rewrites()[step];
        if trace.is_machine_step(rewrite) {
            return;
        }
        let pass = trace.runs()[rewrite.run].pass;
        let mut insertions = Vec::new();
        for (index, change) in rewrite.changes().zip(trace.changes_of(rewrite)) {
            match change.kind {
                ChangeKind::Replace(by) if trace.kind(by) != Kind::Constant => {
                    self.replacements.entry(by).or_default().push(index);
                }
                ChangeKind::Insert if trace.kind(change.entity) == Kind::Instruction => {
                    let known = self.cloners.entry((pass, change.stack()));
                    if *known.or_insert_with(|| is_cloner(trace, trace.text(pass), change.stack()))
                    {
                        insertions.push(index);
                    }
                }
                _ => {}
            }
        }
        if insertions.is_empty() {
            return;
        }
        let mut sources: FxHashSet<Id> =
            inlined_functions(trace, rewrite).into_values().flatten().collect();
        if sources.is_empty() {
            sources.extend(rewrite.function);
        }
        for function in sources {
            self.cloning_steps.entry(function).or_default().push(step);
        }
        self.insertions.insert(step, insertions);
    }

    pub fn replacements_by(&self, id: Id) -> &[ChangeId] {
        self.replacements.get(&id).map_or(&[], Vec::as_slice)
    }

    pub fn moved_to(&self, id: Id) -> Option<Id> {
        self.moved_to.get(&id).copied()
    }

    /// Of a machine function. It needs no [`Kin::catch_up`].
    pub fn provenance(&mut self, trace: &Trace, function: Id) -> &Provenance {
        let known = self.provenances.entry(function).or_default();
        if known.0 != trace.end() {
            *known = (trace.end(), Provenance::of(trace, function));
        }
        &known.1
    }

    /// That of the machine code that `id` is part of, or that its function becomes.
    fn provenance_near(&mut self, trace: &Trace, id: Id) -> Option<&Provenance> {
        let function = trace.machine_function(trace.function_of(id)?)?;
        Some(self.provenance(trace, function))
    }

    /// Where a machine instruction or block comes from.
    pub fn tie(&mut self, trace: &Trace, id: Id) -> Option<Tie> {
        trace.is_machine(id).then(|| self.provenance_near(trace, id)?.tie_of(id))?
    }

    /// The machine code made for or from `id`, without the copies and constants that do not last.
    pub fn machine_children(&mut self, trace: &Trace, id: Id) -> Vec<Id> {
        let Some(provenance) = self.provenance_near(trace, id) else { return Vec::new() };
        let matters = |&child: &Id| {
            let link = provenance.tie_of(child).map(|tie| tie.link);
            let lasts = |id: Id| death(trace, id).is_none();
            !matches!(link, Some(Link::Carries | Link::Serves))
                || lasts(child)
                || provenance.descendants(child).into_iter().any(lasts)
        };
        provenance.children(id).iter().copied().filter(matters).collect()
    }

    /// What stands for `id` on the other side of selection: the IR of machine code, or else the
    /// chief machine instruction that `id` has at `moment`.
    pub fn counterpart(&mut self, trace: &Trace, id: Id, moment: Moment) -> Option<Id> {
        if trace.is_machine(id) {
            let ir = self.tie(trace, id)?.ir?;
            return Some(self.bearer(trace, ir, moment));
        }
        let (provenance, view) = (self.provenance_near(trace, id)?, trace.at(moment));
        let is_there = |&id: &Id| view.parent(id).is_some();
        let rank = |&child: &Id| {
            let is_marker = view.machine_line(child).opcode.starts_with("ADJCALLSTACK");
            (is_marker, provenance.tie_of(child).map(|tie| tie.link))
        };
        provenance.descendants(id).into_iter().rev().filter(is_there).min_by_key(rank)
    }

    /// What `id` is inferred to be a clone of.
    pub fn original(&mut self, trace: &Trace, id: Id) -> Option<Id> {
        let step = trace.step_of(birth(trace, id)?)?;
        self.clones_in(trace, step)?.get(&id).copied()
    }

    /// The inferred clones of `id` from change `from` onwards, each after its birth.
    pub fn clones_of(&mut self, trace: &Trace, id: Id, from: ChangeId) -> Vec<(ChangeId, Id)> {
        let function = trace.function_of(id).filter(|_| is_local(trace, id));
        let steps = function.and_then(|function| self.cloning_steps.get(&function)).cloned();
        let from = from.max(birth(trace, id).unwrap_or(trace.changes().end()));
        let until = death(trace, id).unwrap_or(trace.changes().end());
        let mut found = Vec::new();
        for step in steps.unwrap_or_default() {
            let rewrite = &trace.rewrites()[step];
            if from.before() < rewrite.after && rewrite.before <= until.before() {
                let all = self.clones_in(trace, step).into_iter().flatten();
                let own = all.filter(|&(_, &original)| original == id);
                found.extend(own.filter_map(|(&clone, _)| Some((birth(trace, clone)?, clone))));
            }
        }
        found.retain(|&(born, _)| born > from);
        found
    }

    /// What `id` was made from or made to replace, the closest first.
    pub fn parents(&mut self, trace: &Trace, id: Id) -> Vec<Id> {
        if trace.is_machine(id) {
            return Vec::from_iter(self.tie(trace, id).and_then(|tie| tie.parent.or(tie.ir)));
        }
        let mut parents = Vec::from_iter(trace.origin(id).or_else(|| self.original(trace, id)));
        parents.extend(self.replaced_at_birth(trace, id));
        parents
    }

    fn replaced_at_birth(&self, trace: &Trace, id: Id) -> impl Iterator<Item = Id> {
        let born = birth(trace, id).and_then(|change| trace.step_of(change));
        (self.replacements_by(id).iter())
            .filter(move |&&change| born.is_some() && trace.step_of(change) == born)
            .map(|&change| trace.changes()[change].entity)
    }

    /// What stands for `id` once it is gone.
    pub fn successor(&mut self, trace: &Trace, id: Id) -> Option<Id> {
        if trace.is_machine(id) {
            let provenance = self.provenance_near(trace, id)?;
            let link = |&child: &Id| provenance.tie_of(child).map(|tie| tie.link);
            return provenance.children(id).iter().copied().rev().min_by_key(link);
        }
        self.moved_to(id).or_else(|| heir(trace, id))
    }

    /// What stands for `id` at `moment`: itself, an ancestor or an heir, or else the last of them.
    pub fn bearer(&mut self, trace: &Trace, id: Id, moment: Moment) -> Id {
        self.catch_up(trace);
        let is_past = |change: ChangeId| change.before() < moment;
        let goes_back = birth(trace, id).is_some_and(|change| !is_past(change));
        let mut line = vec![id];
        let mut bearer = id;
        loop {
            let next = if !goes_back {
                match death(trace, bearer) {
                    Some(died) => self.successor(trace, bearer).filter(|_| is_past(died)),
                    None => (trace.later_self(bearer))
                        .filter(|&later| trace.section_of(later).start() <= moment),
                }
            } else if birth(trace, bearer).is_none_or(is_past) {
                None
            } else {
                // What it replaced is in the same function, which is the one in view.
                let replaced = self.replaced_at_birth(trace, bearer).next();
                replaced.or_else(|| self.parents(trace, bearer).first().copied())
            };
            match next.filter(|next| !line.contains(next)) {
                Some(next) => bearer = next,
                None => return bearer,
            }
            line.push(bearer);
        }
    }

    fn clones_in(&mut self, trace: &Trace, step: Step) -> Option<&Clones> {
        let insertions = self.insertions.get(&step)?;
        let infer = || super::clones::infer(trace, &trace.rewrites()[step], insertions);
        Some(self.clones.entry(step).or_insert_with(infer))
    }
}
