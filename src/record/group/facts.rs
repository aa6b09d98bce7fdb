//! One run's changes, each with its before and after, and indexed by entity.

use std::cell::LazyCell;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Opcode;
use crate::trace::wire::{Change, Edit};
use crate::trace::{ChangeKind, Id, Kind, ListId, StackId, TextId, Trace, View, template_opcode};

/// A change is known by its index in `all`, which is in LLVM's order.
pub struct Facts<'a> {
    /// The module before the run.
    pub view: View<'a>,
    pub all: Vec<Fact<'a>>,
    lives: Vec<StoredLife>,
    tables: &'a mut Tables,
    values: Vec<Id>,
    /// For a replacement of a value that was replaced before, the replacement before it.
    earlier_replacement: FxHashMap<usize, usize>,
    /// The latest operands of each wide instruction that the run has changed.
    lists: FxHashMap<Id, ListId>,
}

/// Lasts from run to run, so that a run costs in proportion to its changes.
#[derive(Default)]
pub struct Tables {
    /// For each entity, its place in `lives`. It is never cleared, so that place may be another's.
    life_of: Vec<u32>,
    /// For each text, once it has been read as an instruction's template.
    opcodes: Vec<Option<Opcode>>,
}

pub struct Fact<'a> {
    pub entity: Id,
    pub kind: Kind,
    pub edit: ChangeKind,
    pub opcode: Opcode,
    pub function: Option<Id>,
    pub observed: bool,
    pub stack: Option<StackId>,
    /// The run's previous change to the same entity.
    pub previous: Option<usize>,
    pub before: State<'a>,
    pub after: State<'a>,
    dropped: Range<u32>,
    added: Range<u32>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct State<'a> {
    pub template: TextId,
    /// For an edit to a wide instruction, only those that it removes or inserts.
    pub operands: &'a [Id],
    pub parent: Option<Id>,
}

/// The changes that matter in one entity's part in the run.
#[derive(Clone, Copy, Default)]
pub struct Life {
    pub insert: Option<usize>,
    pub erase: Option<usize>,
    pub last: Option<usize>,
    pub last_replace: Option<usize>,
    /// The first change that makes something use it, debug records aside.
    pub first_use: Option<usize>,
    /// The last change that takes a use of it away, debug records aside.
    pub last_drop: Option<usize>,
}

/// A [`Life`] in a quarter of the room, since one run may erase half of a module.
#[derive(Clone, Copy, Default)]
struct StoredLife {
    entity: Id,
    insert: Mark,
    erase: Mark,
    last: Mark,
    last_replace: Mark,
    first_use: Mark,
    last_drop: Mark,
}

/// One more than the index of a change, or 0 for none.
#[derive(Clone, Copy, Default)]
struct Mark(u32);

impl Mark {
    fn get(self) -> Option<usize> {
        (self.0 as usize).checked_sub(1)
    }

    /// Returns what it was.
    fn set(&mut self, index: usize) -> Option<usize> {
        std::mem::replace(self, Mark(index as u32 + 1)).get()
    }
}

impl<'a> Facts<'a> {
    pub fn new(trace: &'a Trace, changes: &'a [Change], tables: &'a mut Tables) -> Self {
        tables.life_of.resize(trace.entity_count() as usize, 0);
        tables.opcodes.resize(trace.next_text().index(), None);
        let mut facts = Facts {
            view: trace.at(trace.end()),
            all: Vec::with_capacity(changes.len()),
            lives: Vec::with_capacity(changes.len()),
            tables,
            values: Vec::with_capacity(changes.len() * 2),
            earlier_replacement: FxHashMap::default(),
            lists: FxHashMap::default(),
        };
        changes.iter().for_each(|change| facts.push(change));
        facts
    }

    #[inline]
    pub fn life(&self, id: Id) -> Life {
        let life = self.place_of_life(id).map(|place| self.lives[place]).unwrap_or_default();
        Life {
            insert: life.insert.get(),
            erase: life.erase.get(),
            last: life.last.get(),
            last_replace: life.last_replace.get(),
            first_use: life.first_use.get(),
            last_drop: life.last_drop.get(),
        }
    }

    fn place_of_life(&self, id: Id) -> Option<usize> {
        let place = *self.tables.life_of.get(id.index())? as usize;
        (self.lives.get(place)?.entity == id).then_some(place)
    }

    fn life_mut(&mut self, id: Id) -> &mut StoredLife {
        let place = self.place_of_life(id).unwrap_or_else(|| {
            self.tables.life_of[id.index()] = self.lives.len() as u32;
            self.lives.push(StoredLife { entity: id, ..StoredLife::default() });
            self.lives.len() - 1
        });
        &mut self.lives[place]
    }

    /// Whether `function` has a body at the start of the run or at its end.
    pub fn has_body(&self, function: Id) -> bool {
        let last = self.life(function).last.map(|last| self.all[last].after.template);
        let mut templates = last.into_iter().chain([self.view.content(function).template]);
        templates.any(|template| self.view.trace.text(template).starts_with("define"))
    }

    /// The values, other than constants, that a change stops using.
    pub fn dropped(&self, fact: &Fact) -> &[Id] {
        &self.values[fact.dropped.start as usize..fact.dropped.end as usize]
    }

    /// The values, other than constants, that a change starts to use.
    pub fn added(&self, fact: &Fact) -> &[Id] {
        &self.values[fact.added.start as usize..fact.added.end as usize]
    }

    /// What the run replaces `id` with, latest first.
    pub fn replacements(&self, id: Id) -> impl Iterator<Item = Id> {
        let earlier = |&index: &usize| self.earlier_replacement.get(&index).copied();
        std::iter::successors(self.life(id).last_replace, earlier).filter_map(|index| {
            let ChangeKind::Replace(by) = self.all[index].edit else { return None };
            Some(by)
        })
    }

    pub fn replacement(&self, id: Id) -> Option<Id> {
        self.replacements(id).next()
    }

    /// The operands that are values.
    pub fn inputs(&self, state: State<'a>) -> impl DoubleEndedIterator<Item = Id> + Clone {
        let trace = self.view.trace;
        state.operands.iter().copied().filter(|&id| {
            !matches!(trace.kind(id), Kind::Metadata | Kind::Attributes | Kind::Comdat | Kind::Type)
        })
    }

    /// Whether a change gives a function its personality, which its first landing pad needs.
    pub fn adds_personality(&self, fact: &Fact) -> bool {
        let has_one = |state: State| self.view.trace.text(state.template).contains(" personality ");
        fact.kind == Kind::Function && has_one(fact.after) && !has_one(fact.before)
    }

    /// Whether an edit only adds or removes words that a reader does not care about.
    pub fn only_marks(&self, fact: &Fact) -> bool {
        const MARKS: &[&str] = &["tail", "fastcc", "unnamed_addr", "local_unnamed_addr"];
        let words = |template| {
            let words = self.view.trace.text(template).split(' ');
            words.filter(|word| !MARKS.contains(word))
        };
        fact.before.operands == fact.after.operands
            && words(fact.before.template).eq(words(fact.after.template))
    }

    fn push(&mut self, change: &'a Change) {
        let (view, index, entity) = (self.view, self.all.len(), change.entity);
        let trace = view.trace;
        let kind = trace.kind(entity);
        let previous = self.life_mut(entity).last.set(index);
        let (before, gained) = self.state_before(change, previous);
        let opcode = match previous {
            Some(previous) => self.all[previous].opcode,
            None if kind == Kind::Instruction => *self.tables.opcodes[before.template.index()]
                .get_or_insert_with(|| template_opcode(trace.text_start(before.template))),
            None => Opcode::Unknown,
        };
        let placed = |parent| State { parent, ..before };
        let none: &[Id] = &[];
        let (edit, after, old, new) = match &change.edit {
            Edit::Insert(slot) => {
                self.life_mut(entity).insert.set(index);
                (ChangeKind::Insert, placed(Some(trace.slot(*slot).parent)), none, before.operands)
            }
            Edit::Erase => {
                self.life_mut(entity).erase.set(index);
                (ChangeKind::Erase, placed(None), before.operands, none)
            }
            Edit::Move(slot) => {
                (ChangeKind::Move, placed(Some(trace.slot(*slot).parent)), none, none)
            }
            Edit::Replace(by) => {
                let earlier = self.life_mut(entity).last_replace.set(index);
                self.earlier_replacement.extend(earlier.map(|earlier| (index, earlier)));
                (ChangeKind::Replace(*by), before, none, std::slice::from_ref(by))
            }
            Edit::Rename(_) => (ChangeKind::Rename, before, none, none),
            &Edit::ModifyWide(template, list) => {
                self.lists.insert(entity, list);
                let operands = gained.unwrap_or_else(|| trace.list(list));
                (
                    ChangeKind::Modify,
                    State { template, operands, ..before },
                    before.operands,
                    operands,
                )
            }
            Edit::Modify(template, operands) => {
                self.lists.remove(&entity);
                let after = State { template: *template, operands, ..before };
                (ChangeKind::Modify, after, before.operands, &operands[..])
            }
        };
        let (dropped, added) = (self.difference(old, new), self.difference(new, old));
        if kind != Kind::DebugRecord {
            for at in dropped.start..added.end {
                let value = self.values[at as usize];
                let life = self.life_mut(value);
                if at < dropped.end {
                    life.last_drop.set(index);
                } else if value != entity && life.first_use.get().is_none() {
                    life.first_use.set(index);
                }
            }
        }
        self.all.push(Fact {
            entity,
            kind,
            edit,
            opcode,
            function: trace.function_of(entity),
            observed: change.observed,
            // A setter's stack tells who made an edit, but not when.
            stack: change.stack.filter(|_| change.observed),
            previous,
            before,
            after,
            dropped,
            added,
        });
    }

    /// Where a change edits a list, this has only the operands that go, and comes with those that arrive.
    fn state_before(
        &self,
        change: &Change,
        previous: Option<usize>,
    ) -> (State<'a>, Option<&'a [Id]>) {
        let (view, entity) = (self.view, change.entity);
        let last = previous.map(|previous| self.all[previous].after);
        let list = self.lists.get(&entity).copied();
        if let Edit::ModifyWide(_, new) = change.edit {
            let unchanged = || {
                let (template, list) = view.wide(entity)?;
                let first = || State { template, operands: &[], parent: view.parent(entity) };
                Some((last.unwrap_or_else(first), list))
            };
            if let Some((state, old)) = last.zip(list).or_else(unchanged)
                && let Some([operands, gained]) = view.trace.list_edits(old, new)
            {
                return (State { operands, ..state }, Some(gained));
            }
        }
        let state = last.unwrap_or_else(|| State::of(view, entity));
        let operands = list.map_or(state.operands, |list| view.trace.list(list));
        (State { operands, ..state }, None)
    }

    /// Stores the values that are in `these` and not in `those`. A constant stands for its globals.
    fn difference(&mut self, these: &[Id], those: &[Id]) -> Range<u32> {
        let start = self.values.len() as u32;
        let set = LazyCell::new(|| those.iter().copied().collect::<FxHashSet<Id>>());
        // One operand of a large phi or switch often changes alone, which is not worth a set.
        let mut searches = 0;
        let mut is_among_those = |id: &Id| {
            searches += 1;
            if searches > 16 { set.contains(id) } else { those.contains(id) }
        };
        for (at, id) in these.iter().enumerate() {
            if those.get(at) == Some(id) || is_among_those(id) {
                continue;
            }
            match self.view.trace.kind(*id) {
                Kind::Constant => self.values.extend(self.view.content(*id).operands),
                Kind::Metadata | Kind::Attributes | Kind::Comdat | Kind::Type => {}
                _ => self.values.push(*id),
            }
        }
        start..self.values.len() as u32
    }
}

impl<'a> State<'a> {
    pub fn of(view: View<'a>, id: Id) -> Self {
        let content = view.content(id);
        State { template: content.template, operands: content.operands, parent: view.parent(id) }
    }
}
