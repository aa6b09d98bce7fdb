//! Themes, colour depths and `--ascii`, on a real terminal.

use std::{fs, process::Command};

use crate::support::folder::Folder;
use crate::support::in_crate;
use crate::support::terminal::Terminal;
use vt100::Color;

fn debugger(folder: &Folder, config: &str, flags: &str) -> Command {
    folder.write("config.toml", config);
    let mut command = folder.command(&format!("-p instcombine {flags}"));
    command.arg(folder.path("f.ll")).env("IRSTEP_CONFIG", folder.path("config.toml"));
    command
}

fn open(command: &Command) -> Terminal {
    Terminal::spawn(command, 120, 30)
}

#[track_caller]
fn has_paper(terminal: &mut Terminal, paper: Color) -> &mut Terminal {
    terminal.until(&format!("{paper:?}"), |screen| screen.cell(15, 119).unwrap().bgcolor() == paper)
}

#[test]
fn themes_switch_live_and_a_broken_one_loses_nothing() {
    let folder = Folder::new();
    fs::create_dir(folder.path("themes")).unwrap();
    fs::copy(in_crate("tests/cases/dusk.tmTheme"), folder.path("themes/dusk.tmTheme")).unwrap();
    folder
        .write("themes/light.toml", "\u{feff}inherits = 'light'\r\npalette.paper = '#fffff0'\r\n");
    folder.write("themes/loop.toml", "\ninherits = './loop.toml'");
    let mut terminal = open(&debugger(&folder, "theme = 'dusk'", "--colors truecolor"));
    has_paper(&mut terminal, Color::Rgb(0x2a, 0x24, 0x30));
    terminal.press("T").shows("theme dark; skipped one that is broken: see :theme loop");
    has_paper(terminal.press("T"), Color::Rgb(0xff, 0xff, 0xf0));
    has_paper(terminal.press(":theme high-contrast\r"), Color::Rgb(0xff, 0xff, 0xff));
    terminal
        .press(":theme loop\r")
        .shows("loop.toml:2: to inherit from `./loop.toml` makes a loop");
}

#[test]
fn a_wrong_theme_in_the_config_names_its_line_unless_a_flag_overrides_it() {
    let folder = Folder::new();
    let mut terminal = open(&debugger(&folder, "\ntheme = 'drak'", ""));
    terminal.shows("config.toml:2: there is no theme `drak`; did you mean `dark`?");
    assert_eq!(terminal.ends().exit_code(), 2);
    has_paper(&mut open(&debugger(&folder, "theme = 'drak'", "--theme light")), Color::Idx(231));
}

#[test]
fn the_depth_is_the_flags_then_the_files_then_the_terminals() {
    let folder = Folder::new();
    for (term, config, flags, paper) in [
        ("xterm-256color", "", "", Color::Idx(233)),
        ("xterm-direct", "", "", Color::Rgb(0x14, 0x17, 0x1e)),
        ("linux", "", "", Color::Idx(0)),
        ("linux", "colors = 256", "", Color::Idx(233)),
        ("linux", "colors = 256", "--colors 16 --theme light", Color::Idx(15)),
    ] {
        has_paper(&mut open(debugger(&folder, config, flags).env("TERM", term)), paper);
    }
}

#[test]
fn an_old_terminal_gets_only_basic_codes_and_ascii() {
    let folder = Folder::new();
    let mut terminal = open(&debugger(&folder, "ascii = true", "--colors 16"));
    terminal.press("n").shows("visitMul").press("v").shows("Control flow");
    terminal.press("?").shows("next theme").press("?P");
    terminal.until("the talk", |screen| !screen.contents().contains("next theme"));
    let written = terminal.written();
    assert!(written.is_ascii(), "{written}");
    assert!(written.contains("[92;40m") || written.contains("[91;40m"));
    assert!(["38;5;", "48;5;", "38;2;", "[59m"].iter().all(|code| !written.contains(code)));
    open(&debugger(&folder, "ascii = true", "--ascii=false")).shows("━");
}

#[test]
fn without_colour_a_selected_line_has_no_dim_text() {
    let folder = Folder::new();
    let mut terminal = open(&debugger(&folder, "", "--theme plain"));
    terminal.shows("step 0/").press("n").shows("step 1/").press("W").shows("▸ add        nsw");
    let screen = terminal.shows("every run of this pass").screen();
    let cells = (0..30).flat_map(|row| (0..120).filter_map(move |column| screen.cell(row, column)));
    let selected: Vec<_> = cells.filter(|cell| cell.inverse()).collect();
    assert!(!selected.is_empty() && !selected.iter().any(|cell| cell.dim()));
}
