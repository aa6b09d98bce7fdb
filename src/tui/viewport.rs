//! The IR pane's cursor and scroll. It moves only when what matters would be out of view.

use rustc_hash::FxHashMap;

use super::ir_line::IrLines;
use crate::trace::Id;
use crate::view::keys::Direction;
use crate::view::listing::{Listing, Row, Source};

#[derive(Default)]
pub struct Viewport {
    pub top: usize,
    pub cursor: usize,
    /// The row on each line of the pane, as last settled.
    pub shown: Vec<usize>,
    /// The last row of a new change, until the change has been brought into view.
    reveal: Option<usize>,
    wants_context: bool,
    /// How many lines each row takes, with or without the cursor, at a width and with a search.
    heights: FxHashMap<(usize, bool), usize>,
    measured_for: (usize, Option<String>),
}

impl Viewport {
    /// Keeps the lines in view where they are, and puts the cursor on `lead` or the first change.
    pub fn carry_over(&mut self, old: &Listing, new: &Listing, lead: Option<Id>) {
        self.heights.clear();
        let in_view = old.rows.iter().skip(self.top).take(self.shown.len()).enumerate().rev();
        let offsets: FxHashMap<Source, usize> = in_view
            .filter(|(_, row)| row.source != Source::Gap && !row.mark.is_old())
            .map(|(offset, row)| (row.source, offset))
            .collect();
        let kept =
            |(index, row): (usize, &Row)| Some(index.saturating_sub(*offsets.get(&row.source)?));
        if self.top > 0 {
            self.top = new.rows.iter().enumerate().find_map(kept).unwrap_or(0);
        }

        let find = |wanted: &dyn Fn(&Row) -> bool| new.rows.iter().position(wanted);
        let change = find(&|row| row.mark.is_change() && row.entity() == lead)
            .or_else(|| find(&|row| row.mark.is_change()))
            .or_else(|| find(&|row| lead.is_some() && row.entity() == lead));
        let source = old.rows.get(self.cursor).map(|row| row.source);
        self.cursor =
            change.or_else(|| find(&|row| Some(row.source) == source)).unwrap_or(self.top);
        self.reveal =
            change.map(|at| new.rows.iter().rposition(|row| row.mark.is_change()).unwrap_or(at));
    }

    /// Shows the cursor with lines on both sides of it.
    pub fn reveal_cursor(&mut self) {
        self.wants_context = true;
    }

    pub fn scroll(&mut self, direction: Direction, distance: usize, listing: &Listing) {
        self.top = direction.moved(self.top, distance, listing.rows.len());
        self.cursor = direction.moved(self.cursor, distance, listing.rows.len());
    }

    /// How many changed rows are above the pane, and below it.
    pub fn hidden_changes(&self, Listing { rows, .. }: &Listing) -> [usize; 2] {
        let end = self.shown.last().map_or(rows.len(), |last| last + 1);
        let changed = |rows: &[Row]| rows.iter().filter(|row| row.mark.is_change()).count();
        [&rows[..self.top.min(end)], &rows[end..]].map(changed)
    }

    /// Back to the first change, or on to the next from the last row, which may be cut short.
    pub fn turn(&mut self, direction: Direction, Listing { rows, .. }: &Listing) {
        let last = self.shown.last().map_or(0, |&last| last.max(self.top + 1));
        let from = if direction == Direction::Back { 0 } else { last };
        self.top = (from..rows.len()).find(|&row| rows[row].mark.is_change()).unwrap_or(self.top);
        self.cursor = self.top;
    }

    /// Moves to the start of the next stretch of changed rows.
    pub fn hunk(&mut self, direction: Direction, listing: &Listing) {
        let is_change = |index: usize| listing.rows[index].mark.is_change();
        let starts = |&index: &usize| is_change(index) && (index == 0 || !is_change(index - 1));
        let found = match direction {
            Direction::Forward => (self.cursor + 1..listing.rows.len()).find(starts),
            Direction::Back => (0..self.cursor).rfind(starts),
        };
        if let Some(start) = found {
            self.cursor = start;
            self.reveal = (start..listing.rows.len()).take_while(|&index| is_change(index)).last();
        }
    }

    pub fn settle(&mut self, code: IrLines, height: usize) {
        let rows = &code.listing.rows;
        self.shown.clear();
        let Some(last) = rows.len().checked_sub(1).filter(|_| height > 0) else { return };
        let cursor = self.cursor.min(last);
        let conditions = (code.width, code.sought.map(str::to_owned));
        if self.measured_for != conditions {
            self.measured_for = conditions;
            self.heights.clear();
        }
        let heights = &mut self.heights;
        let mut height_of = |index: usize| {
            let has_cursor = index == cursor;
            *heights
                .entry((index, has_cursor))
                .or_insert_with(|| code.height(&rows[index], has_cursor))
        };
        // The highest top that keeps `row` within so many lines.
        let mut top_for = |row: usize, lines: usize| {
            let mut used = 0;
            let fits = |&index: &usize| {
                used += height_of(index);
                used <= lines
            };
            (0..=row).rev().take_while(fits).last().unwrap_or(row)
        };
        if let Some(end) = self.reveal.take() {
            let first = rows.iter().position(|row| row.mark.is_change()).unwrap_or(cursor);
            let first = if first >= top_for(end, height) { first.min(cursor) } else { cursor };
            let stretch = (cursor..=end).take_while(|&index| rows[index].mark.is_change()).last();
            let end = if first >= top_for(end, height) { end } else { stretch.unwrap_or(cursor) };
            let needed = top_for(end, height);
            if self.top > first || self.top < needed {
                let roomy = top_for(first, height / 3 + 1);
                self.top = if needed > first {
                    // It cannot all fit, so a little of it gives way to what comes before.
                    top_for(first, height / 4 + 1)
                } else {
                    roomy.max(top_for((end + 1).min(last), height)).min(first)
                };
                self.top = self.top.min(top_for(last, height));
            }
        }
        if std::mem::take(&mut self.wants_context) {
            self.top =
                top_for((cursor + 1).min(last), height * 4 / 5 + 1).min(top_for(last, height));
        }
        // A little slack at the end keeps the text still as lines go away.
        let lowest = top_for(last, height - height / 4);
        let all_fits = top_for(last, height) == 0;
        self.top = if all_fits { 0 } else { self.top.min(lowest) };
        self.top = self.top.clamp(top_for(cursor, height), cursor);
        self.cursor = cursor;
        let lines =
            (self.top..=last).flat_map(|index| std::iter::repeat_n(index, height_of(index)));
        self.shown.extend(lines.take(height));
    }
}

/// The top of a list's window, moved as little as keeps `row` and its neighbours in view.
pub fn keep_in_view(top: usize, row: usize, length: usize, height: usize) -> usize {
    let margin = (height / 4).min(3);
    let top = top.max((row + margin + 1).saturating_sub(height)).min(row.saturating_sub(margin));
    top.min(length.saturating_sub(height))
}
