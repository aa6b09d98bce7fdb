//! Where a value lies: its parent, its neighbours and its members.

use super::{Class, Value};
use crate::llvm::api::{Opaque, api};
use crate::llvm::layout::{Field, read};
use crate::llvm::{DebugRecord, GlobalList};

impl Value {
    /// The block of an instruction; the function of a block or an argument.
    #[inline]
    pub fn parent(self) -> Option<Value> {
        // SAFETY: each arm reads the parent of that class.
        unsafe {
            match self.class() {
                Class::Instruction => read(self.address(), Field::InstructionParent),
                Class::Block => (api().block_parent)(self),
                Class::Argument => (api().argument_parent)(self),
                _ => None,
            }
        }
    }

    /// The function that an instruction, block or argument lies in.
    pub fn function(self) -> Option<Value> {
        let parent = self.parent()?;
        if parent.class() == Class::Block { parent.parent() } else { Some(parent) }
    }

    /// The neighbour before this one, which must be in a list.
    pub fn previous(self) -> Option<Value> {
        let api = api();
        let previous = match self.class() {
            Class::Instruction => api.previous_instruction,
            Class::Block => api.previous_block,
            Class::Global(GlobalList::Functions) => api.previous_function,
            Class::Global(GlobalList::Variables) => api.previous_variable,
            Class::Global(GlobalList::Aliases) => api.previous_alias,
            Class::Global(GlobalList::IFuncs) => api.previous_ifunc,
            _ => return None,
        };
        // SAFETY: the function fits the class.
        unsafe { previous(self) }
    }

    /// The block after this one, which must be in a function.
    pub fn next_block(self) -> Option<Value> {
        // SAFETY: the value is a block.
        (self.class() == Class::Block).then(|| unsafe { (api().next_block)(self) })?
    }

    /// A block's last instruction, even if that is no terminator.
    pub fn last_instruction(self) -> Option<Value> {
        // SAFETY: the value is a block.
        (self.class() == Class::Block).then(|| unsafe { (api().last_instruction)(self) })?
    }

    /// One for each use, the latest first.
    pub fn users(self) -> impl Iterator<Item = Value> {
        // SAFETY: each use is live.
        self.use_list().map(|edge| unsafe { (api().user)(edge) })
    }

    pub(in crate::llvm) fn use_list(self) -> impl Iterator<Item = Opaque> {
        let present = |edge: Opaque| Some(edge).filter(|edge| !edge.is_null());
        // SAFETY: the value is live, and nothing edits the list while it is walked.
        unsafe {
            std::iter::successors(present((api().first_use)(self)), move |&edge| {
                present((api().next_use)(edge))
            })
        }
    }

    /// The instruction after this one in its block.
    pub fn next_instruction(self) -> Option<Value> {
        // SAFETY: the value is an instruction.
        (self.class() == Class::Instruction).then(|| unsafe { (api().next_instruction)(self) })?
    }

    /// Empty for anything but a function.
    pub fn arguments(self) -> impl Iterator<Item = Value> {
        let api = api();
        // SAFETY: the value is a function, and the indexes stay below the count.
        unsafe {
            let count = if self.is_function() { (api.argument_count)(self) } else { 0 };
            (0..count).map(move |index| (api.argument)(self, index))
        }
    }

    /// Empty for anything but a function.
    pub fn blocks(self) -> impl Iterator<Item = Value> {
        let api = api();
        // SAFETY: the value is a function, and nothing edits the list while it is walked.
        unsafe {
            let first = if self.is_function() { (api.first_block)(self) } else { None };
            std::iter::successors(first, |&block| (api.next_block)(block))
        }
    }

    pub(super) fn is_function(self) -> bool {
        self.class() == Class::Global(GlobalList::Functions)
    }

    /// Whether a function is a definition.
    pub fn has_body(self) -> bool {
        self.blocks().next().is_some()
    }

    /// Empty for anything but a block.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        let api = api();
        // SAFETY: the value is a block, and nothing edits the list while it is walked.
        unsafe {
            let first =
                if self.class() == Class::Block { (api.first_instruction)(self) } else { None };
            std::iter::successors(first, |&last| (api.next_instruction)(last))
        }
    }

    /// The debug records that stand just before this instruction.
    #[inline]
    pub fn debug_records(self) -> impl Iterator<Item = DebugRecord> {
        assert!(self.class() == Class::Instruction);
        // SAFETY: every instruction has this field, which is null or a live marker.
        unsafe { DebugRecord::of_marker(read(self.address(), Field::DebugMarker)) }
    }
}
