//! Says of each rewrite whether it is right.
//!
//! A step is first put to the prover. If that leaves it open, `study` runs the function as it was at
//! both ends of the pass run. Only such a run can make a step wrong.

mod liberty;
pub mod needs;
pub mod pair;
pub mod refine;
mod search;
mod sieve;
pub mod smt;
pub mod step;
mod study;
pub mod survivor;
mod sweep;
mod verdict;

use std::collections::BTreeMap;
use std::time::Duration;

pub use sieve::Sieve;
pub use smt::Solvers;
pub use sweep::sweep;
pub use verdict::{Counterexample, Fault, States, Verdict};

use crate::text::counted;
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Step, Trace};
use refine::Prover;
use step::{Attempt, StepProver};
use study::{Coverage, Open, Study};

pub const HOW_TO_GET_PROOFS: &str = "no SMT solver was found: for more proofs, put z3, bitwuzla or cvc5 on PATH, as `pip install z3-solver` does";

const ONLY_IR: &str = "it changes machine code, and irstep reasons only about IR";
/// The solver's time for one question, in a small trace and in a large one.
const PATIENT: Duration = Duration::from_secs(2);
const HASTY: Duration = Duration::from_millis(200);
/// The lines that were read are forgotten after so many steps, to bound the memory.
const STEPS_REMEMBERED: usize = 5000;

/// One for each thread, and for one trace, which may grow.
pub struct Judge {
    prover: Prover,
    has_solver: bool,
    step_prover: StepProver,
    snapshots: Snapshots,
    judged: usize,
}

impl Judge {
    pub fn new(solvers: Option<Solvers>) -> Judge {
        Judge {
            has_solver: solvers.is_some(),
            prover: Prover::new(solvers),
            step_prover: StepProver::default(),
            snapshots: Snapshots::default(),
            judged: 0,
        }
    }

    /// Once `stop` says so, the verdict is only that the step was skipped.
    pub fn verdict(&mut self, trace: &Trace, step: Step, stop: &dyn Fn() -> bool) -> Verdict {
        match trace.rewrite_at(step) {
            Some(rewrite) if trace.is_machine_step(rewrite) => Verdict::Skipped(ONLY_IR.to_owned()),
            Some(_) => self.verdicts(trace, &[step], stop).remove(0),
            None => Verdict::Skipped("it is no rewrite".to_owned()),
        }
    }

    /// The steps must change IR in one pass run, and then share their search.
    fn verdicts(&mut self, trace: &Trace, steps: &[Step], stop: &dyn Fn() -> bool) -> Vec<Verdict> {
        let interrupted = || vec![Verdict::Skipped("it was interrupted".to_owned()); steps.len()];
        let is_small = trace.rewrites().len() <= study::SMALL_TRACE;
        self.prover.set_time_limit(if is_small { PATIENT } else { HASTY });
        let mut attempts = Vec::new();
        for &step in steps {
            if stop() {
                return interrupted();
            }
            attempts.push(self.step_prover.prove(trace, step, &mut self.prover));
        }
        let mut by_function = BTreeMap::<Id, Vec<Open>>::new();
        for (&step, attempt) in steps.iter().zip(&attempts) {
            if let Attempt::Open { hints, .. } = attempt {
                for function in study::functions_of(trace, step) {
                    by_function.entry(function).or_default().push(Open { step, hints });
                }
            }
        }
        self.judged += steps.len();
        if self.judged > STEPS_REMEMBERED {
            (self.snapshots, self.judged) = (Snapshots::default(), 0);
        }
        let run = trace.rewrites()[steps[0]].run;
        let prover = self.has_solver.then_some(&mut self.prover);
        let mut study = Study::new(trace, run, &self.snapshots, prover, stop);
        by_function.iter().for_each(|(&function, open)| study.function(function, open));
        if stop() {
            return interrupted();
        }
        let verdict = |(step, attempt): (&Step, &Attempt)| match (study.wrong.get(step), attempt) {
            (Some(counterexample), _) => Verdict::Wrong(counterexample.clone()),
            (None, Attempt::Proved(proof)) => Verdict::Proved(proof.to_string()),
            (None, Attempt::Open { reason, .. }) => unproved(study.coverage.get(step), reason),
        };
        steps.iter().zip(&attempts).map(verdict).collect()
    }
}

fn unproved(coverage: Option<&Coverage>, why: &str) -> Verdict {
    let Some(coverage) = coverage else {
        return Verdict::Skipped(format!("it changes no code that could be run; no proof: {why}"));
    };
    let &Coverage { lines, reached, inputs, .. } = coverage;
    let share = match (reached, lines) {
        (_, 0 | 1) => "the change".to_owned(),
        _ if reached == lines => format!("all {lines} changed lines"),
        _ => format!("{reached} of the {lines} changed lines"),
    };
    match (&coverage.excuse, &coverage.proof) {
        (_, Some(method)) => Verdict::Proved(format!("as part of its whole pass run: {method}")),
        (Some(excuse), _) => Verdict::Skipped(format!("{excuse}; no proof: {why}")),
        _ if reached > 0 => Verdict::Tested(format!(
            "no difference on {} reaching {share}; no proof: {why}",
            counted(inputs, "input")
        )),
        _ => {
            let obstacle = coverage.obstacle.as_deref().unwrap_or("no input reached the change");
            Verdict::Skipped(format!("{obstacle}; no proof: {why}"))
        }
    }
}
