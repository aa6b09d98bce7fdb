//! Writes stops as a tour, with a trace beside it where the tour cannot name its input.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};

use super::{Stop, Subject, file};
use crate::files::cache::cache_folder;
use crate::files::output_file::{OutputFile, is_dash, spare};
use crate::record::Recording;
use crate::samples::Sample;
use crate::trace::{self, Build, Header, Id, Input, Options, Section, Trace, flags, index};

/// Where a trace came from.
#[derive(Clone, Default)]
pub struct Origin {
    /// INPUT, if it was a file or a folder.
    pub path: Option<PathBuf>,
    /// How to record its module again.
    pub options: Option<Options>,
    /// For a source file, which only its compiler can record again.
    pub compile: Option<Compile>,
}

/// Starts a recording that is written to the file.
pub type Compile = Arc<dyn Fn(File) -> Result<Recording> + Send + Sync>;

impl Origin {
    /// That of a tour's trace. A saved one may be recorded again only as a tour could ask.
    pub fn of(subject: &Subject, trace: &Trace) -> Origin {
        let options = match subject {
            Subject::Module(_, options) | Subject::Sample(_, options) => Some(options.clone()),
            Subject::Trace(_) | Subject::Build(..) => {
                options_of(trace.header(), Options::default())
            }
            Subject::Stored(_) => options_of(trace.header(), Options::default())
                .map(|options| Options { is_confined: false, ..options }),
        };
        Origin { path: subject.path().map(Path::to_owned), options, compile: None }
    }
}

/// A tour that has yet to be saved.
pub struct Draft<'a> {
    /// Without one, the tour is named after its file.
    pub title: Option<&'a str>,
    pub stops: &'a [Stop],
    /// The source files that the stops show, which go into the trace if one is written.
    pub sources: &'a [&'a [u8]],
}

/// Returns the name of the trace that it wrote too, if any. No file is written unless the tour,
/// read back, leads to the same places as `stops`.
pub fn save(
    path: &Path,
    Draft { title, stops, sources }: Draft,
    trace: &Trace,
    origin: &Origin,
    may_replace: bool,
) -> Result<Option<PathBuf>> {
    ensure!(!is_dash(path), "the screen is in use: give a file's name");
    let whole = std::path::absolute(path)?;
    let folder = whole.parent().context("give a file's name")?.canonicalize();
    let folder = folder.with_context(|| format!("cannot write {}", path.display()))?;
    let is_free = |path: &Path| {
        let name = path.display();
        spare(origin.path.as_deref(), path)?;
        ensure!(path.is_file() || !path.exists(), "{name} is not a file");
        let is_taken = path.symlink_metadata().is_ok();
        ensure!(!is_taken || may_replace, "{name} exists: :tour! replaces it");
        Ok(())
    };
    is_free(path)?;
    let trace_path = path.with_extension("irtrace");
    let (subject, recorded) = match nameable(trace, origin, &folder) {
        Some(subject) => (subject, None),
        None => {
            ensure!(trace_path != path, "that is the name for its trace: end it in .toml");
            is_free(&trace_path)?;
            let name = trace_path.file_name().context("give a file's name")?;
            (Subject::Trace(name.into()), Some(record_again(trace, origin, sources, &trace_path)?))
        }
    };
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let text = file::print(title.unwrap_or(&stem), &subject, stops)?;
    let reopened = match &subject {
        Subject::Build(name, follow) => Some(Build::open(&folder.join(name), &[])?.trace(follow)?),
        _ => None,
    };
    let played = recorded.as_ref().map(|(_, trace)| trace).or(reopened.as_ref()).unwrap_or(trace);
    for (index, (stop, written)) in stops.iter().zip(file::stops_of(&text)?).enumerate() {
        let place = |stop: &Stop, trace: &Trace| {
            let found = stop.find(trace).with_context(|| format!("stop {}", index + 1))?;
            let section = trace.section_at(found.slide.step);
            let run = section.header().compiler.clone().filter(|_| reopened.is_some());
            anyhow::Ok((run, section.own_step(found.slide.step), found.slide.finding))
        };
        let is_same = place(stop, trace)? == place(&written, played)?;
        ensure!(is_same, "stop {} is at another step when recorded again", index + 1);
    }
    let tour_file = OutputFile::create(path)?.with(&text)?;
    let has_trace = recorded.is_some();
    let mut files = recorded.map(|(file, _)| file).into_iter().chain([tour_file]);
    files.try_for_each(if may_replace { OutputFile::keep } else { OutputFile::keep_as_new })?;
    Ok(has_trace.then_some(trace_path))
}

/// The sample or file that gives `trace` under options that a tour may choose.
fn nameable(trace: &Trace, origin: &Origin, folder: &Path) -> Option<Subject> {
    let options = |base| options_of(trace.header(), base);
    let Some(path) = &origin.path else {
        let sample = Sample::of(trace.source())?;
        return Some(Subject::Sample(sample, options(sample.options(&Options::default()))?));
    };
    let is_index = path.file_name().is_some_and(|name| name == index::FILE_NAME);
    let real = path.canonicalize().ok()?;
    let name = pathdiff::diff_paths(real.parent().filter(|_| is_index).unwrap_or(&real), folder)?;
    let name = if name.to_str()?.is_empty() { PathBuf::from(".") } else { name };
    if is_index || path.is_dir() {
        // The next build replaces the one in the cache.
        let cache = cache_folder().and_then(|it| it.canonicalize().ok());
        let is_kept = cache.is_none_or(|cache| !real.starts_with(cache));
        return is_kept.then(|| Subject::Build(name, followed(trace)));
    }
    let bytes = fs::read(path).ok()?;
    if trace::file::is_trace(&bytes) {
        return Some(Subject::Trace(name));
    }
    // A source file is not its IR, and a module may have been edited since.
    let is_same = Input::of_file(String::new(), bytes).bytes == trace.source();
    Some(Subject::Module(name, options(Options::default()).filter(|_| is_same)?))
}

/// The symbols that a build was opened for; none if it was opened for all.
fn followed(trace: &Trace) -> Vec<String> {
    let functions = trace.sections().flat_map(Section::functions);
    let (followed, others): (Vec<Id>, Vec<Id>) = functions.partition(|&id| trace.is_followed(id));
    let symbol = |id| index::listed_name(trace, trace.first_self(id));
    let symbols: BTreeSet<String> = followed.into_iter().map(symbol).collect();
    if others.is_empty() { Vec::new() } else { symbols.into_iter().collect() }
}

/// `base` with what a tour may choose, if the recording had no other option.
fn options_of(header: &Header, base: Options) -> Option<Options> {
    let is_plain = (&header.tuning, &header.llvm_args, header.codegen)
        == (&base.tuning, &base.llvm_args, base.codegen)
        && header.plugins.is_empty()
        && header.functions.is_empty()
        && !header.strip_debug
        && !header.verify_each;
    is_plain.then(|| flags::recorded(header, base))
}

/// A trace in memory is not the bytes of its file, so LLVM runs once more.
fn record_again(
    trace: &Trace,
    origin: &Origin,
    sources: &[&[u8]],
    path: &Path,
) -> Result<(OutputFile, Trace)> {
    let mut file = OutputFile::create(path)?;
    let output = file.file.try_clone()?;
    let recording = match (&trace.header().compiler, &origin.compile) {
        (Some(_), Some(compile)) => compile(output)?,
        (Some(_), None) => bail!("a tour needs traces that last: save them with `irstep build -o`"),
        (None, _) => {
            let why = "open the trace from a file to make a tour of it";
            let (name, bytes) = (trace.header().input.clone(), trace.source().to_vec());
            Recording::start(
                Input { name, bytes },
                origin.options.as_ref().context(why)?,
                Some(output),
            )?
        }
    };
    let recorded = recording.wait()?.trace;
    file.file.write_all(&trace::file::source_chunks(sources)?)?;
    Ok((file, recorded))
}
