//! `irstep doctor`: which LLVM is used, what works in it, and whether recording changes a result.

use anyhow::Result;

use super::input::InputArgs;
use super::job::{Job, Origin};
use super::{Exit, output, report};
use crate::ir::same_module::{Likeness, compare};
use crate::record::{self, Finished};
use crate::text::{counted, plain_lines};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
}

/// What a check found, whether it passed or not.
type Verdict = Result<String, String>;

pub fn run(Args { input }: Args) -> Result<Exit> {
    let job = input.is_given().then(|| input.job()).transpose()?;
    if let Some(job) = job.clone().filter(|job| matches!(job.origin, Origin::Compiler(_))) {
        return examine(job);
    }
    let probe = match &job {
        Some(job) => record::probe_for(job.input.clone(), &job.options)?,
        None => record::probe(input.recording.without_input(&["--llvm"])?.llvm.as_deref())?,
    };
    // A recording says this itself.
    probe.passed_over.iter().filter(|_| job.is_none()).for_each(|why| report::note(why));
    print_line(&format!("LLVM {} at {}", probe.version, probe.path.display()))?;
    let width = probe.checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
    for check in &probe.checks {
        let mark = if check.works { "ok" } else { "missing" };
        print_line(&format!("  {mark:<8} {:<width$}  {}", check.name, check.detail))?;
    }
    job.map_or(Ok(Exit::Success), examine)
}

fn examine(mut job: Job) -> Result<Exit> {
    job.options.keep_ir = true;
    (job.options.check_replay, job.options.samples_replay) = (true, true);
    let finished = job.record()?;
    let mut exit = report::conclusion(&finished.trace);
    if finished.trace.runs().is_empty() && exit == Exit::Failure {
        return Ok(exit);
    }
    let header = finished.trace.header();
    let result_verdict = if header.compiler.is_some() {
        print_line(&format!("LLVM {} in {}", header.llvm_version, header.pipeline_label()))?;
        compiler_verdict(&finished)
    } else {
        hooks_verdict(&job, &finished)
    };
    print_line(&format!("{} under {}", job.input.name, header.pipeline_label()))?;
    for verdict in [result_verdict, replay_verdict(&finished)] {
        if verdict.is_err() {
            exit = Exit::Failure;
        }
        let (mark, text) = verdict.map_or_else(|text| ("FAILED", text), |text| ("ok", text));
        print_line(&format!("  {mark:<8} {}", text.replace('\n', "\n           ")))?;
    }
    Ok(exit)
}

fn compiler_verdict(finished: &Finished) -> Verdict {
    match finished.trace.outcome().and_then(|outcome| outcome.difference.clone()) {
        Some(difference) => Err(difference),
        None if finished.ir.is_some() => {
            Ok("the compiler's own run gives the same module".to_owned())
        }
        None => Ok("the compiler's own run does not finish either".to_owned()),
    }
}

fn hooks_verdict(job: &Job, finished: &Finished) -> Verdict {
    let same = "a run without hooks gives the same module";
    match (&finished.ir, record::run_without_hooks(job.input.clone(), &job.options)) {
        (Some(with), Ok(without)) => match compare(with, &without.ir) {
            Likeness::Identical => match finished.trace.assembly().zip(without.assembly) {
                None => Ok(same.to_owned()),
                Some((with, without)) if with == without => Ok(format!("{same} and assembly")),
                Some(_) => Err("a run without hooks gives other assembly".to_owned()),
            },
            Likeness::SameButForBpfOrder => {
                Ok(format!("{same}, but for the order of BPF relocations, which LLVM varies"))
            }
            Likeness::Different { one, other } => Err(format!(
                "a run without hooks gives another module\nwith:    {one}\nwithout: {other}"
            )),
        },
        (Some(_), Err(error)) => Err(format!("only the run without hooks fails: {error:#}")),
        (None, Ok(_)) => Err("only the run with hooks fails".to_owned()),
        (None, Err(_)) => Ok("a run without hooks fails too".to_owned()),
    }
}

pub fn replay_verdict(finished: &Finished) -> Verdict {
    let (checked, all) = (finished.checked_runs, finished.trace.runs().len());
    let runs = match checked < all {
        true => format!("a sample of {checked} of {all} pass runs"),
        false => counted(checked, "pass run"),
    };
    if finished.mismatches.is_empty() {
        return Ok(format!("the replay equals LLVM's own print after {runs}"));
    }
    let mismatches = finished.mismatches.join("\n");
    Err(format!("the replay differs from LLVM's own print ({runs} checked)\n{mismatches}"))
}

fn print_line(line: &str) -> Result<()> {
    output::print(|out| writeln!(out, "{}", plain_lines(line.trim_end())))
}
