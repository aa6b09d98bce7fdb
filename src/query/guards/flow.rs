//! Where a check stands in the control flow, as seen from an instruction.

use super::{Check, Fate, Guard};
use crate::ir::{Function, Opcode, Position};
use crate::trace::to_ir::Snapshots;
use crate::trace::{ChangeKind, Id, Kind, Trace, View};

/// A branch's condition is taken apart into so many values at most.
const MOST_PARTS: usize = 32;

/// Whether `check` comes before any of `accesses`, which one in another function is taken to do.
/// `None` if nothing leads to it, or if it lies on another path.
pub fn precedes(snapshots: &Snapshots, view: View, check: Id, accesses: &[Id]) -> Option<bool> {
    let function = snapshots.function(view, view.trace.function_of(check)?);
    let own =
        function.position_of(check.0).filter(|it| function.dominators().is_reachable(it.block))?;
    let places: Vec<Position> =
        accesses.iter().filter_map(|it| function.position_of(it.0)).collect();
    let follows = |place: &Position| match place.block == own.block {
        true => place.index < own.index,
        false => function.dominators().dominates(place.block, own.block),
    };
    let reached = reached_from(&function, own.block);
    if places.is_empty() || places.iter().any(|place| reached[place.block] && !follows(place)) {
        return Some(true);
    }
    places.iter().any(follows).then_some(false)
}

fn reached_from(function: &Function, block: usize) -> Vec<bool> {
    let (mut reached, mut pending) = (vec![false; function.blocks().len()], vec![block]);
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut reached[block], true) {
            pending.extend(function.cfg().successors(block));
        }
    }
    reached
}

/// The comparisons of the branches that must go one way for `id` to run, the nearest first.
pub fn around(snapshots: &Snapshots, view: View, id: Id) -> Vec<Id> {
    let Some(function) = view.trace.function_of(id).map(|it| snapshots.function(view, it)) else {
        return Vec::new();
    };
    let start = function.position_of(id.0).map(|place| place.block);
    let mut parts: Vec<Id> = Vec::new();
    for block in std::iter::successors(start, |&block| function.dominators().immediate(block)) {
        let is_outside = |&&other: &&usize| !function.dominators().dominates(block, other);
        let mut entries = function.cfg().predecessors(block).iter().filter(is_outside);
        let (Some(&entry), None) = (entries.next(), entries.next()) else { continue };
        let mut pending =
            Vec::from_iter(function.blocks()[entry].terminator().map(|it| Id(it.key)));
        for _ in 0..MOST_PARTS {
            let Some(part) = pending.pop() else { break };
            let operands = view.content(part).operands.iter();
            match view.opcode(part) {
                Opcode::ICmp => parts.push(part),
                Opcode::Load | Opcode::Phi => {}
                _ => {
                    pending.extend(operands.filter(|&&it| view.trace.kind(it) == Kind::Instruction))
                }
            }
        }
    }
    parts
}

/// The first step that took one of `instructions` out from behind a comparison that `is_wanted`.
pub fn moved_above(
    trace: &Trace,
    instructions: &[Id],
    is_wanted: &mut dyn FnMut(Id) -> bool,
) -> Option<Guard> {
    let snapshots = Snapshots::default();
    let moves = instructions.iter().flat_map(|&id| trace.history(id));
    let mut moves: Vec<_> =
        moves.filter(|&it| trace.changes()[it].kind == ChangeKind::Move).collect();
    moves.sort();
    moves.into_iter().find_map(|change| {
        let (id, step) = (trace.changes()[change].entity, trace.step_of(change)?);
        let rewrite = &trace.rewrites()[step];
        let (before, after) = (trace.at(rewrite.before), trace.at(rewrite.after));
        let left = around(&snapshots, after, id);
        let is_used = |check| crate::query::lineage::users(after, check).next().is_some();
        let mut passed = around(&snapshots, before, id).into_iter().filter(|it| !left.contains(it));
        let check = passed.find(|&check| is_used(check) && is_wanted(check))?;
        let on = *before.content(check).operands.first()?;
        Some(Guard {
            step,
            fate: Fate::Moved,
            check: Check::plain(before, check, on),
            precedes: true,
        })
    })
}
