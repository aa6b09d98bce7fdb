//! Finds the facts that a rewrite relied on, as `docs/internals/needs.md` describes.
//!
//! A fact is needed if the rewrite is wrong without it. That is derived from the IR, and LLVM may
//! have gone by another fact that serves as well.

mod callers;
mod example;
mod facts;
mod grounds;
mod loops;
mod need;
mod origin;
mod sketch;
mod trial;
mod weigh;

pub use need::{Kind, Need, Reasons, Standing};

use super::Solvers;
use super::refine::Prover;
use super::step::{Attempt, StepProver};
use crate::query::folds::{Fold, folds};
use crate::query::lineage::Kin;
use crate::trace::to_ir::Snapshots;
use crate::trace::{self, ChangeKind, Rewrite, Step, Trace, View};

/// Of one step, only so many decided comparisons are explained.
const MOST_FOLDS: usize = 64;

/// One for each thread, and for one trace, which may grow.
pub struct Explainer {
    prover: Prover,
    step_prover: StepProver,
    kin: Kin,
}

/// The work on one step.
struct Inquiry<'a> {
    trace: &'a Trace,
    step: Step,
    rewrite: &'a Rewrite,
    /// The state that the facts at hand are read from.
    view: View<'a>,
    prover: &'a mut Prover,
    step_prover: &'a mut StepProver,
    kin: &'a mut Kin,
    snapshots: &'a Snapshots,
    stop: &'a dyn Fn() -> bool,
    needs: Vec<Need>,
    /// Otherwise the proof at hand is about one comparison.
    is_about_whole_step: bool,
}

impl Explainer {
    pub fn new(solvers: Option<Solvers>) -> Explainer {
        let mut prover = Prover::new(solvers);
        prover.set_time_limit(super::PATIENT / 2);
        Explainer { prover, step_prover: StepProver::lenient(), kin: Kin::default() }
    }

    /// `None` if `step` is no rewrite, or once `stop` says so.
    pub fn explain(
        &mut self,
        trace: &Trace,
        step: Step,
        stop: &dyn Fn() -> bool,
    ) -> Option<Reasons> {
        let rewrite = trace.rewrite_at(step)?;
        if trace.is_machine_step(rewrite) {
            let standing = Standing::Open(super::ONLY_IR.to_owned());
            return Some(Reasons { needs: Vec::new(), standing, decided: 0, explained: 0 });
        }
        let Explainer { prover, step_prover, kin } = self;
        let (view, snapshots, needs) =
            (trace.at(rewrite.before), &Snapshots::default(), Vec::new());
        let inquiry = Inquiry {
            trace,
            step,
            rewrite,
            view,
            prover,
            step_prover,
            kin,
            snapshots,
            stop,
            needs,
            is_about_whole_step: false,
        };
        Some(inquiry.reasons()).filter(|_| !stop())
    }
}

impl Inquiry<'_> {
    fn reasons(mut self) -> Reasons {
        let folds = folds(self.trace, self.rewrite);
        let standings = Vec::from_iter(folds.iter().take(MOST_FOLDS).map(|&fold| self.fold(fold)));
        let mut explained = standings.iter().filter(|it| it.is_enough()).count();
        self.view = self.trace.at(self.rewrite.before);
        let of_folds = standings.into_iter().max();
        let standing = match of_folds
            .clone()
            .filter(|_| explained == folds.len() && self.only_decides(&folds))
        {
            Some(standing) => standing,
            None => {
                let earlier = std::mem::take(&mut self.needs);
                let standing = self.whole();
                // What explains the whole step explains its comparisons, unless it only drops them.
                if standing.is_enough() && !self.needs.is_empty() {
                    explained = folds.len();
                } else {
                    self.needs.splice(..0, earlier);
                }
                standing.max(of_folds.filter(Standing::is_enough).unwrap_or(Standing::Proved))
            }
        };
        let mut needs: Vec<Need> = Vec::new();
        for need in self.needs {
            if !needs.iter().any(|it| (it.on, &it.fact) == (need.on, &need.fact)) {
                needs.push(need);
            }
        }
        needs.sort_by_key(|need| need.kind);
        Reasons { needs, standing, decided: folds.len(), explained }
    }

    /// Whether the step only hands on the answers, and drops what is then unused.
    fn only_decides(&self, folds: &[Fold]) -> bool {
        self.trace.changes_of(self.rewrite).iter().all(|change| {
            let (id, view) = (change.entity, self.view);
            let is_decided = |id| folds.iter().any(|fold| fold.comparison == id);
            match (self.trace.kind(id), change.kind) {
                (trace::Kind::Block | trace::Kind::Function, _) => false,
                (trace::Kind::Instruction, ChangeKind::Insert | ChangeKind::Move) => false,
                (trace::Kind::Instruction, ChangeKind::Replace(by)) => {
                    is_decided(id) || view.is_undefined(by)
                }
                _ => true,
            }
        })
    }

    /// A comparison that the step itself made or edited is read as it was when it gave way.
    fn fold(&mut self, fold: Fold) -> Standing {
        let (trace, id) = (self.trace, fold.comparison);
        let mut moments = vec![self.rewrite.before, fold.change.before()];
        let [first, last] = [0, 1].map(|index| trace.at(moments[index]));
        if first.parent(id).is_none() || first.content(id) != last.content(id) {
            moments.reverse();
        }
        moments.dedup();
        let mut why = None;
        for moment in moments {
            self.view = trace.at(moment);
            match self.step_prover.prove_fold(trace, fold, moment, None, self.prover) {
                Attempt::Proved(proof) => return self.weigh_proof(&proof, Some(id)),
                Attempt::Open { reason, .. } => _ = why.get_or_insert(reason),
            }
            if (self.stop)() {
                break;
            }
        }
        self.view = first;
        // Such a pass writes down what it has learnt of arguments and results only at its end.
        let run = &trace.runs()[self.rewrite.run];
        if run.function.is_none()
            && let Attempt::Proved(proof) =
                self.step_prover.prove_fold(trace, fold, first.moment, Some(run.after), self.prover)
        {
            return self.weigh_proof(&proof, Some(id));
        }
        if let Some(standing) = self.dropped_allocation(id) {
            return standing;
        }
        if self.step_prover.is_unreached(trace, fold, first.moment) {
            self.unreached(fold.only_use.map_or(id, |(user, _)| user));
            return Standing::Proved;
        }
        Standing::Open(why.unwrap_or_default())
    }

    fn whole(&mut self) -> Standing {
        self.is_about_whole_step = true;
        if let Some(standing) = self.deleted_loop().or_else(|| self.across_calls()) {
            return standing;
        }
        match self.step_prover.prove(self.trace, self.step, self.prover) {
            Attempt::Proved(proof) => self.weigh_proof(&proof, None),
            Attempt::Open { reason, .. } => {
                self.try_each_fact();
                Standing::Open(reason)
            }
        }
    }
}
