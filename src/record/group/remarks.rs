//! Decides which rewrite each remark follows.

use super::facts::Facts;
use crate::trace::RemarkKind;
use crate::trace::wire::Remark;

pub struct Said {
    pub remark: Remark,
    /// How many changes came before it.
    pub at: usize,
}

/// The remarks that LLVM makes before it acts, or before it has done.
const ANNOUNCEMENTS: &[&str] = &[
    "Hoisted",
    "InstSunk",
    "PromoteLoopAccessesToScalar",
    "FullyUnrolled",
    "PartialUnrolled",
    "Peeled",
    "Invariant",
    "NeverExecutes",
    "tailcall",
    "tailcall-readnone",
    "tailcall-recursion",
    "VectorizedList",
    "StoresVectorized",
    "VectorizedHorizontalReduction",
];

/// How many of the run's rewrites stand before `said`, given the rewrite that each change is in.
pub fn place(facts: &Facts, said: &Said, rewrite_of: &[u32]) -> u32 {
    let is_announcement = said.remark.kind == RemarkKind::Passed
        && ANNOUNCEMENTS.contains(&facts.view.trace.text(said.remark.name));
    // Changes that were found late may lie between a remark and its subject.
    const REACH: usize = 64;
    let is_observed = |index: &usize| facts.all[*index].observed;
    let subject = if is_announcement && said.at < rewrite_of.len() {
        (said.at..rewrite_of.len()).take(REACH).find(is_observed).or(Some(said.at))
    } else {
        (0..said.at).rev().take(REACH).find(is_observed).or(said.at.checked_sub(1))
    };
    subject.map_or(0, |change| rewrite_of[change] + 1)
}
