//! A repair, in words and, where the module settles it, as edits of the text.

use std::ops::Range;

use serde::Serialize;

use super::Document;

/// Bytes of the document, and what takes their place.
pub type Edit = (Range<usize>, String);

pub struct Fix {
    pub help: String,
    pub edits: Vec<Edit>,
}

impl Fix {
    /// Half a repair is none, so one edit without a place drops them all.
    pub fn new(help: impl Into<String>, edits: impl IntoIterator<Item = Option<Edit>>) -> Fix {
        let mut edits = edits.into_iter().collect::<Option<Vec<_>>>().unwrap_or_default();
        edits.sort_by_key(|(range, _)| (range.start, range.end));
        if edits.windows(2).any(|pair| pair[0].0.end > pair[1].0.start) {
            edits.clear();
        }
        Fix { help: help.into(), edits }
    }

    /// For a repair that takes a choice which only the author can make.
    pub fn advice(help: impl Into<String>) -> Fix {
        Fix::new(help, [])
    }
}

/// Each place is a line and a column of bytes, both from 1. The end is excluded.
#[derive(Serialize)]
pub struct PlacedEdit {
    start: [usize; 2],
    end: [usize; 2],
    text: String,
}

impl Document {
    /// None unless the document is the user's file.
    pub fn place_edits(&self, edits: &[Edit]) -> Vec<PlacedEdit> {
        let place = |offset| {
            let line = self.line_of(offset);
            [line, offset - self.line_range(line).start + 1]
        };
        let placed = |(range, text): &Edit| PlacedEdit {
            start: place(range.start),
            end: place(range.end),
            text: text.clone(),
        };
        edits.iter().filter(|_| self.is_users_file).map(placed).collect()
    }
}
