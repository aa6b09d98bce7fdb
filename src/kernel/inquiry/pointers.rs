//! Why the kernel does not trust a pointer: one that may be null, or into a packet or the context.

use super::{Inquiry, moved_by_back_end};
use crate::ir::Opcode;
use crate::kernel::{Cause, path};
use crate::query::guards::{self, Check, Fate};
use crate::query::lineage::{birth, death, users};
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Step};

impl Inquiry<'_> {
    /// Where a pointer is known to be null, the kernel calls it a scalar.
    pub(super) fn null(&self, is_scalar: bool) -> Cause {
        if let Some(cause) = self.lost(|guard| guard.check.is_of_null() && !is_scalar) {
            return cause;
        }
        let of_packet = self.kept.iter().find(|it| it.orders_pointers());
        if let Some((check, helper)) =
            of_packet.zip(path::packet_mover(self.refusal)).filter(|_| is_scalar)
        {
            return Cause::Stale { check: check.id, helper: helper.to_owned() };
        }
        let is_own = |check: &&Check| check.is_of_null();
        let around = guards::around(&Snapshots::default(), self.view, self.access);
        let kept = self.kept.iter().filter(is_own).find(|check| around.contains(&check.id));
        let late =
            self.lost.iter().filter(|guard| !guard.precedes).map(|guard| &guard.check).find(is_own);
        match (kept, late) {
            _ if is_scalar && self.is_number_or_loaded() => Cause::Unchecked,
            (Some(check), _) => match moved_by_back_end(self.view.trace, self.built.machine) {
                Some(step) => Cause::Hoisted { check: check.id, step },
                None => Cause::Unseen(check.id),
            },
            _ if let Some(check) = self.kept.iter().find(is_own) => Cause::Loose(check.id),
            (_, Some(check)) => Cause::Late(check.id),
            _ if is_scalar || !self.sources.is_whole() => Cause::Unknown,
            _ if let Some(check) = self.reread(Check::is_of_null) => Cause::Reread(check),
            _ => Cause::Unchecked,
        }
    }

    /// Whether the address comes from nothing that the kernel could take for a pointer that was checked.
    fn is_number_or_loaded(&self) -> bool {
        let view = self.view;
        let live = || self.sources.values().filter(|&id| view.parent(id).is_some());
        let is_lookup = |id| {
            view.opcode(id) == Opcode::Call
                && view.template(id).contains(" ptr \u{fffc}(")
                && view.callee(id).is_none()
        };
        live().any(|id| matches!(view.opcode(id), Opcode::IntToPtr | Opcode::Load))
            && !live().any(is_lookup)
    }

    pub(super) fn packet(&self) -> Cause {
        let end = self
            .refusal
            .number("off")
            .zip(self.refusal.number("size"))
            .map(|(off, size)| off + size);
        // A check at a constant offset says nothing of an access at a variable one.
        let is_variable = self.refusal.number("id").is_some_and(|id| id != 0);
        let is_bound = |check: &Check| {
            let is_of_end = !check.is_equality() && !check.is_mask() && check.limit.is_none();
            is_of_end && (!is_variable || !check.is_of_pointers || check.has_variable_offset)
        };
        let covers =
            |check: &Check| check.offset.zip(end).is_none_or(|(offset, end)| offset >= end);
        if let Some(cause) = self.lost(|guard| {
            is_bound(&guard.check) && covers(&guard.check) && guard.fate != Fate::Moved
        }) {
            return cause;
        }
        let kept = self.kept.iter().filter(|check| is_bound(check));
        match kept.min_by_key(|it| (self.sources.distance(it.on), std::cmp::Reverse(it.offset))) {
            Some(check) if self.refusal.number("r").is_some_and(|range| range > 0) => {
                Cause::Loose(check.id)
            }
            Some(check)
                if self.refusal.number("id") == Some(0)
                    || covers(check) && check.offset.is_some() =>
            {
                Cause::Unseen(check.id)
            }
            _ if let Some(cause) = self.stale() => cause,
            _ if self.sources.is_whole() => Cause::Unchecked,
            _ => Cause::Unknown,
        }
    }

    /// The packet was checked through a pointer from before a helper moved it, and not again.
    fn stale(&self) -> Option<Cause> {
        let helper = path::packet_mover(self.refusal).filter(|_| path::is_fresh(self.refusal))?;
        let around = guards::around(&Snapshots::default(), self.view, self.access);
        let mut checks = around.into_iter().map(|id| Check::plain(self.view, id, id));
        let check = checks.find(|it| it.orders_pointers())?;
        Some(Cause::Stale { check: check.id, helper: helper.to_owned() })
    }

    /// The back end tests two pointers for null by `or`, once a pass has made one condition of both.
    pub(super) fn arithmetic(&self) -> Cause {
        let view = self.view;
        let is_null_check = |&id: &Id| {
            let check = Check::plain(view, id, id);
            view.opcode(id) == Opcode::ICmp && check.is_of_pointers && check.limit == Some(0)
        };
        let joined = [self.access].into_iter().chain(users(view, self.access)).find_map(|line| {
            let mut checks = view.content(line).operands.iter().copied().filter(is_null_check);
            Some((line, checks.nth(1)?))
        });
        let first_step = |line: Id| {
            let mut alike = self.ancestors(line);
            alike.retain(|&(id, _)| view.opcode(id) != Opcode::Phi);
            alike.into_iter().map(|(_, step)| step).min().flatten()
        };
        match joined.and_then(|(line, check)| Some((check, first_step(line)?))) {
            Some((check, step)) => Cause::Combined { check, step },
            None if joined.is_none()
                && view.opcode(self.access) != Opcode::ICmp
                && first_step(self.access).is_none() =>
            {
                Cause::Unchecked
            }
            None => Cause::Unknown,
        }
    }

    pub(super) fn context(&self) -> Cause {
        let (view, trace) = (self.view, self.view.trace);
        let choices = self
            .sources
            .values()
            .filter(|&id| matches!(view.opcode(id), Opcode::Phi | Opcode::Select));
        let mut births: Vec<Step> =
            choices.filter_map(|id| trace.step_of(birth(trace, id)?)).collect();
        births.sort();
        for &step in &births {
            let rewrite = &trace.rewrites()[step];
            let is_access = |&id: &Id| {
                view.opcode(id) == view.opcode(self.access)
                    && trace.at(rewrite.before).parent(id).is_some()
                    && (self.sources.accesses().contains(&id) || death(trace, id).is_some())
            };
            let mut accesses: Vec<Id> =
                trace.changes_of(rewrite).iter().map(|it| it.entity).filter(is_access).collect();
            accesses.sort();
            accesses.dedup();
            let is_ours = trace
                .changes_of(rewrite)
                .iter()
                .any(|it| self.sources.accesses().contains(&it.entity));
            // SROA makes a phi of what the source chose, and erases the loads of its variable.
            if accesses.len() > 1 && is_ours && !trace.pass(rewrite).contains("SROA") {
                return Cause::Joined { step, accesses };
            }
        }
        let is_variable = |id: Id| view.parent(id).is_some() && guards::is_variable(view, id);
        let is_relocated = self.sources.values().any(|id| view.line(id).contains("@\"llvm."));
        let is_passed_on = |id: Id| {
            view.opcode(id) == Opcode::GetElementPtr
                && view.parent(id).is_some()
                && trace.function_of(id) != trace.function_of(self.access)
        };
        match self.sources.values().any(|id| is_variable(id) || is_passed_on(id)) && !is_relocated {
            true => Cause::Unchecked,
            false => Cause::Unknown,
        }
    }
}
