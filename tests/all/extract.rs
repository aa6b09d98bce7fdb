//! `extract --as`, against the real `opt` and FileCheck, and the links to LLVM's source.

use std::process::Command;

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{Ran, file_check, run, tool};

const VISIT_MUL: &str =
    "/llvm/lib/Transforms/InstCombine/InstCombineMulDivRem.cpp#:~:text=InstCombinerImpl::visitMul";

/// The comparison folds only below the first branch, and nothing else matters.
const GUARDED: &str = r#"target triple = "x86_64-unknown-linux-gnu"
@"RUN: x" = global i32 0
declare void @other(i32)
define internal noundef i32 @f(i32 noundef %n, ptr %p, i1 %flag) nounwind {
entry:
  %v = load i32, ptr %p
  br i1 %flag, label %aside, label %test
aside:
  call void @other(i32 %v)
  br label %test
test:
  %small = icmp ult i32 %n, 10
  br i1 %small, label %inside, label %exit
inside:
  store i32 %v, ptr @"RUN: x"
  %again = icmp ult i32 %n, 20
  %wide = zext i1 %again to i32
  call void @other(i32 %wide)
  br label %exit
exit:
  %r = phi i32 [ 1, %test ], [ %v, %inside ]
  ret i32 %r
}"#;

fn step_with(folder: &Folder, input: &str, caption: &str) -> u64 {
    let has_it = |step: &Value| step["summary"].as_str().unwrap().contains(caption);
    folder.json(input).into_iter().find(has_it).expect(caption)["step"].as_u64().unwrap()
}

/// Runs the test's `RUN` line as lit would, after `edit`.
fn run_line(folder: &Folder, test: &str, edit: impl Fn(&str) -> String) -> Option<Ran> {
    let programs = [tool("opt")?, file_check()?];
    let path = std::env::join_paths(programs.iter().flat_map(|it| it.parent())).unwrap();
    assert_eq!(test.matches("RUN:").count(), 1, "{test}");
    folder.write("test.ll", test);
    let line = test.lines().next()?.strip_prefix("; RUN: ").unwrap().replace("%s", "test.ll");
    let mut shell = Command::new("/bin/bash");
    shell.args(["-o", "pipefail", "-c", &edit(&line)]).env("PATH", path);
    Some(run(shell.current_dir(folder.0.path())))
}

/// The test of the step with `caption`, which passes with its pass and fails without.
fn checked_test(folder: &Folder, input: &str, caption: &str) -> Option<String> {
    let step = step_with(folder, input, caption);
    let test = folder.output(&format!("extract {input} --at {step} --as test"));
    run_line(folder, &test, str::to_owned)?.exits(0);
    let without_pass = |line: &str| {
        line.split(' ').filter(|word| !word.contains("-passes=")).collect::<Vec<_>>().join(" ")
    };
    run_line(folder, &test, without_pass)?.exits(1).says(&["CHECK"]);
    Some(test)
}

fn code(test: &str) -> Vec<&str> {
    test.lines().filter(|line| line.starts_with("  ")).map(str::trim).collect()
}

#[test]
fn a_fold_keeps_only_its_own_line_and_links_to_its_author() {
    let Some(folder) = Folder::new().on(22) else { return };
    let Some(test) = checked_test(&folder, "--sample scale", ", 8 -> shl") else { return };
    assert_eq!(code(&test), ["%mul = mul nsw i32 %a, 8", "ret i32 %mul"], "{test}");
    assert!(test.contains(&format!("/blob/llvmorg-22.1.2{VISIT_MUL}\n")), "{test}");
}

#[test]
fn a_branch_that_the_rewrite_needs_stays_in_the_test_and_in_the_pair() {
    let Some(folder) = Folder::new().on(22) else { return };
    folder.write("f.ll", GUARDED);
    let input = "f.ll -p correlated-propagation";
    let Some(test) = checked_test(&folder, input, "%again") else { return };
    assert!(test.contains("br i1 %small") && code(&test).len() <= 6, "{test}");
    for needless in ["%flag", "@other", "noundef", "target triple", "phi"] {
        assert!(!test.contains(needless), "{needless} in {test}");
    }

    let step = step_with(&folder, input, "%again");
    folder.run(&format!("extract {input} --at {step} --as pair -o pair.ll")).exits(0);
    run(Command::new(tool("opt").unwrap()).arg("-disable-output").arg(folder.path("pair.ll")))
        .exits(0);
    folder.run("check --pair pair.ll").exits(0);
    let pair = String::from_utf8(folder.read("pair.ll")).unwrap();
    let (source, target) = pair.split_once("@tgt(").unwrap();
    assert!(source.contains("%n, 20") && !target.contains("%n, 20"), "{pair}");
    folder.write("pair.ll", pair.replace("%n, 10", "%n, 30"));
    folder.run("check --pair pair.ll").exits(1);
}

#[test]
fn a_rewrite_across_functions_is_a_test_and_no_pair() {
    let Some(folder) = Folder::new().on(22) else { return };
    folder.write(
        "f.ll",
        "define internal i32 @inner(i32 %x) {\n%r = add i32 %x, 1\nret i32 %r\n}
         define i32 @idle(i32 %x) {\nret i32 %x\n}
         define i32 @outer() {\n%r = call i32 @inner(i32 7)\nret i32 %r\n}",
    );
    let Some(test) = checked_test(&folder, "f.ll -p ipsccp", "%x") else { return };
    assert!(test.contains("call i32 @inner(i32 7)") && !test.contains("@idle"), "{test}");
    let step = step_with(&folder, "f.ll -p ipsccp", "%x");
    let refused = folder.run(&format!("extract f.ll -p ipsccp --at {step} --as pair -o pair.ll"));
    refused.exits(2).says(&["callers", "--as test"]);
    assert!(!folder.path("pair.ll").exists());

    let test = checked_test(&folder, "f.ll -p function-attrs", "@idle").unwrap();
    assert!(test.contains("; CHECK: attributes #0 = {"), "{test}");
}

#[test]
fn a_loop_keeps_an_exit() {
    let Some(folder) = Folder::new().on(22) else { return };
    let Some(test) = checked_test(&folder, "--sample scale", "hoist %div") else { return };
    let has = |start| code(&test).iter().any(|line| line.starts_with(start));
    assert!(has("br i1") && has("ret") && code(&test).len() <= 6, "{test}");
}

#[test]
fn a_name_in_the_module_cannot_give_lit_an_order() {
    let Some(folder) = Folder::new().on(22) else { return };
    let ir = "@\"RUN: [[x]]\" = global i32 0\ndefine i32 @f() {
        store i32 1, ptr @\"RUN: [[x]]\"\n%v = load i32, ptr @\"RUN: [[x]]\"\nret i32 %v\n}";
    folder.write("f.ll", ir);
    let Some(test) = checked_test(&folder, "f.ll -p early-cse", "%v") else { return };
    assert!(test.contains("@\"RUN\\3A [[x]]\""), "{test}");
}

#[test]
fn the_author_is_a_link_in_the_terminal_and_in_markdown() {
    let folder = Folder::new();
    let markdown = folder.output("export f.ll -p instcombine --format md -o -");
    assert!(markdown.contains(&format!("{VISIT_MUL})")), "{markdown}");
    let mut command = folder.command("f.ll -p instcombine");
    let mut terminal = Terminal::spawn(command.env("COLORTERM", "truecolor"), 200, 40);
    terminal.shows("q quit").shows("1 rewrite").press("n").shows("by InstCombinerImpl::visitMul");
    assert!(terminal.written().contains(&format!("{VISIT_MUL}\x1b\\I\x1b]8;;")));
}

#[test]
fn the_table_of_authors_is_what_the_object_files_say() {
    let Some(headers) = crate::support::headers() else { return };
    let script = crate::support::in_crate(".ci/list-authors");
    let package = format!("22={}", headers.parent().unwrap().display());
    let listed = run(Command::new(script).arg(package)).exits(0).stdout;
    let entries = |table: &str| -> std::collections::BTreeSet<String> {
        let lines = table.lines().map(|line| line.split(' ').collect::<Vec<_>>());
        let own = lines.filter(|words| words[1].contains("22"));
        let names = |words: Vec<&str>| {
            words[3..].iter().map(|name| [words[0], words[2], name].join(" ")).collect::<Vec<_>>()
        };
        own.flat_map(names).collect()
    };
    let (theirs, ours) = (entries(&listed), entries(include_str!("../../src/release/authors.txt")));
    assert!(theirs.len() > 1000);
    assert_eq!(Vec::from_iter(theirs.symmetric_difference(&ours)), Vec::<&String>::new());
}
