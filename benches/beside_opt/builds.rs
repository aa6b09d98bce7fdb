//! What `irstep build` costs, as a multiple of the plain build's time.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::measure::Cost;
use crate::report::heading;
use crate::{Bench, irstep};

/// A crate, its version, a call of it on `text`, and one of its functions.
const CRATES: [[&str; 4]; 3] = [
    ["miniz_oxide", "0.8.9", "inflate::decompress_to_vec(text.as_bytes())", "core::decompress"],
    ["serde_json", "1.0.145", "from_str::<serde_json::Value>(&text)", "Error::syntax"],
    ["regex-syntax", "0.8.12", "parse(&text)", "Hir::concat"],
];

/// The library of Zstandard, without its assembly file.
const MAKEFILE: &str = "SOURCES := $(wildcard $(addsuffix /*.c,$(VPATH)))
libzstd.a: $(notdir $(SOURCES:.c=.o))
\t$(AR) rc $@ $^
";

impl Bench {
    pub fn builds(&self) {
        let folder = self.folder.join("builds");
        fs::create_dir_all(folder.join("src")).unwrap();
        let write = |name: &str, text: &str| fs::write(folder.join(name), text).unwrap();
        heading(&["Build", "Plain", "Everything", "`--no-codegen`", "One function"]);
        for [name, version, call, function] in CRATES {
            let package = "[package]\nname = 'app'\nedition = '2024'\n[workspace]";
            write("Cargo.toml", &format!("{package}\n[dependencies]\n{name} = '={version}'\n"));
            let call = format!("{}::{call}", name.replace('-', "_"));
            let text = "let text = std::env::args().next().unwrap()";
            write("src/main.rs", &format!("fn main() {{ {text}; println!(\"{{:?}}\", {call}); }}"));
            let cargo = env!("CARGO");
            let line = format!("rm -rf target && {cargo} build --release --target-dir target");
            row(&format!("{name} {version}"), &folder, &line, function);
        }
        write("Makefile", MAKEFILE);
        let jobs = std::thread::available_parallelism().unwrap();
        let library = self.package("zstd-sys").join("zstd/lib");
        let parts = ["common", "compress", "decompress"].map(|it| library.join(it));
        let make = format!(
            "make -B -j{jobs} CC={} 'CFLAGS=-O2 -DZSTD_DISABLE_ASM' 'VPATH={}'",
            self.clang.display(),
            parts.map(|part| part.display().to_string()).join(" ")
        );
        row("Zstandard 1.5.7", &folder, &make, "ZSTD_decompressFrame");
    }
}

fn row(name: &str, folder: &Path, line: &str, function: &str) {
    let recorded = |traces: &str, options: &[&str]| {
        _ = fs::remove_dir_all(folder.join(traces));
        let mut command = irstep();
        command.args(["build", "-o", traces]).args(options).args(["--", "sh"]);
        command
    };
    let mut commands = [
        Command::new("sh"),
        recorded("all", &[]),
        recorded("ir", &["--no-codegen"]),
        recorded("one", &["--function", function]),
    ];
    let commands = commands.each_mut().map(|it| it.current_dir(folder).args(["-c", line]));
    let [plain, all, ir, one] = Cost::of(commands).map(|cost| cost.seconds);
    assert!(
        ["all", "ir", "one"].iter().all(|it| folder.join(it).exists()),
        "{name}: nothing was recorded"
    );
    let [all, ir, one] = [all, ir, one].map(|seconds| seconds / plain);
    println!("| {name} | {plain:.1} s | {all:.2}x | {ir:.2}x | {one:.2}x |");
}
