//! What alias analysis says of two accesses.

use super::{Analyses, Room};
use crate::llvm::api::{Opaque, api, zeroed_object};
use crate::llvm::{Class, Value, log};
use crate::protocol::facts::Alias;

/// Load, store, `va_arg`, `cmpxchg` and `atomicrmw`, as `LLVMOpcode` numbers them.
const WITH_LOCATION: [i32; 5] = [27, 28, 49, 56, 57];
/// By the number of an `llvm::ModRefInfo`.
const EFFECTS: [&str; 4] = ["NoModRef", "Ref", "Mod", "ModRef"];
const NAME: &str = "AAResults";

/// An `llvm::MemoryLocation`: a pointer, a size, and then the tags.
type Location = Room;
/// One analysis's `alias`, which also takes the state of a query and an instruction.
type AliasBy = unsafe extern "C" fn(Opaque, &Location, &Location, Opaque, usize) -> u32;

pub struct Aliases<'a> {
    analyses: &'a Analyses,
    all: Opaque,
    tbaa: Option<(AliasBy, Opaque)>,
    scopes: Option<(AliasBy, Opaque)>,
    unused_state: Opaque,
    location: unsafe extern "C" fn(&mut Location, Value),
    alias: unsafe extern "C" fn(Opaque, &Location, &Location) -> u32,
    print: unsafe extern "C" fn(Opaque, u32),
    may_touch: unsafe extern "C" fn(Opaque, Value, Value, &Location, u8) -> bool,
    effect_on_call: unsafe extern "C" fn(Opaque, Value, Value) -> u8,
}

impl Aliases<'_> {
    pub fn new(analyses: &Analyses) -> Option<Aliases<'_>> {
        const TBAA: &str = "_ZN4llvm17TypeBasedAAResult5aliasERKNS_14MemoryLocationES3_RNS_11AAQueryInfoEPKNS_11InstructionE";
        const SCOPES: &str = "_ZN4llvm21ScopedNoAliasAAResult5aliasERKNS_14MemoryLocationES3_RNS_11AAQueryInfoEPKNS_11InstructionE";
        const LOCATION: &str = "_ZN4llvm14MemoryLocation9getOrNoneEPKNS_11InstructionE";
        const MAY_TOUCH: &str = "_ZN4llvm9AAResults25canInstructionRangeModRefERKNS_11InstructionES3_RKNS_14MemoryLocationENS_10ModRefInfoE";
        const ON_CALL: &str =
            "_ZN4llvm9AAResults13getModRefInfoEPKNS_11InstructionEPKNS_8CallBaseE";
        // SAFETY: each symbol has the type of its field.
        unsafe {
            let alone = |name, method, key| {
                analyses.find::<AliasBy>(name, &[method]).zip(analyses.result(name, key))
            };
            Some(Aliases {
                analyses,
                all: analyses.result(NAME, "_ZN4llvm9AAManager3KeyE")?,
                tbaa: alone("TypeBasedAA", TBAA, "_ZN4llvm11TypeBasedAA3KeyE"),
                scopes: alone("ScopedNoAliasAA", SCOPES, "_ZN4llvm15ScopedNoAliasAA3KeyE"),
                unused_state: zeroed_object(),
                location: analyses.find(NAME, &[LOCATION])?,
                alias: analyses
                    .find(NAME, &["_ZN4llvm9AAResults5aliasERKNS_14MemoryLocationES3_"])?,
                print: analyses.find(NAME, &["_ZN4llvmlsERNS_11raw_ostreamENS_11AliasResultE"])?,
                may_touch: analyses.find(NAME, &[MAY_TOUCH])?,
                effect_on_call: analyses.find(NAME, &[ON_CALL])?,
            })
        }
    }

    /// `None` unless they are two accesses or calls.
    pub fn of(&self, own: Value, marked: Value) -> Option<Alias> {
        if own == marked || [own, marked].iter().any(|it| it.class() != Class::Instruction) {
            return None;
        }
        let (call, effect) = match (self.location(own), self.location(marked)) {
            (Some(one), Some(other)) => return Some(self.of_locations(&one, &other)),
            (Some(location), None) => (marked, self.effect(marked, &location)?),
            (None, Some(location)) => (own, self.effect(own, &location)?),
            (None, None) if own.is_call() && marked.is_call() => {
                // SAFETY: both are calls of the analysed function.
                (own, unsafe { (self.effect_on_call)(self.all, own, marked) })
            }
            (None, None) => return None,
        };
        Some(Alias {
            answer: EFFECTS.get(usize::from(effect))?.to_string(),
            call: self.analyses.place_of.get(&call).copied(),
            by_addresses: None,
            by_tbaa: None,
            by_scopes: None,
        })
    }

    fn location(&self, instruction: Value) -> Option<Location> {
        let mut location = Location::default();
        // SAFETY: the optional is engaged for these opcodes, and starts with its value.
        unsafe {
            WITH_LOCATION.contains(&(api().opcode)(instruction)).then(|| {
                (self.location)(&mut location, instruction);
                location
            })
        }
    }

    fn effect(&self, call: Value, location: &Location) -> Option<u8> {
        // SAFETY: the range is one instruction of the analysed function.
        let has = |&bit: &u8| unsafe { (self.may_touch)(self.all, call, call, location, bit) };
        call.is_call().then(|| [1, 2].into_iter().filter(has).sum())
    }

    fn of_locations(&self, one: &Location, other: &Location) -> Alias {
        let untagged = |location: &Location| -> Location {
            std::array::from_fn(|word| if word < 2 { location[word] } else { 0 })
        };
        // SAFETY: both are locations in the analysed function. The two analyses that are asked
        // alone read only tags, and never the query's state.
        unsafe {
            let word = |answer| log::capture(|stream| (self.print)(stream, answer));
            let alone = |(ask, result): (AliasBy, Opaque)| {
                word(ask(result, one, other, self.unused_state, 0))
            };
            Alias {
                answer: word((self.alias)(self.all, one, other)),
                call: None,
                by_addresses: Some(word((self.alias)(self.all, &untagged(one), &untagged(other)))),
                by_tbaa: self.tbaa.map(alone),
                by_scopes: self.scopes.map(alone),
            }
        }
    }
}
