//! Follows each change to the edits that LLVM usually makes along with it, and that no hook tells.
//!
//! In a large function those would otherwise be found when the pass ends, and all steps until then
//! would be half built. A lead that comes too early is tried again, at ever longer intervals.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{NIL, Shadow};
use crate::llvm::{Flow, Value};
use crate::trace::{Id, Kind};

/// An edit to a wide phi or switch shifts the rest, so only its first differences say anything.
const DIFFERENCES: usize = 16;
/// A phi or a block gains its users one by one, so it is looked at this often.
const LOOKS_FOR_USERS: u32 = 3;
const MOST_TRIES: u32 = 16;
/// What a lead finds gives new leads. Past this many rounds, those wait for the next hook.
const MOST_ROUNDS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Lead {
    /// Lines may have been moved into a new block.
    Members(Id),
    /// A setter was called on an instruction.
    Line(Id),
    /// Older lines may have been pointed to a new value.
    Users(Id),
    /// A test may have been inverted, along with the arms of whatever uses it.
    Arms(Id),
    /// The edges into a block have changed: its phis and the branch in the other block have to agree.
    Edge { to: Id, from: Id },
}

#[derive(Default)]
pub struct Leads {
    hooks: u64,
    /// The test whose text changed last.
    inverted: Option<Id>,
    new: Vec<Lead>,
    /// Each with the hook at which it is due, and how often it was tried.
    waiting: BinaryHeap<Reverse<(u64, Lead, u32)>>,
}

impl Leads {
    pub fn clear(&mut self) {
        self.inverted = None;
        self.new.clear();
        self.waiting.clear();
    }
}

impl Shadow {
    fn add_lead(&mut self, lead: Lead) {
        if !self.is_settled && self.leads.new.last() != Some(&lead) {
            self.leads.new.push(lead);
        }
    }

    pub(super) fn note_setting(&mut self, instruction: Id) {
        self.add_lead(Lead::Line(instruction));
    }

    pub(super) fn note_new_text(&mut self, id: Id) {
        if self.node(id).value.is_some_and(Value::is_comparison) {
            self.leads.inverted = Some(id);
            self.add_lead(Lead::Arms(id));
        }
    }

    /// While LLVM inverts the users of a test, it also puts the test in place of its negations.
    pub(super) fn note_replacement_by(&mut self, new: Id) {
        if self.leads.inverted == Some(new) {
            self.add_lead(Lead::Arms(new));
        }
    }

    pub(super) fn note_insertion(&mut self, id: Id) {
        let node = self.node(id);
        let has_value = node.value.is_some_and(|value| !value.ty().is_void());
        match node.kind {
            Kind::Block => self.add_lead(Lead::Members(id)),
            Kind::Instruction => {}
            _ => return,
        }
        if has_value {
            self.add_lead(Lead::Users(id));
        }
    }

    /// A phi or a terminator has come, or is about to go.
    pub(super) fn note_edges(&mut self, id: Id) {
        let node = self.node(id);
        match node.flow {
            Flow::Straight => {}
            Flow::Phi if node.value.is_none() => {}
            Flow::Phi => self.add_lead(Lead::Edge { to: node.place.parent, from: NIL }),
            Flow::Terminator => {
                node.content.operands.clone().into_iter().for_each(|it| self.note_edge(id, it))
            }
        }
    }

    pub(super) fn note_edited_edges(&mut self, id: Id, old: &[Id], new: &[Id]) {
        if self.node(id).flow == Flow::Straight || !self.is_placed(id) {
            return;
        }
        let pairs = (0..old.len().max(new.len())).map(|index| [old.get(index), new.get(index)]);
        for &operand in pairs.filter(|[old, new]| old != new).take(DIFFERENCES).flatten().flatten()
        {
            self.note_edge(id, operand);
        }
    }

    fn note_edge(&mut self, id: Id, operand: Id) {
        if self.get(operand).is_some_and(|node| node.kind == Kind::Block) {
            let own = self.node(id).place.parent;
            self.add_lead(match self.node(id).flow {
                Flow::Phi => Lead::Edge { to: own, from: operand },
                _ => Lead::Edge { to: operand, from: own },
            });
        }
    }

    pub(super) fn follow_leads(&mut self) {
        self.leads.hooks += 1;
        let (now, mut due) = (self.leads.hooks, Vec::new());
        while let Some(&Reverse((hook, lead, tries))) = self.leads.waiting.peek()
            && hook <= now
        {
            due.push((lead, tries));
            self.leads.waiting.pop();
        }
        for _ in 0..MOST_ROUNDS {
            due.extend(self.leads.new.drain(..).map(|lead| (lead, 0)));
            if due.is_empty() {
                break;
            }
            due.sort_unstable();
            due.dedup_by_key(|&mut (lead, _)| lead);
            let mut join = (NIL, false);
            for (lead, tries) in due.drain(..) {
                if !self.follow(lead, tries, &mut join) && tries < MOST_TRIES {
                    self.leads.waiting.push(Reverse((now + (1 << tries), lead, tries + 1)));
                }
            }
            self.place_unplaced();
        }
    }

    /// Returns whether nothing more is to come of it. `join` is the last block whose phis were
    /// looked at, and whether they were complete.
    fn follow(&mut self, lead: Lead, tries: u32, join: &mut (Id, bool)) -> bool {
        let (Lead::Members(id)
        | Lead::Line(id)
        | Lead::Users(id)
        | Lead::Arms(id)
        | Lead::Edge { to: id, .. }) = lead;
        let Some(value) = self.live(id) else { return true };
        match lead {
            Lead::Line(_) => self.look_at(id),
            Lead::Arms(_) => value.users().for_each(|user| self.look_at_known(user)),
            Lead::Members(_) => {
                let ends = [value.instructions().next(), value.last_instruction()];
                ends.into_iter().flatten().for_each(|line| self.look_at_known(line));
                return ends[1].is_some_and(|last| last.flow() == Flow::Terminator);
            }
            Lead::Users(_) => {
                let count = value.users().count();
                let node = self.node(id);
                let gains_more = node.kind == Kind::Block || node.flow == Flow::Phi;
                if count != node.users.len() {
                    value.users().for_each(|user| self.look_at_known(user));
                }
                return count > 0 && (!gains_more || tries + 1 >= LOOKS_FOR_USERS);
            }
            Lead::Edge { from, .. } => {
                if join.0 != id {
                    *join = (id, has_complete_phis(value));
                    phis(value).filter(|_| join.1).for_each(|phi| self.look_at_known(phi));
                }
                let branch = self.live(from).and_then(Value::last_instruction);
                branch.into_iter().for_each(|branch| self.look_at_known(branch));
                return join.1;
            }
        }
        true
    }

    /// The value of a block or an instruction that both LLVM and the trace have in a list.
    fn live(&self, id: Id) -> Option<Value> {
        let node = self.get(id).filter(|node| node.line.is_some())?;
        node.value.filter(|value| value.parent().is_some())
    }

    fn look_at_known(&mut self, instruction: Value) {
        if let Some(id) = self.instruction_at(instruction.address()) {
            self.glancing(true, |shadow| shadow.look_at(id));
        }
    }
}

fn phis(block: Value) -> impl Iterator<Item = Value> {
    block.instructions().take_while(|it| it.flow() == Flow::Phi)
}

/// Whether each phi has an input for each edge into `block`, judging by sums of addresses.
fn has_complete_phis(block: Value) -> bool {
    fn sum(blocks: impl Iterator<Item = Option<Value>>) -> usize {
        blocks.flatten().fold(0, |sum, block| sum.wrapping_add(block.address()))
    }
    let mut phis = phis(block).peekable();
    phis.peek().is_none() || {
        let edges = sum(block.users().map(Value::parent));
        phis.all(|phi| sum(phi.incoming_blocks()) == edges)
    }
}
