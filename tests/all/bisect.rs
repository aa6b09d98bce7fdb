//! `irstep bisect` and `irstep extract`.

use crate::support;
use std::process::Command;

use crate::support::{Ran, in_crate, irstep, run};

fn bisect(pipeline: &str, command: &[&str]) -> Ran {
    let mut bisect = irstep();
    bisect.arg("bisect").arg(in_crate("samples/folds.ll")).args(["--json", "-p", pipeline, "--"]);
    run(bisect.args(command))
}

#[test]
fn finds_a_planted_miscompile_with_lli() {
    let Some((plugin, lli)) = support::plugin().zip(support::tool("lli")) else { return };
    let mut bisect = support::irstep_22();
    bisect
        .arg("bisect")
        .arg(in_crate("tests/plugin/halves.ll"))
        .arg("--load-pass-plugin")
        .arg(plugin);
    bisect.args([
        "-p",
        "inferattrs,function(miscompile,instcombine<no-verify-fixpoint>),function-attrs",
        "--",
    ]);
    let answer = run(bisect.arg(lli).arg("{}")).exits(0).stdout;
    assert_eq!(
        answer,
        "first bad pass run: MiscompilePass on mix\nfirst bad rewrite: step 2\n    \
         2  MiscompilePass  %half: sdiv %x, 2 -> ashr %x, 1  [halveByShifting]\n"
    );
}

#[test]
fn skipped_states_widen_the_answer_to_a_range() {
    let exact = &bisect("instcombine", &["grep", "-q", "add i32 7, %a"]).exits(0).json_lines()[0];
    assert_eq!((&exact["step"], &exact["function"]), (&2.into(), &"constant_on_the_left".into()));

    let script =
        "grep -q 'mul i32 %a, 8' $0 && exit 0; grep -q 'add i32 7, %a' $0 && exit 125; exit 1";
    let range = &bisect("instcombine", &["sh", "-c", script, "{}"]).exits(0).json_lines()[0];
    assert!(range["step"].is_null());
    assert_eq!((&range["first_step"], &range["last_step"]), (&1.into(), &2.into()));
}

#[test]
fn says_when_there_is_nothing_to_find() {
    bisect("instcombine", &["true"]).exits(1).says(&["the result is good"]);
    bisect("instcombine", &["false"]).exits(1).says(&["the input is already bad"]);
    bisect("instcombine", &["./no such program"])
        .exits(2)
        .says(&["cannot run `./no such program`"]);
}

#[test]
fn opt_repeats_an_extracted_step() {
    let Some(opt) = support::tool("opt") else { return };
    let folder = tempfile::tempdir().unwrap();
    let [trace, module] = ["t.irtrace", "a report.ll"].map(|name| folder.path().join(name));
    run(irstep().args(["record", "--sample", "scale", "--function", "scale", "-o"]).arg(&trace))
        .exits(0);
    let steps = run(irstep().args(["log", "--json"]).arg(&trace)).exits(0).json_lines();
    // Loop passes give their new values other name suffixes when they run alone.
    let (exact, near) = ("it leaves the same IR", "it makes this rewrite");
    for (caption, made, fidelity) in [
        ("-> shl", "shl nsw", exact),
        ("promote %i", "%i.0 = phi", exact),
        ("rotate loop", "for.body.lr.ph", near),
        ("widen", "%indvars.iv", near),
    ] {
        let step =
            steps.iter().find(|step| step["summary"].as_str().unwrap().contains(caption)).unwrap();
        let mut extract = irstep();
        extract
            .arg("extract")
            .arg(&trace)
            .args(["--at", &step["step"].to_string(), "-o"])
            .arg(&module);
        let printed = run(&mut extract).exits(0).says(&[fidelity]).stdout;
        let before = std::fs::read_to_string(&module).unwrap();
        assert!(before.starts_with(&format!("; {printed}")) && before.contains("i32 @clamp"));
        assert!(!before.split_once("; ModuleID").unwrap().1.contains(made), "{caption}");
        let words = shlex::split(&printed).unwrap();
        assert_eq!(words[0], "opt");
        assert!(
            run(Command::new(&opt).args(&words[1..])).exits(0).stdout.contains(made),
            "{printed}"
        );
    }
}
