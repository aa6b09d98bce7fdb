//! Makes a bug report of one step: the module before its pass, and a command that repeats the pass.

use anyhow::{Context, Result};

use super::imitation::{like_compiler, module_flag, other_llvm};
use super::{pass_names, run, verified_at};
use crate::ir::name::unquote;
use crate::passes::Pipeline;
use crate::query::Act;
use crate::record::same_up_to_numbering;
use crate::trace::{Id, Moment, Numbering, Options, PrintOptions, Rewrite, Stage, Trace};

pub struct Extract {
    pub module: String,
    /// The program and its arguments, but for the file.
    pub command: Vec<String>,
    pub fidelity: Fidelity,
    /// The command needs a pass that `opt` does not have, so it runs irstep.
    pub needs_irstep: bool,
    /// Says so if another LLVM than the trace's tried the command.
    pub other_llvm: Option<String>,
}

/// What the command did when it was tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fidelity {
    /// The pass has no name of its own, so the command runs all of the pipeline or the back end.
    Unnamed,
    /// The step changes machine code, so the command runs all of the back end.
    BackEnd,
    Differs,
    SameRewrite,
    SameResult,
}

impl Fidelity {
    pub fn describe(self) -> &'static str {
        match self {
            Fidelity::SameResult => "checked: it leaves the same IR as the recorded pass run",
            Fidelity::SameRewrite => {
                "checked: it makes this rewrite, but its result differs from the recorded pass run's"
            }
            Fidelity::Differs => {
                "checked: it does not make this rewrite, which depended on analyses or state from earlier passes"
            }
            Fidelity::BackEnd => {
                "not checked: this is the module as it enters the back end, and the command prints the function after each pass that changes it"
            }
            Fidelity::Unnamed => {
                "not checked: this pass has no name of its own, so the command runs more than that pass"
            }
        }
    }
}

/// `trace` must have every function's steps. It is `original`, or a rerun of it.
pub fn extract(
    trace: &Trace,
    rewrite: &Rewrite,
    original: &Trace,
    options: &Options,
) -> Result<Extract> {
    let recorded = &trace.runs()[rewrite.run];
    let with = |pipeline| like_compiler(original, &Options { pipeline, ..options.clone() });
    let plain = with(options.pipeline.clone());
    if trace.is_machine_step(rewrite) {
        return through_back_end(trace, rewrite, with(Pipeline::empty()), &plain);
    }
    let module = verified_at(trace, recorded.before, &plain)?
        .context("the module is already invalid before that pass")?;
    let release = trace.header().llvm_version.release();
    let function =
        recorded.function.or(rewrite.function).map(|function| trace.lasting_name(function));
    let expected = print(trace, recorded.after, function);
    let wanted = Act::of(trace, rewrite);
    let mut best: Option<(Fidelity, Pipeline)> = None;
    let mut tried_on = None;
    for pipeline in pass_names::pipelines_for(trace.pass(rewrite), &plain, release)? {
        let rerun = run(&module, pipeline.clone(), &with(pipeline.clone()))?.trace;
        tried_on = Some(rerun.header().llvm_version.clone());
        let fidelity =
            if same_up_to_numbering(&expected, &print(&rerun, rerun.end(), function)).is_ok() {
                Fidelity::SameResult
            } else if rerun.rewrites().iter().any(|other| Act::of(&rerun, other) == wanted) {
                Fidelity::SameRewrite
            } else {
                Fidelity::Differs
            };
        if best.as_ref().is_none_or(|(best, _)| fidelity > *best) {
            best = Some((fidelity, pipeline));
        }
        if fidelity == Fidelity::SameResult {
            break;
        }
    }
    let is_back_end = recorded.stage != Stage::Optimizer;
    let (fidelity, pipeline) =
        best.unwrap_or((Fidelity::Unnamed, plain.pipeline.for_release(release).0));
    let needs_irstep = !is_back_end && pipeline.has_own_pass();
    let mut options = with(if is_back_end { Pipeline::empty() } else { pipeline.clone() });
    if is_back_end {
        let input = trace.at(trace.start());
        options.tuning = options.tuning.or_flags(|name| module_flag(input, name));
    }
    let command = command(pipeline.as_str(), &options, is_back_end, needs_irstep);
    let other_llvm = tried_on.and_then(|version| other_llvm(original.header(), &version));
    Ok(Extract { module, command, fidelity, needs_irstep, other_llvm })
}

/// The passes of the back end that edit IR would do so again, so the module is from before them all.
fn through_back_end(
    trace: &Trace,
    rewrite: &Rewrite,
    mut options: Options,
    plain: &Options,
) -> Result<Extract> {
    let first = trace
        .runs()
        .iter()
        .find(|run| run.stage != Stage::Optimizer)
        .unwrap_or(&trace.runs()[rewrite.run]);
    let module = verified_at(trace, first.before, plain)?
        .context("the module is already invalid before the back end")?;
    let input = trace.at(trace.start());
    options.tuning = options.tuning.or_flags(|name| module_flag(input, name));
    let mut command = command("", &options, true, false);
    command.extend([
        format!("-O{}", plain.pipeline.back_end_level()),
        "-print-changed=quiet".to_owned(),
    ]);
    command.extend(
        rewrite
            .function
            .map(|id| format!("-filter-print-funcs={}", unquote(trace.lasting_name(id)))),
    );
    Ok(Extract {
        module,
        command,
        fidelity: Fidelity::BackEnd,
        needs_irstep: false,
        other_llvm: None,
    })
}

pub(super) fn command(
    pipeline: &str,
    options: &Options,
    is_back_end: bool,
    needs_irstep: bool,
) -> Vec<String> {
    let mut command = match is_back_end {
        true => vec!["llc".to_owned()],
        false if needs_irstep => ["irstep", "show", "-p", pipeline].map(str::to_owned).into(),
        false => vec!["opt".to_owned(), "-S".to_owned(), format!("-passes={pipeline}")],
    };
    let [plugin, cpu, features, dashes, argument] = match needs_irstep {
        true => ["--load-pass-plugin=", "--cpu=", "--features=", "--", "--llvm-arg="],
        false => ["-load-pass-plugin=", "-mcpu=", "-mattr=", "-", ""],
    };
    command.extend(options.plugins.iter().map(|path| format!("{plugin}{}", path.display())));
    command.extend(options.cpu.iter().map(|name| format!("{cpu}{name}")));
    let tuning = &options.tuning;
    command.extend(tuning.features.iter().map(|list| format!("{features}{list}")));
    let alike = [
        ("relocation-model", tuning.relocation_model.as_ref()),
        ("code-model", tuning.code_model.as_ref()),
        ("aa-pipeline", tuning.aa_pipeline.as_ref().filter(|_| !is_back_end)),
    ];
    let spelled =
        |(flag, value): (&str, Option<&String>)| Some(format!("{dashes}{flag}={}", value?));
    command.extend(alike.into_iter().filter_map(spelled));
    command.extend(options.llvm_args.iter().map(|word| format!("{argument}{word}")));
    command
}

/// One function, or else the whole module.
fn print(trace: &Trace, moment: Moment, function: Option<&str>) -> String {
    let view = trace.at(moment);
    let only: Option<Vec<Id>> = function
        .map(|name| view.children(Id::FUNCTIONS).filter(|&id| view.name(id) == name).collect());
    view.print(PrintOptions { numbering: Numbering::Fresh, only: only.as_deref() })
}
