//! What stands beside each line of a function that has been run.

use unicode_width::UnicodeWidthStr;

use super::{Execution, Values};
use crate::text::{clipped, one_line};
use crate::trace::{Id, Trace};
use crate::view::listing::{Row, Source};
use crate::view::theme::Role;

#[derive(Default)]
pub struct Note {
    pub value: String,
    /// What it was before the step, if no other line says so.
    pub was: Option<String>,
    pub has_run: bool,
    /// The step has changed it.
    pub is_new: bool,
    /// It is poison, or the line has undefined behaviour.
    pub is_bad: bool,
}

impl Execution {
    pub fn note(&self, id: Id) -> Note {
        let Some(seen) = self.seen.get(&id) else { return Note::default() };
        let is_undefined = self.undefined.as_ref().is_some_and(|it| it.line == Some(id));
        let value = match &seen.last {
            _ if is_undefined => "✗ UB".to_owned(),
            Some(value) => one_line(value),
            None if seen.is_block && seen.times > 1 => format!("×{}", seen.times),
            None => String::new(),
        };
        Note { value, has_run: true, is_bad: is_undefined || seen.is_poison, ..Note::default() }
    }
}

impl Values {
    /// `None` for a row outside the function.
    pub fn note(&self, trace: &Trace, row: &Row) -> Option<Note> {
        let (id, line) = match row.source {
            Source::Line(id, line) => (id, line),
            Source::Close(id) => (id, 0),
            Source::Gap => return None,
        };
        if trace.function_of(id) != Some(self.call.function) {
            return None;
        }
        let (before, after) = (self.before.as_ref(), self.after.as_ref().ok());
        let own = if row.mark.is_old() { before } else { after };
        let note = own.map(|own| own.note(id)).unwrap_or_default();
        if line > 0 {
            return Some(Note { has_run: note.has_run, ..Note::default() });
        }
        let earlier = match row.partner {
            Some(Source::Line(partner, _)) => partner,
            _ => id,
        };
        let was = before.filter(|_| !row.mark.is_old() && after.is_some());
        let was = was.map(|it| it.note(earlier).value);
        let was = was.filter(|was| !was.is_empty() && !note.value.is_empty() && *was != note.value);
        Some(Note { is_new: was.is_some(), was: was.filter(|_| row.partner.is_none()), ..note })
    }

    /// The columns that the longest note takes.
    pub fn width(&self) -> usize {
        let (before, after) = (self.before.as_ref(), self.after.as_ref().ok());
        let width = |id: &Id| {
            let [old, new] = [before, after].map(|it| it.map(|it| it.note(*id).value));
            let [old, new] = [old, new].map(Option::unwrap_or_default);
            match old.is_empty() || new.is_empty() || old == new {
                true => old.width().max(new.width()),
                false => old.width() + ARROW.width() + new.width(),
            }
        };
        before.into_iter().chain(after).flat_map(|it| it.seen.keys()).map(width).max().unwrap_or(0)
    }
}

const ARROW: &str = " → ";

impl Note {
    /// The columns that [`Note::margin`] takes besides those of the value.
    pub const FRAME: usize = 2;

    /// The value, to the right of `width` columns, and a bar that is heavy where the run went.
    pub fn margin(&self, width: usize) -> Vec<(Role, String)> {
        let value = clipped(&self.value, width);
        let room = width.saturating_sub(value.width() + ARROW.width());
        let was = self.was.as_ref().filter(|_| room > 0).map(|was| clipped(was, room) + ARROW);
        let was = was.unwrap_or_default();
        let padding = " ".repeat(width.saturating_sub(was.width() + value.width()));
        let bar = if self.has_run { (Role::Accent, " ┃") } else { (Role::Rule, " ╎") };
        vec![(Role::Dim, padding + &was), (self.role(), value), (bar.0, bar.1.to_owned())]
    }

    pub fn role(&self) -> Role {
        match self {
            Note { is_bad: true, .. } => Role::Error,
            Note { is_new: true, .. } => Role::AddedToken,
            _ => Role::Constant,
        }
    }

    pub fn text(&self) -> String {
        self.was.iter().flat_map(|was| [was, ARROW]).chain([&*self.value]).collect()
    }
}
