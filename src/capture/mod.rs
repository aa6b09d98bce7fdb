//! The code that runs beside LLVM, and reports each change to its supervisor. It runs in a worker,
//! which reads a module and drives a pipeline, or in a copy of the user's compiler.

mod compiler;
mod drive;
mod hooks;
mod llvm_options;
mod load;
mod nesting;
mod processor;
mod recorder;
mod scalarrepl;
mod scalarrepl_pipeline;
mod shadow;
mod suggest;
mod worker;

pub use compiler::attach;
pub use worker::serve_if_worker;
