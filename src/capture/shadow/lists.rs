//! The order of things: globals in the module, blocks in a function, lines in a block.

use rustc_hash::FxHashMap;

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
        let present = |id: Id| Some(id).filter(|&id| id != NIL);
        std::iter::successors(present(self.node(parent).place.first), move |&id| {
            present(self.node(id).place.next)
        })
    }

    /// The nearest value before `value` in LLVM's list that the shadow knows and `fits` accepts.
    pub(super) fn known_before(&self, value: Value, fits: impl Fn(Id) -> bool) -> Option<Id> {
        let earlier = std::iter::successors(value.previous(), |earlier| earlier.previous());
        earlier.filter_map(|earlier| self.known(earlier)).find(|&earlier| fits(earlier))
    }

    /// Inserts or moves `id` to follow `after`, or to the front for [`NIL`].
    pub(super) fn place(&mut self, id: Id, parent: Id, after: Id) {
        let was_placed = self.unlink(id);
        self.outdate_digest(parent);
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
        if was_placed {
            let cause = if self.node(id).kind == Kind::Instruction {
                self.hooks.cause_of_move(id)
            } else {
                Cause::Inferred
            };
            self.change(id, Edit::Move(slot), cause);
            self.suspect_phis_after(id);
        } else {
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
            self.change(id, Edit::Erase, cause);
        }
        if self.node(id).kind == Kind::DebugRecord {
            self.forget(id);
        }
    }

    /// Marks the members of `actual` that can stay where they are, so that the fewest move.
    pub(super) fn steady_members(&self, parent: Id, actual: &[Id]) -> Vec<bool> {
        let positions: FxHashMap<Id, u32> = self.members(parent).zip(0..).collect();
        let present: Vec<u32> = actual.iter().filter_map(|id| positions.get(id).copied()).collect();
        let mut rises = longest_increasing(&present).into_iter();
        actual.iter().map(|id| positions.contains_key(id) && rises.next() == Some(true)).collect()
    }

    /// Orders `parent`'s list as `actual`, leaving out what `is_ready` refuses. Members that are
    /// not in `actual` stay, since they may turn up elsewhere.
    pub(super) fn arrange(
        &mut self,
        parent: Id,
        actual: &[Id],
        mut is_ready: impl FnMut(&mut Self, Id) -> bool,
    ) {
        let mut previous = NIL;
        for (&id, is_steady) in actual.iter().zip(self.steady_members(parent, actual)) {
            let can_place = is_ready(self, id) || self.is_placed(id);
            if can_place && !is_steady {
                self.place(id, parent, previous);
            }
            if can_place {
                previous = id;
            }
        }
    }

    /// The members of `parent` that are not in `actual`.
    pub(super) fn missing_members(&self, parent: Id, actual: &[Id]) -> Vec<Id> {
        let actual: rustc_hash::FxHashSet<Id> = actual.iter().copied().collect();
        self.members(parent).filter(|id| !actual.contains(id)).collect()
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
        self.outdate_digest(parent);
        *self.link_after(parent, previous) = next;
        if next != NIL {
            self.node_mut(next).place.previous = previous;
        }
        self.node_mut(id).place = Place { first, ..Place::default() };
        true
    }
}
