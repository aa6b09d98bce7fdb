//! Looks for an input on which two versions of a function differ.
//!
//! Inputs start from a seed. They are then steered to the lines in question, and there to the values
//! at which code tends to break.

mod climb;
mod compare;
mod describe;
mod pursue;
mod random;
mod steer;
mod trail;
mod wish;

use std::rc::Rc;
use std::sync::Arc;

use compare::{Comparison, Difference};
use random::Random;
use steer::Map;
use trail::step_at;

use super::refine::Side;
use crate::ir::{Function, Module, Position};
use crate::semantics::{Calls, Datum, End, Interpreter, Known, Options, Run, World};

/// What a run costs beside its instructions.
const OVERHEAD: u64 = 40;
const KEPT_WORLDS: usize = 8;

/// Counts are of instructions run, never of time, so that a verdict does not depend on the machine.
#[derive(Clone, Copy)]
pub struct Effort {
    pub work: u64,
    /// For one run.
    pub fuel: u64,
    /// A line is done with when so many inputs have reached it.
    pub inputs: usize,
    /// And when so many attempts have not.
    pub misses: usize,
}

/// Gives the body of a callee that is to be run. Other calls get made-up results.
pub type Bodies<'a> = Box<dyn Fn(&str) -> Option<Arc<Function>> + 'a>;

pub const BEFORE: usize = 0;
pub const AFTER: usize = 1;

pub struct Search<'a> {
    versions: [Interpreter<'a>; 2],
    earlier_module: &'a Module<'a>,
    options: Options,
    pub goals: Vec<Goal>,
    /// The inputs on which both versions ran, and agreed.
    pub inputs: usize,
    /// Why the last input that reached a goal, or else the last of all, showed nothing.
    pub obstacle: Option<String>,
    /// Why a difference that was seen may be no fault.
    pub excuse: Option<String>,
    numbers: Vec<u128>,
    random: Random,
    seeds: u64,
    work: u64,
}

/// A line to reach.
pub struct Goal {
    pub version: usize,
    pub position: Position,
    /// The inputs that reached it, and on which the versions agreed.
    pub inputs: usize,
    pub obstacle: Option<String>,
    attempts: usize,
    worlds: Vec<Rc<World>>,
}

/// An input, and what the earlier version did with it.
pub struct Witness {
    world: World,
    before: Run,
    difference: Difference,
}

impl Witness {
    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn arguments(&self) -> &[Datum] {
        &self.before.arguments
    }
}

impl<'a> Search<'a> {
    /// With no `bodies`, every call gets a made-up result.
    pub fn new(sides: [Side<'a>; 2], bodies: Option<[Bodies<'a>; 2]>, fuel: u64) -> Self {
        let calls = if bodies.is_some() { Calls::Run } else { Calls::Events };
        let mut versions = sides.map(|side| Interpreter::new(side.module, side.function));
        for (version, bodies) in versions.iter_mut().zip(bodies.into_iter().flatten()) {
            version.find_bodies_with(bodies);
        }
        Search {
            numbers: versions.iter().flat_map(|version| version.program().integers()).collect(),
            versions,
            earlier_module: sides[BEFORE].module,
            options: Options { fuel, calls, log: true, ..Options::default() },
            goals: Vec::new(),
            inputs: 0,
            obstacle: None,
            excuse: None,
            random: Random::default(),
            seeds: 0,
            work: 0,
        }
    }

    /// Returns its index among the goals, unless it is a line that never runs.
    pub fn aim_at(&mut self, version: usize, position: Position) -> Option<usize> {
        step_at(self.versions[version].program(), position)?;
        let (inputs, attempts, worlds) = (0, 0, Vec::new());
        self.goals.push(Goal { version, position, inputs, obstacle: None, attempts, worlds });
        Some(self.goals.len() - 1)
    }

    /// Goes on from where it last stopped.
    pub fn explore(&mut self, effort: Effort, stop: &dyn Fn() -> bool) -> Option<Witness> {
        let maps = self.versions.each_ref().map(|version| Map::of(version.program()));
        let limit = self.work + effort.work;
        while self.work < limit && !stop() {
            let is_open = |goal: &&Goal| match goal.inputs {
                0 => goal.attempts < effort.misses,
                inputs => inputs < effort.inputs && goal.attempts < effort.inputs + effort.misses,
            };
            let open = self.goals.iter().enumerate().filter(|(_, goal)| is_open(goal));
            let (index, _) = open.min_by_key(|(_, goal)| goal.attempts + goal.inputs.min(2))?;
            self.work += self.goals.len() as u64 / 16;
            self.goals[index].attempts += 1;
            let world = self.first_guess(index);
            if let Some(witness) = self.pursue(index, world, &maps) {
                return Some(witness);
            }
        }
        None
    }

    pub fn try_input(&mut self, mut world: World) -> Option<Witness> {
        let before = self.run(BEFORE, &mut world);
        self.compare(world, before, None)
    }

    /// Credits the goals that the runs reached.
    fn compare(&mut self, mut world: World, before: Run, after: Option<Run>) -> Option<Witness> {
        let is_worth_it = compare::obstacle(&before).is_none();
        let after = after.or_else(|| is_worth_it.then(|| self.run(AFTER, &mut world)));
        let comparison = match &after {
            Some(after) => compare::runs(&mut world, &before, after, self.earlier_module),
            None => Comparison::Unknown(compare::obstacle(&before).unwrap_or_default()),
        };
        let runs = [Some(&before), after.as_ref()];
        let is_reached =
            |goal: &&mut Goal| runs[goal.version].is_some_and(|run| has_run(run, goal.position));
        let reached = self.goals.iter_mut().filter(is_reached);
        match comparison {
            Comparison::Differs(_) => {
                return self.confirmed(world.seed(), &before.arguments, world.known());
            }
            Comparison::Excused(excuse) => self.excuse = Some(excuse),
            Comparison::Unknown(obstacle) => {
                reached
                    .filter(|goal| goal.inputs == 0)
                    .for_each(|goal| goal.obstacle = Some(obstacle.clone()));
                self.obstacle = Some(obstacle);
            }
            Comparison::Same => {
                let world = Rc::new(world);
                self.inputs += 1;
                for goal in reached {
                    goal.inputs += 1;
                    if goal.worlds.len() == KEPT_WORLDS {
                        goal.worlds.swap_remove(self.random.below(KEPT_WORLDS));
                    }
                    goal.worlds.push(world.clone());
                }
            }
        }
        None
    }

    /// Steering leaves notes in a world on what its calls did, which may not fit the calls that are now made.
    /// So a difference counts only if it shows again in a world that has just the values.
    fn confirmed(&mut self, seed: u64, arguments: &[Datum], known: Vec<Known>) -> Option<Witness> {
        let mut world = World::new(seed);
        arguments
            .iter()
            .cloned()
            .enumerate()
            .for_each(|(index, datum)| world.set_argument(index, datum));
        let is_note = |known: &Known| {
            matches!(known, Known::Call { .. } | Known::Object { address: None, .. })
        };
        known.into_iter().filter(|known| !is_note(known)).for_each(|known| world.know(known));
        // A first run adds to the world, so the two that count come after it.
        let [_, before, after] = [BEFORE, BEFORE, AFTER].map(|it| self.run(it, &mut world));
        match compare::runs(&mut world, &before, &after, self.earlier_module) {
            Comparison::Differs(difference) if !self.is_idle_load(&difference, &after) => {
                Some(Witness { world, before, difference })
            }
            _ => None,
        }
    }

    /// LLVM runs a load early if it cannot trap, without regard to `noalias`. Where that promise is
    /// not new, a run that breaks it therefore shows nothing.
    fn is_idle_load(&self, difference: &Difference, after: &Run) -> bool {
        let [old, new] = self
            .versions
            .each_ref()
            .map(|version| version.program().parameters.iter().map(|each| each.promises.no_alias));
        matches!(after.end, End::Undefined(_))
            && difference.fault.as_ref().is_some_and(|fault| fault.cause.culprit == "noalias")
            && old.eq(new)
    }

    /// Whether yet another version of the function does what the earlier one allows, on the witness.
    pub fn agrees(&self, witness: &Witness, side: Side, bodies: Option<Bodies>) -> bool {
        let mut version = Interpreter::new(side.module, side.function);
        if let Some(bodies) = bodies {
            version.find_bodies_with(bodies);
        }
        let mut world = witness.world.clone();
        let run = version.run(&mut world, &self.options);
        matches!(
            compare::runs(&mut world, &witness.before, &run, self.earlier_module),
            Comparison::Same
        )
    }

    fn run(&mut self, version: usize, world: &mut World) -> Run {
        let run = self.versions[version].run(world, &self.options);
        self.work += run.steps + OVERHEAD;
        run
    }
}

fn line_of(run: &Run, position: Position) -> Option<usize> {
    run.blocks[position.block].then(|| run.log.iter().position(|line| line.position == position))?
}

fn has_run(run: &Run, position: Position) -> bool {
    match run.log.last() {
        Some(last) if last.position.block == position.block => line_of(run, position).is_some(),
        _ => run.blocks[position.block],
    }
}
