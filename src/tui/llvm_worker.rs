//! Gets the panes what only LLVM knows. It runs behind threads of its own, so no key waits for it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::latest::Latest;
use crate::lens::{Costs, Lens};
use crate::rerun::cost::{self, has_gep, without_target};
use crate::rerun::facts::{self, Knowledge, Topic};
use crate::trace::{Id, Moment, SharedTrace, Trace};
use crate::view::panel::{Answers, Panel, Subject};

/// A state must stay in view this long before LLVM is asked, so a held key starts no worker.
const DWELL: Duration = Duration::from_millis(60);
const REMEMBERED_COSTS: usize = 256;
/// The facts of a large function take megabytes.
const REMEMBERED_FACTS: usize = 32;

pub struct LlvmWorker {
    costs: Asker<(Id, Moment), Costs>,
    facts: Asker<Topic, Knowledge>,
}

impl LlvmWorker {
    /// `llvm` is the library that the user chose.
    pub fn new(trace: &SharedTrace, llvm: Option<PathBuf>) -> LlvmWorker {
        let (shared, library) = (trace.clone(), llvm.clone());
        let costs = Asker::new(REMEMBERED_COSTS, move |(function, moment), is_stale| {
            let inquiry = {
                let trace = shared.read();
                let view = trace.at(moment);
                has_gep(view, function).then(|| cost::Inquiry::new(view, &[function]))
            };
            match inquiry {
                Some(inquiry) => inquiry.ask(library.as_deref(), is_stale),
                None => Some(Costs::Missing("no GEP is an instruction".to_owned())),
            }
        });
        let shared = trace.clone();
        let facts = Asker::new(REMEMBERED_FACTS, move |topic, is_stale| {
            let inquiry = facts::Inquiry::new(&shared.read(), topic);
            inquiry.ask(llvm.as_deref(), is_stale)
        });
        LlvmWorker { costs, facts }
    }

    /// What `panel` is to be drawn with. If that is awaited, ask again once [`Self::collect`] says so.
    pub fn ask(&mut self, trace: &Trace, panel: Option<Panel>, subject: Subject) -> Answers {
        let function =
            subject.in_ir(trace).function.filter(|_| panel == Some(Panel::Lens(Lens::Gep)));
        let moment = subject.span.after;
        let at_once = function.and_then(|_| without_target(trace.at(moment))).map(Arc::new);
        let state = function.filter(|_| at_once.is_none()).map(|function| (function, moment));
        let topic = (panel == Some(Panel::Facts)).then(|| subject.topic(trace)).flatten();
        Answers {
            costs: self.costs.ask(state, Costs::Awaited).or(at_once),
            facts: self.facts.ask(topic, Knowledge::Awaited),
        }
    }

    pub fn is_working(&self) -> bool {
        self.costs.job.asked().is_some() || self.facts.job.asked().is_some()
    }

    /// Says whether an awaited answer has just come. It never waits.
    pub fn collect(&mut self) -> bool {
        self.costs.collect() || self.facts.collect()
    }
}

/// A background job that remembers its answers.
struct Asker<Question, Answer> {
    job: Latest<Question, Answer>,
    /// The latest last.
    known: VecDeque<(Question, Arc<Answer>)>,
    remembered: usize,
}

impl<Question: Clone + PartialEq + Send + 'static, Answer: Send + 'static> Asker<Question, Answer> {
    fn new(
        remembered: usize,
        work: impl Fn(Question, &dyn Fn() -> bool) -> Option<Answer> + Send + 'static,
    ) -> Self {
        let job = Latest::new(move |question, is_stale| {
            std::thread::sleep(DWELL);
            if is_stale() { None } else { work(question, is_stale) }
        });
        Asker { job, known: VecDeque::new(), remembered }
    }

    /// No question withdraws the open one.
    fn ask(&mut self, question: Option<Question>, awaited: Answer) -> Option<Arc<Answer>> {
        let known = self.known.iter().find(|(known, _)| Some(known) == question.as_ref());
        match question.filter(|_| known.is_none()) {
            Some(question) => {
                self.job.ask(question);
                Some(Arc::new(awaited))
            }
            None => {
                self.job.withdraw();
                known.map(|(_, answer)| answer.clone())
            }
        }
    }

    fn collect(&mut self) -> bool {
        let Some((question, answer)) = self.job.take() else { return false };
        if self.known.len() == self.remembered {
            self.known.pop_front();
        }
        self.known.push_back((question, Arc::new(answer)));
        true
    }
}
