//! Makes what a lens looks at from a span of a trace.

use rustc_hash::FxHashSet;

use crate::lens::{LensInput, StepInput};
use crate::trace::to_ir::Snapshots;
use crate::trace::{Change, ChangeId, ChangeKind, Id, Kind, Moment, Rewrite, RunId, Trace};

/// A step, a part of one, a change or a whole run; or, with no changes, just a moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub before: Moment,
    pub after: Moment,
    pub run: Option<RunId>,
    pub lead: Option<ChangeId>,
}

impl From<&Rewrite> for Span {
    fn from(rewrite: &Rewrite) -> Span {
        Span {
            before: rewrite.before,
            after: rewrite.after,
            run: Some(rewrite.run),
            lead: Some(rewrite.lead),
        }
    }
}

impl From<Moment> for Span {
    fn from(moment: Moment) -> Span {
        Span { before: moment, after: moment, run: None, lead: None }
    }
}

impl Snapshots {
    /// Lends `look` the scene of `function` after `span`, whose changes are the scene's step.
    pub fn with_lens_input<R>(
        &self,
        trace: &Trace,
        function: Id,
        span: Span,
        look: impl FnOnce(LensInput) -> R,
    ) -> R {
        let module = self.module(trace.at(span.after), &[function]);
        let input = LensInput::whole(&module, &module.functions[0], 80);
        let Some(run) = span.run.map(|run| &trace.runs()[run]).filter(|_| span.before < span.after)
        else {
            return look(input);
        };
        let is_line =
            |id: Id| trace.kind(id) == Kind::Instruction && trace.function_of(id) == Some(function);
        let changes = &trace.changes()[span.before.changes_until(span.after)];
        let lead = span.lead.map(|lead| &trace.changes()[lead]);
        let mut seen = FxHashSet::default();
        let ids = lead.into_iter().chain(changes).map(|change| change.entity);
        let changed: Vec<u32> =
            ids.filter(|&id| is_line(id) && seen.insert(id)).map(|id| id.0).collect();
        let replacement = |change: &Change| match change.kind {
            ChangeKind::Replace(by) if is_line(change.entity) && is_line(by) => {
                Some((change.entity.0, by.0))
            }
            _ => None,
        };
        let replaced: Vec<(u32, u32)> = changes.iter().filter_map(replacement).collect();
        let before_birth_of = |key: u32| {
            let birth =
                trace.history(Id(key)).last().filter(|&birth| birth.before() >= run.before)?;
            Some(self.function(trace.at(trace.rewrites()[trace.step_of(birth)?].before), function))
        };
        let before = self.function(trace.at(span.before), function);
        let around_whole = || {
            let whole =
                trace.step_of(span.before.next_change()).map(|step| &trace.rewrites()[step]);
            let Span { before, after, .. } = whole.map_or(span, Span::from);
            [before, after].map(|moment| self.function(trace.at(moment), function))
        };
        let pass = trace.text(run.pass);
        let step = StepInput {
            pass,
            before: &before,
            around_whole: &around_whole,
            changed: &changed,
            replaced: &replaced,
            before_birth_of: &before_birth_of,
        };
        look(LensInput { step: Some(step), ..input })
    }
}
