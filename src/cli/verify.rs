//! `irstep verify`: LLVM's verdict on each file, located and explained.

use std::io;
use std::path::PathBuf;

use annotate_snippets::Level;
use anyhow::{Result, ensure};
use serde::Serialize;

use super::input::{InputArgs, Opened, sample_names};
use super::job::Origin;
use super::options::RecordingArgs;
use super::parse_error::ParseError;
use super::{Exit, findings, output, report};
use crate::passes::Pipeline;
use crate::text::counted;
use crate::trace::{Status, Step, Trace};
use crate::verifier::{Finding, PlacedEdit, Report};

#[derive(clap::Args)]
pub struct Args {
    /// Modules, as text or bitcode, or traces, whose whole run is judged; `-` reads standard input
    #[arg(value_name = "FILE", required_unless_present = "sample")]
    paths: Vec<PathBuf>,
    /// Verify a built-in sample
    #[arg(long, value_name = "NAME", conflicts_with = "paths", value_parser = sample_names())]
    #[arg(hide_possible_values = true)]
    sample: Option<String>,
    /// Print one JSON object with the findings of all files
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recording: RecordingArgs,
}

#[derive(Default, Serialize)]
struct JsonFinding {
    file: String,
    message: String,
    code: Option<&'static str>,
    function: Option<String>,
    block: Option<String>,
    line: Option<usize>,
    explanation: String,
    help: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    edits: Vec<PlacedEdit>,
    /// The index of the first finding with the same cause.
    cause: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pass: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<Step>,
}

pub fn run(Args { paths, sample, json, recording }: Args) -> Result<Exit> {
    ensure!(
        recording.functions.is_empty(),
        "--function cannot apply: the verifier judges whole modules"
    );
    let paths = if sample.is_some() { vec![None] } else { paths.into_iter().map(Some).collect() };
    let (mut exit, mut all) = (Exit::Success, Vec::new());
    for path in paths {
        let input = InputArgs::of(path, sample.clone(), recording.clone());
        let verdict = match record(&input) {
            Ok(trace) => conclude(&trace, json.then_some(&mut all))?,
            Err(error) => match error.downcast_ref::<ParseError>() {
                Some(error) => refuse(error, json.then_some(&mut all))?,
                None => report::error(&error),
            },
        };
        exit = exit.max(verdict);
    }
    if json {
        let mut object = serde_json::json!({ "findings": all });
        if let Some(JsonFinding { pass: Some(pass), step, .. }) =
            all.iter().find(|finding| finding.pass.is_some())
        {
            (object["pass"], object["step"]) =
                (pass.as_str().into(), step.map(|step| step.0).into());
        }
        output::print(|out| writeln!(out, "{}", output::json(&object)?))?;
    }
    Ok(exit)
}

/// A trace stands for its whole run. One that did not end well is its own verdict.
fn record(input: &InputArgs) -> Result<Trace> {
    let names_a_pipeline = input.recording.names_a_pipeline();
    let mut job = match input.read()? {
        Opened::Saved(trace) if !names_a_pipeline && !has_finished(&trace) => return Ok(*trace),
        Opened::Saved(trace) => input.job_of(&trace)?,
        Opened::Module(mut job) if !names_a_pipeline => {
            job.options.pipeline = Pipeline::empty();
            match &job.origin {
                Origin::Compiler(source) => source.front_end_job(job.options.clone())?,
                _ => *job,
            }
        }
        Opened::Module(job) => *job,
    };
    (job.options.is_strict, job.options.verify_each) = (true, true);
    job.options.functions.clear();
    Ok(job.record()?.trace)
}

fn has_finished(trace: &Trace) -> bool {
    trace.outcome().is_some_and(|outcome| outcome.status == Status::Finished)
}

fn refuse(error: &ParseError, json: Option<&mut Vec<JsonFinding>>) -> Result<Exit> {
    let explained = error.explained();
    let finding = explained.as_ref().map(|(_, finding)| finding);
    let labelled_line = explained.as_ref().and_then(|(document, finding)| {
        Some(document.line_of(finding.explanation.labels.first()?.0.start))
    });
    let fatal = error.is_fatal.then_some(
        "LLVM gave up without naming a line, as it does when it cannot upgrade an old intrinsic, or runs out of stack or time.",
    );
    let unexplained =
        fatal.unwrap_or("LLVM's parser refuses the module, so the verifier never sees it.");
    match json {
        Some(all) => all.push(JsonFinding {
            file: error.file.clone(),
            message: error.message.clone(),
            code: Some("parse"),
            function: error.function.clone(),
            line: labelled_line.or(error.line()),
            block: finding.and_then(|finding| Some(finding.block.as_ref()?.to_string())),
            explanation: finding.map_or(unexplained.to_owned(), in_full),
            help: finding.map(|finding| finding.explanation.help.clone()).unwrap_or_default(),
            edits: explained.as_ref().map_or_else(Vec::new, |(document, finding)| {
                document.place_edits(&finding.explanation.edits)
            }),
            cause: all.len(),
            ..JsonFinding::default()
        }),
        None => output::print(|out| {
            let group = match &explained {
                Some((document, finding)) => findings::group(document, &[finding], Some("parse")),
                None => error.group().elements(fatal.map(|note| Level::NOTE.message(note))),
            };
            writeln!(out, "{}", report::renderer(io::stdout()).render(&[group]))
        })?,
    }
    Ok(Exit::Failure)
}

fn conclude(trace: &Trace, json: Option<&mut Vec<JsonFinding>>) -> Result<Exit> {
    let name = crate::text::plain_lines(&trace.header().input);
    let Some(report) = Report::of(trace) else {
        if !has_finished(trace) {
            return Ok(match report::conclusion(trace) {
                Exit::Success => report::failure("the run is incomplete, so it has no verdict"),
                failure => failure,
            });
        }
        if json.is_none() {
            output::print(|out| writeln!(out, "{name} is valid"))?;
        }
        return Ok(Exit::Success);
    };
    let Some(all) = json else {
        let text = findings::render(&report, trace, &report::renderer(io::stdout()));
        let total = counted(report.causes().len(), "finding");
        let more = "the verifier stops early after some faults, so more may follow";
        output::print(|out| writeln!(out, "{text}\n{name}: {total}; {more}"))?;
        return Ok(Exit::Failure);
    };
    let first = all.len();
    all.extend(report.findings.iter().map(|finding| {
        let explanation = &finding.explanation;
        JsonFinding {
            file: trace.header().input.clone(),
            message: finding.message.clone(),
            code: finding.rule.map(|rule| rule.code),
            function: finding.function.as_ref().map(ToString::to_string),
            block: finding.block.as_ref().map(ToString::to_string),
            line: report.line(finding),
            explanation: in_full(finding),
            help: explanation.help.clone(),
            edits: report.document.place_edits(&explanation.edits),
            cause: first + finding.cause,
            pass: report
                .culprit
                .map(|culprit| trace.text(trace.runs()[culprit.run].pass).to_owned()),
            step: report.culprit.map(|culprit| culprit.step),
        }
    }));
    Ok(Exit::Failure)
}

/// The fault, the rule and the evidence.
fn in_full(Finding { explanation, rule, .. }: &Finding) -> String {
    let evidence = explanation.evidence.to_string();
    let parts =
        [explanation.title.as_str(), rule.map_or("", |rule| rule.text), evidence.trim_end()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
