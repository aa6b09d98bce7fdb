//! Has LLVM run a pipeline on a module, as `opt` and `llc` would.

use anyhow::Result;

use super::load::{Loaded, machine_settings};
use super::recorder::Recorder;
use super::scalarrepl_pipeline::ScalarreplPipeline;
use super::suggest::explain_pipeline_error;
use crate::llvm::log::PassLogMode;
use crate::llvm::{self, TargetMachine};
use crate::passes::Pipeline;
use crate::protocol::Refusal;
use crate::trace::Options;

pub fn run_passes(loaded: &Loaded, options: &Options, recorder: Option<Recorder>) -> Result<()> {
    choose_alias_analyses(options)?;
    if options.discards_names {
        loaded.module.context().set_discards_names(true);
    }
    let pipeline = options.pipeline.for_release(llvm::release()).0;
    let own = ScalarreplPipeline::of(&pipeline)?;
    let with_debug_log = match recorder {
        Some(_) => log_mode(options) == PassLogMode::Debug,
        // Even without hooks, only the log tells when it is the turn of irstep's own pass.
        None => own.is_some(),
    };
    let run = |pipeline: &Pipeline| {
        let ran = loaded.module.run_passes(pipeline.as_str(), loaded.machine, with_debug_log);
        ran.map_err(|error| error.to_string())
    };
    let ran = match own {
        Some(own) => own.run(loaded.module, recorder.map(|it| it.shadow), run),
        None => run(&pipeline),
    };
    let refuse =
        |complaint: String| Refusal::Usage(explain_pipeline_error(&complaint, &llvm::pass_names()));
    Ok(ran.map_err(refuse)?)
}

pub fn choose_alias_analyses(options: &Options) -> Result<(), Refusal> {
    let chosen = options.tuning.aa_pipeline.as_deref().map_or(Ok(()), llvm::choose_alias_analyses);
    chosen.map_err(|error| Refusal::Usage(format!("--aa-pipeline: {error}")))
}

/// The quicker log, unless it might leave out a pass.
pub fn log_mode(options: &Options) -> PassLogMode {
    let mut passes = options.pipeline.passes();
    // With `no-op-function` taken, an `invalidate<…>` holds the place of irstep's own pass.
    let left_out = ["verify", "print", "require<", "invalidate<", "no-op-function"];
    let is_plain = !passes.any(|pass| left_out.iter().any(|start| pass.starts_with(start)))
        && !options.llvm_args.iter().any(|argument| argument.contains("print"))
        && options.plugins.is_empty();
    if is_plain { PassLogMode::Numbered } else { PassLogMode::Debug }
}

/// Whether callbacks cannot take the log's place. Only the log tells when it is the turn of irstep's
/// own pass, and a confined worker cannot open its own memory, as setting them up does.
pub fn needs_log(options: &Options) -> bool {
    log_mode(options) == PassLogMode::Debug
        || options.pipeline.has_own_pass()
        || options.is_confined
}

/// The machine for `--codegen`.
pub fn back_end(loaded: &Loaded, options: &Options) -> Result<Option<TargetMachine>> {
    if !options.codegen {
        return Ok(None);
    }
    if loaded.machine.is_none() {
        return Err(Refusal::Usage(
            "--codegen needs a target that this LLVM has: name one with --triple".to_owned(),
        )
        .into());
    }
    let level = options.pipeline.back_end_level();
    let tuning = options.tuning.clone().or_flags(|name| loaded.module.flag(name));
    let options = &Options { tuning, ..options.clone() };
    TargetMachine::new(&loaded.module.triple(), &machine_settings(options, level)?).map(Some)
}

/// Readies the machine for what the pipeline left, which may have gained constructors.
pub fn prepare_back_end(machine: TargetMachine, loaded: &Loaded, options: &Options) -> Result<()> {
    machine.use_init_array_for(loaded.module, options.pipeline.back_end_level())
}
