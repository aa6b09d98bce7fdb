//! The command line: one file per command, and what they share.

mod debug;
mod doctor;
mod explain;
mod findings;
mod input;
mod log;
mod output;
mod pane;
mod parse_error;
mod progress;
mod record;
#[cfg(test)]
mod reference;
mod report;
mod same_module;
mod samples;
mod selection;
mod show;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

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
    /// Run the pipeline and save a trace, which opens with no LLVM installed
    Record(record::Args),
    /// Print a line for each rewrite
    Log(log::Args),
    /// Print the IR after a step
    Show(show::Args),
    /// Run LLVM's IR verifier, and explain what it finds; with a pipeline, find the rewrite that breaks the module
    Verify(verify::Args),
    /// Print the rule behind a finding, with a failing and a repaired example
    Explain(explain::Args),
    /// Say which LLVM is used and what works in it; given INPUT, check that recording it is faithful
    Doctor(doctor::Args),
    /// List the built-in samples, or print one
    Samples(samples::Args),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Success = 0,
    /// The module is invalid, LLVM failed on it, or a check found a difference.
    Failure = 1,
    /// Wrong usage, or a file that cannot be read or written.
    Usage = 2,
    Interrupted = 130,
}

pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let result = match cli.command {
        None => debug::run(cli.debug),
        Some(Command::Record(args)) => record::run(args),
        Some(Command::Log(args)) => log::run(args),
        Some(Command::Show(args)) => show::run(args),
        Some(Command::Verify(args)) => verify::run(args),
        Some(Command::Explain(args)) => explain::run(args),
        Some(Command::Doctor(args)) => doctor::run(args),
        Some(Command::Samples(args)) => samples::run(args),
    };
    ExitCode::from(result.unwrap_or_else(|error| report::error(&error)) as u8)
}
