//! Looks for steps and lines: by breakpoints, and by text.

mod breakpoints;
mod run_to_match;
mod search;

pub use breakpoints::Breakpoints;
pub use search::Search;

use std::time::{Duration, Instant};

use super::controls::Controls;
use super::session::is_large;
use crate::trace::{Id, Step, Trace};
use crate::view::place::Place;
use run_to_match::RunToMatch;

#[derive(Default)]
pub struct Finder {
    pub breakpoints: Breakpoints,
    pub search: Search,
    run: Option<RunToMatch>,
    /// The line to put the cursor on, once the new place is listed.
    line: Option<(Place, Id)>,
}

/// When a slice of a search must end. That of a small trace is long enough to be the only one.
pub fn end_of_slice(trace: &Trace) -> Instant {
    Instant::now() + Duration::from_millis(if is_large(trace) { 3 } else { 200 })
}

impl Finder {
    /// Whether there is work to do at once, without any event.
    pub fn is_busy(&self) -> bool {
        self.run.as_ref().is_some_and(|run| !run.is_waiting)
    }

    /// What a run that is under way is doing.
    pub fn status(&self, trace: &Trace) -> Option<String> {
        let run = self.run.as_ref()?;
        if run.search.is_judging() && !run.is_waiting {
            let last = trace.last_step();
            return Some(format!("judging, at step {} of {last}; any key stops it", run.step));
        }
        let state = if run.is_waiting { "waiting for LLVM" } else { "searching" };
        Some(format!("{state} at step {}; any key stops it", run.step))
    }

    /// Ends a run that is under way, and says whether there was one.
    pub fn cancel(&mut self) -> bool {
        self.run.take().is_some()
    }

    /// Keeps what was typed, and drops what was worked out from the old trace.
    pub fn for_new_trace(self) -> Finder {
        Finder { run: None, line: None, ..self }
    }

    pub fn stop_at(&mut self, controls: &mut Controls, step: Step, line: Option<Id>) {
        controls.go_to_step(step);
        self.line = line.map(|line| (controls.navigator.place(), line));
    }

    pub fn take_line_at(&mut self, place: Place) -> Option<Id> {
        self.line.take().filter(|&(own, _)| own == place).map(|(_, line)| line)
    }
}
