//! Metadata: tuples, specialized nodes and what they hold.

use std::sync::Arc;

use super::{Text, Value};

/// An operand of a node, or what an attachment points to.
#[derive(Clone, Debug, PartialEq)]
pub enum Metadata {
    Null,
    /// `!12`; [`Module::node`](super::Module::node) follows it.
    Ref(u32),
    /// A node written in place.
    Node(Arc<Node>),
    /// `!"int"`, or a field's `"int"`, decoded.
    String(Text),
    /// `i64 4`, `ptr %p`
    Value(Box<Value>),
    /// A field's bare number.
    Int(i128),
    /// `DW_TAG_member`, `true`, `DIFlagPublic | DIFlagBitField`
    Word(Text),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// From `distinct` or `!` to the closing bracket.
    pub text: Text,
    pub distinct: bool,
    /// `DILocation`; none for a tuple.
    pub kind: Option<Text>,
    /// A tuple's elements, or the values of the fields in the order written.
    pub operands: Vec<Metadata>,
    /// Each field's name, with its index among the operands.
    pub(super) fields: Vec<(Text, usize)>,
}

/// `!tbaa !3`
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    pub text: Text,
    /// `tbaa`
    pub kind: Text,
    pub value: Metadata,
}

impl Metadata {
    pub fn id(&self) -> Option<u32> {
        match *self {
            Metadata::Ref(id) => Some(id),
            _ => None,
        }
    }

    pub fn string(&self) -> Option<&str> {
        match self {
            Metadata::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn word(&self) -> Option<&str> {
        match self {
            Metadata::Word(text) => Some(text),
            _ => None,
        }
    }

    pub fn value(&self) -> Option<&Value> {
        match self {
            Metadata::Value(value) => Some(value),
            _ => None,
        }
    }

    /// A bare number, or an integer constant read as signed.
    pub fn int(&self) -> Option<i128> {
        match self {
            Metadata::Int(number) => Some(*number),
            _ => self.value()?.int(),
        }
    }
}

impl Node {
    /// Whether this is a specialized node of that kind, such as `DICompositeType`.
    pub fn is(&self, kind: &str) -> bool {
        self.kind.as_deref() == Some(kind)
    }

    /// LLVM leaves out a field that has its default, such as `offset: 0`.
    pub fn field(&self, name: &str) -> Option<&Metadata> {
        let (_, index) = self.fields.iter().find(|(field, _)| field == name)?;
        self.operands.get(*index)
    }

    /// Whether a field such as `flags: A | B` holds `flag`.
    pub fn has_flag(&self, field: &str, flag: &str) -> bool {
        let flags = self.field(field).and_then(Metadata::word);
        flags.is_some_and(|flags| flags.split('|').any(|each| each.trim() == flag))
    }
}

pub(super) fn attached<'a>(attachments: &'a [Attachment], kind: &str) -> Option<&'a Metadata> {
    let found = attachments.iter().find(|attachment| attachment.kind == kind);
    found.map(|attachment| &attachment.value)
}
