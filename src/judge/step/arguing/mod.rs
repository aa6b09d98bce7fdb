//! Shows that the new state keeps pace with the old one.
//!
//! The argument is an induction over the run: both states pass the same anchors in the same order,
//! and at each anchor memory and every common value that is not divergent refine the old ones.

mod alias;
mod anchors;
mod bounds;
mod contents;
mod marks;
mod moves;
mod routes;
mod values;
mod walk;

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Attempt;
use super::asking::{Bound, Goal, Hint, Oracle, Point, Reach, Reply, pose};
use super::proof::{Argument, Lemma, Proof, Reliance};
use super::reading::{Edit, Place, Role, When};
use crate::ir::{Opcode, Type};
use crate::judge::refine::Prover;
use crate::trace::Id;

/// How often the argument may start over.
const ROUND_LIMIT: usize = 12;
/// How many questions may be refuted before a step is given up.
const REFUTATION_LIMIT: usize = 10;
const HINT_LIMIT: usize = 4;

enum Stuck {
    /// The edit's divergent or displaced values have grown, so what was shown must be shown anew.
    Again,
    Open(Cow<'static, str>),
}

const UNSETTLED: &str = "no small question settles it";

type Shown<T = ()> = Result<T, Stuck>;

fn open<T>(reason: &'static str) -> Shown<T> {
    Err(Stuck::Open(reason.into()))
}

fn require(holds: bool, reason: &'static str) -> Shown {
    if holds { Ok(()) } else { open(reason) }
}

pub struct Simulation<'a, 't> {
    edit: Edit<'t>,
    oracle: &'a mut Oracle,
    prover: &'a mut Prover,
    hints: Vec<Hint>,
    refutations: usize,
    round: Round,
    places: alias::Places,
    bounds: Vec<Bound>,
    /// One for each of the bounds.
    inductions: Vec<Lemma>,
    /// The phis for which bounds were sought.
    bounded: Vec<Id>,
}

/// What one try at the argument has shown.
#[derive(Default)]
struct Round {
    proof: Proof,
    claims: FxHashSet<values::Claim>,
    /// The old `freeze`s whose choice a question has used up.
    chosen: Vec<Id>,
    /// The moved lines that are defined in their new places.
    safe: FxHashSet<Id>,
    /// The ranks of the lines that the walk must look at, ascending, for each block that has any.
    dirty: FxHashMap<Id, Vec<usize>>,
}

impl<'a, 't> Simulation<'a, 't> {
    pub fn new(edit: Edit<'t>, oracle: &'a mut Oracle, prover: &'a mut Prover) -> Self {
        let (round, places, hints, bounds, inductions, bounded) = Default::default();
        Simulation {
            edit,
            oracle,
            prover,
            hints,
            refutations: 0,
            round,
            places,
            bounds,
            inductions,
            bounded,
        }
    }

    /// Shows only that a value of the old code is a constant at `point`.
    pub fn attempt_constant(mut self, values: [Id; 2], ty: &Type, point: Point) -> Attempt {
        self.edit.displaced.insert(values[When::Before]);
        match self.ask(&Goal::Value(values, ty), point, &[]) {
            Ok(()) => self.proved(),
            Err(Stuck::Again) => Attempt::Open { reason: UNSETTLED.to_owned(), hints: self.hints },
            Err(Stuck::Open(why)) => Attempt::Open { reason: why.into_owned(), hints: self.hints },
        }
    }

    fn proved(self) -> Attempt {
        let bounds = self.bounds.into_iter().zip(self.inductions).collect();
        Attempt::Proved(Proof { bounds, ..self.round.proof })
    }

    fn relies_on(&mut self, reliance: Reliance) {
        if self.oracle.is_lenient {
            self.round.proof.reliances.push(reliance);
        }
    }

    pub fn attempt(mut self) -> Attempt {
        let mut reason = "too many values change with it".into();
        for _ in 0..ROUND_LIMIT {
            self.round = Round::default();
            match self.argue() {
                Ok(()) => return self.proved(),
                Err(Stuck::Again) => {}
                Err(Stuck::Open(why)) => {
                    reason = why;
                    break;
                }
            }
        }
        Attempt::Open { reason: reason.into_owned(), hints: self.hints }
    }

    fn argue(&mut self) -> Shown {
        let mut lines = self.edit.touched.clone();
        lines.extend(self.edit.divergent.iter().flat_map(|&id| self.edit.users(id, When::After)));
        lines.sort_unstable();
        lines.dedup();
        self.check_uses(&self.edit.touched, |id| self.edit.is_moved(id))?;
        self.check_moves()?;
        self.find_rewired(&lines)?;
        self.walk(&lines)?;
        for &id in &lines {
            if self.edit.agrees(id) && self.is_unanchored(id) && self.edit.is_changed(id) {
                self.check_definition(id)?;
            } else if self.runs(id, When::Before) && !self.edit.is_common(id) {
                self.round.proof.rests_on(Argument::Dropped, id);
            }
        }
        if self.oracle.is_lenient {
            self.note_doomed_ways();
        }
        Ok(())
    }

    /// Whether a common line is a function of its operands that the walk does not compare.
    fn is_unanchored(&self, id: Id) -> bool {
        let role = self.edit.role(&self.edit.line(id, When::After));
        matches!(role, Role::Pure | Role::Trapping) && !self.edit.is_anchor(id, role)
    }

    /// Whether a state has the line where some path leads.
    fn runs(&self, id: Id, when: When) -> bool {
        self.edit
            .place(id, when)
            .is_some_and(|place| self.edit.flows[when].is_reachable(place.block))
    }

    /// In the new state, these lines come after their operands and before their users.
    fn check_uses(&self, lines: &[Id], may_lose_users: impl Fn(Id) -> bool) -> Shown {
        let (edit, flow) = (&self.edit, &self.edit.flows[When::After]);
        let is_ready = |value: Id, at: Place| {
            !edit.is_instruction(value)
                || !flow.is_reachable(at.block)
                || edit.place(value, When::After).is_some_and(|place| flow.precedes(place, at))
        };
        let has_operands = |user: Id, only: Option<Id>| {
            let Some((line, place)) = edit.definition(user, When::After) else { return true };
            let is_fine = |value: Id, at| only.is_some_and(|it| it != value) || is_ready(value, at);
            match line.opcode() {
                Opcode::Phi => {
                    line.pairs().all(|(value, from)| is_fine(value, Place::end_of(from)))
                }
                _ => line.operands.iter().all(|&value| is_fine(value, place)),
            }
        };
        let is_sound = |&id: &Id| {
            let has_users = || edit.users(id, When::After).all(|user| has_operands(user, Some(id)));
            has_operands(id, None) && (!may_lose_users(id) || has_users())
        };
        require(lines.iter().all(is_sound), "it leaves a use that its value does not dominate")
    }

    /// Widens the question until it is proved. Only a `freeze` among `choices` may choose its value.
    fn ask(&mut self, goal: &Goal, point: Point, choices: &[Id]) -> Shown {
        let is_about_memory =
            matches!(goal, Goal::Lines(window, _) if window.0.iter().any(|it| it.len() > 1));
        let count = if is_about_memory { 3 } else { 4 + usize::from(self.oracle.is_lenient) };
        let mut reaches = Reach::ALL[..count].to_vec();
        reaches.reverse();
        let (mut asked, mut hint, mut reason) = (Vec::new(), None, Cow::from(UNSETTLED));
        while let Some(reach) = reaches.pop() {
            let is_allowed = self.refutations < REFUTATION_LIMIT;
            let posed =
                is_allowed.then(|| pose(&self.edit, goal, point, reach, choices, &self.bounds));
            let Some((mut question, chosen)) = posed.flatten() else { continue };
            let text = question.to_string();
            if asked.contains(&text) {
                if reach == Reach::Far && self.find_bounds(&question) {
                    reaches.extend([Reach::Far, Reach::Conditions]);
                }
                continue;
            }
            asked.push(text);
            match self.oracle.ask(&mut question, &self.edit, self.prover) {
                Reply::Holds(method) => {
                    let is_about_routes = matches!(goal, Goal::Routes(_, None));
                    self.round.chosen.extend(chosen);
                    self.round.proof.lemmas.push(Lemma {
                        question,
                        reach,
                        method,
                        is_about_routes,
                    });
                    return Ok(());
                }
                Reply::Refuted(values) => {
                    let origins = question.parameters.iter().map(|parameter| parameter.origin);
                    let pairs = origins.zip(values.iter());
                    hint = Some(pairs.filter_map(|(id, &it)| id.zip(it)).collect());
                    self.refutations += 1;
                    // No wider question says more of a new phi that this one left free.
                    let mut free = question.parameters.iter().filter_map(|it| it.origin);
                    if free.any(|id| self.is_new_phi(id)) {
                        self.refutations += REFUTATION_LIMIT / 2;
                        break;
                    }
                    if reach == Reach::Far && self.find_bounds(&question) {
                        reaches.extend([Reach::Far, Reach::Conditions]);
                    }
                }
                Reply::NoSolver => reason = "it needs a solver".into(),
                Reply::Undecided(why) => {
                    self.refutations += REFUTATION_LIMIT;
                    reason = why.to_string().into();
                }
            }
        }
        self.hints.extend(hint.filter(|_| self.hints.len() < HINT_LIMIT));
        Err(Stuck::Open(reason))
    }

    fn is_new_phi(&self, id: Id) -> bool {
        self.edit.views[When::After].opcode(id) == Opcode::Phi
            && self.edit.place(id, When::Before).is_none()
    }

    /// Tries one way to show something. If it fails, the proof forgets what it used.
    fn trying(&mut self, way: impl FnOnce(&mut Self) -> Shown) -> Shown {
        let lengths = (self.round.proof.arguments.len(), self.round.proof.lemmas.len());
        let (claims, reliances) = (self.round.claims.len(), self.round.proof.reliances.len());
        let shown = way(self);
        // A claim that was shown on the way stays, and so must its grounds.
        if shown.is_err() && claims == self.round.claims.len() {
            self.round.proof.arguments.truncate(lengths.0);
            self.round.proof.lemmas.truncate(lengths.1);
            self.round.proof.reliances.truncate(reliances);
        }
        shown
    }

    /// Gives up on `id` having the same value, so that its users must make up for it.
    fn diverge<T>(&mut self, id: Id) -> Shown<T> {
        self.edit.divergent.insert(id);
        Err(Stuck::Again)
    }
}
