//! Finds out who edits instructions in place, for a moment after a timeout.
//!
//! No hook fires when LLVM moves an instruction or sets an operand, and an endless loop often does
//! nothing else. So the pages that hold the instructions are made read-only. Each write to one is
//! heard as a fault, and is then let through by a `Detour`.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};

use libc::{siginfo_t, ucontext_t};

use super::detour::{Detour, PAGE};
use super::fault::{Fault, address_of, handle};
use super::hooks::{is_listener_at_work, tell};
use super::value::use_size;
use super::{Value, unwind};
use crate::sys::exit_now;

const MOST_INSTRUCTIONS: usize = 5000;
const MOST_WRITES: usize = 1000;
const SECONDS: u32 = 1;

/// The bytes that end at `end` are part of `instruction`.
#[derive(Clone, Copy)]
struct Part {
    end: usize,
    instruction: usize,
    is_place: bool,
}

/// Handlers read it, so it is filled once, before any page is protected.
struct Watched {
    /// By their start.
    parts: BTreeMap<usize, Part>,
    pages: Vec<usize>,
    detour: Detour,
}

thread_local! {
    static WATCHED: RefCell<Option<Watched>> = const { RefCell::new(None) };
    static IS_DISARMED: Cell<bool> = const { Cell::new(false) };
    static WRITES: Cell<usize> = const { Cell::new(0) };
}

/// Returns whether it watches. If so, the process ends soon.
pub(super) fn set_on(instructions: &[Value]) -> bool {
    let is_few = (1..=MOST_INSTRUCTIONS).contains(&instructions.len());
    let Some(detour) = Detour::new().filter(|_| is_few) else { return false };
    let (mut parts, mut pages) = (BTreeMap::new(), Vec::new());
    for value in instructions {
        for (bytes, is_place) in value.uses_and_place().into_iter().zip([false, true]) {
            pages.extend((bytes.start & !(PAGE - 1)..bytes.end).step_by(PAGE));
            parts.insert(
                bytes.start,
                Part { end: bytes.end, instruction: value.address(), is_place },
            );
        }
    }
    pages.sort_unstable();
    pages.dedup();
    WATCHED.set(Some(Watched { parts, pages, detour }));
    handle(libc::SIGSEGV, writing);
    // SAFETY: the alarm only ends the process.
    unsafe { libc::alarm(SECONDS) };
    protect(true);
    true
}

/// The listener's own writes are let through all together, until it is done.
#[inline]
pub(super) fn rearm() {
    if IS_DISARMED.replace(false) {
        protect(true);
    }
}

fn protect(is_on: bool) {
    let access = if is_on { libc::PROT_READ } else { libc::PROT_READ | libc::PROT_WRITE };
    WATCHED.with_borrow(|watched| {
        for &page in watched.iter().flat_map(|watched| &watched.pages) {
            // SAFETY: the page lies in the heap, and `writing` lets every write to it through.
            unsafe { libc::mprotect(page as *mut c_void, PAGE, access) };
        }
    });
}

extern "C" fn writing(_: c_int, info: &siginfo_t, context: &mut ucontext_t) {
    // SAFETY: this signal comes with an address.
    let address = unsafe { info.si_addr() } as usize;
    let Some(detour) = WATCHED.with_borrow(|watched| Some(watched.as_ref()?.detour)) else {
        exit_now(1)
    };
    if detour.ends_at(address) {
        return protect(detour.go_on(context));
    }
    let part = WATCHED.with_borrow(|watched| {
        let is_ours =
            |watched: &&Watched| watched.pages.binary_search(&(address & !(PAGE - 1))).is_ok();
        let Some(watched) = watched.as_ref().filter(is_ours) else { exit_now(1) };
        let (start, &part) = watched.parts.range(..=address).next_back()?;
        // A use's other words only link it to its neighbours.
        let is_edit = part.is_place || (address - start).is_multiple_of(use_size());
        (address < part.end && is_edit).then_some(part)
    });
    protect(false);
    if is_listener_at_work() == Some(true) {
        return IS_DISARMED.set(true);
    }
    if let Some(part) = part.filter(|_| unwind::is_in_llvm(address_of(context))) {
        let stack = Fault::here(Some(address_of(context))).stack;
        tell(|listener| listener.about_to_edit(part.instruction, part.is_place, stack));
        if WRITES.replace(WRITES.get() + 1) > MOST_WRITES {
            exit_now(1);
        }
    }
    detour.enter(context);
}
