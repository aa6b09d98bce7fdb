//! Gets control back when the compiler's own back end is done with a module.

use std::cell::Cell;

use anyhow::{Context, Result};

use crate::llvm::api::address_of;
use crate::llvm::hooks::replace_slot;
use crate::sys::exit_now;

const SLOTS: usize = 24;

thread_local! {
    static LAST_WORK: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
}

/// In a copy, which ends after `work`. Every back end has the pass whose last method this replaces.
pub fn at_end_of_back_end(work: impl FnOnce() + 'static) -> Result<()> {
    extern "C" fn finalized() {
        LAST_WORK.take().into_iter().for_each(|work| work());
        exit_now(0)
    }
    let unknown = "its back end is not as irstep expects";
    let vtable = address_of("_ZTVN4llvm28MachineModuleInfoWrapperPassE").context(unknown)?;
    let method = address_of("_ZN4llvm28MachineModuleInfoWrapperPass14doFinalizationERNS_6ModuleE");
    LAST_WORK.set(Some(Box::new(work)));
    // SAFETY: the vtable lies among other readable data, and the stand-in never returns.
    unsafe {
        let mut slots = (0..SLOTS).map(|index| (vtable as *mut usize).add(index));
        let slot = slots.find(|slot| Some(slot.read()) == method).context(unknown)?;
        replace_slot(slot as usize, finalized as *const ()).context(unknown)
    }
}
