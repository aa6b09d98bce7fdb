//! Runs a command, and checks how it ended.

use std::process::{Command, Stdio};

/// A command under which irstep has the default LLVM and no config, whatever the environment says.
pub fn isolated(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_remove("IRSTEP_LLVM").env_remove("CLICOLOR_FORCE").stdin(Stdio::null());
    command.env("IRSTEP_CONFIG", "/dev/null");
    command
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
