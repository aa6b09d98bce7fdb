//! Hears instructions come and go, as a machine function's delegate.
//!
//! A few passes put their own delegate in its place. This one comes back with their first new
//! instruction, and passes all on to theirs. It only gives order, authors and identity; comparing
//! finds the changes in any case.

use std::cell::{Cell, RefCell};

use super::{MachineFunction, MachineInstruction, selection, support};
use crate::llvm::api::{address_of, bytes_at, field};
use crate::llvm::hooks::trampoline;
use crate::llvm::unwind::{self, Stack};
use crate::llvm::{Caller, Module, Value, jump};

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

/// Laid out as a `MachineFunction::Delegate`.
#[repr(C)]
struct Delegate {
    methods: &'static Methods,
    /// The address of the pass's own, or 0.
    displaced: usize,
}

type Method = unsafe extern "C" fn(usize, MachineInstruction, usize);

#[repr(C)]
struct Methods {
    anchor_and_destructors: [extern "C" fn(); 3],
    /// For an insertion, a removal and a new opcode.
    deeds: [unsafe extern "C" fn(); 3],
}

static METHODS: Methods =
    Methods { anchor_and_destructors: [idle; 3], deeds: [insertion, removal, new_opcode] };
static ALONE: Delegate = Delegate { methods: &METHODS, displaced: 0 };

const CREATE: &str =
    "_ZN4llvm15MachineFunction18CreateMachineInstrERKNS_11MCInstrDescENS_8DebugLocEb";
type Create = unsafe extern "C" fn(usize, usize, usize, usize) -> usize;

thread_local! {
    static ORIGINAL_CREATE: Cell<Option<Create>> = const { Cell::new(None) };
    static IS_WATCHING: Cell<bool> = const { Cell::new(false) };
    static FUNCTION: Cell<Option<(Module, Value)>> = const { Cell::new(None) };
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
    let is_usable = lacks_assertions && teller.is_some_and(reads_it);
    // SAFETY: the stand-in has the function's type, and no thread is running it.
    unsafe {
        let original = address_of(CREATE).filter(|_| is_usable);
        let original =
            original.and_then(|code| jump::redirect(code, create as Create as usize).ok());
        ORIGINAL_CREATE.set(original.map(|code| std::mem::transmute::<usize, Create>(code)));
    }
}

/// Says whether to listen during the pass that is about to run, on `function` or on the module.
pub fn watch(is_wanted: bool, module: Module, function: Option<Value>) {
    IS_WATCHING.set(is_wanted && ORIGINAL_CREATE.get().is_some());
    FUNCTION.set(function.map(|function| (module, function)));
    attach_to_function();
}

/// Selection calls this too, since a library may have inlined its calls of `CreateMachineInstr`.
pub(super) fn attach_to_function() {
    FUNCTION
        .get()
        .and_then(|(module, it)| module.machine_function(it))
        .into_iter()
        .for_each(attach);
}

unsafe extern "C" fn create(function: usize, kind: usize, location: usize, flag: usize) -> usize {
    attach(MachineFunction(function));
    let original = ORIGINAL_CREATE.get().expect("it was set with the jump");
    // SAFETY: LLVM's own call is passed on.
    unsafe { original(function, kind, location, flag) }
}

fn attach(machine: MachineFunction) {
    if !IS_WATCHING.get() {
        return;
    }
    let place = (machine.0 + support().layout.delegate) as *mut *const Delegate;
    // SAFETY: LLVM's own code reads the delegate from this place, and never frees it. A pass clears
    // the place before its own delegate ends, so that is not reached afterwards.
    unsafe {
        match place.read() as usize {
            0 => place.write(&ALONE),
            held if std::ptr::eq(field::<&Methods>(held, 0), &METHODS) => {}
            displaced => place.write(Box::leak(Box::new(Delegate { displaced, ..ALONE }))),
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

extern "C" fn inserted(own: &Delegate, line: MachineInstruction, unused: usize, caller: Caller) {
    own.hear(line, Deed::Insert(selection::source(line, caller)), unused, caller);
}

extern "C" fn removed(own: &Delegate, line: MachineInstruction, unused: usize, caller: Caller) {
    own.hear(line, Deed::Remove, unused, caller);
}

extern "C" fn given_opcode(own: &Delegate, line: MachineInstruction, kind: usize, caller: Caller) {
    own.hear(line, Deed::NewOpcode, kind, caller);
}

impl Delegate {
    fn hear(&self, line: MachineInstruction, deed: Deed, argument: usize, caller: Caller) {
        let (signature, stack) = (line.signature(), unwind::capture(caller));
        HEARD.with_borrow_mut(|all| all.push(Heard { line, deed, signature, stack }));
        if self.displaced == 0 {
            return;
        }
        let index = match deed {
            Deed::Insert(_) => 0,
            Deed::Remove => 1,
            Deed::NewOpcode => 2,
        };
        // SAFETY: LLVM's own call is passed on, to the method that it was meant for.
        unsafe {
            let method = field::<&Methods>(self.displaced, 0).deeds[index];
            std::mem::transmute::<unsafe extern "C" fn(), Method>(method)(
                self.displaced,
                line,
                argument,
            );
        }
    }
}
