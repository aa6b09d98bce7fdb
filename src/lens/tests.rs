//! Every lens, on every state that real passes go through, and on modules that no verifier has seen.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Lens, LensInput};
use crate::ir::Module;
use crate::query::Span;
use crate::record::Recording;
use crate::samples::Sample;
use crate::test_support;
use crate::testing::{mutated, record};
use crate::trace::to_ir::Snapshots;
use crate::trace::{ChangeId, Id, Input, Moment, Options, Trace};

/// Returns how many rows the lenses drew.
fn look(trace: &Trace, snapshots: &Snapshots, function: Id, span: Span) -> usize {
    snapshots.with_lens_input(trace, function, span, |whole| {
        let changed = whole.step.map_or(&[][..], |step| step.changed);
        let (cursor, marked) = (changed.first().copied(), changed.last().copied());
        let narrow = LensInput { cursor, marked, is_whole: false, width: 45, ..whole };
        let fitting = Lens::fitting(narrow).map(|lens| lens.draw(narrow));
        let all = Lens::ALL.map(|lens| lens.draw(whole));
        all.iter().chain(&fitting).map(|picture| picture.rows.len()).sum()
    })
}

fn look_at_each_step(trace: &Trace) -> usize {
    let snapshots = Snapshots::default();
    let input = trace.at(trace.start());
    let functions: Vec<Id> = input.children(Id::FUNCTIONS).collect();
    let module = snapshots.module(input, &functions);
    assert!(Lens::ALL.iter().all(|lens| lens.json(&module, &[]).is_object()));
    let first = functions.iter().map(|&function| (function, Span::from(trace.start())));
    let steps = trace
        .rewrites()
        .iter()
        .filter_map(|rewrite| Some((rewrite.function?, Span::from(rewrite))));
    first.chain(steps).map(|(function, span)| look(trace, &snapshots, function, span)).sum()
}

#[test]
fn every_lens_holds_every_step_of_the_corpus() {
    let Some(corpus) = test_support::corpus() else { return };
    let (mut rows, mut panicked) = (0, Vec::new());
    for file in test_support::files_in(&corpus) {
        let input = Input { name: "corpus.ll".to_owned(), bytes: std::fs::read(&file).unwrap() };
        let Ok(finished) =
            Recording::start(input, &Options::default(), None).and_then(Recording::wait)
        else {
            continue;
        };
        match catch_unwind(AssertUnwindSafe(|| look_at_each_step(&finished.trace))) {
            Ok(drawn) => rows += drawn,
            Err(_) => panicked.push(file),
        }
    }
    assert!(panicked.is_empty(), "{panicked:#?}");
    assert!(rows > 100_000, "only {rows} rows were drawn");
}

#[test]
fn every_lens_holds_the_half_edited_states_inside_rewrites() {
    for sample in Sample::all().filter(|sample| ["sroa", "tbaa", "bpf-core"].contains(&sample.name))
    {
        let (trace, snapshots) = (record(sample.ir, sample.pipeline), Snapshots::default());
        let mut rows = 0;
        for rewrite in trace.rewrites() {
            for change in rewrite.before.0..rewrite.after.0 {
                let span = Span {
                    before: Moment(change),
                    after: Moment(change + 1),
                    lead: Some(ChangeId(change)),
                    ..rewrite.into()
                };
                rows +=
                    rewrite.function.map_or(0, |function| look(&trace, &snapshots, function, span));
            }
        }
        assert!(rows > 0, "{}", sample.name);
    }
}

/// Returns how many rows the lenses drew.
fn look_at_text(text: &str) -> usize {
    let module = Module::parse(text);
    assert!(Lens::ALL.iter().all(|lens| lens.json(&module, &[]).is_object()));
    let scenes = module.functions.iter().map(|function| LensInput::whole(&module, function, 80));
    scenes.flat_map(|scene| Lens::ALL.map(|lens| lens.draw(scene).rows.len())).sum()
}

#[test]
fn damaged_samples_are_drawn() {
    let mut random = fastrand::Rng::with_seed(6);
    for name in ["sroa", "tbaa", "bpf-core", "gep"] {
        let sample = Sample::find(name).unwrap();
        let rows: usize = (0..40).map(|_| look_at_text(&mutated(sample.ir, &mut random))).sum();
        assert!(rows > 400, "{name}: {rows}");
    }
}
