//! The pane beside the IR: which picture it shows, and the selection in it.

use super::keys::Direction;
use super::viewport::keep_in_view;
use crate::lens::{Lens, Picture, Scene};
use crate::snapshot::{Snapshots, Span};
use crate::trace::{Id, Trace};

#[derive(Default)]
pub struct Side {
    /// `None` when the pane is closed.
    pub shown: Option<Lens>,
    /// Otherwise each step brings forward the lens that fits it.
    pub is_pinned: bool,
    pub marked: Option<Id>,
    pub picture: Picture,
    pub top: usize,
    pub selected: usize,
    snapshots: Snapshots,
    chosen_for: Option<Span>,
    drawn: Option<(Lens, Subject, Option<Id>, Shape)>,
}

/// What the pane is to be about.
#[derive(Clone, Copy, PartialEq)]
pub struct Subject {
    pub span: Span,
    pub function: Option<Id>,
    pub cursor: Option<Id>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub width: usize,
    pub is_whole: bool,
}

impl Side {
    /// Brings forward the lens that fits a new step. Where there is room to spare, the last one stays.
    pub fn follow(&mut self, trace: &Trace, subject: Subject, has_room: bool) {
        if self.chosen_for.replace(subject.span) == Some(subject.span) || self.is_pinned {
            return;
        }
        let fitting = self.look(trace, subject, |scene| Lens::fitting(scene)).flatten();
        self.shown = fitting.or(self.shown.filter(|_| has_room));
    }

    /// Brings forward the lens that fits the cursor's line, whatever the step.
    pub fn fit_cursor(&mut self, trace: &Trace, subject: Subject, has_room: bool) {
        self.chosen_for = Some(subject.span);
        if !self.is_pinned {
            let fitting = |scene: Scene| Lens::fitting(Scene { step: None, ..scene });
            self.shown = self.look(trace, subject, fitting).flatten().filter(|_| has_room);
        }
    }

    /// Goes round the lenses that have something to show here, and then closes the pane.
    pub fn show_next(&mut self, trace: &Trace, subject: Subject) -> bool {
        let skipped =
            Lens::ALL.iter().position(|&lens| Some(lens) == self.shown).map_or(0, |at| at + 1);
        let next = |scene: Scene| {
            let fitting = Lens::fitting(Scene { step: None, ..scene }).filter(|_| skipped == 0);
            fitting.or_else(|| {
                Lens::ALL.into_iter().skip(skipped).find(|lens| !lens.draw(scene).rows.is_empty())
            })
        };
        let next = self.look(trace, subject, next).flatten();
        std::mem::replace(&mut self.shown, next).or(next).is_some()
    }

    /// While the pane has the focus, moving in it moves the cursor, so the picture must not follow that.
    pub fn settle(
        &mut self,
        trace: &Trace,
        mut subject: Subject,
        shape: Shape,
        height: usize,
        has_focus: bool,
    ) {
        let Some(lens) = self.shown else { return };
        let cursor = subject.cursor;
        if let Some((_, drawn, ..)) =
            self.drawn.filter(|(_, drawn, ..)| has_focus && drawn.span == subject.span)
        {
            subject = drawn;
        }
        let wanted = Some((lens, subject, self.marked, shape));
        if std::mem::replace(&mut self.drawn, wanted) != wanted {
            let draw = |scene: Scene| {
                lens.draw(Scene { width: shape.width, is_whole: shape.is_whole, ..scene })
            };
            self.picture = self.look(trace, subject, draw).unwrap_or_default();
            let row = cursor
                .and_then(|id| self.picture.rows.iter().position(|row| row.key == Some(id.0)));
            (self.top, self.selected) = (0, row.unwrap_or(0));
        }
        self.top = keep_in_view(self.top, self.selected, self.picture.rows.len(), height);
    }

    /// Returns the instruction of the newly selected row.
    pub fn select(&mut self, direction: Direction, from: usize, distance: usize) -> Option<Id> {
        self.selected = direction.moved(from, distance, self.picture.rows.len());
        self.picture.rows.get(self.selected)?.key.map(Id)
    }

    fn look<R>(&self, trace: &Trace, subject: Subject, look: impl FnOnce(Scene) -> R) -> Option<R> {
        let [cursor, marked] = [subject.cursor, self.marked].map(|id| id.map(|id| id.0));
        let look = |scene: Scene| look(Scene { cursor, marked, is_whole: false, ..scene });
        Some(self.snapshots.with_scene(trace, subject.function?, subject.span, look))
    }
}
