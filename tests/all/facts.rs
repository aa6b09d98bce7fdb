//! The facts pane, against `opt`'s printers and known answers.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{RELEASES, library, run, tool_of};

/// The one function of `f.ll`, before any pass.
fn facts(folder: &Folder, more: &[&str]) -> Value {
    let mut command = folder.command("show f.ll -p no-op-module --at 0 --pane facts --json");
    let function = run(command.args(more)).exits(0).json_lines()[0]["functions"][0].take();
    assert_eq!(function["missing"], json!([]));
    function
}

#[track_caller]
fn line<'a>(facts: &'a Value, start: &str) -> &'a Value {
    let mut values = facts["values"].as_array().unwrap().iter();
    values.find(|it| it["line"].as_str().unwrap().starts_with(start)).expect(start)
}

#[test]
fn scev_clobbers_and_aliases_are_what_opt_prints() {
    for release in 19..=22 {
        let Some(opt) = tool_of(release, "opt") else { return };
        let folder = Folder::with_case("facts.ll").on(release).unwrap();
        let print = |words: &str| {
            let mut command = Command::new(&opt);
            command.arg(folder.path("f.ll")).arg("-disable-output").args(words.split(' '));
            run(&mut command).exits(0).stderr
        };
        let facts = facts(&folder, &["--mark", "store i32 4"]);

        let printed = print("-passes=print<scalar-evolution>");
        let lines: Vec<&str> = printed.lines().map(str::trim).collect();
        let pairs: Vec<_> = lines.windows(2).filter(|pair| pair[1].starts_with("-->")).collect();
        assert!(pairs.len() > 10, "{printed}");
        for pair in pairs {
            let scev = &line(&facts, pair[0].split_inclusive('=').next().unwrap())["scev"];
            let [it, unsigned, signed] = ["expression", "unsigned_range", "signed_range"]
                .map(|it| scev[it].as_str().unwrap());
            let ours = format!("-->  {it} U: {unsigned} S: {signed}");
            assert!(pair[1].starts_with(&ours), "{release}: {ours} and {}", pair[1]);
        }
        assert_eq!(facts["loops"].as_array().unwrap().len(), 2);
        for counts in facts["loops"].as_array().unwrap() {
            let [header, count] = ["header", "backedges"].map(|it| counts[it].as_str().unwrap());
            let start = format!("Loop {header}: backedge-taken count is");
            let theirs = lines.iter().find(|line| line.starts_with(&start)).unwrap();
            assert!(theirs.ends_with(&format!(" {count}")), "{theirs} and {count}");
        }

        let printed = print("-passes=print<memoryssa-walker>");
        let lines: Vec<&str> = printed.lines().map(str::trim).collect();
        let loads: Vec<_> = lines.windows(2).filter(|pair| pair[1].contains("= load")).collect();
        assert_eq!(loads.len(), 4);
        for pair in loads {
            let number = pair[0].split("clobbered by ").nth(1).unwrap().split(' ').next().unwrap();
            let at = lines.iter().position(|it| it.starts_with(&format!("; {number} = "))).unwrap();
            let clobber = &line(&facts, pair[1].split_inclusive('=').next().unwrap())["clobber"];
            let (theirs, ours) = match clobber["block"].as_str() {
                Some(block) => (lines[at - 1], &block[1..]),
                None => {
                    (lines[at + 1], clobber["line"].as_str().unwrap().split(',').next().unwrap())
                }
            };
            assert!(theirs.starts_with(ours), "{release}: {} by {theirs}, not {ours}", pair[1]);
        }

        let printed = print("-passes=aa-eval -print-all-alias-modref-info -evaluate-aa-metadata");
        let pairs = printed.lines().filter_map(|it| it.trim().split_once(':'));
        let pairs = pairs.filter_map(|(answer, pair)| Some((answer, pair.split_once(" <-> ")?)));
        let mut compared = 0;
        for (answer, (one, other)) in pairs {
            let mut both = [one.trim(), other.trim()];
            both.sort_by_key(|it| it.starts_with("store i32 4"));
            if both[1].starts_with("store i32 4") {
                let start = both[0].split(", ").next().unwrap();
                assert_eq!(line(&facts, start)["alias"]["answer"], answer, "{release}: {start}");
                compared += 1;
            }
        }
        assert_eq!(compared, 8, "{printed}");
    }
}

#[test]
fn every_library_gives_the_known_answers() {
    let folder = Folder::with_case("facts.ll");
    let libraries = RELEASES.filter_map(library).map(Some).chain([None]);
    for library in libraries {
        let library = library.map(|path| format!("--llvm={}", path.display()));
        let words = Vec::from_iter(["--mark", "%first"].into_iter().chain(library.as_deref()));
        let facts = facts(&folder, &words);
        let check = |start: &str, path: &str, expected: Value| {
            assert_eq!(
                line(&facts, start).pointer(path),
                Some(&expected),
                "{start}{path} {library:?}"
            );
        };
        check("%first", "/facts/known_bits", json!("0".repeat(30) + "??"));
        check("%first", "/facts/range", json!("[0,4)"));
        check("%first", "/facts/never_poison", json!(false));
        check("%first", "/clobber/kind", json!("instruction"));
        check("%small", "/facts/never_undef_or_poison", json!(true));
        check("%small", "/operands/0/facts/lazy_range", json!("full-set"));
        // Below the branch on `%small`.
        check("%sum", "/operands/0/facts/lazy_range", json!("[0,16)"));
        check("%sum", "/operands/0/facts/known_bits", json!("0".repeat(28) + "????"));
        check("%next", "/facts/never_zero", json!(true));
        check("%eight", "/scev/expression", json!("{0,+,8}<nuw><nsw><%loop>"));
        check("%eight", "/loop", json!("%loop"));
        check("%last", "/clobber/block", json!("%exit"));
        check("store i32 1", "/alias/by_addresses", json!("NoAlias"));
        check("store i32 2", "/alias/answer", json!("MustAlias"));
        check("store float", "/alias/answer", json!("NoAlias"));
        check("store float", "/alias/by_addresses", json!("MayAlias"));
        check("store float", "/alias/by_tbaa", json!("NoAlias"));
        check("call", "/alias/answer", json!("Ref"));
        assert_eq!(facts["loops"][0]["trip_count"], 100);
        assert_eq!(facts["loops"][1]["backedges"], "%n");
    }
    let scoped = facts(&folder, &["--value", "%other", "--mark", "store i32 4"]);
    assert_eq!(scoped["values"][0]["alias"]["by_scopes"], "NoAlias");
}

#[test]
fn debug_info_is_left_out_and_a_loops_properties_are_kept() {
    let ran = Folder::new().run("show --sample bpf-core --at 0 --pane facts --json").exits(0);
    let functions = ran.json_lines()[0]["functions"].take();
    assert!(
        functions.as_array().unwrap().iter().all(|it| it["values"][0].is_object()),
        "{functions}"
    );

    let Some(clang) = tool_of(22, "clang-22") else { return };
    let folder = Folder::new().on(22).unwrap();
    // Only `mustprogress`, beside the loop's locations, rules out that this never ends.
    folder.write(
        "f.c",
        "void f(unsigned n, int *p) { for (unsigned i = 0; i != n; i += 2) *p = 0; }",
    );
    let words = "--no-default-config -g -O1 -Xclang -disable-llvm-passes -S -emit-llvm f.c";
    run(Command::new(clang).current_dir(folder.0.path()).args(words.split(' '))).exits(0);
    let ran = folder.run("show f.ll -p sroa --pane facts --json").exits(0);
    assert!(ran.json_lines()[0]["functions"][0]["loops"][0]["backedges"].is_string(), "{ran:?}");
}

#[test]
fn a_line_that_the_step_erases_is_asked_about_before_it() {
    let folder = Folder::new();
    folder.write(
        "f.ll",
        "define i1 @f(i8 %a) {\n%w = zext i8 %a to i32\n%c = icmp ult i32 %w, 256\nret i1 %c\n}",
    );
    let text = folder.output("show f.ll -p instsimplify --at 1 --pane facts --value %c");
    assert!(text.contains("before this step") && text.contains("[0,256) by"), "{text}");
}

#[test]
fn a_line_that_is_not_one_is_refused_and_no_llvm_is_explained() {
    let folder = Folder::with_case("facts.ll");
    let show = |words: &str| folder.run(&format!("show f.ll --at 0 -p dce --pane {words}"));
    show("facts --value %firts").exits(2).says(&["did you mean `%first`"]);
    show("facts --value store").exits(2).says(&["fits 5 lines", "store i32 4"]);
    show("gep --value %first").exits(2).says(&["--pane facts"]);

    folder.run("record f.ll -p dce -o f.irtrace").exits(0);
    let mut replay = folder.command("show f.irtrace --pane facts");
    let ran = run(replay.env("IRSTEP_LLVM", folder.path("none.so"))).exits(1);
    assert!(ran.stdout.contains("need its library") && !ran.stdout.contains("range"), "{ran:?}");
}

#[test]
fn the_pane_follows_the_cursor_and_compares_with_the_mark() {
    let folder = Folder::with_case("facts.ll");
    let mut terminal = Terminal::spawn(&folder.command("f.ll -p dce"), 170, 50);
    terminal.shows("q quit").shows("%eight").press("/%first =\rH");
    terminal.shows("What LLVM knows").shows("clobbered by store 2, %q").shows("[0,4) by");
    terminal.press("mk").shows("NoAlias: they never overlap");
    terminal.press("/%eight =\r").shows("{0,+,8}<nuw><nsw><%loop>").shows("trip count   100");
}
