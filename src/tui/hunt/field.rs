//! One line of typing, with history and completion.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::query::filter::{Completion, Mistake, Vocabulary};
use crate::trace::Trace;

/// In bytes. It bounds the work that one key can cause.
const LONGEST: usize = 2000;

pub type Completer = fn(&mut Vocabulary, &Trace, &str) -> Completion;

#[derive(Default)]
pub struct Field {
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

pub fn control(key: KeyEvent) -> Option<char> {
    key.code.as_char().filter(|_| key.modifiers.contains(KeyModifiers::CONTROL))
}

impl Field {
    pub fn new(text: &str, vocabulary: Vocabulary) -> Field {
        Field { text: text.to_owned(), cursor: text.len(), vocabulary, ..Field::default() }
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
