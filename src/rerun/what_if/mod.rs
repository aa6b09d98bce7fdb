//! Records a trace's input again with flags toggled or passes switched off. Only copies are edited.

mod marks;
mod module;
mod passes;
mod strip;

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};

pub use marks::{MARKS, Marks, applicable};
pub use module::Site;
pub use passes::Pass;
pub use strip::Strip;

use super::for_printing;
use super::imitation::{difference, left_out, like_compiler, other_llvm};
use crate::ir::is_bitcode;
use crate::passes::Pipeline;
use crate::query::divergence::Comparison;
use crate::record::{Recording, run_without_hooks};
use crate::text::counted;
use crate::trace::{Input, Options, Section, Status, Trace};
use crate::verifier::Report;

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Mark(Marking),
    Strip(Strip),
    SwitchOff(Pass),
}

/// Other marks for one instruction of the input.
#[derive(Clone, Debug, PartialEq)]
pub struct Marking {
    pub site: Site,
    /// What to call the instruction.
    pub label: String,
    pub was: Marks,
    pub now: Marks,
}

pub struct Tried {
    pub trace: Trace,
    pub comparison: Comparison,
    /// What else may make the two runs differ, or keeps an edit from being whole.
    pub caveats: Vec<String>,
}

/// How another thread follows the work.
#[derive(Default)]
pub struct Headway {
    pub steps: AtomicUsize,
    pub is_comparing: AtomicBool,
}

/// `options` are those that made `section`, which must be complete. The comparison's first side
/// is the trace that holds it.
pub fn try_edits(
    section: Section,
    options: &Options,
    edits: &[Edit],
    headway: &Headway,
    is_stopped: &dyn Fn() -> bool,
) -> Result<Tried> {
    section.check_repeatable()?;
    let original = &*section.alone()?;
    let options = &like_compiler(original, options);
    let (mut markings, mut strips, mut passes) = (Vec::new(), Vec::new(), Vec::new());
    for edit in edits {
        match edit {
            Edit::Mark(marking) => markings.push(marking),
            Edit::Strip(strip) => strips.push(strip),
            Edit::SwitchOff(pass) => passes.push(pass),
        }
    }
    let input = |bytes: &[u8]| Input { name: original.header().input.clone(), bytes: bytes.into() };
    let source = original.source();
    let text = str::from_utf8(source).ok().filter(|_| !is_bitcode(source));
    let compiler = original.header().compiler.as_ref();
    // The input before any edit, where a run of it may differ from the original.
    let mut doubted = compiler.map(|_| input(source));
    let edit = |text: &str| {
        let marked = module::edited(text, original, &markings)?;
        strips.iter().try_fold(marked, |text, strip| strip.applied_to(&text))
    };
    let edited = if markings.is_empty() && strips.is_empty() {
        input(source)
    } else if let Some(text) = text.and_then(edit) {
        input(text.as_bytes())
    } else {
        let unchanged = Options {
            pipeline: Pipeline::empty(),
            codegen: false,
            prints_use_order: true,
            ..for_printing(options)
        };
        let text = run_without_hooks(input(source), &unchanged)?.ir;
        doubted = Some(input(text.as_bytes()));
        input(edit(&text).context("this LLVM reads the input differently")?.as_bytes())
    };
    let unedited = doubted.map(|it| record(it, options, headway, is_stopped)).transpose();
    let unedited = unedited.context("cannot repeat the original run")?;

    let trace = record(edited, &passes::switched_off(&passes, options)?, headway, is_stopped)?;
    let mut caveats = Vec::new();
    let difference = unedited.as_ref().and_then(|it| difference(section, original, it));
    if let Some(difference) = &difference {
        let real = compiler.map_or("the original".to_owned(), |it| format!("{}'s run", it.program));
        caveats.push(format!("even unedited, a rerun differs from {real} {difference}"));
    }
    for pass in passes {
        let (left, class) = (pass.count_runs(&trace), &pass.class);
        ensure!(
            left == 0 || left != pass.count_runs(unedited.as_ref().unwrap_or(original)),
            "LLVM runs {class} regardless: it is required, or has no switch"
        );
        caveats.extend((left > 0).then(|| format!("{class} still has {}", counted(left, "run"))));
    }
    caveats.extend(other_llvm(original.header(), &trace.header().llvm_version));
    caveats.extend(left_out(original.header(), options));
    if section.is_continued() {
        caveats.push(format!("only {} runs again, and no later stage", section.label()));
    }
    headway.is_comparing.store(true, Ordering::Relaxed);
    let mut toggled: Vec<&str> =
        markings.iter().flat_map(|edit| edit.was.words_between(&edit.now)).collect();
    toggled.extend(strips.iter().map(|strip| strip.word.as_str()));
    let mut comparison = Comparison::of([original, &trace], &toggled);
    let all: Vec<&str> = MARKS.iter().map(|&(mark, _)| mark).collect();
    comparison.add_forks_beyond([original, &trace], &all);
    if let Some(unedited) = unedited.filter(|_| difference.is_some()) {
        comparison.keep_only_subjects_of(&Comparison::of([&unedited, &trace], &[]));
    }
    comparison.renumber_within(section);
    Ok(Tried { trace, comparison, caveats })
}

/// A run in which a pass fails is still worth seeing; one that no pass ran in is not.
fn record(
    input: Input,
    options: &Options,
    headway: &Headway,
    is_stopped: &dyn Fn() -> bool,
) -> Result<Trace> {
    let recording = Recording::start_unless(input, options, None, is_stopped)?;
    while !recording.is_finished() && !is_stopped() {
        headway.steps.store(recording.progress().rewrites, Ordering::Relaxed);
        std::thread::sleep(Duration::from_millis(5));
    }
    ensure!(!is_stopped(), "stopped");
    let trace = recording.wait()?.trace;
    if let Some(outcome) = trace.outcome()
        && (outcome.status == Status::InvalidInput || !trace.has_started())
    {
        let finding = Report::of(&trace).and_then(|report| report.findings.into_iter().next());
        let cause = finding.map_or(outcome.message.clone(), |finding| finding.explanation.title);
        bail!("{}: {cause}", outcome.headline());
    }
    Ok(trace)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Instruction, Opcode};
    use crate::trace::{Id, Tuning};

    #[test]
    fn an_input_that_is_printed_first_gets_its_features_once() {
        // A tag that is written in place can be edited only in LLVM's print.
        let ir = r#"target triple = "x86_64"
            define i32 @f(ptr %p) {
              %v = load i32, ptr %p, !tbaa !{!0, !0, i64 0}
              ret i32 %v
            }
            !0 = !{!"int", !1, i64 0}
            !1 = !{!"root"}"#;
        let tuning = Tuning { features: Some("+avx2".to_owned()), ..Tuning::default() };
        let options = Options { pipeline: Pipeline::empty(), tuning, ..Options::default() };
        let (input, headway) =
            (Input { name: "test.ll".to_owned(), bytes: ir.into() }, Headway::default());
        let original = record(input, &options, &headway, &|| false).unwrap();
        let view = original.at(original.start());
        let mut lines = view.children(Id::FUNCTIONS).flat_map(|function| view.lines(function));
        let load = lines.find(|&id| view.opcode(id) == Opcode::Load).unwrap();
        let edit = Edit::Mark(Marking {
            site: Site::of(&original, load).unwrap(),
            label: String::new(),
            was: Marks::of(&Instruction::parse(view.line(load))),
            now: Marks::default(),
        });
        let tried =
            try_edits(original.last_section(), &options, &[edit], &headway, &|| false).unwrap();
        assert!(tried.caveats.is_empty(), "{:?}", tried.caveats);
    }
}
