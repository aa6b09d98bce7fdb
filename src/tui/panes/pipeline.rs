//! The pass runs, each with its count of rewrites.

use ratatui::layout::Rect;
use ratatui::style::Modifier;
use ratatui::text::Span;

use super::DrawContext;
use crate::trace::{Numbered, Stage};
use crate::tui::canvas::Canvas;
use crate::tui::layout::{Pane, below, indented};
use crate::view::hints;
use crate::view::keys::{Action, key_for};
use crate::view::names::pass_name;
use crate::view::theme::Role;

pub fn draw(context: DrawContext, canvas: &mut Canvas) {
    let DrawContext { debugger, trace, theme } = context;
    let route = context.route();
    let area = debugger.frame.areas.inside(Pane::Pipeline);
    if area.is_empty() {
        return;
    }
    let hidden = route.track.runs.len() - route.runs().len();
    let note = format!("{hidden} hidden");
    context.heading(canvas, Pane::Pipeline, "Passes", if hidden > 0 { &note } else { "" });
    let list = Rect { width: area.width - 1, ..area };
    for edge in indented(area, list.width).rows() {
        canvas.line(edge, theme.span(Role::Rule, "│"));
    }

    let current = debugger.navigator.place().run(trace);
    let runs = (debugger.frame.pipeline_top..).map_while(|position| route.runs().get(position));
    for (row, index) in list.rows().zip(runs) {
        let run = &trace.runs()[index];
        let (count, missed) = (route.rewrites_in(index).len(), route.missed_in(index));
        let is_current = current == Some(index);
        if is_current {
            canvas.fill(row, Role::Selection);
        }
        let mut left = vec![
            theme.span(Role::Accent, if is_current { "▸" } else { " " }),
            theme.span(
                if count > 0 { Role::Text } else { Role::Dim },
                pass_name(trace.text(run.pass)),
            ),
        ];
        if let Some(function) = run.function.filter(|_| debugger.navigator.follows_all()) {
            left.push(theme.span(Role::Dim, format!(" {}", context.function_name(function))));
        }
        let undone = debugger.navigator.undone(run.rewrites.clone()).count();
        // The name is never cut for the word, which displaces the count only if it is true of all.
        let used: usize = left.iter().take(2).map(Span::width).sum();
        let has_room = used + format!(" undone {count}!").len() <= usize::from(row.width);
        let (word, number) = match undone {
            _ if count == 0 => ("", String::new()),
            1.. if has_room => (" undone", format!(" {count}")),
            _ if undone >= count && used + " undone!".len() <= usize::from(row.width) => {
                (" undone", String::new())
            }
            _ => ("", format!(" {count}")),
        };
        let right = vec![
            theme.span(Role::Dim, word),
            theme.span(Role::Constant, number),
            theme.span(Role::Warning, if missed > 0 { "!" } else { " " }),
        ];
        canvas.ends(row, left, right);
        // A rule would take a row, and each row is a run.
        let stage =
            |run| (trace.section_of_run(run).index, trace.runs()[run].stage == Stage::Machine);
        if route.runs().first_from(index.next()).is_some_and(|next| stage(next) != stage(index)) {
            canvas.buffer.set_style(row, Modifier::UNDERLINED);
        }
    }
    if hints::are_shown() && hidden > 0 && route.runs().len() < usize::from(list.height) {
        let hint = format!(" {} lists every run", key_for(Action::QuietRuns));
        canvas.line(below(list, list.height - 1), theme.span(Role::Dim, hint));
    }
}
