//! Stands at the entry of each pipeline that the compiler runs.

use std::cell::Cell;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};

use super::callbacks::Callbacks;
use crate::llvm::api::{Opaque, address_of};
use crate::llvm::{Module, log};
use crate::llvm::{hooks, jump};

/// `PassManager<Module>::run`: the room for its result, the manager, the module and the analyses.
type Run = unsafe extern "C-unwind" fn(Opaque, Opaque, Opaque, Opaque) -> Opaque;

type Hear = fn(&PipelineRun);

static HOOK: OnceLock<(Run, Hear)> = OnceLock::new();

thread_local! {
    /// Passes run managers of their own, which are part of the outer pipeline.
    static IS_IN_PIPELINE: Cell<bool> = const { Cell::new(false) };
    static IS_TRIAL_NEXT: Cell<bool> = const { Cell::new(false) };
}

/// A pipeline that the compiler has asked for.
pub struct PipelineRun {
    pub module: Module,
    result: Opaque,
    manager: Opaque,
    analyses: Opaque,
    has_run: Cell<bool>,
}

/// From now on `hear` gets each pipeline first. What it leaves unrun is run after it.
/// `entry` comes from the shim, before the program has threads.
pub fn intercept(entry: usize, hear: Hear) -> Result<()> {
    // SAFETY: `entry` is the address of the function whose type `Run` is.
    let original = unsafe {
        std::mem::transmute::<usize, Run>(jump::redirect(entry, entered as Run as usize)?)
    };
    HOOK.get_or_init(|| (original, hear));
    Ok(())
}

/// In a worker: has every pipeline tell its passes through callbacks, which is quicker than the
/// log. Unless `check` succeeds, they run as before, since a library may have inlined their entry.
pub fn announce_own_pipelines<T>(check: impl FnOnce() -> Result<T>) -> Result<T> {
    static IS_CHECKED: AtomicBool = AtomicBool::new(false);
    fn hear(run: &PipelineRun) {
        if IS_CHECKED.load(Ordering::Relaxed)
            && let Err(error) = run.run_aloud()
        {
            hooks::fail(&format!("irstep cannot hear the passes: {error:#}"));
        }
    }
    const RUN: &str =
        "_ZN4llvm11PassManagerINS_6ModuleENS_15AnalysisManagerIS1_JEEEJEE3runERS1_RS3_";
    intercept(address_of(RUN).context("it hides its pass manager")?, hear)?;
    let checked = check();
    IS_TRIAL_NEXT.set(false);
    IS_CHECKED.store(checked.is_ok(), Ordering::Relaxed);
    checked
}

/// The next pipeline, which is the start-up check's, is heard through callbacks.
pub(in crate::llvm) fn try_on_next_pipeline() {
    IS_TRIAL_NEXT.set(true);
}

unsafe extern "C-unwind" fn entered(
    result: Opaque,
    manager: Opaque,
    module: Opaque,
    analyses: Opaque,
) -> Opaque {
    let run =
        PipelineRun { module: Module(module), result, manager, analyses, has_run: false.into() };
    let is_outermost = !IS_IN_PIPELINE.replace(true);
    if IS_TRIAL_NEXT.take() {
        // The check notices if it has heard nothing.
        _ = run.run_aloud();
    } else if is_outermost {
        HOOK.wait().1(&run);
    }
    run.run();
    IS_IN_PIPELINE.set(!is_outermost);
    result
}

impl PipelineRun {
    /// Only the first call does anything.
    pub fn run(&self) {
        if !self.has_run.replace(true) {
            // SAFETY: these are the compiler's own arguments.
            unsafe { HOOK.wait().0(self.result, self.manager, self.module.0, self.analyses) };
        }
    }

    /// In a copy: runs it, and tells the listener where each pass begins and ends.
    pub fn run_aloud(&self) -> Result<()> {
        self.callbacks()?.announce_during(self.module, || {
            log::ignore_logged_passes();
            self.run()
        })
    }

    /// In a copy: the passes, as `opt -passes=` takes them. One without such a name has that of its class.
    pub fn printed(&self) -> Result<String> {
        #[repr(C)]
        struct StringRef(*const u8, usize);
        type Name = unsafe extern "C" fn(Opaque, StringRef) -> StringRef;
        type Namer = unsafe extern "C" fn(&(Name, Opaque), *const u8, usize) -> StringRef;
        type Print = unsafe extern "C" fn(Opaque, Opaque, Namer, &(Name, Opaque));
        unsafe extern "C" fn name(it: &(Name, Opaque), data: *const u8, size: usize) -> StringRef {
            // SAFETY: the method is called on its own object.
            let found = unsafe { it.0(it.1, StringRef(data, size)) };
            if found.1 == 0 { StringRef(data, size) } else { found }
        }
        let find = |symbol| address_of(symbol).context("it cannot print its pipeline");
        let print = find(
            "_ZN4llvm11PassManagerINS_6ModuleENS_15AnalysisManagerIS1_JEEEJEE13printPipelineERNS_11raw_ostreamENS_12function_refIFNS_9StringRefES8_EEE",
        )?;
        let look_up =
            find("_ZN4llvm28PassInstrumentationCallbacks23getPassNameForClassNameENS_9StringRefE")?;
        let callbacks = self.callbacks()?.0;
        // SAFETY: both have the types that their symbols spell out, and the objects are live.
        Ok(log::capture(|stream| unsafe {
            let namer = (std::mem::transmute::<usize, Name>(look_up), callbacks);
            std::mem::transmute::<usize, Print>(print)(self.manager, stream, name, &namer)
        }))
    }

    /// Whether the manager reports to anyone. rustc runs a few helper passes with one that does not.
    pub fn is_instrumented(&self) -> bool {
        self.callbacks().is_ok()
    }

    /// The manager asks for this analysis first of all, so asking earlier changes nothing.
    fn callbacks(&self) -> Result<Callbacks> {
        type Get = unsafe extern "C" fn(Opaque, usize, Opaque) -> *const [Opaque; 2];
        let find = |symbol| address_of(symbol).context("it hides its pass instrumentation");
        let get =
            find("_ZN4llvm15AnalysisManagerINS_6ModuleEJEE13getResultImplEPNS_11AnalysisKeyERS1_")?;
        let key = find("_ZN4llvm27PassInstrumentationAnalysis3KeyE")?;
        // SAFETY: the function has that type, and the result is a vtable and then the pointer.
        let [_, callbacks] =
            unsafe { *std::mem::transmute::<usize, Get>(get)(self.analyses, key, self.module.0) };
        (!callbacks.is_null())
            .then_some(Callbacks(callbacks))
            .context("its passes report to nobody")
    }
}
