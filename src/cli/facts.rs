//! `irstep show --pane facts`: what LLVM's analyses know, as text or JSON.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use crate::ir::name::unquote;
use crate::query::Span;
use crate::rerun::facts::{Inquiry, Knowledge, Topic};
use crate::text::{counted, did_you_mean, one_line, plain_json, plain_lines};
use crate::trace::{Id, Kind, Rewrite, Trace, View};
use crate::view::panel::facts;

const WIDTH: usize = 100;
const MOST_LISTED: usize = 5;

#[derive(clap::Args)]
pub struct Lines {
    /// For the facts pane: a value such as `%sum`, or a piece of one line such as `store i32 0`
    #[arg(long, value_name = "LINE", requires = "pane")]
    pub value: Option<String>,
    /// For the facts pane: the access to compare others with, named in the same way
    #[arg(long, value_name = "LINE", requires = "pane")]
    pub mark: Option<String>,
}

/// `step` is the rewrite that led to `view`. Also says whether LLVM answered for any function.
pub fn text(
    view: View,
    step: Option<&Rewrite>,
    functions: &[Id],
    lines: &Lines,
    llvm: Option<&Path>,
    as_json: bool,
) -> Result<(String, bool)> {
    let (trace, span) = (view.trace, step.map_or(Span::from(view.moment), Span::from));
    let mut functions = functions.to_vec();
    functions.retain(|&function| view.children(function).next().is_some());
    let mut chosen = [None; 2];
    for (found, wanted) in chosen.iter_mut().zip([&lines.value, &lines.mark]) {
        let Some(wanted) = wanted else { continue };
        let (function, id) = find(trace, span, &functions, wanted)?;
        (*found, functions) = (Some(id), vec![function]);
    }
    let (mut sections, mut objects, mut is_answered) = (Vec::new(), Vec::new(), false);
    for &function in &functions {
        let topic = Topic::of(trace, span, function, chosen);
        ensure!(topic.marked == chosen[1], "--value and --mark are never in the module together");
        let knowledge = Inquiry::new(trace, topic).ask(llvm, &|| false);
        let knowledge = knowledge.unwrap_or(Knowledge::Awaited);
        is_answered |= matches!(knowledge, Knowledge::Known(_));
        let body = match &knowledge {
            _ if as_json => {
                objects.push(facts::json(view, topic, &knowledge, chosen[0]));
                continue;
            }
            Knowledge::Known(known) => {
                facts::listing(view, topic, known, chosen[0], WIDTH).to_string()
            }
            Knowledge::Missing(why) => format!("{why}\n"),
            Knowledge::Awaited => continue,
        };
        sections.push(format!("@{}\n{body}", trace.label(function)));
    }
    let text = match as_json {
        true => format!("{}\n", plain_json(&json!({ "functions": objects }).to_string())),
        false if functions.is_empty() => "No function has a body at this step.\n".to_owned(),
        false => plain_lines(&sections.join("\n")).into_owned(),
    };
    Ok((text, is_answered || functions.is_empty()))
}

/// The line and its function, as they are after the step or else before it.
fn find(trace: &Trace, span: Span, functions: &[Id], wanted: &str) -> Result<(Id, Id)> {
    let name = unquote(wanted.strip_prefix('%').unwrap_or(wanted));
    let lines = |moment| {
        let view = trace.at(moment);
        functions.iter().flat_map(move |&function| {
            let ids = view.arguments(function).chain(view.code(function));
            ids.map(move |id| (view, function, id))
        })
    };
    let is_named = |view: View, id| !name.is_empty() && unquote(view.name(id)) == name;
    // `%x` alone is a name, and never a piece of the lines that use it.
    let is_piece = !wanted.starts_with('%') || wanted.contains(' ');
    let has_piece = |view: View, id| {
        is_piece && trace.kind(id) == Kind::Instruction && view.line(id).contains(wanted)
    };
    for fits in [&is_named as &dyn Fn(View, Id) -> bool, &has_piece] {
        for moment in [span.after, span.before] {
            let found: Vec<_> = lines(moment).filter(|&(view, _, id)| fits(view, id)).collect();
            let listed = found.iter().take(MOST_LISTED).map(|&(view, function, id)| {
                one_line(&format!("@{}: {}", trace.label(function), view.line(id)))
            });
            match found[..] {
                [] => {}
                [(_, function, id)] => return Ok((function, id)),
                _ => bail!(
                    "`{wanted}` fits {}: give more of the line, or its --function\n{}",
                    counted(found.len(), "line"),
                    listed.collect::<Vec<_>>().join("\n")
                ),
            }
        }
    }
    let names: Vec<String> = lines(span.after).map(|(view, _, id)| view.reference(id)).collect();
    bail!("no line is `{wanted}` at this step{}", did_you_mean(wanted, &names))
}
