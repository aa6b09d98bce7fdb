//! Dominance, phis and terminators.

mod blocks;
mod dominance;
mod phis;
#[cfg(test)]
mod tests;

use super::Rule;

pub const RULES: &[Rule] = &[
    dominance::DOMINANCE,
    dominance::SELF_REFERENCE,
    phis::PREDECESSORS,
    phis::POSITION,
    blocks::TERMINATOR,
    blocks::ENTRY,
    blocks::SWITCH,
];
