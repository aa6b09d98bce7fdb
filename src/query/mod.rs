//! Questions about a whole trace. Nothing here knows of LLVM or the terminal.

pub mod divergence;
pub mod fault;
pub mod filter;
pub mod lineage;
pub mod overview;
