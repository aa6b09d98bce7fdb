//! Where one is in a trace, and where each kind of step leads from there.

use super::function_index::{Indexes, Track};
use super::keys::{Direction, Stride};
use crate::trace::{ChangeId, Moment, Numbered, Rewrite, RewriteId, RunId, Step, Trace};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Input,
    Rewrite(RewriteId),
    /// With its index among the parts of the rewrite.
    Part(RewriteId, usize),
    Change(RewriteId, ChangeId),
    /// A run as a whole: the way to see one that rewrote nothing.
    Run(RunId),
    Result,
}

impl Place {
    pub fn of_step(step: Step) -> Place {
        step.rewrite().map_or(Place::Input, Place::Rewrite)
    }

    pub fn rewrite(self) -> Option<RewriteId> {
        match self {
            Place::Rewrite(index) | Place::Part(index, _) | Place::Change(index, _) => Some(index),
            Place::Input | Place::Run(_) | Place::Result => None,
        }
    }

    pub fn run(self, trace: &Trace) -> Option<RunId> {
        match self {
            Place::Run(run) => Some(run),
            _ => self.rewrite().map(|index| trace.rewrites()[index].run),
        }
    }

    /// The part that this is or lies in.
    pub fn part(self, trace: &Trace) -> Option<usize> {
        match self {
            Place::Part(_, part) => Some(part),
            Place::Change(index, change) => {
                let parts = trace.parts(&trace.rewrites()[index]);
                let part = parts.partition_point(|part| part.after <= change.before());
                (part < parts.len()).then_some(part)
            }
            _ => None,
        }
    }

    /// The smallest rewrite or part that this is or lies in.
    pub fn innermost(self, trace: &Trace) -> Option<&Rewrite> {
        let whole = &trace.rewrites()[self.rewrite()?];
        Some(self.part(trace).map_or(whole, |part| &trace.parts(whole)[part]))
    }

    /// The change that this is about.
    pub fn lead(self, trace: &Trace) -> Option<ChangeId> {
        match self {
            Place::Change(_, change) => Some(change),
            _ => self.innermost(trace).map(|rewrite| rewrite.lead),
        }
    }

    /// The step's number, as `irstep log` and `irstep show` count.
    pub fn step(self, trace: &Trace) -> Step {
        match self {
            Place::Input => Step::INPUT,
            Place::Rewrite(index) | Place::Part(index, _) | Place::Change(index, _) => index.step(),
            Place::Run(run) => trace.runs()[run].rewrites.end.step_before(),
            Place::Result => trace.last_step(),
        }
    }

    /// The step that this is or lies in, unless that changes machine code.
    pub fn step_in_ir(self, trace: &Trace) -> Option<Step> {
        self.rewrite()
            .filter(|&id| !trace.is_machine_step(&trace.rewrites()[id]))
            .map(RewriteId::step)
    }

    /// The moments before and after.
    pub fn moments(self, trace: &Trace) -> (Moment, Moment) {
        match (self, self.innermost(trace)) {
            (Place::Change(_, change), _) => (change.before(), change.after()),
            (_, Some(rewrite)) => (rewrite.before, rewrite.after),
            (Place::Run(run), _) => (trace.runs()[run].before, trace.runs()[run].after),
            (Place::Input, _) => (trace.start(), trace.start()),
            _ => (trace.end(), trace.end()),
        }
    }

    /// One level out of an opened rewrite.
    pub fn outer(self, trace: &Trace) -> Place {
        match (self, self.part(trace)) {
            (Place::Change(index, _), Some(part)) => Place::Part(index, part),
            _ => self.rewrite().map_or(self, Place::Rewrite),
        }
    }
}

/// The stops along one track.
#[derive(Clone, Copy)]
pub struct Route<'a> {
    pub trace: &'a Trace,
    pub track: &'a Track,
    pub with_noise: bool,
    pub with_quiet_runs: bool,
}

impl<'a> Route<'a> {
    pub fn rewrites(self) -> &'a Indexes<RewriteId> {
        self.track.rewrites(self.with_noise)
    }

    /// The runs that the pipeline pane lists.
    pub fn runs(self) -> &'a Indexes<RunId> {
        if self.with_quiet_runs { &self.track.runs } else { self.track.busy_runs(self.with_noise) }
    }

    pub fn rewrites_in(self, run: RunId) -> impl ExactSizeIterator<Item = RewriteId> {
        self.rewrites().within(self.trace.runs()[run].rewrites.clone())
    }

    pub fn missed_in(self, run: RunId) -> usize {
        let remarks = &self.trace.runs()[run].remarks;
        self.track.missed.rank(remarks.end) - self.track.missed.rank(remarks.start)
    }

    pub fn start_of(self, run: RunId) -> Place {
        self.rewrites_in(run).next().map_or(Place::Run(run), Place::Rewrite)
    }

    /// `None` where there is no such stop.
    pub fn step(self, from: Place, stride: Stride, direction: Direction) -> Option<Place> {
        match stride {
            Stride::Change if direction == Direction::Forward => self.next_change(from),
            Stride::Change => self.previous_change(from),
            Stride::Rewrite => self.beside(from, direction),
            Stride::Run if self.with_quiet_runs => self.listed_run(from, direction),
            Stride::Run => self.changing_run(from, direction),
            Stride::Missed => {
                let runs = self.trace.runs();
                let last = self.runs_around(from).1.previous();
                let remark =
                    self.track.missed.first_from(last.map_or(0, |at| runs[at].remarks.end));
                Some(Place::Run(self.trace.remarks()[remark?].run))
            }
        }
    }

    pub fn listed_run(self, from: Place, direction: Direction) -> Option<Place> {
        let run = neighbour(self.runs(), self.runs_around(from), direction)?;
        Some(self.start_of(run))
    }

    fn changing_run(self, from: Place, direction: Direction) -> Option<Place> {
        let whole = from.run(self.trace).map_or(from, Place::Run);
        let rewrite = neighbour(self.rewrites(), self.rewrites_around(whole), direction)?;
        Some(self.start_of(self.trace.rewrites()[rewrite].run))
    }

    /// The next part of an opened rewrite, or else the next rewrite.
    fn beside(self, from: Place, direction: Direction) -> Option<Place> {
        if let (Some(index), Some(part)) = (from.rewrite(), from.part(self.trace)) {
            let mut parts = self.parts(index);
            let other = match direction {
                Direction::Forward => parts.find(|&other| other > part),
                Direction::Back => parts.rfind(|&other| other < part),
            };
            if let Some(other) = other {
                return Some(Place::Part(index, other));
            }
        }
        neighbour(self.rewrites(), self.rewrites_around(from), direction).map(Place::Rewrite)
    }

    fn next_change(self, from: Place) -> Option<Place> {
        let (before, after) = from.moments(self.trace);
        match (from, from.innermost(self.trace)) {
            (Place::Change(index, change), Some(around)) if after < around.after => {
                Some(Place::Change(index, change.next()))
            }
            (Place::Rewrite(_) | Place::Part(..), _) if after.0 - before.0 > 1 => self.open(from),
            _ => match self.beside(from, Direction::Forward)? {
                whole @ Place::Rewrite(_) => self.open(whole),
                part => Some(part),
            },
        }
    }

    fn previous_change(self, from: Place) -> Option<Place> {
        let (before, after) = from.moments(self.trace);
        let within = match (from, from.innermost(self.trace)) {
            (Place::Change(index, change), Some(around)) if before > around.before => {
                return Some(Place::Change(index, change.previous()?));
            }
            (Place::Rewrite(_), _) if after.0 - before.0 > 1 => from,
            _ => self.beside(from, Direction::Back)?,
        };
        let index = within.rewrite()?;
        let last = match within {
            Place::Rewrite(_) => self.parts(index).next_back().map(|part| Place::Part(index, part)),
            _ => None,
        };
        Some(Place::Change(
            index,
            last.unwrap_or(within).moments(self.trace).1.next_change().previous()?,
        ))
    }

    fn open(self, place: Place) -> Option<Place> {
        let index = place.rewrite()?;
        Some(match (place, self.parts(index).next()) {
            (Place::Rewrite(_), Some(part)) => Place::Part(index, part),
            _ => Place::Change(index, place.moments(self.trace).0.next_change()),
        })
    }

    /// The parts to stop at. A rewrite that is all noise keeps all of them.
    pub fn parts(self, index: RewriteId) -> impl DoubleEndedIterator<Item = usize> {
        let parts = self.trace.parts(&self.trace.rewrites()[index]);
        let all = self.with_noise || parts.iter().all(|part| part.noise.is_some());
        (0..parts.len()).filter(move |&part| all || parts[part].noise.is_none())
    }

    /// The end of the rewrites before `place`, and the start of those after it.
    pub fn rewrites_around(self, place: Place) -> (RewriteId, RewriteId) {
        let next = place.step(self.trace).next_rewrite();
        match place {
            Place::Run(run) => (self.trace.runs()[run].rewrites.start, next),
            _ => (place.rewrite().unwrap_or(next), next),
        }
    }

    pub fn runs_around(self, place: Place) -> (RunId, RunId) {
        match place.run(self.trace) {
            Some(run) => (run, run.next()),
            None if place == Place::Input => (RunId(0), RunId(0)),
            None => (self.trace.runs().end(), self.trace.runs().end()),
        }
    }
}

fn neighbour<I: Copy + Ord>(list: &Indexes<I>, around: (I, I), direction: Direction) -> Option<I> {
    match direction {
        Direction::Forward => list.first_from(around.1),
        Direction::Back => list.last_before(around.0),
    }
}
