//! Makes words on the screen a link, in terminals that know links. Others show only the words.

use std::num::NonZeroU16;

use ratatui::buffer::{Buffer, CellDiffOption};
use ratatui::layout::Rect;

pub struct Link {
    /// Where to look for the words.
    pub area: Rect,
    pub words: String,
    /// Made by irstep, and so free of control codes.
    pub url: String,
}

impl Link {
    /// Each cell opens and closes the link, since a frame may redraw only some of them.
    pub fn mark(&self, buffer: &mut Buffer) {
        let length = self.words.len() as u16;
        let area = self.area.intersection(buffer.area);
        let spells_words = |&(x, y): &(u16, u16)| {
            let letters = self.words.split_inclusive(|_| true);
            x + length <= area.right()
                && letters.zip(x..).all(|(it, x)| buffer[(x, y)].symbol() == it)
        };
        let Some((x, y)) = area.positions().map(|at| (at.x, at.y)).find(spells_words) else {
            return;
        };
        for x in x..x + length {
            let cell = &mut buffer[(x, y)];
            let linked =
                format!("\x1b]8;id=author;{}\x1b\\{}\x1b]8;;\x1b\\", self.url, cell.symbol());
            cell.set_symbol(&linked).set_diff_option(CellDiffOption::ForcedWidth(NonZeroU16::MIN));
        }
    }
}
