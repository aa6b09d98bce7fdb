//! Real LLVM makes the changes; the steps and their captions are checked together.

use insta::assert_snapshot;

use crate::query::caption::{caption, change_caption};
use crate::record::Recording;
use crate::testing::record;
use crate::trace::{ChangeKind, Input, Options, RemarkKind, Rewrite, Step, Trace};

const FOLDS: &str = include_str!("../../../samples/folds.ll");
const SCALE: &str = include_str!("../../../samples/scale.ll");
const VECTORIZE: &str = include_str!("../../../samples/vectorize.ll");
const ITERATOR: &str = include_str!("../../../samples/iterator.ll");
const EXCEPTIONS: &str = include_str!("../../../samples/exceptions.ll");

fn shown(trace: &Trace) -> impl Iterator<Item = &Rewrite> {
    trace.rewrites().iter().filter(|rewrite| rewrite.noise.is_none())
}

fn story(ir: &str, pipeline: &str) -> String {
    let trace = record(ir, pipeline);
    shown(&trace).map(|rewrite| caption(&trace, rewrite) + "\n").collect()
}

#[track_caller]
fn only<'a>(trace: &'a Trace, start: &str) -> &'a Rewrite {
    let found: Vec<_> = shown(trace).filter(|it| caption(trace, it).starts_with(start)).collect();
    assert_eq!(found.len(), 1, "steps that start with `{start}`");
    found[0]
}

#[test]
fn a_fold_is_one_step_by_whoever_made_the_new_value() {
    let trace = record(FOLDS, "instcombine");
    let step = only(&trace, "%product");
    assert_eq!(caption(&trace, step), "%product: mul %a, 8 -> shl %a, 3");
    assert_eq!(trace.author(step), Some("InstCombinerImpl::visitMul"));
    assert_eq!(trace.changes()[step.lead].kind, ChangeKind::Insert);
    assert_eq!(trace.rewrites().iter().filter(|it| it.function == step.function).count(), 1);
}

#[test]
fn each_fold_takes_the_operands_that_die_with_it() {
    assert_snapshot!(story(FOLDS, "instcombine"));
}

#[test]
fn a_function_and_its_calls_change_their_convention_in_one_step() {
    let ir = "define void @one() { call void @callee() ret void }
              define internal void @callee() noinline { call void @outside() ret void }
              define void @other() { call void @callee() ret void }
              declare void @outside()";
    let trace = record(ir, "globalopt");
    let module = |step| trace.at(trace.after_step(step).unwrap()).print(Default::default());
    let count = |step| module(step).matches("fastcc").count();
    let mut counts: Vec<usize> = (0..=trace.rewrites().len()).map(Step).map(count).collect();
    counts.dedup();
    assert_eq!(counts, [0, 3]);
}

#[test]
fn each_hoist_is_a_step_with_its_remark_after_it() {
    let ir = "define void @f(ptr %p, i32 %a, i1 %c) {
              entry:
                br label %loop
              loop:
                %x = mul i32 %a, %a
                %y = add i32 %x, 1
                store volatile i32 %y, ptr %p
                br i1 %c, label %loop, label %exit
              exit:
                ret void
              }";
    let trace = record(ir, "loop-mssa(licm)");
    let passed = trace.remarks().iter().filter(|remark| remark.kind == RemarkKind::Passed);
    let subjects: Vec<_> = passed.map(|it| caption(&trace, &trace.rewrites()[it.step])).collect();
    assert_eq!(
        subjects,
        ["hoist %x = mul %a, %a out of loop %loop", "hoist %y = add %x, 1 out of loop %loop"]
    );
}

#[test]
fn attributes_are_an_inferred_step() {
    let ir = "define i32 @f(ptr %p) {\n  %x = load i32, ptr %p\n  ret i32 %x\n}";
    let trace = record(ir, "function-attrs");
    assert!(trace.is_inferred(only(&trace, "@f gains")));
    // LLVM 23 also finds that the argument is not freed.
    assert_snapshot!(story(ir, "function-attrs").replace("%p gains nofree", "%p gains"));
}

#[test]
fn each_alloca_is_promoted_in_a_step_of_its_own() {
    assert_snapshot!(story(SCALE, "sroa"));
}

#[test]
fn branches_blocks_and_dead_code() {
    let ir = "declare void @panic()
              declare void @work()
              define void @constant() {
              entry:
                br i1 true, label %good, label %bad
              good:
                call void @work()
                ret void
              bad:
                call void @panic()
                unreachable
              }
              define i32 @diamond(i1 %c, i32 %a, i32 %b) {
              entry:
                %dead = mul i32 %a, %b
                br i1 %c, label %then, label %else
              then:
                br label %join
              else:
                br label %join
              join:
                %r = phi i32 [ %a, %then ], [ %b, %else ]
                ret i32 %r
              }";
    assert_snapshot!(story(ir, "dce,simplifycfg"));
}

#[test]
fn signatures_globals_and_unused_functions() {
    let ir = "@limit = internal global i32 7
              define internal void @unused() { ret void }
              define internal i32 @get(i32 %used, i32 %ignored) {
                %l = load i32, ptr @limit
                %r = add i32 %used, %l
                ret i32 %r
              }
              define i32 @main(i32 %x) {
                %a = call i32 @get(i32 %x, i32 1)
                %b = call i32 @get(i32 %a, i32 2)
                ret i32 %b
              }";
    assert_snapshot!(story(ir, "deadargelim,globalopt"));
}

#[test]
fn large_rewrites_are_one_step_that_opens() {
    let opens =
        |trace: &Trace, start| assert!(trace.parts(only(trace, start)).len() > 1, "{start}");
    let scale = record(SCALE, "default<O2>");
    only(&scale, "inline @clamp into @scale (cost -15035, threshold 337)");
    opens(&record(ITERATOR, "default<O2>"), "inline @<Iter<");
    opens(&scale, "rotate loop %for.cond");
    let vectorize = record(VECTORIZE, "default<O2>");
    let vectorized = shown(&vectorize).filter(|it| vectorize.pass(it) == "LoopVectorizePass");
    let told: Vec<_> =
        vectorized.map(|it| (caption(&vectorize, it), vectorize.parts(it).len() > 1)).collect();
    assert_eq!(told.len(), 2, "{told:?}");
    assert!(
        told.iter().all(|(text, opens)| *opens && text.starts_with("vectorize loop %for.body"))
    );
    let ir = "define void @f(ptr %p) {
              entry:
                br label %loop
              loop:
                %i = phi i32 [ 0, %entry ], [ %next, %loop ]
                store volatile i32 %i, ptr %p
                %next = add i32 %i, 1
                %more = icmp ult i32 %next, 3
                br i1 %more, label %loop, label %exit
              exit:
                ret void
              }";
    for pipeline in ["loop(loop-unroll-full)", "loop-unroll"] {
        let unrolled = record(ir, pipeline);
        opens(&unrolled, "unroll loop %loop 3 times, loop gone");
        assert_eq!(shown(&unrolled).count(), 1);
    }
}

#[test]
fn no_step_ends_with_a_use_of_what_is_not_there() {
    for ir in [SCALE, VECTORIZE, ITERATOR, EXCEPTIONS] {
        let trace = record(ir, "default<O2>");
        for step in trace.rewrites() {
            let (view, Some(function)) = (trace.at(step.after), step.function) else { continue };
            for block in view.children(function) {
                let last = view.children(block).last();
                let ends = last.is_some_and(|last| view.opcode(last).is_terminator());
                assert!(ends, "{} after: {}", view.name(block), caption(&trace, step));
            }
            let used = view.lines(function).flat_map(|line| view.content(line).operands);
            for &id in used.filter(|&&id| trace.kind(id) == crate::trace::Kind::Instruction) {
                assert!(view.parent(id).is_some(), "{}: {}", view.line(id), caption(&trace, step));
            }
        }
    }
}

#[test]
fn every_caption_is_one_whole_line() {
    for ir in [ITERATOR, EXCEPTIONS] {
        let trace = record(ir, "default<O2>");
        let steps = trace.rewrites().iter();
        let rewrites = steps.flat_map(|step| trace.parts(step).iter().chain([step]));
        let changes = trace.changes().ids().map(|index| change_caption(&trace, index));
        for text in rewrites.map(|rewrite| caption(&trace, rewrite)).chain(changes) {
            assert!(!text.is_empty() && !text.contains('…'), "{text}");
            assert!(!text.contains(char::is_control), "{text:?}");
        }
    }
}

#[test]
fn an_inlining_into_the_last_one_s_exit_block_is_its_own_step() {
    let ir = "declare void @work()
        define internal void @callee(i1 %c) {
          call void @work()
          br i1 %c, label %then, label %end
        then:
          call void @work()
          br label %end
        end:
          ret void
        }
        define void @caller(i1 %a, i1 %b) {
          call void @callee(i1 %a)
          call void @callee(i1 %b)
          call void @callee(i1 %a)
          ret void
        }";
    let trace = record(ir, "inline");
    let is_inlining = |step: &&Rewrite| trace.pass(step) == "InlinerPass" && step.noise.is_none();
    let inlinings: Vec<_> = trace.rewrites().iter().filter(is_inlining).collect();
    assert_eq!(inlinings.len(), 3);
    assert!(inlinings.iter().all(|step| !step.is_merged));
}

#[test]
fn a_hoisted_call_takes_its_twin_with_it() {
    let ir = "declare void @tick()
              define void @f(i1 %c, ptr %p, ptr %q) {
              entry:
                br i1 %c, label %yes, label %no
              yes:
                call void @tick()
                store volatile i8 1, ptr %p
                ret void
              no:
                call void @tick()
                store volatile i16 2, ptr %q
                ret void
              }";
    let trace = record(ir, "simplifycfg<hoist-common-insts>");
    let step = only(&trace, "hoist call @tick() from %yes and %no into %entry");
    let module = trace.at(step.after).print(Default::default());
    assert_eq!(module.matches("call void @tick").count(), 1);
}

/// A function of `count` diamonds, each of which calls a function with two returns.
fn diamonds(count: usize) -> String {
    let diamond = |it: usize| {
        format!(
            "b{it}:
               %v{it} = call i32 @pick(i32 %a, ptr %p)
               %c{it} = icmp eq i32 %v{it}, 0
               br i1 %c{it}, label %empty{it}, label %full{it}
             empty{it}:
               br label %join{it}
             full{it}:
               store volatile i32 %v{it}, ptr %p
               br label %join{it}
             join{it}:
               %j{it} = phi i32 [ 0, %empty{it} ], [ {it}, %full{it} ]
               store volatile i32 %j{it}, ptr %p
               br label %b{}\n",
            it + 1
        )
    };
    format!(
        "define i32 @pick(i32 %a, ptr %p) alwaysinline {{
           %c = icmp eq i32 %a, 0
           br i1 %c, label %zero, label %other
         zero:
           ret i32 0
         other:
           %v = load volatile i32, ptr %p
           ret i32 %v
         }}
         define void @f(i32 %a, ptr %p) {{\n{} b{count}: ret void }}",
        (0..count).map(diamond).collect::<String>()
    )
}

#[test]
fn a_function_too_large_to_compare_at_each_hook_has_as_many_steps_for_each_part() {
    for pass in ["always-inline", "function(simplifycfg)", "function(jump-threading)"] {
        let steps = |count| record(&diamonds(count), pass).rewrites().len();
        let (few, each) = (steps(2), steps(3) - steps(2));
        assert!(each > 0, "{pass}");
        assert_eq!(steps(202), few + 200 * each, "{pass}");
    }
}

#[test]
fn an_edit_through_a_setter_has_its_author_and_an_inferred_moment() {
    let Some(library) = crate::test_support::library(22) else { return };
    let ir = "declare void @use(ptr, i32)
              define void @f(i8 %a) {
                %p = alloca i8
                %wide = zext i8 %a to i32
                %sum = add i32 %wide, 1
                call void @use(ptr %p, i32 %sum)
                ret void
              }";
    let pipeline = "correlated-propagation".into();
    let options = Options { llvm: Some(library), pipeline, ..Options::default() };
    let input = Input { name: "setters.ll".to_owned(), bytes: ir.into() };
    let trace = Recording::start(input, &options, None).unwrap().wait().unwrap().trace;
    for step in [only(&trace, "%sum: add gains nuw nsw"), only(&trace, "call @use")] {
        assert!(trace.author(step).is_some() && !trace.changes()[step.lead].observed);
    }
}

#[test]
fn a_vectorized_tree_opens_into_each_vector_instruction_and_then_the_scalars() {
    let lane = |at| {
        format!(
            "%from{at} = getelementptr i32, ptr %b, i64 {at}
             %to{at} = getelementptr i32, ptr %a, i64 {at}
             %old{at} = load i32, ptr %from{at}
             %new{at} = add i32 %old{at}, 1
             store i32 %new{at}, ptr %to{at}\n"
        )
    };
    let ir = format!(
        "target triple = \"x86_64-unknown-linux-gnu\"
         define void @f(ptr noalias %a, ptr noalias %b) {{\n{} ret void }}",
        (0..4).map(lane).collect::<String>()
    );
    let trace = record(&ir, "slp-vectorizer");
    let parts = trace.parts(only(&trace, "vectorize 4 stores to %to0"));
    let parts = parts.iter().filter(|part| part.noise.is_none());
    let told: Vec<String> = parts.map(|part| caption(&trace, part)).collect();
    let acts = ["= load %from0", "= add ", "insert store ", "delete the scalar code: "];
    assert!(
        told.len() == 4 && told.iter().zip(acts).all(|(it, act)| it.contains(act)),
        "{told:#?}"
    );
}
