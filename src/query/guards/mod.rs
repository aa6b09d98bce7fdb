//! The checks and masks on what goes into an instruction, and the steps that took them away.
//!
//! LLVM does not say what a check was for, so all of this is inferred from the flow of values.

mod check;
mod fate;
mod flow;
mod lapses;
mod sources;

pub use check::{Check, is_variable, stems, type_of};
pub use flow::{around, moved_above};
pub use lapses::{Lapse, Lapses, Outcome};
pub use sources::{Operands, Sources, variables};

use super::lineage::death;
use crate::ir::Opcode;
use crate::trace::to_ir::Snapshots;
use crate::trace::{ChangeId, ChangeKind, Id, Kind, Step, Trace, View};

/// A check or a mask that a step took from an instruction.
#[derive(Clone, Debug)]
pub struct Guard {
    pub step: Step,
    pub fate: Fate,
    /// As it was before the step.
    pub check: Check,
    /// It came before the instruction. Otherwise it only tests the same value.
    pub precedes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Removed,
    /// It and another became one check, of a value that the instruction does not use.
    Merged,
    /// A loop's bound gave way to a test for equality.
    Rewritten,
    /// The instruction went before it.
    Moved,
}

/// In the order of their steps.
pub fn lost(trace: &Trace, sources: &Sources) -> Vec<Guard> {
    let mut guards = fate::lost(trace, sources);
    let mut is_ours =
        |id| versions(trace, id).any(|(view, _)| Check::of(view, sources, id).is_some());
    guards.extend(moved_above(trace, sources.accesses(), &mut is_ours));
    guards.sort_by_key(|guard| (guard.step, guard.check.id));
    guards.dedup_by_key(|guard| guard.check.id);
    guards
}

/// Those that the final IR still has before the instruction.
pub fn kept(trace: &Trace, sources: &Sources) -> Vec<Check> {
    let (access, snapshots) = (sources.accesses()[0], Snapshots::default());
    let view = trace.at(trace.section_of(access).end());
    let functions = sources.functions(trace).into_iter().filter(|&it| view.parent(it).is_some());
    let checks =
        functions.flat_map(|it| view.lines(it)).filter_map(|id| Check::of(view, sources, id));
    // What it was cloned from may still be there, behind checks of its own.
    let precedes = |check: &Check| flow::precedes(&snapshots, view, check.id, &[access]);
    // The test at the bottom of a loop guards the next round.
    let counts_rounds = |check: &Check| {
        let mut phis = sources.values().filter(|&it| view.opcode(it) == Opcode::Phi);
        let is_tested = |it: &Id| *it == check.on && view.content(check.id).operands.contains(it);
        phis.any(|phi| {
            view.parent(phi).is_some() && view.content(phi).operands.iter().any(is_tested)
        })
    };
    checks.filter(|check| precedes(check).is_some_and(|it| it || counts_rounds(check))).collect()
}

/// Each thing that `id` has said, the last first, with the change that ended it.
fn versions(trace: &Trace, id: Id) -> impl Iterator<Item = (View<'_>, Option<ChangeId>)> {
    let died = death(trace, id);
    let last = trace.at(died.map_or(trace.section_of(id).end(), ChangeId::before));
    let edits = trace.history(id).filter(|&it| trace.changes()[it].kind == ChangeKind::Modify);
    [(last, died)].into_iter().chain(edits.map(|edit| (trace.at(edit.before()), Some(edit))))
}

/// The lines of one kind that `function` has had at any moment.
fn lines_ever(trace: &Trace, function: Id, kind: Kind) -> Vec<Id> {
    let slots = trace.slots(function).flat_map(|block| trace.slots(block.entity));
    let mut lines: Vec<Id> =
        slots.map(|it| it.entity).filter(|&id| trace.kind(id) == kind).collect();
    lines.sort_unstable();
    lines.dedup();
    lines
}
