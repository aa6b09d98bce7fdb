//! Filters, breakpoints and searches, through the command line and a pseudo-terminal.

use crate::support::terminal::Terminal;
use crate::support::{Ran, irstep, run};

/// `@f` inlines `@g` at a.c:20, and its check can never fail.
const MODULE: &str = r#"
declare void @_ZN4core9panicking18panic_bounds_check17h0123456789abcdefE()
define internal i32 @g(i32 %a) !dbg !4 {
  %m = mul i32 %a, 8, !dbg !6
  ret i32 %m
}
define i32 @f(i32 %x) !dbg !5 {
  %r = call i32 @g(i32 %x), !dbg !7
  %ok = icmp ule i32 %x, -1
  br i1 %ok, label %good, label %bad
bad:
  call void @_ZN4core9panicking18panic_bounds_check17h0123456789abcdefE()
  unreachable
good:
  %s = add i32 7, %r, !dbg !8
  ret i32 %s
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: LineTablesOnly)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "src/a.c", directory: "/")
!3 = !DIFile(filename: "g.h", directory: "/")
!4 = distinct !DISubprogram(name: "g", file: !3, type: !9, unit: !0, spFlags: DISPFlagDefinition)
!5 = distinct !DISubprogram(name: "f", file: !2, type: !9, unit: !0, spFlags: DISPFlagDefinition)
!6 = !DILocation(line: 3, scope: !4)
!7 = !DILocation(line: 20, scope: !5)
!8 = !DILocation(line: 21, scope: !5)
!9 = !DISubroutineType(types: !{})
"#;

fn log_module(filter: &str) -> String {
    let file = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    std::fs::write(&file, MODULE).unwrap();
    let passes = "cgscc(inline),function(instcombine<no-verify-fixpoint>,simplifycfg)";
    run(irstep().arg("log").arg(file.path()).args(["-p", passes, "--where", filter]))
        .exits(0)
        .stdout
}

fn log_scale(filter: &str) -> Ran {
    run(irstep().args(["log", "--sample", "scale", "--json", "--where", filter]))
}

fn steps(filter: &str) -> Vec<u64> {
    let entries = log_scale(filter).exits(0).json_lines();
    entries.iter().map(|entry| entry["step"].as_u64().unwrap()).collect()
}

fn debug() -> Terminal {
    let mut terminal = Terminal::spawn(irstep().args(["--sample", "scale"]), 80, 24);
    terminal.shows("q quit").press(":goto 99999\r").shows("there is no step").press("g");
    terminal.shows("step 0/");
    terminal
}

#[test]
fn filters_agree_with_the_fields_of_the_whole_log() {
    let all = run(irstep().args(["log", "--sample", "scale", "--json", "--changes"])).json_lines();
    type Holds = fn(&serde_json::Value) -> bool;
    let cases: [(&str, Holds); 5] = [
        ("pass:early-cse or pass:inline", |it| {
            it["pass"] == "EarlyCSEPass" || it["pass"] == "InlinerPass"
        }),
        ("fn:@cl* not is:noise", |it| it["function"] == "clamp" && it["noise"].is_null()),
        ("author:visitmul", |it| it["author"] == "InstCombinerImpl::visitMul"),
        ("is:inferred step:20-", |it| it["inferred"] == true && it["step"].as_u64() >= Some(20)),
        ("not kind:erase", |it| {
            it["change_list"].as_array().unwrap().iter().all(|change| change["kind"] != "erase")
        }),
    ];
    for (filter, holds) in cases {
        let expected: Vec<_> =
            all.iter().filter(|it| holds(it)).flat_map(|it| it["step"].as_u64()).collect();
        assert!(!expected.is_empty());
        assert_eq!(steps(filter), expected, "{filter}");
    }
}

#[test]
fn conditions_on_a_change_hold_of_the_same_change() {
    let folds = steps("author:visitMul");
    assert_eq!(steps("pass:instcombine fn:scale op:mul kind:erase"), folds);
    assert_eq!(steps("pass:instcombine value:%mul adds:'shl nsw i32'"), folds);
    assert_eq!(steps("pass:instcombine op:mul kind:insert"), [0; 0]);
}

#[test]
fn a_source_line_matches_through_inlined_frames() {
    for (line, is_hit) in
        [("g.h:3", true), ("a.c:20", true), ("19-20", true), ("a.c:3", false), ("21", false)]
    {
        let log = log_module(&format!("pass:instcombine op:mul line:{line}"));
        assert_eq!(log.contains("shl"), is_hit, "{line}: {log}");
    }
}

#[test]
fn finds_the_dead_by_either_name() {
    for text in ["panic_bounds_check", "'call void @core::panicking::panic_bounds_check('"] {
        let log = log_module(&format!("removes:{text}"));
        assert_eq!(log.lines().count(), 1, "{log}");
        assert!(log.contains("@f"), "{log}");
        assert_eq!(log_module(&format!("adds:{text}")), "");
    }
    assert!(log_module("removes:'mul i32 %a, 8'").contains("@g"));
}

#[test]
fn a_mistake_gets_a_caret_and_near_names() {
    let caret = "  op:mul pass:instcombin\n              ^^^^^^^^^^";
    log_scale("op:mul pass:instcombin").exits(2).says(&["did you mean `instcombine`", caret]);
    log_scale("fn:scal").exits(2).says(&["did you mean `scale`"]);
    log_scale("(op:mul").exits(2).says(&["never closed"]);
}

#[test]
fn continues_both_ways_between_breakpoints() {
    let folds = steps("author:visitMul");
    let at = |index: usize| format!("step {}/", folds[index]);
    let mut terminal = debug();
    terminal.press("c").shows("there are no breakpoints");
    terminal.press("bpa\tinstco\t op:mul\r").shows("breakpoint 1: pass:instcombine op:mul");
    terminal.press("c").shows(&at(0)).shows("hit breakpoint 1").press("c").shows(&at(1));
    terminal.press("c").shows("no breakpoint is hit after").press("C").shows(&at(0));
    terminal.press("b\r").shows("breakpoint 2: fn:scale value:%mul");
    terminal.press(":del 1\r:breakp\r").shows(" 2  fn:scale value:%mul").press(" ");
    terminal.press(":del\x1b[A\r").shows("^ there is no breakpoint 1");
    terminal.press("\x15follow cl\t\r").shows("define internal i32 @clamp");
    assert!(terminal.press(":q\r").ends().success());
}

#[test]
fn lists_and_searches() {
    let folds = steps("author:visitMul");
    let mut terminal = debug();
    terminal.press("/sdiv\r").shows("match 1 of 1").until("a marked match", |screen| {
        let cells = (0..24).flat_map(|row| (0..80).flat_map(move |at| screen.cell(row, at)));
        let marked: String = cells.filter(|it| it.inverse()).map(|it| it.contents()).collect();
        marked.contains("sdiv")
    });
    terminal.press("/shl nsw\r").shows("is not here");
    terminal
        .press("\\\r")
        .shows("`shl nsw` appears in 1 line")
        .shows(&format!("step {}/", folds[0]));
    terminal.press(";").shows("`shl nsw` vanishes from 1 line").shows("Reassociate");
    terminal.press(",").shows("appears in 1 line");
    terminal.press("rauthor:visitMul").shows("Rewrites: 2 of").press("\x1b[B\r");
    terminal.shows(&format!("step {}/", folds[1]));
    terminal.press("?").shows("j scrolls").press("jjjjjjjjjjjj").shows("k scrolls back");
}
