//! What IR means, written once from the language reference.
//!
//! [`program`] turns a function into typed steps. [`meaning`] evaluates a step in any [`Machine`].
//! The [`interpreter`] is the concrete machine, and the prover supplies a symbolic one.

mod domain;
mod float_format;
mod interpreter;
mod logic;
mod meaning;
pub mod notation;
mod program;
mod shape;
#[cfg(test)]
mod tests;

pub use domain::*;
pub use interpreter::*;
pub use logic::Logic;
pub use meaning::*;
pub use program::*;
pub use shape::{Kind, Shape};
