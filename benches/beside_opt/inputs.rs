//! Builds the modules that are measured: unoptimized IR, as each front end hands it to LLVM.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{in_crate, run};
use crate::{Bench, generated};

const CLANG: &str =
    "--no-default-config -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -S -emit-llvm";
const RUSTC: &str = "--edition 2021 --crate-name regex_syntax --crate-type lib --cap-lints allow \
                     -O -C no-prepopulate-passes -C codegen-units=1 --emit llvm-ir";

/// Only cargo's download of these is used. The first ships SQLite 3.50.2, which is in the public domain.
const SOURCES: &str = "[package]
name = 'inputs'
edition = '2024'
[lib]
path = 'none.rs'
[dependencies]
libsqlite3-sys = '=0.35.0'
regex-syntax = '=0.8.12'
zstd-sys = '=2.0.16'
[workspace]
";

impl Bench {
    /// Builds the module anew, so that it is never older than its recipe.
    pub fn input(&self, name: &str) -> PathBuf {
        let clang = |flags: &str| command(&self.clang, &format!("{CLANG} {flags}"));
        let sqlite = || self.package("libsqlite3-sys").join("sqlite3/sqlite3.c");
        let saved = |text: String| {
            let source = self.file(name, "c");
            fs::write(&source, text).unwrap();
            source
        };
        let (mut compiler, source) = match name {
            "sample" => return in_crate("samples/scale.ll"),
            "c++" => (clang(""), in_crate("benches/templates.cpp")),
            "rust" => {
                (command("rustc".as_ref(), RUSTC), self.package("regex-syntax").join("src/lib.rs"))
            }
            "bpf" => (
                clang("-g --target=bpfel -idirafter /usr/include"),
                saved(generated::bpf_program()),
            ),
            "sqlite" => (clang(""), sqlite()),
            "sqlite-g" => (clang("-g"), sqlite()),
            "many-1" => (clang(""), saved(generated::program(30, 10))),
            "many-10" => (clang(""), saved(generated::program(300, 10))),
            "long-1" => (clang(""), saved(generated::program(1, 100))),
            "long-10" => (clang(""), saved(generated::program(1, 1000))),
            _ => unreachable!("no input is called {name}"),
        };
        let module = self.file(name, "ll");
        run(compiler.arg(source).arg("-o").arg(&module)).exits(0);
        module
    }

    /// The folder of one of [`SOURCES`].
    pub fn package(&self, name: &str) -> PathBuf {
        let manifest = self.file("Cargo", "toml");
        fs::write(&manifest, SOURCES).unwrap();
        let mut cargo = command(env!("CARGO").as_ref(), "metadata --format-version=1");
        let metadata = run(cargo.arg("--manifest-path").arg(manifest)).exits(0).json_lines();
        let packages = metadata[0]["packages"].as_array().unwrap();
        let package = packages.iter().find(|package| package["name"] == name).unwrap();
        Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("")
    }
}

fn command(program: &Path, flags: &str) -> Command {
    let mut command = Command::new(program);
    command.args(flags.split_whitespace());
    command
}

/// The name of the function whose definition is in the middle of `module`.
pub fn middle_function(module: &Path) -> String {
    let name = |line: String| {
        let (_, rest) = line.strip_prefix("define ")?.split_once('@')?;
        Some(rest.split_once('(')?.0.trim_matches('"').to_owned())
    };
    let lines = BufReader::new(File::open(module).unwrap()).lines();
    let mut names: Vec<String> = lines.filter_map(|line| name(line.unwrap())).collect();
    names.swap_remove(names.len() / 2)
}
