//! Why a command gave nothing to record, and the way on.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::sys::map_library;

const CACHES: [&str; 10] = [
    "ccache",
    "sccache",
    "buildcache",
    "distcc",
    "icecc",
    "bazel",
    "buck2",
    "gradle",
    "docker",
    "podman",
];
const GCC_PARTS: [&str; 4] = ["cc1", "cc1plus", "lto1", "f951"];
/// Every program that has LLVM's pass builder within it has this option.
const LLVM_MARK: &[u8] = b"eagerly-invalidate-analyses";

#[derive(Debug, PartialEq)]
pub enum Cause {
    Unfit {
        program: String,
        reason: String,
    },
    /// The program has LLVM within it, and lets no library in.
    Sealed(String),
    /// A compiler ran without irstep's environment variables.
    Cleared(String),
    Cache(String),
    Gcc,
    NoFunctions,
    /// A compiler ran, and optimized nothing.
    NoPipeline(String),
    NoCompiler,
}

impl Cause {
    /// `programs` loaded the shim. `sighted` are the files of some that ran, with it or without.
    pub(super) fn among(programs: &BTreeSet<String>, sighted: &BTreeSet<PathBuf>) -> Cause {
        let name = |path: &PathBuf| path.file_name().unwrap_or_default().display().to_string();
        let all = || programs.iter().cloned().chain(sighted.iter().map(name));
        let is_compiler = |name: &String| name.contains("clang") || name == "rustc";
        if let Some(path) = sighted.iter().find(|path| is_sealed(path)) {
            Cause::Sealed(name(path))
        } else if let Some(cache) = all().find(|name| CACHES.contains(&&**name)) {
            Cause::Cache(cache)
        } else if all().any(|name| GCC_PARTS.contains(&&*name)) {
            Cause::Gcc
        } else if let Some(compiler) = programs.iter().find(|name| is_compiler(name)) {
            // Cargo asks rustc for its version even when there is nothing to do.
            match programs.contains("cargo") {
                true => Cause::NoCompiler,
                false => Cause::NoPipeline(compiler.clone()),
            }
        } else {
            all().find(is_compiler).map_or(Cause::NoCompiler, Cause::Cleared)
        }
    }
}

fn is_sealed(program: &Path) -> bool {
    // irstep has the mark too, and is seen for a moment when it starts the command.
    std::env::current_exe().is_ok_and(|own| own != program)
        && map_library(program).is_ok_and(|file| memchr::memmem::find(&file, LLVM_MARK).is_some())
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Cause::Unfit { program, reason } => write!(
                out,
                "irstep cannot use the LLVM inside {program}: {reason}\n\
                 use another build of the compiler, or give irstep one source file as INPUT"
            ),
            Cause::Sealed(program) => write!(
                out,
                "{program} is sealed: it has LLVM linked in, and lets no library reach it\n\
                 build with a clang that loads libLLVM, or name this one in IRSTEP_CLANG and give \
                 irstep one source file as INPUT"
            ),
            Cause::Cleared(program) => write!(
                out,
                "{program} ran without irstep's environment\n\
                 have the build pass LD_PRELOAD and IRSTEP_BUILD on to its compilers"
            ),
            Cause::Cache(program) => write!(
                out,
                "{program} answered from a cache, or had a daemon run the compiler\n{}",
                match &**program {
                    "ccache" => "set CCACHE_DISABLE=1 for this build",
                    "sccache" => "build without it: for cargo, set RUSTC_WRAPPER to nothing",
                    _ => "run the compiler's own command under `irstep build`",
                }
            ),
            Cause::Gcc => out.write_str(
                "the compiler was gcc, which has no LLVM\n\
                 clean, and build with clang, as in `make CC=clang CXX=clang++`",
            ),
            Cause::NoFunctions => out.write_str("no module that was compiled defines a function"),
            Cause::NoPipeline(program) => write!(
                out,
                "{program} ran, and optimized nothing: it only linked or checked, or it failed\n\
                 if the objects were up to date, clean first, or touch a source file"
            ),
            Cause::NoCompiler => out.write_str(
                "the build was up to date, or it runs no compiler that has LLVM\n\
                 clean first (`cargo clean -p CRATE`, `make clean`), or touch a source file",
            ),
        }
    }
}
