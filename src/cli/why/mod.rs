//! `irstep why`: reads the question, and hands it to the file that answers it.

mod guards;
mod instruction;
mod lineage;
mod needs;
mod not;
mod variable;

use anyhow::{Result, bail};

pub use needs::NeedEntry;

use super::input::InputArgs;
use super::selection::Where;
use super::{Exit, report};
use crate::trace::Step;

#[derive(clap::Args)]
#[command(mut_arg("functions", |arg| arg.help("The function that holds the value or the instruction; mangled or demangled")))]
#[command(group = clap::ArgGroup::new("question").required(true))]
pub struct Args {
    /// An instruction, argument or block, by any name that it ever had; `@NAME` for a global; or, with no `%`, a source variable
    #[arg(long, value_name = "%NAME", group = "question")]
    value: Option<String>,
    /// An instruction of the assembly, from 0 in its function; on BPF, the slot that the kernel counts. Implies --codegen
    #[arg(long, value_name = "N", group = "question")]
    instruction: Option<usize>,
    /// Say which facts this step relied on; repeatable
    #[arg(long, value_name = "N", group = "question", value_delimiter = ',')]
    at: Vec<Step>,
    /// Say that of each step that a filter matches, such as 'is:decided'
    #[arg(long = "where", value_name = "FILTER", group = "question")]
    filter: Option<String>,
    /// Say at which step this source variable lost its debug value
    #[arg(long, value_name = "NAME", group = "question")]
    variable: Option<String>,
    /// Say why the value, which is a compare or a load, or the check that ends this block, was not removed
    #[arg(long, requires = "value", conflicts_with_all = ["at", "filter", "variable", "instruction"])]
    not: bool,
    /// Print JSON Lines
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArgs,
}

pub fn run(mut args: Args) -> Result<Exit> {
    let filter = Where::new(args.filter.as_deref())?;
    let functions = args.input.recording.functions.clone();
    // A pass may make the function, so a module's input need not have it.
    if args.input.build()?.is_none() {
        args.input.recording.functions.clear();
    }
    if let Some(value) = args.value.as_ref().filter(|_| args.not) {
        return not::run(&args.input, &functions, value, args.json);
    }
    let trace = match args.instruction {
        Some(_) => args.input.trace_to_assembly()?,
        None => args.input.trace()?,
    };
    if !trace.has_started() {
        return Ok(report::conclusion(&trace));
    }
    if let Some(number) = args.instruction {
        return instruction::run(&trace, &functions, number, args.json);
    }
    if !args.at.is_empty() {
        return needs::at(&trace, &args.at, args.json);
    }
    if args.filter.is_some() {
        return needs::matching(&trace, &functions, &filter, args.json);
    }
    let bare = args.value.as_ref().filter(|name| variable::is_meant(&trace, &functions, name));
    if let Some(name) = args.variable.as_ref().or(bare) {
        return variable::run(&trace, &functions, name, args.json);
    }
    let Some(value) = &args.value else { bail!("give a value with --value") };
    lineage::run(&trace, &functions, value, args.json)
}
