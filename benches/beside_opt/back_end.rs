//! What recording the back end costs beside `llc`, and how much of its result leads back to the IR.

use std::fs;
use std::process::Command;

use crate::measure::Cost;
use crate::report::{heading, megabytes};
use crate::support::{self, run};
use crate::{Bench, irstep};

impl Bench {
    /// The input is optimized first, so that only the back end is timed.
    pub fn back_end(&self, name: &str) {
        let [module, expected, trace] =
            ["O2.bc", "llc.s", "machine.irtrace"].map(|kind| self.file(name, kind));
        run(self.opt(&self.input(name)).args(["-O2", "-o"]).arg(&module)).exits(0);
        let mut llc = Command::new(support::tool("llc").unwrap());
        llc.arg(&module).args(["-relocation-model=pic", "-o"]).arg(&expected);
        let mut record = self.record(&module, &trace);
        record.args(["-p", "no-op-module", "--codegen"]);
        let [base, recording] = Cost::of([&mut llc, &mut record]);

        let shown = run(irstep().arg("show").arg(&trace).arg("--assembly")).exits(0).stdout;
        let expected = fs::read_to_string(expected).unwrap();
        let is_same = shown.split_whitespace().eq(expected.split_whitespace());
        assert!(is_same, "{name}: the assembly is not llc's");
        let stats = &run(irstep().args(["stats", "--json"]).arg(&trace)).exits(0).json_lines()[0];
        let count = |field: &str| stats["assembly"][field].as_f64().unwrap();
        heading(&["Input", "`llc`", "`record`", "Peak memory", "Trace", "Steps", "Lead to the IR"]);
        println!(
            "| {name} | {:.1} s | {:.2}x | {:.1}x | {:.0} MB | {} | {:.1}% of {} |",
            base.seconds,
            recording.seconds / base.seconds,
            recording.megabytes / base.megabytes,
            megabytes(&trace),
            stats["rewrites"],
            100.0 * count("with_ir_instruction") / count("instructions"),
            count("instructions"),
        );
    }
}
