//! Judges whether `@tgt` may replace `@src`.

#[cfg(test)]
mod alive;
mod read;

pub use read::functions;

use super::refine::{Answer, Prover, Side};
use super::search::{AFTER, BEFORE, Bodies, Effort, Search};
use super::{Solvers, Verdict};
use crate::ir::{Function, Module};
use crate::text::counted;

/// Before the solver is asked, and after it has failed.
const GLANCE: Effort = Effort { work: 30_000, fuel: 20_000, inputs: 30, misses: 5 };
const THOROUGH: Effort = Effort { work: 1_500_000, inputs: 3000, misses: 300, ..GLANCE };

pub fn verdict(
    module: &Module,
    source: &Function,
    target: &Function,
    solvers: Option<Solvers>,
) -> Verdict {
    let sides = [source, target].map(|function| Side { module, function });
    let body = |name: &str| {
        module.functions.iter().find(|it| it.name() == name && !it.blocks().is_empty()).cloned()
    };
    let bodies = [Box::new(body) as Bodies, Box::new(body)];
    let mut search = Search::new(sides, Some(bodies), GLANCE.fuel);
    for version in [BEFORE, AFTER] {
        sides[version]
            .function
            .instructions()
            .for_each(|(position, _)| _ = search.aim_at(version, position));
    }
    let mut why = String::new();
    let mut witness = search.explore(GLANCE, &|| false);
    if witness.is_none() {
        match Prover::new(solvers).functions(sides[BEFORE], sides[AFTER]) {
            Answer::Proved(method) => return Verdict::Proved(method.to_string()),
            Answer::Unknown(unknown) => why = unknown.to_string(),
            Answer::Refutable(candidate) => {
                witness = search.try_input(candidate.world());
                why = "the solver has a case against it, which running did not confirm".to_owned();
                search.excuse = Some(why.clone());
            }
        }
    }
    if let Some(witness) = witness.or_else(|| search.explore(THOROUGH, &|| false)) {
        let witness = search.simplified(witness);
        return Verdict::Wrong(search.describe(&witness, sides).into());
    }
    let missed = search.goals.iter().filter(|goal| goal.inputs == 0).count();
    let missed =
        if missed > 0 { format!(", which missed {}", counted(missed, "line")) } else { "".into() };
    match search.excuse.or(search.obstacle.filter(|_| search.inputs == 0)) {
        Some(obstacle) if obstacle == why => Verdict::Skipped(why),
        Some(obstacle) => Verdict::Skipped(format!("{obstacle}; no proof: {why}")),
        None => Verdict::Tested(format!(
            "no difference on {}{missed}; no proof: {why}",
            counted(search.inputs, "input")
        )),
    }
}
