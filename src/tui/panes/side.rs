//! The picture beside the IR.

use ratatui::layout::Rect;
use ratatui::text::Line;

use super::DrawContext;
use crate::text::{Ink, Row, one_line};
use crate::tui::canvas::Canvas;
use crate::tui::layout::{Pane, SIDE_GUTTER, indented};
use crate::view::hints;
use crate::view::keys::{Action, key_for};

use crate::view::theme::{Role, Theme};

pub fn draw(context: DrawContext, canvas: &mut Canvas) {
    let DrawContext { debugger, theme, .. } = context;
    let (side, area) = (&debugger.side, debugger.frame.areas.inside(Pane::Side));
    let Some(panel) = side.shown.filter(|_| !area.is_empty()) else { return };
    let rows = &side.picture.rows;
    let below = rows.len().saturating_sub(side.top + usize::from(area.height));
    let pin = key_for(Action::PinSide);
    let note = match (below, side.is_pinned) {
        _ if side.is_outdated && rows.is_empty() => "reading…".to_owned(),
        _ if side.is_outdated => "out of date · reading…".to_owned(),
        (0, _) if !hints::are_shown() => String::new(),
        (below, _) if !hints::are_shown() => format!("↓{below} more"),
        (0, false) if !panel.is_lens() => {
            format!("{} closes", key_for(Action::Panel(panel)))
        }
        (0, false) => format!("{} next · {pin} pin", key_for(Action::NextSide)),
        (0, true) => format!("pinned ({pin})"),
        (below, false) => format!("↓{below} more ({})", key_for(Action::NextPane)),
        (below, true) => format!("pinned ({pin}) · ↓{below} more"),
    };
    context.heading(canvas, Pane::Side, panel.title(), &note);
    if area.y == debugger.frame.areas.inside(Pane::Ir).y && area.x > 0 {
        area.rows().for_each(|row| canvas.line(row, theme.span(Role::Rule, "│")));
    }
    draw_picture(context, canvas, area, side.top);
}

/// The picture's rows from `top`.
pub fn draw_picture(context: DrawContext, canvas: &mut Canvas, area: Rect, top: usize) {
    let DrawContext { debugger, theme, .. } = context;
    let (side, rows) = (&debugger.side, &debugger.side.picture.rows);
    let cursor = debugger.ir.cursor_entity().map(|id| id.0);
    for ((index, row), area) in rows.iter().enumerate().skip(top).zip(area.rows()) {
        let is_selected = debugger.frame.focus == Pane::Side && index == side.selected;
        let area = indented(area, SIDE_GUTTER - 1);
        if side.is_outdated {
            let text: String = row.spans.iter().map(|(_, text)| text.as_str()).collect();
            canvas.line(indented(area, 1), theme.span(Role::Dim, one_line(&text)));
            continue;
        }
        if is_selected || (row.key.is_some() && row.key == cursor) {
            canvas.fill(area, if is_selected { Role::Selection } else { Role::Cursor });
            canvas.line(area, theme.span(Role::Accent, "▌"));
        }
        canvas.line(indented(area, 1), styled(row, theme));
    }
}

pub fn styled(row: &Row, theme: &Theme) -> Line<'static> {
    let role = |ink| match ink {
        Ink::Plain => Role::Text,
        Ink::Dim => Role::Dim,
        Ink::Strong => Role::Strong,
        Ink::Accent => Role::Accent,
        Ink::Type => Role::Type,
        Ink::Number => Role::Constant,
        Ink::Good => Role::AddedMark,
        Ink::Warning => Role::Warning,
        Ink::Bad => Role::Error,
        Ink::Keyword => Role::Opcode,
        Ink::Function => Role::Global,
        Ink::String => Role::String,
        Ink::Comment => Role::Comment,
    };
    row.spans.iter().map(|(ink, text)| theme.span(role(*ink), one_line(text))).collect()
}
