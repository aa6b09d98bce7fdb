//! INPUT: the one place where a command gets its module or its trace.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::PossibleValuesParser;

use super::job::Job;
use super::options::{RecordingArgs, defaults};
use super::source;
use crate::files::Language;
use crate::files::output_file::is_dash;
use crate::samples::Sample;
use crate::trace::{Input, Trace, file, flags};

const MAX_INPUT_BYTES: u64 = 1 << 30;

#[derive(Clone, clap::Args)]
pub struct InputArgs {
    /// A module (text or bitcode), a C, C++ or Rust file, or a saved trace; `-` reads standard input
    #[arg(value_name = "INPUT")]
    pub path: Option<PathBuf>,
    /// Use a built-in sample and its options in place of INPUT; `irstep samples` lists them
    #[arg(long, value_name = "NAME", conflicts_with = "path", value_parser = sample_names())]
    #[arg(hide_possible_values = true)]
    pub sample: Option<String>,
    /// After `--`: for the compiler, when INPUT is a source file
    #[arg(value_name = "FLAG")]
    pub compiler_flags: Vec<String>,
    #[command(flatten)]
    pub recording: RecordingArgs,
}

pub enum Opened {
    Saved(Box<Trace>),
    Module(Box<Job>),
}

impl InputArgs {
    pub fn of(path: Option<PathBuf>, sample: Option<String>, recording: RecordingArgs) -> Self {
        InputArgs { path, sample, compiler_flags: Vec::new(), recording }
    }

    pub fn is_given(&self) -> bool {
        self.path.is_some() || self.sample.is_some()
    }

    /// The saved trace, or else a whole new recording.
    pub fn trace(&self) -> Result<Trace> {
        match self.open()? {
            Opened::Saved(trace) => Ok(*trace),
            Opened::Module(job) => Ok(job.record()?.trace),
        }
    }

    /// For a command that only looks at a saved trace, and so cannot apply options to it.
    pub fn open(&self) -> Result<Opened> {
        let opened = self.read()?;
        if let (Opened::Saved(_), Some(flag)) =
            (&opened, self.recording.other_than(&["--function"]))
        {
            bail!(
                "{flag} cannot apply to a saved trace\n\
                 `irstep record TRACE -o NEW` records its module again, and takes other options"
            );
        }
        Ok(opened)
    }

    /// For a command that always runs LLVM. A saved trace gives its module and its options.
    pub fn job(&self) -> Result<Job> {
        match self.read()? {
            Opened::Module(job) => Ok(*job),
            Opened::Saved(trace) => self.job_of(&trace),
        }
    }

    pub fn job_of(&self, trace: &Trace) -> Result<Job> {
        let header = trace.header();
        // LLVM has options that load plugins and write files, so a file never chooses them.
        ensure!(
            header.llvm_args.is_empty() || !self.recording.llvm_args.is_empty(),
            "the trace was recorded with LLVM options ({}): give them again with --llvm-arg",
            header.llvm_args.join(" ")
        );
        ensure!(
            header.plugins.is_empty() || !self.recording.plugins.is_empty(),
            "the trace was recorded with plugins ({}): give them again with --load-pass-plugin",
            header.plugins.join(" ")
        );
        let input = Input::of_file(header.input.clone(), trace.source().to_vec());
        Ok(Job::new(input, self.recording.over(flags::recorded(header, defaults()))))
    }

    pub fn read(&self) -> Result<Opened> {
        if let Some((path, language)) =
            self.path.as_deref().and_then(|path| Some((path, Language::of(path)?)))
        {
            return Ok(Opened::Module(Box::new(source::job(path, language, self)?)));
        }
        ensure!(
            self.compiler_flags.is_empty(),
            "there is only one INPUT, and what follows it is for the compiler of a source file"
        );
        let module =
            |input, base| Ok(Opened::Module(Box::new(Job::new(input, self.recording.over(base)))));
        if let Some(sample) = self.sample.as_deref().and_then(Sample::find) {
            let mut own = sample.options(&defaults());
            // Another target would not know the sample's processor.
            own.cpu.take_if(|_| self.recording.triple.is_some());
            return module(sample.input(), own);
        }
        let path = self.path.as_deref().context("no input: give a file, `-` or `--sample NAME`")?;
        let name = if is_dash(path) { "<stdin>".to_owned() } else { path.display().to_string() };
        let bytes = read_bytes(path).with_context(|| format!("cannot read {name}"))?;
        if file::is_trace(&bytes) {
            let trace = file::read(&bytes).with_context(|| format!("cannot open {name}"))?;
            return Ok(Opened::Saved(Box::new(trace)));
        }
        // An empty module is valid, but under this name it is what is left of a trace.
        let is_stump = bytes.len() < 4 && path.extension().is_some_and(|end| end == "irtrace");
        ensure!(!is_stump, "cannot open {name}: the trace is cut off before its first record");
        module(Input::of_file(name, bytes), defaults())
    }
}

pub fn sample_names() -> PossibleValuesParser {
    Sample::all().map(|sample| sample.name).into()
}

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let within_limit = |size: u64| {
        ensure!(size <= MAX_INPUT_BYTES, "it is over the limit of {} GiB", MAX_INPUT_BYTES >> 30);
        Ok(())
    };
    let reader: Box<dyn Read> = if is_dash(path) {
        Box::new(io::stdin())
    } else {
        within_limit(path.metadata()?.len())?;
        Box::new(File::open(path)?)
    };
    let mut bytes = Vec::new();
    within_limit(reader.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}
