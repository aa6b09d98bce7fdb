//! `irstep stats`, `irstep diff`, and the debugger's overview.

use crate::support;
use crate::support::terminal::Terminal;
use crate::support::{Ran, irstep, run};
use serde_json::{Value, json};

const MODULE: &str = "\
define i32 @scaled(i32 %a, i32 %b) {
  %m = mul i32 %a, 8
  %r = add i32 %m, %b
  ret i32 %r
}
define i32 @idle(i32 %a) {
  ret i32 %a
}
";

fn stats(args: &[&str]) -> Value {
    run(irstep().args(["stats", "--json"]).args(args)).exits(0).json_lines().remove(0)
}

fn list<'a>(value: &'a Value, field: &str) -> &'a [Value] {
    value[field].as_array().unwrap()
}

/// Records each module with its options, and compares the two traces.
fn diff(sides: [(&str, &[&str]); 2], args: &[&str]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    for (name, (module, options)) in ["a", "b"].into_iter().zip(sides) {
        std::fs::write(folder.path().join("m.ll"), module).unwrap();
        run(irstep().current_dir(&folder).args(["record", "m.ll", "-o", name]).args(options))
            .exits(0);
    }
    run(irstep().current_dir(&folder).args(["diff", "a", "b"]).args(args))
}

fn diff_pipelines(a: &str, b: &str, args: &[&str]) -> Ran {
    diff([(MODULE, &["-p", a]), (MODULE, &["-p", b])], args)
}

#[test]
fn counts_agree_with_the_log_and_the_printed_module() {
    for sample in ["scale", "iterator", "vectorize"] {
        let stats = stats(&["--sample", sample]);
        let log = run(irstep().args(["log", "--json", "--sample", sample])).json_lines();
        assert_eq!(stats["rewrites"], log.len());
        for (field, key) in [("passes", "pass"), ("authors", "author")] {
            for row in list(&stats, field) {
                assert_eq!(
                    row["rewrites"],
                    log.iter().filter(|step| step[key] == row[key]).count()
                );
            }
        }
        for (field, step) in [("instructions_before", 0), ("instructions_after", log.len())] {
            let shown = run(irstep().args(["show", "--sample", sample, "--at", &step.to_string()]));
            let is_instruction = |line: &&str| {
                line.strip_prefix("  ").is_some_and(|rest| !rest.starts_with([' ', ']']))
            };
            assert_eq!(stats[field], shown.exits(0).stdout.lines().filter(is_instruction).count());
        }
    }
}

#[test]
fn reassociate_undoes_the_shift() {
    let stats = stats(&["--sample", "scale"]);
    let log = run(irstep().args(["log", "--json", "--sample", "scale"])).json_lines();
    let trip = list(&stats, "round_trips").iter().find(|trip| {
        let step = &log[trip["undone"]["step"].as_u64().unwrap() as usize - 1];
        step["author"] == "InstCombinerImpl::visitMul"
    });
    assert_eq!(trip.unwrap()["by"]["pass"], "ReassociatePass");
}

#[test]
fn every_pass_of_the_default_pipelines_is_described() {
    let missing = |args: &[&str], least_rewrites: u64| -> Vec<String> {
        let stats = stats(args);
        assert!(!list(&stats, "passes").is_empty());
        (list(&stats, "passes").iter())
            .filter(|pass| pass["rewrites"].as_u64() >= Some(least_rewrites))
            .filter(|pass| pass["description"].is_null())
            .map(|pass| pass["pass"].to_string())
            .collect()
    };
    for sample in ["samples/vectorize.ll", "samples/bpf-core.ll", "samples/exceptions.ll"] {
        for level in ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"] {
            assert_eq!(missing(&[sample, level], 0), [""; 0], "{sample} {level}");
        }
        assert_eq!(missing(&[sample, "--codegen"], 1), [""; 0], "{sample}");
    }
}

#[test]
fn quiet_runs_and_names_do_not_part_two_traces() {
    let ran = diff_pipelines("instcombine", "dce,instcombine,sroa,instcombine", &[]).exits(0);
    assert!(ran.stdout.ends_with("the traces never part in 2 functions\n"), "{}", ran.stdout);
    let numbered = MODULE.replace("%m", "%1").replace("%r", "%2");
    diff([(MODULE, &["-O2"]), (&numbered, &["-O2"])], &[]).exits(0);
}

#[test]
fn one_run_may_do_the_work_of_two() {
    let module = "define i32 @f(i32 %a) {\n  %dead = add i32 %a, 1\n  \
                  %m = mul i32 %a, 8\n  ret i32 %m\n}\n";
    diff([(module, &["-p", "instcombine"]), (module, &["-p", "dce,instcombine"])], &[]).exits(0);
}

#[test]
fn a_parting_has_both_steps_and_the_lines() {
    let args = ["--json", "--function", "scaled"];
    let [entry] = &diff_pipelines("instcombine", "dce", &args).exits(1).json_lines()[..] else {
        panic!("expected one function");
    };
    assert_eq!((&entry["a"]["step"], &entry["b"]["step"]), (&json!(1), &Value::Null));
    assert_eq!(entry["a"]["lines"], json!(["%m = shl i32 %a, 3"]));
    assert_eq!(entry["b"]["lines"], json!(["%m = mul i32 %a, 8"]));
    assert_eq!(entry["ends_equal"], false);
    diff_pipelines("instcombine", "dce", &["--function", "idle"]).exits(0);
    diff_pipelines("dce", "dce", &["--function", "nope"]).exits(2).says(&["`nope`"]);
}

#[test]
fn a_detour_parts_and_ends_equal() {
    let ran = diff_pipelines("instcombine", "instcombine,reg2mem,dce", &["--function", "scaled"]);
    assert!(ran.exits(1).stdout.contains("@scaled parts, but ends equal"));
}

#[test]
fn operands_and_attributes_count_as_differences() {
    let plain = MODULE.replace("%b) {", "%b) cold {");
    for other in [plain.replace("%m, %b", "%b, %m"), plain.replace("cold", "hot")] {
        let ran = diff([(&plain, &["-p", "dce"]), (&other, &["-p", "dce"])], &["--json"]);
        let entry = ran.exits(1).json_lines().remove(1);
        assert_eq!(entry["a"]["step"], 0);
        assert_ne!(entry["a"]["lines"], entry["b"]["lines"]);
    }
}

#[test]
fn diff_refuses_a_module() {
    let ran = run(irstep().args(["diff", "samples/scale.ll", "samples/scale.ll"]));
    ran.exits(2).says(&["samples/scale.ll is not a trace"]);
}

#[test]
fn the_debugger_follows_a_round_trip_and_shows_the_overview() {
    let stats = stats(&["--sample", "scale"]);
    let trip = &list(&stats, "round_trips")[0];
    let (undone, by) = (&trip["undone"]["step"], &trip["by"]["step"]);
    let mut terminal = Terminal::spawn(irstep().args(["--sample", "scale"]), 160, 50);
    terminal.shows("steps to the first").press("G").shows("scale.ll after").shows("▇");
    terminal.press(&format!("{undone}g")).shows(&format!("undone by step {by}"));
    terminal.shows("InstCombine: folds small patterns");
    terminal.press("R").shows(&format!("undoes step {undone}"));
    terminal.press("i").shows("By pass").shows("▸Reassociate").shows("By author");
}

#[test]
fn two_versions_of_llvm_agree_on_sroa_despite_their_lifetime_markers() {
    let Some(older) = support::library(21) else { return };
    let module = std::fs::read_to_string("samples/scale.ll").unwrap();
    let with_older = ["-p", "sroa", "--llvm", older.to_str().unwrap()];
    let ran = diff([(&module, &with_older), (&module, &["-p", "sroa"])], &[]).exits(0);
    assert!(ran.stdout.contains("LLVM 21."), "{}", ran.stdout);
}
