//! A folder as INPUT: the traces of a build, or a project that has none yet.

use std::fs;

use serde_json::json;

use crate::support::folder::Folder;
use crate::support::terminal::Terminal;
use crate::support::{run, tool};

const MAIN: &str = "
    int scale(int, int);
    static int once(int x) { return x * 4; }
    static __attribute__((noinline)) int helper(int x) { return x * 16; }
    int main(int count, char **words) { return scale(once(count), 8) + helper(count); }";
const SCALE: &str = "
    static __attribute__((noinline)) int helper(int x) { return x ^ 21; }
    __attribute__((noinline)) int scale(int x, int by) { return helper(x) * by * 2; }";

/// `t` holds the traces of a program of two files, which both have a `helper`.
fn linked(lto: &str) -> Option<Folder> {
    let (clang, lld) = tool("clang-22").zip(tool("ld.lld"))?;
    let folder = Folder::new();
    folder.write("main.c", MAIN);
    folder.write("scale.c", SCALE);
    let mut build = folder.command("build -o t --");
    build.arg(clang).args(["-O2", &format!("-flto={lto}"), "-fuse-ld=lld", "main.c", "scale.c"]);
    run(build.arg(format!("--ld-path={}", lld.display()))).exits(0);
    Some(folder)
}

#[test]
fn a_function_is_followed_from_its_compilation_through_the_link() {
    for (lto, merged) in [("thin", "scale.c"), ("full", "ld-temp.o")] {
        let Some(folder) = linked(lto) else { return };
        let steps = folder.json("t --function scale");
        let mut stages: Vec<_> =
            steps.iter().map(|it| json!([it["module"], it["stage"]])).collect();
        stages.dedup();
        let later = ["link", "machine"].map(|stage| json!([merged, stage]));
        assert_eq!(stages, [&[json!(["scale.c", "compile"])][..], &later].concat());
        let headings = folder.output("log t --function scale");
        let headings: Vec<_> = headings.lines().filter(|line| !line.starts_with(' ')).collect();
        assert_eq!(headings[..2], ["scale.c (compile)", &format!("{merged} (link)")]);
        assert!(headings.len() == 3 && headings[2].ends_with("back end)"), "{headings:?}");

        let show = |words: &str| folder.output(&format!("show t {words}"));
        let (input, result) = (show("--function scale --at 0"), show("--function scale"));
        assert!(input.contains("alloca") && input.matches("define").count() == 1, "{input}");
        let last = folder.output(&format!("show t/{merged}.link.irtrace --function scale"));
        assert_eq!(result, last);
        assert_eq!(show("").matches("\ndefine ").count(), 4, "{}", show(""));

        assert_eq!(show("--function helper").matches("define ").count(), 2);
        let own = show("--function helper --only scale.c");
        assert!(own.contains("xor") && !own.contains("shl"), "{own}");

        let stats = &folder.run("stats t --json --function scale").exits(0).json_lines()[0];
        let size = |text: &str| text.lines().filter(|line| line.starts_with("  ")).count();
        assert_eq!(stats["instructions_before"], size(&input));
        assert_eq!(stats["instructions_after"], size(&result));
    }
}

#[test]
fn what_is_not_shown_of_a_build_is_said() {
    let Some(folder) = linked("full") else { return };
    folder.run("show t --only scale.c").exits(0).says(&["goes on in ld-temp.o (link)"]);
    folder.run("record t -o again").exits(2).says(&["takes one pipeline, and 3 were chosen"]);

    let gone = folder.run("show t --function once").exits(0).says(&["erased it"]);
    let step = gone.stderr.split("--at ").nth(1).unwrap().split(' ').next().unwrap();
    assert!(folder.output(&format!("show t --function once --at {step}")).contains("shl"));

    let mut index: serde_json::Value =
        serde_json::from_slice(&folder.read("t/index.json")).unwrap();
    index["lost"] = json!([{ "module": "late.c", "stage": "link" }]);
    folder.write("t/index.json", index.to_string());
    let loss = "lost the trace of late.c (link)";
    assert_eq!(folder.run("show t --function scale").exits(0).stderr.matches(loss).count(), 1);
    folder.run("show t --function late").exits(2).says(&[loss]);

    let whole = folder.read("t/scale.c.irtrace");
    folder.write("t/scale.c.irtrace", &whole[..whole.len() - 1]);
    let log = folder.run("log t --function scale").exits(0);
    let log = log.says(&["scale.c (compile): what follows is about scale.c.irtrace", "cut off"]);
    assert!(log.stdout.contains("ld-temp.o (link)"), "{}", log.stdout);
}

#[test]
fn the_debugger_picks_from_the_whole_build() {
    let Some(folder) = linked("thin") else { return };
    let mut terminal = Terminal::spawn(&folder.command("t"), 100, 30);
    terminal.shows("5 of 5 functions").press("helper scale.c").shows("1 of 5").press("\r");
    terminal.shows("compile  step 0/").press("G").shows("back end  step").shows("xor i32");
    terminal.press("f").shows("Esc back").press("\x15once\r").shows("@once  input").press("q");
    assert!(terminal.ends().success());

    let mut terminal = Terminal::spawn(&folder.command("t --function scale"), 100, 30);
    terminal.shows("@scale  input");
    let step = &folder.json("t --function scale --where pass:instcombine").pop().unwrap()["step"];
    let mut terminal =
        Terminal::spawn(&folder.command(&format!("t --function scale --at {step}")), 100, 30);
    terminal.shows(&format!("link  step {step}/"));
}

#[test]
fn a_project_gets_the_command_that_records_it() {
    let folder = Folder::new();
    for name in ["my crate", "c", "empty"] {
        fs::create_dir(folder.path(name)).unwrap();
    }
    for name in ["Cargo.toml", "my crate/Cargo.toml", "c/Makefile"] {
        folder.write(name, "");
    }
    for (words, command) in [
        (".", "irstep build -- cargo build --release\n"),
        ("log Cargo.toml", "irstep build -- cargo build --release\n"),
        ("export Cargo.toml -o a.html", "irstep build -- cargo build --release\n"),
        ("c", "irstep build -- make -C c CC=clang"),
        ("record c/Makefile -o a", "irstep build -- make -C c CC=clang"),
        ("stats empty", "irstep build -- COMMAND"),
    ] {
        folder.run(words).exits(2).says(&[command]);
    }
    let spaced = run(folder.command("show").arg("my crate"));
    spaced.exits(2).says(&["--manifest-path 'my crate/Cargo.toml'"]);
}

#[test]
fn a_folder_that_lies_is_refused_with_the_cause() {
    let folder = Folder::new();
    fs::create_dir(folder.path("t")).unwrap();
    folder.output("record f.ll -o outside");
    fs::copy(folder.path("outside"), folder.path("t/good")).unwrap();
    std::os::unix::fs::symlink("../outside", folder.path("t/link")).unwrap();
    assert!(
        std::process::Command::new("mkfifo").arg(folder.path("t/pipe")).status().unwrap().success()
    );
    let log = |version: u32, file: &str, function: &str| {
        let entry =
            json!({ "file": file, "steps": 1, "functions": [{ "name": function, "steps": 1 }] });
        let index = json!({ "irstep_build": version, "traces": [entry], "later": true });
        folder.write("t/index.json", format!("\u{feff}{index:#}\n").replace('\n', "\r\n"));
        folder.run(&format!("log t --function {function}"))
    };
    assert_eq!(log(1, "good", "f").exits(0).stdout, folder.output("log outside --function f"));
    assert_eq!(folder.output("log t/index.json"), folder.output("log outside"));
    for (ran, cause) in [
        (log(2, "good", "f"), "a newer irstep made it"),
        (log(1, "../outside", "f"), "not the name of a file in the folder"),
        (log(1, "link", "f"), "it is a link"),
        (log(1, "pipe", "f"), "not a plain file"),
        (log(1, "absent", "f"), "cannot open t/absent"),
        (log(1, "index.json", "f"), "not an irstep trace"),
        (log(1, "good", "g"), "no function `g`, though the index lists it"),
        (folder.run("log t -O1"), "-O cannot apply"),
        (folder.run("log f.ll --only f.ll"), "--only needs INPUT to be the folder"),
    ] {
        ran.exits(2).says(&[cause]);
    }
}
