//! Finds the rewrite that broke a valid module, within the pass run that the verifier blames.

use crate::trace::{Id, RewriteId, RunId, Step, Trace};

#[derive(Clone, Copy, Debug)]
pub struct Culprit {
    pub run: RunId,
    pub step: Step,
    /// The step edited what the verifier names. Otherwise it is the run's last near it, and only inferred.
    pub is_direct: bool,
}

impl Culprit {
    /// The step of `run` that put another instruction after `instruction`, and left that one as it was.
    pub(super) fn after(trace: &Trace, run: RunId, instruction: Id) -> Option<Culprit> {
        let view = trace.at(trace.runs()[run].after);
        let function = trace.function_of(instruction)?;
        let lines = view.children(function).flat_map(|block| view.children(block));
        let next = lines.skip_while(|&id| id != instruction).nth(1)?;
        let is_untouched = last_step_on(trace, run, instruction).is_none();
        let step = last_step_on(trace, run, next).filter(|_| is_untouched)?;
        Some(Culprit { run, step, is_direct: true })
    }

    /// `suspects` are what the first finding names, the main one first.
    pub(super) fn find(trace: &Trace, run: RunId, suspects: &[Id]) -> Option<Culprit> {
        let span = &trace.runs()[run];
        let last_step_on = |id: Id| last_step_on(trace, run, id);
        let lines = suspects
            .iter()
            .copied()
            .filter(|&id| trace.function_of(id) != Some(id) || suspects.len() == 1);
        if let Some(step) = lines.filter_map(last_step_on).max() {
            return Some(Culprit { run, step, is_direct: true });
        }
        let view = trace.at(span.after);
        let operands = suspects.iter().flat_map(|&id| view.content(id).operands).copied();
        let function = suspects.first().and_then(|&id| trace.function_of(id));
        let terminators = function
            .into_iter()
            .flat_map(|function| view.children(function))
            .filter_map(|block| view.children(block).last());
        let in_function =
            || span.rewrites.clone().rfind(|&index| trace.rewrites()[index].function == function);
        let step = (operands.filter_map(last_step_on).max())
            .or_else(|| terminators.filter_map(last_step_on).max())
            .or_else(|| in_function().or(span.rewrites.clone().next_back()).map(RewriteId::step))?;
        Some(Culprit { run, step, is_direct: false })
    }
}

fn last_step_on(trace: &Trace, run: RunId, id: Id) -> Option<Step> {
    let span = &trace.runs()[run];
    let change = trace.history(id).find(|&change| change.before() < span.after)?;
    trace.step_of(change).filter(|step| step.rewrite().is_some_and(|id| span.rewrites.contains(id)))
}
