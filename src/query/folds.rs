//! The comparisons that a step decides: each gives way to a constant.

use crate::ir::Opcode;
use crate::trace::{ChangeId, ChangeKind, Id, Kind, Rewrite, Trace};

#[derive(Clone, Copy, Debug)]
pub struct Fold {
    pub comparison: Id,
    pub answer: Id,
    pub change: ChangeId,
    /// If only one use gets the answer: the user, and the index among its operands.
    pub only_use: Option<(Id, usize)>,
}

pub fn folds(trace: &Trace, rewrite: &Rewrite) -> Vec<Fold> {
    let mut folds = Vec::new();
    for (change, edit) in rewrite.changes().zip(trace.changes_of(rewrite)) {
        let (id, before, after) =
            (edit.entity, trace.at(change.before()), trace.at(change.after()));
        let decides = |comparison: Id, answer: Id| {
            trace.kind(answer) == Kind::Constant
                && matches!(before.opcode(comparison), Opcode::ICmp | Opcode::FCmp)
                && !before.is_undefined(answer)
        };
        match edit.kind {
            ChangeKind::Replace(answer) if decides(id, answer) => {
                folds.push(Fold { comparison: id, answer, change, only_use: None });
            }
            // To spell out a wide phi or switch at each of its edits would be slow.
            ChangeKind::Modify
                if trace.kind(id) == Kind::Instruction && after.wide(id).is_none() =>
            {
                let (old, new) = (before.content(id), after.content(id));
                let pairs = old.operands.iter().zip(new.operands).enumerate();
                let edits = Vec::from_iter(pairs.filter(|(_, (old, new))| old != new));
                let is_all = edits.iter().all(|&(_, (&old, &new))| decides(old, new));
                if old.template == new.template && is_all {
                    folds.extend(edits.into_iter().map(|(index, (&comparison, &answer))| Fold {
                        comparison,
                        answer,
                        change,
                        only_use: Some((id, index)),
                    }));
                }
            }
            _ => {}
        }
    }
    let whole = folds.iter().filter(|fold| fold.only_use.is_none());
    let whole: rustc_hash::FxHashSet<Id> = whole.map(|fold| fold.comparison).collect();
    folds.retain(|fold| fold.only_use.is_none() || !whole.contains(&fold.comparison));
    folds
}
