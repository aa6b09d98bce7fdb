//! Chooses the branch of a run to turn, so that the next run comes closer to a block.

use std::collections::VecDeque;

use super::trail::Origin;
use super::wish::{PATIENCE, Wish};
use crate::ir::Opcode;
use crate::semantics::Program;

const FAR: u32 = u32::MAX;
/// How many branches are tried before giving up.
const MOST_TURNS: usize = 6;

/// The blocks that lead to each block.
pub struct Map(Vec<Vec<usize>>);

/// For each block, the fewest jumps to a goal.
pub struct Distances(Vec<u32>);

impl Map {
    pub fn of(program: &Program) -> Map {
        let mut predecessors = vec![Vec::new(); program.blocks.len()];
        for (index, block) in program.blocks.iter().enumerate() {
            let successors = block.steps.last().into_iter().flat_map(|last| &last.successors);
            successors.for_each(|&successor| predecessors[successor].push(index));
        }
        Map(predecessors)
    }

    pub fn to(&self, goals: impl IntoIterator<Item = usize>) -> Distances {
        let mut distances = vec![FAR; self.0.len()];
        let mut pending: VecDeque<_> = goals.into_iter().map(|goal| (goal, 0)).collect();
        while let Some((block, distance)) = pending.pop_front() {
            if distances[block] == FAR {
                distances[block] = distance;
                pending.extend(self.0[block].iter().map(|&earlier| (earlier, distance + 1)));
            }
        }
        Distances(distances)
    }

    pub fn to_return(&self, program: &Program) -> Distances {
        let last = |block: usize| Some(program.blocks[block].steps.last()?.instruction.opcode);
        self.to((0..self.0.len())
            .filter(|&block| matches!(last(block), Some(Opcode::Ret | Opcode::Resume))))
    }
}

impl Distances {
    pub fn is_reachable(&self) -> bool {
        self.0.first().is_some_and(|&distance| distance != FAR)
    }
}

impl Wish<'_> {
    /// Turns a branch from line `first` of the log on. `None` if none can be turned.
    pub fn steer(&mut self, Distances(distances): &Distances, first: usize) -> Option<()> {
        let (trail, mut turns) = (self.trail, Vec::new());
        for line in first..trail.run.log.len() {
            let step = trail.step(line);
            if step.successors.len() < 2 || step.site().is_some() {
                continue;
            }
            let taken = trail.run.log.get(line + 1).map(|next| next.position.block);
            let others = step.successors.iter().enumerate().filter(|(_, it)| Some(**it) != taken);
            let best = others.min_by_key(|&(_, &block)| (distances[block], self.random.bits()));
            let Some((edge, &block)) = best.filter(|(_, block)| distances[**block] != FAR) else {
                continue;
            };
            // A branch that went well is turned only when nothing else helps, and a loop is left early.
            let went_well = taken.is_some_and(|taken| distances[taken] <= distances[block]);
            let repeats = turns
                .iter()
                .rev()
                .take(16)
                .filter(|&&(_, it, _)| trail.step(it).key == step.key)
                .count();
            if repeats < 3 {
                let noise = self.random.below(if went_well { 64 } else { 3 }) as u32;
                turns.push(((went_well, distances[block] + noise), line, edge));
            }
            if turns.len() > 200 {
                break;
            }
        }
        turns.sort_unstable();
        let skipped = if self.random.one_in(5) { self.random.below(turns.len()) } else { 0 };
        turns
            .into_iter()
            .skip(skipped)
            .take(MOST_TURNS)
            .find_map(|(_, line, edge)| self.take(line, edge))
    }

    /// Makes the branch at `line` go to its successor number `edge`.
    pub fn take(&mut self, line: usize, edge: usize) -> Option<()> {
        self.patience = PATIENCE;
        let (instruction, tested): (_, Origin) =
            (&self.trail.step(line).instruction, self.trail.operand(line, 0));
        let case = |edge: usize| Some(instruction.operands.get(2 * edge)?.int()?.cast_unsigned());
        let wanted = match (instruction.opcode, edge) {
            (Opcode::Br, _) => u128::from(edge == 0),
            (Opcode::Switch, 0) => (1..).map_while(case).max()?.wrapping_add(1),
            (Opcode::Switch, _) => case(edge)?,
            _ => return None,
        };
        self.number(tested, wanted)
    }
}
