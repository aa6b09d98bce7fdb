//! Tells quickly which lines of a function differ from the trace.
//!
//! Each function has a flat list of its blocks and instructions, with a stamp of how LLVM held
//! each when the trace last agreed. A stamp covers a line's links, so it also changes when a
//! neighbour comes or goes. Going through the list follows no pointer from line to line, so the
//! next lines are already on their way from memory.

use super::fingerprint::{self, STALE, Stamp};
use super::{NIL, Node, Shadow};
use crate::llvm::{Hint, SideTables, Value, prefetch};
use crate::trace::{Id, Kind};

/// It lasts while its value is live and placed.
pub struct Line {
    value: Value,
    stamp: Stamp,
    id: Id,
    attachments: Hint,
    name: u32,
    name_bucket: Hint,
}

/// How many lines ahead each stage of prefetching works.
const VALUES_AHEAD: usize = 12;
const NAMES_AHEAD: usize = 5;

impl Shadow {
    /// Starts to watch a block or an instruction that has just been placed.
    pub(super) fn watch(&mut self, id: Id) {
        let &Node { value: Some(value), function, line: None, .. } = self.node(id) else { return };
        let Some(body) = self.body_mut(function) else { return };
        let (stamp, hint) = (Stamp::STALE, Hint::default());
        body.lines.push(Line { value, stamp, id, attachments: hint, name: 0, name_bucket: hint });
        let index = body.lines.len() as u32 - 1;
        self.node_mut(id).line = Some(index);
    }

    pub(super) fn unwatch(&mut self, id: Id) {
        let node = self.node_mut(id);
        let (function, Some(index)) = (node.function, node.line.take()) else { return };
        let Some(body) = self.body_mut(function) else { return };
        body.lines.swap_remove(index as usize);
        if let Some(last) = body.lines.get(index as usize).map(|line| line.id) {
            self.node_mut(last).line = Some(index);
        }
    }

    /// Notes that the trace has changed at `id`. LLVM may yet return to what the stamp says.
    pub(super) fn outdate(&mut self, id: Id) {
        let Some(node) = self.get(id) else { return };
        // A debug record has no line, so its block is compared.
        let (function, line, block) = (node.function, node.line, node.place.parent);
        let is_record = node.kind == Kind::DebugRecord && block != NIL;
        if let Some(index) = line
            && let Some(body) = self.body_mut(function)
        {
            body.lines[index as usize].stamp = Stamp::STALE;
        } else if is_record {
            self.set_fingerprint(block, STALE);
        }
    }

    /// The number of blocks and instructions in `function`.
    pub(super) fn size(&self, function: Id) -> usize {
        self.get(function).and_then(|node| node.body.as_ref()).map_or(0, |body| body.lines.len())
    }

    /// The blocks and instructions of `function` that LLVM does not hold as the trace does.
    pub(super) fn differing_lines(&mut self, function: Id) -> Vec<Id> {
        let (tables, is_glancing) = (self.tables, self.is_glancing);
        let Some(body) = self.body_mut(function) else { return Vec::new() };
        let mut lines = std::mem::take(&mut body.lines);
        let doubts = match is_glancing {
            true => doubts::<false>(&mut lines, tables),
            false => doubts::<true>(&mut lines, tables),
        };
        let mut differing = Vec::new();
        for index in doubts {
            let line = &mut lines[index];
            if self.is_as_traced(line.id) {
                line.stamp = Stamp::of(line.value, tables);
                line.name = self.node(line.id).name_fingerprint as u32;
            } else {
                differing.push(line.id);
            }
        }
        self.body_mut(function)
            .into_iter()
            .for_each(|body| body.lines = std::mem::take(&mut lines));
        differing
    }

    /// Whether LLVM holds a block or an instruction as the trace does, between the same neighbours.
    pub(super) fn is_as_traced(&self, id: Id) -> bool {
        let node = self.node(id);
        let Some(value) = node.value.filter(|_| node.line.is_some()) else { return false };
        let address = |id: Id| (id != NIL).then(|| self.node(id).address);
        let is_at = |id: Id, value: Option<Value>| address(id) == value.map(Value::address);
        if node.fingerprint == STALE || !is_at(node.place.parent, value.parent()) {
            return false;
        }
        let is_same = match node.kind {
            Kind::Block => {
                node.fingerprint == fingerprint::of_label(value)
                    && node.place.first != NIL
                    && is_at(node.place.previous, value.previous())
                    && is_at(node.place.next, value.next_block())
            }
            _ => {
                let previous = self.past_records(node.place.previous, |node| node.place.previous);
                let next = self.past_records(node.place.next, |node| node.place.next);
                is_at(previous, value.previous())
                    && is_at(next, value.next_instruction())
                    && (next != NIL || node.place.next == NIL)
                    && node.fingerprint == fingerprint::of_instruction(value, self.tables)
                    && self.has_records_as_traced(id, value, previous)
            }
        };
        let name = || self.tables.hash_name(value, &mut Hint::default(), fingerprint::of_name);
        is_same && (self.is_glancing || node.name_fingerprint == name())
    }

    /// The first that is no debug record, going from `id` by `step`.
    pub(super) fn past_records(&self, mut id: Id, step: impl Fn(&Node) -> Id) -> Id {
        while id != NIL && self.node(id).kind == Kind::DebugRecord {
            id = step(self.node(id));
        }
        id
    }

    fn has_records_as_traced(&self, id: Id, instruction: Value, previous: Id) -> bool {
        let mut traced = self.members_after(self.node(id).place.parent, previous);
        let are_same = instruction.debug_records().all(|record| {
            traced.next().is_some_and(|traced| self.is_record_as_traced(traced, record))
        });
        are_same && traced.next() == Some(id)
    }
}

/// The places of the lines whose stamp or name is not what it was.
fn doubts<const WITH_NAMES: bool>(lines: &mut [Line], tables: SideTables) -> Vec<usize> {
    const CACHE_LINE: usize = 64;
    let mut doubts = Vec::new();
    for index in 0..lines.len() {
        if let Some(ahead) = lines.get(index + VALUES_AHEAD) {
            // Operands lie before an instruction.
            let start = ahead.value.address() - CACHE_LINE;
            (0..3).for_each(|index| prefetch(start + index * CACHE_LINE));
            tables.prefetch_attachments(ahead.attachments);
            if WITH_NAMES {
                tables.prefetch_name_bucket(ahead.name_bucket);
                tables.prefetch_name(lines[index + NAMES_AHEAD].name_bucket);
            }
        }
        let Line { value, stamp, attachments, name, name_bucket, .. } = &mut lines[index];
        if !stamp.holds_for(*value, tables, attachments)
            || WITH_NAMES
                && tables.hash_name(*value, name_bucket, fingerprint::of_name) as u32 != *name
        {
            doubts.push(index);
        }
    }
    doubts
}
