//! Draws findings as rustc draws its errors.

use std::collections::BTreeMap;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::ir::name::demangle_embedded;
use crate::query::caption::caption;
use crate::text::{Ink, Picture, counted, plain_lines};
use crate::trace::Trace;
use crate::verifier::{Document, Finding, Report, WIDTH};

/// Beyond this many findings with one cause, the rest are only counted.
const MOST_MERGED: usize = 6;

pub fn render(report: &Report, trace: &Trace, renderer: &Renderer) -> String {
    let level = if report.is_of_warnings { Level::WARNING } else { Level::ERROR };
    let draw = |findings: &Vec<&Finding>| {
        group(level.clone(), &report.document, findings, findings[0].rule.map(|rule| rule.code))
    };
    let mut groups: Vec<Group> = report.causes().iter().map(draw).collect();
    let note = |text: String| Group::with_title(Level::NOTE.primary_title(plain(&text)));
    if let Some(culprit) = report.breaker() {
        let rewrite = &trace.rewrites()[culprit.step];
        let (pass, step) = (trace.pass(rewrite), culprit.step);
        let how = if culprit.is_direct { "left it so" } else { "is the likely cause (inferred)" };
        let author = trace.author(rewrite).map(|author| format!(" [{author}]")).unwrap_or_default();
        let blame = note(format!("the input is valid; {pass} broke it, and its step {step} {how}"));
        groups.push(
            blame.element(
                Level::NOTE.no_name().message(plain(&(caption(trace, rewrite) + &author))),
            ),
        );
    }
    if report.is_cut_short {
        groups.push(note(
            "LLVM's verifier crashed while printing this module, so it may have had more to say"
                .to_owned(),
        ));
    }
    groups.into_iter().map(|group| renderer.render(&[group]) + "\n").collect::<Vec<_>>().join("\n")
}

fn plain(text: &str) -> String {
    plain_lines(text).into_owned()
}

fn wrapped(text: &str) -> String {
    let mut picture = Picture::default();
    picture.say(None, Ink::Plain, 0, WIDTH, text);
    plain(picture.to_string().trim_end())
}

pub fn group<'a>(
    level: Level<'a>,
    document: &'a Document,
    findings: &[&Finding],
    code: Option<&'a str>,
) -> Group<'a> {
    let Finding { rule, explanation, function, block, .. } = findings[0];
    let mut title = level.primary_title(plain(&explanation.title));
    if let Some(code) = code {
        title = title.id(code);
    }
    let mut labels: Vec<(&Range<usize>, &str, bool)> = Vec::new();
    for finding in findings.iter().take(MOST_MERGED) {
        for (index, (range, text)) in finding.explanation.labels.iter().enumerate() {
            if labels.iter().all(|(other, ..)| *other != range) {
                labels.push((range, text, index == 0));
            }
        }
    }
    labels.retain(|_| !document.text.is_empty());
    let mut group = Group::with_title(title).elements(snippet(document, &labels));
    let mut add = |name: Option<&'static str>, text: String| {
        let level = if name == Some("help") { Level::HELP } else { Level::NOTE };
        if !text.is_empty() {
            group = group.clone().element(level.with_name(name).message(text));
        }
    };
    let block = block
        .as_ref()
        .map(|block| format!(", block %{}", demangle_embedded(block)))
        .unwrap_or_default();
    add(
        Some("in"),
        function
            .as_ref()
            .map(|function| plain(&format!("@{}{block}", demangle_embedded(function))))
            .or_else(|| labels.is_empty().then(|| plain(&document.name)))
            .unwrap_or_default(),
    );
    add(None, plain(explanation.evidence.to_string().trim_end()));
    add(Some("rule"), wrapped(rule.map_or("", |rule| rule.text)));
    add(Some("help"), wrapped(&explanation.help));
    let mut messages = BTreeMap::<&str, usize>::new();
    findings.iter().for_each(|finding| *messages.entry(&finding.message).or_default() += 1);
    messages.retain(|message, times| {
        !message.is_empty() && (!explanation.title.ends_with(message) || *times > 1)
    });
    for (message, times) in messages {
        let times =
            if times > 1 { format!(" ({})", counted(times, "time")) } else { String::new() };
        add(Some(findings[0].speaker()), wrapped(&format!("{message}{times}")));
    }
    group
}

/// The renderer gets only the labelled lines, made harmless, with empty ones between to keep the count.
fn snippet<'a>(
    document: &'a Document,
    labels: &[(&Range<usize>, &str, bool)],
) -> Option<Snippet<'a, annotate_snippets::Annotation<'a>>> {
    let lines_of = |range: &Range<usize>| {
        document.line_of(range.start)..=document.line_of(range.end.max(range.start + 1) - 1)
    };
    let first = labels.iter().map(|(range, ..)| *lines_of(range).start()).min()?;
    let last = labels.iter().map(|(range, ..)| *lines_of(range).end()).max()?;
    let is_near = |line: usize| {
        labels.iter().any(|(range, ..)| {
            line + 2 >= *lines_of(range).start() && line <= lines_of(range).end() + 2
        })
    };
    let (mut source, mut starts) = (String::new(), Vec::new());
    for line in first..=last {
        starts.push(source.len());
        if is_near(line) {
            source += &plain_lines(&document.text[document.line_range(line)]);
        }
        source.push('\n');
    }
    let offset = |byte: usize, line: usize| {
        let whole = document.line_range(line);
        starts[line - first]
            + plain_lines(&document.text[whole.start..byte.clamp(whole.start, whole.end)]).len()
    };
    let annotations = labels.iter().map(|&(range, text, is_primary)| {
        let span = offset(range.start, *lines_of(range).start())
            ..offset(range.end, *lines_of(range).end());
        let kind = if is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
        kind.span(span).label(Some(plain(text)).filter(|text| !text.is_empty()))
    });
    let annotations: Vec<_> = annotations.collect();
    Some(
        Snippet::source(source)
            .path(plain(&document.name))
            .line_start(first)
            .annotations(annotations),
    )
}
