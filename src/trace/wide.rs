//! Holds wide instructions, such as a phi that loses a thousand inputs one at a time, in room that
//! grows with the edits. A version is spelled out only when it is read.

use std::sync::{Mutex, OnceLock, PoisonError};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;

use super::splices::apply;
use super::wire::{List, Repetition, Splice};
use super::{Id, ListId, TextId, Trace};

#[derive(Default)]
pub(super) struct Wide {
    pub lists: Vec<StoredList>,
    repetitions: FxHashMap<TextId, (Repetition, OnceLock<String>)>,
    /// What has been spelled out for readers.
    lent: Mutex<(Vec<ListId>, Vec<TextId>)>,
}

pub(super) struct StoredList {
    pub edits: List,
    /// What the edits took out of the base, so that they can be undone.
    pub removed: Vec<Id>,
    /// The list that has this one as its base.
    next: Option<ListId>,
    /// Always there while no list is next.
    operands: OnceLock<Vec<Id>>,
}

impl Trace {
    pub fn list(&self, id: ListId) -> &[Id] {
        self.wide.lists[id.index()].operands.get_or_init(|| {
            self.wide.lent.lock().unwrap_or_else(PoisonError::into_inner).0.push(id);
            self.wide.spell(id)
        })
    }

    /// The operands that `old` loses and those that it gains to become `new`, if the trace has just that.
    pub fn list_edits(&self, old: ListId, new: ListId) -> Option<[&[Id]; 2]> {
        let list = &self.wide.lists[new.index()];
        let edits = [&list.removed[..], &list.edits.inserted[..]];
        if old == new { Some([&[], &[]]) } else { (list.edits.base == Some(old)).then_some(edits) }
    }

    /// Frees the versions of wide instructions that have been read.
    pub fn forget_spellings(&mut self) {
        let Wide { lists, repetitions, lent } = &mut self.wide;
        let (lent_lists, lent_texts) = lent.get_mut().unwrap_or_else(PoisonError::into_inner);
        lent_lists.drain(..).for_each(|id| _ = lists[id.index()].operands.take());
        for id in lent_texts.drain(..) {
            repetitions.entry(id).and_modify(|(_, text)| _ = text.take());
        }
    }

    /// As much of a text as is at hand, which for a template holds the opcode.
    pub fn text_start(&self, id: TextId) -> &str {
        self.plain_text(self.repetition(id).map_or(id, |(it, _)| it.head))
    }

    pub(super) fn text_length(&self, id: TextId) -> u64 {
        let length = |id| self.plain_length(id) as u64;
        self.repetition(id).map_or(length(id), |(it, _)| {
            length(it.head) + length(it.unit) * u64::from(it.count) + length(it.tail)
        })
    }

    pub(super) fn repeated_text(&self, id: TextId) -> Option<&str> {
        let (it, text) = self.repetition(id)?;
        Some(text.get_or_init(|| {
            self.wide.lent.lock().unwrap_or_else(PoisonError::into_inner).1.push(id);
            let [head, unit, tail] = [it.head, it.unit, it.tail].map(|id| self.plain_text(id));
            [head, &unit.repeat(it.count as usize), tail].concat()
        }))
    }

    /// A repetition has no plain text, which spares most look-ups.
    fn repetition(&self, id: TextId) -> Option<&(Repetition, OnceLock<String>)> {
        (self.plain_length(id) == 0).then(|| self.wide.repetitions.get(&id))?
    }

    pub(super) fn add_repetition(&mut self, repetition: Repetition) -> Result<()> {
        let pieces = [repetition.head, repetition.unit, repetition.tail];
        self.check_texts(pieces)?;
        let is_plain = |id: &TextId| self.repetition(*id).is_none();
        ensure!(pieces.iter().all(is_plain), "a repetition holds another");
        let id = self.next_text();
        self.text_ends.push(self.text.len());
        self.wide.repetitions.insert(id, (repetition, OnceLock::new()));
        self.extent.add_wide(self.text_length(id))
    }

    pub(super) fn add_list(&mut self, edits: List) -> Result<()> {
        self.check_ids(edits.inserted.iter().copied())?;
        let id = ListId(self.wide.lists.len() as u32);
        let base = edits.base.map(|base| {
            let base = self.wide.lists.get(base.index()).filter(|base| base.next.is_none());
            base.and_then(|base| base.operands.get()).context("a list has a base that is not free")
        });
        let base = base.transpose()?.map_or(&[][..], Vec::as_slice);
        let mut removed = Vec::new();
        let lose = |lost: &[Id]| removed.extend(lost);
        let operands = apply(base, edits.splices.iter().copied(), &edits.inserted, lose)
            .context("a list's edits do not fit its base")?;
        self.extent.add_wide(size_of_val(operands.as_slice()) as u64)?;
        if let Some(base) = edits.base.map(|base| &mut self.wide.lists[base.index()]) {
            (base.next, base.operands) = (Some(id), OnceLock::new());
        }
        self.wide.lists.push(StoredList { edits, removed, next: None, operands: operands.into() });
        Ok(())
    }
}

impl Wide {
    /// Starts from the nearest version that is spelled out, whether earlier or later.
    fn spell(&self, wanted: ListId) -> Vec<Id> {
        let list = |id: ListId| &self.lists[id.index()];
        let (mut earlier, mut later) = (vec![wanted], vec![wanted]);
        loop {
            let next = later.last().and_then(|&last| list(last).next);
            later.push(next.expect("the last of a line of lists is spelled out"));
            if let Some(operands) = later.last().and_then(|&id| list(id).operands.get()) {
                let steps = later[1..].iter().rev();
                return steps.fold(operands.clone(), |operands, &id| list(id).undo(&operands));
            }
            if let Some(base) = earlier.last().and_then(|&last| list(last).edits.base) {
                if let Some(operands) = list(base).operands.get() {
                    let steps = earlier.iter().rev();
                    return steps.fold(operands.clone(), |operands, &id| list(id).redo(&operands));
                }
                earlier.push(base);
            }
        }
    }
}

impl StoredList {
    fn redo(&self, base: &[Id]) -> Vec<Id> {
        let splices = self.edits.splices.iter().copied();
        apply(base, splices, &self.edits.inserted, |_| ()).expect("they fitted when it was added")
    }

    fn undo(&self, own: &[Id]) -> Vec<Id> {
        let reverse = |it: &Splice| Splice { removed: it.inserted, inserted: it.removed, ..*it };
        let splices = self.edits.splices.iter().map(reverse);
        apply(own, splices, &self.removed, |_| ()).expect("they fitted when it was added")
    }
}
