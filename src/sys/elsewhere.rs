//! Stands in for the worker process on a system that can only replay.

use std::io;
use std::process::ExitStatus;

use anyhow::{Result, bail};

use super::Ring;

const NEEDED: &str =
    "recording needs Linux on x86-64: run `irstep record` there, and open the trace here";

/// None can exist.
pub enum WorkerProcess {}

impl WorkerProcess {
    pub const OBSTACLE: Option<&str> = Some(NEEDED);

    pub fn start(_job: &[u8]) -> Result<(WorkerProcess, Ring)> {
        bail!(NEEDED)
    }

    pub fn ending(&mut self) -> io::Result<Option<ExitStatus>> {
        match *self {}
    }

    pub fn call_time(&mut self) {}

    pub fn kill(&mut self) {}

    pub fn last_words(&self, _status: ExitStatus) -> String {
        match *self {}
    }
}

pub fn was_killed(_status: ExitStatus) -> bool {
    false
}
