//! Beyond the toolchain's middle end: plugins, the back end, and other libraries.

use crate::support;
use std::process::Command;

use crate::support::folder::Folder;
use crate::support::{in_crate, irstep, run};

fn with_plugin(command: &str, pipeline: &str) -> Option<Command> {
    let mut irstep = support::irstep_on(22)?;
    irstep.arg(command).arg(in_crate("tests/plugin/halves.ll")).args(["--json", "-p", pipeline]);
    irstep.arg("--load-pass-plugin").arg(support::plugin()?);
    Some(irstep)
}

#[test]
fn a_plugins_functions_are_authors_with_and_without_a_target() {
    for extra in [&[][..], &["--triple", "bpfel"]] {
        let Some(mut log) = with_plugin("log", "miscompile,instsimplify") else { return };
        let steps = run(log.args(extra)).exits(0).json_lines();
        let authors: Vec<_> = steps.iter().map(|step| step["author"].as_str().unwrap()).collect();
        assert_eq!(authors, ["doubleByAdding", "halveByShifting", "doubleByAdding"]);
        assert_eq!(steps[1]["pass"], "MiscompilePass");
    }
}

/// On a large module, frames at other addresses lead to other step numbers.
#[test]
fn the_environment_does_not_move_llvms_frames() {
    if run(Command::new("setarch").args(["--addr-no-randomize", "true"])).code != Some(0) {
        return support::skip("this system always randomizes addresses");
    }
    let frames = |count: usize| {
        let variables = (0..count).map(|index| (format!("EXTRA{index}"), "x".repeat(index * 7)));
        let mut log = with_plugin("log", "print-frame")?;
        Some(run(log.arg("--remarks").envs(variables)).exits(0).stdout)
    };
    let Some(first) = frames(0) else { return };
    assert!(first.contains("frame at 0x"), "{first}");
    for count in [1, 2, 3, 4, 5, 40] {
        assert_eq!(frames(count).as_ref(), Some(&first), "with {count} more variables");
    }
}

#[test]
fn a_plugin_that_breaks_the_module_is_blamed() {
    let Some(mut verify) = with_plugin("verify", "double,break-ir") else { return };
    let finding = &run(&mut verify).exits(1).json_lines()[0]["findings"][0];
    assert_eq!(finding["code"], "dominance");
    assert_eq!((&finding["pass"], &finding["step"]), (&"BreakPass".into(), &3.into()));
}

#[test]
fn a_file_that_is_no_plugin_is_refused() {
    let mut log = irstep();
    log.args(["log", "--sample", "folds", "--load-pass-plugin"]).arg(in_crate("Cargo.toml"));
    run(&mut log).exits(2).says(&["cannot load the plugin", "Cargo.toml"]);
}

#[test]
fn the_back_ends_ir_passes_are_steps_and_end_in_llcs_assembly() {
    let irstep = |args: &[&str]| run(irstep().args(args).args(["--sample", "scale"])).exits(0);
    let steps = irstep(&["log", "--json", "--codegen"]).json_lines();
    for pass in ["Loop Strength Reduction", "CodeGen Prepare"] {
        assert!(
            steps.iter().any(|step| step["pass"] == pass && step["function"] == "scale"),
            "{pass}"
        );
    }
    irstep(&["doctor", "--codegen"]);

    let Some(llc) = support::tool("llc") else { return };
    let irstep =
        |args: &[&str]| run(support::irstep_22().args(args).args(["--sample", "scale"])).exits(0);
    let optimized = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&optimized, irstep(&["show"]).stdout).unwrap();
    let expected = run(Command::new(llc).arg(optimized.path()).args(["-o", "-"])).exits(0).stdout;
    let code = |assembly: &str| -> Vec<String> {
        let lines = assembly.lines().map(|line| line.split('#').next().unwrap());
        lines.flat_map(str::split_whitespace).map(str::to_owned).collect()
    };
    assert_eq!(code(&irstep(&["show", "--codegen", "--assembly"]).stdout), code(&expected));
}

#[test]
fn the_back_end_needs_a_target() {
    run(irstep().args(["log", "--sample", "folds", "--codegen"])).exits(2).says(&["--triple"]);
}

#[test]
fn an_older_llvm_says_what_it_lacks() {
    let Some(library) = support::library(19) else { return };
    let doctor = run(irstep().arg("doctor").arg("--llvm").arg(&library)).exits(0);
    assert!(
        doctor.stdout.contains("LLVM 19.") && doctor.stdout.contains("missing  debug counters")
    );
    let log = run(irstep().args(["log", "--json", "--sample", "folds", "--llvm"]).arg(&library));
    let steps = log.exits(0).says(&["debug counters"]).json_lines();
    assert_eq!(steps[0]["author"], "InstCombinerImpl::visitMul");
}

#[test]
fn each_supported_llvm_has_its_side_tables_recognized() {
    for library in support::RELEASES.filter_map(support::library) {
        let doctor = run(irstep().arg("doctor").arg("--llvm").arg(&library)).exits(0);
        assert!(doctor.stdout.contains("ok       side tables"), "{}", doctor.stdout);
    }
}

#[test]
fn an_unsupported_library_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let [source, library] = ["old.c", "libLLVM.so.17"].map(|name| folder.path().join(name));
    let version = "void LLVMGetVersion(int *a, int *b, int *c) { *a = 17; *b = 0; *c = 6; }";
    std::fs::write(&source, version).unwrap();
    run(Command::new("cc").arg("-shared").arg(source).arg("-o").arg(&library)).exits(0);
    let log = run(irstep().args(["log", "--sample", "folds", "--llvm"]).arg(library));
    log.exits(2).says(&["libLLVM.so.17", "LLVM 17.0.6", "19 or later"]);
}

#[test]
fn a_modules_assembly_links_as_pie_and_runs_its_constructor() {
    const MODULE: &str = r#"target triple = "x86_64-unknown-linux-gnu"
        @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }]
          [{ i32, ptr, ptr } { i32 65535, ptr @greet, ptr null }]
        @text = private constant [6 x i8] c"early\00"
        declare i32 @puts(ptr)
        define internal void @greet() { call i32 @puts(ptr @text) ret void }
        define i32 @main() { ret i32 0 }
        !llvm.module.flags = !{!0}
        !0 = !{i32 8, !"PIC Level", i32 2}"#;
    // The system's assembler may not know the newest release's directives.
    let Some(clang) = support::tool_of(23, "clang-23") else { return };
    for folder in support::RELEASES.filter_map(|release| Folder::new().on(release)) {
        folder.write("f.ll", MODULE);
        let assembly = folder.output("show f.ll --codegen --assembly");
        assert!(assembly.contains(".init_array") && !assembly.contains(".ctors"), "{assembly}");
        folder.write("f.s", assembly);
        run(Command::new(&clang).args(["-c", "f.s"]).current_dir(&folder.0)).exits(0);
        run(Command::new("cc").args(["-pie", "f.o", "-o", "f"]).current_dir(&folder.0)).exits(0);
        assert_eq!(run(&mut Command::new(folder.path("f"))).exits(0).stdout, "early\n");
        let chosen = folder.output("show f.ll --codegen --assembly --relocation-model static");
        assert!(chosen.contains("$.Ltext"), "{chosen}");
    }
}
