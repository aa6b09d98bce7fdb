//! Gets control back when the compiler's own back end is done with a module.

use std::cell::Cell;

use anyhow::{Context, Result};

use crate::llvm::hooks::replace_in_vtable;
use crate::sys::exit_now;

thread_local! {
    static LAST_WORK: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
}

/// In a copy, which ends after `work`. Every back end has the pass whose last method this replaces.
pub fn at_end_of_back_end(work: impl FnOnce() + 'static) -> Result<()> {
    extern "C" fn finalized() {
        LAST_WORK.take().into_iter().for_each(|work| work());
        exit_now(0)
    }
    let vtable = "_ZTVN4llvm28MachineModuleInfoWrapperPassE";
    let method = "_ZN4llvm28MachineModuleInfoWrapperPass14doFinalizationERNS_6ModuleE";
    LAST_WORK.set(Some(Box::new(work)));
    // SAFETY: the stand-in reads no argument, and never returns.
    unsafe { replace_in_vtable(vtable, method, finalized as *const ()) }
        .context("its back end is not as irstep expects")
}
