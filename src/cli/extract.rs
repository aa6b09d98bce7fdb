//! `irstep extract`: the module before a step's pass, as a bug report.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::input::InputArgs;
use super::whole::{self, Whole};
use super::{Exit, output, report, show};
use crate::files::output_file::{OutputFile, spare};
use crate::passes::OWN_PASS;
use crate::query::caption::caption;
use crate::rerun::extract::{Extract, extract};
use crate::text::one_line;
use crate::trace::Step;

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
    let (trace, options) = whole::open(&input)?;
    show::after_step(&trace, at)?;
    let index = at.rewrite().context("step 0 is the input: no pass has run")?;
    let step = &trace.rewrites()[index];
    let about = format!("step {at}, {}: {}", trace.pass(step), caption(&trace, step));

    let section = trace.section_at(at);
    let whole = Whole::of(section, &input)?;
    let options = options.map_or_else(|| whole.options(&input), Ok)?;
    let Some(twin) = whole.find(at) else {
        let lines = ["a new recording of the whole module does not have that step".to_owned()];
        bail!([&lines, &*whole.caveats].concat().join("\n"));
    };
    let Extract { module, mut command, fidelity, needs_irstep, other_llvm } =
        extract(whole.trace(), &whole.trace().rewrites()[twin], &whole.saved, &options)?;
    command.push(output.display().to_string());
    let command = shlex::try_join(command.iter().map(String::as_str))?;
    let version = &section.header().llvm_version;
    let own =
        format!("`opt` has no `{OWN_PASS}`: that pass is irstep's own, so the command runs irstep");
    let own = needs_irstep.then_some(own);
    let notes: Vec<&str> = own.as_deref().into_iter().chain([fidelity.describe()]).collect();
    let other_llvm = other_llvm.filter(|caveat| !whole.caveats.contains(caveat));
    let caveats = whole.caveats.iter().chain(&other_llvm);
    let notes: Vec<String> =
        notes.into_iter().chain(caveats.map(|it| &**it)).map(one_line).collect();
    let head = format!(
        "; {}\n; LLVM {}, before {}\n; {}\n",
        one_line(&command),
        one_line(version.as_str()),
        one_line(&about),
        notes.join("\n; ")
    );
    OutputFile::create(&output)?.keep_with(&(head + &module))?;
    output::print(|out| writeln!(out, "{}", one_line(&command)))?;
    notes.iter().for_each(|note| report::note(note));
    Ok(Exit::Success)
}
