//! What the integration tests share: the binary, LLVM's tools and the corpus.

use std::process::Command;

pub use irstep::test_support::*;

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

/// The passes of `tests/plugin`, built the first time that they are needed. Only LLVM 22 loads them.
pub fn plugin() -> Option<std::path::PathBuf> {
    plugin_named("plugin")
}

pub fn plugin_named(name: &str) -> Option<std::path::PathBuf> {
    static BUILDING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let (headers, source) = (headers()?, in_crate(&format!("tests/plugin/{name}.cpp")));
    let version = crc32fast::hash(&std::fs::read(&source).unwrap());
    let library =
        std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{version:x}.so"));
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
