//! Does the side pane's work, which may read a whole function or the whole trace.
//!
//! A small trace is answered on the spot. A large one is answered by a thread that takes up only
//! the latest question, so no key waits for it.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::latest::Latest;
use super::llvm_worker::LlvmWorker;
use super::session::is_large;
use crate::lens::{Lens, LensInput};
use crate::text::Picture;
use crate::trace::to_ir::Snapshots;
use crate::trace::{SharedTrace, Trace};
use crate::view::panel::{Answers, Cache, Panel, Request, Shape, Subject};

/// How long a frame may wait for the side pane, so that a quick one never shows as out of date.
pub const PATIENCE: Duration = Duration::from_millis(5);

#[derive(Clone, PartialEq)]
pub enum Question {
    LensForStep(Subject),
    LensForCursor(Subject),
    /// The first lens with something to show, after so many of [`Panel::lenses`].
    LensAfter(Subject, usize),
    Picture(Panel, Subject, Shape, Answers),
}

impl Question {
    fn is_for_picture(&self) -> bool {
        matches!(self, Question::Picture(..))
    }
}

pub enum Answer {
    Lens(Option<Panel>),
    Picture(Picture),
}

pub struct PanelWorker {
    /// For a small trace. The thread has a cache of its own.
    cache: PanelCache,
    job: Latest<Question, Answer>,
    pub llvm: LlvmWorker,
    /// Whether the last choice of a lens, and the last picture, took too long to wait for.
    was_slow: Arc<[AtomicBool; 2]>,
}

/// What is kept from one question to the next.
#[derive(Default)]
struct PanelCache {
    snapshots: Snapshots,
    cache: Cache,
}

impl PanelWorker {
    /// `llvm` is the library to ask for costs and facts.
    pub fn new(trace: &SharedTrace, llvm: Option<PathBuf>) -> PanelWorker {
        let was_slow = Arc::<[AtomicBool; 2]>::default();
        let (shared, slowness, mut cache) =
            (trace.clone(), was_slow.clone(), PanelCache::default());
        let job = Latest::new(move |question: Question, _| {
            let (start, kind) = (Instant::now(), usize::from(question.is_for_picture()));
            let answer = cache.answer(&shared.read(), question);
            slowness[kind].store(start.elapsed() >= PATIENCE, Ordering::Relaxed);
            Some(answer)
        });
        let llvm = LlvmWorker::new(trace, llvm);
        PanelWorker { cache: PanelCache::default(), job, llvm, was_slow }
    }

    /// `None` means to ask again once [`PanelWorker::wait`] says so. Another question replaces this one.
    pub fn ask(&mut self, trace: &Trace, question: Question) -> Option<Answer> {
        if !is_large(trace) {
            return Some(self.cache.answer(trace, question));
        }
        self.job.ask(question);
        self.job.take().map(|(_, answer)| answer)
    }

    pub fn withdraw(&mut self) {
        self.job.withdraw();
    }

    pub fn asked(&self) -> Option<&Question> {
        self.job.asked()
    }

    pub fn is_working(&self) -> bool {
        self.asked().is_some() || self.llvm.is_working()
    }

    /// How much longer to hold up a frame: not at all, if the last such answer would have been late.
    pub fn patience(&self, frame_start: Instant) -> Duration {
        let kind = usize::from(self.asked().is_some_and(Question::is_for_picture));
        let left = PATIENCE.saturating_sub(frame_start.elapsed());
        if self.was_slow[kind].load(Ordering::Relaxed) { Duration::ZERO } else { left }
    }

    /// Says whether the open question has its answer, or LLVM's have come. It never waits for those.
    pub fn wait(&mut self, patience: Duration) -> bool {
        self.llvm.collect() || self.job.wait(patience)
    }
}

impl PanelCache {
    fn answer(&mut self, trace: &Trace, question: Question) -> Answer {
        let snapshots = &self.snapshots;
        let for_cursor =
            |input: LensInput| Lens::fitting(LensInput { step: None, ..input }).map(Panel::Lens);
        let lens = match question {
            Question::Picture(panel, subject, shape, answers) => {
                let request = Request { trace, snapshots, subject, shape, answers: &answers };
                return Answer::Picture(panel.draw(request, &mut self.cache));
            }
Question::LensForStep(subject) => Panel::fitting(trace, snapshots, subject),
Question::LensForCursor(subject) => subject.look(trace, snapshots, for_cursor).flatten(),
Question::LensAfter(subject, 0) if subject.is_machine(trace) => Some(Panel::Selection),
Question::LensAfter(subject, skipped) => subject.look(trace, snapshots, |input| {
let has_rows = |panel: &Panel| matches!(panel, Panel::Lens(lens) if !lens.draw(input).rows.is_empty());
let fitting = for_cursor(input).filter(|_| skipped == 0);
fitting.or_else(|| Panel::lenses().skip(skipped).find(has_rows))
}).flatten(),
};
        Answer::Lens(lens)
    }
}
