//! The recording options, as flags, and over those of the config file, a sample or a trace.

use std::{path::PathBuf, time::Duration};

use anyhow::{Result, bail, ensure};
use clap::builder::NonEmptyStringValueParser;

use crate::config::{self, seconds};
use crate::passes::Pipeline;
use crate::trace::{Options, Tuning, flags};

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = RecordingArgs::HEADING)]
pub struct RecordingArgs {
    /// The pipeline, as `opt -passes=` takes it, where irstep's own `scalarrepl` may stand too; the default is `default<O2>`
    #[arg(short, long, value_name = "PIPELINE", value_parser = NonEmptyStringValueParser::new())]
    passes: Option<String>,
    /// Run `default<OLEVEL>`, as in `-O2` or `-Os`
    #[arg(short = 'O', conflicts_with = "passes", value_parser = ["0", "1", "2", "3", "s", "z"])]
    pub level: Option<String>,
    /// Show only this function's steps or, in `record`, keep only those; mangled or demangled, repeatable
    #[arg(long = "function", value_name = "NAME")]
    pub functions: Vec<String>,
    /// Remove `optnone`, which `clang -O0` adds and which makes most passes skip a function
    #[arg(long)]
    strip_optnone: bool,
    /// Remove all debug info first, which also lets a module run whose debug info is broken
    #[arg(long)]
    strip_debug: bool,
    /// Verify the module after every pass run, and stop at the first that leaves it invalid
    #[arg(long)]
    verify_each: bool,
    /// Use this target in place of the module's own
    #[arg(long)]
    pub triple: Option<String>,
    /// Optimize for this processor; `native` is this machine's, and `help` lists them
    #[arg(long)]
    cpu: Option<String>,
    /// Turn processor features on or off, as `opt -mattr` does: `avx2,-fma`
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, value_parser = signed_features)]
    features: Option<String>,
    /// Use this relocation model, such as `pic` or `static`, in place of the target's default
    #[arg(long, value_name = "MODEL", value_parser = Tuning::RELOCATION_MODELS)]
    relocation_model: Option<String>,
    /// Use this code model, such as `kernel` or `large`, in place of the target's default
    #[arg(long, value_name = "MODEL", value_parser = Tuning::CODE_MODELS)]
    code_model: Option<String>,
    /// Use this data layout in place of the module's own
    #[arg(long, value_name = "LAYOUT")]
    data_layout: Option<String>,
    /// Use only these alias analyses, as `opt -aa-pipeline` takes them
    #[arg(long, value_name = "LIST")]
    aa_pipeline: Option<String>,
    /// Pass an option to LLVM, as in `--llvm-arg -inline-threshold=0`; repeatable
    #[arg(long = "llvm-arg", value_name = "OPTION", allow_hyphen_values = true)]
    pub llvm_args: Vec<String>,
    /// Load a pass plugin, built for the LLVM in use, as `opt` does; repeatable
    #[arg(long = "load-pass-plugin", value_name = "LIBRARY")]
    pub plugins: Vec<PathBuf>,
    /// After the pipeline, go on through the back end and its machine passes to the assembly
    #[arg(long)]
    pub codegen: bool,
    /// The libLLVM to load; the default is `$IRSTEP_LLVM`, then the config file's, then the Rust toolchain's, then the system's
    #[arg(long, value_name = "PATH")]
    llvm: Option<PathBuf>,
    /// Trust a trace or a tour: its passes may open files, and its source is shown without a checksum
    #[arg(long)]
    pub trust: bool,
    /// Stop LLVM when one pass run takes longer than this; the default is 300
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
}

impl RecordingArgs {
    pub const HEADING: &str = "Recording options";

    pub fn names_a_pipeline(&self) -> bool {
        self.passes.is_some() || self.level.is_some()
    }

    /// Either one takes a source file's pipeline out of its compiler's hands.
    pub fn names_passes_or_library(&self) -> bool {
        self.passes.is_some() || self.llvm.is_some()
    }

    /// The libLLVM that the user chose, if any.
    pub fn library(&self) -> Option<PathBuf> {
        chosen_library(self.llvm.clone())
    }

    /// `base`, with each option that was given in place of its own.
    pub fn over(&self, base: Options) -> Options {
        let level = self.level.as_ref().map(|level| format!("default<O{level}>"));
        let is_kept =
            |own: &String| !self.llvm_args.iter().any(|it| option_name(it) == option_name(own));
        let kept_args = base.llvm_args.into_iter().filter(is_kept);
        Options {
            llvm: self.library(),
            pipeline: self.passes.clone().or(level).map_or(base.pipeline, Pipeline::from),
            triple: self.triple.clone().or(base.triple),
            cpu: self.cpu.clone().or(base.cpu),
            tuning: Tuning {
                features: self.features.clone().or(base.tuning.features),
                relocation_model: self.relocation_model.clone().or(base.tuning.relocation_model),
                code_model: self.code_model.clone().or(base.tuning.code_model),
                data_layout: self.data_layout.clone().or(base.tuning.data_layout),
                aa_pipeline: self.aa_pipeline.clone().or(base.tuning.aa_pipeline),
            },
            llvm_args: kept_args.chain(self.llvm_args.clone()).collect(),
            functions: if self.functions.is_empty() {
                base.functions
            } else {
                self.functions.clone()
            },
            strip_optnone: self.strip_optnone || base.strip_optnone,
            strip_debug: self.strip_debug || base.strip_debug,
            verify_each: self.verify_each || base.verify_each,
            plugins: self.plugins.clone(),
            codegen: self.codegen || base.codegen,
            timeout: self.timeout.unwrap_or(base.timeout),
            is_confined: base.is_confined && !self.trust,
            ..base
        }
    }

    /// The options for a command that was given no input, where only `usable` have a meaning.
    pub fn without_input(&self, usable: &[&str]) -> Result<Options> {
        match self.other_than(usable) {
            Some(flag) => bail!("{flag} needs an input: give a file, `-` or `--sample NAME`"),
            None => Ok(self.over(defaults())),
        }
    }

    /// The first flag that was given and is not among `usable`.
    pub fn other_than(&self, usable: &[&str]) -> Option<&'static str> {
        let own = [
            ("--passes", self.passes.is_some()),
            ("-O", self.level.is_some()),
            ("--llvm", self.llvm.is_some()),
            ("--timeout", self.timeout.is_some()),
        ];
        let others = flags::of(&self.over(Options::default())).into_iter().map(|(flag, _)| flag);
        let own = own.into_iter().filter_map(|(flag, is_given)| is_given.then_some(flag));
        own.chain(others).find(|flag| !usable.contains(flag))
    }
}

pub fn defaults() -> Options {
    config::get().options.clone()
}

/// LLVM's library takes a feature without a sign as one to turn off.
fn signed_features(list: &str) -> Result<String> {
    let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
    let signed =
        names.map(
            |name| if name.starts_with(['+', '-']) { name.to_owned() } else { format!("+{name}") },
        );
    let signed = signed.collect::<Vec<_>>().join(",").to_lowercase();
    ensure!(!signed.is_empty(), "it names no feature");
    Ok(signed)
}

/// `unroll-count` for `-unroll-count=4`.
fn option_name(argument: &str) -> &str {
    argument.split_once('=').map_or(argument, |(name, _)| name).trim_start_matches('-')
}

/// `given` is that of `--llvm`.
pub fn chosen_library(given: Option<PathBuf>) -> Option<PathBuf> {
    let from_environment = std::env::var_os("IRSTEP_LLVM").filter(|path| !path.is_empty());
    given.or(from_environment.map(PathBuf::from)).or(defaults().llvm)
}
