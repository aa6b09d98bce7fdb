//! Dominance, phis and terminators.

mod blocks;
mod dominance;
mod misdirected;
mod phis;
mod reach;
mod terminators;
#[cfg(test)]
mod tests;

use super::Rule;
pub(super) use terminators::ended_early;

/// A broken block or phi also breaks dominance, so those rules come first.
pub const RULES: &[Rule] = &[
    terminators::TERMINATOR,
    phis::PREDECESSORS,
    phis::POSITION,
    dominance::DOMINANCE,
    dominance::SELF_REFERENCE,
    blocks::ENTRY,
    blocks::SWITCH,
];
