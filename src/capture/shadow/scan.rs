//! Compares runs of lines: those near an instruction, a block, or a whole body.

use std::iter::successors;

use rustc_hash::FxHashSet;

use super::{Cause, NIL, Shadow};
use crate::llvm::Value;
use crate::trace::{Id, Kind, SlotId};

/// How many instructions on each side are compared at first, when one is out of place.
const NEAR: usize = 16;

/// Each member that a scan missed, with its slot. It may turn up elsewhere before the scan ends.
type Missing = Vec<(Id, Option<SlotId>)>;

/// A part of a block that LLVM and the trace both have after one instruction and up to another.
struct Stretch {
    block: Id,
    after: Id,
    traced: Vec<Id>,
    actual: Vec<Value>,
}

impl Shadow {
    /// Reports every difference in a function's body.
    pub(super) fn scan_body(&mut self, function: Id) {
        let Some(value) = self.get(function).and_then(|node| node.value) else { return };
        if !self.is_placed(function) || !self.is_kept(function) {
            return;
        }
        self.read_arguments(function, value);
        let is_new = self.node(function).place.first == NIL;
        if is_new {
            self.label_in_order(value, function);
        }
        let differing = self.differing_lines(function);
        let is_block = |id: &Id| self.node(*id).kind == Kind::Block;
        let block_of = |id: &Id| if is_block(id) { *id } else { self.node(*id).place.parent };
        let changed: FxHashSet<Id> = differing.iter().map(block_of).collect();
        let may_be_reordered = is_new || differing.iter().any(is_block);
        let mut missing = Missing::new();
        if may_be_reordered {
            self.order_blocks(function, value, &mut missing);
        }
        let is_due = |id: &Id| changed.contains(id) || self.node(*id).place.first == NIL;
        let blocks: Vec<Id> = match may_be_reordered || changed.len() > 1 {
            true => self.members(function).filter(is_due).collect(),
            false => changed.iter().copied().collect(),
        };
        for id in blocks {
            let block = self.get(id).and_then(|node| node.value);
            if let Some(block) = block.filter(|block| block.parent() == Some(value)) {
                self.read_name(id, block);
                self.scan_block(id, block, function, &mut missing);
            }
        }
        self.erase_missing(missing, self.is_settled);
    }

    fn order_blocks(&mut self, function: Id, value: Value, missing: &mut Missing) {
        let known = self.members(function).map(|block| self.node(block).value);
        if known.eq(value.blocks().map(Some)) {
            return;
        }
        let actual: Vec<Id> = value.blocks().map(|block| self.local_id(block, function)).collect();
        let gone = self.arrange(function, &actual, |shadow, id| {
            shadow.node(id).value.inspect(|&block| shadow.read_name(id, block)).is_some()
        });
        missing.extend(gone.into_iter().map(|id| (id, self.node(id).place.slot)));
    }

    /// While the order is as the trace has it, no look-up is needed.
    fn scan_block(&mut self, id: Id, block: Value, function: Id, missing: &mut Missing) {
        let mut next = self.node(id).place.first;
        let mut step = |shadow: &Self, address: usize| {
            let (member, node) = (next, shadow.get(next).filter(|node| node.address == address)?);
            next = node.place.next;
            Some(member)
        };
        let is_in_order = block.instructions().all(|instruction| {
            let records_match = instruction.debug_records().all(|record| {
                step(self, record.address())
                    .is_some_and(|member| self.reread_record(member, record))
            });
            let member = records_match.then(|| step(self, instruction.address())).flatten();
            let member = member.filter(|&member| self.node(member).kind == Kind::Instruction);
            member
                .inspect(|&member| {
                    _ = self.read_instruction(member, instruction, self.hooks.cause_of_edit(member))
                })
                .is_some()
        });
        if !is_in_order || next != NIL {
            let (traced, actual) = (self.members(id).collect(), block.instructions().collect());
            self.scan_stretch(Stretch { block: id, after: NIL, traced, actual }, function, missing);
        }
    }

    /// Compares the lines near where an instruction is and was, and near where those have gone.
    pub(super) fn scan_near(&mut self, id: Id, instruction: Value, function: Id) {
        let place = self.node(id).place;
        let neighbours = [
            self.past_records(place.previous, |node| node.place.previous),
            self.past_records(place.next, |node| node.place.next),
        ];
        let mut missing = Missing::new();
        self.scan_around(instruction, function, &mut missing);
        let is_doubtful = |&id: &Id| id != NIL && self.is_placed(id) && !self.is_as_traced(id);
        let neighbours = neighbours.into_iter().filter(is_doubtful);
        missing.extend(neighbours.map(|id| (id, self.node(id).place.slot)));
        self.follow_missing(missing, function);
    }

    /// For debug records that no instruction follows in the trace.
    pub(super) fn scan_end_of(&mut self, block: Id, function: Id) {
        let Some(value) = self.node(block).value else { return };
        if self.home(value) == Some(function) {
            let mut missing = Missing::new();
            match value.last_instruction() {
                Some(last) => self.scan_around(last, function, &mut missing),
                None => self.scan_block(block, value, function, &mut missing),
            }
            self.follow_missing(missing, function);
        }
    }

    fn follow_missing(&mut self, mut missing: Missing, function: Id) {
        let (mut index, mut followed) = (0, FxHashSet::default());
        while let Some(&(id, slot)) = missing.get(index) {
            index += 1;
            let moved = self.get(id).filter(|node| node.place.slot == slot);
            if let Some(moved) = moved.and_then(|node| node.value)
                && self.home(moved) == Some(function)
                && followed.insert(id)
            {
                self.scan_around(moved, function, &mut missing);
            }
        }
        self.erase_missing(missing, false);
    }

    /// Takes in more lines until both ends are where the trace has them, so that the work follows
    /// the number of lines that have moved, and not the length of the block.
    fn scan_around(&mut self, instruction: Value, function: Id, missing: &mut Missing) {
        let Some(block) = instruction.parent() else { return };
        let block = self.look_at_block(block, function);
        let mut reaches = successors(Some(NEAR), |reach| Some(2 * reach));
        if let Some(stretch) = reaches.find_map(|reach| self.stretch(instruction, block, reach)) {
            self.scan_stretch(stretch, function, missing);
        }
    }

    fn stretch(&self, instruction: Value, block: Id, reach: usize) -> Option<Stretch> {
        let anchor = |value: Value| self.known(value).filter(|&id| self.is_in(id, block));
        let earlier = successors(instruction.previous(), |it| it.previous());
        let mut actual: Vec<Value> = earlier.take(reach).collect();
        let after = if actual.len() < reach { NIL } else { anchor(actual.pop()?)? };
        actual.reverse();
        actual.extend(successors(Some(instruction), |it| it.next_instruction()).take(reach));
        let last = *actual.last()?;
        let last = if last.next_instruction().is_none() { NIL } else { anchor(last)? };
        let records: usize = actual.iter().map(|it| it.debug_records().count()).sum();
        let mut traced = Vec::new();
        for member in self.members_after(block, after) {
            traced.push(member);
            if member == last {
                return Some(Stretch { block, after, traced, actual });
            } else if traced.len() > 4 * reach + 2 * records {
                return None;
            }
        }
        (last == NIL).then_some(Stretch { block, after, traced, actual })
    }

    fn scan_stretch(&mut self, stretch: Stretch, function: Id, missing: &mut Missing) {
        let Stretch { block, after, mut traced, actual: instructions } = stretch;
        let (mut actual, mut records) = (Vec::new(), Vec::new());
        for instruction in instructions {
            for record in instruction.debug_records() {
                actual.push(self.record_id(record, function));
                records.push(record);
            }
            actual.push(self.local_id(instruction, function));
        }
        traced.retain(|&id| self.is_in(id, block));
        let mut records = records.into_iter();
        let read = |shadow: &mut Self, member| match shadow.node(member).value {
            Some(instruction) => {
                shadow.read_instruction(member, instruction, shadow.hooks.cause_of_edit(member))
            }
            None => records.next().is_some_and(|record| shadow.read_record(member, record)),
        };
        let gone = self.arrange_after(block, after, traced, &actual, read);
        missing.extend(gone.into_iter().map(|id| (id, self.node(id).place.slot)));
    }

    /// Within a pass, a value that is out of its list is usually about to be deleted or put back.
    fn erase_missing(&mut self, missing: Missing, erases_values: bool) {
        for (id, slot) in missing {
            let node = self.get(id).filter(|node| node.place.slot == slot);
            if node.is_some_and(|node| erases_values || node.kind == Kind::DebugRecord) {
                self.erase(id, Cause::Inferred);
            }
        }
    }
}
