//! LLVM's tests of the old pass and of SROA.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::scalarrepl::{Tally, allocas, functions, transform};
use crate::support::{corpus, files_in, say};

/// Where the checks ask that an alloca stays.
const STAYING: &[(&str, &str)] = &[
    ("2003-10-29-ArrayProblem.ll", "main"),
    ("2008-06-22-LargeArray.ll", "memtest1"),
    ("2008-08-22-out-of-range-array-promote.ll", "b"),
    ("2011-09-22-PHISpeculateInvoke.ll", "odd_fn"),
    ("only-memcpy-uses.ll", "bar4"),
    ("phi-select.ll", "test4"),
];

#[test]
fn every_step_on_sroas_tests_verifies() {
    let Some(corpus) = corpus() else { return };
    let (mut tally, mut faults) = (Tally::default(), Vec::new());
    let files = files_in(&corpus.join("sroa"));
    for file in &files {
        match transform(file, "scalarrepl", crate::support::library(22).as_deref()) {
            Ok(transformed) => tally.add(&transformed),
            Err(fault) => faults.push(fault),
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    say(&format!("corpus/sroa: {} files", files.len()));
    tally.assert_has(1, &["split", "scalar", "speculate", "promote", "missed"]);
}

#[test]
fn the_allocas_that_the_old_pass_removed_are_gone() {
    let Some(corpus) = corpus() else { return };
    let scratch = tempfile::tempdir().unwrap();
    let (mut tally, mut faults, mut kept) = (Tally::default(), Vec::new(), Vec::new());
    let (mut judged, mut expected_gone, mut stayed) = (0, 0, 0);
    let files = files_in(&corpus.join("scalarrepl"));
    for file in &files {
        let text = fs::read_to_string(file).unwrap();
        let modern = scratch.path().join(file.file_name().unwrap());
        fs::write(&modern, modernized(&text)).unwrap();
        let transformed = match transform(&modern, "scalarrepl", None) {
            Ok(transformed) => transformed,
            Err(fault) => {
                faults.push(fault);
                continue;
            }
        };
        tally.add(&transformed);
        let must_stay = |name| STAYING.iter().any(|it| file.ends_with(it.0) && it.1 == name);
        stayed += functions(&transformed.ir)
            .filter(|&(name, body)| must_stay(name) && allocas(body) > 0)
            .count();
        let emptied = emptied_functions(file, &text);
        let is_emptied = |(name, _): &(&str, &str)| emptied.contains(name);
        expected_gone += functions(&text).filter(is_emptied).map(|it| allocas(it.1)).sum::<usize>();
        for (name, body) in functions(&transformed.ir).filter(is_emptied) {
            judged += 1;
            if let left @ 1.. = allocas(body) {
                kept.push(format!("{} @{name}: {left}", file.file_name().unwrap().display()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    let files = files.len();
    say(&format!(
        "corpus/scalarrepl: {files} files; {expected_gone} allocas in {judged} functions"
    ));
    assert!(kept.is_empty(), "these keep allocas that the old pass removed: {kept:#?}");
    assert_eq!(stayed, STAYING.len());
    assert!(judged >= 50, "only {judged} functions were judged");
    tally.assert_has(1, &["split", "scalar", "speculate", "promote", "delete", "missed"]);
}

/// Two files have syntax that LLVM no longer reads: a bare `byval`, and debug info of 2015.
fn modernized(text: &str) -> String {
    let has_old_debug_info = text.contains("@llvm.dbg.declare");
    let lines = text.lines().filter(|line| {
        !(has_old_debug_info && (line.starts_with('!') || line.contains("@llvm.dbg.")))
    });
    let lines = lines.map(|line| line.split(", !dbg").next().unwrap());
    lines.map(|line| line.replace("%struct.S* byval ", "ptr byval(%struct.S) ") + "\n").collect()
}

/// The functions in which a test's `RUN` and `CHECK` lines leave no room for an alloca.
fn emptied_functions<'a>(file: &Path, text: &'a str) -> BTreeSet<&'a str> {
    let all = || functions(text).map(|(name, _)| name);
    let runs: String = text.lines().filter(|line| line.contains("RUN:")).collect();
    if !runs.contains("-scalarrepl") {
        return BTreeSet::new();
    }
    if runs.contains("not grep alloca") {
        return all().collect();
    }
    let mut emptied = BTreeSet::new();
    let mut current = None;
    for line in text.lines() {
        let is_heading = line.starts_with("define") || line.contains("CHECK-LABEL");
        current = all().find(|name| is_heading && line.contains(&format!("@{name}("))).or(current);
        if line.contains("CHECK-NOT") && line.contains("alloca") {
            emptied.extend(current.or(all().next()));
        }
    }
    let implied = IMPLIED.iter().filter(|(name, _)| file.ends_with(name));
    emptied.extend(implied.flat_map(|(_, names)| names.iter().copied()));
    emptied
}

/// These checks do not say `alloca`, but ask for code that only its removal gives.
const IMPLIED: &[(&str, &[&str])] = &[
    ("2009-02-02-ScalarPromoteOutOfRange.ll", &["f"]),
    ("address-space.ll", &["Test"]),
    ("copy-aggregate.ll", &["test6"]),
    ("debuginfo-preserved.ll", &["f"]),
    ("lifetime.ll", &["test1", "test3", "test4"]),
    ("memcpy-align.ll", &["good"]),
    ("memset-aggregate-byte-leader.ll", &["test1"]),
    ("nonzero-first-index.ll", &["test1", "test2", "test3", "test4"]),
    ("phi-cycle.ll", &["main"]),
    ("phi-select.ll", &["test2", "test3", "test5", "test6", "test8"]),
    ("vector_memcpy.ll", &["foo", "foo2"]),
    ("vector_promote.ll", &["test5", "test6"]),
];
