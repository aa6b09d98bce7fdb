//! Decides which rewrite each remark follows.

use super::facts::Facts;
use crate::trace::wire::Remark;
use crate::trace::{Kind, RemarkKind};

pub struct Said {
    pub remark: Remark,
    /// How many changes came before it.
    pub at: usize,
    /// It is about what LLVM does next, not about what it has done.
    pub is_announcement: bool,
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

pub fn read(facts: &Facts, remarks: Vec<(Remark, usize)>) -> Vec<Said> {
    let view = facts.view;
    // Some releases of the vectorizer speak first and others last, as its first remark shows.
    let mut vectorizer_announces = None;
    let has_vectorized = |at: usize| {
        let mut blocks = facts.all[..at].iter().filter(|fact| fact.kind == Kind::Block);
        blocks.any(|fact| view.name(fact.entity).starts_with("middle.block"))
    };
    let read = |(remark, at): (Remark, usize)| {
        let is_announcement = remark.kind == RemarkKind::Passed
            && match view.trace.text(remark.name) {
                "Vectorized" | "Interleaved" => {
                    *vectorizer_announces.get_or_insert_with(|| !has_vectorized(at))
                }
                name => ANNOUNCEMENTS.contains(&name),
            };
        Said { remark, at, is_announcement }
    };
    remarks.into_iter().map(read).collect()
}

/// How many of the run's rewrites stand before `said`, given the rewrite that each change is in.
pub fn place(facts: &Facts, said: &Said, rewrite_of: &[u32]) -> u32 {
    // Changes that were found late may lie between a remark and its subject.
    const REACH: usize = 64;
    let is_observed = |index: &usize| facts.all[*index].observed;
    let subject = if said.is_announcement && said.at < rewrite_of.len() {
        (said.at..rewrite_of.len()).take(REACH).find(is_observed).or(Some(said.at))
    } else {
        (0..said.at).rev().take(REACH).find(is_observed).or(said.at.checked_sub(1))
    };
    subject.map_or(0, |change| rewrite_of[change] + 1)
}
