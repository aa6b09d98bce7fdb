use std::collections::BTreeMap;

use insta::assert_snapshot;

use crate::ir::Module;
use crate::lens::{Lens, LensInput};
use crate::record::Recording;
use crate::test_support;
use crate::testing::record;
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Input, Moment, Options, Trace};

const THREE_FATES: &str = "
    %pt = type { i32, i32 }
    %box = type { %pt, i8, i64 }
    define i16 @f(i32 %x, ptr %out) {
      %split = alloca %box
      %wide = alloca %pt
      %kept = alloca %pt
      %y = getelementptr i8, ptr %split, i64 4
      store i32 %x, ptr %y
      %n = getelementptr i8, ptr %split, i64 8
      %b = load i8, ptr %n
      call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %split, i64 20, i1 false)
      store i32 %x, ptr %wide
      %mid = getelementptr i8, ptr %wide, i64 3
      %half = load i16, ptr %mid
      store i32 %x, ptr %kept
      call void @see(ptr %kept)
      ret i16 %half
    }
    declare void @see(ptr)";

fn drawn(text: &str, width: usize) -> crate::text::Picture {
    let module = Module::parse(text);
    Lens::Scalarrepl.draw(LensInput::whole(&module, &module.functions[0], width))
}

#[test]
fn one_ruler_when_narrow_and_two_when_wide() {
    assert_snapshot!(format!("{}\n{}", drawn(THREE_FATES, 56), drawn(THREE_FATES, 100)));
}

#[test]
fn every_width_holds_it() {
    for width in 0..120 {
        let picture = drawn(THREE_FATES, width);
        assert!(width < 45 || picture.rows.iter().all(|row| row.width() <= width), "{picture}");
    }
}

#[test]
fn broken_ir_is_drawn() {
    let text = "%loop = type { %loop }
        define void @f() {
          %a = alloca { i8, i8 }
          %a = getelementptr i8, ptr %a, i64 1
          %b = alloca %loop
          %c = alloca [4000000000 x [0 x i8]]
          %d = alloca [4000000000 x i8]
          %far = getelementptr i64, ptr %d, i64 9223372036854775807
          %p = phi ptr [ %b, %nowhere ], [ %p, %0 ]
          %q = load %loop, ptr %p
          store <null operand!>, ptr %c
        }";
    let picture = drawn(text, 100).to_string();
    assert_eq!(picture.matches("predicted").count(), 4, "{picture}");
}

#[test]
fn a_step_of_the_pass_shows_the_alloca_that_it_judged() {
    let trace = record(THREE_FATES, "scalarrepl");
    let step = trace.rewrites().iter().find(|it| trace.author(it) == Some("scalarrepl::split"));
    let step = step.unwrap();
    for piece in trace.parts(step).iter().chain([step]) {
        let picture = Snapshots::default().with_lens_input(
            &trace,
            step.function.unwrap(),
            piece.into(),
            |it| {
                let scene = LensInput { is_whole: false, ..it };
                Lens::fitting(scene).unwrap().draw(scene).to_string()
            },
        );
        assert!(picture.starts_with("%split = alloca %box  before this step"), "{picture}");
        assert!(picture.contains("is split into 3"), "{picture}");
    }
}

/// The pane's decision on each alloca of a function, by key.
fn decisions(trace: &Trace, moment: Moment, function: Id) -> BTreeMap<u32, String> {
    let snapshots = Snapshots::default();
    let module = snapshots.module(trace.at(moment), &[function]);
    let json = Lens::Scalarrepl.json(&module, &[]);
    let allocas = module.functions[0].instructions().filter(|(_, it)| it.alloca().is_some());
    let decisions = json["allocas"].as_array().unwrap().iter();
    let decisions = decisions.map(|it| it["decision"].as_str().unwrap().to_owned());
    allocas.map(|(_, placed)| placed.key).zip(decisions).collect()
}

#[test]
fn the_pass_does_what_the_pane_predicts() {
    let Some(corpus) = test_support::corpus() else { return };
    let (mut agreed, mut wrong) = (BTreeMap::<String, usize>::new(), Vec::new());
    for file in
        ["scalarrepl", "sroa"].iter().flat_map(|it| test_support::files_in(&corpus.join(it)))
    {
        let input = Input { name: "corpus.ll".to_owned(), bytes: std::fs::read(&file).unwrap() };
        let options =
            Options { pipeline: "scalarrepl".into(), strip_optnone: true, ..Options::default() };
        let Ok(finished) = Recording::start(input, &options, None).and_then(Recording::wait) else {
            continue;
        };
        let trace = finished.trace;
        let mut compare = |key: u32, predicted: String, done: &str| {
            if predicted == done {
                *agreed.entry(predicted).or_default() += 1;
            } else {
                let function = trace.lasting_name(trace.function_of(Id(key)).unwrap());
                let alloca =
                    format!("{} @{function} %{}", file.display(), trace.lasting_name(Id(key)));
                wrong.push(format!("{alloca}: {predicted}, but {done}"));
            }
        };
        for (step, function) in trace.rewrites().iter().filter_map(|it| Some((it, it.function?))) {
            let done =
                trace.author(step).and_then(|author| author.split("::").nth(1)).unwrap_or("?");
            for (key, predicted) in decisions(&trace, step.before, function) {
                if trace.at(step.after).parent(Id(key)).is_none() {
                    // mem2reg also takes an alloca that has only lifetime markers.
                    let is_unused = predicted == "delete" && done == "promote";
                    compare(key, predicted, if is_unused { "delete" } else { done });
                }
            }
        }
        for function in trace.at(trace.end()).children(Id::FUNCTIONS) {
            for (key, predicted) in decisions(&trace, trace.end(), function) {
                compare(key, predicted, "refuse");
            }
        }
    }
    test_support::say(&format!("scalarrepl did as predicted: {agreed:?}"));
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(agreed.len(), 6, "each decision is met");
}
