//! `irstep log`: a line for each rewrite, as text or as JSON.

use std::io::{self, Write};

use anyhow::Result;
use serde::Serialize;

use super::input::InputArgs;
use super::{Exit, output, report, selection};
use crate::ir::name::{demangle, unquote};
use crate::passes::OWN_PASS;
use crate::query::caption::{caption, change_caption};
use crate::query::filter::kind_name;
use crate::text::{one_line, plain_lines};
use crate::trace::{ChangeId, Id, Remark, RemarkKind, RunId, Step, Trace};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
    /// List the changes that make up each rewrite
    #[arg(long)]
    changes: bool,
    /// Add optimization remarks, missed ones too, and what passes print, each at its place
    #[arg(long)]
    remarks: bool,
    /// List only the rewrites that a filter matches, such as 'pass:instcombine op:mul'
    ///
    /// Its keys are pass, fn, value, op, kind, author, line, text, adds, removes, step, is and verdict.
    /// Combine conditions with and, or, not and parentheses.
    #[arg(long = "where", value_name = "FILTER")]
    filter: Option<String>,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(args: Args) -> Result<Exit> {
    let filter = selection::Where::new(args.filter.as_deref())?;
    let trace = args.input.trace()?;
    let mut matcher = filter.matcher(&trace)?;
    let chosen = selection::choose(&trace, &args.input.recording.functions)?;
    let remarks = if args.remarks { trace.remarks() } else { &[] };
    let mut remarks =
        remarks.iter().filter(|remark| chosen.has(remark_function(&trace, remark))).peekable();
    // In a joined trace, a heading goes before the first line of each section.
    let mut headed = None;
    let mut head = |out: &mut dyn Write, run: RunId| {
        let section = trace.section_of_run(run);
        if args.json || !trace.is_joined() || headed.replace(section.index) == Some(section.index) {
            return Ok(());
        }
        writeln!(out, "{}", one_line(&section.label()))
    };
    output::print(|out| {
        for step in [Step::INPUT].into_iter().chain(trace.steps()) {
            let is_match = step > Step::INPUT && matcher.matches(&trace, step);
            if is_match && chosen.has(trace.rewrites()[step].function) {
                head(out, trace.rewrites()[step].run)?;
                write_entry(out, &StepEntry::new(&trace, step, args.changes), args.json)?;
            }
            while let Some(remark) = remarks.next_if(|remark| remark.step <= step) {
                if is_match || args.filter.is_none() {
                    head(out, remark.run)?;
                    write_entry(out, &RemarkEntry::new(&trace, remark), args.json)?;
                }
            }
        }
        Ok(())
    })?;
    Ok(report::conclusion(&trace))
}

pub(super) trait Entry: Serialize {
    fn lines(&self) -> Vec<String>;
}

pub(super) fn write_entry(
    out: &mut dyn Write,
    entry: &impl Entry,
    as_json: bool,
) -> io::Result<()> {
    if as_json {
        return writeln!(out, "{}", output::json(entry)?);
    }
    let mut lines = entry.lines().into_iter();
    lines.try_for_each(|line| writeln!(out, "{}", plain_lines(&line).replace('\n', "\\0A")))
}

/// The pass run and the function that an entry belongs to.
#[derive(Serialize)]
struct Place<'a> {
    pass: &'a str,
    /// Whether the pass is irstep's, and not LLVM's.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    own_pass: bool,
    /// From 1.
    run: usize,
    function: Option<String>,
    demangled: Option<String>,
    /// Present where a compiler ran the pipeline.
    #[serde(skip_serializing_if = "Option::is_none")]
    module: Option<&'a str>,
    /// `machine` for machine code, and otherwise the stage of a compiler's pipeline.
    #[serde(skip_serializing_if = "Option::is_none")]
    stage: Option<&'static str>,
    #[serde(skip)]
    label: Option<String>,
}

impl<'a> Place<'a> {
    fn new(trace: &'a Trace, run: RunId, function: Option<Id>) -> Self {
        let label = function.map(|id| trace.label(id));
        let is_machine = function.is_some_and(|id| trace.is_machine(id));
        let function = function.map(|id| unquote(trace.lasting_name(id)).into_owned());
        let demangled = function.as_deref().map(|name| demangle(name).into_owned());
        let pass = trace.text(trace.runs()[run].pass);
        let compiler = trace.section_of_run(run).header().compiler.as_ref();
        let (module, stage) = compiler.map(|it| (&*it.module, it.stage.name())).unzip();
        let stage = if is_machine { Some("machine") } else { stage };
        let (own_pass, run) = (pass == OWN_PASS, run.index() + 1);
        Place { pass, own_pass, run, function, demangled, module, stage, label }
    }

    fn line(&self, margin: &str, text: &str) -> String {
        let unit = match &self.label {
            Some(label) => format!("@{label}"),
            None => "(module)".to_owned(),
        };
        let pass = format!("{}{}", self.pass, if self.own_pass { " (irstep's own)" } else { "" });
        format!("{margin:>5}  {pass:<26} {unit}  {text}")
    }
}

#[derive(Serialize)]
pub(super) struct StepEntry<'a> {
    step: Step,
    #[serde(flatten)]
    place: Place<'a>,
    summary: String,
    author: Option<&'a str>,
    inferred: bool,
    noise: Option<&'a str>,
    changes: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    why: Option<&'a str>,
    /// Of the parts that have a reason.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    parts: Vec<PartEntry<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change_list: Option<Vec<ChangeEntry<'a>>>,
}

#[derive(Serialize)]
struct PartEntry<'a> {
    summary: String,
    why: &'a str,
    changes: usize,
}

impl<'a> StepEntry<'a> {
    pub(super) fn new(trace: &'a Trace, step: Step, list_changes: bool) -> Self {
        let rewrite = &trace.rewrites()[step];
        let changes = rewrite.changes();
        let parts = trace.parts(rewrite).iter().filter_map(|part| {
            let (why, changes) = (trace.why(part)?, trace.changes_of(part).len());
            Some(PartEntry { why, summary: caption(trace, part), changes })
        });
        StepEntry {
            step,
            place: Place::new(trace, rewrite.run, rewrite.function),
            summary: caption(trace, rewrite),
            author: trace.author(rewrite),
            inferred: trace.is_inferred(rewrite),
            noise: rewrite.noise.map(|kind| trace.text(kind)),
            changes: changes.len(),
            why: trace.why(rewrite),
            parts: parts.collect(),
            change_list: list_changes
                .then(|| changes.map(|index| ChangeEntry::new(trace, index)).collect()),
        }
    }
}

impl Entry for StepEntry<'_> {
    fn lines(&self) -> Vec<String> {
        let noise = self.noise.map(|kind| format!("noise: {kind}"));
        let text = with_marks(&self.summary, self.author, self.inferred, noise.as_deref());
        let changes = self.change_list.iter().flatten().map(|change| {
            let noise = change.noise.then_some("noise");
            let text = with_marks(&change.summary, change.author, change.inferred, noise);
            format!("         {text}")
        });
        let why = self.why.map(|why| format!("         why: {why}"));
        let parts = self.parts.iter().filter(|part| Some(part.why) != self.why);
        let parts = parts.map(|part| format!("           - {}", part.why));
        let first = self.place.line(&self.step.to_string(), &text);
        [first].into_iter().chain(why).chain(parts).chain(changes).collect()
    }
}

fn with_marks(summary: &str, author: Option<&str>, inferred: bool, noise: Option<&str>) -> String {
    let marks: Vec<&str> =
        [author, inferred.then_some("inferred"), noise].into_iter().flatten().collect();
    if marks.is_empty() { summary.to_owned() } else { format!("{summary}  [{}]", marks.join("; ")) }
}

#[derive(Serialize)]
struct ChangeEntry<'a> {
    kind: &'static str,
    summary: String,
    author: Option<&'a str>,
    inferred: bool,
    noise: bool,
}

impl<'a> ChangeEntry<'a> {
    fn new(trace: &'a Trace, index: ChangeId) -> Self {
        let change = &trace.changes()[index];
        ChangeEntry {
            kind: kind_name(change.kind),
            summary: change_caption(trace, index),
            author: change.stack().and_then(|stack| trace.stack_author(stack)),
            inferred: !change.observed,
            noise: change.noise,
        }
    }
}

#[derive(Serialize)]
struct RemarkEntry<'a> {
    remark: &'static str,
    after_step: Step,
    #[serde(flatten)]
    place: Place<'a>,
    name: &'a str,
    message: &'a str,
}

impl<'a> RemarkEntry<'a> {
    fn new(trace: &'a Trace, remark: &Remark) -> Self {
        RemarkEntry {
            remark: match remark.kind {
                RemarkKind::Passed => "passed",
                RemarkKind::Missed => "missed",
                RemarkKind::Analysis => "analysis",
                RemarkKind::Warning => "warning",
                RemarkKind::Output => "output",
            },
            after_step: remark.step,
            place: Place::new(trace, remark.run, remark_function(trace, remark)),
            name: trace.text(remark.name),
            message: trace.text(remark.message),
        }
    }
}

impl Entry for RemarkEntry<'_> {
    fn lines(&self) -> Vec<String> {
        let margin = if self.remark == "missed" { "!" } else { "" };
        let line = |text| self.place.line(margin, &format!("{}: {text}", self.remark));
        self.message.lines().map(line).collect()
    }
}

fn remark_function(trace: &Trace, remark: &Remark) -> Option<Id> {
    remark.function.or(trace.runs()[remark.run].function)
}
