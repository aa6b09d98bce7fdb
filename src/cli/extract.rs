//! `irstep extract`: a step as a bug report, a test or a pair.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::input::InputArgs;
use super::whole::{self, Whole};
use super::{Exit, output, progress, report, show};
use crate::files::output_file::{OutputFile, spare};
use crate::passes::OWN_PASS;
use crate::query::author_url;
use crate::query::caption::caption;
use crate::rerun::extract::{Extract, extract};
use crate::rerun::small::reduce;
use crate::text::{counted, one_line, plain_lines};
use crate::trace::{Options, Rewrite, Step};

#[derive(clap::Args)]
pub struct Args {
    /// The step whose pass is to be repeated
    #[arg(long, value_name = "N")]
    at: Step,
    /// Shrink the module for as long as LLVM still makes this rewrite, and write it in this form
    #[arg(long = "as", value_enum, value_name = "FORM")]
    form: Option<Form>,
    /// Where to write the module; with --as, the default is standard output
    #[arg(short, long, value_name = "FILE", required_unless_present = "form")]
    output: Option<PathBuf>,
    #[command(flatten)]
    input: InputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// A test for lit, with `RUN` and `CHECK` lines
    Test,
    /// The function before and after, as `@src` and `@tgt`
    Pair,
}

pub fn run(Args { at, form, output, input }: Args) -> Result<Exit> {
    output.iter().try_for_each(|output| spare(input.path.as_deref(), output))?;
    let (trace, options) = whole::open(&input.up_to(at))?;
    show::after_step(&trace, at)?;
    let index = at.rewrite().context("step 0 is the input: no pass has run")?;
    let step = &trace.rewrites()[index];

    trace.section_at(at).check_repeatable()?;
    let whole = Whole::of(trace.section_at(at), &input)?;
    let options = options.map_or_else(|| whole.options(&input), Ok)?;
    let Some(twin) = whole.find(at) else {
        let lines = ["a new recording of the whole module does not have that step".to_owned()];
        bail!([&lines, &*whole.caveats].concat().join("\n"));
    };
    let twin = &whole.trace().rewrites()[twin];
    match (form, output) {
        (Some(form), output) => write_small(form, at, &whole, twin, &options, output.as_deref()),
        (None, Some(output)) => {
            let about = format!("step {at}, {}: {}", trace.pass(step), caption(&trace, step));
            write_whole(&about, &whole, twin, &options, &output)
        }
        (None, None) => bail!("name the file to write with -o"),
    }
}

fn write_small(
    form: Form,
    at: Step,
    whole: &Whole,
    step: &Rewrite,
    options: &Options,
    output: Option<&Path>,
) -> Result<Exit> {
    let file = output.map(OutputFile::create).transpose()?;
    let bar = progress::open_ended()?;
    let show = |runs, left| {
        let (runs, left) = (counted(runs, "run"), counted(left, "instruction"));
        bar.set_message(format!("{left} left after {runs} of LLVM"));
    };
    let mut reduced = reduce(whole.trace(), step, &whole.saved, options, &show)?;
    bar.finish_and_clear();
    reduced.caveats.retain(|caveat| !whole.caveats.contains(caveat));
    reduced.caveats.extend_from_slice(&whole.caveats);

    let version = &whole.section.header().llvm_version;
    let author = whole.trace().author(step).map(|name| format!(", by {name}")).unwrap_or_default();
    let mut comments = vec![format!("reduced from step {at} of LLVM {version}{author}")];
    comments.extend(author_url(whole.trace(), step.lead));
    let text = match form {
        Form::Test => reduced.test(&comments)?,
        Form::Pair => reduced.pair(&comments)?,
    };
    match file {
        Some(file) => file.keep_with(&text)?,
        None => output::print(|out| out.write_all(plain_lines(&text).as_bytes()))?,
    }
    let (size, runs) = (counted(reduced.instructions, "instruction"), counted(reduced.runs, "run"));
    report::note(&format!("checked: LLVM makes this rewrite in {size}, found in {runs}"));
    reduced.caveats.iter().for_each(|caveat| report::note(&one_line(caveat)));
    Ok(Exit::Success)
}

fn write_whole(
    about: &str,
    whole: &Whole,
    step: &Rewrite,
    options: &Options,
    output: &Path,
) -> Result<Exit> {
    let Extract { module, mut command, fidelity, needs_irstep, other_llvm } =
        extract(whole.trace(), step, &whole.saved, options)?;
    command.push(output.display().to_string());
    let command = shlex::try_join(command.iter().map(String::as_str))?;
    let version = &whole.section.header().llvm_version;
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
        one_line(about),
        notes.join("\n; ")
    );
    OutputFile::create(output)?.keep_with(&(head + &module))?;
    output::print(|out| writeln!(out, "{}", one_line(&command)))?;
    notes.iter().for_each(|note| report::note(note));
    Ok(Exit::Success)
}
