//! How many of the comparisons that fold to a constant get their reason from `irstep why`.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use serde_json::Value;

use crate::report::heading;
use crate::support::{run, tool};
use crate::{Bench, irstep};

/// Of more steps, so many are taken, evenly spread.
const MOST_STEPS: usize = 2000;

impl Bench {
    pub fn reasons(&self, name: &str) {
        let trace = self.file(name, "irtrace");
        run(&mut self.record(&self.input(name), &trace)).exits(0);
        let listed = run(irstep().arg("log").arg(&trace).args(["--where", "is:decided", "--json"]));
        let all = listed.exits(0).json_lines();
        let sample = all.iter().step_by(all.len().div_ceil(MOST_STEPS));
        let steps = Vec::from_iter(sample.map(|entry| entry["step"].to_string())).join(",");

        let solver = tool("z3").expect("run .ci/install-tools first");
        heading(&[
            "Input",
            "Solver",
            "Steps",
            "Comparisons",
            "With their reason",
            "Of those, need nothing",
            "A step",
        ]);
        let mut by_pass = BTreeMap::<String, [u64; 2]>::new();
        for (label, path) in [("none", Path::new("")), ("z3", solver.parent().unwrap())] {
            let (mut why, start) = (irstep(), Instant::now());
            why.arg("why").arg(&trace).args(["--json", "--at", &steps]).env("PATH", path);
            let answers = run(&mut why).exits(0).json_lines();
            let each = start.elapsed().as_secs_f64() * 1000.0 / answers.len() as f64;
            let count = |answer: &Value, key: &str| answer[key].as_u64().unwrap();
            let [decided, explained] =
                ["decided", "explained"].map(|key| answers.iter().map(|it| count(it, key)).sum());
            let bare = answers
                .iter()
                .filter(|it| it["needs"][0].is_null())
                .map(|it| count(it, "explained"));
            let (found, bare) = (share(explained, decided), share(bare.sum(), explained));
            let steps = format!("{} of {}", answers.len(), all.len());
            println!(
                "| {name} | {label} | {steps} | {decided} | {found} | {bare} | {each:.0} ms |"
            );
            by_pass.clear();
            for answer in &answers {
                let row = by_pass.entry(answer["pass"].as_str().unwrap().to_owned()).or_default();
                *row = [row[0] + count(answer, "decided"), row[1] + count(answer, "explained")];
            }
        }
        heading(&["Pass", "Comparisons", "With their reason, by z3"]);
        for (pass, [decided, explained]) in by_pass {
            println!("| {pass} | {decided} | {} |", share(explained, decided));
        }
    }
}

fn share(part: u64, whole: u64) -> String {
    format!("{:.1}%", part as f64 * 100.0 / whole as f64)
}
