//! Sends the callers of a function elsewhere, by a jump over its first instructions.

use std::ffi::c_void;

use anyhow::{Result, ensure};
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic, Register};
use libc::{PROT_EXEC, PROT_READ, PROT_WRITE};

use crate::llvm::detour::PAGE;

/// `movabs rax, target` and `jmp rax`. No function expects anything in that register.
const JUMP_SIZE: usize = 12;
const LONGEST_PROLOGUE: usize = JUMP_SIZE + 15;

/// Returns the address at which the function can still be called.
///
/// # Safety
/// `function` must be the start of a function that no thread is running, and `stand_in` must have its type.
pub unsafe fn redirect(function: usize, stand_in: usize) -> Result<usize> {
    // SAFETY: the function is longer than that, as are all that set up a frame.
    let code = unsafe { std::slice::from_raw_parts(function as *const u8, LONGEST_PROLOGUE) };
    let length = movable_length(code)?;
    // `jmp [rip]`, which leaves every register as the moved instructions set it.
    let back = [&[0xff, 0x25, 0, 0, 0, 0][..], &(function + length).to_le_bytes()].concat();
    let moved = [&code[..length], &back].concat();
    let mut page = memmap2::MmapMut::map_anon(PAGE)?;
    page[..moved.len()].copy_from_slice(&moved);
    let original = Box::leak(Box::new(page.make_exec()?)).as_ptr() as usize;

    let jump = [&[0x48, 0xb8][..], &stand_in.to_le_bytes(), &[0xff, 0xe0]].concat();
    let start = function & !(PAGE - 1);
    // SAFETY: the pages hold code, and stay executable throughout. The jump covers whole instructions.
    unsafe {
        let allow = |access| {
            libc::mprotect(start as *mut c_void, function + JUMP_SIZE - start, access) == 0
        };
        ensure!(allow(PROT_READ | PROT_WRITE | PROT_EXEC), "the system lets no code be changed");
        std::ptr::copy_nonoverlapping(jump.as_ptr(), function as *mut u8, JUMP_SIZE);
        allow(PROT_READ | PROT_EXEC);
    }
    Ok(original)
}

/// The length of the instructions under the jump, which must do the same from any address.
fn movable_length(code: &[u8]) -> Result<usize> {
    let mut decoder = Decoder::new(64, code, DecoderOptions::NONE);
    while decoder.position() < JUMP_SIZE {
        ensure!(
            is_movable(&decoder.decode()),
            "its pipelines start with code that irstep does not know: {code:02x?}"
        );
    }
    Ok(decoder.position())
}

fn is_movable(instruction: &Instruction) -> bool {
    use Mnemonic::{And, Endbr64, Lea, Mov, Movd, Movq, Nop, Push, Pxor, Sub, Xor, Xorps};
    let known = [And, Endbr64, Lea, Mov, Movd, Movq, Nop, Push, Pxor, Sub, Xor, Xorps];
    known.contains(&instruction.mnemonic()) && instruction.memory_base() != Register::RIP
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moves_whole_instructions_that_work_anywhere() {
        let pushes = [0x55, 0x41, 0x57, 0x41, 0x56, 0x41, 0x55, 0x41, 0x54, 0x53];
        let then = |bytes: &[u8]| movable_length(&[&pushes, bytes, &[0x90; 16]].concat()).ok();
        assert_eq!(then(&[0x48, 0x81, 0xec, 0xb8, 0, 0, 0]), Some(17), "sub rsp, 0xb8");
        assert_eq!(then(&[0x48, 0x8d, 0x05, 1, 0, 0, 0]), None, "lea rax, [rip + 1]");
        assert_eq!(then(&[0xe8, 1, 0, 0, 0]), None, "a call");
        assert_eq!(then(&[0x74, 0x02]), None, "a branch");
    }
}
