//! Source files as input, and `--watch`.

use crate::support;
use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::terminal::Terminal;
use crate::support::{irstep, run};

#[test]
fn c_and_cpp_are_compiled_with_the_flags_after_the_dashes() {
    let Some(clang) = support::tool("clang-22") else { return };
    let folder = tempfile::tempdir().unwrap();
    for (name, function) in [("a b.c", "times"), ("a.cpp", "_Z5timesi")] {
        let source = folder.path().join(name);
        fs::write(&source, "int times(int a) { return a * FACTOR; }\n").unwrap();
        let log = |flags: &[&str]| {
            run(irstep()
                .env("IRSTEP_CLANG", &clang)
                .args(["log", "--json"])
                .arg(&source)
                .args(flags))
        };
        let steps = log(&["--", "-DFACTOR=8"]).exits(0).json_lines();
        let fold =
            steps.iter().find(|step| step["author"] == "InstCombinerImpl::visitMul").unwrap();
        assert_eq!(
            (&fold["function"], &fold["summary"]),
            (&function.into(), &"%mul: mul %a, 8 -> shl %a, 3".into())
        );
        log(&[]).exits(2).says(&["cannot compile", "FACTOR"]);
    }
}

#[test]
fn rust_is_compiled() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("my-lib.rs");
    fs::write(&source, "#[inline(never)]\npub fn times(a: u32) -> u32 { a * 8 }\n").unwrap();
    let log = run(irstep().arg("log").arg(&source).args(["--function", "my_lib::times"])).exits(0);
    assert!(log.stdout.contains("-> shl %a, 3"), "{}", log.stdout);
}

#[test]
fn a_missing_or_newer_compiler_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let [source, clang] = ["a.c", "clang"].map(|name| folder.path().join(name));
    fs::write(&source, "int x;").unwrap();
    let log = || run(irstep().env("IRSTEP_CLANG", &clang).arg("log").arg(&source));
    log().exits(2).says(&["cannot run", "IRSTEP_CLANG"]);
    let script = "#!/bin/sh\necho 'clang version 99.0.0'\nfor last; do :; done\n[ $1 = --version ] || echo 'new syntax' > \"$last\"\n";
    fs::write(&clang, script).unwrap();
    fs::set_permissions(&clang, fs::Permissions::from_mode(0o755)).unwrap();
    log().exits(2).says(&["writes IR of LLVM 99", "--llvm"]);
    run(irstep().args(["log", "samples/folds.ll", "--", "-g"])).exits(2).says(&["source file"]);
}

#[test]
fn watching_records_again_and_keeps_the_place() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("m.ll");
    let function = |name: &str, factor: u32| {
        format!("define i32 @{name}(i32 %a) {{\n  %r = mul i32 %a, {factor}\n  ret i32 %r\n}}\n")
    };
    fs::write(&file, function("f", 8)).unwrap();
    let mut terminal =
        Terminal::spawn(irstep().arg(&file).args(["--watch", "-p", "instcombine"]), 80, 24);
    terminal.shows("1 rewrite").press("n").shows("shl %a, 3");
    fs::write(&file, "define oops").unwrap();
    terminal.shows("expected type").shows("shl %a, 3");
    fs::write(&file, function("first", 4) + &function("f", 32)).unwrap();
    terminal.shows("shl %a, 5").shows("step 2/2");
    assert!(terminal.press("q").ends().success());
}
