//! The real binary in a pseudo-terminal.

use crate::support;
use std::process::Command;

use crate::support::terminal::Terminal;
use crate::support::{irstep, run};
use tempfile::TempDir;

const BROKEN_BY_PASS: &str = "tests/cases/dbg-broken-by-pass.ll";

const MODULE: &str = "\
define i32 @times8(i32 %a) {
  %r = mul i32 %a, 8
  ret i32 %r
}
define i32 @plus7(i32 %a) {
  %r = add i32 7, %a
  ret i32 %r
}
";

fn module(text: &str) -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("m.ll");
    std::fs::write(&path, text).unwrap();
    (folder, path.to_str().unwrap().to_owned())
}

fn debug_with(command: &mut Command) -> Terminal {
    let (_folder, path) = module(MODULE);
    let mut terminal = Terminal::spawn(command.args([&path, "-p", "instcombine"]), 80, 24);
    terminal.shows("2 rewrites in all functions").shows("q quit");
    terminal
}

fn debug() -> Terminal {
    debug_with(&mut irstep())
}

#[test]
fn steps_both_ways_and_quits() {
    let mut terminal = debug();
    terminal.press("n").shows("-   %r = mul i32 %a, 8").shows("+   %r = shl i32 %a, 3");
    terminal.shows("InstCombinerImpl::visitMul");
    terminal.press("n").shows("+   %r = add i32 %a, 7");
    terminal.press("p").shows("step 1/2").press("G").shows("Result").press("g").shows("step 0/2");
    terminal.press("?").shows("next pass run");
    assert!(terminal.press("q").ends().success());
}

#[test]
fn one_enter_opens_a_sample() {
    let mut terminal = Terminal::spawn(&irstep(), 80, 24);
    terminal.shows("Samples").press("7j\r").shows("@scale").press("]").shows("merge %for.inc");
    assert!(terminal.press("q").ends().success());
}

#[test]
fn keys_work_when_the_module_came_on_stdin() {
    let (_folder, path) = module(MODULE);
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"cat "$1" | "$0" - -p instcombine"#, env!("CARGO_BIN_EXE_irstep"), &path]);
    let mut terminal = Terminal::spawn(&shell, 80, 24);
    terminal.shows("step 0/").press("n").shows("shl i32 %a, 3");
    assert!(terminal.press("q").ends().success());
}

#[test]
fn a_failed_recording_keeps_its_steps_and_shows_the_message() {
    let case = support::in_crate("tests/cases/instcombine-fixpoint.ll");
    let mut terminal = Terminal::spawn(irstep().arg(case).args(["-p", "instcombine"]), 80, 24);
    terminal.shows("LLVM failed in InstCombinePass on @publish").press("n").shows("step 1/");
    terminal.press("G").shows("did not reach a fixpoint");
    assert!(terminal.press("q").ends().success());
}

#[test]
fn a_saved_trace_opens_without_llvm() {
    let (_folder, path) = module(MODULE);
    let trace = format!("{path}.irtrace");
    run(irstep().args(["record", &path, "-p", "instcombine", "-o", &trace])).exits(0);
    let mut terminal = Terminal::spawn(irstep().arg(&trace).env("IRSTEP_LLVM", "/absent"), 80, 24);
    terminal.shows("step 0/2").press("2n").shows("+   %r = add i32 %a, 7");
}

#[test]
fn the_mouse_seeks_and_a_resize_redraws() {
    let mut terminal = debug();
    terminal.click(4, 3).shows("step 2/2").click(1, 22).shows("step 0/2");
    terminal.resize(120, 30).until("the key bar at the new corner", |screen| {
        screen.rows(110, 10).last().is_some_and(|corner| corner.contains("q quit"))
    });
}

#[test]
fn no_color_is_obeyed() {
    let has_colour = |terminal: &Terminal| {
        let cells = (0..24).flat_map(|row| (0..80).map(move |column| (row, column)));
        let mut cells = cells.filter_map(|(row, column)| terminal.screen().cell(row, column));
        cells.any(|cell| [cell.fgcolor(), cell.bgcolor()] != [vt100::Color::Default; 2])
    };
    assert!(has_colour(debug().press("n").shows("visitMul")));
    assert!(!has_colour(debug_with(irstep().env("NO_COLOR", "1")).press("n").shows("visitMul")));
}

#[test]
fn the_terminal_is_restored_on_every_way_out() {
    assert!(debug().press("\x03").ends().success());
    for signal in ["TERM", "HUP", "INT"] {
        assert!(debug().signal(signal).ends().signal().is_some(), "{signal}");
    }
}

#[test]
fn suspends_and_resumes() {
    let mut terminal = debug();
    terminal.press("\x1a").until("the shell's screen", |screen| !screen.alternate_screen());
    let status = format!("/proc/{}/status", terminal.process_id());
    while !std::fs::read_to_string(&status).unwrap().contains("(stopped)") {
        std::thread::yield_now();
    }
    terminal.until("the cursor", |screen| !screen.hide_cursor()).assert_restored();
    terminal.signal("CONT").shows("q quit").press("n").shows("step 1/2");
    assert!(terminal.press("q").ends().success());
}

#[test]
fn an_invalid_module_opens_on_its_first_finding() {
    let mut terminal = Terminal::spawn(irstep().args(["--sample", "invalid"]), 80, 24);
    terminal.shows("Finding 1/4").shows("line 12").shows("▌ ✗  ret i32 %flipped");
    terminal.shows("Instruction does not dominate all uses!");
    terminal.press("e").shows("Finding 2/4").shows("▌ ✗  %i = phi");
    terminal.press("n").shows("no pass ran: e goes");
    terminal.press("EE").shows("Finding 4/4").shows("▌ ✗  call void @llvm.memcpy");
    terminal.resize(130, 40).press("E").shows("Finding 3/4").shows("TBAA paths");
    assert!(terminal.press("q").ends().success());
}

#[test]
fn broken_debug_info_is_a_finding_until_it_is_stripped() {
    let text = std::fs::read_to_string(support::in_crate(BROKEN_BY_PASS)).unwrap();
    let (_folder, path) = module(&text.replace("line: 7, scope: !5", "line: 7, scope: !4"));
    let mut terminal = Terminal::spawn(irstep().args([&path, "-p", "sroa"]), 80, 24);
    terminal.shows("Finding 1/").shows("--strip-debug runs the passes anyway");
    let mut terminal = Terminal::spawn(irstep().args([&path, "-psroa", "--strip-debug"]), 80, 24);
    terminal.shows("step 0/2").press("G").shows("call void @on_tick()");
}

#[test]
fn a_module_that_a_pass_broke_opens_at_the_culprit() {
    let (folder, case) = (tempfile::tempdir().unwrap(), support::in_crate(BROKEN_BY_PASS));
    let mut live = Terminal::spawn(irstep().arg(&case).args(["-p", "sroa,instsimplify"]), 80, 24);
    live.shows("this step of SROA left it so").shows("▌+✗  call void @on_tick()");

    let trace = folder.path().join("m.irtrace");
    run(irstep().arg("record").arg(case).args(["-p", "sroa", "-o"]).arg(&trace)).exits(1);
    Terminal::spawn(irstep().arg(&trace), 80, 24).shows("this step of SROA left it so");
    let mut elsewhere = Terminal::spawn(irstep().arg(&trace).args(["--at", "0"]), 80, 24);
    elsewhere.shows("step 0/").shows("e shows why").press("e").shows("Finding 1/1");
}

#[test]
fn a_key_that_arrives_with_a_resize_is_heard() {
    let mut terminal = debug();
    for _ in 0..100 {
        terminal.resize(90, 30).press("G").shows("step 2/2");
        terminal.resize(80, 24).press("g").shows("step 0/2");
    }
}

#[test]
fn a_long_burst_of_keys_is_heard_to_its_end() {
    let mut terminal = debug();
    terminal.signal("STOP").press(&format!("{}q", "np".repeat(1500))).signal("CONT");
    assert!(terminal.ends().success());
}
