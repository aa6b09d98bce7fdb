//! Puts irstep's hooks into a loaded library, and says which of them work.

use anyhow::{Result, anyhow};

use crate::llvm::check::HookSupport;
use crate::llvm::log::PassLogMode;
use crate::llvm::{self, Image, allocator, log, setters, unwind};
use crate::protocol::{Check, Event, Refusal};
use crate::release::Version;
use crate::release::layout::Layout;

/// LLVM logs its visits only if it `is_watched`.
pub fn set_options(is_watched: bool) -> Result<(), Refusal> {
    let visits = if is_watched { log::visit_options() } else { &[] };
    set(&[&["-disable-auto-upgrade-debug-info"], visits].concat())
        .map_err(|error| Refusal::Library(error.to_string()))
}

fn set(words: &[&str]) -> Result<()> {
    llvm::set_options(&words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>())
        .map_err(|error| anyhow!("it lacks an option that irstep needs: {error}"))
}

/// `may_skip_log` allows callbacks in the place of the log, if they work.
pub fn install(
    images: &[&Image],
    log_mode: PassLogMode,
    may_skip_log: bool,
) -> Result<HookSupport> {
    for image in images {
        unwind::add_image(image);
        // The check tells what is lost if this fails.
        _ = allocator::install(image);
    }
    setters::install(Image::of_llvm()?);
    if may_skip_log
        && let Ok(support) =
            llvm::compiler::announce_own_pipelines(|| llvm::check::run(PassLogMode::Callbacks))
    {
        return Ok(support);
    }
    if log_mode != PassLogMode::Callbacks {
        set(log::pass_options(log_mode))?;
    }
    llvm::check::run(log_mode)
}

/// Whether the loaded release has no table, so that every pass run is held to the replay check.
pub fn is_calibrated() -> bool {
    Layout::of(llvm::version()[0]).is_none()
}

/// Tells the supervisor what is loaded, and which hooks work in it.
pub fn library_event(images: &[&Image], support: &HookSupport) -> Event {
    let is_calibrated = is_calibrated();
    Event::Library {
        images: images.iter().map(|image| (image.path.clone(), image.base)).collect(),
        version: Version::new(llvm::version()),
        checks: checks(support, is_calibrated),
        is_calibrated,
    }
}

fn checks(support: &HookSupport, is_calibrated: bool) -> Vec<Check> {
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
            support.allocations,
            "new instructions have their order and their author",
            "New instructions are inferred: this library's allocator cannot be heard.",
        ),
        check(
            "stacks",
            support.stacks,
            "changes have call stacks",
            "Changes have no author: this library's stack cannot be unwound.",
        ),
        check(
            "debug counters",
            support.visits,
            "InstCombine's edits in place are told apart",
            "InstCombine's edits in place are inferred, and may merge: that needs LLVM 22's debug counters.",
        ),
        check(
            "side tables",
            support.side_tables,
            "names and attached metadata are compared in place",
            "Recording is slower: this library's tables of names and metadata are not recognized.",
        ),
        check(
            "remarks",
            support.remarks,
            "optimizer remarks are kept at their place",
            "This library gives no optimizer remarks.",
        ),
    ]
}
