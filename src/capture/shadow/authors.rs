//! Keeps the stack of each call of a setter, until comparing finds the edit that it made.

use rustc_hash::FxHashMap;

use super::{Node, Shadow, fingerprint};
use crate::llvm::setters::Setting;
use crate::llvm::unwind::Stack;
use crate::llvm::{Caller, Class};
use crate::trace::wire::Edit;
use crate::trace::{Id, Kind};

/// The saved registers, and the top of the caller's frame.
const WORDS_AT_HAND: usize = 40;

#[derive(Default)]
pub struct Authors {
    stacks: FxHashMap<(Id, Setting), Stack>,
    /// The latest call, with what its subject was like before.
    latest: Option<(Id, Setting, Option<u64>)>,
}

impl Authors {
    pub fn take(&mut self, id: Id, edit: &Edit) -> Option<Stack> {
        let setting = match edit {
            _ if self.stacks.is_empty() => return None,
            Edit::Modify(..) | Edit::ModifyWide(..) => Setting::Content,
            Edit::Move(_) => Setting::Place,
            _ => return None,
        };
        self.stacks.remove(&(id, setting))
    }
}

impl Shadow {
    /// Of several calls that one change stands for, the first that did anything is its author.
    pub(super) fn hear_setter(&mut self, subject: usize, setting: Setting, caller: Caller) {
        let is_traced = |&id: &Id| self.is_placed(id) && self.is_kept(self.node(id).function);
        let printed_in = |id: Id| match self.node(id) {
            Node { kind: Kind::Argument, function, .. } => *function,
            _ => id,
        };
        let Some(id) = self.ids.get(&subject).copied().map(printed_in).filter(is_traced) else {
            return;
        };
        self.drop_idle_setter();
        if self.node(id).kind == Kind::Instruction {
            self.note_setting(id);
        }
        if !self.authors.stacks.contains_key(&(id, setting))
            && let Some(stack) = self.capture(caller)
        {
            self.authors.stacks.insert((id, setting), stack);
            self.authors.latest = Some((id, setting, self.state(id, setting)));
        }
    }

    /// A list of attributes does not know its call, but the code that extends it has the call at hand.
    pub(super) fn hear_new_attributes(&mut self, old: usize, caller: Caller) {
        let at_hand =
            (0..WORDS_AT_HAND).filter_map(|index| self.instruction_at(caller.word(index)));
        let mut calls = at_hand.filter_map(|id| self.node(id).value);
        if let Some(call) = calls.find(|call| call.attribute_list() == Some(old)) {
            self.hear_setter(call.address(), Setting::Content, caller);
        }
    }

    /// A call that set what was already so is the author of nothing.
    pub(super) fn drop_idle_setter(&mut self) {
        if let Some((id, setting, before)) = self.authors.latest.take()
            && self.state(id, setting) == before
        {
            self.authors.stacks.remove(&(id, setting));
        }
    }

    fn state(&self, id: Id, setting: Setting) -> Option<u64> {
        let value = self.get(id)?.value?;
        Some(match (value.class(), setting) {
            (Class::Global(list), _) => fingerprint::of_global(value, list, self.tables),
            (Class::Instruction, Setting::Content) => {
                fingerprint::of_instruction(value, self.tables)
            }
            (Class::Instruction, Setting::Place) => value.digest().place,
            _ => return None,
        })
    }
}
