//! One what-if being recorded and compared, off the keys' thread.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::Result;

use crate::rerun::what_if::{Edit, Headway, Tried, try_edits};
use crate::trace::{Options, Section, SharedTrace};
use crate::tui::latest::Latest;

/// Dropping it stops the work.
pub struct Job {
    pub edits: Vec<Edit>,
    /// Which of the original's sections they are for.
    pub section: usize,
    headway: Arc<Headway>,
    work: Latest<Vec<Edit>, Result<Tried>>,
}

impl Job {
    pub fn new(edits: Vec<Edit>, original: SharedTrace, section: usize, options: Options) -> Job {
        let headway = Arc::<Headway>::default();
        let shared = headway.clone();
        let work = Latest::new(move |edits: Vec<Edit>, is_stale| {
            let trace = &*original.read();
            Some(try_edits(Section { trace, index: section }, &options, &edits, &shared, is_stale))
        });
        Job { edits, section, headway, work }
    }

    /// Starts, unless it has. The original must be complete.
    pub fn start(&mut self) {
        self.work.ask(self.edits.clone());
    }

    pub fn status(&self) -> String {
        match self.headway.steps.load(Ordering::Relaxed) {
            _ if self.work.asked().is_none() => "waiting for the original".to_owned(),
            _ if self.headway.is_comparing.load(Ordering::Relaxed) => "comparing…".to_owned(),
            0 => "recording…".to_owned(),
            steps => format!("recording… step {steps}"),
        }
    }

    pub fn take_result(&mut self) -> Option<(Vec<Edit>, Result<Tried>)> {
        self.work.take()
    }
}
