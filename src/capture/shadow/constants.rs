//! Finds the constants that LLVM has edited in place without a hook.
//!
//! A constant is known by its address, which it keeps when a pass points some uses of a global
//! elsewhere, or replaces a block's address within it.

use super::{Shadow, fingerprint};
use crate::llvm::Value;
use crate::trace::{Id, Kind};

/// The constants that refer to anything, each with the fingerprint of what it held when it was read.
#[derive(Default)]
pub struct Editable {
    of_globals: Vec<(Id, u64)>,
    /// Even a pass on one function may edit these.
    of_blocks: Vec<(Id, u64)>,
}

impl Shadow {
    pub(super) fn remember_constant(&mut self, id: Id, constant: Value) {
        let operands = &self.node(id).content.operands;
        let is_block = |id: &Id| self.get(*id).is_some_and(|node| node.kind == Kind::Block);
        let list = match operands.iter().any(is_block) {
            _ if operands.is_empty() => return,
            true => &mut self.editable.of_blocks,
            false => &mut self.editable.of_globals,
        };
        list.push((id, fingerprint::of_constant(constant)));
    }

    pub(super) fn follow_edited_block_addresses(&mut self) {
        let constants = std::mem::take(&mut self.editable.of_blocks);
        let unchanged = self.read_again_if_edited(constants);
        self.editable.of_blocks.extend(unchanged);
    }

    pub(super) fn follow_edited_constants(&mut self) {
        self.follow_edited_block_addresses();
        let constants = std::mem::take(&mut self.editable.of_globals);
        let unchanged = self.read_again_if_edited(constants);
        self.editable.of_globals.extend(unchanged);
    }

    /// Returns the constants that are still as they were.
    fn read_again_if_edited(&mut self, mut constants: Vec<(Id, u64)>) -> Vec<(Id, u64)> {
        let mut users = Vec::new();
        constants.retain(|&(id, then)| {
            let Some(constant) = self.get(id).and_then(|node| node.value) else { return false };
            let is_edited = fingerprint::of_constant(constant) != then;
            if is_edited {
                users.extend(self.make_users_stale(id));
                self.forget(id);
            }
            !is_edited
        });
        users.into_iter().for_each(|user| self.look_at(user));
        constants
    }
}
