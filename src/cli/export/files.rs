//! The one file, or the numbered files, that an export goes to.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::cli::report;
use crate::files::output_file::{OutputFile, is_dash, spare};

pub fn names(output: &Path, count: usize, inputs: &[&Path]) -> Result<Vec<PathBuf>> {
    ensure!(
        count == 1 || is_file(output),
        "{count} frames make {count} pictures, and `{}` is no file to name them after\n\
         give a name such as `-o steps.svg`, choose one step with --at, or use --format html",
        output.display()
    );
    let name = |number| if count == 1 { output.to_owned() } else { numbered(output, number) };
    let paths: Vec<PathBuf> = (1..=count).map(name).collect();
    paths.iter().try_for_each(|path| spare(inputs.iter().copied(), path))?;
    Ok(paths)
}

/// The names for `count` pictures, where `paths` has one for each slide. The first picture of a
/// lone slide keeps the name that was asked for, and a stream gets only that one.
pub fn with_parts(
    output: &Path,
    paths: Vec<PathBuf>,
    count: usize,
    inputs: &[&Path],
) -> Result<Vec<PathBuf>> {
    if count == paths.len() {
        return Ok(paths);
    }
    if !is_file(output) {
        report::note(&format!(
            "this is the first of {count} pictures\ngive -o a file's name for all of them, or --size more rows"
        ));
        return Ok(paths);
    }
    let mut all = names(output, count, inputs)?;
    if let [only] = &paths[..] {
        all[0].clone_from(only);
    }
    Ok(all)
}

fn is_file(output: &Path) -> bool {
    !is_dash(output) && output.metadata().ok().is_none_or(|it| it.is_file())
}

/// No older file is replaced until every new one is whole.
pub fn write(paths: &[PathBuf], texts: &[String]) -> Result<()> {
    let fill = |(path, text): (&PathBuf, &String)| OutputFile::create(path)?.with(text);
    let whole: Vec<OutputFile> = paths.iter().zip(texts).map(fill).collect::<Result<_>>()?;
    whole.into_iter().try_for_each(OutputFile::keep)
}

pub fn mention_series(output: &Path, paths: &[PathBuf]) {
    let [first, .., last] = paths else { return };
    report::note(&format!("wrote {} to {}", first.display(), last.display()));
    let next = numbered(output, paths.len() + 1);
    if next.exists() {
        report::note(&format!("{} is older, and no part of this export", next.display()));
    }
}

fn numbered(output: &Path, number: usize) -> PathBuf {
    let mut name = output.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number:03}"));
    output.with_file_name(name).with_added_extension(output.extension().unwrap_or("svg".as_ref()))
}
