//! Hears irstep's own pass say where its steps end, and why it took them.

use super::Shadow;
use crate::llvm::Value;
use crate::protocol::Event;
use crate::trace::{Id, RemarkKind, wire};

/// A longer function is not compared in full at each step, which would be quadratic.
const MOST_LINES_COMPARED: usize = 2000;

#[derive(Default)]
pub struct State {
    /// What the pass has said that it edits in place.
    edited: Vec<Id>,
    /// The entities from this one on were made since the last step or part.
    first_new: Id,
}

impl Shadow {
    pub fn begin_narration(&mut self) {
        self.narration = State { edited: Vec::new(), first_new: self.nodes.next_id() };
    }

    pub fn expect_edit(&mut self, instruction: Value) {
        self.narration.edited.extend(self.known(instruction));
    }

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
        let State { edited, first_new } = std::mem::take(&mut self.narration);
        let is_long = |&id: &Id| self.size(id) > MOST_LINES_COMPARED;
        let compared = match function.filter(is_long) {
            Some(function) => {
                self.catch_up();
                // A new phi gets its inputs after it has been seen.
                let new = (first_new.0..self.nodes.next_id().0).map(Id);
                edited.into_iter().chain(new).for_each(|id| self.look_at(id));
                self.place_unplaced();
                vec![function]
            }
            None => self.compare_in_full(function),
        };
        self.begin_narration();
        Some(compared)
    }
}
