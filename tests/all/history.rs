//! Blame and lineage, through `irstep why` and in a pseudo-terminal.

use crate::support::terminal::Terminal;
use crate::support::{Ran, in_crate, irstep, run};
use serde_json::Value;

const RANGE_CHECK: &str = "tests/cases/fold-range-check.ll";
const FIXPOINT: &str = "tests/cases/instcombine-fixpoint.ll";
const LINEAGE: &str = "tests/cases/lineage.ll";

fn command(name: &str, file: &str, rest: &str) -> Ran {
    run(irstep().arg(name).arg(in_crate(file)).args(rest.split(' ')))
}

/// The events of one kind, each as `from>to`, with `?` if it is inferred.
fn events(file: &str, rest: &str, kind: &str) -> Vec<String> {
    let steps = command("why", file, &format!("{rest} --json")).exits(0).json_lines();
    let all = steps.iter().flat_map(|step| step["events"].as_array().unwrap());
    let spell = |event: &Value| {
        let [from, to] = ["from", "to"].map(|end| event[end].as_str().unwrap_or_default());
        format!("{from}>{to}{}", if event["inferred"] == true { "?" } else { "" })
    };
    all.filter(|event| event["kind"] == kind).map(spell).collect()
}

fn debug(file: &str, rest: &str) -> Terminal {
    let mut terminal = Terminal::spawn(irstep().arg(file).args(rest.split(' ')), 120, 40);
    terminal.until("the recording's end", |screen| {
        let text = screen.contents();
        text.contains("steps to the first") && !text.contains("so far")
    });
    terminal
}

#[track_caller]
fn has_line(terminal: &mut Terminal, pieces: &[&str]) {
    terminal.until(&pieces.join(" … "), |screen| {
        screen.rows(0, 120).any(|line| pieces.iter().all(|piece| line.contains(piece)))
    });
}

#[test]
fn the_range_check_is_traced_to_its_fold() {
    let why = command("why", RANGE_CHECK, "-p instcombine --function read_slot --value %bad");
    let why = why.exits(0).says(&["2 values", "%bad = or %low, %high is in the input"]).stdout;
    let log = command("log", RANGE_CHECK, "-p instcombine").exits(0).stdout;
    assert!(why.starts_with(&log) && log.contains("foldAndOrOfICmps"), "{why}");
    assert!(why.contains("%bad = or %low, %high becomes %bad = icmp ult %0, -39"), "{why}");

    let mut terminal = debug(RANGE_CHECK, "-p instcombine");
    terminal.press("G").shows("Result").press("jjjo").shows("step 1/1");
    has_line(&mut terminal, &["▌+", "%bad = icmp ult i64 %0, -39"]);
    terminal.shows("foldAndOrOfICmps").press("K");
    has_line(&mut terminal, &["▌+", "%0 = add i64 %idx, -41"]);
    terminal.press("K");
    has_line(&mut terminal, &["▌", "define i32 @read_slot"]);
    // No branch tests the index any more, but the address still uses it.
    terminal.press("U").shows("use 1 of 2 of %idx: %0 = add %idx, -41; %at = gep");
}

#[test]
fn a_missed_fixpoint_is_not_blamed_on_the_input() {
    let log = command("log", FIXPOINT, "-p instcombine").exits(1).says(&[
        "the input is not at fault",
        "step 2 came in iteration 2: delete store 1, %flag",
        "`instcombine<no-verify-fixpoint>` avoids the abort",
    ]);
    // One iteration alone makes every step but that one.
    let once = command("log", FIXPOINT, "-p instcombine<no-verify-fixpoint>").exits(0).stdout;
    assert!(once.contains("%back") && once.lines().eq(log.stdout.lines().take(1)), "{once}");
    debug(FIXPOINT, "-p instcombine").shows("not the input's fault").shows("step 2 came in");
}

#[test]
fn replacements_are_followed_to_a_constant() {
    let rest = "-p early-cse,sccp --function chain --value %x";
    assert_eq!(events(LINEAGE, rest, "replace"), ["%x>%y", "%y>42"]);
    command("why", LINEAGE, rest).exits(0).says(&["it ends as 42"]);
}

#[test]
fn an_inlined_value_is_traced_into_its_callee() {
    let rest = "-p inline --function caller --value";
    assert_eq!(events(LINEAGE, &format!("{rest} %sum.i"), "clone"), ["%sum>%sum.i?"]);
    // These two have no names and the same text, so only operands and order tell them apart.
    for original in ["%1", "%2"] {
        let rest = format!("-p inline --function callee --value {original}");
        let clones = events(LINEAGE, &rest, "clone");
        let clone = clones[0].trim_end_matches('?').split('>').nth(1).unwrap();
        let result =
            command("show", LINEAGE, "-p inline --function caller").stdout.replace('"', "");
        let pointer = if original == "%1" { "%a" } else { "%b" };
        assert_eq!(clones.len(), 1);
        assert!(result.contains(&format!("{clone} = load i32, ptr {pointer}")), "{result}");
    }
}

#[test]
fn loop_passes_clone() {
    let unrolled = events(LINEAGE, "-p loop-unroll-full --function thrice --value %v", "clone");
    assert_eq!(unrolled, ["%v>%v.1?", "%v>%v.2?"]);
    let rotated = events("samples/scale.ll", "-O2 --function scale --value %cmp6", "clone");
    assert_eq!(rotated, ["%cmp>%cmp6?"]);
}

#[test]
fn a_value_is_followed_into_a_function_of_a_new_signature() {
    let rest = "-p deadargelim --function spare --value";
    assert_eq!(events(LINEAGE, &format!("{rest} %twice"), "transfer").len(), 1);
    command("why", LINEAGE, &format!("{rest} %unused")).exits(0).says(&["argument", "erased"]);
}

#[test]
fn a_wrong_or_shared_name_gets_help() {
    let why = |rest: &str| command("why", LINEAGE, &format!("-p sccp {rest}")).exits(2);
    why("--function callee --value %summ").says(&["ever named `%summ`", "did you mean `%sum`"]);
    why("--value %p").says(&["choose one with --function", "chain"]);
    why("--function absent --value %p").says(&["no function named `absent`"]);
}

#[test]
fn the_gutter_and_the_jumps_agree() {
    let mut terminal = debug(RANGE_CHECK, "-p instcombine");
    terminal.press("GB");
    has_line(&mut terminal, &["1 InstCombine", "%bad = icmp ult"]);
    has_line(&mut terminal, &["input", "br i1 %bad"]);
    terminal.press("B");
    has_line(&mut terminal, &["1 InstCombine", "br i1 %bad"]);
    terminal.press("Bjjjj.").shows("step 1/1").press("K").press("o").shows("%bad replaced this");
    has_line(&mut terminal, &["▌", "%bad = or"]);
    terminal.press("x");
    has_line(&mut terminal, &["▌-", "%bad = or"]);
    terminal.press("x").shows("%bad became %bad, which stays to the end");
    terminal.press("4\x0f").shows("Result");
    has_line(&mut terminal, &["▌", "br i1 %bad"]);
}

#[test]
fn a_followed_value_hands_over_and_back() {
    let mut terminal = debug(LINEAGE, "-p early-cse,sccp --function chain");
    terminal.press("11j");
    has_line(&mut terminal, &["▌", "%x = add"]);
    terminal.press("*").shows("following %x").press("n").shows("following %y");
    terminal.press("G").shows("following 42").press("g").shows("following %x");
    terminal.press("h").shows("%y = add 40, 2 becomes 42").shows("1 user now");
    terminal.press("*kU").shows("use 1 of 1 of %y");
    has_line(&mut terminal, &["▌", "store i32 %y"]);
}
