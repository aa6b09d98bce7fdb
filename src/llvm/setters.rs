//! Hears the calls of LLVM's functions that edit a value in place, which tell no value handle.
//!
//! A library may have inlined any of them. So this only names authors and points to edits early;
//! comparing finds the edits in any case.

use super::api::field;
use super::hooks::tell;
use super::{Caller, Image, jump};

/// What a setter is about to do to the value that it is called on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Setting {
    Content,
    Place,
}

/// How the mangled names go on after `_ZN4llvm`. A name's end differs between releases.
const CONTENT: &[&str] = &[
    "11Instruction18setHasNoSignedWrapE",
    "11Instruction20setHasNoUnsignedWrapE",
    "11Instruction10setIsExactE",
    "11Instruction9setNonNegE",
    "11Instruction10andIRFlagsE",
    "11Instruction11copyIRFlagsE",
    "11Instruction16setFastMathFlagsE",
    "11Instruction25dropPoisonGeneratingFlagsE",
    "11Instruction12setSuccessorE",
    "11Instruction20replaceSuccessorWithE",
    "17GetElementPtrInst14setNoWrapFlagsE",
    "17GetElementPtrInst13setIsInBoundsE",
    "14BinaryOperator12swapOperandsE",
    "7CmpInst12swapOperandsE",
    "10BranchInst14swapSuccessorsE",
    "10SwitchInst7addCaseE",
    "10SwitchInst10removeCaseE",
    "7PHINode19removeIncomingValueE",
    "7PHINode21removeIncomingValueIfE",
    "4User17replaceUsesOfWithE",
    "8Argument7addAttrE",
    "8Argument10removeAttrE",
    "8Function9addFnAttrE",
    "8Function10addRetAttrE",
    "8Function12addParamAttrE",
    "8Function15addRangeRetAttrE",
    "8Function15removeParamAttrE",
    "8Function16removeParamAttrsE",
    "8Function16setMemoryEffectsE",
    "8Function19addAttributeAtIndexE",
];
const PLACE: &[&str] = &[
    "11Instruction10moveBeforeE",
    "11Instruction14moveBeforeImplE",
    "11Instruction20moveBeforePreservingE",
    "11Instruction9moveAfterE",
];
const ADD_ATTRIBUTE: &str = "_ZNK4llvm13AttributeList17addParamAttributeE";

pub fn install(llvm: &Image) {
    let setting = |name: &[u8]| {
        if name.starts_with(ADD_ATTRIBUTE.as_bytes()) {
            return Some(adding_entry as *const ());
        }
        let name = name.strip_prefix(b"_ZN4llvm")?;
        let is_among = |all: &[&str]| all.iter().any(|start| name.starts_with(start.as_bytes()));
        match is_among(CONTENT) {
            true => Some(editing_entry as *const ()),
            false => is_among(PLACE).then_some(moving_entry as *const ()),
        }
    };
    let exports = llvm.exports().filter_map(|(name, code)| Some((code, setting(name)?)));
    let mut setters: Vec<_> = exports.collect();
    // The linker may have made one function of two that are alike.
    setters.sort_by_key(|(code, _)| code.start);
    setters.dedup_by_key(|(code, _)| code.start);
    for (code, hook) in setters {
        // SAFETY: this is the process's only thread, and the hook keeps every register.
        _ = unsafe { jump::announce(code, hook as usize) };
    }
}

/// Defines an entry point that calls `$target` with the first argument and a [`Caller`]. Code that was
/// compiled with a setter counts on the registers that it leaves alone, and may not align the stack.
macro_rules! keeping_registers {
    ($name:ident => $target:path) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                "push rbp",
                "mov rbp, rsp",
                ".irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11",
                r"push \register",
                ".endr",
                "sub rsp, 256",
                "and rsp, -16",
                ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                r"movaps [rsp + 16 * \number], xmm\number",
                ".endr",
                "lea rsi, [rbp + 16]",
                "call {}",
                ".irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15",
                r"movaps xmm\number, [rsp + 16 * \number]",
                ".endr",
                "lea rsp, [rbp - 72]",
                ".irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax",
                r"pop \register",
                ".endr",
                "pop rbp",
                "ret",
                sym $target,
            )
        }
    };
}

keeping_registers!(editing_entry => editing);
keeping_registers!(moving_entry => moving);
keeping_registers!(adding_entry => adding);

extern "C" fn editing(subject: usize, caller: Caller) {
    tell(|listener| listener.setting(subject, Setting::Content, caller));
}

extern "C" fn moving(subject: usize, caller: Caller) {
    tell(|listener| listener.setting(subject, Setting::Place, caller));
}

unsafe extern "C" fn adding(list: usize, caller: Caller) {
    // SAFETY: an `AttributeList` is one pointer.
    tell(|listener| listener.adding_attribute(unsafe { field(list, 0) }, caller));
}
