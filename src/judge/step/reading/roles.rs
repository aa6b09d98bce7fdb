//! How freely an instruction may be added, dropped or moved.

use super::{Edit, Line, Place, When};
use crate::ir::Opcode;
use crate::trace::Id;

/// How many lines a search for a certain successor passes.
const LOOKAHEAD: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A function of its operands that is always defined, so its place does not matter.
    Pure,
    Phi,
    /// `freeze` or `alloca`: always defined, but another value each time.
    Fresh,
    /// A function of its operands that may be undefined behaviour.
    Trapping,
    /// It leaves no mark if it is dropped: a load, an assumption, a call that only reads.
    Reading,
    Effect,
    Terminator,
}

/// The lines that only one state has between two anchors, in order. None of them is pure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Window(pub [Vec<Id>; 2]);

impl Edit<'_> {
    pub fn role(&self, line: &Line) -> Role {
        use Opcode::*;
        match line.opcode() {
            opcode if opcode.is_terminator() => Role::Terminator,
            _ if line.instruction().opaque => Role::Effect,
            Phi => Role::Phi,
            Freeze | Alloca => Role::Fresh,
            UDiv | URem | SDiv | SRem => {
                let divisor =
                    line.operand(1).and_then(|id| self.constant(id)?.parse::<i128>().ok());
                if matches!(divisor, None | Some(0 | -1)) { Role::Trapping } else { Role::Pure }
            }
            Load if line.is_plain_load() => Role::Reading,
            Call => self.role_of_call(line),
            ICmp | FCmp | Select | FNeg | GetElementPtr | ShuffleVector => Role::Pure,
            ExtractElement | InsertElement | ExtractValue | InsertValue => Role::Pure,
            opcode if opcode.is_binary() || opcode.is_cast() => Role::Pure,
            _ => Role::Effect,
        }
    }

    fn role_of_call(&self, line: &Line) -> Role {
        let limits = self.limits(line);
        if self.calls(line, "llvm.assume") {
            Role::Reading
        } else if !(limits.always_returns && limits.never_unwinds && limits.writes_nothing()) {
            Role::Effect
        } else if !(limits.reads_nothing && self.calls(line, "llvm."))
            || line.instruction().call().is_some_and(|call| call.tail == Some("musttail"))
        {
            Role::Reading
        } else {
            let demands = |text: &str| text.contains("noundef") || text.contains("dereferenceable");
            let is_total = (limits.is_speculatable || self.calls(line, "llvm.expect."))
                && !demands(self.trace.text(line.template));
            match (is_total, limits.is_speculatable) {
                (true, _) => Role::Pure,
                (false, true) => Role::Trapping,
                (false, false) => Role::Reading,
            }
        }
    }

    /// Whether a common line is pure in both states, so that neither has to reach it.
    pub fn floats(&self, id: Id) -> bool {
        When::BOTH.iter().all(|&when| self.role(&self.line(id, when)) == Role::Pure)
    }

    /// Whether both states must run a line at the same time. `role` is its role in one of them.
    pub fn is_anchor(&self, id: Id, role: Role) -> bool {
        match role {
            Role::Phi => false,
            Role::Terminator => true,
            _ if !self.is_touched(id) => role != Role::Pure,
            _ => self.is_common(id) && !self.floats(id) && !(self.keeps_flow && self.is_moved(id)),
        }
    }

    /// The window that `place` lies in. The edit must keep the flow.
    pub fn window_around(&self, place: Place) -> Window {
        let slots = self.history.slots(place.block);
        let held = |rank: usize| {
            let is_held = move |when: &When| slots[rank].is_held_at(self.views[*when].moment);
            let states = When::BOTH.into_iter().filter(is_held);
            states.map(move |when| {
                (when, slots[rank].entity, self.role(&self.line(slots[rank].entity, when)))
            })
        };
        let is_edge = |&rank: &usize| {
            held(rank).any(|(_, id, role)| self.is_anchor(id, role) && self.is_common(id))
        };
        let start = (0..place.rank).rev().find(is_edge).map_or(0, |rank| rank + 1);
        let mut lines = [Vec::new(), Vec::new()];
        for (when, id, role) in
            (start..slots.len()).take_while(|rank| !is_edge(rank)).flat_map(held)
        {
            if matches!(role, Role::Trapping | Role::Reading | Role::Effect) {
                lines[when].push(id);
            }
        }
        self.window(lines)
    }

    /// Leaves out what writes an unread alloca, and then also the loads that might see it.
    pub fn window(&self, mut lines: [Vec<Id>; 2]) -> Window {
        let old = &mut lines[When::Before];
        let count = old.len();
        old.retain(|&id| self.unread_target(&self.line(id, When::Before)).is_none());
        if old.len() != count {
            old.retain(|&id| self.role(&self.line(id, When::Before)) != Role::Reading);
        }
        Window(lines)
    }

    /// The pointer through which alone a store, a memory intrinsic or a lifetime marker writes.
    pub fn written_pointer(&self, line: &Line) -> Option<Id> {
        if line.opcode() == Opcode::Store {
            return line.plain_address();
        }
        let mut arguments = line.arguments().map(|(id, ..)| id);
        if self.calls(line, "llvm.lifetime.") {
            return arguments.last();
        }
        let is_memory = ["llvm.memset.p", "llvm.memcpy.p", "llvm.memmove.p"];
        let is_plain = self.constant(line.operand(3)?) == Some("false");
        arguments.next().filter(|_| is_plain && is_memory.iter().any(|name| self.calls(line, name)))
    }

    /// The alloca that an old line writes, if the new code never reads it or lets it escape.
    pub fn unread_target(&self, line: &Line) -> Option<Id> {
        let alloca = self.object_of(self.written_pointer(line)?, When::Before)?;
        let is_alloca = self.views[When::Before].opcode(alloca) == Opcode::Alloca;
        let known = self.unread.borrow().get(&alloca).copied();
        let is_unread = known.unwrap_or_else(|| is_alloca && self.is_only_written(alloca));
        self.unread.borrow_mut().insert(alloca, is_unread);
        // Without the marker that begins its life, the writes that remain would be undefined.
        let may_go = !self.calls(line, "llvm.lifetime.start")
            || !self.is_common(alloca)
            || self.users(alloca, When::After).next().is_none();
        (is_unread && may_go).then_some(alloca)
    }

    fn is_only_written(&self, alloca: Id) -> bool {
        let mut pending = vec![alloca];
        while let Some(pointer) = pending.pop() {
            for user in self.users(pointer, When::After).map(|id| self.line(id, When::After)) {
                let is_once = user.operands.iter().filter(|&&id| id == pointer).count() == 1;
                if user.opcode() == Opcode::GetElementPtr && user.id != pointer {
                    pending.push(user.id);
                } else if !(is_once && self.written_pointer(&user) == Some(pointer)) {
                    return false;
                }
            }
        }
        true
    }

    /// What `pointer` is a chain of GEPs from.
    pub fn object_of(&self, mut pointer: Id, when: When) -> Option<Id> {
        for _ in 0..LOOKAHEAD {
            let view = self.views[when];
            let is_expression = self
                .constant(pointer)
                .is_some_and(|it| it.starts_with("getelementptr") && !it.contains("inttoptr"));
            match view.content(pointer).operands {
                [base, ..] if view.opcode(pointer) == Opcode::GetElementPtr => pointer = *base,
                [global] if is_expression && !view.template(pointer).contains("ptrto") => {
                    return Some(*global);
                }
                _ => return Some(pointer),
            }
        }
        None
    }

    /// The lines that the old code is certain to run from `start` on, as far as is cheap to tell.
    pub fn certain_from(&self, start: Place) -> impl Iterator<Item = (Line<'_>, Place)> {
        let first = |place: Place| self.lines_from(place, When::Before).next();
        let next = move |(line, place): &(Line, Place)| {
            let passes = match line.opcode() {
                opcode if opcode.is_terminator() => {
                    return first(Place::start_of(self.only_target(line.id, When::Before)?));
                }
                Opcode::Call => {
                    let limits = self.limits(line);
                    let is_volatile =
                        self.calls(line, "llvm.mem") && self.written_pointer(line).is_none();
                    limits.always_returns && limits.never_unwinds && !is_volatile
                }
                _ => !line.instruction().opaque && !line.instruction().has_flag("volatile"),
            };
            first(Place { rank: place.rank + 1, ..*place }).filter(|_| passes)
        };
        std::iter::successors(first(start), next).take(LOOKAHEAD)
    }
}
