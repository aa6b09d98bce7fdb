//! Hears irstep's own pass say where its steps end, and why it took them.

use super::Shadow;
use crate::protocol::Event;
use crate::trace::{Id, RemarkKind, wire};

impl Shadow {
    pub fn end_part(&mut self, why: &str) {
        if self.compare_narrated().is_some() {
            let why = self.intern(why);
            self.sender.borrow_mut().send(&Event::Part { why });
        }
    }

    pub fn end_step(&mut self, author: &str, why: &str) {
        let Some(changed) = self.compare_narrated() else { return };
        let (author, why) = (self.intern(author), self.intern(why));
        self.sender.borrow_mut().send(&Event::Step { author, why });
        self.verify_after_pass(Some(&changed));
    }

    pub fn note_refusal(&mut self, why: &str) {
        let function = self.current_function();
        if function.is_none_or(|function| self.is_kept(function)) {
            let (kind, name, message) =
                (RemarkKind::Missed, self.intern("Refused"), self.intern(why));
            let remark = wire::Remark { kind, name, message, function, block: None };
            self.sender.borrow_mut().send(&Event::Remark(remark));
        }
    }

    /// Returns the functions that were compared, or `None` if the run's steps are not kept.
    fn compare_narrated(&mut self) -> Option<Vec<Id>> {
        let function = self.current_function().or(self.dirty.last().copied());
        if !function.map_or(self.wanted.is_empty(), |function| self.is_kept(function)) {
            return None;
        }
        Some(self.compare_in_full(function))
    }
}
