//! `irstep extract`: the module before a step's pass, as a bug report.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::input::{InputArgs, Opened};
use super::{Exit, output, report, show};
use crate::files::output_file::{OutputFile, spare};
use crate::passes::OWN_PASS;
use crate::query::Act;
use crate::query::caption::caption;
use crate::rerun::extract::{Extract, extract};
use crate::text::one_line;
use crate::trace::{Rewrite, Run, Step, Trace};

#[derive(clap::Args)]
pub struct Args {
    /// The step whose pass is to be repeated
    #[arg(long, value_name = "N")]
    at: Step,
    /// Where to write the module
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(Args { at, output, input }: Args) -> Result<Exit> {
    spare(input.path.as_deref(), &output)?;
    let (trace, job) = match input.read()? {
        Opened::Saved(trace) => {
            let job = input.job_of(&trace)?;
            (*trace, job)
        }
        Opened::Module(job) => (job.record()?.trace, *job),
    };
    show::after_step(&trace, at)?;
    let index = at.rewrite().context("step 0 is the input: no pass has run")?;
    let step = &trace.rewrites()[index];
    let about = format!("step {at}, {}: {}", trace.pass(step), caption(&trace, step));

    let Extract { module, mut command, fidelity, needs_irstep } =
        if trace.header().functions.is_empty() {
            extract(&trace, step, &job.options)?
        } else {
            // A trace of some functions lacks the others' bodies. A whole one has the same pass runs.
            let mut whole_job = job.clone();
            whole_job.options.functions.clear();
            let whole = whole_job.record()?.trace;
            let twin = same_step_in(&whole, &trace, step)
                .context("a new recording of the whole module does not have that step")?;
            extract(&whole, twin, &job.options)?
        };
    command.push(output.display().to_string());
    let command = shlex::try_join(command.iter().map(String::as_str))?;
    let version = &trace.header().llvm_version;
    let own =
        format!("`opt` has no `{OWN_PASS}`: that pass is irstep's own, so the command runs irstep");
    let own = needs_irstep.then_some(own);
    let notes: Vec<&str> = own.as_deref().into_iter().chain([fidelity.describe()]).collect();
    let head = format!(
        "; {}\n; LLVM {}, before {}\n; {}\n",
        one_line(&command),
        one_line(version.as_str()),
        one_line(&about),
        notes.join("\n; ")
    );
    OutputFile::create(&output)?.keep_with(&(head + &module))?;
    output::print(|out| writeln!(out, "{}", one_line(&command)))?;
    notes.into_iter().for_each(report::note);
    Ok(Exit::Success)
}

/// The rewrite of `whole` that does the same as `step` of `partial` or, failing that, the first in its run and function.
fn same_step_in<'a>(whole: &'a Trace, partial: &Trace, step: &Rewrite) -> Option<&'a Rewrite> {
    let run = &partial.runs()[step.run];
    let is_alike = |trace: &Trace, other: &Run| {
        (trace.text(other.pass), trace.text(other.unit))
            == (partial.text(run.pass), partial.text(run.unit))
    };
    let nth = partial
        .runs()
        .iter()
        .take(step.run.index())
        .filter(|other| is_alike(partial, other))
        .count();
    let twin = whole.runs().iter().filter(|other| is_alike(whole, other)).nth(nth)?;
    let name = step.function.map(|function| partial.lasting_name(function));
    let mut own = (whole.rewrites()[twin.rewrites.clone()].iter())
        .filter(|other| other.function.map(|function| whole.lasting_name(function)) == name);
    let first = own.clone().next();
    own.find(|other| Act::of(whole, other) == Act::of(partial, step)).or(first)
}
