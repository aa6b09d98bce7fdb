//! The help window: every key, and what the marks mean.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::canvas::Canvas;
use super::keys::{BINDINGS, Binding};
use super::layout::{centered, indented};
use super::listing::Mark;
use super::panes::mark_sign;
use super::theme::{Role, Theme};

const COLUMN: u16 = 37;

/// How far the window can scroll.
pub fn overflow(theme: &Theme, screen: Rect) -> usize {
    (columns(theme, screen)[0].len() + 2).saturating_sub(screen.height.into())
}

pub fn draw(canvas: &mut Canvas, screen: Rect, scroll: usize) {
    let columns = columns(canvas.theme, screen);
    let window = centered(screen, COLUMN * columns.len() as u16 + 4, columns[0].len() as u16 + 2);
    let mut area = canvas.window(window, "Keys");
    for column in columns {
        canvas.lines(area, column.into_iter().skip(scroll));
        area = indented(area, COLUMN);
    }
}

fn columns(theme: &Theme, screen: Rect) -> Vec<Vec<Line<'static>>> {
    let heading = |text: &str| Line::from(theme.span(Role::Strong, text));
    let group = |(name, bindings): &(&str, &[Binding])| {
        let rows = bindings.iter().map(|binding| {
            let keys = theme.span(Role::Key, format!(" {:<9}", binding.keys.join(" ")));
            Line::from(vec![keys, theme.span(Role::Text, binding.help)])
        });
        [heading(name)].into_iter().chain(rows).chain([Line::default()]).collect::<Vec<_>>()
    };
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
    let (left, right) = BINDINGS.split_at(BINDINGS.len() / 2);
    let mut left: Vec<Line> = left.iter().flat_map(group).collect();
    left.push(theme.span(Role::Dim, "A number repeats a key: 5n").into());
    let mut right: Vec<Line> = right.iter().flat_map(group).collect();
    right.extend([
        heading("Marks"),
        legend(&[(Mark::Removed, "before"), (Mark::Added, "after")]),
        legend(&[(Mark::MovedFrom, "moved from"), (Mark::MovedTo, "moved to")]),
        legend(&[(Mark::Rewired, "uses the new value")]),
    ]);
    if screen.width < 2 * COLUMN + 4 {
        return vec![[left, vec![Line::default()], right].concat()];
    }
    left.resize(left.len().max(right.len()), Line::default());
    vec![left, right]
}
