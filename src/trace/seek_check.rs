//! An oracle for seeking: a plain module that is edited one change at a time, forwards and then
//! backwards, must equal the trace's view at every step. It shares no state with [`super::Trace`].

use anyhow::{Result, ensure};

use super::wire::{self, Edit, Record};
use super::{Id, Kind, Moment, SlotId, View, file};

#[derive(Default)]
struct Stepper {
    contents: Table<wire::Content>,
    places: Table<Option<SlotId>>,
    slots: Vec<wire::Slot>,
    /// Each list's slots, held or not.
    lists: Table<Vec<SlotId>>,
    /// Every version of the operands of wide instructions.
    operands: Vec<Vec<Id>>,
}

/// A value for each id, which starts as the default.
#[derive(Default)]
struct Table<T> {
    rows: Vec<T>,
    unset: T,
}

impl<T: Default> Table<T> {
    fn get(&self, id: Id) -> &T {
        self.rows.get(id.index()).unwrap_or(&self.unset)
    }

    fn get_mut(&mut self, id: Id) -> &mut T {
        self.rows.resize_with(self.rows.len().max(id.index() + 1), T::default);
        &mut self.rows[id.index()]
    }

    fn insert(&mut self, id: Id, value: T) -> T {
        std::mem::replace(self.get_mut(id), value)
    }
}

/// What an entity was before a change.
type Undo = (Id, wire::Content, Option<SlotId>);

/// What a step touches is compared at every step, and whole functions at no more than this many,
/// evenly spread.
const MOST_COMPARED: usize = 20_000;

pub fn check_seeking(bytes: &[u8]) -> Result<()> {
    let trace = file::read(bytes)?;
    let (mut stepper, mut batches) = (Stepper::default(), Vec::new());
    file::for_each_record(bytes, &mut Default::default(), |record| {
        match record.clone() {
            Record::Define(id, content) => _ = stepper.contents.insert(id, content),
            Record::DefineWide(id, name, template, list) => {
                let operands = stepper.operands[list.index()][..].into();
                stepper.contents.insert(id, wire::Content { name, template, operands });
            }
            Record::List(list) => stepper.add_operands(&list),
            Record::Slot(slot) => stepper.add_slot(slot),
            Record::Context(changes) | Record::Rewrite(wire::Rewrite { changes, .. }) => {
                batches.push(changes)
            }
            _ => {}
        }
        Ok(())
    })?;
    let mut undos: Vec<Undo> = Vec::new();
    let stride = batches.len() / MOST_COMPARED + 1;
    for (index, batch) in batches.iter().enumerate() {
        undos.extend(batch.iter().map(|change| stepper.apply(change)));
        stepper.compare(trace.at(Moment(undos.len() as u32)), batch, index % stride == 0)?;
    }
    for (index, batch) in batches.iter().enumerate().rev() {
        for (id, content, place) in undos.split_off(undos.len() - batch.len()).into_iter().rev() {
            stepper.contents.insert(id, content);
            stepper.places.insert(id, place);
        }
        stepper.compare(trace.at(Moment(undos.len() as u32)), batch, index % stride == 0)?;
    }
    Ok(())
}

impl Stepper {
    fn add_slot(&mut self, slot: wire::Slot) {
        let list = self.lists.get_mut(slot.parent);
        let after = list.iter().rposition(|&other| Some(other) == slot.after);
        list.insert(after.map_or(0, |after| after + 1), SlotId(self.slots.len() as u32));
        self.slots.push(slot);
    }

    fn add_operands(&mut self, list: &wire::List) {
        let mut operands = list.base.map_or(Vec::new(), |base| self.operands[base.index()].clone());
        let (mut at, mut inserted) = (0, list.inserted.iter().copied());
        for splice in &list.splices {
            at += splice.kept as usize;
            let new = inserted.by_ref().take(splice.inserted as usize);
            operands.splice(at..at + splice.removed as usize, new);
            at += splice.inserted as usize;
        }
        self.operands.push(operands);
    }

    fn apply(&mut self, change: &wire::Change) -> Undo {
        let id = change.entity;
        let (content, place) = (self.contents.get_mut(id), self.places.get_mut(id));
        let undo = (id, content.clone(), *place);
        match change.edit.clone() {
            Edit::Insert(slot) | Edit::Move(slot) => *place = Some(slot),
            Edit::Erase => *place = None,
            Edit::Replace(_) => {}
            Edit::Modify(template, operands) => {
                (content.template, content.operands) = (template, operands)
            }
            Edit::ModifyWide(template, list) => {
                (content.template, content.operands) =
                    (template, self.operands[list.index()][..].into())
            }
            Edit::Rename(name) => content.name = name,
        }
        undo
    }

    /// Compares what `batch` touches and, if `is_whole`, its functions and the module's lists.
    fn compare(&self, view: View, batch: &[wire::Change], is_whole: bool) -> Result<()> {
        batch.iter().try_for_each(|change| self.compare_entity(view, change.entity))?;
        if !is_whole {
            return Ok(());
        }
        let (trace, moment) = (view.trace, view.moment);
        let mut pending: Vec<Id> = (0..Id::RESERVED).map(Id).collect();
        pending.extend(
            batch.iter().map(|change| trace.function_of(change.entity).unwrap_or(change.entity)),
        );
        pending.sort();
        pending.dedup();
        while let Some(id) = pending.pop() {
            self.compare_entity(view, id)?;
            let others = pending.len();
            pending.extend(self.lists.get(id).iter().filter_map(|&slot| {
                let member = self.slots[slot.index()].entity;
                (*self.places.get(member) == Some(slot)).then_some(member)
            }));
            ensure!(
                view.children(id).eq(pending[others..].iter().copied()),
                "at {moment:?}, `{}` has other members",
                view.line(id)
            );
            if trace.kind(id) == Kind::Module {
                pending.truncate(others);
            }
        }
        Ok(())
    }

    fn compare_entity(&self, view: View, id: Id) -> Result<()> {
        let (seen, stepped) = (view.content(id), self.contents.get(id));
        let parent = self.places.get(id).map(|slot| self.slots[slot.index()].parent);
        ensure!(
            (seen.name, seen.template, seen.operands, view.parent(id))
                == (stepped.name, stepped.template, &stepped.operands[..], parent),
            "at {:?}, seeking and stepping differ on `{}`",
            view.moment,
            view.line(id)
        );
        Ok(())
    }
}
