//! Proves one step of a trace by small questions, as `docs/internals/questions.md` describes.

mod arguing;
mod asking;
mod proof;
mod reading;
#[cfg(test)]
mod tests;

pub use asking::Hint;
pub use proof::Proof;

use super::refine::Prover;
use crate::trace::{ChangeKind, Kind, Moment, Rewrite, Step, Trace};
use arguing::Simulation;
use asking::Oracle;
use reading::{Edit, Memo};

/// One for each thread, and for one trace, which may grow. Nearby steps share most of their work.
#[derive(Default)]
pub struct StepProver {
    memo: Memo,
    oracle: Oracle,
}

pub enum Attempt {
    Proved(Proof),
    /// Not proved, which does not make it wrong.
    Open {
        reason: String,
        hints: Vec<Hint>,
    },
}

impl StepProver {
    pub fn prove(&mut self, trace: &Trace, step: Step, prover: &mut Prover) -> Attempt {
        let Some(rewrite) = trace.rewrite_at(step) else {
            return Attempt::Open { reason: "it is no rewrite".to_owned(), hints: Vec::new() };
        };
        let alone = self.between(trace, [rewrite.before, rewrite.after], prover);
        let next = Step(step.0 + 1);
        if matches!(&alone, Attempt::Open { hints, .. } if !hints.is_empty())
            && let Some(later) =
                trace.rewrite_at(next).filter(|later| may_mend(trace, rewrite, later))
            && let Attempt::Proved(proof) =
                self.between(trace, [rewrite.before, later.after], prover)
        {
            return Attempt::Proved(Proof { together_with: Some(next), ..proof });
        }
        alone
    }

    fn between(&mut self, trace: &Trace, moments: [Moment; 2], prover: &mut Prover) -> Attempt {
        match Edit::between(trace, moments, &self.memo) {
            Ok(Some(edit)) => Simulation::new(edit, &mut self.oracle, prover).attempt(),
            Ok(None) => Attempt::Proved(Proof::default()),
            Err(reason) => Attempt::Open { reason: reason.to_owned(), hints: Vec::new() },
        }
    }
}

/// Whether `later` only edits lines in place, as a pass does to drop a flag that no longer holds.
fn may_mend(trace: &Trace, rewrite: &Rewrite, later: &Rewrite) -> bool {
    let is_edit = |change: &crate::trace::Change| {
        change.kind == ChangeKind::Modify && trace.kind(change.entity) == Kind::Instruction
    };
    (later.run, later.before) == (rewrite.run, rewrite.after)
        && trace.changes_of(later).iter().all(is_edit)
}
