//! Goes to where the runs part, and from a place in one run to the same place in the other.

use std::mem::{swap, take};

use ratatui::layout::Rect;

use super::Shown;
use crate::query::divergence::Fork;
use crate::trace::{RunId, Section, Trace};
use crate::tui::debugger::Debugger;
use crate::tui::session::Session;
use crate::view::bookmark::Bookmark;
use crate::view::function_index::FunctionIndex;
use crate::view::place::Place;
use crate::view::theme::Theme;

/// A side that lacks the fork's pass run is shown at its next step.
fn place_of(fork: &Fork, side: usize) -> Place {
    let turn = &fork.turns[side];
    match (turn.run.filter(|_| turn.is_idle), turn.step) {
        (Some(run), _) => Place::Run(run),
        (None, Some(step)) => Place::of_step(step),
        (None, None) => Place::Result,
    }
}

impl Shown {
    /// The part of the shown run's `trace` that the other run has too.
    fn section<'a>(&self, trace: &'a Trace) -> Section<'a> {
        let runs = self.runs.as_ref().filter(|_| !self.is_edited());
        Section { trace, index: runs.map_or(0, |runs| runs.section) }
    }

    /// The index of the fork at `place`, if there is one; the chosen one where there are several.
    pub(super) fn fork_at(&self, place: Place) -> Option<usize> {
        let forks = &self.runs.as_ref()?.comparison.forks;
        let is_here = |&index: &usize| {
            forks.get(index).is_some_and(|fork| place_of(fork, self.side) == place)
        };
        if place == Place::Result && !self.is_visiting {
            return None;
        }
        let others = (0..forks.len()).filter(|_| matches!(place, Place::Rewrite(_)));
        [self.fork].into_iter().chain(others).find(is_here)
    }
}

impl Session {
    pub(super) fn go_to_next_fork(&mut self, number: Option<usize>) {
        let Debugger { what_if: shown, navigator, .. } = &mut self.debugger;
        let count = shown.runs.as_ref().map_or(0, |runs| runs.comparison.forks.len());
        if count == 0 {
            navigator.go_to(Place::Result);
            return;
        }
        let next = shown.fork_at(navigator.place()).map_or(shown.fork, |here| (here + 1) % count);
        self.go_to_fork(number.map_or(next, |number| number.clamp(1, count) - 1));
    }

    pub(super) fn go_to_fork(&mut self, index: usize) {
        let debugger = &mut self.debugger;
        let Some(runs) = debugger.what_if.runs.clone() else { return };
        let fork = &runs.comparison.forks[index];
        let place = place_of(fork, debugger.what_if.side);
        let track = fork.function.as_ref().and_then(|name| {
            debugger.navigator.index().track_in(debugger.what_if.section(&self.trace.read()), name)
        });
        // A step of another function, or of none, may be what touches this one.
        let is_on = |&track: &usize| debugger.navigator.index().tracks[track].holds(place);
        debugger.navigator.go_on(track.filter(is_on).unwrap_or(FunctionIndex::ALL), place);
        (debugger.what_if.fork, debugger.frame.detail_top) = (index, 0);
        (debugger.what_if.is_visiting, debugger.navigator.show.whole_run) = (true, false);
        self.what_if.landing = None;
    }

    pub fn flip(&mut self, theme: &Theme, screen: Rect) {
        let Some((hidden_trace, old)) = &mut self.what_if.hidden else { return };
        swap(&mut self.trace, hidden_trace);
        swap(&mut self.debugger, old);
        let fork = old.what_if.fork_at(old.navigator.place());
        let has_moved =
            self.what_if.landing != Some((old.navigator.track(), old.navigator.place()));
        {
            let (new, old_trace, trace) =
                (&mut self.debugger, hidden_trace.read(), self.trace.read());
            new.what_if = take(&mut old.what_if);
            new.what_if.side ^= 1;
            new.catch_up(&trace, None, false);
            new.take_over_from(old);
            if has_moved {
                let section = new.what_if.section(&trace);
                Bookmark::of(&old.navigator, &old_trace).restore(&mut new.navigator, section);
                let twins = new.what_if.runs.as_ref().map(|runs| &runs.comparison.twins);
                if let Some((run, twins)) = old.navigator.place().run(&old_trace).zip(twins)
                    && let twins @ [None, ..] = &twins[new.what_if.side ^ 1][run.index()..]
                {
                    new.navigator.go_to(next_shared(new, &trace, twins));
                }
            }
        }
        let (was_at, cursor, top) =
            (old.navigator.place(), old.ir.viewport.cursor, old.ir.viewport.top);
        if let Some(fork) = fork.filter(|_| has_moved) {
            self.go_to_fork(fork);
        }
        let debugger = &mut self.debugger;
        self.what_if.landing = Some((debugger.navigator.track(), debugger.navigator.place()));
        debugger.message.clear();
        if was_at == debugger.navigator.place() && matches!(was_at, Place::Input | Place::Result) {
            debugger.settle(&self.trace.read(), theme, screen);
            (debugger.ir.viewport.cursor, debugger.ir.viewport.top) = (cursor, top);
        }
    }
}

/// The first of `twins` that lies on the followed track.
fn next_shared(debugger: &Debugger, trace: &Trace, twins: &[Option<RunId>]) -> Place {
    let route = debugger.navigator.route(trace);
    let run = twins.iter().flatten().next().and_then(|&run| route.track.runs.first_from(run));
    run.map_or(Place::Result, |run| route.start_of(run))
}
