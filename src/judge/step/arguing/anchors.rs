//! Compares what both states do at one time: two anchors, or the loose lines between anchors.

use super::super::asking::{Goal, Point};
use super::super::proof::{Argument, Reliance};
use super::super::reading::{Line, Role, VALUE_ATTRIBUTES, When, Window, value_attributes};
use super::values::Claim;
use super::{Shown, Simulation, open, require};
use crate::ir::{Attribute, Opcode, Type};
use crate::trace::Id;

impl Simulation<'_, '_> {
    pub(super) fn compare_anchors(&mut self, old: &Line, new: &Line, point: Point) -> Shown {
        if old.id == new.id && !self.edit.is_changed(old.id) {
            return Ok(());
        }
        self.check_marks(new, std::slice::from_ref(old))?;
        require(
            !old.instruction().opaque && !new.instruction().opaque,
            "an instruction is not understood",
        )?;
        let is_call = old.instruction().call().is_some();
        if new.repeats(old) {
            let shown = self.trying(|this| this.compare_inputs(old, new, point));
            if shown.is_err() && !is_call && self.edit.role(old) != Role::Terminator {
                self.run_both(old, new, point)?;
            } else {
                shown?;
            }
        } else if old.opcode() == Opcode::Alloca {
            let kind = |line: &Line| {
                line.instruction().alloca().map(|it| (it.allocated.clone(), line.ty().clone()))
            };
            let is_stricter = new.instruction().align >= old.instruction().align;
            let is_same = kind(old) == kind(new)
                && new.has_operands_like(old)
                && old.instruction().flags == new.instruction().flags;
            require(is_same && is_stricter, "an alloca changes its size")?;
            self.compare_inputs(old, new, point)?;
        } else if is_call {
            self.compare_calls(old, new, point)?;
        } else {
            require(self.edit.role(old) != Role::Terminator, "a terminator changes")?;
            self.run_both(old, new, point)?;
        }
        // With the same flow, a terminator that is made anew runs exactly when the old one did.
        if self.edit.keeps_flow {
            self.round.claims.insert(Claim::Value(old.id, new.id));
        }
        Ok(())
    }

    fn run_both(&mut self, old: &Line, new: &Line, point: Point) -> Shown {
        let result = (*old.ty() != Type::Void).then(|| ([old.id, new.id], old.ty()));
        self.ask(&Goal::Lines(&Window([vec![old.id], vec![new.id]]), result), point, &[])
    }

    fn compare_calls(&mut self, old: &Line, new: &Line, point: Point) -> Shown {
        let (Some(first), Some(second)) = (old.instruction().call(), new.instruction().call())
        else {
            return open("a call changes");
        };
        let others = |attributes: &[Attribute]| {
            let others =
                attributes.iter().filter(|it| !VALUE_ATTRIBUTES.contains(&it.name.as_str()));
            others.map(|it| it.text.clone()).collect::<Vec<_>>()
        };
        let pairs = || old.arguments().zip(new.arguments());
        // Beside `byval`, an alignment is part of how the argument is passed.
        let is_passed_alike = |old: &[Attribute], new: &[Attribute]| {
            others(old) == others(new) && (old == new || old.iter().all(|it| it.name != "byval"))
        };
        let is_alike = first.function_type == second.function_type
            && first.calling_convention == second.calling_convention
            && first.bundles == second.bundles
            && new.has_operands_like(old)
            && (second.tail == first.tail || second.tail.is_none() && first.tail == Some("tail"))
            && (old.settings().eq(new.settings()) || self.only_gains_nounwind(old, new))
            && others(first.return_attributes) == others(second.return_attributes)
            && pairs().all(|(old, new)| old.1 == new.1 && is_passed_alike(old.2, new.2));
        require(is_alike, "a call gains a mark or an attribute that is not modelled")?;

        let keeps_result =
            second.return_attributes.iter().all(|it| first.return_attributes.contains(it))
                && old.instruction().flags == new.instruction().flags
                && new.marks().all(|(kind, node)| old.mark(kind) == Some(node));
        let by_argument = |this: &mut Self| {
            require(keeps_result, "a call's result changes")?;
            for ((old, ty, before), (new, _, after)) in pairs() {
                if after.iter().all(|it| before.contains(it)) {
                    this.refines([old, new], ty, point)?;
                } else {
                    let attributes = [before, after].map(|it| value_attributes(it.iter()));
                    this.ask(&Goal::Argument([old, new], ty, attributes), point, &[])?;
                }
            }
            let mut rest = old.inputs().zip(new.inputs()).skip(first.arguments.len());
            rest.try_for_each(|((old, ty), (new, _))| this.refines([old, new], ty, point))
        };
        // What an intrinsic or a library function does may itself be the ground for an attribute.
        let gains = |name: &str| {
            pairs().any(|(old, new)| new.2.find(name) != old.2.find(name) && new.2.has(name))
        };
        if keeps_result && !gains("noundef") && !gains("dereferenceable") {
            let shown = self.trying(by_argument);
            let is_declared = old
                .callee()
                .and_then(|it| self.edit.header(it))
                .is_some_and(|it| !it.is_definition);
            if shown.is_ok() || !is_declared || !old.settings().eq(new.settings()) {
                return shown;
            }
        }
        self.run_both(old, new, point)
    }

    /// Unwinding through a plain call leaves the function, which may have promised not to unwind.
    fn only_gains_nounwind(&self, old: &Line, new: &Line) -> bool {
        let edit = &self.edit;
        let attributes = |operands: &[Id]| {
            edit.group_among(operands).map_or(Vec::new(), |it| it.attributes.clone())
        };
        let others = |line: &Line| {
            Vec::from_iter(attributes(line.operands).into_iter().filter(|it| it.text != "nounwind"))
        };
        let has_only_group =
            |line: &Line| line.settings().all(|id| edit.group_among(&[id]).is_some());
        new.opcode() == Opcode::Call
            && has_only_group(old)
            && has_only_group(new)
            && others(old) == others(new)
            && attributes(edit.views[When::Before].content(edit.function).operands)
                .iter()
                .any(|it| it.text == "nounwind")
    }

    /// Questions hold no bodies, so they cannot show what stands in for a call.
    pub(super) fn check_kept_calls(&self, lost: &[Id]) -> Shown {
        let is_kept = |&id: &Id| {
            let line = self.edit.line(id, When::Before);
            let callee = line.callee().and_then(|callee| self.edit.header(callee));
            !callee.is_some_and(|it| it.is_definition)
                || self.edit.role(&line) != Role::Effect && !self.edit.replaced.contains(&id)
        };
        require(lost.iter().all(is_kept), "it inlines or replaces a call")
    }

    /// Whether the old code may lose a line, whatever else happens.
    pub(super) fn may_drop(&mut self, line: &Line) -> bool {
        if self.edit.role(line) != Role::Effect {
            let is_call = line.instruction().call().is_some() && !self.edit.calls(line, "llvm.");
            if is_call && !self.edit.is_common(line.id) {
                self.relies_on(Reliance::Idle(line.id));
            }
            true
        } else if let Some(alloca) = self.edit.unread_target(line) {
            let is_load = |id: Id| self.edit.views[When::Before].opcode(id) == Opcode::Load;
            let is_promoted = self.edit.users(alloca, When::Before).any(is_load);
            if !is_promoted {
                self.round.proof.rests_on(Argument::Unread, alloca);
            }
            true
        } else {
            let is_unused = self.is_unused_scope(line);
            if is_unused {
                self.round.proof.rests_on(Argument::UnusedScope, line.id);
            }
            is_unused
        }
    }

    pub(super) fn compare_loose_lines(&mut self, lines: [Vec<Id>; 2], point: Point) -> Shown {
        let is_new_alloca = |&id: &Id| {
            self.edit.views[When::After].opcode(id) == Opcode::Alloca
                && self.edit.users(id, When::After).next().is_some()
        };
        require(!lines[When::After].iter().any(is_new_alloca), "it moves data to a new alloca")?;
        let [mut old, new] = When::BOTH.map(|when| {
            let lines = lines[when].iter().map(|&id| self.edit.line(id, when));
            Vec::from_iter(lines.filter(|line| self.edit.role(line) != Role::Fresh))
        });
        let mut loses_effect = false;
        for line in &old {
            loses_effect |= !self.may_drop(line);
        }
        if !loses_effect && new.iter().all(|line| self.round.safe.contains(&line.id)) {
            return Ok(());
        }
        old.retain(|line| !self.is_unused_scope(line));
        // Such questions are slow, and are nearly always refuted, since the reason lies elsewhere.
        let is_effect = |line: &Line| self.edit.role(line) == Role::Effect;
        let may_be_idle = |line: &Line| match line.opcode() {
            Opcode::Store => line.operand(0).is_some_and(|it| old.iter().any(|load| load.id == it)),
            _ => line
                .arguments()
                .nth(2)
                .is_some_and(|(size, ..)| self.edit.constant(size) == Some("0")),
        };
        let is_replaced = !loses_effect || new.iter().any(is_effect) || old.iter().any(may_be_idle);
        require(is_replaced, "it drops an effect for a reason that lies elsewhere")?;
        let is_on_both_sides = |line: &Line| {
            let pointers = line.inputs().filter(|(_, ty)| matches!(ty, Type::Ptr(_)));
            let mut objects = pointers.filter_map(|(id, _)| self.edit.object_of(id, When::After));
            objects.all(|id| {
                self.edit.is_common(id) || self.edit.views[When::After].opcode(id) != Opcode::Alloca
            })
        };
        let kept =
            old.iter().filter(|line| is_effect(line) && self.edit.unread_target(line).is_none());
        require(kept.chain(&new).all(is_on_both_sides), "it moves data to a new alloca")?;
        for line in
            new.iter().filter(|line| !self.edit.is_common(line.id) || *line.ty() == Type::Void)
        {
            let is_known = line.instruction().call().is_none() || self.edit.calls(line, "llvm.");
            require(is_known, "it makes a new call")?;
            let does_its_work =
                |old: &&Line| old.opcode() == line.opcode() || old.opcode() == Opcode::Call;
            let sources: Vec<Line> = old.iter().filter(does_its_work).cloned().collect();
            self.check_marks(line, &sources)?;
        }
        let window =
            self.edit.window([old, new].map(|lines| lines.iter().map(|it| it.id).collect()));
        self.ask(&Goal::Lines(&window, None), point, &[])
    }
}
