//! Compares a machine function's heading and blocks with the trace's, and reports all that differs.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::fates::{Fates, Witness};
use super::text::{Text, Writer};
use super::{Block, Function};
use crate::capture::shadow::Shadow;
use crate::ir::machine::frame_of;
use crate::llvm::Value;
use crate::llvm::machine::MachineFunction;
use crate::protocol::Event;
use crate::trace::subsequence::longest_increasing;
use crate::trace::wire::{self, Content, Edit, Slot};
use crate::trace::{Id, Kind, SlotId, TextId};

pub struct Comparison<'a> {
    pub(super) writer: Writer<'a>,
    pub(super) object: MachineFunction,
    pub(super) fates: &'a Fates,
    /// A block has taken another's address, so a text may differ where the memory does not.
    pub(super) is_stale: bool,
    changes: Vec<(Id, Edit, Witness)>,
}

impl<'a> Comparison<'a> {
    pub fn new(
        shadow: &'a mut Shadow,
        function: (Id, Value),
        object: MachineFunction,
        fates: &'a Fates,
    ) -> Self {
        let writer = Writer { shadow, function };
        Comparison { writer, object, fates, is_stale: false, changes: Vec::new() }
    }

    pub(super) fn run(mut self, known: &mut Function) {
        let is_selection = known.blocks.is_empty();
        let (mut gone, first_new) = self.match_blocks(known);
        let old_salts = known.salts;
        self.compare_heading(known);
        for index in 0..known.blocks.len() {
            let is_stale = self.is_stale || known.salts.0 != old_salts.0;
            self.compare_block(&mut known.blocks[index], &known.by_number, first_new, is_stale);
        }
        self.compare_lines(known, &mut gone, known.salts.1 != old_salts.1, is_selection);
        gone.iter().for_each(|block| self.change(block.id, Edit::Erase, None));
        if !is_selection {
            self.changes.sort_by_key(|(.., witness)| witness.map_or(usize::MAX, |(time, _)| time));
        }
        let shadow = self.writer.shadow;
        shadow.change_count += self.changes.len();
        for (entity, edit, witness) in self.changes {
            let stack = witness.and_then(|(_, stack)| shadow.heard_stack(stack));
            let observed = witness.is_some();
            shadow.send(Event::Change(wire::Change {
                entity,
                edit,
                observed,
                stack,
                noise: false,
            }));
        }
    }

    pub(super) fn change(&mut self, id: Id, edit: Edit, witness: Witness) {
        self.changes.push((id, edit, witness));
    }

    pub(super) fn define(&mut self, id: Id, name: TextId, text: Text) {
        let (template, operands) = (self.writer.store(text.template), text.operands);
        self.writer.shadow.send(Event::Define(id, Content { name, template, operands }));
    }

    pub(super) fn modify(&mut self, id: Id, text: Text, witness: Witness) {
        let template = self.writer.store(text.template);
        self.change(id, Edit::Modify(template, text.operands), witness);
    }

    /// Inserts or moves what has the slot `own`.
    pub(super) fn place(&mut self, own: &mut Option<SlotId>, slot: Slot, witness: Witness) {
        let new = self.writer.shadow.new_slot(slot);
        let edit = if own.replace(new).is_some() { Edit::Move(new) } else { Edit::Insert(new) };
        self.change(slot.entity, edit, witness);
    }

    /// Puts the blocks in LLVM's order. Returns those that are gone, and the first id of a new one.
    fn match_blocks(&mut self, known: &mut Function) -> (Vec<Block>, Id) {
        let first_new = self.writer.shadow.nodes.next_id();
        let traced = known.blocks.iter().map(|it| (it.object, it.ir_block, it.number));
        if traced.eq(self.object.blocks().map(|it| (it, it.ir_block(), it.number()))) {
            return (Vec::new(), first_new);
        }
        let mut old: Vec<Option<Block>> = known.blocks.drain(..).map(Some).collect();
        let positions: FxHashMap<_, u32> =
            old.iter().flatten().map(|it| it.object).zip(0..).collect();
        let mut kept = Vec::new();
        for object in self.object.blocks() {
            let position = positions.get(&object).copied();
            let is_same = |it: &mut Block| it.ir_block == object.ir_block();
            let same = position.and_then(|at| old[at as usize].take_if(is_same));
            self.is_stale |= position.is_some() && same.is_none();
            kept.extend(position.filter(|_| same.is_some()));
            known.blocks.push(same.unwrap_or_else(|| {
                let (shadow, ir_block) = (&mut *self.writer.shadow, object.ir_block());
                let id =
                    shadow.declare(Kind::Block, known.id, ir_block.and_then(|it| shadow.known(it)));
                let (number, lines) = (object.number(), Vec::new());
                Block { object, ir_block, id, slot: None, number, digest: 0, text: 0, lines }
            }));
        }
        let (mut is_steady, mut after) = (longest_increasing(&kept).into_iter(), None);
        for block in &mut known.blocks {
            if block.slot.is_none() || is_steady.next() == Some(false) {
                self.place(
                    &mut block.slot,
                    Slot { entity: block.id, parent: known.id, after },
                    None,
                );
            }
            after = block.slot;
            if std::mem::replace(&mut block.number, block.object.number()) != block.number {
                let name = self.name_of(block);
                self.change(block.id, Edit::Rename(name), None);
            }
        }
        known.by_number = known.blocks.iter().map(|block| (block.number, block.id)).collect();
        (old.into_iter().flatten().collect(), first_new)
    }

    fn name_of(&mut self, block: &Block) -> TextId {
        self.writer.shadow.intern(&format!("bb.{}", block.number))
    }

    fn compare_heading(&mut self, known: &mut Function) {
        let printed = self.object.heading();
        let hash = FxBuildHasher.hash_one(&printed);
        if self.changes.is_empty() && known.heading.is_some_and(|(old, _)| old == hash) {
            return;
        }
        let properties = printed.lines().next().unwrap_or_default();
        let frame: Vec<&str> = frame_of(&printed).collect();
        known.salts = (properties.contains("TracksLiveness").into(), FxBuildHasher.hash_one(frame));
        let text = self.writer.with_holes(&printed, &known.by_number);
        match known.heading.replace((hash, text.hash())) {
            Some((_, old)) if old == text.hash() => {}
            Some(_) => self.modify(known.id, text, None),
            None => {
                let shadow = &mut *self.writer.shadow;
                let (name, mut last) = (shadow.node(self.writer.function.0).content.name, None);
                let after = shadow.machines.last_slot;
                self.define(known.id, name, text);
                self.place(
                    &mut last,
                    Slot { entity: known.id, parent: Id::MACHINE_FUNCTIONS, after },
                    None,
                );
                self.writer.shadow.machines.last_slot = last;
            }
        }
    }

    fn compare_block(
        &mut self,
        block: &mut Block,
        by_number: &FxHashMap<usize, Id>,
        first_new: Id,
        is_stale: bool,
    ) {
        let (digest, is_new) = (block.object.digest(), block.id >= first_new);
        if std::mem::replace(&mut block.digest, digest) == digest && !is_stale && !is_new {
            return;
        }
        let text = self.writer.heading(block.object, by_number);
        let old = std::mem::replace(&mut block.text, text.hash());
        if is_new {
            let name = self.name_of(block);
            self.define(block.id, name, text);
        } else if old != block.text {
            self.modify(block.id, text, None);
        }
    }
}
