//! Target machines, made as `opt` makes them.

use std::ffi::CString;
use std::ptr::null_mut;

use anyhow::{Result, bail};

use super::Module;
use super::api::{Opaque, address_of, api, take_message};

const TARGETS: &str = "AArch64 AMDGPU ARC ARM AVR BPF CSKY DirectX Hexagon Lanai LoongArch M68k Mips MSP430 \
    NVPTX PowerPC RISCV Sparc SPIRV SystemZ VE WebAssembly X86 XCore Xtensa";

/// Lives as long as the process.
#[derive(Clone, Copy)]
pub struct TargetMachine(pub(super) Opaque);

/// What a machine is made from, besides its triple.
pub struct MachineSettings<'a> {
    pub cpu: &'a str,
    pub features: &'a str,
    /// The code generator's, from 0 to 3; `opt` uses 0.
    pub level: i32,
    /// An `LLVMRelocMode`.
    pub relocation_model: i32,
    /// An `LLVMCodeModel`.
    pub code_model: i32,
}

pub(super) fn initialize_all() {
    for target in TARGETS.split(' ') {
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
            if let Some(address) = address_of(&format!("LLVMInitialize{target}{part}")) {
                // SAFETY: each of these functions takes and returns nothing.
                unsafe { std::mem::transmute::<usize, extern "C" fn()>(address)() }
            }
        }
    }
}

pub fn normalize_triple(triple: &str) -> Result<String> {
    let triple = CString::new(triple)?;
    // SAFETY: takes any string, and the result is ours.
    Ok(unsafe { take_message((api().normalize_triple)(triple.as_ptr())) })
}

/// The name of this machine's processor, and its features.
pub fn host_processor() -> (String, String) {
    // SAFETY: both take nothing, and their results are ours.
    unsafe { (take_message((api().host_cpu)()), take_message((api().host_features)())) }
}

impl TargetMachine {
    /// What LLVM prints while it makes such a machine: complaints, or the lists that `help` asks for.
    pub fn comments_on(triple: &str, settings: &MachineSettings) -> String {
        super::log::capture(|_| _ = TargetMachine::new(triple, settings))
    }

    pub fn new(triple: &str, settings: &MachineSettings) -> Result<Self> {
        let (triple, cpu) = (CString::new(triple)?, CString::new(settings.cpu)?);
        let features = CString::new(settings.features)?;
        let (mut target, mut error) = (null_mut(), null_mut());
        // SAFETY: LLVM fills in either the target or the error.
        unsafe {
            if (api().find_target)(triple.as_ptr(), &mut target, &mut error) != 0 {
                bail!(take_message(error));
            }
            Ok(Self((api().create_target_machine)(
                target,
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                settings.level,
                settings.relocation_model,
                settings.code_model,
            )))
        }
    }

    /// Runs the back end, whose IR passes edit `module`, and returns the assembly.
    pub fn compile(self, module: Module) -> Result<String> {
        const ASSEMBLY: i32 = 0;
        let (mut buffer, mut error) = (null_mut(), null_mut());
        // SAFETY: LLVM fills in either the buffer or the error.
        unsafe {
            (api().set_verbose_assembly)(self.0, 1);
            if (api().emit)(self.0, module.0, ASSEMBLY, &mut error, &mut buffer) != 0 {
                bail!(take_message(error));
            }
            let bytes = std::slice::from_raw_parts(
                (api().buffer_start)(buffer),
                (api().buffer_size)(buffer),
            );
            Ok(String::from_utf8_lossy(bytes).into_owned())
        }
    }

    pub fn data_layout(self) -> String {
        // SAFETY: the machine is live, and the string is ours.
        unsafe { take_message((api().target_data_string)((api().target_data)(self.0))) }
    }
}
