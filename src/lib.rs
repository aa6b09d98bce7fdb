//! A terminal debugger for LLVM passes. This library exists for the program and its tests, and is no stable API.
//!
//! `docs/internals/architecture.md` gives the order of the folders: each uses only those before it.

// Where nothing can record, what only the worker calls is unused.
#![cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64")),
    allow(dead_code, unused_imports)
)]

mod alloca_survey;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod capture;
mod cli;
mod config;
mod export;
mod files;
mod ir;
mod judge;
mod kernel;
mod lens;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod llvm;
mod passes;
mod protocol;
mod query;
mod record;
mod release;
mod rerun;
mod samples;
mod semantics;
mod sys;
#[doc(hidden)]
pub mod test_support;
#[cfg(test)]
mod testing;
mod text;
mod tour;
mod trace;
mod tui;
mod verifier;
mod view;

#[doc(hidden)]
pub use ir::same_module;

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
sys::define_attach!(capture::attach);

pub fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    capture::serve_if_worker();
    cli::main()
}
