//! Finds the machine functions of the back end that is running, and hears some of what befalls them.
//!
//! The hooks only listen. Nothing is added to the IR or the machine code, so the back end does what
//! it would do unwatched.

mod delegate;
mod objects;
mod print;
mod selection;

use std::cell::Cell;
use std::sync::OnceLock;

use anyhow::{Context, Result};

use super::api::{Opaque, function, version};
use super::hooks::replace_in_vtable;
use super::{Module, Value};
use crate::release::machine::MachineLayout;
pub use delegate::{Deed, Heard, take_heard, watch};
pub use objects::{Classes, MachineBlock, MachineFunction, MachineInstruction};
pub use print::Printer;

/// Where the pass that owns the `MachineModuleInfo` holds it.
const MODULE_INFO: usize = 32;

struct Support {
    layout: MachineLayout,
    initialize: unsafe extern "C" fn(Opaque, Opaque) -> bool,
    function_of: unsafe extern "C" fn(usize, Value) -> usize,
    printers: print::Functions,
}

static SUPPORT: OnceLock<Support> = OnceLock::new();

thread_local! {
    /// The module that is being compiled, and its `MachineModuleInfo`.
    static COMPILING: Cell<Option<(Opaque, usize)>> = const { Cell::new(None) };
}

fn support() -> &'static Support {
    SUPPORT.get().expect("machine code is only found once the hooks are in")
}

/// Must come before the back end starts. The error says why machine code cannot be read.
pub fn install() -> Result<()> {
    let layout = MachineLayout::of(version()[0]).context("that needs LLVM 22 or 23")?;
    let method = "_ZN4llvm28MachineModuleInfoWrapperPass16doInitializationERNS_6ModuleE";
    // SAFETY: each type is the one that the mangled name spells.
    let found = unsafe {
        Support {
            layout,
            initialize: function(&[method])?,
            function_of: function(&[
                "_ZNK4llvm17MachineModuleInfo18getMachineFunctionERKNS_8FunctionE",
            ])?,
            printers: print::Functions::find()?,
        }
    };
    if SUPPORT.set(found).is_ok() {
        let vtable = "_ZTVN4llvm28MachineModuleInfoWrapperPassE";
        // SAFETY: the stand-in has the method's type.
        unsafe { replace_in_vtable(vtable, method, initialize as *const ()) }
            .context("this LLVM's back end is not as irstep expects")?;
        delegate::enable();
        selection::install();
    }
    Ok(())
}

unsafe extern "C" fn initialize(pass: Opaque, module: Opaque) -> bool {
    COMPILING.set(Some((module, pass as usize + MODULE_INFO)));
    // SAFETY: LLVM's own call is passed on.
    unsafe { (support().initialize)(pass, module) }
}

impl Module {
    /// It exists from instruction selection until the function is emitted.
    pub fn machine_function(self, function: Value) -> Option<MachineFunction> {
        let (_, info) = COMPILING.get().filter(|&(module, _)| module == self.0)?;
        // SAFETY: the information lives as long as the back end runs, and this only looks up.
        let address = unsafe { (support().function_of)(info, function) };
        (address != 0).then_some(MachineFunction(address))
    }

    /// To be called when the back end is done, and has freed what it knew of the module.
    pub fn forget_machine_code(self) {
        COMPILING.set(None);
    }
}
