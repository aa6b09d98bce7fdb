//! Why the kernel knows no bound on an index or a size, or too wide a one.

use super::Inquiry;
use crate::ir::Opcode;
use crate::kernel::array::{self, aliases};
use crate::kernel::{Cause, path};
use crate::query::guards::{self, Check, Fate, Guard};
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Kind, View};

impl Inquiry<'_> {
    /// `has_range` if the kernel knows bounds, and they are too wide.
    pub(super) fn bounds(&self, has_range: bool) -> Cause {
        let kept = || self.kept.iter().filter(|check| check.is_bound());
        // The kernel has learnt as much from another check, so this one would not have helped.
        let is_needless = |lost: &Check| {
            let is_as_tight = |kept: &Check| {
                kept.is_signed() == lost.is_signed()
                    && kept.on == lost.on
                    && kept.limit.zip(lost.limit).is_some_and(|(kept, lost)| kept <= lost)
            };
            has_range && kept().any(is_as_tight)
        };
        let is_missed = |guard: &Guard| {
            guard.check.is_bound()
                && !matches!(guard.fate, Fate::Moved)
                && (guard.fate != Fate::Removed || !is_needless(&guard.check))
        };
        let too_loose = |guard: &Guard| self.too_loose(guard);
        if let Some(cause) = self.lost(|guard| is_missed(guard) && too_loose(guard).is_none()) {
            return cause;
        }
        let comparisons = || kept().filter(|check| !check.is_mask() || check.is_clamp());
        let Some(check) = comparisons().min_by_key(|check| self.sources.distance(check.on)) else {
            let loose = self.lost.iter().filter(|it| it.precedes && is_missed(it));
            let mask = kept().map(|mask| mask.id).find(|&mask| has_range && self.is_written(mask));
            let is_remainder = |&id: &Id| {
                self.view.parent(id).is_some()
                    && matches!(self.view.opcode(id), Opcode::URem | Opcode::SRem)
            };
            let reread = self.reread(|check| !check.is_equality());
            return match (reread, loose.filter_map(too_loose).next().or(mask.map(Cause::Loose))) {
                (Some(check), _) => Cause::Reread(check),
                (_, Some(cause)) => cause,
                _ if let Some(id) = self.sources.values().find(is_remainder) => {
                    Cause::Remainder(id)
                }
                _ if self.sources.is_whole() => Cause::Unchecked,
                _ => Cause::Unknown,
            };
        };
        let reason = self.refusal.reason();
        let may_be_negative = ["min value is negative", "unbounded min value", "value -"]
            .iter()
            .any(|words| reason.contains(words))
            || self.refusal.number("off").is_some_and(|it| it < 0);
        if may_be_negative && comparisons().count() == 1 && check.is_signed() {
            Cause::Signed(check.id)
        } else if check.limit.is_none() {
            match has_range || self.check_of_limit(self.view, check).is_none() {
                true => Cause::Relative(check.id),
                false => Cause::Unseen(check.id),
            }
        } else if has_range || path::is_bounded(self.refusal) {
            Cause::Loose(check.id)
        } else if check.bits == Some(32) {
            Cause::Narrow(check.id)
        } else {
            Cause::Unseen(check.id)
        }
    }

    /// A helper that takes no size of 0 may get one.
    pub(super) fn empty(&self) -> Cause {
        let is_of_zero = |check: &Check| {
            !check.is_of_pointers && !check.is_mask() && matches!(check.limit, Some(0 | 1))
        };
        self.lost(|guard| is_of_zero(&guard.check) && guard.fate != Fate::Moved).unwrap_or_else(
            || Cause::Empty(self.kept.iter().find(|it| is_of_zero(it)).map(|check| check.id)),
        )
    }

    /// Blames a check that would have let an index past its array, even if the step had left it alone.
    fn too_loose(&self, guard: &Guard) -> Option<Cause> {
        let trace = self.view.trace;
        let before = trace.at(trace.rewrites()[guard.step].before);
        // A loop's counter stays below its limit.
        let (cause, most) = match guard.fate {
            Fate::Rewritten if guard.check.limit.is_none() => {
                let check = self.check_of_limit(before, &guard.check)?;
                (Cause::Relative(guard.check.id), check.most()? - 1)
            }
            Fate::Removed => (Cause::Loose(guard.check.id), guard.check.most()?),
            _ => return None,
        };
        let mut tested = before.content(guard.check.id).operands.iter();
        let tested = match guard.fate {
            Fate::Removed => aliases(trace, *tested.find(|&&it| trace.kind(it) != Kind::Constant)?),
            _ => guards::stems(before, guard.check.on).collect(),
        };
        let arrays = array::indexed(trace, self.sources);
        let own = arrays.iter().find(|array| array.index.iter().any(|it| tested.contains(it)))?;
        (most >= own.length.into()).then_some(cause)
    }

    /// What bounds the variable that `check` compares with: a mask, or a comparison with a constant.
    fn check_of_limit(&self, view: View, check: &Check) -> Option<Check> {
        let operands = view.content(check.id).operands.iter();
        let mut limits = operands.filter(|&&it| !guards::stems(view, it).any(|it| it == check.on));
        let limit: Vec<Id> = guards::stems(view, *limits.next()?).collect();
        let tests_limit = |id: &Id| {
            let operands = view.content(*id).operands.iter();
            operands.flat_map(|&it| guards::stems(view, it)).any(|it| limit.contains(&it))
        };
        let around = guards::around(&Snapshots::default(), view, check.id);
        let lines = limit.iter().copied().chain(around.into_iter().filter(tests_limit));
        let checks = lines.map(|id| Check::plain(view, id, id));
        let is_bound = |it: &Check| it.is_mask() || view.opcode(it.id) == Opcode::ICmp;
        checks
            .filter(|it| is_bound(it) && it.most().is_some_and(|most| most > 0))
            .min_by_key(Check::most)
    }

    /// LLVM also makes masks of its own, out of casts.
    fn is_written(&self, mask: Id) -> bool {
        let is_mask = |id| matches!(self.view.opcode(id), Opcode::And | Opcode::URem);
        self.ancestors(mask).into_iter().any(|(id, step)| step.is_none() && is_mask(id))
    }
}
