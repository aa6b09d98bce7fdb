//! Calls the user's clang or rustc for IR that no LLVM pass has touched.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::input::read_bytes;
use crate::files::Language;
use crate::release::{KNOWN, Version, major};

/// The program that made a module.
#[derive(Clone)]
pub struct Compiler {
    program: OsString,
    language: Language,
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
        names
            .into_iter()
            .map(|program| Compiler { program, language })
            .find(|compiler| compiler.version().is_some())
            .context(missing)
    }

    /// `flags` come last, and so override irstep's. `level` is that of `-O`.
    pub fn compile(&self, source: &Path, level: &str, flags: &[String]) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let module = folder.path().join("module.ll");
        // At level 0 a compiler leaves out what the optimizer needs, and clang adds `optnone`.
        let level = if level == "0" { "2" } else { level };
        let mut command = Command::new(&self.program);
        if self.language == Language::Rust {
            command
                .args([
                    "--emit=llvm-ir",
                    "-Cno-prepopulate-passes",
                    "-Ccodegen-units=1",
                    "-Cdebuginfo=1",
                ])
                .arg(format!("-Copt-level={level}"));
            // rustc refuses these twice.
            let has_main =
                std::fs::read_to_string(source).is_ok_and(|text| text.contains("fn main("));
            let kind = if has_main { "bin" } else { "lib" };
            let name = source
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
            for (flag, value) in
                [("--edition", "2024"), ("--crate-type", kind), ("--crate-name", &name)]
            {
                if !flags.iter().any(|given| given.starts_with(flag)) {
                    command.args([flag, value]);
                }
            }
        } else {
            command
                .args([
                    "-S",
                    "-emit-llvm",
                    "-g",
                    "-Xclang",
                    "-disable-llvm-passes",
                    "-fno-discard-value-names",
                ])
                .arg(format!("-O{level}"));
        }
        // A leading `./` keeps an odd name from being read as a flag.
        let source = if source.as_os_str().as_encoded_bytes().starts_with(b"-") {
            &Path::new(".").join(source)
        } else {
            source
        };
        let ran =
            command.args(flags).arg(source).arg("-o").arg(&module).stdin(Stdio::null()).output()?;
        let name = self.program.display();
        ensure!(
            ran.status.success(),
            "{name} cannot compile {}\n{}",
            source.display(),
            String::from_utf8_lossy(&ran.stderr)
        );
        ensure!(
            module.exists(),
            "{name} wrote no module: a flag after `--` may have changed its output"
        );
        read_bytes(&module).with_context(|| format!("cannot read the module that {name} wrote"))
    }

    /// Says why the library may not read this compiler's IR, if the compiler is the newer.
    pub fn newer_than(&self, library_version: &Version) -> Option<String> {
        let marker =
            if self.language == Language::Rust { "LLVM version:" } else { "clang version" };
        let own = major(self.version()?.split_once(marker)?.1)?;
        (own > library_version.major()).then(|| {
            format!(
                "{} writes IR of LLVM {own}, which the library, LLVM {library_version}, cannot read\n\
                 name a library of LLVM {own} with --llvm, or an older compiler in {}",
                self.program.display(),
                self.language.variable()
            )
        })
    }

    fn version(&self) -> Option<String> {
        let ran = Command::new(&self.program)
            .args(["--version", "--verbose"])
            .stdin(Stdio::null())
            .output()
            .ok()?;
        ran.status.success().then(|| String::from_utf8_lossy(&ran.stdout).into_owned())
    }
}
