//! Counts the ways in which the IR is half built, in constant time for each operand of a change.
//!
//! A fault is a block without exactly one terminator, a block whose phis do not match its
//! predecessors, or a use of something that is not in the function.

use super::facts::{Fact, State};
use crate::ir::Opcode;
use crate::trace::{Id, Kind, View};

/// Lasts from run to run, and must be told of every change to a function that it has read.
#[derive(Default)]
pub struct WellFormedness {
    tallies: Vec<Tally>,
    faults: i64,
}

/// Sets of blocks are held as sums of hashes, so that they compare in one step.
#[derive(Clone, Copy, Default)]
struct Tally {
    is_placed: bool,
    is_block: bool,
    uses: i32,
    terminators: i32,
    phis: i32,
    predecessors: i32,
    incoming: i32,
}

impl WellFormedness {
    pub fn faults(&self) -> i64 {
        self.faults
    }

    /// Reads a function the first time that it is named.
    pub fn watch(&mut self, view: View, function: Id) {
        if std::mem::replace(&mut self.tally(function).is_placed, true) {
            return;
        }
        for block in view.children(function) {
            for id in [block].into_iter().chain(view.children(block)) {
                self.count(view, id, view.opcode(id), State::of(view, id), 1);
            }
        }
    }

    pub fn apply(&mut self, view: View, fact: &Fact) {
        let is_local = matches!(fact.kind, Kind::Block | Kind::Instruction | Kind::DebugRecord);
        if is_local && fact.before != fact.after {
            self.count(view, fact.entity, fact.opcode, fact.before, -1);
            self.count(view, fact.entity, fact.opcode, fact.after, 1);
        }
    }

    /// Adds what `id` contributes in `state`, or with a `sign` of -1 takes it away.
    fn count(&mut self, view: View, id: Id, opcode: Opcode, state: State, sign: i32) {
        let Some(parent) = state.parent else { return };
        let is_block = view.trace.kind(id) == Kind::Block;
        self.edit(id, |tally| (tally.is_placed, tally.is_block) = (sign > 0, is_block));
        let mut incoming = 0_i32;
        for &operand in state.operands {
            match view.trace.kind(operand) {
                Kind::Instruction => self.edit(operand, |tally| tally.uses += sign),
                Kind::Block => {
                    incoming = incoming.wrapping_add(hash(operand, sign));
                    let edge = if opcode.is_terminator() { hash(parent, sign) } else { 0 };
                    self.edit(operand, |tally| {
                        tally.uses += sign;
                        tally.predecessors = tally.predecessors.wrapping_add(edge);
                    });
                }
                _ => {}
            }
        }
        if opcode.is_terminator() {
            self.edit(parent, |tally| tally.terminators += sign);
        } else if opcode == Opcode::Phi {
            self.edit(parent, |tally| {
                tally.phis += sign;
                tally.incoming = tally.incoming.wrapping_add(incoming);
            });
        }
    }

    fn edit(&mut self, id: Id, edit: impl FnOnce(&mut Tally)) {
        let tally = self.tally(id);
        let before = tally.is_faulty();
        edit(tally);
        self.faults += i64::from(tally.is_faulty()) - i64::from(before);
    }

    fn tally(&mut self, id: Id) -> &mut Tally {
        if self.tallies.len() <= id.index() {
            self.tallies.resize(id.index() + 1, Tally::default());
        }
        &mut self.tallies[id.index()]
    }
}

impl Tally {
    fn is_faulty(&self) -> bool {
        if !self.is_placed {
            return self.uses != 0;
        }
        self.is_block
            && (self.terminators != 1 || self.incoming != self.predecessors.wrapping_mul(self.phis))
    }
}

/// Not linear in the id, so that different sets have different sums.
fn hash(block: Id, sign: i32) -> i32 {
    let spread = u64::from(block.0).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (((spread ^ (spread >> 29)).wrapping_mul(spread | 1) >> 32) as i32).wrapping_mul(sign)
}
