//! Adds records to a trace. Every index is checked here, so that readers can trust them all:
//!
//! - ids name things that earlier records declared;
//! - only blocks lie in functions, only lines in blocks, and each slot is held at most once;
//! - a constant holds no other constant, so printing never recurses;
//! - text holds no control character but the newline.

use std::mem::take;

use anyhow::{Context, Result, bail, ensure};

use super::size_limit::Extent;
use super::wire::{self, Edit, Record};
use super::{
    Change, ChangeId, ChangeKind, Entity, Id, Kind, LANDMARK_GAP, ListId, Moment, NONE, Numbered,
    Remark, Rewrite, Run, RunId, Slot, SlotId, Stage, StoredContent, Table, TextId, Trace,
};
use crate::passes::BACK_END_START;
use crate::text::plain_lines;

/// A trace holds no tabs.
pub fn plain_assembly(text: &str) -> String {
    plain_lines(&text.replace("\n\t", "\n    ")).into_owned()
}

impl Default for Trace {
    fn default() -> Self {
        Trace {
            sections: vec![Default::default()],
            ties: Default::default(),
            text: String::new(),
            text_ends: vec![0, 0],
            entities: (0..Id::RESERVED).map(|_| Entity::new(Kind::Module, None)).collect(),
            origins: Default::default(),
            machine_functions: Default::default(),
            contents: vec![StoredContent::default()],
            operands: Vec::new(),
            wide: Default::default(),
            slots: Vec::new(),
            stacks: Vec::new(),
            types: Vec::new(),
            changes: Table::default(),
            landmarks: Default::default(),
            rewrites: Table::default(),
            parts: Vec::new(),
            runs: Table::default(),
            remarks: Vec::new(),
            reasons: Default::default(),
            extent: Extent::new(),
            labels: Default::default(),
        }
    }
}

impl Entity {
    fn new(kind: Kind, function: Option<Id>) -> Self {
        Entity {
            kind,
            has_landmarks: false,
            changes_since_landmark: 0,
            function: function.map_or(NONE, |id| id.0),
            name: TextId::default(),
            content: 0,
            slot: NONE,
            first_content: 0,
            last_change: NONE,
            first_slot: NONE,
        }
    }
}

impl Trace {
    pub fn push(&mut self, mut record: Record) -> Result<()> {
        self.absorb(&mut record)
    }

    /// Takes only what the trace keeps, so that the thread that made `record` can free the rest.
    pub(super) fn absorb(&mut self, record: &mut Record) -> Result<()> {
        match record {
            Record::Header(header) => {
                header.make_plain();
                self.open_section().header = take(header);
            }
            Record::Source(bytes) => self.open_section().source = take(bytes),
            Record::ShownFile(bytes) => {
                let checksum = format!("{:x}", md5::compute(&bytes));
                self.open_section().shown_files.insert(checksum, take(bytes));
            }
            Record::Text(text) => {
                self.text.push_str(&plain_lines(text));
                self.text_ends.push(self.text.len());
            }
            Record::Assembly(text) => self.open_section().assembly = Some(plain_assembly(text)),
            Record::Entity(entity) => self.declare(*entity)?,
            &mut Record::Define(id, ref content) => {
                self.check_unchanged(id)?;
                self.entities[id.index()].first_content =
                    self.store(id, content.name, content.template, &content.operands)?;
            }
            &mut Record::DefineWide(id, name, template, list) => {
                self.check_unchanged(id)?;
                self.entities[id.index()].first_content =
                    self.store_wide(id, name, template, list)?;
            }
            Record::Repetition(repetition) => self.add_repetition(*repetition)?,
            Record::List(list) => self.add_list(take(list))?,
            Record::Slot(slot) => self.link(*slot)?,
            Record::Stack(stack) => {
                self.check_texts(stack.frames.iter().copied())?;
                self.stacks.push(stack.clone());
            }
            Record::Context(changes) => self.apply_all(changes)?,
            Record::Start => {
                ensure!(!self.has_started(), "the input ends twice");
                self.open_section().start = Some(self.end());
            }
            Record::Run(run) => self.open_run(*run)?,
            Record::Rewrite(rewrite) => self.add_rewrite(rewrite)?,
            Record::Remark(remark) => self.add_remark(*remark)?,
            Record::Why(why) => self.add_reasons(why)?,
            Record::Merged => {
                let last = self.rewrites.end().previous();
                self.rewrites[last.context("a note has no rewrite")?].is_merged = true;
            }
            Record::End(outcome) => {
                let run = outcome.verifier.as_ref().and_then(|log| log.run);
                ensure!(
                    run.is_none_or(|run| run < self.runs.end()),
                    "the outcome names an unknown pass run"
                );
                outcome.make_plain();
                self.open_section().outcome = Some(take(outcome));
            }
        }
        Ok(())
    }

    /// The id that the next `Record::Text` takes.
    pub fn next_text(&self) -> TextId {
        TextId(self.text_ends.len() as u32 - 1)
    }

    fn declare(&mut self, entity: wire::Entity) -> Result<()> {
        self.check_ids(entity.origin)?;
        self.check_kind(entity.function, Kind::Function)?;
        let id = Id(self.entity_count());
        if entity.kind == Kind::Type {
            self.types.push(id);
        }
        if let Some(function) = entity.function.filter(|_| entity.kind == Kind::Function) {
            ensure!(!self.is_machine(function), "machine code is selected from machine code");
            self.machine_functions.insert(function, id);
        }
        if let Some(origin) = entity.origin {
            self.origins.insert(id, origin);
        }
        self.entities.push(Entity::new(entity.kind, entity.function));
        self.extent.add_entity();
        Ok(())
    }

    fn store(&mut self, id: Id, name: TextId, template: TextId, operands: &[Id]) -> Result<u32> {
        self.check_texts([name, template])?;
        self.check_ids(operands.iter().copied())?;
        let is_constant = |id: &Id| self.kind(*id) == Kind::Constant;
        ensure!(
            !(is_constant(&id) && operands.iter().any(is_constant)),
            "a constant holds another"
        );
        let (first_operand, operand_count) = (self.operands.len() as u32, operands.len() as u32);
        self.operands.extend_from_slice(operands);
        Ok(self.add_content(id, StoredContent { name, template, first_operand, operand_count }))
    }

    fn store_wide(&mut self, id: Id, name: TextId, template: TextId, list: ListId) -> Result<u32> {
        self.check_texts([name, template])?;
        self.check_kind(Some(id), Kind::Instruction)?;
        ensure!(list.index() < self.wide.lists.len(), "a record names an unknown list");
        let content = StoredContent { name, template, first_operand: list.0, operand_count: NONE };
        Ok(self.add_content(id, content))
    }

    fn add_content(&mut self, id: Id, content: StoredContent) -> u32 {
        let index = self.contents.len() as u32;
        self.contents.push(content);
        self.measure(id, index);
        let entity = &mut self.entities[id.index()];
        (entity.name, entity.content) = (content.name, index);
        index
    }

    fn link(&mut self, slot: wire::Slot) -> Result<()> {
        self.check_ids([slot.entity, slot.parent])?;
        let fits = match self.kind(slot.entity) {
            Kind::Instruction | Kind::DebugRecord => self.kind(slot.parent) == Kind::Block,
            Kind::Block => self.kind(slot.parent) == Kind::Function,
            Kind::Function if self.is_machine(slot.entity) => slot.parent == Id::MACHINE_FUNCTIONS,
            Kind::Function => slot.parent == Id::FUNCTIONS,
            Kind::Global => [Id::VARIABLES, Id::ALIASES, Id::IFUNCS].contains(&slot.parent),
            Kind::NamedMetadata => slot.parent == Id::NAMED_METADATA,
            _ => false,
        };
        ensure!(fits, "an entity is placed in a list of another kind");
        let new = self.slots.len() as u32;
        let link = match slot.after {
            None => &mut self.entities[slot.parent.index()].first_slot,
            Some(after) => {
                let after =
                    self.slots.get_mut(after.index()).filter(|after| after.parent == slot.parent);
                &mut after.context("a slot follows one that is not in its list")?.next
            }
        };
        let next = std::mem::replace(link, new);
        let never = Moment(NONE);
        self.slots.push(Slot {
            entity: slot.entity,
            parent: slot.parent,
            from: never,
            until: never,
            next,
        });
        Ok(())
    }

    fn open_run(&mut self, run: wire::Run) -> Result<()> {
        ensure!(self.has_started(), "a pass runs before the input is complete");
        self.check_texts([run.pass, run.unit])?;
        self.check_kind(run.function, Kind::Function)?;
        self.forget_spellings();
        let has_left_optimizer =
            self.last_run().is_some_and(|last| self.runs[last].stage != Stage::Optimizer)
                || self.text(run.pass) == BACK_END_START;
        let machine = run.function.and_then(|function| self.machine_function(function));
        self.runs.push(Run {
            stage: match machine {
                Some(_) => Stage::Machine,
                None if has_left_optimizer => Stage::BackEnd,
                None => Stage::Optimizer,
            },
            pass: run.pass,
            unit: run.unit,
            function: machine.or(run.function),
            before: self.end(),
            after: self.end(),
            rewrites: self.rewrites.ids_from(self.rewrites.end()),
            remarks: self.remarks.len()..self.remarks.len(),
        });
        Ok(())
    }

    /// Of the open section.
    fn last_run(&self) -> Option<RunId> {
        self.last_section().runs().next_back()
    }

    fn add_rewrite(&mut self, rewrite: &wire::Rewrite) -> Result<()> {
        let run = self.last_run().context("a rewrite has no pass run")?;
        self.check_kind(rewrite.function, Kind::Function)?;
        let span = |before: Moment, part: wire::Part| {
            ensure!(part.lead < part.length, "a rewrite's lead is not among its changes");
            self.check_texts(part.noise)?;
            Ok(Rewrite {
                before,
                after: Moment(before.0.checked_add(part.length).context("a rewrite is too long")?),
                lead: ChangeId::at(before.index() + part.lead as usize),
                run,
                function: rewrite.function,
                noise: part.noise,
                is_merged: false,
                parts: 0..0,
            })
        };
        let length = rewrite.changes.len() as u32;
        let mut whole =
            span(self.end(), wire::Part { length, lead: rewrite.lead, noise: rewrite.noise })?;
        let mut parts: Vec<Rewrite> = Vec::new();
        for &part in &rewrite.parts {
            parts.push(span(parts.last().map_or(whole.before, |last| last.after), part)?);
        }
        ensure!(
            parts.last().is_none_or(|last| last.after == whole.after),
            "a rewrite's parts do not add up"
        );
        self.apply_all(&rewrite.changes)?;
        whole.parts = self.parts.len() as u32..(self.parts.len() + parts.len()) as u32;
        self.parts.extend(parts);
        self.rewrites.push(whole);
        self.runs[run].rewrites.end = self.rewrites.end();
        if rewrite.function.is_some_and(|function| self.is_machine(function)) {
            self.runs[run].stage = Stage::Machine;
        }
        Ok(())
    }

    fn add_reasons(&mut self, why: &wire::Why) -> Result<()> {
        let whole = self.rewrites.last().context("a reason has no rewrite")?;
        let parts = self.parts(whole);
        ensure!(parts.len() == why.parts.len(), "a rewrite's parts and their reasons do not match");
        let pieces = parts.iter().zip(&why.parts).chain([(whole, &why.whole)]);
        let reasons: Vec<_> = pieces.map(|(it, &why)| ((it.before, it.after), why)).collect();
        self.check_texts(reasons.iter().map(|&(_, why)| why))?;
        self.reasons.extend(reasons);
        Ok(())
    }

    fn add_remark(&mut self, remark: wire::Remark) -> Result<()> {
        let run = self.last_run().context("a remark has no pass run")?;
        let wire::Remark { kind, name, message, function, block } = remark;
        self.check_texts([name, message])?;
        self.check_kind(function, Kind::Function)?;
        self.check_kind(block, Kind::Block)?;
        self.remarks.push(Remark {
            kind,
            name,
            message,
            function,
            block,
            run,
            step: self.last_step(),
        });
        self.runs[run].remarks.end = self.remarks.len();
        Ok(())
    }

    fn apply_all(&mut self, changes: &[wire::Change]) -> Result<()> {
        changes.iter().try_for_each(|change| self.apply(change))?;
        if let Some(run) = self.last_run() {
            self.runs[run].after = self.end();
        }
        Ok(())
    }

    fn apply(&mut self, change: &wire::Change) -> Result<()> {
        let id = change.entity;
        self.check_ids([id])?;
        ensure!(
            change.stack.is_none_or(|stack| stack.index() < self.stacks.len()),
            "a change names an unknown stack"
        );
        let Entity { last_change: previous, name, mut content, mut slot, .. } =
            self.entities[id.index()];
        let kind = match change.edit {
            Edit::Insert(to) => {
                ensure!(slot == NONE, "an entity is inserted twice");
                slot = self.occupy(id, to)?;
                ChangeKind::Insert
            }
            Edit::Move(to) => {
                self.vacate(slot)?;
                slot = self.occupy(id, to)?;
                ChangeKind::Move
            }
            Edit::Erase => {
                self.vacate(std::mem::replace(&mut slot, NONE))?;
                ChangeKind::Erase
            }
            Edit::Replace(by) => {
                self.check_ids([by])?;
                ChangeKind::Replace(by)
            }
            Edit::Modify(template, ref operands) => {
                content = self.store(id, name, template, operands)?;
                ChangeKind::Modify
            }
            Edit::ModifyWide(template, list) => {
                content = self.store_wide(id, name, template, list)?;
                ChangeKind::Modify
            }
            Edit::Rename(name) => {
                self.check_texts([name])?;
                content =
                    self.add_content(id, StoredContent { name, ..self.contents[content as usize] });
                ChangeKind::Rename
            }
        };
        self.note_change(id, slot);
        let stack = change.stack.map_or(NONE, |stack| stack.0);
        let wire::Change { observed, noise, .. } = *change;
        self.changes.push(Change {
            entity: id,
            kind,
            observed,
            noise,
            stack,
            previous,
            content,
            slot,
        });
        Ok(())
    }

    /// Makes the change that comes next the last one to `id`.
    fn note_change(&mut self, id: Id, slot: u32) {
        let index = self.end().0;
        let entity = &mut self.entities[id.index()];
        (entity.last_change, entity.slot) = (index, slot);
        entity.changes_since_landmark += 1;
        if entity.changes_since_landmark == LANDMARK_GAP {
            (entity.has_landmarks, entity.changes_since_landmark) = (true, 0);
            self.landmarks.entry(id).or_default().push(index);
        }
    }

    fn occupy(&mut self, id: Id, to: SlotId) -> Result<u32> {
        let after_this_change = Moment(self.end().0 + 1);
        match self.slots.get_mut(to.index()) {
            Some(slot) if slot.entity == id && slot.from.0 == NONE => slot.from = after_this_change,
            _ => bail!("an entity takes a slot that is not kept for it"),
        }
        Ok(to.0)
    }

    fn vacate(&mut self, slot: u32) -> Result<()> {
        let after_this_change = Moment(self.end().0 + 1);
        self.slots
            .get_mut(slot as usize)
            .context("an entity leaves a place that it does not have")?
            .until = after_this_change;
        Ok(())
    }

    fn check_unchanged(&self, id: Id) -> Result<()> {
        self.check_ids([id])?;
        let is_unchanged = self.entities[id.index()].last_change == NONE;
        ensure!(is_unchanged, "an entity is defined after a change to it");
        Ok(())
    }

    pub(super) fn check_ids(&self, ids: impl IntoIterator<Item = Id>) -> Result<()> {
        ensure!(
            ids.into_iter().all(|id| id.index() < self.entities.len()),
            "a record names an unknown entity"
        );
        Ok(())
    }

    fn check_kind(&self, id: Option<Id>, kind: Kind) -> Result<()> {
        self.check_ids(id)?;
        ensure!(
            id.is_none_or(|id| self.kind(id) == kind),
            "a record names an entity of the wrong kind"
        );
        Ok(())
    }

    pub(super) fn check_texts(&self, ids: impl IntoIterator<Item = TextId>) -> Result<()> {
        ensure!(ids.into_iter().all(|id| id < self.next_text()), "a record names an unknown text");
        Ok(())
    }
}
