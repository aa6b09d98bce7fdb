//! The screen that chooses a function from a whole build. Its traces are read only once it is chosen.

use anyhow::Result;
use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::{Constraint, Layout, Margin, Position, Rect};
use ratatui::text::Line;
use unicode_width::UnicodeWidthStr;

use super::Settings;
use super::canvas::Canvas;
use super::key_names::{action_of, control, is_interrupt};
use super::layers::Pointer;
use super::layers::line_editor::{LineEditor, draw_field};
use super::layout::below;
use super::session::Session;
use super::viewport::keep_in_view;
use super::wrap::wrap;
use crate::ir::name::demangle;
use crate::text::{clipped, counted, one_line};
use crate::trace::{Build, BuildFunction, Options, SharedTrace, Trace};
use crate::view::catalogue::{Catalogue, Item};
use crate::view::keys::{Action, Direction};
use crate::view::theme::{Role, Theme};

const DETAIL_HEIGHT: u16 = 7;
const WIDEST_HOME: usize = 32;

/// Gets a trace ready to be shown, and says how to record its input again.
pub type Prepare = Box<dyn Fn(&mut Trace) -> Option<Options>>;

pub struct BuildPicker {
    pub is_shown: bool,
    /// Why the last choice was not opened.
    message: Option<String>,
    build: Build,
    prepare: Prepare,
    catalogue: Catalogue,
    field: LineEditor,
    /// Positions in the catalogue, best first.
    matches: Vec<usize>,
    /// The query that gave `matches`; `None` while they are those that `--function` named.
    answered: Option<String>,
    selected: usize,
    top: usize,
    /// The one that the debugger has open.
    followed: Option<BuildFunction>,
    opening: Option<Opening>,
}

/// Reading may take seconds, so one frame says so first.
#[derive(PartialEq)]
enum Opening {
    Asked,
    Announced,
}

pub enum Verdict {
    Stay,
    Leave,
    Choose,
}

impl BuildPicker {
    /// `named` are the functions to offer until something is typed; with none, all are.
    pub fn new(build: Build, prepare: Prepare, named: &[BuildFunction]) -> BuildPicker {
        let catalogue = Catalogue::of(&build);
        let all = 0..catalogue.items.len();
        let is_named =
            |&index: &usize| named.binary_search(&catalogue.items[index].function).is_ok();
        let first_named = all.clone().find(is_named);
        let is_narrowed = named.len() > 1;
        BuildPicker {
            is_shown: false,
            message: None,
            field: LineEditor::default(),
            matches: all.filter(|index| !is_narrowed || is_named(index)).collect(),
            answered: (!is_narrowed).then(String::new),
            selected: first_named.filter(|_| !is_narrowed).unwrap_or(0),
            top: 0,
            followed: named.first().copied().filter(|_| !is_narrowed),
            opening: None,
            build,
            prepare,
            catalogue,
        }
    }

    fn choice(&self) -> Option<&Item> {
        self.matches.get(self.selected).map(|&index| &self.catalogue.items[index])
    }

    /// The symbol of the choice, if the debugger has its traces open already.
    pub fn choice_if_open(&self) -> Option<&str> {
        let function = self.choice()?.function;
        (Some(function) == self.followed).then(|| self.build.symbol(function))
    }

    pub fn hide(&mut self) {
        (self.is_shown, self.message) = (false, None);
    }

    /// The first request that would lose stops gets a warning instead.
    pub fn begin_opening(&mut self, unsaved_stops: usize) {
        if self.message.take().is_none() && unsaved_stops > 0 {
            let stops = counted(unsaved_stops, "stop");
            self.message = Some(format!("{stops} not saved: Esc goes back; Enter opens anyway"));
        } else {
            self.opening = Some(Opening::Asked);
        }
    }

    pub fn is_opening(&self) -> bool {
        self.opening.is_some()
    }

    /// Reads the traces of the choice, once the screen has said so.
    pub fn open(&mut self, base: &Settings) -> Option<Session> {
        self.opening.take_if(|opening| *opening == Opening::Announced)?;
        let function = self.choice()?.function;
        let opened = self.session(function, base);
        let session = opened.map_err(|error| self.message = Some(format!("{error:#}"))).ok()?;
        (self.followed, self.is_shown) = (Some(function), false);
        Some(session)
    }

    fn session(&self, function: BuildFunction, base: &Settings) -> Result<Session> {
        let mut trace = self.build.follow(&[function])?;
        let settings = Settings {
            options: (self.prepare)(&mut trace),
            function: Some(self.build.symbol(function).to_owned()),
            ..base.for_another_trace()
        };
        Session::saved(SharedTrace::new(trace), &settings)
    }

    pub fn press(&mut self, key: KeyEvent, screen: Rect) -> Verdict {
        self.opening = None;
        let page = usize::from(areas(screen).list.height / 2).max(1);
        let is_typed = key.code.as_char().is_some() && control(key).is_none();
        match action_of(key).filter(|_| !is_typed) {
            _ if is_interrupt(key) => return Verdict::Leave,
            _ if key.code == KeyCode::Enter && self.choice().is_some() => return Verdict::Choose,
            _ if self.field.edit(key) => {
                self.search(control(key) == Some('u') || key.code == KeyCode::Backspace)
            }
            Some(Action::Line(direction)) => self.select(direction, 1),
            Some(Action::Page(direction)) => self.select(direction, page),
            _ => {}
        }
        self.message = None;
        Verdict::Stay
    }

    /// A click selects, and a second one chooses.
    pub fn point(&mut self, pointer: Pointer, position: Position, screen: Rect) -> Verdict {
        self.opening = None;
        let list = areas(screen).list;
        let row = list.contains(position).then(|| self.top + usize::from(position.y - list.y));
        match (pointer, row.filter(|&row| row < self.matches.len())) {
            (Pointer::Wheel(direction), _) => self.select(direction, 3),
            (Pointer::Click, Some(row)) if row == self.selected => return Verdict::Choose,
            (Pointer::Click, Some(row)) => self.selected = row,
            _ => return Verdict::Stay,
        }
        self.message = None;
        Verdict::Stay
    }

    fn select(&mut self, direction: Direction, distance: usize) {
        self.selected = direction.moved(self.selected, distance, self.matches.len());
    }

    /// `is_erasing` also lifts the choice that `--function` made.
    fn search(&mut self, is_erasing: bool) {
        let query = &self.field.text;
        let is_unchanged =
            self.answered.as_ref().map_or(query.is_empty() && !is_erasing, |it| it == query);
        if is_unchanged {
            return;
        }
        // A longer query can only match fewer.
        let among = match self.answered.as_ref().is_some_and(|old| query.starts_with(old)) {
            true => std::mem::take(&mut self.matches),
            false => (0..self.catalogue.items.len()).collect(),
        };
        self.matches = self.catalogue.search(&self.build, query, among.into_iter());
        (self.answered, self.selected) = (Some(query.clone()), 0);
    }

    pub fn settle(&mut self, screen: Rect) {
        let height = areas(screen).list.height.into();
        self.top = keep_in_view(self.top, self.selected, self.matches.len(), height);
        self.opening = self.opening.take().map(|_| Opening::Announced);
    }

    pub fn draw(&self, canvas: &mut Canvas, screen: Rect, can_go_back: bool) {
        let (theme, areas) = (canvas.theme, areas(screen));
        canvas.fill(areas.title, Role::Bar);
        let folder = one_line(&self.build.folder().to_string_lossy());
        let count = format!(
            " {} of {} ",
            self.matches.len(),
            counted(self.catalogue.items.len(), "function")
        );
        let name = vec![theme.span(Role::Accent, " irstep  "), theme.span(Role::Text, folder)];
        canvas.ends(areas.title, name, vec![theme.span(Role::Text, count)]);
        let hint = match self.answered {
            None => "--function fits these; type to search the whole build",
            Some(_) if self.matches.is_empty() => "no function matches",
            Some(_) => "type parts of a function's name, and of its file or crate",
        };
        draw_field(canvas, areas.field, " › ", &self.field, Some(format!("  {hint}")));
        self.draw_list(canvas, areas.list);
        canvas.heading(areas.detail, "Stages", "matched by name and code: inferred", false);
        let inside = below(areas.detail, 1).inner(Margin::new(1, 0));
        canvas.lines(inside, self.detail(theme, inside.width.into()));
        let leave = if can_go_back { "back" } else { "quit" };
        let hint = |(key, label)| {
            [theme.span(Role::Key, format!(" {key}")), theme.span(Role::Dim, format!(" {label} "))]
        };
        canvas.fill(areas.key_bar, Role::Bar);
        let hints = [("Enter", "open"), ("Up/Down", "choose"), ("Esc", leave)].map(hint);
        canvas.line(areas.key_bar, hints.concat());
    }

    fn draw_list(&self, canvas: &mut Canvas, list: Rect) {
        let theme = canvas.theme;
        let shown = self.matches.iter().enumerate().skip(self.top).take(list.height.into());
        let shown: Vec<_> =
            shown.map(|(row, &index)| (row, &self.catalogue.items[index])).collect();
        let widest = shown.iter().map(|(_, item)| item.home.width()).max().unwrap_or(0);
        let width = widest.min(WIDEST_HOME).min(usize::from(list.width) / 4);
        for (area, (row, item)) in list.rows().zip(shown) {
            if row == self.selected {
                canvas.fill(area, Role::Selection);
            }
            let pointer = if row == self.selected { '▸' } else { ' ' };
            let role = if item.steps == 0 { Role::Dim } else { Role::Text };
            let home = last_part(&item.home, width);
            let padding = " ".repeat(width.saturating_sub(home.width()));
            let facts = format!("  {home}{padding} {:>12} ", counted(item.steps, "step"));
            let label =
                last_part(&item.label, usize::from(area.width).saturating_sub(facts.width() + 3));
            let name = theme.span(role, format!(" {pointer} {label}"));
            // A hash tells instances apart, but not which is which.
            let signature =
                if item.label.contains('#') { self.build.signature(item.function) } else { "" };
            let signature = theme.span(Role::Dim, format!("  {signature}").trim_end().to_owned());
            canvas.ends(area, vec![name, signature], vec![theme.span(Role::Dim, facts)]);
        }
    }

    fn detail(&self, theme: &Theme, width: usize) -> Vec<Line<'static>> {
        let wrapped = |role, text: &str| wrap(&[theme.span(role, one_line(text))], width, 2);
        if let Some(message) = &self.message {
            return message.lines().flat_map(|line| wrapped(Role::Error, line)).collect();
        }
        let Some(item) = self.choice() else { return Vec::new() };
        if self.is_opening() {
            return wrapped(Role::Accent, &format!("opening {}", item.label));
        }
        let name = demangle(self.build.symbol(item.function));
        let mut lines = wrapped(Role::Strong, &clipped(&name, 3 * width));
        lines.truncate(3);
        for (run, listed) in self.build.stages(item.function) {
            let fate = if listed.leaves.is_none() { ", and then it is gone" } else { "" };
            let steps = counted(listed.steps, "step");
            let facts = format!("{steps} by {}{fate}", run.program);
            lines.push(Line::from(vec![
                theme.span(Role::Accent, format!("{:<9}", run.stage_label())),
                theme.span(Role::Text, facts),
                theme.span(Role::Dim, format!("  {}", run.module)),
            ]));
        }
        lines
    }
}

/// The end of a path says most about it, and that of a label tells instances apart.
fn last_part(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let starts = text.char_indices().rev().map(|(at, _)| at);
    let start = starts.take_while(|&at| text[at..].width() < width).last();
    format!("…{}", &text[start.unwrap_or(text.len())..])
}

struct Areas {
    title: Rect,
    field: Rect,
    list: Rect,
    detail: Rect,
    key_bar: Rect,
}

fn areas(screen: Rect) -> Areas {
    use Constraint::{Fill, Length};
    let detail = DETAIL_HEIGHT.min(screen.height / 3);
    let [title, field, list, detail, key_bar] =
        Layout::vertical([Length(1), Length(2), Fill(1), Length(detail), Length(1)]).areas(screen);
    Areas { title, field, list, detail, key_bar }
}
