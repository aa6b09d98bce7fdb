//! Looks at one instruction, block or argument.

use super::fingerprint::{self, STALE};
use super::template::Hole;
use super::{Cause, NIL, Node, Operands, Shadow};
use crate::llvm::{Class, Value};
use crate::trace::wire::Content;
use crate::trace::{Id, Kind, TextId};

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
                if let Some(id) = self.known(value).filter(|&id| self.is_at_home(id, function)) {
                    return Some(id);
                }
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

    /// Whether both the trace and LLVM have `id` in `function`.
    fn is_at_home(&self, id: Id, function: Id) -> bool {
        let (node, home) = (self.node(id), self.get(function).and_then(|node| node.value));
        node.function == function && home.is_some() && node.value.and_then(Value::function) == home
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
        } else if !(is_plain && self.is_in(id, block) && self.follows(id, anchor)) {
            self.scan_near(id, instruction, function);
        }
        Some(id).filter(|&id| self.is_placed(id))
    }

    /// Whether the trace has `id` just after `anchor`, but for a line that is being deleted.
    fn follows(&self, id: Id, anchor: Id) -> bool {
        let previous = self.node(id).place.previous;
        let is_dying = |node: &Node| node.kind == Kind::Instruction && node.value.is_none();
        previous == anchor
            || is_dying(self.node(previous)) && self.node(previous).place.previous == anchor
    }

    /// Looks at what an instruction says, but not at where it is.
    pub(super) fn reread(&mut self, id: Id) {
        if let Some(instruction) = self
            .get(id)
            .filter(|node| node.kind == Kind::Instruction && node.line.is_some())
            .and_then(|node| node.value)
            && self.is_at_home(id, self.node(id).function)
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
            let (name, is_final) = self.current_name(id, value);
            self.update(id, Content { name, ..Content::default() }, Cause::Inferred);
            let node = self.node_mut(id);
            node.has_history |= node.kind == Kind::Argument;
            self.set_fingerprint(id, if is_final { now } else { STALE });
        }
    }

    /// Returns whether the trace now has the instruction as it is.
    pub(super) fn read_instruction(&mut self, id: Id, instruction: Value, cause: Cause) -> bool {
        let now = fingerprint::of_instruction(instruction, self.tables);
        if self.is_current(id, instruction, now) {
            return true;
        }
        let Some((template, operands)) = self.instruction_text(instruction, self.node(id).function)
        else {
            self.set_fingerprint(id, STALE);
            return false;
        };
        let (name, is_final) = self.current_name(id, instruction);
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
}
