//! The IR pane's state: the rows of the current place, and the cursor among them.

use super::viewport::Viewport;
use crate::query::caption::{name, statement};
use crate::query::filter::{Vocabulary, quoted, value_name};
use crate::query::lineage::death;
use crate::trace::{Id, Moment, Trace, View};
use crate::view::listing::{Breaks, Listing, Request, Row, Source};
use crate::view::navigator::{Navigator, Show};
use crate::view::place::Place;

#[derive(Default)]
pub struct IrPane {
    pub listing: Listing,
    pub viewport: Viewport,
    /// The track, the place and the switches that `listing` was made for.
    listed: Option<(usize, Place, Show)>,
    breaks: Breaks,
}

impl IrPane {
    /// Lists the navigator's place unless it is listed already, and says whether it did.
    pub fn list(&mut self, trace: &Trace, navigator: &Navigator) -> bool {
        let place = navigator.shown(trace);
        let wanted = Some((navigator.track(), place, navigator.show));
        let listed = std::mem::replace(&mut self.listed, wanted);
        if listed == wanted {
            return false;
        }
        let listing = Listing::new(trace, &Request::at(trace, navigator), &mut self.breaks);
        let lead = place.lead(trace).map(|change| trace.changes()[change].entity);
        let has_moved = listed.is_some_and(|(_, earlier, _)| earlier != place);
        if has_moved && matches!(place, Place::Input | Place::Result) {
            self.viewport = Viewport::default();
        } else {
            self.viewport.carry_over(&self.listing, &listing, lead);
        }
        self.listing = listing;
        true
    }

    /// Makes the next [`IrPane::list`] start afresh.
    pub fn outdate(&mut self) {
        self.listed = None;
    }

    pub fn cursor_entity(&self) -> Option<Id> {
        self.listing.rows.get(self.viewport.cursor)?.entity()
    }

    /// The side of the diff that the cursor's row is on.
    pub fn view_of_cursor<'a>(&self, trace: &'a Trace) -> View<'a> {
        let is_old =
            self.listing.rows.get(self.viewport.cursor).is_some_and(|row| row.mark.is_old());
        trace.at(if is_old { self.listing.before } else { self.listing.after })
    }

    /// The side of the diff that has `id`, the new one if both do.
    pub fn view_of<'a>(&self, trace: &'a Trace, id: Id) -> View<'a> {
        let is_gone = death(trace, id).is_some_and(|change| change.before() < self.listing.after);
        trace.at(if is_gone { self.listing.before } else { self.listing.after })
    }

    /// The cursor's line, if the reader has moved to one that did not change.
    pub fn picked_line(&self) -> Option<(Id, Moment)> {
        let row = self.listing.rows.get(self.viewport.cursor)?;
        let is_picked = !row.mark.is_change() && self.viewport.cursor > 0;
        Some((row.entity().filter(|_| is_picked)?, self.listing.after))
    }

    /// The row of `id`, its new one if it has two.
    pub fn row_of(&self, id: Id) -> Option<usize> {
        self.listing.rows.iter().rposition(|row| row.source == Source::Line(id, 0))
    }

    pub fn point_at(&mut self, id: Id) {
        self.viewport.cursor = self.row_of(id).unwrap_or(self.viewport.cursor);
    }

    pub fn reveal_if_hidden(&mut self) {
        if !self.viewport.shown.contains(&self.viewport.cursor) {
            self.viewport.reveal_cursor();
        }
    }

    /// A value's name or, if it has none, its line.
    pub fn describe(&self, trace: &Trace, id: Id) -> String {
        let view = trace.at(self.listing.after);
        if view.name(id).is_empty() { statement(view, id) } else { name(view, id) }
    }

    /// The words for a filter, with the values that are listed here.
    pub fn vocabulary(&self) -> Vocabulary {
        let listed = self.listing.rows.iter().filter_map(Row::entity);
        Vocabulary::with_values(listed.collect(), self.listing.after)
    }

    /// What a bare `break` means: the value on the cursor's line.
    pub fn filter_for_cursor(&self, trace: &Trace) -> Option<String> {
        let id = self.cursor_entity()?;
        let value = format!("value:{}", quoted(&value_name(trace.at(self.listing.after), id)?));
        let Some(function) = trace.function_of(id) else { return Some(value) };
        let stage = if trace.is_machine(id) { " is:machine" } else { "" };
        let own = format!("fn:{}{stage}", quoted(&trace.label(function)));
        Some(if function == id { own } else { format!("{own} {value}") })
    }
}
