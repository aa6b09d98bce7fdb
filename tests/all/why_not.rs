//! Why a compare, a check or a load survives, through `irstep why --not` and in a pseudo-terminal.

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{irstep, run, solver};

fn survivors() -> Folder {
    Folder::with_case("survivors.ll")
}

fn ask(folder: &Folder, function: &str, value: &str) -> Value {
    let words = format!("why f.ll -O2 --function {function} --value %{value} --not --json");
    folder.run(&words).exits(0).json_lines().remove(0)
}

fn kinds(answer: &Value) -> Vec<&str> {
    answer["blockers"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_second_use_blocks_a_fold() {
    let folder = Folder::with_case("blocked-by-a-second-use.ll");
    let Some(folder) = folder.on(22) else { return };
    let text = folder.output("why f.ll -p instcombine --value %any --not");
    let blocked = "Blocked: it could be `icmp sgt %bytes, 4095`, but for a second use of `%pages`";
    for piece in [blocked, "@release(%pages)", "by experiment", "foldICmp"] {
        assert!(text.contains(piece), "{text}");
    }
    // Once the call has `%bytes`, the fold happens, and nothing is left to blame.
    let case = String::from_utf8(folder.read("f.ll")).unwrap();
    folder.write("f.ll", case.replace("@release(i64 %pages)", "@release(i64 %bytes)"));
    let text = folder.output("why f.ll -p instcombine --value %any --not");
    assert!(text.contains("icmp sgt %bytes, 4095` in") && text.contains("Needed:"), "{text}");
}

#[test]
fn the_inputs_of_a_needed_check_go_both_ways() {
    let folder = survivors();
    // The block that a failed check leads to stands for the check.
    let answer = ask(&folder, "needed", "bad");
    assert_eq!((&answer["verdict"], &answer["value"]), (&"needed".into(), &"%ok".into()));
    let value_on = |input: &Value| {
        let words = input["arguments"].as_array().unwrap().iter().map(|it| it.as_str().unwrap());
        let mut command = folder.command("run f.ll -O2 --function needed --json --");
        let report = run(command.args(words)).exits(0).json_lines().remove(0);
        report["lines"][0]["value"].as_str().unwrap().to_owned()
    };
    let values: Vec<String> = answer["inputs"].as_array().unwrap().iter().map(value_on).collect();
    assert_eq!(values, ["false", "true"]);
}

#[test]
fn a_missed_fold_comes_with_a_small_pair_that_check_proves() {
    let Some(solver) = solver() else { return };
    let folder = survivors();
    let path = std::env::var_os("PATH").unwrap();
    let folders = solver.parent().map(Into::into).into_iter().chain(std::env::split_paths(&path));
    let path = std::env::join_paths(folders).unwrap();
    let output = |words: &str| run(folder.command(words).env("PATH", &path)).exits(0);
    let answer = &output("why f.ll -O2 --function missed --value %ok --not --json").json_lines()[0];
    assert_eq!(
        (&answer["verdict"], &answer["proof"]["is_missed_in_pair"]),
        (&"redundant".into(), &true.into())
    );
    let pair = answer["proof"]["pair"].as_str().unwrap();
    assert!(!pair.contains("unrelated") && !pair.contains("opaque"), "{pair}");
    folder.write("pair.ll", pair);
    assert!(output("check --pair pair.ll").stdout.starts_with("proved"));
}

#[test]
fn each_kind_of_blocker_is_found() {
    let folder = survivors();
    let flag = ask(&folder, "wraps", "ok");
    assert_eq!((kinds(&flag), &flag["blockers"][0]["becomes"]), (vec!["flag"], &"true".into()));
    assert_eq!(kinds(&ask(&folder, "called", "again")), ["call", "noalias"]);
    let aliased = ask(&folder, "aliased", "again");
    assert_eq!(kinds(&aliased), ["noalias", "noalias", "store"]);
    assert_eq!(aliased["inputs"][0]["arguments"][0], aliased["inputs"][0]["arguments"][1]);
    let invariant = ask(&folder, "invariant", "factor");
    assert_eq!(invariant["blockers"][0]["effect"], "hoisted");
    assert!(invariant["remarks"].to_string().contains("loop may invalidate"), "{invariant}");
    let bounds = ask(&folder, "two_bounds", "bad");
    assert!(bounds["summary"].to_string().contains("%n <= %len"), "{bounds}");
}

#[test]
fn a_change_gets_no_credit_for_what_it_did_not_do() {
    let folder = survivors();
    let filled = ask(&folder, "filled", "ok");
    assert!(kinds(&filled).is_empty() && filled["experiments"].as_u64() > Some(0), "{filled}");
    // The second pass makes the fold possible, so every copy folds, changed or not.
    let text = "define i1 @f(ptr %p, i32 %x) {\n  %slot = alloca i32\n  store i32 %x, ptr %slot\n  \
        br label %on\non:\n  store i32 0, ptr %p\n  %v = load i32, ptr %slot\n  \
        %next = add nsw i32 %v, 1\n  %ok = icmp sgt i32 %next, %x\n  ret i1 %ok\n}\n";
    folder.write("order.ll", text);
    let words = "why order.ll -p instsimplify,sroa --value %ok --not --json";
    let order = &folder.run(words).exits(0).json_lines()[0];
    assert!(kinds(order) == ["order"] && order["experiments"].as_u64() > Some(0), "{order}");
}

#[test]
fn what_cannot_be_answered_says_so() {
    let folder = survivors();
    assert_eq!(ask(&folder, "folded", "ok")["verdict"], "gone");
    let unknown = ask(&folder, "unmodelled", "ok");
    assert!(
        unknown["verdict"] == "unknown" && unknown["open"].to_string().contains("not modelled")
    );
    folder.run("why f.ll --function needed --value %at --not").exits(2).says(&["not a compare"]);
    folder.run("why f.ll --value %again --not").exits(2).says(&["--function", "aliased"]);
    folder.run("why f.ll --not").exits(2);
}

#[test]
fn the_key_answers_in_a_window_and_runs_the_input() {
    let words = "tests/cases/blocked-by-a-second-use.ll -p no-op-function,instsimplify";
    let mut terminal = Terminal::spawn(irstep().args(words.split(' ')), 120, 40);
    terminal.shows("br i1 %any").press("/br i1\rN").shows("Why is this still here?");
    terminal.shows("`%any = icmp sgt %pages, 0` in @trim").shows("if it were always true");
    terminal.press("\r").shows("@trim(0)");
}
