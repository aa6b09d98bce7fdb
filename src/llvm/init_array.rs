//! Has a machine list constructors in `.init_array`, as `llc` and clang do. The C API leaves them
//! in `.ctors`, which today's linkers and C libraries may never run, and has no setter for it.

use std::ffi::c_int;

use anyhow::{Context as _, Result, ensure};

use super::api::{Opaque, address_of, field};
use super::{Context, GlobalList, MachineSettings, Module, TargetMachine, log};

/// The options lie in the part that the machines of all targets share, so one target will do.
const TRIPLE: &str = "x86_64-unknown-linux-gnu";
const PROBE: &str = r#"target triple = "x86_64-unknown-linux-gnu"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @f, ptr null }]
declare void @f()"#;
/// `UseInitArray` is the lowest bit of the byte this far past `GlobalISelAbort`.
const DISTANCE: usize = 8;
const SEARCHED_BYTES: usize = 2048;

impl TargetMachine {
    /// The bit is tried on a scratch machine first, which is made for the back end's `level`.
    pub fn use_init_array_for(self, module: Module, level: i32) -> Result<()> {
        let is_list = |name: &[u8]| matches!(name, b"llvm.global_ctors" | b"llvm.global_dtors");
        if module.globals(GlobalList::Variables).iter().any(|global| is_list(&global.name()))
            && let Some(offset) =
                proven_offset(level).context("cannot have this LLVM use `.init_array`")?
        {
            self.set_lowest_bit(offset);
        }
        Ok(())
    }

    fn set_lowest_bit(self, offset: usize) {
        // SAFETY: the byte lies among the machine's options, which go on well past the field that was found.
        unsafe { *self.0.cast::<u8>().add(offset) |= 1 }
    }

    /// Where the C API's setter writes. Its 0 and 2 are stored as 1 and 2.
    fn offset_of_abort_mode(self) -> Option<usize> {
        let setter = address_of("LLVMSetTargetMachineGlobalISelAbort")?;
        // SAFETY: this is the declared signature, and the search ends at a field of the machine.
        unsafe {
            let set = std::mem::transmute::<usize, extern "C" fn(Opaque, c_int)>(setter);
            let stored = |mode, offset: usize| {
                set(self.0, mode);
                field::<u32>(self.0 as usize, offset as isize)
            };
            (0..SEARCHED_BYTES).step_by(4).find(|&at| (stored(2, at), stored(0, at)) == (2, 1))
        }
    }
}

/// `None` if LLVM writes no `.ctors` anyway.
fn proven_offset(level: i32) -> Result<Option<usize>> {
    let settings =
        MachineSettings { cpu: "", features: "", level, relocation_model: 0, code_model: 0 };
    let assembly = |machine: TargetMachine| {
        let module = Context::create().parse("", PROBE.as_bytes())?;
        module.set_data_layout(&machine.data_layout())?;
        let mut assembly = Ok(String::new());
        log::capture(|_| assembly = machine.compile(module));
        assembly
    };
    let plain = assembly(TargetMachine::new(TRIPLE, &settings)?)?;
    if !plain.contains(".ctors") {
        return Ok(None);
    }
    let machine = TargetMachine::new(TRIPLE, &settings)?;
    let offset = machine.offset_of_abort_mode().context("its options were not found")? + DISTANCE;
    machine.set_lowest_bit(offset);
    ensure!(assembly(machine)?.contains(".init_array"), "its options are laid out in a new way");
    Ok(Some(offset))
}
