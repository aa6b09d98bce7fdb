//! The LLVM of a compiler whose process irstep has been loaded into.
//!
//! In the compiler itself, only the entries of pipelines and back ends are patched, and modules are only read,
//! through the C API. All other hooks go into a forked copy.

mod back_end;
mod back_end_run;
mod callbacks;
mod entry;
mod printer;
mod units;

use anyhow::Result;

pub use back_end::at_end_of_back_end;
pub use back_end_run::{BackEndRun, intercept_back_ends};
pub(super) use entry::try_on_next_pipeline;
pub use entry::{PipelineRun, announce_own_pipelines, intercept};
pub use printer::take_assembly;

/// Finds the compiler's LLVM, and changes nothing in it.
pub fn bind() -> Result<()> {
    super::api::bind(libloading::os::unix::Library::this())
}

/// In a copy: from now on LLVM's fatal errors and its log come to irstep.
pub fn take_over() -> Result<()> {
    super::hooks::install_fatal_error_handler();
    super::log::install()
}
