//! Records a pipeline. A worker process, or a copy of the user's compiler, runs LLVM and reports
//! what it hears. Its supervisor, in this process, turns that into a trace, and outlives whatever happens to LLVM.

mod assemble;
pub mod compiler;
mod frames;
mod group;
mod host;
mod libraries;
mod locate;
mod process;
mod quarantine;
mod real_result;
mod replay_check;
mod stacks;
mod supervise;
mod verifier_log;
mod visitors;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use crate::protocol::facts::{self, FunctionFacts};
use crate::protocol::{Check, Event, Job, Task};
use crate::release::Version;
use crate::samples::Sample;
use crate::trace::{Input, Options, Trace, plain_assembly};
pub use host::{Host, Place};
pub use locate::libraries_of;
pub use replay_check::same_up_to_numbering;
pub use supervise::Recording;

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

/// What a library is, and which hooks work in it.
pub struct Probe {
    pub path: PathBuf,
    pub version: Version,
    pub checks: Vec<Check>,
    /// Why other libraries were passed over, a sentence each.
    pub passed_over: Vec<String>,
}

pub fn probe(llvm: Option<&Path>) -> Result<Probe> {
    probe_for(Input::default(), &Options { llvm: llvm.map(Path::to_owned), ..Options::default() })
}

/// An installed library of that version or, failing that, of that release.
pub fn installed_like(version: &Version) -> Option<PathBuf> {
    let mut nearest = None;
    for library in libraries_of(version.major()) {
        match probe(Some(&library)) {
            Ok(probe) if probe.version == *version => return Some(library),
            Ok(_) => nearest = nearest.or(Some(library)),
            Err(_) => {}
        }
    }
    nearest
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

/// What LLVM makes of a module when nothing listens to it.
pub struct Unwatched {
    pub ir: String,
    /// With `--codegen`, as a trace would hold it.
    pub assembly: Option<String>,
}

pub fn run_without_hooks(input: Input, options: &Options) -> Result<Unwatched> {
    let (mut job, mut assembly) = (Job::new(Task::RunWithoutHooks, input, options), None);
    libraries::start(&mut job, &|| false)?.0.wait_for(options.timeout, |event| match event {
        Event::Assembly(text) => {
            assembly = Some(plain_assembly(&text));
            None
        }
        Event::Ir(ir) => Some(Unwatched { ir, assembly: assembly.take() }),
        _ => None,
    })
}

/// What LLVM's `lint` pass says of a valid module.
pub fn lint(input: Input, options: &Options) -> Result<String> {
    let mut job = Job::new(Task::Lint, input, options);
    libraries::start(&mut job, &|| false)?.0.wait_for(options.timeout, |event| match event {
        Event::Lint(text) => Some(text),
        _ => None,
    })
}

/// What LLVM's analyses say of the first function of a valid module, and which LLVM that is.
pub fn facts(
    input: Input,
    options: &Options,
    marked: Option<facts::Place>,
    should_stop: &dyn Fn() -> bool,
) -> Result<(Version, FunctionFacts)> {
    let mut job = Job::new(Task::Facts(marked), input, options);
    let (worker, mut library) = (libraries::start(&mut job, should_stop)?.0, None);
    worker.wait_unless(options.timeout, should_stop, |event| match event {
        Event::Library { version, .. } => {
            library = Some(version);
            None
        }
        Event::Facts(facts) => Some((library.take()?, facts)),
        _ => None,
    })
}

/// Puts a sample's caveat before the reason why `input` could not be recorded.
pub fn with_sample_caveat(error: anyhow::Error, input: &Input, options: &Options) -> anyhow::Error {
    let caveat = Sample::of(&input.bytes)
        .and_then(|sample| sample.caveat(probe(options.llvm.as_deref()).ok()?.version.major()));
    match caveat {
        Some(caveat) => anyhow::anyhow!("{caveat}\n{error:#}"),
        None => error,
    }
}
