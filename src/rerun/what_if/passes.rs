//! Switches a pass off: in the pipeline's text where that names it, and else with `-opt-disable`.

use anyhow::{Result, ensure};

use crate::ir::name::unquote;
use crate::passes::Pipeline;
use crate::record::probe;
use crate::rerun::pass_names::pipelines_for;
use crate::trace::{Options, RunId, Stage, Trace};

pub const DISABLE: &str = "-opt-disable=";

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// As the log names it.
    pub class: String,
    /// The pass that does nothing to the same kind of unit, and so keeps the pipeline's nesting.
    stand_in: &'static str,
}

impl Pass {
    /// `None` for a run of the back end, whose passes no pipeline names.
    pub fn of(trace: &Trace, run: RunId) -> Option<Pass> {
        let run = trace.runs().get(run).filter(|run| run.stage == Stage::Optimizer)?;
        let unit = trace.text(run.unit);
        let function = run.function.map(|id| unquote(trace.at(run.before).name(id)));
        let stand_in = match unit {
            _ if function.is_some_and(|name| name == unit) => "no-op-function",
            "[module]" => "no-op-module",
            _ if unit.starts_with('(') => "no-op-cgscc",
            _ if unit.starts_with("loop ") => "no-op-loop",
            _ => "no-op-function",
        };
        Some(Pass { class: trace.text(run.pass).to_owned(), stand_in })
    }

    pub fn count_runs(&self, trace: &Trace) -> usize {
        trace.runs().iter().filter(|run| trace.text(run.pass) == self.class).count()
    }
}

pub fn switched_off(passes: &[&Pass], base: &Options) -> Result<Options> {
    let mut options = base.clone();
    if passes.is_empty() {
        return Ok(options);
    }
    let release = probe(base.llvm.as_deref())?.version.release();
    for Pass { class, stand_in } in passes {
        let pipelines = pipelines_for(class, base, release)?;
        let mut names: Vec<&str> = pipelines.iter().flat_map(Pipeline::pass_names).collect();
        let replacement =
            |pass: &str, _| names.contains(&Pipeline::name_of(pass)).then_some(*stand_in);
        let pipeline = options.pipeline.replacing(replacement);
        let is_named = std::mem::replace(&mut options.pipeline, pipeline) != options.pipeline;
        if is_named && (!release.can_disable_passes || !base.pipeline.has_level()) {
            continue;
        }
        ensure!(
            release.can_disable_passes,
            "LLVM {} can switch off only a pass that the pipeline names",
            release.major
        );
        ensure!(
            !base.llvm_args.iter().any(|argument| argument.contains("opt-bisect")),
            "LLVM cannot disable a pass while it obeys -opt-bisect"
        );
        // A pass without a name in pipelines goes by its class.
        names.push(class);
        names.dedup();
        options.llvm_args.push(format!("{DISABLE}{}", names.join(",")));
    }
    Ok(options)
}
