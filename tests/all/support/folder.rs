//! A scratch folder to run commands in.

use std::{fs, path::PathBuf, process::Command};

use serde_json::Value;

use crate::support::{Ran, in_crate, irstep, library, run};

pub const TIMES_EIGHT: &str = "define i32 @f(i32 %a) {\n  %r = mul i32 %a, 8\n  ret i32 %r\n}\n";

/// A scratch folder that holds `f.ll`, and in which commands run.
pub struct Folder(pub tempfile::TempDir, Option<PathBuf>);

impl Folder {
    pub fn new() -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap(), None);
        folder.write("f.ll", TIMES_EIGHT);
        folder
    }

    pub fn with_case(name: &str) -> Folder {
        let folder = Folder::new();
        fs::copy(in_crate("tests/cases").join(name), folder.path("f.ll")).unwrap();
        folder
    }

    /// Its commands get that release's library whatever the toolchain has.
    pub fn on(self, llvm_major: u32) -> Option<Folder> {
        Some(Folder(self.0, Some(library(llvm_major)?)))
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn file_count(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }

    pub fn command(&self, words: &str) -> Command {
        let mut command = irstep();
        command.current_dir(self.0.path()).args(words.split_whitespace());
        command.envs(self.1.iter().map(|library| ("IRSTEP_LLVM", library)));
        command
    }

    pub fn run(&self, words: &str) -> Ran {
        run(&mut self.command(words))
    }

    #[track_caller]
    pub fn output(&self, words: &str) -> String {
        self.run(words).exits(0).stdout
    }

    #[track_caller]
    pub fn json(&self, words: &str) -> Vec<Value> {
        self.run(&format!("log --json {words}")).exits(0).json_lines()
    }
}
