//! The followed rewrites as a line from the input to the result, as high as the IR is long.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::DrawContext;
use crate::tui::canvas::Canvas;
use crate::tui::layout::indented;
use crate::view::place::{Place, Route};
use crate::view::theme::Role;

const LEVELS: [&str; 7] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇"];
/// The columns at the right that give the count.
const LABEL: u16 = 13;

pub struct Timeline<'a> {
    bar: Rect,
    route: Route<'a>,
    /// The result's position. The input's is 0, and the rewrites lie between.
    last: usize,
}

impl<'a> Timeline<'a> {
    pub fn new(area: Rect, route: Route<'a>) -> Self {
        let inner = area.inner(Margin::new(1, 0));
        let bar = Rect { width: inner.width.saturating_sub(LABEL), ..inner };
        Timeline { bar, route, last: route.rewrites().len() + 1 }
    }

    fn span(&self) -> usize {
        usize::from(self.bar.width).saturating_sub(1).max(1)
    }

    pub fn place_at(&self, column: u16) -> Place {
        let cell = usize::from(column.saturating_sub(self.bar.x));
        match ((cell * self.last + self.span() / 2) / self.span()).checked_sub(1) {
            None => Place::Input,
            Some(position) => {
                self.route.rewrites().get(position).map_or(Place::Result, Place::Rewrite)
            }
        }
    }

    fn cell_of(&self, place: Place) -> usize {
        let position = match place {
            Place::Result => self.last,
            _ => self.route.rewrites().rank(place.step(self.route.trace).next_rewrite()),
        };
        (position * self.span() + self.last / 2) / self.last
    }
}

pub fn draw(context: DrawContext, canvas: &mut Canvas) {
    let DrawContext { debugger, trace, theme } = context;
    let area = debugger.frame.areas.timeline;
    let timeline = Timeline::new(area, context.route());
    let here = timeline.cell_of(context.place());
    let run = debugger.navigator.place().run(trace);
    let places: Vec<Place> =
        timeline.bar.columns().map(|column| timeline.place_at(column.x)).collect();
    let largest = places.iter().map(|&place| size(context, place)).max().unwrap_or(0).max(1);
    let cells = places.iter().enumerate().map(|(cell, &place)| {
        let level = LEVELS[(size(context, place) * (LEVELS.len() - 1) + largest / 2) / largest];
        match cell {
            _ if cell == here => theme.span(Role::Strong, "●"),
            _ if run.is_some() && place.run(trace) == run => theme.span(Role::Constant, level),
            _ if cell < here => theme.span(Role::Global, level),
            _ => theme.span(Role::Rule, level),
        }
    });
    canvas.line(timeline.bar, cells.collect::<Line>());
    let label = match debugger.navigator.is_counting() {
        true => "   counting…".to_owned(),
        false => format!("{:>7} instr", size(context, context.place())),
    };
    canvas.line(indented(area, timeline.bar.width + 1), theme.span(Role::Dim, label));
}

/// How many instructions the followed function has after `place`, or else the module.
fn size(context: DrawContext, place: Place) -> usize {
    let (sizes, track) = (&context.debugger.navigator.stats().sizes, context.route().track);
    let last = track.rewrites(true).last_before(place.step(context.trace).next_rewrite());
    let count = match last.and_then(|index| sizes.after(index)) {
        _ if place == Place::Result => sizes.at_end(&track.functions),
        None => sizes.at_start(&track.functions),
        Some(size) if track.functions.is_empty() => size.module,
        Some(size) => size.function,
    };
    count as usize
}
