//! Looks at debug records. Nothing tells when one is freed, so a record is reached only through
//! the instruction after it, and is the same record while its address and its variable are.

use super::fingerprint::{self, STALE};
use super::{Cause, Node, Operands, Shadow};
use crate::llvm::{DebugRecord, Metadata, RecordKind};
use crate::trace::wire::Content;
use crate::trace::{HOLE, Id, Kind};

impl Shadow {
    pub(super) fn known_record(&self, record: DebugRecord, function: Id) -> Option<Id> {
        let id = *self.record_ids.get(&key(record))?;
        self.get(id).filter(|node| node.function == function).map(|_| id)
    }

    pub(super) fn record_id(&mut self, record: DebugRecord, function: Id) -> Id {
        self.known_record(record, function).unwrap_or_else(|| {
            let id = self.declare(Kind::DebugRecord, function, None);
            let mut node = Node::new(Kind::DebugRecord, function);
            (node.address, node.subject) = key(record);
            self.nodes.insert(id, node);
            self.record_ids.insert(key(record), id);
            id
        })
    }

    pub(super) fn is_record_as_traced(&self, id: Id, record: DebugRecord) -> bool {
        let node = self.node(id);
        (node.kind, (node.address, node.subject)) == (Kind::DebugRecord, key(record))
            && node.fingerprint == fingerprint::of_record(record)
    }

    /// Reads `record` as `id`, which has its address, unless that is by now something else.
    pub(super) fn reread_record(&mut self, id: Id, record: DebugRecord) -> bool {
        let node = self.node(id);
        let is_same = node.kind == Kind::DebugRecord && node.subject == key(record).1;
        if is_same {
            self.read_record(id, record);
        }
        is_same
    }

    /// Returns whether the trace now has the record as it is.
    pub(super) fn read_record(&mut self, id: Id, record: DebugRecord) -> bool {
        let now = fingerprint::of_record(record);
        if self.node(id).fingerprint == now {
            return true;
        }
        let content = self.record_content(record, self.node(id).function);
        self.set_fingerprint(id, if content.is_some() { now } else { STALE });
        content.map(|content| self.update(id, content, self.hooks.cause_of_edit(id))).is_some()
    }

    fn record_content(&mut self, record: DebugRecord, function: Id) -> Option<Content> {
        let kind = match record.kind() {
            RecordKind::Declare => "declare",
            RecordKind::Value => "value",
            RecordKind::Assign => "assign",
            RecordKind::DeclareValue => "declare_value",
            RecordKind::Label => "label",
        };
        let (mut template, mut operands) = (format!("#dbg_{kind}("), Operands::new());
        for (index, operand) in record.operands().enumerate() {
            if index > 0 {
                template.push_str(", ");
            }
            match operand {
                Some(operand) => {
                    self.write_metadata_operand(operand, function, &mut template, &mut operands)?
                }
                None if self.is_settled => template.push_str("(null)"),
                None => return None,
            }
        }
        debug_assert_eq!(template.matches(HOLE).count(), operands.len());
        Some(Content { template: self.intern(&(template + ")")), operands, ..Content::default() })
    }

    /// Looks at the block that holds a record.
    pub(super) fn look_at_record(&mut self, id: Id) {
        let mut after = std::iter::successors(Some(id), |&id| {
            self.get(id).map(|node| node.place.next).filter(|&next| next != super::NIL)
        });
        let function = self.node(id).function;
        let Some(instruction) = after.find_map(|id| self.get(id)?.value) else {
            return self.scan_end_of(self.node(id).place.parent, function);
        };
        if self.look_at_instruction(instruction, Cause::Inferred).is_some() {
            for record in instruction.debug_records() {
                if let Some(known) = self.known_record(record, function) {
                    self.read_record(known, record);
                }
            }
        }
    }
}

fn key(record: DebugRecord) -> (usize, usize) {
    (record.address(), record.subject().map_or(0, Metadata::address))
}
