//! The user's own compilers: `irstep build`, and source files as INPUT.

mod back_ends;
mod causes;
mod faults;
mod projects;
mod results;

use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::{Ran, isolated, run, tool, tool_of};

/// A folder whose commands find `irstep`, `clang-22`, `clang-23` and `ld.lld`.
struct Project(Folder);

impl Project {
    fn new(files: &[(&str, &str)]) -> Option<Project> {
        tool("ld.lld").and(tool_of(23, "clang-23"))?;
        let folder = Folder::new();
        for (name, text) in files {
            fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            folder.write(name, text);
        }
        Some(Project(folder))
    }

    fn shell(&self, line: &str) -> Command {
        let programs = [
            env!("CARGO_BIN_EXE_irstep").into(),
            tool("ld.lld").unwrap(),
            tool_of(23, "clang-23").unwrap(),
        ];
        let folders = programs.map(|program| program.parent().unwrap().to_owned());
        let usual = env::var_os("PATH").unwrap();
        let path = env::join_paths(folders.into_iter().chain(env::split_paths(&usual))).unwrap();
        let mut shell = isolated("bash");
        shell.current_dir(self.0.0.path()).env("PATH", path).args(["-c", line]);
        shell.env("IRSTEP_CLANG", "clang-22").env_remove("CARGO_TARGET_DIR");
        shell
    }

    fn run(&self, line: &str) -> Ran {
        run(&mut self.shell(line))
    }

    /// The command must succeed, and warn of nothing.
    #[track_caller]
    fn output(&self, line: &str) -> String {
        let ran = self.run(line).exits(0);
        assert!(!ran.stderr.contains("warning"), "{line}: {}", ran.stderr);
        ran.stdout
    }

    /// The owner and the stage of each pipeline in the folder `traces`.
    fn traces(&self) -> Vec<String> {
        self.listed("traces")
    }

    fn listed(&self, list: &str) -> Vec<String> {
        let index: Value = serde_json::from_slice(&self.0.read("traces/index.json")).unwrap();
        let name = |entry: &Value| {
            format!("{} {}", entry["owner"].as_str().unwrap(), entry["stage"].as_str().unwrap())
        };
        index[list].as_array().into_iter().flatten().map(name).collect()
    }
}
