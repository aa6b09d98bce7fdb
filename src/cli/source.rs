//! A C, C++ or Rust file as INPUT.

use std::path::Path;

use anyhow::{Context, Result};

use super::compile::Compiler;
use super::input::InputArgs;
use super::job::Job;
use super::options::defaults;
use crate::files::Language;
use crate::trace::Input;

pub fn job(path: &Path, language: Language, args: &InputArgs) -> Result<Job> {
    path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    let compiler = Compiler::find(language)?;
    let level = args.recording.level.as_deref().unwrap_or("2");
    let bytes = compiler.compile(path, level, &args.compiler_flags)?;
    let input = Input { name: format!("{} (IR)", path.display()), bytes };
    Ok(Job { input, options: args.recording.over(defaults()), compiler: Some(compiler) })
}
