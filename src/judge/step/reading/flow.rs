//! The edges and dominators of a function at one moment. A branch on a constant has one edge.

use rustc_hash::FxHashMap;

use super::history::{History, Place};
use crate::ir::{Cfg, Dominators, Instruction, Opcode};
use crate::trace::{Id, Kind, View};

pub struct Flow {
    pub entry: Id,
    indices: FxHashMap<Id, usize>,
    /// Each with its terminator.
    blocks: Vec<(Id, Id)>,
    cfg: Cfg,
    dominators: Dominators,
}

impl Flow {
    /// None unless the function has an entry, and no block has two terminators.
    pub fn of(view: View, function: Id, history: &History) -> Option<Flow> {
        let entry = view.children(function).next()?;
        let held = history.terminators.iter().filter_map(|&id| Some((view.parent(id)?, id)));
        let mut blocks: Vec<_> = held.filter(|&(block, _)| view.parent(block).is_some()).collect();
        let first = blocks.iter().position(|&(block, _)| block == entry)?;
        blocks.swap(0, first);
        let indices: FxHashMap<_, _> = blocks.iter().map(|&(block, _)| block).zip(0..).collect();
        let successors = |&(_, terminator): &(Id, Id)| {
            let only = only_target(view, terminator);
            let operands = view.content(terminator).operands.iter();
            let taken = operands.filter(|&&label| only.is_none_or(|only| only == label));
            let mut next = Vec::from_iter(taken.filter_map(|label| indices.get(label).copied()));
            next.sort_unstable();
            next.dedup();
            next
        };
        let cfg = Cfg::of_edges(blocks.iter().map(successors).collect());
        let dominators = Dominators::new(&cfg);
        (indices.len() == blocks.len()).then_some(Flow { entry, indices, blocks, cfg, dominators })
    }

    pub fn terminator(&self, block: Id) -> Option<Id> {
        Some(self.blocks[*self.indices.get(&block)?].1)
    }

    pub fn is_reachable(&self, block: Id) -> bool {
        self.indices.get(&block).is_some_and(|&index| self.dominators.is_reachable(index))
    }

    /// The reachable ones, each once.
    pub fn predecessors(&self, block: Id) -> impl Iterator<Item = Id> {
        let all = self.indices.get(&block).map_or(&[][..], |&index| self.cfg.predecessors(index));
        let reachable = all.iter().filter(|&&index| self.dominators.is_reachable(index));
        reachable.map(|&index| self.blocks[index].0)
    }

    pub fn dominates(&self, dominator: Id, block: Id) -> bool {
        let indices = self.indices.get(&dominator).zip(self.indices.get(&block));
        indices.is_some_and(|(&dominator, &block)| self.dominators.dominates(dominator, block))
    }

    /// Whether every path to `later` has passed `earlier`.
    pub fn precedes(&self, earlier: Place, later: Place) -> bool {
        if earlier.block == later.block {
            earlier.rank < later.rank
        } else {
            self.dominates(earlier.block, later.block)
        }
    }

    pub fn dominator(&self, block: Id) -> Option<Id> {
        Some(self.blocks[self.dominators.immediate(*self.indices.get(&block)?)?].0)
    }

    /// Whether every path to `block` has taken the edge.
    pub fn edge_dominates(&self, from: Id, to: Id, block: Id) -> bool {
        from != to
            && self.dominates(to, block)
            && self.dominator(to) == Some(from)
            && self.predecessors(to).all(|other| other == from || self.dominates(to, other))
    }
}

/// Where a jump goes that has no condition, or a constant one.
pub fn only_target(view: View, terminator: Id) -> Option<Id> {
    let operands = view.content(terminator).operands;
    let first = *operands.first()?;
    let kind = view.trace.kind(first);
    if !matches!(kind, Kind::Block | Kind::Constant) {
        return None;
    }
    let number = |text: &str| match text {
        "true" => Some(1),
        "false" => Some(0),
        text => text.parse::<i128>().ok(),
    };
    match (view.opcode(terminator), kind) {
        (Opcode::Br, Kind::Block) => Some(first),
        (Opcode::Br, _) => {
            operands.get(if number(view.template(first))? == 0 { 2 } else { 1 }).copied()
        }
        (Opcode::Switch, Kind::Constant) => {
            let value = number(view.template(first))?;
            let switch = Instruction::parse(view.line(terminator));
            let mut cases = switch.operands.iter().skip(2).step_by(2);
            let taken = cases.position(|case| number(&case.text) == Some(value));
            let mut labels = operands.iter().filter(|&&id| view.trace.kind(id) == Kind::Block);
            labels.nth(taken.map_or(0, |index| index + 1)).copied().filter(|_| !switch.opaque)
        }
        _ => None,
    }
}
