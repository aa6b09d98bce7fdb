//! Looks at every use of an alloca and decides what becomes of it. Changes nothing.
//!
//! The pass and the alloca pane both run this, each over its own [`Code`].

mod code;
mod decide;
mod one_scalar;
mod shape;
mod verdict;
mod walk;

use std::rc::Rc;

pub use code::{Access, Act, Code, Constant, Slot};
pub use shape::{Element, Kind, Shape};

/// A larger alloca is neither split nor made one scalar.
pub const MOST_BYTES: u64 = 128;
/// A struct with more fields is not split.
pub const MOST_FIELDS: u64 = 32;
/// An array with more elements is not split.
pub const MOST_ELEMENTS: u64 = 8;

pub fn survey<C: Code>(code: &C, alloca: C::Value, slot: Slot) -> Survey<C::Value> {
    let uses = walk::walk(code, alloca, &slot.shape);
    let (decision, why) = decide::decide(code, alloca, &slot, &uses);
    Survey { alloca, slot, uses, decision, why }
}

#[derive(Clone, Debug)]
pub struct Survey<V> {
    pub alloca: V,
    pub slot: Slot,
    /// A pointer comes before its uses. A use behind a phi or select is here once for each offset.
    pub uses: Vec<Use<V>>,
    pub decision: Decision,
    /// The decision and its reason, as a sentence.
    pub why: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Nothing reads it, writes it or sees its address.
    Delete,
    /// mem2reg takes it, once casts are gone and the loads of phis and selects are speculated.
    Promote,
    /// It is only a copy of a constant global.
    Constant,
    /// One alloca for each element.
    Split,
    Scalar(Scalar),
    Refuse,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// Every access is to all of it or to one lane, perhaps at one variable index that counts lanes.
    Vector(Rc<Shape>),
    /// Every offset is constant. A load or store may lie partly or wholly outside the alloca.
    Integer { bits: u64 },
}

/// One operand that points into the alloca.
#[derive(Clone, Debug)]
pub struct Use<V> {
    pub user: V,
    /// The operand: the alloca, or a pointer made from it.
    pub pointer: V,
    pub act: Act<V>,
    /// Where `pointer` points, in bytes from the start of the alloca.
    pub offset: i64,
    /// What is added to that at run time: each index with its stride.
    pub indices: Vec<(V, u64)>,
    /// The nearest phi or select that `pointer` came through.
    pub merge: Option<V>,
    pub verdict: Verdict,
    /// Follows the user's name: `reads element 1.0`.
    pub reason: String,
}

/// What a use means for splitting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It makes another pointer, whose uses are judged in turn.
    Pointer,
    /// It touches exactly the component with these indices.
    Component(Vec<u64>),
    /// It touches the whole alloca, in a way that can be done element by element.
    Whole,
    /// A lifetime marker.
    Marker,
    /// It touches no byte.
    Empty,
    Unsafe,
}

impl<V> Use<V> {
    /// Whether `pointer` is the alloca's own address.
    pub fn is_at_start(&self) -> bool {
        self.offset == 0 && self.indices.is_empty()
    }

    /// Whether it reads or writes exactly the bytes of an alloca of this shape.
    pub fn covers(&self, shape: &Shape) -> bool {
        self.is_at_start() && self.act.length() == Some(shape.size)
    }
}
