//! Redraws a finished frame in ASCII, cell for cell, so that no pane needs to know.

use ratatui::buffer::{Buffer, Cell};

/// Each character stands for the glyphs beside it.
const STAND_INS: &[(char, &str)] = &[
    ('-', "─–—▃▄"),
    ('=', "━═▅▆"),
    ('|', "│"),
    ('+', "┌┐└┘├┤┬┴┼╭╮╯╰✓"),
    ('#', "┃┏┓┗┛┣┫┳┻╋█■▇▌"),
    ('_', "▏▁"),
    ('.', "·╌░▂"),
    (':', "╎⋮⇣"),
    ('>', "→▶▸›»"),
    ('<', "←◀◂‹«"),
    ('^', "↑"),
    ('v', "↓"),
    ('V', "⇓"),
    ('x', "×"),
    ('X', "✗"),
    ('*', "•"),
    ('O', "●"),
    ('o', "○"),
    ('@', "↻"),
    ('~', "…≈"),
];

/// Where there are blanks to spare. A lone `>` between two values would read as a comparison.
const ROOMY: &[(&str, &str)] = &[(" → ", "-->"), (" ← ", "<--"), ("…   ", "... ")];

pub fn redraw(frame: &mut Buffer) {
    for row in frame.content.chunks_mut(usize::from(frame.area.width).max(1)) {
        for at in 0..row.len() {
            let cells = &mut row[at..];
            match ROOMY.iter().find(|(glyphs, _)| starts_with(cells, glyphs)) {
                Some((_, text)) => {
                    for (cell, letter) in cells.iter_mut().zip(text.chars()) {
                        cell.set_char(letter);
                    }
                }
                None => {
                    if let Some(letter) = stand_in(cells[0].symbol()) {
                        cells[0].set_char(letter);
                    }
                }
            }
        }
    }
}

/// `None` for ASCII, and for the letters of a user's own text.
pub fn stand_in(glyph: &str) -> Option<char> {
    let found = || STAND_INS.iter().find(|(_, glyphs)| glyphs.contains(glyph));
    if glyph.is_ascii() { None } else { found().map(|&(letter, _)| letter) }
}

fn starts_with(cells: &[Cell], glyphs: &str) -> bool {
    let mut cells = cells.iter();
    glyphs.chars().all(|glyph| cells.next().is_some_and(|cell| cell.symbol().starts_with(glyph)))
}
