//! What a supervisor and its worker say to each other. Both are the same program, so unlike the
//! trace's records these may change freely.

mod channel;
pub mod compiler;
pub mod facts;
mod refusal;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::passes::Pipeline;
use crate::release::Version;
use crate::trace::{Id, Input, ListId, Options, Status, TextId, TypePattern, wire};

pub use channel::{Sender, take_events};
pub use refusal::Refusal;

pub const DAMAGED_REPORT: &str = "the worker's report is damaged";

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub task: Task,
    pub library: PathBuf,
    pub input: Input,
    pub options: Options,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Task {
    Record,
    RunWithoutHooks,
    Lint,
    Probe,
    /// Ask the analyses about the first function, and compare its accesses with this one.
    Facts(Option<facts::Place>),
}

impl Job {
    pub fn new(task: Task, input: Input, options: &Options) -> Job {
        Job { task, library: PathBuf::new(), input, options: options.clone() }
    }
}

/// Texts and stacks are numbered by the worker, and the supervisor, which adds some of its own, renumbers them.
#[derive(Serialize, Deserialize)]
pub enum Event {
    Refused(Refusal),
    /// The library passed its check. Its file comes first, then the plugins', each with what to add
    /// to an address in the file to get that in memory.
    Library {
        images: Vec<(PathBuf, usize)>,
        version: Version,
        checks: Vec<Check>,
        /// There is no table for the release, so every pass run is held to the replay check.
        is_calibrated: bool,
    },
    /// A compiler is about to run this pipeline on this module, which is bitcode.
    Entered {
        pipeline: Pipeline,
        module: Vec<u8>,
    },
    Parsed {
        functions: usize,
        optnone_functions: usize,
        warnings: Vec<String>,
        /// What the trace is to keep in place of the input.
        stripped: Option<String>,
    },
    Text(String),
    Entity(wire::Entity),
    Define(Id, wire::Content),
    DefineWide(Id, TextId, TextId, ListId),
    Repetition(wire::Repetition),
    List(wire::List),
    Slot(wire::Slot),
    /// Return addresses, innermost first.
    Stack(Vec<usize>),
    Change(wire::Change),
    /// A change that is no step.
    Context(wire::Change),
    Visit,
    /// irstep's own pass ends a part of a step, or a step.
    Part {
        why: TextId,
    },
    Step {
        author: TextId,
        why: TextId,
    },
    Remark(wire::Remark),
    Start,
    Begin(wire::Run),
    /// The end of a pass, or of a pass manager or adaptor, which has no `Begin`.
    End {
        pass: TextId,
        unit: TextId,
    },
    /// LLVM's own print of a function or of the module, where it may differ from the last one.
    Expect(Option<Id>, String),
    /// There is no time to print what the pass that is about to end ran on.
    Unchecked,
    Ir(String),
    Assembly(String),
    /// What LLVM's `lint` pass prints, with instructions tagged as in a complaint.
    Lint(String),
    Facts(facts::FunctionFacts),
    /// The module is invalid, and the verifier is about to say why. Pairs its metadata numbers with the trace's.
    Invalid(Status, Vec<(u32, u32)>),
    /// The verifier's next words, on the module or on the function of this index.
    Complaint(Option<usize>, Vec<u8>),
    /// What LLVM requires of the intrinsic of this name.
    Signature(String, Vec<TypePattern>),
    /// LLVM has crashed, given up or run out of time.
    Fault {
        /// Return addresses, innermost first.
        stack: Vec<usize>,
        /// What LLVM was working on, and whether that is inferred.
        instruction: Option<(Id, bool)>,
    },
    Done(Status, String),
}

impl Event {
    /// The last that a worker sends.
    pub fn ending(result: anyhow::Result<()>) -> Event {
        match result.map_err(anyhow::Error::downcast) {
            Ok(()) => Event::Done(Status::Finished, String::new()),
            Err(Ok(refusal)) => Event::Refused(refusal),
            Err(Err(error)) => Event::Done(Status::Failed, format!("{error:#}")),
        }
    }
}

/// One thing that the start-up check tried.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub name: String,
    pub works: bool,
    /// What it gives, or what is lost without it.
    pub detail: String,
}
