//! Runs a compiler on one source file, for the sake of its pipeline.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::session::{Next, Session};
use super::{Entrance, assembly};
use crate::protocol::Event;
use crate::record::assemble::Assembler;
use crate::text::counted;
use crate::trace::Outcome;

pub struct Compilation {
    session: Mutex<Session>,
    assembly: Option<PathBuf>,
    _folder: Arc<TempDir>,
}

pub enum Compiled {
    Entered(Box<Entrance>),
    /// The compiler has ended with no pipeline to record.
    Missed,
}

/// Runs `command` up to its first pipeline. It writes into `folder`, and any `assembly` there.
pub fn enter(
    command: &mut Command,
    folder: Arc<TempDir>,
    assembly: Option<PathBuf>,
    should_stop: &dyn Fn() -> bool,
) -> Result<Compiled> {
    let mut session = Session::start(command, false)?;
    loop {
        ensure!(!should_stop(), "the compiler was stopped");
        match session.poll()? {
            Next::Pipeline(mut entrance) if !entrance.is_allocator_shim() => {
                let session = Mutex::new(session);
                entrance.compilation = Some(Compilation { session, assembly, _folder: folder });
                return Ok(Compiled::Entered(entrance));
            }
            Next::Ended(_) => return Ok(Compiled::Missed),
            Next::Pipeline(_) | Next::Idle => {}
        }
    }
}

impl Compilation {
    /// Waits for the compiler's end, and adds what only that tells. `own` is the assembly of its copy.
    pub(super) fn conclude(
        &self,
        own: Option<&str>,
        assembler: &mut Assembler,
        outcome: &mut Outcome,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<()> {
        let mut session = self.session.lock().unwrap_or_else(PoisonError::into_inner);
        let mut others = 0;
        let status = loop {
            match session.poll()? {
                _ if is_cancelled() => return Ok(()),
                Next::Pipeline(entrance) => others += usize::from(!entrance.is_allocator_shim()),
                Next::Idle => {}
                Next::Ended(status) => break status,
            }
        };
        let caveat = match &self.assembly {
            _ if !status.success() => Some("the compiler failed after this pipeline".to_owned()),
            _ if others > 0 => Some(format!(
                "the compiler ran {}, which `irstep build` records too",
                counted(others, "other pipeline")
            )),
            Some(path) => {
                let bytes = std::fs::read(path).context("the compiler wrote no assembly")?;
                let real = String::from_utf8_lossy(&bytes).into_owned();
                let difference = own.and_then(|own| assembly::difference(own, &real));
                // Where they agree, the copy's is better: it says which block is which.
                if own.is_none() || difference.is_some() {
                    assembler.add(Event::Assembly(real))?;
                }
                difference
                    .map(|it| format!("the steps do not end in the compiler's assembly\n{it}"))
            }
            None => None,
        };
        outcome.difference = outcome.difference.take().or(caveat);
        Ok(())
    }
}
