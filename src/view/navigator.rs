//! The one owner of the position in a trace: the place, and the track that is followed.

use anyhow::{Context, Result};

use super::function_index::{FunctionIndex, main_function};
use super::keys::{Direction, Stride};
use super::place::{Place, Route};
use crate::query::overview::RunningStats;
use crate::record::Progress;
use crate::text::counted;
use crate::trace::{Header, Id, Ids, Moment, RewriteId, Section, Step, Trace};

const MANY_PASSES: usize = 30;

pub struct Navigator {
    pub show: Show,
    index: FunctionIndex,
    track: usize,
    place: Place,
    /// What the last stride passed over, with where it ended.
    skipped: Option<(Position, Skipped)>,
    /// `Some` while the recording goes on.
    progress: Option<Progress>,
    /// What was asked for before it was recorded.
    awaited: Option<Awaited>,
    /// No key has been pressed and no function named, so the choice of track is still ours.
    is_untouched: bool,
    main_function: Option<Id>,
    stats: RunningStats,
    /// Someone else is working out `stats`, which are empty until then.
    is_counting: bool,
}

/// What is shown at a place, which also decides where steps stop.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Show {
    pub whole_run: bool,
    pub noise: bool,
    pub quiet_runs: bool,
    pub metadata: bool,
    pub mangled: bool,
}

/// Somewhere to come back to.
#[derive(Clone, Copy, PartialEq)]
pub struct Position {
    track: usize,
    place: Place,
    whole_run: bool,
}

/// How many steps a stride passed over because they are not on its route.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Skipped {
    /// On other tracks.
    pub elsewhere: usize,
    pub noise: usize,
}

#[derive(Clone, Copy)]
pub enum Awaited {
    Step(Step),
    Strides(Stride, usize),
}

/// The error tells the user why a move fell short.
pub type Moved = Result<(), String>;

impl Navigator {
    /// `function` is the one to follow, and `at` the step to open.
    pub fn new(
        trace: &Trace,
        function: Option<&str>,
        at: Option<Step>,
        show: Show,
    ) -> Result<Navigator> {
        let mut index = FunctionIndex::new();
        index.catch_up(trace);
        let main_function = main_function(trace);
        let track = match function {
            Some(wanted) => index
                .track_named(wanted)
                .with_context(|| format!("the module defines no function `{wanted}`"))?,
            // A few passes are short enough to watch on every function.
            None if main_function.is_none() || !has_many_passes(trace.header()) => {
                FunctionIndex::ALL
            }
            None => index.track_of(trace, main_function),
        };
        Ok(Navigator {
            show,
            index,
            track,
            place: Place::Input,
            skipped: None,
            progress: None,
            awaited: at.map(Awaited::Step),
            is_untouched: function.is_none(),
            main_function,
            stats: RunningStats::default(),
            is_counting: false,
        })
    }

    pub fn place(&self) -> Place {
        self.place
    }

    /// The place, widened to its run if that is to be shown whole.
    pub fn shown(&self, trace: &Trace) -> Place {
        self.place.run(trace).filter(|_| self.show.whole_run).map_or(self.place, Place::Run)
    }

    /// The moments before and after what is shown. A track of a build has an input and a result of its own.
    pub fn moments(&self, trace: &Trace) -> (Moment, Moment) {
        let section = self.section(trace);
        match self.shown(trace) {
            Place::Input => (section.start(), section.start()),
            Place::Result => (section.end(), section.end()),
            place => place.moments(trace),
        }
    }

    /// The one that the place lies in.
    pub fn section<'a>(&self, trace: &'a Trace) -> Section<'a> {
        let [first, last] = self.index.tracks[self.track].sections(trace);
        match self.place.run(trace) {
            Some(run) => trace.section_of_run(run),
            None if self.place == Place::Input => first,
            None => last,
        }
    }

    pub fn track(&self) -> usize {
        self.track
    }

    pub fn follows_all(&self) -> bool {
        self.track == FunctionIndex::ALL
    }

    pub fn position(&self) -> Position {
        Position { track: self.track, place: self.place, whole_run: self.show.whole_run }
    }

    /// What was passed over on the way here, if anything.
    pub fn skipped(&self) -> Option<Skipped> {
        let (end, skipped) = self.skipped?;
        (end == self.position() && skipped != Skipped::default()).then_some(skipped)
    }

    pub fn index(&self) -> &FunctionIndex {
        &self.index
    }

    pub fn route<'a>(&'a self, trace: &'a Trace) -> Route<'a> {
        Route {
            trace,
            track: &self.index.tracks[self.track],
            with_noise: self.show.noise,
            with_quiet_runs: self.show.quiet_runs,
        }
    }

    pub fn main_function(&self) -> Option<Id> {
        self.main_function
    }

    pub fn progress(&self) -> Option<&Progress> {
        self.progress.as_ref()
    }

    pub fn is_awaiting(&self) -> bool {
        self.awaited.is_some()
    }

    pub fn stats(&self) -> &RunningStats {
        &self.stats
    }

    pub fn is_counting(&self) -> bool {
        self.is_counting
    }

    /// `None` says that they are being worked out elsewhere, and will be given later.
    pub fn give_stats(&mut self, stats: Option<RunningStats>) {
        self.is_counting = stats.is_none();
        self.stats = stats.unwrap_or_default();
    }

    /// Those of `rewrites` on the followed track that a later pass undoes.
    pub fn undone(&self, rewrites: Ids<RewriteId>) -> impl Iterator<Item = RewriteId> {
        let undone = self.stats.round_trips.within(rewrites).map(|(undone, _)| undone);
        undone.filter(|&id| self.index.tracks[self.track].rewrites(true).contains(id))
    }

    /// The user has taken over. Returns what was still awaited, which is given up.
    pub fn touch(&mut self) -> Option<Awaited> {
        self.is_untouched = false;
        self.awaited.take()
    }

    pub fn go_to(&mut self, place: Place) {
        (self.place, self.skipped) = (place, None);
    }

    /// The caller knows that `place` is on `track`, or is about to go somewhere that is.
    pub fn go_on(&mut self, track: usize, place: Place) {
        (self.track, self.place, self.is_untouched) = (track, place, false);
    }

    pub fn return_to(&mut self, Position { track, place, whole_run }: Position) {
        (self.track, self.place, self.show.whole_run) = (track, place, whole_run);
    }

    /// Changes track. A place that is not on the new one gives way to the input.
    pub fn follow(&mut self, track: usize) {
        self.track = track;
        if !self.index.tracks[track].holds(self.place) {
            self.place = Place::Input;
        }
    }

    /// The track of `function`, or that of the globals.
    pub fn track_of(&mut self, trace: &Trace, function: Option<Id>) -> usize {
        self.index.track_of(trace, function)
    }

    pub fn step(
        &mut self,
        trace: &Trace,
        stride: Stride,
        direction: Direction,
        count: usize,
    ) -> Moved {
        self.show.whole_run &= matches!(stride, Stride::Run | Stride::Missed);
        let edge = if direction == Direction::Forward { Place::Result } else { Place::Input };
        let start = self.place;
        for left in (1..=count).rev() {
            match self.route(trace).step(self.place, stride, direction) {
                Some(place) => self.place = place,
                None if self.progress.is_some() && edge == Place::Result && self.place != edge => {
                    self.awaited = Some(Awaited::Strides(stride, left));
                    break;
                }
                None if stride == Stride::Missed => return Err("no more missed remarks".to_owned()),
                None if self.place == edge => return Err(at_edge(direction)),
                None => {
                    self.place = edge;
                    break;
                }
            }
        }
        self.skipped = matches!(stride, Stride::Rewrite | Stride::Change)
            .then(|| (self.position(), self.skipped_since(trace, start)));
        Ok(())
    }

    fn skipped_since(&self, trace: &Trace, start: Place) -> Skipped {
        let route = self.route(trace);
        let (one, other) = (route.rewrites_around(start), route.rewrites_around(self.place));
        let (first, end) = (one.1.min(other.1), one.0.max(other.0));
        let between = Ids::new(first, end.max(first));
        let own = route.track.rewrites(true).within(between.clone()).len();
        Skipped {
            elsewhere: between.end.index() - first.index() - own,
            noise: own - route.rewrites().within(between).len(),
        }
    }

    pub fn go_to_step(&mut self, trace: &Trace, step: Step) -> Moved {
        (self.show.whole_run, self.skipped) = (false, None);
        match trace.rewrite_at(step) {
            Some(rewrite) if !self.follows_all() => {
                let track = self.track_of(trace, rewrite.function);
                self.go_on(track, Place::of_step(step));
            }
            Some(_) => self.go_on(self.track, Place::of_step(step)),
            None if step == Step::INPUT => self.place = Place::Input,
            None if self.progress.is_some() => self.awaited = Some(Awaited::Step(step)),
            None => {
                self.place = Place::Result;
                let steps = counted(trace.rewrites().len(), "step");
                return Err(format!("there is no step {step}: the trace has {steps}"));
            }
        }
        Ok(())
    }

    /// Goes between a rewrite and the one that undoes it, or else on to the next that is undone.
    pub fn follow_round_trip(&mut self, trace: &Trace) -> Moved {
        if self.is_counting {
            return Err("round trips are still being worked out".to_owned());
        }
        let trips = &self.stats.round_trips;
        let other = self.place.rewrite().and_then(|id| trips.undone_by(id).or(trips.undoes(id)));
        let later = trace.rewrites().ids_from(self.place.step(trace).next_rewrite());
        let next = other.or_else(|| self.undone(later).next());
        self.go_to_step(trace, next.ok_or("no later rewrite is undone")?.step())
    }

    /// Takes in what has been recorded meanwhile, and says whether there was any.
    pub fn catch_up(&mut self, trace: &Trace, progress: Option<Progress>) -> bool {
        self.progress = progress;
        if !self.is_counting && trace.has_started() {
            self.stats.catch_up(trace);
        }
        self.index.catch_up(trace)
    }

    /// Makes the moves that had to wait for the recording.
    pub fn resume(&mut self, trace: &Trace) -> Moved {
        if self.is_untouched && self.progress.is_none() && self.route(trace).rewrites().len() == 0 {
            let all = &self.index.tracks[FunctionIndex::ALL];
            if all.rewrites(true).len() > 0 {
                self.show.noise = all.rewrites(false).len() == 0;
                self.track = FunctionIndex::ALL;
            }
        }
        match self.awaited.take() {
            Some(Awaited::Step(step)) => self.go_to_step(trace, step),
            Some(Awaited::Strides(stride, count)) => {
                self.step(trace, stride, Direction::Forward, count)
            }
            None => Ok(()),
        }
    }
}

/// A compiler prints its level spelled out, pass by pass.
fn has_many_passes(header: &Header) -> bool {
    header.pipeline.has_level() || header.pipeline.as_str().split(',').count() > MANY_PASSES
}

pub fn at_edge(direction: Direction) -> String {
    format!("this is the {}", if direction == Direction::Forward { "end" } else { "start" })
}
