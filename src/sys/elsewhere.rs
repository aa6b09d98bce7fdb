//! Stands in for workers, and for the way into a compiler, on a system that can only replay.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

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

/// Here nothing ties it to irstep but its input, which closes when irstep ends.
pub fn spawn_tied(command: &mut Command) -> io::Result<Child> {
    command.spawn()
}

pub fn was_killed(_status: ExitStatus) -> bool {
    false
}

pub enum Preload {}

impl Preload {
    pub fn new(_cache: Option<&Path>) -> Result<Preload> {
        bail!(NEEDED)
    }

    pub fn enter(&self, _command: &mut Command) {}

    pub fn accept(&self, _patience: Duration) -> io::Result<Option<Link>> {
        match *self {}
    }

    pub fn programs(&self) -> BTreeSet<String> {
        match *self {}
    }

    pub fn signal_all(&self, _root: Option<u32>, _signal: i32) -> bool {
        match *self {}
    }
}

pub enum Link {}

impl Link {
    pub fn send(&self, _message: &[u8]) -> io::Result<()> {
        match *self {}
    }

    pub fn receive(&self, _patience: Duration) -> io::Result<Option<Vec<u8>>> {
        match *self {}
    }
}

pub enum ForkFiles {}

impl ForkFiles {
    pub fn new() -> io::Result<(ForkFiles, Ring)> {
        Err(io::Error::other(NEEDED))
    }

    pub fn paths(&self) -> [PathBuf; 2] {
        match *self {}
    }

    pub fn last_words(&self, _status: ExitStatus) -> String {
        match *self {}
    }
}

pub const KILL: i32 = 9;

pub fn map_large_blocks() {}

pub fn exit_status(_number: i32) -> ExitStatus {
    ExitStatus::default()
}

pub fn exit_code(status: ExitStatus) -> u8 {
    status.code().unwrap_or(1) as u8
}

pub fn running_programs(_root: u32) -> Vec<PathBuf> {
    Vec::new()
}
