//! Numbers the trace's stacks: the worker's, and those that irstep has added an author to.

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use crate::protocol::DAMAGED_REPORT;
use crate::trace::wire::{self, Edit, Record};
use crate::trace::{StackId, TextId};

#[derive(Default)]
pub struct Stacks {
    /// Each stack of the trace.
    all: Vec<wire::Stack>,
    /// The trace's id for each of the worker's stacks.
    of_worker: Vec<StackId>,
    signed: FxHashMap<(Option<StackId>, TextId), StackId>,
    credited: FxHashMap<(StackId, TextId), StackId>,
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
        let mut frames = stack.map_or(Vec::new(), |stack| self.all[stack.index()].frames.clone());
        let outermost = frames.len() as u32;
        frames.push(author);
        let id = self.add(wire::Stack { frames, author: Some(outermost) }, records);
        self.signed.insert((stack, author), id);
        id
    }

    /// Makes `author` that of `change`, as a frame that its present author called.
    pub fn credit(&mut self, change: &mut wire::Change, author: TextId, records: &mut Vec<Record>) {
        let Some(stack) = change.stack else { return };
        let id = self.credited.get(&(stack, author)).copied().unwrap_or_else(|| {
            let wire::Stack { frames, author: caller } = &self.all[stack.index()];
            let (inner, outer) = frames.split_at(caller.unwrap_or(0) as usize);
            // An edit in place is heard beforehand, so its inner frames are only the hook's.
            let is_in_place =
                matches!(change.edit, Edit::Modify(..) | Edit::ModifyWide(..) | Edit::Move(_));
            let inner = if is_in_place { &[] } else { inner };
            let frames = [inner, &[author], outer].concat();
            self.add(wire::Stack { frames, author: Some(inner.len() as u32) }, records)
        });
        self.credited.insert((stack, author), id);
        change.stack = Some(id);
    }

    fn add(&mut self, stack: wire::Stack, records: &mut Vec<Record>) -> StackId {
        self.all.push(stack.clone());
        records.push(Record::Stack(stack));
        StackId(self.all.len() as u32 - 1)
    }
}
