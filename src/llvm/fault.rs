//! Tells the listener where LLVM was when it crashed, or when its time ran out.
//!
//! The handlers do things that a signal handler should not, such as allocating. The process is about
//! to end either way, and an alarm or the supervisor ends it if a handler hangs.

use std::cell::{Cell, RefCell};
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use anyhow::Result;
use libc::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP, siginfo_t, ucontext_t};

use super::hooks::{is_listener_at_work, tell};
use super::unwind::{self, Stack};
use super::watchpoints;
use crate::sys::{TIME_IS_UP, exit_now, write_error};

const CRASHES: [c_int; 6] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP];
const HANDLER_STACK: usize = 8 << 20;
const MOST_FRAMES: usize = 512;
/// How often a timeout waits for a better moment than one within the C library.
const PATIENCE: u32 = 300;
/// The same for one in the middle of a move. A pass may also keep a line out of its list for long.
const PATIENCE_WITH_MOVES: u32 = 100;
/// How long the listener may read the module after a failure.
const SECONDS_TO_READ: u32 = 10;
/// DWARF's numbers for the registers that a call preserves.
const PRESERVED_REGISTERS: [c_int; 6] = [3, 6, 12, 13, 14, 15];

pub struct Fault {
    pub stack: Stack,
    /// What each of LLVM's frames holds in its registers. Nothing may be read through these.
    pub registers: Vec<[usize; 6]>,
}

thread_local! {
    static EARLIER_HANDLERS: RefCell<Vec<(c_int, libc::sigaction)>> = const { RefCell::new(Vec::new()) };
    static WAITED: Cell<u32> = const { Cell::new(0) };
}

// The C++ runtime's unwinder passes through signal handlers and through every library.
unsafe extern "C" {
    fn _Unwind_Backtrace(
        each: unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int,
        state: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(frame: *mut c_void) -> usize;
    fn _Unwind_GetGR(frame: *mut c_void, register: c_int) -> usize;
}

impl Fault {
    /// `interrupted` is the address of the instruction that a signal stopped at.
    pub(super) fn here(interrupted: Option<usize>) -> Fault {
        type Frames = Vec<(usize, [usize; 6])>;
        unsafe extern "C" fn note(frame: *mut c_void, frames: *mut c_void) -> c_int {
            // SAFETY: the unwinder passes a live frame, and the list that it was given.
            unsafe {
                let (frames, address) = (&mut *frames.cast::<Frames>(), _Unwind_GetIP(frame));
                if unwind::is_in_llvm(address) {
                    frames.push((address, PRESERVED_REGISTERS.map(|it| _Unwind_GetGR(frame, it))));
                }
                (frames.len() >= MOST_FRAMES).into()
            }
        }
        let mut frames = Frames::new();
        // SAFETY: the list outlives the call.
        unsafe { _Unwind_Backtrace(note, (&raw mut frames).cast()) };
        // A stack holds return addresses, which lie just after the instruction that they stand for.
        let addresses = frames.iter().map(|&(at, _)| at + usize::from(Some(at) == interrupted));
        let stack = unwind::stack_of(addresses);
        Fault { stack, registers: frames.into_iter().map(|(_, registers)| registers).collect() }
    }
}

/// From now on the listener hears of crashes and of [`TIME_IS_UP`].
pub fn catch() -> Result<()> {
    let room = Box::leak(Box::new(memmap2::MmapMut::map_anon(HANDLER_STACK)?));
    let stack = libc::stack_t { ss_sp: room.as_mut_ptr().cast(), ss_flags: 0, ss_size: room.len() };
    // SAFETY: the memory is never unmapped.
    unsafe { libc::sigaltstack(&stack, null_mut()) };
    EARLIER_HANDLERS.set(CRASHES.map(|signal| (signal, handle(signal, crashed))).into());
    handle(TIME_IS_UP, timed_out);
    Ok(())
}

pub(super) type Handler = extern "C" fn(c_int, &siginfo_t, &mut ucontext_t);

/// Returns the earlier handler.
pub(super) fn handle(signal: c_int, handler: Handler) -> libc::sigaction {
    // SAFETY: all zeros is a valid action, and the handler has the type that `SA_SIGINFO` needs.
    unsafe {
        let [mut action, mut earlier]: [libc::sigaction; 2] = std::mem::zeroed();
        action.sa_sigaction = handler as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
        libc::sigaction(signal, &action, &mut earlier);
        earlier
    }
}

pub(super) fn address_of(context: &ucontext_t) -> usize {
    context.uc_mcontext.gregs[libc::REG_RIP as usize] as usize
}

fn restore_handlers() {
    for (signal, earlier) in EARLIER_HANDLERS.take() {
        // SAFETY: the action is one that the system gave.
        unsafe { libc::sigaction(signal, &earlier, null_mut()) };
    }
}

/// LLVM may have damaged the module, so that reading it crashes, panics or never ends. A child
/// process reads it, and this one still ends in the way that LLVM's failure ends it.
pub(super) fn report_failure(interrupted: Option<usize>) {
    tell(|listener| {
        // SAFETY: the child only reads its own memory and sends. Unlike `fork`, the system call
        // does not wait for the allocator's lock, which the failing code may hold.
        let child = unsafe { libc::syscall(libc::SYS_fork) } as libc::pid_t;
        if child == 0 {
            restore_handlers();
            // SAFETY: nothing else uses the descriptor, and the alarm only ends the child.
            unsafe {
                libc::close(libc::STDERR_FILENO);
                libc::alarm(SECONDS_TO_READ);
            }
            exit_now(listener.failing(&Fault::here(interrupted)).is_none().into());
        }
        let mut status = 0;
        // SAFETY: the status outlives the call.
        if child < 0 || unsafe { libc::waitpid(child, &mut status, 0) } == child && status != 0 {
            write_error("the last edits may be missing: the module could no longer be read\n");
        }
    });
}

/// The fault then happens again, and ends the process as it would have without this handler.
extern "C" fn crashed(signal: c_int, info: &siginfo_t, context: &mut ucontext_t) {
    restore_handlers();
    if is_listener_at_work() == Some(true) {
        write_error(
            "the crash came while irstep was reading the module, in the middle of the pass\n",
        );
    }
    report_failure(Some(address_of(context)));
    // A signal that was sent, or a trap, does not come again by itself.
    if info.si_code <= 0 || signal == SIGTRAP {
        // SAFETY: it is delivered when this handler returns.
        unsafe { libc::raise(signal) };
    }
}

extern "C" fn timed_out(_: c_int, _: &siginfo_t, context: &mut ucontext_t) {
    const SYSTEM_CALL: [u8; 2] = [0x0f, 0x05];
    let address = address_of(context);
    // SAFETY: the bytes lie around an instruction that is running. A call that is to be restarted
    // lies after the address, and one that was cut short before it.
    let around = unsafe { ((address - 2) as *const [[u8; 2]; 2]).read_unaligned() };
    let is_outside_libc = unwind::is_in_llvm(address) || around.contains(&SYSTEM_CALL);
    let is_good_moment = || {
        let mut is_mid_move = false;
        if is_outside_libc && WAITED.get() < PATIENCE_WITH_MOVES {
            tell(|listener| is_mid_move = listener.is_mid_move());
        }
        is_outside_libc && !is_mid_move
    };
    match is_listener_at_work() {
        None => exit_now(1),
        Some(false) if is_good_moment() || WAITED.replace(WAITED.get() + 1) > PATIENCE => {}
        Some(_) => return,
    }
    // SAFETY: only changes what the signal does.
    unsafe { libc::signal(TIME_IS_UP, libc::SIG_IGN) };
    let mut instructions = None;
    tell(|listener| instructions = listener.failing(&Fault::here(Some(address))));
    if !unwind::is_in_llvm(address) || !instructions.is_some_and(|it| watchpoints::set_on(&it)) {
        exit_now(1);
    }
}
