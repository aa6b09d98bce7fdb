//! One instruction, debug record or constant expression, apart from where it stands.

use std::ops::Range;

use super::{Attachment, Attributes, FunctionType, Metadata, Opcode, Text, Type, Value};
use super::{metadata, read};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruction {
    /// As written, from the result's name to the last attachment.
    pub text: Text,
    pub name: Option<Text>,
    pub opcode: Opcode,
    /// The modifiers in the order written: `nsw`, `inbounds`, `inrange(0, 8)`, `fast`, `volatile`,
    /// `tail`, a predicate, the operation of an `atomicrmw`, `syncscope("x")`, orderings.
    pub flags: Vec<Text>,
    /// Values and blocks in the order written, except that a callee comes last.
    pub operands: Vec<Value>,
    /// The result's type. Where it lies inside a named struct, only
    /// [`Module::result_type`](super::Module::result_type) knows it.
    pub ty: Type,
    pub align: Option<u64>,
    pub attachments: Vec<Attachment>,
    /// The syntax was not understood: there are no views, and the operands are just the locals and
    /// globals mentioned, with no types but `label`.
    pub opaque: bool,
    pub(super) detail: Detail,
}

/// What only some opcodes have.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Detail {
    #[default]
    None,
    Allocated(Type),
    GepSource(Type),
    Indices(Vec<u64>),
    Call(Box<CallDetail>),
    RecordKind(Text),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct CallDetail {
    pub function_type: FunctionType,
    pub calling_convention: Option<Text>,
    pub return_attributes: Attributes,
    pub argument_attributes: Vec<Attributes>,
    pub attributes: Attributes,
    pub bundles: Vec<Bundle>,
}

/// `"deopt"(i32 1)`
#[derive(Clone, Debug, PartialEq)]
pub struct Bundle {
    pub tag: Text,
    /// Indices into the instruction's operands.
    pub operands: Range<usize>,
}

impl Instruction {
    /// Reads one instruction or debug record.
    pub fn parse(text: impl Into<Text>) -> Instruction {
        read::instruction(&text.into())
    }

    pub fn has_flag(&self, flag: &str) -> bool {
        self.flags.iter().any(|each| each == flag)
    }

    /// The atomic ordering; for a `cmpxchg`, that of success.
    pub fn ordering(&self) -> Option<&str> {
        self.flags.iter().map(Text::as_str).find(|flag| is_ordering(flag))
    }

    /// The attachment of a kind such as `tbaa`.
    pub fn attachment(&self, kind: &str) -> Option<&Metadata> {
        metadata::attached(&self.attachments, kind)
    }

    /// The blocks that a terminator names, once per edge.
    pub fn successors(&self) -> impl Iterator<Item = &str> {
        let operands = if self.opcode.is_terminator() { &self.operands[..] } else { &[] };
        operands.iter().filter(|value| value.ty == Type::Label).filter_map(Value::local)
    }
}

pub(super) fn is_ordering(word: &str) -> bool {
    matches!(word, "unordered" | "monotonic" | "acquire" | "release" | "acq_rel" | "seq_cst")
}
