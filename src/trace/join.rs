//! Joins trace files into one trace, each as a section, and ties each function to what it was in an
//! earlier one. Nothing of this is saved.

use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::file::{self, Allowance};
use super::index::listed_name;
use super::section::{Counts, StoredSection};
use super::wire::{Change, Edit, Record, Repetition};
use super::{Id, ListId, SlotId, StackId, TextId, Trace, View};

/// What the joined sections have to do with each other.
#[derive(Default)]
pub(super) struct Ties {
    earlier: FxHashMap<Id, Id>,
    later: FxHashMap<Id, Id>,
    /// The functions that the files were opened for; `None` for all.
    followed: Option<FxHashSet<Id>>,
}

/// A trace of the index, and a name that is listed in it.
pub(super) type Listed<'a> = (usize, &'a str);

#[derive(Default)]
pub(super) struct Joiner {
    trace: Trace,
    allowance: Allowance,
    /// Each text once, so that equal ids mean equal texts across sections too.
    texts: FxHashMap<String, TextId>,
    repetitions: FxHashMap<Repetition, TextId>,
    /// For each trace of the index that was added, the functions of each listed name.
    functions: FxHashMap<usize, FxHashMap<String, Vec<Id>>>,
}

impl Joiner {
    pub fn add(&mut self, entry: usize, name: &str, bytes: Vec<u8>) -> Result<()> {
        let Joiner { trace, allowance, texts, repetitions, functions } = self;
        if !functions.is_empty() {
            trace.begin_section()?;
        }
        let mut renumbering = Renumbering::new(trace);
        allowance.prepare(trace, &bytes);
        file::for_each_record(&bytes, allowance, |record| match record {
            Record::Text(text) => {
                let next = trace.next_text();
                let id = texts.get(text).copied().unwrap_or(next);
                renumbering.texts.push(id);
                if id == next {
                    texts.insert(text.clone(), id);
                    trace.absorb(record)?;
                }
                Ok(())
            }
            Record::Repetition(it) => {
                renumbering.texts([&mut it.head, &mut it.unit, &mut it.tail])?;
                let next = trace.next_text();
                let id = *repetitions.entry(*it).or_insert(next);
                renumbering.texts.push(id);
                if id == next { trace.absorb(record) } else { Ok(()) }
            }
            _ => {
                renumbering.apply(record)?;
                match record {
                    // These have said something before, for the previous module.
                    Record::Define(id, content) if id.0 < Id::RESERVED && trace.is_joined() => {
                        let edit = Edit::Modify(content.template, content.operands.clone());
                        trace.push(Record::Context(vec![unobserved(*id, edit)]))
                    }
                    _ => trace.absorb(record),
                }
            }
        })?;
        file::check_start(trace)?;
        let mut by_name: FxHashMap<String, Vec<Id>> = FxHashMap::default();
        for id in trace.last_section().functions() {
            by_name.entry(listed_name(trace, id)).or_default().push(id);
        }
        functions.insert(entry, by_name);
        trace.open_section().file = Some((name.to_owned(), bytes));
        Ok(())
    }

    /// It holds for every section.
    pub fn add_caveat(&mut self, sentence: &str) {
        self.trace.sections.iter_mut().for_each(|it| it.header.lost.push(sentence.to_owned()));
    }

    pub fn has(&self, entry: usize) -> bool {
        self.functions.contains_key(&entry)
    }

    fn functions_named(&self, (entry, name): Listed) -> &[Id] {
        self.functions.get(&entry).and_then(|names| names.get(name)).map_or(&[], Vec::as_slice)
    }

    /// Says that `later` goes on from `earlier`. Their values are tied if the code is the same.
    pub fn tie(&mut self, earlier: Listed, later: Listed) {
        let trace = &self.trace;
        let (olds, news) = (self.functions_named(earlier), self.functions_named(later));
        let Some((&old, &new)) = olds.first().zip(news.first()) else { return };
        let (result, input) =
            (trace.at(trace.section_of(old).end()), trace.at(trace.section_of(new).start()));
        let old = olds.iter().copied().find(|&id| result.has_own_body(id));
        let new = news.iter().copied().find(|&id| input.has_own_body(id));
        let Some((old, new)) = old.zip(new) else { return };
        let (olds, news) = (olds.to_vec(), news.to_vec());
        let shape = |view: View, function| -> Vec<_> {
            view.locals(function).map(|id| (trace.kind(id), view.opcode(id))).collect()
        };
        let pairs: Vec<(Id, Id)> = match shape(result, old) == shape(input, new) {
            true => result.locals(old).zip(input.locals(new)).collect(),
            false => Vec::new(),
        };
        let ties = &mut self.trace.ties;
        ties.earlier.extend(pairs.iter().map(|&(old, new)| (new, old)));
        ties.earlier.extend(news.into_iter().map(|new| (new, old)));
        ties.later.extend(pairs);
        ties.later.extend(olds.into_iter().map(|old| (old, new)));
    }

    /// `false` if the section has no such function.
    pub fn follow(&mut self, function: Listed) -> bool {
        let ids = self.functions_named(function).to_vec();
        self.trace.ties.followed.get_or_insert_default().extend(&ids);
        !ids.is_empty()
    }

    pub fn finish(self) -> Result<Trace> {
        self.allowance.check_text(&self.trace)?;
        Ok(self.trace)
    }
}

impl Trace {
    /// What `id` was at the end of an earlier stage.
    pub fn earlier_self(&self, id: Id) -> Option<Id> {
        self.ties.earlier.get(&id).copied()
    }

    /// What `id` is at the start of a later stage.
    pub fn later_self(&self, id: Id) -> Option<Id> {
        self.ties.later.get(&id).copied()
    }

    /// `id` in the first of the stages that it passes through.
    pub fn first_self(&self, id: Id) -> Id {
        self.earlier_self(id).map_or(id, |earlier| self.first_self(earlier))
    }

    pub fn last_self(&self, id: Id) -> Id {
        self.later_self(id).map_or(id, |later| self.last_self(later))
    }

    /// The same for all stages of one function, and for none of its namesakes in other modules.
    pub fn identity(&self, function: Id) -> (usize, &str) {
        let first = self.first_self(self.ir_function(function));
        (self.section_of(first).index, self.lasting_name(first))
    }

    /// Of `named`, those that the trace was opened for if there are any, each in all its stages.
    pub fn through_stages(&self, mut named: Vec<Id>) -> Vec<Id> {
        if named.iter().any(|&id| self.is_followed(id)) {
            named.retain(|&id| self.is_followed(id));
        }
        if !self.is_joined() {
            return named;
        }
        let wanted: FxHashSet<_> = named.into_iter().map(|id| self.identity(id)).collect();
        let functions = self.slots(Id::FUNCTIONS).map(|slot| slot.entity);
        functions.filter(|&id| wanted.contains(&self.identity(id))).collect()
    }

    /// Whether the trace was opened for `function`. Its modules hold others, perhaps of its name.
    pub fn is_followed(&self, function: Id) -> bool {
        self.ties.followed.as_ref().is_none_or(|followed| followed.contains(&function))
    }

    /// Erases the module, so that the next can take its place.
    fn begin_section(&mut self) -> Result<()> {
        let (before, first) = (self.counts(), self.last_section().entities().start);
        let own = self.slots.iter().rev().take_while(|slot| slot.entity >= first);
        let held = own.filter(|slot| slot.is_held_at(before.changes));
        let erasures = held.map(|slot| unobserved(slot.entity, Edit::Erase)).collect();
        self.sections.push(StoredSection { before, ..StoredSection::default() });
        self.push(Record::Context(erasures))
    }
}

fn unobserved(entity: Id, edit: Edit) -> Change {
    Change { entity, edit, observed: false, stack: None, noise: false }
}

/// Turns the ids of one file into those of the joined trace. None can come to name what an
/// earlier file declared, and `Trace::absorb` refuses those that are too high.
struct Renumbering {
    before: Counts,
    slots: u32,
    stacks: u32,
    lists: u32,
    texts: Vec<TextId>,
}

impl Renumbering {
    fn new(trace: &Trace) -> Self {
        Renumbering {
            before: trace.counts(),
            slots: trace.slots.len() as u32,
            stacks: trace.stacks.len() as u32,
            lists: trace.wide.lists.len() as u32,
            texts: vec![TextId::default()],
        }
    }

    fn apply(&self, record: &mut Record) -> Result<()> {
        match record {
            Record::Entity(entity) => {
                self.ids(entity.function.iter_mut().chain(&mut entity.origin))
            }
            Record::Define(id, content) => {
                self.ids(content.operands.iter_mut().chain([id]));
                self.texts([&mut content.name, &mut content.template])?;
            }
            Record::DefineWide(id, name, template, list) => {
                self.ids([id]);
                self.texts([name, template])?;
                self.list(list);
            }
            Record::List(list) => {
                self.ids(&mut list.inserted);
                list.base.iter_mut().for_each(|base| self.list(base));
            }
            Record::Slot(slot) => {
                self.ids([&mut slot.entity, &mut slot.parent]);
                slot.after.iter_mut().for_each(|after| self.slot(after));
            }
            Record::Stack(stack) => self.texts(&mut stack.frames)?,
            Record::Context(changes) => self.changes(changes)?,
            Record::Run(run) => {
                self.ids(&mut run.function);
                self.texts([&mut run.pass, &mut run.unit])?;
            }
            Record::Rewrite(rewrite) => {
                self.ids(&mut rewrite.function);
                self.changes(&mut rewrite.changes)?;
                let of_parts = rewrite.parts.iter_mut().flat_map(|part| &mut part.noise);
                self.texts(of_parts.chain(&mut rewrite.noise))?;
            }
            Record::Remark(remark) => {
                self.ids(remark.function.iter_mut().chain(&mut remark.block));
                self.texts([&mut remark.name, &mut remark.message])?;
            }
            Record::Why(why) => self.texts(why.parts.iter_mut().chain([&mut why.whole]))?,
            Record::End(outcome) => {
                if let Some(run) = outcome.verifier.as_mut().and_then(|log| log.run.as_mut()) {
                    run.0 = run.0.saturating_add(self.before.runs.0);
                }
            }
            Record::Header(_)
            | Record::Source(_)
            | Record::Text(_)
            | Record::Repetition(_)
            | Record::Start
            | Record::Merged
            | Record::ShownFile(_)
            | Record::Assembly(_) => {}
        }
        Ok(())
    }

    fn changes(&self, changes: &mut [Change]) -> Result<()> {
        for change in changes {
            self.ids([&mut change.entity]);
            change.stack = change.stack.map(|stack| StackId(stack.0.saturating_add(self.stacks)));
            match &mut change.edit {
                Edit::Insert(slot) | Edit::Move(slot) => self.slot(slot),
                Edit::Erase => {}
                Edit::Replace(by) => self.ids([by]),
                Edit::Modify(template, operands) => {
                    self.ids(operands);
                    self.texts([template])?;
                }
                Edit::ModifyWide(template, list) => {
                    self.list(list);
                    self.texts([template])?;
                }
                Edit::Rename(name) => self.texts([name])?,
            }
        }
        Ok(())
    }

    fn ids<'a>(&self, ids: impl IntoIterator<Item = &'a mut Id>) {
        for id in ids.into_iter().filter(|id| id.0 >= Id::RESERVED) {
            id.0 = id.0.saturating_add(self.before.entities);
        }
    }

    fn list(&self, list: &mut ListId) {
        list.0 = list.0.saturating_add(self.lists);
    }

    fn slot(&self, slot: &mut SlotId) {
        slot.0 = slot.0.saturating_add(self.slots);
    }

    fn texts<'a>(&self, texts: impl IntoIterator<Item = &'a mut TextId>) -> Result<()> {
        for text in texts {
            *text = *self.texts.get(text.index()).context("a record names an unknown text")?;
        }
        Ok(())
    }
}
