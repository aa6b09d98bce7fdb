//! Where a recorded pipeline runs, and what its trace is checked against.

use std::sync::Arc;

use anyhow::Result;

use super::assemble::Assembler;
use super::compiler::Entrance;
use super::libraries;
use super::process::Worker;
use super::real_result::Replayed;
use crate::protocol::{Event, Job};
use crate::trace::{CompilerRun, Outcome, SharedTrace, Status};

#[derive(Default)]
pub struct Host {
    pub place: Place,
    /// For the trace's header.
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub enum Place {
    #[default]
    Worker,
    /// The module and the pipeline are the compiler's, and the job's input gives only a name.
    Compiler(Arc<Entrance>),
    /// A worker stands in for a compiler that irstep cannot enter, whose own results these are.
    StandIn { run: CompilerRun, result: String, assembly: Option<String> },
}

impl Host {
    pub(super) fn start(
        &self,
        job: &mut Job,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<(Worker, Vec<String>)> {
        let (worker, passed_over) = match &self.place {
            Place::Compiler(entrance) => (entrance.fork(&job.options)?, Vec::new()),
            Place::Worker | Place::StandIn { .. } => libraries::start(job, is_cancelled)?,
        };
        Ok((worker, [self.warnings.clone(), passed_over].concat()))
    }

    pub(super) fn compiler(&self) -> Option<CompilerRun> {
        match &self.place {
            Place::Worker => None,
            Place::Compiler(entrance) => Some(entrance.run.clone()),
            Place::StandIn { run, .. } => Some(run.clone()),
        }
    }

    /// Holds the trace against what the compiler itself makes of the module.
    pub(super) fn conclude(
        &self,
        assembler: &mut Assembler,
        trace: &SharedTrace,
        outcome: &mut Outcome,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<()> {
        let Some(CompilerRun { program, .. }) = self.compiler() else { return Ok(()) };
        if matches!(&self.place, Place::Compiler(entrance) if !entrance.release(outcome.status)) {
            return Ok(());
        }
        // This is done while the compiler works.
        let replayed = (outcome.status == Status::Finished).then(|| Replayed::of(&trace.read()));
        let result = match &self.place {
            Place::Compiler(entrance) => entrance.result(is_cancelled),
            Place::StandIn { result, .. } => Some(result.clone()),
            Place::Worker => None,
        };
        let is_at_fault = matches!(outcome.status, Status::Failed | Status::TimedOut);
        outcome.difference = match (&result, replayed) {
            (Some(real), Some(replayed)) => replayed
                .difference(real, assembler.ir().as_deref())
                .map(|it| format!("the trace does not end as {program}'s own run did\n{it}")),
            (None, Some(_)) => Some(format!(
                "{program} did not finish its own run of the pipeline, so the trace is unchecked"
            )),
            (Some(_), None) if is_at_fault => Some(format!(
                "{program} went on to the end of the pipeline, where its recording did not"
            )),
            (_, None) => None,
        };
        *assembler.ir() = result;
        match &self.place {
            _ if outcome.status != Status::Finished => Ok(()),
            Place::Compiler(entrance) => {
                let own = trace.read().assembly().map(str::to_owned);
                entrance.wait_for_end(own.as_deref(), assembler, outcome, is_cancelled)
            }
            Place::StandIn { assembly: Some(text), .. } => {
                assembler.add(Event::Assembly(text.clone()))
            }
            _ => Ok(()),
        }
    }
}
