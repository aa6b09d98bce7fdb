//! What the unit tests, the integration tests and the benchmarks share. The program uses none of it.

mod commands;
mod places;
mod shapes;

pub use commands::*;
pub use places::*;
pub use shapes::Shape;
