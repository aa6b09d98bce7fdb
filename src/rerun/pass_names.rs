//! From the class that the log names to the words that `opt -passes=` takes.

use anyhow::Result;

use super::run;
use crate::passes::{Pass, Pipeline, Role};
use crate::release::Release;
use crate::trace::{Options, Tuning};

/// The passes of the default pipelines that edit IR, in each form in which they appear there.
/// LLVM says which class each one is.
const DEFAULT_PASSES: &str = "annotation2metadata forceattrs inferattrs coro-early ee-instrument lower-expect \
    simplifycfg simplifycfg<switch-range-to-icmp> simplifycfg<switch-range-to-icmp;hoist-common-insts;sink-common-insts> \
    simplifycfg<forward-switch-cond;switch-range-to-icmp;switch-to-lookup;no-keep-loops;hoist-common-insts;sink-common-insts> \
    sroa<modify-cfg> sroa<preserve-cfg> early-cse early-cse<memssa> openmp-opt ipsccp called-value-propagation globalopt \
    mem2reg instcombine<no-verify-fixpoint> always-inline inline function-attrs function-attrs<skip-non-recursive-function-attrs> \
    libcalls-shrinkwrap reassociate loop-simplify lcssa loop-instsimplify loop-simplifycfg licm<allowspeculation> \
    licm<no-allowspeculation> loop-rotate loop-rotate<no-header-duplication> simple-loop-unswitch simple-loop-unswitch<nontrivial> \
    loop-idiom indvars loop-deletion loop-unroll-full memcpyopt sccp bdce coro-elide adce coro-split deadargelim coro-cleanup \
    globaldce elim-avail-extern rpo-function-attrs float2int lower-constant-intrinsics loop-distribute inject-tli-mappings \
    loop-vectorize infer-alignment loop-load-elim vector-combine loop-unroll<O2> loop-unroll<O3> loop-unroll<O1> \
    alignment-from-assumptions loop-sink instsimplify div-rem-pairs tailcallelim constmerge cg-profile rel-lookup-table-converter \
    openmp-opt-cgscc speculative-execution<only-if-divergent-target> jump-threading correlated-propagation aggressive-instcombine \
    constraint-elimination mldst-motion gvn dse move-auto-init slp-vectorizer callsite-splitting argpromotion chr";

/// Every kind of pass has something to run on here, and none removes it.
const PROBE: &str = "define void @f(ptr %p) {
entry:
  br label %loop
loop:
  %more = load volatile i1, ptr %p
  br i1 %more, label %loop, label %exit
exit:
  ret void
}";
const SEPARATOR: &str = "no-op-module";

/// The pipelines that run just a pass of `class`, those from the user's own pipeline first.
pub fn pipelines_for(class: &str, options: &Options, release: &Release) -> Result<Vec<Pipeline>> {
    let newer = release.newer_default_passes.iter().flat_map(|words| words.split_whitespace());
    // The probe names no target, and no setting of one changes a pass's class.
    let options = &Options { cpu: None, tuning: Tuning::default(), ..options.clone() };
    let mut found = Vec::new();
    for words in
        [single_passes(&options.pipeline), DEFAULT_PASSES.split(' ').chain(newer).collect()]
    {
        let wrapped = |word: &str| {
            if word.starts_with("licm") || word.starts_with("lnicm") {
                format!("function(loop-mssa({word}))")
            } else {
                word.to_owned()
            }
        };
        let pipelines: Vec<Pipeline> = words.into_iter().map(wrapped).map(Pipeline::from).collect();
        let probe: String =
            pipelines.iter().map(|pipeline| format!(",{pipeline},{SEPARATOR}")).collect();
        let trace = run(PROBE, format!("{SEPARATOR}{probe}").into(), options)?.trace;
        // A loop pass is preceded by those that give loops their form.
        let own_runs = trace
            .runs()
            .split(|run| Pass::named(trace.text(run.pass)).role == Role::Separator)
            .skip(1);
        let is_class = |runs: &[crate::trace::Run]| {
            runs.iter().map(|run| trace.text(run.pass)).rfind(|pass| !pass.contains("Adaptor"))
                == Some(class)
        };
        found.extend(
            pipelines
                .into_iter()
                .zip(own_runs)
                .filter(|(_, runs)| is_class(runs))
                .map(|(pipeline, _)| pipeline),
        );
    }
    Ok(found)
}

/// The single passes in a pipeline, without whole pipelines. `loop-unroll<O2>` only looks like one.
fn single_passes(pipeline: &Pipeline) -> Vec<&str> {
    let is_single =
        |pass: &&str| !Pipeline::from(*pass).has_level() || pass.starts_with("loop-unroll");
    pipeline.passes().filter(|pass| *pass != SEPARATOR).filter(is_single).collect()
}
