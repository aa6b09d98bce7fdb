//! Lets one machine instruction run, and gets control back right after it.
//!
//! The processor's own single step is not to be relied on under every hypervisor. So a copy of the
//! instruction runs at the very end of a page, and reaching the closed page after it is a fault.
//! Its length is found by trial: a copy that is too short faults there too, before it has run.

use std::cell::Cell;
use std::ptr::null_mut;

use libc::{MAP_ANONYMOUS, MAP_PRIVATE, PROT_EXEC, PROT_NONE, PROT_READ, PROT_WRITE, ucontext_t};

use super::fault::address_of;
use crate::sys::exit_now;

pub const PAGE: usize = 4096;
const LONGEST_INSTRUCTION: usize = 15;

#[derive(Clone, Copy)]
pub struct Detour {
    /// Where the closed page starts.
    edge: usize,
}

thread_local! {
    /// The address of the instruction, and how many of its bytes were copied.
    static COPIED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
}

impl Detour {
    /// `None` where the system lets no memory be both written and run.
    pub fn new() -> Option<Detour> {
        // SAFETY: both calls touch only the new mapping, which is never unmapped.
        unsafe {
            let pages =
                libc::mmap(null_mut(), 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            let is_open = pages != libc::MAP_FAILED
                && libc::mprotect(pages, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0;
            is_open.then_some(Detour { edge: pages as usize + PAGE })
        }
    }

    /// The instruction that `context` stopped at must do the same from any address, as a write to
    /// the heap does.
    pub fn enter(self, context: &mut ucontext_t) {
        self.try_length(address_of(context), 1, context);
    }

    pub fn ends_at(self, faulty_address: usize) -> bool {
        faulty_address == self.edge
    }

    /// Answers a fault at the edge. Returns whether the instruction has run.
    pub fn go_on(self, context: &mut ucontext_t) -> bool {
        let (original, length) = COPIED.get();
        let has_run = address_of(context) == self.edge;
        match has_run {
            true => jump(context, original + length),
            false if length < LONGEST_INSTRUCTION => self.try_length(original, length + 1, context),
            false => exit_now(1),
        }
        has_run
    }

    fn try_length(self, original: usize, length: usize, context: &mut ucontext_t) {
        let copy = self.edge - length;
        // SAFETY: the instruction has at least that many bytes, and the copy lies in the open page.
        unsafe { std::ptr::copy_nonoverlapping(original as *const u8, copy as *mut u8, length) };
        COPIED.set((original, length));
        jump(context, copy);
    }
}

fn jump(context: &mut ucontext_t, address: usize) {
    context.uc_mcontext.gregs[libc::REG_RIP as usize] = address as i64;
}
