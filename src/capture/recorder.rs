//! Attaches to a module, and reports what happens to it. Who runs the passes is not its concern.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::shadow::Shadow;
use crate::llvm::check::HookSupport;
use crate::llvm::{self, Metadata, Module, allocator, log};
use crate::protocol::Sender;
use crate::trace::{Options, Status};

/// It lasts as long as the process, since LLVM's value handles point into it.
#[derive(Clone, Copy)]
pub struct Recorder {
    pub shadow: &'static RefCell<Shadow>,
}

impl Recorder {
    /// Reports the module as it is now. `numbers` are those that its file gives to metadata.
    pub fn attach(
        module: Module,
        numbers: FxHashMap<Metadata, u32>,
        support: HookSupport,
        options: &Options,
        sender: Rc<RefCell<Sender>>,
    ) -> Recorder {
        let shadow = Shadow::of_input(module, numbers, support, options, sender);
        Recorder { shadow: Box::leak(Box::new(RefCell::new(shadow))) }
    }

    pub fn watch_optimizer(self, run_passes: impl FnOnce() -> Result<()>) -> Result<()> {
        self.shadow.borrow_mut().expect_input();
        llvm::fault::catch()?;
        llvm::listen(self.shadow, run_passes)?;
        allocator::track(None);
        self.shadow.borrow_mut().finish();
        Ok(())
    }

    pub fn watch_back_end<T>(self, compile: impl FnOnce() -> Result<T>) -> Result<T> {
        log::hear_back_end()?;
        self.shadow.borrow_mut().begin_back_end();
        let result = llvm::listen(self.shadow, compile)?;
        self.shadow.borrow_mut().end_back_end();
        Ok(result)
    }

    /// The compiler starts its back end after irstep has returned to it. `finish` comes at the end.
    pub fn watch_compilers_back_end(self, finish: impl FnOnce() + 'static) -> Result<()> {
        llvm::compiler::at_end_of_back_end(move || {
            self.shadow.borrow_mut().end_back_end();
            finish();
        })?;
        log::hear_back_end()?;
        self.shadow.borrow_mut().begin_back_end();
        llvm::listen_from_now(self.shadow);
        Ok(())
    }

    /// Sends what the verifier says, and ends the process.
    pub fn report_invalid(self, status: Status, unknown_debug_version: Option<u32>) -> ! {
        self.shadow.borrow().report_invalid(status, unknown_debug_version)
    }
}
