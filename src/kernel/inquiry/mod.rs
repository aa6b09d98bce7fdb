//! Decides why the kernel could not see that an access is safe.

mod bounds;
mod pointers;
mod terms;

use super::Cause;
use super::code::Built;
use super::log::Refusal;
use crate::ir::Opcode;
use crate::query::guards::{self, Check, Fate, Guard, Operands, Sources};
use crate::query::lineage::{Kin, birth, users};
use crate::trace::to_ir::Snapshots;
use crate::trace::{ChangeKind, Id, Kind, Step, Trace, View};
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
    let mut kin = Kin::default();
    let mut sources = Sources::of(trace, &mut kin, access, operands.clone());
    if complaint == Some(Complaint::Unbounded) {
        terms::leave_out_checked(view, &mut kin, &operands, &mut sources);
    }
    let (lost, kept) = (guards::lost(trace, &sources), guards::kept(trace, &sources));
    let inquiry = Inquiry { view, refusal, built, access, sources: &sources, lost, kept };
    let cause = match complaint {
        Some(Complaint::Unbounded) => inquiry.bounds(false),
        Some(Complaint::OutOfRange) if refusal.reason().contains("zero-sized") => inquiry.empty(),
        Some(Complaint::OutOfRange) => inquiry.bounds(true),
        Some(Complaint::Null | Complaint::Scalar) => {
            inquiry.null(complaint == Some(Complaint::Scalar))
        }
        Some(Complaint::Packet) => inquiry.packet(),
        Some(Complaint::Context) => inquiry.context(),
        Some(Complaint::Arithmetic) => inquiry.arithmetic(),
        _ => Cause::Unknown,
    };
    (sources, cause)
}

/// The line of the final IR that `built` came from. Selection may swap the sums of two GEPs.
pub fn access(trace: &Trace, built: &Built) -> Option<Id> {
    let line = built.ir?;
    let view = trace.at(trace.section_of(line).end());
    let is_gep = |id: Id, is_variable| {
        view.opcode(id) == Opcode::GetElementPtr && guards::is_variable(view, id) == is_variable
    };
    let is_swapped = built.text.contains(" += r") && is_gep(line, false);
    let user = is_swapped.then(|| users(view, line).find(|&user| is_gep(user, true)));
    user.flatten().or(Some(line))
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

    /// A check before the access, on another load from an address that one of its sources is loaded from.
    fn reread(&self, is_fitting: impl Fn(&Check) -> bool) -> Option<Id> {
        let view = self.view;
        // The back end gives each block a GEP of its own.
        let address = |id: Id| {
            let &pointer =
                view.content(id).operands.first().filter(|_| view.opcode(id) == Opcode::Load)?;
            Some(match view.opcode(pointer) {
                Opcode::GetElementPtr => view
                    .content(pointer)
                    .operands
                    .iter()
                    .copied()
                    .filter(|&it| view.trace.kind(it) != Kind::Metadata)
                    .collect(),
                _ => vec![pointer],
            })
        };
        let is_live = |&id: &Id| view.parent(id).is_some();
        let read: Vec<_> = self.sources.values().filter(is_live).filter_map(address).collect();
        let checks = guards::around(&Snapshots::default(), view, self.access);
        checks.into_iter().find(|&check| {
            let operands = view.content(check).operands.iter();
            let mut tested = operands.flat_map(|&operand| guards::stems(view, operand));
            is_fitting(&Check::plain(view, check, check))
                && tested.any(|id| {
                    !self.sources.holds(id) && address(id).is_some_and(|it| read.contains(&it))
                })
        })
    }

    /// `line` and all that it came from, each with the step that made it. The input's have none.
    fn ancestors(&self, line: Id) -> Vec<(Id, Option<Step>)> {
        let trace = self.view.trace;
        let lines = Sources::lineage(trace, &mut Kin::default(), line).into_iter();
        lines.map(|id| (id, birth(trace, id).and_then(|born| trace.step_of(born)))).collect()
    }
}
