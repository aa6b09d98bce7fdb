//! Leads from a refusal by the kernel's BPF verifier to its cause, as `docs/guide/kernel.md` describes.
//!
//! `log` reads what a loader printed, `locate` finds its instructions among the build's `code`,
//! and `inquiry` asks the trace what became of the checks on the way to the one that failed.

pub mod array;
mod cause;
mod chain;
mod code;
mod inquiry;
mod locate;
pub mod log;
mod path;
mod relocations;
mod spelling;
mod stack;

use anyhow::{Result, ensure};

pub use cause::Cause;
pub use stack::Frame;

use crate::ir::name::matches_function;
use crate::query::guards::Sources;
use crate::trace::{Id, Trace};
use crate::verifier::Complaint;
use code::Code;
use locate::Loaded;
use log::Refusal;

/// How many instructions of the verifier's path are worth showing.
const MOST_FEEDERS: usize = 7;

/// A refusal, in the terms of a trace.
pub struct Diagnosis {
    pub refusal: Refusal,
    /// `None` where irstep has no explanation of the kernel's words.
    pub complaint: Option<Complaint>,
    pub program: String,
    /// The other programs that the log fits as well.
    pub rivals: Vec<String>,
    /// The one that holds the failing instruction.
    pub function: Id,
    pub failing: Option<Failing>,
    /// The line of the final IR that the refusal is about.
    pub access: Option<Id>,
    /// What goes into the address or the size that was refused.
    pub sources: Option<Sources>,
    pub cause: Cause,
}

pub struct Failing {
    /// As the kernel counts, through the appended functions.
    pub slot: usize,
    /// From the start of its function.
    pub own_slot: usize,
    /// As LLVM prints it.
    pub text: String,
}

/// One for each refusal in `log` that is about this build. `functions` choose among the programs.
pub fn diagnose(trace: &Trace, log: &str, functions: &[String]) -> Result<Vec<Result<Diagnosis>>> {
    ensure!(
        trace.sections().any(|section| section.assembly().is_some()),
        "the trace has no assembly to compare the log with: record it with --codegen"
    );
    let all = Code::all(trace);
    ensure!(
        !all.is_empty(),
        "the input has no BPF function\n\
         a file named NAME.bpf.c is compiled for BPF, and any other needs `--triple bpf`"
    );
    let is_wanted = |code: &Code| {
        functions.is_empty() || functions.iter().any(|name| matches_function(name, &code.name))
    };
    let diagnose = |refusal: Refusal| {
        let mut fitting = Loaded::fitting(trace, &all, &refusal, &is_wanted)?;
        let complaint = Complaint::of(&refusal.reason());
        if refusal.path.is_empty() {
            narrow(trace, &all, &refusal, complaint, &mut fitting)?;
        }
        Ok(Diagnosis::new(trace, &all, &fitting, complaint, refusal.clone()))
    };
    Ok(log::read(log.as_bytes()).into_iter().map(diagnose).collect())
}

/// Some reasons tell their program, and their build, with no instruction.
fn narrow(
    trace: &Trace,
    all: &[Code],
    refusal: &Refusal,
    complaint: Option<Complaint>,
    fitting: &mut Vec<Loaded>,
) -> Result<()> {
    let lacks = match complaint {
        Some(Complaint::Relocation) if chain::spelling(refusal).is_some() => {
            fitting.retain(|loaded| chain::site(trace, loaded, None, refusal).is_some());
            "no program here has such a relocation"
        }
        Some(Complaint::Stack) => {
            fitting.retain(|it| stack::may_overflow(&stack::deepest(trace, all, it.program())));
            "no program here needs so much stack"
        }
        _ => "",
    };
    ensure!(!fitting.is_empty(), "the log is of another build: {lacks}");
    Ok(())
}

impl Diagnosis {
    fn new(
        trace: &Trace,
        all: &[Code],
        fitting: &[Loaded],
        complaint: Option<Complaint>,
        refusal: Refusal,
    ) -> Diagnosis {
        let loaded = &fitting[0];
        // The stack is added up after the last instruction has passed.
        let last = refusal.path.last().filter(|_| !refusal.reason().contains("stack size"));
        let found = last.and_then(|visit| Some((visit.slot, loaded.at(visit.slot)?)));
        let place = found.map(|(_, place)| place);
        let (access, sources, cause) = match complaint {
            Some(Complaint::Stack) => {
                (None, None, stack::cause(stack::deepest(trace, all, loaded.program())))
            }
            Some(Complaint::Relocation) => {
                let site = chain::site(trace, loaded, place, &refusal);
                let machine = place.and_then(|(_, built)| built.machine);
                (site, None, site.map_or(Cause::Unknown, |site| chain::cause(trace, site, machine)))
            }
            _ => match place.and_then(|(_, built)| Some((built, inquiry::access(trace, built)?))) {
                Some((built, access)) => {
                    let (sources, cause) = inquiry::find(trace, &refusal, complaint, built, access);
                    (Some(access), Some(sources), cause)
                }
                None => (None, None, Cause::Unknown),
            },
        };
        let holder =
            place.map(|(code, _)| code.function).or(access.and_then(|id| trace.function_of(id)));
        Diagnosis {
            complaint,
            program: loaded.program().name.clone(),
            rivals: fitting[1..].iter().map(|other| other.program().name.clone()).collect(),
            function: holder.unwrap_or(loaded.program().function),
            failing: found.map(|(slot, (_, built))| Failing {
                slot,
                own_slot: built.slot,
                text: built.text.clone(),
            }),
            access,
            sources,
            cause,
            refusal,
        }
    }

    /// The last of what [`path::feeders`] finds, if the reason is about an instruction.
    pub fn feeders(&self) -> Vec<(usize, &str, &str)> {
        let all = self.failing.iter().flat_map(|_| path::feeders(&self.refusal));
        let mut rows: Vec<_> = all.take(MOST_FEEDERS).collect();
        rows.reverse();
        rows
    }
}
