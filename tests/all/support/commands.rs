//! What the integration tests share: the binary, LLVM's tools and the corpus.

#![allow(dead_code, reason = "each test binary uses only a part")]

#[path = "places.rs"]
mod places;

use std::process::{Command, Stdio};

#[allow(unused_imports, reason = "each test binary uses only a part")]
pub use places::*;

/// The binary under test.
pub fn irstep() -> Command {
    isolated(env!("CARGO_BIN_EXE_irstep"))
}

/// The binary under test, with that release's library whatever the toolchain has.
pub fn irstep_on(llvm_major: u32) -> Option<Command> {
    let mut command = irstep();
    command.env("IRSTEP_LLVM", library(llvm_major)?);
    Some(command)
}

/// The binary under test, with the library that the [`tool`]s and the [`plugin`] belong to.
pub fn irstep_22() -> Command {
    irstep_on(22).expect("the library is installed with its tools")
}

/// A command under which irstep has the default LLVM and no config, whatever the environment says.
pub fn isolated(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_remove("IRSTEP_LLVM").env_remove("CLICOLOR_FORCE").stdin(Stdio::null());
    command.env("IRSTEP_CONFIG", "/dev/null");
    command
}

/// The passes of `tests/plugin`, built the first time that they are needed. Only LLVM 22 loads them.
pub fn plugin() -> Option<std::path::PathBuf> {
    static BUILDING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let (headers, source) = (headers()?, in_crate("tests/plugin/plugin.cpp"));
    let version = crc32fast::hash(&std::fs::read(&source).unwrap());
    let library =
        std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("plugin-{version:x}.so"));
    let _only_one = BUILDING.lock().unwrap();
    if !library.exists() {
        let partial = library.with_extension(std::process::id().to_string());
        let flags = ["-std=c++17", "-shared", "-fPIC", "-fno-rtti", "-isystem"];
        run(Command::new("g++").args(flags).arg(headers).arg(source).arg("-o").arg(&partial))
            .exits(0);
        std::fs::rename(partial, &library).unwrap();
    }
    Some(library)
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Ran {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

pub fn run(command: &mut Command) -> Ran {
    command.output().unwrap_or_else(|error| panic!("{command:?}: {error}")).into()
}

impl Ran {
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard error holds each of `pieces`.
    #[track_caller]
    pub fn says(self, pieces: &[&str]) -> Ran {
        for piece in pieces {
            assert!(self.stderr.contains(piece), "no {piece:?} in:\n{}", self.stderr);
        }
        self
    }

    pub fn json_lines(&self) -> Vec<serde_json::Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
