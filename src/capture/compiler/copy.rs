//! Records the compiler's pipeline or its back end, in a forked copy of its process.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::capture::hooks;
use crate::capture::recorder::Recorder;
use crate::llvm::compiler::{self, BackEndRun, PipelineRun};
use crate::llvm::log::PassLogMode;
use crate::llvm::{self, Image, Module};
use crate::passes::Pipeline;
use crate::protocol::{Event, Refusal, Sender};
use crate::sys::{self, Ring, exit_now, write_error};
use crate::trace::{Options, Status};

type SharedSender = Rc<RefCell<Sender>>;

static IS_COPY: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The module whose recording goes on into the back end.
    static FOLLOWED: Cell<Option<Module>> = const { Cell::new(None) };
}

/// A copy offers nothing.
pub fn is_copy() -> bool {
    IS_COPY.load(Ordering::Relaxed)
}

/// Returns only if the copy is to go on into the compiler's back end, where it then ends.
pub fn record_pipeline(run: &PipelineRun, options: &Options, ring: Ring) {
    let sender = begin(ring);
    match watch_pipeline(run, options, &sender) {
        Ok(()) if options.codegen => FOLLOWED.set(Some(run.module)),
        result => end(&sender, result),
    }
}

/// A copy that has gone on from its pipeline has come to a back end.
pub fn follow(run: &BackEndRun) {
    if FOLLOWED.get() == Some(run.module) {
        // The trace has the compiler's own assembly in any case.
        _ = run.printer.divert();
    }
}

pub fn record_back_end(run: &BackEndRun, options: &Options, ring: Ring) {
    let sender = begin(ring);
    end(&sender, watch_back_end(run, options, &sender))
}

fn begin(ring: Ring) -> SharedSender {
    IS_COPY.store(true, Ordering::Relaxed);
    // Unwinding would lead into the compiler.
    std::panic::set_hook(Box::new(|panic| {
        write_error(&format!("irstep {panic}\n"));
        exit_now(1)
    }));
    Rc::new(RefCell::new(Sender::new(ring)))
}

fn end(sender: &SharedSender, result: Result<()>) -> ! {
    sender.borrow_mut().send(&Event::ending(result));
    exit_now(0)
}

fn watch_pipeline(run: &PipelineRun, options: &Options, sender: &SharedSender) -> Result<()> {
    let pipeline = || Ok(Pipeline::from(run.printed()?).without_writers());
    let recorder = attach(run.module, pipeline, options, sender)?;
    recorder.watch_optimizer(|| run.run_aloud())?;
    if !llvm::verifier::accepts(run.module) {
        recorder.report_invalid(Status::InvalidOutput, None);
    }
    send_print_of_bpf(run.module, sender);
    if options.codegen {
        let sender = sender.clone();
        recorder.watch_compilers_back_end(move || {
            let assembly = compiler::take_assembly();
            if !assembly.is_empty() {
                sender.borrow_mut().send(&Event::Assembly(assembly));
            }
            end(&sender, Ok(()))
        })?;
    }
    Ok(())
}

fn watch_back_end(run: &BackEndRun, options: &Options, sender: &SharedSender) -> Result<()> {
    // A back end opens a file by name for `-fstack-usage`.
    sys::forbid_writing();
    let recorder = attach(run.module, || Ok(Pipeline::empty()), options, sender)?;
    run.printer.divert().map_err(unfit)?;
    recorder.watch_optimizer(|| Ok(()))?;
    recorder.watch_back_end(|| {
        run.run();
        Ok(())
    })?;
    send_print_of_bpf(run.module, sender);
    sender.borrow_mut().send(&Event::Assembly(compiler::take_assembly()));
    Ok(())
}

/// Installs the hooks, and reports the module as it is now.
fn attach(
    module: Module,
    pipeline: impl FnOnce() -> Result<Pipeline>,
    options: &Options,
    sender: &SharedSender,
) -> Result<Recorder> {
    let send = |event| sender.borrow_mut().send(&event);
    compiler::take_over().map_err(unfit)?;
    let clients = Image::of_clients().map_err(unfit)?;
    let images: Vec<&Image> = [Image::of_llvm()?].into_iter().chain(&clients).collect();
    hooks::set_options(true)?;
    llvm::adopt_layout().map_err(unfit)?;
    let support = hooks::install(&images, PassLogMode::Callbacks, false).map_err(unfit)?;
    send(hooks::library_event(&images, &support));

    let pipeline = pipeline().map_err(unfit)?;
    send(Event::Entered { pipeline: pipeline.clone(), module: module.saved() });
    let functions = module.definitions();
    let optnone_functions =
        functions.iter().filter(|function| function.has_function_attribute("optnone")).count();
    let (functions, warnings) = (functions.len(), Vec::new());
    send(Event::Parsed { functions, optnone_functions, warnings, stripped: None });

    let check_replay = options.check_replay || hooks::is_calibrated();
    let options = Options { pipeline, check_replay, ..options.clone() };
    module.context().hear_diagnostics();
    Ok(Recorder::attach(module, Default::default(), support, &options, sender.clone()))
}

/// The order of BPF relocations varies from run to run, which only two prints can show.
fn send_print_of_bpf(module: Module, sender: &SharedSender) {
    if module.triple().starts_with("bpf") {
        sender.borrow_mut().send(&Event::Ir(module.print()));
    }
}

fn unfit(error: anyhow::Error) -> Refusal {
    Refusal::Library(format!("{error:#}"))
}
