//! Chooses what to show of a function that has far more blocks than the pane has rows.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::graph::{Graph, Mark};
use crate::trace::Id;

pub enum Entry {
    Block(usize),
    Fold(Range<usize>),
}

/// The blocks fewest edges from `centre`, as many as fit in `rows` with the folds between them.
/// The `previous` choice stays while it holds the centre and its neighbours.
pub fn choose(graph: &Graph, centre: usize, rows: usize, previous: &[Id]) -> BTreeSet<usize> {
    let neighbours = |index: usize| {
        let block = &graph.blocks[index];
        block.successors.iter().chain(&block.predecessors).map(|edge| edge.other)
    };
    let fits = |chosen: &BTreeSet<usize>| entries(chosen, graph.blocks.len()).len() <= rows;
    let kept: BTreeSet<usize> = previous.iter().filter_map(|&id| graph.index_of(id)).collect();
    let serves = neighbours(centre).chain([centre]).all(|index| kept.contains(&index));
    let mut chosen = if serves && fits(&kept) { kept } else { BTreeSet::from([centre]) };
    let changed = (0..graph.blocks.len()).filter(|&index| graph.blocks[index].mark != Mark::Same);
    let mut queue: VecDeque<usize> = neighbours(centre).chain(changed.take(rows)).collect();
    let mut seen = FxHashSet::from_iter([centre]);
    while let Some(index) = queue.pop_front().filter(|_| seen.len() < 4 * rows) {
        if !seen.insert(index) {
            continue;
        }
        if chosen.insert(index) && !fits(&chosen) {
            chosen.remove(&index);
        } else {
            queue.extend(neighbours(index));
        }
    }
    chosen
}

/// A row for each chosen block, and one for each stretch of the others.
pub fn entries(chosen: &BTreeSet<usize>, blocks: usize) -> Vec<Entry> {
    let (mut entries, mut next) = (Vec::new(), 0);
    for index in chosen.iter().copied().chain([blocks]) {
        match index - next {
            0 => {}
            1 => entries.push(Entry::Block(next)),
            _ => entries.push(Entry::Fold(next..index)),
        }
        entries.extend((index < blocks).then_some(Entry::Block(index)));
        next = index + 1;
    }
    entries
}

impl Entry {
    pub fn blocks(&self) -> Range<usize> {
        match self {
            Entry::Block(index) => *index..index + 1,
            Entry::Fold(range) => range.clone(),
        }
    }
}
