//! Inputs on which an answer is easily wrong, each with the right one.

use std::process::Command;

use crate::support::folder::Folder;
use crate::support::{RELEASES, run, tool};

#[test]
fn an_expression_is_reassociated_in_one_step() {
    let folder = Folder::with_case("reassociate-half-step.ll");
    assert_eq!(folder.json("f.ll -p reassociate").len(), 1);
}

#[test]
fn bisect_blames_the_step_that_changes_the_result() {
    let (folder, Some(lli)) = (Folder::with_case("bisect-innocent.ll"), tool("lli")) else {
        return;
    };
    let mut bisect = folder.command("bisect f.ll --json -p reassociate --");
    let answer = &run(bisect.arg(lli).args(["-O0", "{}"])).exits(0).json_lines()[0];
    let step = answer["step"].as_u64().unwrap();
    let module = |step| folder.output(&format!("show f.ll -p reassociate --at {step}"));
    assert!(
        module(step - 1).contains("fptosi float %t") && module(step).contains("fptosi float %x")
    );
    assert!(step > 1, "the integer expression is a step of its own");
}

#[test]
fn bisect_names_a_flaky_test() {
    let folder = Folder::new();
    // It fails only the second time that it runs.
    folder.write("test.sh", "echo >> runs; [ $(wc -l < runs) != 2 ]");
    folder.run("bisect f.ll -p instcombine -- sh test.sh").exits(1).says(&["the test is flaky"]);
}

#[test]
fn bisect_passes_flags_to_the_compiler() {
    let (folder, Some(clang)) = (Folder::new(), tool("clang-22")) else { return };
    folder.write("f.c", "unsigned f(unsigned a) { return a * FACTOR; }\n");
    let mut bisect = folder.command("bisect f.c -- -DFACTOR=8 -- grep -q mul.i32");
    assert!(run(bisect.env("IRSTEP_CLANG", clang)).exits(0).stdout.contains("-> shl"));
}

#[test]
fn listening_for_remarks_does_not_change_the_run() {
    let Some(folder) = Folder::with_case("remarks-crash-llvm.ll").on(22) else { return };
    let doctor = folder.output("doctor f.ll -p lower-matrix-intrinsics");
    assert!(doctor.contains("gives the same module"), "{doctor}");

    let Some(folder) = Folder::new().on(23) else { return };
    let end = folder.output("show --sample vectorize --at end");
    assert!(end.contains("llvm.loop.isvectorized") && !end.contains("llvm.loop.vectorize.body"));
    assert!(folder.output("log --sample vectorize").contains("vectorize loop %for.body"));
}

#[test]
fn a_constant_that_changes_in_place_is_followed() {
    let folder = Folder::with_case("stale-initializer.ll");
    let end = folder.output("show f.ll -p lowertypetests --at end");
    assert!(end.contains("@t = global [2 x ptr] [ptr @f, ptr @g]"), "{end}");
    folder.output("doctor f.ll -p lowertypetests");

    let jumps = "target triple = \"x86_64-unknown-linux-gnu\"
        @table = constant [2 x ptr] [ptr blockaddress(@f, %a), ptr blockaddress(@f, %b)]
        define i32 @f(ptr %to) \"target-features\"=\"+retpoline-indirect-branches\" {
          indirectbr ptr %to, [label %a, label %b]
        a:
          ret i32 1
        b:
          ret i32 2
        }";
    folder.write("f.ll", jumps);
    let end = folder.output("show f.ll -p indirectbr-expand --at end");
    assert!(end.contains("[ptr inttoptr (i64 1 to ptr), ptr inttoptr (i64 2 to ptr)]"), "{end}");
}

#[test]
fn an_unknown_processor_or_feature_is_an_error_with_near_names() {
    let folder = Folder::new();
    let log = |options| folder.run(&format!("log f.ll --triple x86_64-linux-gnu {options}"));
    log("--cpu skylak").exits(2).says(&["no processor `skylak`", "`skylake`"]);
    log("--features +sse4.2,+avx22").exits(2).says(&["no feature `avx22`", "`avx2`"]);
    folder.run("log f.ll --cpu skylake").exits(2).says(&["--cpu", "--triple"]);
}

#[test]
fn a_feature_without_a_sign_is_turned_on() {
    let folder = Folder::new();
    folder.write("f.ll", "define <8 x i32> @f(<8 x i32> %a, <8 x i32> %b) {\n%r = add <8 x i32> %a, %b\nret <8 x i32> %r\n}");
    let code = |options| {
        folder
            .output(&format!("show f.ll --triple x86_64-linux-gnu --codegen --assembly {options}"))
    };
    assert!(code("--features avx2").contains("%ymm") && !code("").contains("%ymm"));
}

#[test]
fn an_option_of_opt_alone_is_refused_as_such() {
    let folder = Folder::new();
    for option in ["-whole-program-visibility", "-vector-library=SVML", "-disable-loop-unrolling"] {
        let log = folder.run(&format!("log f.ll --llvm-arg={option}"));
        log.exits(2).says(&["is an option of the program `opt`"]);
    }
}

#[test]
fn verify_judges_a_traces_whole_run() {
    let (folder, Some(plugin)) = (Folder::new().on(22), crate::support::plugin()) else { return };
    let folder = folder.unwrap();
    std::fs::copy(crate::support::in_crate("tests/plugin/halves.ll"), folder.path("f.ll")).unwrap();
    let mut record =
        folder.command("record f.ll -p double,break-ir -o bad.irtrace --load-pass-plugin");
    run(record.arg(plugin)).exits(1);
    assert!(folder.run("verify bad.irtrace").exits(1).stdout.contains("dominance"));
    folder.output("record f.ll -o good.irtrace");
    assert!(folder.output("verify good.irtrace").contains("is valid"));
}

#[test]
fn diff_sees_a_difference_in_the_assembly_alone() {
    let folder = Folder::new();
    for (name, option) in [("a", ""), ("b", "--llvm-arg=-x86-asm-syntax=intel")] {
        let target = format!("--triple x86_64-linux-gnu --codegen {option}");
        folder.output(&format!("record f.ll -p instcombine {target} -o {name}.irtrace"));
    }
    let diff = folder.run("diff a.irtrace b.irtrace").exits(1).stdout;
    assert!(diff.contains("@f parts") && diff.contains("%eax"), "{diff}");
    assert!(folder.output("diff a.irtrace a.irtrace").contains("never part"));
}

#[test]
fn a_crash_gives_the_stack_and_the_instruction() {
    for folder in RELEASES.filter_map(|it| Folder::with_case("crash-in-a-fold.ll").on(it)) {
        let frames = ["freelyInvert", "sinkNotIntoLogicalOp", "foldNot"];
        folder.run("log f.ll -p instcombine").exits(1).says(&["SIGSEGV", "%retry"]).says(&frames);
    }
}

#[test]
fn a_module_that_llvm_damaged_does_not_change_how_llvm_is_said_to_fail() {
    let plugin = crate::support::plugin_named("wreck");
    let (Some(folder), Some(plugin)) = (Folder::new().on(22), plugin) else { return };
    folder.write("f.ll", "define i32 @f(i32 %x) {\n  %y = add i32 %x, 1\n  ret i32 %y\n}\n");
    let endings = [("abort", "SIGABRT"), ("trap", "SIGILL"), ("error", "out of ideas")];
    for damage in ["none", "stranger", "cycle", "operand"] {
        for (ending, _) in endings {
            let line = format!("log f.ll -p wreck-{damage}-{ending} --load-pass-plugin");
            let ran = run(folder.command(&line).arg(&plugin)).exits(1).says(&["LLVM's stack"]);
            let says = |words| ran.stderr.contains(words);
            let case = format!("{damage}, {ending}:\n{}{}", ran.stdout, ran.stderr);
            assert!(endings.iter().all(|&(it, words)| says(words) == (it == ending)), "{case}");
            assert!(!says("panicked") && !says("SIGSEGV"), "{case}");
            assert_eq!(ran.stdout.contains("4242"), damage == "none", "{case}");
            assert_eq!(says("last edits may be missing"), damage != "none", "{case}");
        }
    }
}

#[test]
fn an_endless_loop_gives_its_cycle_and_authors() {
    let Some(folder) = Folder::with_case("endless-loop.ll").on(19) else { return };
    let log = folder.run("record f.ll -p instcombine --timeout 2 -o t.irtrace").exits(1);
    log.says(&["LLVM's stack", "a cycle of 2 edits", "tryToSinkInstruction", "freezeOtherUses"]);
    folder.output("log f.ll -p instcombine --llvm-arg=-instcombine-code-sinking=false");
}

#[test]
fn a_trace_of_the_last_release_opens_with_the_same_steps() {
    let saved = |name: &str| crate::support::in_crate("tests/traces").join(name);
    let mut log: Command = Folder::new().command("log --json");
    let steps =
        run(log.current_dir("/").arg(saved("every-step-runs.irtrace"))).exits(0).json_lines();
    let told = steps.iter().map(|step| {
        format!("{} {} {} {}\n", step["step"], step["pass"], step["author"], step["changes"])
    });
    assert_eq!(
        told.collect::<String>(),
        std::fs::read_to_string(saved("every-step-runs.txt")).unwrap()
    );
}
