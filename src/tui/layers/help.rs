//! The help window: every key, and what the marks mean.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::Flow;
use crate::text::counted;
use crate::tui::canvas::{Canvas, Hint};
use crate::tui::layout::{centered, indented};
use crate::tui::panes::mark_sign;
use crate::view::keys::Direction::{Back, Forward};
use crate::view::keys::{Action, BINDINGS, Binding, PresentAction, Stride, key_for};
use crate::view::listing::Mark;
use crate::view::panel::Panel;
use crate::view::theme::{Role, Theme};

const COLUMN: u16 = 37;
/// What a column gains for the names of the actions.
const NAMES: u16 = 22;

/// The keys that a presentation heeds, by what they do there.
#[rustfmt::skip]
const ON_STAGE: &[(&str, &[Hint])] = &[
    (
        "Present",
        &[
            (&[Action::Present(PresentAction::Click(Forward))], "next; so do PgDn, Right"),
            (&[Action::Present(PresentAction::Click(Back))], "back; so do PgUp, Left"),
            (&[Action::Start, Action::End], "the start; the end"),
            (&[Action::Step(Stride::Rewrite, Forward), Action::Step(Stride::Rewrite, Back)], "step by rewrites"),
            (&[Action::Step(Stride::Run, Forward), Action::Step(Stride::Run, Back)], "step by pass runs"),
            (&[Action::Step(Stride::Change, Forward), Action::Step(Stride::Change, Back)], "step by changes"),
            (&[Action::Present(PresentAction::Play)], "autoplay; pause"),
            (&[Action::Present(PresentAction::Faster), Action::Present(PresentAction::Slower)], "play faster; slower"),
            (&[Action::NextTheme], "next theme"),
            (&[Action::Present(PresentAction::Toggle)], "to the debugger, and back"),
            (&[Action::Quit], "quit"),
        ],
    ),
    (
        "Show",
        &[
            (&[Action::Line(Forward), Action::Line(Back)], "scroll the IR"),
            (&[Action::Page(Forward), Action::Page(Back)], "scroll the lens"),
            (&[Action::Zoom], "zoom the lens"),
            (&[Action::NextSide, Action::PinSide], "next lens; pin it"),
            (&[Action::Panel(Panel::Cfg), Action::Panel(Panel::Source)], "control flow; source"),
            (&[Action::Panel(Panel::History), Action::Panel(Panel::Overview)], "history; overview"),
            (&[Action::Panel(Panel::Assembly), Action::Panel(Panel::Facts)], "assembly; facts"),
            (&[Action::WholeRun], "whole run as one diff"),
            (&[Action::Noise], "unfold noise"),
            (&[Action::Metadata], "all that a line hides"),
            (&[Action::Demangle], "mangled names"),
        ],
    ),
];

/// The names are shown where they cost no column.
fn column_width(screen: Rect, is_presenting: bool) -> u16 {
    let has_room = screen.width >= 3 * (COLUMN + NAMES) + 4;
    if has_room && !is_presenting { COLUMN + NAMES } else { COLUMN }
}

pub struct Help {
    scroll: usize,
    is_presenting: bool,
}

impl Help {
    pub fn new(is_presenting: bool) -> Help {
        Help { scroll: 0, is_presenting }
    }

    /// Any action but scrolling closes it.
    pub fn act(&mut self, action: Action, theme: &Theme, screen: Rect) -> Flow {
        let (direction, distance) = match action {
            Action::Line(direction) => (direction, 3),
            Action::Page(direction) => (direction, usize::from(screen.height / 2)),
            _ => return Flow::Close,
        };
        let positions = overflow(theme, screen, self.is_presenting) + 1;
        self.scroll = direction.moved(self.scroll, distance, positions);
        Flow::Stay
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        draw(canvas, canvas.buffer.area, self.is_presenting, self.scroll);
    }
}

/// How far the window can scroll.
fn overflow(theme: &Theme, screen: Rect, is_presenting: bool) -> usize {
    (columns(theme, screen, is_presenting)[0].len() + 2).saturating_sub(screen.height.into())
}

fn draw(canvas: &mut Canvas, screen: Rect, is_presenting: bool, scroll: usize) {
    let columns = columns(canvas.theme, screen, is_presenting);
    let width = column_width(screen, is_presenting);
    let window = centered(screen, width * columns.len() as u16 + 4, columns[0].len() as u16 + 2);
    let hidden = overflow(canvas.theme, screen, is_presenting);
    let scroll = scroll.min(hidden);
    let [down, up] = [Forward, Back].map(|way| key_for(Action::Line(way)));
    let title = match hidden - scroll {
        _ if hidden == 0 => "Keys".to_owned(),
        0 => format!("Keys: {up} scrolls back"),
        below => format!("Keys: {down} scrolls to {} more", counted(below, "line")),
    };
    let mut area = canvas.window(window, &title);
    for column in columns {
        canvas
            .lines(Rect { width: width.min(area.width), ..area }, column.into_iter().skip(scroll));
        area = indented(area, width);
    }
}

fn columns(theme: &Theme, screen: Rect, is_presenting: bool) -> Vec<Vec<Line<'static>>> {
    let with_names = column_width(screen, is_presenting) > COLUMN;
    let group = |name: &str, rows: Vec<Line<'static>>| {
        [vec![theme.span(Role::Strong, name).into()], rows, vec![Line::default()]].concat()
    };
    let row = |keys: Vec<&str>, help: &str| {
        let keys = theme.span(Role::Key, format!(" {:<8} ", keys.join(" ")));
        Line::from(vec![keys, theme.span(Role::Text, help)])
    };
    let of_binding = |binding: &Binding| {
        let mut line = row(binding.keys_in_use(), binding.help);
        if with_names {
            let gap = usize::from(COLUMN).saturating_sub(line.width());
            line.push_span(theme.span(Role::Dim, format!("{:gap$}  {}", "", binding.name)));
        }
        line
    };
    let of_hint =
        |(actions, help): &Hint| row(actions.iter().copied().map(key_for).collect(), help);
    let legend = |marks: &[(Mark, &str)]| -> Line {
        let entry = |&(mark, meaning): &(Mark, &str)| {
            let (sign, role) = mark_sign(mark);
            [
                theme.span(role, format!(" {sign} ")),
                theme.span(Role::Text, format!("{meaning:<14}")),
            ]
        };
        marks.iter().flat_map(entry).collect()
    };
    let mut groups: Vec<Vec<Line>> = if is_presenting {
        ON_STAGE.iter().map(|(name, all)| group(name, all.iter().map(of_hint).collect())).collect()
    } else {
        let rows = |all: &[Binding]| all.iter().map(of_binding).collect();
        BINDINGS.iter().map(|(name, all)| group(name, rows(all))).collect()
    };
    let marks = vec![
        legend(&[(Mark::Removed, "before"), (Mark::Added, "after")]),
        legend(&[(Mark::MovedFrom, "moved from"), (Mark::MovedTo, "moved to")]),
        legend(&[(Mark::Rewired, "uses the new value")]),
    ];
    groups.push(group("Marks", marks));
    let names = with_names.then_some("Each row ends in its name for the config file");
    let notes = ["A number repeats a key: 5n"].into_iter().chain(names).chain([""]);
    groups.push(notes.map(|note| theme.span(Role::Dim, note).into()).collect());
    let most = if is_presenting { 2 } else { 3 };
    let count = (screen.width.saturating_sub(4) / COLUMN).clamp(1, most);
    let mut columns = vec![Vec::new(); count.into()];
    for group in groups {
        if let Some(shortest) = columns.iter_mut().min_by_key(|column| column.len()) {
            shortest.extend(group);
        }
    }
    // The blank line after the last group is left out.
    let height = columns.iter().map(Vec::len).max().unwrap_or(1) - 1;
    columns.iter_mut().for_each(|column| column.resize(height, Line::default()));
    columns
}
