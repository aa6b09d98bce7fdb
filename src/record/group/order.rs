//! Puts sets of changes in an order that can be shown. Sets that need each other become one.

use rustc_hash::FxHashMap;

use super::facts::Facts;
use crate::ir::Opcode;
use crate::trace::{ChangeKind, Kind};

/// Change `later` cannot be shown before change `earlier`.
#[derive(Clone, Copy)]
pub struct Need {
    pub later: u32,
    pub earlier: u32,
    /// It holds even among the parts of one rewrite, where IR may be half built.
    pub is_firm: bool,
}

/// A move waits for so many erased phis of its block, which keeps the needs linear in the changes.
const MOST_PHIS: usize = 32;

pub fn needs(facts: &Facts) -> Vec<Need> {
    let mut needs = Vec::with_capacity(facts.all.len() * 2);
    let mut need = |later: Option<usize>, earlier: Option<usize>, is_firm| {
        if let Some((later, earlier)) = later.zip(earlier) {
            needs.push(Need { later: later as u32, earlier: earlier as u32, is_firm });
        }
    };
    let mut moved = FxHashMap::default();
    let mut erased_phis: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    let (mut phi_edits, mut last_branch) = (Vec::new(), None);
    for (index, fact) in facts.all.iter().enumerate() {
        let this = Some(index);
        need(this, fact.previous, true);
        let is_firm = |id| {
            facts.view.trace.kind(id) == Kind::Instruction
                && fact.kind == Kind::Instruction
                && fact.opcode != Opcode::Phi
        };
        for &value in facts.added(fact) {
            need(this, facts.life(value).insert, is_firm(value));
        }
        for &value in facts.dropped(fact) {
            need(facts.life(value).erase, this, is_firm(value));
        }
        // A loop may be left early only once the phis after it no longer read its values.
        if fact.edit == ChangeKind::Modify && !fact.observed {
            if fact.opcode == Opcode::Phi {
                phi_edits.push(index);
            } else if fact.opcode.is_terminator()
                && (last_branch.is_some() || !phi_edits.is_empty())
            {
                phi_edits.drain(..).chain(last_branch).for_each(|it| need(this, Some(it), false));
                last_branch = this;
            }
        }
        // What goes to the top of a block may stand above the phis that are already gone.
        if (fact.opcode, fact.edit) == (Opcode::Phi, ChangeKind::Erase) {
            erased_phis.entry(fact.before.parent).or_default().push(index);
        } else if fact.edit == ChangeKind::Move && fact.kind == Kind::Instruction {
            let erasures = erased_phis.get(&fact.after.parent).into_iter().flatten();
            erasures.rev().take(MOST_PHIS).for_each(|&erasure| need(this, Some(erasure), false));
        }
        // A use must stay below its definition, wherever either has gone.
        if !moved.is_empty() {
            let is_move = fact.edit == ChangeKind::Move;
            for value in if is_move { fact.after.operands } else { facts.added(fact) } {
                need(this, moved.get(value).copied(), false);
            }
        }
        // A phi's input on a dead edge is cut unheard, and may be found only after its value has sunk.
        let mut inputs = fact.before.operands.iter().zip(fact.after.operands);
        if (fact.opcode, fact.edit) == (Opcode::Phi, ChangeKind::Modify)
            && !fact.observed
            && inputs.any(|(&old, &new)| old != new && facts.view.is_undefined(new))
        {
            facts.dropped(fact).iter().for_each(|it| need(moved.get(it).copied(), this, false));
        }
        if fact.edit == ChangeKind::Move {
            // It may have been free to sink only since a use went.
            need(this, facts.life(fact.entity).last_drop.filter(|&drop| drop < index), false);
            moved.insert(fact.entity, index);
        }
        if fact.before.parent != fact.after.parent {
            need(this, fact.after.parent.and_then(|parent| facts.life(parent).insert), true);
            need(fact.before.parent.and_then(|parent| facts.life(parent).erase), this, true);
        }
    }
    needs
}

/// Gives each change the rank of its set, where `set[change]` is a change that stands for the set.
///
/// Sets come in the order in which LLVM made them, but never before a set that they need.
pub fn rank(facts: &Facts, set: &[usize], needs: impl Iterator<Item = Need>) -> Vec<u32> {
    let between = needs.map(|need| (set[need.later as usize], set[need.earlier as usize]));
    let mut edges: Vec<(u32, u32)> = between
        .filter(|(later, earlier)| later != earlier)
        .map(|(later, earlier)| (later as u32, earlier as u32))
        .collect();
    edges.sort_unstable();
    edges.dedup();
    let mut search = Search {
        edges: &edges,
        found: vec![UNSEEN; set.len()],
        rank: vec![UNSEEN; set.len()],
        open: Vec::new(),
        bounds: Vec::new(),
        ranks: 0,
    };
    // An inferred change may have been found late, and a value may be made long before its use.
    let is_timely =
        |index: usize| facts.all[index].observed && facts.all[index].edit != ChangeKind::Insert;
    let mut has_timely = vec![false; set.len()];
    (0..set.len())
        .filter(|&index| is_timely(index))
        .for_each(|index| has_timely[set[index]] = true);
    for (index, &node) in set.iter().enumerate() {
        if is_timely(index) || !has_timely[node] {
            search.visit(node);
        }
    }
    set.iter().map(|&node| search.rank[node]).collect()
}

const UNSEEN: u32 = u32::MAX;

/// The path-based search for strongly connected components, without recursion.
struct Search<'a> {
    edges: &'a [(u32, u32)],
    /// Each node's place in `open`.
    found: Vec<u32>,
    rank: Vec<u32>,
    open: Vec<usize>,
    /// The places in `open` at which a component may begin.
    bounds: Vec<u32>,
    ranks: u32,
}

impl Search<'_> {
    fn visit(&mut self, start: usize) {
        if self.found[start] != UNSEEN {
            return;
        }
        let mut path: smallvec::SmallVec<[_; 8]> = smallvec::smallvec![self.enter(start)];
        while let Some((node, edge)) = path.last_mut() {
            let node = *node;
            let Some(&(_, next)) = self.edges.get(*edge).filter(|(from, _)| *from as usize == node)
            else {
                path.pop();
                self.leave(node);
                continue;
            };
            *edge += 1;
            let next = next as usize;
            if self.found[next] == UNSEEN {
                path.push(self.enter(next));
            } else if self.rank[next] == UNSEEN {
                while self.bounds.pop_if(|bound| *bound > self.found[next]).is_some() {}
            }
        }
    }

    fn enter(&mut self, node: usize) -> (usize, usize) {
        self.found[node] = self.open.len() as u32;
        self.bounds.push(self.found[node]);
        self.open.push(node);
        (node, self.edges.partition_point(|&(from, _)| (from as usize) < node))
    }

    fn leave(&mut self, node: usize) {
        if let Some(bound) = self.bounds.pop_if(|bound| *bound == self.found[node]) {
            for member in self.open.drain(bound as usize..) {
                self.rank[member] = self.ranks;
            }
            self.ranks += 1;
        }
    }
}
