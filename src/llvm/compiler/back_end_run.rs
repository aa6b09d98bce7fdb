//! Stands at the entry of each back end that the compiler runs.

use std::cell::Cell;
use std::sync::OnceLock;

use anyhow::{Context, Result};
use libloading::os::unix::Library;

use super::printer::Printer;
use crate::llvm::api::Opaque;
use crate::llvm::{Module, jump};

/// `legacy::PassManagerImpl::run`: the manager and the module.
type Run = unsafe extern "C-unwind" fn(Opaque, Opaque) -> bool;

/// `addAsmPrinter`: the target machine, the manager, two streams, the kind of file and the `MCContext`.
type AddPrinter = unsafe extern "C-unwind" fn(Opaque, Opaque, Opaque, Opaque, i32, Opaque) -> bool;

type Hear = fn(&BackEndRun);

static HOOK: OnceLock<(Run, Hear)> = OnceLock::new();
static ADD_PRINTER: OnceLock<AddPrinter> = OnceLock::new();

thread_local! {
    /// That of the manager that this thread has filled and not yet run. Only a back end has one.
    static PRINTER: Cell<Option<Printer>> = const { Cell::new(None) };
}

/// A back end that the compiler has put together and is about to run.
pub struct BackEndRun {
    pub module: Module,
    pub printer: Printer,
    manager: Opaque,
    has_changed: Cell<Option<bool>>,
}

/// From now on `hear` gets each back end first. What it leaves unrun is run after it.
/// It must be called before the program has threads.
pub fn intercept_back_ends(hear: Hear) -> Result<()> {
    const RUN: &str = "_ZN4llvm6legacy15PassManagerImpl3runERNS_6ModuleE";
    const ADD: &str = "13addAsmPrinterERNS_6legacy15PassManagerBaseERNS_17raw_pwrite_streamEPS4_NS_15CodeGenFileTypeERNS_9MCContextE";
    let program = Library::this();
    // SAFETY: any symbol can be read as its address.
    let find = |symbol: &str| unsafe { program.get::<usize>(symbol).ok().map(|found| *found) };
    let add = Printer::MACHINE_CLASSES.iter().find_map(|class| find(&format!("{class}{ADD}")));
    let (run, add) = find(RUN).zip(add).context("it hides its back end")?;
    // SAFETY: each function has the type of its stand-in, as its symbol spells out.
    unsafe {
        let run = jump::redirect(run, entered as Run as usize)?;
        HOOK.get_or_init(|| (std::mem::transmute::<usize, Run>(run), hear));
        let add = jump::redirect(add, adding_printer as AddPrinter as usize)?;
        ADD_PRINTER.get_or_init(|| std::mem::transmute::<usize, AddPrinter>(add));
    }
    Ok(())
}

unsafe extern "C-unwind" fn entered(manager: Opaque, module: Opaque) -> bool {
    let &(original, hear) = HOOK.wait();
    // SAFETY: these are the compiler's own arguments.
    let Some(printer) = PRINTER.take() else { return unsafe { original(manager, module) } };
    let run = BackEndRun { module: Module(module), printer, manager, has_changed: None.into() };
    hear(&run);
    run.run();
    run.has_changed.get() == Some(true)
}

impl BackEndRun {
    /// Only the first call does anything.
    pub fn run(&self) {
        if self.has_changed.get().is_none() {
            // SAFETY: these are the compiler's own arguments.
            self.has_changed.set(Some(unsafe { HOOK.wait().0(self.manager, self.module.0) }));
        }
    }
}

/// A `PassManagerBase` that hands a pass on to the compiler's, and remembers it. A library may have
/// inlined the printer's constructor, so this is where the printer can be seen.
#[repr(C)]
struct Relay {
    methods: *const Methods,
    manager: Opaque,
    pass: Cell<Option<Opaque>>,
}

#[repr(C)]
struct Methods {
    destructors: [usize; 2],
    add: unsafe extern "C-unwind" fn(Opaque, Opaque),
}

unsafe extern "C-unwind" fn adding_printer(
    machine: Opaque,
    manager: Opaque,
    output: Opaque,
    debug_output: Opaque,
    file_type: i32,
    context: Opaque,
) -> bool {
    unsafe extern "C-unwind" fn add(relay: Opaque, pass: Opaque) {
        // SAFETY: only a relay has this method, and every manager starts with such methods.
        unsafe {
            let relay = &*relay.cast::<Relay>();
            relay.pass.set(Some(pass));
            ((**relay.manager.cast::<*const Methods>()).add)(relay.manager, pass);
        }
    }
    static METHODS: Methods = Methods { destructors: [0; 2], add };
    let relay = Relay { methods: &METHODS, manager, pass: None.into() };
    let stand_in = (&raw const relay).cast_mut().cast();
    // SAFETY: the function only adds a pass to the manager, and does not keep it.
    let has_failed =
        unsafe { ADD_PRINTER.wait()(machine, stand_in, output, debug_output, file_type, context) };
    PRINTER.set(relay.pass.get().map(|pass| Printer { pass, machine, context }));
    has_failed
}
