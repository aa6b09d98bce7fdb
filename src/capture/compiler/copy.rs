//! Records the compiler's pipeline, in a forked copy of its process.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;

use crate::capture::hooks;
use crate::capture::recorder::Recorder;
use crate::llvm::compiler::{self, PipelineRun};
use crate::llvm::log::PassLogMode;
use crate::llvm::{self, Image};
use crate::passes::Pipeline;
use crate::protocol::{Event, Refusal, Sender};
use crate::sys::{Ring, exit_now, write_error};
use crate::trace::{Options, Status};

/// Returns only if the copy is to go on into the compiler's back end, where it then ends.
pub fn record(run: &PipelineRun, options: &Options, ring: Ring) {
    // Unwinding would lead into the compiler.
    std::panic::set_hook(Box::new(|panic| {
        write_error(&format!("irstep {panic}\n"));
        exit_now(1)
    }));
    let sender = Rc::new(RefCell::new(Sender::new(ring)));
    let last = match watch(run, options, &sender) {
        Ok(()) if options.codegen => return,
        result => Event::ending(result),
    };
    sender.borrow_mut().send(&last);
    exit_now(0)
}

fn watch(run: &PipelineRun, options: &Options, sender: &Rc<RefCell<Sender>>) -> Result<()> {
    let send = |event| sender.borrow_mut().send(&event);
    let unfit = |error: anyhow::Error| Refusal::Library(format!("{error:#}"));
    compiler::take_over().map_err(unfit)?;
    let clients = Image::of_clients().map_err(unfit)?;
    let images: Vec<&Image> = [Image::of_llvm()?].into_iter().chain(&clients).collect();
    hooks::set_options(true)?;
    llvm::adopt_layout().map_err(unfit)?;
    let support = hooks::install(&images, PassLogMode::Callbacks, false).map_err(unfit)?;
    send(hooks::library_event(&images, &support));

    let module = run.module;
    let pipeline = Pipeline::from(run.printed().map_err(unfit)?).without_writers();
    send(Event::Entered { pipeline: pipeline.clone(), module: module.saved() });
    let functions = module.definitions();
    let optnone_functions =
        functions.iter().filter(|function| function.has_function_attribute("optnone")).count();
    let (functions, warnings) = (functions.len(), Vec::new());
    send(Event::Parsed { functions, optnone_functions, warnings, stripped: None });

    let check_replay = options.check_replay || hooks::is_calibrated();
    let options = Options { pipeline, check_replay, ..options.clone() };
    module.context().hear_diagnostics();
    let recorder = Recorder::attach(module, Default::default(), support, &options, sender.clone());
    recorder.watch_optimizer(|| run.run_aloud())?;
    if !llvm::verifier::accepts(module) {
        recorder.report_invalid(Status::InvalidOutput, None);
    }
    if module.triple().starts_with("bpf") {
        // The order of BPF relocations varies from run to run, which only two prints can show.
        send(Event::Ir(module.print()));
    }
    if options.codegen {
        let sender = sender.clone();
        recorder
            .watch_compilers_back_end(move || sender.borrow_mut().send(&Event::ending(Ok(()))))?;
    }
    Ok(())
}
