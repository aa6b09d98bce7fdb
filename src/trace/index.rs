//! The table of contents of a folder that holds the traces of a build.

use serde::{Deserialize, Serialize};

use super::{CompilerRun, Trace};

pub const FILE_NAME: &str = "index.json";
const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Index {
    /// The format's version.
    pub irstep_build: u32,
    /// Earlier stages come first.
    pub traces: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// A name in the folder, never a path.
    pub file: String,
    #[serde(flatten)]
    pub run: CompilerRun,
    pub steps: usize,
    pub functions: Vec<ListedFunction>,
}

/// A function that has a body of its own in a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedFunction {
    /// The symbol.
    pub name: String,
    pub steps: usize,
}

impl Index {
    /// Orders the entries so that a parallel build gives the same index every time.
    pub fn new(mut traces: Vec<Entry>) -> Index {
        traces.sort_by(|a, b| (a.run.stage, &a.run.module).cmp(&(b.run.stage, &b.run.module)));
        Index { irstep_build: VERSION, traces }
    }
}

impl Entry {
    pub fn of(file: String, trace: &Trace) -> Entry {
        let run = trace.header().compiler.clone().unwrap_or_default();
        Entry { file, run, steps: trace.rewrites().len(), functions: Vec::new() }
    }
}
