//! The worker process, which is the only one that loads LLVM. It reads the module, drives the
//! pipeline, and reports each change to its supervisor.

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

pub use worker::serve_if_worker;
