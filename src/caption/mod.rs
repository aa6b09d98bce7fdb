//! Says in one line what a rewrite did, from its before and after.

use crate::trace::{Rewrite, Trace};

/// Works for a step and for one of its parts.
pub fn caption(trace: &Trace, rewrite: &Rewrite) -> String {
    change_caption(trace, rewrite.lead)
}

/// Describes `trace.changes()[index]` alone.
pub fn change_caption(trace: &Trace, index: usize) -> String {
    let change = &trace.changes()[index];
    let after = trace.at(crate::trace::Moment(index as u32 + 1));
    format!("{:?} {}", change.kind, after.line(change.entity))
}
