//! What ValueTracking and LazyValueInfo know of a value at an instruction.

use std::ptr::null_mut;

use super::{Analyses, Printer, Room};
use crate::llvm::api::{Opaque, address_of, api, zeroed_object};
use crate::llvm::{Class, Type, Value};
use crate::protocol::facts::ValueFacts;

// The numbers of `LLVMTypeKind` and `LLVMOpcode`.
const INTEGER: i32 = 8;
const POINTER: i32 = 12;
const VECTORS: [i32; 2] = [13, 17];
const SWITCH: i32 = 3;

/// An `llvm::SimplifyQuery`, with room for later fields, which are off.
#[derive(Clone, Copy)]
#[repr(C)]
struct Query {
    layout: Opaque,
    library: Opaque,
    dominators: Opaque,
    assumptions: Opaque,
    context: Option<Value>,
    conditions: Opaque,
    assumed_condition: Opaque,
    uses_flags: bool,
    may_use_undef: bool,
    later: [u8; 62],
}

// Each ends with the depth of the search. LLVM 21 moved that of known bits there.
type KnownBits = unsafe extern "C" fn(*mut Room, Value, usize, usize);
type IsNonZero = unsafe extern "C" fn(Value, &Query, u32) -> bool;
type IsDefined = unsafe extern "C" fn(Value, Opaque, Value, Opaque, u32) -> bool;
type Range = unsafe extern "C" fn(*mut Room, Value, bool, bool, Opaque, Value, Opaque, u32);
type RangeByQuery = unsafe extern "C" fn(*mut Room, Value, bool, &Query, u32);
type LazyRange = unsafe extern "C" fn(*mut Room, Opaque, Value, Value, bool);

const BITS_DEPTH_FIRST: &str = "_ZN4llvm16computeKnownBitsEPKNS_5ValueEjRKNS_13SimplifyQueryE";
const BITS_DEPTH_LAST: &str = "_ZN4llvm16computeKnownBitsEPKNS_5ValueERKNS_13SimplifyQueryEj";
const RANGE: &str = "_ZN4llvm20computeConstantRangeEPKNS_5ValueEbbPNS_15AssumptionCacheEPKNS_11InstructionEPKNS_13DominatorTreeEj";
const RANGE_BY_QUERY: &str = "_ZN4llvm20computeConstantRangeEPKNS_5ValueEbRKNS_13SimplifyQueryEj";
const LAZY_RANGE: &str = "_ZN4llvm13LazyValueInfo16getConstantRangeEPNS_5ValueEPNS_11InstructionEb";
const NON_ZERO: &str = "_ZN4llvm14isKnownNonZeroEPKNS_5ValueERKNS_13SimplifyQueryEj";
const NOT_POISON: &str = "_ZN4llvm25isGuaranteedNotToBePoisonEPKNS_5ValueEPNS_15AssumptionCacheEPKNS_11InstructionEPKNS_13DominatorTreeEj";
const NOT_UNDEF_OR_POISON: &str = "_ZN4llvm32isGuaranteedNotToBeUndefOrPoisonEPKNS_5ValueEPNS_15AssumptionCacheEPKNS_11InstructionEPKNS_13DominatorTreeEj";

pub struct Tracker {
    query: Query,
    element_type: Option<unsafe extern "C" fn(Type) -> Type>,
    known_bits: Option<(KnownBits, Printer)>,
    is_depth_first: bool,
    range: Option<RangeFinder>,
    lazy_range: Option<(LazyRange, Opaque)>,
    range_printer: Option<Printer>,
    is_non_zero: Option<IsNonZero>,
    is_not_poison: Option<IsDefined>,
    is_not_undef_or_poison: Option<IsDefined>,
}

#[derive(Clone, Copy)]
enum RangeFinder {
    Plain(Range),
    ByQuery(RangeByQuery),
}

impl Tracker {
    pub fn new(analyses: &Analyses) -> Tracker {
        let result = |name, key| analyses.result(name, key).unwrap_or(null_mut());
        // SAFETY: each symbol has the type of its field, and the module is live.
        unsafe {
            let layout: Option<unsafe extern "C" fn(usize) -> Opaque> =
                analyses.find("DataLayout", &["LLVMGetModuleDataLayout"]);
            let query = Query {
                layout: layout.map_or(null_mut(), |of| of(analyses.function.module_address())),
                library: result("TargetLibraryInfo", "_ZN4llvm21TargetLibraryAnalysis3KeyE"),
                dominators: result("DominatorTree", "_ZN4llvm21DominatorTreeAnalysis3KeyE"),
                assumptions: result("AssumptionCache", "_ZN4llvm18AssumptionAnalysis3KeyE"),
                context: None,
                conditions: conditions(analyses),
                assumed_condition: null_mut(),
                uses_flags: true,
                may_use_undef: true,
                later: [0; 62],
            };
            let bits =
                analyses.printer("KnownBits", "_ZNK4llvm9KnownBits5printERNS_11raw_ostreamE");
            let range = "computeConstantRange";
            let lazy = analyses.result("LazyValueInfo", "_ZN4llvm17LazyValueAnalysis3KeyE");
            Tracker {
                query,
                element_type: analyses.find("LLVMGetElementType", &["LLVMGetElementType"]),
                known_bits: (analyses)
                    .find("computeKnownBits", &[BITS_DEPTH_FIRST, BITS_DEPTH_LAST])
                    .zip(bits),
                is_depth_first: address_of(BITS_DEPTH_FIRST).is_some(),
                range: match address_of(RANGE) {
                    Some(_) => analyses.find(range, &[RANGE]).map(RangeFinder::Plain),
                    None => analyses.find(range, &[RANGE_BY_QUERY]).map(RangeFinder::ByQuery),
                },
                lazy_range: analyses.find("LazyValueInfo", &[LAZY_RANGE]).zip(lazy),
                range_printer: analyses.range_printer(),
                is_non_zero: analyses.find("isKnownNonZero", &[NON_ZERO]),
                is_not_poison: analyses.find("isGuaranteedNotToBePoison", &[NOT_POISON]),
                is_not_undef_or_poison: (analyses)
                    .find("isGuaranteedNotToBeUndefOrPoison", &[NOT_UNDEF_OR_POISON]),
            }
        }
    }

    /// `None` for a block, and for an instruction with no result.
    pub fn at(&self, value: Value, context: Value) -> Option<ValueFacts> {
        let ty = Some(value.ty()).filter(|ty| !ty.is_void() && !ty.is_label())?;
        let query = &Query { context: Some(context), ..self.query };
        let Query { assumptions, dominators, .. } = *query;
        // SAFETY: each function is asked only of the types that it takes, and returns the object
        // that is then printed. Both values are of the function that the analyses belong to.
        unsafe {
            let scalar = if VECTORS.contains(&ty.kind()) { self.element_type?(ty) } else { ty };
            let has_bits = matches!(scalar.kind(), INTEGER | POINTER) && !query.layout.is_null();
            let ranges = self.range_printer.filter(|_| has_bits && scalar.kind() == INTEGER);
            let is_defined = |ask: IsDefined| ask(value, assumptions, context, dominators, 0);
            Some(ValueFacts {
                known_bits: self.known_bits.filter(|_| has_bits).map(|(ask, printer)| {
                    let query = std::ptr::from_ref(query) as usize;
                    let [first, last] = if self.is_depth_first { [0, query] } else { [query, 0] };
                    printer.print_new(|room| ask(room, value, first, last))
                }),
                range: self.range.zip(ranges).map(|(finder, printer)| {
                    printer.print_new(|room| match finder {
                        RangeFinder::Plain(ask) => {
                            ask(room, value, false, true, assumptions, context, dominators, 0)
                        }
                        RangeFinder::ByQuery(ask) => ask(room, value, false, query, 0),
                    })
                }),
                lazy_range: (self.lazy_range.filter(|_| ty == scalar).zip(ranges)).map(
                    |((ask, lazy), it)| it.print_new(|room| ask(room, lazy, value, context, false)),
                ),
                never_zero: self.is_non_zero.filter(|_| has_bits).map(|ask| ask(value, query, 0)),
                never_poison: self.is_not_poison.map(is_defined),
                never_undef_or_poison: self.is_not_undef_or_poison.map(is_defined),
            })
        }
    }
}

/// A `DomConditionCache` of all conditional branches, such as InstCombine builds as it goes.
fn conditions(analyses: &Analyses) -> Opaque {
    const REGISTER: [&str; 2] = [
        "_ZN4llvm17DomConditionCache14registerBranchEPNS_10BranchInstE",
        "_ZN4llvm17DomConditionCache14registerBranchEPNS_10CondBrInstE",
    ];
    let cache = zeroed_object();
    // SAFETY: the cache is a hash map, which is empty when zeroed. Besides a switch, only a
    // conditional branch has an integer and two blocks for its operands.
    unsafe {
        let register: Option<unsafe extern "C" fn(Opaque, Value)> =
            analyses.find("DomConditionCache", &REGISTER);
        let Some(register) = register else { return null_mut() };
        for last in analyses.function.blocks().filter_map(Value::last_instruction) {
            let operands: Vec<Value> = last.operands().flatten().collect();
            if let [condition, one, other] = operands[..]
                && condition.ty().kind() == INTEGER
                && [one, other].iter().all(|it| it.class() == Class::Block)
                && (api().opcode)(last) != SWITCH
            {
                register(cache, last);
            }
        }
    }
    cache
}
