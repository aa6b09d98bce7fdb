//! `irstep build`: records the user's own compilers while their build runs.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::input::InputArgs;
use super::interrupts::Interrupts;
use super::options::{RecordingArgs, chosen_library, defaults};
use super::{Exit, debug, report, source};
use crate::config::seconds;
use crate::files::cache::cache_folder;
use crate::record::compiler::{BuildFolder, Built, Cause, Selection, record_build};
use crate::sys;
use crate::text::counted;
use crate::trace::{Glob, Options, Status};

#[derive(clap::Args)]
pub struct Args {
    /// Save the traces in this folder, in place of an earlier build's, and do not open the debugger
    #[arg(short, long, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Record only this function; mangled or demangled, repeatable
    #[arg(long = "function", value_name = "NAME")]
    functions: Vec<String>,
    /// Record only this source file or crate; a pattern, repeatable
    #[arg(long, value_name = "GLOB")]
    only: Vec<Glob>,
    /// Record only the optimizer, and not the back end after it
    #[arg(long)]
    no_codegen: bool,
    /// Give up a trace when one pass run takes longer than this; the default is 300
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The build, such as `cargo build --release` or `make CC=clang`
    #[arg(value_name = "COMMAND", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(Args { output, functions, only, no_codegen, timeout, command }: Args) -> Result<Exit> {
    ensure!(
        output.is_some() || debug::has_terminal(),
        "the debugger needs a terminal\nin a script or a pipe, save the traces with -o FOLDER"
    );
    let last_build = || Some(cache_folder()?.join("last-build"));
    let path = output.clone().or_else(last_build).context("name a folder with -o")?;
    let folder = BuildFolder::open(&path)?;
    let timeout = timeout.unwrap_or(defaults().timeout);
    let options = Options {
        functions: functions.clone(),
        timeout,
        codegen: !no_codegen,
        llvm: chosen_library(None),
        ..Options::default()
    };
    let selection = Selection::new(only, functions.clone());

    let interrupts = Interrupts::catch()?;
    let mut build = Command::new(&command[0]);
    build.args(&command[1..]);
    let mut built = record_build(&mut build, selection, &options, &folder, || interrupts.caught())?;
    if matches!(built.cause, Some(Cause::Sealed(_) | Cause::Unfit { .. }))
        && built.status.is_some_and(|status| status.success())
    {
        match source::record_command(&command, Options { codegen: false, ..options }, &folder) {
            Some(Ok(recorded)) => (built.recorded, built.cause) = (vec![recorded], None),
            Some(Err(error)) => report::warning(&format!("a rerun failed too: {error:#}")),
            None => {}
        }
    }
    let exit = built.status.map_or(Exit::Interrupted, |it| Exit::AsCommand(sys::exit_code(it)));
    let is_saved = save(&mut built, &folder).unwrap_or_else(|error| {
        report::error(&error.context("the traces are lost"));
        false
    });
    drop((folder, interrupts));

    let has_fault = built.recorded.iter().any(|it| it.outcome.status != Status::Finished);
    let is_worth_opening = built.status.is_some_and(|status| status.success() || has_fault);
    if output.is_none() && is_saved && is_worth_opening {
        let mut recording = RecordingArgs::default();
        recording.functions = functions;
        let input = InputArgs::of(Some(path), None, recording);
        debug::run(debug::Args::of(input))?;
    }
    Ok(exit)
}

/// Says what became of each pipeline that is not as it should be, and returns whether any was saved.
fn save(built: &mut Built, folder: &BuildFolder) -> Result<bool> {
    let place = folder.path.display();
    if built.status.is_none() && (!folder.older.is_empty() || built.recorded.is_empty()) {
        report::note(&format!("interrupted; {place} is untouched"));
        return Ok(false);
    }
    for (run, why) in &built.lost {
        let (module, program) = (&run.module, &run.program);
        let part = if run.back_end { "'s back end" } else { "" };
        report::warning(&format!(
            "the trace of {module} in {program}{part} is lost; the build went on\n{why}"
        ));
    }
    built.misses.iter().for_each(|miss| report::warning(miss));
    built.cause.iter().for_each(|cause| report::warning(&format!("nothing was recorded: {cause}")));
    if built.recorded.is_empty() {
        if !folder.older.is_empty() {
            report::note(&format!("the earlier build in {place} is untouched"));
        }
        return Ok(false);
    }
    folder.keep(&mut built.recorded, built.lost.iter().map(|(run, _)| run.clone()).collect())?;
    for trace in &built.recorded {
        let (file, outcome) = (folder.path.join(&trace.entry.file), &trace.outcome);
        let ending = (outcome.status != Status::Finished).then(|| outcome.headline());
        for caveat in trace.warnings.iter().chain(&ending).chain(&outcome.difference) {
            report::warning(&format!("{}: {caveat}", file.display()));
        }
    }
    let steps = counted(built.recorded.iter().map(|it| it.entry.steps).sum(), "step");
    let back_ends = built.recorded.iter().filter(|it| it.entry.run.back_end).count();
    let parts = [(built.recorded.len() - back_ends, "pipeline"), (back_ends, "back end")];
    let parts = parts.into_iter().filter(|it| it.0 > 0).map(|(count, noun)| counted(count, noun));
    let pipelines = parts.collect::<Vec<_>>().join(" and ");
    let instead = match folder.older.len() {
        0 => String::new(),
        older => format!(", in place of the {} of an earlier build", counted(older, "trace")),
    };
    report::note(&format!("saved {steps} of {pipelines} in {place}{instead}"));
    Ok(true)
}
