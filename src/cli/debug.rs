//! `irstep [INPUT]`: opens the debugger.

use std::{
    fs::File,
    io::{self, IsTerminal},
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, ensure};

use super::input::{InputArgs, Opened};
use super::kernel_log::{self, KernelLog};
use super::{Exit, report, selection, show, watch};
use crate::kernel::log::Refusal;
use crate::tour::Compile;
use crate::trace::{Build, Options, Step, Trace};
use crate::tui::{self, BuildSource, Settings, Source};
use crate::view::theme::TerminalCapabilities;

#[derive(clap::Args)]
pub struct Args {
    /// The colours: `dark`, `light`, `high-contrast`, `colorblind`, `plain`, or the name or path of a theme of your own
    #[arg(long, value_name = "NAME")]
    theme: Option<String>,
    #[command(flatten)]
    capabilities: TerminalCapabilities,
    /// Open at this step
    #[arg(long, value_name = "N")]
    at: Option<Step>,
    /// Open in presentation mode: one large, calm view for a projector
    #[arg(long)]
    present: bool,
    /// Present, and step by itself every SECONDS
    #[arg(long, value_name = "SECONDS", value_parser = tui::parse_pace)]
    autoplay: Option<Duration>,
    /// Record again whenever INPUT changes, and keep the place
    #[arg(long, requires = "path", conflicts_with = "kernel_log")]
    watch: bool,
    #[command(flatten)]
    kernel_log: KernelLog,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    pub fn of(input: InputArgs) -> Args {
        let capabilities = TerminalCapabilities::default();
        Args {
            theme: None,
            capabilities,
            at: None,
            present: false,
            autoplay: None,
            watch: false,
            kernel_log: KernelLog::default(),
            input,
        }
    }
}

pub fn run(
    Args { theme, capabilities, at, present, autoplay, watch, kernel_log, input }: Args,
) -> Result<Exit> {
    let functions = &input.recording.functions;
    let is_file = input.path.as_ref().is_some_and(|path| path.is_file());
    ensure!(!watch || is_file, "--watch needs INPUT to be a file");
    let stamp = input.path.as_deref().and_then(watch::stamp);
    let build = input.build()?.filter(|_| !kernel_log.is_given());
    let build = build.map(|build| open_build(build, &input, at)).transpose()?;
    let opened = match kernel_log.is_given() {
        true => Some(refused(&kernel_log, &input)?),
        false => (input.is_given() && build.is_none()).then(|| input.open()).transpose()?,
    };
    ensure!(
        has_terminal(),
        "the debugger needs a terminal\n\
         in a script or a pipe, use `irstep log`, `irstep show` or `irstep record`"
    );
    let (mut options, mut function) = (None, functions.first().cloned());
    let mut compile: Option<Compile> = None;
    let source = match opened {
        None if let Some(mut source) = build => {
            ensure!(!watch, "--watch cannot apply to a saved trace");
            options = source.opened.as_mut().and_then(&source.prepare);
            function = source.named.first().map(|&first| source.build.symbol(first).to_owned());
            Source::Build(Box::new(source))
        }
        None => {
            ensure!(at.is_none(), "--at needs an input: give a file, `-` or `--sample NAME`");
            Source::Picker(Box::new(input.recording.without_input(&["--llvm", "--timeout"])?))
        }
        Some(Opened::Saved(mut trace)) => {
            ensure!(!watch, "--watch cannot apply to a saved trace");
            if never_ran(&trace) {
                return Ok(report::conclusion(&trace));
            }
            ensure!(functions.len() <= 1, "the debugger follows one --function of a saved trace");
            selection::choose(&trace, functions)?;
            show::after_step(&trace, at.unwrap_or_default())?;
            options = prepare(&input, &mut trace);
            Source::Saved(trace)
        }
        Some(Opened::Module(mut job)) => {
            (job.options.is_strict, job.options.shows_any_source) = (true, true);
            options = Some(job.options.clone());
            compile = job.source().map(|_| job.clone()).map(|job| {
                Arc::new(move |file| job.start_quietly(Some(file), || false)) as Compile
            });
            let recording = job.start()?;
            if never_ran(&recording.trace().read()) {
                return Ok(report::conclusion(&recording.wait()?.trace));
            }
            match watch {
                true => Source::Watched(recording, watch::watch(input.clone(), &job, stamp)),
                false => Source::Live(recording),
            }
        }
    };
    let llvm = input.recording.library();
    let path = input.path.clone().filter(|path| is_file || path.is_dir());
    tui::run(
        source,
        Settings {
            theme,
            capabilities,
            function,
            at,
            options,
            path,
            compile,
            llvm,
            present,
            autoplay,
            ..Settings::default()
        },
    )?;
    Ok(Exit::Success)
}

/// A log of another build is an error before the debugger opens. The trace keeps the refusal to show.
fn refused(log: &KernelLog, input: &InputArgs) -> Result<Opened> {
    let mut trace = kernel_log::trace_of(log.open(input)?, input)?;
    if !kernel_log::has_failed(&trace) {
        let first = kernel_log::diagnose(&trace, input)?.remove(0);
        let named = Refusal { program: Some(first.program), ..first.refusal };
        trace.set_kernel_log(named.to_string());
    }
    Ok(Opened::Saved(Box::new(trace)))
}

/// Unless one function or a step is named, no trace is read: the debugger first offers a choice.
fn open_build(build: Build, input: &InputArgs, at: Option<Step>) -> Result<BuildSource> {
    input.refuse_options(build.has_back_ends())?;
    let names = &input.recording.functions;
    let mut named = build.select_all(names)?;
    if build.functions().len() == 1 && at.is_none() {
        named = build.functions().collect();
    }
    let opened = match at {
        // Steps count as in `irstep log` with the same options.
        Some(_) => Some(build.trace(names)?),
        None if named.len() == 1 => Some(build.follow(&named)?),
        None if build.functions().len() == 0 => Some(build.trace(&[])?),
        None => None,
    };
    if let Some((trace, step)) = opened.as_ref().zip(at) {
        show::after_step(trace, step)?;
    }
    let input = input.clone();
    Ok(BuildSource { build, named, opened, prepare: Box::new(move |trace| prepare(&input, trace)) })
}

/// Applies `--trust` to a saved trace, and returns the options that record it again.
fn prepare(input: &InputArgs, trace: &mut Trace) -> Option<Options> {
    let shows_any_source = input.recording.trust;
    if shows_any_source {
        trace.trust();
    }
    // Here `--function` only chooses what to follow.
    let functions = trace.header().functions.clone();
    Some(Options { functions, shows_any_source, ..input.job_of(trace).ok()?.options })
}

pub fn has_terminal() -> bool {
    // Keys come from the controlling terminal when standard input holds the module.
    io::stdout().is_terminal()
        && (io::stdin().is_terminal() || File::open(crate::sys::KEYBOARD).is_ok())
}

/// Whether the recording ended before it had a module, which leaves nothing to show.
fn never_ran(trace: &Trace) -> bool {
    trace.outcome().is_some() && !trace.has_started()
}
