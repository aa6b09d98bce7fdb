//! What `irstep build` costs, as a multiple of the plain build's time.

use std::fs;
use std::process::Command;

use crate::measure::Cost;
use crate::report::heading;
use crate::{Bench, irstep};

const CRATE: &str = "[package]
name = 'squeeze'
edition = '2024'
[dependencies]
miniz_oxide = '=0.8.9'
regex-syntax = '=0.8.12'
[workspace]
";

const PROGRAM: &str = "fn main() {
    let pattern = regex_syntax::parse(&std::env::args().next().unwrap()).unwrap().to_string();
    let packed = miniz_oxide::deflate::compress_to_vec(pattern.as_bytes(), 6);
    println!(\"{:?}\", miniz_oxide::inflate::decompress_to_vec(&packed));
}
";

/// The library of Zstandard, without its assembly file.
const MAKEFILE: &str = "SOURCES := $(wildcard $(addsuffix /*.c,$(VPATH)))
libzstd.a: $(notdir $(SOURCES:.c=.o))
\t$(AR) rc $@ $^
";

impl Bench {
    pub fn builds(&self) {
        let folder = self.folder.join("builds");
        fs::create_dir_all(folder.join("src")).unwrap();
        for (name, text) in
            [("Cargo.toml", CRATE), ("src/main.rs", PROGRAM), ("Makefile", MAKEFILE)]
        {
            fs::write(folder.join(name), text).unwrap();
        }
        let jobs = std::thread::available_parallelism().unwrap();
        let library = self.package("zstd-sys").join("zstd/lib");
        let parts =
            ["common", "compress", "decompress"].map(|it| library.join(it).display().to_string());
        let make = format!(
            "make -B -j{jobs} CC={} 'CFLAGS=-O2 -DZSTD_DISABLE_ASM' 'VPATH={}'",
            self.clang.display(),
            parts.join(" ")
        );
        let cargo =
            format!("rm -rf target && {} build --release --target-dir target", env!("CARGO"));
        heading(&["Build", "Plain", "Everything", "One function"]);
        let builds =
            [("cargo", cargo, "inflate::core::decompress"), ("make", make, "ZSTD_decompressFrame")];
        for (name, line, function) in builds {
            let recorded = |options: &[&str]| {
                let mut command = irstep();
                command.args(["build", "-o", "traces"]).args(options).args(["--", "sh"]);
                command
            };
            let mut commands =
                [Command::new("sh"), recorded(&[]), recorded(&["--function", function])];
            let commands =
                commands.each_mut().map(|it| it.current_dir(&folder).args(["-c", &line]));
            let [plain, all, one] = Cost::of(commands).map(|cost| cost.seconds);
            println!("| {name} | {plain:.1} s | {:.2}x | {:.2}x |", all / plain, one / plain);
        }
    }
}
