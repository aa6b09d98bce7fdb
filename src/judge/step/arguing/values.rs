//! Shows that a new value refines an old one, by their shapes where possible and else by a question.

use rustc_hash::FxHashSet;

use super::super::asking::{Goal, Point};
use super::super::proof::{Argument, Reliance};
use super::super::reading::{Line, Place, Role, When, Window};
use super::contents::Contents;
use super::{Shown, Simulation, Stuck, open, require};
use crate::ir::{Opcode, Type};
use crate::trace::Id;

/// How deeply two expressions are compared without a question.
const CONGRUENCE_DEPTH: u8 = 3;

/// Claims may rest on one another in a circle, since each rests only on earlier moments of the run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Claim {
    /// The second refines the first, wherever both exist.
    Value(Id, Id),
    Contents(Contents),
    /// A new value is never poison, so it refines `undef`.
    Defined(Id),
}

/// The claims that are taken as true while their grounds are checked.
#[derive(Default)]
pub struct Induction {
    assumed: FxHashSet<Claim>,
    pending: Vec<(Claim, Point)>,
}

impl Induction {
    pub fn need(&mut self, claim: Claim, point: Point) {
        self.pending.push((claim, point));
    }
}

impl Simulation<'_, '_> {
    pub(super) fn refines(&mut self, values: [Id; 2], ty: &Type, point: Point) -> Shown {
        let [old, new] = values;
        if self.is_evident(old, new) {
            return Ok(());
        }
        let claim = Claim::Value(old, new);
        if self.has_rule(old, new) && self.trying(|this| this.induct(claim, ty, point)).is_ok() {
            return Ok(());
        }
        self.ask_value(values, ty, point)
    }

    fn is_evident(&mut self, old: Id, new: Id) -> bool {
        if old == new && self.edit.agrees(old)
            || self.round.claims.contains(&Claim::Value(old, new))
        {
            return true;
        }
        let argument = match self.edit.constant(old) {
            Some("poison") => Argument::Undefined,
            _ if self.are_congruent(old, new, CONGRUENCE_DEPTH) => Argument::SameOperation,
            _ => return false,
        };
        self.round.proof.rests_on(argument, old);
        true
    }

    fn are_congruent(&self, old: Id, new: Id, depth: u8) -> bool {
        let edit = &self.edit;
        if old == new && edit.agrees(old) {
            return true;
        }
        let lines = edit.definition(old, When::Before).zip(edit.definition(new, When::After));
        lines.is_some_and(|((old, _), (new, _))| {
            let mut operands = old.inputs().zip(new.inputs());
            depth > 0
                && matches!(edit.role(&old), Role::Pure | Role::Trapping)
                && new.repeats(&old)
                && operands.all(|((old, _), (new, _))| self.are_congruent(old, new, depth - 1))
        })
    }

    fn ask_value(&mut self, values: [Id; 2], ty: &Type, point: Point) -> Shown {
        let [old, new] = values;
        let Some((line, place)) = self.edit.definition(old, When::Before) else {
            return self.ask(&Goal::Value(values, ty), point, &[]);
        };
        // What holds where the old value is made holds at all its uses.
        let choices = self.choices_in(place, new);
        let is_replaced = !self.edit.is_shared(old) || self.edit.replaced.contains(&old);
        let is_read =
            line.is_plain_load() && self.edit.is_shared(old) && self.edit.constant(new).is_some();
        let window = Window([vec![old], Vec::new()]);
        let goal = if is_read && is_replaced {
            Goal::Lines(&window, Some((values, ty)))
        } else {
            Goal::Value(values, ty)
        };
        // Only on an edge is more known at a use that can have been the reason.
        let is_input = point.towards.is_some();
        if is_replaced {
            match self.ask(&goal, Point::at(place), &choices) {
                Ok(()) => {
                    self.round.claims.insert(Claim::Value(old, new));
                    return Ok(());
                }
                Err(stuck)
                    if !is_input
                        && (self.edit.replaced.contains(&old)
                            || place.block == point.place.block) =>
                {
                    return Err(stuck);
                }
                Err(_) => {}
            }
        }
        self.ask(&goal, point, &[])
    }

    /// The erased `freeze`s that may choose whatever makes `new` right. Each chooses once.
    fn choices_in(&self, place: Place, new: Id) -> Vec<Id> {
        let edit = &self.edit;
        let is_fixed = edit
            .place(new, When::After)
            .is_none_or(|it| edit.flows[When::Before].dominates(it.block, place.block));
        let is_free = |&id: &Id| {
            edit.views[When::Before].opcode(id) == Opcode::Freeze
                && !edit.is_common(id)
                && edit.place(id, When::Before).is_some_and(|it| it.block == place.block)
                && !self.round.chosen.contains(&id)
        };
        edit.touched
            .iter()
            .copied()
            .filter(|id| edit.keeps_flow && is_fixed && is_free(id))
            .collect()
    }

    pub(super) fn induct(&mut self, claim: Claim, ty: &Type, point: Point) -> Shown {
        self.conclude(Induction { pending: vec![(claim, point)], ..Induction::default() }, ty)
    }

    /// All the values of one induction have one type.
    pub(super) fn conclude(&mut self, mut induction: Induction, ty: &Type) -> Shown {
        while let Some((claim, point)) = induction.pending.pop() {
            if self.round.claims.contains(&claim) || induction.assumed.contains(&claim) {
                continue;
            }
            match claim {
                Claim::Value(old, new) if self.is_evident(old, new) => continue,
                Claim::Value(old, new) if !self.has_rule(old, new) => {
                    self.ask_value([old, new], ty, point)?;
                    continue;
                }
                Claim::Value(old, new) => self.apply_rule(old, new, point, &mut induction)?,
                Claim::Contents(contents) => {
                    self.follow_contents(contents, point.place, &mut induction)?
                }
                Claim::Defined(value) => self.follow_definedness(value, point, &mut induction)?,
            }
            induction.assumed.insert(claim);
        }
        self.round.claims.extend(induction.assumed);
        Ok(())
    }

    fn has_rule(&self, old: Id, new: Id) -> bool {
        let is_load =
            self.edit.definition(old, When::Before).is_some_and(|(it, _)| it.is_plain_load());
        self.edit.constant(old) == Some("undef")
            || is_load && self.edit.keeps_flow
            || self.merge_of(old, new).is_some()
    }

    /// The block at whose entrance the two values can be compared edge by edge, and their phis in it.
    fn merge_of(&self, old: Id, new: Id) -> Option<(Id, [Option<Line<'_>>; 2])> {
        let (edit, values) = (&self.edit, [old, new]);
        let comparable = |when: When| when == When::Before || edit.keeps_flow;
        let lines = When::BOTH.map(|when| edit.definition(values[when], when));
        let is_phi = |when: When, block: Id| {
            lines[when].as_ref().is_some_and(|(line, place)| {
                line.opcode() == Opcode::Phi && place.block == block && comparable(when)
            })
        };
        let is_earlier = |when: When, block: Id| {
            let place =
                edit.place(values[when], if comparable(when) { when } else { When::Before });
            (comparable(when) || edit.is_shared(new))
                && place.is_none_or(|it| {
                    it.block != block && edit.flows[When::Before].dominates(it.block, block)
                })
        };
        let block = lines.iter().flatten().map(|(_, place)| place.block).find(|&block| {
            When::BOTH.iter().any(|&when| is_phi(when, block))
                && When::BOTH.iter().all(|&when| is_phi(when, block) || is_earlier(when, block))
        })?;
        Some((
            block,
            When::BOTH.map(|when| is_phi(when, block).then(|| edit.line(values[when], when))),
        ))
    }

    fn apply_rule(&mut self, old: Id, new: Id, point: Point, induction: &mut Induction) -> Shown {
        if self.edit.constant(old).is_some_and(|text| text == "undef") {
            induction.need(Claim::Defined(new), point);
            return Ok(());
        }
        let load = self.edit.definition(old, When::Before).filter(|(it, _)| it.is_plain_load());
        if let Some((load, place)) = load.filter(|_| self.edit.keeps_flow)
            && self.is_ready(new, place)
        {
            return self.follow_load(&load, place, new, induction);
        }
        let Some((block, phis)) = self.merge_of(old, new) else {
            return open("a load gives way to a value that is made later");
        };
        require(
            phis[When::After].as_ref().is_none_or(|new| has_no_new_flags(new, phis[0].as_ref())),
            "a phi gains a flag",
        )?;
        let mut unset = Vec::new();
        for from in self.edit.flows[When::Before].predecessors(block) {
            let input = |when: When, value: Id| {
                phis[when].as_ref().map_or(Some(value), |phi| phi.incoming(from))
            };
            let holder = old;
            let Some((old, new)) = input(When::Before, old).zip(input(When::After, new)) else {
                return open("a phi lacks an input");
            };
            let view = self.edit.views[When::Before];
            if view.is_undefined(old) && !view.is_undefined(new) {
                unset.push(Reliance::Unset { holder, from: Some(from) });
            }
            induction.need(Claim::Value(old, new), Point::on_edge(from, block));
        }
        drop(phis);
        unset.into_iter().for_each(|it| self.relies_on(it));
        self.round.proof.rests_on(Argument::SameInputs, old);
        Ok(())
    }

    /// Whether the new code has made `value` by the time that the old code reaches `place`.
    pub(super) fn is_ready(&self, value: Id, place: Place) -> bool {
        self.edit.definition(value, When::After).is_none_or(|(line, made)| {
            self.edit.flows[When::Before].precedes(made, place)
                || line.opcode() == Opcode::Phi && made.block == place.block
        })
    }

    fn follow_definedness(&mut self, value: Id, point: Point, induction: &mut Induction) -> Shown {
        const REASON: &str = "`undef` gives way to a value that may be poison";
        let edit = &self.edit;
        // LLVM takes this step whether or not the value may be poison, so it explains a rewrite.
        if self.oracle.is_lenient {
            return Ok(());
        }
        if let Some(text) = edit.constant(value) {
            return require(!text.contains("poison") && !text.contains('('), REASON);
        }
        if edit.is_shared(value) && edit.promises(value).contains("noundef") {
            return Ok(());
        }
        let Some((line, place)) = edit.definition(value, When::After) else {
            return require(edit.header(value).is_some() || edit.variable(value).is_some(), REASON);
        };
        match line.opcode() {
            Opcode::Freeze | Opcode::Alloca => {}
            Opcode::Phi if line.instruction().flags.is_empty() => {
                let inputs =
                    line.pairs().filter(|&(_, from)| edit.flows[When::After].is_reachable(from));
                inputs
                    .for_each(|(input, _)| induction.need(Claim::Defined(input), Point::at(place)));
            }
            Opcode::ZExt
            | Opcode::SExt
            | Opcode::Trunc
            | Opcode::ICmp
            | Opcode::Select
            | Opcode::Add
            | Opcode::Sub
            | Opcode::And
            | Opcode::Or
            | Opcode::Xor
            | Opcode::GetElementPtr
            | Opcode::PtrToInt
            | Opcode::IntToPtr => {
                let flags = &line.instruction().flags;
                require(flags.len() == usize::from(line.opcode() == Opcode::ICmp), REASON)?;
                line.inputs().for_each(|(input, _)| induction.need(Claim::Defined(input), point));
            }
            _ => return open(REASON),
        }
        Ok(())
    }

    /// A value that is rewired along with all its users need not stay what it was.
    pub(super) fn find_rewired(&mut self, lines: &[Id]) -> Shown {
        let edit = &self.edit;
        let is_rewired = |&id: &Id| {
            edit.agrees(id)
                && self.is_unanchored(id)
                && edit.is_changed(id)
                && !self.only_follows(id)
                && edit.users(id, When::After).all(|user| edit.is_touched(user))
        };
        let rewired: Vec<Id> = lines.iter().copied().filter(is_rewired).collect();
        self.edit.divergent.extend(&rewired);
        if rewired.is_empty() { Ok(()) } else { Err(Stuck::Again) }
    }

    /// Whether a line differs only in operands of which all uses were replaced.
    fn only_follows(&self, id: Id) -> bool {
        let [old, new] = When::BOTH.map(|when| self.edit.line(id, when));
        let follows = |((old, _), (new, _))| {
            old == new && self.edit.agrees(old) || self.edit.replaced.contains(&old)
        };
        new.repeats(&old) && old.inputs().zip(new.inputs()).all(follows)
    }

    /// Shows that a changed line that is no anchor still has its value.
    pub(super) fn check_definition(&mut self, id: Id) -> Shown {
        let [Some((old, place)), Some((new, _))] =
            When::BOTH.map(|when| self.edit.definition(id, when))
        else {
            return Ok(());
        };
        if !When::BOTH.iter().all(|&when| self.runs(id, when)) {
            return Ok(());
        }
        self.check_marks(&new, std::slice::from_ref(&old))?;
        let point = Point::at(place);
        if self.only_follows(id) {
            return self.compare_inputs(&old, &new, point);
        }
        let ty = self.edit.module().result_type(new.instruction());
        let Err(stuck) = self.ask(&Goal::Definition(id, &ty), point, &[]) else { return Ok(()) };
        if new.repeats(&old) && self.trying(|this| this.compare_inputs(&old, &new, point)).is_ok() {
            return Ok(());
        }
        // Its users may not care about the bits that differ. A new flag seldom goes unseen.
        let has_other_input = old
            .inputs()
            .zip(new.inputs())
            .any(|((old, _), (new, _))| old != new || !self.edit.agrees(old));
        if has_other_input && self.refutations < super::REFUTATION_LIMIT {
            self.diverge(id)
        } else {
            Err(stuck)
        }
    }

    pub(super) fn compare_inputs(&mut self, old: &Line, new: &Line, point: Point) -> Shown {
        let mut inputs = old.inputs().zip(new.inputs());
        inputs.try_for_each(|((old, ty), (new, _))| self.refines([old, new], ty, point))
    }
}

pub fn has_no_new_flags(new: &Line, old: Option<&Line>) -> bool {
    new.instruction()
        .flags
        .iter()
        .all(|flag| old.is_some_and(|old| old.instruction().has_flag(flag)))
}
