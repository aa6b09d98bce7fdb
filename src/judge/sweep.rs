//! Judges many steps on every core, and gives the verdicts in the order of the steps.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

use super::smt::Solvers;
use super::{Judge, Verdict};
use crate::trace::{Step, Trace};

/// Each has a solver process and its own copy of what it has read.
const MOST_THREADS: usize = 8;
/// A thread stays with one function for about this many steps.
const BATCH: usize = 400;
const STACK_BYTES: usize = 64 << 20;

/// `steps` must ascend, and none may change machine code.
pub fn sweep(
    trace: &Trace,
    steps: &[Step],
    solvers: Option<&Solvers>,
    mut report: impl FnMut(Step, Verdict) -> ControlFlow<()>,
) -> std::io::Result<()> {
    let batches = batches(trace, steps);
    let (next, is_over) = (AtomicUsize::new(0), AtomicBool::new(false));
    let work = |sender: mpsc::Sender<(Step, Verdict)>| {
        let mut judge = Judge::new(solvers.cloned());
        while let Some(batch) = batches.get(next.fetch_add(1, Relaxed)) {
            for steps in by_run(trace, batch) {
                let verdicts = judge.verdicts(trace, steps, &|| is_over.load(Relaxed));
                if steps.iter().copied().zip(verdicts).any(|it| sender.send(it).is_err()) {
                    return;
                }
            }
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for _ in 0..cores.min(MOST_THREADS).min(batches.len()) {
            let sender = sender.clone();
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || work(sender))?;
        }
        drop(sender);
        let (mut early, mut due) = (BTreeMap::new(), steps.iter().peekable());
        'all: for (step, verdict) in receiver {
            early.insert(step, verdict);
            while let Some((step, verdict)) = due.peek().and_then(|step| early.remove_entry(step)) {
                due.next();
                if report(step, verdict).is_break() {
                    break 'all;
                }
            }
        }
        is_over.store(true, Relaxed);
        Ok(())
    })
}

fn by_run<'a>(trace: &Trace, steps: &'a [Step]) -> impl Iterator<Item = &'a [Step]> {
    steps.chunk_by(|&one, &next| trace.rewrites()[one].run == trace.rewrites()[next].run)
}

/// Whole pass runs, and of one function where that can be, since reading it is then shared.
fn batches<'a>(trace: &Trace, steps: &'a [Step]) -> Vec<&'a [Step]> {
    let function = |index: usize| trace.rewrites()[steps[index]].function;
    let (mut batches, mut start, mut end) = (Vec::new(), 0, 0);
    for run in by_run(trace, steps) {
        end += run.len();
        if end == steps.len() || end - start >= BATCH || function(end) != function(end - 1) {
            batches.push(&steps[start..end]);
            start = end;
        }
    }
    batches
}
