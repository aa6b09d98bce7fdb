//! `--kernel-log`: a refusal by the kernel's BPF verifier, for the commands that take one.

use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::input::{InputArgs, Opened, read_bytes};
use super::verify::JsonFinding;
use super::why::NeedEntry;
use super::{Exit, findings, output, report};
use crate::files::output_file::is_dash;
use crate::judge::Solvers;
use crate::kernel::{self, Diagnosis, log};
use crate::query::caption::caption;
use crate::text::{counted, plain_lines};
use crate::trace::Trace;
use crate::view::refusal::{self, Position, Told};

#[derive(Clone, Default, clap::Args)]
pub struct KernelLog {
    /// Explain why the kernel refused this BPF program, from what libbpf, bpftool, aya or cilium/ebpf printed; `-` reads standard input. Implies --codegen
    #[arg(long = "kernel-log", id = "kernel_log", value_name = "LOG")]
    pub path: Option<PathBuf>,
}

impl KernelLog {
    pub fn is_given(&self) -> bool {
        self.path.is_some()
    }

    /// The log's refusals, in the short form that a trace keeps. With `--function`, those of other programs are left out.
    pub fn read(&self, input: &InputArgs) -> Result<Option<String>> {
        let Some(path) = &self.path else { return Ok(None) };
        ensure!(
            input.is_given(),
            "--kernel-log needs the program too: its source, its module or its trace"
        );
        ensure!(
            !(is_dash(path) && input.path.as_deref().is_some_and(is_dash)),
            "INPUT and --kernel-log cannot both be standard input"
        );
        let name = if is_dash(path) { "<stdin>".to_owned() } else { path.display().to_string() };
        let mut refusals =
            log::read(&read_bytes(path).with_context(|| format!("cannot read {name}"))?);
        ensure!(
            !refusals.is_empty(),
            "{name} holds no refusal by the kernel's verifier\n\
             it must go as far as the verifier's reason, which follows the last instruction; loaders print it on standard error"
        );
        let wanted = &input.recording.functions;
        if refusals.iter().any(|it| it.program.as_ref().is_some_and(|name| wanted.contains(name))) {
            refusals.retain(|it| it.program.as_ref().is_none_or(|name| wanted.contains(name)));
        }
        Ok(Some(refusals.iter().map(ToString::to_string).collect()))
    }

    /// INPUT, with the log if there is one.
    pub fn open(&self, input: &InputArgs) -> Result<Opened> {
        let Some(text) = self.read(input)? else { return input.open() };
        let mut input = input.clone();
        // Of a build, only the traces that hold the programs are read.
        if let Some(build) = input.build()?.filter(|_| input.recording.functions.is_empty()) {
            let names: Option<Vec<String>> =
                log::read(text.as_bytes()).into_iter().map(|it| it.program).collect();
            input.recording.functions =
                names.filter(|names| build.select_all(names).is_ok()).unwrap_or_default();
        }
        let mut opened = input.open()?;
        match &mut opened {
            Opened::Saved(trace) => trace.set_kernel_log(text),
            Opened::Module(job) => job.options.set_kernel_log(text),
        }
        Ok(opened)
    }
}

/// The whole trace, since only its end can be compared with the log.
pub fn trace_of(opened: Opened, input: &InputArgs) -> Result<Trace> {
    match opened {
        Opened::Saved(mut trace) => {
            if input.recording.trust {
                trace.trust();
            }
            Ok(*trace)
        }
        Opened::Module(mut job) => {
            job.options.shows_any_source = true;
            Ok(job.record()?.trace)
        }
    }
}

/// There is at least one. A refusal of another build is an error if it is all there is, and else a warning.
pub fn diagnose(trace: &Trace, input: &InputArgs) -> Result<Vec<Diagnosis>> {
    let log = trace.header().kernel_log.as_deref().unwrap_or_default();
    let (mut found, mut others) = (Vec::new(), Vec::new());
    for result in kernel::diagnose(trace, log, &input.recording.functions)? {
        match result {
            Ok(diagnosis) => found.push(diagnosis),
            Err(error) => others.push(error),
        }
    }
    if found.is_empty() {
        return Err(others
            .into_iter()
            .next()
            .context("the trace's kernel log holds no refusal")?);
    }
    if let Some(first) = others.first() {
        let first = first.to_string();
        let (count, first) =
            (counted(others.len(), "refusal"), first.lines().next().unwrap_or_default());
        report::warning(&format!("{count} left out\n{first}"));
    }
    Ok(found)
}

/// Whether the recording broke off before there was any assembly.
pub fn has_failed(trace: &Trace) -> bool {
    trace.sections().all(|section| section.assembly().is_none())
        && !trace.last_section().is_finished()
}

pub fn verify(opened: Opened, input: &InputArgs, json: bool) -> Result<Exit> {
    let trace = &trace_of(opened, input)?;
    if has_failed(trace) {
        return Ok(report::conclusion(trace).max(Exit::Failure));
    }
    let diagnoses = diagnose(trace, input)?;
    let told: Vec<Told> =
        diagnoses.iter().map(|it| refusal::tell(trace, it, Solvers::find())).collect();
    if json {
        let entries = diagnoses.iter().zip(&told).enumerate();
        let findings: Vec<Entry> =
            entries.map(|(index, (it, told))| Entry::new(trace, it, told, index)).collect();
        let mut object = serde_json::json!({ "findings": findings, "warnings": [] });
        if let Some(index) = diagnoses.iter().position(|it| it.cause.step().is_some()) {
            for key in ["pass", "step"] {
                object[key] = object["findings"][index][key].clone();
            }
        }
        output::print(|out| writeln!(out, "{}", output::json(&object)?))?;
        return Ok(Exit::Failure);
    }
    let renderer = report::renderer(io::stdout());
    let (name, count) = (plain_lines(&trace.header().input), counted(told.len(), "refusal"));
    output::print(|out| {
        for Told { report, .. } in &told {
            writeln!(out, "{}", findings::render(report, trace, &renderer))?;
        }
        let basis = match diagnoses.iter().all(|it| it.refusal.path.is_empty()) {
            true => "the log has no instructions to compare with this build's",
            false => "the log's instructions are this build's",
        };
        writeln!(out, "{name}: {count}; {basis}")
    })?;
    Ok(Exit::Failure)
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    finding: JsonFinding,
    program: &'a str,
    /// As the kernel counts.
    instruction: Option<usize>,
    /// What `irstep why --instruction` takes.
    instruction_in_function: Option<usize>,
    assembly: Option<&'a str>,
    check: Option<&'a Position>,
    blame: Option<&'static str>,
    caption: Option<String>,
    needs: Vec<NeedEntry<'a>>,
}

impl<'a> Entry<'a> {
    fn new(trace: &Trace, diagnosis: &'a Diagnosis, told: &'a Told, index: usize) -> Self {
        let (Told { report, position, check, reasons }, failing) =
            (told, diagnosis.failing.as_ref());
        let finding = JsonFinding::in_report(trace, report, &report.findings[0], index);
        let rewrite = diagnosis.cause.step().and_then(|step| trace.rewrite_at(step));
        Entry {
            finding: JsonFinding {
                file: position.as_ref().map_or(&trace.header().input, |it| &it.file).clone(),
                line: position.as_ref().map(|it| it.line),
                ..finding
            },
            program: &diagnosis.program,
            instruction: failing.map(|it| it.slot),
            instruction_in_function: failing.map(|it| it.own_slot),
            assembly: failing.map(|it| it.text.as_str()),
            check: check.as_ref(),
            blame: diagnosis.cause.blame(),
            caption: rewrite.map(|rewrite| caption(trace, rewrite)),
            needs: reasons
                .iter()
                .flat_map(|it| &it.needs)
                .map(|need| NeedEntry::new(trace, need))
                .collect(),
        }
    }
}
