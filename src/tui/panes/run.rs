//! What the panes show of a run and of a verdict.

use ratatui::layout::Rect;
use ratatui::text::Span;

use super::DrawContext;
use crate::judge::{HOW_TO_GET_PROOFS, Verdict};
use crate::tui::debugger::Debugger;
use crate::tui::layout::Pane;
use crate::view::listing::Row;
use crate::view::run::Note;
use crate::view::story::{Paragraph, paragraph};
use crate::view::theme::Role;
use crate::view::verdict;

/// The columns that values take in a pane of `room`.
pub fn margin_width(debugger: &Debugger, room: u16) -> usize {
    debugger.runner.width(room).map_or(0, |width| width + Note::FRAME)
}

/// What stands beside one of the screen lines of `row`.
pub fn margin(context: DrawContext, row: &Row, is_first: bool, room: u16) -> Vec<Span<'static>> {
    let DrawContext { debugger: Debugger { runner, .. }, trace, theme } = context;
    let Some((values, width)) = runner.values().zip(runner.width(room)) else { return Vec::new() };
    let note = match values.note(trace, row) {
        None => return vec![" ".repeat(width + Note::FRAME).into()],
        Some(note) if is_first && !runner.is_working() => note,
        // The values of another place would pass for those of this one.
        Some(Note { has_run, .. }) => Note { has_run, ..Note::default() },
    };
    note.margin(width).into_iter().map(|(role, text)| theme.span(role, text)).collect()
}

/// The lines that the detail pane needs for a run or a counterexample. It is the same at each
/// step, which keeps the IR still.
pub fn length(DrawContext { debugger, .. }: DrawContext, screen: Rect) -> Option<usize> {
    let is_wrong = debugger.verdicts.current().is_some_and(|it| it.counterexample().is_some());
    let is_needed = is_wrong || debugger.runner.values().is_some();
    let share = if debugger.frame.focus == Pane::Detail { 2 } else { 4 };
    is_needed.then(|| usize::from(screen.height / share).max(6))
}

/// Adds the run and the verdict to the `story` of the place. Only what is urgent goes before its
/// second paragraph.
pub fn add_to(story: &mut Vec<Paragraph>, DrawContext { debugger, trace, .. }: DrawContext) {
    let Debugger { runner, verdicts, ir, .. } = debugger;
    let values = runner.values().filter(|_| !runner.is_working());
    let mut urgent = Vec::new();
    match verdicts.current() {
        Some(wrong @ Verdict::Wrong(found)) => {
            urgent.push(verdict::sentence(wrong));
            if values.is_none_or(|values| values.call.arguments != found.words.join(" ")) {
                urgent.extend(verdict::evidence(wrong, true));
            }
        }
        Some(other) => {
            story.push(verdict::sentence(other));
            if matches!(other, Verdict::Tested(_)) && verdicts.lacks_solver() {
                story.push(paragraph(&[(Role::Dim, HOW_TO_GET_PROOFS)]));
            }
        }
        None if verdicts.is_pending() => {
            let is_recording = debugger.navigator.progress().is_some();
            let text =
                if is_recording { "verdicts come when the recording ends" } else { "judging…" };
            story.push(paragraph(&[(Role::Dim, text)]));
        }
        None => {}
    }
    if let Some(values) = values {
        urgent.extend(values.outcome());
        let row = ir.listing.rows.get(ir.viewport.cursor);
        urgent.extend(row.and_then(|row| values.of_line(trace, row.entity()?, row.mark.is_old())));
        urgent.extend(values.course());
    } else if runner.is_working() {
        urgent.push(paragraph(&[(Role::Dim, "running…")]));
    }
    let at = story.len().min(1);
    story.splice(at..at, urgent);
}
