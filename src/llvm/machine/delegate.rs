//! Hears instructions come and go, as a machine function's delegate.
//!
//! A few passes put their own delegate in its place. So this only gives order, authors and
//! identity; comparing finds the changes in any case.

use std::cell::{Cell, RefCell};

use super::{MachineInstruction, selection, support};
use crate::llvm::api::{Opaque, address_of, bytes_at};
use crate::llvm::hooks::trampoline;
use crate::llvm::unwind::{self, Stack};
use crate::llvm::{Caller, Module, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Deed {
    /// With the IR instruction that it is being selected from.
    Insert(Option<Value>),
    Remove,
    NewOpcode,
}

pub struct Heard {
    pub line: MachineInstruction,
    pub deed: Deed,
    pub signature: u64,
    pub stack: Stack,
}

/// A `MachineFunction::Delegate` is only the address of these.
#[repr(C)]
struct Methods([unsafe extern "C" fn(); 6]);

static METHODS: Methods = Methods([idle, idle, idle, insertion, removal, new_opcode]);
static DELEGATE: &Methods = &METHODS;

thread_local! {
    static IS_USABLE: Cell<bool> = const { Cell::new(false) };
    /// The function to listen to once it has machine code.
    static AWAITED: Cell<Option<(Module, Value)>> = const { Cell::new(None) };
    static HEARD: RefCell<Vec<Heard>> = const { RefCell::new(Vec::new()) };
}

/// With assertions, LLVM aborts when a pass finds the delegate's place taken.
pub(super) fn enable() {
    let offset = (support().layout.delegate as u32).to_le_bytes();
    let reads_it = |code: usize| {
        // SAFETY: the function is longer than this, or other code follows it.
        unsafe { bytes_at(code as *const u8, 16) }.windows(4).any(|bytes| bytes == offset)
    };
    let teller = address_of("_ZN4llvm15MachineFunction15handleInsertionERNS_12MachineInstrE");
    let lacks_assertions = address_of("_ZN4llvm24DisableABIBreakingChecksE").is_some();
    IS_USABLE.set(lacks_assertions && teller.is_some_and(reads_it));
}

/// Listens to the machine code of `function` during the pass that is about to run.
pub fn watch(module: Module, function: Option<Value>) {
    AWAITED.set(function.filter(|_| IS_USABLE.get()).map(|function| (module, function)));
    attach();
}

pub(super) fn attach() {
    let Some(machine) = AWAITED.get().and_then(|(module, it)| module.machine_function(it)) else {
        return;
    };
    AWAITED.set(None);
    let place = (machine.0 + support().layout.delegate) as *mut *const &Methods;
    // SAFETY: LLVM's own code reads the delegate from this place, and never frees it.
    unsafe {
        if place.read().is_null() {
            place.write(&DELEGATE);
        }
    }
}

/// All since the last call, in order.
pub fn take_heard() -> Vec<Heard> {
    HEARD.take()
}

extern "C" fn idle() {}

trampoline!(insertion => inserted);
trampoline!(removal => removed);
trampoline!(new_opcode => given_opcode);

extern "C" fn inserted(_: Opaque, line: MachineInstruction, _: usize, caller: Caller) {
    hear(line, Deed::Insert(selection::source(line, caller)), caller);
}

extern "C" fn removed(_: Opaque, line: MachineInstruction, _: usize, caller: Caller) {
    hear(line, Deed::Remove, caller);
}

extern "C" fn given_opcode(_: Opaque, line: MachineInstruction, _: usize, caller: Caller) {
    hear(line, Deed::NewOpcode, caller);
}

fn hear(line: MachineInstruction, deed: Deed, caller: Caller) {
    let heard = Heard { line, deed, signature: line.signature(), stack: unwind::capture(caller) };
    HEARD.with_borrow_mut(|all| all.push(heard));
}
