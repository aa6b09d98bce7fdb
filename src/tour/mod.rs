//! Tours: a file that names a module, a sample or a trace, and lists the stops of a talk on it.
//!
//! A stop's place is a condition, not a step's number, so that another LLVM finds it too.

mod built_in;
mod describe;
mod file;
mod find;
mod save;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub use built_in::BUILT_IN;
pub use describe::describe;
pub use find::Found;
pub use save::{Compile, Draft, Origin, save};

use crate::files::TextFile;
use crate::samples::Sample;
use crate::text::did_you_mean;
use crate::trace::Options;
use crate::view::slide::{SlidePane, Stretch};

pub struct Tour {
    /// The file or the built-in name, for messages.
    pub name: String,
    pub title: String,
    pub about: String,
    pub subject: Subject,
    pub stops: Vec<Stop>,
}

/// What a tour is about. The options are only those that a tour may choose.
pub enum Subject {
    Module(PathBuf, Options),
    Sample(&'static Sample, Options),
    Trace(PathBuf),
    /// A build's folder, and the functions whose traces are opened; none for all.
    Build(PathBuf, Vec<String>),
    /// A trace in the binary.
    Stored(&'static [u8]),
}

#[derive(Clone, PartialEq)]
pub struct Stop {
    /// Where it begins in the file, from 1.
    pub line: usize,
    pub place: Place,
    pub is_whole_run: bool,
    pub function: Option<String>,
    pub value: Option<String>,
    pub lines: Vec<Stretch>,
    pub pane: SlidePane,
    pub with_source: bool,
    /// To run the function on.
    pub arguments: Option<String>,
    pub with_verdict: bool,
    pub title: String,
    pub note: String,
}

#[derive(Clone, PartialEq)]
pub enum Place {
    Input,
    Result,
    /// One of the steps that a filter matches.
    Step(String, Nth),
    /// One of the verifier's findings with this code.
    Finding(String, Nth),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Nth {
    /// From 0.
    Index(usize),
    Last,
}

impl Tour {
    /// A built-in name comes first; `./NAME` is the file.
    pub fn open(path: &Path) -> Result<Tour> {
        let name = path.display().to_string();
        if let Some(built_in) = BUILT_IN.iter().find(|tour| tour.name == name) {
            return built_in.open();
        }
        if !path.exists() && path.extension().is_none() {
            let names = BUILT_IN.each_ref().map(|tour| tour.name);
            bail!("there is no file or built-in tour `{name}`{}", did_you_mean(&name, &names));
        }
        let read = || {
            // Reading a pipe or a device may never end.
            ensure!(path.metadata()?.is_file(), "it is not a file");
            TextFile::load(path)
        };
        file::parse(&read().with_context(|| format!("cannot read the tour {name}"))?)
    }
}

impl Subject {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Subject::Module(path, _) | Subject::Trace(path) | Subject::Build(path, _) => Some(path),
            Subject::Sample(..) | Subject::Stored(_) => None,
        }
    }
}

impl Nth {
    pub const FIRST: Nth = Nth::Index(0);

    fn of<T>(self, mut items: impl DoubleEndedIterator<Item = T>) -> Option<T> {
        match self {
            Nth::Index(index) => items.nth(index),
            Nth::Last => items.next_back(),
        }
    }
}
