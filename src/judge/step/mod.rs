//! Proves one step of a trace by small questions, as `docs/internals/questions.md` describes.

mod arguing;
mod asking;
mod proof;
mod reading;
#[cfg(test)]
mod tests;

pub use asking::{Bound, Given, Hint, Limit, Method, Part, Question, Reply, Statement, decide};
pub use proof::{Barrier, Lemma, Proof, Reliance};
pub use reading::VALUE_ATTRIBUTES;

use super::refine::Prover;
use crate::ir::Opcode;
use crate::query::folds::Fold;
use crate::trace::{ChangeKind, Kind, Moment, Rewrite, Step, Trace};
use arguing::Simulation;
use asking::{Oracle, Point};
use reading::{Edit, Memo, When};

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
    /// It looks further, notes what it relies on, and tests what it cannot prove.
    pub fn lenient() -> StepProver {
        let mut lenient = StepProver::default();
        lenient.oracle.is_lenient = true;
        lenient
    }

    /// Proves only that a comparison has its answer, in the function as it is at `moment`.
    /// Arguments and callees also have the attributes that they have at `hindsight`.
    pub fn prove_fold(
        &mut self,
        trace: &Trace,
        fold: Fold,
        moment: Moment,
        hindsight: Option<Moment>,
        prover: &mut Prover,
    ) -> Attempt {
        let Some((mut edit, point)) = site_of(trace, fold, moment, &self.memo) else {
            let reason = "the function is half edited at that moment".to_owned();
            return Attempt::Open { reason, hints: Vec::new() };
        };
        edit.hindsight = hindsight.map(|moment| trace.at(moment));
        let ty = edit.line(fold.comparison, When::Before).ty().clone();
        let simulation = Simulation::new(edit, &mut self.oracle, prover);
        simulation.attempt_constant([fold.comparison, fold.answer], &ty, point)
    }

    /// Whether no path leads to where a comparison gets its answer.
    pub fn is_unreached(&self, trace: &Trace, fold: Fold, moment: Moment) -> bool {
        site_of(trace, fold, moment, &self.memo)
            .is_some_and(|(edit, point)| !edit.flows[When::Before].is_reachable(point.place.block))
    }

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

fn site_of<'t>(
    trace: &'t Trace,
    fold: Fold,
    moment: Moment,
    memo: &'t Memo,
) -> Option<(Edit<'t>, Point)> {
    let edit = Edit::of(trace, [moment; 2], trace.function_of(fold.comparison)?, memo).ok()?;
    let (user, index) = fold.only_use.unwrap_or((fold.comparison, 0));
    let (line, place) =
        edit.place(fold.comparison, When::Before).and(edit.definition(user, When::Before))?;
    let point = match line.opcode() {
        Opcode::Phi => Point::on_edge(*line.operands.get(index + 1)?, place.block),
        _ => Point::at(place),
    };
    Some((edit, point))
}

/// Whether `later` only edits lines in place, as a pass does to drop a flag that no longer holds.
fn may_mend(trace: &Trace, rewrite: &Rewrite, later: &Rewrite) -> bool {
    let is_edit = |change: &crate::trace::Change| {
        change.kind == ChangeKind::Modify && trace.kind(change.entity) == Kind::Instruction
    };
    (later.run, later.before) == (rewrite.run, rewrite.after)
        && !trace.is_machine_step(later)
        && trace.changes_of(later).iter().all(is_edit)
}
