//! Leads from a poisoned instruction, or libbpf's words for it, to the CO-RE access in the IR.

use super::Cause;
use super::code::{Built, Code};
use super::inquiry::moved_by_back_end;
use super::locate::Loaded;
use super::log::Refusal;
use crate::ir::Opcode;
use crate::ir::name::unquote;
use crate::lens::{Relocation, Spelling};
use crate::query::guards::{self, Operands, Sources};
use crate::query::lineage::Kin;
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Kind, Trace, View};

/// Only libbpf says which relocation failed.
pub fn spelling(refusal: &Refusal) -> Option<Spelling> {
    let spellings = refusal.message.iter().filter_map(|line| Spelling::leading(line));
    spellings.map(|(spelling, _)| spelling).find(|spelling| spelling.is_unmistakable)
}

/// The load, in the final IR, of the relocation that failed.
pub fn site(
    trace: &Trace,
    loaded: &Loaded,
    place: Option<(&Code, &Built)>,
    refusal: &Refusal,
) -> Option<Id> {
    let said = spelling(refusal);
    let patch = place.and_then(|(_, built)| built.patch);
    if said.is_none() && patch.is_none() {
        return None;
    }
    let functions = match place {
        Some((code, _)) => vec![code.function],
        None => loaded.functions.values().map(|code| code.function).collect(),
    };
    let snapshots = Snapshots::default();
    let fitting = functions.into_iter().flat_map(|function| {
        let view = trace.at(trace.section_of(function).end());
        let module = snapshots.module(view, &[]);
        let fits = |&id: &Id| {
            relocation(view, id).is_some_and(|(name, own)| {
                said.as_ref().is_none_or(|said| said.fits(&module, &name))
                    && patch.is_none_or(|patch| {
                        own.question() as u64 == patch.kind
                            && patch
                                .access
                                .zip(own.access_string())
                                .is_none_or(|(one, other)| one == other)
                    })
            })
        };
        view.lines(function).filter(fits).collect::<Vec<_>>()
    });
    let fitting: Vec<Id> = fitting.collect();
    // A field may be read in several places.
    let used = place.and_then(|(_, built)| built.ir).and_then(|ir| {
        let sources = Sources::of(trace, &mut Kin::default(), ir, Operands::All);
        fitting.iter().copied().find(|&id| id == ir || sources.holds(id))
    });
    used.or(fitting.first().copied())
}

/// The relocation that `id` loads, with the name of its global.
fn relocation(view: View, id: Id) -> Option<(String, Relocation)> {
    let global = *view.content(id).operands.first().filter(|_| view.opcode(id) == Opcode::Load)?;
    let name = unquote(view.name(global)).into_owned();
    let relocation =
        Relocation::parse(&name).filter(|_| view.trace.kind(global) == Kind::Global)?;
    Some((name, relocation))
}

pub fn cause(trace: &Trace, site: Id, machine: Option<Id>) -> Cause {
    let mut kin = Kin::default();
    let end = trace.at(trace.section_of(site).end());
    let own = Sources::of(trace, &mut kin, site, Operands::All);
    let mut asks_if_it_exists = |check: Id| {
        let sources = Sources::of(trace, &mut kin, check, Operands::All);
        sources
            .values()
            .any(|id| relocation(end, id).is_some_and(|(_, it)| it.question().is_about_existence()))
    };
    if let Some(guard) = guards::moved_above(trace, own.accesses(), &mut asks_if_it_exists) {
        return Cause::Lost(vec![guard]);
    }
    let test = guards::around(&Snapshots::default(), end, site)
        .into_iter()
        .find(|&it| asks_if_it_exists(it));
    match test {
        Some(check) => match moved_by_back_end(trace, machine) {
            Some(step) => Cause::Hoisted { check, step },
            None => Cause::Unseen(check),
        },
        None => Cause::Unchecked,
    }
}
