//! The tables, in Markdown.

use std::path::Path;

use crate::Bench;
use crate::inputs::middle_function;
use crate::irstep;
use crate::measure::{self, Cost};
use crate::support::run;

/// `-print-changed` is stopped after this many times `opt`'s own time.
const PRINT_CHANGED_CAP: f64 = 3.0;

pub fn heading(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}

pub fn megabytes(file: &Path) -> f64 {
    file.metadata().unwrap().len() as f64 / 1e6
}

impl Bench {
    /// What recording each input costs, as a multiple of what `opt` does.
    pub fn costs(&self, names: &[&str]) {
        if names.is_empty() {
            return;
        }
        heading(&[
            "Input",
            "`opt`",
            "`record`",
            "`record --function`",
            "Peak memory",
            "Trace size",
            "Opening",
            "`opt -print-changed`",
        ]);
        names.iter().for_each(|name| self.cost_row(name));
    }

    fn cost_row(&self, name: &str) {
        let module = self.input(name);
        let function = ["--function", &middle_function(&module)];
        let (trace, partial) = (self.file(name, "irtrace"), self.file(name, "part.irtrace"));

        let [base, parsing, all, one, opening] = Cost::of([
            &mut self.optimize(&module),
            self.opt(&module).args(["-disable-verify", "-disable-output"]),
            &mut self.record(&module, &trace),
            self.record(&module, &partial).args(function),
            irstep().arg("show").arg(&trace).args(["--at", "1"]).args(function),
        ]);
        let printing = if name == "sqlite-g" {
            // It prints more than without `-g`, where it already meets the cap.
            "not run".to_owned()
        } else {
            let cap = base.seconds * PRINT_CHANGED_CAP;
            match measure::capped(self.optimize(&module).arg("-print-changed=quiet"), cap) {
                Some(seconds) => format!("{:.1}x", seconds / base.seconds),
                None => format!("over {PRINT_CHANGED_CAP}x"),
            }
        };
        println!(
            "| {name} ({:.1} MB) | {:.2} s | {:.2}x | {:.2}x | {:.1}x | {:.2}x | {:.2}x | {printing} |",
            megabytes(&module),
            base.seconds,
            all.seconds / base.seconds,
            one.seconds / base.seconds,
            all.megabytes / base.megabytes,
            megabytes(&trace) / megabytes(&module),
            opening.seconds / parsing.seconds,
        );
    }

    /// How `opt`'s cost, and what irstep adds to it, grow with an input ten times as large.
    pub fn scaling(&self, names: &[&str]) {
        if names.is_empty() {
            return;
        }
        heading(&["Input", "`opt`'s time", "Added time", "`opt`'s memory", "Added memory"]);
        for name in names {
            let [(base, added), (large_base, large_added)] = [1, 10].map(|size| {
                let name = format!("{name}-{size}");
                let module = self.input(&name);
                let [base, recording] = Cost::of([
                    &mut self.optimize(&module),
                    &mut self.record(&module, &self.file(&name, "irtrace")),
                ]);
                (base, recording.beyond(base))
            });
            let time = |from: Cost, to: Cost| {
                let (from, to) = (from.seconds, to.seconds);
                format!("{:.1}x ({from:.2} to {to:.2} s)", to / from)
            };
            let memory = |from: Cost, to: Cost| {
                let (from, to) = (from.megabytes, to.megabytes);
                format!("{:.1}x ({from:.0} to {to:.0} MB)", to / from)
            };
            println!(
                "| {name} | {} | {} | {} | {} |",
                time(base, large_base),
                time(added, large_added),
                memory(base, large_base),
                memory(added, large_added),
            );
        }
    }

    /// What `irstep stats` says of an input that [`Bench::costs`] has recorded, for each library.
    pub fn shares(&self, name: &str) {
        heading(&[
            &format!("Library, on {name}"),
            "Changes that are observed",
            "Rewrites with a stack",
            "Rewrites with an author more specific than the pass",
            "Of those, inferred",
            "Rewrites that merge separate acts",
        ]);
        for (library, kind) in [("conda-forge's", "irtrace"), ("The Rust toolchain's", "ll")] {
            let mut stats = irstep();
            stats.args(["stats", "--json"]).arg(self.file(name, kind));
            let stats = &run(&mut stats).exits(0).json_lines()[0];
            let share = |part: &str, whole: &str| {
                let [part, whole] = [part, whole].map(|field| stats[field].as_f64().unwrap());
                format!("{:.2}% of {whole}", 100.0 * part / whole)
            };
            println!(
                "| {library} | {} | {} | {} | {} | {} |",
                share("observed_changes", "changes"),
                share("rewrites_with_stack", "rewrites"),
                share("rewrites_with_specific_author", "rewrites"),
                share("rewrites_with_inferred_author", "rewrites_with_specific_author"),
                share("merged_rewrites", "rewrites"),
            );
        }
    }
}
