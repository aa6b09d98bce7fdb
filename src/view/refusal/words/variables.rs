//! What the source calls the values that a refusal is about.

use crate::ir::{Instruction, Opcode, Type};
use crate::kernel::{Cause, Diagnosis};
use crate::query::guards::variables;
use crate::query::lineage::birth;
use crate::trace::{Id, Kind, Trace, View};
use crate::verifier::Complaint::{OutOfRange, Unbounded};

pub fn at_birth(trace: &Trace, id: Id) -> Option<View<'_>> {
    let born = birth(trace, id)?.after();
    Some(trace.at(born.max(trace.section_of(id).start())))
}

/// The source variables that go into the access and are of the right sort, the nearest first.
pub fn candidates(trace: &Trace, diagnosis: &Diagnosis) -> Vec<String> {
    if let Cause::Stack { frames, .. } = &diagnosis.cause {
        let largest =
            frames.iter().flat_map(|frame| &frame.variables).max_by_key(|slot| slot.bytes);
        return Vec::from_iter(largest.and_then(|slot| slot.name.clone()));
    }
    let Some(sources) = &diagnosis.sources else { return Vec::new() };
    let wants_pointer = !matches!(diagnosis.complaint, Some(Unbounded | OutOfRange));
    let known = variables(trace, sources.functions(trace));
    let names_of = |id: Id| {
        let view = at_birth(trace, id)?;
        let is_pointer = match trace.kind(id) {
            Kind::Instruction => {
                matches!(Instruction::parse(view.line(id)).ty, Type::Ptr(_))
            }
            _ => wants_pointer,
        };
        let address = view.content(id).operands.first().filter(|_| view.opcode(id) == Opcode::Load);
        let global = address.filter(|&&it| trace.kind(it) == Kind::Global).map(|&it| view.name(it));
        let local =
            address.into_iter().chain([&id]).filter_map(|it| known.get(it)).flatten().copied();
        (is_pointer == wants_pointer && view.opcode(id) != Opcode::Alloca)
            .then(|| local.chain(global).map(str::to_owned).collect::<Vec<_>>())
    };
    sources.values().filter_map(names_of).flatten().collect()
}
