//! Tells when things happened in a run, so that a change is tied to what LLVM did at that time.
//!
//! A block or an edge may take part in many acts. Tying a change to a distant one would make one
//! step of all that lies between them.

use rustc_hash::FxHashMap;

use super::facts::{Fact, Facts};
use crate::ir::Opcode;
use crate::trace::{ChangeKind, Id, Kind};

pub struct Timeline {
    /// For each change, how many insertions, replacements and erasures were heard before it.
    clock: Vec<u32>,
    /// For each change, how many erasures were heard before it.
    erasures: Vec<u32>,
    /// For each block that is erased, the change that leaves it with nothing of its own.
    /// LLVM may keep it until the pass ends, plugged with an `unreachable`.
    deaths: FxHashMap<Id, usize>,
    /// For each erased block, the last erasure of a terminator that cannot be a plug.
    last_branches: FxHashMap<Id, usize>,
    /// The changes that make or cut the edge from one block to another, in order.
    edges: FxHashMap<(Id, Id), Vec<usize>>,
}

impl Timeline {
    pub fn of(facts: &Facts) -> Timeline {
        let counts = |is_counted: fn(ChangeKind) -> bool| {
            let each =
                facts.all.iter().map(|fact| u32::from(fact.observed && is_counted(fact.edit)));
            each.scan(0, |sum, one| Some(std::mem::replace(sum, *sum + one))).collect()
        };
        let mut timeline = Timeline {
            clock: counts(|edit| edit != ChangeKind::Modify),
            erasures: counts(|edit| edit == ChangeKind::Erase),
            deaths: FxHashMap::default(),
            last_branches: FxHashMap::default(),
            edges: FxHashMap::default(),
        };
        let doomed_home = |fact: &Fact| {
            fact.before.parent.filter(|&block| {
                fact.kind == Kind::Instruction
                    && fact.after.parent != Some(block)
                    && facts.life(block).erase.is_some()
            })
        };
        let terminators = facts.all.iter().enumerate().filter(|(_, it)| it.opcode.is_terminator());
        for (index, fact) in terminators {
            timeline.note_edges(facts, index, fact);
            if fact.edit == ChangeKind::Erase && fact.opcode != Opcode::Unreachable {
                timeline.last_branches.extend(doomed_home(fact).map(|block| (block, index)));
            }
        }
        for (index, fact) in facts.all.iter().enumerate() {
            if let Some(block) = doomed_home(fact).filter(|_| !timeline.is_plug(facts, fact)) {
                timeline.deaths.insert(block, index);
            }
        }
        timeline
    }

    fn note_edges(&mut self, facts: &Facts, index: usize, fact: &Fact) {
        let moved = if fact.edit == ChangeKind::Move { fact.after.operands } else { &[] };
        let cut = facts.dropped(fact).iter().chain(moved).map(|&to| (fact.before.parent, to));
        let made = facts.added(fact).iter().chain(moved).map(|&to| (fact.after.parent, to));
        for (from, to) in cut.chain(made) {
            if let Some(from) = from.filter(|_| facts.view.trace.kind(to) == Kind::Block) {
                self.edges.entry((from, to)).or_default().push(index);
            }
        }
    }

    /// Whether a change is to an `unreachable` that only stands in an emptied block until that goes.
    pub fn is_plug(&self, facts: &Facts, fact: &Fact) -> bool {
        let block = fact.before.parent.or(fact.after.parent);
        fact.opcode == Opcode::Unreachable
            && facts.life(fact.entity).insert.zip(block).is_some_and(|(insert, block)| {
                facts.life(block).erase.is_some()
                    && self.last_branches.get(&block).is_none_or(|&branch| branch < insert)
            })
    }

    pub fn death(&self, block: Id) -> Option<usize> {
        self.deaths.get(&block).copied()
    }

    pub fn distance(&self, one: usize, other: usize) -> u32 {
        self.clock[one].abs_diff(self.clock[other])
    }

    pub fn has_erasure_between(&self, one: usize, other: usize) -> bool {
        self.erasures[one] != self.erasures[other]
    }

    /// The changes to an edge that come just after and just before `index`.
    pub fn edge_changes_around(&self, edge: (Id, Id), index: usize) -> impl Iterator<Item = usize> {
        let changes = self.edges.get(&edge).map_or(&[][..], Vec::as_slice);
        let (before, after) = changes.split_at(changes.partition_point(|&it| it < index));
        after.first().into_iter().chain(before.last()).copied()
    }
}
