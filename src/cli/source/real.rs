//! Has the compiler run its own pipeline on a source file, with irstep inside it.

use std::process::Stdio;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::Source;
use super::compiler::Emit;
use crate::cli::job::Job;
use crate::record::Place;
use crate::record::compiler::{Compiled, enter};

impl Source {
    /// Starts the compiler, and returns the job to record and where. A compiler that cannot be
    /// entered gives a job for a worker instead.
    pub fn enter(&self, job: &Job, should_stop: &dyn Fn() -> bool) -> Result<(Job, Place)> {
        let codegen = job.options.codegen;
        ensure!(
            !(codegen && self.has_flag("-flto") && !self.has_flag("-fno-lto")),
            "--codegen cannot apply: with -flto it is the linker that runs the back end"
        );
        let folder = Arc::new(tempfile::tempdir()?);
        let emit = if codegen { Emit::Assembly } else { Emit::Optimized };
        let (mut command, output) = self.command(emit, folder.path());
        command.stdout(Stdio::null()).stderr(Stdio::null());
        match enter(&mut command, folder, codegen.then_some(output), should_stop)? {
            Compiled::Entered(entrance) => {
                let job = Job { warnings: self.warnings(), ..job.clone() };
                Ok((job, Place::Compiler(entrance.into())))
            }
            // If the file is at fault, the front end says so.
            Compiled::Missed => self.stand_in(job.options.clone()),
        }
    }
}
