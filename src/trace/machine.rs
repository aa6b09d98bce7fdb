//! Machine code in a trace. Selection gives a function a machine function beside its IR, which stays.
//!
//! Its blocks and lines are entities of the usual kinds, and their templates are LLVM's own print.
//! Registers are text, which `ir::machine` reads. Blocks, metadata and unnamed IR values are operands.

use super::{Id, Kind, NONE, Rewrite, Trace, View, present};
use crate::ir::machine::Line;

impl Trace {
    /// Whether `id` is a machine function, or belongs to one.
    pub fn is_machine(&self, id: Id) -> bool {
        self.function_of(id).is_some_and(|it| self.entities[it.index()].function != NONE)
    }

    pub fn is_machine_block(&self, id: Id) -> bool {
        self.kind(id) == Kind::Block && self.is_machine(id)
    }

    /// The IR function that a machine function was selected from. An IR function is its own.
    pub fn ir_function(&self, function: Id) -> Id {
        present(self.entities[function.index()].function).map_or(function, Id)
    }

    /// What selection makes of `function`, at any moment. A machine function is its own.
    pub fn machine_function(&self, function: Id) -> Option<Id> {
        self.machine_functions.get(&self.ir_function(function)).copied()
    }

    /// Whether `rewrite` changes machine code. A machine pass may also edit the IR, in other steps.
    pub fn is_machine_step(&self, rewrite: &Rewrite) -> bool {
        rewrite.function.is_some_and(|function| self.is_machine(function))
    }

    /// Whether `rewrite` is a step of instruction selection, or a part of one.
    pub fn is_selection(&self, rewrite: &Rewrite) -> bool {
        let Some(function) = rewrite.function.filter(|&it| self.is_machine(it)) else {
            return false;
        };
        let start = self.at(self.runs[rewrite.run].before);
        rewrite.noise.is_none() && start.children(function).next().is_none()
    }
}

impl<'a> View<'a> {
    /// The machine instruction `id`, with a hole for each of its entity's operands.
    pub fn machine_line(self, id: Id) -> Line<'a> {
        Line::parse(self.template(id))
    }

    /// The machine blocks that `id` names: a block's successors, or a branch's targets.
    pub fn machine_blocks_in(self, id: Id) -> impl Iterator<Item = Id> + use<'a> {
        self.content(id).operands.iter().copied().filter(move |&it| self.trace.is_machine_block(it))
    }

    /// As `llc -print-after-all` prints it, without the comments.
    pub fn print_machine(self, function: Id) -> String {
        let mut out = self.line(function) + "\n";
        for block in self.children(function) {
            out.extend(["\n", &self.line(block), "\n"]);
            self.children(block).for_each(|line| out.extend(["  ", &self.line(line), "\n"]));
        }
        out
    }
}
