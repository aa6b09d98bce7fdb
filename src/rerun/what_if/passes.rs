//! Switches a pass off: in the pipeline's text where that names it, and else with `-opt-disable`.

use anyhow::{Result, ensure};

use crate::ir::name::unquote;
use crate::record::{Options, probe};
use crate::release::Release;
use crate::rerun::is_in_back_end;
use crate::rerun::pass_names::pipelines_for;
use crate::trace::Trace;

pub const DISABLE: &str = "-opt-disable=";
const SEPARATORS: [char; 3] = [',', '(', ')'];

#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// As the log names it.
    pub class: String,
    /// The pass that does nothing to the same kind of unit, and so keeps the pipeline's nesting.
    stand_in: &'static str,
}

impl Pass {
    /// `None` for a run of the back end, whose passes no pipeline names.
    pub fn of(trace: &Trace, run: usize) -> Option<Pass> {
        let run = trace.runs().get(run).filter(|_| !is_in_back_end(trace, run))?;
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
    let release = Release::of_version(&probe(base.llvm.as_deref())?.version);
    for Pass { class, stand_in } in passes {
        let pipelines = pipelines_for(class, base, release)?;
        let words = pipelines.iter().flat_map(|pipeline| pipeline.split_inclusive(SEPARATORS));
        let mut names: Vec<&str> = words.filter_map(leaf_name).collect();
        let pipeline = without(&options.pipeline, &names, stand_in);
        let is_named = std::mem::replace(&mut options.pipeline, pipeline) != options.pipeline;
        if is_named && (!release.can_disable_passes || !base.pipeline.contains("<O")) {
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

/// The name in a piece of a pipeline such as `licm<allowspeculation>)`, unless it is an adaptor's.
fn leaf_name(piece: &str) -> Option<&str> {
    let name = piece.split(['<', ',', ')']).next()?.trim();
    (!piece.ends_with('(') && !name.is_empty()).then_some(name)
}

fn without(pipeline: &str, names: &[&str], stand_in: &str) -> String {
    let replace = |piece: &str| match leaf_name(piece) {
        Some(name) if names.contains(&name) => {
            format!("{stand_in}{}", &piece[piece.trim_end_matches(SEPARATORS).len()..])
        }
        _ => piece.to_owned(),
    };
    pipeline.split_inclusive(SEPARATORS).map(replace).collect()
}
