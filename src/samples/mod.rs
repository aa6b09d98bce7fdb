//! The modules built into the binary.

mod gallery;
#[cfg(test)]
mod page;
mod showcase;

use crate::trace::{Input, Options, Trace, Tuning, flags};

/// The releases that the gallery's modules and notes are written for.
const GALLERY_LLVM: [u32; 2] = [22, 23];

#[derive(Debug)]
pub struct Sample {
    /// What `--sample` takes.
    pub name: &'static str,
    pub title: &'static str,
    /// What happens, in a sentence.
    pub about: &'static str,
    /// What to watch in the GEP pane. Only the gallery's samples have notes.
    pub notes: &'static [&'static str],
    pub pipeline: &'static str,
    cpu: Option<&'static str>,
    relocation_model: Option<&'static str>,
    llvm_args: &'static [&'static str],
    codegen: bool,
    /// Why the kernel refused it.
    kernel_log: Option<&'static str>,
    /// Names its own target.
    pub ir: &'static str,
    /// The program that `ir` was compiled from.
    pub source: &'static str,
}

pub static GROUPS: [(&str, &[Sample]); 4] = [
    ("Samples to step through", showcase::PROGRAMS),
    ("GEPs from source to assembly", gallery::SOURCES),
    ("GEPs in the optimizer", gallery::MIDDLE),
    ("GEPs in targets and instrumentation", gallery::TARGETS),
];

impl Sample {
    const PLAIN: Sample = Sample {
        name: "",
        title: "",
        about: "",
        notes: &[],
        pipeline: "",
        cpu: None,
        relocation_model: None,
        llvm_args: &[],
        codegen: false,
        kernel_log: None,
        ir: "",
        source: "",
    };

    pub fn all() -> impl Iterator<Item = &'static Sample> {
        GROUPS.iter().flat_map(|(_, samples)| *samples)
    }

    pub fn find(name: &str) -> Option<&'static Sample> {
        Sample::all().find(|sample| sample.name == name)
    }

    pub fn of(module: &[u8]) -> Option<&'static Sample> {
        Sample::all().find(|sample| sample.ir.as_bytes() == module)
    }

    /// The sample whose notes describe `trace`, which they do only under its own options.
    pub fn shown_by(trace: &Trace) -> Option<&'static Sample> {
        let sample = Sample::of(trace.source()).filter(|sample| !sample.notes.is_empty())?;
        let (header, own) = (trace.header(), sample.options(&Options::default()));
        let is_own = (&header.pipeline, &header.triple, &header.cpu, &header.tuning)
            == (&own.pipeline, &own.triple, &own.cpu, &own.tuning)
            && header.llvm_args == own.llvm_args
            && (header.codegen || !own.codegen);
        is_own.then_some(sample)
    }

    /// How many columns the longest name takes.
    pub fn name_width() -> usize {
        Sample::all().map(|sample| sample.name.len()).max().unwrap_or(0)
    }

    pub fn input(&self) -> Input {
        Input { name: format!("{}.ll", self.name), bytes: self.ir.into() }
    }

    /// `base` with this sample's options.
    pub fn options(&self, base: &Options) -> Options {
        let relocation_model = self.relocation_model.map(str::to_owned);
        Options {
            pipeline: self.pipeline.into(),
            cpu: self.cpu.map(str::to_owned),
            tuning: Tuning { relocation_model, ..Tuning::default() },
            llvm_args: self.llvm_args.iter().map(|&argument| argument.to_owned()).collect(),
            codegen: self.codegen,
            kernel_log: self.kernel_log.map(str::to_owned),
            ..base.clone()
        }
    }

    /// The same options, as they would be typed.
    pub fn flags(&self) -> String {
        let typed = |(flag, value): (&str, Option<String>)| match value {
            Some(value) if value.starts_with('-') => format!(" {flag}={value}"),
            Some(value) => format!(" {flag} {value}"),
            None => format!(" {flag}"),
        };
        let others = flags::of(&self.options(&Options::default())).into_iter().map(typed);
        format!("-p '{}'{}", self.pipeline, others.collect::<String>())
    }

    /// The first part of the module's triple.
    pub fn architecture(&self) -> Option<&'static str> {
        self.ir.split_once("target triple = \"")?.1.split(['-', '"']).next()
    }

    /// What to say if the library is of another release than the notes.
    pub fn caveat(&self, llvm_major: u32) -> Option<String> {
        (!self.notes.is_empty() && !GALLERY_LLVM.contains(&llvm_major)).then(|| {
            let (name, [older, newer]) = (self.name, GALLERY_LLVM);
            format!("the sample `{name}` is written for LLVM {older} and {newer}, not {llvm_major}")
        })
    }
}
