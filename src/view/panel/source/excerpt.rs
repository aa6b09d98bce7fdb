//! The source that a slide shows: its one line, and the files that a tour's trace has to carry.

use anyhow::{Context, Result, ensure};

use super::colours::Colours;
use super::files::Files;
use super::location::{Frame, frames};
use super::{absence, locate, quote};
use crate::query::location::{attached, last_known};
use crate::text::{Ink, Row, one_line};
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Trace};
use crate::view::panel::Subject;

/// A file from the disk, with the checksum that the module states.
#[derive(Clone, PartialEq)]
pub struct ShownFile {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// The line that the cursor's instruction comes from, after its position.
pub struct SourceLine {
    pub row: Row,
    /// `None` if the trace or the module holds the text itself.
    pub file: Option<ShownFile>,
}

impl SourceLine {
    /// The error says why there is none.
    pub fn of(trace: &Trace, subject: Subject, width: usize) -> Result<SourceLine> {
        let function = subject.function.context("There is no function here.")?;
        let snapshots = Snapshots::default();
        let views = [subject.span.after, subject.span.before].map(|moment| trace.at(moment));
        let module = snapshots.module(views[0], &[]);
        // A hoisted instruction has just lost its location, and an alloca never has one.
        let frame_of = |id: Id| {
            views.iter().find_map(|&view| {
                let frame = frames(&module, views[0], attached(view, id)?).into_iter().next();
                frame.filter(|frame| frame.line > 0)
            })
        };
        let id = subject.cursor.unwrap_or(function);
        let lost = || {
            let (earlier, location) = last_known(views[0], id)?;
            frames(&snapshots.module(earlier, &[]), earlier, location).into_iter().next()
        };
        let of_user = || {
            views.iter().rev().find_map(|view| {
                let uses_it = |&line: &Id| view.content(line).operands.contains(&id);
                view.lines(function).filter(uses_it).find_map(frame_of)
            })
        };
        let nearby = || {
            let (stack, _) =
                locate(&snapshots, &module, views[0], subject.span, function, Some(id))?;
            stack.into_iter().next()
        };
        let (frame, doubt) = (frame_of(id).map(|frame| (frame, "")))
            .or_else(|| Some((lost()?, "was at ")))
            .or_else(|| Some((of_user()?, "used at ")))
            .or_else(|| Some((nearby()?, "near ")))
            .context(absence(trace, &module))?;

        let mut files = Files::default();
        let found = files.find(trace, &frame)?;
        ensure!(!found.has_changed, "The source has changed since it was compiled.");
        let line = found.contents.line(frame.line).context("The source has no such line.")?;
        let text = line.trim_ascii_start();
        let column = frame.column.saturating_sub(line.len() - text.len());
        let position = Frame { column: 0, ..frame.clone() }.position();
        let mut row = Row::default();
        row.add(Ink::Dim, format!("{doubt}{} │ ", one_line(&position)));
        let inks = Colours::at(frame.file_name(), &found.contents, frame.line).of_next(text);
        quote(&mut row, text, &inks, if doubt.is_empty() { column } else { 0 }, width);
        Ok(SourceLine { row, file: shown(&mut files, trace, &frame) })
    }
}

/// Those that the source pane quotes: the cursor's own, and those of the calls that it was inlined at.
pub fn files_in_pane(trace: &Trace, subject: Subject) -> Vec<ShownFile> {
    let Some(function) = subject.function else { return Vec::new() };
    let (snapshots, view) = (Snapshots::default(), trace.at(subject.span.after));
    let cursor = subject.cursor.filter(|&id| trace.function_of(id) == Some(function));
    let located =
        locate(&snapshots, &snapshots.module(view, &[]), view, subject.span, function, cursor);
    let (mut files, stack) = (Files::default(), located.map(|(stack, _)| stack));
    stack.iter().flatten().filter_map(|frame| shown(&mut files, trace, frame)).collect()
}

fn shown(files: &mut Files, trace: &Trace, frame: &Frame) -> Option<ShownFile> {
    Some(ShownFile {
        name: one_line(frame.file_name()),
        bytes: files.bytes_to_carry(trace, frame)?,
    })
}

impl ShownFile {
    /// Each file once, in order.
    pub fn distinct<'a>(files: impl Iterator<Item = &'a ShownFile>) -> Vec<&'a ShownFile> {
        files.fold(Vec::new(), |mut kept, file| {
            if kept.iter().all(|other: &&ShownFile| other.bytes != file.bytes) {
                kept.push(file);
            }
            kept
        })
    }

    pub fn names(files: &[&ShownFile]) -> String {
        files.iter().map(|file| file.name.as_str()).collect::<Vec<_>>().join(", ")
    }
}
