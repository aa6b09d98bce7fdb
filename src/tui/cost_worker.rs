//! Gets the GEP pane its costs. LLVM runs behind a thread of its own, so no key waits for it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::latest::Latest;
use crate::lens::Costs;
use crate::rerun::cost::{Inquiry, has_gep, without_target};
use crate::trace::{Id, Moment, SharedTrace, Trace};

/// A state must stay in view this long before LLVM is asked, so a held key starts no worker.
const DWELL: Duration = Duration::from_millis(60);
const REMEMBERED: usize = 256;

/// A function at a moment.
type State = (Id, Moment);

pub struct CostWorker {
    job: Latest<State, Costs>,
    /// The latest last.
    known: VecDeque<(State, Arc<Costs>)>,
}

impl CostWorker {
    /// `llvm` is the library that the user chose.
    pub fn new(trace: SharedTrace, llvm: Option<PathBuf>) -> CostWorker {
        let job = Latest::new(move |(function, moment): State, is_stale| {
            std::thread::sleep(DWELL);
            if is_stale() {
                return None;
            }
            let inquiry = {
                let trace = trace.read();
                let view = trace.at(moment);
                has_gep(view, function).then(|| Inquiry::new(view, &[function]))
            };
            match inquiry {
                Some(inquiry) => inquiry.ask(llvm.as_deref(), is_stale),
                None => Some(Costs::Missing("no GEP is an instruction".to_owned())),
            }
        });
        CostWorker { job, known: VecDeque::new() }
    }

    /// [`Costs::Awaited`] means to ask again once [`CostWorker::collect`] says so.
    pub fn ask(&mut self, trace: &Trace, state: State) -> Arc<Costs> {
        let known = self.known.iter().find(|(known, _)| *known == state);
        let known = known.map(|(_, costs)| costs.clone());
        if let Some(costs) = known.or_else(|| without_target(trace.at(state.1)).map(Arc::new)) {
            self.job.withdraw();
            return costs;
        }
        self.job.ask(state);
        Arc::new(Costs::Awaited)
    }

    pub fn withdraw(&mut self) {
        self.job.withdraw();
    }

    pub fn is_working(&self) -> bool {
        self.job.asked().is_some()
    }

    /// Says whether the awaited costs have just come. It never waits.
    pub fn collect(&mut self) -> bool {
        let Some((state, costs)) = self.job.take() else { return false };
        if self.known.len() == REMEMBERED {
            self.known.pop_front();
        }
        self.known.push_back((state, Arc::new(costs)));
        true
    }
}
