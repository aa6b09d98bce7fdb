//! The table of contents of a folder that holds the traces of a build.

use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::shape::fingerprint;
use super::to_ir::Snapshots;
use super::{ChangeId, CompilerRun, Id, Trace};
use crate::ir::name::{matches_function, unquote};
use crate::ir::{FunctionType, Module};
use crate::text::one_line;

pub const FILE_NAME: &str = "index.json";
const VERSION: u32 = 1;
const DAMAGED: &str = "it is damaged";
const MOST_BYTES: u64 = 1 << 30;

#[derive(Clone, Debug, PartialEq)]
pub struct Index {
    /// Earlier stages come first, and back ends last.
    pub traces: Vec<Entry>,
    /// The pipelines that ran and whose recording failed.
    pub lost: Vec<CompilerRun>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    /// The format's version.
    irstep_build: u32,
    traces: Vec<Entry>,
    /// A list of their own, so that a reader that knows no back ends does not take them for pipelines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    back_ends: Vec<Entry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    lost: Vec<CompilerRun>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// A name in the folder, never a path.
    pub file: String,
    #[serde(flatten)]
    pub run: CompilerRun,
    pub steps: usize,
    pub functions: Vec<ListedFunction>,
}

/// A function that has a body of its own in a trace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ListedFunction {
    /// The symbol.
    pub name: String,
    /// Its LLVM type in the input. A Rust symbol may not say which instance of a generic it is.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub signature: String,
    pub steps: usize,
    /// It ends private to its module, so another module's function of this name is another function.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub local: bool,
    /// A fingerprint of its code in the pipeline's input, if it has a body there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enters: Option<u32>,
    /// The same for the result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leaves: Option<u32>,
}

impl Index {
    /// Orders the entries so that a parallel build gives the same index every time.
    pub fn new(mut traces: Vec<Entry>, mut lost: Vec<CompilerRun>) -> Index {
        lost.sort_by_key(CompilerRun::label);
        traces.sort_by(|a, b| (a.run.rank(), &a.run.module).cmp(&(b.run.rank(), &b.run.module)));
        Index { traces, lost }
    }

    pub fn into_json(self) -> Result<String> {
        let (back_ends, traces) = self.traces.into_iter().partition(|entry| entry.run.back_end);
        let saved = Saved { irstep_build: VERSION, traces, back_ends, lost: self.lost };
        Ok(serde_json::to_string(&saved)?)
    }

    pub fn read(folder: &Path) -> Result<Index> {
        let read = || Index::parse(&read_member(folder, FILE_NAME)?);
        read().with_context(|| format!("cannot open {}", folder.join(FILE_NAME).display()))
    }

    fn parse(bytes: &[u8]) -> Result<Index> {
        #[derive(Deserialize)]
        struct Versioned {
            irstep_build: Option<u32>,
        }
        let text = str::from_utf8(bytes).ok().context("it is not UTF-8")?;
        let text = text.trim_start_matches('\u{feff}');
        let index = serde_json::from_str::<Saved>(text);
        // Another version may have other fields.
        let version = match &index {
            Ok(index) => Some(index.irstep_build),
            Err(_) => serde_json::from_str::<Versioned>(text).context(DAMAGED)?.irstep_build,
        };
        let version = version.context("it is not the index of an `irstep build`")?;
        ensure!(
            version <= VERSION,
            "it has format version {version} and this irstep reads up to version {VERSION}: a newer irstep made it"
        );
        let Saved { mut traces, back_ends, mut lost, .. } = index.context(DAMAGED)?;
        traces.extend(back_ends);
        lost.iter_mut().flat_map(CompilerRun::texts_mut).for_each(|text| *text = one_line(text));
        for entry in &mut traces {
            let names = entry.functions.iter_mut().flat_map(|it| [&mut it.name, &mut it.signature]);
            for text in names.chain(entry.run.texts_mut()) {
                *text = one_line(text);
            }
            let file = &entry.file;
            ensure!(is_file_name(file), "`{file}` is not the name of a file in the folder");
        }
        traces.sort_by_key(|entry| entry.run.rank());
        Ok(Index { traces, lost })
    }
}

/// On any system, since a folder may be opened on another than it was made on.
fn is_file_name(name: &str) -> bool {
    !name.contains(['/', '\\', ':'])
        && matches!(Path::new(name).components().next(), Some(Component::Normal(_)))
}

/// The folder may be someone else's, so no link is followed out of it, and no pipe is waited for.
pub fn size_of_member(folder: &Path, name: &str) -> Result<u64> {
    let facts = folder.join(name).symlink_metadata()?;
    ensure!(!facts.is_symlink(), "it is a link, which irstep does not follow out of a folder");
    ensure!(facts.is_file(), "it is not a plain file");
    Ok(facts.len())
}

pub fn read_member(folder: &Path, name: &str) -> Result<Vec<u8>> {
    let size = size_of_member(folder, name)?;
    ensure!(size <= MOST_BYTES, "it is over the limit of {} GiB", MOST_BYTES >> 30);
    Ok(std::fs::read(folder.join(name))?)
}

impl Entry {
    pub fn of(file: String, trace: &Trace) -> Entry {
        let run = trace.header().compiler.clone().unwrap_or_default();
        Entry { file, run, steps: trace.rewrites().len(), functions: listed_functions(trace) }
    }
}

/// The name by which the index lists `function`.
pub fn listed_name(trace: &Trace, function: Id) -> String {
    one_line(&unquote(trace.lasting_name(function)))
}

/// A function that a pass replaces by another of its name is listed once.
fn listed_functions(trace: &Trace) -> Vec<ListedFunction> {
    let mut steps: FxHashMap<Id, usize> = FxHashMap::default();
    for function in trace.rewrites().iter().filter_map(|rewrite| rewrite.function) {
        *steps.entry(trace.ir_function(function)).or_default() += 1;
    }
    let (input, result) = (trace.at(trace.start()), trace.at(trace.end()));
    let snapshots = Snapshots::default();
    let module = snapshots.module(input, &[]);
    let kept = &trace.header().functions;
    let (mut listed, mut by_name) = (Vec::new(), FxHashMap::default());
    for id in trace.slots(Id::FUNCTIONS).map(|slot| slot.entity) {
        let names = [trace.lasting_name(id), input.name(id)];
        let is_named = |wanted: &String| names.iter().any(|name| matches_function(wanted, name));
        let mut views = trace.history(id).map(ChangeId::after).map(|moment| trace.at(moment));
        if !views.any(|view| view.has_own_body(id))
            || !(kept.is_empty() || kept.iter().any(is_named))
        {
            continue;
        }
        let position = *by_name.entry(names[0]).or_insert_with(|| {
            listed.push(ListedFunction { name: listed_name(trace, id), ..Default::default() });
            listed.len() - 1
        });
        let function = &mut listed[position];
        function.steps += steps.remove(&id).unwrap_or(0);
        if input.has_own_body(id) {
            function.enters = Some(fingerprint(input, id));
            function.signature = signature(&module, input.name(id)).unwrap_or_default();
        }
        if result.has_own_body(id) {
            function.leaves = Some(fingerprint(result, id));
            function.local = matches!(result.linkage(id), "internal" | "private");
        }
    }
    listed
}

fn signature(module: &Module, llvm_spelling: &str) -> Option<String> {
    let header = module.header(&unquote(llvm_spelling))?;
    let parameters = header.parameters.iter().map(|parameter| parameter.ty.clone()).collect();
    let (result, variadic) = (header.return_type.clone(), header.variadic);
    Some(FunctionType { result, parameters, variadic }.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::record;

    #[test]
    fn lists_the_functions_that_have_a_body_of_their_own() {
        let trace = record(
            "declare i32 @elsewhere(i32)
             define available_externally i32 @borrowed(i32 %x) { ret i32 %x }
             define internal i32 @small(i32 %x) { %y = add i32 %x, 0 \n ret i32 %y }
             define internal i32 @kept(i32 %x, i32 %unused) noinline {
               %y = call i32 @elsewhere(i32 %x) \n ret i32 %y }
             define i32 @\"a b\"(i32 %x) {
               %y = call i32 @small(i32 %x) \n %z = call i32 @kept(i32 %y, i32 1)
               %w = call i32 @borrowed(i32 %z) \n ret i32 %w }",
            "default<O2>",
        );
        let entry = Entry::of("a.irtrace".to_owned(), &trace);
        let facts = entry.functions.iter().map(|function| {
            assert!(function.steps > 0 && function.enters.is_some(), "{function:?}");
            (function.name.as_str(), function.leaves.is_some(), function.local)
        });
        let expected = [("kept", true, true), ("small", false, false), ("a b", true, false)];
        assert_eq!(facts.collect::<Vec<_>>(), expected);
        let signatures: Vec<_> = entry.functions.iter().map(|it| &*it.signature).collect();
        assert_eq!(signatures, ["i32 (i32, i32)", "i32 (i32)", "i32 (i32)"]);
    }

    #[test]
    fn refuses_what_is_no_index_of_this_folder() {
        let error = |text: &str| format!("{:#}", Index::parse(text.as_bytes()).unwrap_err());
        let naming = |file: &str| {
            let entry = serde_json::json!({ "file": file, "steps": 0, "functions": [] });
            format!("\u{feff}{{\"irstep_build\": 1, \"traces\": [{entry}]}}\r\n")
        };
        assert!(Index::parse(naming("a b.irtrace").as_bytes()).is_ok());
        for file in ["", ".", "..", "../a", "/a", "a/b", "a\\b", "C:a"] {
            assert!(error(&naming(file)).contains("not the name of a file"), "{file}");
        }
        assert!(error(r#"{"irstep_build": 2, "traces": 0}"#).contains("a newer irstep"));
        assert!(error(r#"{"irstep_build": 1, "tra"#).starts_with("it is damaged: "));
        assert!(error(r#"{"name": "a web site"}"#).contains("not the index"));
    }
}
