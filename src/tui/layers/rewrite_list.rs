//! The rewrite list: the steps that a filter matches, found a slice at a time as it is typed.

use std::time::Instant;

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::{Margin, Position, Rect};
use unicode_width::UnicodeWidthStr;

use super::line_editor::{LineEditor, draw_field};
use crate::query::caption::caption;
use crate::query::filter::{Filter, Vocabulary};
use crate::text::{clipped, counted, one_line};
use crate::trace::{ChangeId, Numbered, Step, Trace};
use crate::tui::canvas::Canvas;
use crate::tui::debugger::Debugger;
use crate::tui::find::end_of_slice;
use crate::tui::key_names::control;
use crate::tui::layout::{below, centered};
use crate::tui::panes::DrawContext;
use crate::tui::verdicts::{StepSearch, Verdicts};
use crate::tui::viewport::keep_in_view;
use crate::view::keys::Direction;
use crate::view::names::{function_name, pass_name};
use crate::view::theme::Role;

pub struct RewriteList {
    pub field: LineEditor,
    /// The last filter that had no mistake.
    filter: Filter,
    search: StepSearch,
    pub steps: Vec<Step>,
    tried: Step,
    pub is_busy: bool,
    /// The debugger's step. The selection stays near it until a key moves it.
    pub here: Step,
    chosen: Option<usize>,
    pub top: usize,
    pub window: Rect,
}

impl RewriteList {
    pub fn new(trace: &Trace, verdicts: &Verdicts, field: LineEditor, here: Step) -> RewriteList {
        let filter = Filter::All(Vec::new());
        let search = verdicts.search(&filter, Direction::Forward);
        let (steps, window) = (Vec::new(), Rect::default());
        let (tried, top, chosen) = (Step::INPUT, 0, None);
        let mut list = RewriteList {
            field,
            filter,
            search,
            steps,
            tried,
            is_busy: true,
            here,
            chosen,
            top,
            window,
        };
        list.read_filter(trace, verdicts);
        list
    }

    pub fn press(&mut self, trace: &Trace, verdicts: &Verdicts, key: KeyEvent) {
        let page = usize::from(self.rows().height).max(1);
        match (key.code, control(key)) {
            (KeyCode::Down, _) | (_, Some('n')) => self.select(Direction::Forward, 1),
            (KeyCode::Up, _) | (_, Some('p')) => self.select(Direction::Back, 1),
            (KeyCode::PageDown, _) => self.select(Direction::Forward, page),
            (KeyCode::PageUp, _) => self.select(Direction::Back, page),
            (KeyCode::End, _) => self.select(Direction::Forward, usize::MAX),
            (KeyCode::Home, _) => self.select(Direction::Back, usize::MAX),
            _ if self.field.edit(key) => self.read_filter(trace, verdicts),
            _ => {}
        }
    }

    fn read_filter(&mut self, trace: &Trace, verdicts: &Verdicts) {
        self.field.suggest(trace, Vocabulary::complete);
        match self.field.vocabulary.read(trace, &self.field.text) {
            Ok(filter) if filter == self.filter => {}
            Ok(filter) => {
                (self.search, self.filter) = (verdicts.search(&filter, Direction::Forward), filter);
                (self.tried, self.chosen, self.is_busy) = (Step::INPUT, None, true);
                self.steps.clear();
            }
            Err(mistake) => self.field.mistake = Some(mistake),
        }
    }

    pub fn work(&mut self, trace: &Trace, deadline: Instant) {
        let last = trace.last_step();
        while self.tried < last && Instant::now() < deadline {
            let Some(is_match) = self.search.matches(trace, self.tried.next()) else { break };
            self.tried = self.tried.next();
            self.steps.extend(is_match.then_some(self.tried));
        }
        self.is_busy = self.tried < last;
    }

    pub fn selected(&self) -> usize {
        let nearest = || self.steps.partition_point(|&step| step < self.here);
        self.chosen.unwrap_or_else(nearest).min(self.steps.len().saturating_sub(1))
    }

    /// The selected step, and the change by which it matches.
    fn choice(&mut self, trace: &Trace) -> Option<(Step, Option<ChangeId>)> {
        let step = *self.steps.get(self.selected()).filter(|_| self.field.mistake.is_none())?;
        Some((step, self.search.witness(trace, step)))
    }

    /// Goes to the selected step, and says whether there is one.
    pub fn open(&mut self, debugger: &mut Debugger, trace: &Trace) -> bool {
        self.work(trace, end_of_slice(trace));
        let Some((step, witness)) = self.choice(trace) else { return false };
        let (mut controls, finder, _) = debugger.features(trace);
        finder.stop_at(&mut controls, step, witness.map(|change| trace.changes()[change].entity));
        true
    }

    pub fn select(&mut self, direction: Direction, distance: usize) {
        self.chosen = Some(direction.moved(self.selected(), distance, self.steps.len()));
    }

    /// Says whether there is a row at `position`.
    pub fn select_at(&mut self, position: Position) -> bool {
        let rows = self.rows();
        let row = rows.contains(position).then(|| self.top + usize::from(position.y - rows.y));
        self.chosen = row.filter(|&row| row < self.steps.len());
        self.chosen.is_some()
    }

    pub fn settle(&mut self, screen: Rect) {
        self.window = centered(screen, screen.width.min(160), screen.height.saturating_sub(2));
        let height = usize::from(self.rows().height);
        self.top = keep_in_view(self.top, self.selected(), self.steps.len(), height);
    }

    pub fn rows(&self) -> Rect {
        below(self.window.inner(Margin::new(2, 1)), 2)
    }
}

pub fn draw(
    DrawContext { debugger, trace, .. }: DrawContext,
    canvas: &mut Canvas,
    list: &RewriteList,
) {
    let hint = " type a filter  Tab completes  ↑/↓ choose  Enter goes  Esc closes";
    canvas.blank(debugger.frame.areas.key_bar, Role::Bar);
    canvas.line(debugger.frame.areas.key_bar, canvas.theme.span(Role::Dim, hint));
    let (theme, all) = (canvas.theme, trace.rewrites().len());
    let more = match (list.is_busy, list.search.is_judging()) {
        (true, true) => &format!(" so far; judging step {}", list.tried.next()),
        (true, false) => " so far",
        (false, _) => "",
    };
    let title = format!("Rewrites: {} of {}{more}", list.steps.len(), counted(all, "step"));
    let inside = canvas.window(list.window, &title);
    draw_field(canvas, inside, "› ", &list.field, None);
    if list.steps.is_empty() && !list.is_busy {
        canvas.line(list.rows(), theme.span(Role::Dim, "no step matches"));
    }
    let (digits, column) = (all.to_string().len(), usize::from(inside.width / 6));
    let cell = |text: &str| {
        let text = clipped(&one_line(text), column);
        format!("{text}{} ", " ".repeat(column.saturating_sub(text.width())))
    };
    let steps = list.steps.iter().enumerate().skip(list.top);
    for (area, (position, &step)) in list.rows().rows().zip(steps) {
        let rewrite = &trace.rewrites()[step];
        let is_selected = position == list.selected();
        if is_selected {
            canvas.fill(area, Role::Selection);
        }
        let function = rewrite
            .function
            .map_or("(module)".to_owned(), |function| function_name(trace, function, false));
        let role = |role| if rewrite.noise.is_some() { Role::Dim } else { role };
        let sign = if is_selected { '▸' } else { ' ' };
        let inferred = if trace.is_inferred(rewrite) { " inferred" } else { "" };
        let row = vec![
            theme.span(Role::Dim, format!("{sign}{step:>digits$} ")),
            theme.span(role(Role::Accent), cell(pass_name(trace.pass(rewrite)))),
            theme.span(role(Role::Global), cell(&function)),
            theme.span(role(Role::Text), one_line(&caption(trace, rewrite))),
        ];
        canvas.ends(area, row, vec![theme.span(Role::Dim, inferred)]);
    }
}
