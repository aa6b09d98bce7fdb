//! The IR, with the current rewrite in place.

use ratatui::text::Span;

use super::{DrawContext, margin, margin_width};
use crate::query::lineage::{Origin, birth, death, last_change};
use crate::text::{clipped, one_line};
use crate::trace::{Kind, Trace};
use crate::tui::canvas::Canvas;
use crate::tui::debugger::Debugger;
use crate::tui::follow_value::Blame;
use crate::tui::layout::{Pane, indented};
use crate::view::hints::hint;
use crate::view::keys::{Action, key_for};
use crate::view::listing::{Mark, Row, Source};
use crate::view::names::{pass_name, readable};
use crate::view::place::Place;
use crate::view::theme::Role;

/// The columns for the cursor and the mark.
const SIGNS: u16 = 3;

/// The columns to the left of the text.
pub fn gutter(debugger: &Debugger, trace: &Trace) -> u16 {
    let (number, pass) = blame_columns(debugger, trace);
    let blame = if debugger.trail.blame.is_some() { number + pass + 3 } else { 0 };
    SIGNS + (blame + margin_width(debugger, debugger.frame.areas.of(Pane::Ir).width)) as u16
}

/// The widths of a step's number and of its pass.
fn blame_columns(debugger: &Debugger, trace: &Trace) -> (usize, usize) {
    let pass = (debugger.frame.areas.of(Pane::Ir).width / 6).clamp(6, 20);
    (trace.rewrites().len().max(1).ilog10() as usize + 1, pass.into())
}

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

/// The background of a changed line.
pub fn wash(mark: Mark) -> Option<Role> {
    match mark {
        Mark::Added => Some(Role::Added),
        Mark::Removed => Some(Role::Removed),
        Mark::MovedFrom | Mark::MovedTo => Some(Role::Moved),
        Mark::Same | Mark::Rewired => None,
    }
}

pub fn draw(context: DrawContext, canvas: &mut Canvas) {
    let DrawContext { debugger, trace, theme } = context;
    let area = debugger.frame.areas.inside(Pane::Ir);
    if area.is_empty() {
        return;
    }
    let (rows, viewport) = (&debugger.ir.listing.rows, &debugger.ir.viewport);
    let title = clipped(&whereabouts(context), usize::from(area.width) * 3 / 5);
    let mut note = Vec::from_iter(following(context).into_iter().chain([out_of_view(context)]));
    note.retain(|text| !text.is_empty());
    context.heading(canvas, Pane::Ir, &title, &note.join(" · "));
    if rows.is_empty() {
        let when = if context.place() == Place::Input { "in the input" } else { "at this point" };
        let text = match context.route().track.functions.first() {
            Some(&function) => format!("{} does not exist {when}", context.function_name(function)),
            None => format!("nothing to list {when}"),
        };
        let advice = hint(format_args!("{} picks another function", key_for(Action::PickFunction)));
        let lines = [text, advice].map(|text| theme.span(Role::Dim, text).into());
        canvas.lines(indented(area, SIGNS), lines);
    }

    let code = debugger.ir_lines(trace, theme);
    let gutter = gutter(debugger, trace);
    let mut areas = area.rows();
    for (index, row) in rows.iter().enumerate().skip(viewport.top) {
        let has_cursor = index == viewport.cursor;
        let (sign, sign_role) = mark_sign(row.mark);
        let wash = wash(row.mark).unwrap_or(if has_cursor { Role::Cursor } else { Role::Text });
        let mut lines = code.lines(row, has_cursor);
        let (fault, label) = annotation(context, row);
        if let Some(last) = lines.last_mut() {
            last.extend(label);
        }
        for (part, line) in lines.into_iter().enumerate() {
            let Some(area) = areas.next() else { return };
            canvas.fill(area, wash);
            let cursor =
                theme.span(Role::Accent, if has_cursor { "▌" } else { pointer(context, row) });
            let mut signs = vec![cursor];
            signs.extend(blame(context, Some(row).filter(|_| part == 0)));
            signs.extend(margin(context, row, part == 0, area.width));
            signs.extend([theme.span(sign_role, sign), fault.clone()]);
            canvas.line(area, signs);
            canvas.line(indented(area, gutter), line);
        }
    }
}

/// The sign of a line that a key has singled out.
fn pointer(context: DrawContext, row: &Row) -> &'static str {
    let Debugger { side, trail, .. } = context.debugger;
    match row.entity() {
        Some(id) if side.marked == Some(id) => "*",
        Some(id) if trail.uses.as_ref().is_some_and(|(_, users)| users.contains(&id)) => "→",
        Some(id) if trail.followed.is_some_and(|followed| followed.bearer == id) => "»",
        _ => " ",
    }
}

/// The step and the pass behind `row`, if blame is shown.
fn blame(context: DrawContext, row: Option<&Row>) -> Vec<Span<'static>> {
    let DrawContext { debugger, trace, theme } = context;
    let Some(blame) = debugger.trail.blame else { return Vec::new() };
    let listing = &debugger.ir.listing;
    let change = row.and_then(|row| match (row.source, blame) {
        (Source::Line(id, 0), Blame::Birth) => birth(trace, id),
        (Source::Line(id, 0), Blame::LastChange) => {
            last_change(trace, id, if row.mark.is_old() { listing.before } else { listing.after })
        }
        _ => None,
    });
    let (step, pass, role) = match change.map(|change| Origin::of(trace, change)) {
        Some(Origin::Step(step)) => {
            (step.to_string(), pass_name(trace.pass(&trace.rewrites()[step])), Role::Accent)
        }
        Some(Origin::Input) => (String::new(), "input", Role::Dim),
        Some(Origin::Unrecorded) => (String::new(), "unrecorded", Role::Dim),
        None => (String::new(), "", Role::Dim),
    };
    let (number, name) = blame_columns(debugger, trace);
    vec![
        theme.span(Role::Dim, format!("{step:>number$} ")),
        theme.span(role, format!("{:<name$}", clipped(&one_line(pass), name))),
        theme.span(Role::Rule, " │"),
    ]
}

/// What has become of the followed value here.
fn following(context: DrawContext) -> Option<String> {
    let DrawContext { debugger, trace, .. } = context;
    let bearer = debugger.trail.followed?.bearer;
    let now = debugger.ir.listing.after.next_change();
    let state = match (birth(trace, bearer), death(trace, bearer)) {
        (Some(born), _) if born >= now => ", not yet made",
        (_, Some(died)) if died < now => ", erased",
        _ => "",
    };
    Some(format!("following {}{state}", clipped(&debugger.ir.describe(trace, bearer), 20)))
}

/// The sign for a line that the verifier names, and what the open finding says of it.
pub fn annotation(context: DrawContext, row: &Row) -> (Span<'static>, Option<Span<'static>>) {
    let (Some(findings), Source::Line(id, 0), false) =
        (context.debugger.open_findings(), row.source, row.mark.is_old())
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
    (
        context.theme.span(role, sign),
        text.map(|text| context.theme.span(role, format!("  ◂ {text}"))),
    )
}

/// The function and block of the cursor, whose own lines may be out of view.
fn whereabouts(context: DrawContext) -> String {
    let DrawContext { debugger, trace, .. } = context;
    let above = debugger.ir.listing.rows.iter().take(debugger.ir.viewport.cursor + 1).rev();
    let mut holders = above.filter_map(Row::entity);
    let holder = holders.find(|&id| matches!(trace.kind(id), Kind::Block | Kind::Function));
    let Some((id, function)) = holder.and_then(|id| Some((id, trace.function_of(id)?))) else {
        return "Module".to_owned();
    };
    let name = context.function_name(function);
    if id == function {
        return name;
    }
    let block = trace.at(debugger.ir.listing.after).name(id);
    format!("{name} › {}", readable(block, crate::ir::name::demangle_embedded))
}

fn out_of_view(context: DrawContext) -> String {
    let (rows, viewport) = (&context.debugger.ir.listing.rows, &context.debugger.ir.viewport);
    match viewport.hidden_changes(&context.debugger.ir.listing).into() {
        (0, 0) => match viewport.shown.last().map_or(0, |last| rows.len().saturating_sub(last + 1))
        {
            0 => String::new(),
            below => format!("↓{below} more"),
        },
        (above, 0) => format!("↑{above} changed"),
        (0, below) => format!("↓{below} changed"),
        (above, below) => format!("↑{above} ↓{below} changed"),
    }
}
