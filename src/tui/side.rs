//! The pane beside the IR: which picture it shows, and the selection in it.

use super::keys::Direction;
use super::sheets::{Memory, Request, Sheet};
use super::viewport::keep_in_view;
use crate::lens::{Lens, Picture, Scene};
use crate::snapshot::{Snapshots, Span};
use crate::trace::{Id, Moment, Trace};

#[derive(Default)]
pub struct Side {
    /// `None` when the pane is closed.
    pub shown: Option<Sheet>,
    /// Otherwise each step brings forward the lens that fits it.
    pub is_pinned: bool,
    pub marked: Option<Id>,
    pub picture: Picture,
    pub top: usize,
    pub selected: usize,
    snapshots: Snapshots,
    memory: Memory,
    chosen_for: Option<Span>,
    drawn: Option<(Sheet, Subject, Shape)>,
}

/// What the pane is to be about.
#[derive(Clone, Copy, PartialEq)]
pub struct Subject {
    pub span: Span,
    pub function: Option<Id>,
    pub cursor: Option<Id>,
    pub marked: Option<Id>,
    /// The end of the trace, which moves while the recording goes on.
    pub recorded: Moment,
}

impl Subject {
    pub fn look<R>(
        self,
        trace: &Trace,
        snapshots: &Snapshots,
        look: impl FnOnce(Scene) -> R,
    ) -> Option<R> {
        let [cursor, marked] = [self.cursor, self.marked].map(|id| id.map(|id| id.0));
        let look = |scene: Scene| look(Scene { cursor, marked, is_whole: false, ..scene });
        Some(snapshots.with_scene(trace, self.function?, self.span, look))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub width: usize,
    pub height: usize,
    pub is_whole: bool,
}

impl Side {
    /// Only a lens gives way to another by itself.
    fn is_held(&self) -> bool {
        self.is_pinned || self.shown.is_some_and(|sheet| !matches!(sheet, Sheet::Lens(_)))
    }

    pub fn toggle(&mut self, sheet: Sheet) {
        self.shown = Some(sheet).filter(|_| self.shown != Some(sheet));
    }

    /// Brings forward the lens that fits a new step. Where there is room to spare, the last one stays.
    pub fn follow(&mut self, trace: &Trace, subject: Subject, has_room: bool) {
        if self.chosen_for.replace(subject.span) == Some(subject.span) || self.is_held() {
            return;
        }
        let fitting = self.look(trace, subject, Lens::fitting).flatten();
        self.shown = fitting.map(Sheet::Lens).or(self.shown.filter(|_| has_room));
    }

    /// Brings forward the lens that fits the cursor's line, whatever the step.
    pub fn fit_cursor(&mut self, trace: &Trace, subject: Subject, has_room: bool) {
        self.chosen_for = Some(subject.span);
        if !self.is_held() {
            let fitting = |scene: Scene| Lens::fitting(Scene { step: None, ..scene });
            self.shown =
                self.look(trace, subject, fitting).flatten().filter(|_| has_room).map(Sheet::Lens);
        }
    }

    /// Goes round the lenses that have something to show here, and then closes the pane.
    pub fn show_next(&mut self, trace: &Trace, subject: Subject) -> bool {
        let skipped = Lens::ALL
            .iter()
            .position(|&lens| Some(Sheet::Lens(lens)) == self.shown)
            .map_or(0, |at| at + 1);
        let next = |scene: Scene| {
            let fitting = Lens::fitting(Scene { step: None, ..scene }).filter(|_| skipped == 0);
            fitting.or_else(|| {
                Lens::ALL.into_iter().skip(skipped).find(|lens| !lens.draw(scene).rows.is_empty())
            })
        };
        let next = self.look(trace, subject, next).flatten().map(Sheet::Lens);
        std::mem::replace(&mut self.shown, next).or(next).is_some()
    }

    /// While the pane has the focus, moving in it moves the cursor, so the picture must not follow that.
    pub fn settle(&mut self, trace: &Trace, mut subject: Subject, shape: Shape, has_focus: bool) {
        let Some(sheet) = self.shown else { return };
        let cursor = subject.cursor;
        if let Some((_, drawn, _)) =
            self.drawn.filter(|(_, drawn, _)| has_focus && drawn.span == subject.span)
        {
            subject = drawn;
        }
        if !matches!(sheet, Sheet::History | Sheet::Overview) {
            subject.recorded = Moment::default();
        }
        let wanted = Some((sheet, subject, shape));
        if std::mem::replace(&mut self.drawn, wanted) != wanted {
            self.picture = sheet.draw(
                Request { trace, snapshots: &self.snapshots, subject, shape },
                &mut self.memory,
            );
            let row = cursor
                .and_then(|id| self.picture.rows.iter().position(|row| row.key == Some(id.0)));
            self.selected = self.picture.focus.or(row).unwrap_or(0);
            self.top = if self.picture.focus.is_some() { self.top } else { 0 };
        }
        let height = shape.height;
        self.top = keep_in_view(self.top, self.selected, self.picture.rows.len(), height);
    }

    /// Returns the instruction of the newly selected row.
    pub fn select(&mut self, direction: Direction, from: usize, distance: usize) -> Option<Id> {
        self.selected = direction.moved(from, distance, self.picture.rows.len());
        self.picture.rows.get(self.selected)?.key.map(Id)
    }

    fn look<R>(&self, trace: &Trace, subject: Subject, look: impl FnOnce(Scene) -> R) -> Option<R> {
        subject.look(trace, &self.snapshots, look)
    }
}
