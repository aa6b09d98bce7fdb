//! Decides what to look at when a hook fires.
//!
//! Comparing a whole function at every hook is quadratic, so a hook looks at what was born, at
//! what the previous hook pointed to, and at where those changes lead. Whole functions are compared
//! when a budget allows, which for small inputs is always; `passes` compares them in any case when
//! a pass ends.

use rustc_hash::FxHashMap;

use super::passes::LARGE_FUNCTION;
use super::{Cause, NIL, Shadow};
use crate::llvm::allocator::{self, NewValue, Placement};
use crate::llvm::check::HookSupport;
use crate::llvm::fault::Fault;
use crate::llvm::log::Line;
use crate::llvm::setters::Setting;
use crate::llvm::unwind::{self, Stack};
use crate::llvm::{
    Caller, Class, Diagnostic, DiagnosticKind, Flow, Listener, Value, remarks_would_edit,
};
use crate::passes::Role;
use crate::protocol::Event;
use crate::trace::wire::{self, Edit};
use crate::trace::{Id, Kind, RemarkKind, StackId, TextId};

/// The budget for extra comparisons of whole functions, in lines: at the start, and for each hook.
const FIRST_CREDIT: usize = 1_000_000;
const CREDIT_PER_HOOK: usize = 2;
const LARGEST_EXTRA_SCAN: usize = 1000;
/// How many instructions that are in no block yet each hook tries again.
const RETRIED_NEWBORNS: usize = 32;
/// How many users of a visited instruction are looked at.
const NEAR_USERS: usize = 8;

pub struct State {
    support: HookSupport,
    credit: usize,
    /// What the last hook expects to change, to look at in the next.
    suspects: Vec<Id>,
    /// Those of them whose edit the last hook announced, and with which stack.
    announced: FxHashMap<Id, Option<Stack>>,
    /// The last hook was a remark that comes just before one move.
    announced_move: Option<Option<Stack>>,
    /// What may have changed along with a visited instruction.
    near: Vec<Id>,
    /// The address of the value that is being deleted.
    dying: usize,
    waiting: std::collections::VecDeque<NewValue>,
    /// Room for the newborns of one hook.
    new_values: Vec<NewValue>,
    /// Whether the last try took any of those off the queue.
    has_placed_waiting: bool,
    visit_stack: Option<Stack>,
    /// The last hook was InstCombine's visit to this instruction.
    visited: Option<Id>,
    /// The same, however many hooks have fired since.
    pub last_visited: Option<Id>,
    changes_at_last_visit: usize,
}

impl State {
    pub fn new(support: HookSupport) -> State {
        State {
            support,
            credit: FIRST_CREDIT,
            suspects: Vec::new(),
            announced: FxHashMap::default(),
            announced_move: None,
            near: Vec::new(),
            dying: 0,
            waiting: Default::default(),
            new_values: Vec::new(),
            has_placed_waiting: false,
            visit_stack: None,
            visited: None,
            last_visited: None,
            changes_at_last_visit: 0,
        }
    }

    pub fn forget_pass(&mut self) {
        (self.visit_stack, self.last_visited) = (None, None);
        self.waiting.clear();
    }

    pub fn is_a_visit(&self, stack: Option<Stack>) -> bool {
        self.visited.is_some() && stack == self.visit_stack
    }

    pub fn hears_births(&self) -> bool {
        self.support.allocations
    }

    pub fn cause_of_edit(&self, id: Id) -> Cause {
        if self.announced.is_empty() {
            return Cause::Inferred;
        }
        self.announced.get(&id).map_or(Cause::Inferred, |&stack| Cause::Observed(stack))
    }

    /// InstCombine sinks an instruction when it visits it.
    pub fn cause_of_move(&mut self, id: Id) -> Cause {
        let by_visit = (self.visited == Some(id)).then_some(self.visit_stack);
        self.announced_move.take().or(by_visit).map_or(Cause::Inferred, Cause::Observed)
    }
}

impl Listener for Shadow {
    fn replacing(&mut self, key: u32, new: Value, caller: Caller) {
        let id = Id(key);
        self.catch_up();
        let Some(node) = self.get(id) else { return };
        let (function, kind, has_history) = (node.function, node.kind, node.has_history);
        if kind == Kind::Instruction {
            self.look_at(id);
        }
        // A pass first drops the flags that the new value may not have in the old one's place.
        if let Some(new) = self.known(new).filter(|&new| self.node(new).kind == Kind::Instruction) {
            self.reread(new);
        }
        if self.get(id).is_none() {
            return;
        }
        let stack = self.capture(caller);
        if (has_history || self.is_placed(id))
            && let Some(new) =
                self.operand_id(new, if kind == Kind::Instruction { function } else { NIL })
            && self.get(id).is_some()
        {
            self.place_unplaced();
            self.change(id, Edit::Replace(new), Cause::Observed(stack));
            self.hooks.suspects.push(new);
            self.note_replacement_by(new);
        }
        for user in self.users_through_constants(id) {
            self.hooks.suspects.push(user);
            self.hooks.announced.insert(user, stack);
        }
        self.sender.borrow_mut().flush();
    }

    fn deleting(&mut self, key: u32, caller: Caller) {
        let id = Id(key);
        let Some(node) = self.nodes.get_mut(id) else { return };
        // Nothing may read it from here on, though others may still be listed as its users.
        node.value = None;
        let (kind, function) = (node.kind, node.function);
        self.hooks.announced.remove(&id);
        self.unwatch(id);
        if self.is_kept(function) || function == NIL {
            let users = self.users_through_constants(id);
            self.hooks.suspects.extend(users);
            self.hooks.dying = self.node(id).address;
            self.catch_up();
            if kind == Kind::Block {
                self.follow_members(id);
            }
            self.hooks.dying = 0;
        }
        if self.get(id).is_some() {
            let stack = if self.is_placed(id) { self.capture(caller) } else { None };
            self.erase(id, Cause::Observed(stack));
            self.forget(id);
        }
        self.sender.borrow_mut().flush();
    }

    fn logged(&mut self, line: Line, caller: Caller) {
        match line {
            Line::PassBegins { pass, unit } => self.begin_pass(pass, unit, caller),
            Line::PassEnds { pass, unit } => self.end_pass(pass, unit, caller),
            Line::BackEndPass { pass, unit } => self.begin_back_end_pass(pass, unit, caller),
            Line::Visit => self.visit(caller),
            Line::Other(text) => {
                let message = self.intern(String::from_utf8_lossy(text).trim_end());
                let function = self.current_function();
                self.remark(wire::Remark {
                    kind: RemarkKind::Output,
                    name: TextId::default(),
                    message,
                    function,
                    block: None,
                });
            }
        }
        self.sender.borrow_mut().flush();
    }

    fn diagnosed(&mut self, diagnostic: Diagnostic, caller: Caller) {
        let function = diagnostic
            .function
            .and_then(|function| self.known(function))
            .or(self.current_function());
        if function.is_some_and(|function| !self.is_kept(function)) {
            return;
        }
        self.catch_up();
        // One run inlines many calls, and each leaves edits that no hook points to.
        if let Some(function) =
            function.filter(|_| matches!(diagnostic.name.as_str(), "Inlined" | "AlwaysInline"))
        {
            self.rescan(function);
            self.place_unplaced();
        }
        let kind = match diagnostic.kind {
            DiagnosticKind::Passed => RemarkKind::Passed,
            DiagnosticKind::Missed => RemarkKind::Missed,
            DiagnosticKind::Analysis => RemarkKind::Analysis,
            DiagnosticKind::Warning => RemarkKind::Warning,
        };
        if matches!(diagnostic.name.as_str(), "Hoisted" | "InstSunk") {
            self.expect_move(caller);
        }
        let block = self
            .ids
            .get(&diagnostic.block)
            .copied()
            .filter(|&block| self.node(block).kind == Kind::Block);
        let message = self.intern(diagnostic.message.trim_start_matches("<unknown>:0:0: "));
        let name = self.intern(&diagnostic.name);
        self.remark(wire::Remark { kind, name, message, function, block });
        self.sender.borrow_mut().flush();
    }

    fn wants_remarks(&mut self, caller: Caller) -> bool {
        self.current_function().is_none_or(|function| self.is_kept(function))
            && !(self.is_in_pass(Role::LoopVectorizer) && remarks_would_edit(caller))
    }

    fn setting(&mut self, subject: usize, setting: Setting, caller: Caller) {
        self.hear_setter(subject, setting, caller);
    }

    fn adding_attribute(&mut self, list: usize, caller: Caller) {
        self.hear_new_attributes(list, caller);
    }

    fn is_mid_move(&self) -> bool {
        self.current_function().is_some_and(|function| !self.is_between_moves(function))
    }

    fn failing(&mut self, fault: &Fault) -> Option<Vec<Value>> {
        self.report_fault(fault)
    }

    fn about_to_edit(&mut self, instruction: usize, is_move: bool, stack: Stack) {
        let Some(id) = self.instruction_at(instruction) else { return };
        if !is_move {
            self.hooks.announced.insert(id, Some(stack));
        } else if self.is_between_moves(self.node(id).function) {
            // An earlier move is over, and no hook may come before the next one hides it.
            self.look_at(id);
            self.hooks.announced_move = Some(Some(stack));
        } else {
            self.hooks.announced_move.get_or_insert(Some(stack));
        }
        self.hooks.suspects.push(id);
        self.sender.borrow_mut().flush();
    }
}

impl Shadow {
    pub(super) fn observed(&self, stack: Stack) -> Cause {
        Cause::Observed(Some(stack).filter(|_| self.hooks.support.stacks))
    }

    pub(super) fn heard_stack(&mut self, stack: Stack) -> Option<StackId> {
        self.hooks.support.stacks.then(|| self.stack_id(stack))
    }

    pub(super) fn capture(&self, caller: Caller) -> Option<Stack> {
        self.hooks.support.stacks.then(|| unwind::capture(caller))
    }

    fn remark(&mut self, remark: wire::Remark) {
        if remark.function.is_none_or(|function| self.is_kept(function)) {
            self.send(Event::Remark(remark));
        }
    }

    /// Reports what happened since the last hook, as far as that is cheap to find.
    pub(super) fn catch_up(&mut self) {
        self.catch_up_at(false);
    }

    pub(super) fn catch_up_at(&mut self, is_boundary: bool) {
        self.drop_idle_setter();
        self.look_at_newborns();
        let mut index = 0;
        while let Some(&id) = self.hooks.suspects.get(index) {
            let is_visited = self.hooks.visited == Some(id);
            self.glancing(is_visited, |shadow| shadow.look_at(id));
            index += 1;
        }
        self.hooks.suspects.clear();
        while let Some(id) = self.hooks.near.pop() {
            self.glancing(true, |shadow| shadow.reread(id));
        }
        self.hooks.credit += CREDIT_PER_HOOK;
        if let Some(function) = self.dirty.last().copied().or(self.current_function())
            && !is_boundary
            && let size @ 1.. = self.size(function)
            && size <= LARGEST_EXTRA_SCAN.min(self.hooks.credit)
            && self.node(function).value.is_some_and(|function| self.module.holds(function))
        {
            self.hooks.credit -= size;
            self.rescan(function);
        }
        self.place_unplaced();
        if !is_boundary {
            self.retry_newborns();
            self.follow_leads();
        }
        if !self.hooks.announced.is_empty() {
            self.hooks.announced.clear();
            self.hooks.announced.shrink_to(NEAR_USERS);
        }
        (self.hooks.announced_move, self.hooks.visited) = (None, None);
    }

    /// Compares a whole body in the middle of a pass.
    fn rescan(&mut self, function: Id) {
        self.glancing(self.size(function) >= LARGE_FUNCTION, |shadow| shadow.scan_body(function));
    }

    /// Clones become whole all at once, so when some have, the others are tried too.
    fn retry_newborns(&mut self) {
        while self.hooks.has_placed_waiting && !self.hooks.waiting.is_empty() {
            self.look_at_newborns();
        }
    }

    fn look_at_newborns(&mut self) {
        let retried = self.hooks.waiting.len().min(RETRIED_NEWBORNS);
        let mut new_values = std::mem::take(&mut self.hooks.new_values);
        new_values.extend(self.hooks.waiting.drain(..retried));
        allocator::take_newborns(&mut new_values);
        self.hooks.has_placed_waiting = false;
        for (index, new_value) in new_values.drain(..).enumerate() {
            let value = match new_value.standing() {
                Placement::Listed(value) if value.address() != self.hooks.dying => value,
                Placement::Loose => {
                    self.hooks.waiting.push_back(new_value);
                    continue;
                }
                Placement::Listed(_) | Placement::Gone => {
                    self.hooks.has_placed_waiting |= index < retried;
                    continue;
                }
            };
            match (value.class(), self.home(value)) {
                (Class::Instruction, Some(_)) => {
                    _ = self.look_at_instruction(value, Cause::Inferred)
                }
                (_, Some(function)) => _ = self.look_at_block(value, function),
                (_, None) if value.function().is_some() && !self.wanted.is_empty() => {
                    _ = allocator::claim_birth(value)
                }
                (_, None) => {}
            }
            match new_value.standing() {
                Placement::Gone => self.hooks.has_placed_waiting |= index < retried,
                _ => self.hooks.waiting.push_back(new_value),
            }
        }
        self.hooks.new_values = new_values;
    }

    pub(super) fn look_at(&mut self, id: Id) {
        let Some(node) = self.get(id) else { return };
        let cause = self.hooks.cause_of_edit(id);
        match (node.kind, node.value) {
            (Kind::Instruction, _) if self.is_as_traced(id) => {}
            (Kind::Instruction, Some(instruction)) => {
                _ = self.look_at_instruction(instruction, cause)
            }
            (Kind::Block, Some(block)) => {
                _ = self.home(block).map(|function| self.look_at_block(block, function))
            }
            (Kind::Global | Kind::Function, _) => self.look_at_global(id, cause),
            (Kind::DebugRecord, _) if self.is_placed(id) => self.look_at_record(id),
            _ => {}
        }
    }

    /// Puts what was newly referred to in its list, or at least names it.
    pub(super) fn place_unplaced(&mut self) {
        let mut index = 0;
        while let Some(&id) = self.unplaced.get(index) {
            if !self.is_placed(id) {
                self.look_at(id);
            }
            index += 1;
        }
        self.announce_unplaced();
    }

    /// The lines of a block that is being deleted have been moved elsewhere, or are gone.
    fn follow_members(&mut self, block: Id) {
        for member in self.members(block).collect::<Vec<_>>() {
            if self.is_in(member, block) && self.node(member).kind == Kind::Instruction {
                self.look_at(member);
            }
        }
    }

    /// LLVM edits a constant in place when something in it is replaced, so those are forgotten,
    /// to be read afresh for their own users.
    fn users_through_constants(&mut self, id: Id) -> Vec<Id> {
        let mut users = Vec::new();
        for user in self.make_users_stale(id) {
            match self.get(user).map(|node| node.kind) {
                Some(Kind::Constant) => {
                    users.extend(self.make_users_stale(user));
                    self.forget(user);
                }
                _ => users.push(user),
            }
        }
        users
    }

    fn visit(&mut self, caller: Caller) {
        if !self.current_function().is_none_or(|function| self.is_kept(function)) {
            return;
        }
        self.catch_up();
        if std::mem::replace(&mut self.hooks.changes_at_last_visit, self.change_count)
            != self.change_count
        {
            self.send(Event::Visit);
        }
        let mut words = self.hooks.support.visited_words.iter().map(|&index| caller.word(index));
        // Most visits go down the block.
        let next = self.hooks.last_visited.and_then(|id| self.get(id)).map(|node| node.place.next);
        let is_at = |id: &Id, word| self.node(*id).line.is_some() && self.node(*id).address == word;
        self.hooks.last_visited = words.find_map(|word| {
            next.filter(|id| is_at(id, word)).or_else(|| self.instruction_at(word))
        });
        let Some(visited) = self.hooks.last_visited else { return };
        if self.hooks.visit_stack.is_none() {
            self.hooks.visit_stack = self.capture(caller);
        }
        self.hooks.announced.insert(visited, self.hooks.visit_stack);
        self.hooks.suspects.push(visited);
        self.hooks.visited = Some(visited);
        let node = self.nodes.get(visited).expect("it was just found");
        let near = node.content.operands.iter().chain(node.users.iter().rev().take(NEAR_USERS));
        self.hooks.near.extend(near);
        // The next hook reads these, and they can come from memory while LLVM works.
        self.hooks.near.iter().chain([&node.place.next]).for_each(|&id| self.nodes.prefetch(id));
    }

    /// When a terminator moves to another block, the phis that it leads to get that block unannounced.
    pub(super) fn suspect_phis_after(&mut self, moved: Id) {
        if self.node(moved).flow != Flow::Terminator {
            return;
        }
        let is_phi = |id: &Id| self.node(*id).flow == Flow::Phi;
        let targets = self
            .node(moved)
            .content
            .operands
            .iter()
            .filter(|&&id| self.get(id).is_some_and(|node| node.kind == Kind::Block));
        let phis: Vec<Id> =
            targets.flat_map(|&block| self.members(block).take_while(is_phi)).collect();
        self.hooks.near.extend(phis);
    }

    pub(super) fn instruction_at(&self, address: usize) -> Option<Id> {
        self.ids.get(&address).copied().filter(|&id| self.node(id).kind == Kind::Instruction)
    }

    /// A remark names no instruction, but the code that makes it has the instruction at hand.
    fn expect_move(&mut self, caller: Caller) {
        let words = (0..Caller::READABLE_WORDS).map(|index| caller.word(index));
        let at_hand: Vec<Id> = words.filter_map(|word| self.instruction_at(word)).collect();
        self.hooks.announced_move = Some(self.capture(caller));
        self.hooks.suspects.extend(at_hand);
    }
}
