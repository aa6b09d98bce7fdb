//! `irstep verify`, against `opt` and against faults whose place is known.

use crate::support;
use crate::support::resemblance;
use std::path::Path;
use std::process::Command;

use crate::support::{Ran, files_in, in_crate, irstep, run, say};
use serde_json::Value;

fn findings(ran: &Ran) -> Vec<Value> {
    ran.json_lines()[0]["findings"].as_array().unwrap().clone()
}

fn line(finding: &Value) -> Option<usize> {
    finding["line"].as_u64().map(|line| line as usize)
}

fn verify(bytes: impl AsRef<[u8]>, flags: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("m.ll"), bytes).unwrap();
    run(irstep().current_dir(&folder).args(["verify", "m.ll"]).args(flags))
}

fn case(name: &str) -> String {
    std::fs::read_to_string(in_crate(&format!("tests/cases/{name}.ll"))).unwrap()
}

/// The text of the line that a finding points to.
fn located<'a>(source: &'a str, finding: &Value) -> &'a str {
    line(finding).map_or("", |line| source.lines().nth(line - 1).unwrap().trim())
}

/// How many of some things were right, and the others.
#[derive(Default)]
struct Score {
    right: usize,
    wrong: Vec<String>,
}

impl Score {
    fn add(&mut self, is_right: bool, what: String) {
        if is_right { self.right += 1 } else { self.wrong.push(what) }
    }

    fn reaches(&self, percent: usize, what: &str) -> bool {
        let all = self.right + self.wrong.len();
        say(&format!("{what}: {} of {all}", self.right));
        self.wrong.iter().for_each(|wrong| println!("{what}: not {wrong}"));
        all > 100 && self.right * 100 >= all * percent
    }
}

/// Pairs each finding with the lines that `opt` prints after the same message.
fn judge_lines(file: &Path, findings: &[Value], opt_says: &str, score: &mut Score) {
    let source = String::from_utf8_lossy(&std::fs::read(file).unwrap()).into_owned();
    let message = |finding: &Value| finding["message"].as_str().unwrap().to_owned();
    let messages: Vec<String> = findings.iter().map(message).collect();
    let opt_says = opt_says.replace("\n          to label", " to label");
    let mut rest: &[&str] = &opt_says.lines().collect::<Vec<_>>();
    for (finding, message) in findings.iter().zip(&messages) {
        let Some(at) = rest.iter().position(|line| line.trim().ends_with(message)) else {
            continue;
        };
        rest = &rest[at + 1..];
        let is_message = |line: &&str| messages.iter().any(|it| line.trim().ends_with(it));
        let printed = &rest[..rest.iter().position(is_message).unwrap_or(rest.len())];
        if let Some(is_right) = resemblance::is_right(&source, line(finding), printed) {
            let (name, ours) = (file.file_name().unwrap(), located(&source, finding));
            score.add(is_right, format!("{name:?}: {message}: {ours:?} for {printed:?}"));
        }
    }
}

#[test]
fn the_corpus_is_judged_as_opt_judges_it_and_is_located_and_explained() {
    let (Some(corpus), Some(opt)) = (support::corpus(), support::tool("opt")) else { return };
    let [mut verdicts, mut lines, mut explained] = <[Score; 3]>::default();
    let mut files = files_in(&corpus.join("verifier"));
    files.retain(|file| file.extension().is_some_and(|end| end == "ll"));
    for file in files {
        let theirs =
            run(Command::new(&opt).args(["-disable-output", "-disable-symbolication"]).arg(&file));
        let is_valid = theirs.code == Some(0) && !theirs.stderr.contains("warning: ignoring");
        let ours = run(support::irstep_22().args(["verify", "--json"]).arg(&file));
        assert!(matches!(ours.code, Some(0 | 1)) && ours.stderr.is_empty(), "{file:?}: {ours:?}");
        let findings = findings(&ours);
        let name = format!("{:?}", file.file_name().unwrap());
        verdicts.add([ours.code == Some(0), findings.is_empty()] == [is_valid; 2], name.clone());
        if findings.first().is_some_and(|first| first["code"] != "parse") {
            judge_lines(&file, &findings, &theirs.stderr, &mut lines);
            explained.add(findings.iter().any(|finding| !finding["code"].is_null()), name);
        }
    }
    let reached = [
        verdicts.reaches(100, "verdicts equal to opt's"),
        lines.reaches(95, "findings on the right line"),
        explained.reaches(80, "files with a specific explanation"),
    ];
    assert_eq!(reached, [true; 3]);
}

/// No `opt` of that release is at hand, so only the explanations are counted.
#[test]
fn the_corpus_is_explained_on_llvm_23() {
    let (Some(corpus), Some(_)) = (support::corpus(), support::library(23)) else { return };
    let [mut located, mut explained] = <[Score; 2]>::default();
    let is_module = |file: &std::path::PathBuf| file.extension().is_some_and(|end| end == "ll");
    for file in files_in(&corpus.join("verifier")).into_iter().filter(is_module) {
        let mut verify = support::irstep_on(23).unwrap();
        let findings = findings(&run(verify.args(["verify", "--json"]).arg(&file)));
        for finding in findings.iter().filter(|finding| finding["code"] != "parse") {
            let what = format!("{:?}: {}", file.file_name().unwrap(), finding["message"]);
            located.add(line(finding).is_some(), what.clone());
            explained.add(!finding["code"].is_null(), what);
        }
    }
    let located = located.reaches(97, "findings with a line on LLVM 23");
    assert!(explained.reaches(90, "findings with a specific explanation on LLVM 23") && located);
}

#[test]
fn the_judge_of_lines_refuses_a_neighbour() {
    let source =
        "define void @f() {\n  call void @g(i32 1)\n  call void @g(i32 2)\n}\ndeclare void @g(i32)";
    for (printed, right) in [("  call void @g(i32 2)", 3), ("ptr @g", 5)] {
        for line in 1..=5 {
            assert_eq!(resemblance::is_right(source, Some(line), &[printed]), Some(line == right));
        }
    }
}

/// Functions with the same text, each a chain of diamonds whose values have no names.
fn repetitive_module() -> Vec<String> {
    let mut text = String::new();
    for function in 0..3 {
        text += &format!("define i32 @f{function}(ptr %p, i1 %c) {{\n");
        for diamond in 0..4 {
            let [top, load, arm, sum, join, phi] = std::array::from_fn(|at| diamond * 6 + at);
            text += &format!(
                "{top}:\n%{load} = load i32, ptr %p, !tbaa !3\nbr i1 %c, label %{arm}, label %{join}\n\
                 {arm}:\n%{sum} = add i32 %{load}, 1\nbr label %{join}\n\
                 {join}:\n%{phi} = phi i32 [ 0, %{top} ], [ %{sum}, %{arm} ]\n\
                 store i32 %{phi}, ptr %p, !tbaa !3\n\
                 store i32 0, ptr %p, !tbaa !3\nstore i32 0, ptr %p, !tbaa !3\nbr label %{}\n",
                phi + 1
            );
        }
        text += "24:\nret i32 0\n}\n";
    }
    text += "!0 = !{!\"root\"}\n!1 = !{!\"int\", !0, i64 0}\n!2 = !{!\"pair\", !1, i64 0, !1, i64 4}\n\
             !3 = !{!2, !1, i64 4}\n!4 = !{!2, !1, i64 6}";
    text.lines().map(str::to_owned).collect()
}

#[test]
fn a_mutation_is_located_on_its_line() {
    let swap_operand = |line: &str| {
        let (phi, rest) = line.strip_prefix("store i32 %")?.split_once(',')?;
        Some(format!("store i32 %{},{rest}", phi.parse::<usize>().ok()? - 2))
    };
    let drop_phi_entry = |line: &str| Some(line.split_once("], [")?.0.to_owned() + "]");
    let bend_offset = |line: &str| Some(line.strip_suffix("!tbaa !3")?.to_owned() + "!tbaa !4");
    let valid = repetitive_module();
    verify(valid.join("\n"), &[]).exits(0);
    let mut random = fastrand::Rng::with_seed(4);
    for mutate in [swap_operand, drop_phi_entry, bend_offset] {
        let mutate: fn(&str) -> Option<String> = mutate;
        let mut mutants: Vec<(usize, String)> =
            valid.iter().enumerate().filter_map(|(at, line)| Some((at, mutate(line)?))).collect();
        random.shuffle(&mut mutants);
        for (at, mutant) in &mutants[..8] {
            let mut lines = valid.clone();
            lines[*at].clone_from(mutant);
            let found = findings(&verify(lines.join("\n"), &["--json"]).exits(1));
            assert!(!found.is_empty(), "{mutant}");
            assert!(found.iter().all(|it| line(it) == Some(at + 1)), "line {}: {found:#?}", at + 1);
        }
    }
}

#[test]
fn the_cases_get_their_answers() {
    for (name, on_line, words) in [
        ("dominance-one-arm", "%cut", &["entry -> guest -> done", "phi"][..]),
        ("tbaa-path-mismatch", "!tbaa !5", &["sample", "float"]),
        ("statepoint-bad-index", "gc.relocate", &["gc-live"]),
        ("dbg-call-no-location", "@helper(", &["@helper", "!dbg"]),
    ] {
        let source = case(name);
        let found = &findings(&verify(&source, &["--json"]).exits(1))[0];
        assert!(located(&source, found).contains(on_line), "{found:#}");
        let told = format!("{} {}", found["explanation"], found["help"]);
        assert!(!found["code"].is_null() && words.iter().all(|it| told.contains(it)), "{found:#}");
    }
}

#[test]
fn the_rewrite_that_broke_a_module_is_blamed() {
    let source = case("dbg-broken-by-pass");
    verify(&source, &[]).exits(0);
    let found = &findings(&verify(&source, &["--json", "-p", "sroa,instsimplify"]).exits(1))[0];
    assert_eq!((&found["pass"], &found["function"]), (&"SROAPass".into(), &"dispatch".into()));
    let is_direct_after = |step: u64| {
        let mut show = irstep();
        show.arg("show").arg(in_crate("tests/cases/dbg-broken-by-pass.ll"));
        let shown = run(show.args(["-p", "sroa,instsimplify", "--at", &step.to_string()]));
        shown.stdout.contains("call void @on_tick()")
    };
    let step = found["step"].as_u64().unwrap();
    assert_eq!([step - 1, step].map(is_direct_after), [false, true]);
}

#[test]
fn a_file_gives_the_same_findings_however_it_was_saved() {
    let clean = std::fs::read_to_string(in_crate("samples/invalid.ll")).unwrap();
    let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for flags in [&[][..], &["--json"]] {
        assert_eq!(verify(&saved, flags).exits(1).stdout, verify(&clean, flags).stdout);
    }
    let tabbed = verify(clean.replace("\n  ", "\n\t"), &[]).exits(1).stdout;
    let mut rows = tabbed.lines().skip_while(|row| !row.contains("ret i32 %flipped"));
    let (code, marks) = (rows.next().unwrap(), rows.next().unwrap());
    assert!((code.find("ret")..=code.find('%')).contains(&marks.find('^')), "{tabbed}");

    let padding = format!("ret i32 %flipped ; {}", "x".repeat(100_000));
    let long = verify(clean.replace("ret i32 %flipped", &padding), &[]).exits(1).stdout;
    assert!(long.contains("ret i32 %flipped") && long.lines().all(|row| row.len() < 300));
}

#[test]
fn bitcode_is_shown_as_its_printed_text() {
    let Some(assembler) = support::tool("llvm-as") else { return };
    let sample = in_crate("samples/invalid.ll");
    let mut command = Command::new(assembler);
    let bitcode = command.args(["-disable-verify", "-o", "-"]).arg(sample).output().unwrap().stdout;
    let report = verify(bitcode, &[]).exits(1).stdout;
    assert!(report.contains("m.ll (as text)") && report.contains("ret i32 %flipped"), "{report}");
}

#[test]
fn a_fatal_error_while_reading_is_a_finding() {
    let source = "declare <2 x i8> @llvm.masked.load.v2i8.p0(ptr, i32, <2 x i1>, <2 x i8>)
        define void @f(ptr %p, <2 x i1> %m) {
          call <2 x i8> @llvm.masked.load.v2i8.p0(ptr %p, i32 3, <2 x i1> %m, <2 x i8> poison)
          ret void
        }";
    let report = verify(source, &[]).exits(1).stdout;
    assert!(report.contains("Invalid alignment") && report.contains("old intrinsic"), "{report}");
}

#[test]
fn a_message_that_names_no_place_is_traced_by_its_words() {
    for (source, expected) in [
        ("!llvm.ident = !{!0}\n!0 = !{!{!\"nested\"}}", "!0 ="),
        ("!n = !{!0}\n!0 = !DICompositeType(tag: DW_TAG_structure_type, rank: 2)", "!0 ="),
        ("@a = global i8 0\n@llvm.used = appending global [2 x ptr] [ptr @a, ptr null]", "@llvm"),
        ("declare void @a()\ndeclare ptr @b() allockind(\"aligned\")", "declare ptr @b"),
    ] {
        let found = &findings(&verify(source, &["--json"]).exits(1))[0];
        assert!(located(source, found).starts_with(expected), "{found:#}");
    }
}

/// Each declaration is wrong, and becomes valid with the type that its fix names.
#[test]
fn signatures_come_from_each_release_of_llvm() {
    let cases = [
        ("i64 @llvm.ctpop.i32(i32)", "i32 (i32)"),
        ("double @llvm.ldexp.f64.i32(double, double)", "double (double, i32)"),
        ("i32 @llvm.sqrt.i32(i32)", "double (double)"),
        ("i8 @llvm.sadd.with.overflow.i8(i8, i8)", "{ i8, i1 } (i8, i8)"),
        ("i64 @llvm.vector.reduce.add.v4i32(<4 x i32>)", "i32 (<4 x i32>)"),
        (
            "<4 x i8> @llvm.vector.interleave2.v4i8(<4 x i8>, <2 x i8>)",
            "<4 x i8> (<2 x i8>, <2 x i8>)",
        ),
        (
            "<2 x i8> @llvm.vp.gather.v2i8.v2p1(ptr addrspace(1), i1, i32)",
            "<2 x i8> (<2 x ptr addrspace(1)>, <2 x i1>, i32)",
        ),
        (
            "<8 x i8> @llvm.aarch64.neon.addhn.v8i8(<8 x i8>, <8 x i8>)",
            "<8 x i8> (<8 x i16>, <8 x i16>)",
        ),
        ("float @llvm.x86.sse.max.ps(float)", "<4 x float> (<4 x float>, <4 x float>)"),
        ("void @llvm.experimental.stackmap(i64, i32)", "void (i64, i32, ...)"),
    ];
    let module = |headers: Vec<String>| {
        let each = headers.iter().enumerate().map(|(at, header)| {
            let (result, rest) = header.split_once(" @").unwrap();
            let (name, types) = rest.strip_suffix(')').unwrap().split_once('(').unwrap();
            let arguments: Vec<_> = types
                .split(", ")
                .filter(|ty| *ty != "...")
                .map(|ty| format!("{ty} zeroinitializer"))
                .collect();
            let call = format!("call {result} ({types}) @{name}({})", arguments.join(", "));
            format!("declare {header}\ndefine void @f{at}() {{\n  {call}\n  ret void\n}}\n")
        });
        each.collect::<String>()
    };
    let repaired = cases.map(|(header, ty)| {
        let (result, types) = ty.split_once(" (").unwrap();
        format!("{result} @{}({types}", header.split(['@', '(']).nth(1).unwrap())
    });
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("bad.ll"), module(cases.map(|it| it.0.to_owned()).into()))
        .unwrap();
    std::fs::write(folder.path().join("good.ll"), module(repaired.into())).unwrap();
    for release in (19..=23).filter(|&release| support::library(release).is_some()) {
        let verify = |file| {
            run(support::irstep_on(release)
                .unwrap()
                .current_dir(&folder)
                .args(["verify", "--json", file]))
        };
        let found = findings(&verify("bad.ll").exits(1));
        for (header, ty) in cases {
            let helps = |it: &Value| it["help"].as_str().unwrap().ends_with(&format!("`{ty}`"));
            assert!(found.iter().any(helps), "{header} on {release}: {found:#?}");
        }
        verify("good.ll").exits(0);
    }
}
