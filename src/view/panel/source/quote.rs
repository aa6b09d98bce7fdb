//! Turns a line of a source file into text that is fit for the terminal.

use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::colours::Inks;
use crate::text::{Ink, Row, clipped, one_line};

const TAB_STOP: usize = 4;

/// Adds `line` to `row`, up to `width`. Returns where the word at `column`, which counts bytes
/// from 1, begins in the row and how wide it is.
pub fn quote(
    row: &mut Row,
    line: &[u8],
    inks: &Inks,
    column: usize,
    width: usize,
) -> Option<(usize, usize)> {
    let room = width.saturating_sub(row.width()).max(8);
    // No character is longer than four bytes.
    let enough = 4 * room + 4;
    let Some(start) = column.checked_sub(1).filter(|&start| start < line.len()) else {
        append(row, painted(line, 0..line.len().min(enough), inks, Ink::Plain, 0), room);
        return None;
    };
    let end = line.len().min(start + enough);
    let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || **byte >= 0x80;
    let word_end = start + line[start..end].iter().take_while(is_letter).count().max(1);
    let earlier = |from: usize| painted(line, from..start, inks, Ink::Strong, 0);
    let mut before = earlier(start.saturating_sub(enough));
    let word = clipped(&harmless(&line[start..word_end], before.width()), room / 2);
    let after = painted(line, word_end..end, inks, Ink::Strong, before.width() + word.width());
    if before.width() + word.width() >= room {
        let begins_a_character = |&at: &usize| line[at] & 0xc0 != 0x80;
        let mut tails = (start.saturating_sub(room / 2)..start).filter(begins_a_character);
        let kept = tails.find(|&from| earlier(from).width() + 1 < room / 2).unwrap_or(start);
        before = earlier(kept);
        before.spans.insert(0, (Ink::Dim, "…".into()));
    }
    let left = room.saturating_sub(before.width() + word.width());
    append(row, before, room);
    let place = (row.width(), word.width().max(1));
    append(row.add(Ink::Accent, word), after, left);
    Some(place)
}

/// Some bytes of `line`, with `plain` for those that have no colour.
fn painted(line: &[u8], bytes: Range<usize>, inks: &Inks, plain: Ink, indent: usize) -> Row {
    let mut row = Row::default();
    let (mut start, mut ink) = (bytes.start, Ink::Plain);
    for &(at, next) in inks.iter().chain([&(bytes.end, Ink::Plain)]) {
        let end = at.clamp(start, bytes.end);
        if start < end {
            let text = harmless(&line[start..end], indent + row.width());
            row.add(if ink == Ink::Plain { plain } else { ink }, text);
        }
        (start, ink) = (end, next);
    }
    row
}

fn append(row: &mut Row, mut more: Row, room: usize) {
    more.clip(room);
    for (ink, text) in more.spans {
        row.add(ink, text);
    }
}

/// Tabs become spaces, for text that starts `indent` columns into its line.
fn harmless(bytes: &[u8], indent: usize) -> String {
    let mut out = String::new();
    let text = String::from_utf8_lossy(bytes);
    for (index, piece) in text.trim_start_matches('\u{feff}').split('\t').enumerate() {
        if index > 0 {
            out += &" ".repeat(TAB_STOP - (indent + out.width()) % TAB_STOP);
        }
        out += &one_line(piece);
    }
    out
}
