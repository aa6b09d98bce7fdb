//! The worker process: the only one that loads LLVM.

use std::cell::RefCell;
use std::rc::Rc;

use anyhow::Result;

use super::load::{Loaded, load};
use super::recorder::Recorder;
use super::{drive, hooks, llvm_options, processor};
use crate::ir::name::{demangle_short, matches_function, quote, unquote};
use crate::llvm::check::HookSupport;
use crate::llvm::log;
use crate::llvm::{self, GlobalList, Image, TargetMachine, Value};
use crate::protocol::{Event, Job, Refusal, Sender, Task};
use crate::sys::{self, Ring, WORKER_VARIABLE, exit_now, tie_to};
use crate::trace::{Options, Status, VerifierLog};

/// Never returns in a worker, and does nothing elsewhere.
pub fn serve_if_worker() {
    let Ok(supervisor) = std::env::var(WORKER_VARIABLE) else { return };
    let served = receive().map(|(job, ring)| {
        tie_to(supervisor.parse().unwrap_or_default());
        let sender = Rc::new(RefCell::new(Sender::new(ring)));
        let last = Event::ending(serve(&job, &sender));
        sender.borrow_mut().send(&last);
    });
    if let Err(error) = &served {
        eprintln!("error: {WORKER_VARIABLE} is set, but no job came on standard input: {error}");
    }
    exit_now(if served.is_ok() { 0 } else { 2 })
}

fn receive() -> Result<(Job, Ring)> {
    let (bytes, ring) = sys::receive_job()?;
    Ok((postcard::from_bytes(&bytes)?, ring))
}

fn serve(job: &Job, sender: &Rc<RefCell<Sender>>) -> Result<()> {
    let Job { task, input, library, options } = job;
    let send = |event| sender.borrow_mut().send(&event);
    let unfit = |error: anyhow::Error| Refusal::Library(format!("{error:#}"));
    llvm::load(library).and_then(|()| log::install()).map_err(unfit)?;
    let check_replay = options.check_replay || hooks::is_calibrated();
    let options = &processor::resolve_native(Options { check_replay, ..options.clone() });
    // Before the options, since a plugin may have its own.
    let plugins = options.plugins.iter().map(|path| {
        llvm::load_plugin(path).map_err(|error| {
            Refusal::Usage(format!("cannot load the plugin {}: {error:#}", path.display()))
        })
    });
    let plugins = plugins.collect::<Result<Vec<Image>, Refusal>>()?;
    let images: Vec<&Image> =
        [Image::of_llvm().map_err(unfit)?].into_iter().chain(&plugins).collect();
    let log_mode = matches!(task, Task::Record | Task::Probe).then(|| drive::log_mode(options));
    hooks::set_options(log_mode.is_some())?;
    llvm::adopt_layout().map_err(unfit)?;
    let install = |mode| hooks::install(&images, mode, !drive::needs_log(options));
    let support = log_mode.map(install).transpose().map_err(unfit)?.unwrap_or_default();
    // After the check, whose passes these must neither switch off nor count.
    llvm_options::set(&options.llvm_args)?;
    if options.is_confined {
        sys::confine().map_err(|error| {
            Refusal::Usage(format!(
                "the pipeline comes from a file, and LLVM cannot be kept from reading and writing \
                 yours: {error}\n--trust runs it anyway"
            ))
        })?;
    }
    send(hooks::library_event(&images, &support));

    let mut loaded = load(input, options)?;
    let back_end = drive::back_end(&loaded, options)?;
    let functions = kept_functions(&loaded, options)?;
    let optnone_functions =
        functions.iter().filter(|function| function.has_function_attribute("optnone")).count();
    send(Event::Parsed {
        functions: loaded.module.definitions().len(),
        optnone_functions,
        warnings: loaded.warnings.clone(),
        stripped: loaded.stripped.take(),
    });
    match task {
        Task::Probe => {}
        Task::RunWithoutHooks => {
            anyhow::ensure!(loaded.is_valid, "the input fails LLVM's verifier");
            drive::run_passes(&loaded, options, None)?;
            if let Some(machine) = back_end {
                drive::prepare_back_end(machine, &loaded, options)?;
                send(Event::Assembly(machine.compile(loaded.module)?));
            }
            send(Event::Ir(match options.prints_use_order {
                true => loaded.module.print_with_use_order(),
                false => loaded.module.print(),
            }));
        }
        Task::Lint => {
            anyhow::ensure!(loaded.is_valid, "the input fails LLVM's verifier");
            send(Event::Lint(llvm::verifier::lint(
                loaded.module,
                loaded.machine,
                VerifierLog::TAG,
            )?));
        }
        Task::Facts(marked) => {
            if !loaded.is_valid {
                return Err(Refusal::Fatal("the input fails LLVM's verifier".to_owned()).into());
            }
            drive::choose_alias_analyses(options)?;
            send(Event::Facts(llvm::analyses::facts(loaded.module, loaded.machine, *marked)?));
        }
        Task::Record => record(loaded, back_end, support, options, sender)?,
    }
    Ok(())
}

/// Drives the pipeline, and then the back end, with the recorder attached.
fn record(
    mut loaded: Loaded,
    back_end: Option<TargetMachine>,
    support: HookSupport,
    options: &Options,
    sender: &Rc<RefCell<Sender>>,
) -> Result<()> {
    let send = |event| sender.borrow_mut().send(&event);
    let numbers = std::mem::take(&mut loaded.numbers);
    let recorder = Recorder::attach(loaded.module, numbers, support, options, sender.clone());
    if !loaded.is_valid {
        recorder.report_invalid(Status::InvalidInput, loaded.unknown_debug_version);
    }
    recorder.watch_optimizer(|| drive::run_passes(&loaded, options, Some(recorder)))?;
    if !llvm::verifier::accepts(loaded.module) {
        recorder.report_invalid(Status::InvalidOutput, None);
    }
    if let Some(machine) = back_end {
        drive::prepare_back_end(machine, &loaded, options)?;
        send(Event::Assembly(recorder.watch_back_end(|| machine.compile(loaded.module))?));
    }
    if options.keep_ir {
        send(Event::Ir(loaded.module.print()));
    }
    Ok(())
}

/// The definitions whose steps are kept. Each `--function` must name one.
fn kept_functions(loaded: &Loaded, options: &Options) -> Result<Vec<Value>, Refusal> {
    if options.functions.is_empty() {
        return Ok(loaded.module.definitions());
    }
    let mut numbers = 0..;
    let mut defined = Vec::new();
    for list in GlobalList::ALL {
        for global in loaded.module.globals(list) {
            let number = global.name().is_empty().then(|| numbers.next()).flatten();
            let name =
                number.map_or_else(|| quote(&global.name()).to_string(), |it| it.to_string());
            defined.extend(
                (list == GlobalList::Functions && global.has_body()).then_some((global, name)),
            );
        }
    }
    let is_defined =
        |wanted: &&String| defined.iter().any(|(_, name)| matches_function(wanted, name));
    if let Some(wanted) = options.functions.iter().find(|wanted| !is_defined(wanted)) {
        let names = defined.iter().map(|(_, name)| demangle_short(&unquote(name)).into_owned());
        let nearest = crate::text::nearest(wanted, names, 0.0).into_iter().next();
        let hint = nearest.map(|name| format!("; the nearest is `{name}`")).unwrap_or_default();
        return Err(Refusal::Usage(format!(
            "the module defines no function named `{wanted}`{hint}"
        )));
    }
    defined
        .retain(|(_, name)| options.functions.iter().any(|wanted| matches_function(wanted, name)));
    Ok(defined.into_iter().map(|(function, _)| function).collect())
}
