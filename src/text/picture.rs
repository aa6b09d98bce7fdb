//! A drawing made of text. Inks name meanings; a theme gives them colours.

use unicode_width::UnicodeWidthStr;

use super::{Breaking, clipped, wrapped_lines};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Picture {
    pub rows: Vec<Row>,
    /// The row to keep in view, scrolling as little as possible. Otherwise the picture starts at its top.
    pub focus: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Row {
    pub spans: Vec<(Ink, String)>,
    /// The instruction that the row stands for: selecting either one marks the other.
    pub key: Option<u32>,
    /// The step that opening the row goes to.
    pub step: Option<usize>,
}

/// No meaning may rest on ink alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Plain,
    Dim,
    Strong,
    Accent,
    Type,
    Number,
    Good,
    Warning,
    Bad,
    Keyword,
    Function,
    String,
    Comment,
}

impl Picture {
    /// Only a quiet sentence.
    pub fn note(text: &str, width: usize) -> Picture {
        let mut picture = Picture::default();
        picture.say(None, Ink::Dim, 0, width, text);
        picture
    }

    /// Starts a row.
    pub fn row(&mut self, key: Option<u32>) -> &mut Row {
        self.rows.push_mut(Row { key, ..Row::default() })
    }

    /// Parts what came before, if anything did, from what follows.
    pub fn gap(&mut self) {
        if !self.rows.is_empty() {
            self.row(None);
        }
    }

    /// A sentence, broken at spaces to fit `width`, with each row indented.
    pub fn say(&mut self, key: Option<u32>, ink: Ink, indent: usize, width: usize, text: &str) {
        for line in wrapped_lines(text, width.saturating_sub(indent), 0, Breaking::WholeWords) {
            self.row(key).pad_to(indent).add(ink, &text[line]);
        }
    }
}

impl Row {
    pub fn add(&mut self, ink: Ink, text: impl AsRef<str>) -> &mut Row {
        match self.spans.last_mut() {
            Some((last, span)) if *last == ink => span.push_str(text.as_ref()),
            _ => self.spans.push((ink, text.as_ref().to_owned())),
        }
        self
    }

    /// Adds exactly `width` columns: `text`, padded or cut.
    pub fn cell(&mut self, ink: Ink, text: &str, width: usize) -> &mut Row {
        let end = self.width() + width;
        self.add(ink, clipped(text, width)).pad_to(end)
    }

    pub fn pad_to(&mut self, column: usize) -> &mut Row {
        self.add(Ink::Plain, " ".repeat(column.saturating_sub(self.width())))
    }

    /// Ends a row that is too long in `…`.
    pub fn clip(&mut self, width: usize) {
        if self.width() <= width {
            return;
        }
        for (ink, text) in std::mem::take(&mut self.spans) {
            let room = width - self.width();
            if text.width() >= room {
                self.add(ink, clipped(&(text + " "), room));
                return;
            }
            self.add(ink, text);
        }
    }

    pub fn width(&self) -> usize {
        self.spans.iter().map(|(_, span)| span.width()).sum()
    }
}

impl std::fmt::Display for Picture {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.rows.iter().try_for_each(|row| {
            let text: String = row.spans.iter().map(|(_, span)| span.as_str()).collect();
            writeln!(formatter, "{}", text.trim_end())
        })
    }
}
