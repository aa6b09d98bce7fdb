//! Records a pipeline. A worker process runs LLVM and reports what it hears; its supervisor, in
//! this process, turns that into a trace, and outlives whatever happens to LLVM.

mod assemble;
mod author;
mod event;
mod frames;
mod group;
mod libraries;
mod llvm_options;
mod load;
mod nesting;
mod own_pass;
mod process;
mod processor;
mod quarantine;
mod replay_check;
mod shadow;
mod stacks;
mod suggest;
mod supervise;
mod testimony;
mod worker;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::trace::{Trace, Tuning};
use event::{Event, Job, Task};
pub use load::is_bitcode;
pub use own_pass::has_own_pass;
pub use replay_check::same_up_to_numbering;
pub use supervise::Recording;
pub use worker::serve_if_worker;

/// A module as text or bitcode.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Input {
    /// Drops a byte order mark, which LLVM's parser refuses.
    pub fn of_file(name: String, mut bytes: Vec<u8>) -> Input {
        const MARK: &[u8] = "\u{feff}".as_bytes();
        if bytes.starts_with(MARK) {
            bytes.drain(..MARK.len());
        }
        Input { name, bytes }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Options {
    /// `None` for the first library that works and can read the module.
    pub llvm: Option<PathBuf>,
    pub pipeline: String,
    pub triple: Option<String>,
    pub cpu: Option<String>,
    pub tuning: Tuning,
    pub llvm_args: Vec<String>,
    pub plugins: Vec<PathBuf>,
    /// After the pipeline, go on through the back end.
    pub codegen: bool,
    /// Keep only these functions' steps; none for all.
    pub functions: Vec<String>,
    pub strip_optnone: bool,
    /// Drop all debug info before the first pass.
    pub strip_debug: bool,
    /// Broken debug info makes the input invalid. Otherwise it is dropped with a warning, as `opt` does.
    pub is_strict: bool,
    /// Stop after the first pass run that leaves the module invalid.
    pub verify_each: bool,
    /// The longest that one pass run may take.
    pub timeout: Duration,
    /// Return LLVM's print of the result.
    pub keep_ir: bool,
    /// After every pass run, compare the trace with LLVM's own print.
    pub check_replay: bool,
    /// The options come from someone's file, so LLVM may not open any.
    pub is_confined: bool,
    /// The source pane may show a file that no checksum vouches for.
    pub shows_any_source: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            llvm: None,
            pipeline: "default<O2>".to_owned(),
            triple: None,
            cpu: None,
            tuning: Tuning::default(),
            llvm_args: Vec::new(),
            plugins: Vec::new(),
            codegen: false,
            functions: Vec::new(),
            strip_optnone: false,
            strip_debug: false,
            is_strict: false,
            verify_each: false,
            timeout: Duration::from_secs(300),
            keep_ir: false,
            check_replay: false,
            is_confined: false,
            shows_any_source: false,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Progress {
    pub pass: String,
    pub unit: String,
    pub running_for: Duration,
    pub runs: usize,
    pub rewrites: usize,
    /// An estimate, out of `functions`.
    pub functions_done: usize,
    pub functions: usize,
}

pub struct Finished {
    pub trace: Trace,
    pub ir: Option<String>,
    /// How many pass runs `check_replay` compared, and where the trace differed.
    pub checked_runs: usize,
    pub mismatches: Vec<String>,
}

/// Why no pass could run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Refusal {
    /// The line and column count from 1; bitcode has neither.
    Parse {
        line: Option<usize>,
        column: Option<usize>,
        message: String,
    },
    /// LLVM's process ended while it was reading the module.
    Fatal(String),
    Usage(String),
    Library(String),
}

impl Refusal {
    /// Whether the fault is the module's, and not that of the options or the library.
    pub fn is_unreadable_module(&self) -> bool {
        matches!(self, Refusal::Parse { .. } | Refusal::Fatal(_))
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (Refusal::Parse { message, .. }
        | Refusal::Fatal(message)
        | Refusal::Usage(message)
        | Refusal::Library(message)) = self;
        formatter.write_str(message)
    }
}

impl std::error::Error for Refusal {}

/// What a library is, and which hooks work in it.
pub struct Probe {
    pub path: PathBuf,
    pub version: String,
    pub checks: Vec<Check>,
    /// Why other libraries were passed over, a sentence each.
    pub passed_over: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub works: bool,
    /// What it gives, or what is lost without it.
    pub detail: String,
}

pub fn probe(llvm: Option<&Path>) -> Result<Probe> {
    probe_for(Input::default(), &Options { llvm: llvm.map(Path::to_owned), ..Options::default() })
}

/// The library that would record `input`.
pub fn probe_for(input: Input, options: &Options) -> Result<Probe> {
    let mut job = Job::new(Task::Probe, input, options);
    let (worker, passed_over) = libraries::start(&mut job, &|| false)?;
    worker.wait_for(options.timeout, |event| match event {
        Event::Library { images, version, mut checks, .. } => {
            let path = images.into_iter().next()?.0;
            checks.push(frames::check(&path));
            Some(Probe { path, version, checks, passed_over: passed_over.clone() })
        }
        _ => None,
    })
}

/// LLVM's print of the result, when nothing listens to it.
pub fn run_without_hooks(input: Input, options: &Options) -> Result<String> {
    let mut job = Job::new(Task::RunWithoutHooks, input, options);
    libraries::start(&mut job, &|| false)?.0.wait_for(options.timeout, |event| match event {
        Event::Ir(text) => Some(text),
        _ => None,
    })
}

#[cfg(test)]
pub mod testing {
    use super::*;

    /// Runs real LLVM.
    pub fn record(ir: &str, pipeline: &str) -> Trace {
        let input = Input { name: "test.ll".to_owned(), bytes: ir.into() };
        let options = Options { pipeline: pipeline.to_owned(), ..Options::default() };
        Recording::start(input, &options, None).and_then(Recording::wait).unwrap().trace
    }

    /// As `irstep verify` does.
    pub fn verify(ir: &str) -> Result<Trace> {
        let input = Input { name: "test.ll".to_owned(), bytes: ir.into() };
        let options =
            Options { pipeline: "no-op-module".to_owned(), is_strict: true, ..Options::default() };
        Ok(Recording::start(input, &options, None)?.wait()?.trace)
    }

    /// A test program starts itself with this test alone to get a worker.
    #[test]
    #[ignore = "the entry point of the other tests' workers"]
    fn worker() {
        serve_if_worker();
    }
}
