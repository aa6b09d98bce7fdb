//! Says whether a condition or a load that is left in a function has to be there.
//!
//! Each thing that could stand in its place is either refuted by a run, or proved, or left open.

mod context;
mod copy;
mod pair;
mod stand_ins;

pub use context::{loops_around, sources};
pub use copy::{Copies, Patch};
pub use stand_ins::StandIn;

use std::time::Duration;

use super::refine::{Answer, Prover, Side};
use super::search::{BEFORE, Effort, Search, Witness};
use super::{Counterexample, Solvers};
use crate::ir::{Definition, Function, Opcode, Placed, Position};
use crate::text::counted;

/// Before the solver is asked, and after it has failed.
const GLANCE: Effort = Effort { work: 40_000, fuel: 5000, inputs: 40, misses: 20 };
const THOROUGH: Effort = Effort { work: 600_000, inputs: 1000, misses: 300, ..GLANCE };
const MORE_WITNESSES: usize = 4;
/// A longer input is slow to simplify, and will not be plain anyway.
const MOST_WORDS_TO_BETTER: usize = 12;
const SOLVER_LIMIT: Duration = Duration::from_secs(2);

/// An instruction whose result is an `i1`, or a load.
#[derive(Clone, Copy)]
pub struct Survivor<'a> {
    pub side: Side<'a>,
    pub position: Position,
    /// The module's, as it is written.
    pub data_layout: &'a str,
}

pub enum Standing {
    /// The function goes wrong on this input if the stand-in takes its place.
    Refuted(Box<Counterexample>),
    Proved(Redundancy),
    /// Why it is neither.
    Open(String),
}

pub struct Redundancy {
    pub method: String,
    /// A module with `@src` and `@tgt`. The proof is of this very text.
    pub pair: String,
    /// What `@src` calls the survivor.
    pub name: String,
}

impl<'a> Survivor<'a> {
    pub fn line(self) -> &'a Placed {
        &self.side.function[self.position]
    }

    pub fn name(self) -> &'a str {
        self.line().name.as_deref().unwrap_or_default()
    }

    pub fn is_load(self) -> bool {
        self.line().opcode == Opcode::Load
    }

    /// The standing of each stand-in, up to the first that is proved.
    pub fn examine(
        self,
        solvers: Option<Solvers>,
        stop: &dyn Fn() -> bool,
    ) -> Vec<(StandIn, Standing)> {
        let mut prover = Prover::new(solvers);
        prover.set_time_limit(SOLVER_LIMIT);
        let mut found = Vec::new();
        for stand_in in self.stand_ins().into_iter().take_while(|_| !stop()) {
            let standing = self.try_stand_in(&stand_in, &mut prover, stop);
            if matches!(standing, Standing::Proved(_)) {
                return vec![(stand_in, standing)];
            }
            if !stand_in.is_long_shot() {
                found.push((stand_in, standing));
            }
        }
        found
    }

    fn try_stand_in(
        self,
        stand_in: &StandIn,
        prover: &mut Prover,
        stop: &dyn Fn() -> bool,
    ) -> Standing {
        let patch = self.patch_for(stand_in);
        let changed = patch.applied_to(self.side.function);
        let sides = [self.side, Side { function: &changed, ..self.side }];
        let mut search = Search::new(sides, None, GLANCE.fuel);
        for position in [self.position].into_iter().chain(self.outcomes()) {
            search.aim_at(BEFORE, position);
        }
        let refuted = |search: &mut Search, witness| {
            Standing::Refuted(plainest(search, witness, sides, stop).into())
        };
        if let Some(witness) = search.explore(GLANCE, stop) {
            return refuted(&mut search, witness);
        }
        if let StandIn::Constant(constant) = stand_in
            && let Some(redundancy) = self.prove_from_conditions(constant, prover, stop)
        {
            return Standing::Proved(redundancy);
        }
        let (why, suggested) = match self.prove_in_whole(&patch, prover) {
            Ok(redundancy) => return Standing::Proved(redundancy),
            Err(Answer::Refutable(candidate)) => (
                "the solver has a case against it, which running did not confirm".to_owned(),
                search.try_input(candidate.world()),
            ),
            Err(Answer::Unknown(unknown)) => (unknown.to_string(), None),
            Err(Answer::Proved(_)) => (String::new(), None),
        };
        let explore = || (!stand_in.is_long_shot()).then(|| search.explore(THOROUGH, stop))?;
        if let Some(witness) = suggested.or_else(explore) {
            return refuted(&mut search, witness);
        }
        let own = search.goals.first();
        let runs = match own.map_or(0, |goal| goal.inputs) {
            0 => (own.and_then(|goal| goal.obstacle.clone()))
                .unwrap_or_else(|| "no input reached it".to_owned()),
            inputs => format!("no difference on {}", counted(inputs, "input")),
        };
        Standing::Open(format!("{runs}; no proof: {why}"))
    }

    /// Whether some input still gets to it with defined behaviour, once the patch is applied.
    pub fn is_reached(self, patch: &Patch, stop: &dyn Fn() -> bool) -> bool {
        let changed = patch.applied_to(self.side.function);
        let side = Side { function: &changed, ..self.side };
        let mut search = Search::new([side, side], None, GLANCE.fuel);
        position_of(&changed, self.name()).and_then(|position| search.aim_at(BEFORE, position));
        search.explore(Effort { inputs: 1, misses: 200, ..GLANCE }, stop);
        search.goals.iter().any(|goal| goal.inputs > 0)
    }
}

/// The first input that is found may have odd values, or break the function by accident.
fn plainest(
    search: &mut Search,
    first: Witness,
    sides: [Side; 2],
    stop: &dyn Fn() -> bool,
) -> Counterexample {
    let describe = |search: &mut Search, witness| {
        let witness = search.simplified(witness);
        search.describe(&witness, sides)
    };
    let is_odd = |word: &String| word.split(|it: char| !it.is_ascii_digit()).any(|it| it.len() > 8);
    let oddness = |found: &Counterexample| {
        let numbers = found.words.iter().filter(|word| !word.contains(":size=") && is_odd(word));
        numbers.count() + usize::from(found.fault.is_some())
    };
    let mut best = describe(search, first);
    for _ in 0..MORE_WITNESSES {
        let is_worth_it = oddness(&best) > 0 && best.words.len() < MOST_WORDS_TO_BETTER;
        let Some(witness) = is_worth_it.then(|| search.explore(GLANCE, stop)).flatten() else {
            break;
        };
        let other = describe(search, witness);
        if oddness(&other) < oddness(&best) {
            best = other;
        }
    }
    best
}

pub fn position_of(function: &Function, name: &str) -> Option<Position> {
    match function.def_use().definition(name)? {
        Definition::Instruction(position) => Some(position),
        _ => None,
    }
}
