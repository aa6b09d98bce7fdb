//! Which of a trace's functions `--function` means.

use anyhow::{Result, ensure};
use rustc_hash::FxHashSet;

use crate::{
    record::matches_function,
    trace::{Id, Trace},
};

/// The functions that `names` choose, at any moment of the trace; `None` if there are no names.
pub fn choose(trace: &Trace, names: &[String]) -> Result<Option<FxHashSet<Id>>> {
    if names.is_empty() || !trace.has_started() {
        return Ok(None);
    }
    let kept = &trace.header().functions;
    let mut chosen = FxHashSet::default();
    for name in names {
        let functions = trace.slots(Id::FUNCTIONS).map(|slot| slot.entity);
        let mut found: Vec<Id> = functions.filter(|&id| is_named(trace, id, name)).collect();
        ensure!(!found.is_empty(), "the trace has no function named `{name}`");
        found.retain(|&id| kept.is_empty() || kept.iter().any(|kept| is_named(trace, id, kept)));
        ensure!(
            !found.is_empty(),
            "the trace has no steps of `{name}`: it was recorded with --function {}",
            kept.join(" --function ")
        );
        chosen.extend(found);
    }
    Ok(Some(chosen))
}

fn is_named(trace: &Trace, function: Id, wanted: &str) -> bool {
    matches_function(wanted, trace.lasting_name(function))
        || matches_function(wanted, trace.at(trace.start()).name(function))
}
