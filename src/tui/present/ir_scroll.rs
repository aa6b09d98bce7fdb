//! The window on the stage's IR.

use std::ops::RangeInclusive;

use ratatui::text::Line;
use rustc_hash::FxHashMap;

use super::emphasis::Emphasis;
use super::folds::Piece;
use crate::trace::Moment;
use crate::view::keys::Direction;
use crate::view::listing::Source;
use crate::view::theme::Role;

/// It moves only when something lit would be out of view.
#[derive(Default)]
pub struct IrScroll {
    /// Each with the role of its background.
    pub lines: Vec<(Role, Line<'static>)>,
    /// The first piece in view, and the last that scrolling may make the first.
    top: usize,
    lowest: usize,
    /// The line of the window that each row was on.
    offsets: FxHashMap<Source, usize>,
    aimed_at: Option<Aim>,
    /// Some of what has to be shown is out of view.
    pub is_cut: bool,
}

/// The moments, the lit pieces, the first row, the number of pieces and the window's height.
type Aim = (Moment, Moment, Option<RangeInclusive<usize>>, [usize; 3]);

impl IrScroll {
    pub fn scroll(&mut self, direction: Direction, distance: usize) {
        self.top = direction.moved(self.top, distance, self.lowest + 1);
    }

    pub fn settle(&mut self, emphasis: &Emphasis, height: usize) {
        let (listing, pieces) =
            (&emphasis.context.debugger.ir.listing, emphasis.folded_for(height));
        let span = emphasis.span(&pieces);
        let aim = Some((
            listing.before,
            listing.after,
            span.clone(),
            [emphasis.start(), pieces.len(), height],
        ));
        let last_page = emphasis.top_above(&pieces, pieces.len(), height);
        if self.aimed_at != aim {
            self.aimed_at = aim;
            self.top = match span.filter(|_| last_page > 0) {
                Some(span) => self.aim(emphasis, &pieces, span, height, last_page),
                None => 0,
            };
            // One more, for the line that counts what is out of view.
            let end = (last_page + usize::from(last_page > 0)).min(pieces.len().saturating_sub(1));
            self.lowest = self.top.max(end);
        }
        let rest = &pieces[self.top..];
        let within = |height| &rest[..emphasis.fitting(rest.iter(), height).max(1).min(rest.len())];
        let is_cut = emphasis.out_of_view(within(height)).is_some();
        let room = height.saturating_sub(is_cut.into());
        self.lines.clear();
        self.offsets.clear();
        for piece in within(room) {
            let row = &listing.rows[piece.rows.start];
            if piece.shows_first && row.source != Source::Gap {
                self.offsets.entry(row.source).or_insert(self.lines.len());
            }
            self.lines.extend(emphasis.lines(piece));
        }
        self.is_cut = is_cut || self.lines.len() > room;
        self.lines.truncate(room);
        let count = emphasis.out_of_view(within(room));
        self.lines.extend(count.map(|line| (Role::Text, line)));
    }

    /// The top that keeps the last screen's lines in place if that shows `span`, or else centres it.
    fn aim(
        &self,
        emphasis: &Emphasis,
        pieces: &[Piece],
        span: RangeInclusive<usize>,
        height: usize,
        last_page: usize,
    ) -> usize {
        let (first, end) = (*span.start(), span.end() + 1);
        let highest = emphasis.top_above(pieces, end, height);
        if highest > first {
            return first;
        }
        let rows = &emphasis.context.debugger.ir.listing.rows;
        let still = pieces.iter().enumerate().find_map(|(index, piece)| {
            let offset =
                self.offsets.get(&rows[piece.rows.start].source).filter(|_| piece.shows_first)?;
            Some(emphasis.top_above(pieces, index, *offset))
        });
        let used: usize = pieces[span].iter().map(|piece| emphasis.height(piece)).sum();
        let centred = emphasis.top_above(pieces, first, (height - used).div_ceil(2));
        still.filter(|top| (highest..=first).contains(top)).unwrap_or(centred.min(last_page))
    }
}
