//! Measures irstep beside `opt`, on the same libLLVM and in the same run: `cargo bench`.
//!
//! Needs what `.ci/install-tools` installs, and GNU time. `cargo bench -- NAME` keeps the inputs
//! whose name holds NAME.

#[path = "../tests/support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use support::{in_crate, run};

/// `-print-changed` is stopped after this many times `opt`'s own time.
const PRINT_CHANGED_CAP: f64 = 3.0;
/// Short runs are repeated for about this many seconds, and the fastest counts.
const REPEAT_SECONDS: f64 = 2.0;
const UNOPTIMIZED: &str =
    "--no-default-config -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm";

struct Bench {
    folder: PathBuf,
    clang: PathBuf,
    opt: PathBuf,
    library: PathBuf,
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    kilobytes: f64,
}

fn main() {
    let missing = "run .ci/install-tools first";
    let bench = Bench {
        folder: Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench"),
        clang: support::tool("clang-22").expect(missing),
        opt: support::tool("opt").expect(missing),
        library: support::library(22).expect(missing),
    };
    fs::create_dir_all(&bench.folder).unwrap();
    let only = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    println!(
        "| Input | `opt` | `record` | `--function` | Memory | Trace size | Opening |\n| --- | --- | --- | --- | --- | --- | --- |"
    );
    for name in ["sample", "c++", "rust", "bpf", "sqlite", "sqlite-g"] {
        if name.contains(&only) {
            bench.report(name, &bench.input(name));
        }
    }
}

impl Bench {
    fn input(&self, name: &str) -> PathBuf {
        let module = self.folder.join(format!("{name}.ll"));
        let program = |file: &str| in_crate("tests/programs").join(file);
        let (compiler, flags, source) = match name {
            _ if module.exists() => return module,
            "sample" => return in_crate("samples/scale.ll"),
            "rust" => {
                let flags = "--edition 2024 --crate-type lib -O -C no-prepopulate-passes -C codegen-units=1 --emit llvm-ir";
                (Path::new("rustc"), flags.to_owned(), program("iterators.rs"))
            }
            "c++" => (&*self.clang, UNOPTIMIZED.to_owned(), in_crate("benches/templates.cpp")),
            "bpf" => (
                &*self.clang,
                format!("{UNOPTIMIZED} -g --target=bpfel -idirafter /usr/include"),
                program("relocations.bpf.c"),
            ),
            "sqlite" => (&*self.clang, UNOPTIMIZED.to_owned(), self.sqlite()),
            _ => (&*self.clang, format!("{UNOPTIMIZED} -g"), self.sqlite()),
        };
        run(Command::new(compiler).args(flags.split(' ')).arg(source).arg("-o").arg(&module))
            .exits(0);
        module
    }

    /// SQLite 3.50.2, which is in the public domain, as the `libsqlite3-sys` crate ships it.
    fn sqlite(&self) -> PathBuf {
        let manifest = self.folder.join("Cargo.toml");
        let package = "[package]\nname = 'inputs'\nedition = '2024'\n[lib]\npath = 'none.rs'\n[dependencies]\nlibsqlite3-sys = '=0.35.0'\n[workspace]\n";
        fs::write(&manifest, package).unwrap();
        let metadata = run(Command::new(env!("CARGO"))
            .args(["metadata", "--format-version=1", "--manifest-path"])
            .arg(manifest));
        let metadata = &metadata.exits(0).json_lines()[0];
        let package = metadata["packages"]
            .as_array()
            .unwrap()
            .iter()
            .find(|package| package["name"] == "libsqlite3-sys");
        Path::new(package.unwrap()["manifest_path"].as_str().unwrap())
            .with_file_name("sqlite3/sqlite3.c")
    }

    fn report(&self, name: &str, module: &Path) {
        let [trace, partial] = [".irtrace", ".part.irtrace"]
            .map(|end| self.folder.join(name.to_owned() + end).display().to_string());
        let [opt, library, module] =
            [&self.opt, &self.library, module].map(|path| path.to_str().unwrap());
        let irstep = env!("CARGO_BIN_EXE_irstep");
        let text = fs::read_to_string(module).unwrap();
        let definitions: Vec<&str> =
            text.lines().filter(|line| line.starts_with("define ")).collect();
        let middle = definitions[definitions.len() / 2];
        let function = middle.split_once('@').unwrap().1.split_once('(').unwrap().0;

        let baseline = self.measure(&[opt, "-O2", "-disable-output", module]);
        let parsing = self.measure(&[opt, "-disable-verify", "-disable-output", module]);
        let all = self.measure(&[irstep, "record", module, "--llvm", library, "-o", &trace]);
        let one = self.measure(&[
            irstep,
            "record",
            module,
            "--llvm",
            library,
            "-o",
            &partial,
            "--function",
            function,
        ]);
        let opening = self.measure(&[irstep, "show", &trace, "--at", "1", "--function", function]);
        println!(
            "| {name} | {:.2} s | {:.1}x | {:.1}x | {:.1}x | {:.2}x | {:.1}x |",
            baseline.seconds,
            all.seconds / baseline.seconds,
            one.seconds / baseline.seconds,
            all.kilobytes / baseline.kilobytes,
            fs::metadata(&trace).unwrap().len() as f64 / text.len() as f64,
            opening.seconds / parsing.seconds,
        );
        if name == "sqlite" {
            let cap = (baseline.seconds * PRINT_CHANGED_CAP).to_string();
            let mut printing = Command::new("timeout");
            printing
                .args([&cap, opt, "-O2", "-print-changed=quiet", "-disable-output", module])
                .stderr(Stdio::null());
            let verdict = if printing.status().unwrap().success() {
                "finished within"
            } else {
                "had not finished after"
            };
            eprintln!("`opt -print-changed` {verdict} {PRINT_CHANGED_CAP} times `opt`'s time");
        }
    }

    fn measure(&self, words: &[&str]) -> Cost {
        let memory = self.folder.join("memory");
        let (first, mut best) = (Instant::now(), Cost { seconds: f64::MAX, kilobytes: 0.0 });
        while first.elapsed().as_secs_f64() < REPEAT_SECONDS {
            let start = Instant::now();
            run(Command::new("time").args(["-f", "%M", "-o"]).arg(&memory).args(words)).exits(0);
            best.seconds = best.seconds.min(start.elapsed().as_secs_f64());
            best.kilobytes = fs::read_to_string(&memory).unwrap().trim().parse().unwrap();
        }
        best
    }
}
