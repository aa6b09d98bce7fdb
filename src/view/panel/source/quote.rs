//! Turns a line of a source file into text that is fit for the terminal.

use unicode_width::UnicodeWidthStr;

use crate::text::{Ink, Row, clipped, one_line};

const TAB_STOP: usize = 4;

/// Adds `line` to `row`, up to `width`. Returns where the word at `column`, which counts bytes
/// from 1, begins in the row and how wide it is.
pub fn quote(row: &mut Row, line: &[u8], column: usize, width: usize) -> Option<(usize, usize)> {
    let room = width.saturating_sub(row.width()).max(8);
    // No character is longer than four bytes.
    let enough = 4 * room + 4;
    let Some(start) = column.checked_sub(1).filter(|&start| start < line.len()) else {
        let text = harmless(&line[..line.len().min(enough)], 0);
        let is_comment = ["//", "/*", "* "].iter().any(|mark| text.trim_start().starts_with(mark));
        row.add(if is_comment { Ink::Dim } else { Ink::Plain }, clipped(&text, room));
        return None;
    };
    let rest = &line[start..line.len().min(start + enough)];
    let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || **byte >= 0x80;
    let (word, after) = rest.split_at(rest.iter().take_while(is_letter).count().max(1));
    let mut before = harmless(&line[start.saturating_sub(enough)..start], 0);
    let word = clipped(&harmless(word, before.width()), room / 2);
    let after = harmless(after, before.width() + word.width());
    if before.width() + word.width() >= room {
        let fits = |&at: &usize| before[at..].width() + 1 < room / 2;
        let kept = before.char_indices().map(|(at, _)| at).find(fits).unwrap_or(before.len());
        before = format!("…{}", &before[kept..]);
    }
    let left = room.saturating_sub(before.width() + word.width());
    let place = (row.add(Ink::Strong, &before).width(), word.width().max(1));
    row.add(Ink::Accent, word).add(Ink::Strong, clipped(&after, left));
    Some(place)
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
