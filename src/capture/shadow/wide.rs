//! Reads and reports wide instructions, so that one more input or case costs no print and little room.

use rustc_hash::FxHashMap;

use super::{Operands, Shadow};
use crate::llvm::Value;
use crate::protocol::Event;
use crate::trace::wire::{List, Repetition};
use crate::trace::{HOLE, Id, ListId, TextId};

/// An instruction with this many operands is wide.
pub const WIDE: usize = 64;

#[derive(Default)]
pub struct Cache {
    /// What a phi prints before its first input.
    pub phi_heads: FxHashMap<[usize; 3], String>,
    repetitions: FxHashMap<Repetition, TextId>,
    /// The operands that each instruction has now, unless another list is based on them.
    lists: FxHashMap<Id, ListId>,
    list_count: u32,
    /// The instruction that got the latest list. LLVM often adds a case by making a new switch.
    latest: Option<Id>,
}

impl Shadow {
    /// The template and the operands of a wide phi or switch. The outer `None` is for any other
    /// instruction, and the inner one means to try again later.
    pub(super) fn wide_text(
        &mut self,
        instruction: Value,
        function: Id,
    ) -> Option<Option<(TextId, Operands)>> {
        if instruction.operands().len() < WIDE / 2 {
            return None;
        }
        if let Some(values) = instruction.switch_operands() {
            return Some(self.switch_text(instruction, &values, function));
        }
        let key = instruction.describe_phi()?;
        Some(self.phi_text(instruction, key, function))
    }

    fn phi_text(
        &mut self,
        phi: Value,
        key: [usize; 3],
        function: Id,
    ) -> Option<(TextId, Operands)> {
        let mut values = Vec::with_capacity(2 * phi.operands().len());
        phi.operands()
            .zip(phi.incoming_blocks())
            .for_each(|(value, block)| values.extend([value, block]));
        let mut operands = self.operand_ids(phi, &values, function)?;
        let input = format!("[ {HOLE}, {HOLE} ]");
        if !self.spelling.wide.phi_heads.contains_key(&key) {
            let head = self.shape_of(phi).template.split_once(&input)?.0.to_owned();
            self.spelling.wide.phi_heads.insert(key, head);
        }
        let head = self.spelling.wide.phi_heads[&key].clone() + &input;
        let tail = self.tail(phi, &mut operands)?;
        Some((
            self.repetition([&head, &format!(", {input}"), &tail], values.len() / 2 - 1),
            operands,
        ))
    }

    /// The value of each case is an operand here, whether or not it is one to LLVM.
    fn switch_text(
        &mut self,
        switch: Value,
        values: &[Option<Value>],
        function: Id,
    ) -> Option<(TextId, Operands)> {
        let mut operands = self.operand_ids(switch, values, function)?;
        let case = format!(" {} {HOLE}, label {HOLE}", self.type_text(values[0]?.ty()));
        let tail = format!(" ]{}", self.tail(switch, &mut operands)?);
        Some((
            self.repetition([&format!("switch{case} ["), &case, &tail], values.len() / 2 - 1),
            operands,
        ))
    }

    fn tail(&mut self, instruction: Value, operands: &mut Operands) -> Option<String> {
        let kinds = self.attachments(instruction, operands)?;
        Some(self.attachment_text(&kinds, ", "))
    }

    /// Most operands are where they were, counted from one end or the other, which spares a look-up.
    fn operand_ids(
        &mut self,
        instruction: Value,
        values: &[Option<Value>],
        function: Id,
    ) -> Option<Operands> {
        let is_read = |id: &Id| self.get(*id).is_some_and(|node| !node.content.operands.is_empty());
        let model =
            self.known(instruction).filter(is_read).or(self.spelling.wide.latest.filter(is_read));
        let old = model.map(|id| self.node(id).content.operands.to_vec()).unwrap_or_default();
        let shift = old.len().wrapping_sub(values.len());
        let mut operands = Operands::with_capacity(values.len() + 2);
        for (index, &value) in values.iter().enumerate() {
            let is_it = |id: &&Id| {
                self.get(**id).is_some_and(|node| node.value == value && node.function == function)
            };
            let at = |index: usize| old.get(index).filter(is_it).copied();
            let (value, guess) = (value?, at(index).or_else(|| at(index.wrapping_add(shift))));
            operands.push(guess.or_else(|| self.operand_id(value, function))?);
        }
        Some(operands)
    }

    fn repetition(&mut self, pieces: [&str; 3], count: usize) -> TextId {
        let [head, unit, tail] = pieces.map(|piece| self.intern(piece));
        let repetition = Repetition { head, unit, count: count as u32, tail };
        self.spelling.wide.repetitions.get(&repetition).copied().unwrap_or_else(|| {
            let id = self.add_text_event(Event::Repetition(repetition));
            self.spelling.wide.repetitions.insert(repetition, id);
            id
        })
    }

    /// Reports that the operands of `id` go from `old` to `new`, and notes the new uses.
    pub(super) fn report_list(&mut self, id: Id, old: &[Id], new: &[Id]) -> ListId {
        let function = self.node(id).function;
        let own = List { base: self.spelling.wide.lists.remove(&id), ..List::between(old, new) };
        own.inserted.iter().for_each(|&operand| self.note_use(operand, id, function));
        let list = match own.base {
            Some(base) if own.splices.is_empty() => base,
            Some(_) => self.send_list(own),
            None => {
                let list = self.inherit(new).unwrap_or_else(|| List::between(&[], new));
                self.send_list(list)
            }
        };
        self.spelling.wide.lists.insert(id, list);
        self.spelling.wide.latest = Some(id);
        list
    }

    /// `id` is no longer wide.
    pub(super) fn drop_list(&mut self, id: Id) {
        self.spelling.wide.lists.remove(&id);
    }

    /// `operands` as a few edits to the latest list, if they are that.
    fn inherit(&mut self, operands: &[Id]) -> Option<List> {
        let latest = self.spelling.wide.latest?;
        let list = List::between(&self.get(latest)?.content.operands, operands);
        let is_short = list.inserted.len() + list.splices.len() < operands.len() / 4;
        let base = is_short.then(|| self.spelling.wide.lists.remove(&latest))??;
        Some(List { base: Some(base), ..list })
    }

    fn send_list(&mut self, list: List) -> ListId {
        self.send(Event::List(list));
        self.spelling.wide.list_count += 1;
        ListId(self.spelling.wide.list_count - 1)
    }
}
