//! Makes the inputs that a search tries.

use super::steer::Map;
use super::trail::{Origin, Trail};
use super::wish::{PATIENCE, Wish};
use super::{AFTER, BEFORE, Goal, Search, Witness, line_of};
use crate::ir::{Opcode, Position};
use crate::semantics::{End, Run, Scalar, World};

/// How often one input is steered before it is given up.
const MOST_TURNS: usize = 20;

impl Search<'_> {
    /// Tries to give these lines of the earlier version these values, which a solver has suggested.
    pub fn follow(
        &mut self,
        arguments: &[(usize, u128)],
        lines: &[(Position, u128)],
    ) -> Option<Witness> {
        let (mut world, map) = (self.fresh_world(), Map::of(self.versions[BEFORE].program()));
        let run = self.run(BEFORE, &mut world);
        for &(index, value) in arguments {
            self.wish(BEFORE, &run, &mut world).number(Origin::Argument(index), value);
        }
        for (position, value) in lines {
            let distances = map.to([position.block]);
            for _ in 0..MOST_TURNS / 2 {
                let run = self.run(BEFORE, &mut world);
                let mut wish = self.wish(BEFORE, &run, &mut world);
                if let Some(line) = line_of(&run, *position) {
                    wish.number(Origin::Line(line), *value);
                    break;
                }
                wish.steer(&distances, 0)?;
            }
        }
        self.try_input(world)
    }

    /// A seeded input, or one that reached the goal, changed so as to strain it.
    pub(super) fn first_guess(&mut self, goal: usize) -> World {
        let Goal { version, position, .. } = self.goals[goal];
        let known = self.random.pick(&self.goals[goal].worlds).filter(|_| !self.random.one_in(4));
        let Some(mut world) = known.map(|world| World::clone(world)) else {
            return self.fresh_world();
        };
        let (run, numbers) = (self.run(version, &mut world), std::mem::take(&mut self.numbers));
        let mut wish = self.wish(version, &run, &mut world);
        for _ in 0..=wish.random.below(2) {
            let own = line_of(&run, position).filter(|_| !wish.random.one_in(4));
            let line = own.unwrap_or_else(|| wish.random.below(run.log.len()));
            if line < run.log.len() {
                strain(&mut wish, line, &numbers);
            }
        }
        self.numbers = numbers;
        world
    }

    fn fresh_world(&mut self) -> World {
        let mut world = World::new(self.seeds);
        self.seeds += 1;
        world.favour(
            (0..self.numbers.len().min(16))
                .filter_map(|_| self.random.pick(&self.numbers).copied())
                .collect::<Vec<_>>(),
        );
        world
    }

    /// Steers to the goal and from there to a return, and compares the versions on what comes of that.
    pub(super) fn pursue(
        &mut self,
        goal: usize,
        mut world: World,
        maps: &[Map; 2],
    ) -> Option<Witness> {
        let Goal { version, position, .. } = self.goals[goal];
        let (map, mut to_goal) = (&maps[version], None);
        let mut run = self.run(version, &mut world);
        for _ in 0..MOST_TURNS {
            let program = self.versions[version].program();
            let is_over = match &run.end {
                // It may be the very fault that is looked for.
                End::Undefined(_) => version == AFTER,
                End::OutOfFuel | End::Unmodelled(_) => false,
                _ => run.doubt.is_none(),
            };
            let to_return;
            let (distances, first) = match line_of(&run, position) {
                Some(_) if is_over => break,
                Some(line) => {
                    to_return = map.to_return(program);
                    (&to_return, line)
                }
                None => (&*to_goal.get_or_insert_with(|| map.to([position.block])), 0),
            };
            self.work += program.blocks.len() as u64 / 32;
            if !distances.is_reachable()
                || self.wish(version, &run, &mut world).steer(distances, first).is_none()
            {
                break;
            }
            let earlier = std::mem::replace(&mut run, self.run(version, &mut world));
            if earlier.path == run.path && self.random.one_in(3) {
                break;
            }
        }
        match version {
            BEFORE => self.compare(world, run, None),
            _ => {
                let before = self.run(BEFORE, &mut world);
                self.compare(world, before, Some(run))
            }
        }
    }

    fn wish<'w>(&'w mut self, version: usize, run: &'w Run, world: &'w mut World) -> Wish<'w> {
        let trail = Trail { program: self.versions[version].program(), run };
        Wish { trail, world, random: &mut self.random, patience: PATIENCE }
    }
}

/// Wishes for an edge value in an operand of `line`, or for another way out of a branch.
fn strain(wish: &mut Wish, line: usize, numbers: &[u128]) -> Option<()> {
    let (trail, step) = (wish.trail, wish.trail.step(line));
    if step.successors.len() > 1 && step.site().is_none() {
        let edge = wish.random.below(step.successors.len());
        return wish.take(line, edge);
    }
    let mut operands: Vec<_> =
        (0..step.operands.len().min(4)).map(|index| trail.operand(line, index)).collect();
    let mut near: Vec<_> = operands.iter().filter_map(|&it| trail.number(it)).collect();
    near.extend(wish.random.pick(numbers));
    if step.instruction.opcode == Opcode::Phi {
        operands.clear();
    }
    operands.push(Origin::Line(line));
    operands.retain(|&it| trail.datum(it).is_some());
    let &chosen = wish.random.pick(&operands)?;
    let kind = *wish.random.pick(&trail.shape(chosen)?.lanes)?;
    let pointers = trail.run.arguments.iter().flat_map(|it| &it.lanes);
    let pointers: Vec<_> = pointers
        .filter(|it| matches!(it, Scalar::Pointer { object: Some(_), free: false, .. }))
        .collect();
    let wanted = match wish.random.pick(&pointers) {
        _ if wish.random.one_in(12) => Scalar::Poison(None),
        Some(&alias) if kind.is_pointer() && !wish.random.one_in(3) => alias.clone(),
        _ => wish.random.edge(kind, &near),
    };
    wish.patience = PATIENCE;
    wish.grant(chosen, wanted)
}
