//! A function's blocks and edges on both sides of a step, as one graph.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Cfg, Dominators, Instruction, Opcode};
use crate::query::Span;
use crate::text::Ink;
use crate::trace::{Id, Kind, Trace, View};

/// The blocks are in the function's order, with the removed ones where they stood.
pub struct Graph {
    pub blocks: Vec<Block>,
    indexes: FxHashMap<Id, usize>,
}

pub struct Block {
    pub id: Id,
    pub name: String,
    pub mark: Mark,
    pub instructions: usize,
    /// A block has none while a pass is building it, and a machine block never.
    pub terminator: Option<(Id, Arc<Instruction>)>,
    /// Of a machine block: the opcode of each branch with its target, and then its last opcode alone.
    pub machine_exits: Option<Vec<(String, Option<Id>)>>,
    /// The terminator's targets in its own order, then those that it lost.
    pub successors: Vec<Edge>,
    pub predecessors: Vec<Edge>,
    /// It dominates one of its predecessors.
    pub is_loop_header: bool,
    pub is_unreachable: bool,
}

/// An edge as one of its ends sees it.
#[derive(Clone, Copy)]
pub struct Edge {
    pub other: usize,
    pub mark: Mark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    Same,
    Edited,
    Added,
    Removed,
}

impl Mark {
    pub fn sign(self) -> &'static str {
        match self {
            Mark::Same => "",
            Mark::Edited => "~",
            Mark::Added => "+",
            Mark::Removed => "-",
        }
    }

    pub fn ink_or(self, unchanged: Ink) -> Ink {
        match self {
            Mark::Same => unchanged,
            Mark::Edited => Ink::Warning,
            Mark::Added => Ink::Good,
            Mark::Removed => Ink::Bad,
        }
    }
}

impl Graph {
    pub fn new(trace: &Trace, function: Id, span: Span) -> Graph {
        let [old, new] = [span.before, span.after].map(|moment| trace.at(moment));
        let holds = |view: View, block: Id| {
            view.parent(function).is_some() && view.parent(block) == Some(function)
        };
        let mut graph = Graph { blocks: Vec::new(), indexes: FxHashMap::default() };
        for slot in trace.slots(function) {
            let id = slot.entity;
            let (view, mark) = match (holds(old, id), holds(new, id)) {
                (false, false) => continue,
                (true, false) => (old, Mark::Removed),
                (false, true) => (new, Mark::Added),
                _ if !slot.is_held_at(old.moment) || is_edited(old, new, id) => (new, Mark::Edited),
                _ => (new, Mark::Same),
            };
            if slot.is_held_at(view.moment) {
                graph.indexes.insert(id, graph.blocks.len());
                graph.blocks.push(Block::new(view, id, mark));
            }
        }
        for from in 0..graph.blocks.len() {
            let id = graph.blocks[from].id;
            let [before, after] = [old, new]
                .map(|view| if holds(view, id) { graph.targets(view, id) } else { Vec::new() });
            graph.connect(from, &before, &after);
        }
        graph.find_loops();
        // While selection goes on, the way to a block may lead through one that is yet to come.
        let is_ahead = |block: &Block| new.machine_blocks_in(block.id).any(|id| !holds(new, id));
        if graph.blocks.iter().filter(|block| block.mark != Mark::Removed).any(is_ahead) {
            graph.blocks.iter_mut().for_each(|block| block.is_unreachable = false);
        }
        graph
    }

    pub fn index_of(&self, block: Id) -> Option<usize> {
        self.indexes.get(&block).copied()
    }

    /// Each edge once, as its source and the rest.
    pub fn edges(&self) -> impl Iterator<Item = (usize, Edge)> {
        self.blocks.iter().enumerate().flat_map(|(from, block)| {
            let mut seen = FxHashSet::default();
            let distinct = block.successors.iter().filter(move |edge| seen.insert(edge.other));
            distinct.map(move |&edge| (from, edge))
        })
    }

    fn targets(&self, view: View, block: Id) -> Vec<usize> {
        if view.trace.is_machine(block) {
            return view.machine_blocks_in(block).filter_map(|id| self.index_of(id)).collect();
        }
        let operands = view.terminator(block).map_or(&[][..], |id| view.content(id).operands);
        operands.iter().filter_map(|&id| self.index_of(id)).collect()
    }

    fn connect(&mut self, from: usize, before: &[usize], after: &[usize]) {
        let [had, has] = [before, after].map(|all| all.iter().collect::<FxHashSet<_>>());
        let mut seen = FxHashSet::default();
        for to in after.iter().chain(before.iter().filter(|to| !has.contains(to))) {
            let mark = match (had.contains(to), has.contains(to)) {
                (true, true) => Mark::Same,
                (false, _) => Mark::Added,
                (_, false) => Mark::Removed,
            };
            self.blocks[from].successors.push(Edge { other: *to, mark });
            if seen.insert(to) {
                self.blocks[*to].predecessors.push(Edge { other: from, mark });
            }
        }
    }

    fn find_loops(&mut self) {
        let live: Vec<usize> =
            (0..self.blocks.len()).filter(|&at| self.blocks[at].mark != Mark::Removed).collect();
        let successors = |&at: &usize| {
            let edges = self.blocks[at].successors.iter().filter(|edge| edge.mark != Mark::Removed);
            edges.filter_map(|edge| live.binary_search(&edge.other).ok()).collect()
        };
        if live.is_empty() {
            return;
        }
        let cfg = Cfg::of_edges(live.iter().map(successors).collect());
        let dominators = Dominators::new(&cfg);
        for (index, &at) in live.iter().enumerate() {
            let is_latch =
                |&from: &usize| dominators.is_reachable(from) && dominators.dominates(index, from);
            self.blocks[at].is_loop_header = cfg.predecessors(index).iter().any(is_latch);
            self.blocks[at].is_unreachable = !dominators.is_reachable(index);
        }
    }
}

impl Block {
    fn new(view: View, id: Id, mark: Mark) -> Block {
        let parsed = |last| (last, Arc::new(Instruction::parse(view.line(last))));
        Block {
            id,
            name: view.name(id).to_owned(),
            mark,
            instructions: instructions(view, id).count(),
            terminator: view.terminator(id).map(parsed),
            machine_exits: view.trace.is_machine(id).then(|| machine_exits(view, id)),
            successors: Vec::new(),
            predecessors: Vec::new(),
            is_loop_header: false,
            is_unreachable: false,
        }
    }

    /// Whether its terminator chooses by its first operand.
    pub fn is_conditional(&self) -> bool {
        self.terminator.as_ref().is_some_and(|(_, last)| {
            last.opcode == Opcode::Switch || last.opcode == Opcode::Br && last.operands.len() == 3
        })
    }
}

fn instructions(view: View<'_>, block: Id) -> impl Iterator<Item = Id> {
    view.children(block).filter(move |&id| view.trace.kind(id) == Kind::Instruction)
}

fn machine_exits(view: View, block: Id) -> Vec<(String, Option<Id>)> {
    let lines = instructions(view, block).filter(|&id| !view.machine_line(id).is_phi());
    let opcode = |id| view.machine_line(id).opcode.to_owned();
    let lines: Vec<Id> = lines.collect();
    let branches = lines
        .iter()
        .flat_map(|&id| view.machine_blocks_in(id).map(move |to| (opcode(id), Some(to))));
    branches.chain(lines.last().map(|&id| (opcode(id), None))).collect()
}

fn is_edited(old: View, new: View, block: Id) -> bool {
    let [before, after] = [old, new].map(|view| {
        [block].into_iter().chain(instructions(view, block)).map(move |id| (id, view.content(id)))
    });
    old.moment != new.moment && !before.eq(after)
}
