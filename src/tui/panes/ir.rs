//! The IR, with the current rewrite in place.

use ratatui::text::Span;

use super::Scene;
use crate::trace::Kind;
use crate::tui::canvas::Canvas;
use crate::tui::layout::{Pane, indented};
use crate::tui::listing::{Mark, Row, Source};
use crate::tui::place::Place;
use crate::tui::text::{clipped, one_line, readable};
use crate::tui::theme::Role;

/// The columns for the cursor and the mark.
pub const GUTTER: u16 = 3;

pub fn mark_sign(mark: Mark) -> (char, Role) {
    match mark {
        Mark::Same => (' ', Role::Text),
        Mark::Added => ('+', Role::AddedMark),
        Mark::Removed => ('-', Role::RemovedMark),
        Mark::MovedFrom => ('<', Role::MovedMark),
        Mark::MovedTo => ('>', Role::MovedMark),
        Mark::Rewired => ('·', Role::MovedMark),
    }
}

pub fn draw(scene: Scene, canvas: &mut Canvas) {
    let Scene { debugger, trace, theme } = scene;
    let area = debugger.areas.inside(Pane::Ir);
    if area.is_empty() {
        return;
    }
    let (rows, viewport) = (&debugger.listing.rows, &debugger.viewport);
    let title = clipped(&whereabouts(scene), usize::from(area.width) * 3 / 5);
    scene.heading(canvas, Pane::Ir, &title, &out_of_view(scene));
    if rows.is_empty() {
        let when = if scene.place() == Place::Input { "in the input" } else { "at this point" };
        let text = match scene.route().track.functions.first() {
            Some(&function) => format!("{} does not exist {when}", scene.function_name(function)),
            None => format!("nothing to list {when}"),
        };
        canvas.line(indented(area, GUTTER), theme.span(Role::Dim, text));
    }

    let code = debugger.code(trace, theme);
    let mut areas = area.rows();
    for (index, row) in rows.iter().enumerate().skip(viewport.top) {
        let has_cursor = index == viewport.cursor;
        let (sign, sign_role) = mark_sign(row.mark);
        let wash = match row.mark {
            Mark::Added => Role::Added,
            Mark::Removed => Role::Removed,
            Mark::MovedFrom | Mark::MovedTo => Role::Moved,
            _ if has_cursor => Role::Cursor,
            _ => Role::Text,
        };
        let mut lines = code.lines(row, has_cursor);
        let (fault, label) = annotation(scene, row);
        if let Some(last) = lines.last_mut() {
            last.extend(label);
        }
        for line in lines {
            let Some(area) = areas.next() else { return };
            canvas.fill(area, wash);
            let is_marked = row.entity().is_some() && row.entity() == debugger.side.marked;
            let cursor = if has_cursor {
                "▌"
            } else if is_marked {
                "*"
            } else {
                " "
            };
            let cursor = theme.span(Role::Accent, cursor);
            canvas.line(area, vec![cursor, theme.span(sign_role, sign), fault.clone()]);
            canvas.line(indented(area, GUTTER), line);
        }
    }
}

/// The sign for a line that the verifier names, and what the open finding says of it.
fn annotation(scene: Scene, row: &Row) -> (Span<'static>, Option<Span<'static>>) {
    let (Some(findings), Source::Line(id, 0), false) =
        (scene.debugger.open_findings(), row.source, row.mark.is_old())
    else {
        return Default::default();
    };
    let label = findings.label_of(id);
    let (sign, role) = match label {
        Some((_, true)) => ("✗", Role::Error),
        Some((_, false)) => ("•", Role::Warning),
        None if findings.blames(id) => ("✗", Role::Error),
        None => return Default::default(),
    };
    let text = label.map(|(text, _)| one_line(text)).filter(|text| !text.is_empty());
    (scene.theme.span(role, sign), text.map(|text| scene.theme.span(role, format!("  ◂ {text}"))))
}

/// The function and block of the cursor, whose own lines may be out of view.
fn whereabouts(scene: Scene) -> String {
    let Scene { debugger, trace, .. } = scene;
    let above = debugger.listing.rows.iter().take(debugger.viewport.cursor + 1).rev();
    let mut holders = above.filter_map(Row::entity);
    let holder = holders.find(|&id| matches!(trace.kind(id), Kind::Block | Kind::Function));
    let Some((id, function)) = holder.and_then(|id| Some((id, trace.function_of(id)?))) else {
        return "Module".to_owned();
    };
    let name = scene.function_name(function);
    if id == function {
        return name;
    }
    let block = trace.at(debugger.listing.after).name(id);
    format!("{name} › {}", readable(block, crate::ir::name::demangle_embedded))
}

fn out_of_view(scene: Scene) -> String {
    let (rows, viewport) = (&scene.debugger.listing.rows, &scene.debugger.viewport);
    let end = viewport.shown.last().map_or(rows.len(), |last| last + 1);
    let changed = |rows: &[Row]| rows.iter().filter(|row| row.mark.is_change()).count();
    match (changed(&rows[..viewport.top.min(end)]), changed(&rows[end..])) {
        (0, 0) if rows.is_empty() => String::new(),
        (0, 0) => format!("{}/{}", viewport.cursor + 1, rows.len()),
        (above, 0) => format!("↑{above} changed"),
        (0, below) => format!("↓{below} changed"),
        (above, below) => format!("↑{above} ↓{below} changed"),
    }
}
