//! What a rewrite relied on: `irstep why --at`, the detail pane, what-if and exports.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{self, in_crate, irstep, run, tool};

/// What `PATH` is with no solver, and with one.
fn paths() -> Vec<PathBuf> {
    let solvers = support::solver().map(|z3| z3.parent().unwrap().to_owned());
    [in_crate("tests/cases")].into_iter().chain(solvers).collect()
}

fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

fn needs(answer: &Value) -> &[Value] {
    answer["needs"].as_array().unwrap()
}

/// A folder with the case as `f.ll`, as its front end hands it to LLVM.
fn compiled(case: &str) -> Option<Folder> {
    let (folder, mut clang) = (Folder::new(), std::process::Command::new(tool("clang-22")?));
    let flags = "--no-default-config -O2 -g -Xclang -disable-llvm-passes -fno-discard-value-names";
    clang.current_dir(in_crate("tests/cases/reasons")).args(flags.split(' '));
    run(clang.args([case, "-S", "-emit-llvm", "-o"]).arg(folder.path("f.ll"))).exits(0);
    Some(folder)
}

#[test]
fn undefined_behaviour_is_named_with_its_line_and_an_input() {
    for (case, filter, fact, on, line, example, rule) in [
        (
            "signed-overflow.c",
            "is:decided",
            "nsw",
            "add nsw",
            3,
            "%x = 2147483548,",
            "signed integer overflow",
        ),
        (
            "null-check-after-use.c",
            "is:decided",
            "nonnull",
            "load i32",
            4,
            "%p = null",
            "a null pointer",
        ),
        (
            "uninitialized.c",
            "value:%ok",
            "undef",
            "%ok = alloca",
            3,
            "%pw = 0",
            "`ok` while it is uninitialized",
        ),
        (
            "endless-loop-removed.cpp",
            "pass:LoopDeletionPass",
            "mustprogress",
            "br ",
            3,
            "never ends",
            "endless loop",
        ),
    ] {
        let Some(folder) = compiled(case) else { return };
        folder.output("record f.ll -O2 -o f.irtrace");
        for path in paths() {
            let mut why = folder.command(&format!("why f.irtrace --json --where {filter}"));
            let answers = run(why.env("PATH", path)).exits(0).json_lines();
            let answer = answers.iter().find(|it| !needs(it).is_empty()).expect(case);
            let [need] = needs(answer) else { panic!("{answer}") };
            let is_right = need["fact"] == fact
                && text(need, "on").contains(on)
                && text(need, "location").starts_with(&format!("{case}:{line}"))
                && text(need, "counterexample").contains(example)
                && text(need, "in_source").contains(rule)
                && need["confirmed"] == true
                && need["since"] == 0;
            assert!(is_right && !answer["enough"].is_null(), "{answer}");
        }
    }
}

#[test]
fn each_kind_of_reason_is_found_and_no_spare_fact() {
    let mut faults = Vec::new();
    // A fact that ends in `?` has a counterexample that was not run.
    for (function, pass, filter, expected) in [
        ("nothing", "instsimplify", "is:decided", &[][..]),
        ("spare_flag", "instcombine", "is:decided", &[]),
        (
            "chain",
            "constraint-elimination",
            "is:decided",
            &["%fits = icmp ule %n, %len is true", "%inside = icmp ult %i, %n is true"],
        ),
        ("counter", "indvars", "is:decided", &["icmp sge %i, 0", "nsw"]),
        (
            "bounds",
            "indvars",
            "is:decided",
            &[
                "%empty = icmp eq %len, 0 is false",
                "%more = icmp ne %next, %len is true",
                "icmp ult %i, %len",
            ],
        ),
        ("assumed", "instcombine", "is:decided", &["llvm.assume"]),
        ("ranged", "instsimplify", "is:decided", &["!range"]),
        ("not_null", "instsimplify", "is:decided", &["nonnull"]),
        ("known_bits", "instcombine", "is:decided", &["shl %x, 1"]),
        ("callee", "ipsccp", "is:decided", &["range(i32 3, 10)"]),
        ("typed", "gvn", "op:load", &["!tbaa", "store?"]),
        ("restricted", "gvn", "op:load", &["noalias", "store?"]),
        ("scoped", "gvn", "op:load", &["!noalias", "store?"]),
        ("past_a_call", "gvn", "op:load", &["memory(inaccessiblemem: readwrite)?", "store?"]),
        ("hoisted", "loop-mssa(licm)", "op:load", &["!tbaa"]),
        ("dead_store", "dse", "op:store", &["noalias"]),
        ("unset", "instsimplify", "op:phi", &["undef"]),
        ("doomed", "simplifycfg", "op:br", &["unreachable?"]),
        ("finite", "loop-deletion", "op:phi", &[]),
    ] {
        for path in paths() {
            let mut why = irstep();
            why.arg("why").arg(in_crate("tests/cases/reasons/kinds.ll")).env("PATH", path);
            why.args(["--json", "-p", pass, "--function", function, "--where", filter]);
            let answers = run(&mut why).exits(0).json_lines();
            let written = |it: &Value| {
                format!("{}{}", text(it, "fact"), if it["confirmed"] == true { "" } else { "?" })
            };
            let is_right = answers.first().is_some_and(|answer| {
                let mut facts = Vec::from_iter(needs(answer).iter().map(written));
                facts.sort();
                facts == expected && (function == "dead_store") == answer["enough"].is_null()
            });
            faults.extend((!is_right).then(|| format!("{function}: {}", Value::from(answers))));
        }
    }
    assert_eq!(faults.join("\n"), "");
}

#[test]
fn a_flag_is_traced_to_the_step_that_gave_it() {
    let folder = Folder::with_case("flags-in-captions.ll");
    let answers = folder.run("why f.ll -p instcombine,reassociate --where step:1- --json");
    let answers = answers.exits(0).json_lines();
    let with = |fact: &str| answers.iter().find(|it| it["needs"][0]["fact"] == fact).expect(fact);
    assert_eq!(with("nsw")["needs"][0]["since"], 0);
    assert_eq!(with("disjoint")["needs"][0]["since"], with("shl %x, 2")["step"]);
}

#[test]
fn needing_nothing_is_not_the_same_as_finding_no_reason() {
    let folder = Folder::with_case("reasons/kinds.ll");
    let of = |options: &str| folder.output(&format!("why f.ll --function nothing {options}"));
    assert!(
        of("-p instsimplify --where is:decided").contains("needs nothing: it holds for all inputs")
    );
    assert!(of("-p function-attrs --where fn:nothing").contains("reason not found: "));
    folder.run("why f.ll -p gvn --at 0").exits(2).says(&["step 0 is the input"]);
    folder.run("why f.ll -p gvn --at 999").exits(2).says(&["there is no step 999"]);
}

#[test]
fn exports_give_the_needs() {
    let folder = Folder::with_case("flags-in-captions.ll");
    for (format, expected) in
        [("md", "2147483647, the old"), ("html", "%y = 2147483647"), ("svg", "nsw`")]
    {
        let exported =
            folder.output(&format!("export f.ll -p early-cse --at 1 --format {format} -o -"));
        assert!(exported.contains("needs") && exported.contains(expected), "{format}");
    }
}

#[test]
fn the_pane_gives_the_needs_and_what_if_offers_them_first() {
    let restricted = "define i32 @f(ptr noalias %p, ptr %q) {
        store i32 1, ptr %p
        store i32 2, ptr %q
        %v = load i32, ptr %p
        ret i32 %v
    }";
    let overflows = std::fs::read_to_string(in_crate("tests/cases/flags-in-captions.ll")).unwrap();
    for (module, fact, edit) in
        [(&*overflows, "nsw", "%c without nsw"), (restricted, "noalias", "@f without noalias")]
    {
        let folder = Folder::new();
        folder.write("f.ll", module);
        let mut terminal =
            Terminal::spawn(irstep().arg(folder.path("f.ll")).args(["-p", "gvn"]), 120, 50);
        terminal
            .shows("step 0/")
            .press("n")
            .shows(&format!("needs `{fact}`"))
            .shows("without it: with ");
        terminal.press("W").shows(&format!("▸ remove     {fact}")).shows("this step needs it");
        terminal.press("\r").shows(edit).shows("The runs part in");
    }
}
