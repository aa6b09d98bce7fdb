//! `irstep tour`: plays a tour, checks it, or lists the built-in ones.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ratatui::layout::Size;

use super::input::read_bytes;
use super::job::Job;
use super::options::chosen_library;
use super::rehearsal::Rehearsal;
use super::{Exit, debug, output, report};
use crate::text::{counted, one_line};
use crate::tour::{BUILT_IN, Found, Origin, Subject, Tour};
use crate::trace::{Build, Input, Options, Status, Trace, file};
use crate::tui::{self, Settings, Source};
use crate::view::slide::Talk;
use crate::view::theme::TerminalCapabilities;

#[derive(clap::Args)]
pub struct Args {
    /// A tour's file, or the name of a built-in one; without it, those are listed
    #[arg(value_name = "TOUR")]
    tour: Option<PathBuf>,
    /// Find every stop and say if it fits, instead of playing; exit with 1 if one is missing
    #[arg(long, requires = "tour")]
    check: bool,
    /// Check on this screen in place of 80x24, and exit with 1 if something is cut off
    #[arg(long, value_name = "COLUMNSxROWS", requires = "check", value_parser = super::export::size)]
    size: Option<Size>,
    /// Copy the source files that the stops show into the tour's trace, instead of playing
    #[arg(long, requires = "tour", conflicts_with_all = ["check", "source"])]
    carry_source: bool,
    /// Print a built-in tour's file, to start your own from
    #[arg(long, requires = "tour", conflicts_with = "check")]
    source: bool,
    /// The colours: a theme's name or file
    #[arg(long, value_name = "NAME")]
    theme: Option<String>,
    #[command(flatten)]
    capabilities: TerminalCapabilities,
    /// The libLLVM that records a tour without a trace
    #[arg(long, value_name = "PATH")]
    llvm: Option<PathBuf>,
    /// Trust the tour: its passes may open files
    #[arg(long)]
    trust: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let Some(path) = args.tour else { return list() };
    if args.source {
        let built_in = BUILT_IN.iter().find(|tour| Path::new(tour.name) == path);
        let built_in =
            built_in.context("--source needs a built-in tour: `irstep tour` lists them")?;
        output::print(|out| out.write_all(built_in.text.as_bytes()))?;
        return Ok(Exit::Success);
    }
    let (tour, llvm) = (Tour::open(&path)?, chosen_library(args.llvm));
    let trace = trace_of(&tour, llvm.as_deref(), args.trust)?;
    if args.check {
        print_stops(&tour, &trace)?;
        // A tour may be about a failure, so this is said but does not fail the check.
        if let Some(outcome) = trace.outcome().filter(|it| it.status == Status::Failed) {
            report::note(&format!("{}\n{}", outcome.headline(), outcome.message));
        }
    }
    let talk = match tour.talk(&trace) {
        Ok(talk) => talk,
        Err(missing) => return Ok(report::failure(&missing.to_string())),
    };
    if args.check || args.carry_source {
        let rehearsal = Rehearsal::new(&tour, &talk, trace, args.size, llvm)?;
        return if args.check { rehearsal.report() } else { rehearsal.carry_source() };
    }
    ensure!(
        debug::has_terminal(),
        "playing a tour needs a terminal\nin a script or a pipe, use --check or `irstep export`"
    );
    let Origin { path, options, .. } = Origin::of(&tour.subject, &trace);
    let options = options.map(|options| as_chosen(&options, llvm.as_deref(), args.trust));
    let Args { theme, capabilities, .. } = args;
    let settings = Settings { theme, capabilities, options, llvm, path, ..Settings::default() };
    tui::run(
        Source::Saved(Box::new(trace)),
        Settings { present: true, talk: Some(talk), ..settings },
    )?;
    Ok(Exit::Success)
}

/// The trace, the slides and the subject of a tour's file or built-in name.
pub fn load(path: &Path, llvm: Option<&Path>, is_trusted: bool) -> Result<(Trace, Talk, Subject)> {
    let tour = Tour::open(path)?;
    let trace = trace_of(&tour, llvm, is_trusted)?;
    let talk = tour.talk(&trace)?;
    Ok((trace, talk, tour.subject))
}

/// A tour's options, with what only its player may choose.
fn as_chosen(options: &Options, llvm: Option<&Path>, is_trusted: bool) -> Options {
    let is_confined = options.is_confined && !is_trusted;
    Options { llvm: llvm.map(Path::to_owned), is_confined, ..options.clone() }
}

fn trace_of(tour: &Tour, llvm: Option<&Path>, is_trusted: bool) -> Result<Trace> {
    let read =
        |path: &Path| read_bytes(path).with_context(|| format!("cannot read {}", path.display()));
    let (input, options) = match &tour.subject {
        Subject::Stored(bytes) => return file::read(bytes),
        Subject::Trace(path) => {
            return file::read(&read(path)?)
                .with_context(|| format!("cannot open {}", path.display()));
        }
        Subject::Build(path, follow) => return Build::open(path, &[])?.trace(follow),
        Subject::Sample(sample, options) => (sample.input(), options),
        Subject::Module(path, options) => {
            let (name, bytes) = (path.display().to_string(), read(path)?);
            ensure!(
                !file::is_trace(&bytes),
                "{name} is a trace: name it with `trace`, not `module`"
            );
            (Input::of_file(name, bytes), options)
        }
    };
    let job = Job::new(input, as_chosen(options, llvm, is_trusted));
    Ok(job.record()?.trace)
}

fn print_stops(tour: &Tour, trace: &Trace) -> Result<()> {
    output::print(|out| {
        tour.stops.iter().zip(1..).try_for_each(|(stop, number): (_, usize)| {
            let (step, caption) = match stop.find(trace) {
                Ok(Found { slide, caption }) => (format!("step {}", slide.step), caption),
                Err(error) => ("MISSING".to_owned(), error.to_string()),
            };
            writeln!(out, "{number:>2}  {step:<9} {}", one_line(&caption))
        })
    })
}

fn list() -> Result<Exit> {
    let tours = BUILT_IN.iter().map(|tour| tour.open()).collect::<Result<Vec<_>>>()?;
    let width = tours.iter().map(|tour| tour.name.len() + 2).max().unwrap_or(0);
    output::print(|out| {
        for Tour { name, title, about, stops, .. } in &tours {
            let stops = counted(stops.len(), "stop");
            writeln!(out, "{name:<width$}{title}  [{stops}]\n{:width$}{about}", "")?;
        }
        writeln!(out, "\n`irstep tour NAME` plays one. They need no LLVM.")
    })?;
    Ok(Exit::Success)
}
