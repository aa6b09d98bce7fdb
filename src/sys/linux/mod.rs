//! The worker process on Linux for x86-64, the one system that can record.

mod confine;
mod process;
mod worker;

pub use confine::confine;
pub use process::{TIME_IS_UP, exit_now, tie_to, write_error};
pub use worker::{WORKER_VARIABLE, WorkerProcess, receive_job, was_killed};
