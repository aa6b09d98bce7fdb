//! Gets verdicts off the keys' path: that of the current step, and those that a filter asks for.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::latest::Latest;
use crate::judge::{Judge, Solvers, Verdict};
use crate::query::filter::{Filter, Matcher};
use crate::trace::{ChangeId, Numbered, SharedTrace, Step, Trace};
use crate::view::keys::Direction;
use crate::view::navigator::Navigator;

/// A step must stay in view this long before it is judged, so a held key starts no solver.
pub const DWELL: Duration = Duration::from_millis(40);
/// How long a slice of a search waits for a verdict.
const PATIENCE: Duration = Duration::from_millis(5);

#[derive(Clone, Default)]
pub struct Judging {
    /// Judge each step that is visited.
    pub is_shown: bool,
    pub solvers: Option<Solvers>,
}

pub struct Verdicts {
    court: Arc<Court>,
    job: Latest<Step, ()>,
    /// The step on the screen, if it is to have a verdict.
    step: Option<Step>,
    current: Option<Verdict>,
    /// That of a slide, which no solver had a part in.
    pub given: Option<(Step, Verdict)>,
}

/// What the threads share.
struct Court {
    trace: SharedTrace,
    judging: Judging,
    known: Mutex<FxHashMap<Step, Verdict>>,
    /// A judge reads the trace for long, which would hold up a recording and then the keys.
    is_recorded: AtomicBool,
}

impl Court {
    fn known(&self) -> MutexGuard<'_, FxHashMap<Step, Verdict>> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns the verdict's word. One that was interrupted is not kept.
    fn hear(
        &self,
        judge: &mut Judge,
        trace: &Trace,
        step: Step,
        is_stale: &dyn Fn() -> bool,
    ) -> &'static str {
        if let Some(verdict) = self.known().get(&step) {
            return verdict.word();
        }
        let verdict = judge.verdict(trace, step, is_stale);
        let word = verdict.word();
        if !is_stale() {
            self.known().insert(step, verdict);
        }
        word
    }
}

impl Verdicts {
    pub fn new(trace: SharedTrace, judging: Judging) -> Verdicts {
        let mut judge = Judge::new(judging.solvers.clone());
        let (known, is_recorded) = Default::default();
        let court = Arc::new(Court { trace, judging, known, is_recorded });
        let shared = court.clone();
        let job = Latest::new(move |step, is_stale| {
            std::thread::sleep(DWELL);
            (!is_stale()).then(|| _ = shared.hear(&mut judge, &shared.trace.read(), step, is_stale))
        });
        Verdicts { court, job, step: None, current: None, given: None }
    }

    pub fn judging(&self) -> Judging {
        self.court.judging.clone()
    }

    pub fn settle(&mut self, trace: &Trace, navigator: &Navigator) {
        let is_recorded = navigator.progress().is_none();
        self.court.is_recorded.store(is_recorded, Ordering::Relaxed);
        self.step = navigator.shown(trace).step_in_ir(trace);
        self.job.take();
        self.current = self.step.and_then(|step| self.court.known().get(&step).cloned());
        let is_wanted = self.court.judging.is_shown && is_recorded && self.current.is_none();
        match self.step.filter(|_| is_wanted) {
            Some(step) => self.job.ask(step),
            None => self.job.withdraw(),
        }
    }

    /// That of the step on the screen.
    pub fn current(&self) -> Option<&Verdict> {
        self.current.as_ref().or(self.of_slide())
    }

    pub fn of_slide(&self) -> Option<&Verdict> {
        self.given.as_ref().filter(|(step, _)| Some(*step) == self.step).map(|(_, it)| it)
    }

    /// Whether the step on the screen will get a verdict that it does not have yet.
    pub fn is_pending(&self) -> bool {
        self.court.judging.is_shown && self.step.is_some() && self.current().is_none()
    }

    pub fn lacks_solver(&self) -> bool {
        self.court.judging.is_shown && self.court.judging.solvers.is_none()
    }

    pub fn is_working(&self) -> bool {
        self.job.asked().is_some()
    }

    pub fn has_news(&mut self) -> bool {
        self.job.wait(Duration::ZERO)
    }

    pub fn search(&self, filter: &Filter, direction: Direction) -> StepSearch {
        let judged = filter.asks_for_verdicts().then(|| (filter.clone(), direction));
        StepSearch { matcher: Matcher::new(filter), court: self.court.clone(), judged, sweep: None }
    }
}

/// Tries a filter on one step after another. One with `verdict:` runs ahead on a thread.
pub struct StepSearch {
    matcher: Matcher,
    court: Arc<Court>,
    /// What a sweep needs, if there is to be one.
    judged: Option<(Filter, Direction)>,
    /// Whether each step matches, in order. Dropping the job stops it.
    sweep: Option<(Receiver<bool>, Latest<Step, ()>)>,
}

impl StepSearch {
    pub fn is_judging(&self) -> bool {
        self.judged.is_some()
    }

    /// `None` means to ask again. Each answered step must be followed by its neighbour.
    pub fn matches(&mut self, trace: &Trace, step: Step) -> Option<bool> {
        let Some((filter, direction)) = &self.judged else {
            return Some(self.matcher.matches(trace, step));
        };
        let start = || sweep(self.court.clone(), filter.clone(), step, *direction);
        self.sweep.get_or_insert_with(start).0.recv_timeout(PATIENCE).ok()
    }

    /// The change by which `step` matches, going by its verdict only if that is known.
    pub fn witness(&mut self, trace: &Trace, step: Step) -> Option<ChangeId> {
        self.matcher.assume(self.court.known().get(&step).map_or("", Verdict::word));
        self.matcher.witness(trace, step)
    }
}

fn sweep(
    court: Arc<Court>,
    filter: Filter,
    first: Step,
    direction: Direction,
) -> (Receiver<bool>, Latest<Step, ()>) {
    let (answers, received) = mpsc::channel();
    let mut job = Latest::new(move |first: Step, is_stale| {
        while !court.is_recorded.load(Ordering::Relaxed) && !is_stale() {
            std::thread::sleep(DWELL);
        }
        let (mut matcher, mut judge) =
            (Matcher::new(&filter), Judge::new(court.judging.solvers.clone()));
        let trace = court.trace.read();
        let steps = std::iter::successors(Some(first), |step| match direction {
            Direction::Forward => Some(step.next()),
            Direction::Back => step.previous(),
        });
        for step in steps.take_while(|&step| trace.steps().contains(step) && !is_stale()) {
            let verdict = || court.hear(&mut judge, &trace, step, is_stale);
            answers.send(matcher.matches_judged(&trace, step, verdict)).ok()?;
        }
        Some(())
    });
    job.ask(first);
    (received, job)
}
