//! Finds the flags with which rustc takes a lone file, by asking rustc.

use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use super::Source;
use super::compiler::Emit;

/// The last is what plain `rustc` assumes.
const EDITIONS: [&str; 4] = ["2024", "2021", "2018", "2015"];
const NO_MAIN: &str = "error[E0601]";

/// Adds the edition, the type and the name of the crate, where the user has not.
pub fn settle(mut source: Source) -> Result<Source> {
    let stem = source.path.file_stem().unwrap_or_default().to_string_lossy().replace('-', "_");
    let name = stem.replace(|it: char| !it.is_alphanumeric(), "_");
    if name != stem && !source.has_flag("--crate-name") {
        source.flags.push(format!("--crate-name={name}").into());
    }
    // rustc refuses both at once, and `-g` comes later.
    if source.flags.iter().any(|flag| flag == "-g") {
        source.flags.retain(|flag| flag != "-Cdebuginfo=1");
    }
    let mut first_error = None;
    for edition in EDITIONS {
        match check(with(&source, "--edition", edition)) {
            Ok(checked) => return Ok(with_small_functions(checked)),
            Err(error) if source.has_flag("--edition") => return Err(error),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(first_error.expect("each edition has failed"))
}

fn with(source: &Source, flag: &str, value: &str) -> Source {
    let mut changed = source.clone();
    changed
        .flags
        .extend((!source.has_flag(flag)).then(|| OsString::from(format!("{flag}={value}"))));
    changed
}

/// A file without `main` is a library.
fn check(source: Source) -> Result<Source> {
    match source.emit(Emit::Check) {
        Err(error) if error.to_string().contains(NO_MAIN) && !source.has_flag("--crate-type") => {
            check(with(&source, "--crate-type", "lib"))
        }
        checked => checked.map(|_| source),
    }
}

/// The compilation is changed only if a public function would otherwise be missing.
fn with_small_functions(source: Source) -> Source {
    let exports = |source: &Source| {
        let module = String::from_utf8_lossy(&source.emit(Emit::FrontEnd).ok()?).into_owned();
        let definitions = module.lines().filter_map(|line| line.strip_prefix("define "));
        Some(definitions.filter(|rest| !rest.starts_with("internal ")).count())
    };
    let keeping = Source { keeps_small_functions: true, ..source.clone() };
    let (plain, kept) = std::thread::scope(|scope| {
        let kept = scope.spawn(|| exports(&keeping));
        (exports(&source), kept.join().ok().flatten())
    });
    if plain.zip(kept).is_some_and(|(plain, kept)| kept > plain) { keeping } else { source }
}

pub fn keep_small_functions(rustc: &mut Command) {
    rustc.env("RUSTC_BOOTSTRAP", "1").arg("-Zcross-crate-inline-threshold=never");
}

impl Source {
    pub(super) fn warnings(&self) -> Vec<String> {
        let text = "rustc leaves a small `pub fn` for other crates to inline, and makes no code for \
            it; -Zcross-crate-inline-threshold=never was added to show it";
        self.keeps_small_functions.then(|| text.to_owned()).into_iter().collect()
    }
}
