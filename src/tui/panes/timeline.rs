//! The followed rewrites as a line from the input to the result.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::Scene;
use crate::tui::canvas::Canvas;
use crate::tui::place::{Place, Route};
use crate::tui::theme::Role;

pub struct Timeline<'a> {
    bar: Rect,
    route: Route<'a>,
    /// The result's position. The input's is 0, and the rewrites lie between.
    last: usize,
}

impl<'a> Timeline<'a> {
    pub fn new(area: Rect, route: Route<'a>) -> Self {
        Timeline { bar: area.inner(Margin::new(1, 0)), route, last: route.rewrites().len() + 1 }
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
            _ => self.route.rewrites().rank(place.step(self.route.trace)),
        };
        (position * self.span() + self.last / 2) / self.last
    }
}

pub fn draw(scene: Scene, canvas: &mut Canvas) {
    let Scene { debugger, trace, theme } = scene;
    let timeline = Timeline::new(debugger.areas.timeline, scene.route());
    let here = timeline.cell_of(scene.place());
    let run = debugger.place.run(trace);
    let cells = timeline.bar.columns().enumerate().map(|(cell, column)| {
        let in_run = run.is_some() && timeline.place_at(column.x).run(trace) == run;
        match cell {
            _ if cell == here => theme.span(Role::Strong, "●"),
            _ if in_run => theme.span(Role::Constant, "═"),
            _ if cell < here => theme.span(Role::Global, "━"),
            _ => theme.span(Role::Rule, "─"),
        }
    });
    canvas.line(timeline.bar, cells.collect::<Line>());
}
