//! Finds the text of the file that debug info names.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, anyhow, ensure};
use rustc_hash::FxHashMap;

use super::location::Frame;
use crate::samples::Sample;
use crate::trace::Trace;

const MOST_MEBIBYTES: u64 = 16;

/// The files read so far. One is read again when it changes.
#[derive(Default)]
pub struct Files {
    on_disk: FxHashMap<PathBuf, (Option<SystemTime>, Arc<Contents>)>,
    /// By their checksums.
    carried: FxHashMap<String, Arc<Contents>>,
}

/// Kept as bytes, since those are what a column counts.
pub struct Contents {
    bytes: Vec<u8>,
    line_starts: Vec<usize>,
    md5: String,
}

pub struct Found {
    pub contents: Arc<Contents>,
    /// Its checksum is not the one that the compiler recorded.
    pub has_changed: bool,
}

impl Files {
    pub fn find(&mut self, trace: &Trace, frame: &Frame) -> Result<Found> {
        let name = Path::new(frame.file_name());
        let embedded = frame.file_field("source").filter(|text| !text.is_empty());
        if let Some(text) = embedded.or_else(|| sample_source(trace, name)) {
            return Ok(Found { contents: Contents::new(text.into()), has_changed: false });
        }
        let checksum = checksum(frame);
        if let Some((sum, bytes)) = checksum.and_then(|sum| Some((sum, trace.shown_file(sum)?))) {
            let known = self.carried.entry(sum.to_owned());
            let contents = known.or_insert_with(|| Contents::new(bytes.to_vec())).clone();
            return Ok(Found { contents, has_changed: false });
        }
        let recorded = Path::new(frame.file_field("directory").unwrap_or_default()).join(name);
        let beside = Path::new(&trace.header().input).parent().unwrap_or(Path::new(""));
        let places = [
            recorded.clone(),
            beside.join(name),
            beside.join(name.file_name().unwrap_or_default()),
        ];
        let found = places.iter().filter(|path| path.exists()).map(|path| {
            let contents = self.read(path).map_err(|why| anyhow!("{}: {why}.", path.display()))?;
            let has_changed = checksum.is_some_and(|sum| !sum.eq_ignore_ascii_case(&contents.md5));
            // A module can name any file, and what is shown may be seen by others.
            let why = if has_changed {
                "has changed since it was compiled"
            } else {
                "has no checksum in the module"
            };
            ensure!(
                trace.header().shows_any_source || (checksum.is_some() && !has_changed),
                "{} {why}, so it is not shown.",
                name.display()
            );
            Ok(Found { contents, has_changed })
        });
        let best = found.min_by_key(|found: &Result<Found>| match found {
            Ok(found) => u8::from(found.has_changed),
            Err(_) => 2,
        });
        best.unwrap_or_else(|| {
            Err(anyhow!("{} is missing, and is not beside the input.", recorded.display()))
        })
    }

    /// The frame's file, if it comes from the disk and is the very one that was compiled.
    pub fn bytes_to_carry(&mut self, trace: &Trace, frame: &Frame) -> Option<Vec<u8>> {
        let Found { contents, has_changed } = self.find(trace, frame).ok()?;
        let is_from_disk = self.on_disk.values().any(|(_, read)| Arc::ptr_eq(read, &contents));
        (is_from_disk && !has_changed && checksum(frame).is_some()).then(|| contents.bytes.clone())
    }

    fn read(&mut self, path: &Path) -> Result<Arc<Contents>> {
        let facts = path.metadata()?;
        ensure!(facts.is_file(), "not a regular file");
        ensure!(facts.len() <= MOST_MEBIBYTES << 20, "larger than {MOST_MEBIBYTES} MiB");
        let modified = facts.modified().ok();
        if let Some((_, contents)) = self.on_disk.get(path).filter(|(then, _)| *then == modified) {
            return Ok(contents.clone());
        }
        let mut bytes = Vec::new();
        File::open(path)?.take(facts.len()).read_to_end(&mut bytes)?;
        let contents = Contents::new(bytes);
        self.on_disk.insert(path.to_owned(), (modified, contents.clone()));
        Ok(contents)
    }
}

fn checksum(frame: &Frame) -> Option<&str> {
    let kind = frame.file.as_ref().and_then(|file| file.field("checksumkind")?.word());
    frame.file_field("checksum").filter(|_| kind == Some("CSK_MD5"))
}

fn sample_source(trace: &Trace, name: &Path) -> Option<&'static str> {
    let sample = Sample::of(trace.source())?;
    (name.file_stem()? == sample.name).then_some(sample.source)
}

impl Contents {
    pub fn new(bytes: Vec<u8>) -> Arc<Contents> {
        let ends = bytes.split_inclusive(|&byte| byte == b'\n').scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        let line_starts = [0].into_iter().chain(ends).collect();
        Arc::new(Contents { md5: format!("{:x}", md5::compute(&bytes)), line_starts, bytes })
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len() - 1
    }

    /// `number` counts from 1.
    pub fn line(&self, number: usize) -> Option<&[u8]> {
        let end = *self.line_starts.get(number)?;
        Some(self.bytes[self.line_starts[number.checked_sub(1)?]..end].trim_ascii_end())
    }
}
