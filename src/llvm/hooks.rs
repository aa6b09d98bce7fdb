//! Hands what the hooks hear to one listener.

use std::cell::{Cell, RefCell};
use std::ffi::{c_char, c_void};
use std::marker::PhantomData;

use super::api::{Opaque, address_of, api, c_bytes};
use super::detour::PAGE;
use super::fault::{Fault, report_failure};
use super::setters::Setting;
use super::unwind::Stack;
use super::{Diagnostic, Value, allocator, watchpoints};
use crate::sys;

/// Called from inside LLVM, in the middle of a pass, where the IR may be half edited.
pub trait Listener {
    /// The uses of the watched value are about to become `new`, which may not be in a block yet.
    fn replacing(&mut self, key: u32, new: Value, caller: Caller);
    /// The watched value is half destroyed and must not be read. Its `ValueHandle` has ended.
    fn deleting(&mut self, key: u32, caller: Caller);
    fn logged(&mut self, line: super::log::Line, caller: Caller);
    fn diagnosed(&mut self, diagnostic: Diagnostic, caller: Caller);
    fn wants_remarks(&mut self, caller: Caller) -> bool;
    /// A setter is about to edit what lies at `subject`, which may be no value or a half-built one.
    fn setting(&mut self, _subject: usize, _setting: Setting, _caller: Caller) {}
    /// A copy of this list of attributes is about to be made, with one more for some parameters.
    fn adding_attribute(&mut self, _list: usize, _caller: Caller) {}
    /// Whether a signal has come at a moment when the lists of instructions cannot be followed.
    fn is_mid_move(&self) -> bool {
        false
    }
    /// LLVM has crashed, given up or run out of time. Returns the instructions that it may be editing,
    /// or `None` if the module is too damaged to read.
    fn failing(&mut self, _fault: &Fault) -> Option<Vec<Value>> {
        Some(Vec::new())
    }
    /// After the time has run out, LLVM is about to move one of those, or to set an operand of it.
    fn about_to_edit(&mut self, _instruction: usize, _is_move: bool, _stack: Stack) {}
}

/// The registers and stack of the LLVM code that called a hook. It cannot outlive the hook.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Caller<'hook>(*const usize, PhantomData<&'hook usize>);

/// Defines an entry point that pushes the callee-saved registers, and calls `$target` with the
/// first three arguments and a [`Caller`]. The target preserves those registers itself.
/// A target that takes more arguments names the register after them.
macro_rules! trampoline {
    ($name:ident => $target:path) => {
        $crate::llvm::hooks::trampoline!($name => $target, caller in "rcx");
    };
    ($name:ident => $target:path, caller in $register:literal) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                "push rbp", "push rbx", "push r12", "push r13", "push r14", "push r15",
                concat!("mov ", $register, ", rsp"), "sub rsp, 8", "call {}", "add rsp, 56", "ret",
                sym $target,
            )
        }
    };
}
pub(super) use trampoline;

impl Caller<'_> {
    const SAVED_FRAME_POINTER: usize = 5;
    const RETURN_ADDRESS: usize = 6;

    /// The saved registers come first, then the caller's stack. The frames of the pass manager and
    /// of the worker lie above any hook, and are larger than the part that anyone reads.
    pub fn word(self, index: usize) -> usize {
        // SAFETY: the address lies in this thread's stack.
        unsafe { self.0.add(index.min(Self::READABLE_WORDS)).read_volatile() }
    }

    pub const READABLE_WORDS: usize = 512;

    pub(super) fn return_address(self) -> usize {
        self.word(Self::RETURN_ADDRESS)
    }

    pub(super) fn frame_pointer(self) -> usize {
        self.word(Self::SAVED_FRAME_POINTER)
    }

    pub fn stack_pointer(self) -> usize {
        self.0 as usize + (Self::RETURN_ADDRESS + 1) * 8
    }
}

thread_local! {
    static LISTENER: Cell<Option<&'static RefCell<dyn Listener>>> = const { Cell::new(None) };
}

/// Runs `work` with `listener` hearing the hooks.
pub fn listen<R>(listener: &'static RefCell<dyn Listener>, work: impl FnOnce() -> R) -> R {
    LISTENER.set(Some(listener));
    let result = work();
    LISTENER.set(None);
    result
}

/// For what LLVM does after irstep has returned to it.
pub fn listen_from_now(listener: &'static RefCell<dyn Listener>) {
    LISTENER.set(Some(listener));
}

/// Returns whether anyone heard. What the listener itself makes LLVM do is not reported.
pub(super) fn tell(message: impl FnOnce(&mut dyn Listener)) -> bool {
    let Some(Ok(mut listener)) = LISTENER.get().map(RefCell::try_borrow_mut) else {
        return false;
    };
    allocator::unobserved(|| message(&mut *listener));
    watchpoints::rearm();
    true
}

/// `None` if nobody listens.
pub(super) fn is_listener_at_work() -> Option<bool> {
    LISTENER.get().map(|listener| listener.try_borrow_mut().is_err())
}

/// Gives `object` a copy of its vtable, with each stand-in at its index.
///
/// # Safety
/// `object` must start with a vtable from which `slots` words can be read, and each stand-in must
/// have the type of its method.
pub(super) unsafe fn replace_methods(
    object: Opaque,
    slots: usize,
    stand_ins: &[(usize, *const ())],
) {
    const BEFORE: usize = 2;
    let vtable = object.cast::<*const *const ()>();
    // SAFETY: as the caller promises. A vtable has two words before it, and the copy is never freed.
    unsafe {
        let copy =
            std::slice::from_raw_parts((*vtable).sub(BEFORE), BEFORE + slots).to_vec().leak();
        stand_ins.iter().for_each(|&(index, stand_in)| copy[BEFORE + index] = stand_in);
        *vtable = copy.as_ptr().add(BEFORE);
    }
}

/// Writes a slot of an import table or a vtable, which the loader may have made read-only.
///
/// # Safety
/// `slot` must lie in a library's data, and `function` must have the type of what it holds.
pub(super) unsafe fn replace_slot(slot: usize, function: *const ()) -> Option<()> {
    let page = (slot & !(PAGE - 1)) as *mut c_void;
    // SAFETY: as the caller promises.
    unsafe {
        let is_open = libc::mprotect(page, PAGE, libc::PROT_READ | libc::PROT_WRITE) == 0;
        is_open.then(|| (slot as *mut *const ()).write(function))
    }
}

/// Makes every object of the class with this vtable call `stand_in` for `method`.
///
/// # Safety
/// `stand_in` must have the method's type.
pub(super) unsafe fn replace_in_vtable(
    vtable: &str,
    method: &str,
    stand_in: *const (),
) -> Option<()> {
    const SLOTS: usize = 24;
    let (vtable, method) = (address_of(vtable)?, address_of(method)?);
    // SAFETY: the vtable lies among other readable data, and the caller promises the rest.
    unsafe {
        let mut slots = (0..SLOTS).map(|index| (vtable as *const usize).add(index));
        replace_slot(slots.find(|slot| slot.read() == method)? as usize, stand_in)
    }
}

pub(super) fn install_fatal_error_handler() {
    unsafe extern "C" fn fatal_error(reason: *const c_char) {
        // SAFETY: LLVM passes a C string.
        fail(&format!("LLVM ERROR: {}", String::from_utf8_lossy(unsafe { c_bytes(reason) })));
    }
    // SAFETY: the handler never returns, as LLVM requires.
    unsafe {
        (api().reset_fatal_error_handler)();
        (api().install_fatal_error_handler)(fatal_error);
    }
}

/// The supervisor takes the message from standard error.
pub(super) fn fail(message: &str) -> ! {
    sys::write_error(&format!("{message}\n"));
    report_failure(None);
    sys::exit_now(1)
}
