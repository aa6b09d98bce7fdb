//! When nothing is recorded, irstep names the cause and the way on.

use super::Project;
use crate::support::{library, require, sealed_compiler};

const FILES: [(&str, &str); 2] =
    [("a.c", "int times(int a) { return a * 8; }"), ("Makefile", "a.o: a.c\n")];

#[test]
fn each_cause_is_named() {
    let Some(project) = Project::new(&FILES) else { return };
    let says = |build: &str, words: &[&str]| {
        project.run(&format!("irstep build -o traces {build}")).exits(0).says(words);
        assert!(!project.0.path("traces").exists());
    };
    says("-- make CC=gcc", &["nothing was recorded", "gcc", "CC=clang"]);
    says("-- make CC=clang-22", &["up to date", "clean"]);
    says("-- clang-22 -fsyntax-only a.c", &["clang-22 ran, and optimized nothing"]);
    says("--function time -- clang-22 -c a.c", &["defines `time`", "nearest is `times`"]);
    says("--only b.c -- clang-22 -c a.c", &["--only matches nothing", "a.c"]);
    project.run("irstep build -o traces -- absent").exits(2).says(&["cannot run `absent`"]);
    if require("/usr/bin/ccache".into(), "run .ci/install-tools").is_some() {
        let cached = "env CCACHE_DIR=cache ccache clang-22 -O2 -c a.c";
        project.output(cached);
        says(&format!("-- {cached}"), &["ccache", "CCACHE_DISABLE=1"]);
    }
}

#[test]
fn a_sealed_compiler_is_named_and_rerun_on_one_file() {
    let (Some(project), Some(zig), Some(llvm)) =
        (Project::new(&FILES), sealed_compiler(), library(20))
    else {
        return;
    };
    let zig = format!("{} cc", zig.display());
    let run = |line: String| {
        let mut shell = project.shell(&line);
        shell.env("ZIG_GLOBAL_CACHE_DIR", project.0.path("cache")).env("IRSTEP_LLVM", &llvm);
        let ran = crate::support::run(&mut shell).exits(0);
        assert!(!ran.stderr.contains("does not end as"), "{}", ran.stderr);
        ran
    };
    run(format!("irstep build -o traces -- make 'CC={zig}'"))
        .says(&["zig is sealed", "IRSTEP_CLANG"]);
    let rerun = ["cannot get inside zig", "printed pipeline"];
    run(format!("irstep build -o traces -- {zig} -O2 -c a.c -o b.o")).says(&rerun);
    assert!(run("irstep show traces --function times".to_owned()).stdout.contains("shl nsw i32"));
    let doctor = run(format!("IRSTEP_CLANG='{zig}' irstep doctor a.c")).says(&rerun);
    assert!(doctor.stdout.contains("own run gives the same module"), "{}", doctor.stdout);
}

#[test]
fn a_rerun_that_differs_from_the_real_output_says_so() {
    // Its printed pipeline is not the one that it runs.
    let script = "#!/bin/sh\ncase \"$*\" in *print-pipeline*) echo verify,verify; exit;; esac\n\
                  LD_PRELOAD= exec clang-22 \"$@\"\n";
    let Some(project) = Project::new(&[FILES[0], ("closed", script)]) else { return };
    let ran = project.run("chmod +x closed; IRSTEP_CLANG=./closed irstep log a.c");
    ran.exits(0).says(&["cannot get inside closed", "does not end as closed's own run did"]);
}
