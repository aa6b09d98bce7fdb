//! Puts code of irstep's before a function of LLVM's, by a jump over its first instructions.

use std::ffi::c_void;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use iced_x86::{
    BlockEncoder, BlockEncoderOptions, Code, Decoder, DecoderOptions, Instruction, InstructionBlock,
};
use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

use super::detour::PAGE;

const JUMP: u8 = 0xe9;
const JUMP_SIZE: usize = 5;
/// The most that a jump can cover, since its last byte may start the longest instruction.
const LONGEST_PROLOGUE: usize = JUMP_SIZE + 14;
/// A jump reaches 2 GiB. Moved instructions must also reach whatever they refer to.
const REACH: usize = 1 << 30;

/// Returns the address at which the function can still be called.
///
/// # Safety
/// `function` must be the start of a function that sets up a frame, and that no thread is running.
/// `stand_in` must have its type.
pub unsafe fn redirect(function: usize, stand_in: usize) -> Result<usize> {
    // `jmp [rip]`, and the address.
    let leave = [&[0xff, 0x25, 0, 0, 0, 0][..], &stand_in.to_le_bytes()].concat();
    // SAFETY: as the caller promises.
    unsafe { prepend(function..function + LONGEST_PROLOGUE, &leave) }
}

/// Has `function` call `hook` first, with the words of a `Caller` above its return address.
///
/// # Safety
/// `function` must be the code of a function that no thread is running, and `hook` must keep every register.
pub unsafe fn announce(function: Range<usize>, hook: usize) -> Result<()> {
    // `push rbp`, `push rbx`, and `push r12` to `push r15`.
    let save = [0x55, 0x53, 0x41, 0x54, 0x41, 0x55, 0x41, 0x56, 0x41, 0x57];
    // `call [rip + 2]`, and a jump over the address.
    let call = [0xff, 0x15, 2, 0, 0, 0, 0xeb, 8];
    // `add rsp, 48`.
    let drop = [0x48, 0x83, 0xc4, 48];
    let code = [&save[..], &call, &hook.to_le_bytes(), &drop].concat();
    // SAFETY: as the caller promises.
    unsafe { prepend(function, &code).map(|_| ()) }
}

/// Returns the address just after `code`, where the function goes on.
///
/// # Safety
/// `function` must be the code of a function, or its start, that no thread is running.
unsafe fn prepend(function: Range<usize>, code: &[u8]) -> Result<usize> {
    let start = function.start;
    // SAFETY: as the caller promises.
    let body = unsafe { std::slice::from_raw_parts(start as *const u8, function.len()) };
    let prologue = prologue(body, start)?;
    let page = page_near(start)?;
    let block = InstructionBlock::new(&prologue, (page + code.len()) as u64);
    let moved = BlockEncoder::encode(64, block, BlockEncoderOptions::NONE)?.code_buffer;
    let distance = page.wrapping_sub(start + JUMP_SIZE) as u32;
    // SAFETY: the page is new, and the jump covers only instructions that were moved to it.
    unsafe {
        write_code(page, &[code, &moved].concat())?;
        write_code(start, &[&[JUMP][..], &distance.to_le_bytes()].concat())?;
    }
    Ok(page + code.len())
}

/// The instructions that a jump at `start` would cover, and then a jump to the rest.
fn prologue(body: &[u8], start: usize) -> Result<Vec<Instruction>> {
    let all = || Decoder::with_ip(64, body, start as u64, DecoderOptions::NONE).into_iter();
    let covered = start as u64 + 1..(start + JUMP_SIZE) as u64;
    let mut moved: Vec<Instruction> = all().take_while(|it| it.ip() < covered.end).collect();
    let rest = moved.last().map_or(0, Instruction::next_ip);
    ensure!(
        rest >= covered.end
            && !moved.iter().any(Instruction::is_invalid)
            && !all().any(|it| covered.contains(&it.near_branch_target())),
        "a function starts with code that irstep cannot move: {:02x?}",
        &body[..body.len().min(LONGEST_PROLOGUE)]
    );
    moved.push(Instruction::with_branch(Code::Jmp_rel32_64, rest)?);
    Ok(moved)
}

fn page_near(address: usize) -> Result<usize> {
    let distances = (PAGE..REACH).step_by(REACH / 64);
    let mut wishes = distances.flat_map(|it| [address.saturating_sub(it), address + it]);
    let found = wishes.find_map(|wish| {
        let flags = MAP_PRIVATE | MAP_ANONYMOUS;
        // SAFETY: without `MAP_FIXED` nothing is replaced, and only the new page is unmapped.
        unsafe {
            let page = libc::mmap(wish as *mut c_void, PAGE, PROT_READ, flags, -1, 0);
            let is_near = page != MAP_FAILED && address.abs_diff(page as usize) < REACH;
            if !is_near {
                libc::munmap(page, PAGE);
            }
            is_near.then_some(page as usize)
        }
    });
    found.context("no memory is free near its code")
}

/// # Safety
/// The bytes at `address` must be mapped, and no thread may be running them.
unsafe fn write_code(address: usize, code: &[u8]) -> Result<()> {
    let start = address & !(PAGE - 1);
    // SAFETY: as the caller promises. The pages stay executable throughout.
    unsafe {
        let allow = |access| {
            libc::mprotect(start as *mut c_void, address + code.len() - start, access) == 0
        };
        ensure!(allow(PROT_READ | PROT_WRITE | PROT_EXEC), "the system lets no code be changed");
        std::ptr::copy_nonoverlapping(code.as_ptr(), address as *mut u8, code.len());
        allow(PROT_READ | PROT_EXEC);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    type Function = extern "C" fn(usize) -> usize;

    #[test]
    fn a_function_that_starts_with_a_branch_can_still_be_called() {
        static ORIGINAL: AtomicUsize = AtomicUsize::new(0);
        fn at(address: usize) -> Function {
            // SAFETY: each address is that of the code below, or of its moved start.
            unsafe { std::mem::transmute::<usize, Function>(address) }
        }
        extern "C" fn doubled(number: usize) -> usize {
            2 * at(ORIGINAL.load(Ordering::Relaxed))(number)
        }
        // `test edi, edi; jz zero; lea eax, [rdi + 1]; ret; zero: mov eax, 9; ret`
        let code = [0x85, 0xff, 0x74, 4, 0x8d, 0x47, 1, 0xc3, 0xb8, 9, 0, 0, 0, 0xc3];
        let function = page_near(doubled as Function as usize).unwrap();
        // SAFETY: the page is new, and the stand-in has the type of its code.
        let original = unsafe {
            write_code(function, &code).unwrap();
            redirect(function, doubled as Function as usize).unwrap()
        };
        ORIGINAL.store(original, Ordering::Relaxed);
        assert_eq!([0, 3].map(|number| at(function)(number)), [18, 8]);
    }

    #[test]
    fn code_that_is_too_short_or_is_entered_under_the_jump_is_refused() {
        assert!(prologue(&[0x55, 0x90, 0x90, 0x90, 0x90, 0xc3], PAGE).is_ok());
        assert!(prologue(&[0x55, 0x90, 0xc3], PAGE).is_err());
        assert!(prologue(&[0x55, 0x90, 0x90, 0x90, 0x90, 0x75, 0xfa], PAGE).is_err(), "a loop");
    }
}
