//! `irstep run`, and the slides that show a run.

use serde_json::{Value, json};

use crate::support::folder::Folder;
use crate::support::{Ran, irstep, run};

const SUM: &str = r#"
define i32 @sum(ptr %p, i32 %n) !dbg !3 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %s = phi i32 [ 0, %entry ], [ %total, %loop ]
  %at = getelementptr i32, ptr %p, i32 %i
  %x = load i32, ptr %at
  %total = add nsw i32 %s, %x, !dbg !4
  %next = add i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %total
}
define i32 @half(i32 %x) {
  %r = call i32 @divide(i32 %x, i32 2, i1 true)
  ret i32 %r
}
define i32 @divide(i32 %x, i32 %y, i1 %unused) {
  %r = sdiv i32 %x, %y
  ret i32 %r
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "sum.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "sum", file: !1, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 4, column: 7, scope: !3)
!5 = !DISubroutineType(types: !{})
"#;

fn run_sum(flags: &[&str], arguments: &[&str]) -> Ran {
    let folder = Folder::new();
    folder.write("sum.ll", SUM);
    let mut command = irstep();
    command.arg("run").arg(folder.path("sum.ll")).args(["-p", "dce"]).args(flags);
    run(command.arg("--").args(arguments))
}

fn report(arguments: &[&str], code: i32) -> Value {
    serde_json::from_str(&run_sum(&["--json"], arguments).exits(code).stdout).unwrap()
}

#[test]
fn a_loop_is_folded_and_its_values_are_listed() {
    let out = run_sum(&[], &["&i32 [1, 20, 300]", "3"]).exits(0).stdout;
    for part in [
        "×3 ┃ loop:",
        "321 ┃   %total = add nsw i32 %s, %x  ; 1, 21, 321",
        "path: entry → loop ×3 → done",
    ] {
        assert!(out.contains(part), "{out}");
    }
    let report = report(&["&i32 [1, 20, 300]", "3"], 0);
    assert_eq!([&report["end"], &report["result"]], ["returned", "321"]);
    let lines = report["lines"].as_array().unwrap();
    let total = lines.iter().find(|line| line["name"] == "%total").unwrap();
    assert_eq!((&total["times"], &total["first"]), (&json!(3), &json!(["1", "21", "321"])));
}

#[test]
fn poison_and_undefined_behaviour_have_their_cause_and_line() {
    let overflow = report(&["&i32 [0x7fffffff, 1]", "2"], 0);
    assert_eq!([&overflow["result"], &overflow["poison"]["source"]], ["poison", "sum.c:4:7"]);
    assert!(overflow["poison"]["cause"].as_str().unwrap().contains("nsw"));
    let overrun = report(&["&i32 [1, 2]", "3"], 0);
    assert_eq!(overrun["end"], "undefined");
    assert!(overrun["undefined"]["instruction"].as_str().unwrap().starts_with("%x = load"));
    assert!(run_sum(&[], &["1", "0", "false"]).exits(0).stdout.contains("✗ UB ┃   %r = sdiv"));
}

#[test]
fn a_callee_is_run_and_a_long_run_is_stopped() {
    assert_eq!(report(&["-8"], 0)["result"], "-4");
    assert_eq!(report(&["&", "100", "limit=50"], 1)["end"], "limit");
}

#[test]
fn a_mistake_names_its_cause() {
    for (flags, arguments, cause) in [
        (&[][..], &[][..], "3 functions could be meant"),
        (&["--function", "sum"], &["null"], "takes 2 arguments (ptr %p, i32 %n), and got 1"),
        (&[], &["5000000000"], "-2147483648 to 4294967295"),
        (&["--at", "9"], &["1"], "there is no step 9"),
    ] {
        let said = run_sum(flags, arguments).exits(2).stderr;
        assert!(said.contains(cause), "{said}");
    }
}

#[test]
fn a_tour_shows_values_and_verdicts_in_every_export_with_no_solver() {
    let folder = Folder::new();
    for (file, parts) in [
        ("a.md", ["wrong: ", "returns poison", "1029 ┃"]),
        ("a.html", ["wrong: ", "returns poison", "; 5 → poison"]),
        ("a.cast", ["wrong: ", "returns poison", "1029"]),
    ] {
        let export = |path: &str| {
            let mut command = irstep();
            command.args(["export", "--tour", "miscompile", "-o"]).arg(folder.path(file));
            run(command.env("PATH", path)).exits(0);
            std::fs::read_to_string(folder.path(file)).unwrap()
        };
        let text = export("");
        parts.iter().for_each(|part| assert!(text.contains(part), "{file} lacks {part}"));
        if let Some(solver) = crate::support::solver() {
            assert!(export(solver.parent().unwrap().to_str().unwrap()) == text, "{file}");
        }
    }
}

#[test]
fn a_stop_whose_arguments_do_not_fit_is_not_found() {
    let folder = Folder::new();
    folder.write(
        "t.toml",
        "format = 1\nsample = 'miscompile'\n[[stop]]\nwhere = 'verdict:wrong'\nrun = '1 2'\n",
    );
    let said = folder.run("tour t.toml --check").exits(1).stderr;
    assert!(said.contains("t.toml:3: stop 1: in `run`: the function takes 1 argument"), "{said}");
}
