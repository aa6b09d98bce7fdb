//! Adds up the stack along a program's calls.

use super::Cause;
use super::code::Code;
use crate::query::guards::variables;
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Trace};

const LIMIT: u64 = 512;
/// The kernel rounds each frame up to at most this.
const GRAIN: u64 = 32;
/// It allows no more frames.
const DEEPEST: usize = 8;

#[derive(Clone)]
pub struct Frame {
    pub function: Id,
    pub bytes: u64,
    /// The largest first.
    pub variables: Vec<Slot>,
}

#[derive(Clone)]
pub struct Slot {
    pub alloca: Id,
    pub name: Option<String>,
    pub bytes: u64,
}

/// The chain of calls from `program` that takes the most room.
pub fn deepest(trace: &Trace, all: &[Code], program: &Code) -> Vec<Frame> {
    let mut chains = vec![(program.frame(), vec![program])];
    let mut best = chains[0].clone();
    for _ in 1..DEEPEST {
        let mut longer = Vec::new();
        for (bytes, chain) in &chains {
            for callee in chain[chain.len() - 1].callees(trace, all) {
                longer.push((bytes + callee.frame().max(1), [&chain[..], &[callee]].concat()));
            }
        }
        // Of the chains that end in one function, only the largest can lead to the largest of all.
        let last = |chain: &[&Code]| chain[chain.len() - 1].function;
        longer.sort_by_key(|(bytes, chain)| (last(chain), std::cmp::Reverse(*bytes)));
        longer.dedup_by_key(|(_, chain)| last(chain));
        best = longer.iter().chain([&best]).max_by_key(|it| it.0).cloned().unwrap_or(best);
        chains = longer;
    }
    best.1.into_iter().map(|code| frame(trace, code)).collect()
}

fn frame(trace: &Trace, code: &Code) -> Frame {
    let (snapshots, names) = (Snapshots::default(), variables(trace, [code.function]));
    let view = trace.at(trace.section_of(code.function).end());
    let module = snapshots.module(view, &[code.function]);
    let slots = module.functions[0].instructions().filter_map(|(_, placed)| {
        let (alloca, bytes) =
            (Id(placed.key), module.layout(placed.alloca()?.allocated)?.alloc_size);
        Some(Slot { alloca, name: names.get(&alloca).map(|it| it[0].to_owned()), bytes })
    });
    let mut variables: Vec<Slot> = slots.collect();
    variables.sort_by_key(|slot| std::cmp::Reverse(slot.bytes));
    Frame { function: code.function, bytes: code.frame(), variables }
}

pub fn may_overflow(frames: &[Frame]) -> bool {
    frames.iter().map(|frame| frame.bytes.max(1).next_multiple_of(GRAIN)).sum::<u64>() > LIMIT
}

pub fn cause(frames: Vec<Frame>) -> Cause {
    let declared =
        |frame: &Frame| frame.variables.iter().map(|it| it.bytes).sum::<u64>().min(frame.bytes);
    Cause::Stack { is_declared: frames.iter().map(declared).sum::<u64>() > LIMIT, frames }
}
