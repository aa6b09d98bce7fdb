//! Tours: the built-in ones, the file's mistakes, and marking and saving stops in the debugger.

use std::process::Command;

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{Ran, in_crate, irstep, library, run};

pub const NAMES: [&str; 7] =
    ["instcombine", "sroa", "tbaa", "bpf-core", "kernel", "verifier", "miscompile"];
const STOP: &str = "[[stop]]\nat = 'input'\n";

fn without_llvm() -> Command {
    let mut command = irstep();
    command.env("IRSTEP_LLVM", "/nonexistent/libLLVM.so");
    command
}

fn check(folder: &Folder, text: &str) -> Ran {
    folder.write("t.toml", text);
    folder.run("tour t.toml --check")
}

/// The lines of `--check`, without the last, which names the LLVM.
fn stops(ran: Ran) -> Vec<String> {
    let out = ran.exits(0).stdout;
    out.lines().filter(|line| line.starts_with(' ')).map(str::to_owned).collect()
}

#[test]
fn each_built_in_tour_plays_without_llvm_and_matches_a_fresh_recording() {
    let list = run(without_llvm().arg("tour")).exits(0).stdout;
    for name in NAMES {
        assert!(list.contains(name), "{list}");
        let stored = stops(run(without_llvm().args(["tour", name, "--check"])));
        assert!((5..=9).contains(&stored.len()), "{stored:?}");
        let is_repeat =
            |pair: &[String]| pair[0][4..] == pair[1][4..] && !pair[0].contains("result");
        assert!(!stored.windows(2).any(is_repeat), "two stops are one step: {stored:?}");
        let file = in_crate(&format!("samples/tours/{name}.toml"));
        let fresh = |llvm| run(irstep().args(["tour", "--check", "--llvm"]).arg(llvm).arg(&file));
        if let Some(llvm) = library(22) {
            // BPF's pass takes its chains in the order of their addresses, which varies.
            let in_any_order = |stops: &[String]| {
                let (mut steps, captions): (Vec<_>, Vec<_>) =
                    stops.iter().map(|it| (it[4..14].to_owned(), it[14..].to_owned())).unzip();
                steps.sort();
                (steps, captions)
            };
            let fresh = stops(fresh(llvm));
            assert_eq!(in_any_order(&fresh), in_any_order(&stored), "run samples/regenerate");
        }
        for llvm in [19, 20, 21, 23].into_iter().filter_map(library) {
            assert_eq!(stops(fresh(llvm)).len(), stored.len());
        }

        let text = run(irstep().args(["tour", name, "--source"])).exits(0).stdout;
        let tour: toml::Table = text.parse().unwrap();
        let mut terminal = Terminal::spawn(without_llvm().args(["tour", name]), 80, 24);
        for (stop, next) in tour["stop"].as_array().unwrap().iter().zip(2..) {
            let last_word = stop["note"].as_str().unwrap().rsplit(' ').next().unwrap();
            terminal
                .shows(stop["title"].as_str().unwrap())
                .shows(last_word)
                .press(&format!("{next}g"));
        }
        assert!(terminal.press("q").ends().success());
    }
}

#[test]
fn stored_traces_hold_no_path_of_a_machine() {
    for name in NAMES {
        let bytes = std::fs::read(in_crate(&format!("samples/tours/{name}.irtrace"))).unwrap();
        let starts = (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"\x28\xb5\x2f\xfd"));
        let mut unpacked = Vec::new();
        for start in starts {
            let mut frame = zstd::Decoder::new(&bytes[start..]).unwrap().single_frame();
            std::io::copy(&mut frame, &mut unpacked).unwrap();
        }
        let text = String::from_utf8_lossy(&unpacked);
        assert!(text.contains("llvm_version"));
        for path in ["/home/", "/root/", "/usr/", "/tmp/", env!("CARGO_MANIFEST_DIR")] {
            assert!(!text.contains(path), "{name} holds {path}");
        }
    }
}

#[test]
fn places_are_conditions_in_a_file_as_editors_save_it() {
    let text = "\u{feff}format = 1\nsample = 'folds'\n\n[[stop]]\nat = 'input'\n\
        [[stop]]\nwhere = 'op:icmp'\nnth = 2\n[[stop]]\nwhere = 'fn:is_digit'\nnth = 'last'\n\
        [[stop]]\nwhere = 'fn:rotate'\nwhole-run = true\n[[stop]]\nat = 'result'\n";
    let found = stops(check(&Folder::new(), &text.replace('\n', "\r\n")));
    let expected = [
        "step 0    the input",
        "step 5    %from",
        "step 7    %both",
        "step 8    the whole run of InstCombinePass",
        "step 9    the result",
    ];
    assert_eq!(found.len(), expected.len());
    found.iter().zip(expected).for_each(|(line, piece)| assert!(line.contains(piece), "{line}"));
}

#[test]
fn missing_stops_are_named_by_check_and_before_playing() {
    let folder = Folder::new();
    let text = "format = 1\nmodule = 'f.ll'\npasses = 'instcombine'\n[[stop]]\nwhere = 'op:mul'\n\
        [[stop]]\ntitle = 'Gone'\nwhere = 'op:sdiv'\n[[stop]]\nwhere = 'op:mul'\nnth = 2\n\
        [[stop]]\nat = 'input'\nvalue = '%nope'\n[[stop]]\nfinding = 'dominance'\n\
        [[stop]]\nat = 'result'\nfunction = 'g'\n";
    let said = [
        "5 of 6 stops not found",
        "t.toml:6: stop 2 (Gone): no step matches `op:sdiv`",
        "stop 3: `op:mul` matches only 1 step",
        "stop 4: no line defines `%nope`",
        "stop 5: the verifier finds nothing",
        "stop 6: the module defines no function `g`",
    ];
    assert!(check(&folder, text).exits(1).says(&said).stdout.contains("mul %a, 8 -> shl %a, 3"));
    folder.run("tour t.toml").exits(1).says(&said);
}

#[test]
fn a_mistake_names_its_line() {
    let folder = Folder::new();
    for (stop, line, words) in [
        ("where = 'opp:mul'", 4, "unknown key `opp`"),
        ("at = 'middle'", 4, "`input` or `result`"),
        ("at = 'input'\npane = 'x'", 5, "there is no pane `x`"),
        ("at = 'input'\nnots = ''", 5, "unknown field `nots`"),
        ("where = 'op:mul'\nnth = 0", 5, "a number from 1"),
        ("at = 'input'\nwhere = 'op:mul'", 5, "exactly one"),
        ("note = 'where?'", 3, "exactly one"),
        ("at = 'input", 4, "string"),
        ("at = “input”", 4, "`“` is no quote"),
        ("at =\u{a0}'input'", 4, "U+00A0 is no space"),
        ("at\u{a0}= 'input'", 4, "U+00A0 is no space"),
    ] {
        let text = format!("format = 1\r\nmodule = 'f.ll'\r\n[[stop]]\r\n{stop}\r\n");
        check(&folder, &text).exits(2).says(&[&format!("t.toml:{line}: "), words]);
    }
    check(&folder, "format = 2\nnew = 1\n").exits(2).says(&["t.toml:1: ", "format 1"]);
    check(&folder, "format = '1'").exits(2).says(&["begins with `format = 1`"]);
    check(&folder, "").exits(2).says(&["format = 1"]);
    folder.run("tour sora").exits(2).says(&["sroa"]);
}

#[test]
fn a_tour_runs_no_command_loads_no_plugin_and_writes_no_file() {
    let folder = Folder::new();
    folder.write("f.c", "int f(void) { return 1; }\n");
    for (keys, words) in [
        ("module = 'f.c'", "runs no compiler"),
        ("module = '.'", "is not a file"),
        ("module = 'f.ll'\nllvm-arg = '-stats'", "unknown field"),
        ("module = 'f.ll'\nload-pass-plugin = 'p.so'", "unknown field"),
        ("module = 'f.ll'\nllvm = 'libLLVM.so'", "unknown field"),
    ] {
        check(&folder, &format!("format = 1\n{keys}\n{STOP}")).exits(2).says(&[words]);
    }
    for passes in ["function(sroa,dot-cfg)", "view-callgraph", "dot-callgraph"] {
        check(&folder, &format!("format = 1\nmodule = 'f.ll'\npasses = '{passes}'\n{STOP}"));
    }
    assert_eq!(folder.file_count(), 3);
}

#[test]
fn marked_stops_are_saved_as_conditions_and_replace_no_file_unasked() {
    let folder = Folder::new();
    let path = folder.path("t.toml").display().to_string();
    folder.write("t.toml", "mine");
    let mut command = irstep();
    let mut terminal =
        Terminal::spawn(command.arg(folder.path("f.ll")).args(["-p", "instcombine"]), 120, 30);
    terminal.shows("mul i32").press("'\r").shows("stop 1 marked");
    terminal.press("n").shows("shl i32").press("'a \"shift\"\r").shows("stop 2 marked");
    terminal.press("G'\r").shows("stop 3 marked").press(":unstop 1\r").shows("leaves 2 stops");
    terminal.press(&format!(":tour {path}\r")).shows("exists");
    assert_eq!(folder.read("t.toml"), b"mine");
    terminal.press(&format!("\x15tour! {path}\r")).shows("saved 2 stops");
    assert!(terminal.press("q").ends().success());

    let tour: toml::Table = String::from_utf8(folder.read("t.toml")).unwrap().parse().unwrap();
    assert_eq!(tour["module"].as_str(), Some("f.ll"));
    assert_eq!(tour["stop"][0]["where"].as_str(), Some("pass:instcombine value:%r"));
    assert_eq!(tour["stop"][0]["note"].as_str(), Some("a \"shift\""));
    assert_eq!(stops(run(irstep().args(["tour", &path, "--check"]))).len(), 2);
    assert_eq!(folder.file_count(), 2);
}

#[test]
fn quitting_with_unsaved_stops_takes_two_keys_in_a_row() {
    let folder = Folder::new();
    let marked = || {
        let mut terminal = Terminal::spawn(irstep().args(["--sample", "folds"]), 80, 24);
        terminal.shows("mul i32").press("G").shows("result").press("'\r").shows("stop 1 marked");
        terminal
    };
    let warning = "1 stop not saved: :tour FILE saves; q quits anyway";
    let mut terminal = marked();
    terminal.press("q").shows(warning).press("g").shows("q quit ");
    terminal.press("?\x03").shows(warning).press("Pq").shows("not saved: P, then :tour FILE");
    assert!(terminal.press("q").ends().success());

    assert!(marked().press(":quit\r").shows(warning).press(":quit\r").ends().success());

    let mut terminal = marked();
    let save = format!(":tour! {}\r", folder.path("t.toml").display());
    terminal.press("q").shows(warning).press(&save).shows("saved 1 stop");
    terminal.press("'a new note\rq").shows(warning).press(&save).shows("saved 1 stop");
    assert!(terminal.press("q").ends().success());
}

#[test]
fn saving_spares_the_input_and_what_is_no_file() {
    let folder = Folder::new();
    std::fs::hard_link(folder.path("f.ll"), folder.path("link.toml")).unwrap();
    std::fs::create_dir(folder.path("folder.toml")).unwrap();
    let mut command = irstep();
    command.arg(folder.path("f.ll")).env("HOME", folder.0.path());
    let mut terminal = Terminal::spawn(&command, 120, 30);
    terminal.shows("mul i32").press("G").shows("result").press("'\r:");
    for (name, words) in [
        ("~/link.toml", "is the input"),
        ("~/folder.toml", "is not a file"),
        ("-", "a file's name"),
    ] {
        terminal.press(&format!("\x15tour! {name}\r")).shows(words);
    }
    terminal.press("\x15tour ~/t.toml\r").shows("saved 1 stop");
    assert_eq!(stops(folder.run("tour t.toml --check")).len(), 1);
}

#[test]
fn options_that_a_tour_cannot_name_put_the_trace_beside_it() {
    let folder = Folder::new();
    let path = folder.path("t.toml").display().to_string();
    let words = ["--sample", "folds", "--at", "6", "--llvm-arg=-inline-threshold=0"];
    let mut terminal = Terminal::spawn(irstep().args(words), 120, 30);
    terminal.shows("icmp slt i8 %c, 58").press("G").shows("result").press("6g'\r").shows("stop 1");
    terminal.press(&format!(":tour {path}\r")).shows("t.irtrace");
    assert!(terminal.press("q").ends().success());
    let found = stops(run(without_llvm().args(["tour", &path, "--check"])));
    assert!(found[0].contains("step 6    %to"), "{found:?}");
}

#[test]
fn the_first_run_offers_a_tour_even_without_llvm() {
    let mut terminal = Terminal::spawn(&without_llvm(), 80, 24);
    terminal.shows("New here?").press("7j\r").shows("/nonexistent/libLLVM.so");
    terminal.press("g\r").shows("One rewrite at a time").shows("shl i32 %a, 3");
    assert!(terminal.press("q").ends().success());
}
