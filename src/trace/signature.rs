//! The types that LLVM requires of an intrinsic.

use serde::{Deserialize, Serialize};

/// The result or a parameter. A number is that of the open type from which this one follows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TypePattern {
    /// As LLVM prints it, or `...`.
    Exact(String),
    /// A type that each overload chooses. `is_vector` is `None` where it may or may not be one.
    Open {
        number: u32,
        element: ElementClass,
        is_vector: Option<bool>,
    },
    Struct(Vec<TypePattern>),
    Same(u32),
    Element(u32),
    /// With elements of twice the width.
    Wider(u32),
    /// With elements of half the width.
    Narrower(u32),
    /// With integers as wide as its elements.
    Integers(u32),
    /// With as many lanes, which hold `element`.
    Lanes {
        of: u32,
        element: Box<TypePattern>,
    },
    /// With as many lanes, which hold pointers into any address space.
    Pointers(u32),
    /// With its lanes divided by `parts`.
    Part {
        of: u32,
        parts: u32,
    },
    /// With each lane split into `parts` narrower ones.
    Split {
        of: u32,
        parts: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ElementClass {
    Any,
    Integer,
    Float,
    Pointer,
}
