//! What the source calls the values that a refusal is about.

use crate::ir::{Opcode, Type};
use crate::kernel::array::aliases;
use crate::kernel::{Cause, Diagnosis};
use crate::query::guards::{Fate, stems, type_of, variables};
use crate::query::lineage::at_birth;
use crate::trace::{Id, Kind, Trace};
use crate::verifier::Complaint::{OutOfRange, Unbounded};

/// The source variables that go into the access and are of the right sort, the nearest first.
pub fn candidates(trace: &Trace, diagnosis: &Diagnosis) -> Vec<String> {
    if let Cause::Stack { frames, .. } = &diagnosis.cause {
        let largest =
            frames.iter().flat_map(|frame| &frame.variables).max_by_key(|slot| slot.bytes);
        return Vec::from_iter(largest.and_then(|slot| slot.name.clone()));
    }
    let Some(sources) = &diagnosis.sources else { return Vec::new() };
    let values = match &diagnosis.cause {
        // A barrier on what the tested value is computed from would hide nothing from LLVM.
        Cause::Lost(guards) if guards[0].fate == Fate::Removed && !wants_pointer(diagnosis) => {
            let before = trace.at(trace.rewrites()[guards[0].step].before);
            stems(before, guards[0].check.on).flat_map(|it| aliases(trace, it)).collect()
        }
        Cause::Combined { check, .. } => {
            trace.at(trace.section_of(*check).end()).content(*check).operands.to_vec()
        }
        _ => Vec::from_iter(sources.values()),
    };
    names(trace, diagnosis, &values)
}

fn wants_pointer(diagnosis: &Diagnosis) -> bool {
    !matches!(diagnosis.complaint, Some(Unbounded | OutOfRange))
}

/// The variables that hold one of `values`, or that one is loaded from.
pub fn names(trace: &Trace, diagnosis: &Diagnosis, values: &[Id]) -> Vec<String> {
    let known = variables(trace, diagnosis.sources.iter().flat_map(|it| it.functions(trace)));
    let names_of = |&id: &Id| {
        let view = at_birth(trace, id)?;
        let is_pointer = matches!(type_of(view, id), Type::Ptr(_));
        let address = view.content(id).operands.first().filter(|_| view.opcode(id) == Opcode::Load);
        let global = address.filter(|&&it| trace.kind(it) == Kind::Global).map(|&it| view.name(it));
        let local =
            address.into_iter().chain([&id]).filter_map(|it| known.get(it)).flatten().copied();
        (is_pointer == wants_pointer(diagnosis) && view.opcode(id) != Opcode::Alloca)
            .then(|| local.chain(global).map(str::to_owned).collect::<Vec<_>>())
    };
    values.iter().filter_map(names_of).flatten().collect()
}
