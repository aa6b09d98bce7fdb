//! How a recording was made and how it ended. Both are JSON in the file, so fields can be added.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{CompilerRun, Options, RunId, TypePattern};
use crate::passes::{OWN_PASS, Pipeline};
use crate::release::Version;
use crate::text::plain_lines;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    pub irstep_version: String,
    pub llvm_version: Version,
    /// The input's name, as the user gave it.
    pub input: String,
    /// For a compiler's run, as the compiler prints it.
    pub pipeline: Pipeline,
    /// Present when the pipeline ran inside the user's own compiler or linker.
    pub compiler: Option<CompilerRun>,
    pub triple: Option<String>,
    pub cpu: Option<String>,
    #[serde(flatten)]
    pub tuning: Tuning,
    pub llvm_args: Vec<String>,
    /// The names given to `--function`; empty when every function was kept.
    pub functions: Vec<String>,
    pub strip_optnone: bool,
    pub strip_debug: bool,
    pub verify_each: bool,
    /// Broken debug info made the input invalid, and was not dropped.
    pub is_strict: bool,
    pub codegen: bool,
    /// What the kernel's BPF verifier said of the result, as `kernel::log` reads it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kernel_log: Option<String>,
    pub plugins: Vec<String>,
    /// How many functions are marked `optnone`, which makes most passes skip them.
    pub optnone_functions: usize,
    /// What this library could not tell, a sentence each.
    pub lost: Vec<String>,
    /// What was amiss in the input without stopping LLVM, such as broken debug info that it dropped.
    pub warnings: Vec<String>,
    /// Each rewrite that merges separate acts says so.
    pub marks_merges: bool,
    /// The source pane may show a file that no checksum vouches for. No file can say so of itself.
    #[serde(skip)]
    pub shows_any_source: bool,
}

/// The rarer settings that `opt` has as flags of its own, so that `--llvm-arg` cannot reach them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tuning {
    pub features: Option<String>,
    pub relocation_model: Option<String>,
    pub code_model: Option<String>,
    pub data_layout: Option<String>,
    pub aa_pipeline: Option<String>,
}

impl Tuning {
    /// In the order of `LLVMRelocMode`, from 1.
    pub const RELOCATION_MODELS: [&str; 6] =
        ["static", "pic", "dynamic-no-pic", "ropi", "rwpi", "ropi-rwpi"];
    /// In the order of `LLVMCodeModel`, from 2.
    pub const CODE_MODELS: [&str; 5] = ["tiny", "small", "kernel", "medium", "large"];

    /// Takes the models that were not chosen from a module's flags, where its compiler left them.
    pub fn or_flags(self, flag: impl Fn(&str) -> Option<u32>) -> Tuning {
        let pic = flag("PIC Level").filter(|&level| level > 0).map(|_| "pic");
        let code_model = flag("Code Model").and_then(|it| Self::CODE_MODELS.get(it as usize));
        Tuning {
            relocation_model: self.relocation_model.or(pic.map(str::to_owned)),
            code_model: self.code_model.or(code_model.map(|name| name.to_string())),
            ..self
        }
    }
}

impl Header {
    /// That of a recording that has yet to start. `flags::recorded` leads back to the options.
    pub fn new(input: String, options: &Options) -> Header {
        let options = options.clone();
        Header {
            irstep_version: env!("CARGO_PKG_VERSION").to_owned(),
            input,
            pipeline: options.pipeline,
            triple: options.triple,
            cpu: options.cpu,
            tuning: options.tuning,
            llvm_args: options.llvm_args,
            functions: options.functions,
            strip_optnone: options.strip_optnone,
            strip_debug: options.strip_debug,
            verify_each: options.verify_each,
            is_strict: options.is_strict,
            codegen: options.codegen,
            kernel_log: options.kernel_log,
            plugins: options.plugins.iter().map(|path| path.display().to_string()).collect(),
            marks_merges: true,
            shows_any_source: options.shows_any_source,
            ..Header::default()
        }
    }

    /// What ran, in a few words: a compiler's pipeline is thousands of characters long.
    pub fn pipeline_label(&self) -> &str {
        self.compiler.as_ref().map_or(self.pipeline.as_str(), |run| &run.program)
    }

    pub(super) fn make_plain(&mut self) {
        self.compiler.iter_mut().flat_map(CompilerRun::texts_mut).for_each(make_plain);
        self.pipeline = plain_lines(self.pipeline.as_str()).into();
        let single = [&mut self.irstep_version, &mut self.input];
        let Tuning { features, relocation_model, code_model, data_layout, aa_pipeline } =
            &mut self.tuning;
        let optional = [
            &mut self.triple,
            &mut self.cpu,
            features,
            relocation_model,
            code_model,
            data_layout,
            aa_pipeline,
        ];
        let lists = [
            &mut self.llvm_args,
            &mut self.functions,
            &mut self.plugins,
            &mut self.lost,
            &mut self.warnings,
        ];
        let others = optional.into_iter().flatten().chain(lists.into_iter().flatten());
        single.into_iter().chain(others).for_each(make_plain);
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    pub status: Status,
    /// LLVM's own words, where it had any.
    pub message: String,
    /// The pass that was running, and on which function.
    pub pass: Option<String>,
    pub function: Option<String>,
    pub verifier: Option<VerifierLog>,
    /// LLVM's functions when it crashed, gave up or ran out of time, innermost first.
    pub stack: Vec<String>,
    /// The instruction that it was working on then.
    pub instruction: Option<String>,
    /// The instruction was found in LLVM's registers, and not announced.
    pub is_instruction_inferred: bool,
    /// How the end of the trace differs from what the compiler really produced.
    pub difference: Option<String>,
}

/// What LLVM's verifier printed about an invalid module. Metadata has the trace's numbers, and
/// each instruction ends in `!irstep.F.I`: it is instruction `I` of function `F`, both from 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct VerifierLog {
    pub module: String,
    /// The same for single functions, by index, which tells where a complaint without an instruction arose.
    pub functions: Vec<(usize, String)>,
    /// The first pass run after which the module is invalid. The log is about the moment at its
    /// end or, where there is none, about the end of the trace.
    pub run: Option<RunId>,
    /// The verifier crashed while printing.
    pub is_cut_short: bool,
    /// What LLVM requires of each intrinsic that it names: the result, then the parameters.
    pub signatures: BTreeMap<String, Vec<TypePattern>>,
}

impl VerifierLog {
    pub const TAG: &str = "irstep.";
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Finished,
    /// The input failed LLVM's verifier, so no pass ran.
    InvalidInput,
    /// A pass left the module invalid.
    InvalidOutput,
    TimedOut,
    Cancelled,
    /// With a release that irstep does not know, the trace came to differ from LLVM's own print.
    LostTrack,
    /// LLVM reported an error, aborted, exited or crashed. Also stands for a status from a later release.
    #[default]
    #[serde(other)]
    Failed,
}

impl Outcome {
    pub(super) fn make_plain(&mut self) {
        make_plain(&mut self.message);
        let places = self.pass.iter_mut().chain(&mut self.function).chain(&mut self.instruction);
        places.chain(&mut self.stack).chain(&mut self.difference).for_each(make_plain);
    }

    /// One line that says what went wrong and where, without LLVM's message.
    pub fn headline(&self) -> String {
        let is_own = self.pass.as_deref() == Some(OWN_PASS);
        let what = match self.status {
            Status::Finished => "the pipeline finished",
            Status::InvalidInput => "the input fails LLVM's verifier",
            Status::InvalidOutput if self.pass.is_some() => "the module became invalid",
            Status::InvalidOutput => "the result fails LLVM's verifier",
            Status::TimedOut if is_own => "irstep timed out",
            Status::Failed if is_own => "irstep failed",
            Status::TimedOut => "LLVM timed out",
            Status::Cancelled => "the recording was stopped",
            Status::LostTrack => "irstep lost track of the module",
            Status::Failed => "LLVM failed",
        };
        match (&self.pass, &self.function) {
            (Some(pass), Some(function)) => format!("{what} in {pass} on @{function}"),
            (Some(pass), None) => format!("{what} in {pass}"),
            _ => what.to_owned(),
        }
    }
}

fn make_plain(text: &mut String) {
    *text = plain_lines(text).into_owned();
}
