//! Looks at instructions, blocks and whole function bodies.

use rustc_hash::FxHashSet;

use super::fingerprint::{self, STALE};
use super::template::Hole;
use super::{Cause, NIL, Operands, Shadow};
use crate::llvm::{Class, Hint, Value};
use crate::trace::wire::Content;
use crate::trace::{Id, Kind, TextId};

/// Each member that a scan missed, with its parent. It may turn up elsewhere before the scan ends.
#[derive(Default)]
struct Missing(Vec<(Id, Id)>);

impl Shadow {
    /// The function that `value` lies in, if that is in the module and its steps are kept.
    pub(super) fn home(&mut self, value: Value) -> Option<Id> {
        let function = value.function().filter(|&function| self.module.holds(function))?;
        let id = self.global_id(function);
        if !self.is_placed(id) {
            self.look_at_global(id, Cause::Inferred);
        }
        (self.is_placed(id) && self.is_kept(id)).then_some(id)
    }

    /// The id of an argument, block or instruction of `function`. An entity belongs to one function
    /// for life, so a value that has come from another gets a new one.
    pub(super) fn local_id(&mut self, value: Value, function: Id) -> Id {
        let origin = self.known(value);
        if let Some(id) = origin {
            if self.node(id).function == function {
                return id;
            }
            self.erase(id, Cause::Inferred);
            self.make_users_stale(id);
            self.forget(id);
        }
        let kind = match value.class() {
            Class::Argument => Kind::Argument,
            Class::Block => Kind::Block,
            _ => Kind::Instruction,
        };
        let id = self.adopt(value, kind, function, origin);
        if self.has_started || !self.is_kept(function) {
            self.unplaced.push(id);
        }
        id
    }

    /// The id of an operand of something in `function`. `None` means to try again later: a clone
    /// refers to the function that it came from until it is remapped.
    pub(super) fn operand_id(&mut self, value: Value, function: Id) -> Option<Id> {
        match value.class() {
            Class::Argument | Class::Block | Class::Instruction => {
                let home = value.function().map(|home| self.global_id(home));
                let owner =
                    home.or(self.known(value).map(|id| self.node(id).function)).unwrap_or(function);
                let owner = if self.get(owner).is_some() { owner } else { function };
                (owner == function || function == NIL || self.is_settled)
                    .then(|| self.local_id(value, owner))
            }
            Class::Global(_) => Some(self.global_id(value)),
            Class::Metadata => self.metadata_operand(value.wrapped_metadata()?, function),
            Class::Analysis => None,
            _ => Some(self.constant_id(value)),
        }
    }

    pub(super) fn make_users_stale(&mut self, id: Id) -> Vec<Id> {
        let mut users = self.node(id).users.to_vec();
        users
            .retain(|&user| self.get(user).is_some_and(|user| user.content.operands.contains(&id)));
        users.iter().for_each(|&user| self.set_fingerprint(user, STALE));
        users
    }

    /// Reports what has changed about one instruction, and returns its id if it is in the trace.
    pub(super) fn look_at_instruction(&mut self, instruction: Value, cause: Cause) -> Option<Id> {
        let function = self.home(instruction)?;
        let block = self.look_at_block(instruction.parent()?, function);
        let id = self.local_id(instruction, function);
        if !self.read_instruction(id, instruction, cause) && !self.is_placed(id) {
            return None;
        }
        let previous = self.known_before(instruction, |earlier| self.is_placed(earlier));
        let mut anchor = previous.unwrap_or(NIL);
        let mut is_plain = previous.is_none_or(|previous| self.is_in(previous, block));
        for record in instruction.debug_records() {
            match self.known_record(record, function).filter(|&record| {
                self.is_in(record, block) && self.node(record).place.previous == anchor
            }) {
                Some(record) => anchor = record,
                None => is_plain = false,
            }
        }
        if is_plain && !self.is_placed(id) {
            self.place(id, block, anchor);
        } else if !(is_plain && self.is_in(id, block) && self.node(id).place.previous == anchor) {
            self.scan_blocks_near(id, block, function);
        }
        Some(id).filter(|&id| self.is_placed(id))
    }

    /// Looks at what an instruction says, but not at where it is.
    pub(super) fn reread(&mut self, id: Id) {
        if let Some(instruction) =
            self.get(id).filter(|node| node.place.slot.is_some()).and_then(|node| node.value)
            && instruction.function().is_some_and(|function| {
                Some(function) == self.get(self.node(id).function).and_then(|node| node.value)
            })
        {
            self.read_instruction(id, instruction, Cause::Inferred);
        }
    }

    /// Puts a block in its function, if it is new there.
    pub(super) fn look_at_block(&mut self, block: Value, function: Id) -> Id {
        let id = self.local_id(block, function);
        if !self.is_placed(id) {
            self.read_name(id, block);
            let previous = self.known_before(block, |earlier| self.is_in(earlier, function));
            self.place(id, function, previous.unwrap_or(NIL));
        }
        id
    }

    /// All that a block or an argument has is its name.
    pub(super) fn read_name(&mut self, id: Id, value: Value) {
        let now = fingerprint::of_label(value);
        if !self.is_current(id, value, now) {
            let (name, is_final) = self.name_of(id, value);
            self.update(id, Content { name, ..Content::default() }, Cause::Inferred);
            let node = self.node_mut(id);
            node.has_history |= node.kind == Kind::Argument;
            self.set_fingerprint(id, if is_final { now } else { STALE });
        }
    }

    /// Returns whether the trace now has the instruction as it is.
    fn read_instruction(&mut self, id: Id, instruction: Value, cause: Cause) -> bool {
        let now = fingerprint::of_instruction(instruction, self.tables, &mut Hint::default());
        if self.is_current(id, instruction, now) {
            return true;
        }
        let Some((template, operands)) = self.instruction_text(instruction, self.node(id).function)
        else {
            self.set_fingerprint(id, STALE);
            return false;
        };
        let (name, is_final) = self.name_of(id, instruction);
        self.update(id, Content { name, template, operands }, cause);
        self.set_fingerprint(id, if is_final { now } else { STALE });
        true
    }

    fn instruction_text(&mut self, instruction: Value, function: Id) -> Option<(TextId, Operands)> {
        if let Some(text) = self.wide_text(instruction, function) {
            return text;
        }
        let values: smallvec::SmallVec<[Value; 8]> =
            instruction.operands().chain(instruction.incoming_blocks()).collect::<Option<_>>()?;
        let shape = self.shape_of(instruction);
        let mut operands = Operands::new();
        for hole in &shape.holes {
            operands.push(match *hole {
                Hole::Operand(index) => self.operand_id(*values.get(index)?, function)?,
                Hole::Fixed(id) => id,
            });
        }
        let kinds = self.attachments(instruction, &mut operands)?;
        Some((self.with_attachments(&shape, kinds), operands))
    }

    /// Scans the block that `id` is in now and the one it was in, and any that their lines went to.
    fn scan_blocks_near(&mut self, id: Id, block: Id, function: Id) {
        let old_block = Some(self.node(id).place.parent).filter(|&old| old != NIL && old != block);
        self.scan_blocks(old_block.into_iter().chain([block]).collect(), function);
    }

    pub(super) fn scan_blocks(&mut self, mut pending: Vec<Id>, function: Id) {
        let mut missing = Missing::default();
        let mut seen: FxHashSet<Id> = pending.iter().copied().collect();
        while let Some(block) = pending.pop() {
            let Some(value) = self.get(block).and_then(|node| node.value) else { continue };
            if self.home(value) != Some(function) || self.look_at_block(value, function) != block {
                continue;
            }
            let known = missing.0.len();
            self.scan_block(block, value, function, &mut missing);
            for index in known..missing.0.len() {
                let moved = self.get(missing.0[index].0).and_then(|node| node.value);
                if let Some(target) = moved
                    .filter(|&moved| self.home(moved) == Some(function))
                    .and_then(Value::parent)
                {
                    pending.extend(
                        Some(self.local_id(target, function)).filter(|&target| seen.insert(target)),
                    );
                }
            }
        }
        self.erase_missing(missing);
    }

    /// Reports every difference in a function's body.
    pub(super) fn scan_body(&mut self, function: Id) {
        let Some(value) = self.get(function).and_then(|node| node.value) else { return };
        if !self.is_placed(function) || !self.is_kept(function) {
            return;
        }
        self.read_arguments(function, value);
        if self.node(function).place.first == NIL {
            self.label_in_order(value, function);
        }
        let mut missing = Missing::default();
        let digests = self.body_mut(function).map(|body| std::mem::take(&mut body.digests));
        let mut digests = digests.unwrap_or_default();
        if !self.digests_cover(&digests, function, value) {
            self.order_blocks(function, value, &mut missing);
            digests = self.reorder_digests(digests, function);
        }
        let (mut size, mut index) = (0, 0);
        for block in value.blocks() {
            // Those that are skipped are missing.
            let Some(skipped) = digests[index..].iter().position(|digest| digest.is_of(block))
            else {
                continue;
            };
            index += skipped;
            let id = digests[index].id;
            if !self.is_unchanged(block, &mut digests[index..]) && self.get(id).is_some() {
                self.read_name(id, block);
                self.scan_block(id, block, function, &mut missing);
                digests[index] = self.digest(id);
            }
            size += digests[index].size;
        }
        self.erase_missing(missing);
        if let Some(body) = self.body_mut(function) {
            (body.size, body.digests) = (size, digests);
        }
    }

    fn order_blocks(&mut self, function: Id, value: Value, missing: &mut Missing) {
        let known = self.members(function).map(|block| self.node(block).value);
        if known.eq(value.blocks().map(Some)) {
            return;
        }
        let actual: Vec<Id> = value.blocks().map(|block| self.local_id(block, function)).collect();
        self.arrange(function, &actual, |shadow, id| {
            shadow.node(id).value.inspect(|&block| shadow.read_name(id, block)).is_some()
        });
        let gone = self.missing_members(function, &actual);
        missing.0.extend(gone.into_iter().map(|block| (block, function)));
    }

    /// A declaration's have no names, and are left out.
    pub(super) fn read_arguments(&mut self, id: Id, function: Value) -> Operands {
        let mut arguments = Operands::new();
        for argument in function.blocks().take(1).flat_map(|_| function.arguments()) {
            let argument_id = self.local_id(argument, id);
            self.read_name(argument_id, argument);
            arguments.push(argument_id);
        }
        arguments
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
        if is_in_order && next == NIL {
            return;
        }
        let (mut actual, mut records) = (Vec::new(), Vec::new());
        for instruction in block.instructions() {
            for record in instruction.debug_records() {
                actual.push(self.record_id(record, function));
                records.push(record);
            }
            actual.push(self.local_id(instruction, function));
        }
        let mut records = records.into_iter();
        self.arrange(id, &actual, |shadow, member| match shadow.node(member).value {
            Some(instruction) => {
                shadow.read_instruction(member, instruction, shadow.hooks.cause_of_edit(member))
            }
            None => records.next().is_some_and(|record| shadow.read_record(member, record)),
        });
        missing.0.extend(self.missing_members(id, &actual).into_iter().map(|member| (member, id)));
    }

    /// Within a pass, a value that is out of its list is usually about to be deleted or put back.
    fn erase_missing(&mut self, missing: Missing) {
        for (id, parent) in missing.0 {
            if self.is_in(id, parent)
                && (self.is_settled || self.node(id).kind == Kind::DebugRecord)
            {
                self.erase(id, Cause::Inferred);
            }
        }
    }
}
