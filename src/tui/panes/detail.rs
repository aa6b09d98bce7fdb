//! The detail pane: the story of the place, and the stack of the code that made it.

use ratatui::layout::{Margin, Rect};
use ratatui::text::Line;

use super::{DrawContext, finding, run};
use crate::query::author_url;
use crate::samples::Sample;
use crate::text::{clipped, counted};
use crate::tui::canvas::Canvas;
use crate::tui::layout::{Pane, indented};
use crate::tui::sample_picker::notes;
use crate::tui::what_if;
use crate::tui::wrap::wrap;
use crate::view::hints::aside;
use crate::view::keys::{Action, key_for};
use crate::view::names::pass_name;
use crate::view::needs;
use crate::view::place::Place;
use crate::view::story::{self, Paragraph};
use crate::view::theme::Role;

pub fn draw(context: DrawContext, canvas: &mut Canvas) {
    let top = context.debugger.frame.detail_top;
    let columns = columns(context);
    let is_cut = columns.iter().any(|(area, lines)| lines.len() > top + usize::from(area.height));
    let title = match context.place() {
        Place::Input if sample(context).is_some() => "What to watch",
        Place::Input => "Input",
        Place::Rewrite(_) => "Rewrite",
        Place::Part(..) => "Part",
        Place::Change(..) => "Change",
        Place::Run(_) => "Pass run",
        Place::Result => "Result",
    };
    let title = (context.debugger.open_findings().map(finding::title))
        .or_else(|| {
            Some(
                what_if::report(
                    context,
                    context.debugger.frame.areas.of(Pane::Detail).width.into(),
                )?
                .0,
            )
        })
        .unwrap_or(title.to_owned());
    context.heading(canvas, Pane::Detail, &title, &note(context, is_cut));
    for (area, lines) in columns {
        canvas.lines(area, lines.into_iter().skip(top));
    }
}

/// How many lines there are to scroll through.
pub fn length(context: DrawContext) -> usize {
    columns(context).iter().map(|(_, lines)| lines.len()).max().unwrap_or(0)
}

/// How many lines the open finding or parting takes, with the start of its step's story.
pub fn finding_length(context: DrawContext, screen: Rect) -> Option<usize> {
    let width = screen.width.saturating_sub(2).into();
    let Some(findings) = context.debugger.open_findings() else {
        let lines = what_if::report(context, width)?.1.len() + 3;
        let is_focused = context.debugger.frame.focus == Pane::Detail;
        return Some(if is_focused { lines } else { lines.min(usize::from(screen.height) / 3) });
    };
    let story = if findings.is_of_input { 0 } else { 3 };
    Some(finding::lines(context, findings, width).len() + story)
}

/// The same for a sample's notes, with the first two lines of the story.
pub fn notes_length(context: DrawContext, width: u16) -> Option<usize> {
    Some(notes(sample(context)?, context.theme, width.saturating_sub(2)).len() + 2)
}

/// The sample whose notes belong here.
fn sample(context: DrawContext) -> Option<&'static Sample> {
    Sample::shown_by(context.trace).filter(|_| context.place() == Place::Input)
}

fn note(context: DrawContext, is_cut: bool) -> String {
    let debugger = context.debugger;
    if let Some(progress) = debugger.navigator.progress() {
        let seconds = progress.running_for.as_secs();
        let slow = if seconds > 0 { format!(" for {seconds} s") } else { String::new() };
        let (runs, pass) = (counted(progress.runs, "run"), clipped(pass_name(&progress.pass), 20));
        let (done, all) = (progress.functions_done, progress.functions);
        // No function counts as done during a pipeline's first, long sweep.
        let functions = if done > 0 { format!("{done}/{all} functions, ") } else { String::new() };
        return format!("recording: {functions}{runs}, {pass}{slow}");
    }
    let notes = [
        debugger
            .navigator
            .show
            .noise
            .then(|| format!("noise shown{}", aside(key_for(Action::Noise)))),
        (!debugger.navigator.show.metadata)
            .then(|| format!("metadata hidden{}", aside(key_for(Action::Metadata)))),
        is_cut.then(|| match debugger.frame.focus {
            Pane::Detail => "↓ more".to_owned(),
            _ => format!("↓ more{}", aside(key_for(Action::NextPane))),
        }),
    ];
    notes.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

fn columns(context: DrawContext) -> Vec<(Rect, Vec<Line<'static>>)> {
    let area = context.debugger.frame.areas.inside(Pane::Detail).inner(Margin::new(1, 0));
    if let Some(sample) = sample(context) {
        let story = story_columns(context, area).into_iter().flat_map(|(_, lines)| lines);
        return vec![(
            area,
            notes(sample, context.theme, area.width).into_iter().chain(story).collect(),
        )];
    }
    let findings = context.debugger.open_findings();
    let lines = (findings.map(|findings| finding::lines(context, findings, area.width.into())))
        .or_else(|| Some(what_if::report(context, area.width.into())?.1));
    let Some(mut lines) = lines else { return story_columns(context, area) };
    if findings.is_none_or(|findings| !findings.is_of_input) {
        lines.extend(story_columns(context, area).into_iter().flat_map(|(_, lines)| lines));
    }
    vec![(area, lines)]
}

/// The stack stands beside the story where there is room, and below it elsewhere.
fn story_columns(context: DrawContext, area: Rect) -> Vec<(Rect, Vec<Line<'static>>)> {
    let frames = frames(context);
    let is_beside = area.width >= 110 && !frames.is_empty();
    let width = if is_beside { area.width * 3 / 5 } else { area.width };
    let DrawContext { debugger, trace, theme } = context;
    let styled = |paragraph: Paragraph| -> Vec<_> {
        paragraph.into_iter().map(|(role, text)| theme.span(role, text)).collect()
    };
    let mut paragraphs = story::tell(trace, &debugger.navigator, debugger.ir.picked_line());
    if let Some((step, reasons)) = debugger.needs.current() {
        // A reason follows the caption and its author. That there is none can wait.
        let at = if reasons.needs.is_empty() { paragraphs.len() } else { paragraphs.len().min(2) };
        paragraphs.splice(at..at, needs::paragraphs(trace, step, reasons));
    }
    run::add_to(&mut paragraphs, context);
    // Not every terminal knows links, so a reader who comes here gets the address too.
    let lead = context.place().lead(trace).filter(|_| debugger.frame.focus == Pane::Detail);
    let url = lead.and_then(|lead| author_url(trace, lead));
    paragraphs.extend(url.map(|url| story::paragraph(&[(Role::Dim, &url)])));
    let paragraphs = paragraphs.into_iter().map(styled);
    let mut story: Vec<Line> = paragraphs.flat_map(|spans| wrap(&spans, width.into(), 2)).collect();
    let span = |role, text: String| context.theme.span(role, text);
    let role = |is_author| if is_author { Role::Global } else { Role::Dim };
    if is_beside {
        let stack = frames.iter().enumerate().map(|(depth, &(name, is_author))| {
            let label = if depth == 0 { "stack" } else { "" };
            let pointer = if is_author { '▸' } else { ' ' };
            Line::from(vec![
                span(Role::Dim, format!("{label:<5} ")),
                span(role(is_author), format!("{pointer} {name}")),
            ])
        });
        return vec![(Rect { width, ..area }, story), (indented(area, width + 2), stack.collect())];
    }
    let stack = frames.iter().enumerate().flat_map(|(depth, &(name, is_author))| {
        let lead = if depth == 0 { "stack " } else { " ‹ " };
        [span(Role::Dim, lead.to_owned()), span(role(is_author), name.to_owned())]
    });
    if !frames.is_empty() {
        story.extend(wrap(&stack.collect::<Vec<_>>(), width.into(), 2));
    }
    vec![(area, story)]
}

/// The functions on the stack, innermost first, each with whether it is the author.
fn frames(context: DrawContext<'_>) -> Vec<(&str, bool)> {
    let trace = context.trace;
    let lead = context.place().lead(trace);
    let Some(stack) = lead.and_then(|change| trace.changes()[change].stack()) else {
        return Vec::new();
    };
    let author = trace.stack_author(stack);
    trace.frames(stack).map(|name| (name, Some(name) == author)).collect()
}
