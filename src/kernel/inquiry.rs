//! Decides why the kernel could not see that an access is safe.

use super::Cause;
use super::code::Built;
use super::log::Refusal;
use super::path;
use crate::ir::{Instruction, Opcode};
use crate::query::guards::{self, Check, Fate, Guard, Operands, Sources};
use crate::query::lineage::{Kin, birth, death};
use crate::trace::to_ir::Snapshots;
use crate::trace::{ChangeKind, Id, Step, Trace, View};
use crate::verifier::Complaint;

struct Inquiry<'a> {
    /// The final IR.
    view: View<'a>,
    refusal: &'a Refusal,
    built: &'a Built<'a>,
    access: Id,
    sources: &'a Sources,
    lost: Vec<Guard>,
    kept: Vec<Check>,
}

/// `access` is the line of the final IR that `built` came from.
pub fn find(
    trace: &Trace,
    refusal: &Refusal,
    complaint: Option<Complaint>,
    built: &Built,
    access: Id,
) -> (Sources, Cause) {
    let view = trace.at(trace.section_of(access).end());
    let argument = refusal.register().and_then(|register| register.checked_sub(1));
    let operands = match (view.opcode(access), argument, complaint) {
        (Opcode::Call, _, _) if !built.spelled().starts_with("call") => Operands::All,
        // A buffer's size is the argument after it.
        (Opcode::Call, Some(first), Some(Complaint::OutOfRange | Complaint::Packet)) => {
            Operands::Arguments(first..first + 2)
        }
        (Opcode::Call, Some(first), _) => Operands::Arguments(first..first + 1),
        _ => Operands::Address,
    };
    let sources = Sources::of(trace, &mut Kin::default(), access, operands);
    let (lost, kept) = (guards::lost(trace, &sources), guards::kept(trace, &sources));
    let inquiry = Inquiry { view, refusal, built, access, sources: &sources, lost, kept };
    let cause = match complaint {
        Some(Complaint::Unbounded) => inquiry.bounds(false),
        Some(Complaint::OutOfRange) => inquiry.bounds(true),
        Some(Complaint::Null | Complaint::Scalar) => {
            inquiry.null(complaint == Some(Complaint::Scalar))
        }
        Some(Complaint::Packet) => inquiry.packet(),
        Some(Complaint::Context) => inquiry.context(),
        _ => Cause::Unknown,
    };
    (sources, cause)
}

/// The last step that took a machine instruction to another block.
pub fn moved_by_back_end(trace: &Trace, machine: Option<Id>) -> Option<Step> {
    let id = machine?;
    let change = trace.history(id).find(|&change| {
        trace.changes()[change].kind == ChangeKind::Move
            && trace.at(change.before()).parent(id) != trace.at(change.after()).parent(id)
    });
    trace.step_of(change?)
}

impl Inquiry<'_> {
    /// Those of the best step, which is the one that took the check nearest to the access.
    fn lost(&self, is_missed: impl Fn(&Guard) -> bool) -> Option<Cause> {
        let missed = || self.lost.iter().filter(|guard| guard.precedes && is_missed(guard));
        let step = missed()
            .min_by_key(|it| (self.sources.distance(it.check.on), std::cmp::Reverse(it.step)))?
            .step;
        Some(Cause::Lost(
            self.lost
                .iter()
                .filter(|it| it.step == step && (is_missed(it) || it.fate == Fate::Merged))
                .cloned()
                .collect(),
        ))
    }

    /// `has_range` if the kernel knows bounds, and they are too wide.
    fn bounds(&self, has_range: bool) -> Cause {
        let is_bound = |check: &Check| {
            !check.is_of_pointers && (!check.is_equality() || self.is_zero_size(check))
        };
        let kept = || self.kept.iter().filter(|check| is_bound(check));
        // The kernel has learnt as much from another check, so this one would not have helped.
        let is_needless = |lost: &Check| {
            let is_as_tight = |kept: &Check| {
                kept.predicate.starts_with('s') == lost.predicate.starts_with('s')
                    && kept.on == lost.on
                    && kept.limit.zip(lost.limit).is_some_and(|(kept, lost)| kept <= lost)
            };
            has_range && kept().any(is_as_tight)
        };
        let is_missed = |guard: &Guard| {
            is_bound(&guard.check)
                && !matches!(guard.fate, Fate::Moved)
                && (guard.fate != Fate::Removed || !is_needless(&guard.check))
        };
        if let Some(cause) = self.lost(is_missed) {
            return cause;
        }
        let comparisons = || kept().filter(|check| !check.is_mask());
        let Some(check) = comparisons().min_by_key(|check| self.sources.distance(check.on)) else {
            return match (self.reread(), kept().next().filter(|_| has_range)) {
                (Some(check), _) => Cause::Reread(check),
                (_, Some(mask)) => Cause::Loose(mask.id),
                _ if self.sources.is_whole() => Cause::Unchecked,
                _ => Cause::Unknown,
            };
        };
        let may_be_negative = self.refusal.reason().contains("min value")
            || self.refusal.number("off").is_some_and(|it| it < 0);
        if may_be_negative && comparisons().count() == 1 && check.predicate.starts_with('s') {
            Cause::Signed(check.id)
        } else if check.limit.is_none() {
            Cause::Unseen(check.id)
        } else if has_range || path::is_bounded(self.refusal) {
            Cause::Loose(check.id)
        } else if check.bits == Some(32) {
            Cause::Narrow(check.id)
        } else {
            Cause::Unseen(check.id)
        }
    }

    fn is_zero_size(&self, check: &Check) -> bool {
        check.limit == Some(0) && self.refusal.reason().contains("zero-sized")
    }

    /// A check before the access, on another load from an address that the access's index is loaded from.
    fn reread(&self) -> Option<Id> {
        let view = self.view;
        let address =
            |id: Id| view.content(id).operands.first().filter(|_| view.opcode(id) == Opcode::Load);
        let is_live = |&id: &Id| view.parent(id).is_some();
        let read: Vec<&Id> = self.sources.values().filter(is_live).filter_map(address).collect();
        let checks = guards::around(&Snapshots::default(), view, self.access);
        checks.into_iter().find(|&check| {
            let operands = view.content(check).operands.iter();
            let mut tested = operands.flat_map(|&operand| guards::stems(view, operand));
            !Instruction::parse(view.line(check)).has_flag("eq")
                && tested.any(|id| {
                    !self.sources.holds(id) && address(id).is_some_and(|it| read.contains(&it))
                })
        })
    }

    /// Where a pointer is known to be null, the kernel calls it a scalar.
    fn null(&self, is_scalar: bool) -> Cause {
        let is_null_check = |check: &Check| check.is_equality() && check.limit == Some(0);
        if let Some(cause) = self
            .lost(|guard| is_null_check(&guard.check) && guard.check.is_of_pointers && !is_scalar)
        {
            return cause;
        }
        let of_packet = self.kept.iter().find(|it| it.is_of_pointers && !it.is_equality());
        if let Some((check, helper)) =
            of_packet.zip(path::packet_mover(self.refusal)).filter(|_| is_scalar)
        {
            return Cause::Stale { check: check.id, helper: helper.to_owned() };
        }
        let is_own = |check: &&Check| is_null_check(check) && check.is_of_pointers;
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

    fn packet(&self) -> Cause {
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
            _ if self.sources.is_whole() => Cause::Unchecked,
            _ => Cause::Unknown,
        }
    }

    fn context(&self) -> Cause {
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
        match self.sources.values().any(is_variable) && !is_relocated {
            true => Cause::Unchecked,
            false => Cause::Unknown,
        }
    }
}
