//! Reads the `RUN` lines of one of LLVM's tests, and says what each is in irstep's flags.

use std::{collections::BTreeMap, fs, path::Path};

/// Options that only print or choose the output, and are left out on both sides.
const OUTPUT_ONLY: [&str; 5] = ["S", "disable-output", "stats", "debug-only", "print-after"];
const VALUE_IS_NEXT: [&str; 4] = ["o", "p", "mtriple", "nvvm-reflect-add"];

/// A run of `opt` or `llc`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Invocation {
    pub tool: String,
    pub module: String,
    /// Each as `-name` or `-name=value`.
    pub options: Vec<String>,
    /// The line begins with `not`.
    pub must_fail: bool,
}

/// The other commands only put a module together, which is done here in memory.
pub fn invocations(file: &Path) -> Vec<Invocation> {
    let text = fs::read_to_string(file).unwrap();
    let commands = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim_end()));
    let script = commands.collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    let mut files = BTreeMap::from([("%s".to_owned(), text)]);
    let mut found = Vec::new();
    for line in script.lines() {
        let words = shlex::split(line).unwrap();
        let words: Vec<&str> =
            words.iter().map(String::as_str).take_while(|&word| word != "|").collect();
        match words[..] {
            ["cat", ref parts @ .., ">", to] => {
                let whole = parts.iter().map(|&part| files[part].as_str()).collect();
                files.insert(to.to_owned(), whole);
            }
            ["echo", said, ">>", to] => *files.get_mut(to).unwrap() += &format!("{said}\n"),
            ["split-file", from, to] => {
                for part in files[from].clone().split("\n;--- ").skip(1) {
                    let (name, body) = part.split_once('\n').unwrap_or((part, ""));
                    files.insert(format!("{to}/{name}"), format!("{body}\n"));
                }
            }
            ["not", tool, ref rest @ ..] => {
                found.push(Invocation { must_fail: true, ..Invocation::of(tool, rest, &files) });
            }
            [tool @ ("opt" | "llc"), ref rest @ ..] => {
                found.push(Invocation::of(tool, rest, &files));
            }
            _ => panic!("{}: cannot read `{line}`", file.display()),
        }
    }
    found
}

impl Invocation {
    fn of(tool: &str, words: &[&str], files: &BTreeMap<String, String>) -> Invocation {
        let (mut module, mut options) = (None, Vec::new());
        let mut words = words.iter().filter(|word| !matches!(**word, "<" | "2>&1"));
        while let Some(word) = words.next() {
            match word.trim_start_matches('-') {
                _ if word.starts_with('%') => module = Some(files[*word].clone()),
                name if VALUE_IS_NEXT.contains(&name) => {
                    options.push(format!("-{name}={}", words.next().unwrap()));
                }
                option => options.push(format!("-{option}")),
            }
        }
        options.retain(|option| !OUTPUT_ONLY.contains(&split(option).0) && split(option).0 != "o");
        Invocation { tool: tool.to_owned(), module: module.unwrap(), options, must_fail: false }
    }

    pub fn irstep_flags(&self) -> Vec<String> {
        let mut pipeline = "no-op-module".to_owned();
        let mut flags = Vec::from_iter((self.tool == "llc").then(|| "--codegen".to_owned()));
        let mut merge_settings = Vec::new();
        for option in &self.options {
            match split(option) {
                ("passes" | "p", passes) => pipeline = passes.to_owned(),
                ("Os", _) => pipeline = "default<Os>".to_owned(),
                ("mtriple", triple) => flags.push(format!("--triple={triple}")),
                ("mcpu", cpu) => flags.push(format!("--cpu={cpu}")),
                ("mattr", features) => flags.push(format!("--features={features}")),
                ("relocation-model" | "code-model" | "data-layout" | "aa-pipeline", _) => {
                    flags.push(format!("-{option}"));
                }
                // The legacy pass manager's flags.
                (pass @ ("global-merge" | "interleaved-load-combine"), _) => {
                    pipeline = pass.to_owned();
                }
                ("global-merge-max-offset", bytes) => {
                    merge_settings.push(format!("max-offset={bytes}"));
                }
                ("global-merge-on-const", _) => merge_settings.push("merge-const".to_owned()),
                ("global-merge-all-const", _) => {
                    merge_settings.push("merge-const-aggressive".to_owned());
                }
                // It has no name in a pipeline, so the back end runs it alone.
                (pass @ "arm-mve-gather-scatter-lowering", _) => {
                    flags.push("--codegen".to_owned());
                    flags.push(format!("--llvm-arg=-start-before={pass}"));
                    flags.push(format!("--llvm-arg=-stop-after={pass}"));
                }
                _ => flags.push(format!("--llvm-arg={option}")),
            }
        }
        if !merge_settings.is_empty() {
            pipeline += &format!("<{}>", merge_settings.join(";"));
        }
        flags.push(format!("--passes={pipeline}"));
        flags
    }
}

/// The name and the value, which may be empty.
fn split(option: &str) -> (&str, &str) {
    option[1..].split_once('=').unwrap_or((&option[1..], ""))
}
