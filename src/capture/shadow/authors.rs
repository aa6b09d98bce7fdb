//! Keeps the stack of each call of a setter, until comparing finds the edit that it made.

use rustc_hash::FxHashMap;

use super::{Shadow, fingerprint};
use crate::llvm::setters::Setting;
use crate::llvm::unwind::Stack;
use crate::llvm::{Caller, Class};
use crate::trace::wire::Edit;
use crate::trace::{Id, Kind};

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
            Edit::Modify(..) => Setting::Content,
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
        let Some(id) = self.ids.get(&subject).copied().filter(is_traced) else { return };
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
