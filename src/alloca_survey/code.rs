//! What the survey asks about a function. The pass answers from LLVM, and the pane from text.

use std::hash::Hash;
use std::rc::Rc;

use super::Shape;

pub trait Code {
    type Value: Copy + Eq + Hash;

    /// One entry for each operand that is `pointer`, best in the order of the function.
    fn uses(&self, pointer: Self::Value) -> Vec<(Self::Value, Act<Self::Value>)>;

    /// Fits in a sentence: `%x` for a value, and a phrase such as `the store to %x` for the rest.
    fn name(&self, value: Self::Value) -> String;

    /// Whether the loads of a phi or select can move to its inputs, and if not, why.
    fn speculation(&self, merge: Self::Value) -> Result<(), String>;
}

/// What an alloca's own line says.
#[derive(Clone, Debug)]
pub struct Slot {
    pub shape: Rc<Shape>,
    pub align: u64,
    pub is_in_entry: bool,
    /// It has a count other than the constant 1.
    pub has_count: bool,
    /// It is not in the data layout's address space for allocas.
    pub is_special: bool,
    /// The data layout calls an integer of its size, or a wider one, native.
    pub fits_register: bool,
}

/// What an instruction does with a pointer.
#[derive(Clone, Debug)]
pub enum Act<V> {
    /// A GEP, or with nothing to add, a bitcast. Each variable index comes with its stride.
    Offset {
        bytes: i64,
        indices: Vec<(V, u64)>,
    },
    /// A phi or a select.
    Merge,
    Load(Access),
    Store(Access),
    /// The destination of a memset.
    Fill {
        length: Option<u64>,
        is_volatile: bool,
    },
    /// The destination of a memcpy or memmove.
    CopyIn {
        length: Option<u64>,
        is_volatile: bool,
        constant: Option<Constant>,
    },
    /// Their source.
    CopyOut {
        length: Option<u64>,
        is_volatile: bool,
    },
    /// No length means the whole alloca.
    Lifetime {
        length: Option<u64>,
    },
    /// An argument that the callee only reads, and does not keep.
    Lend,
    /// Anything else. The words follow the user's name: `takes the address as an argument`.
    Escape(&'static str),
}

#[derive(Clone, Debug)]
pub struct Access {
    pub shape: Rc<Shape>,
    pub is_volatile: bool,
    pub is_atomic: bool,
}

/// The source of a copy, when it lies in a constant global of the alloca's address space.
#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    /// How many bytes of the global lie at and after the source.
    pub size: u64,
    /// The most that the source is aligned to, or can be.
    pub align: u64,
}

impl<V> Act<V> {
    /// The type that is loaded or stored.
    pub fn shape(&self) -> Option<&Rc<Shape>> {
        match self {
            Act::Load(access) | Act::Store(access) => Some(&access.shape),
            _ => None,
        }
    }

    /// How many bytes it reads or writes, if it does and that is a constant.
    pub fn length(&self) -> Option<u64> {
        match self {
            Act::Fill { length, .. } | Act::CopyIn { length, .. } | Act::CopyOut { length, .. } => {
                *length
            }
            _ => self.shape().map(|shape| shape.store_size()),
        }
    }

    /// Whether it is a GEP that may give another address than its operand.
    pub fn moves(&self) -> bool {
        matches!(self, Act::Offset { bytes, indices } if *bytes != 0 || !indices.is_empty())
    }

    pub fn reads(&self) -> bool {
        matches!(self, Act::Load(_) | Act::CopyOut { .. })
    }

    pub fn writes(&self) -> bool {
        matches!(self, Act::Store(_) | Act::Fill { .. } | Act::CopyIn { .. })
    }

    pub fn is_volatile(&self) -> bool {
        match self {
            Act::Load(access) | Act::Store(access) => access.is_volatile,
            Act::Fill { is_volatile, .. }
            | Act::CopyIn { is_volatile, .. }
            | Act::CopyOut { is_volatile, .. } => *is_volatile,
            _ => false,
        }
    }

    pub fn is_atomic(&self) -> bool {
        matches!(self, Act::Load(access) | Act::Store(access) if access.is_atomic)
    }
}
