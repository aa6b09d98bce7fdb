//! InstCombine's abort when an extra iteration, run only as a check, still finds something to do.

use crate::trace::{Step, Trace};

pub const BLAME: &str = "the input is not at fault: InstCombine failed a check of its own";
pub const REMEDY: &str = "`instcombine<no-verify-fixpoint>` avoids the abort";

pub struct MissedFixpoint {
    /// The iteration that should have changed nothing.
    pub iteration: usize,
    /// A step of that iteration. Iterations are not recorded, but the abort follows it at once.
    pub step: Option<Step>,
}

impl MissedFixpoint {
    pub fn of(trace: &Trace) -> Option<MissedFixpoint> {
        let (_, rest) = trace.outcome()?.message.split_once("did not reach a fixpoint after ")?;
        let allowed: usize = rest.split(' ').next()?.parse().ok()?;
        // With one step only, that may be the first iteration's, and the late edit lost in the abort.
        let run = trace.runs().last().filter(|run| run.rewrites.len() > 1);
        let step = run.map(|run| run.rewrites.end.step_before());
        Some(MissedFixpoint { iteration: allowed.saturating_add(1), step })
    }
}
