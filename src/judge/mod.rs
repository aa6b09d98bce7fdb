//! Judges whether a rewrite is right.

pub mod refine;
pub mod smt;
