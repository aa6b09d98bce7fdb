//! `irstep samples`: lists the built-in samples, or prints one.

use anyhow::Result;

use super::{Exit, input::sample_names, output};
use crate::samples::{SAMPLES, Sample};

#[derive(clap::Args)]
pub struct Args {
    /// Print this sample's IR
    #[arg(value_parser = sample_names())]
    name: Option<String>,
    /// Print the program that it was compiled from instead
    #[arg(long, requires = "name")]
    source: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    output::print(|out| match args.name.as_deref().and_then(Sample::find) {
        Some(sample) => {
            out.write_all(if args.source { sample.source } else { sample.ir }.as_bytes())
        }
        None => SAMPLES.iter().try_for_each(|Sample { name, title, about, pipeline, .. }| {
            writeln!(out, "{name:<12}{title}  [{pipeline}]\n{:12}{about}", "")
        }),
    })?;
    Ok(Exit::Success)
}
