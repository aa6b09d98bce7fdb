//! What `irstep check` proves of a whole program, and what that costs.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::Value;

use crate::measure::Cost;
use crate::report::heading;
use crate::support::{run, tool};
use crate::{Bench, irstep};

const VERDICTS: [&str; 4] = ["proved", "tested", "skipped", "wrong"];
/// A pass with fewer rewrites gets no row.
const FEWEST_REWRITES: usize = 200;

impl Bench {
    pub fn check(&self, name: &str) {
        let (module, trace) = (self.input(name), self.file(name, "irtrace"));
        run(&mut self.record(&module, &trace)).exits(0);
        let [base] = Cost::of([&mut self.optimize(&module)]);
        let (log, verdicts) = (self.file(name, "log.json"), self.file(name, "check.json"));
        save(irstep().arg("log").arg(&trace).arg("--json"), &log);

        let solver = tool("z3").expect("run .ci/install-tools first");
        let mut check = irstep();
        check.arg("check").arg(&trace).arg("--json").env("PATH", solver.parent().unwrap());
        let start = Instant::now();
        save(&mut check, &verdicts);
        let seconds = start.elapsed().as_secs_f64();

        let (counts, wrong) = tally(&log, &verdicts);
        heading(&["Input", "`opt`", "`check`", "Steps called wrong"]);
        let ratio = seconds / base.seconds;
        println!("| {name} | {:.1} s | {ratio:.0}x | {} {wrong:?} |", base.seconds, wrong.len());
        heading(&["Pass", "Rewrites that are not noise", "Proved", "Tested", "Skipped", "Wrong"]);
        let total = |counts: &[usize; 4]| counts.iter().sum::<usize>();
        let mut rows = Vec::from_iter(counts.iter().filter(|row| total(row.1) >= FEWEST_REWRITES));
        rows.sort_by_key(|row| std::cmp::Reverse(total(row.1)));
        for (pass, counts) in rows {
            let share =
                |count: usize| format!("{:.1}%", count as f64 * 100.0 / total(counts) as f64);
            println!("| {pass} | {} | {} |", total(counts), counts.map(share).join(" | "));
        }
    }
}

/// The lines are too many to hold: see [`Cost::megabytes`]. Exit 1 says that a step is wrong.
fn save(command: &mut Command, file: &Path) {
    let status =
        command.stdout(File::create(file).unwrap()).stderr(Stdio::null()).status().unwrap();
    assert!(matches!(status.code(), Some(0 | 1)), "{command:?}: {status}");
}

/// The verdicts of each pass and of all, and the steps that are called wrong, noise or not.
fn tally(log: &Path, verdicts: &Path) -> (BTreeMap<String, [usize; 4]>, Vec<u64>) {
    let objects = |file: &Path| {
        let lines = BufReader::new(File::open(file).unwrap()).lines();
        lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap())
    };
    let step = |object: &Value| object["step"].as_u64().unwrap();
    let kind =
        |object: &Value| VERDICTS.iter().position(|&word| object["verdict"] == word).unwrap();
    let given: BTreeMap<u64, usize> = objects(verdicts).map(|it| (step(&it), kind(&it))).collect();
    let mut counts = BTreeMap::<String, [usize; 4]>::new();
    for rewrite in objects(log).filter(|rewrite| rewrite["noise"].is_null()) {
        for row in ["All", rewrite["pass"].as_str().unwrap()] {
            counts.entry(row.to_owned()).or_default()[given[&step(&rewrite)]] += 1;
        }
    }
    let wrong = given.iter().filter(|&(_, &kind)| VERDICTS[kind] == "wrong");
    (counts, wrong.map(|(&step, _)| step).collect())
}
