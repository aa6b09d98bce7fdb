//! A folder as INPUT: the traces of a build, or a project that has none yet.

use std::fs;

use serde_json::json;

use crate::support::folder::Folder;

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
    let spaced = crate::support::run(folder.command("show").arg("my crate"));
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
