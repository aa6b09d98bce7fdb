//! Tells which rewrites hold several acts that LLVM did one after the other.
//!
//! Most joining puts the pieces of one act together. Pieces are separate acts when they are two large
//! transformations or two visits by InstCombine, or when LLVM did the same thing in each.

use rustc_hash::{FxHashMap, FxHashSet};

use super::dataflow::is_swept;
use super::lead_and_noise::Ranking;
use crate::passes::{Deed, Family};
use crate::trace::{ChangeKind, Kind};

pub struct Merges<'a> {
    pub ranking: &'a Ranking<'a>,
    /// For each change, one change that stands for the piece that it was in before any was joined
    /// for want of a valid order or of knowledge of the pass.
    pub piece: &'a [usize],
    /// For each change, how many instructions InstCombine had begun to visit.
    pub visits: &'a [u32],
}

impl Merges<'_> {
    /// `members` are the changes of one rewrite.
    pub fn has_separate_acts(&self, members: &[usize]) -> bool {
        let Ranking { facts, transformations, acts, .. } = self.ranking;
        // These only serve another act, or do all their work in one call.
        let is_auxiliary = |index: usize| {
            use Family::*;
            matches!(transformations.family[index], Some(Promote | Lcssa | LoopForm | Copies))
        };
        let own = || members.iter().copied().filter(|&index| !is_auxiliary(index));
        let mut calls = own().filter_map(|index| transformations.unit[index]);
        if calls.next().is_some_and(|first| calls.any(|call| call != first)) {
            return true;
        }
        if members.iter().all(|&index| self.piece[index] == self.piece[members[0]]) {
            return false;
        }
        let observed = || own().filter(|&index| facts.all[index].observed);
        let visited = observed().filter(|&index| {
            let fact = &facts.all[index];
            self.visits[index] > 0
                && fact.kind == Kind::Instruction
                && !is_swept(fact, acts.is_idle[index])
        });
        let retires = |stack| facts.view.trace.is_doing(stack, Deed::RetireCounter);
        let retiring = observed().filter(|&index| facts.all[index].stack.is_some_and(retires));
        let retiring: FxHashSet<usize> = retiring.map(|index| self.piece[index]).collect();
        self.differ(visited.map(|index| (index, self.visits[index] as usize)))
            || self.repeats_itself(observed().filter(|&it| !retiring.contains(&self.piece[it])))
    }

    /// Whether changes of two pieces have two different keys.
    fn differ(&self, keyed: impl Iterator<Item = (usize, usize)>) -> bool {
        let (pieces, keys): (FxHashSet<usize>, FxHashSet<usize>) =
            keyed.map(|(index, key)| (self.piece[index], key)).unzip();
        pieces.len() > 1 && keys.len() > 1
    }

    /// Whether two pieces are about changes with the same stack.
    fn repeats_itself(&self, changes: impl Iterator<Item = usize>) -> bool {
        let mut pieces: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        // An edit to a user has the stack of the replacement that caused it.
        let changes = changes.filter(|&it| self.ranking.facts.all[it].edit != ChangeKind::Modify);
        changes.for_each(|index| pieces.entry(self.piece[index]).or_default().push(index));
        let leads = pieces.values().map(|piece| piece[self.ranking.lead(piece, true)]);
        let mut stacks = FxHashSet::default();
        leads.filter_map(|lead| self.ranking.facts.all[lead].stack).any(|it| !stacks.insert(it))
    }
}
