//! Workers, and the way into a compiler, on Linux for x86-64: the one system that can record.

mod confine;
mod family;
mod fork;
mod link;
mod preload;
mod process;
// Named here only so that it is formatted with the rest.
#[cfg(any())]
mod shim;
mod worker;

pub use confine::{confine, forbid_writing};
pub use family::{KILL, exit_code, running_programs};
pub use fork::{Fork, ForkFiles, Forked, exit_status, fork};
pub use link::Link;
pub use preload::Preload;
pub(crate) use preload::define_attach;
#[cfg(test)]
pub use process::spawn_unrandomized;
pub use process::{TIME_IS_UP, exit_now, map_large_blocks, spawn_tied, tie_to, write_error};
pub use worker::{WORKER_VARIABLE, WorkerProcess, receive_job, was_killed};
