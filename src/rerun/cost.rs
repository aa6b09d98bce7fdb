//! Asks LLVM's cost model about the GEPs of some functions at one moment.

use std::path::Path;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::imitation::{library_like, module_flag};
use crate::lens::Costs;
use crate::protocol::Refusal;
use crate::record::Recording;
use crate::release::Version;
use crate::trace::to_ir::target;
use crate::trace::{Id, Input, LOCAL_PREFIX, Options, RemarkKind, Status, Trace, Tuning, View};

const TIMEOUT: Duration = Duration::from_secs(30);
const HALF_BUILT: &str = "the IR is half built or invalid here";

/// All that is needed of the trace, so that none of it is held while LLVM runs.
pub struct Inquiry {
    module: String,
    triple: String,
    cpu: Option<String>,
    tuning: Tuning,
    recorded_version: Version,
    is_compilers: bool,
}

/// The answer where there is no target to ask about. It is quick to find.
pub fn without_target(view: View) -> Option<Costs> {
    target(view, "triple").is_empty().then(|| Costs::Missing("no target triple".to_owned()))
}

pub fn has_gep(view: View, function: Id) -> bool {
    view.lines(function).any(|line| view.template(line).starts_with("getelementptr"))
}

impl Inquiry {
    pub fn new(view: View, functions: &[Id]) -> Inquiry {
        let header = view.section().header();
        let mut tuning = header.tuning.clone();
        if header.compiler.is_some() {
            tuning = tuning.or_flags(|name| module_flag(view, name));
        }
        Inquiry {
            module: view.excerpt(functions),
            triple: target(view, "triple"),
            cpu: header.cpu.clone(),
            // The excerpt has its own layout, and the cost model asks no alias analysis.
            tuning: Tuning { data_layout: None, aa_pipeline: None, ..tuning },
            is_compilers: header.compiler.is_some(),
            recorded_version: header.llvm_version.clone(),
        }
    }

    /// Runs a worker, with no LLVM options and no plugins. `None` once `should_stop` says so.
    pub fn ask(self, llvm: Option<&Path>, should_stop: impl Fn() -> bool) -> Option<Costs> {
        let is_sought = self.is_compilers && llvm.is_none();
        let nearest = is_sought.then(|| library_like(&self.recorded_version)).flatten();
        let llvm = llvm.or(nearest.as_deref());
        let options = Options {
            llvm: llvm.map(Path::to_owned),
            pipeline: "print<cost-model>".into(),
            // Named here, a target that this LLVM lacks is refused, and not given generic costs.
            triple: Some(self.triple.clone()),
            cpu: self.cpu,
            tuning: self.tuning,
            strip_debug: true,
            timeout: TIMEOUT,
            ..Options::default()
        };
        let input = Input { name: "costs.ll".to_owned(), bytes: self.module.into() };
        let finished =
            Recording::start_unless(input, &options, None, &should_stop).and_then(|recording| {
                while !recording.is_finished() {
                    if should_stop() {
                        recording.cancel();
                    }
                    std::thread::sleep(Duration::from_millis(1));
                }
                recording.wait()
            });
        let why = match finished {
            _ if should_stop() => return None,
            Ok(finished) => match finished.trace.outcome().map(|outcome| outcome.status) {
                Some(Status::Finished) => {
                    return Some(read(&finished.trace, &self.recorded_version));
                }
                Some(Status::InvalidInput) => HALF_BUILT.to_owned(),
                Some(Status::TimedOut) => format!("LLVM took over {} s", TIMEOUT.as_secs()),
                _ => "LLVM's cost model failed".to_owned(),
            },
            Err(error) => match error.downcast_ref() {
                Some(Refusal::Library(_)) => "found no LLVM to ask".to_owned(),
                Some(Refusal::Usage(_)) => format!("this LLVM has no target for {}", self.triple),
                Some(Refusal::Parse { .. } | Refusal::Bitcode { .. } | Refusal::Fatal(_)) => {
                    other_release(&options, &self.recorded_version).unwrap_or(HALF_BUILT.to_owned())
                }
                None => error.to_string(),
            },
        };
        Some(Costs::Missing(why))
    }
}

/// Another release may refuse what the recorded one printed.
pub(super) fn other_release(options: &Options, recorded_version: &Version) -> Option<String> {
    let version = crate::record::probe(options.llvm.as_deref()).ok()?.version;
    (version != *recorded_version)
        .then(|| format!("LLVM {version} cannot read this state, made by {recorded_version}"))
}

fn read(printed: &Trace, recorded_version: &Version) -> Costs {
    let lines = printed.remarks().iter().filter(|remark| remark.kind == RemarkKind::Output);
    let by_key: FxHashMap<u32, i64> =
        lines.filter_map(|line| gep_cost(printed.text(line.message))).collect();
    let llvm_version = printed.header().llvm_version.clone();
    Costs::Known {
        by_key,
        is_as_recorded: llvm_version == *recorded_version,
        llvm_version: llvm_version.to_string(),
    }
}

/// Reads `Cost Model: Found an estimated cost of 1 for instruction:   %v7 = getelementptr …`.
fn gep_cost(line: &str) -> Option<(u32, i64)> {
    let rest = line.strip_prefix("Cost Model: Found an estimated cost of ")?;
    let (cost, instruction) = rest.split_once(" for instruction:")?;
    let (name, _) = instruction.trim_start().split_once(" = getelementptr ")?;
    Some((name.strip_prefix('%')?.strip_prefix(LOCAL_PREFIX)?.parse().ok()?, cost.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::passes::Pipeline;
    use crate::testing::record;
    use crate::trace::Moment;

    #[test]
    fn the_recorded_relocation_model_counts() {
        let ir = "target triple = \"x86_64-unknown-linux-gnu\"
            @table = dso_local global [8 x i32] zeroinitializer
            define ptr @f(i64 %i) {
              %g = getelementptr i32, ptr @table, i64 %i
              ret ptr %g
            }";
        for (model, expected) in [("static", 0), ("pic", 1)] {
            let input = Input { name: "test.ll".to_owned(), bytes: ir.into() };
            let tuning = Tuning { relocation_model: Some(model.to_owned()), ..Tuning::default() };
            let options = Options { pipeline: Pipeline::empty(), tuning, ..Options::default() };
            let trace =
                Recording::start(input, &options, None).and_then(Recording::wait).unwrap().trace;
            let view = trace.at(trace.start());
            let functions: Vec<Id> = view.children(Id::FUNCTIONS).collect();
            let costs = Inquiry::new(view, &functions).ask(None, || false).unwrap();
            assert!(
                matches!(&costs, Costs::Known { by_key, .. } if by_key.values().eq(&[expected])),
                "{model}: {costs:?}"
            );
        }
    }

    #[test]
    fn a_half_built_state_has_no_cost_and_its_neighbours_do() {
        let ir = "target triple = \"x86_64-unknown-linux-gnu\"
            define i32 @f(ptr %p, i1 %c) {
              br i1 %c, label %a, label %b
            a:
              br label %b
            b:
              %i = phi i64 [ 1, %0 ], [ 2, %a ]
              %g = getelementptr i32, ptr %p, i64 %i
              %x = load i32, ptr %g
              ret i32 %x
            }";
        let trace = record(ir, "simplifycfg");
        let function = trace.at(trace.start()).children(Id::FUNCTIONS).next().unwrap();
        let at = |moment| Inquiry::new(trace.at(Moment(moment)), &[function]).ask(None, || false);
        let all: Vec<Costs> = (trace.start().0..=trace.end().0).filter_map(at).collect();
        for whole in [&all[0], &all[all.len() - 1]] {
            assert!(matches!(whole, Costs::Known { by_key, .. } if by_key.values().eq(&[0])));
        }
        assert!(all.contains(&Costs::Missing(HALF_BUILT.to_owned())), "{all:?}");
    }
}
