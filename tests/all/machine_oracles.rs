//! Real LLVM as the judge of the recorder of machine code:
//!
//! 1. after every pass of the back end, the trace equals LLVM's own print, and seeking equals stepping;
//! 2. the assembly is `llc`'s. LLVM 23 comes without `llc`, and is judged by its run without hooks.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::gep_passes::same_assembly;
use crate::support::folder::Folder;
use crate::support::{self, files_in, in_crate, run};

const TARGETS: [&str; 4] = [
    "--target=x86_64-linux-gnu",
    "--target=aarch64-linux-gnu",
    "--target=bpfel -mcpu=v3",
    "--target=amdgcn-amd-amdhsa -mcpu=gfx1030 -nogpulib",
];
/// At `-O0`, x86 selects with FastISel and AArch64 with GlobalISel.
const SETTINGS: [(u32, &str); 3] = [(2, "-fno-discard-value-names"), (2, "-g"), (0, "-g")];

/// Judges the back end's work on `module`, which is in `folder`. `level` is that of `-O`.
#[track_caller]
fn judge(folder: &Folder, module: &str, level: u32, release: u32) {
    let pipeline = if level == 0 { "default<O0>" } else { "no-op-module" };
    let command = |words: &str| {
        let mut command = folder.command(&format!("{words} {module} --codegen -p {pipeline}"));
        // Freed memory is overwritten, so that a hook that reads it fails here.
        command.env("MALLOC_PERTURB_", "165").env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
        run(&mut command).exits(0)
    };
    if release == 23 {
        let report = command("doctor").stdout;
        assert!(report.contains("the same module and assembly"), "{module}: {report}");
        assert!(!report.contains("a sample of"), "{module}: {report}");
        return assert!(command("log --json").stdout.contains(r#""stage":"machine""#), "{module}");
    }
    let Some(llc) = support::tool("llc") else { return };
    command("record --check-replay -o t.irtrace").says(&["the replay equals"]);
    assert!(folder.json("t.irtrace").iter().any(|step| step["stage"] == "machine"), "{module}");
    let is_pic = String::from_utf8_lossy(&folder.read(module)).contains("\"PIC Level\"");
    let mut reference = Command::new(llc);
    reference.current_dir(&folder.0).args([module, "-o", "-", &format!("-O{level}")]);
    let expected = run(reference.args(is_pic.then_some("-relocation-model=pic"))).exits(0);
    let shown = folder.output("show t.irtrace --assembly");
    assert_eq!(same_assembly(&expected.stdout, &shown), Ok(()), "{module}");
}

fn judge_targets(release: u32, targets: &[&str], settings: &[(u32, &str)]) {
    let clang = support::tool_of(release, &format!("clang-{release}"));
    let (Some(clang), Some(folder)) = (clang, Folder::new().on(release)) else { return };
    for (index, target) in targets.iter().enumerate() {
        for &(level, flags) in settings {
            let module = format!("{index}-O{level}{flags}.ll");
            let mut compile = Command::new(&clang);
            compile.args(["--no-default-config", "-S", "-emit-llvm", flags, &format!("-O{level}")]);
            compile.args(target.split(' ')).arg(in_crate("tests/cases/back-end.c"));
            run(compile.arg("-o").arg(folder.path(&module))).exits(0);
            judge(&folder, &module, level, release);
        }
    }
}

#[test]
fn four_targets_on_llvm_22() {
    judge_targets(22, &TARGETS, &SETTINGS);
}

#[test]
fn four_targets_on_llvm_23() {
    judge_targets(23, &TARGETS, &SETTINGS[1..]);
}

/// The registers that hold this processor's spills are renamed in a table, and not in the lines.
#[test]
fn unwind_rules_that_change_behind_their_lines() {
    let target = "--target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib";
    judge_targets(23, &[target], &[(2, "-g")]);
}

/// Each is optimized under its own options first.
#[test]
fn the_samples() {
    let Some(folder) = Folder::new().on(22) else { return };
    let is_module = |file: &PathBuf| file.extension().is_some_and(|end| end == "ll");
    let name = |file: &Path| file.file_stem().unwrap().display().to_string();
    let mut judged = 0;
    for name in files_in(&in_crate("samples")).into_iter().filter(is_module).map(|it| name(&it)) {
        let module = format!("{name}.ll");
        let optimized =
            folder.run(&format!("record --sample {name} -o o.irtrace --emit-ir {module}"));
        if optimized.code == Some(0) && has_back_end(&folder, &module) {
            judge(&folder, &module, 2, 22);
            judged += 1;
        }
    }
    support::say(&format!("the back end was judged on {judged} samples"));
    assert!(judged >= 25, "only {judged} samples were judged");
}

/// A few samples have no target, or need a processor that only their options name.
fn has_back_end(folder: &Folder, module: &str) -> bool {
    let compiles =
        |llc| run(Command::new(llc).arg(folder.path(module)).args(["-o", "-"])).code == Some(0);
    String::from_utf8_lossy(&folder.read(module)).contains("target triple")
        && support::tool("llc").is_some_and(compiles)
}

#[test]
fn unnamed_things_and_odd_names() {
    let Some(folder) = Folder::new().on(22) else { return };
    folder.write(
        "odd.ll",
        "target triple = \"x86_64-unknown-linux-gnu\"
        @0 = global i32 1
        @1 = global [4 x i32] zeroinitializer
        declare void @\"a, b = c\"(ptr)
        define i32 @2(ptr %0, i1 %1) {
          %\"x :: y\" = alloca i32
          call void @\"a, b = c\"(ptr %\"x :: y\")
          br i1 %1, label %3, label %\"%bb.0 !0\"
        3:
          %4 = getelementptr i32, ptr %0, i64 3
          %5 = load volatile i32, ptr %4, !range !0
          store i32 %5, ptr getelementptr (i8, ptr @1, i64 4)
          br label %\"%bb.0 !0\"
        \"%bb.0 !0\":
          %6 = load i32, ptr @0
          ret i32 %6
        }
        !0 = !{i32 0, i32 9}",
    );
    judge(&folder, "odd.ll", 2, 22);
}

#[test]
fn a_pass_on_the_whole_module_makes_a_function() {
    let Some(folder) = Folder::new().on(22) else { return };
    let body = (0..6).map(|at| format!("store volatile i64 {at}, ptr %p\n")).collect::<String>();
    let function =
        |name| format!("define void @{name}(ptr %p) minsize nounwind {{\n{body}ret void }}\n");
    folder.write(
        "twins.ll",
        format!(
            "target triple = \"aarch64-linux-gnu\"\n{}",
            ["a", "b", "c"].map(function).concat()
        ),
    );
    judge(&folder, "twins.ll", 2, 22);
    let steps = folder.json("t.irtrace");
    assert!(
        steps
            .iter()
            .any(|it| it["pass"] == "Machine Outliner" && it["function"] == "OUTLINED_FUNCTION_0")
    );
}

#[test]
fn an_older_llvm_says_that_it_gives_no_machine_code() {
    let Some(folder) = Folder::new().on(19) else { return };
    let ran = folder.run("log f.ll --codegen --triple x86_64-linux-gnu --remarks").exits(0);
    assert!(
        (ran.stdout + &ran.stderr).contains("does not record the machine code: that needs LLVM 22")
    );
}
