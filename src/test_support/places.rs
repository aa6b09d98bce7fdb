//! Finds LLVM's tools and the corpus.

use std::{
    env,
    io::Write,
    path::{Path, PathBuf},
    process::Command,
    sync::OnceLock,
    thread,
};

/// A path below the crate's root.
pub fn in_crate(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The release of the library that irstep takes when none is named: the Rust toolchain's.
pub fn default_release() -> u32 {
    static RELEASE: OnceLock<u32> = OnceLock::new();
    *RELEASE.get_or_init(|| {
        let rustc = |words: &[&str]| {
            let output = Command::new("rustc").args(words).current_dir("/").output().unwrap();
            String::from_utf8(output.stdout).unwrap()
        };
        let number_after =
            |text: &str, start: &str| text.split_once(start)?.1.split('.').next()?.parse().ok();
        let folder = Path::new(rustc(&["--print", "sysroot"]).trim_end()).join("lib");
        let mut files = folder.read_dir().into_iter().flatten().flatten();
        files
            .find_map(|file| number_after(file.file_name().to_str()?, "libLLVM.so."))
            // A distribution's Rust shares the system's library.
            .or_else(|| number_after(&rustc(&["-vV"]), "LLVM version: "))
            .expect("rustc names its LLVM")
    })
}

/// Of two expectations, the one for the default library: the first holds up to LLVM 22.
pub fn by_release<T>(on_22: T, on_23: T) -> T {
    if default_release() <= 22 { on_22 } else { on_23 }
}

/// A program of LLVM 22, such as `opt` or `clang-22`. `None` means that the test is to skip.
///
/// A test that compares irstep with it names LLVM 22's [`library`] too.
pub fn tool(name: &str) -> Option<PathBuf> {
    tool_of(22, name)
}

pub fn tool_of(llvm_major: u32, name: &str) -> Option<PathBuf> {
    require(tools().join(format!("llvm{llvm_major}/bin/{name}")), INSTALL)
}

/// The libLLVM of that release, for `--llvm`.
pub fn library(llvm_major: u32) -> Option<PathBuf> {
    require(tools().join(format!("llvm{llvm_major}/lib/libLLVM-{llvm_major}.so")), INSTALL)
}

/// The releases that irstep knows.
pub const RELEASES: std::ops::RangeInclusive<u32> = 19..=23;

/// Debian's own libLLVM of that release, which has no symbol table.
pub fn debian_library(llvm_major: u32) -> Option<PathBuf> {
    require(format!("/usr/lib/x86_64-linux-gnu/libLLVM.so.{llvm_major}.1").into(), INSTALL)
}

/// conda-forge's library of each release, and Debian's two.
pub fn libraries() -> Vec<PathBuf> {
    RELEASES.map(library).chain([19, 22].map(debian_library)).flatten().collect()
}

/// LLVM 22's headers.
pub fn headers() -> Option<PathBuf> {
    require(tools().join("dev22/include"), INSTALL)
}

/// LLVM 22's FileCheck, which comes with its headers.
pub fn file_check() -> Option<PathBuf> {
    require(tools().join("dev22/libexec/llvm/FileCheck"), INSTALL)
}

/// The folder of LLVM's own regression tests, which are read in place.
pub fn corpus() -> Option<PathBuf> {
    let folder = env::var_os("IRSTEP_TEST_CORPUS");
    let folder = folder.map_or_else(|| in_crate("../shared/corpus"), PathBuf::from);
    require(folder, "set IRSTEP_TEST_CORPUS")
}

/// A file among the cases with known answers, which lie beside the corpus.
pub fn shared_case(path: &str) -> Option<PathBuf> {
    require(corpus()?.join("../cases").join(path), "set IRSTEP_TEST_CORPUS")
}

/// A compiler that is linked statically, with LLVM within it.
pub fn sealed_compiler() -> Option<PathBuf> {
    require(tools().join("zig/ziglang/zig"), INSTALL)
}

/// z3.
pub fn solver() -> Option<PathBuf> {
    require(tools().join("z3/bin/z3"), INSTALL)
}

/// Debian's cvc5.
pub fn second_solver() -> Option<PathBuf> {
    require("/usr/bin/cvc5".into(), INSTALL)
}

const INSTALL: &str = "run .ci/install-tools, or set IRSTEP_TEST_TOOLS";

fn tools() -> PathBuf {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("IRSTEP_TEST_TOOLS").unwrap_or_else(|| {
        let cache = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        cache.unwrap_or_default().join("irstep-tools")
    })
}

/// `path` if it exists. Otherwise the test is to [`skip`].
pub fn require(path: PathBuf, remedy: &str) -> Option<PathBuf> {
    if path.exists() {
        return Some(path);
    }
    skip(&format!("{} is missing: {remedy}", path.display()));
    None
}

/// Says that the test skips or, under CI, fails it.
pub fn skip(reason: &str) {
    assert!(env::var_os("CI").is_none(), "{reason}");
    say(&format!("SKIPPED {}: {reason}", thread::current().name().unwrap_or("a test")));
}

/// Prints even when the test passes: the harness captures `eprintln!`, but not the stream itself.
pub fn say(line: &str) {
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).unwrap();
}

/// Every file below `folder`, sorted.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() { files.extend(files_in(&path)) } else { files.push(path) }
    }
    files.sort();
    files
}
