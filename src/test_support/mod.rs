//! What the unit tests, the integration tests and the benchmarks share. The program uses none of it.

mod commands;
mod places;

pub use commands::*;
pub use places::*;
