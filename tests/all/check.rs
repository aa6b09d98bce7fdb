//! `irstep check`, and `irstep bisect` with no command.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::{self, Ran, in_crate, irstep, irstep_22, irstep_on, run};

/// What `PATH` is with no solver, and with one.
fn paths() -> Vec<PathBuf> {
    let solvers = support::solver().map(|z3| z3.parent().unwrap().to_owned());
    [in_crate("tests/cases")].into_iter().chain(solvers).collect()
}

fn wrong_steps(check: &mut Command, path: &Path) -> Vec<Value> {
    let ran = run(check.arg("--json").env("PATH", path));
    let steps = ran.json_lines();
    assert!(steps.iter().map(|step| step["step"].as_u64().unwrap()).eq(1..=steps.len() as u64));
    let wrong: Vec<_> = steps.into_iter().filter(|step| step["verdict"] == "wrong").collect();
    ran.exits(i32::from(!wrong.is_empty()));
    wrong
}

fn planted(command: &str, fault: &str) -> Option<Command> {
    let (plugin, mut irstep) = (support::plugin_named("planted")?, irstep_22());
    irstep.arg(command).arg(in_crate("tests/plugin/planted.ll"));
    irstep.args(["-p", &format!("plant-{fault}"), "--load-pass-plugin"]).arg(plugin);
    Some(irstep)
}

#[test]
fn a_planted_fault_is_found_at_its_step_with_and_without_a_solver() {
    for (fault, caption, reason) in [
        ("flag", "%gap", "`nsw`"),
        ("operands", "%gap", "another value"),
        ("predicate", "%below", "another value"),
        ("store", "store", "memory"),
        ("hoist", "%share", "undefined behaviour"),
    ] {
        let Some(mut log) = planted("log", fault) else { return };
        let steps = run(log.arg("--json")).exits(0).json_lines();
        let guilty = steps.iter().find(|step| step["summary"].as_str().unwrap().contains(caption));
        for path in paths() {
            let wrong = wrong_steps(&mut planted("check", fault).unwrap(), &path);
            assert_eq!(
                Vec::from_iter(wrong.iter().map(|it| &it["step"])),
                [&guilty.unwrap()["step"]]
            );
            assert!(wrong[0]["reason"].as_str().unwrap().contains(reason), "{}", wrong[0]);
            assert_ne!(wrong[0]["before"], wrong[0]["after"]);
        }
    }
}

#[test]
fn a_flag_that_the_run_drops_again_is_no_fault() {
    for path in paths() {
        let Some(mut check) = planted("check", "passing-flag") else { return };
        assert!(wrong_steps(&mut check, &path).is_empty());
    }
}

#[test]
fn real_miscompiles_are_found_in_the_releases_that_have_them() {
    for (case, pass, release, is_broken) in [
        ("stale-range.ll", "instcombine", 22, true),
        ("range-not-intersected.ll", "gvn", 19, true),
        ("range-not-intersected.ll", "gvn", 20, false),
    ] {
        for path in paths() {
            let Some(mut check) = irstep_on(release) else { return };
            check.arg("check").arg(in_crate("tests/cases").join(case)).args(["-p", pass]);
            let wrong = wrong_steps(&mut check, &path);
            assert_eq!(wrong.len(), usize::from(is_broken), "{case} on {release}");
            for step in wrong {
                assert!(step["fault"].as_str().unwrap().starts_with("range("), "{step}");
                assert_eq!(step["after"], "returns poison");
            }
        }
    }
}

#[test]
fn the_suggested_command_repeats_the_fault() {
    for (fault, result) in [("flag", "poison"), ("hoist", "undefined behaviour")] {
        let Some(mut check) = planted("check", fault) else { return };
        let report = run(&mut check).exits(1).stdout;
        let command = report.lines().find(|line| line.contains("irstep run")).unwrap();
        let again = run(irstep_22().args(&shlex::split(command).unwrap()[1..])).stdout;
        assert!(again.contains(result), "{command}\n{again}");
    }
}

#[test]
fn bisect_with_no_command_asks_the_judge() {
    let Some(mut bisect) = planted("bisect", "hoist") else { return };
    let answer = &run(bisect.arg("--json")).exits(0).json_lines()[0];
    assert_eq!((&answer["function"], &answer["inputs"][1]), (&"divide".into(), &"77".into()));
    Folder::new().run("bisect f.ll -p instcombine").exits(1).says(&["no wrong rewrite"]);
}

#[test]
fn a_saved_trace_needs_no_llvm_and_filters_choose_its_steps() {
    let folder = Folder::new();
    folder.output("record --sample scale -o t.irtrace");
    let options = "--function scale --where pass:instcombine --json";
    let numbers =
        |ran: Ran| Vec::from_iter(ran.exits(0).json_lines().iter().map(|it| it["step"].clone()));
    let mut check = folder.command(&format!("check t.irtrace {options}"));
    let checked = run(check.env("IRSTEP_LLVM", "/no/library").env("PATH", &paths()[0]));
    let (checked, logged) =
        (numbers(checked), numbers(folder.run(&format!("log t.irtrace {options}"))));
    assert!(checked.len() > 2 && checked == logged);
    run(folder.command("check t.irtrace").env("PATH", &paths()[0])).exits(0).says(&["z3"]);
}

#[test]
fn lines_that_no_run_reaches_are_not_called_tested() {
    let folder = Folder::new();
    let body = "%o = or i32 %a, %b\n %n = and i32 %a, %b\n %r = add i32 %o, %n\n ret i32 %r";
    folder.write(
        "f.ll",
        format!(
            "define i32 @reached(i32 %a, i32 %b) {{\n {body} }}
         define i32 @hidden(i32 %a, i32 %b) {{
           %square = mul i32 %a, %a
           %never = icmp eq i32 %square, 12345681
           br i1 %never, label %in, label %out
         in:
           {body}
         out:
           ret i32 0
         }}"
        ),
    );
    let mut check = folder.command("check f.ll -p instcombine --json");
    let steps = run(check.env("PATH", &paths()[0])).exits(0).json_lines();
    let verdicts: Vec<_> = steps.iter().map(|step| step["verdict"].as_str().unwrap()).collect();
    assert_eq!(verdicts, ["tested", "skipped"]);
}

#[test]
fn the_samples_raise_no_false_alarm() {
    let Some(library) = support::library(23) else { return };
    for name in ["scale", "sroa", "tbaa", "exceptions"] {
        let mut check = irstep();
        check.args(["check", "--sample", name]).env("IRSTEP_LLVM", &library);
        assert_eq!(wrong_steps(&mut check, &paths()[0]), [] as [Value; 0], "{name}");
    }
}

#[test]
fn recursion_may_become_a_loop_and_an_inlined_function_may_be_gutted() {
    let folder = Folder::new();
    folder.write(
        "f.ll",
        "declare void @visit(i32)
         define internal void @step(i32 %n) {
           call void @visit(i32 %n)
           ret void
         }
         define void @walk(i32 %n) {
           %is.done = icmp eq i32 %n, 0
           br i1 %is.done, label %done, label %more
         more:
           call void @step(i32 %n)
           %next = lshr i32 %n, 1
           call void @walk(i32 %next)
           ret void
         done:
           ret void
         }",
    );
    let mut check = folder.command("check f.ll -p cgscc(inline),function(tailcallelim)");
    assert!(wrong_steps(&mut check, &paths()[0]).is_empty());
}

#[test]
fn a_part_of_the_corpus_raises_no_false_alarm() {
    let Some(corpus) = support::corpus() else { return };
    for (pass, every) in [("instcombine", 12), ("sroa", 20)] {
        let files = support::files_in(&corpus.join(pass));
        let is_small = |file: &&PathBuf| file.metadata().unwrap().len() < 12_000;
        for file in files.iter().filter(is_small).step_by(every) {
            let mut check = irstep();
            check.arg("check").arg(file).args(["--json", "-p", pass]);
            let steps = run(check.env("PATH", &paths()[0])).json_lines();
            let wrong = steps.iter().find(|step| step["verdict"] == "wrong");
            assert_eq!(wrong, None, "{}", file.display());
        }
    }
}

const PAIR: &str = "define i8 @src(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}\n\
                    define i8 @tgt(i8 %x) {\n  %r = shl i8 %x, 1\n  ret i8 %r\n}\n";

fn pair(text: impl AsRef<[u8]>, path: &Path) -> Ran {
    let folder = Folder::new();
    folder.write("p.ll", text);
    let mut check = folder.command("check --pair p.ll --json");
    run(check.env("PATH", path).env("IRSTEP_LLVM", "/no/library"))
}

#[test]
fn a_pair_gets_one_verdict() {
    let windows = format!("\u{feff}{}", PAIR.replace('\n', "\r\n"));
    for (path, verdict) in paths().iter().zip(["tested", "proved"]) {
        let right = &pair(&windows, path).exits(0).json_lines()[0];
        assert!(right["verdict"] == verdict || right["verdict"] == "proved", "{right}");
        let wrong = pair(PAIR.replace("shl", "shl nsw"), path).exits(1).json_lines();
        assert_eq!((wrong.len(), &wrong[0]["fault"]), (1, &"nsw".into()));
        let x: i8 = wrong[0]["inputs"][0].as_str().unwrap().parse().unwrap();
        assert!(x.checked_mul(2).is_none());
        assert_eq!(wrong[0]["before"], format!("returns i8 {}", x.wrapping_mul(2)));
    }
}

#[test]
fn a_load_that_runs_early_may_break_an_old_noalias_but_a_new_one_must_hold() {
    let function = |name: &str, promise: &str, first: &str| {
        format!(
            "define void @{name}(ptr {promise} dereferenceable(1) %p, ptr dereferenceable(1) %q) {{
               {first}
               store i8 1, ptr %p
               ret void
             }}\n"
        )
    };
    let load = "%idle = load i8, ptr %q";
    let early = function("src", "noalias", "") + &function("tgt", "noalias", load);
    pair(early, &paths()[0]).exits(0);
    let promised = function("src", "", load) + &function("tgt", "noalias", load);
    assert_eq!(pair(promised, &paths()[0]).exits(1).json_lines()[0]["fault"], "noalias");
}

#[test]
fn a_pair_that_is_not_valid_is_refused_with_the_cause() {
    for (right, wrong, message) in [
        ("@tgt", "@target", "there is no `@tgt`: the file defines `@src`, `@target`"),
        ("@tgt(i8 %x", "@tgt(i8 %x, i8 %y", "but `@src` has `i8 (i8)`"),
        ("shl i8 %x", "shl i8 %y", "`%y` is not defined"),
        ("shl i8 %x", "shl i8 %r", "a path that never defines it"),
        ("shl i8 %x, 1", "shl i8 %x", "not an instruction"),
        ("shl i8 %x", "shl i16 %x", "has the type `i8`"),
        ("shl i8 %x, 1", "fadd i8 %x, %x", "`fadd` cannot take `i8`"),
        ("1\n  ret i8 %r", "1", "does not end in a terminator"),
    ] {
        pair(PAIR.replace(right, wrong), &paths()[0]).exits(2).says(&[message]);
    }
    pair(b"BC\xc0\xde", &paths()[0]).exits(2).says(&["bitcode"]);
}
