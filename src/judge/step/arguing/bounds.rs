//! Finds what holds of a loop's phi in every round, by guessing and then proving by induction.

use super::super::asking::{Bound, Goal, Limit, Point, Question, Reach, Reply, pose};
use super::super::proof::Lemma;
use super::super::reading::{Line, Place, When};
use super::Simulation;
use crate::ir::{Opcode, Type};
use crate::trace::Id;

const PHI_LIMIT: usize = 4;
const LIMITS_PER_PHI: usize = 3;

impl Simulation<'_, '_> {
    /// Tries the loop phis that `question` names. Says whether it has learnt anything.
    pub(super) fn find_bounds(&mut self, question: &Question) -> bool {
        let known = self.bounds.len();
        let origins = question.source.iter().chain(&question.parameters).filter_map(|it| it.origin);
        for id in origins {
            let Some((phi, place)) = self.edit.definition(id, When::Before) else { continue };
            let is_new = self.bounded.len() < PHI_LIMIT && !self.bounded.contains(&id);
            let guesses = if is_new { self.guesses(&phi, place.block) } else { Vec::new() };
            self.bounded.extend((!guesses.is_empty()).then_some(id));
            for bound in guesses {
                if let Some(lemma) = self.prove_bound(&bound, place) {
                    self.bounds.push(bound);
                    self.inductions.push(lemma);
                }
            }
        }
        self.bounds.len() > known
    }

    /// It stays on one side of where it starts, or of what it is compared with.
    fn guesses(&self, phi: &Line, header: Id) -> Vec<Bound> {
        let (edit, flow) = (&self.edit, &self.edit.flows[When::Before]);
        let (later, first): (Vec<_>, Vec<_>) =
            phi.pairs().partition(|&(_, from)| flow.dominates(header, from));
        let is_scalar = matches!(phi.ty(), Type::Int(_) | Type::Ptr(0));
        if phi.opcode() != Opcode::Phi || later.is_empty() || !is_scalar {
            return Vec::new();
        }
        let is_fixed = |&id: &Id| {
            let home = edit.place(id, When::Before).map(|place| place.block);
            home.is_none_or(|home| home != header && flow.dominates(home, header))
                && !edit.views[When::Before].is_undefined(id)
        };
        let counters = Vec::from_iter(later.iter().map(|&(next, _)| next).chain([phi.id]));
        let tests = counters.iter().flat_map(|&id| edit.users(id, When::Before));
        let tests = tests.map(|id| edit.line(id, When::Before));
        let tests = tests.filter(|line| line.opcode() == Opcode::ICmp);
        let others = tests.flat_map(|line| [0, 1].map(|index| line.operand(index))).flatten();
        let mut limits = Vec::from_iter(others.filter(is_fixed));
        limits.sort_unstable();
        limits.dedup();

        let mut guesses = Vec::new();
        let mut guess = |tests: &[&'static str], limit: Limit| {
            for &test in tests {
                let bound = Bound { value: phi.id, ty: phi.ty().clone(), test, limit };
                let fits = !test.starts_with('s') || *phi.ty() != Type::Ptr(0);
                if fits && !guesses.contains(&bound) {
                    guesses.push(bound);
                }
            }
        };
        for start in first.iter().map(|&(start, _)| start).filter(is_fixed).take(2) {
            guess(&["sge", "uge", "sle", "ule"], Limit::Value(start));
        }
        guess(&["sge", "ne"], Limit::Zero);
        for limit in limits.into_iter().take(LIMITS_PER_PHI) {
            guess(&["ule", "ult", "sle", "slt", "uge", "sge", "ne"], Limit::Value(limit));
        }
        guesses
    }

    fn prove_bound(&mut self, bound: &Bound, place: Place) -> Option<Lemma> {
        let (goal, point) = (Goal::Bound(bound), Point::at(place));
        let (mut question, _) = pose(&self.edit, &goal, point, Reach::Phis, &[], &self.bounds)?;
        let method = match self.oracle.ask(&mut question, &self.edit, self.prover) {
            Reply::Holds(method) => method,
            _ => return None,
        };
        Some(Lemma { question, reach: Reach::Phis, method, is_about_routes: false })
    }
}
