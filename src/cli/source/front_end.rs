//! Takes only the front end's module from the compiler, for a pipeline that a worker runs.

use anyhow::Result;

use super::Source;
use super::compiler::Emit;
use crate::cli::job::{Job, Origin};
use crate::trace::{Input, Options};

impl Source {
    pub fn front_end_job(&self, options: Options) -> Result<Job> {
        let name = format!("{} (IR)", self.path.display());
        let input = Input { name, bytes: self.emit(Emit::FrontEnd)? };
        let (origin, warnings) = (Origin::FrontEnd(self.clone()), self.warnings());
        Ok(Job { origin, warnings, ..Job::new(input, options) })
    }

    pub fn compiler(&self) -> &super::Compiler {
        &self.compiler
    }
}
