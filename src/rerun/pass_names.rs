//! From the class that the log names to the words that `opt -passes=` takes.

use anyhow::Result;

use super::run;
use crate::passes::{Pass, Pipeline, Role};
use crate::release::Release;
use crate::trace::{Options, Run, Tuning};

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
    let words = single_passes(&options.pipeline).into_iter();
    let words = words.chain(DEFAULT_PASSES.split_whitespace()).chain(newer);
    let mut pipelines: Vec<Pipeline> = Vec::new();
    for word in words {
        let needs_memory_ssa = word.starts_with("licm") || word.starts_with("lnicm");
        let pipeline = match needs_memory_ssa {
            true => Pipeline::from(format!("function(loop-mssa({word}))")),
            false => Pipeline::from(word),
        };
        if !pipelines.contains(&pipeline) {
            pipelines.push(pipeline);
        }
    }
    let (mut found, mut untried) = (Vec::new(), pipelines.as_slice());
    // A pass that fails on the probe, as a sanitizer may, keeps those after it from running.
    while !untried.is_empty() {
        let probe: String =
            untried.iter().map(|pipeline| format!(",{pipeline},{SEPARATOR}")).collect();
        let trace = run(PROBE, format!("{SEPARATOR}{probe}").into(), options)?.trace;
        let is_separator = |run: &Run| Pass::named(trace.text(run.pass)).role == Role::Separator;
        let own_runs: Vec<&[Run]> = trace.runs().split(is_separator).skip(1).collect();
        // A loop pass is preceded by those that give loops their form.
        let is_wanted = |runs: &[Run]| {
            runs.iter().map(|run| trace.text(run.pass)).rfind(|pass| !pass.contains("Adaptor"))
                == Some(class)
        };
        let tried = untried.iter().zip(&own_runs);
        found.extend(tried.filter(|(_, runs)| is_wanted(runs)).map(|(it, _)| it.clone()));
        untried = untried.get(own_runs.len()..).filter(|_| !own_runs.is_empty()).unwrap_or(&[]);
    }
    Ok(found)
}

/// The single passes in a pipeline, without whole pipelines. `loop-unroll<O2>` only looks like one.
fn single_passes(pipeline: &Pipeline) -> Vec<&str> {
    let is_single =
        |pass: &&str| !Pipeline::from(*pass).has_level() || pass.starts_with("loop-unroll");
    // These edit nothing, and only their own level takes them.
    let is_analysis = |pass: &str| matches!(Pipeline::name_of(pass), "require" | "invalidate");
    let passes = pipeline.passes().filter(|pass| *pass != SEPARATOR && !is_analysis(pass));
    passes.filter(is_single).filter(|pass| !is_class(pass)).collect()
}

/// A compiler prints the class of a pass that has no name.
pub fn is_class(pass: &str) -> bool {
    pass.starts_with(char::is_uppercase) || pass.contains("::")
}
