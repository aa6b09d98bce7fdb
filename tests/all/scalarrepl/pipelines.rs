//! The pass among LLVM's, and what each command shows of it.

use serde_json::Value;

use crate::scalarrepl::{allocas, functions};
use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{self, run};

const MODULE: &str = r#"
declare void @keep(ptr)

define i32 @pair(i32 %x) {
  %p = alloca { i32, i32 }
  %second = getelementptr { i32, i32 }, ptr %p, i32 0, i32 1
  store i32 %x, ptr %p
  store i32 8, ptr %second
  %a = load i32, ptr %p
  %b = load i32, ptr %second
  %r = mul i32 %a, %b
  ret i32 %r
}

define void @escapes() {
  %e = alloca { i32, i32 }
  call void @keep(ptr %e)
  ret void
}

define internal i32 @read(ptr %from) {
  %v = load i32, ptr %from
  ret i32 %v
}

define i32 @"calls on (1 node)"(i32 %x) {
  %q = alloca { i32, ptr }
  %callee = getelementptr { i32, ptr }, ptr %q, i32 0, i32 1
  store ptr @pair, ptr %callee
  store i32 %x, ptr %q
  %v = call i32 @read(ptr %q)
  %f = load ptr, ptr %callee
  %r = call i32 %f(i32 %v)
  ret i32 %r
}
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("f.ll", MODULE);
    folder
}

/// The passes that ran, with how often.
fn runs(folder: &Folder, pipeline: &str) -> Vec<String> {
    let stats = &folder.run(&format!("stats --json f.ll -p {pipeline}")).exits(0).json_lines()[0];
    let describe = |it: &Value| format!("{} {}", it["pass"].as_str().unwrap(), it["runs"]);
    let mut runs: Vec<_> = stats["passes"].as_array().unwrap().iter().map(describe).collect();
    runs.sort();
    runs
}

#[test]
fn it_stands_wherever_a_function_pass_may() {
    let folder = folder();
    for (pipeline, left) in [
        ("scalarrepl,instcombine", 2),
        ("function(scalarrepl)", 2),
        ("globaldce,scalarrepl,globaldce", 2),
        ("early-cse<memssa>,scalarrepl,early-cse<memssa>,scalarrepl", 2),
        ("cgscc(inline,function(scalarrepl))", 1),
        ("cgscc(devirt<4>(inline,scalarrepl))", 1),
        ("verify,scalarrepl,verify", 2),
    ] {
        let ir = folder.output(&format!("show f.ll -p {pipeline}"));
        assert_eq!(allocas(&ir), left, "{pipeline}\n{ir}");
        folder.output(&format!("doctor f.ll -p {pipeline}"));
    }
    assert!(folder.output("show f.ll -p scalarrepl,instcombine").contains("shl i32 %x, 3"));
}

#[test]
fn it_works_on_each_supported_llvm() {
    let folder = folder();
    for major in 19..=22 {
        let Some(library) = support::library(major) else { return };
        for pipeline in ["scalarrepl", "no-op-function,scalarrepl"] {
            let on = |words: &str| {
                run(folder.command(words).args(["-p", pipeline, "--llvm"]).arg(&library)).exits(0)
            };
            assert_eq!(on("log --json f.ll").json_lines()[0]["author"], "scalarrepl::split");
            on("doctor f.ll");
        }
    }
}

#[test]
fn its_marker_is_hidden_and_the_users_own_is_left_alone() {
    let folder = folder();
    assert_eq!(runs(&folder, "scalarrepl,scalarrepl"), ["scalarrepl 8"]);
    assert_eq!(
        runs(&folder, "no-op-function,invalidate<all>,scalarrepl,invalidate<all>"),
        ["InvalidateAllAnalysesPass 8", "NoOpFunctionPass 4", "scalarrepl 4"]
    );
    let both = folder.run("log f.ll -p no-op-function,invalidate<no-op-function>,scalarrepl");
    both.exits(2).says(&["not both"]);
}

#[test]
fn a_bad_pipeline_is_refused_in_the_users_words() {
    let folder = folder();
    for (pipeline, words) in [
        ("scalarepl", "did you mean `scalarrepl`"),
        ("loop(scalarrepl)", "unknown loop pass 'scalarrepl'"),
        ("function(dce,scalarrepl", "'function(dce,scalarrepl'"),
        ("scalarrepl,instcombin", "did you mean `instcombine`"),
    ] {
        let refused = folder.run(&format!("log f.ll -p {pipeline}")).exits(2).says(&[words]);
        assert!(!refused.stderr.contains("no-op"), "{}", refused.stderr);
    }
}

#[test]
fn steps_have_an_author_and_a_reason_which_a_saved_trace_keeps() {
    let folder = folder();
    folder.output("record f.ll -p scalarrepl,instcombine -o t.irtrace");
    let entries = folder.json("--remarks t.irtrace");
    assert_eq!(entries, folder.json("--remarks f.ll -p scalarrepl,instcombine"));
    let split = &entries[0];
    assert_eq!((&split["own_pass"], &split["author"]), (&true.into(), &"scalarrepl::split".into()));
    assert!(split["summary"].as_str().unwrap().starts_with("split %p into"), "{split}");
    let why = split["why"].as_str().unwrap();
    assert!(why.contains("%p"), "{why}");
    let parts = split["parts"].as_array().unwrap().iter();
    let changes: u64 = parts.map(|part| part["changes"].as_u64().unwrap()).sum();
    assert_eq!(split["changes"], changes);

    let refusal = entries.iter().find(|entry| entry["remark"] == "missed").unwrap();
    assert_eq!(refusal["function"], "escapes");
    assert!(refusal["message"].as_str().unwrap().contains("@keep"), "{refusal}");
    let llvms = entries.iter().find(|entry| entry["pass"] == "InstCombinePass").unwrap();
    assert!(llvms.get("why").or(llvms.get("own_pass")).is_none());

    let text = folder.output("log t.irtrace");
    assert!(text.contains("scalarrepl (irstep's own)") && text.contains(&format!("why: {why}")));
}

#[test]
fn it_works_on_every_function_though_only_one_is_kept() {
    let folder = folder();
    let entries = folder.json("--remarks f.ll -p scalarrepl --function escapes");
    assert!(entries.len() == 1 && entries[0]["remark"] == "missed", "{entries:?}");
    let ir = folder.output("record f.ll -p scalarrepl --function escapes --emit-ir - -o t.irtrace");
    assert_eq!(allocas(&ir), 2);
    let reasons = |words: &str| -> Vec<Value> {
        let steps = folder.json(&format!("f.ll -p scalarrepl {words}")).into_iter();
        steps.filter(|step| step["function"] == "pair").map(|step| step["why"].clone()).collect()
    };
    assert_eq!(reasons("--function pair"), reasons(""));
}

#[test]
fn optnone_and_unnamed_functions() {
    let folder = Folder::new();
    let function = |name: &str, marks: &str| {
        format!(
            "\ndefine void @{name}() {marks} {{\n  %a = alloca i32\n  store i32 1, ptr %a\n  ret void\n}}\n"
        )
    };
    let one = function("plain", "noinline optnone") + &function("0", "");
    folder.write("f.ll", &one);
    let ir = folder.output("show f.ll -p scalarrepl");
    let left: Vec<_> = functions(&ir).map(|(name, body)| (name, allocas(body))).collect();
    assert_eq!(left, [("plain", 1), ("0", 0)]);
}

/// Each function must get its own turn, whichever way LLVM goes through them.
#[test]
fn unnamed_functions_are_treated_as_named_ones() {
    let folder = Folder::new();
    let module = |stem: &str| -> String {
        let function = |number: usize| {
            let (callee, marks) = (number + 1, if number == 2 { "noinline optnone" } else { "" });
            format!(
                "define i32 @{stem}{number}() {marks} {{\n  %a{number} = alloca i32\n  %sum = add i32 {number}, 1\n  \
                 store i32 %sum, ptr %a{number}\n  call i32 @{stem}{callee}()\n  \
                 %v = load i32, ptr %a{number}\n  ret i32 %v\n}}\n"
            )
        };
        let rest = format!("declare i32 @{stem}4()\n@scalarrepl.0 = global i32 0\n");
        (0..4).map(function).chain([rest]).collect()
    };
    folder.write("unnamed.ll", module(""));
    folder.write("named.ll", module("fn_"));
    for pipeline in [
        "scalarrepl",
        "function(instsimplify,scalarrepl,scalarrepl)",
        "cgscc(function(instsimplify,scalarrepl))",
        "verify,no-op-function,scalarrepl",
    ] {
        let [unnamed, named] = ["unnamed.ll", "named.ll"].map(|file| {
            let steps = folder.json(&format!("{file} -p {pipeline}"));
            let told = |step: &Value| format!("{} {}", step["pass"], step["summary"]);
            let ir = folder.output(&format!("show {file} -p {pipeline}"));
            let ir = ir.split_once("@scalarrepl.0").unwrap().1.replace("@fn_", "@");
            (steps.iter().map(told).collect::<Vec<_>>(), ir)
        });
        assert_eq!(unnamed, named, "{pipeline}");
        assert_eq!(allocas(&unnamed.1), 1, "{pipeline}");
        folder.output(&format!("doctor unnamed.ll -p {pipeline}"));
    }
}

#[test]
fn bisect_finds_its_step_and_extract_does_not_send_it_to_opt() {
    let folder = folder();
    let found = folder.run("bisect --json f.ll -p scalarrepl,instcombine -- grep -q %p.=.alloca");
    let found = &found.exits(0).json_lines()[0];
    assert_eq!((&found["step"], &found["author"]), (&1.into(), &"scalarrepl::split".into()));

    let extracted = folder.run("extract f.ll -p scalarrepl,instcombine --at 1 -o bug.ll");
    let extracted = extracted.exits(0).says(&["`opt` has no `scalarrepl`", "leaves the same IR"]);
    assert_eq!(extracted.stdout, "irstep show -p scalarrepl bug.ll\n");
    assert_eq!(allocas(&folder.output("show -p scalarrepl bug.ll")), 2);

    let last = folder.json("f.ll -p scalarrepl,instcombine --where pass:instcombine").remove(0);
    let words = format!("extract f.ll -p scalarrepl,instcombine --at {} -o bug.ll", last["step"]);
    assert!(folder.output(&words).starts_with("opt "));
}

#[test]
fn the_debugger_labels_it_and_says_why() {
    let folder = folder();
    let path = folder.path("f.ll");
    let mut command = support::irstep();
    let mut terminal = Terminal::spawn(command.arg(path).args(["-p", "scalarrepl"]), 120, 40);
    terminal.shows("rewrites in all functions").press("n").shows("scalarrepl (irstep's own)");
    terminal.shows("why: ").shows("by scalarrepl::split, not by LLVM");
    terminal.press("!").shows("! missed: ").shows("@keep");
    assert!(terminal.press("q").ends().success());
}
