//! Counts rewrites by pass and by author.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::RunningStats;
use crate::passes::frames::{INFERRED, is_specific};
use crate::trace::{RewriteId, Step, Trace};

#[derive(Default)]
pub struct Tally {
    pub all: Count,
    pub changes: usize,
    pub observed_changes: usize,
    pub with_stack: usize,
    /// Rewrites whose author says more than the name of the pass does.
    pub with_specific_author: usize,
    /// Those of them whose author was not seen on the stack.
    pub with_inferred_author: usize,
    /// The steps that merge separate acts.
    pub merged: Vec<Step>,
    passes: Counts,
    authors: Counts,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Count {
    pub rewrites: usize,
    /// How many of them are noise.
    pub noise: usize,
    /// Instructions of IR added, less those removed.
    pub growth: i64,
    /// The same of machine instructions, if any of the rewrites changes machine code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine_growth: Option<i64>,
    pub first_step: Option<Step>,
}

#[derive(Default)]
struct Counts(FxHashMap<String, Count>);

impl Tally {
    /// `stats` must have caught up with the rewrite.
    pub fn add(&mut self, trace: &Trace, stats: &RunningStats, index: RewriteId) {
        let rewrite = &trace.rewrites()[index];
        let growth = stats.sizes.after(index).map_or(0, |size| size.growth.into());
        let is_machine = trace.is_machine_step(rewrite);
        let one = Count {
            rewrites: 1,
            noise: rewrite.noise.is_some().into(),
            growth: if is_machine { 0 } else { growth },
            machine_growth: is_machine.then_some(growth),
            first_step: Some(index.step()),
        };
        self.all.add(one);
        self.passes.add(trace.pass(rewrite), one);
        if let Some(author) = trace.author(rewrite) {
            self.authors.add(author, one);
            self.with_specific_author += usize::from(is_specific(author));
            self.with_inferred_author += usize::from(author.ends_with(INFERRED));
        }
        self.merged.extend(rewrite.is_merged.then(|| index.step()));
        let changes = trace.changes_of(rewrite);
        self.changes += changes.len();
        self.observed_changes += changes.iter().filter(|change| change.observed).count();
        self.with_stack += usize::from(trace.changes()[rewrite.lead].stack().is_some());
    }

    /// The busiest first.
    pub fn by_pass(&self) -> Vec<(&str, Count)> {
        self.passes.ranked()
    }

    pub fn by_author(&self) -> Vec<(&str, Count)> {
        self.authors.ranked()
    }
}

impl Count {
    /// For a pass or an author, which works on one kind of code.
    pub fn own_growth(self) -> i64 {
        self.machine_growth.unwrap_or(self.growth)
    }

    fn add(&mut self, other: Count) {
        self.rewrites += other.rewrites;
        self.noise += other.noise;
        self.growth += other.growth;
        if let Some(more) = other.machine_growth {
            *self.machine_growth.get_or_insert(0) += more;
        }
        self.first_step = self.first_step.or(other.first_step);
    }
}

impl Counts {
    fn add(&mut self, name: &str, count: Count) {
        match self.0.get_mut(name) {
            Some(known) => known.add(count),
            None => drop(self.0.insert(name.to_owned(), count)),
        }
    }

    fn ranked(&self) -> Vec<(&str, Count)> {
        let mut ranked: Vec<_> = self.0.iter().map(|(name, &count)| (&**name, count)).collect();
        ranked.sort_by_key(|(_, count)| (Reverse(count.rewrites), count.first_step));
        ranked
    }
}
