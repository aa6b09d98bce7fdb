//! What ScalarEvolution knows of values and loops.

use super::{Analyses, Printer, Room};
use crate::llvm::api::{Opaque, field};
use crate::llvm::layout::{Field, read};
use crate::llvm::{Type, Value};
use crate::protocol::facts::{Evolution, LoopFacts, Place};

/// An `llvm::SCEV`.
type Expression = *const Room;
type RangeOf = unsafe extern "C" fn(Opaque, Expression, u32, u32) -> *const Room;

// The numbers of `RangeSignHint` and of `ExitCountKind`.
const UNSIGNED: u32 = 0;
const SIGNED: u32 = 1;
const EXACT: u32 = 0;
const CONSTANT_MAXIMUM: u32 = 1;
const SYMBOLIC_MAXIMUM: u32 = 2;

const NAME: &str = "ScalarEvolution";
const NOT_COMPUTED: &str = "***COULDNOTCOMPUTE***";

pub struct Scev<'a> {
    analyses: &'a Analyses,
    evolution: Opaque,
    loop_info: Opaque,
    printer: Printer,
    ranges: Option<(RangeOf, Printer)>,
    takes: unsafe extern "C" fn(Opaque, Type) -> bool,
    expression: unsafe extern "C" fn(Opaque, Value) -> Expression,
    loop_of: unsafe extern "C" fn(Opaque, Value) -> usize,
    backedges: unsafe extern "C" fn(Opaque, usize, u32) -> Expression,
    trip_count: unsafe extern "C" fn(Opaque, usize) -> u32,
}

impl Scev<'_> {
    pub fn new(analyses: &Analyses) -> Option<Scev<'_>> {
        const RANGE: &str =
            "_ZN4llvm15ScalarEvolution11getRangeRefEPKNS_4SCEVENS0_13RangeSignHintEj";
        const TAKES: &str = "_ZNK4llvm15ScalarEvolution10isSCEVableEPNS_4TypeE";
        const LOOP_OF: &str =
            "_ZNK4llvm12LoopInfoBaseINS_10BasicBlockENS_4LoopEE10getLoopForEPKS1_";
        const BACKEDGES: &str =
            "_ZN4llvm15ScalarEvolution21getBackedgeTakenCountEPKNS_4LoopENS0_13ExitCountKindE";
        const TRIPS: &str = "_ZN4llvm15ScalarEvolution25getSmallConstantTripCountEPKNS_4LoopE";
        // SAFETY: each symbol has the type of its field.
        unsafe {
            Some(Scev {
                analyses,
                evolution: analyses.result(NAME, "_ZN4llvm23ScalarEvolutionAnalysis3KeyE")?,
                loop_info: analyses.result(NAME, "_ZN4llvm12LoopAnalysis3KeyE")?,
                printer: analyses.printer(NAME, "_ZNK4llvm4SCEV5printERNS_11raw_ostreamE")?,
                ranges: (analyses.find("ScalarEvolution::getRangeRef", &[RANGE]))
                    .zip(analyses.range_printer()),
                takes: analyses.find(NAME, &[TAKES])?,
                expression: analyses
                    .find(NAME, &["_ZN4llvm15ScalarEvolution7getSCEVEPNS_5ValueE"])?,
                loop_of: analyses.find(NAME, &[LOOP_OF])?,
                backedges: analyses.find(NAME, &[BACKEDGES])?,
                trip_count: analyses.find(NAME, &[TRIPS])?,
            })
        }
    }

    /// `None` unless the value is an integer or a pointer.
    pub fn of(&self, value: Value) -> Option<Evolution> {
        // SAFETY: the type is checked first, and expressions and ranges live as long as the analysis.
        unsafe {
            let takes = (self.takes)(self.evolution, value.ty());
            let expression = takes.then(|| (self.expression)(self.evolution, value))?;
            let range = |sign| {
                let (range_of, printer) = self.ranges?;
                Some(printer.print(range_of(self.evolution, expression, sign, 0)))
            };
            Some(Evolution {
                expression: self.printer.print(expression),
                unsigned_range: range(UNSIGNED),
                signed_range: range(SIGNED),
            })
        }
    }

    /// That of the innermost loop around `block`.
    pub fn header(&self, block: Value) -> Option<Place> {
        // SAFETY: a loop's first block is its header.
        let header = unsafe { field(read(self.loop_of(block)?, Field::LoopBlocks), 0) };
        self.analyses.place_of.get(&header).copied()
    }

    fn loop_of(&self, block: Value) -> Option<usize> {
        // SAFETY: the block is of the analysed function.
        Some(unsafe { (self.loop_of)(self.loop_info, block) }).filter(|&found| found != 0)
    }

    pub fn loops(&self) -> Vec<LoopFacts> {
        let of_header = |block: Value| {
            let header = self.header(block).filter(|&place| self.analyses.all[place] == block)?;
            let its_loop = self.loop_of(block)?;
            // SAFETY: the loop is of the analysed function.
            unsafe {
                let count = |kind| {
                    let count = (self.backedges)(self.evolution, its_loop, kind);
                    Some(self.printer.print(count)).filter(|text| text != NOT_COMPUTED)
                };
                Some(LoopFacts {
                    header,
                    trip_count: Some((self.trip_count)(self.evolution, its_loop))
                        .filter(|&count| count > 0),
                    backedges: count(EXACT),
                    symbolic_most_backedges: count(SYMBOLIC_MAXIMUM),
                    most_backedges: count(CONSTANT_MAXIMUM),
                })
            }
        };
        self.analyses.function.blocks().filter_map(of_header).collect()
    }
}
