//! Repeats a compiler's run outside the compiler, and says how the rerun falls short of it.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use super::pass_names::is_class;
use crate::ir::name::matches_function;
use crate::passes::Pipeline;
use crate::query::divergence::{Comparison, assembly};
use crate::record::installed_like;
use crate::release::Version;
use crate::text::counted;
use crate::trace::{Header, Id, Options, Outcome, Section, Trace, View, flags};

/// What level 3 sets for a pass and a printed pipeline leaves out, as LLVM's options.
const UNPRINTED_AT_O3: [(&str, &str); 3] = [
    ("inline", "-inlinedefault-threshold=250"),
    ("inline", "-locally-hot-callsite-threshold=525"),
    ("loop-unroll-full", "-unroll-threshold-default=300"),
];
/// Every printed pipeline of level 3 has one of these, and no other has.
const SIGNS_OF_O3: [&str; 2] = ["simple-loop-unswitch<nontrivial", "loop-unroll<O3>"];
const SET_BY_RUSTC: (&str, &str) = ("mergefunc", "-mergefunc-use-aliases");

/// `given`, with the pipeline that the compiler printed in place of the level that was asked for.
pub fn as_printed(header: &Header, given: Options) -> Options {
    match header.compiler {
        Some(_) => Options { is_confined: given.is_confined, ..flags::recorded(header, given) },
        None => given,
    }
}

/// `base`, with the settings that the compiler of `original` had and its pipeline does not spell.
/// Other traces leave it as it is.
pub fn like_compiler(original: &Trace, base: &Options) -> Options {
    let header = original.header();
    let Some(compiler) = &header.compiler else { return base.clone() };
    let is_o3 = SIGNS_OF_O3.iter().any(|sign| header.pipeline.as_str().contains(sign));
    let is_unreadable = base.pipeline.passes().any(is_class);
    let pipeline = match base.pipeline == header.pipeline && is_unreadable {
        true => by_level(&header.pipeline, is_o3),
        false => base.pipeline.clone(),
    };
    let unprinted = (UNPRINTED_AT_O3.into_iter().filter(|_| is_o3))
        .chain(compiler.program.starts_with("rustc").then_some(SET_BY_RUSTC))
        .filter(|(pass, _)| pipeline.pass_names().any(|name| name == *pass))
        .map(|(_, argument)| argument.to_owned());
    let input = original.at(original.start());
    // A build's `--function` may name what only its other modules have.
    let is_here = |wanted: &&String| {
        let mut defined = input.children(Id::FUNCTIONS).filter(|&id| input.has_own_body(id));
        defined.any(|id| matches_function(wanted, input.name(id)))
    };
    Options {
        functions: base.functions.iter().filter(is_here).cloned().collect(),
        llvm: base.llvm.clone().or_else(|| library_like(&header.llvm_version)),
        tuning: base.tuning.clone().or_flags(|name| module_flag(input, name)),
        llvm_args: unprinted.chain(base.llvm_args.clone()).collect(),
        discards_names: compiler.discards_names,
        pipeline,
        ..base.clone()
    }
}

/// Stands for a printed pipeline that LLVM cannot read. It brings a target's own passes, as BPF's.
fn by_level(printed: &Pipeline, is_o3: bool) -> Pipeline {
    let has = |pass| printed.pass_names().any(|name| name == pass);
    let level = [(is_o3, 3), (has("gvn"), 2), (has("instcombine"), 1)].into_iter().find(|it| it.0);
    format!("default<O{}>", level.map_or(0, |(_, level)| level)).into()
}

/// The installed library that is closest to a compiler's. A trace gives a version, never a path.
pub fn library_like(version: &Version) -> Option<PathBuf> {
    static FOUND: Mutex<Vec<(Version, Option<PathBuf>)>> = Mutex::new(Vec::new());
    let mut found = FOUND.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, library)) = found.iter().find(|(known, _)| known == version) {
        return library.clone();
    }
    let library = installed_like(version);
    found.push((version.clone(), library.clone()));
    library
}

/// One whose value is a number.
pub fn module_flag(view: View, name: &str) -> Option<u32> {
    let flags = view.children(Id::NAMED_METADATA).find(|&id| view.name(id) == "llvm.module.flags");
    let key = format!("!\"{name}\", i32 ");
    let value = |&flag: &Id| view.line(flag).split_once(&key)?.1.strip_suffix('}')?.parse().ok();
    view.content(flags?).operands.iter().find_map(value)
}

/// `None` if `rerun` is the version that made `original`.
pub fn other_llvm(original: &Header, rerun: &Version) -> Option<String> {
    let owner = original.compiler.as_ref().map_or("the recording", |run| &run.program);
    let version = &original.llvm_version;
    (version != rerun).then(|| format!("the rerun is on LLVM {rerun}, and {owner} had {version}"))
}

/// Names the LLVM options and plugins of `original` that a rerun with `options` goes without.
pub fn left_out(original: &Header, options: &Options) -> Option<String> {
    let arguments = original.llvm_args.iter().filter(|it| !options.llvm_args.contains(it));
    let plugins = original.plugins.iter().filter(|_| options.plugins.is_empty());
    let words: Vec<&str> = arguments.chain(plugins).map(String::as_str).collect();
    (!words.is_empty())
        .then(|| format!("the rerun lacks what a trace may not choose: {}", words.join(" ")))
}

/// How `unedited`, a rerun of the same input, differs from `original`, as the end of a sentence.
/// `original` is `section` alone.
pub fn difference(section: Section, original: &Trace, unedited: &Trace) -> Option<String> {
    let status = |trace: &Trace| trace.outcome().map(|outcome| outcome.status);
    if status(original) != status(unedited) {
        let ending = unedited.outcome().map_or("it is cut off".to_owned(), Outcome::headline);
        return Some(format!("in how it ends: {ending}"));
    }
    let forks = Comparison::of([original, unedited], &[]).forks;
    let Some(fork) = forks.first() else {
        let texts = original.assembly().zip(unedited.assembly());
        let differs = |(ours, theirs)| !assembly::differences([ours, theirs]).is_empty();
        let is_whole = original.header().functions.is_empty();
        return (is_whole && texts.is_some_and(differs)).then(|| "in its assembly".to_owned());
    };
    let mut place = match &fork.function {
        Some(name) => format!("in @{}", original.label_of_symbol(name)),
        None => "in the globals".to_owned(),
    };
    if let Some(step) = fork.turns[0].step {
        place += &format!(" from step {}", section.joined_step(step));
    }
    if let others @ 1.. = forks[1..].iter().filter(|fork| fork.function.is_some()).count() {
        place += &format!(", and in {}", counted(others, "other function"));
    }
    Some(place)
}
