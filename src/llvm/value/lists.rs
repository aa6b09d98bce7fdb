//! Where a value lies: its parent, its neighbours and its members.

use super::{Class, Value};
use crate::llvm::api::api;
use crate::llvm::layout::{Field, read};
use crate::llvm::{DebugRecord, GlobalList};

impl Value {
    /// The block of an instruction; the function of a block or an argument.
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

    /// The instruction after this one in its block.
    pub fn next_instruction(self) -> Option<Value> {
        // SAFETY: the value is an instruction.
        (self.class() == Class::Instruction).then(|| unsafe { (api().next_instruction)(self) })?
    }

    /// A function's.
    pub fn arguments(self) -> impl Iterator<Item = Value> {
        // SAFETY: the indexes stay below the count.
        unsafe { (0..(api().argument_count)(self)).map(move |index| (api().argument)(self, index)) }
    }

    /// A function's.
    pub fn blocks(self) -> impl Iterator<Item = Value> {
        let api = api();
        // SAFETY: nothing edits the list while it is walked.
        unsafe { std::iter::successors((api.first_block)(self), |&block| (api.next_block)(block)) }
    }

    /// Whether a function is a definition.
    pub fn has_body(self) -> bool {
        self.blocks().next().is_some()
    }

    /// A block's.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        let api = api();
        // SAFETY: nothing edits the list while it is walked.
        unsafe {
            std::iter::successors((api.first_instruction)(self), |&last| {
                (api.next_instruction)(last)
            })
        }
    }

    /// The debug records that stand just before this instruction.
    #[inline]
    pub fn debug_records(self) -> impl Iterator<Item = DebugRecord> {
        // SAFETY: every instruction has this field, which is null or a live marker.
        unsafe { DebugRecord::of_marker(read(self.address(), Field::DebugMarker)) }
    }
}
