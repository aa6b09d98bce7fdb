//! Slides as Markdown, for a review or a bug report.

use super::diff;
use super::quote::{block, code, prose};
use crate::passes::OWN_PASS;
use crate::query::caption::caption;
use crate::query::fault;
use crate::text::counted;
use crate::trace::{Id, Options, PrintOptions, Rewrite, Status, Step, Trace, flags};
use crate::view::listing::Request;
use crate::view::slide::Slide;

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
            (None, Some(rewrite)) if slide.is_whole_run => run(trace, rewrite, with_noise),
            (None, Some(rewrite)) => step(trace, slide.step, rewrite, with_noise),
            (None, None) => {
                let options = PrintOptions { only: functions.as_deref(), ..Default::default() };
                let input = trace.at(trace.start()).print(options);
                ("The input".to_owned(), vec![block("llvm", &input)])
            }
        };
        paragraphs.push(match slide.title.as_str() {
            "" => format!("## {place}"),
            title => format!("## {}\n\n{place}", prose(title)),
        });
        paragraphs.extend(slide.note.lines().map(prose).filter(|line| !line.is_empty()));
        paragraphs.extend(body);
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
    facts.extend(header.compiler.as_ref().map(|run| format!("- Stage: {}", run.stage.name())));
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

fn step(trace: &Trace, number: Step, rewrite: &Rewrite, with_noise: bool) -> (String, Vec<String>) {
    let facts = [
        Some(code(&caption(trace, rewrite))),
        trace.author(rewrite).map(|author| format!("by {}", code(author))),
        trace.is_inferred(rewrite).then(|| "inferred".to_owned()),
        rewrite.noise.map(|kind| format!("noise: {}", prose(trace.text(kind)))),
    ];
    let mut body = vec![facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")];
    body.extend(trace.why(rewrite).map(|why| format!("Why: {}", prose(why))));
    body.push(changes(trace, std::slice::from_ref(rewrite), with_noise));
    (format!("Step {number}: {}", pass_on(trace, rewrite, rewrite.function)), body)
}

fn run(trace: &Trace, rewrite: &Rewrite, with_noise: bool) -> (String, Vec<String>) {
    let run = &trace.runs()[rewrite.run];
    let (first, last) = (run.rewrites.start.step(), run.rewrites.end.step_before());
    let place = format!("Steps {first} to {last}: {}", pass_on(trace, rewrite, run.function));
    (place, vec![changes(trace, &trace.rewrites()[run.rewrites.clone()], with_noise)])
}

fn pass_on(trace: &Trace, rewrite: &Rewrite, function: Option<Id>) -> String {
    let pass = trace.pass(rewrite);
    let whose = if pass == OWN_PASS { " (irstep's own)" } else { "" };
    let unit = function.map(|id| code(&format!("@{}", trace.label(id))));
    format!("{}{whose} on {}", code(pass), unit.as_deref().unwrap_or("the module"))
}

/// `rewrites` follow one another, and there is at least one.
fn changes(trace: &Trace, rewrites: &[Rewrite], with_noise: bool) -> String {
    let (before, after) = (rewrites[0].before, rewrites[rewrites.len() - 1].after);
    let changes = Vec::from_iter(Some(before.changes_until(after)));
    let mut request = Request { before, after, changes, with_noise, ..Request::default() };
    request.reveal(trace, rewrites.iter().map(|rewrite| (rewrite, rewrite.lead)));
    // Markdown has no switch of its own for them.
    request.with_debug_records |= request.with_noise;
    match diff::hunks(trace, &request).as_str() {
        "" => "The text is the same before and after.".to_owned(),
        hunks => block("diff", hunks),
    }
}
