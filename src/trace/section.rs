//! One pipeline on one module. A recording is one section, and the traces of a build are joined
//! into several, which follow one another in time.

use std::cmp::Ordering;
use std::ops::Deref;

use anyhow::{Result, ensure};
use rustc_hash::FxHashMap;

use super::{
    ChangeId, Header, Id, Ids, Kind, Moment, Outcome, Remark, RewriteId, RunId, Status, Step,
    Trace, file,
};

#[derive(Default)]
pub(super) struct StoredSection {
    pub header: Header,
    pub source: Vec<u8>,
    /// By their MD5 checksums, in lower case.
    pub shown_files: FxHashMap<String, Vec<u8>>,
    pub outcome: Option<Outcome>,
    pub assembly: Option<String>,
    pub start: Option<Moment>,
    pub before: Counts,
    /// The name and the bytes of the file that it was joined from.
    pub file: Option<(String, Vec<u8>)>,
}

/// How much of each kind a trace holds.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub changes: Moment,
    /// Apart from the reserved ones, which all sections share.
    pub entities: u32,
    pub runs: RunId,
    pub rewrites: RewriteId,
    pub remarks: usize,
}

#[derive(Clone, Copy)]
pub struct Section<'a> {
    pub trace: &'a Trace,
    /// From 0.
    pub index: usize,
}

/// A section as a trace of its own.
pub enum Alone<'a> {
    Whole(&'a Trace),
    Reread(Box<Trace>),
}

impl Deref for Alone<'_> {
    type Target = Trace;

    fn deref(&self) -> &Trace {
        match self {
            Alone::Whole(trace) => trace,
            Alone::Reread(trace) => trace,
        }
    }
}

impl Trace {
    /// There is at least one.
    pub fn sections(&self) -> impl ExactSizeIterator<Item = Section<'_>> + DoubleEndedIterator {
        (0..self.sections.len()).map(|index| Section { trace: self, index })
    }

    /// The source file with this MD5 checksum, if the trace carries it.
    pub fn shown_file(&self, checksum: &str) -> Option<&[u8]> {
        let checksum = checksum.to_ascii_lowercase();
        self.sections.iter().find_map(|it| it.shown_files.get(&checksum)).map(Vec::as_slice)
    }

    pub fn is_joined(&self) -> bool {
        self.sections.len() > 1
    }

    pub fn last_section(&self) -> Section<'_> {
        Section { trace: self, index: self.sections.len() - 1 }
    }

    /// The moment before the first back end of a build, or else the end.
    pub fn end_of_pipelines(&self) -> Moment {
        self.sections().rfind(|it| !it.is_back_end()).map_or(self.end(), Section::end)
    }

    /// The input is in the first.
    pub fn section_at(&self, step: Step) -> Section<'_> {
        self.last_section_where(|before| before.rewrites.step_before() < step)
    }

    pub fn section_at_moment(&self, moment: Moment) -> Section<'_> {
        self.last_section_where(|before| before.changes < moment)
    }

    pub fn section_of_run(&self, run: RunId) -> Section<'_> {
        self.last_section_where(|before| before.runs <= run)
    }

    pub fn section_of(&self, id: Id) -> Section<'_> {
        self.last_section_where(|before| before.entities + Id::RESERVED <= id.0)
    }

    fn last_section_where(&self, has_begun: impl Fn(&Counts) -> bool) -> Section<'_> {
        let index = self.sections[1..].partition_point(|section| has_begun(&section.before));
        Section { trace: self, index }
    }

    /// Whether `change` only clears one section's module away, to make room for the next.
    pub fn is_clearing(&self, change: ChangeId) -> bool {
        self.section_of(self.changes[change].entity).end() <= change.before()
    }

    pub(super) fn counts(&self) -> Counts {
        Counts {
            changes: self.end(),
            entities: self.entity_count() - Id::RESERVED,
            runs: self.runs.end(),
            rewrites: self.rewrites.end(),
            remarks: self.remarks.len(),
        }
    }

    /// The one that records are added to.
    pub(super) fn open_section(&mut self) -> &mut StoredSection {
        self.sections.last_mut().expect("a trace has a section")
    }
}

impl<'a> Section<'a> {
    fn stored(self) -> &'a StoredSection {
        &self.trace.sections[self.index]
    }

    fn after(self) -> Counts {
        self.trace.sections.get(self.index + 1).map_or(self.trace.counts(), |next| next.before)
    }

    pub fn header(self) -> &'a Header {
        &self.stored().header
    }

    /// `None` while the recording goes on, and for a file that is cut off.
    pub fn outcome(self) -> Option<&'a Outcome> {
        self.stored().outcome.as_ref()
    }

    pub fn assembly(self) -> Option<&'a str> {
        self.stored().assembly.as_deref()
    }

    /// The name of its file in a build's folder.
    pub fn file_name(self) -> Option<&'a str> {
        self.stored().file.as_ref().map(|(name, _)| name.as_str())
    }

    /// Such as `parse.c (link)`, or the input's name where no compiler ran the pipeline.
    pub fn label(self) -> String {
        let header = self.header();
        header.compiler.as_ref().map_or_else(|| header.input.clone(), |run| run.label())
    }

    /// Whether it is a back end that a build ran, with no pipeline before it.
    pub fn is_back_end(self) -> bool {
        self.header().compiler.as_ref().is_some_and(|run| run.back_end)
    }

    /// Only the compiler knows how its target machine was set up.
    pub fn check_repeatable(self) -> Result<()> {
        ensure!(
            !self.is_back_end(),
            "{} cannot be run again outside its compiler: choose a step of the optimizer",
            self.label()
        );
        Ok(())
    }

    /// Whether a later section goes on with its module, or with some of its functions.
    pub fn is_continued(self) -> bool {
        self.has_other_stage(Ordering::Greater)
            || self.functions().any(|function| self.trace.later_self(function).is_some())
    }

    /// Whether it goes on from an earlier section.
    pub fn is_continuation(self) -> bool {
        self.has_other_stage(Ordering::Less)
            || self.functions().any(|function| self.trace.earlier_self(function).is_some())
    }

    fn has_other_stage(self, order: Ordering) -> bool {
        let Some(own) = &self.header().compiler else { return false };
        let mut others = self.trace.sections().filter_map(|it| it.header().compiler.as_ref());
        others.any(|other| other.module == own.module && other.rank().cmp(&own.rank()) == order)
    }

    /// Whether its pipeline ran to the end and left a valid module.
    pub fn is_finished(self) -> bool {
        self.outcome().is_some_and(|outcome| outcome.status == Status::Finished)
    }

    /// Names the section before `sentence`, where there are several.
    pub fn about(self, sentence: &str) -> String {
        match self.trace.is_joined() {
            true => format!("{}: {sentence}", self.label()),
            false => sentence.to_owned(),
        }
    }

    /// Those that it has at any moment, declarations too.
    pub fn functions(self) -> impl Iterator<Item = Id> {
        self.entities().filter(move |&id| self.trace.kind(id) == Kind::Function)
    }

    /// The moment at which the module is its input.
    pub fn start(self) -> Moment {
        self.stored().start.unwrap_or(self.end())
    }

    pub fn end(self) -> Moment {
        self.after().changes
    }

    /// How many changes build its input, which is about its lines.
    pub fn input_size(self) -> usize {
        self.start().index() - self.stored().before.changes.index()
    }

    pub fn rewrites(self) -> Ids<RewriteId> {
        Ids::new(self.stored().before.rewrites, self.after().rewrites)
    }

    pub fn runs(self) -> Ids<RunId> {
        Ids::new(self.stored().before.runs, self.after().runs)
    }

    pub fn remarks(self) -> &'a [Remark] {
        &self.trace.remarks[self.stored().before.remarks..self.after().remarks]
    }

    pub fn entities(self) -> Ids<Id> {
        let id = |counts: Counts| Id(counts.entities + Id::RESERVED);
        Ids::new(id(self.stored().before), id(self.after()))
    }

    /// Its steps and entities have other numbers there.
    pub fn alone(self) -> Result<Alone<'a>> {
        match &self.stored().file {
            Some((_, bytes)) if self.trace.is_joined() => {
                let mut trace = file::read(bytes)?;
                trace.open_section().header.shows_any_source = self.header().shows_any_source;
                Ok(Alone::Reread(Box::new(trace)))
            }
            _ => Ok(Alone::Whole(self.trace)),
        }
    }

    /// The number that one of its steps has in [`Section::alone`].
    pub fn own_step(self, step: Step) -> Step {
        Step(step.0.saturating_sub(self.stored().before.rewrites.index()))
    }

    /// The reverse of [`Section::own_step`].
    pub fn joined_step(self, own: Step) -> Step {
        Step(own.0 + self.stored().before.rewrites.index())
    }
}
