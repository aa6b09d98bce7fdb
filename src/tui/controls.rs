//! What a feature of the debugger may move: the position, the cursor and the message.

use super::ir_pane::IrPane;
use super::verdicts::Verdicts;
use crate::text::one_line;
use crate::trace::{Step, Trace};
use crate::view::navigator::{Moved, Navigator};

pub struct Controls<'a> {
    pub trace: &'a Trace,
    pub navigator: &'a mut Navigator,
    pub ir: &'a mut IrPane,
    pub message: &'a mut Message,
    pub verdicts: &'a Verdicts,
}

/// The line that takes the place of the key bar until the next key.
#[derive(Default)]
pub struct Message(Option<String>);

impl Message {
    pub fn text(&self) -> Option<&str> {
        self.0.as_deref()
    }

    pub fn say(&mut self, text: impl AsRef<str>) {
        self.0 = Some(one_line(text.as_ref()));
    }

    /// Says why a move fell short, if it did.
    pub fn report(&mut self, moved: Moved) {
        moved.unwrap_or_else(|why| self.say(why));
    }

    pub fn clear(&mut self) {
        self.0 = None;
    }
}

impl Controls<'_> {
    pub fn go_to_step(&mut self, step: Step) {
        self.message.report(self.navigator.go_to_step(self.trace, step));
    }
}
