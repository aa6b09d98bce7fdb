//! Numbers the trace's stacks: the worker's, and those that end in irstep's own pass.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use crate::protocol::DAMAGED_REPORT;
use crate::trace::wire::{self, Record};
use crate::trace::{StackId, TextId};

#[derive(Default)]
pub struct Stacks {
    /// The frames of each stack of the trace.
    frames: Vec<Vec<TextId>>,
    /// The trace's id for each of the worker's stacks.
    of_worker: Vec<StackId>,
    signed: FxHashMap<(Option<StackId>, TextId), StackId>,
}

impl Stacks {
    pub fn add_from_worker(&mut self, stack: wire::Stack, records: &mut Vec<Record>) {
        let id = self.add(stack, records);
        self.of_worker.push(id);
    }

    pub fn renumber(&self, of_worker: StackId) -> Result<StackId> {
        self.of_worker.get(of_worker.index()).copied().context(DAMAGED_REPORT)
    }

    /// `stack` with `author` as its outermost frame. Unwinding stops where LLVM's code does, so
    /// this is who called into LLVM.
    pub fn signed(
        &mut self,
        stack: Option<StackId>,
        author: TextId,
        records: &mut Vec<Record>,
    ) -> StackId {
        if let Some(&known) = self.signed.get(&(stack, author)) {
            return known;
        }
        let mut frames = stack.map_or(Vec::new(), |stack| self.frames[stack.index()].clone());
        let outermost = frames.len() as u32;
        frames.push(author);
        let id = self.add(wire::Stack { frames, author: Some(outermost) }, records);
        self.signed.insert((stack, author), id);
        id
    }

    fn add(&mut self, stack: wire::Stack, records: &mut Vec<Record>) -> StackId {
        self.frames.push(stack.frames.clone());
        records.push(Record::Stack(stack));
        StackId(self.frames.len() as u32 - 1)
    }
}
