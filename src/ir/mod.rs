//! A module at one moment, as plain data, and the reader of LLVM's syntax.
//!
//! Reading never fails: what is not understood keeps its text and has no structure. Nothing here
//! assumes that the IR is valid, since it often is not between two changes of a pass.
//!
//! Names are held without sigil, quotes or escapes; [`name::spell`] writes them back.

pub mod declaration;
pub mod lexer;
pub mod machine;
pub mod machine_words;
pub mod name;
pub mod same_module;

mod attribute;
mod cfg;
mod data_layout;
mod def_use;
mod dominators;
mod function;
mod global;
mod instruction;
mod layout;
mod metadata;
mod module;
mod opcode;
mod read;
#[cfg(test)]
mod tests;
mod text;
mod types;
mod value;
mod views;

pub use attribute::{Attribute, Attributes};
pub use cfg::Cfg;
pub use data_layout::DataLayout;
pub use def_use::{DefUse, Definition, Use};
pub use dominators::Dominators;
pub use function::{Block, Function, Header, Parameter, Placed, Position};
pub use global::Global;
pub use instruction::{Bundle, Instruction};
pub use layout::Layout;
pub use metadata::{Attachment, Metadata, Node};
pub use module::{Entry, Module, Source};
pub use opcode::Opcode;
pub use text::{Span, Text};
pub use types::{FloatKind, FunctionType, Type};
pub use value::{Value, ValueKind};
pub use views::{Call, Gep, Select};

/// How deeply types, constants and inline metadata may nest. Deeper syntax stays opaque, and a
/// deeper type has no layout.
pub const NESTING_LIMIT: usize = 128;

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}
