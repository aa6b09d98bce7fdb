//! What the unit tests, the integration tests, the fuzzers and the benchmarks share. The program uses none of it.

mod commands;
pub mod fuzzing;
mod places;
mod shapes;

pub use commands::*;
pub use places::*;
pub use shapes::Shape;
