//! Each release of LLVM, one that irstep does not know, and the choice among libraries.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::folder::Folder;
use crate::support::{RELEASES, default_release, in_crate, library, run};

const NEW_SYNTAX: &str = "\
module asm
    \"nop\"
define float @f(ptr dead_on_return(8) %p, i32 %n) denormal_fpenv(preservesign) {
  %s = alloca { float, float }
  %bits = alloca b32
  store float +inf, ptr %s
  %second = getelementptr inbounds i8, ptr %s, i64 4
  store float +qnan, ptr %second
  store b32 7, ptr %bits
  %n.real = sitofp nsz i32 %n to float
  %old = atomicrmw elementwise fadd ptr %p, <2 x float> splat (float f0x3F800001) monotonic, align 8
  store <2 x ptr> splat (ptr null), ptr %p
  %x = load float, ptr %s
  %y = load float, ptr %bits
  %sum = fadd nnan float %x, %n.real
  %all = fadd ninf float %sum, %y
  ret float %all
}
";

/// A library that says it is LLVM `major`. All else comes from `real`, if there is one.
fn stand_in(folder: &Folder, major: u32, real: Option<&Path>) -> PathBuf {
    let file = folder.path(&format!("lib/libLLVM.so.{major}.1"));
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    folder.write(
        "v.c",
        format!("void LLVMGetVersion(int *a, int *b, int *c) {{ *a = {major}; *b = 1; *c = 0; }}"),
    );
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-Wl,--no-as-needed", "-o"]).arg(&file).arg(folder.path("v.c")).args(real);
    cc.args(real.map(|real| format!("-Wl,-rpath,{}", real.parent().unwrap().display())));
    run(&mut cc).exits(0);
    file
}

/// A command under which the Rust toolchain's library is the one in `toolchain`, and `others` are installed.
fn with_toolchain(folder: &Folder, toolchain: &Path, others: &[&Path], words: &str) -> Command {
    std::fs::create_dir_all(folder.path("bin")).unwrap();
    let prefix = toolchain.ancestors().nth(2).unwrap();
    folder.write("rustc.sh", format!("#!/bin/sh\necho '{}'\n", prefix.display()));
    // A script that this process wrote could still be open in another test's child.
    run(Command::new("install").args(["rustc.sh", "bin/rustc"].map(|it| folder.path(it)))).exits(0);
    let programs = others.iter().map(|it| it.ancestors().nth(2).unwrap().join("bin"));
    let path = std::env::join_paths([folder.path("bin")].into_iter().chain(programs)).unwrap();
    let mut command = folder.command(words);
    command.env("PATH", path);
    command
}

#[test]
fn a_release_without_a_table_is_calibrated_and_gives_the_same_steps() {
    let (folder, Some(real)) = (Folder::new(), library(23)) else { return };
    let unknown = stand_in(&folder, 24, Some(&real));
    folder.write("new.ll", NEW_SYNTAX);
    for input in ["--sample scale", "new.ll"] {
        let log = |library: &Path| {
            let mut command = folder.command(&format!("log --changes {input}"));
            run(command.arg("--llvm").arg(library)).exits(0)
        };
        let (known, calibrated) = (log(&real), log(&unknown).says(&["newer than irstep knows"]));
        assert_eq!(calibrated.stdout, known.stdout);
        assert!(known.stdout.contains("SROAPass"));
    }
}

#[test]
fn a_library_that_fails_gives_way_unless_it_was_named() {
    let (folder, Some(real)) = (Folder::new(), library(23)) else { return };
    let broken = stand_in(&folder, 22, None);
    let doctor = run(&mut with_toolchain(&folder, &broken, &[&real], "doctor")).exits(0);
    assert!(doctor.says(&["cannot use libLLVM.so.22.1"]).stdout.starts_with("LLVM 23."));
    let mut named = with_toolchain(&folder, &broken, &[&real], "log f.ll --llvm");
    run(named.arg(&broken)).exits(2).says(&["cannot use", "libLLVM.so.22.1"]);
}

#[test]
fn a_module_that_is_too_new_gets_a_newer_library() {
    let (folder, Some(older), Some(newer)) = (Folder::new(), library(22), library(23)) else {
        return;
    };
    folder.write("new.ll", NEW_SYNTAX);
    let log = run(&mut with_toolchain(&folder, &older, &[&newer], "log new.ll -p sroa")).exits(0);
    assert!(log.says(&["LLVM 22 cannot read this module"]).stdout.contains("split %s"));
}

#[test]
fn the_newest_syntax_is_recorded_and_understood() {
    let Some(folder) = Folder::new().on(23) else { return };
    folder.write("f.ll", NEW_SYNTAX);
    assert!(folder.output("doctor f.ll").contains("gives the same module"));
    let end = folder.output("show f.ll -p sroa --at end");
    for line in ["%n.real = sitofp nsz", "%sum = fadd nnan float +inf", "%all = fadd ninf"] {
        assert!(end.contains(line), "{end}");
    }
    let pane = folder.output("show f.ll -p sroa --at 0 --pane alloca");
    assert!(pane.contains("%s ") && pane.contains("%bits "), "{pane}");
    assert!(!pane.contains("escapes") && !pane.contains("understand"), "{pane}");
}

#[test]
fn the_size_levels_work_on_every_release() {
    let size = |folder: &Folder, level: &str| {
        let sample = in_crate("samples/vectorize.ll");
        run(folder.command(&format!("show --at end -O{level}")).arg(sample)).exits(0).stdout.len()
    };
    for folder in RELEASES.filter_map(|release| Folder::new().on(release)) {
        let fast = size(&folder, "2");
        assert!(size(&folder, "z") <= fast && size(&folder, "s") <= fast);
    }
    let Some(folder) = Folder::new().on(23) else { return };
    assert!(folder.output("show f.ll --at end -Oz").contains("minsize"));
}

#[test]
fn the_default_library_is_the_toolchains() {
    let doctor = Folder::new().output("doctor");
    assert!(doctor.starts_with(&format!("LLVM {}.", default_release())), "{doctor}");
}
