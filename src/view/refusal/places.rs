//! Where in the source a refusal's instructions are.

use std::ops::Range;

use serde::Serialize;

use crate::ir::Opcode;
use crate::kernel::{Cause, Diagnosis};
use crate::query::lineage::{Kin, birth, users};
use crate::query::location::{attached, last_known};
use crate::trace::to_ir::Snapshots;
use crate::trace::{ChangeKind, Id, Kind, Rewrite, Trace};
use crate::verifier::Document;
use crate::view::panel::source::{Files, Frame, frames};

/// How far a line without a location is followed, to its ancestors and its users.
const MOST_RELATIVES: usize = 16;

#[derive(Clone, Serialize)]
pub struct Position {
    pub file: String,
    pub line: usize,
    pub column: usize,
}

pub struct Places<'a> {
    trace: &'a Trace,
    subject: Option<Id>,
    /// The file that holds the subject, if it can be shown.
    document: Option<Document>,
}

impl<'a> Places<'a> {
    pub fn new(trace: &'a Trace, diagnosis: &Diagnosis) -> Self {
        let subject = match &diagnosis.cause {
            Cause::Stack { frames, .. } => {
                let variables = frames.iter().flat_map(|frame| &frame.variables);
                variables.max_by_key(|slot| slot.bytes).map(|slot| slot.alloca)
            }
            Cause::Joined { accesses, .. } => accesses.first().copied(),
            _ => diagnosis.access,
        };
        let mut places = Places { trace, subject, document: None };
        let mut files = Files::default();
        places.document = subject.into_iter().flat_map(|id| places.frames(id)).find_map(|frame| {
            let contents = files.find(trace, &frame).ok().filter(|it| !it.has_changed)?.contents;
            let lines = (1..=contents.line_count()).filter_map(|number| contents.line(number));
            let text: String =
                lines.map(|line| String::from_utf8_lossy(line).into_owned() + "\n").collect();
            Some(Document::of_source(frame.file_name().to_owned(), text.as_str().into()))
        });
        places
    }

    /// The line of IR that the finding is mainly about.
    pub fn subject(&self) -> Option<Id> {
        self.subject
    }

    pub fn has_no_source(&self) -> bool {
        self.document.is_none()
    }

    pub fn into_document(self) -> Document {
        let name = &self.trace.header().input;
        self.document.unwrap_or_else(|| Document::of_source(name.clone(), "".into()))
    }

    /// In the document if it can be, and else the innermost.
    pub fn position(&self, id: Id) -> Option<Position> {
        let frame = self.frame_here(id).or_else(|| self.frames(id).into_iter().next())?;
        Some(Position {
            file: frame.file_name().to_owned(),
            line: frame.line,
            column: frame.column,
        })
    }

    /// The text of the source line.
    pub fn line(&self, id: Id) -> Option<&str> {
        let (document, range) = self.document.as_ref().zip(self.range(id))?;
        Some(&document.text[document.line_range(document.line_of(range.start))])
    }

    /// The word or the operator that `id` stands at.
    pub fn range(&self, id: Id) -> Option<Range<usize>> {
        let (document, frame) = self.document.as_ref().zip(self.frame_here(id))?;
        let line = (frame.line < document.line_of(document.text.len()))
            .then(|| document.line_range(frame.line))?;
        let text = &document.text[line.clone()];
        let Some(column) = frame.column.checked_sub(1).filter(|&it| it < text.len()) else {
            return Some(line.end - text.trim_start().len()..line.end);
        };
        let start = text.floor_char_boundary(column);
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        let is_part: &dyn Fn(char) -> bool = match text[start..].starts_with(is_letter) {
            true => &is_letter,
            false => &|letter| "<>=!&|+-".contains(letter),
        };
        let end = text.len() - text[start..].trim_start_matches(is_part).len();
        Some(line.start + start..line.start + end.max(text.ceil_char_boundary(start + 1)))
    }

    fn frame_here(&self, id: Id) -> Option<Frame> {
        let name = &self.document.as_ref()?.name;
        self.frames(id).into_iter().find(|frame| frame.file_name() == name && frame.line > 0)
    }

    /// A pass drops the location of what it hoists or makes, so a relative may have to tell it.
    fn frames(&self, id: Id) -> Vec<Frame> {
        let trace = self.trace;
        let end = trace.at(trace.section_of(id).end());
        let (mut kin, mut relatives, mut next) = (Kin::default(), vec![id], 0);
        let mut readers = Vec::new();
        while let Some(&id) = relatives.get(next).filter(|_| next < MOST_RELATIVES) {
            if let Some((view, location)) = last_known(end, id) {
                return frames(&Snapshots::default().module(view, &[]), view, location);
            }
            if end.opcode(id) == Opcode::Alloca {
                let lines = trace.function_of(id).into_iter().flat_map(|it| end.lines(it));
                let declares = |&line: &Id| {
                    trace.kind(line) == Kind::DebugRecord
                        && end.content(line).operands.contains(&id)
                };
                relatives.extend(
                    lines.filter(declares).filter(|&it| attached(end, it).is_some()).take(1),
                );
            }
            kin.catch_up(trace);
            relatives.extend(merged_into(trace, id));
            relatives.extend(kin.parents(trace, id));
            readers.extend(users(end, id).take(MOST_RELATIVES));
            next += 1;
            // A user is often on another line, so it counts only where no ancestor tells.
            if next == relatives.len() || next == MOST_RELATIVES / 2 {
                relatives.splice(next..next, readers.drain(..));
            }
        }
        Vec::new()
    }
}

/// The accesses of its kind that went in the step that made the access `id`, the oldest first.
fn merged_into(trace: &Trace, id: Id) -> Vec<Id> {
    let end = trace.at(trace.end());
    let is_access = matches!(end.opcode(id), Opcode::Load | Opcode::Store);
    let step = birth(trace, id).filter(|_| is_access).and_then(|born| trace.step_of(born));
    // A large transformation erases and makes accesses that have nothing to do with each other.
    let is_small = |rewrite: &&Rewrite| rewrite.changes().len() <= MOST_RELATIVES;
    let rewrite = step.map(|step| &trace.rewrites()[step]).filter(is_small);
    let changes = rewrite.into_iter().flat_map(|rewrite| trace.changes_of(rewrite));
    let erased = changes.filter(|it| it.kind == ChangeKind::Erase).map(|it| it.entity);
    let mut merged: Vec<Id> = erased.filter(|&it| end.opcode(it) == end.opcode(id)).collect();
    merged.sort();
    merged
}
