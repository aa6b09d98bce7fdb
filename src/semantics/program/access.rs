//! What an instruction says about the memory that it touches.

use std::sync::Arc;

use crate::ir::{Instruction, Metadata, Module, NESTING_LIMIT};

#[derive(Clone, Debug, Default)]
pub struct Access {
    pub volatile: bool,
    /// The memory never changes.
    pub invariant: bool,
    pub tbaa: Option<Arc<Tag>>,
    /// The nodes in `!alias.scope`.
    pub scopes: Vec<u32>,
    /// The nodes in `!noalias`.
    pub outside: Vec<u32>,
}

#[derive(Debug, PartialEq)]
pub struct Tag {
    base: Option<u32>,
    offset: Option<i128>,
    /// The accessed type, and then its ancestors.
    lineage: Vec<u32>,
}

impl Access {
    pub(super) fn of(module: &Module, instruction: &Instruction) -> Access {
        let node = |kind| module.node(instruction.attachment(kind)?);
        let list = |kind| {
            node(kind)
                .map_or(Vec::new(), |list| list.operands.iter().filter_map(Metadata::id).collect())
        };
        let mut invariant = ["invariant.load", "invariant.group"]
            .iter()
            .any(|kind| instruction.attachment(kind).is_some());
        let tbaa = node("tbaa").map(|tag| {
            let id = |index: usize| tag.operands.get(index)?.id();
            let number = |index: usize| tag.operands.get(index)?.int();
            invariant |= tag.operands.len() == 4 && number(3).is_some_and(|flag| flag != 0);
            let parent = |&ty: &u32| module.node_by_id(ty)?.operands.iter().find_map(Metadata::id);
            let lineage = std::iter::successors(id(1), parent).take(NESTING_LIMIT).collect();
            Arc::new(Tag { base: id(0), offset: number(2), lineage })
        });
        Access {
            volatile: instruction.has_flag("volatile"),
            invariant,
            tbaa,
            scopes: list("alias.scope"),
            outside: list("noalias"),
        }
    }

    pub(in crate::semantics) fn has_alias_metadata(&self) -> bool {
        self.tbaa.is_some() || !self.scopes.is_empty() || !self.outside.is_empty()
    }

    pub(in crate::semantics) fn has_metadata_of(&self, other: &Access) -> bool {
        self.tbaa == other.tbaa && self.scopes == other.scopes && self.outside == other.outside
    }

    /// The metadata that might tell LLVM that the two do not overlap. It errs toward naming one.
    pub(in crate::semantics) fn separator(&self, other: &Access) -> Option<&'static str> {
        let excludes =
            |a: &Access, b: &Access| a.outside.iter().any(|scope| b.scopes.contains(scope));
        if excludes(self, other) || excludes(other, self) {
            return Some("!noalias");
        }
        let (a, b) = (self.tbaa.as_ref()?, other.tbaa.as_ref()?);
        (a != b && !a.covers(b) && !b.covers(a)).then_some("!tbaa")
    }
}

impl Tag {
    /// Whether this is the tag of a whole scalar, whose type is the other's or lies above it.
    fn covers(&self, other: &Tag) -> bool {
        self.lineage.first().is_some_and(|ty| self.base == Some(*ty) && other.lineage.contains(ty))
    }
}
