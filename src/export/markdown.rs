//! Slides as Markdown, for a review or a bug report.

use super::diff;
use super::quote::{block, code, prose};
use crate::passes::OWN_PASS;
use crate::query::author_url;
use crate::query::caption::caption;
use crate::query::{Span, fault};
use crate::text::counted;
use crate::trace::{Id, Options, PrintOptions, Rewrite, Status, Trace, flags};
use crate::view::listing::{Breaks, Listing, Mark, Request};
use crate::view::panel::{SourceLine, Subject};
use crate::view::reveal::{self, Reveal};
use crate::view::slide::Slide;
use crate::view::story::plain;

/// A diff of more changed lines is summed up, and then given in parts.
const LONGEST_DIFF: usize = 24;
const WIDEST_SOURCE: usize = 200;

pub struct Section<'a> {
    pub slide: &'a Slide,
    /// What to print of the input; `None` is all of it.
    pub functions: Option<Vec<Id>>,
    /// A finding or a lens, as the commands print it.
    pub printout: Option<String>,
}

pub fn document(trace: &Trace, title: &str, sections: &[Section], with_noise: bool) -> String {
    let mut paragraphs = vec![format!("# {}", prose(title))];
    paragraphs.extend(trace.sections().map(recording));
    for Section { slide, functions, printout } in sections {
        let rewrite = trace.rewrite_at(slide.step);
        let (place, body) = match (slide.finding, rewrite) {
            (Some(finding), _) => (format!("Finding {}", finding + 1), Vec::new()),
            (None, Some(rewrite)) if slide.is_whole_run => run(trace, slide, rewrite, with_noise),
            (None, Some(rewrite)) if !slide.is_result => step(trace, slide, rewrite, with_noise),
            (None, _) => edge(trace, slide, functions.as_deref()),
        };
        paragraphs.push(match slide.title.as_str() {
            "" => format!("## {place}"),
            title => format!("## {}\n\n{place}", prose(title)),
        });
        paragraphs.extend(slide.note.lines().map(prose).filter(|line| !line.is_empty()));
        paragraphs.extend(body);
        paragraphs.extend(slide.results(trace).iter().map(|it| prose(&plain(it))));
        let run = slide.values.as_ref().and_then(|values| values.printed(trace));
        paragraphs.extend(run.map(|text| block("text", &text)));
        paragraphs.extend(printout.as_ref().map(|text| block("text", text)));
    }
    paragraphs.join("\n\n") + "\n"
}

/// What a reader needs to repeat it.
fn recording(pipeline: crate::trace::Section) -> String {
    let header = pipeline.header();
    let options = Options {
        llvm_args: header.llvm_args.clone(),
        plugins: header.plugins.iter().map(Into::into).collect(),
        ..flags::recorded(header, Options::default())
    };
    let quoted = |(flag, value)| match value {
        Some(value) => code(&format!("{flag}={value}")),
        None => code(flag),
    };
    let options: Vec<String> = flags::of(&options).into_iter().map(quoted).collect();
    let mut facts = vec![
        format!("- Input: {}", code(&header.input)),
        format!("- LLVM: {}", code(header.llvm_version.as_str())),
        format!("- Pipeline: {}", code(header.pipeline_label())),
    ];
    facts.extend((!options.is_empty()).then(|| format!("- Options: {}", options.join(" "))));
    facts.extend(header.compiler.as_ref().map(|run| format!("- Stage: {}", run.stage_label())));
    let difference = pipeline.outcome().and_then(|outcome| outcome.difference.as_ref());
    facts.extend(difference.map(|text| format!("- Warning: {}", prose(text))));
    let steps = counted(pipeline.rewrites().len(), "step");
    facts.push(format!("- Recorded by irstep {}: {steps}", code(&header.irstep_version)));
    match pipeline.outcome() {
        None => facts.push("- The trace is cut off".to_owned()),
        Some(outcome) if outcome.status == Status::Finished => {}
        Some(outcome) => {
            facts.push(format!("- Outcome: {}", prose(&outcome.headline())));
            let has_words = !outcome.message.trim().is_empty();
            facts.extend(has_words.then(|| format!("\n{}", block("text", &outcome.message))));
            for (heading, lines) in fault::describe(pipeline) {
                facts.push(format!(
                    "\n{}:\n\n{}",
                    prose(&heading),
                    block("text", &lines.join("\n"))
                ));
            }
        }
    }
    facts.join("\n")
}

/// The input or the result.
fn edge(trace: &Trace, slide: &Slide, only: Option<&[Id]>) -> (String, Vec<String>) {
    let (place, moment) =
        if slide.is_result { ("The result", trace.end()) } else { ("The input", trace.start()) };
    let functions = only.unwrap_or_default().to_vec();
    let request = Request { before: moment, after: moment, functions, ..Request::default() };
    let listing = Listing::new(trace, &request, &mut Breaks::default());
    let text = match slide.named_rows(&listing, trace) {
        Some(named) => {
            let rows = listing.rows.iter().zip(named).filter(|(_, is_named)| *is_named);
            rows.map(|(row, _)| listing.text(trace, row.source, false) + "\n").collect()
        }
        None => trace.at(moment).print(PrintOptions { only, ..Default::default() }),
    };
    let source = source_line(trace, slide, &listing, Span::from(moment));
    (place.to_owned(), source.into_iter().chain([block("llvm", &text)]).collect())
}

fn source_line(trace: &Trace, slide: &Slide, listing: &Listing, span: Span) -> Option<String> {
    if !slide.with_source {
        return None;
    }
    let named = slide.row_of_cursor(listing, trace).and_then(|row| listing.rows[row].entity());
    let lead = span.lead.map(|lead| trace.changes()[lead].entity);
    let cursor = named.or(lead).or_else(|| listing.rows.first()?.entity());
    let function = cursor.and_then(|id| trace.function_of(id));
    let subject = Subject { span, function, cursor, marked: None, recorded: trace.end() };
    Some(match SourceLine::of(trace, subject, WIDEST_SOURCE) {
        Ok(line) => block("text", &line.row.spans.into_iter().map(|it| it.1).collect::<String>()),
        Err(why) => prose(&why.to_string()),
    })
}

fn step(
    trace: &Trace,
    slide: &Slide,
    rewrite: &Rewrite,
    with_noise: bool,
) -> (String, Vec<String>) {
    let facts = [
        Some(code(&caption(trace, rewrite))),
        trace.author(rewrite).map(|author| match author_url(trace, rewrite.lead) {
            Some(url) => format!("by [{}]({url})", code(author)),
            None => format!("by {}", code(author)),
        }),
        trace.is_inferred(rewrite).then(|| "inferred".to_owned()),
        rewrite.noise.map(|kind| format!("noise: {}", prose(trace.text(kind)))),
    ];
    let mut body = vec![facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")];
    body.extend(trace.why(rewrite).map(|why| format!("Why: {}", prose(why))));
    body.extend(changes(trace, slide, std::slice::from_ref(rewrite), with_noise));
    (format!("Step {}: {}", slide.step, pass_on(trace, rewrite, rewrite.function)), body)
}

fn run(trace: &Trace, slide: &Slide, rewrite: &Rewrite, with_noise: bool) -> (String, Vec<String>) {
    let run = &trace.runs()[rewrite.run];
    let (first, last) = (run.rewrites.start.step(), run.rewrites.end.step_before());
    let place = format!("Steps {first} to {last}: {}", pass_on(trace, rewrite, run.function));
    (place, changes(trace, slide, &trace.rewrites()[run.rewrites.clone()], with_noise))
}

fn pass_on(trace: &Trace, rewrite: &Rewrite, function: Option<Id>) -> String {
    let pass = trace.pass(rewrite);
    let whose = if pass == OWN_PASS { " (irstep's own)" } else { "" };
    let unit = function.map(|id| code(&format!("@{}", trace.label(id))));
    format!("{}{whose} on {}", code(pass), unit.as_deref().unwrap_or("the module"))
}

/// `rewrites` follow one another, and there is at least one.
fn changes(trace: &Trace, slide: &Slide, rewrites: &[Rewrite], with_noise: bool) -> Vec<String> {
    let (before, after) = (rewrites[0].before, rewrites[rewrites.len() - 1].after);
    let changes = Vec::from_iter(Some(before.changes_until(after)));
    let mut request = Request { before, after, changes, with_noise, ..Request::default() };
    request.reveal(trace, rewrites.iter().map(|rewrite| (rewrite, rewrite.lead)));
    // Markdown has no switch of its own for them.
    request.with_debug_records |= request.with_noise;
    let listing = Listing::new(trace, &request, &mut Breaks::default());
    let span = Span { after, ..Span::from(&rewrites[0]) };
    let mut body = Vec::from_iter(source_line(trace, slide, &listing, span));
    let is_marked = |row: usize| listing.rows[row].mark != Mark::Same;
    let diff = |wanted: &dyn Fn(usize) -> bool| match diff::hunks(trace, &listing, wanted).as_str()
    {
        "" => "The text is the same before and after.".to_owned(),
        hunks => block("diff", hunks),
    };
    if let Some(named) = slide.named_rows(&listing, trace) {
        body.extend([
            "These are only the lines that the stop names.".to_owned(),
            diff(&|row| named[row]),
        ]);
    } else if let Some(Reveal { summary, parts }) = Reveal::of(trace, &listing, LONGEST_DIFF) {
        body.push(
            summary.iter().map(|sum| format!("- {}", sum.text)).collect::<Vec<_>>().join("\n"),
        );
        for (part, number) in parts.iter().zip(1..) {
            let place = reveal::whereabouts(trace, &listing, part.clone());
            let place = if place.is_empty() { place } else { format!(": {}", code(&place)) };
            body.push(format!("Part {number} of {}{place}", parts.len()));
            body.push(diff(&|row| part.contains(&row) && is_marked(row)));
        }
    } else {
        body.push(diff(&is_marked));
    }
    body
}
