//! The window that lists the breakpoints.

use ratatui::text::Line;

use crate::text::one_line;
use crate::tui::canvas::Canvas;
use crate::tui::find::Breakpoints;
use crate::tui::layout::centered;
use crate::view::theme::Role;

pub fn draw(canvas: &mut Canvas, breakpoints: &Breakpoints) {
    let theme = canvas.theme;
    let row = |(number, text): (usize, &str)| -> Line {
        let number = theme.span(Role::Key, format!("{number:>2}  "));
        vec![number, theme.span(Role::Text, one_line(text))].into()
    };
    let mut lines: Vec<Line> = breakpoints.listed().map(row).collect();
    let hint = match lines.len() {
        0 => "none yet: :break FILTER sets one",
        _ => ":delete N removes one, :delete all of them",
    };
    lines.push(theme.span(Role::Dim, hint).into());
    let width = lines.iter().map(Line::width).max().unwrap_or(0) + 4;
    let [width, height] = [width, lines.len() + 2].map(|size| size.min(1000) as u16);
    let inside = canvas.window(centered(canvas.buffer.area, width, height), "Breakpoints");
    canvas.lines(inside, lines);
}
