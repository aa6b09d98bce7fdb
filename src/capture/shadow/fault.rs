//! Reports where LLVM was when it failed, and what it had edited by then.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Shadow;
use crate::llvm::Value;
use crate::llvm::fault::Fault;
use crate::protocol::Event;
use crate::trace::Id;

impl Shadow {
    /// Reading IR that is half edited may crash, so what is surest is sent first.
    /// Returns the instructions of the function that the pass works on.
    pub(super) fn report_fault(&mut self, fault: &Fault) -> Option<Vec<Value>> {
        let announced = self.hooks.last_visited.filter(|&id| self.get(id).is_some());
        let instruction = (announced.map(|id| (id, false)))
            .or_else(|| Some((self.most_held_instruction(fault)?, true)));
        self.sender.borrow_mut().send(&Event::Fault { stack: fault.stack.frames(), instruction });
        self.sender.borrow_mut().flush();
        let function = self.current_function();
        let body = function.and_then(|id| self.get(id)?.value);
        if body.is_some_and(|body| linked_lines(body).is_none()) {
            return None;
        }
        self.catch_up();
        self.sender.borrow_mut().flush();
        match function {
            Some(function) => self.scan_function(function),
            None => self.scan_module(),
        }
        self.look_at_new_globals();
        self.announce_unplaced();
        self.sender.borrow_mut().flush();
        Some(body.into_iter().flat_map(Value::blocks).flat_map(Value::instructions).collect())
    }

    /// In the middle of a move, a line is in no list, or its links and its block disagree.
    pub(super) fn is_between_moves(&self, function: Id) -> bool {
        let lines = self.get(function).and_then(|node| linked_lines(node.value?));
        lines.is_some_and(|lines| lines >= self.size(function))
    }

    /// A pass hands the instruction that it works on down its calls, so the most frames hold that
    /// one. Of two that tie, the one that an outer frame holds is the likelier.
    fn most_held_instruction(&self, fault: &Fault) -> Option<Id> {
        let mut holders: FxHashMap<Id, (usize, usize)> = FxHashMap::default();
        for (depth, registers) in fault.registers.iter().enumerate() {
            let held = registers.iter().filter_map(|&word| self.instruction_at(word));
            for id in held.filter(|&id| self.is_placed(id)).collect::<FxHashSet<Id>>() {
                let (count, outermost) = holders.entry(id).or_default();
                (*count, *outermost) = (*count + 1, depth);
            }
        }
        holders.into_iter().max_by_key(|&(id, rank)| (rank, id)).map(|(id, _)| id)
    }
}

/// Counts the blocks and instructions, unless a link disagrees with its neighbour or its block.
/// Following such a link would lead out of the function.
fn linked_lines(function: Value) -> Option<usize> {
    let mut lines = 0;
    for block in function.blocks() {
        let mut last = None;
        for line in block.instructions() {
            if line.parent() != Some(block) || line.previous() != last.replace(line) {
                return None;
            }
            lines += 1;
        }
        if block.last_instruction() != last {
            return None;
        }
        lines += 1;
    }
    Some(lines)
}
