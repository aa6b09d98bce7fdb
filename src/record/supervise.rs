//! Runs a recording on a thread of its own, and ends its trace whatever becomes of the worker.

use std::fs::File;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

use super::assemble::Assembler;
use super::process::Poll;
use super::{Finished, Host, Progress};
use crate::protocol::{Event, Job, Task};
use crate::sys::{map_large_blocks, was_killed};
use crate::trace::{Input, Options, Outcome, SharedTrace, Status};

/// How long a worker may take to say where LLVM was when the time ran out.
const LAST_WORDS: Duration = Duration::from_secs(3);

/// Dropping it stops the worker.
pub struct Recording {
    trace: SharedTrace,
    state: Arc<State>,
    thread: Option<JoinHandle<Result<Finished>>>,
}

pub(super) struct State {
    pub is_cancelled: AtomicBool,
    was_killed: AtomicBool,
    /// With the time at which the current pass run began.
    progress: Mutex<(Progress, Instant)>,
}

impl State {
    pub fn new() -> State {
        let progress = Mutex::new((Progress::default(), Instant::now()));
        State { is_cancelled: false.into(), was_killed: false.into(), progress }
    }
}

impl Recording {
    /// Returns when the first pass starts, or when it is clear that none will. A module, pipeline
    /// or library that cannot be used gives a [`crate::protocol::Refusal`]. `output` gets the trace as it grows.
    pub fn start(input: Input, options: &Options, output: Option<File>) -> Result<Recording> {
        Self::start_unless(input, options, output, || false)
    }

    /// Gives up, even while LLVM reads the module, once `should_stop` says so.
    pub fn start_unless(
        input: Input,
        options: &Options,
        output: Option<File>,
        should_stop: impl Fn() -> bool,
    ) -> Result<Recording> {
        Self::start_in(Host::default(), input, options, output, should_stop)
    }

    pub fn start_in(
        host: Host,
        input: Input,
        options: &Options,
        output: Option<File>,
        should_stop: impl Fn() -> bool,
    ) -> Result<Recording> {
        let trace = SharedTrace::default();
        let state = Arc::new(State::new());
        let (started, has_started) = mpsc::channel();
        let job = Job::new(Task::Record, input, options);
        let thread = std::thread::spawn({
            let (trace, state) = (trace.clone(), state.clone());
            move || supervise(job, &host, output, trace, &state, Some(started))
        });
        let recording = Recording { trace, state, thread: Some(thread) };
        let started = loop {
            match has_started.recv_timeout(Duration::from_millis(20)) {
                Err(mpsc::RecvTimeoutError::Timeout) if should_stop() => recording.cancel(),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                started => break started,
            }
        };
        match started {
            Ok(()) => Ok(recording),
            Err(_) => Err(recording
                .wait()
                .err()
                .unwrap_or_else(|| anyhow!("the recording never started"))),
        }
    }

    pub fn trace(&self) -> SharedTrace {
        self.trace.clone()
    }

    pub fn progress(&self) -> Progress {
        let (progress, since) =
            &*self.state.progress.lock().unwrap_or_else(PoisonError::into_inner);
        Progress { running_for: since.elapsed(), ..progress.clone() }
    }

    pub fn is_finished(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Whether a signal from outside ended the worker. Known once the recording is finished.
    pub fn was_killed(&self) -> bool {
        self.state.was_killed.load(Ordering::Relaxed)
    }

    pub fn cancel(&self) {
        self.state.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// A failure of LLVM is no error here: it is the trace's outcome.
    pub fn wait(mut self) -> Result<Finished> {
        let thread = self.thread.take().expect("only `wait` and `drop` take the thread");
        let finished = thread.join().map_err(|_| anyhow!("the recorder failed"))??;
        let trace = std::mem::take(&mut *self.trace.write());
        Ok(Finished { trace, ..finished })
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        self.cancel();
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}

/// The result has an empty trace: the real one is `trace`.
pub(super) fn supervise(
    job: Job,
    host: &Host,
    output: Option<File>,
    trace: SharedTrace,
    state: &State,
    mut started: Option<mpsc::Sender<()>>,
) -> Result<Finished> {
    map_large_blocks();
    // The trace keeps a large input, unless it keeps another form of it.
    let is_kept = !job.options.strip_debug && host.compiler().is_none();
    let bytes = if is_kept { Vec::new() } else { job.input.bytes.clone() };
    let input = Input { name: job.input.name.clone(), bytes };
    let mut again = Job::new(job.task, input, &job.options);
    let (mut assembler, mut outcome) =
        record(job, host, output, trace.clone(), state, &mut started)?;
    if outcome.status == Status::InvalidOutput
        && !std::mem::replace(&mut again.options.verify_each, true)
    {
        if is_kept {
            again.input.bytes = trace.read().source().to_vec();
        }
        // Verifying after every pass is slow, so it is done only once it is known to be needed.
        let (_, blame) = record(again, host, None, SharedTrace::default(), state, &mut None)?;
        let trace = trace.read();
        let run = blame.verifier.as_ref().and_then(|log| trace.runs().get(log.run?));
        if run.is_some_and(|run| blame.pass.as_deref() == Some(trace.text(run.pass))) {
            outcome = blame;
        }
    }
    let is_cancelled = || state.is_cancelled.load(Ordering::Relaxed);
    host.conclude(&mut assembler, &trace, &mut outcome, &is_cancelled)?;
    let finished = assembler.finish(outcome)?;
    if let Some(started) = started {
        _ = started.send(());
    }
    Ok(finished)
}

fn record(
    mut job: Job,
    host: &Host,
    output: Option<File>,
    trace: SharedTrace,
    state: &State,
    started: &mut Option<mpsc::Sender<()>>,
) -> Result<(Assembler, Outcome)> {
    let is_cancelled = || state.is_cancelled.load(Ordering::Relaxed);
    let (mut worker, warnings) = host.start(&mut job, &is_cancelled)?;
    let timeout = job.options.timeout;
    let mut assembler = Assembler::new(job, warnings, host.compiler(), output, trace)?;
    let mut stopped: Option<(Status, String)> = None;
    let mut last_boundary = worker.started;
    let mut deadline = None;
    let (status, message) = 'recording: loop {
        match worker.poll()? {
            Poll::Idle => {}
            Poll::Ended(exit) => {
                state.was_killed.store(stopped.is_none() && was_killed(exit), Ordering::Relaxed);
                break stopped.unwrap_or_else(|| (Status::Failed, worker.process.last_words(exit)));
            }
            Poll::Events(events) => {
                let mut has_moved_on = false;
                for event in events {
                    has_moved_on |=
                        matches!(event, Event::Begin(_) | Event::End { .. } | Event::Parsed { .. });
                    match event {
                        Event::Refused(refusal) => return Err(refusal.into()),
                        Event::Done(status, message) => break 'recording (status, message),
                        event => assembler.add(event)?,
                    }
                    if assembler.has_lost_track() {
                        break 'recording (Status::Failed, String::new());
                    }
                }
                assembler.publish()?;
                if has_moved_on {
                    last_boundary = Instant::now();
                    *state.progress.lock().unwrap_or_else(PoisonError::into_inner) =
                        (assembler.progress(), last_boundary);
                }
                if let Some(started) = started.take_if(|_| assembler.has_begun()) {
                    _ = started.send(());
                }
            }
        }
        if stopped.is_none() {
            if is_cancelled() {
                stopped = Some((Status::Cancelled, String::new()));
            } else if last_boundary.elapsed() > timeout {
                let seconds = timeout.as_secs_f64();
                stopped = Some((
                    Status::TimedOut,
                    format!("no end after {seconds} s; `--timeout` sets this limit"),
                ));
                deadline = Some(Instant::now() + LAST_WORDS);
            }
        }
        match deadline {
            Some(deadline) if Instant::now() < deadline && !is_cancelled() => {
                worker.process.call_time()
            }
            _ if stopped.is_some() => worker.process.kill(),
            _ => {}
        }
    };
    let outcome = assembler.outcome(status, message)?;
    Ok((assembler, outcome))
}
