//! The worker process: the only one that loads LLVM.

use std::cell::RefCell;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::os::fd::AsFd;
use std::rc::Rc;

use anyhow::Result;

use super::event::{Event, Job, Sender, Task};
use super::load::{Loaded, load, machine_settings};
use super::own_pass::Mixed;
use super::process::WORKER_VARIABLE;
use super::shadow::Shadow;
use super::suggest::explain_pipeline_error;
use super::{Check, Options, Refusal, llvm_options, processor};
use crate::ir::name::{demangle_short, matches_function, quote, unquote};
use crate::llvm::check::Abilities;
use crate::llvm::log::Beginnings;
use crate::llvm::process::{Ring, exit_now, tie_to};
use crate::llvm::{self, GlobalList, Image, TargetMachine, Value, allocator, log, unwind};
use crate::release::layout::Layout;
use crate::sys;
use crate::trace::Status;

/// Never returns in a worker, and does nothing elsewhere.
pub fn serve_if_worker() {
    let Ok(supervisor) = std::env::var(WORKER_VARIABLE) else { return };
    let served = receive().map(|(job, ring)| {
        tie_to(supervisor.parse().unwrap_or_default());
        let sender = Rc::new(RefCell::new(Sender::new(ring)));
        let last = match serve(&job, &sender).map_err(anyhow::Error::downcast) {
            Ok((status, message)) => Event::Done(status, message),
            Err(Ok(refusal)) => Event::Refused(refusal),
            Err(Err(error)) => Event::Done(Status::Failed, format!("{error:#}")),
        };
        sender.borrow_mut().send(&last);
    });
    if let Err(error) = &served {
        eprintln!("error: {WORKER_VARIABLE} is set, but no job came on standard input: {error}");
    }
    exit_now(if served.is_ok() { 0 } else { 2 })
}

fn receive() -> Result<(Job, Ring)> {
    let mut shared = File::from(std::io::stdin().as_fd().try_clone_to_owned()?);
    let ring = Ring::map(&shared)?;
    let mut bytes = Vec::new();
    shared.seek(SeekFrom::Start(Ring::SIZE as u64))?;
    shared.read_to_end(&mut bytes)?;
    Ok((postcard::from_bytes(&bytes)?, ring))
}

fn serve(job: &Job, sender: &Rc<RefCell<Sender>>) -> Result<(Status, String)> {
    let Job { task, input, library, options } = job;
    let send = |event| sender.borrow_mut().send(&event);
    let unfit = |error: anyhow::Error| Refusal::Library(format!("{error:#}"));
    llvm::load(library).and_then(|()| log::install()).map_err(unfit)?;
    let is_calibrated = Layout::of(llvm::version()[0]).is_none();
    let check_replay = options.check_replay || is_calibrated;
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
    let is_hooked = *task != Task::RunWithoutHooks;
    set_options(options, is_hooked)?;
    llvm::adopt_layout().map_err(unfit)?;
    let abilities = if is_hooked {
        install_hooks(&images, options).map_err(unfit)?
    } else {
        Abilities::default()
    };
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
    let [major, minor, patch] = llvm::version();
    send(Event::Library {
        images: images.iter().map(|image| (image.path.clone(), image.base)).collect(),
        version: format!("{major}.{minor}.{patch}"),
        checks: checks(&abilities, is_calibrated),
        is_calibrated,
    });

    let mut loaded = load(input, options)?;
    let back_end = back_end(&loaded, options)?;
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
            run_passes(&loaded, options, None)?;
            back_end.map(|machine| machine.compile(loaded.module)).transpose()?;
            send(Event::Ir(loaded.module.print()));
        }
        Task::Record => record(loaded, back_end, abilities, options, sender)?,
    }
    Ok((Status::Finished, String::new()))
}

fn install_hooks(images: &[&Image], options: &Options) -> Result<Abilities> {
    for image in images {
        unwind::add_image(image);
        // The check tells what is lost if this fails.
        _ = allocator::install(image);
    }
    llvm::check::run(beginnings(options))
}

fn record(
    mut loaded: Loaded,
    back_end: Option<TargetMachine>,
    abilities: Abilities,
    options: &Options,
    sender: &Rc<RefCell<Sender>>,
) -> Result<()> {
    let send = |event| sender.borrow_mut().send(&event);
    let numbers = std::mem::take(&mut loaded.numbers);
    let shadow = Shadow::of_input(loaded.module, numbers, abilities, options, sender.clone());
    let shadow: &RefCell<Shadow> = Box::leak(Box::new(RefCell::new(shadow)));
    if !loaded.is_valid {
        shadow.borrow().testify(Status::InvalidInput, loaded.unknown_debug_version);
    }
    shadow.borrow_mut().expect_input();
    llvm::fault::catch()?;
    llvm::listen(shadow, || run_passes(&loaded, options, Some(shadow)))?;
    allocator::track(None);
    shadow.borrow_mut().finish();
    if !llvm::verifier::accepts(loaded.module) {
        shadow.borrow().testify(Status::InvalidOutput, None);
    }
    if let Some(machine) = back_end {
        log::hear_back_end()?;
        shadow.borrow_mut().begin_back_end();
        let assembly = llvm::listen(shadow, || machine.compile(loaded.module))?;
        shadow.borrow_mut().end_back_end();
        send(Event::Assembly(assembly));
    }
    if options.keep_ir {
        send(Event::Ir(loaded.module.print()));
    }
    Ok(())
}

fn set_options(options: &Options, hooked: bool) -> Result<(), Refusal> {
    let mut words = vec!["-disable-auto-upgrade-debug-info".to_owned()];
    if hooked {
        words.extend(log::options(beginnings(options)));
    }
    llvm::set_options(&words)
        .map_err(|error| Refusal::Library(format!("it lacks an option that irstep needs: {error}")))
}

/// The quicker log, unless it might leave out a pass.
fn beginnings(options: &Options) -> Beginnings {
    let mut passes = options.pipeline.split([',', '(', ')']).map(str::trim);
    // With `no-op-function` taken, an `invalidate<…>` holds the place of irstep's own pass.
    let left_out = ["verify", "print", "require<", "invalidate<", "no-op-function"];
    let is_plain = !passes.any(|pass| left_out.iter().any(|start| pass.starts_with(start)))
        && !options.llvm_args.iter().any(|argument| argument.contains("print"))
        && options.plugins.is_empty();
    if is_plain { Beginnings::Numbered } else { Beginnings::Debug }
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
            let name = number.map_or_else(|| quote(global.name()), |it| it.to_string().into());
            defined.extend(
                (list == GlobalList::Functions && global.has_body()).then_some((global, name)),
            );
        }
    }
    let is_defined =
        |wanted: &&String| defined.iter().any(|(_, name)| matches_function(wanted, name));
    if let Some(wanted) = options.functions.iter().find(|wanted| !is_defined(wanted)) {
        let names = defined.iter().map(|(_, name)| demangle_short(&unquote(name)).into_owned());
        let nearest = crate::nearest::nearest(wanted, names, 0.0).into_iter().next();
        let hint = nearest.map(|name| format!("; the nearest is `{name}`")).unwrap_or_default();
        return Err(Refusal::Usage(format!(
            "the module defines no function named `{wanted}`{hint}"
        )));
    }
    defined
        .retain(|(_, name)| options.functions.iter().any(|wanted| matches_function(wanted, name)));
    Ok(defined.into_iter().map(|(function, _)| function).collect())
}

/// The machine for `--codegen`, at the level of a `default<O…>` pipeline, or else at `llc`'s.
fn back_end(loaded: &Loaded, options: &Options) -> Result<Option<TargetMachine>> {
    if !options.codegen {
        return Ok(None);
    }
    if loaded.machine.is_none() {
        return Err(Refusal::Usage(
            "--codegen needs a target that this LLVM has: name one with --triple".to_owned(),
        )
        .into());
    }
    let level = [0, 1, 3]
        .into_iter()
        .find(|level| options.pipeline.contains(&format!("<O{level}>")))
        .unwrap_or(2);
    TargetMachine::new(&loaded.module.triple(), &machine_settings(options, level)?).map(Some)
}

fn run_passes(
    loaded: &Loaded,
    options: &Options,
    shadow: Option<&'static RefCell<Shadow>>,
) -> Result<()> {
    if let Some(analyses) = &options.tuning.aa_pipeline {
        llvm::choose_alias_analyses(analyses)
            .map_err(|error| Refusal::Usage(format!("--aa-pipeline: {error}")))?;
    }
    let pipeline = llvm::release().spell_pipeline(&options.pipeline).0;
    let mixed = Mixed::of(&pipeline)?;
    let with_debug_log = match shadow {
        Some(_) => beginnings(options) == Beginnings::Debug,
        // Even without hooks, only the log tells when it is the turn of irstep's own pass.
        None => mixed.is_some(),
    };
    let run = |pipeline: &str| {
        let ran = loaded.module.run_passes(pipeline, loaded.machine, with_debug_log);
        ran.map_err(|error| error.to_string())
    };
    let ran = match mixed {
        Some(mixed) => mixed.run(loaded.module, shadow, run),
        None => run(&pipeline),
    };
    let refuse =
        |complaint: String| Refusal::Usage(explain_pipeline_error(&complaint, &llvm::pass_names()));
    Ok(ran.map_err(refuse)?)
}

fn checks(abilities: &Abilities, is_calibrated: bool) -> Vec<Check> {
    let check = |name: &str, works, gives: &str, loses: &str| Check {
        name: name.to_owned(),
        works,
        detail: if works { gives } else { loses }.to_owned(),
    };
    vec![
        check(
            "layout",
            !is_calibrated,
            "every field that is read in place is where this release's table says",
            "This LLVM is newer than irstep knows, so each pass run is checked against LLVM's own print, which is slow.",
        ),
        check("value handles", true, "replacements and erasures are heard as they happen", ""),
        check("pass log", true, "each change has its pass run", ""),
        check(
            "allocator",
            abilities.births,
            "new instructions have their order and their author",
            "New instructions are inferred: this library's allocator cannot be heard.",
        ),
        check(
            "stacks",
            abilities.stacks,
            "changes have call stacks",
            "Changes have no author: this library's stack cannot be unwound.",
        ),
        check(
            "debug counters",
            abilities.visits,
            "InstCombine's edits in place are told apart",
            "InstCombine's edits in place are inferred, and may merge: that needs LLVM 22's debug counters.",
        ),
        check(
            "side tables",
            abilities.side_tables,
            "names and attached metadata are compared in place",
            "Recording is slower: this library's tables of names and metadata are not recognized.",
        ),
        check(
            "remarks",
            abilities.remarks,
            "optimizer remarks are kept at their place",
            "This library gives no optimizer remarks.",
        ),
    ]
}
