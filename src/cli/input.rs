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
use super::{progress, report, selection, source, unbuilt};
use crate::files::Language;
use crate::files::output_file::is_dash;
use crate::samples::Sample;
use crate::trace::{Build, Glob, Input, Step, Trace, file, flags, index};

const MAX_INPUT_BYTES: u64 = 1 << 30;
const ONE_INPUT: &str =
    "there is only one INPUT, and what follows it is for the compiler of a source file";

#[derive(Clone, clap::Args)]
pub struct InputArgs {
    /// A module (text or bitcode), a C, C++ or Rust file, a saved trace, or the folder of an `irstep build`; `-` reads standard input
    #[arg(value_name = "INPUT")]
    pub path: Option<PathBuf>,
    /// Use a built-in sample and its options in place of INPUT; `irstep samples` lists them
    #[arg(long, value_name = "NAME", conflicts_with = "path", value_parser = sample_names())]
    #[arg(hide_possible_values = true)]
    pub sample: Option<String>,
    /// Of a build's folder, open only this source file or crate; a pattern, repeatable
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<Glob>,
    /// After `--`: for the compiler, when INPUT is a source file
    #[arg(value_name = "FLAG")]
    pub compiler_flags: Vec<String>,
    #[command(flatten)]
    pub recording: RecordingArgs,
    /// Of a build, the last step that the command looks at; `None` for all.
    #[arg(skip)]
    last_needed: Option<Step>,
}

pub enum Opened {
    Saved(Box<Trace>),
    Module(Box<Job>),
}

impl InputArgs {
    pub fn of(path: Option<PathBuf>, sample: Option<String>, recording: RecordingArgs) -> Self {
        let (only, compiler_flags) = Default::default();
        InputArgs { path, sample, only, compiler_flags, recording, last_needed: None }
    }

    /// Reads a build's back ends only if `step` lies in one, or `--codegen` asks for them.
    pub fn up_to(&self, step: Step) -> InputArgs {
        InputArgs { last_needed: Some(step).filter(|_| !self.recording.codegen), ..self.clone() }
    }

    /// For a command that runs a pipeline again, and so has no use for a build's back ends.
    pub fn pipelines(&self) -> InputArgs {
        InputArgs { last_needed: Some(Step::INPUT), ..self.clone() }
    }

    pub fn is_given(&self) -> bool {
        self.path.is_some() || self.sample.is_some()
    }

    /// The saved trace, or else a whole new recording.
    pub fn trace(&self) -> Result<Trace> {
        self.trace_of(self.open()?)
    }

    /// For a question about the assembly. It implies `--codegen`, which a saved trace lets pass.
    pub fn trace_to_assembly(&self) -> Result<Trace> {
        let mut args = self.clone();
        args.recording.codegen = true;
        let opened = args.read()?;
        if let Opened::Saved(_) = opened {
            args.refuse_options(true)?;
        }
        self.trace_of(opened)
    }

    fn trace_of(&self, opened: Opened) -> Result<Trace> {
        match opened {
            Opened::Saved(trace) => Ok(*trace),
            Opened::Module(job) => {
                let recording = job.start()?;
                selection::check_defined(&recording.trace().read(), &self.recording.functions)?;
                progress::follow(&recording, || false)?;
                Ok(recording.wait()?.trace)
            }
        }
    }

    /// For a command that only looks at a saved trace, and so cannot apply options to it.
    pub fn open(&self) -> Result<Opened> {
        let opened = self.read()?;
        if let Opened::Saved(trace) = &opened {
            self.refuse_options(trace.sections().any(|section| section.header().codegen))?;
        }
        Ok(opened)
    }

    /// `--codegen` is in order where the back end was recorded.
    pub fn refuse_options(&self, has_back_end: bool) -> Result<()> {
        let usable: &[_] =
            if has_back_end { &["--function", "--codegen"] } else { &["--function"] };
        if let Some(flag) = self.recording.other_than(usable) {
            bail!(
                "{flag} cannot apply to a saved trace\n\
                 `irstep record TRACE -o NEW` records its module again, and takes other options"
            );
        }
        Ok(())
    }

    /// For a command that always runs LLVM. A saved trace gives its module and its options.
    pub fn job(&self) -> Result<Job> {
        match self.pipelines().read_as_given()? {
            Opened::Module(job) => Ok(*job),
            Opened::Saved(trace) => self.job_of(&trace),
        }
    }

    pub fn job_of(&self, trace: &Trace) -> Result<Job> {
        ensure!(
            !trace.is_joined(),
            "this command takes one pipeline, and {} were chosen\n\
             give one of the folder's traces as INPUT, such as {}",
            trace.sections().len(),
            trace.last_section().file_name().unwrap_or_default()
        );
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

    /// A module is recorded whole in spite of `--function`, so that a step has one number in every command.
    pub fn read(&self) -> Result<Opened> {
        let mut opened = self.read_as_given()?;
        if let (Opened::Module(job), [_, ..]) = (&mut opened, &*self.recording.functions) {
            job.options.functions.clear();
        }
        Ok(opened)
    }

    /// `None` unless INPUT is the folder of a build, or its index.
    pub fn build(&self) -> Result<Option<Build>> {
        let build =
            self.path.as_deref().map(|path| open_build(path, &self.only)).transpose()?.flatten();
        ensure!(
            build.is_some() || self.only.is_empty(),
            "--only needs INPUT to be the folder of an `irstep build`"
        );
        ensure!(build.is_none() || self.compiler_flags.is_empty(), ONE_INPUT);
        Ok(build.map(|build| match self.last_needed {
            Some(step) => build.up_to(step),
            None => build,
        }))
    }

    fn read_as_given(&self) -> Result<Opened> {
        if let Some(build) = self.build()? {
            let functions = &self.recording.functions;
            if let Some(link) = build.left_out_link().filter(|_| functions.is_empty()) {
                report::note(&format!(
                    "this code goes on in {}, which --only leaves out\n\
                     --function NAME follows a function there",
                    link.label()
                ));
            }
            return Ok(Opened::Saved(Box::new(build.trace(functions)?)));
        }
        if let Some((path, language)) =
            self.path.as_deref().and_then(|path| Some((path, Language::of(path)?)))
        {
            return Ok(Opened::Module(Box::new(source::job(path, language, self)?)));
        }
        ensure!(self.compiler_flags.is_empty(), ONE_INPUT);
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

/// `None` if `path` is a file of another kind. A project that has yet to be recorded is an error.
pub fn open_build(path: &Path, only: &[Glob]) -> Result<Option<Build>> {
    let is_index = path.file_name().is_some_and(|name| name == index::FILE_NAME);
    let folder = path.parent().filter(|_| is_index).unwrap_or(path);
    if !is_dash(path) && folder.join(index::FILE_NAME).symlink_metadata().is_ok() {
        return Build::open(folder, only).map(Some);
    }
    unbuilt::advice(path).filter(|_| !is_dash(path)).map_or(Ok(None), Err)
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
