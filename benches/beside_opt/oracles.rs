//! Oracles 1 to 3 of `tests/all/oracles.rs`, on an input that is too large for a test.

use std::fs;
use std::time::Instant;

use crate::measure::Cost;
use crate::report::heading;
use crate::support::run;
use crate::{Bench, irstep};

impl Bench {
    /// `irstep doctor` takes too long to be run more than once.
    pub fn doctor(&self, name: &str) {
        let module = self.input(name);
        let [base] = Cost::of([&mut self.optimize(&module)]);
        let start = Instant::now();
        let ran = run(irstep().arg("doctor").arg(&module).arg("--llvm").arg(&self.library));
        let ratio = start.elapsed().as_secs_f64() / base.seconds;
        let report = ran.exits(0).stdout;
        let compared =
            report.lines().find_map(|line| Some(line.split_once(" own print after ")?.1));
        heading(&["Input", "`opt`", "`doctor`", "Compared with LLVM's print after"]);
        println!("| {name} | {:.2} s | {ratio:.1}x | {} |", base.seconds, compared.unwrap());
    }

    pub fn oracles(&self, name: &str) {
        let module = self.input(name);
        let [expected, result, trace] =
            ["opt.ll", "result.ll", "checked.irtrace"].map(|kind| self.file(name, kind));
        run(self.opt(&module).args(["-O2", "-S", "-o"]).arg(&expected)).exits(0);
        let mut record = self.record(&module, &trace);
        let recorded = run(record.args(["--check-replay", "--emit-ir"]).arg(&result));
        let recorded = recorded.exits(0).says(&["the replay equals"]);
        let is_same = fs::read(&expected).unwrap() == fs::read(&result).unwrap();
        assert!(is_same, "{} differs from {}", result.display(), expected.display());
        println!("\n{name}: the result is byte-identical to `opt -S`, and seeking equals stepping");
        print!("{}", recorded.stderr);
    }
}
