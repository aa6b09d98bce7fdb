//! Files that replace older ones only when they are whole, and never replace the input.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use crate::sys;
use crate::text::plain_code;

/// A file that takes its name on [`OutputFile::keep`], and leaves nothing behind otherwise.
/// A device, a pipe or `-` is written directly.
pub struct OutputFile {
    pub file: File,
    path: PathBuf,
    temporary: Option<TempPath>,
}

impl OutputFile {
    pub fn create(path: &Path) -> Result<OutputFile> {
        Self::open(path).with_context(|| cannot_write(path))
    }

    fn open(path: &Path) -> io::Result<OutputFile> {
        let direct = |file| Ok(OutputFile { file, path: path.to_owned(), temporary: None });
        if is_dash(path) {
            return direct(sys::stdout_as_file()?);
        }
        let older = match File::options().write(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => return direct(file),
            Ok(file) => Some(file.metadata()?),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error),
        };
        let path = resolve(path)?;
        let mut builder = tempfile::Builder::new();
        sys::give_usual_permissions(builder.prefix(".irstep-"));
        let (file, temporary) = builder.tempfile_in(path.parent().unwrap_or(&path))?.into_parts();
        if let Some(older) = older {
            file.set_permissions(older.permissions())?;
        }
        Ok(OutputFile { file, path, temporary: Some(temporary) })
    }

    pub fn is_stream(&self) -> bool {
        self.temporary.is_none()
    }

    pub fn keep_with(self, text: &str) -> Result<()> {
        self.with(text)?.keep()
    }

    /// A stream may be the terminal, so it gets no control codes.
    pub fn with(mut self, text: &str) -> Result<OutputFile> {
        let text = if self.is_stream() { plain_code(text) } else { text.into() };
        unless_closed(self.file.write_all(text.as_bytes()))
            .with_context(|| cannot_write(&self.path))?;
        Ok(self)
    }

    pub fn keep(self) -> Result<()> {
        let Some(temporary) = self.temporary else { return Ok(()) };
        // Some file systems report a full disk only when the data goes out.
        let synced = if holds_something(&self.path) { self.file.sync_data() } else { Ok(()) };
        synced
            .and_then(|()| temporary.persist(&self.path).map_err(|error| error.error))
            .with_context(|| cannot_write(&self.path))
    }

    /// Fails if another file has taken the name meanwhile.
    pub fn keep_as_new(self) -> Result<()> {
        let kept = self.temporary.map_or(Ok(()), |it| it.persist_noclobber(&self.path));
        kept.map_err(|refused| refused.error).with_context(|| cannot_write(&self.path))
    }

    /// All that has been written, unless this is a stream.
    pub fn written(&self) -> Option<Vec<u8>> {
        std::fs::read(self.temporary.as_ref()?).ok()
    }

    /// Keeps a file that is not whole. If an older one has its name, it takes the first that is
    /// free of `NAME.partial.EXT`, `NAME.partial-2.EXT` and so on, and returns that.
    pub fn keep_beside_older(self) -> Result<Option<PathBuf>> {
        if self.is_stream() || !holds_something(&self.path) {
            return self.keep().map(|()| None);
        }
        let mut temporary = self.temporary.context("a stream has no name")?;
        for number in 1.. {
            let mark = if number == 1 { "partial".to_owned() } else { format!("partial-{number}") };
            let path = (self.path.with_extension(mark))
                .with_added_extension(self.path.extension().unwrap_or_default());
            match temporary.persist_noclobber(&path) {
                Ok(()) => return Ok(Some(path)),
                Err(refused) => {
                    temporary = refused.path;
                    if refused.error.kind() != io::ErrorKind::AlreadyExists {
                        break;
                    }
                }
            }
        }
        // A full disk may have no room for another name.
        Ok(Some(temporary.keep()?))
    }
}

fn holds_something(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.len() > 0)
}

pub fn unless_closed(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}

pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

/// Refuses an `output` that is one of `inputs`, where `-` is the file behind standard input.
pub fn spare<'a>(inputs: impl IntoIterator<Item = &'a Path>, output: &Path) -> Result<()> {
    let is_output =
        |input| is_same_file(if is_dash(input) { Path::new("/dev/stdin") } else { input }, output);
    let is_input = !is_dash(output) && inputs.into_iter().any(is_output);
    ensure!(!is_input, "{} is the input: it will not be overwritten", output.display());
    Ok(())
}

/// Whether writing to one path would destroy what the other holds, or is about to hold.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    match (one.metadata(), other.metadata()) {
        // Only regular files are opened, since opening a pipe may wait for ever.
        (Ok(first), Ok(second)) => {
            first.is_file()
                && second.is_file()
                && same_file::is_same_file(one, other).unwrap_or(false)
        }
        _ => resolve(one).is_ok_and(|one| resolve(other).is_ok_and(|other| one == other)),
    }
}

/// Follows links, so that a link is written through and not replaced. The file need not exist.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize().or_else(|error| {
        let path = std::path::absolute(path)?;
        let (folder, name) = path.parent().zip(path.file_name()).ok_or(error)?;
        Ok(folder.canonicalize()?.join(name))
    })
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
