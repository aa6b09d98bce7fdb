//! Tries a filter that may hold `verdict:`, for a caller that can wait.

use super::{Judge, Solvers};
use crate::query::filter::{Filter, Matcher};
use crate::trace::{Step, Trace};

pub struct Sieve {
    matcher: Matcher,
    /// `None` if the filter needs none.
    judge: Option<Judge>,
}

impl Sieve {
    pub fn new(filter: &Filter, solvers: impl FnOnce() -> Option<Solvers>) -> Sieve {
        let judge = filter.asks_for_verdicts().then(|| Judge::new(solvers()));
        Sieve { matcher: Matcher::new(filter), judge }
    }

    pub fn matches(&mut self, trace: &Trace, step: Step) -> bool {
        let Some(judge) = &mut self.judge else { return self.matcher.matches(trace, step) };
        self.matcher.matches_judged(trace, step, || judge.verdict(trace, step, &|| false).word())
    }
}
