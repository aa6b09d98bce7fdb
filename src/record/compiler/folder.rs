//! Puts the traces of a build, and their index, into a folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use tempfile::{TempDir, TempPath};

use crate::files::output_file::OutputFile;
use crate::trace::index::{self, Entry, Index};
use crate::trace::{BuildStage, CompilerRun, Outcome, Trace};

const LONGEST_STEM: usize = 80;

/// A folder holds one build. Nothing in it changes before [`BuildFolder::keep`].
pub struct BuildFolder {
    pub path: PathBuf,
    /// The traces of the build that it holds now.
    pub older: Vec<String>,
    unfinished: Option<TempDir>,
    is_new: bool,
}

/// A trace that has no name yet.
pub struct Recorded {
    path: TempPath,
    pub entry: Entry,
    pub outcome: Outcome,
    pub warnings: Vec<String>,
}

impl Recorded {
    pub fn new(path: TempPath, trace: &Trace) -> Recorded {
        let outcome = trace.outcome().cloned().unwrap_or_default();
        let warnings = trace.header().warnings.clone();
        Recorded { path, entry: Entry::of(String::new(), trace), outcome, warnings }
    }
}

impl BuildFolder {
    pub fn open(path: &Path) -> Result<BuildFolder> {
        let older = match path.join(index::FILE_NAME).symlink_metadata() {
            Ok(_) => Index::read(path).context("the folder's index would be replaced")?.traces,
            Err(_) => Vec::new(),
        };
        // An index may be someone else's, and must not have other files deleted.
        let older = older.into_iter().map(|entry| entry.file).filter(|it| it.ends_with(".irtrace"));
        let is_new = !path.exists();
        let unfinished = fs::create_dir_all(path)
            .and_then(|()| tempfile::Builder::new().prefix(".unfinished-").tempdir_in(path))
            .with_context(|| format!("cannot write into the folder {}", path.display()))?;
        let (path, unfinished) = (path.to_owned(), Some(unfinished));
        Ok(BuildFolder { path, older: older.collect(), unfinished, is_new })
    }

    pub fn new_file(&self) -> Result<(File, TempPath)> {
        let folder = self.unfinished.as_ref().map_or(&*self.path, TempDir::path);
        // The build may clean the folder, as `cargo clean` or `make clean` would.
        let file = fs::create_dir_all(folder)
            .and_then(|()| tempfile::Builder::new().make_in(folder, |path| File::create_new(path)));
        Ok(file.context("cannot write the trace")?.into_parts())
    }

    /// Names the traces, and puts them in place of the older ones.
    pub fn keep(&self, recorded: &mut [Recorded], lost: Vec<CompilerRun>) -> Result<()> {
        recorded.sort_by_cached_key(|Recorded { entry, .. }| {
            (entry.run.rank(), entry.run.module.clone(), entry.steps)
        });
        let older: FxHashSet<&String> = self.older.iter().collect();
        let mut taken = FxHashSet::default();
        for Recorded { entry, .. } in &mut *recorded {
            let stem = stem(&entry.run);
            let numbered = (2..).map(|number| format!("{stem}-{number}.irtrace"));
            let mut names = [format!("{stem}.irtrace")].into_iter().chain(numbered);
            let is_free = |name: &String| {
                // Another system may not tell the cases apart.
                taken.insert(name.to_lowercase())
                    && (older.contains(name) || self.path.join(name).symlink_metadata().is_err())
            };
            entry.file = names.find(is_free).expect("the numbers have no end");
        }
        let index = Index::new(recorded.iter().map(|it| it.entry.clone()).collect(), lost);
        let index_file = OutputFile::create(&self.path.join(index::FILE_NAME))?;
        let index_file = index_file.with(&(index.into_json()? + "\n"))?;
        older.iter().for_each(|name| _ = fs::remove_file(self.path.join(name)));
        for Recorded { path, entry, .. } in recorded {
            let place = self.path.join(&entry.file);
            fs::rename(path, &place)
                .with_context(|| format!("cannot write {}", place.display()))?;
        }
        index_file.keep()
    }
}

impl Drop for BuildFolder {
    fn drop(&mut self) {
        self.unfinished = None;
        // This fails unless it is empty.
        _ = self.is_new.then(|| fs::remove_dir(&self.path));
    }
}

/// A file name that every system and shell takes.
fn stem(run: &CompilerRun) -> String {
    let name = run.module.rsplit('/').next().unwrap_or_default();
    let name =
        if run.module.contains(&run.owner) { name } else { &format!("{}.{name}", run.owner) };
    let plain = |it: char| if it.is_ascii_alphanumeric() || "-.".contains(it) { it } else { '_' };
    let name: String =
        name.trim_start_matches(['.', '-']).chars().take(LONGEST_STEM).map(plain).collect();
    let name = if name.is_empty() { "module" } else { &name };
    let link = if run.stage == BuildStage::Link { ".link" } else { "" };
    format!("{name}{link}{}", if run.back_end { ".back-end" } else { "" })
}
