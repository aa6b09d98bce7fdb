//! One line of typing, with history and completion.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::query::filter::{Completion, Vocabulary};
use crate::text::{Mistake, one_line};
use crate::trace::Trace;
use crate::tui::canvas::Canvas;
use crate::tui::key_names::control;
use crate::tui::layout::below;
use crate::view::theme::{Role, Theme};

/// In bytes. It bounds the work that one key can cause.
const LONGEST: usize = 2000;

pub type Completer = fn(&mut Vocabulary, &Trace, &str) -> Completion;

#[derive(Default)]
pub struct LineEditor {
    pub text: String,
    pub cursor: usize,
    pub vocabulary: Vocabulary,
    pub completion: Completion,
    /// The choice that Tab has put in.
    pub chosen: Option<usize>,
    pub mistake: Option<Mistake>,
    /// How far back in the history this is, and what was typed before going there.
    recalled: Option<(usize, String)>,
}

impl LineEditor {
    pub fn new(text: &str, vocabulary: Vocabulary) -> LineEditor {
        LineEditor {
            text: text.to_owned(),
            cursor: text.len(),
            vocabulary,
            ..LineEditor::default()
        }
    }

    /// Offers choices for the word at the cursor, unless Tab is going through some.
    pub fn suggest(&mut self, trace: &Trace, complete: Completer) {
        if self.chosen.is_none() {
            self.completion = complete(&mut self.vocabulary, trace, &self.text[..self.cursor]);
        }
    }

    /// Says whether `key` is one that edits or moves.
    pub fn edit(&mut self, key: KeyEvent) -> bool {
        let (at, end) = (self.cursor, self.text.len());
        let left = self.text.floor_char_boundary(at.saturating_sub(1));
        let right = self.text.ceil_char_boundary((at + 1).min(end));
        let chosen = self.chosen.take();
        match (key.code, control(key)) {
            (KeyCode::Tab | KeyCode::BackTab, _) => self.choose(chosen, key.code == KeyCode::Tab),
            (KeyCode::Left, _) => self.cursor = left,
            (KeyCode::Right, _) => self.cursor = right,
            (KeyCode::Home, _) | (_, Some('a')) => self.cursor = 0,
            (KeyCode::End, _) | (_, Some('e')) => self.cursor = end,
            (KeyCode::Backspace, _) | (_, Some('h')) => self.put(left..at, ""),
            (KeyCode::Delete, _) => self.put(at..right, ""),
            (_, Some('u')) => self.put(0..at, ""),
            (_, Some('k')) => self.put(at..end, ""),
            (_, Some('w')) => {
                let space = self.text[..at].trim_end().rfind(' ');
                self.put(space.map_or(0, |space| space + 1)..at, "");
            }
            (KeyCode::Char(letter), None) if !letter.is_control() && end < LONGEST => {
                self.put(at..at, &letter.to_string());
            }
            _ => {
                self.chosen = chosen;
                return false;
            }
        }
        true
    }

    /// Up and Down go through the entries that begin with what was typed.
    pub fn recall(&mut self, key: KeyEvent, history: &[String]) -> bool {
        if !matches!(key.code, KeyCode::Up | KeyCode::Down) {
            return false;
        }
        let (depth, draft) = self.recalled.take().unwrap_or_else(|| (0, self.text.clone()));
        let earlier = history.iter().rev().filter(|entry| entry.starts_with(&draft));
        let entries: Vec<&String> = [&draft].into_iter().chain(earlier).collect();
        let depth = if key.code == KeyCode::Up { depth + 1 } else { depth.saturating_sub(1) };
        let depth = depth.min(entries.len() - 1);
        self.put(0..self.text.len(), entries[depth]);
        (self.recalled, self.chosen) = (Some((depth, draft)), None);
        true
    }

    fn choose(&mut self, last: Option<usize>, forwards: bool) {
        let count = self.completion.choices.len();
        let Some(end) = count.checked_sub(1) else { return };
        let index = match (last, forwards) {
            (None, true) => 0,
            (None, false) => end,
            (Some(last), _) => (last + if forwards { 1 } else { end }) % count,
        };
        let choice = self.completion.choices[index].clone();
        self.put(self.completion.start..self.cursor, &choice);
        self.chosen = (count > 1).then_some(index);
    }

    fn put(&mut self, range: std::ops::Range<usize>, text: &str) {
        self.cursor = range.start + text.len();
        self.text.replace_range(range, text);
        (self.mistake, self.recalled) = (None, None);
    }
}

/// The text, and under it a mistake, a hint or the choices for Tab.
pub fn draw_field(
    canvas: &mut Canvas,
    area: Rect,
    sign: &str,
    field: &LineEditor,
    hint: Option<String>,
) {
    let (theme, text, width) = (canvas.theme, &field.text, usize::from(area.width));
    let mut first = text.ceil_char_boundary(field.cursor.saturating_sub(width * 4));
    while first < field.cursor && sign.width() + text[first..field.cursor].width() + 2 > width {
        first = text.ceil_char_boundary(first + 1);
    }
    let after = text.ceil_char_boundary((field.cursor + 1).min(text.len()));
    let under = &text[field.cursor..after];
    let cursor = match under {
        "" => theme.span(Role::Accent, "▏"),
        _ => theme.span(Role::Selection, one_line(under)),
    };
    let typed = |part: &str| theme.span(Role::Strong, one_line(part));
    let sign_span = theme.span(Role::Accent, sign);
    canvas.line(
        area,
        vec![sign_span, typed(&text[first..field.cursor]), cursor, typed(&text[after..])],
    );

    // A word that Tab can still finish is no mistake yet.
    let is_unfinished = |end: usize| {
        let typed = &text[field.completion.start.min(end)..end];
        end == field.cursor && field.completion.choices.iter().any(|it| it.starts_with(typed))
    };
    let is_live = sign != ":";
    let mistake = field.mistake.as_ref().filter(|it| !is_live || !is_unfinished(it.span.end));
    let note = match (mistake, hint) {
        (Some(mistake), _) => {
            let [start, end] = [mistake.span.start, mistake.span.end].map(|at| at.max(first));
            let margin = sign.width() + text[first..start].width();
            let (carets, message) = ("^".repeat(text[start..end].width().max(1)), &mistake.message);
            let line = if message.width() < margin {
                format!("{message:>0$} {carets}", margin - 1)
            } else {
                format!("{}{carets} {message}", " ".repeat(margin))
            };
            theme.span(Role::Error, one_line(&line)).into()
        }
        (None, Some(hint)) => theme.span(Role::Dim, format!(" {}", one_line(&hint))).into(),
        (None, None) => choices(theme, field, width),
    };
    canvas.line(below(area, 1), note);
}

/// The page of choices that holds the chosen one.
fn choices(theme: &Theme, field: &LineEditor, width: usize) -> Line<'static> {
    let (mut page, mut used) = (Vec::<Span>::new(), 0);
    for (index, choice) in field.completion.choices.iter().enumerate() {
        let role = if field.chosen == Some(index) { Role::Selection } else { Role::Dim };
        let span = theme.span(role, one_line(choice.trim_end()));
        if used + span.width() + 3 > width && !page.is_empty() {
            if field.chosen.is_none_or(|chosen| chosen < index) {
                page.push(theme.span(Role::Dim, " …"));
                break;
            }
            (page, used) = (Vec::new(), 0);
        }
        used += span.width() + 1;
        page.extend([Span::raw(" "), span]);
    }
    page.into()
}
