//! The config file, through the real binary.

use std::{fs, process::Command};

use crate::support::folder::Folder;
use crate::support::run;
use crate::support::terminal::Terminal;

fn configured(folder: &Folder, config: &str, words: &str) -> Command {
    folder.write("config.toml", config);
    let mut command = folder.command(words);
    command.env("IRSTEP_CONFIG", folder.path("config.toml"));
    command
}

#[test]
fn flags_samples_and_traces_override_the_default_pipeline() {
    let folder = Folder::new();
    let config = "\u{feff}[defaults]\r\n\r\npipeline = 'no-op-module'\r\ntimeout = 60\r\n";
    let output = |words| run(&mut configured(&folder, config, words)).exits(0).stdout;
    assert_eq!(output("log f.ll"), "");
    assert!(output("log f.ll -p instcombine").contains("shl"));
    assert_eq!(output("log --sample sroa"), folder.output("log --sample sroa"));
    folder.output("record f.ll -p instcombine -o f.irtrace");
    output("record f.irtrace -o again.irtrace");
    assert!(output("log again.irtrace").contains("shl"));
}

#[test]
fn the_library_is_the_flags_then_the_environments_then_the_files() {
    let folder = Folder::new();
    let log = |words| configured(&folder, "defaults.llvm = 'file.so'", words);
    let beside_config = folder.path("file.so");
    run(&mut log("log f.ll")).exits(2).says(&[beside_config.to_str().unwrap()]);
    run(log("log f.ll").env("IRSTEP_LLVM", "env.so")).exits(2).says(&["env.so"]);
    run(log("log f.ll --llvm flag.so").env("IRSTEP_LLVM", "env.so")).exits(2).says(&["flag.so"]);
}

#[test]
fn it_is_found_in_the_usual_places_and_never_in_the_current_folder() {
    let folder = Folder::new();
    for place in ["xdg/irstep", "home/.config/irstep", "irstep", ".config/irstep", "."] {
        fs::create_dir_all(folder.path(place)).unwrap();
        folder.write(&format!("{place}/config.toml"), "wrong = 1");
    }
    let samples = || {
        let mut command = folder.command("samples");
        command.env_clear();
        command
    };
    let (xdg, home) = (("XDG_CONFIG_HOME", folder.path("xdg")), ("HOME", folder.path("home")));
    run(samples().envs([xdg, home.clone()])).exits(2).says(&["xdg/irstep/config.toml:1:"]);
    run(samples().envs([home])).exits(2).says(&["home/.config/irstep/config.toml:1:"]);
    run(samples().envs([("XDG_CONFIG_HOME", "."), ("HOME", "")])).exits(0);
    run(samples().env("IRSTEP_CONFIG", "absent.toml")).exits(2).says(&["absent.toml"]);
}

#[test]
fn a_mistake_names_its_line() {
    let folder = Folder::new();
    for (config, message) in [
        ("\nthem = 'dark'", ":2: there is no setting `them` here; did you mean `theme`?"),
        ("\n\ntheme = dark", ":3: "),
        ("colors = 88", ":1: expected `truecolor`, `256` or `16`"),
        ("[defaults]\ntimeout = -1", ":2: expected a number above 0"),
        ("[defaults]\npipeline = ''", ":2: the value is empty"),
        ("[show]\nnoise = 'yes'", ":2: invalid type"),
        ("[show]\npane = 'cgf'", ":2: there is no pane `cgf`"),
        ("[keys]\nzom = 'Y'", ":2: there is no action `zom`; did you mean `zoom`?"),
        ("[keys]\nzoom = 'Entr'", ":2: there is no key `Entr`; did you mean `Enter`?"),
        ("[keys]\nzoom = '4'", ":2: a digit cannot be a key"),
        ("[keys]\nzoom = 'n'", ":2: `n` is a key of `next-rewrite` too"),
        ("[keys]\nzoom = 'Y'\nblame = 'Y'", ":3: `Y` is a key of `zoom` too"),
        ("[keys]\nquit = []", ":2: `quit` needs a key"),
    ] {
        run(&mut configured(&folder, config, "samples")).exits(2).says(&["config.toml", message]);
    }
}

#[test]
fn the_debugger_obeys_and_shows_the_users_keys_and_view() {
    let folder = Folder::new();
    let config = "show.pane = 'cfg'\n[keys]\nnext-rewrite = ['p', '^n']\nprevious-rewrite = 'n'";
    let mut command = configured(&folder, config, "-p instcombine");
    let mut terminal = Terminal::spawn(command.arg(folder.path("f.ll")), 200, 50);
    terminal.shows("p/n rewrite").shows("Control flow").press("\x0e").shows("visitMul");
    terminal.press("?").shows("p ^N     next rewrite").shows("next-rewrite");
    assert!(terminal.press("q").ends().success());
}
