//! Pass plugins, for which the C API has no entry point.
//!
//! A plugin needs the `PassBuilder` that `LLVMRunPasses` makes for itself. That builder's
//! constructor shows itself to its target machine, so for that one call the machine is ours.

use std::cell::{Cell, RefCell};
use std::ffi::c_char;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

use super::api::{Opaque, open_error};
use super::{Image, TargetMachine};

type Register = unsafe extern "C" fn(*mut Opaque);

/// The start of an `llvm::PassPluginLibraryInfo`, with room for later fields.
#[repr(C)]
struct Info {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: Option<Register>,
    later: [usize; 4],
}

type Method = unsafe extern "C" fn(Opaque, *mut Opaque);

thread_local! {
    static PLUGINS: RefCell<Vec<Register>> = const { RefCell::new(Vec::new()) };
    /// The real machine's vtable while ours stands in for it; null where there is no machine.
    static REAL_VTABLE: Cell<*const Method> = const { Cell::new(std::ptr::null()) };
}

/// Loads a plugin for the rest of the process's life.
pub fn load_plugin(path: &Path) -> Result<Image> {
    // SAFETY: the user chose this plugin, and the entry point has the type that LLVM specifies.
    let (entry, info) = unsafe {
        let library = Library::open(Some(Path::new(".").join(path)), RTLD_NOW | RTLD_GLOBAL)
            .map_err(|error| anyhow!(open_error(&error)))?;
        let entry = *library
            .get::<unsafe extern "C" fn() -> Info>("llvmGetPassPluginInfo")
            .ok()
            .context("it has no `llvmGetPassPluginInfo`")?;
        library.into_raw();
        (entry, entry())
    };
    let expected = super::release().plugin_api;
    ensure!(
        info.api_version == expected,
        "it is built for plugin API version {}, and this LLVM has {expected}",
        info.api_version
    );
    PLUGINS.with_borrow_mut(|plugins| plugins.extend(info.register));
    Image::holding(entry as *const ())
}

/// The machine to give to `LLVMRunPasses`, next thing.
pub(super) fn machine_for_builder(machine: Option<TargetMachine>) -> Opaque {
    let real = machine.map_or(std::ptr::null_mut(), |machine| machine.0);
    if PLUGINS.with_borrow(Vec::is_empty) {
        return real;
    }
    let object: Opaque =
        if real.is_null() { Box::into_raw(Box::new([0usize; 1024])).cast() } else { real };
    // SAFETY: the object starts with its vtable, which `intercept` puts back.
    REAL_VTABLE.set(unsafe { object.cast::<*const Method>().replace(INTERCEPTS.as_ptr()) });
    object
}

macro_rules! intercepts {
    ($($slot:literal)*) => { [$(intercept::<$slot>),*] };
}

/// The method's slot differs between versions, but it is the first that is called.
static INTERCEPTS: [Method; 48] = intercepts!(
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23
    24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47
);

unsafe extern "C" fn intercept<const SLOT: usize>(machine: Opaque, builder: *mut Opaque) {
    let real = REAL_VTABLE.get();
    // SAFETY: this stands in for `registerPassBuilderCallbacks`, and a builder starts with its machine.
    unsafe {
        assert!(
            *builder == machine,
            "this LLVM builds its passes in a way that irstep does not know"
        );
        machine.cast::<*const Method>().write(real);
        if real.is_null() {
            *builder = std::ptr::null_mut();
        } else {
            (*real.add(SLOT))(machine, builder);
        }
        PLUGINS.with_borrow(|plugins| plugins.iter().for_each(|register| register(builder)));
    }
}
