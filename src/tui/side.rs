//! The pane beside the IR: which picture it shows, and the selection in it.

use std::collections::VecDeque;

use super::panel_worker::{Answer, PanelWorker, Question};
use super::viewport::keep_in_view;

use crate::query::Span;
use crate::text::Picture;
use crate::trace::{Id, Moment, Step, Trace};
use crate::view::keys::Direction;
use crate::view::panel::{Answers, Panel, Shape, Subject};
use crate::view::place::Place;

pub struct Side {
    /// `None` when the pane is closed.
    pub shown: Option<Panel>,
    /// Otherwise each step brings forward the lens that fits it.
    pub is_pinned: bool,
    pub marked: Option<Id>,
    pub picture: Picture,
    pub top: usize,
    pub selected: usize,
    /// The picture is of an earlier subject, and the right one is being drawn.
    pub is_outdated: bool,
    pub worker: PanelWorker,
    /// The choices of a lens that have yet to be made, in order.
    choices: VecDeque<(Choice, Subject)>,
    chosen_for: Option<Span>,
    drawn: Option<(Panel, Subject, Shape)>,
    drawn_answers: Answers,
}

#[derive(Clone, Copy)]
enum Choice {
    /// Where there is room to spare, the last lens stays if none fits.
    ForStep {
        has_room: bool,
    },
    ForCursor {
        has_room: bool,
    },
    Next,
}

impl Side {
    pub fn new(worker: PanelWorker, shown: Option<Panel>, is_pinned: bool) -> Side {
        Side {
            shown,
            is_pinned,
            marked: None,
            picture: Picture::default(),
            top: 0,
            selected: 0,
            is_outdated: false,
            worker,
            choices: VecDeque::new(),
            chosen_for: None,
            drawn: None,
            drawn_answers: Answers::default(),
        }
    }

    /// Forgets how the pane came to show what it does.
    pub fn start_over(&mut self, panel: Option<Panel>, is_pinned: bool) {
        self.show(panel);
        (self.is_pinned, self.chosen_for, self.marked) = (is_pinned, None, None);
    }

    /// Only a lens gives way to another by itself.
    fn is_held(&self) -> bool {
        self.is_pinned || self.shown.is_some_and(|panel| !panel.is_lens())
    }

    pub fn toggle(&mut self, panel: Panel) {
        self.show(Some(panel).filter(|_| self.shown != Some(panel)));
    }

    pub fn show(&mut self, panel: Option<Panel>) {
        self.choices.clear();
        self.shown = panel;
    }

    /// Asks for the lens that fits a new step.
    pub fn follow(&mut self, subject: Subject, has_room: bool) {
        if self.chosen_for.replace(subject.span) != Some(subject.span) {
            self.choices.retain(|(choice, _)| matches!(choice, Choice::Next));
            self.choices.push_back((Choice::ForStep { has_room }, subject));
        }
    }

    /// Asks for the lens that fits the cursor's line, whatever the step.
    pub fn fit_cursor(&mut self, subject: Subject, has_room: bool) {
        self.chosen_for = Some(subject.span);
        self.choices.push_back((Choice::ForCursor { has_room }, subject));
    }

    /// Goes round the lenses that have something to show here, and then closes the pane.
    pub fn show_next(&mut self, subject: Subject) {
        self.choices.push_back((Choice::Next, subject));
    }

    /// Makes the choices that need no waiting. `false` if a key asked for a lens and there is none.
    pub fn choose(&mut self, trace: &Trace) -> bool {
        let mut has_found = true;
        while let Some(&(choice, subject)) = self.choices.front() {
            let question = match choice {
                Choice::Next => {
                    let skipped = Panel::lenses()
                        .position(|lens| Some(lens) == self.shown)
                        .map_or(0, |at| at + 1);
                    Question::LensAfter(subject, skipped)
                }
                _ if self.is_held() => {
                    self.choices.pop_front();
                    continue;
                }
                Choice::ForStep { .. } => Question::LensForStep(subject),
                Choice::ForCursor { .. } => Question::LensForCursor(subject),
            };
            let Some(Answer::Lens(panel)) = self.worker.ask(trace, question) else { break };
            self.choices.pop_front();
            // Machine code has long lines, and most lenses say nothing new of it.
            let may_stay = |shown| shown != Panel::Selection && !subject.is_machine(trace);
            self.shown = match choice {
                Choice::ForStep { has_room } => {
                    panel.or(self.shown.filter(|&shown| has_room && may_stay(shown)))
                }
                Choice::ForCursor { has_room } => panel.filter(|_| has_room),
                Choice::Next => {
                    has_found = self.shown.or(panel).is_some();
                    panel
                }
            };
        }
        has_found
    }

    /// Whether a key has asked for a lens that is still being sought.
    pub fn is_seeking_lens(&self) -> bool {
        self.choices.iter().any(|(choice, _)| matches!(choice, Choice::Next))
    }

    /// While the pane has the focus, moving in it moves the cursor, so the picture must not follow that.
    pub fn settle(&mut self, trace: &Trace, mut subject: Subject, shape: Shape, has_focus: bool) {
        let cursor = subject.cursor;
        if let Some((_, drawn, _)) =
            self.drawn.filter(|(_, drawn, _)| has_focus && drawn.span == subject.span)
        {
            subject = drawn;
        }
        if !matches!(self.shown, Some(Panel::History | Panel::Overview | Panel::Assembly)) {
            subject.recorded = Moment::default();
        } else if let Some(Question::Picture(_, asked, ..)) = self.worker.asked() {
            // A recording that grows must not keep replacing the question.
            subject.recorded = asked.recorded;
        }
        let wanted = self.shown.map(|panel| (panel, subject, shape));
        let answers = self.worker.llvm.ask(trace, self.shown, subject);
        match wanted.filter(|_| wanted != self.drawn || answers != self.drawn_answers) {
            _ if !self.choices.is_empty() => {}
            Some((panel, ..)) => {
                let question = Question::Picture(panel, subject, shape, answers.clone());
                if let Some(Answer::Picture(picture)) = self.worker.ask(trace, question) {
                    self.drawn_answers = answers;
                    if std::mem::replace(&mut self.drawn, wanted) == wanted {
                        // Only LLVM's answers are new, so the selection stays.
                        self.selected = self.selected.min(picture.rows.len().saturating_sub(1));
                        self.picture = picture;
                    } else {
                        self.hang(picture, cursor);
                    }
                }
            }
            None => self.worker.withdraw(),
        }
        let Some(panel) = self.shown else { return };
        if self.drawn.take_if(|(drawn, ..)| *drawn != panel).is_some() {
            (self.picture, self.selected) = (Picture::default(), 0);
        }
        self.is_outdated = self.drawn.is_none_or(|(_, drawn, drawn_in)| {
            drawn_in != shape || drawn != Subject { recorded: drawn.recorded, ..subject }
        });
    }

    pub fn scroll_within(&mut self, height: usize) {
        self.top = keep_in_view(self.top, self.selected, self.picture.rows.len(), height);
    }

    fn hang(&mut self, picture: Picture, cursor: Option<Id>) {
        let row = cursor.and_then(|id| picture.rows.iter().position(|row| row.key == Some(id.0)));
        self.selected = picture.focus.or(row).unwrap_or(0);
        self.top = if picture.focus.is_some() { self.top } else { 0 };
        self.picture = picture;
    }

    /// The step that the selected row leads to.
    pub fn selected_step(&self) -> Option<Step> {
        self.picture.rows.get(self.selected).filter(|_| !self.is_outdated)?.step.map(Step)
    }

    /// The value of the selected row, if `place` is the step that the row opens.
    pub fn value_of_opened_step(&self, place: Place, trace: &Trace) -> Option<Id> {
        let rows = self.picture.rows.get(..=self.selected)?;
        let is_opened = matches!(self.shown, Some(Panel::History | Panel::Assembly))
            && place != Place::Result
            && rows.last()?.step == Some(place.step(trace).0);
        rows.iter().rev().find_map(|row| row.key).filter(|_| is_opened).map(Id)
    }

    /// Returns the instruction of the newly selected row.
    pub fn select(&mut self, direction: Direction, from: usize, distance: usize) -> Option<Id> {
        self.selected = direction.moved(from, distance, self.picture.rows.len());
        self.picture.rows.get(self.selected).filter(|_| !self.is_outdated)?.key.map(Id)
    }
}
