//! A C, C++ or Rust file as INPUT.

mod compiler;
mod flags;
mod front_end;
mod real;
mod rust;
mod sealed;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::input::InputArgs;
use super::job::{Job, Origin};
use super::options::defaults;
use crate::files::Language;
use crate::trace::Input;
pub use compiler::Compiler;
pub use sealed::record_command;

/// A source file, and how its compiler is to be run on it.
#[derive(Clone)]
pub struct Source {
    compiler: Compiler,
    path: PathBuf,
    /// All but those that choose the kind and the place of the output.
    flags: Vec<OsString>,
    /// rustc is made to keep the functions that it would only hand to other crates for inlining.
    keeps_small_functions: bool,
}

/// The compiler runs its own pipeline, unless the options ask for what only irstep's worker can do.
pub fn job(path: &Path, language: Language, args: &InputArgs) -> Result<Job> {
    path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
    let compiler = Compiler::find(language)?;
    let options = args.recording.over(defaults());
    let level =
        options.pipeline.as_str().strip_prefix("default<O").and_then(|it| it.strip_suffix('>'));
    let level = level.filter(|level| level.len() == 1 && !args.recording.names_passes_or_library());
    let own_flags = level.map(|level| flags::for_pipeline(language, level, &options));
    let source = |first: Vec<String>| {
        let target = flags::target(path, language, &options, &args.compiler_flags);
        let flags = first.into_iter().chain(target).chain(args.compiler_flags.clone());
        Source::new(compiler.clone(), path, flags.map(OsString::from).collect())
    };
    if let Some(Ok(flags)) = own_flags {
        let input = Input { name: path.display().to_string(), bytes: Vec::new() };
        return Ok(Job { origin: Origin::Compiler(source(flags)?), ..Job::new(input, options) });
    }
    // At level 0 a compiler leaves out what the optimizer needs, and clang adds `optnone`.
    let level = args.recording.level.as_deref().filter(|level| *level != "0").unwrap_or("2");
    let mut job = source(flags::common(language, level))?.front_end_job(options.clone())?;
    if let Some(Err(flag)) = own_flags {
        job.warnings.push(format!(
            "{} has nothing like {flag}, so this is the pipeline of `opt`, and not its own",
            compiler.name()
        ));
    }
    Ok(job)
}

impl Source {
    fn new(compiler: Compiler, path: &Path, flags: Vec<OsString>) -> Result<Source> {
        // A leading `./` keeps an odd name from being read as a flag, or as a file of flags.
        let is_odd = matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
        let path = if is_odd { Path::new(".").join(path) } else { path.to_owned() };
        let source = Source { compiler, path, flags, keeps_small_functions: false };
        if source.is_rust() { rust::settle(source) } else { Ok(source) }
    }

    fn is_rust(&self) -> bool {
        self.compiler.language == Language::Rust
    }

    fn has_flag(&self, start: &str) -> bool {
        self.flags.iter().any(|flag| flag.as_encoded_bytes().starts_with(start.as_bytes()))
    }
}
