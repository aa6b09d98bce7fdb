//! What LLVM's analyses say of one function. Texts are LLVM's own prints.

use serde::{Deserialize, Serialize};

/// Counts a function's arguments, and then each block followed by its instructions.
pub type Place = usize;

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionFacts {
    /// One for each [`Place`].
    pub places: Vec<PlaceFacts>,
    pub loops: Vec<LoopFacts>,
    /// LLVM's functions that this library does not export, and whose answers are left out.
    pub missing: Vec<String>,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlaceFacts {
    pub value: Option<ValueFacts>,
    /// Each operand as it is at this instruction, where branches and assumptions may narrow it.
    pub operands: Vec<(Place, ValueFacts)>,
    pub evolution: Option<Evolution>,
    /// The header of the innermost loop around it.
    pub in_loop: Option<Place>,
    pub clobber: Option<Clobber>,
    /// How this access and the marked one may overlap.
    pub alias: Option<Alias>,
}

/// `None` is a question that does not apply to the type, or that the library cannot be asked.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ValueFacts {
    /// `0`, `1` or `?` for each bit, the highest first.
    pub known_bits: Option<String>,
    /// By ValueTracking.
    pub range: Option<String>,
    /// By LazyValueInfo.
    pub lazy_range: Option<String>,
    pub never_zero: Option<bool>,
    pub never_poison: Option<bool>,
    pub never_undef_or_poison: Option<bool>,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evolution {
    pub expression: String,
    pub unsigned_range: Option<String>,
    pub signed_range: Option<String>,
}

/// `None` is a count that LLVM cannot compute.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoopFacts {
    pub header: Place,
    pub trip_count: Option<u32>,
    pub backedges: Option<String>,
    pub symbolic_most_backedges: Option<String>,
    pub most_backedges: Option<String>,
}

/// The nearest thing above an access that may write its memory.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Clobber {
    /// Nothing in the function does.
    Entry,
    Instruction(Place),
    /// Paths meet at this block, and do not agree.
    Merge(Place),
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Alias {
    /// Such as `MayAlias`; where one of the two is a call, what it does to the other's memory, such as `Ref`.
    pub answer: String,
    /// The call whose effect the answer is.
    pub call: Option<Place>,
    /// What each source of knowledge says alone.
    pub by_addresses: Option<String>,
    pub by_tbaa: Option<String>,
    pub by_scopes: Option<String>,
}
