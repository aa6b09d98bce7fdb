//! What LLVM did, as data: entities, changes, rewrites and pass runs.
//!
//! A trace only grows, and every past state stays readable, so seeking is no more than asking for
//! another [`Moment`]. Nothing here knows of LLVM's library or of the terminal.

mod append;
mod build;
mod compiler_run;
mod delta_ids;
mod excerpt;
mod fast_decode;
pub mod file;
pub mod flags;
mod glob;
mod header;
mod histories;
mod ids;
pub mod index;
mod join;
mod labels;
mod machine;
mod options;
mod print;
mod section;
mod seek_check;
mod shape;
mod shared;
mod signature;
mod size_limit;
mod splices;
pub mod subsequence;
mod table;
mod templates;
#[cfg(test)]
mod tests;
pub mod to_ir;
mod view;
mod wide;
pub mod wire;

use std::ops::Range;

use rustc_hash::FxHashMap;

pub use crate::ir::name::is_number;
pub use append::plain_assembly;
pub use build::{Build, BuildFunction};
pub use compiler_run::{BuildStage, CompilerRun};
pub use excerpt::LOCAL_PREFIX;
pub use glob::Glob;
pub use header::{Header, Outcome, Status, Tuning, VerifierLog};
pub use ids::{ChangeId, Id, ListId, Moment, RewriteId, RunId, SlotId, StackId, Step, TextId};
pub use options::{Input, Options};
pub use print::{Numbering, PrintOptions};
pub use section::{Alone, Section};
pub use seek_check::check_seeking;
pub use shared::SharedTrace;
pub use signature::{ElementClass, TypePattern};
pub use table::{Ids, Numbered, Table};
pub use templates::template_opcode;
pub use view::View;
pub use wire::{HOLE, Kind, RemarkKind};

/// Marks an absent index in the tables below, which hold millions of rows.
const NONE: u32 = u32::MAX;
const LANDMARK_GAP: u8 = 32;

pub struct Trace {
    sections: Vec<section::StoredSection>,
    ties: join::Ties,
    text: String,
    text_ends: Vec<usize>,
    entities: Vec<Entity>,
    origins: FxHashMap<Id, Id>,
    /// By their IR functions.
    machine_functions: FxHashMap<Id, Id>,
    contents: Vec<StoredContent>,
    operands: Vec<Id>,
    wide: wide::Wide,
    slots: Vec<Slot>,
    stacks: Vec<wire::Stack>,
    types: Vec<Id>,
    changes: Table<ChangeId, Change>,
    /// Every [`LANDMARK_GAP`]th change to an entity, so that a long history need not be walked.
    landmarks: FxHashMap<Id, Vec<u32>>,
    rewrites: Table<RewriteId, Rewrite>,
    parts: Vec<Rewrite>,
    runs: Table<RunId, Run>,
    remarks: Vec<Remark>,
    /// By the moments before and after a rewrite or a part.
    reasons: FxHashMap<(Moment, Moment), TextId>,
    extent: size_limit::Extent,
    labels: labels::LabelCache,
}

struct Entity {
    kind: Kind,
    has_landmarks: bool,
    changes_since_landmark: u8,
    function: u32,
    first_content: u32,
    last_change: u32,
    first_slot: u32,
    /// As they are at the end of the trace. Looking them up for each change would miss the cache.
    name: TextId,
    content: u32,
    slot: u32,
}

#[derive(Clone, Copy, Default)]
struct StoredContent {
    name: TextId,
    template: TextId,
    /// Of a wide instruction, these are its list and [`NONE`].
    first_operand: u32,
    operand_count: u32,
}

impl StoredContent {
    fn list(&self) -> Option<ListId> {
        (self.operand_count == NONE).then_some(ListId(self.first_operand))
    }
}

/// A position in a list. Slots keep one order for ever; each is held for one span of time.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    pub entity: Id,
    pub parent: Id,
    /// The first moment at which the entity is here.
    pub from: Moment,
    /// The first moment at which it no longer is.
    pub until: Moment,
    next: u32,
}

/// One atomic edit.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    pub entity: Id,
    pub kind: ChangeKind,
    /// A hook fired for it. Otherwise it is inferred: found later, by comparing.
    pub observed: bool,
    pub noise: bool,
    stack: u32,
    previous: u32,
    /// The entity's content and slot after this change.
    content: u32,
    slot: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Insert,
    Move,
    Erase,
    /// All uses become this value. Each user has a `Modify` of its own.
    Replace(Id),
    Modify,
    Rename,
}

/// The changes that a person reads as one act.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub before: Moment,
    pub after: Moment,
    /// The change that it is about.
    pub lead: ChangeId,
    pub run: RunId,
    pub function: Option<Id>,
    /// What kind of noise it is, if it is folded by default.
    pub noise: Option<TextId>,
    /// It holds several acts that could not be shown apart. Known if the header `marks_merges`.
    pub is_merged: bool,
    parts: Range<u32>,
}

/// One pass on one function, loop, SCC or module.
#[derive(Clone, Debug)]
pub struct Run {
    pub pass: TextId,
    pub unit: TextId,
    pub function: Option<Id>,
    pub before: Moment,
    pub after: Moment,
    pub stage: Stage,
    pub rewrites: Ids<RewriteId>,
    /// Indexes in `remarks()`.
    pub remarks: Range<usize>,
}

/// The part of the compiler that a pass belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Optimizer,
    /// No pipeline names these passes.
    BackEnd,
    /// Instruction selection, and what follows it. The run's function is then the machine function.
    Machine,
}

/// Something that LLVM said, at its place.
#[derive(Clone, Debug)]
pub struct Remark {
    pub kind: RemarkKind,
    pub name: TextId,
    pub message: TextId,
    pub function: Option<Id>,
    pub block: Option<Id>,
    pub run: RunId,
    /// The last step before it, which is the one that a `Passed` remark is about.
    pub step: Step,
}

impl Trace {
    /// The first section's.
    pub fn header(&self) -> &Header {
        &self.sections[0].header
    }

    /// Lets the source pane show any file that the module names.
    pub fn trust(&mut self) {
        self.sections.iter_mut().for_each(|section| section.header.shows_any_source = true);
    }

    /// In place of the one that it was recorded with, if any.
    pub fn set_kernel_log(&mut self, log: String) {
        self.sections[0].header.kernel_log = Some(log);
    }

    /// The first section's input file: text or bitcode.
    pub fn source(&self) -> &[u8] {
        &self.sections[0].source
    }

    /// The last section's. `None` while the recording goes on, and for a file that is cut off.
    pub fn outcome(&self) -> Option<&Outcome> {
        self.last_section().outcome()
    }

    /// What the back end made of the result, with `--codegen`.
    pub fn assembly(&self) -> Option<&str> {
        self.last_section().assembly()
    }

    /// Whether the input module is complete.
    pub fn has_started(&self) -> bool {
        self.sections.last().is_some_and(|section| section.start.is_some())
    }

    /// The moment at which the module is the input.
    pub fn start(&self) -> Moment {
        self.sections[0].start.unwrap_or(self.end())
    }

    pub fn end(&self) -> Moment {
        Moment(self.changes.len() as u32)
    }

    /// The input, where there is no rewrite.
    pub fn last_step(&self) -> Step {
        Step(self.rewrites.len())
    }

    /// Every step but the input.
    pub fn steps(&self) -> Ids<Step> {
        Ids::new(Step::FIRST, self.last_step().next())
    }

    /// `None` for the input, and past the end.
    pub fn rewrite_at(&self, step: Step) -> Option<&Rewrite> {
        (step <= self.last_step()).then(|| Some(&self.rewrites[step.rewrite()?]))?
    }

    /// `None` past the end.
    pub fn after_step(&self, step: Step) -> Option<Moment> {
        let after = || Some(self.rewrite_at(step)?.after);
        if step == Step::INPUT { Some(self.start()) } else { after() }
    }

    /// The step that made `change`, unless it is context.
    pub fn step_of(&self, change: ChangeId) -> Option<Step> {
        let id = self.rewrites.first_where_not(|rewrite| rewrite.after <= change.before());
        self.rewrites.get(id).filter(|it| it.before <= change.before()).map(|_| id.step())
    }

    /// The module at `moment`.
    pub fn at(&self, moment: Moment) -> View<'_> {
        View::new(self, moment)
    }

    pub fn changes(&self) -> &Table<ChangeId, Change> {
        &self.changes
    }

    pub fn changes_of(&self, rewrite: &Rewrite) -> &[Change] {
        &self.changes[rewrite.changes()]
    }

    pub fn rewrites(&self) -> &Table<RewriteId, Rewrite> {
        &self.rewrites
    }

    /// The smaller rewrites that a large one opens into; none for a small one.
    pub fn parts(&self, rewrite: &Rewrite) -> &[Rewrite] {
        &self.parts[rewrite.parts.start as usize..rewrite.parts.end as usize]
    }

    pub fn runs(&self) -> &Table<RunId, Run> {
        &self.runs
    }

    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    pub fn text(&self, id: TextId) -> &str {
        self.repeated_text(id).unwrap_or_else(|| self.plain_text(id))
    }

    fn plain_text(&self, id: TextId) -> &str {
        &self.text[self.text_ends[id.index()]..self.text_ends[id.index() + 1]]
    }

    fn plain_length(&self, id: TextId) -> usize {
        self.text_ends[id.index() + 1] - self.text_ends[id.index()]
    }

    /// Every id is below this.
    pub fn entity_count(&self) -> u32 {
        self.entities.len() as u32
    }

    pub fn kind(&self, id: Id) -> Kind {
        self.entities[id.index()].kind
    }

    /// The function that `id` is or belongs to.
    pub fn function_of(&self, id: Id) -> Option<Id> {
        let entity = &self.entities[id.index()];
        if entity.kind == Kind::Function { Some(id) } else { present(entity.function).map(Id) }
    }

    /// What `id` was before LLVM moved it out of another function, or at the end of an earlier stage.
    /// For machine code, it is the instruction or block of the IR that it was selected from.
    pub fn origin(&self, id: Id) -> Option<Id> {
        self.origins.get(&id).copied().or_else(|| self.earlier_self(id))
    }

    /// The changes to `id`, latest first.
    pub fn history(&self, id: Id) -> impl Iterator<Item = ChangeId> {
        self.history_from(self.entities[id.index()].last_change)
    }

    fn history_from(&self, last: u32) -> impl Iterator<Item = ChangeId> {
        let previous = |&change: &ChangeId| present(self.changes[change].previous).map(ChangeId);
        std::iter::successors(present(last).map(ChangeId), previous)
    }

    /// The latest change to `id` that is made by `moment`.
    fn last_change(&self, id: Id, moment: Moment) -> Option<&Change> {
        let entity = &self.entities[id.index()];
        let landmarks = if entity.has_landmarks { &self.landmarks[&id][..] } else { &[] };
        let later = landmarks.get(landmarks.partition_point(|&index| index < moment.0));
        let mut history = self.history_from(*later.unwrap_or(&entity.last_change));
        Some(&self.changes[history.find(|change| change.before() < moment)?])
    }

    fn operands_of(&self, content: &StoredContent) -> &[Id] {
        match content.list() {
            Some(list) => self.list(list),
            None => {
                &self.operands[content.first_operand as usize..][..content.operand_count as usize]
            }
        }
    }

    /// Every position that `parent` ever had, in order: a function's blocks, a block's lines.
    pub fn slots(&self, parent: Id) -> impl Iterator<Item = &Slot> {
        let slot = |index: u32| self.slots.get(index as usize);
        std::iter::successors(slot(self.entities[parent.index()].first_slot), move |last| {
            slot(last.next)
        })
    }

    pub fn slot(&self, id: SlotId) -> &Slot {
        &self.slots[id.index()]
    }

    /// The last real name of `id`. A pass that changes a function's signature makes a new function
    /// and takes the old one's name, so both have the same lasting name.
    pub fn lasting_name(&self, id: Id) -> &str {
        let contents = self.history(id).map(|index| self.changes[index].content);
        let first = self.entities[id.index()].first_content;
        let name = |content: u32| self.text(self.contents[content as usize].name);
        contents.map(name).find(|name| !is_number(name)).unwrap_or(name(first))
    }

    /// The function names on a stack, innermost first.
    pub fn frames(
        &self,
        stack: StackId,
    ) -> impl ExactSizeIterator<Item = &str> + DoubleEndedIterator {
        self.stacks[stack.index()].frames.iter().map(|&frame| self.text(frame))
    }

    /// The innermost function on a stack that is not plumbing.
    pub fn stack_author(&self, stack: StackId) -> Option<&str> {
        self.frames(stack).nth(self.stacks[stack.index()].author? as usize)
    }

    /// The LLVM function that made `rewrite`, where that was observed.
    pub fn author(&self, rewrite: &Rewrite) -> Option<&str> {
        self.stack_author(self.changes[rewrite.lead].stack()?)
    }

    /// Why a rewrite or a part was made. Only irstep's own pass says.
    pub fn why(&self, rewrite: &Rewrite) -> Option<&str> {
        let why = self.reasons.get(&(rewrite.before, rewrite.after))?;
        Some(self.text(*why)).filter(|why| !why.is_empty())
    }

    pub fn is_inferred(&self, rewrite: &Rewrite) -> bool {
        !self.changes[rewrite.lead].observed
    }

    /// LLVM's name for the pass that made `rewrite`.
    pub fn pass(&self, rewrite: &Rewrite) -> &str {
        self.text(self.runs[rewrite.run].pass)
    }
}

impl Rewrite {
    pub fn changes(&self) -> Ids<ChangeId> {
        self.before.changes_until(self.after)
    }
}

impl Slot {
    pub fn is_held_at(&self, moment: Moment) -> bool {
        self.from <= moment && moment < self.until
    }
}

impl Change {
    pub fn stack(&self) -> Option<StackId> {
        present(self.stack).map(StackId)
    }
}

fn present(index: u32) -> Option<u32> {
    (index != NONE).then_some(index)
}
