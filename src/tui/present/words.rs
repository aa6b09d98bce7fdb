//! What the stage says above the IR.

use ratatui::text::{Line, Span};

use crate::passes::OWN_PASS;
use crate::text::{clipped, counted, one_line};
use crate::tui::debugger::Debugger;
use crate::tui::panes::{DrawContext, styled};
use crate::tui::wrap::{wrap, wrap_prose};
use crate::verifier::Finding;
use crate::view::names::pass_name;
use crate::view::place::Place;
use crate::view::slide::{Slide, results};
use crate::view::story::headline;
use crate::view::theme::Role;

/// The columns for the bar beside the headline.
const MARGIN: usize = 2;
/// Longer lines of prose are hard to follow.
const LONGEST_LINE: usize = 110;

type Paragraph = Vec<Span<'static>>;

/// The pass and what it runs on, for the title line.
pub fn whereabouts(context: DrawContext) -> String {
    let DrawContext { debugger, trace, .. } = context;
    let place = debugger.navigator.shown(trace);
    let Some(run) = place.run(trace).map(|run| &trace.runs()[run]) else {
        let fault = debugger.open_findings().and_then(|findings| findings.current().entity);
        let function = fault.and_then(|id| trace.function_of(id));
        let track = &debugger.navigator.index().tracks[debugger.navigator.track()];
        let is_all = debugger.navigator.follows_all();
        return match function.filter(|_| is_all) {
            Some(function) => context.function_name(function),
            None => one_line(if is_all { &trace.header().input } else { track.label() }),
        };
    };
    let pass = one_line(pass_name(trace.text(run.pass)));
    let own = if pass == OWN_PASS { " (irstep's own)" } else { "" };
    let function = place.innermost(trace).map_or(run.function, |rewrite| rewrite.function);
    let unit = function.map(|function| format!(" on {}", context.function_name(function)));
    format!("{pass}{own}{}", unit.unwrap_or_default())
}

pub struct Words {
    pub lines: Vec<Line<'static>>,
    /// Only the title and the caption.
    pub brief: Vec<Line<'static>>,
    pub is_cut: bool,
}

/// At most `height` lines. The speaker's words come first, and what has no room is left out.
pub fn words(
    context: DrawContext,
    slide: Option<&Slide>,
    finding: Option<&Finding>,
    width: usize,
    height: usize,
) -> Words {
    let theme = context.theme;
    let width = width.saturating_sub(MARGIN).min(LONGEST_LINE);
    let (role, caption) = match finding {
        Some(finding) => (Role::Error, one_line(&finding.explanation.title)),
        None => (Role::Strong, headline(context.trace, &context.debugger.navigator)),
    };
    let title = slide.map(|slide| one_line(&slide.title)).filter(|title| !title.is_empty());
    let note = slide.map_or("", |slide| slide.note.trim());
    let large = match &title {
        Some(title) => theme.span(Role::Strong, title),
        None => theme.span(role, &caption),
    };
    let beside = |margin: Span<'static>, line: Line<'static>| -> Line<'static> {
        [margin].into_iter().chain(line.spans).collect()
    };
    let small = |paragraph: Paragraph| -> Vec<Line<'static>> {
        without_widow(&paragraph, width).into_iter().map(|line| beside("  ".into(), line)).collect()
    };
    let barred = |line| beside(theme.span(Role::Accent, "▌ "), line);
    let mut lines: Vec<Line> = wrap(&[large], width, 0).into_iter().map(barred).collect();
    let mut brief = lines.clone();
    lines.extend(note.lines().flat_map(|line| small(vec![theme.span(Role::Text, one_line(line))])));
    let mut is_cut = lines.len() > height;
    if is_cut {
        lines.truncate(height);
        lines.last_mut().into_iter().for_each(|last| last.push_span(theme.span(Role::Dim, "…")));
    }
    let is_edge = matches!(context.debugger.navigator.place(), Place::Input | Place::Result);
    let mut paragraphs = Vec::new();
    if title.is_some() && (finding.is_some() || !is_edge) {
        let role = if finding.is_some() { Role::Error } else { Role::Accent };
        paragraphs.push(vec![theme.span(role, caption)]);
        brief.extend(small(paragraphs[0].clone()));
    }
    let Debugger { runner, verdicts, .. } = context.debugger;
    // A slide says only what its speaker chose.
    let wrong = verdicts.current().filter(|it| slide.is_none() && it.counterexample().is_some());
    let values = runner.values().filter(|_| !runner.is_working());
    for pieces in results(verdicts.of_slide().or(wrong), values) {
        paragraphs.push(pieces.into_iter().map(|(role, text)| theme.span(role, text)).collect());
    }
    match finding {
        Some(finding) => paragraphs.extend(explanation(context, finding)),
        None if is_edge && slide.is_some() => {}
        None if is_edge => paragraphs.extend(summary(context)),
        None => paragraphs.extend(reasons(context, note.is_empty())),
    }
    for paragraph in paragraphs.into_iter().map(small) {
        if lines.len() + paragraph.len() > height {
            is_cut = true;
            break;
        }
        lines.extend(paragraph);
    }
    // The facts that the step needs get what room is left, and are never a reason to cut.
    let needs = slide.and_then(|slide| slide.reasons.as_ref()).into_iter().flat_map(|it| &it.needs);
    let facts = Vec::from_iter(needs.map(|need| format!("`{}`", need.fact)));
    if !facts.is_empty() && !is_cut {
        let text = clipped(&one_line(&facts.join(", ")), width.saturating_sub(6));
        let line = small(vec![theme.span(Role::Accent, "needs "), theme.span(Role::Text, text)]);
        lines.extend(line.into_iter().take(height.saturating_sub(lines.len())));
    }
    brief.truncate(lines.len());
    Words { lines, brief, is_cut }
}

/// Owns up to the changes that a slide passes over by naming its lines.
pub fn left_out(context: DrawContext, picked: &[bool]) -> Option<Line<'static>> {
    let rows = context.debugger.ir.listing.rows.iter().zip(picked);
    let changed: Vec<bool> = rows.filter(|(row, _)| row.mark.is_change()).map(|it| *it.1).collect();
    let shown = changed.iter().filter(|&&is_picked| is_picked).count();
    let text = format!("  {shown} of {}", counted(changed.len(), "changed line"));
    (shown < changed.len()).then(|| context.theme.span(Role::Dim, text).into())
}

/// Wraps a little earlier where that keeps a word or two from standing alone on the last line.
fn without_widow(paragraph: &[Span<'static>], width: usize) -> Vec<Line<'static>> {
    let full = wrap_prose(paragraph, width);
    let is_even = |lines: &Vec<Line>| {
        lines.len() == 1 || lines.last().is_some_and(|last| last.width() >= width / 4)
    };
    let narrower = (width * 3 / 4..=width).rev().map(|width| wrap_prose(paragraph, width));
    narrower.take_while(|lines| lines.len() == full.len()).find(is_even).unwrap_or(full)
}

/// Counts what lies above and below a window, if anything does.
pub fn more(above: usize, below: usize) -> Option<String> {
    match (above, below) {
        (0, 0) => None,
        (above, 0) => Some(format!("↑ {above} more")),
        (0, below) => Some(format!("↓ {below} more")),
        (above, below) => Some(format!("↑ {above} ↓ {below} more")),
    }
}

fn explanation(context: DrawContext, finding: &Finding) -> Vec<Paragraph> {
    let DrawContext { debugger, theme, .. } = context;
    let named = |name: &str, text: &str| {
        let spans = vec![theme.span(Role::Accent, name), theme.span(Role::Text, one_line(text))];
        (!text.is_empty()).then_some(spans)
    };
    let first = debugger.open_findings().filter(|findings| findings.selected == 0);
    let cause = first.and_then(|findings| findings.report.breaker()).and_then(|culprit| {
        let name = if culprit.is_direct { "cause: " } else { "likely cause (inferred): " };
        named(name, &headline(context.trace, &context.debugger.navigator))
    });
    let evidence = finding.gist_and_details().0.iter().map(|row| styled(row, theme).spans);
    cause.into_iter().chain(evidence).chain(named("help: ", &finding.explanation.help)).collect()
}

/// For the input and the result.
fn summary(context: DrawContext) -> Vec<Paragraph> {
    let DrawContext { debugger, trace, theme } = context;
    let route = debugger.navigator.route(trace);
    let (rewrites, track) = (counted(route.rewrites().len(), "rewrite"), route.track.label());
    let so_far = if debugger.navigator.progress().is_some() { " so far" } else { "" };
    let count = theme.span(Role::Dim, format!("{rewrites}{so_far} in {}", clipped(track, 40)));
    let notices = debugger.notices(trace).into_iter().map(|it| theme.span(it.role, it.text));
    notices.chain([count]).map(|span| vec![span]).collect()
}

/// Why a rewrite was made, and by what. That it was inferred is said even beside a speaker's note.
fn reasons(context: DrawContext, with_author: bool) -> Vec<Paragraph> {
    let DrawContext { debugger, trace, theme } = context;
    let place = debugger.navigator.shown(trace);
    let Some((rewrite, lead)) = place.innermost(trace).zip(place.lead(trace)) else {
        return Vec::new();
    };
    let why = trace
        .why(rewrite)
        .map(|why| vec![theme.span(Role::Accent, "why: "), theme.span(Role::Text, one_line(why))]);
    let change = &trace.changes()[lead];
    let author = change.stack().and_then(|stack| trace.stack_author(stack));
    let author = one_line(author.unwrap_or(trace.pass(rewrite)));
    let byline = vec![
        theme.span(Role::Dim, format!("step {} · by {author}", place.step(trace))),
        theme.span(Role::Warning, if change.observed { "" } else { " · inferred" }),
    ];
    why.into_iter().chain((with_author || !change.observed).then_some(byline)).collect()
}
