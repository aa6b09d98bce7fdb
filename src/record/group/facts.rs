//! One run's changes, each with its before and after, and indexed by entity.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Opcode;
use crate::trace::wire::{Change, Edit};
use crate::trace::{ChangeKind, Id, Kind, StackId, TextId, Trace, View, template_opcode};

/// A change is known by its index in `all`, which is in LLVM's order.
pub struct Facts<'a> {
    /// The module before the run.
    pub view: View<'a>,
    pub all: Vec<Fact<'a>>,
    lives: FxHashMap<Id, Life>,
    values: Vec<Id>,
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
    pub operands: &'a [Id],
    pub parent: Option<Id>,
}

/// The changes that matter in one entity's part in the run.
#[derive(Clone, Copy, Default)]
pub struct Life {
    pub insert: Option<usize>,
    pub erase: Option<usize>,
    pub last: Option<usize>,
    /// The first change that makes something use it, debug records aside.
    pub first_use: Option<usize>,
    /// The last change that takes a use of it away, debug records aside.
    pub last_drop: Option<usize>,
}

impl<'a> Facts<'a> {
    pub fn new(trace: &'a Trace, changes: &'a [Change]) -> Self {
        let mut facts = Facts {
            view: trace.at(trace.end()),
            all: Vec::with_capacity(changes.len()),
            lives: FxHashMap::with_capacity_and_hasher(changes.len(), Default::default()),
            values: Vec::with_capacity(changes.len() * 2),
        };
        changes.iter().for_each(|change| facts.push(change));
        facts
    }

    pub fn life(&self, id: Id) -> Life {
        self.lives.get(&id).copied().unwrap_or_default()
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

    fn push(&mut self, change: &'a Change) {
        let (view, index, entity) = (self.view, self.all.len(), change.entity);
        let trace = view.trace;
        let kind = trace.kind(entity);
        let life = self.lives.entry(entity).or_default();
        let previous = life.last.replace(index);
        let (before, opcode) = match previous {
            Some(previous) => (self.all[previous].after, self.all[previous].opcode),
            None if kind == Kind::Instruction => {
                let state = State::of(view, entity);
                (state, template_opcode(trace.text(state.template)))
            }
            None => (State::of(view, entity), Opcode::Unknown),
        };
        let placed = |parent| State { parent, ..before };
        let none: &[Id] = &[];
        let (edit, after, old, new) = match &change.edit {
            Edit::Insert(slot) => {
                life.insert = Some(index);
                (ChangeKind::Insert, placed(Some(trace.slot(*slot).parent)), none, before.operands)
            }
            Edit::Erase => {
                life.erase = Some(index);
                (ChangeKind::Erase, placed(None), before.operands, none)
            }
            Edit::Move(slot) => {
                (ChangeKind::Move, placed(Some(trace.slot(*slot).parent)), none, none)
            }
            Edit::Replace(by) => (ChangeKind::Replace(*by), before, none, std::slice::from_ref(by)),
            Edit::Rename(_) => (ChangeKind::Rename, before, none, none),
            Edit::Modify(template, operands) => {
                let after = State { template: *template, operands, ..before };
                (ChangeKind::Modify, after, before.operands, &operands[..])
            }
        };
        let (dropped, added) = (self.difference(old, new), self.difference(new, old));
        if kind != Kind::DebugRecord {
            for at in dropped.start..added.end {
                let value = self.values[at as usize];
                let life = self.lives.entry(value).or_default();
                if at < dropped.end {
                    life.last_drop = Some(index);
                } else if value != entity {
                    life.first_use.get_or_insert(index);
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
            stack: change.stack,
            previous,
            before,
            after,
            dropped,
            added,
        });
    }

    /// Stores the values that are in `these` and not in `those`. A constant stands for its globals.
    fn difference(&mut self, these: &[Id], those: &[Id]) -> Range<u32> {
        let start = self.values.len() as u32;
        let many: Option<FxHashSet<Id>> =
            (those.len() > 64).then(|| those.iter().copied().collect());
        for (at, id) in these.iter().enumerate() {
            let stays = those.get(at) == Some(id)
                || many.as_ref().map_or_else(|| those.contains(id), |many| many.contains(id));
            match self.view.trace.kind(*id) {
                _ if stays => {}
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
