//! One finding of the verifier's, as the detail pane tells it.

use ratatui::text::Line;

use super::DrawContext;
use super::side::styled;
use crate::query::caption::caption;
use crate::text::{clipped, one_line};
use crate::tui::ir_line::highlighted;
use crate::tui::wrap::wrap;
use crate::verifier::Finding;
use crate::view::findings::Findings;
use crate::view::names::pass_name;
use crate::view::theme::Role;

/// The columns before the text of a named paragraph.
const MARGIN: usize = 6;

pub fn title(findings: &Findings) -> String {
    let finding = findings.current();
    let mut title = format!("Finding {}/{}", findings.selected + 1, findings.count());
    title.extend(finding.rule.map(|rule| format!(" · {}", rule.code)));
    let line = findings.report.line(finding).filter(|_| findings.report.document.is_users_file);
    title.extend(line.map(|line| format!(" · line {line}")));
    title
}

pub fn lines(context: DrawContext, findings: &Findings, width: usize) -> Vec<Line<'static>> {
    let DrawContext { trace, theme, .. } = context;
    let Finding { explanation, rule, .. } = findings.current();
    let say = |name: &str, role: Role, text: &str| {
        let name = theme.span(Role::Dim, format!("{name:<0$} ", MARGIN - 1));
        let lines = wrap(&[name, theme.span(role, one_line(text))], width, MARGIN);
        lines.into_iter().filter(|_| !text.is_empty()).collect::<Vec<_>>()
    };
    let mut lines = wrap(&[theme.span(Role::Error, one_line(&explanation.title))], width, 2);
    if let Some(culprit) = findings.report.breaker().filter(|_| findings.selected == 0) {
        let rewrite = &trace.rewrites()[culprit.step];
        let how = if culprit.is_direct { "left it so" } else { "is the likely cause (inferred)" };
        let (pass, caption) = (pass_name(trace.pass(rewrite)), caption(trace, rewrite));
        lines.extend(say("cause", Role::Strong, &format!("this step of {pass} {how}: {caption}")));
    }
    lines.extend(unlisted(context, findings, width));
    let (gist, details) = findings.current().gist_and_details();
    lines.extend(gist.iter().map(|row| styled(row, theme)));
    lines.extend(say("help", Role::AddedMark, &explanation.help));
    lines.extend(details.iter().map(|row| styled(row, theme)));
    if let Some(rule) = rule {
        lines.extend(say("rule", Role::Text, rule.text));
        let mut seen = std::collections::HashSet::new();
        for finding in findings.merged().filter(|finding| seen.insert(&finding.message)) {
            lines.extend(say(finding.speaker(), Role::Dim, &finding.message));
        }
    }
    lines
}

/// The labelled lines that the IR pane does not list, such as metadata.
fn unlisted(context: DrawContext, findings: &Findings, width: usize) -> Vec<Line<'static>> {
    let (finding, document) = (findings.current(), &findings.report.document);
    let labels = finding.explanation.labels.iter().zip(&finding.labelled);
    let lines = labels.filter(|(_, entity)| entity.is_none()).flat_map(|((range, label), _)| {
        let text = &document.text[document.line_range(document.line_of(range.start))];
        let mut spans =
            highlighted(&one_line(&clipped(text.trim(), 2 * width)), context.theme).spans;
        if !label.is_empty() {
            spans.push(context.theme.span(Role::Warning, format!("  ◂ {}", one_line(label))));
        }
        wrap(&spans, width, MARGIN)
    });
    lines.collect()
}
