//! `irstep bisect`: the first rewrite after which a command fails.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::input::InputArgs;
use super::options::RecordingArgs;
use super::{Exit, output, report};
use crate::ir::name::{demangle_embedded, unquote};
use crate::query::caption::caption;
use crate::rerun::bisect::{Bisection, Outcome, Verdict};
use crate::text::{counted, plain_lines};
use crate::trace::{Ids, Moment, Numbered, Status, Trace};

const SKIP: i32 = 125;
const MOST_STEPS_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// A module, a source file or a saved trace
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// The test: exit 0 for good, 125 to skip, anything else for bad. `{}` is the module's path, which otherwise comes last. Flags for the compiler of a source file go before it, and end with another `--`
    #[arg(value_name = "CMD", last = true, required = true)]
    command: Vec<String>,
    #[command(flatten)]
    recording: RecordingArgs,
}

pub fn run(Args { path, json, command, recording }: Args) -> Result<Exit> {
    ensure!(
        recording.functions.is_empty(),
        "--function cannot apply: the command needs whole modules"
    );
    let (compiler_flags, command) = split_off_flags(&command)?;
    let mut input = InputArgs::of(Some(path), None, recording);
    input.compiler_flags = compiler_flags.to_vec();
    let mut job = input.job()?;
    job.options.functions.clear();
    let trace = job.record()?.trace;
    report::conclusion(&trace);
    if trace.outcome().is_some_and(|outcome| outcome.status == Status::InvalidInput) {
        return Ok(Exit::Failure);
    }
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("state.ll");
    let test = |moment: Moment, module: &str| {
        std::fs::write(&file, module).context("cannot write the module for the command")?;
        let verdict = judge(command, &file)?;
        report::note(&format!("{}: {}", place(&trace, moment), word(verdict)));
        Ok(verdict)
    };
    match Bisection::new(&trace, &job.options, test).run()? {
        Outcome::InputIs(verdict) => Ok(report::failure(&format!(
            "the input is already {}, so no rewrite is to blame",
            word(verdict)
        ))),
        Outcome::ResultIs(verdict) => Ok(report::failure(&format!(
            "the result is {}, so there is nothing to find",
            word(verdict)
        ))),
        Outcome::Flaky(moment, [first, again]) => Ok(report::failure(&format!(
            "the test is flaky: it called the same module, {}, {} and then {}",
            place(&trace, moment),
            word(first),
            word(again)
        ))),
        Outcome::Between(good, bad) => {
            let text = describe(&trace, good, bad, json)
                .context("no step lies between the good state and the bad one")?;
            output::print(|out| writeln!(out, "{}", plain_lines(&text)))?;
            Ok(Exit::Success)
        }
    }
}

/// No command starts with a dash, so words that do are for the compiler.
fn split_off_flags(words: &[String]) -> Result<(&[String], &[String])> {
    if !words[0].starts_with('-') {
        return Ok((&[], words));
    }
    let end = words.iter().position(|word| word == "--").filter(|end| end + 1 < words.len());
    let end = end.context("the compiler's flags must be followed by `--` and the test")?;
    Ok((&words[..end], &words[end + 1..]))
}

fn place(trace: &Trace, moment: Moment) -> String {
    let step = trace.rewrites().first_where_not(|rewrite| rewrite.before < moment).step_before();
    let is_inside = trace.after_step(step).is_some_and(|after| moment < after);
    format!("{} step {step}", if is_inside { "inside" } else { "after" })
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Good => "good",
        Verdict::Bad => "bad",
        Verdict::Skip => "skipped",
    }
}

/// The command's output goes to standard error, which leaves standard output to the answer.
fn judge(command: &[String], file: &Path) -> Result<Verdict> {
    let path = file.display().to_string();
    let mut words: Vec<String> = command.iter().map(|word| word.replace("{}", &path)).collect();
    if words == command {
        words.push(path);
    }
    let status = Command::new(&words[0])
        .args(&words[1..])
        .stdin(Stdio::null())
        .stdout(std::io::stderr())
        .status();
    Ok(match status.with_context(|| format!("cannot run `{}`", words[0]))?.code() {
        Some(0) => Verdict::Good,
        Some(SKIP) => Verdict::Skip,
        _ => Verdict::Bad,
    })
}

fn describe(trace: &Trace, good: Moment, bad: Moment, as_json: bool) -> Option<String> {
    let (first, last) =
        (trace.step_of(good.next_change())?, trace.step_of(bad.next_change().previous()?)?);
    let rewrite = &trace.rewrites()[last];
    let is_one_run = trace.rewrites()[first].run == rewrite.run;
    let part = trace.parts(rewrite).iter().find(|part| (part.before, part.after) == (good, bad));
    if as_json {
        let object = json!({
            "step": (first == last).then_some(last),
            "first_step": first,
            "last_step": last,
            "pass": is_one_run.then(|| trace.pass(rewrite)),
            "function": rewrite.function.filter(|_| first == last).map(|function| unquote(trace.lasting_name(function))),
            "summary": (first == last).then(|| caption(trace, rewrite)),
            "author": trace.author(rewrite).filter(|_| first == last),
            "part": part.map(|part| caption(trace, part)),
        });
        return output::json(&object).ok();
    }
    let mut lines = Vec::new();
    if is_one_run {
        let run = &trace.runs()[rewrite.run];
        let unit = trace.text(run.unit);
        let unit = match run.function.filter(|&id| unquote(trace.lasting_name(id)) == unit) {
            Some(function) => trace.label(function),
            None => demangle_embedded(unit).into_owned(),
        };
        lines.push(format!("first bad pass run: {} on {unit}", trace.pass(rewrite)));
    }
    lines.push(match last.0 - first.0 {
        0 => format!("first bad rewrite: step {last}"),
        more => format!(
            "first bad rewrite: one of steps {first} to {last}; {} between could not be tested",
            counted(more, "state")
        ),
    });
    for step in Ids::new(first, last.next()).take(MOST_STEPS_LISTED) {
        let rewrite = &trace.rewrites()[step];
        let author =
            trace.author(rewrite).map(|author| format!("  [{author}]")).unwrap_or_default();
        lines.push(format!(
            "{step:>5}  {}  {}{author}",
            trace.pass(rewrite),
            caption(trace, rewrite)
        ));
    }
    lines.extend(part.map(|part| {
        format!("       within it, where the IR may be half built: {}", caption(trace, part))
    }));
    Some(lines.join("\n"))
}
