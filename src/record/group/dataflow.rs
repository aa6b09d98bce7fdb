//! Joins changes into acts, the smallest rewrites, by following data flow.
//!
//! Each change names at most one other as its reason; an act is a tree of such links.

use rustc_hash::FxHashMap;

use super::facts::{Fact, Facts};
use super::sets::Sets;
use super::timeline::Timeline;
use super::transformations::Transformations;
use super::whole::needs_personality;
use super::{demolition, twins};
use crate::ir::Opcode;
use crate::passes::Family;
use crate::trace::{ChangeKind, Id, Kind};

pub struct Acts {
    /// For each change, one change that stands for its act.
    pub act: Vec<usize>,
    /// For each change, one change that stands for its rewrite: a structural call, or else its act.
    pub rewrite: Vec<usize>,
    /// For each change, whether it is a replacement that only clears the way for an erasure.
    pub is_idle: Vec<bool>,
    /// For a move that makes equal instructions needless, and for their end, that move.
    pub twins: Vec<Option<usize>>,
}

/// `visits` holds, for each change, how many instructions InstCombine had begun to visit.
pub fn join(facts: &Facts, transformations: &Transformations, visits: &[u32]) -> Acts {
    let count = facts.all.len();
    let mut joiner = Joiner {
        facts,
        transformations,
        visits,
        sets: Sets::new(count),
        unit: transformations.unit.clone(),
        is_idle: vec![false; count],
        replaced: FxHashMap::default(),
        edge_changed: FxHashMap::default(),
        heirs: heirs(facts),
        timeline: Timeline::of(facts),
        last_observed: 0,
    };
    let (doom, twins) = (demolition::find(facts, &joiner.timeline), twins::find(facts));
    joiner.find_idle_replacements();
    for (index, fact) in facts.all.iter().enumerate() {
        let replaced = twins[index].and(joiner.replaced.get(&fact.entity).copied());
        let reason = twins[index].or_else(|| joiner.reason(index, fact, doom[index]));
        reason.into_iter().chain(replaced).for_each(|reason| joiner.link(index, reason));
        joiner.note(index, fact);
    }
    joiner.join_visits();
    joiner.join_conventions();
    joiner.adopt_strays();
    let act: Vec<usize> = (0..count).map(|index| joiner.sets.root(index)).collect();
    // A unit is named by its first change, whose act can stand for no other rewrite.
    let rewrite = act.iter().map(|&root| joiner.unit[root].map_or(root, |first| act[first]));
    Acts { rewrite: rewrite.collect(), act, is_idle: joiner.is_idle, twins }
}

/// Whether a change is how InstCombine clears away dead code, which it does between visits.
pub fn is_swept(fact: &Fact, is_idle: bool) -> bool {
    fact.opcode != Opcode::Store && (fact.edit == ChangeKind::Erase || is_idle)
}

fn heirs(facts: &Facts) -> FxHashMap<Id, usize> {
    let trace = facts.view.trace;
    let inherits = |fact: &Fact| {
        let old = trace.function_of(trace.origin(fact.entity)?)?;
        facts.life(old).erase.and(Some(old).zip(facts.life(fact.function?).insert))
    };
    facts.all.iter().filter(|fact| fact.kind == Kind::Block).filter_map(inherits).collect()
}

struct Joiner<'a> {
    facts: &'a Facts<'a>,
    transformations: &'a Transformations,
    visits: &'a [u32],
    sets: Sets,
    /// Holds for the roots of `sets`.
    unit: Vec<Option<usize>>,
    is_idle: Vec<bool>,
    /// The latest replacement of each value.
    replaced: FxHashMap<Id, usize>,
    /// The latest change to the edges into each block.
    edge_changed: FxHashMap<Id, usize>,
    /// For a function whose body moved to a new one, the insertion of that one.
    heirs: FxHashMap<Id, usize>,
    timeline: Timeline,
    last_observed: usize,
}

impl Joiner<'_> {
    fn find_idle_replacements(&mut self) {
        let facts = self.facts;
        for (index, fact) in facts.all.iter().enumerate() {
            if let ChangeKind::Replace(by) = fact.edit {
                let life = facts.life(fact.entity);
                let survives = |drop: usize| {
                    drop > index && facts.life(facts.all[drop].entity).erase.is_none()
                };
                self.is_idle[index] = life.erase.is_some()
                    && facts.view.is_undefined(by)
                    && !life.last_drop.is_some_and(survives);
            }
        }
    }

    fn reason(&self, index: usize, fact: &Fact, doom: Option<usize>) -> Option<usize> {
        let facts = self.facts;
        let life = facts.life(fact.entity);
        if let Some(function) = fact.function {
            let birth = facts.life(function).insert.filter(|&birth| birth != index);
            if let Some(&birth) = self.heirs.get(&function).or(birth.as_ref()) {
                return Some(birth);
            }
        }
        if fact.kind == Kind::DebugRecord {
            return doom.or_else(|| self.reason_for_debug_record(index, fact));
        }
        match fact.edit {
            ChangeKind::Replace(_) if self.is_idle[index] => life.erase,
            ChangeKind::Replace(_) => {
                let is_scaffold = self.transformations.family[index] == Some(Family::Promote);
                life.insert.filter(|_| is_scaffold && fact.opcode == Opcode::Phi)
            }
            ChangeKind::Erase => {
                let replaced = self.replaced.get(&fact.entity).copied();
                let cut_off = self.edge_changed.get(&fact.entity).copied();
                let unused =
                    || life.last_drop.filter(|&drop| facts.all[drop].entity != fact.entity);
                match fact.kind {
                    // Deleting a function is news, even if it is only because its last call went.
                    Kind::Function if facts.has_body(fact.entity) => replaced,
                    _ => replaced.or(doom).or(cut_off).or_else(unused),
                }
            }
            ChangeKind::Insert => doom.or_else(|| self.reason_for_insert(index, fact)),
            ChangeKind::Modify => self.reason_for_modify(index, fact).or(doom),
            ChangeKind::Move if fact.observed => None,
            ChangeKind::Move => {
                let emptied = fact.before.parent.and_then(|block| facts.life(block).erase);
                let filled = fact.after.parent.and_then(|block| facts.life(block).insert);
                let split = filled.filter(|_| fact.before.parent != fact.after.parent);
                let death = fact.before.parent.and_then(|block| self.timeline.death(block));
                let distance = |other| self.timeline.distance(index, other);
                let is_nearer = |erase| split.is_none_or(|it| distance(erase) < distance(it));
                emptied.filter(|&erase| is_nearer(death.unwrap_or(erase))).or(split)
            }
            ChangeKind::Rename => {
                let near =
                    life.first_use.filter(|&first| facts.all[first].edit != ChangeKind::Insert);
                fact.previous.or(near).or_else(|| self.neighbour(index))
            }
        }
    }

    fn reason_for_insert(&self, index: usize, fact: &Fact) -> Option<usize> {
        let facts = self.facts;
        let new_block = fact.after.parent.and_then(|block| facts.life(block).insert);
        if let Some(unit) = self.transformations.unit[index] {
            // A large rewrite opens into one part for each block that it builds.
            if fact.kind == Kind::Block {
                return None;
            } else if new_block.is_some_and(|block| block >= unit) {
                return new_block;
            }
        }
        facts.life(fact.entity).first_use.or(new_block).or_else(|| {
            // An instruction with no users, such as a branch or a store, takes another's place.
            let is_twin = |&other: &usize| {
                facts.all.get(other).is_some_and(|other| {
                    other.edit == ChangeKind::Erase
                        && other.before.parent == fact.after.parent
                        && other.opcode.is_terminator() == fact.opcode.is_terminator()
                })
            };
            [1, -1, 2, -2, 3].map(|step| index.wrapping_add_signed(step)).into_iter().find(is_twin)
        })
    }

    fn reason_for_modify(&self, index: usize, fact: &Fact) -> Option<usize> {
        let facts = self.facts;
        let replacement = facts.dropped(fact).iter().filter_map(|old| {
            let replace = self.replaced.get(old).copied();
            let idle = || facts.life(*old).erase.filter(|_| self.was_cleared(*old));
            let is_cause = |&replace: &usize| match facts.all[replace].edit {
                ChangeKind::Replace(by) => fact.after.operands.contains(&by),
                _ => false,
            };
            replace.filter(is_cause).or_else(idle)
        });
        replacement.max().or_else(|| {
            if fact.observed {
                return None;
            }
            let block = fact.after.parent.filter(|_| fact.opcode == Opcode::Phi);
            let edge = block.and_then(|block| {
                self.nearest_edge_change(index, fact, block)
                    .or(self.edge_changed.get(&block).copied())
            });
            let is_block = |id: &Id| facts.view.trace.kind(*id) == Kind::Block;
            let moves_edge = facts.dropped(fact).iter().chain(facts.added(fact)).any(is_block);
            let life = facts.life(fact.entity);
            let is_gutted = |_: &usize| {
                let mut pairs = fact.before.operands.iter().zip(fact.after.operands);
                let is_zero = |&id: &Id| facts.view.template(id) == "0";
                pairs.any(|(old, &new)| *old != new && facts.view.is_undefined(new))
                    || (fact.opcode == Opcode::Sub
                        && fact.after.operands.iter().take(2).all(is_zero))
            };
            let is_same_visit = |&other: &usize| self.visits[other] == self.visits[index];
            let fresh = || facts.added(fact).iter().filter_map(|&it| facts.life(it).insert).max();
            let is_being_built = |&insert: &usize| {
                let units = &self.transformations.unit;
                fact.opcode == Opcode::Phi
                    || !self.timeline.has_erasure_between(insert, index)
                    || units[insert].is_some() && units[insert] == units[self.last_observed]
            };
            edge.filter(|_| moves_edge)
                .or(life.erase.filter(is_gutted))
                .or_else(|| self.inversion(index, fact))
                .or(life.insert.filter(is_same_visit).filter(is_being_built))
                .or_else(|| fresh().filter(is_same_visit))
        })
    }

    /// What a phi of `block` follows when it gains or loses an input: a branch, or its own birth.
    fn nearest_edge_change(&self, index: usize, phi: &Fact, block: Id) -> Option<usize> {
        let sources = self.facts.dropped(phi).iter().chain(self.facts.added(phi));
        let changes =
            sources.flat_map(|&from| self.timeline.edge_changes_around((from, block), index));
        let birth =
            self.facts.life(phi.entity).insert.filter(|_| self.facts.dropped(phi).is_empty());
        changes.chain(birth).min_by_key(|&other| self.timeline.distance(index, other))
    }

    /// For a branch or a select that swaps its arms, the edit that inverted its condition.
    fn inversion(&self, index: usize, fact: &Fact) -> Option<usize> {
        let all = &self.facts.all;
        let (&[test, yes, no], after) = (fact.before.operands.first_chunk()?, fact.after.operands);
        let last = self.facts.life(test).last.filter(|_| after.starts_with(&[test, no, yes]));
        std::iter::successors(last, |&edit| all[edit].previous)
            .filter(|&edit| all[edit].before.template != all[edit].after.template)
            .min_by_key(|&edit| (self.timeline.distance(index, edit), edit.abs_diff(index)))
    }

    /// Whether `id` was replaced by an undefined value just before its erasure.
    fn was_cleared(&self, id: Id) -> bool {
        let erase = self.facts.life(id).erase;
        erase.and_then(|erase| self.facts.all[erase].previous).is_some_and(|it| self.is_idle[it])
    }

    fn reason_for_debug_record(&self, index: usize, fact: &Fact) -> Option<usize> {
        let facts = self.facts;
        let gone = |id: &Id| self.replaced.get(id).copied().or(facts.life(*id).erase);
        let emptied = || facts.life(fact.before.parent?).erase;
        let filled = || facts.life(fact.after.parent?).insert;
        let cause = facts.dropped(fact).iter().filter_map(gone).max();
        cause.or_else(emptied).or_else(filled).or_else(|| self.neighbour(index))
    }

    fn neighbour(&self, index: usize) -> Option<usize> {
        let all = &self.facts.all;
        index.checked_sub(1).filter(|&last| all[last].function == all[index].function)
    }

    fn note(&mut self, index: usize, fact: &Fact) {
        let facts = self.facts;
        if fact.observed {
            self.last_observed = index;
        }
        if matches!(fact.edit, ChangeKind::Replace(_)) && !self.is_idle[index] {
            self.replaced.insert(fact.entity, index);
        }
        // The calls of a new function are made with it.
        if fact.edit == ChangeKind::Insert && matches!(fact.opcode, Opcode::Call | Opcode::Invoke) {
            let callee = facts.view.callee(fact.entity).filter(|&callee| facts.has_body(callee));
            if let Some(birth) = callee.and_then(|callee| facts.life(callee).insert) {
                self.link(index, birth);
            }
        }
        if fact.opcode.is_terminator() {
            let moved = if fact.edit == ChangeKind::Move { fact.after.operands } else { &[] };
            for &target in facts.dropped(fact).iter().chain(facts.added(fact)).chain(moved) {
                self.edge_changed.insert(target, index);
            }
        }
    }

    /// One visit is one rewrite, and what is swept stands apart.
    fn join_visits(&mut self) {
        let mut first: Option<usize> = None;
        for (index, fact) in self.facts.all.iter().enumerate() {
            let is_swept = is_swept(fact, self.is_idle[index]);
            if self.visits[index] == 0 || is_swept || fact.kind != Kind::Instruction {
                continue;
            }
            match first.filter(|&first| self.visits[first] == self.visits[index]) {
                Some(first) if fact.observed || self.are_adjacent(first, index) => {
                    self.link(index, first)
                }
                Some(other) if self.facts.all[other].observed => {}
                _ => first = Some(index),
            }
        }
    }

    /// A call whose convention is not its callee's is undefined, so the two change in one step.
    fn join_conventions(&mut self) {
        let facts = self.facts;
        let convention = |template| {
            let mut words = facts.view.trace.text_start(template).split(' ');
            words.find(|word| matches!(*word, "fastcc" | "coldcc"))
        };
        let changes_it = |&index: &usize| {
            let Fact { edit, before, after, .. } = &facts.all[index];
            *edit == ChangeKind::Modify
                && before.template != after.template
                && convention(before.template) != convention(after.template)
        };
        for index in (0..facts.all.len()).filter(changes_it) {
            let callee = facts.view.callee(facts.all[index].entity);
            let last = callee.and_then(|callee| facts.life(callee).last);
            let mut edits = std::iter::successors(last, |&edit| facts.all[edit].previous);
            if let Some(edit) = edits.find(changes_it) {
                self.link(index, edit);
            }
        }
    }

    /// Whether one change's entity uses the other's, or is the other's. A visit may also carry an
    /// offset down a whole chain of GEPs.
    fn are_adjacent(&self, one: usize, other: usize) -> bool {
        let (one, other) = (&self.facts.all[one], &self.facts.all[other]);
        one.entity == other.entity
            || [one.opcode, other.opcode] == [Opcode::GetElementPtr; 2]
            || one.after.operands.contains(&other.entity)
            || other.after.operands.contains(&one.entity)
    }

    /// An inferred change is found during the call that made it, or just after.
    fn adopt_strays(&mut self) {
        let all = &self.facts.all;
        let mut is_observed = vec![false; all.len()];
        for index in (0..all.len()).filter(|&index| all[index].observed) {
            is_observed[self.sets.root(index)] = true;
        }
        let (mut open, mut latest_in) = (None, FxHashMap::default());
        let mut first_pad_in = FxHashMap::default();
        for (index, fact) in all.iter().enumerate() {
            let root = self.sets.root(index);
            if fact.edit == ChangeKind::Insert && needs_personality(fact.opcode) {
                first_pad_in.entry(fact.function).or_insert(self.unit[root]);
            }
            if fact.observed {
                open = self.unit[root]
                    .filter(|_| self.transformations.family[index] != Some(Family::Promote));
                latest_in.extend(fact.function.zip(open));
            } else if !is_observed[root] && self.unit[root].is_none() {
                let is_near = |&first: &usize| {
                    fact.function.is_none() || all[first].function == fact.function
                };
                // A function's header is only compared at the end of the run.
                let pad =
                    first_pad_in.get(&fact.function).filter(|_| self.facts.adds_personality(fact));
                let latest = || open.filter(is_near).or(latest_in.get(&fact.entity).copied());
                self.unit[root] = pad.copied().unwrap_or_else(latest);
            }
        }
    }

    /// Acts of different structural calls stay apart.
    fn link(&mut self, one: usize, other: usize) {
        let (one, other) = (self.sets.root(one), self.sets.root(other));
        if let (Some(first), Some(second)) = (self.unit[one], self.unit[other])
            && first != second
        {
            return;
        }
        self.sets.join(one, other);
        self.unit[one.min(other)] = self.unit[one].or(self.unit[other]);
    }
}
