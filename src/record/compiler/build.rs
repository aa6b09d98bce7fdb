//! Records the chosen pipelines and back ends of a whole build, while the build goes on.

use std::collections::BTreeSet;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::ScopedJoinHandle;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use rustc_hash::FxHashSet;

use super::folder::{BuildFolder, Recorded};
use super::origins::may_be_merged;
use super::session::{Next, Session};
use super::{Cause, Entrance};
use crate::ir::name::{demangle_short, matches_function, quote};
use crate::protocol::{Job, Task};
use crate::record::supervise::{State, supervise};
use crate::record::{Host, Place};
use crate::text::nearest;
use crate::trace::{CompilerRun, Glob, Input, Options, SharedTrace, Status};

/// How often a pipeline is forked, if each copy meets a lock that was held at its fork.
const TRIES: usize = 5;
/// How long an interrupted build may take to tidy up.
const GRACE: Duration = Duration::from_secs(2);

/// Chooses by `--only` and `--function`, and remembers what there was to choose from.
#[derive(Default)]
pub struct Selection {
    only: Vec<Glob>,
    functions: Vec<String>,
    /// Those of the modules that `only` has chosen, which link-time optimization may merge.
    symbols: FxHashSet<String>,
    owners: BTreeSet<String>,
    found: BTreeSet<String>,
}

pub struct Built {
    /// `None` if the build was interrupted.
    pub status: Option<ExitStatus>,
    pub recorded: Vec<Recorded>,
    /// The pipelines whose traces were lost, and why.
    pub lost: Vec<(CompilerRun, String)>,
    /// Why programs or names gave nothing, a paragraph each.
    pub misses: Vec<String>,
    /// Present if no pipeline was met at all.
    pub cause: Option<Cause>,
}

impl Selection {
    pub fn new(only: Vec<Glob>, functions: Vec<String>) -> Selection {
        Selection { only, functions, ..Selection::default() }
    }

    fn takes(&mut self, entrance: &Entrance) -> bool {
        let Entrance { run, functions: symbols, .. } = entrance;
        if symbols.is_empty() || entrance.is_allocator_shim() {
            return false;
        }
        self.owners.insert(run.owner.clone());
        if self.only.is_empty() || run.is_chosen_by(&self.only) {
            if !(self.only.is_empty() && self.functions.is_empty()) {
                self.symbols.extend(symbols.iter().cloned());
            }
        } else if !(may_be_merged(run) && symbols.iter().any(|it| self.symbols.contains(it))) {
            return false;
        }
        let is_defined = |wanted: &&String| {
            symbols.iter().any(|symbol| matches_function(wanted, &quote(symbol.as_bytes())))
        };
        let defined: Vec<String> = self.functions.iter().filter(is_defined).cloned().collect();
        let is_taken = self.functions.is_empty() || !defined.is_empty();
        self.found.extend(defined);
        is_taken
    }

    fn misses(&self) -> Vec<String> {
        const LISTED: usize = 12;
        if !self.only.is_empty() && self.symbols.is_empty() {
            let mut owners: Vec<&str> = self.owners.iter().map(String::as_str).collect();
            if owners.len() > LISTED {
                owners.splice(LISTED.., ["..."]);
            }
            let owners = owners.join(", ");
            return vec![format!("--only matches nothing that was compiled, which was: {owners}")];
        }
        let miss = |wanted: &String| {
            let names = self.symbols.iter().map(|symbol| demangle_short(symbol).into_owned());
            let hint = nearest(wanted, names, 0.0).into_iter().next();
            let hint = hint.map(|name| format!("; the nearest is `{name}`")).unwrap_or_default();
            format!(
                "no module that was compiled defines `{wanted}`{hint}\n\
                 its file may have been up to date, or the compiler inlined it before LLVM saw it"
            )
        };
        self.functions.iter().filter(|wanted| !self.found.contains(*wanted)).map(miss).collect()
    }
}

/// Back ends are recorded if `options` has `codegen`.
/// `interruption` gives the number of a signal to pass on, once one has come.
pub fn record_build(
    command: &mut Command,
    mut selection: Selection,
    options: &Options,
    folder: &BuildFolder,
    interruption: impl Fn() -> Option<i32>,
) -> Result<Built> {
    let mut session = Session::start(command, options.codegen)?;
    let state = State::new();
    let (mut recorded, mut lost) = (Vec::new(), Vec::new());
    let mut collect =
        |(run, thread): (CompilerRun, ScopedJoinHandle<Result<Option<Recorded>>>)| match thread
            .join()
            .unwrap_or_else(|_| Err(anyhow!("the recorder failed")))
        {
            Ok(trace) => recorded.extend(trace),
            Err(_) if state.is_cancelled.load(Ordering::Relaxed) => {}
            Err(error) => lost.push((run, format!("{error:#}"))),
        };
    let status = std::thread::scope(|scope| {
        let mut running = Vec::new();
        let status = loop {
            let next = session.poll();
            if let Some(signal) = interruption() {
                state.is_cancelled.store(true, Ordering::Relaxed);
                session.end(signal, GRACE);
                break Ok(None);
            }
            match next {
                Ok(Next::Pipeline(entrance)) if selection.takes(&entrance) => {
                    let (run, state) = (entrance.run.clone(), &state);
                    running.push((
                        run,
                        scope.spawn(move || record(entrance.into(), options, folder, state)),
                    ));
                }
                Ok(Next::Pipeline(_)) => {}
                Ok(Next::Idle) => session.look_around(),
                Ok(Next::Ended(status)) => break Ok(Some(status)),
                Err(error) => break Err(error),
            }
            running.extract_if(.., |(_, thread)| thread.is_finished()).for_each(&mut collect);
        };
        running.into_iter().for_each(&mut collect);
        status
    })?;
    let cause = selection.owners.is_empty().then(|| session.cause());
    let unfit = session.unfit.iter().cloned();
    let unfit = unfit.map(|(program, reason)| Cause::Unfit { program, reason }.to_string());
    let unfit =
        unfit.chain(session.unfit_back_ends.iter().map(|(program, reason)| {
            format!("the back end of {program} is not recorded: {reason}")
        }));
    let misses =
        if cause.is_some() { Vec::new() } else { unfit.chain(selection.misses()).collect() };
    Ok(Built { status, recorded, lost, misses, cause })
}

/// `None` if the build was interrupted first.
fn record(
    entrance: Arc<Entrance>,
    options: &Options,
    folder: &BuildFolder,
    state: &State,
) -> Result<Option<Recorded>> {
    // A back end has a copy and a trace of its own.
    let options = &Options { codegen: entrance.run.back_end, ..options.clone() };
    let attempt = || {
        let (file, path) = folder.new_file()?;
        let host = Host { place: Place::Compiler(entrance.clone()), warnings: Vec::new() };
        let input = Input { name: entrance.run.module.clone(), bytes: Vec::new() };
        let (job, trace) = (Job::new(Task::Record, input, options), SharedTrace::default());
        supervise(job, &host, Some(file), trace.clone(), state, None)?;
        anyhow::Ok((path, trace))
    };
    let mut result = attempt();
    for _ in 1..TRIES {
        if entrance.was_stuck() {
            result = attempt();
        }
    }
    let (path, trace) = result?;
    let trace = trace.read();
    let outcome = trace.outcome().cloned().unwrap_or_default();
    let is_fault_ours = entrance.has_finished() || entrance.was_stuck();
    match outcome.status {
        Status::Cancelled => return Ok(None),
        // The interrupt has reached the copy first.
        Status::Failed if state.is_cancelled.load(Ordering::Relaxed) => return Ok(None),
        Status::Failed | Status::TimedOut | Status::LostTrack if is_fault_ours => {
            bail!("{}\n{}", outcome.headline(), outcome.message)
        }
        _ => {}
    }
    Ok(Some(Recorded::new(path, &trace)))
}
