//! `irstep record`: runs the pipeline and saves the trace.

use std::{
    io::{self, IsTerminal},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};

use super::input::InputArgs;
use super::interrupts::Interrupts;
use super::kernel_log::{self, KernelLog};
use super::{Exit, doctor, progress, report};
use crate::files::output_file::{OutputFile, is_closed_pipe, is_same_file, spare};
use crate::protocol::Refusal;
use crate::text::counted;
use crate::trace::{Status, Trace, file};

#[derive(clap::Args)]
pub struct Args {
    /// Where to save the trace, usually `NAME.irtrace`
    #[arg(short, long, value_name = "TRACE")]
    output: PathBuf,
    /// Also save the resulting module, as `opt -S` prints it; `-` is standard output
    #[arg(long, value_name = "FILE")]
    emit_ir: Option<PathBuf>,
    /// Compare the replay with LLVM's own print after every pass run
    #[arg(long, hide = true)]
    check_replay: bool,
    #[command(flatten)]
    kernel_log: KernelLog,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    refuse_clashes(&args)?;
    let log = args.kernel_log.read(&args.input)?;
    let mut job = args.input.job()?;
    log.into_iter().for_each(|log| job.options.set_kernel_log(log));
    job.options.keep_ir = args.emit_ir.is_some();
    job.options.check_replay = args.check_replay;
    let trace_file = OutputFile::create(&args.output)?;
    ensure!(!trace_file.file.is_terminal(), "a trace is binary: give -o a file, not the terminal");
    let ir_file = args.emit_ir.as_deref().map(OutputFile::create).transpose()?;

    let interrupts = Interrupts::catch()?;
    let is_interrupted = || interrupts.caught().is_some();
    let mut was_killed = false;
    let started = job.start_unless(Some(trace_file.file.try_clone()?), is_interrupted);
    // The recording has its own copy.
    job.input.bytes = Vec::new();
    let recorded = started.and_then(|recording| {
        progress::follow(&recording, is_interrupted)?;
        was_killed = recording.was_killed();
        recording.wait()
    });
    let finished = match recorded {
        Err(error)
            if trace_file.is_stream() && error.downcast_ref().is_some_and(is_closed_pipe) =>
        {
            return Ok(Exit::Success);
        }
        Err(error) if error.is::<Refusal>() && !is_interrupted() => return Err(error),
        Err(error) => {
            let exit = if is_interrupted() { Exit::Interrupted } else { report::error(&error) };
            // What reached the file before a full disk, or any other fault, still opens.
            match trace_file.written().and_then(|bytes| file::read(&bytes).ok()) {
                Some(trace) => save(trace_file, &trace, &args.output, false)?,
                None if is_interrupted() || error.is::<io::Error>() => {
                    report::note("no trace was saved")
                }
                None => {}
            }
            return Ok(exit);
        }
        Ok(finished) => finished,
    };

    let trace = &finished.trace;
    let mut exit = report::conclusion(trace);
    if trace.has_started() {
        let is_cancelled = trace.outcome().is_some_and(|end| end.status == Status::Cancelled);
        save(trace_file, trace, &args.output, !is_cancelled && !was_killed)?;
    } else {
        report::note("no trace was saved");
    }
    match (ir_file, &finished.ir) {
        (Some(file), Some(ir)) => file.keep_with(ir)?,
        (Some(_), None) => report::note("there is no result for --emit-ir to save"),
        (None, _) => {}
    }
    if args.kernel_log.is_given() && !kernel_log::has_failed(trace) {
        kernel_log::diagnose(trace, &args.input)?;
    }
    if args.check_replay {
        match doctor::replay_verdict(&finished) {
            Ok(verdict) => report::note(&verdict),
            Err(verdict) => exit = report::failure(&verdict),
        }
    }
    Ok(if is_interrupted() { Exit::Interrupted } else { exit })
}

/// Only a trace that reaches the pipeline's own end, good or bad, may replace an older file.
fn save(file: OutputFile, trace: &Trace, name: &Path, is_whole: bool) -> Result<()> {
    let beside = if is_whole { file.keep().map(|()| None) } else { file.keep_beside_older() }?;
    let steps = counted(trace.rewrites().len(), "step");
    let runs = counted(trace.runs().len(), "pass run");
    let place = match beside {
        Some(path) => format!("{}\nthe older {} is untouched", path.display(), name.display()),
        None => name.display().to_string(),
    };
    report::note(&format!("saved {steps} of {runs} in {place}"));
    Ok(())
}

fn refuse_clashes(args: &Args) -> Result<()> {
    for output in [&args.output].into_iter().chain(&args.emit_ir) {
        spare(args.input.path.as_deref(), output)?;
        spare(args.kernel_log.path.as_deref(), output)?;
    }
    let is_shared = args.emit_ir.as_ref().is_some_and(|ir| is_same_file(ir, &args.output));
    ensure!(!is_shared, "-o and --emit-ir name the same file");
    Ok(())
}
