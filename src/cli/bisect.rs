//! `irstep bisect`: the first rewrite after which a command fails, or the first wrong one.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use serde_json::{Map, Value, json};

use super::input::InputArgs;
use super::options::RecordingArgs;
use super::whole::{self, Whole};
use super::{Exit, check, output, report};
use crate::ir::name::{demangle_embedded, unquote};
use crate::judge::HOW_TO_GET_PROOFS;
use crate::query::caption::caption;
use crate::rerun::bisect::{Bisection, Outcome, Verdict};
use crate::rerun::imitation::like_compiler;
use crate::text::{counted, plain_lines};
use crate::trace::{Glob, Ids, Moment, Numbered, Options, Status, Step};

const SKIP: i32 = 125;
const MOST_STEPS_LISTED: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// A module, a source file, a saved trace, or the folder of an `irstep build`
    #[arg(value_name = "FILE")]
    path: PathBuf,
    /// Of a build's folder, search only this source file or crate; a pattern, repeatable
    #[arg(long, value_name = "GLOB")]
    only: Vec<Glob>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// The test: exit 0 for good, 125 to skip, anything else for bad. `{}` is the module's path, which otherwise comes last. Flags for the compiler of a source file go before it, and end with another `--`. With no test, `irstep check` judges the rewrites
    #[arg(value_name = "CMD", last = true)]
    command: Vec<String>,
    #[command(flatten)]
    recording: RecordingArgs,
}

pub fn run(Args { path, only, json, command, recording }: Args) -> Result<Exit> {
    let is_ended = command.iter().any(|word| word == "--");
    let (compiler_flags, command) = split_off_flags(&command);
    ensure!(
        is_ended || compiler_flags.iter().all(|word| !word.contains("{}")),
        "the compiler's flags must be followed by `--` and the test"
    );
    let mut input = InputArgs::of(Some(path), None, recording);
    (input.compiler_flags, input.only) = (compiler_flags.to_vec(), only);
    if command.is_empty() {
        return first_wrong(&input, json);
    }
    ensure!(
        input.recording.functions.is_empty() || input.build()?.is_some(),
        "--function cannot apply: the command needs whole modules"
    );
    let (trace, fresh) = whole::open(&input.pipelines())?;
    let mut misses = Vec::new();
    for section in trace.sections() {
        section.check_repeatable()?;
        let heading = if trace.is_joined() { format!("{}: ", section.label()) } else { "".into() };
        let whole = match fresh {
            Some(_) => Whole::as_saved(section)?,
            None => Whole::under_flags(section, &input)?,
        };
        let (options, caveat) = match &fresh {
            _ if section.header().compiler.is_some() && !whole.is_rerun() => {
                whole::for_verifying(section, &input)
            }
            Some(options) => (options.clone(), None),
            None => (like_compiler(&whole.saved, &whole.options(&input)?), None),
        };
        whole.caveats.iter().chain(&caveat).for_each(|it| report::note(&format!("{heading}{it}")));
        report::conclusion(whole.trace());
        if whole.trace().outcome().is_some_and(|it| it.status == Status::InvalidInput) {
            return Ok(Exit::Failure);
        }
        match search(&whole, &options, command, &heading)? {
            Outcome::InputIs(verdict) => misses.push(format!(
                "{heading}the input is already {}, so no rewrite is to blame",
                word(verdict)
            )),
            Outcome::ResultIs(verdict) => misses.push(format!(
                "{heading}the result is {}, so there is nothing to find",
                word(verdict)
            )),
            Outcome::Flaky(moment, [first, again]) => {
                return Ok(report::failure(&format!(
                    "{heading}the test is flaky: it called the same module, {}, {} and then {}",
                    place(&whole, moment),
                    word(first),
                    word(again)
                )));
            }
            Outcome::Between(good, bad) => {
                misses.iter().for_each(|miss| report::note(miss));
                let text = describe(&whole, good, bad, json.then(Map::new))
                    .context("no step lies between the good state and the bad one")?;
                output::print(|out| writeln!(out, "{}", plain_lines(&text)))?;
                return Ok(Exit::Success);
            }
        }
    }
    Ok(report::failure(&misses.join("\n")))
}

fn search(whole: &Whole, options: &Options, command: &[String], heading: &str) -> Result<Outcome> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("state.ll");
    let test = |moment: Moment, module: &str| {
        std::fs::write(&file, module).context("cannot write the module for the command")?;
        let verdict = judge(command, &file)?;
        report::note(&format!("{heading}{}: {}", place(whole, moment), word(verdict)));
        Ok(verdict)
    };
    Bisection::new(whole.trace(), options, test).run()
}

/// No command starts with a dash, so words that do are for the compiler.
fn split_off_flags(words: &[String]) -> (&[String], &[String]) {
    match words.iter().position(|word| word == "--") {
        _ if words.first().is_none_or(|word| !word.starts_with('-')) => (&[], words),
        Some(end) => (&words[..end], &words[end + 1..]),
        None => (words, &[]),
    }
}

/// The judge needs no bisection, since it takes each pass run by itself.
fn first_wrong(input: &InputArgs, as_json: bool) -> Result<Exit> {
    let trace = input.up_to(Step::INPUT).trace()?;
    let (steps, mut first, mut skipped) = (check::chosen_steps(&trace, input)?, None, 0);
    report::conclusion(&trace);
    let has_solver = check::judge(&trace, &steps, |step, verdict, _| {
        skipped += usize::from(verdict.word() == "skipped");
        first = verdict.counterexample().map(|found| (step, found.clone()));
        if first.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    let Some((step, found)) = first else {
        let steps = counted(steps.len(), "step");
        let exit = report::failure(&format!(
            "no wrong rewrite was found in {steps}, of which {skipped} could not be judged\n\
             give a test of your own after `--`, such as `-- lli {{}}`"
        ));
        if !has_solver {
            report::note(HOW_TO_GET_PROOFS);
        }
        return Ok(exit);
    };
    let whole = Whole::as_saved(trace.section_at(step))?;
    let rewrite = &whole.trace().rewrites()[whole.section.own_step(step)];
    let mut more: Map<_, _> = serde_json::from_value(json!(check::Evidence::of(&found)))?;
    more.insert("reason".to_owned(), json!(found.reason));
    let text = describe(&whole, rewrite.before, rewrite.after, as_json.then_some(more))
        .context("the wrong step changes nothing")?;
    output::print(|out| match as_json {
        true => writeln!(out, "{text}"),
        false => {
            let finding = check::render_wrong_step(&trace, step, &found, input);
            writeln!(out, "{}\n\n{finding}", plain_lines(&text))
        }
    })?;
    Ok(Exit::Success)
}

fn place(whole: &Whole, moment: Moment) -> String {
    let trace = whole.trace();
    let step = trace.rewrites().first_where_not(|rewrite| rewrite.before < moment).step_before();
    let is_inside = trace.after_step(step).is_some_and(|after| moment < after);
    let side = if is_inside { "inside" } else { "after" };
    if step == Step::INPUT && whole.section.index > 0 {
        return "the input".to_owned();
    }
    match step.rewrite().map_or(Some(step), |rewrite| whole.number(rewrite)) {
        Some(number) => format!("{side} step {number}"),
        None => format!("{side} step {step} of the rerun"),
    }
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

/// `json` asks for an object, and holds further fields for it.
fn describe(
    whole: &Whole,
    good: Moment,
    bad: Moment,
    json: Option<Map<String, Value>>,
) -> Option<String> {
    let (trace, compiler) = (whole.trace(), whole.section.header().compiler.as_ref());
    let (first, last) =
        (trace.step_of(good.next_change())?, trace.step_of(bad.next_change().previous()?)?);
    let rewrite = &trace.rewrites()[last];
    let is_one_run = trace.rewrites()[first].run == rewrite.run;
    let part = trace.parts(rewrite).iter().find(|part| (part.before, part.after) == (good, bad));
    let steps = || Ids::new(first, last.next());
    let saved_number = |step: Step| whole.number(step.rewrite()?);
    let is_saved = steps().all(|step| saved_number(step).is_some());
    let number = |step| saved_number(step).filter(|_| is_saved).unwrap_or(step);
    let (from, to) = (number(first), number(last));
    let mut caveats = whole.caveats.clone();
    if !is_saved {
        let caveat = "the saved trace lacks this step, so the numbers are those of a rerun of every function";
        report::note(caveat);
        caveats.push(caveat.to_owned());
    }
    if let Some(more) = json {
        let mut object = json!({
            "step": (first == last).then_some(to),
            "first_step": from,
            "last_step": to,
            "pass": is_one_run.then(|| trace.pass(rewrite)),
            "function": rewrite.function.filter(|_| first == last).map(|function| unquote(trace.lasting_name(function))),
            "summary": (first == last).then(|| caption(trace, rewrite)),
            "author": trace.author(rewrite).filter(|_| first == last),
            "part": part.map(|part| caption(trace, part)),
            "module": compiler.map(|run| &run.module),
            "stage": compiler.map(|run| run.stage),
            "caveats": caveats,
        });
        object.as_object_mut()?.extend(more);
        return output::json(&object).ok();
    }
    let pipeline =
        compiler.map(|run| format!("first bad pipeline: {} on {}", run.program, run.label()));
    let mut lines = Vec::from_iter(pipeline);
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
        0 => format!("first bad rewrite: step {to}"),
        more => format!(
            "first bad rewrite: one of steps {from} to {to}; {} between could not be tested",
            counted(more, "state")
        ),
    });
    for step in steps().take(MOST_STEPS_LISTED) {
        let rewrite = &trace.rewrites()[step];
        let author =
            trace.author(rewrite).map(|author| format!("  [{author}]")).unwrap_or_default();
        lines.push(format!(
            "{:>5}  {}  {}{author}",
            number(step),
            trace.pass(rewrite),
            caption(trace, rewrite)
        ));
    }
    lines.extend(part.map(|part| {
        format!("       within it, where the IR may be half built: {}", caption(trace, part))
    }));
    Some(lines.join("\n"))
}
