//! The order of things: globals in the module, blocks in a function, lines in a block.

use rustc_hash::FxHashMap;

use super::fingerprint::STALE;
use super::{Cause, NIL, Shadow};
use crate::llvm::{Value, allocator};
use crate::trace::subsequence::longest_increasing;
use crate::trace::wire::{Edit, Slot};
use crate::trace::{Id, Kind, SlotId};

/// A node's links. The default is in no list, and has no members.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub slot: Option<SlotId>,
    pub parent: Id,
    pub previous: Id,
    pub next: Id,
    pub first: Id,
}

impl Shadow {
    pub(super) fn is_placed(&self, id: Id) -> bool {
        self.get(id).is_some_and(|node| node.place.slot.is_some())
    }

    pub(super) fn is_in(&self, id: Id, parent: Id) -> bool {
        self.is_placed(id) && self.node(id).place.parent == parent
    }

    pub(super) fn members(&self, parent: Id) -> impl Iterator<Item = Id> {
        self.members_after(parent, NIL)
    }

    /// Those that follow `after`, or all for [`NIL`].
    pub(super) fn members_after(&self, parent: Id, after: Id) -> impl Iterator<Item = Id> {
        let present = |id: Id| Some(id).filter(|&id| id != NIL);
        let first =
            if after == NIL { self.node(parent).place.first } else { self.node(after).place.next };
        std::iter::successors(present(first), move |&id| present(self.node(id).place.next))
    }

    /// The nearest value before `value` in LLVM's list that the shadow knows and `fits` accepts.
    pub(super) fn known_before(&self, value: Value, fits: impl Fn(Id) -> bool) -> Option<Id> {
        let earlier = std::iter::successors(value.previous(), |earlier| earlier.previous());
        earlier.filter_map(|earlier| self.known(earlier)).find(|&earlier| fits(earlier))
    }

    /// Inserts or moves `id` to follow `after`, or to the front for [`NIL`].
    pub(super) fn place(&mut self, id: Id, parent: Id, after: Id) {
        let was_placed = self.unlink(id);
        let after_slot = if after == NIL { None } else { self.node(after).place.slot };
        let slot = self.new_slot(Slot { entity: id, parent, after: after_slot });
        let next = std::mem::replace(self.link_after(parent, after), id);
        if next != NIL {
            self.node_mut(next).place.previous = id;
        }
        let node = self.node_mut(id);
        node.place = Place { slot: Some(slot), parent, previous: after, next, ..node.place };
        let made = node
            .value
            .filter(|_| !was_placed && matches!(node.kind, Kind::Instruction | Kind::Block));
        self.outdate(id);
        self.note_edges(id);
        if was_placed {
            let cause = if self.node(id).kind == Kind::Instruction {
                self.hooks.cause_of_move(id)
            } else {
                Cause::Inferred
            };
            self.change(id, Edit::Move(slot), cause);
            self.suspect_phis_after(id);
        } else {
            if made.is_some() {
                self.watch(id);
                self.note_insertion(id);
            }
            let birth = made.filter(|_| self.has_started).and_then(allocator::claim_birth);
            self.change(
                id,
                Edit::Insert(slot),
                birth.map_or(Cause::Inferred, |stack| self.observed(stack)),
            );
        }
    }

    /// Takes `id` out of the trace's module, after whatever it still holds.
    pub(super) fn erase(&mut self, id: Id, cause: Cause) {
        for member in self.members(id).collect::<Vec<_>>() {
            self.erase(member, cause);
        }
        if self.unlink(id) {
            self.unwatch(id);
            self.change(id, Edit::Erase, cause);
        }
        if self.node(id).kind == Kind::DebugRecord {
            self.forget(id);
        }
    }

    /// Orders `parent`'s list as `actual`, leaving out what `is_ready` refuses. Returns the members
    /// that are not in `actual`. They stay, since they may turn up elsewhere.
    pub(super) fn arrange(
        &mut self,
        parent: Id,
        actual: &[Id],
        is_ready: impl FnMut(&mut Self, Id) -> bool,
    ) -> Vec<Id> {
        let traced: Vec<Id> = self.members(parent).collect();
        self.arrange_after(parent, NIL, traced, actual, is_ready)
    }

    /// The same for the members `traced`, which follow `previous`. As few as possible move.
    pub(super) fn arrange_after(
        &mut self,
        parent: Id,
        mut previous: Id,
        traced: Vec<Id>,
        actual: &[Id],
        mut is_ready: impl FnMut(&mut Self, Id) -> bool,
    ) -> Vec<Id> {
        let mut positions: FxHashMap<Id, u32> = traced.iter().copied().zip(0..).collect();
        let found: Vec<Option<u32>> = actual.iter().map(|id| positions.remove(id)).collect();
        let present: Vec<u32> = found.iter().flatten().copied().collect();
        let mut rises = longest_increasing(&present).into_iter();
        for (&id, position) in actual.iter().zip(found) {
            let is_steady = position.is_some() && rises.next() == Some(true);
            let can_place = is_ready(self, id) || self.is_placed(id);
            if can_place && !is_steady {
                self.place(id, parent, previous);
            }
            if can_place {
                previous = id;
            }
        }
        traced
            .into_iter()
            .filter(|id| positions.contains_key(id) && self.is_in(*id, parent))
            .collect()
    }

    fn link_after(&mut self, parent: Id, after: Id) -> &mut Id {
        if after == NIL {
            &mut self.node_mut(parent).place.first
        } else {
            &mut self.node_mut(after).place.next
        }
    }

    fn unlink(&mut self, id: Id) -> bool {
        let Place { slot: Some(_), parent, previous, next, first } = self.node(id).place else {
            return false;
        };
        // Another value may be born at this one's address, and get the same links.
        self.outdate(id);
        let is_line = |&id: &Id| id != NIL && self.node(id).line.is_some();
        match [previous, next].into_iter().find(is_line) {
            Some(neighbour) => self.outdate(neighbour),
            None if is_line(&parent) => self.set_fingerprint(parent, STALE),
            None => {}
        }
        self.note_edges(id);
        *self.link_after(parent, previous) = next;
        if next != NIL {
            self.node_mut(next).place.previous = previous;
        }
        self.node_mut(id).place = Place { first, ..Place::default() };
        true
    }
}
