//! Finds the LLVM libraries on this machine.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::release::{self, Release};

#[derive(Clone, Debug, PartialEq)]
pub struct Library {
    pub path: PathBuf,
    /// As the file's name gives it.
    pub major: u32,
}

/// `path` is the file, or a folder or prefix that holds it.
pub fn named_library(path: &Path) -> PathBuf {
    let inside = [path.to_owned(), path.join("lib")].into_iter().find_map(|it| newest_in(&it));
    inside.map_or_else(|| Path::new(".").join(path), |library| library.path)
}

/// The installed libraries of that release, the toolchain's first.
pub fn libraries_of(major: u32) -> impl Iterator<Item = PathBuf> {
    let own = toolchain_library();
    let others = installed_libraries(own.as_ref());
    let all = own.into_iter().chain(others);
    all.filter(move |library| library.major == major).map(|library| library.path)
}

/// rustc is asked from `/`, because rustup obeys a `rust-toolchain.toml` in the working directory,
/// which could have it download a toolchain, or name any program and library as one.
pub fn toolchain_library() -> Option<Library> {
    let mut rustc = Command::new("rustc");
    rustc.args(["--print", "sysroot"]).current_dir("/").env("RUSTUP_AUTO_INSTALL", "0");
    newest_in(&Path::new(output_of(&mut rustc)?.trim_end()).join("lib"))
}

/// The libraries besides the toolchain's. The known releases come first, newest first.
pub fn installed_libraries(toolchain: Option<&Library>) -> Vec<Library> {
    // A relative folder would let the working directory supply a library.
    let listed = |variable| {
        let list = std::env::var_os(variable).unwrap_or_default();
        std::env::split_paths(&list).filter(|folder| folder.is_absolute()).collect::<Vec<_>>()
    };
    let toolchains = toolchain.and_then(|library| library.path.ancestors().nth(3));
    let toolchains = toolchains.filter(|folder| folder.ends_with("toolchains")).map(entries);
    let versioned = entries(Path::new("/usr/lib")).filter(|it| name_of(it).starts_with("llvm"));
    let beside_programs = listed("PATH").into_iter().filter_map(|it| Some(it.parent()?.to_owned()));
    let prefixes = versioned.chain(beside_programs).chain(toolchains.into_iter().flatten());
    let cache = output_of(Command::new("/sbin/ldconfig").arg("-p")).unwrap_or_default();
    let cached = cache.lines().filter_map(|line| Some(PathBuf::from(line.split_once("=> ")?.1)));
    let files = (listed("LD_LIBRARY_PATH").into_iter().flat_map(|folder| entries(&folder)))
        .chain(cached)
        .chain(prefixes.flat_map(|prefix| entries(&prefix.join("lib"))));
    let mut seen = Vec::from_iter(toolchain.and_then(|library| library.path.canonicalize().ok()));
    let mut found: Vec<Library> = files.filter_map(library_at).collect();
    found.retain(|library| {
        let file = library.path.canonicalize().ok().filter(|file| !seen.contains(file));
        file.map(|file| seen.push(file)).is_some() && library.major >= Release::OLDEST
    });
    found
        .sort_by_key(|library| (library.major > Release::NEWEST, std::cmp::Reverse(library.major)));
    found
}

fn output_of(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The toolchain's `libLLVM-*.so` is a linker script, so only `libLLVM.so*` counts.
fn library_at(path: PathBuf) -> Option<Library> {
    let version = name_of(&path).strip_prefix("libLLVM.so")?.trim_start_matches('.');
    Some(Library { major: release::major(version).unwrap_or(0), path })
}

fn newest_in(folder: &Path) -> Option<Library> {
    entries(folder).filter_map(library_at).max_by_key(|it| (it.major, it.path.clone()))
}
