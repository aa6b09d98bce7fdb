//! Breakpoints, searches, the rewrite list and the command line.

use super::debugger::Debugger;
use crate::trace::Trace;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HuntAction {}

#[derive(Default)]
pub struct Hunt {}

impl Debugger {
    pub fn act_on_hunt(&mut self, _: &Trace, action: HuntAction, _times: usize) {
        match action {}
    }
}
