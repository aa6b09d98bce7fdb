//! Lines that both states have, in different places.

use super::super::proof::Argument;
use super::super::reading::{Line, Place, Role, When};
use super::values::Induction;
use super::{Shown, Simulation, open, require};
use crate::ir::Type;
use crate::trace::Id;

impl Simulation<'_, '_> {
    pub(super) fn check_moves(&mut self) -> Shown {
        let edit = &self.edit;
        let is_loose = |&id: &Id| {
            let role = || edit.role(&edit.line(id, When::After));
            edit.is_common(id)
                && edit.is_moved(id)
                && role() != Role::Phi
                && !edit.is_anchor(id, role())
        };
        let moved: Vec<Id> = edit.touched.iter().copied().filter(is_loose).collect();
        self.edit.displaced.extend(&moved);
        for id in moved {
            if let [Some(old), Some(new)] = When::BOTH.map(|when| self.edit.definition(id, when))
                && self.edit.keeps_flow
                && self.runs(id, When::After)
            {
                self.check_move(old, new)?;
                self.round.proof.rests_on(Argument::Moved, id);
            }
        }
        Ok(())
    }

    /// What is not found safe here is left to the question about its new window.
    fn check_move(&mut self, (old, from): (Line, Place), (new, to): (Line, Place)) -> Shown {
        let is_same = new.repeats(&old)
            && old
                .inputs()
                .zip(new.inputs())
                .all(|(old, new)| old == new && self.edit.agrees(old.0));
        let is_sunk = self.edit.flows[When::Before].precedes(from, to);
        let is_certain = || self.edit.certain_from(to).any(|(_, place)| place == from);
        let is_safe = is_same && (is_sunk || is_certain());
        match [&old, &new].map(|line| self.edit.role(line)) {
            [Role::Pure | Role::Trapping, Role::Pure | Role::Trapping] => {}
            _ if old.is_plain_load() && new.is_plain_load() => {
                self.check_marks(&new, std::slice::from_ref(&old))?;
                // Such a tag speaks only of the runs in which the old code reached the load.
                let keeps_promise = new.marks().any(|(kind, _)| kind.starts_with("invariant"));
                require(
                    is_safe || !keeps_promise,
                    "a load takes its metadata to where it may not hold",
                )?;
                if is_sunk {
                    require(is_same && self.keeps_effects(), "a load changes as it moves")?;
                    self.check_sunk_load(&old, to)?;
                } else {
                    require(self.is_ready(old.id, from), "a load moves to another path")?;
                    let mut induction = Induction::default();
                    self.follow_load(&old, from, old.id, &mut induction)?;
                    self.conclude(induction, old.ty())?;
                }
            }
            _ if *old.ty() == Type::Void => return Ok(()),
            _ => return open("it moves a call, an alloca or a `freeze`"),
        }
        if is_safe {
            self.round.safe.insert(old.id);
        }
        Ok(())
    }
}
