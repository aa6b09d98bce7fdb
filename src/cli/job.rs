//! Starts a recording for a command, and explains why one does not start.

use std::fs::File;

use anyhow::{Result, bail};

use super::parse_error::ParseError;
use super::progress;
use super::source::Source;
use crate::protocol::Refusal;
use crate::record::{Finished, Host, Place, Recording, probe, with_sample_caveat};
use crate::trace::{Input, Options, Status};

/// A module, and how to record it.
#[derive(Clone)]
pub struct Job {
    pub input: Input,
    pub options: Options,
    pub origin: Origin,
    /// For the trace's header.
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub enum Origin {
    Module,
    /// The module was made from this file.
    FrontEnd(Source),
    /// The compiler makes the module when the job starts, and runs its own pipeline on it.
    Compiler(Source),
}

impl Job {
    pub fn new(input: Input, options: Options) -> Job {
        Job { input, options, origin: Origin::Module, warnings: Vec::new() }
    }

    pub fn source(&self) -> Option<&Source> {
        match &self.origin {
            Origin::Module => None,
            Origin::FrontEnd(source) | Origin::Compiler(source) => Some(source),
        }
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
        progress::loading(&self.input.name, || self.start_quietly(output, should_stop))
    }

    /// Draws nothing on the terminal.
    pub fn start_quietly(
        &self,
        output: Option<File>,
        should_stop: impl Fn() -> bool,
    ) -> Result<Recording> {
        let Origin::Compiler(source) = &self.origin else {
            return self.start_in(Place::Worker, output, should_stop);
        };
        let (job, place) = source.enter(self, &should_stop)?;
        job.start_in(place, output, should_stop)
    }

    pub fn start_in(
        &self,
        place: Place,
        output: Option<File>,
        should_stop: impl Fn() -> bool,
    ) -> Result<Recording> {
        let host = Host { place, warnings: self.warnings.clone() };
        let started =
            Recording::start_in(host, self.input.clone(), &self.options, output, should_stop);
        let is_unread = match &started {
            Ok(recording) => (recording.trace().read().outcome())
                .is_some_and(|outcome| outcome.status == Status::InvalidInput),
            Err(error) => error.downcast_ref().is_some_and(Refusal::is_unreadable_module),
        };
        if let Origin::FrontEnd(source) = &self.origin
            && is_unread
            && let Some(cause) =
                source.compiler().newer_than(&probe(self.options.llvm.as_deref())?.version)
        {
            bail!(cause);
        }
        let started = started.map_err(|error| match error.downcast_ref() {
            Some(Refusal::Parse { line, column, message }) => {
                ParseError::new(&self.input, *line, *column, message).into()
            }
            Some(Refusal::Bitcode { stop, message }) => {
                ParseError::bitcode(&self.input, stop.as_ref(), message).into()
            }
            Some(Refusal::Fatal(message)) => ParseError::fatal(&self.input, message).into(),
            _ => error,
        });
        started.map_err(|error| with_sample_caveat(error, &self.input, &self.options))
    }
}
