//! Finds where LLVM hoists or sinks one of several equal instructions, and then drops the others.
//!
//! Until they are gone, the program would do the same thing twice.

use super::facts::Facts;
use crate::ir::Opcode;
use crate::trace::{ChangeKind, Kind};

/// For the move, and for each change that does away with a twin, the move.
pub fn find(facts: &Facts) -> Vec<Option<usize>> {
    let mut moves = vec![None; facts.all.len()];
    let mut latest: Option<usize> = None;
    for (index, fact) in facts.all.iter().enumerate() {
        if fact.kind != Kind::Instruction {
            latest = latest.filter(|_| fact.kind == Kind::DebugRecord);
            continue;
        }
        let is_twin = |&moved: &usize| {
            let moved = &facts.all[moved];
            match fact.edit {
                ChangeKind::Replace(by) => by == moved.entity,
                _ => {
                    facts.replacement(fact.entity) == Some(moved.entity)
                        || fact.opcode == moved.opcode
                            && fact.entity != moved.entity
                            && ![moved.before.parent, moved.after.parent]
                                .contains(&fact.before.parent)
                }
            }
        };
        match fact.edit {
            ChangeKind::Move => {
                let is_plain = !fact.opcode.is_terminator() && fact.opcode != Opcode::Phi;
                latest = (is_plain && fact.before.parent != fact.after.parent).then_some(index);
            }
            ChangeKind::Replace(_) | ChangeKind::Erase => {
                latest = latest.filter(is_twin);
                if let Some(moved) = latest {
                    (moves[moved], moves[index]) = (latest, latest);
                }
            }
            ChangeKind::Insert => latest = None,
            ChangeKind::Modify | ChangeKind::Rename => {}
        }
    }
    moves
}
