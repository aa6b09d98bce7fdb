//! The edges between a function's blocks, which go by their indices. Block 0 is the entry.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::{Block, Text};

/// An edge is listed as often as a terminator names it. Edges to undefined blocks are left out.
#[derive(Clone, Debug)]
pub struct Cfg {
    by_name: FxHashMap<Text, usize>,
    successors: Vec<Vec<usize>>,
    predecessors: Vec<Vec<usize>>,
}

impl Cfg {
    pub(super) fn new(blocks: &[Block]) -> Cfg {
        let names = blocks.iter().enumerate().rev();
        let mut cfg = Cfg {
            by_name: names.map(|(index, block)| (block.name.clone(), index)).collect(),
            successors: vec![Vec::new(); blocks.len()],
            predecessors: vec![Vec::new(); blocks.len()],
        };
        for (from, block) in blocks.iter().enumerate() {
            for name in block.instructions.iter().flat_map(|placed| placed.successors()) {
                if let Some(to) = cfg.block_named(name) {
                    cfg.successors[from].push(to);
                    cfg.predecessors[to].push(from);
                }
            }
        }
        cfg
    }

    /// For blocks that have no names.
    pub fn of_edges(successors: Vec<Vec<usize>>) -> Cfg {
        let mut predecessors = vec![Vec::new(); successors.len()];
        for (from, next) in successors.iter().enumerate() {
            next.iter().for_each(|&to| predecessors[to].push(from));
        }
        Cfg { by_name: FxHashMap::default(), successors, predecessors }
    }

    pub fn successors(&self, block: usize) -> &[usize] {
        &self.successors[block]
    }

    pub fn predecessors(&self, block: usize) -> &[usize] {
        &self.predecessors[block]
    }

    /// A shortest path from the entry to `target`, both included, that never enters `avoided`.
    pub fn path_avoiding(&self, target: usize, avoided: usize) -> Option<Vec<usize>> {
        let mut came_from = vec![None; self.block_count()];
        let mut queue = VecDeque::from([(0, 0)]);
        while let Some((from, block)) = queue.pop_front() {
            if block != avoided && came_from.get(block)?.is_none() {
                came_from[block] = Some(from);
                queue.extend(self.successors(block).iter().map(|&next| (block, next)));
            }
        }
        (*came_from.get(target)?)?;
        let back = |&block: &usize| came_from[block].filter(|_| block != 0);
        let mut path: Vec<_> = std::iter::successors(Some(target), back).collect();
        path.reverse();
        Some(path)
    }

    pub(super) fn block_count(&self) -> usize {
        self.successors.len()
    }

    pub(super) fn block_named(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }
}
