//! Finds the user's clang or rustc, and runs it on a source file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};

use super::{Source, rust};
use crate::cli::input::read_bytes;
use crate::files::Language;
use crate::release::{KNOWN, Version, major};

#[derive(Clone)]
pub struct Compiler {
    /// The program and its first arguments, as in `zig cc`.
    pub(super) words: Vec<OsString>,
    pub(super) language: Language,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Emit {
    /// IR that no LLVM pass has touched.
    FrontEnd,
    Optimized,
    Assembly,
    /// The files that it reads, as a rule for `make`.
    Dependencies,
    /// Only rustc's verdict is wanted.
    Check,
}

impl Compiler {
    pub fn find(language: Language) -> Result<Compiler> {
        let variable = language.variable();
        let names: Vec<OsString> = match std::env::var_os(variable).filter(|name| !name.is_empty())
        {
            Some(name) => vec![name],
            None if language == Language::Rust => vec!["rustc".into()],
            None => {
                let versioned = KNOWN.iter().rev().map(|it| format!("clang-{}", it.major).into());
                ["clang".into()].into_iter().chain(versioned).collect()
            }
        };
        let missing = format!(
            "cannot run `{}`, which this file needs: install it, or name it in {variable}",
            names[0].display()
        );
        let words = |name: OsString| {
            let words = name.to_str().filter(|it| !Path::new(it).exists()).and_then(shlex::split);
            let words = words.filter(|words| !words.is_empty());
            words.map_or(vec![name], |words| words.into_iter().map(OsString::from).collect())
        };
        names
            .into_iter()
            .map(|name| Compiler { words: words(name), language })
            .find(|compiler| compiler.version().is_some())
            .context(missing)
    }

    pub fn name(&self) -> String {
        Path::new(&self.words[0]).file_name().unwrap_or_default().display().to_string()
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).stdin(Stdio::null());
        command
    }

    pub(super) fn llvm_major(&self) -> Option<u32> {
        let marker =
            if self.language == Language::Rust { "LLVM version:" } else { "clang version" };
        major(self.version()?.split_once(marker)?.1)
    }

    /// Says why the library may not read this compiler's IR, if the compiler is the newer.
    pub fn newer_than(&self, library_version: &Version) -> Option<String> {
        let own = self.llvm_major()?;
        (own > library_version.major()).then(|| {
            format!(
                "{} writes IR of LLVM {own}, which the library, LLVM {library_version}, cannot read\n\
                 name a library of LLVM {own} with --llvm, or an older compiler in {}",
                self.words[0].display(),
                self.language.variable()
            )
        })
    }

    fn version(&self) -> Option<String> {
        let ran = self.command().args(["--version", "--verbose"]).output().ok()?;
        ran.status.success().then(|| String::from_utf8_lossy(&ran.stdout).into_owned())
    }
}

impl Source {
    /// The command, and the file in `folder` that it writes.
    pub(super) fn command(&self, emit: Emit, folder: &Path) -> (Command, PathBuf) {
        let mut command = self.compiler.command();
        let (name, flags) = match (emit, self.is_rust()) {
            (Emit::FrontEnd, true) => ("module.ll", "--emit=llvm-ir -Cno-prepopulate-passes"),
            (Emit::Optimized, true) => ("result.ll", "--emit=llvm-ir"),
            (Emit::Assembly, true) => ("result.s", "--emit=asm"),
            (Emit::Dependencies, true) => ("files.d", "--emit=dep-info"),
            (Emit::Check, true) => ("check.rmeta", "--emit=metadata"),
            (Emit::FrontEnd, false) => (
                "module.ll",
                "-S -emit-llvm -Xclang -disable-llvm-passes -Xclang -emit-llvm-uselists",
            ),
            (Emit::Optimized, false) => ("result.ll", "-S -emit-llvm"),
            (Emit::Assembly, false) => ("result.s", "-S"),
            (Emit::Dependencies | Emit::Check, false) => ("files.d", "-M -MG"),
        };
        let output = folder.join(name);
        command.args(&self.flags).args(flags.split(' '));
        if !self.is_rust() {
            command.arg("-fno-crash-diagnostics");
        }
        // Flags that were copied from a build must not have its list of dependencies overwritten.
        if !self.is_rust() && self.has_flag("-MF") {
            command.arg("-MF").arg(folder.join("files.d"));
        }
        if self.keeps_small_functions {
            rust::keep_small_functions(&mut command);
        }
        command.arg(&self.path).arg("-o").arg(&output);
        (command, output)
    }

    pub(super) fn emit(&self, emit: Emit) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let (mut command, output) = self.command(emit, folder.path());
        let ran = command.output()?;
        if !ran.status.success() {
            return Err(self.failure(&ran.stderr));
        }
        let name = self.compiler.words[0].display();
        ensure!(
            output.exists(),
            "{name} wrote no module: a flag after `--` may have changed its output"
        );
        read_bytes(&output).with_context(|| format!("cannot read the module that {name} wrote"))
    }

    fn failure(&self, complaint: &[u8]) -> anyhow::Error {
        let (name, complaint) =
            (self.compiler.words[0].display(), String::from_utf8_lossy(complaint));
        anyhow!("{name} cannot compile {}\n{complaint}", self.path.display())
    }

    /// The files that the compiler reads, or none if it cannot tell.
    pub fn dependencies(&self) -> Vec<PathBuf> {
        prerequisites(&String::from_utf8_lossy(&self.emit(Emit::Dependencies).unwrap_or_default()))
    }
}

/// Those of the first rule.
fn prerequisites(rules: &str) -> Vec<PathBuf> {
    let rules =
        rules.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let files = rules.lines().next().and_then(|rule| rule.split_once(": ")).unwrap_or_default().1;
    files.split(' ').filter(|it| !it.is_empty()).map(|it| it.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_names_in_a_rule() {
        let files = prerequisites("a.o: a\\ b.c \\\n  it's\\#$$.h\n\nit.h:\n");
        assert_eq!(files, ["a b.c", "it's#$.h"].map(PathBuf::from));
    }
}
