//! A compiler that waits at the entry of a pipeline or of a back end.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result};

use super::copy::Copy;
use super::single::Compilation;
use crate::protocol::compiler::{Message, Order, Report};
use crate::record::assemble::Assembler;
use crate::record::process::Worker;
use crate::sys::{ForkFiles, Link};
use crate::trace::{CompilerRun, Options, Outcome, Status};

const POLL: Duration = Duration::from_millis(20);

/// Dropping it lets the compiler go on.
pub struct Entrance {
    pub run: CompilerRun,
    /// The symbols that the module defines.
    pub functions: Vec<String>,
    /// Present if irstep ran the compiler only for this pipeline.
    pub(super) compilation: Option<Compilation>,
    link: Arc<Link>,
    was_stuck: Arc<AtomicBool>,
    has_finished: AtomicBool,
}

impl Entrance {
    pub(super) fn new(link: Link, run: CompilerRun, functions: Vec<String>) -> Entrance {
        Entrance {
            run,
            functions,
            compilation: None,
            link: Arc::new(link),
            was_stuck: Arc::default(),
            has_finished: false.into(),
        }
    }

    pub(in crate::record) fn fork(&self, options: &Options) -> Result<Worker> {
        let (files, ring) = ForkFiles::new().context("cannot share memory with the compiler")?;
        let order = Order::Fork { options: Box::new(options.clone()), files: files.paths() };
        order.send(&self.link).context("the compiler has ended")?;
        let (link, was_stuck) = (self.link.clone(), self.was_stuck.clone());
        Ok(Worker::of(Box::new(Copy { link, files, was_stuck, status: None }), ring))
    }

    /// rustc adds a module of its own to a program.
    pub(super) fn is_allocator_shim(&self) -> bool {
        !self.functions.is_empty() && self.functions.iter().all(|name| name.contains("7___rustc"))
    }

    /// Whether the last copy met a lock that was held at the fork. The compiler then still waits.
    pub(super) fn was_stuck(&self) -> bool {
        self.was_stuck.load(Ordering::Relaxed)
    }

    /// Whether the compiler has come through its own run of the pipeline.
    pub(super) fn has_finished(&self) -> bool {
        self.has_finished.load(Ordering::Relaxed)
    }

    /// Lets the compiler run the pipeline itself, unless the recording's `status` makes that pointless.
    pub(in crate::record) fn release(&self, status: Status) -> bool {
        let would_hang = status == Status::TimedOut && self.compilation.is_some();
        let is_wanted = !(self.was_stuck() || would_hang || status == Status::Cancelled);
        _ = is_wanted.then(|| Order::GoOn.send(&self.link));
        is_wanted
    }

    /// The compiler's print of its own result, or `None` if it does not get that far.
    pub(in crate::record) fn result(&self, is_cancelled: &dyn Fn() -> bool) -> Option<String> {
        while !is_cancelled() {
            if let Some(Report::Result(print)) = Report::receive(&self.link, POLL).ok()? {
                self.has_finished.store(true, Ordering::Relaxed);
                return Some(print);
            }
        }
        None
    }

    /// A compiler that is part of a build is not waited for. `own` is the assembly of its copy.
    pub(in crate::record) fn wait_for_end(
        &self,
        own: Option<&str>,
        assembler: &mut Assembler,
        outcome: &mut Outcome,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<()> {
        let Some(compilation) = &self.compilation else { return Ok(()) };
        compilation.conclude(own, assembler, outcome, is_cancelled)
    }
}
