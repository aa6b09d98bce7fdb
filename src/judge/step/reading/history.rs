//! An index of all that one function ever held. It serves every moment, so no step rebuilds it.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::trace::{ChangeId, Id, Kind, Moment, Slot, Trace, View};

/// A position in a block. Ranks keep their order for ever, so those of two moments compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    pub block: Id,
    pub rank: usize,
}

#[derive(Default)]
pub struct History {
    /// It knows nothing later.
    pub end: Moment,
    pub terminators: Vec<Id>,
    /// The lists of `!alias.scope` and `!noalias` that name each scope.
    pub scope_lists: FxHashMap<Id, Vec<Id>>,
    slots: FxHashMap<Id, Vec<Slot>>,
    places: FxHashMap<Id, SmallVec<[Place; 1]>>,
    users: FxHashMap<Id, SmallVec<[Id; 4]>>,
    /// The moments before the changes to blocks and terminators, ascending.
    turns: Vec<Moment>,
}

impl Place {
    pub fn start_of(block: Id) -> Place {
        Place { block, rank: 0 }
    }

    pub fn end_of(block: Id) -> Place {
        Place { block, rank: usize::MAX }
    }
}

impl History {
    pub fn of(trace: &Trace, function: Id) -> History {
        let mut history = History { end: trace.end(), ..History::default() };
        for block in trace.slots(function).map(|slot| slot.entity) {
            if history.slots.contains_key(&block) {
                continue;
            }
            history.turns.extend(trace.history(block).map(ChangeId::before));
            let is_instruction = |slot: &&Slot| trace.kind(slot.entity) == Kind::Instruction;
            let slots: Vec<Slot> = trace.slots(block).filter(is_instruction).copied().collect();
            for (rank, slot) in slots.iter().enumerate() {
                let places = history.places.entry(slot.entity).or_default();
                places.push(Place { block, rank });
                if places.len() == 1 {
                    history.add_line(trace, slot.entity);
                }
            }
            history.slots.insert(block, slots);
        }
        history.turns.sort_unstable();
        history
    }

    fn add_line(&mut self, trace: &Trace, id: Id) {
        if trace.at(self.end).opcode(id).is_terminator() {
            self.terminators.push(id);
            self.turns.extend(trace.history(id).map(ChangeId::before));
        }
        for view in trace.history(id).map(|change| trace.at(change.after())) {
            let content = view.content(id);
            for &operand in content.operands {
                let is_indexed = match trace.kind(operand) {
                    Kind::Instruction | Kind::Argument => true,
                    Kind::Metadata => {
                        let template = trace.text(content.template);
                        (template.contains("!alias.scope") || template.contains("!noalias"))
                            && self.add_scope_list(view, operand)
                    }
                    _ => false,
                };
                if is_indexed {
                    let users = self.users.entry(operand).or_default();
                    if users.last() != Some(&id) {
                        users.push(id);
                    }
                }
            }
        }
    }

    fn add_scope_list(&mut self, view: View, list: Id) -> bool {
        let is_tuple = view.template(list).starts_with("!{");
        if is_tuple && !self.users.contains_key(&list) {
            for &scope in view.content(list).operands {
                self.scope_lists.entry(scope).or_default().push(list);
            }
        }
        is_tuple
    }

    /// Those of instructions, by rank.
    pub fn slots(&self, block: Id) -> &[Slot] {
        self.slots.get(&block).map_or(&[], Vec::as_slice)
    }

    pub fn place(&self, id: Id, moment: Moment) -> Option<Place> {
        let is_held = |place: &&Place| self.slots(place.block)[place.rank].is_held_at(moment);
        self.places.get(&id)?.iter().find(is_held).copied()
    }

    pub fn users(&self, id: Id, view: View) -> impl Iterator<Item = Id> {
        self.users.get(&id).into_iter().flatten().copied().filter(move |&user| {
            view.parent(user).is_some() && view.content(user).operands.contains(&id)
        })
    }

    /// Moments with the same number have the same blocks and edges.
    pub fn epoch(&self, moment: Moment) -> usize {
        self.turns.partition_point(|&turn| turn < moment)
    }
}
