//! What lies around a survivor: the lines that feed it, the branches before it, and its loops.

use super::{Survivor, position_of};
use crate::ir::{Function, Opcode, Placed, Position, Value};

const MOST_SOURCES: usize = 24;
const MOST_CASES: usize = 16;

pub struct Loop {
    pub header: usize,
    /// Whether each block of the function is in it.
    pub blocks: Vec<bool>,
}

/// What is known of a value wherever the survivor runs.
#[derive(Clone)]
pub struct Guard<'a> {
    /// The branch or the assumption.
    pub position: Position,
    pub value: &'a Value,
    pub constants: Vec<&'a str>,
    /// It is the one constant, or else none of them.
    pub is_equal: bool,
}

/// `root`, and the lines that feed it from at most `depth` lines away, the nearest first.
pub fn sources(function: &Function, root: Position, depth: usize) -> Vec<Position> {
    let (mut found, mut next) = (vec![(root, 0)], 0);
    while let Some(&(position, distance)) = found.get(next).filter(|(_, it)| *it < depth) {
        next += 1;
        let line = &function[position];
        if line.call().is_some() && !line.callee_name().is_some_and(|it| it.starts_with("llvm.")) {
            continue;
        }
        for source in line.operands.iter().filter_map(|it| position_of(function, it.local()?)) {
            if found.len() < MOST_SOURCES && found.iter().all(|(seen, _)| *seen != source) {
                found.push((source, distance + 1));
            }
        }
    }
    found.into_iter().map(|(position, _)| position).collect()
}

/// The innermost first.
pub fn loops_around(function: &Function, block: usize) -> Vec<Loop> {
    let (cfg, dominators) = (function.cfg(), function.dominators());
    let headed_by = |header: usize| {
        let is_latch =
            |it: &usize| dominators.is_reachable(*it) && dominators.dominates(header, *it);
        let mut pending: Vec<usize> =
            cfg.predecessors(header).iter().copied().filter(is_latch).collect();
        pending.first()?;
        let mut blocks = vec![false; function.blocks().len()];
        blocks[header] = true;
        while let Some(inside) = pending.pop() {
            if !std::mem::replace(&mut blocks[inside], true) {
                pending.extend(cfg.predecessors(inside));
            }
        }
        blocks[block].then_some(Loop { header, blocks })
    };
    above(function, block).filter_map(headed_by).collect()
}

/// `block`, and then each block that dominates it.
fn above(function: &Function, block: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(block), |&block| function.dominators().immediate(block))
}

impl Loop {
    /// The end of the last block that every way into the loop passes.
    pub fn entrance(&self, function: &Function) -> Option<Position> {
        end_of(function, function.dominators().immediate(self.header)?)
    }

    pub fn defines(&self, function: &Function, value: &Value) -> bool {
        let position = value.local().and_then(|name| position_of(function, name));
        position.is_some_and(|position| self.blocks[position.block])
    }
}

fn end_of(function: &Function, block: usize) -> Option<Position> {
    let lines = &function.blocks()[block].instructions;
    Some(Position { block, index: lines.iter().rposition(|it| it.opcode.is_terminator())? })
}

impl<'a> Survivor<'a> {
    /// The lines that have run whenever it runs, the nearest first.
    pub fn earlier_lines(self) -> impl Iterator<Item = (Position, &'a Placed)> {
        let function = self.side.function;
        above(function, self.position.block).flat_map(move |block| {
            let lines = function.blocks()[block].instructions.iter().enumerate().rev();
            let lines = lines.map(move |(index, line)| (Position { block, index }, line));
            lines.filter(move |(it, _)| block != self.position.block || *it < self.position)
        })
    }

    /// The nearest first.
    pub(super) fn guards(self) -> Vec<Guard<'a>> {
        let guard = |(position, line): (Position, &'a Placed)| {
            let value = line.operands.first()?;
            let (constants, is_equal) = match line.opcode {
                Opcode::Call if line.callee_name() == Some("llvm.assume") => (vec!["true"], true),
                Opcode::Br if line.successors().count() == 2 => {
                    let taken = self.edge_taken(position, line)?;
                    (vec![if taken == 0 { "true" } else { "false" }], true)
                }
                Opcode::Switch => {
                    let cases = line.operands.iter().skip(2).step_by(2).map(|it| it.text.as_str());
                    match self.edge_taken(position, line)? {
                        0 => (cases.take(MOST_CASES).collect(), false),
                        edge => (cases.skip(edge - 1).take(1).collect(), true),
                    }
                }
                _ => return None,
            };
            value.local().map(|_| Guard { position, value, constants, is_equal })
        };
        self.earlier_lines().filter_map(guard).collect()
    }

    /// Which of a dominating branch's edges lies on every way to the survivor.
    fn edge_taken(self, position: Position, branch: &Placed) -> Option<usize> {
        let function = self.side.function;
        let (cfg, dominators) = (function.cfg(), function.dominators());
        let is_only_way = |to: usize| {
            let mut ways = cfg.predecessors(to).iter().filter(|&&it| !dominators.dominates(to, it));
            (ways.next(), ways.next()) == (Some(&position.block), None)
                && dominators.dominates(to, self.position.block)
        };
        branch.successors().position(|name| function.block_named(name).is_some_and(is_only_way))
    }

    /// The conditions of the branches before it, and of those that leave its loops.
    pub fn conditions(self) -> Vec<Position> {
        let function = self.side.function;
        let mut tested: Vec<&Value> = Vec::new();
        for around in loops_around(function, self.position.block) {
            let leaves = |&block: &usize| {
                around.blocks[block]
                    && function.cfg().successors(block).iter().any(|&it| !around.blocks[it])
            };
            let ends = (0..around.blocks.len()).filter(leaves);
            let ends = ends.filter_map(|block| function.blocks()[block].terminator());
            tested.extend(ends.filter_map(|end| end.operands.first()));
        }
        tested.extend(self.guards().into_iter().map(|guard| guard.value));
        let mut found = Vec::new();
        let tested = tested.into_iter().filter_map(|it| position_of(function, it.local()?));
        for position in tested.flat_map(|position| sources(function, position, 1)) {
            let is_new = position != self.position && !found.contains(&position);
            if is_new && function[position].opcode == Opcode::ICmp {
                found.push(position);
            }
        }
        found
    }

    /// The first branch on it, with the blocks for `true` and for `false`.
    fn branch(self) -> Option<(Position, [usize; 2])> {
        let function = self.side.function;
        function.def_use().uses(self.name()).iter().find_map(|it| {
            let line = Some(&function[it.user]).filter(|line| line.opcode == Opcode::Br)?;
            let mut blocks = line.successors().map(|name| function.block_named(name));
            Some((it.user, [blocks.next()??, blocks.next()??]))
        })
    }

    /// A line on each side of the branch on it.
    pub(super) fn outcomes(self) -> impl Iterator<Item = Position> {
        let first = move |block: usize| {
            let lines = &self.side.function.blocks()[block].instructions;
            Some(Position {
                block,
                index: lines.iter().position(|it| it.debug_record().is_none())?,
            })
        };
        self.branch().into_iter().flat_map(|(_, blocks)| blocks).filter_map(first)
    }

    /// If it is a check, its value when all is well. A check that fails ends the program, throws,
    /// or leaves a loop early.
    pub fn passing_value(self) -> Option<bool> {
        let function = self.side.function;
        let (branch, blocks) = self.branch()?;
        let only = |[on_true, on_false]: [bool; 2]| (on_true != on_false).then_some(on_false);
        only(blocks.map(|block| is_dead_end(function, block))).or_else(|| {
            let around = loops_around(function, branch.block).into_iter().next()?;
            let is_early = !blocks.contains(&around.header);
            only(blocks.map(|block| is_early && !around.blocks[block]))
        })
    }
}

fn is_dead_end(function: &Function, block: usize) -> bool {
    let end = |block: usize| function.blocks()[block].terminator();
    let next = |last: &&Placed| {
        let goes_straight = last.opcode == Opcode::Invoke || last.successors().count() == 1;
        end(function.block_named(last.successors().next().filter(|_| goes_straight)?)?)
    };
    std::iter::successors(end(block), next).take(3).any(|it| it.opcode == Opcode::Unreachable)
}
