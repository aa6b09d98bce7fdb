//! Finds what the current step relied on, off the keys' path.

use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::latest::Latest;
use super::verdicts::{DWELL, Judging};
use crate::judge::needs::{Explainer, Reasons};
use crate::trace::{SharedTrace, Step, Trace};
use crate::view::navigator::Navigator;

pub struct Needs {
    job: Latest<Step, Reasons>,
    is_shown: bool,
    /// The step on the screen.
    step: Option<Step>,
    known: FxHashMap<Step, Arc<Reasons>>,
}

impl Needs {
    pub fn new(trace: SharedTrace, judging: &Judging) -> Needs {
        let mut explainer = Explainer::new(judging.solvers.clone());
        let job = Latest::new(move |step, is_stale| {
            std::thread::sleep(DWELL);
            (!is_stale()).then(|| explainer.explain(&trace.read(), step, is_stale))?
        });
        Needs { job, is_shown: judging.is_shown, step: None, known: FxHashMap::default() }
    }

    /// The work would hold up a recording, and so waits for its end.
    pub fn settle(&mut self, trace: &Trace, navigator: &Navigator) {
        self.known.extend(self.job.take().map(|(step, reasons)| (step, reasons.into())));
        self.step = navigator.shown(trace).step_in_ir(trace);
        let is_wanted = self.is_shown && navigator.progress().is_none() && self.current().is_none();
        match self.step.filter(|_| is_wanted) {
            Some(step) => self.job.ask(step),
            None => self.job.withdraw(),
        }
    }

    /// Takes those of a slide.
    pub fn adopt(&mut self, step: Step, reasons: Option<&Arc<Reasons>>) {
        self.known.extend(reasons.map(|reasons| (step, reasons.clone())));
    }

    pub fn current(&self) -> Option<(Step, &Reasons)> {
        Some((self.step?, self.known.get(&self.step?)?))
    }

    pub fn is_working(&self) -> bool {
        self.job.asked().is_some()
    }

    pub fn has_news(&mut self) -> bool {
        self.job.wait(Duration::ZERO)
    }
}
