//! Starts a recording for a command, and explains why one does not start.

use std::fs::File;

use anyhow::{Result, bail};

use super::compile::Compiler;
use super::parse_error::ParseError;
use super::progress;
use crate::protocol::Refusal;
use crate::record::{Finished, Recording, probe, with_sample_caveat};
use crate::trace::{Input, Options, Status};

/// A module, and how to record it.
#[derive(Clone)]
pub struct Job {
    pub input: Input,
    pub options: Options,
    /// What made the module from a source file.
    pub compiler: Option<Compiler>,
}

impl Job {
    pub fn new(input: Input, options: Options) -> Job {
        Job { input, options, compiler: None }
    }

    /// Waits for the whole recording.
    pub fn record(&self) -> Result<Finished> {
        let recording = self.start()?;
        progress::follow(&recording, || false)?;
        recording.wait()
    }

    pub fn start(&self) -> Result<Recording> {
        self.start_unless(None, || false)
    }

    /// `output` receives the trace file as it grows.
    pub fn start_unless(
        &self,
        output: Option<File>,
        should_stop: impl Fn() -> bool,
    ) -> Result<Recording> {
        let start =
            || Recording::start_unless(self.input.clone(), &self.options, output, should_stop);
        let started = progress::loading(&self.input.name, start);
        let is_unread = match &started {
            Ok(recording) => (recording.trace().read().outcome())
                .is_some_and(|outcome| outcome.status == Status::InvalidInput),
            Err(error) => error.downcast_ref().is_some_and(Refusal::is_unreadable_module),
        };
        if let Some(compiler) = self.compiler.as_ref().filter(|_| is_unread)
            && let Some(cause) = compiler.newer_than(&probe(self.options.llvm.as_deref())?.version)
        {
            bail!(cause);
        }
        let started = started.map_err(|error| match error.downcast_ref() {
            Some(Refusal::Parse { line, column, message }) => {
                ParseError::new(&self.input, *line, *column, message).into()
            }
            Some(Refusal::Fatal(message)) => ParseError::fatal(&self.input, message).into(),
            _ => error,
        });
        started.map_err(|error| with_sample_caveat(error, &self.input, &self.options))
    }
}
