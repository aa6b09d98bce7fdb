//! The few strokes that every pane draws with. It needs no terminal.

use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Widget};

use crate::text::clipped;
use crate::view::keys::{Action, NO_KEY, key_for};
use crate::view::theme::{Role, Theme};

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub theme: &'a Theme,
}

/// Keys and what they do, for the key bar.
pub type Hint = (&'static [Action], &'static str);

impl Canvas<'_> {
    pub fn fill(&mut self, area: Rect, role: Role) {
        self.buffer.set_style(area, self.theme[role]);
    }

    /// Clears `area`, and fills it.
    pub fn blank(&mut self, area: Rect, role: Role) {
        Clear.render(area, self.buffer);
        self.fill(area, Role::Text);
        self.fill(area, role);
    }

    /// Writes on the first line of `area`, ending in `…` where there is no more room.
    pub fn line(&mut self, area: Rect, line: impl Into<Line<'static>>) {
        let mut line = line.into();
        let mut room = usize::from(area.width);
        let cell = self.buffer.cell(area.as_position());
        let is_reversed = cell.is_some_and(|cell| cell.modifier.contains(Modifier::REVERSED));
        for span in &mut line.spans {
            // Dim text on a reversed line can hardly be read.
            if is_reversed {
                span.style = span.style.not_dim();
            }
            if span.width() > room {
                span.content = clipped(&span.content, room).into();
            }
            room = room.saturating_sub(span.width());
        }
        line.render(area, self.buffer);
    }

    pub fn lines(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'static>>) {
        area.rows().zip(lines).for_each(|(row, line)| self.line(row, line));
    }

    /// Writes at both ends of a line; `left` gives way.
    pub fn ends(&mut self, area: Rect, left: Vec<Span<'static>>, right: Vec<Span<'static>>) {
        let right = Line::from(right).right_aligned();
        let taken = right.width().min(usize::from(area.width)) as u16;
        self.line(Rect { width: area.width - taken, ..area }, left);
        self.line(area, right);
    }

    /// A rule across the top of a pane. The focus shows in its weight as well as its colour.
    pub fn heading(&mut self, area: Rect, title: &str, note: &str, focused: bool) {
        let (stroke, role) = if focused { ("━", Role::Accent) } else { ("─", Role::Dim) };
        let title = clipped(&format!(" {title} "), usize::from(area.width).saturating_sub(2));
        let title = self.theme.span(role, title);
        let room = usize::from(area.width).saturating_sub(title.width() + 2);
        let note = self.theme.span(Role::Dim, format!(" {note} "));
        let note = if (3..=room).contains(&note.width()) { note } else { Span::default() };
        let rule = |length| self.theme.span(Role::Rule, stroke.repeat(length));
        self.line(area, vec![rule(1), title, rule(room - note.width()), note, rule(1)]);
    }

    /// Clears and frames `area`, and returns its inside.
    pub fn window(&mut self, area: Rect, title: &str) -> Rect {
        // Text would touch the frame, and a sliver of it would be only stray letters.
        let margin = if area.width + 4 >= self.buffer.area.width { 2 } else { 1 };
        let cleared = area.outer(Margin::new(margin, 0)).intersection(self.buffer.area);
        Clear.render(cleared, self.buffer);
        self.fill(cleared, Role::Text);
        let block = Block::bordered()
            .border_type(BorderType::Rounded)
            .border_style(self.theme[Role::Dim])
            .title_style(Style::new().not_dim())
            .padding(Padding::horizontal(1))
            .title(self.theme.span(Role::Accent, format!(" {title} ")));
        let inside = block.inner(area);
        block.render(area, self.buffer);
        inside
    }

    /// As many of `hints` as fit, and always help and quit.
    pub fn key_bar(&mut self, area: Rect, hints: &[Hint]) {
        let spans = |(actions, label): &Hint| {
            let keys: Vec<_> = actions.iter().map(|&action| key_for(action)).collect();
            [
                self.theme.span(Role::Key, format!(" {}", keys.join("/"))),
                self.theme.span(Role::Dim, format!(" {label} ")),
            ]
        };
        let always: [Hint; 2] = [(&[Action::Help], "help"), (&[Action::Quit], "quit")];
        let right: Vec<_> = always.iter().flat_map(spans).collect();
        let mut used: usize = right.iter().map(Span::width).sum();
        let fits = |pair: &[Span; 2]| {
            used += pair[0].width() + pair[1].width();
            used <= usize::from(area.width)
        };
        let has_keys = |hint: &&Hint| hint.0.iter().all(|&action| key_for(action) != NO_KEY);
        let left = hints.iter().filter(has_keys).map(spans).take_while(fits).flatten().collect();
        self.fill(area, Role::Bar);
        self.ends(area, left, right);
    }
}
