//! The few operations in which the meaning of IR is written.

use std::fmt;

use smallvec::SmallVec;

use super::{Access, Logic, Program};
use crate::ir::{FloatKind, Text};

/// Booleans, bit vectors of any width, and the objects that pointers lead to.
pub trait Domain: Sized {
    type Bool: Copy;
    type Bits: Copy;
    /// A pointer's provenance: its object, and the parameter that it is based on.
    type Object: Copy;

    fn truth(&self, value: bool) -> Self::Bool;
    /// The value, if it is the same whatever is chosen.
    fn known(&self, value: Self::Bool) -> Option<bool>;
    fn not(&self, a: Self::Bool) -> Self::Bool;
    fn and(&self, a: Self::Bool, b: Self::Bool) -> Self::Bool;
    fn or(&self, a: Self::Bool, b: Self::Bool) -> Self::Bool;

    /// `value`, cut or extended with zeros.
    fn number(&self, width: u32, value: u128) -> Self::Bits;
    fn known_number(&self, a: Self::Bits) -> Option<u128>;
    fn width(&self, a: Self::Bits) -> u32;
    /// Total, as in SMT-LIB.
    fn binary(&self, op: Binary, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    fn compare(&self, op: Compare, a: Self::Bits, b: Self::Bits) -> Self::Bool;
    fn choose(&self, condition: Self::Bool, a: Self::Bits, b: Self::Bits) -> Self::Bits;
    fn extract(&self, a: Self::Bits, low: u32, width: u32) -> Self::Bits;
    fn concat(&self, high: Self::Bits, low: Self::Bits) -> Self::Bits;
    /// `width` is that of the result, and more than that of `a`.
    fn extend(&self, a: Self::Bits, width: u32, signed: bool) -> Self::Bits;

    /// Whether a sum, difference or product does not fit.
    fn overflows(&self, op: Binary, signed: bool, a: Self::Bits, b: Self::Bits) -> Self::Bool {
        self.overflows_when_widened(op, signed, a, b)
    }

    /// IEEE arithmetic on the bits of floats. A result that is a NaN may be any NaN.
    fn float(&self, op: FloatOp, kind: FloatKind, operands: &[Self::Bits]) -> Self::Bits;

    /// A choice that the IR leaves free. `like` is one legal choice.
    fn any(&self, why: Freedom, like: Self::Bits) -> Self::Bits;

    /// Any number that is zero just when `like` is, and perhaps has its sign, as from `memcmp`.
    fn any_ordering(&self, like: Self::Bits, keeps_sign: bool) -> Self::Bits {
        let other = self.any(Freedom::Library, like);
        let mut differs = self.or(self.is_zero(like), self.is_zero(other));
        if keeps_sign {
            differs = self.or(differs, self.is_negative(self.bit_xor(like, other)));
        }
        self.choose(differs, like, other)
    }

    /// These bits, which are no longer `undef`.
    fn frozen(&self, a: Self::Bits) -> Self::Bits {
        a
    }

    /// Every condition that makes new poison passes through here.
    fn blame(&self, when: Self::Bool, _cause: Cause) -> Self::Bool {
        when
    }

    /// That of null, and of all that is no pointer. Its address and size are zero.
    fn no_object(&self) -> Self::Object;
    /// Whatever parameters they are based on.
    fn same_object(&self, a: Self::Object, b: Self::Object) -> Self::Bool;
    fn choose_object(
        &self,
        condition: Self::Bool,
        a: Self::Object,
        b: Self::Object,
    ) -> Self::Object;
}

/// A domain with memory and undefined behaviour. Accesses are checked before they get here.
pub trait Machine: Domain {
    fn undefined(&self, when: Self::Bool, cause: Cause);
    fn unmodelled(&self, when: Self::Bool, why: &'static str);

    /// Behaviour is undefined if these bits are `undef`.
    fn well_defined(&self, _bits: Self::Bits) {}

    /// Which way a loop goes, if this machine follows only one way.
    fn decide(&self, condition: Self::Bool) -> Option<bool> {
        self.known(condition)
    }

    /// How many bytes `strlen` and its kin look at. With none, they are unknown functions.
    fn scan_limit(&self) -> u64;

    /// While a callee runs, the function whose parameters pointers are marked with.
    fn outermost(&self) -> Option<&Program> {
        None
    }

    fn extent(&self, object: Self::Object) -> Extent<Self>;
    fn global(&self, name: &Text) -> Lane<Self>;
    fn pointer_to(&self, address: Self::Bits) -> Lane<Self>;
    fn mark(&self, object: Self::Object, parameter: usize) -> Self::Object;
    fn is_marked(&self, object: Self::Object, parameter: usize) -> Self::Bool;

    /// A new object, alive and uninitialized. The heap may give null.
    fn allocate(&self, storage: Storage, size: Self::Bits, align: u64) -> Lane<Self>;
    /// LLVM may remove an allocation that must fail, and then take it to succeed.
    fn allocation_fails(&self, _when: Self::Bool) {}
    /// An object that comes alive is uninitialized.
    fn set_alive(&self, when: Self::Bool, object: Self::Object, alive: bool);
    fn read(&self, at: Lane<Self>, cell: Cell) -> Lane<Self>;
    fn write(&self, when: Self::Bool, at: Lane<Self>, cell: Cell, value: Lane<Self>);
    /// The two may overlap.
    fn copy(&self, to: Lane<Self>, from: Lane<Self>, size: Self::Bits);
    fn fill(&self, to: Lane<Self>, byte: Lane<Self>, size: Self::Bits);

    /// Tells of each access, for the promises that concern two of them, such as `noalias`.
    fn accessed(&self, _at: Lane<Self>, _size: Self::Bits, _writes: bool, _access: &Access) {}

    /// The variadic arguments of this call, laid out as on the stack of x86-64.
    fn variadic_area(&self) -> Option<Lane<Self>> {
        None
    }
}

/// One integer, float or pointer. A pointer's bits are its offset in its object.
pub struct Lane<D: Domain> {
    pub bits: D::Bits,
    pub poison: D::Bool,
    pub object: D::Object,
}

impl<D: Domain> Clone for Lane<D> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D: Domain> Copy for Lane<D> {}

/// Vectors and aggregates are flattened.
pub type Value<D> = SmallVec<[Lane<D>; 1]>;

pub struct Extent<D: Domain> {
    pub address: D::Bits,
    pub size: D::Bits,
    pub alive: D::Bool,
    pub constant: D::Bool,
    /// An alloca of this run, or the copy of a `byval` argument.
    pub stack: D::Bool,
    /// It may be freed.
    pub heap: D::Bool,
    /// This run made it.
    pub local: D::Bool,
    /// The pointer was made from an integer, and its bounds are not known.
    pub unknown: D::Bool,
}

/// The flag, attribute, metadata or operation behind poison or undefined behaviour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    pub culprit: &'static str,
    pub why: &'static str,
}

impl Cause {
    pub const fn new(culprit: &'static str, why: &'static str) -> Cause {
        Cause { culprit, why }
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`: {}", self.culprit, self.why)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    Eq,
    Ult,
    Slt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// C's `fmod`.
    Rem,
    Fma,
    Sqrt,
    Round(Rounding),
    Convert(FloatKind),
    /// The kind is that of the result.
    FromInt {
        signed: bool,
    },
    /// Toward zero. Out of range, any result will do.
    ToInt {
        signed: bool,
        width: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Even,
    Away,
    Up,
    Down,
    Zero,
}

/// Why the IR leaves a choice. Where two meet in one value, the later in this list is named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Freedom {
    #[default]
    Address,
    Library,
    Fusion,
    ZeroSign,
    NanBits,
    /// Some values near `like` are allowed, but not all values.
    Approximation,
    Freeze,
    Padding,
    Undef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Stack,
    Heap,
}

/// What one read or write moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    /// An integer, in the module's byte order.
    Bytes(u32),
    Pointer,
}
