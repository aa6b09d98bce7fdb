//! Finds the step at which a check or a mask stopped being used.

use rustc_hash::FxHashMap;

use super::check::mask_name;
use super::{Check, Fate, Guard, Sources, flow, lines_ever, versions};
use crate::ir::Opcode;
use crate::query::lineage::birth;
use crate::trace::to_ir::Snapshots;
use crate::trace::{ChangeId, ChangeKind, Id, Kind, Rewrite, Trace, View};

/// One version of an instruction that has a check or a mask as an operand.
struct Use {
    user: Id,
    /// `None` if it lasts.
    end: Option<ChangeId>,
}

pub fn lost(trace: &Trace, sources: &Sources) -> Vec<Guard> {
    let mut uses: FxHashMap<Id, Vec<Use>> = FxHashMap::default();
    for function in sources.functions(trace) {
        for user in lines_ever(trace, function, Kind::Instruction) {
            for (view, end) in versions(trace, user) {
                for &id in view.content(user).operands {
                    if view.opcode(id) == Opcode::ICmp
                        || sources.holds(id) && mask_name(view, id).is_some()
                    {
                        uses.entry(id).or_default().push(Use { user, end });
                    }
                }
            }
        }
    }
    let (snapshots, mut guards) = (Snapshots::default(), Vec::new());
    for (&id, uses) in &uses {
        for &Use { user, end } in uses {
            let Some((end, step)) = end.and_then(|end| Some((end, trace.step_of(end)?))) else {
                continue;
            };
            let rewrite = &trace.rewrites()[step];
            let (before, after) = (trace.at(rewrite.before), trace.at(rewrite.after));
            let is_user = |it: &&Use| {
                after.parent(it.user).is_some() && after.content(it.user).operands.contains(&id)
            };
            let mut users = uses.iter().filter(is_user).map(|it| it.user).peekable();
            let is_still_used = users.peek().is_some();
            // It was handed to a new branch or select, or its whole function is going.
            let goes_on = users.any(|user| before.parent(user).is_none());
            let is_cleared = trace.function_of(id).is_none_or(|function| {
                after.children(function).next().is_none() || after.parent(function).is_none()
            });
            if goes_on || is_cleared || before.parent(id).is_none() {
                continue;
            }
            let Some(check) = Check::of(before, sources, id) else { continue };
            let ending = Ending { trace, sources, rewrite, check: &check, user, end };
            let Some(fate) = ending.fate(is_still_used) else { continue };
            if let Some(precedes) = flow::precedes(&snapshots, before, id, sources.accesses()) {
                // A loop's test guards its next round.
                guards.push(Guard {
                    step,
                    fate,
                    check,
                    precedes: precedes || fate == Fate::Rewritten,
                });
            }
        }
    }
    guards
}

/// The change that ends one use.
struct Ending<'a> {
    trace: &'a Trace,
    sources: &'a Sources,
    rewrite: &'a Rewrite,
    check: &'a Check,
    user: Id,
    end: ChangeId,
}

impl Ending<'_> {
    fn fate(&self, is_still_used: bool) -> Option<Fate> {
        let (trace, user) = (self.trace, self.user);
        let (before, after) = (trace.at(self.end.before()), trace.at(self.end.after()));
        if trace.changes()[self.end].kind == ChangeKind::Modify {
            let (old, new) = (before.content(user).operands, after.content(user).operands);
            let index = old.iter().position(|&id| id == self.check.id)?;
            return self.gives_way(before, *new.get(index).filter(|_| old.len() == new.len())?);
        }
        if self.check.is_mask() || is_still_used {
            return None;
        }
        let replacement =
            trace.changes_of(self.rewrite).iter().find_map(|change| match change.kind {
                ChangeKind::Replace(by) if change.entity == user && !before.is_undefined(by) => {
                    Some(by)
                }
                _ => None,
            });
        let after = trace.at(self.rewrite.after);
        match (before.opcode(user), replacement) {
            (Opcode::Br, _) => {
                let is_new_switch = |id| after.opcode(id) == Opcode::Switch && self.is_new(id);
                let has_switch =
                    trace.changes_of(self.rewrite).iter().any(|it| is_new_switch(it.entity));
                // A block that is copied takes its check along.
                let is_new_check = |id| {
                    self.is_new(id)
                        && after.parent(id).is_some()
                        && Check::of(after, self.sources, id).is_some()
                };
                let is_copied =
                    trace.changes_of(self.rewrite).iter().any(|it| is_new_check(it.entity));
                (!has_switch && !is_copied).then_some(Fate::Removed)
            }
            (_, Some(by)) if after.opcode(by) == Opcode::ICmp && self.is_new(by) => {
                let tests_source =
                    after.content(by).operands.iter().any(|&id| self.sources.holds(id));
                (!tests_source).then_some(Fate::Merged)
            }
            (Opcode::Select | Opcode::And | Opcode::Or, Some(by)) => {
                let is_own_operand = before.content(user).operands.contains(&by);
                (is_own_operand || trace.kind(by) == Kind::Constant).then_some(Fate::Removed)
            }
            _ => None,
        }
    }

    /// The user now has `new` in its place.
    fn gives_way(&self, view: View, new: Id) -> Option<Fate> {
        let (trace, id) = (self.trace, self.check.id);
        if self.check.is_mask() {
            let is_ours =
                self.sources.holds(self.user) || self.sources.accesses().contains(&self.user);
            let is_skipped =
                view.content(id).operands.contains(&new) && trace.kind(new) != Kind::Constant;
            // One that only repeats another, or only widens 32 bits, guards nothing.
            let is_repeat = mask_name(view, new) == Some("and")
                && Check::plain(view, new, new).limit == self.check.limit;
            let is_idle = is_repeat || self.check.limit == Some(u32::MAX.into());
            return (is_ours && is_skipped && !is_idle).then_some(Fate::Removed);
        }
        if trace.kind(new) == Kind::Constant {
            return (!view.is_undefined(new)).then_some(Fate::Removed);
        }
        let after = trace.at(self.rewrite.after);
        let is_replaced =
            trace.history(id).any(|it| matches!(trace.changes()[it].kind, ChangeKind::Replace(_)));
        let is_equality =
            after.opcode(new) == Opcode::ICmp && Check::plain(after, new, new).is_equality();
        (is_equality && self.is_new(new) && !is_replaced && !self.check.is_equality())
            .then_some(Fate::Rewritten)
    }

    fn is_new(&self, id: Id) -> bool {
        birth(self.trace, id).is_some_and(|born| born.before() >= self.rewrite.before)
    }
}
