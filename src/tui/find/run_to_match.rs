//! Runs through the steps to the next one that matches, a slice at a time.

use std::time::Instant;

use super::{Finder, end_of_slice};
use crate::query::filter::{Filter, Needle};
use crate::text::counted;
use crate::trace::{Id, Numbered, Step, Trace};
use crate::tui::controls::Controls;
use crate::tui::verdicts::StepSearch;
use crate::view::keys::{Action, Direction, FindAction, key_for};
use crate::view::place::Place;

pub struct RunToMatch {
    pub search: StepSearch,
    /// The text of a search across time, which goes round the end; none for breakpoints.
    text: Option<String>,
    direction: Direction,
    /// The last step tried.
    pub step: Step,
    /// How many more matches to count.
    wanted: usize,
    found: Option<Step>,
    has_wrapped: bool,
    /// It has caught up with the recording.
    pub is_waiting: bool,
}

impl Finder {
    pub fn run_to_breakpoint(
        &mut self,
        controls: &mut Controls,
        direction: Direction,
        times: usize,
    ) {
        match self.breakpoints.as_one_filter() {
            Some(filter) => self.run_to(controls, &filter, None, direction, times),
            None => {
                let key = key_for(Action::Find(FindAction::Break));
                controls.message.say(format!("there are no breakpoints: {key} sets one"));
            }
        }
    }

    pub(super) fn run_to(
        &mut self,
        controls: &mut Controls,
        filter: &Filter,
        text: Option<String>,
        direction: Direction,
        times: usize,
    ) {
        let (trace, place) = (controls.trace, controls.navigator.place());
        let step = match (place, direction) {
            (Place::Run(run), Direction::Forward) => trace.runs()[run].rewrites.start.step_before(),
            (Place::Run(_) | Place::Result, Direction::Back) => place.step(trace).next(),
            _ => place.step(trace),
        };
        self.run = Some(RunToMatch {
            search: controls.verdicts.search(filter, direction),
            text,
            direction,
            step,
            wanted: times.max(1),
            found: None,
            has_wrapped: false,
            is_waiting: false,
        });
        self.advance(controls);
    }

    /// Works for one slice, and goes to the match if that was the last.
    pub fn advance(&mut self, controls: &mut Controls) {
        let (trace, is_recording) = (controls.trace, controls.navigator.progress().is_some());
        let Some(run) = self.run.take_if(|run| run.advance(trace, is_recording)) else { return };
        let (message, line) = match (run.found, &run.text) {
            (Some(step), Some(text)) => {
                let turn = if run.has_wrapped { " (went round the end)" } else { "" };
                let (message, line) = describe_match(trace, step, text);
                (message + turn, line)
            }
            (None, Some(text)) => (format!("no step adds or removes `{text}`"), None),
            (Some(step), None) => self.breakpoints.hit_by(trace, controls.verdicts, step),
            (None, None) => {
                let way = if run.direction == Direction::Forward { "after" } else { "before" };
                (format!("no breakpoint is hit {way} this step"), None)
            }
        };
        if let Some(step) = run.found {
            self.stop_at(controls, step, line);
        }
        controls.message.say(message);
    }
}

/// What `step` does to `text`, and the first line that shows it.
fn describe_match(trace: &Trace, step: Step, text: &str) -> (String, Option<Id>) {
    let (mut needle, rewrite) = (Needle::new(text), &trace.rewrites()[step]);
    let gain = needle.gain(trace, rewrite);
    let view = trace.at(if gain > 0 { rewrite.after } else { rewrite.before });
    let mut lines = trace.changes_of(rewrite).iter().map(|change| change.entity);
    let line = lines.find(|&id| view.parent(id).is_some() && needle.is_in(view, id));
    let verb = if gain > 0 { "appears in" } else { "vanishes from" };
    (format!("`{text}` {verb} {}", counted(gain.unsigned_abs(), "line")), line)
}

impl RunToMatch {
    /// Works for one slice, and says whether that was the last.
    fn advance(&mut self, trace: &Trace, is_recording: bool) -> bool {
        let (deadline, steps) = (end_of_slice(trace), trace.steps());
        let is_forward = self.direction == Direction::Forward;
        self.is_waiting = false;
        loop {
            let next = if is_forward {
                self.step.next()
            } else {
                self.step.previous().unwrap_or_default()
            };
            if !steps.contains(next) {
                self.is_waiting = is_forward && is_recording;
                if self.is_waiting || self.text.is_none() || self.has_wrapped {
                    return !self.is_waiting;
                }
                (self.step, self.has_wrapped) =
                    (if is_forward { Step::INPUT } else { steps.end }, true);
                continue;
            }
            self.is_waiting = is_recording && self.search.is_judging();
            let is_match = (!self.is_waiting).then(|| self.search.matches(trace, next)).flatten();
            let Some(is_match) = is_match else { return false };
            self.step = next;
            if is_match {
                (self.found, self.wanted) = (Some(next), self.wanted - 1);
            }
            if self.wanted == 0 || Instant::now() > deadline {
                return self.wanted == 0;
            }
        }
    }
}
