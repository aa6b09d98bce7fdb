//! The window on the stage's lens.

use std::ops::Range;

use ratatui::layout::Rect;

use super::words::more;
use crate::tui::canvas::Canvas;
use crate::tui::layout::below;
use crate::tui::panes::{DrawContext, draw_picture};
use crate::tui::side::Side;
use crate::tui::viewport::keep_in_view;
use crate::view::hints::aside;
use crate::view::keys::{Action, Direction, key_for, keys_for};
use crate::view::panel::Panel;
use crate::view::place::Place;

#[derive(Default)]
pub struct LensWindow {
    /// With its heading.
    pub area: Rect,
    /// It has the room of the IR too.
    pub is_zoomed: bool,
    /// The rows of the picture that are for this screen.
    rows: Range<usize>,
    /// Counted from the first of those.
    top: usize,
    /// The picture that the speaker has scrolled, which then stays where it is put.
    scrolled: Option<(Place, Option<Panel>)>,
}

impl LensWindow {
    fn height(&self) -> usize {
        below(self.area, 1).height.into()
    }

    pub fn half_page(&self) -> usize {
        (self.height() / 2).max(1)
    }

    pub fn scroll(&mut self, place: Place, side: &Side, direction: Direction, distance: usize) {
        self.top = direction.moved(self.top, distance, self.rows.len());
        self.scrolled = Some((place, side.shown));
    }

    pub fn is_cut(&self) -> bool {
        self.rows.len() > self.height()
    }

    pub fn settle(&mut self, place: Place, side: &Side, rows: Range<usize>) {
        let (length, height) = (rows.len(), self.height());
        let focus = side.picture.focus.unwrap_or(0).saturating_sub(rows.start);
        self.rows = rows;
        self.scrolled.take_if(|scrolled| *scrolled != (place, side.shown));
        self.top = match self.scrolled {
            Some(_) => self.top.min(length.saturating_sub(height)),
            None => keep_in_view(0, focus, length, height),
        };
    }

    pub fn draw(&self, context: DrawContext, canvas: &mut Canvas) {
        let side = &context.debugger.side;
        let Some(panel) = side.shown.filter(|_| !self.area.is_empty()) else { return };
        let zoom = key_for(Action::Zoom);
        let rest = self.rows.len().saturating_sub(self.top + self.height());
        let note = match more(self.top, rest) {
            _ if side.is_outdated => "reading…".to_owned(),
            None if self.is_zoomed => format!("{zoom} shows the IR"),
            None if self.rows.start > 0 => "continued".to_owned(),
            None => String::new(),
            Some(more) if self.is_zoomed => {
                format!("{more} ({}) · {zoom} shows the IR", keys_for(Action::Line))
            }
            Some(more) => more + &aside(format!("{}, {zoom}", keys_for(Action::Page))),
        };
        canvas.heading(self.area, panel.title(), &note, false);
        let height = self.height().min(self.rows.len()) as u16;
        let area = Rect { height, ..below(self.area, 1) };
        draw_picture(context, canvas, area, self.rows.start + self.top);
    }
}
