//! irstep's own pass, through the real binary: in pipelines, on LLVM's tests, and under `lli`.

mod corpus;
mod generator;
mod meaning;
mod pipelines;

use crate::support;
use std::collections::BTreeMap;
use std::path::Path;

use crate::support::{irstep, run};
use serde_json::Value;

/// A run whose module verified after every step, and whose replay equals LLVM's own print.
struct Transformed {
    ir: String,
    /// The lines of `log --json --remarks` that are about the pass.
    entries: Vec<Value>,
}

fn transform(file: &Path, pipeline: &str, llvm: Option<&Path>) -> Result<Transformed, String> {
    let scratch = tempfile::tempdir().unwrap();
    let trace = scratch.path().join("t.irtrace");
    let mut record = irstep();
    record.arg("record").arg(file).args(["-p", pipeline, "--verify-each", "--check-replay"]);
    record.envs(llvm.map(|library| ("IRSTEP_LLVM", library)));
    // Freed memory is overwritten, so that the pass fails if it reads what it has erased.
    record.env("MALLOC_PERTURB_", "165").env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
    let recorded = run(record.args(["--emit-ir", "-", "-o"]).arg(&trace));
    if recorded.code != Some(0) || !recorded.stderr.contains("the replay equals") {
        return Err(format!("{}: {:.2000}", file.display(), recorded.stderr));
    }
    let mut entries =
        run(irstep().args(["log", "--json", "--remarks"]).arg(&trace)).exits(0).json_lines();
    entries.retain(|entry| entry["pass"] == "scalarrepl");
    let is_untold = |entry: &&Value| {
        let is_own = entry["author"].as_str().is_some_and(|it| it.starts_with("scalarrepl::"));
        entry["step"].is_number() && !(is_own && entry["why"].is_string())
    };
    match entries.iter().find(is_untold) {
        Some(step) => Err(format!("{}: no author or no reason in {step}", file.display())),
        None => Ok(Transformed { ir: recorded.stdout, entries }),
    }
}

/// How many steps each author took, and how many refusals there were.
#[derive(Debug, Default)]
struct Tally(BTreeMap<String, usize>);

impl Tally {
    fn add(&mut self, transformed: &Transformed) {
        for entry in &transformed.entries {
            let kind = entry["author"].as_str().or(entry["remark"].as_str()).unwrap();
            *self.0.entry(kind.trim_start_matches("scalarrepl::").to_owned()).or_default() += 1;
        }
    }

    #[track_caller]
    fn assert_has(&self, at_least: usize, kinds: &[&str]) {
        support::say(&format!("{}: {:?}", std::thread::current().name().unwrap(), self.0));
        for kind in kinds {
            assert!(self.0.get(*kind) >= Some(&at_least), "too few of `{kind}`: {:?}", self.0);
        }
    }
}

const EVERY_KIND: &[&str] = &["split", "scalar", "constant", "speculate", "promote", "missed"];

/// Each definition's name and body.
fn functions(ir: &str) -> impl Iterator<Item = (&str, &str)> {
    ir.split("\ndefine ").skip(1).map(|text| {
        let name = text.split_once('@').unwrap().1.split_once('(').unwrap().0;
        (name, text.split("\n}").next().unwrap())
    })
}

fn allocas(ir: &str) -> usize {
    ir.matches(" = alloca ").count()
}
