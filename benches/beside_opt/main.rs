//! Measures irstep beside `opt`, on the same libLLVM and in the same run: `cargo bench`.
//!
//! Needs what `.ci/install-tools` installs. `cargo bench -- NAME...` keeps the measurements whose
//! name holds a NAME; `check`, `reasons` and `oracles` run only when they are named in full.

mod back_end;
mod builds;
mod check;
mod generated;
mod inputs;
mod keys;
mod measure;
mod oracles;
mod reasons;
mod report;
mod shapes;

use std::path::{Path, PathBuf};
use std::process::Command;

use irstep::test_support as support;

const INPUTS: &[&str] = &["sample", "c++", "rust", "bpf", "sqlite", "sqlite-g"];
/// Ten times the functions, and one function ten times as long.
const SCALING: &[&str] = &["many", "long"];

struct Bench {
    folder: PathBuf,
    clang: PathBuf,
    opt: PathBuf,
    /// The one that `opt` is linked to.
    library: PathBuf,
}

fn main() {
    let bench = Bench::new();
    let words: Vec<String> =
        std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_chosen = |name: &&str| words.is_empty() || words.iter().any(|word| name.contains(word));
    let chosen = |names: &[&'static str]| Vec::from_iter(names.iter().copied().filter(is_chosen));

    bench.costs(&chosen(INPUTS));
    bench.scaling(&chosen(SCALING));
    bench.shapes(|name| is_chosen(&name));
    if is_chosen(&"sqlite") {
        bench.shares("sqlite");
    }
    if is_chosen(&"back-end") {
        bench.back_end("sqlite");
    }
    if is_chosen(&"doctor") {
        bench.doctor("sqlite");
    }
    if is_chosen(&"builds") {
        bench.builds();
    }
    if is_chosen(&"keys") {
        let trace = bench.file("sqlite", "irtrace");
        if !trace.exists() {
            support::run(&mut bench.record(&bench.input("sqlite"), &trace)).exits(0);
        }
        keys::report(Path::new(env!("CARGO_BIN_EXE_irstep")), &trace, "sqlite3VdbeExec");
    }
    if words.iter().any(|word| word == "check") {
        ["rust", "sqlite"].into_iter().for_each(|name| bench.check(name));
    }
    if words.iter().any(|word| word == "reasons") {
        ["rust", "sqlite"].into_iter().for_each(|name| bench.reasons(name));
    }
    if words.iter().any(|word| word == "oracles") {
        bench.oracles("sqlite");
    }
}

impl Bench {
    fn new() -> Bench {
        let missing = "run .ci/install-tools first";
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench");
        std::fs::create_dir_all(&folder).unwrap();
        Bench {
            folder,
            clang: support::tool("clang-22").expect(missing),
            opt: support::tool("opt").expect(missing),
            library: support::library(22).expect(missing),
        }
    }

    fn file(&self, name: &str, kind: &str) -> PathBuf {
        self.folder.join(format!("{name}.{kind}"))
    }

    fn opt(&self, module: &Path) -> Command {
        let mut command = Command::new(&self.opt);
        command.arg(module);
        command
    }

    /// What [`Bench::record`] is measured against.
    fn optimize(&self, module: &Path) -> Command {
        let mut command = self.opt(module);
        command.args(["-O2", "-disable-output"]);
        command
    }

    fn record(&self, module: &Path, trace: &Path) -> Command {
        let mut command = irstep();
        command.arg("record").arg(module).arg("--llvm").arg(&self.library).arg("-o").arg(trace);
        command
    }
}

fn irstep() -> Command {
    support::isolated(env!("CARGO_BIN_EXE_irstep"))
}
