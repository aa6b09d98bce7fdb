//! Oracles 1 to 3 of `tests/all/oracles.rs`, on an input that is too large for a test.

use std::fs;

use crate::Bench;
use crate::support::run;

impl Bench {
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
