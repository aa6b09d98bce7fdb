//! Reads tags and type nodes, in the old format and in the new one, which has sizes.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::ir::name::demangle;
use crate::ir::{Metadata, Module, Node};

/// A tag or a type. It prints as the file writes it, such as `!5`.
#[derive(Clone, Debug)]
pub struct Tuple {
    pub id: Option<u32>,
    pub node: Arc<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Types are `name, (type, offset)…`; tags are `base, access, offset`.
    Old,
    /// Types are `parent, size, name, (type, offset, size)…`; tags add the access's size.
    New,
}

/// An entry of a type. In the old format, a scalar's parent is its one field.
#[derive(Clone, Debug)]
pub struct Field {
    /// Where the field's type stands among the operands; its offset and size follow.
    pub operand: usize,
    pub offset: Option<u64>,
}

impl Format {
    /// The operand of the first field, and the number of operands in a field.
    pub fn field_layout(self) -> (usize, usize) {
        match self {
            Format::Old => (1, 2),
            Format::New => (3, 3),
        }
    }
}

impl Tuple {
    pub fn read(module: &Module, metadata: &Metadata) -> Option<Tuple> {
        Some(Tuple { id: metadata.id(), node: module.node(metadata)? })
    }

    pub fn count(&self) -> usize {
        self.node.operands.len()
    }

    pub fn child(&self, module: &Module, operand: usize) -> Option<Tuple> {
        Tuple::read(module, self.node.operands.get(operand)?)
    }

    pub fn is_node(&self, operand: usize) -> bool {
        matches!(self.node.operands.get(operand), Some(Metadata::Ref(_) | Metadata::Node(_)))
    }

    pub fn string(&self, operand: usize) -> Option<&str> {
        self.node.operands.get(operand)?.string()
    }

    pub fn number(&self, operand: usize) -> Option<u64> {
        self.node.operands.get(operand)?.value()?.unsigned()
    }

    pub fn bit_width(&self, operand: usize) -> Option<u32> {
        self.node.operands.get(operand)?.value()?.ty.int_width()
    }

    /// An operand as a message quotes it.
    pub fn quote(&self, operand: usize) -> String {
        match self.node.operands.get(operand) {
            None => "nothing".into(),
            Some(Metadata::Null) => "`null`".into(),
            Some(Metadata::Ref(id)) => format!("`!{id}`"),
            Some(Metadata::Node(node)) => format!("`{}`", node.text),
            Some(Metadata::String(text)) => format!("`!{text:?}`"),
            Some(Metadata::Value(value)) => format!("`{} {value}`", value.ty),
            Some(Metadata::Int(number)) => format!("`{number}`"),
            Some(Metadata::Word(word)) => format!("`{word}`"),
        }
    }

    /// That of a type.
    pub fn format(&self) -> Format {
        if self.count() >= 3 && self.is_node(0) { Format::New } else { Format::Old }
    }

    pub fn is_root(&self) -> bool {
        self.count() < 2
    }

    /// A type's name as written, or else its number.
    pub fn name(&self) -> String {
        let operand = if self.format() == Format::New { 2 } else { 0 };
        self.string(operand).map_or_else(|| self.to_string(), str::to_owned)
    }

    /// A type's name for people. Clang names classes and pointees by their `typeinfo` symbols.
    pub fn label(&self) -> String {
        let name = self.name();
        let words = name.split(' ').map(|word| demangle(word).replace("typeinfo name for ", ""));
        match words.collect::<Vec<_>>().join(" ").as_str() {
            "" => self.to_string(),
            label => label.replace(char::is_control, "?"),
        }
    }

    /// The more general type, which may alias this one.
    pub fn parent(&self, module: &Module) -> Option<Tuple> {
        self.child(module, if self.format() == Format::New { 0 } else { 1 })
    }

    /// This type, then its parents. A cycle is followed once.
    pub fn lineage(&self, module: &Module) -> Vec<Tuple> {
        let mut seen = FxHashSet::default();
        let all = std::iter::successors(Some(self.clone()), |ty| ty.parent(module));
        all.take_while(|ty| seen.insert(ty.clone())).collect()
    }

    pub fn fields(&self, format: Format) -> Vec<Field> {
        if self.count() == 2 {
            return vec![Field { operand: 1, offset: Some(0) }];
        }
        let (first, stride) = format.field_layout();
        let field = |operand| Field { operand, offset: self.number(operand + 1) };
        (first..self.count()).step_by(stride).map(field).collect()
    }
}

impl PartialEq for Tuple {
    fn eq(&self, other: &Tuple) -> bool {
        self.id == other.id && (self.id.is_some() || self.node.text == other.node.text)
    }
}

impl Eq for Tuple {}

impl Hash for Tuple {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Display for Tuple {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.id {
            Some(id) => write!(formatter, "!{id}"),
            None => formatter.write_str(&self.node.text),
        }
    }
}
