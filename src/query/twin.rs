//! Finds a step of one recording in another of the same module, which may keep other functions.

use super::Act;
use crate::trace::{RewriteId, Run, Trace};

pub struct Twin {
    pub rewrite: RewriteId,
    /// Otherwise it is only the first rewrite of the same pass run in the same function.
    pub does_the_same: bool,
}

impl Twin {
    pub fn of(ours: &Trace, rewrite: RewriteId, theirs: &Trace) -> Option<Twin> {
        let step = &ours.rewrites()[rewrite];
        let run = &ours.runs()[step.run];
        let is_alike = |trace: &Trace, other: &Run| {
            (trace.text(other.pass), trace.text(other.unit))
                == (ours.text(run.pass), ours.text(run.unit))
        };
        let earlier = ours.runs().iter().take(step.run.index());
        let nth = earlier.filter(|other| is_alike(ours, other)).count();
        let twin_run = theirs.runs().iter().filter(|other| is_alike(theirs, other)).nth(nth)?;

        let name = step.function.map(|function| ours.lasting_name(function));
        let in_function = |trace: &Trace, run: &Run| -> Vec<RewriteId> {
            let own = |id: RewriteId| trace.rewrites()[id].function;
            let is_its = |&id: &RewriteId| own(id).map(|it| trace.lasting_name(it)) == name;
            run.rewrites.clone().filter(is_its).collect()
        };
        let position = in_function(ours, run).iter().position(|&id| id == rewrite)?;
        let (candidates, act) = (in_function(theirs, twin_run), Act::of(ours, step));
        let mut likeliest_first = candidates.get(position).into_iter().chain(&candidates);
        let same = likeliest_first.find(|&&id| Act::of(theirs, &theirs.rewrites()[id]) == act);
        Some(Twin { rewrite: *same.or(candidates.first())?, does_the_same: same.is_some() })
    }
}
