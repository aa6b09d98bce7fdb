//! `irstep why`: reads the question, and hands it to the file that answers it.

mod lineage;

use anyhow::{Result, bail};

use super::input::InputArgs;
use super::{Exit, report};

#[derive(clap::Args)]
#[command(mut_arg("functions", |arg| arg.help("The function that holds the value; mangled or demangled")))]
#[command(group = clap::ArgGroup::new("question").required(true))]
pub struct Args {
    /// An instruction, argument or block, by any name that it ever had; or `@NAME` for a global
    #[arg(long, value_name = "%NAME", group = "question")]
    value: Option<String>,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(mut args: Args) -> Result<Exit> {
    let functions = args.input.recording.functions.clone();
    // A pass may make the function, so a module's input need not have it.
    if args.input.build()?.is_none() {
        args.input.recording.functions.clear();
    }
    let trace = args.input.trace()?;
    if !trace.has_started() {
        return Ok(report::conclusion(&trace));
    }
    let Some(value) = &args.value else { bail!("give a value with --value") };
    lineage::run(&trace, &functions, value, args.json)
}
