//! `irstep verify`: LLVM's verdict on each file, located and explained.

use std::io;
use std::path::PathBuf;

use annotate_snippets::Level;
use anyhow::{Result, ensure};
use serde::Serialize;

use super::input::{InputArgs, Opened, sample_names};
use super::job::{Job, Origin};
use super::kernel_log::{self, KernelLog};
use super::options::RecordingArgs;
use super::parse_error::ParseError;
use super::{Exit, findings, output, report};
use crate::files::Language;
use crate::passes::Pipeline;
use crate::text::counted;
use crate::trace::{Glob, Input, Options, Status, Step, Trace};
use crate::verifier::{Document, Finding, PlacedEdit, Report};

#[derive(clap::Args)]
pub struct Args {
    /// Modules, as text or bitcode, or traces, whose whole run is judged; `-` reads standard input. With --kernel-log, one INPUT as other commands take it
    #[arg(value_name = "FILE", required_unless_present_any = ["sample", "compiler_flags"])]
    paths: Vec<PathBuf>,
    /// After `--`: for the compiler, when FILE is a source file
    #[arg(value_name = "FLAG", last = true)]
    compiler_flags: Vec<String>,
    /// Of a build's folder, open only this source file or crate; a pattern, repeatable
    #[arg(long, value_name = "GLOB", requires = "kernel_log")]
    only: Vec<Glob>,
    #[command(flatten)]
    kernel_log: KernelLog,
    /// Verify a built-in sample
    #[arg(long, value_name = "NAME", conflicts_with = "paths", value_parser = sample_names())]
    #[arg(hide_possible_values = true)]
    sample: Option<String>,
    /// Print one JSON object with the findings and the warnings of all files
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    recording: RecordingArgs,
}

#[derive(Default, Serialize)]
struct Json {
    findings: Vec<JsonFinding>,
    warnings: Vec<JsonFinding>,
}

#[derive(Serialize)]
pub struct JsonFinding {
    pub file: String,
    pub message: String,
    pub code: Option<&'static str>,
    pub function: Option<String>,
    pub block: Option<String>,
    pub line: Option<usize>,
    pub explanation: String,
    pub help: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<PlacedEdit>,
    /// The index of the first finding with the same cause.
    pub cause: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub step: Option<Step>,
}

pub fn run(args: Args) -> Result<Exit> {
    let Args { mut paths, mut compiler_flags, only, kernel_log, sample, json, recording } = args;
    // `--` also lets a file's name begin with a dash.
    if paths.is_empty()
        || paths.iter().all(|path| Language::of(path).is_none()) && !kernel_log.is_given()
    {
        paths.extend(compiler_flags.drain(..).map(PathBuf::from));
    }
    let input_of = |path| {
        let mut input = InputArgs::of(path, sample.clone(), recording.clone());
        (input.only, input.compiler_flags) = (only.clone(), compiler_flags.clone());
        input
    };
    if kernel_log.is_given() {
        ensure!(
            paths.len() <= 1,
            "--kernel-log is about one INPUT; flags for its compiler go after `--`"
        );
        let input = input_of(paths.pop());
        return kernel_log::verify(kernel_log.open(&input)?, &input, json);
    }
    ensure!(
        recording.functions.is_empty(),
        "--function cannot apply: the verifier judges whole modules"
    );
    let paths: Vec<_> =
        if sample.is_some() { vec![None] } else { paths.into_iter().map(Some).collect() };
    let is_alone = paths.len() == 1 && !recording.names_a_pipeline();
    let (mut exit, mut all) = (Exit::Success, Json::default());
    for path in paths {
        let input = input_of(path);
        let verdict = match input.pipelines().read() {
            Ok(opened) if is_alone && carries_log(&opened) => {
                return kernel_log::verify(opened, &input, json);
            }
            opened => opened.and_then(|opened| record(&input, opened)),
        };
        let verdict = match verdict {
            Ok((trace, job)) => conclude(&trace, job, json.then_some(&mut all))?,
            Err(error) => match error.downcast_ref::<ParseError>() {
                Some(error) => refuse(error, json.then_some(&mut all))?,
                None => report::error(&error),
            },
        };
        exit = exit.max(verdict);
    }
    if json {
        let mut object = serde_json::to_value(&all)?;
        if let Some(JsonFinding { pass: Some(pass), step, .. }) =
            all.findings.iter().find(|finding| finding.pass.is_some())
        {
            (object["pass"], object["step"]) =
                (pass.as_str().into(), step.map(|step| step.0).into());
        }
        output::print(|out| writeln!(out, "{}", output::json(&object)?))?;
    }
    Ok(exit)
}

fn carries_log(opened: &Opened) -> bool {
    match opened {
        Opened::Saved(trace) => trace.header().kernel_log.is_some(),
        Opened::Module(job) => job.options.kernel_log.is_some(),
    }
}

/// A trace stands for its whole run. One that did not end well is its own verdict.
fn record(input: &InputArgs, opened: Opened) -> Result<(Trace, Option<Job>)> {
    let names_a_pipeline = input.recording.names_a_pipeline();
    let mut job = match opened {
        Opened::Saved(trace) if !names_a_pipeline && !has_finished(&trace) => {
            return Ok((*trace, None));
        }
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
    Ok((job.record()?.trace, Some(job)))
}

fn has_finished(trace: &Trace) -> bool {
    trace.outcome().is_some_and(|outcome| outcome.status == Status::Finished)
}

fn refuse(error: &ParseError, json: Option<&mut Json>) -> Result<Exit> {
    let (document, finding) = error.explained();
    let Some(Json { findings: all, .. }) = json else {
        let group = findings::group(Level::ERROR, &document, &[&finding], Some("parse"));
        output::print(|out| writeln!(out, "{}", report::renderer(io::stdout()).render(&[group])))?;
        return Ok(Exit::Failure);
    };
    let mut own = JsonFinding::of(&error.file, &document, &finding, all.len());
    if own.explanation == error.message {
        own.explanation = "LLVM's parser refuses the module, so the verifier never sees it.".into();
    }
    all.push(JsonFinding { code: Some("parse"), ..own });
    Ok(Exit::Failure)
}

fn conclude(trace: &Trace, job: Option<Job>, json: Option<&mut Json>) -> Result<Exit> {
    let name = crate::text::plain_lines(&trace.header().input);
    let (report, exit) = match (Report::of(trace), job) {
        (Some(report), _) => (report, Exit::Failure),
        (None, Some(job)) if has_finished(trace) => (warnings(trace, job), Exit::Success),
        (None, _) => {
            return Ok(match report::conclusion(trace) {
                Exit::Success => report::failure("the run is incomplete, so it has no verdict"),
                failure => failure,
            });
        }
    };
    let Some(json) = json else {
        let text = findings::render(&report, trace, &report::renderer(io::stdout()));
        let more = "the verifier stops early after some faults, so more may follow";
        output::print(|out| match (report.is_of_warnings, report.causes().len()) {
            (true, 0) => writeln!(out, "{name} is valid"),
            (true, count) => {
                writeln!(out, "{text}\n{name} is valid, with {}", counted(count, "warning"))
            }
            (false, count) => {
                writeln!(out, "{text}\n{name}: {}; {more}", counted(count, "finding"))
            }
        })?;
        return Ok(exit);
    };
    let all = if report.is_of_warnings { &mut json.warnings } else { &mut json.findings };
    let first = all.len();
    all.extend(report.findings.iter().map(|it| JsonFinding::in_report(trace, &report, it, first)));
    Ok(exit)
}

/// Lint runs in a worker of its own, so that its failure cannot change the verdict.
fn warnings(trace: &Trace, job: Job) -> Report {
    let input = Input { name: job.input.name, bytes: trace.source().to_vec() };
    let options = Options { llvm_args: Vec::new(), codegen: false, ..job.options };
    let lint = crate::record::lint(input, &options).unwrap_or_else(|error| {
        report::warning(&format!(
            "LLVM's lint did not finish, so its warnings are missing\n{error:#}"
        ));
        String::new()
    });
    Report::of_warnings(trace, lint)
}

impl JsonFinding {
    pub fn in_report(trace: &Trace, report: &Report, finding: &Finding, first: usize) -> Self {
        JsonFinding {
            pass: report.culprit.map(|it| trace.text(trace.runs()[it.run].pass).to_owned()),
            step: report.culprit.map(|culprit| culprit.step),
            ..JsonFinding::of(&trace.header().input, &report.document, finding, first)
        }
    }

    /// `first` is the index that the file's first finding has in the list.
    fn of(file: &str, document: &Document, finding: &Finding, first: usize) -> JsonFinding {
        let explanation = &finding.explanation;
        JsonFinding {
            file: file.to_owned(),
            message: finding.message.clone(),
            code: finding.rule.map(|rule| rule.code),
            function: finding.function.as_ref().map(ToString::to_string),
            block: finding.block.as_ref().map(ToString::to_string),
            line: explanation.labels.first().map(|(range, _)| document.line_of(range.start)),
            explanation: in_full(finding),
            help: explanation.help.clone(),
            edits: document.place_edits(&explanation.edits),
            cause: first + finding.cause,
            pass: None,
            step: None,
        }
    }
}

/// The fault, the rule and the evidence.
fn in_full(Finding { explanation, rule, .. }: &Finding) -> String {
    let evidence = explanation.evidence.to_string();
    let parts =
        [explanation.title.as_str(), rule.map_or("", |rule| rule.text), evidence.trim_end()];
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}
