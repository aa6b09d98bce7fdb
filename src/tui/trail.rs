//! Following a value: through time, to its definition and its uses, and back.

use super::debugger::Debugger;
use crate::trace::Trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TrailAction {}

#[derive(Default)]
pub struct Trail {}

impl Debugger {
    pub fn act_on_trail(&mut self, _: &Trace, action: TrailAction, _times: usize) {
        match action {}
    }

    /// Runs when the listing has been made for a new place, before the panes are fitted to it.
    pub fn settle_trail(&mut self, _: &Trace) {}
}
