//! The command line: one file per command, and what they share.

mod assembly;
mod bisect;
mod build;
mod check;
mod completions;
mod debug;
mod diff;
mod doctor;
mod explain;
mod export;
mod extract;
mod facts;
mod findings;
mod input;
mod interrupts;
mod job;
mod kernel_log;
mod log;
mod man;
mod not_a_module;
mod options;
mod output;
mod pane;
mod parse_error;
mod progress;
mod record;
#[cfg(test)]
mod reference;
mod rehearsal;
mod report;
mod run;
mod samples;
mod selection;
mod show;
mod source;
mod stats;
mod tour;
mod unbuilt;
mod verify;
mod watch;
mod whole;
mod why;

use std::ffi::OsStr;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::text::plain_lines;

/// Step through real LLVM passes, one instruction rewrite at a time.
///
/// Opens INPUT in the terminal debugger or, with no INPUT, offers the built-in samples.
#[derive(Parser)]
#[command(name = "irstep", version, args_conflicts_with_subcommands = true, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    debug: debug::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Run a build, and record what its own compilers and linkers do
    Build(build::Args),
    /// Run the pipeline and save a trace, which opens with no LLVM installed
    Record(record::Args),
    /// Print a line for each rewrite
    Log(log::Args),
    /// Print the IR after a step
    Show(show::Args),
    /// Run a function as it is after a step, and print each value beside its line
    Run(run::Args),
    /// Say which facts a rewrite relied on, why a value was not removed, where a variable was lost, or how a value came to be
    Why(why::Args),
    /// Count the rewrites by pass and by author
    Stats(stats::Args),
    /// Find where two traces first part, for each function
    Diff(diff::Args),
    /// Judge each rewrite: prove it, test it, or show the input that breaks it
    Check(check::Args),
    /// Find the first rewrite after which a command fails or, with no command, the first wrong one
    Bisect(bisect::Args),
    /// Write the module before a step's pass with an `opt` command, or the step as a small test
    Extract(extract::Args),
    /// Write a step, a range or a tour as SVG, HTML, an asciicast or Markdown
    Export(export::Args),
    /// Run LLVM's IR verifier, and explain what it finds; with a pipeline, find the rewrite that breaks the module; with --kernel-log, explain why the kernel refused a BPF program
    Verify(verify::Args),
    /// Print the rule behind a finding, with a failing and a repaired example
    Explain(explain::Args),
    /// Say which LLVM is used and what works in it; given INPUT, check that recording it is faithful
    Doctor(doctor::Args),
    /// Play a tour, check that its stops are found, or list the built-in ones
    Tour(tour::Args),
    /// List the built-in samples, or print one
    Samples(samples::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
    /// Print the manual page, in roff; `irstep man | man -l -` shows it
    Man,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Success,
    /// The module is invalid, LLVM failed on it, or a check found a difference.
    Failure,
    /// Wrong usage, or a file that cannot be read or written.
    Usage,
    Interrupted,
    /// The status of the user's build.
    AsCommand(u8),
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> ExitCode {
        ExitCode::from(match exit {
            Exit::Success => 0,
            Exit::Failure => 1,
            Exit::Usage => 2,
            Exit::Interrupted => 130,
            Exit::AsCommand(code) => code,
        })
    }
}

/// A complaint quotes arguments, and a file's name may hold control codes. So it is made from harmless copies.
fn parse_arguments() -> Cli {
    Cli::try_parse().unwrap_or_else(|error| {
        let harmless =
            std::env::args_os().map(|word| plain_lines(&word.to_string_lossy()).into_owned());
        Cli::try_parse_from(harmless).err().unwrap_or(error).exit()
    })
}

pub fn main() -> ExitCode {
    let cli = parse_arguments();
    crate::sys::survive_file_size_limit();
    if let Err(error) = crate::config::load() {
        return report::error(&error).into();
    }
    run(cli).into()
}

/// For a fuzzer, which cannot afford a process for each command.
pub fn run_words<'a>(words: impl Iterator<Item = &'a OsStr>) {
    run(Cli::try_parse_from([OsStr::new("irstep")].into_iter().chain(words)).expect("a command"));
}

fn run(cli: Cli) -> Exit {
    let result = match cli.command {
        None => debug::run(cli.debug),
        Some(Command::Build(args)) => build::run(args),
        Some(Command::Record(args)) => record::run(args),
        Some(Command::Log(args)) => log::run(args),
        Some(Command::Show(args)) => show::run(args),
        Some(Command::Run(args)) => run::run(args),
        Some(Command::Why(args)) => why::run(args),
        Some(Command::Stats(args)) => stats::run(args),
        Some(Command::Diff(args)) => diff::run(args),
        Some(Command::Check(args)) => check::run(args),
        Some(Command::Bisect(args)) => bisect::run(args),
        Some(Command::Extract(args)) => extract::run(args),
        Some(Command::Export(args)) => export::run(args),
        Some(Command::Verify(args)) => verify::run(args),
        Some(Command::Explain(args)) => explain::run(args),
        Some(Command::Doctor(args)) => doctor::run(args),
        Some(Command::Tour(args)) => tour::run(args),
        Some(Command::Samples(args)) => samples::run(args),
        Some(Command::Completions(args)) => completions::run(args),
        Some(Command::Man) => man::run(),
    };
    result.unwrap_or_else(|error| report::error(&error))
}
