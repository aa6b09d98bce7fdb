//! Applies the fixes of `irstep verify`, and runs what comes of them.

use std::process::Command;

use serde_json::Value;

use crate::support::{self, run};

/// The first finding of each cause.
fn causes(release: u32, source: &str) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("m.ll"), source).unwrap();
    let mut irstep = support::irstep_on(release).unwrap();
    let ran = run(irstep.current_dir(&folder).args(["verify", "--json", "m.ll"]));
    let all = ran.json_lines()[0]["findings"].as_array().unwrap().clone();
    all.into_iter().enumerate().filter(|(at, it)| it["cause"] == *at).map(|(_, it)| it).collect()
}

pub fn edited(source: &str, finding: &Value) -> String {
    let offset = |place: &Value| {
        let [line, column] = [0, 1].map(|at| place[at].as_u64().unwrap() as usize - 1);
        source.split_inclusive('\n').take(line).map(str::len).sum::<usize>() + column
    };
    let edits = finding["edits"].as_array().unwrap_or_else(|| panic!("no edits: {finding:#}"));
    let mut text = source.to_owned();
    for edit in edits.iter().rev() {
        let range = offset(&edit["start"])..offset(&edit["end"]);
        text.replace_range(range, edit["text"].as_str().unwrap());
    }
    text
}

/// Applies the first fix, which must take away its own finding and add none.
fn fixed_once(release: u32, source: &str) -> String {
    let before = causes(release, source);
    let text = edited(source, before.first().unwrap_or_else(|| panic!("valid:\n{source}")));
    let codes = |all: &[Value]| all.iter().map(|it| it["code"].clone()).collect::<Vec<_>>();
    let after = causes(release, &text);
    assert_eq!(codes(&after), codes(&before[1..]), "{text}\n{after:#?}");
    text
}

/// Runs `call`, which gives an `i32`.
fn assert_returns(source: &str, call: &str, expected: i32) {
    let Some(lli) = support::tool("lli") else { return };
    let folder = tempfile::tempdir().unwrap();
    let main = format!("define i32 @main() {{\n  %r = call i32 {call}\n  ret i32 %r\n}}");
    std::fs::write(folder.path().join("m.ll"), format!("{source}\n{main}")).unwrap();
    let ran = run(Command::new(lli).arg(folder.path().join("m.ll")));
    assert_eq!((ran.code, ran.stderr.as_str()), (Some(expected), ""), "{call} in:\n{source}");
}

fn releases() -> impl Iterator<Item = u32> {
    [22, 23].into_iter().filter(|&release| support::library(release).is_some())
}

fn for_case(name: &str, check: impl Fn(u32, &str, &[Value])) {
    let Some(corpus) = support::corpus() else { return };
    let path = corpus.join(format!("../cases/front-ends/{name}.ll"));
    let Some(path) = support::require(path, "put the cases beside the corpus") else { return };
    let source = std::fs::read_to_string(path).unwrap();
    releases().for_each(|release| check(release, &source, &causes(release, &source)));
}

fn line_of<'a>(source: &'a str, finding: &Value) -> &'a str {
    source.lines().nth(finding["line"].as_u64().unwrap() as usize - 1).unwrap().trim()
}

fn help(finding: &Value) -> &str {
    finding["help"].as_str().unwrap()
}

#[test]
fn an_alloca_in_a_branch_moves_to_the_entry() {
    for_case("alloca-in-a-branch", |release, source, found| {
        assert!(found.len() == 1 && help(&found[0]).contains("entry block"), "{found:#?}");
        assert_returns(&fixed_once(release, source), "@letscope(i32 0)", 2);
    });
}

#[test]
fn a_branch_after_a_return_is_the_fault_and_not_its_phi() {
    for_case("branch-after-return", |release, source, found| {
        let [only] = found else { panic!("{found:#?}") };
        assert_eq!(line_of(source, only), "br label %\"merge\"");
        assert!(only["block"] == "entry" && !only.to_string().contains("%0"), "{only:#}");
        assert_returns(&fixed_once(release, source), "@dbl(i32 0)", 1);
    });
}

#[test]
fn an_empty_last_block_is_blamed_itself() {
    for_case("empty-last-block", |release, source, found| {
        assert_eq!(found[0]["block"], "entry.endif");
        assert_eq!(line_of(source, &found[0]), "entry.endif:");
        assert_returns(&fixed_once(release, source), "@emptymerge(i32 0)", 2);
    });
}

#[test]
fn a_personality_is_added_and_declared() {
    for_case("no-personality", |release, source, found| {
        assert!(help(&found[0]).contains("declare i32 @__gxx_personality_v0(...)"), "{found:#?}");
        // The case has a second mistake: its handler returns the result of the call that threw.
        let (head, tail) = source.rsplit_once("ret i32 %\"r\"").unwrap();
        let tail =
            tail.replace("declare i32 @\"may_throw\"()", "define i32 @may_throw() { ret i32 7 }");
        assert_eq!(causes(release, &fixed_once(release, source)).len(), 1);
        assert_returns(&fixed_once(release, &format!("{head}ret i32 0{tail}")), "@tryit(i32 0)", 7);
    });
}

#[test]
fn a_shared_location_is_left_to_its_own_function() {
    for_case("shared-location", |release, source, found| {
        assert!(
            found.len() == 2 && found.iter().all(|it| help(it).contains("scope: !7")),
            "{found:#?}"
        );
        let fixed = fixed_once(release, &fixed_once(release, source));
        assert!(fixed.contains("!6 = !DILocation(line: 2, scope: !5)"), "{fixed}");
        assert_returns(&fixed, "@b(i32 9)", 9);
    });
}

#[test]
fn a_stale_label_in_a_phi_is_one_finding() {
    for_case("stale-phi-label", |release, source, found| {
        let [only] = found else { panic!("{found:#?}") };
        assert_eq!(help(only), "name `%inner.merge` in place of `%then`");
        assert!(!only.to_string().contains("the path"), "{only:#}");
        assert_returns(&fixed_once(release, source), "@stalephi(i32 10)", 1);
    });
}

const IF: &str = "%c = icmp sgt i32 %x, 0\nbr i1 %c, label %then, label %else";
const LOOP: &str = "br label %cond\ncond:\n%i = phi i32 [ 0, %entry ]";
const WHILE: &str =
    "%c = icmp slt i32 %i, %x\nbr i1 %c, label %body, label %end\nbody:\n%next = add i32 %i, 1";

/// Each body of `@f(i32 %x)` has one mistake. With it go an argument and what the author expects.
#[test]
fn a_fix_gives_the_result_that_the_author_meant() {
    let arms = "then:\n%a = add i32 %x, 1\nbr label %join\nelse:\n%b = sub i32 9, %x\nbr label %join\njoin:";
    let mistakes = [
        (format!("{LOOP}, [ %next, %body ]\n%n = phi i32 [ 1, %entry ], [ %i, %body ]\n{WHILE}\nbr label %step\nstep:\nbr label %cond\nend:\nret i32 %n"), 6, 5),
        (format!("{LOOP}, [ %next, %body ]\n{WHILE}\nbr label %end\nend:\n%r = phi i32 [ %i, %cond ]\nret i32 %r"), 6, 6),
        (format!("{IF}\n{arms}\nret i32 %a"), -1, 10),
        (format!("{IF}\n{arms}\n%p = phi i32 [ %a, %else ], [ %b, %then ]\nret i32 %p"), 4, 5),
        (format!("{IF}\n{arms}\n%p = phi i32 [ %a, %then ]\nret i32 %p"), -2, 11),
        (format!("{IF}\n{arms}\n%p = phi i32 [ %a, %then ], [ %c, %else ]\nret i32 %p"), 0, 0),
        (format!("{IF}\n{arms}\n%0 = add i32 %x, 2\n%1 = phi i32 [ %a, %then ], [ %b, %else ]\nret i32 %1"), 4, 5),
        (format!("{LOOP}, [ %next, %body ]\n{WHILE}\nbr label %cond\nend:\nret i32 %next"), 6, 6),
        (format!("{LOOP}\n{WHILE}\nbr label %cond\nend:\nret i32 %i"), 6, 6),
        (format!("{LOOP}, [ %next, %body ]\n{WHILE}\nend:\nret i32 %i"), 6, 6),
        (format!("%s = alloca i32\n{IF}\nthen:\nstore i32 1, ptr %s\nelse:\nstore i32 2, ptr %s\nbr label %join\njoin:\n%v = load i32, ptr %s\nret i32 %v"), 1, 1),
        (format!("%0 = alloca [2 x i32]\n{IF}\nthen:\n%1 = add i32 %x, 1\n%2 = getelementptr i32, ptr %0, i32 1\nret i32 %1\nelse:\nstore i32 8, ptr %2\n%3 = load i32, ptr %2\nret i32 %3"), 0, 8),
        (format!("{IF}\nthen:\nret i32 3\nbr label %join\nelse:\nbr label %join\njoin:\n%p = phi i32 [ 3, %then ], [ 4, %else ]\nret i32 %p"), 1, 3),
        (format!("{IF}\nthen:\nret i32 3\nelse:\nbr label %join\njoin:\n%p = phi i32 [ 3, %then ], [ 4, %else ]\nret i32 %p"), 0, 4),
        ("br label %body\n%s = alloca i32\nbody:\nstore i32 %x, ptr %s\n%v = load i32, ptr %s\nret i32 %v".into(), 5, 5),
        ("%s = alloca i32\n%c = icmp eq i32 %x, 0\nbr i1 %c, label %entry, label %end\nend:\nret i32 %x".into(), 5, 5),
        ("%c = icmp sgt i32 %x, 0\nret i1 %c".into(), 5, 1),
        ("%s = alloca i32\nstore i32 %x, ptr %s\nret ptr %s".into(), 5, 5),
        ("ret i64 12".into(), 0, 12),
        ("%n = trunc i32 %x to i8\n%r = sdiv i32 %n, -2\nret i32 %r".into(), -6, 3),
        ("br i32 %x, label %then, label %else\nthen:\nret i32 1\nelse:\nret i32 0".into(), 2, 1),
        ("%s = alloca i1\nstore i1 false, ptr %s\nbr ptr %s, label %then, label %else\nthen:\nret i32 1\nelse:\nret i32 0".into(), 2, 0),
        ("%r = invoke i32 @abs(i32 %x) to label %ok unwind label %caught\nok:\nret i32 %r\ncaught:\nret i32 0".into(), -4, 4),
    ];
    for (body, argument, expected) in mistakes {
        let source =
            format!("declare i32 @abs(i32)\ndefine i32 @f(i32 %x) {{\nentry:\n{body}\n}}\n");
        let mut fixed: Vec<String> =
            releases().map(|release| fixed_once(release, &source)).collect();
        fixed.dedup();
        fixed
            .iter()
            .for_each(|text| assert_returns(text, &format!("@f(i32 {argument})"), expected));
    }
}

#[test]
fn a_pass_is_told_to_leave_a_deoptimizing_block_alone() {
    // LLVM 23 no longer has the pass.
    let case = support::shared_case("front-ends/pass-breaks-deoptimize.ll");
    let (Some(case), Some(mut irstep)) = (case, support::irstep_on(22)) else { return };
    let ran = run(irstep.args(["verify", "-p", "mergereturn"]).arg(case)).exits(1);
    let said = ran.stdout + &ran.stderr;
    for words in
        ["UnifyFunctionExitNodesPass must leave the rest of `%bail` alone", "step 1 left it so"]
    {
        assert!(said.contains(words), "{said}");
    }
}
