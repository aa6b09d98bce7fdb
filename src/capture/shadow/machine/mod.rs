//! The worker's picture of the machine code, which is compared with LLVM's after each pass.
//!
//! - `blocks` compares a function and its blocks, and `lines` what they hold;
//! - `fates` sums up what was heard during the pass, and `text` makes the templates.

mod blocks;
mod fates;
mod lines;
mod text;

use rustc_hash::FxHashMap;

use super::Shadow;
use crate::llvm::Value;
use crate::llvm::machine::{self, MachineBlock, MachineFunction, MachineInstruction};
use crate::protocol::Event;
use crate::trace::{Id, Kind, RemarkKind, SlotId, TextId, wire};
use fates::Fates;

#[derive(Default)]
pub struct Machines {
    is_readable: bool,
    has_proved_layout: bool,
    /// By their IR functions, for as long as LLVM has them.
    functions: FxHashMap<Id, Function>,
    last_slot: Option<SlotId>,
    numbering: text::Numbering,
}

/// A machine function as the trace has it.
struct Function {
    id: Id,
    /// The hashes of its heading as LLVM prints it, and as the trace has it. It is new while `None`.
    heading: Option<(u64, u64)>,
    blocks: Vec<Block>,
    by_number: FxHashMap<usize, Id>,
    /// The hashes of what LLVM's print of a block, and of a line that names the frame, depends on.
    salts: (u64, u64),
}

struct Block {
    object: MachineBlock,
    ir_block: Option<Value>,
    id: Id,
    slot: Option<SlotId>,
    number: usize,
    digest: u64,
    text: u64,
    lines: Vec<Line>,
}

#[derive(Clone, Copy)]
struct Line {
    object: MachineInstruction,
    id: Id,
    slot: Option<SlotId>,
    digest: u64,
    signature: u64,
    text: u64,
    is_debug: bool,
    upkeep: text::Upkeep,
}

impl Machines {
    pub fn has(&self, function: Id) -> bool {
        self.functions.contains_key(&function)
    }
}

impl Shadow {
    pub(super) fn begin_machine_code(&mut self) {
        match machine::install() {
            Ok(()) => self.machines.is_readable = true,
            Err(reason) => self.give_up_machine_code(&format!("{reason:#}")),
        }
    }

    pub(super) fn end_machine_code(&mut self) {
        self.machines.is_readable = false;
        self.module.forget_machine_code();
    }

    fn give_up_machine_code(&mut self, reason: &str) {
        self.machines.is_readable = false;
        machine::watch(false, self.module, None);
        let message = self.intern(&format!("irstep does not record the machine code: {reason}"));
        let (name, function, block) = (TextId::default(), None, None);
        let remark = wire::Remark { kind: RemarkKind::Warning, name, message, function, block };
        self.send(Event::Remark(remark));
    }

    /// A pass is about to run on `function`, or on the module.
    pub(super) fn watch_machine_code(&mut self, function: Option<Id>) {
        if self.machines.is_readable {
            let value = function.and_then(|id| self.get(id)?.value);
            let is_wanted = function.is_none_or(|function| self.is_kept(function));
            machine::watch(is_wanted, self.module, value);
        }
    }

    /// Reports what the pass on `function`, or on the module, did to machine code.
    pub(super) fn compare_machine_code(&mut self, function: Option<Id>) {
        if !self.machines.is_readable {
            return;
        }
        let fates = Fates::of(machine::take_heard());
        match function {
            Some(function) => self.compare_machine_function(function, &fates),
            None => {
                let all: Vec<Id> = self.members(Id::FUNCTIONS).collect();
                all.into_iter().for_each(|it| self.compare_machine_function(it, &fates));
            }
        }
    }

    fn compare_machine_function(&mut self, function: Id, fates: &Fates) {
        let known = self.machines.functions.remove(&function);
        let Some((value, object)) = self.readable_machine_function(function) else { return };
        // An analysis may ask for the function before selection has put anything in it.
        if known.is_none() && object.blocks().next().is_none() {
            return;
        }
        let mut known = known.unwrap_or_else(|| Function {
            id: self.declare(Kind::Function, function, None),
            heading: None,
            blocks: Vec::new(),
            by_number: FxHashMap::default(),
            salts: (0, 0),
        });
        blocks::Comparison::new(self, (function, value), object, fates).run(&mut known);
        self.expect_machine_code(known.id, object);
        self.machines.functions.insert(function, known);
    }

    fn readable_machine_function(&mut self, function: Id) -> Option<(Value, MachineFunction)> {
        let is_wanted = self.machines.is_readable && self.is_kept(function);
        let value = self.get(function).filter(|_| is_wanted)?.value?;
        let object = self.module.machine_function(value)?;
        if !std::mem::replace(&mut self.machines.has_proved_layout, true)
            && !object.is_as_expected(value)
        {
            self.give_up_machine_code("this LLVM does not lay it out as irstep expects");
            return None;
        }
        Some((value, object))
    }
}
