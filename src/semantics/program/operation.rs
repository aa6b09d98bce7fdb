//! What a step does.

use std::sync::Arc;

use super::Site;
use crate::ir::{Instruction, Text};
use crate::semantics::{Binary, Compare, FloatOp, Kind, Shape};

#[derive(Clone, Debug)]
pub enum Operation {
    Nothing,
    Lanewise(Lanewise),
    Phi,
    Select,
    Freeze,
    BitCast,
    ExtractElement,
    InsertElement,
    /// None stands for a poison lane.
    Shuffle(Vec<Option<usize>>),
    /// With the member's first lane.
    ExtractValue(usize),
    InsertValue(usize),
    Offset(Vec<Index>),
    Alloca {
        element_size: u64,
        align: u64,
        starts_dead: bool,
    },
    Load,
    Store,
    CompareExchange {
        weak: bool,
    },
    Modify(Modification),
    Branch,
    Switch(Vec<u128>),
    Return,
    Resume,
    Unreachable,
    Call(Box<Site>),
    Unmodelled(Text),
}

/// Makes each lane of the result from that lane of each operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lanewise {
    Integer(Binary),
    Compare(Predicate),
    Resize {
        signed: bool,
    },
    Extreme {
        greatest: bool,
        signed: bool,
    },
    Saturating {
        op: Binary,
        signed: bool,
    },
    ThreeWay {
        signed: bool,
    },
    Funnel {
        left: bool,
    },
    /// With no second operand, it is C's, for which the least number is poison.
    Absolute,
    CountOnes,
    CountZeros {
        leading: bool,
    },
    FindFirstSet,
    /// Reverses the order of groups of this many bits.
    Reverse(u32),
    First,
    PointerToInt,
    IntToPointer,
    PointerMask,
    Float(FloatOp),
    MultiplyAdd,
    Canonicalize,
    /// The outcomes for which it holds: 1 equal, 2 greater, 4 less, 8 unordered.
    FloatCompare(u8),
    Negate,
    Magnitude,
    CopySign,
    FloatExtreme {
        greatest: bool,
        nan: NanRule,
    },
    IsClass,
    ToIntSaturating {
        signed: bool,
    },
}

/// What a minimum or maximum makes of one NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NanRule {
    /// `minimum`
    Spreads,
    /// `minimumnum`
    Ignored,
    /// `minnum`
    IgnoredIfQuiet,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Predicate {
    pub compare: Compare,
    pub swapped: bool,
    pub negated: bool,
}

/// What one index of a `getelementptr` adds.
#[derive(Clone, Copy, Debug)]
pub enum Index {
    Field(u64),
    Stride(u64),
}

/// The operation of an `atomicrmw`.
#[derive(Clone, Copy, Debug)]
pub enum Modification {
    Exchange,
    Nand,
    With(Lanewise),
}

/// An intrinsic or library function whose meaning is written here.
#[derive(Clone, Debug)]
pub enum Meaning {
    Nothing,
    Lanewise(Lanewise),
    WithOverflow {
        op: Binary,
        signed: bool,
    },
    Reduce(Lanewise),
    ReverseLanes,
    ExtractLanes,
    InsertLanes,
    ActiveLanes,
    Assume(Vec<Assumption>),
    /// A question about the program that may get either answer, such as `is.constant`.
    Unsettled,
    ObjectSize,
    Trap,
    Lifetime {
        starts: bool,
    },
    StackSave,
    Copy {
        may_overlap: bool,
    },
    Fill,
    Masked {
        writes: bool,
        scattered: bool,
    },
    LoadRelative,
    VariadicStart,
    VariadicCopy,
    Allocate(Allocation),
    Free,
    Scan(Scan),
}

/// An operand bundle of `llvm.assume`.
#[derive(Clone, Debug)]
pub struct Assumption {
    pub claim: Claim,
    pub operands: std::ops::Range<usize>,
}

#[derive(Clone, Copy, Debug)]
pub enum Claim {
    NonNull,
    NoUndef,
    Aligned,
    Dereferenceable,
}

/// The roles of an allocator's arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Allocation {
    pub size: usize,
    pub count: Option<usize>,
    pub align: Option<usize>,
    pub zeroed: bool,
    /// The first argument is an object to move and free.
    pub moves: bool,
}

/// A library function that looks at one byte after another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scan {
    Length,
    CompareStrings,
    CompareBytes { ordered: bool },
    FindByte,
    FindCharacter { last: bool },
    CopyString { gives_end: bool },
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Flags {
    pub nsw: bool,
    pub nuw: bool,
    pub exact: bool,
    pub disjoint: bool,
    pub nneg: bool,
    pub samesign: bool,
    pub inbounds: bool,
    pub nusw: bool,
    pub nnan: bool,
    pub ninf: bool,
    pub nsz: bool,
    /// `reassoc`, `arcp`, `contract`, `afn` or `!fpmath`
    pub approximate: bool,
}

impl Flags {
    pub fn of(instruction: &Instruction) -> Flags {
        let approximate = instruction.attachment("fpmath").is_some();
        let mut flags = Flags { approximate, ..Flags::default() };
        for flag in &instruction.flags {
            match flag.as_str() {
                "nsw" => flags.nsw = true,
                "nuw" => flags.nuw = true,
                "exact" => flags.exact = true,
                "disjoint" => flags.disjoint = true,
                "nneg" => flags.nneg = true,
                "samesign" => flags.samesign = true,
                "inbounds" => flags.inbounds = true,
                "nusw" => flags.nusw = true,
                "nnan" => flags.nnan = true,
                "ninf" => flags.ninf = true,
                "nsz" => flags.nsz = true,
                "reassoc" | "arcp" | "contract" | "afn" => flags.approximate = true,
                "fast" => {
                    flags = Flags { nnan: true, ninf: true, nsz: true, approximate: true, ..flags }
                }
                _ => {}
            }
        }
        flags
    }
}

/// Whether the types fit a signature such as `II>b`, in which the result comes last.
///
/// `i`, `f` and `p` are any integer, float and pointer, and `a` is any of them. As a capital, each is
/// also the first operand's. `b` is `i1`, and `v` is void. Only the kind of the lanes is looked at.
pub fn fits(signature: &str, operands: &[Arc<Shape>], result: &Shape) -> bool {
    let letters = signature.bytes().filter(|&letter| letter != b'>');
    let first = operands.first().and_then(|shape| shape.lanes.first());
    let shapes = operands.iter().map(Arc::as_ref).chain([result]);
    signature.len() == operands.len() + 2
        && letters.zip(shapes).all(|(letter, shape)| {
            let kind = shape.lanes.first();
            let is_of_class = match (letter.to_ascii_lowercase(), kind) {
                (b'v', None) | (b'a', Some(_)) | (b'b', Some(Kind::Int(1))) => true,
                (b'i', Some(Kind::Int(_))) | (b'f', Some(Kind::Float(_))) => true,
                (letter, kind) => letter == b'p' && kind.is_some_and(|kind| kind.is_pointer()),
            };
            is_of_class && !shape.is_aggregate() && (letter.is_ascii_lowercase() || kind == first)
        })
}

impl Lanewise {
    pub fn accepts(self, operands: &[Arc<Shape>], result: &Shape) -> bool {
        use Lanewise::*;
        let signature = match self {
            Integer(_) | Extreme { .. } | Saturating { .. } => "II>I",
            Compare(_) if fits("pp>b", operands, result) => "pp>b",
            Compare(_) => "II>b",
            Resize { .. } | FindFirstSet => "i>i",
            ThreeWay { .. } => "II>i",
            Funnel { .. } => "III>I",
            Absolute if operands.len() == 1 => "I>I",
            Absolute | CountZeros { .. } => "Ib>I",
            CountOnes | Reverse(_) => "I>I",
            First => "A>A",
            PointerToInt => "p>i",
            IntToPointer => "i>p",
            PointerMask => "pi>p",
            Float(FloatOp::Fma) | MultiplyAdd => "FFF>F",
            Float(FloatOp::Sqrt | FloatOp::Round(_)) | Canonicalize | Negate | Magnitude => "F>F",
            Float(FloatOp::Convert(_)) => "f>f",
            Float(FloatOp::FromInt { .. }) => "i>f",
            Float(FloatOp::ToInt { .. }) | ToIntSaturating { .. } => "f>i",
            Float(_) | CopySign | FloatExtreme { .. } => "FF>F",
            FloatCompare(_) => "FF>b",
            IsClass => "fi>b",
        };
        let operands = if self == First { operands.get(..1).unwrap_or_default() } else { operands };
        if !fits(signature, operands, result) {
            return false;
        }
        let (from, to) = (operands[0].lanes[0].width(), result.lanes[0].width());
        let is_in_reach = match self {
            Reverse(group) => from.is_multiple_of(group),
            Float(FloatOp::Sqrt) => from <= 64,
            Float(_) | ToIntSaturating { .. } => from.max(to) <= 128,
            _ => true,
        };
        is_in_reach
            && operands.iter().all(|each| [1, result.lanes.len()].contains(&each.lanes.len()))
    }
}
