//! What a rewrite relied on, in words.

use super::story::{Paragraph, paragraph};
use super::theme::Role;
use crate::judge::needs::{Kind, Need, Reasons, Standing};
use crate::query::caption::{name, statement};
use crate::query::lineage::Origin;
use crate::trace::{Step, Trace};

/// Only `irstep why` lists more.
const MOST: usize = 6;

/// For a pane or a slide: a paragraph for each need, and one for what goes wrong without it.
pub fn paragraphs(trace: &Trace, step: Step, reasons: &Reasons) -> Vec<Paragraph> {
    let mut all = Vec::new();
    for need in reasons.needs.iter().take(MOST) {
        let links: String = links(trace, need).iter().map(|link| format!(" · {link}")).collect();
        let rule = need.in_source.as_ref().map(|rule| format!("; {rule}")).unwrap_or_default();
        all.push(paragraph(&[
            (Role::Accent, "needs "),
            (Role::Strong, &format!("`{}`", need.fact)),
            (Role::Text, &format!("{}: {}", carrier(trace, step, need), need.says)),
            (Role::Warning, &rule),
            (Role::Dim, &links),
        ]));
        all.push(paragraph(&[
            (Role::Dim, &format!("{}: ", without(need))),
            (Role::Text, &need.counterexample),
        ]));
    }
    if let left @ 1.. = reasons.needs.len().saturating_sub(MOST) {
        all.push(paragraph(&[(
            Role::Dim,
            &format!("and {left} more: `irstep why --at {step}` lists them"),
        )]));
    }
    if reasons.needs.is_empty() || reasons.standing != Standing::Proved {
        all.push(paragraph(&[(Role::Dim, &conclusion(reasons))]));
    }
    all
}

/// Names the line that has the fact, unless the sentence that follows does.
fn carrier(trace: &Trace, step: Step, need: &Need) -> String {
    let view = trace.at(trace.rewrites()[step].before);
    let is_named = need.kind == Kind::Branch
        || need.says.contains(&format!("`{}`", name(view, need.on)))
        || need.says.contains(&statement(view, need.on));
    if is_named { String::new() } else { format!(" on `{}`", statement(view, need.on)) }
}

/// Where it is in the source, and who established it.
pub fn links(trace: &Trace, need: &Need) -> Vec<String> {
    let since = match need.since {
        Origin::Input => "from the input".to_owned(),
        Origin::Step(step) => {
            format!(
                "since step {step} ({})",
                super::names::pass_name(trace.pass(&trace.rewrites()[step]))
            )
        }
        Origin::Unrecorded => "from a step that was not recorded".to_owned(),
    };
    need.location.iter().cloned().chain([since]).collect()
}

/// What goes before a counterexample.
pub fn without(need: &Need) -> &'static str {
    if need.is_confirmed { "without it" } else { "without it (not run)" }
}

/// Whether the needs are all there is.
pub fn conclusion(reasons: &Reasons) -> String {
    match (&reasons.standing, reasons.needs.is_empty()) {
        (Standing::Proved, true) => "needs nothing: it holds for all inputs".to_owned(),
        (Standing::Proved, false) => "with that it is proved".to_owned(),
        (Standing::Tested, true) => "needs nothing, by tests; there is no proof".to_owned(),
        (Standing::Tested, false) => "with that it passes tests; there is no proof".to_owned(),
        (Standing::Open(why), true) => format!("reason not found: {why}"),
        (Standing::Open(why), false) => format!("it may need more: {why}"),
    }
}
