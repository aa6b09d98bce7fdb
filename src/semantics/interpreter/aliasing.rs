//! Holds a run to the promises that concern two accesses: `noalias`, and alias metadata.

use super::computer::Computer;
use super::store::Provenance;
use crate::semantics::{Access, Cause, Lane, Logic, Machine};

pub const NOT_INVARIANT: Cause =
    Cause::new("!invariant.load", "the object changes, so LLVM may assume otherwise");

/// Later bytes of an object count as this one.
const LAST_BYTE: u64 = 1 << 20;

/// All accesses of one sort to one object.
#[derive(Debug)]
pub struct Use {
    writes: bool,
    mark: u16,
    access: Access,
    /// One bit for each byte.
    bytes: Vec<u64>,
}

impl Computer<'_> {
    pub fn check_aliasing(&self, at: Lane<Self>, size: u64, writes: bool, access: &Access) {
        let parameters = &self.interpreter.program.parameters;
        let is_restricted = |mark: u16| {
            usize::from(mark)
                .checked_sub(1)
                .and_then(|index| parameters.get(index))
                .is_some_and(|each| each.promises.no_alias)
        };
        let mut store = self.store.borrow_mut();
        let Some(object) =
            store.get_mut(at.object.id).filter(|object| !object.is_constant() && size > 0)
        else {
            return;
        };
        object.is_invariant |= access.invariant;
        if object.is_invariant && (writes || object.has_changed) {
            self.raise_doubt(NOT_INVARIANT);
        }
        let may_be_restricted =
            !at.object.is_local() && self.world.borrow().regions[at.object.id as usize].is_private;
        if !may_be_restricted && (!access.has_alias_metadata() || self.doubt.borrow().is_some()) {
            return;
        }
        let start = (at.bits.value as u64).min(LAST_BYTE);
        let last = start.saturating_add(size - 1).min(LAST_BYTE);
        let words = || {
            (start / 64..=last / 64).map(|word| {
                let (low, high) = (start.saturating_sub(word * 64), (last - word * 64).min(63));
                (word as usize, u64::MAX << low & u64::MAX >> (63 - high))
            })
        };
        let mark = at.object.mark;
        for other in object.uses.iter().filter(|other| other.writes || writes) {
            if !words()
                .any(|(word, bits)| other.bytes.get(word).is_some_and(|used| used & bits != 0))
            {
                continue;
            }
            if mark != other.mark && (is_restricted(mark) || is_restricted(other.mark)) {
                let cause = Cause::new(
                    "noalias",
                    "bytes that change are accessed both through the parameter and otherwise",
                );
                if [mark, other.mark].contains(&Provenance::ANY_MARK) || last == LAST_BYTE {
                    self.raise_doubt(cause);
                } else {
                    self.undefined(self.yes(), cause);
                }
            }
            if let Some(culprit) = access.separator(&other.access) {
                self.raise_doubt(Cause::new(
                    culprit,
                    "LLVM may assume that this does not overlap an earlier access, but it does",
                ));
            }
        }
        let is_alike = |each: &Use| {
            each.writes == writes && each.mark == mark && each.access.has_metadata_of(access)
        };
        let index = object.uses.iter().position(is_alike).unwrap_or_else(|| {
            object.uses.push(Use { writes, mark, access: access.clone(), bytes: Vec::new() });
            object.uses.len() - 1
        });
        let bytes = &mut object.uses[index].bytes;
        bytes.resize(bytes.len().max(last as usize / 64 + 1), 0);
        for (word, bits) in words() {
            bytes[word] |= bits;
        }
    }
}
