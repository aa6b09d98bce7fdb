//! What-if, `bisect`, `extract`, `why`, `diff` and tours on what a real compiler did.

use std::process::Command;

use serde_json::Value;

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{run, tool, tool_of};

const A: &str = "int factor(void);
    static __attribute__((noinline)) int helper(int x) { return x * 8; }
    int other(int x) { return helper(x) + 0 * x; }
    int scale(int x) { return (x + 7) * factor(); }";
const B: &str = "static __attribute__((noinline)) int helper(int x) { return x * 4; }
    int factor(void) { return 32; }
    int again(int x) { return helper(x); }";
const THIN_LTO: &str =
    "-O2 -fPIC -fno-semantic-interposition -flto=thin -fuse-ld=lld -nostdlib -shared a.c b.c";

fn sources() -> Folder {
    let folder = Folder::new();
    folder.write("a.c", A);
    folder.write("b.c", B);
    folder
}

/// `flags` are irstep's, and `words` clang's.
fn build(folder: &Folder, release: u32, flags: &str, words: &str) -> Option<()> {
    let clang = tool_of(release, &format!("clang-{release}"))?;
    let mut build = folder.command(&format!("build {flags} --"));
    run(build.arg(clang).arg("--no-default-config").args(words.split(' '))).exits(0);
    Some(())
}

fn built(flags: &str, words: &str) -> Option<Folder> {
    let folder = sources().on(22)?;
    build(&folder, 22, &format!("-o traces {flags}"), words)?;
    Some(folder)
}

fn step_with(folder: &Folder, input: &str, caption: &str) -> Value {
    let has_it = |step: &Value| step["summary"].as_str().unwrap().contains(caption);
    folder.json(input).into_iter().find(has_it).unwrap_or_else(|| panic!("no `{caption}`"))
}

/// Finds the first state that has `text`.
fn bisect(folder: &Folder, input: &str, text: &str) -> Value {
    let mut command = folder.command(&format!("bisect {input} --json -- sh -c"));
    run(command.arg(format!("! grep -q '{text}' $0"))).exits(0).json_lines().remove(0)
}

#[test]
fn bisect_goes_on_to_the_link_and_numbers_steps_as_log_does() {
    let Some(folder) = built("", THIN_LTO) else { return };
    for input in ["traces --function scale", "traces --only a.c", "traces"] {
        let found = bisect(&folder, input, "shl.*, 5");
        assert_eq!((&found["stage"], &found["function"]), (&"link".into(), &"scale".into()));
        assert_eq!(found["caveats"], Value::Array(Vec::new()));
        let logged = step_with(&folder, input, found["summary"].as_str().unwrap());
        assert_eq!(found["step"], logged["step"], "{input}");
    }
    let nothing = folder.run("bisect traces --only a.c -- true").exits(1);
    nothing.says(&["a.c (compile): the result is good", "a.c (link): the result is good"]);
}

#[test]
fn a_trace_of_some_functions_is_rerun_and_keeps_its_numbers() {
    let Some(folder) = built("--function again", "-O2 -c b.c") else { return };
    assert_eq!(folder.run("log traces").exits(0).stderr, "");
    let found = bisect(&folder, "traces", "tail call");
    let caveat = found["caveats"][0].as_str().unwrap();
    assert!(caveat.contains("but a rerun") && caveat.contains("it agrees"), "{caveat}");
    assert_eq!(found["step"], step_with(&folder, "traces", "tail")["step"]);

    let elsewhere = bisect(&folder, "traces", "shl");
    assert!(elsewhere["caveats"].to_string().contains("the saved trace lacks this step"));
    let extract = format!("extract traces --at {} -o x.ll", found["step"]);
    folder.run(&extract).exits(0).says(&["it leaves the same IR", "but a rerun"]);

    folder.write("f.ll", include_str!("../../samples/folds.ll"));
    folder.output("record f.ll -p instcombine --function constant_on_the_left -o t.irtrace");
    let found = folder.run("bisect t.irtrace --json -- grep -q add.i32.7,.%a").exits(0);
    assert_eq!(found.json_lines()[0]["step"], folder.json("t.irtrace")[0]["step"]);
}

#[test]
fn bisect_says_when_flags_or_llvm_make_another_run() {
    let Some(folder) = built("", "-O2 -c b.c") else { return };
    let other = bisect(&folder, "traces -p sroa,instcombine", "shl");
    assert!(other["caveats"].to_string().contains("because of --passes"), "{other}");
    let Some(folder) = folder.on(23) else { return };
    let other = bisect(&folder, "traces -p sroa,instcombine", "shl");
    assert!(other["caveats"].to_string().contains("the rerun is on LLVM 23"), "{other}");
    assert_eq!(bisect(&folder, "traces", "shl")["caveats"], Value::Array(Vec::new()));
}

#[test]
fn a_rerun_has_what_a_printed_pipeline_leaves_out() {
    let Some(folder) = sources().on(22) else { return };
    // Some of these callees and loops are small enough for level 3 alone.
    let sizes = || (72..88).step_by(4);
    let stores = |count: usize| "v = x;".repeat(count);
    let callees = sizes().map(|size| format!("void g{size}(int x) {{ {} }}\n", stores(size)));
    let calls = sizes().map(|size| format!("g{size}(x);")).collect::<String>();
    let unrolled = format!("for (int i = 0; i < 20; i++) {{ {} }}", stores(10));
    let callees: String = callees.collect();
    folder
        .write("t.c", format!("volatile int v; {callees} void f(int x) {{ {calls} {unrolled} }}"));
    for words in ["-O3 -c t.c", "-O2 -target bpf -c t.c"] {
        let Some(()) = build(&folder, 22, "-o traces --function f", words) else { return };
        folder.run("bisect traces -- true").exits(1).says(&["it agrees in those"]);
    }
}

#[test]
fn costs_are_asked_with_the_compilers_relocation_model() {
    let Some(folder) = sources().on(22) else { return };
    folder.write("t.c", "static int table[8]; int *f(long i) { return table + i; }");
    let mut panes = Vec::new();
    for words in ["-O1 -fPIE -c t.c", "-O1 -fno-pic -c t.c"] {
        let Some(()) = build(&folder, 22, "-o traces", words) else { return };
        panes.push(folder.output("show traces --function f --at end --pane gep"));
    }
    assert!(panes[0].contains("cost 1") && panes[1].contains("cost 0"), "{panes:#?}");
}

#[test]
fn opt_repeats_a_step_of_the_linker() {
    let Some((folder, opt)) = built("", THIN_LTO).zip(tool("opt")) else { return };
    let step = &bisect(&folder, "traces --function scale", "shl.*, 5")["step"];
    let extract = folder.run(&format!("extract traces --function scale --at {step} -o x.ll"));
    let words = shlex::split(&extract.exits(0).says(&["it leaves the same IR"]).stdout).unwrap();
    let shifts = |module: &str| module.matches("= shl").count();
    let before = shifts(str::from_utf8(&folder.read("x.ll")).unwrap());
    let after = run(Command::new(opt).args(&words[1..]).current_dir(&folder.0)).exits(0);
    assert_eq!(shifts(&after.stdout), before + 1, "{}", after.stdout);
}

#[test]
fn an_extracted_step_has_the_compilers_relocation_model() {
    let Some(folder) = sources().on(22) else { return };
    let table = r#"const char *f(int k) { switch (k) { case 0: return "x"; case 1: return "y"; case 2: return "z"; } return ""; }"#;
    folder.write("t.c", table);
    for flags in ["-o traces", "-o traces --function f"] {
        let Some(()) = build(&folder, 22, flags, "-O2 -fPIE -c t.c") else { return };
        let step = &bisect(&folder, "traces", "call ptr @llvm.load.relative")["last_step"];
        let extract = folder.run(&format!("extract traces --at {step} -o x.ll")).exits(0);
        let command = extract.says(&["it leaves the same IR"]).stdout;
        assert!(command.contains("-relocation-model=pic"), "{command}");
    }
}

#[test]
fn why_follows_a_value_into_the_link() {
    let Some(folder) = built("", &format!("{THIN_LTO} -fno-discard-value-names")) else { return };
    let why = folder.run("why traces --function scale --value %mul --json").exits(0);
    let why = why.says(&["is in the input of a.c (compile), and is erased at step"]);
    assert!(!why.stderr.contains("values have had this name"), "{}", why.stderr);
    let mut stages: Vec<_> = why.json_lines().iter().map(|it| it["stage"].clone()).collect();
    stages.dedup();
    assert_eq!(stages, ["compile", "link", "machine"]);
    let argument = folder.run("why traces --function scale --value %x").exits(0);
    argument.says(&["stays to the end of a.c (back end)"]);
}

#[test]
fn diff_follows_functions_through_two_builds() {
    let Some(folder) = built("", THIN_LTO) else { return };
    assert!(folder.output("diff traces traces").contains("never part in 6 functions"));
    folder.write("b.c", B.replace("32", "33").replace("* 4", "* 2"));
    build(&folder, 22, "-o edited", THIN_LTO);
    let parted = folder.run("diff traces edited --json").exits(1).json_lines();
    let parted = parted.iter().filter(|it| it["parts"] == true);
    let names: Vec<_> = parted.map(|it| (it["function"].as_str(), it["owner"].as_str())).collect();
    let expected = [("again", None), ("factor", None), ("helper", Some("b.c")), ("scale", None)];
    assert_eq!(names, expected.map(|(name, owner)| (Some(name), owner)));

    let scale = folder.run("diff traces edited --function scale --json").exits(1).json_lines();
    let steps = folder.json("traces --function scale");
    let step = steps.iter().find(|step| step["step"] == scale[0]["a"]["step"]).unwrap();
    assert_eq!(step["stage"], "link");
}

fn open(folder: &Folder, words: &str) -> Terminal {
    let mut terminal = Terminal::spawn(&folder.command(words), 140, 50);
    terminal.shows("step ");
    terminal
}

#[test]
fn what_if_reruns_one_stage_from_its_own_input() {
    let Some(folder) = built("", THIN_LTO) else { return };
    let step = &bisect(&folder, "traces --function scale", "shl.*, 5")["step"];
    let mut terminal = open(&folder, &format!("traces --function scale --at {step}"));
    terminal.press("O").shows("[WHAT IF] InstCombine off").shows("The runs part");
    assert!(!terminal.screen().contents().contains("even unedited"));
    terminal.press("gn").shows("inline @factor").press("t").shows("[ORIGINAL]");
    terminal.shows("link  step").shows("inline @factor");
    terminal.press("g").press("W").shows("is of a.c (link)");
}

#[test]
fn what_if_edits_a_compilers_bitcode_and_says_what_it_leaves_out() {
    let Some(folder) = built("", THIN_LTO) else { return };
    let mut terminal = open(&folder, "traces --function scale");
    terminal.press("g/add nsw\rW").shows("▸ remove     nsw").press("\r");
    terminal.shows("[WHAT IF]").shows("only a.c (compile) runs again");
    assert!(!terminal.screen().contents().contains("even unedited"));
}

#[test]
fn what_if_says_when_the_rerun_is_not_the_real_run() {
    let Some(folder) = built("", "-O2 -mllvm -opt-disable=instcombine -c b.c") else { return };
    let step = &step_with(&folder, "traces --function again", "tail")["step"];
    let mut terminal = open(&folder, &format!("traces --function again --at {step}"));
    terminal.press("O").shows("[WHAT IF]").shows("even unedited, a rerun differs from clang-22");
}

#[test]
fn a_tour_of_a_build_names_its_folder() {
    let Some(folder) = built("", THIN_LTO) else { return };
    let found = bisect(&folder, "traces --function scale", "shl.*, 5");
    let mut terminal = open(&folder, &format!("traces --function scale --at {}", found["step"]));
    terminal.press(":stop\r").shows("stop 1").press(":tour talk.toml\r").shows("saved 1 stop");
    let text = String::from_utf8(folder.read("talk.toml")).unwrap();
    assert!(text.contains("build = \"traces\"\nfollow = [\"scale\"]"), "{text}");
    let stops = folder.output("tour talk.toml --check");
    assert!(stops.contains(&format!("step {} ", found["step"])), "{stops}");
}

#[test]
fn a_source_file_is_bisected_extracted_and_toured_as_its_compiler_runs_it() {
    let Some((folder, clang)) = sources().on(22).zip(tool("clang-22")) else { return };
    let command = |words: &str| {
        let mut command = folder.command(words);
        command.env("IRSTEP_CLANG", &clang);
        command
    };
    let found = run(command("bisect b.c --json -- sh -c").arg("! grep -q shl $0")).exits(0);
    let found = &found.json_lines()[0];
    let logged = run(&mut command("log b.c --function helper --json")).exits(0).json_lines();
    let logged = logged.iter().find(|step| step["step"] == found["step"]).unwrap();
    assert_eq!((&logged["summary"], &found["stage"]), (&found["summary"], &"compile".into()));
    let extract = run(&mut command(&format!("extract b.c --at {} -o x.ll", found["step"])));
    extract.exits(0).says(&["it leaves the same IR"]);

    let mut terminal = Terminal::spawn(&command(&format!("b.c --at {}", found["step"])), 140, 50);
    terminal.shows("-> shl").press("O").shows("[WHAT IF] InstCombine off").shows("The runs part");
    assert!(!terminal.screen().contents().contains("even unedited"));
    terminal.press("X").shows("back to the original").press(":stop\r").shows("stop 1");
    terminal.press(":tour talk.toml\r").shows("with talk.irtrace");
    assert_eq!(folder.json("talk.irtrace")[0]["stage"], "compile");
}

#[test]
fn an_exact_name_beats_the_end_of_a_path_in_a_filter() {
    let folder = Folder::new();
    let body = "(i32 %a) {\n  %r = mul i32 %a, 8\n  ret i32 %r\n}\n";
    let names = ["_ZN1a5parseEi", "_ZN1b1a5parseEi", "_ZN1a5parseEj"];
    folder.write("f.ll", names.map(|name| format!("define i32 @{name}{body}")).concat());
    let matched = |name: &str| {
        let steps = folder.json(&format!("f.ll -p instcombine --where fn:{name}"));
        Vec::from_iter(steps.iter().map(|step| step["function"].as_str().unwrap().to_owned()))
    };
    assert_eq!(matched("parse"), names);
    assert_eq!(matched("a::parse"), [names[0], names[2]]);
    assert_eq!(matched("\"a::parse(int)\""), [names[0]]);
}

#[test]
fn instances_are_told_apart_in_captions_and_in_code() {
    let folder = Folder::new();
    let define = |ty| format!("define i32 @_Z3oneI{ty}Eiv() {{ ret i32 1 }}\n");
    folder.write("f.ll", define('i') + &define('j'));
    let log = folder.output("log f.ll -p function-attrs");
    assert!(log.contains("@one<int> gains") && log.contains("@one<unsigned int> gains"), "{log}");
    open(&folder, "f.ll -p function-attrs --at 1").shows("define noundef i32 @one<int>()");
}
