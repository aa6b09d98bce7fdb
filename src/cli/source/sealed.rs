//! Stands in for a compiler that irstep cannot enter: a worker runs the compiler's printed
//! pipeline on its front end's module, and the result is checked against its real output.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, ensure};

use super::compiler::Emit;
use super::{Compiler, Source};
use crate::cli::job::Job;
use crate::files::Language;
use crate::passes::Pipeline;
use crate::record::compiler::{BuildFolder, Recorded};
use crate::record::{Place, libraries_of, run_without_hooks};
use crate::text::one_line;
use crate::trace::{CompilerRun, Input, Options};

impl Source {
    pub(super) fn stand_in(&self, options: Options) -> Result<(Job, Place)> {
        let mut job = self.front_end_job(options)?;
        let (program, module) = (self.compiler.name(), one_line(&self.path.display().to_string()));
        let text = |emit| anyhow::Ok(String::from_utf8_lossy(&self.emit(emit)?).into_owned());
        let result = text(Emit::Optimized)?;
        let assembly = job.options.codegen.then(|| text(Emit::Assembly)).transpose()?;
        let printed = self.printed_pipeline();
        let pipeline =
            if printed.is_some() { "its printed pipeline" } else { "the pipeline of `opt`" };
        job.warnings.push(format!(
            "irstep cannot get inside {program}, so these steps are a rerun of {pipeline} on its \
             front end's module"
        ));
        let major = self.compiler.llvm_major();
        let llvm = job.options.llvm.take().or_else(|| libraries_of(major?).next());
        if let (None, Some(major)) = (&llvm, major) {
            job.warnings.push(format!(
                "no library of its LLVM {major} is installed, so another release stands in; \
                 IRSTEP_LLVM names one"
            ));
        }
        // Another release spells some things in another way.
        let reading =
            Options { llvm: llvm.clone(), pipeline: Pipeline::empty(), ..Options::default() };
        let real = Input { name: job.input.name.clone(), bytes: result.clone().into_bytes() };
        let result = run_without_hooks(real, &reading).map_or(result, |it| it.ir);
        let given = self.flags.windows(2).filter(|pair| pair[0] == "-mllvm");
        job.options = Options {
            llvm,
            pipeline: printed.unwrap_or(job.options.pipeline.clone()),
            llvm_args: given.map(|pair| pair[1].display().to_string()).collect(),
            // The module has these from the compiler.
            triple: None,
            cpu: None,
            codegen: false,
            keep_ir: true,
            ..job.options
        };
        let run = CompilerRun { program, owner: module.clone(), module, ..CompilerRun::default() };
        Ok((job, Place::StandIn { run, result, assembly }))
    }

    fn printed_pipeline(&self) -> Option<Pipeline> {
        let folder = tempfile::tempdir().ok().filter(|_| !self.is_rust())?;
        let mut printing = self.clone();
        printing.flags.extend(["-mllvm", "-print-pipeline-passes"].map(OsString::from));
        let printed = printing.command(Emit::Optimized, folder.path()).0.output().ok()?.stdout;
        let printed = str::from_utf8(&printed).ok()?.lines().find(|line| line.contains(','))?;
        Some(Pipeline::from(printed).without_writers())
    }
}

/// `None` unless `command` is that of a C or C++ compiler, with one source file.
pub fn record_command(
    command: &[OsString],
    options: Options,
    folder: &BuildFolder,
) -> Option<Result<Recorded>> {
    let language = |word: &OsString| Language::of(word.as_ref()).filter(|it| *it != Language::Rust);
    let sources: Vec<usize> =
        (1..command.len()).filter(|&at| language(&command[at]).is_some()).collect();
    let [at] = sources[..] else { return None };
    let names_compiler = |word: &OsString| {
        let name = Path::new(word).file_name().unwrap_or_default().to_string_lossy();
        !name.contains([' ', '='])
            && (name.contains("clang") || name.ends_with("cc") || name.ends_with("c++"))
    };
    let words = command[..at].iter().take(4).position(names_compiler)? + 1;
    let mut flags = Vec::new();
    let mut rest = command[words..].iter().filter(|word| **word != command[at]);
    while let Some(word) = rest.next() {
        match word.as_encoded_bytes() {
            b"-o" => _ = rest.next(),
            b"-c" | [b'-', b'W', b'p', b',', b'-', b'M', ..] => {}
            _ => flags.push(word.clone()),
        }
    }
    flags.push("-Qunused-arguments".into());
    let compiler = Compiler { words: command[..words].to_vec(), language: language(&command[at])? };
    let record = || {
        let (job, place) = Source::new(compiler, command[at].as_ref(), flags)?.stand_in(options)?;
        let (file, path) = folder.new_file()?;
        let trace = job.start_in(place, Some(file), || false)?.wait()?.trace;
        ensure!(trace.has_started(), "its module could not be read");
        Ok(Recorded::new(path, &trace))
    };
    Some(record())
}
