//! Presentation mode, in a pseudo-terminal.

use crate::support::terminal::Terminal;
use crate::support::{irstep, run};
use tempfile::TempDir;

const PAGE_DOWN: &str = "\x1b[6~";
const PAGE_UP: &str = "\x1b[5~";

const TWO_FOLDS: &str = "\
define i32 @times8(ptr noundef %p) {
  %a = load i32, ptr %p, align 4
  %r = mul i32 %a, 8
  ret i32 %r
}
define i32 @plus7(i32 %a) {
  %r = add i32 7, %a
  ret i32 %r
}
";

fn start(words: &str) -> Terminal {
    Terminal::spawn(irstep().args(words.split(' ')), 80, 24)
}

/// Presents a saved trace, so that no key races the recording.
fn present(module: &str, passes: &str, flags: &[&str]) -> (TempDir, Terminal) {
    let folder = tempfile::tempdir().unwrap();
    let [input, trace] = ["m.ll", "m.irtrace"].map(|name| folder.path().join(name));
    std::fs::write(&input, module).unwrap();
    run(irstep().arg("record").arg(input).args(["-p", passes, "-o"]).arg(&trace)).exits(0);
    let mut terminal = Terminal::spawn(irstep().arg(trace).arg("--present").args(flags), 80, 24);
    terminal.shows("Space next");
    (folder, terminal)
}

#[test]
fn a_clicker_steps_and_stops_at_the_end() {
    let (_folder, mut terminal) = present(TWO_FOLDS, "instcombine", &[]);
    terminal.press(PAGE_DOWN).shows("1 / 2").shows("+   %r = shl i32 %a, 3");
    terminal.press(" ").shows("2 / 2").shows("InstCombine on @plus7");
    terminal.press("\x1b[C").shows("result").press(PAGE_DOWN).shows("this is the end");
    terminal.press(PAGE_UP).shows("2 / 2").press("\x7f").shows("1 / 2");
    assert!(terminal.press("q").ends().success());
}

#[test]
fn stray_keys_do_nothing_and_the_debugger_keeps_the_place() {
    let (_folder, mut terminal) = present(TWO_FOLDS, "instcombine", &[]);
    terminal.press(" ").shows("1 / 2").press("\x1b[15~b.\tu").click(10, 0);
    terminal.press("P").shows("step 1/2").shows("Passes");
    terminal.press("n").shows("step 2/2").press("P").shows("2 / 2");
}

#[test]
fn clutter_is_hidden_unless_the_rewrite_edits_it() {
    let (_folder, mut terminal) = present(TWO_FOLDS, "instcombine", &["--at", "1"]);
    terminal.shows("@times8(ptr %p)").shows("load i32, ptr %p");
    assert!(!terminal.screen().contents().contains("align"));
    terminal.press("M").shows("ptr noundef %p").shows("align 4");

    let module = "define i32 @f(ptr align 16 %p) {\n%a = load i32, ptr %p, align 4\nret i32 %a\n}";
    let (_folder, mut terminal) = present(module, "infer-alignment", &["--at", "1"]);
    terminal.shows("ptr %p, align 4").shows("ptr %p, align 16").shows("@f(ptr %p)");
}

#[test]
fn untouched_blocks_fold_and_the_rest_is_dimmed_without_colour() {
    let calls = "call void @g()\n".repeat(30);
    let module = format!(
        "declare void @g()\ndefine i32 @f(i32 %a, i1 %c) {{\nentry:\nbr i1 %c, label %long, label %end\n\
         long:\n{calls}br label %end\nend:\n%r = mul i32 %a, 8\nret i32 %r\n}}"
    );
    let (_folder, mut terminal) = present(&module, "instcombine", &["--theme", "plain"]);
    terminal.press(" ").shows("long: … 31 lines").shows("-   %r = mul").shows("ret i32 %r");
    let is_dim = |text: &str| {
        let screen = terminal.screen();
        let row = screen.rows(0, 80).position(|row| row.contains(text)).unwrap();
        screen.cell(row as u16, 5).unwrap().dim()
    };
    assert!(is_dim("ret i32 %r") && !is_dim("+   %r = shl"));
}

#[test]
fn autoplay_stops_at_the_end_and_a_step_key_pauses_it() {
    let (_folder, mut terminal) = present(TWO_FOLDS, "instcombine", &["--autoplay", "0.1"]);
    terminal.shows("result").shows("paused · 0.1 s a step");

    let (_folder, mut terminal) = present(TWO_FOLDS, "instcombine", &["--autoplay", "600"]);
    terminal.shows("playing · 600 s").press("+").shows("playing · 30 s");
    terminal.press("n").shows("1 / 2").shows("paused · 30 s").press(">").shows("playing");
    run(irstep().args(["--autoplay", "0"])).exits(2).says(&["from 0.1 to 3600"]);
}

#[test]
fn a_click_returns_to_the_talk() {
    let mut terminal = start("tour sroa");
    terminal.shows("1 / ").press(PAGE_DOWN).shows("2 / ");
    terminal.press("nn").shows("returns to the talk");
    terminal.press(PAGE_DOWN).shows("Space next").shows("2 / ").press(PAGE_DOWN).shows("Part 1");
}

#[test]
fn a_clicker_goes_through_findings() {
    let mut terminal = start("--sample invalid --present");
    terminal.shows("1 / 4").shows("is used on a path that never defines it").shows("◂ used here");
    terminal.press("   ").shows("4 / 4").press(" ").shows("this is the end");
}

#[test]
fn any_size_of_screen_will_do() {
    for (columns, rows) in [(2, 2), (9, 4), (30, 7), (200, 3)] {
        let mut terminal = Terminal::spawn(irstep().args(["tour", "sroa"]), columns, rows);
        terminal.until("the screen", |screen| screen.alternate_screen());
        assert!(terminal.press("  jjZ Z  q").ends().success());
    }
}

#[test]
fn a_note_fills_its_lines() {
    start("tour instcombine").shows("LLVM made: - is what went, + what came,");
}

#[test]
fn no_word_of_a_note_stands_alone() {
    let mut terminal = Terminal::spawn(irstep().args(["tour", "instcombine"]), 200, 50);
    terminal.shows("1 / ").press(" ").shows("2 / ").shows("written only once.");
}

/// Each store to `%slot` is two lines from the next, and they all go in one step.
fn scattered_stores(count: usize) -> String {
    let store = |n| format!("store i32 {n}, ptr %slot\ncall void @g()\ncall void @g()\n");
    let stores: String = (0..count).map(store).collect();
    format!(
        "declare void @g()\n\
         define void @f() {{\n%slot = alloca i32\n{stores}ret void\n}}"
    )
}

fn rows(terminal: &Terminal) -> Vec<String> {
    terminal.screen().rows(0, 80).map(|row| row.trim().to_owned()).collect()
}

#[test]
fn no_fold_takes_the_room_of_a_changed_line() {
    let (_folder, mut terminal) = present(&scattered_stores(10), "mem2reg", &["--at", "1"]);
    terminal.shows("-   %slot = alloca").shows("-   store i32 9,");
    let stores: Vec<_> =
        rows(&terminal).into_iter().filter(|row| row.starts_with("-   s")).collect();
    assert_eq!(stores.len(), 10);
    assert!(stores[..9].iter().all(|row| row.ends_with("  … 2 lines")), "{stores:?}");

    let (_folder, mut terminal) = present(&scattered_stores(30), "mem2reg", &["--at", "1"]);
    terminal.shows("- 31 removed: 30 store, 1 alloca");
}

#[test]
fn a_long_function_says_that_it_goes_on_and_leaves_the_footer_alone() {
    let (_folder, mut terminal) = present(&scattered_stores(10), "no-op-module", &[]);
    terminal.shows("↓ 22 more (j/k)");
    assert_eq!(rows(&terminal)[21..23], ["↓ 22 more (j/k)", ""]);
    terminal.press("99j").shows("ret void").shows("↑ 22 more (j/k)");
}

#[test]
fn a_tall_lens_takes_screens_of_its_own_and_scrolls_when_zoomed() {
    const WHEEL_DOWN_ON_LENS: &str = "\x1b[<65;20;12M";
    let mut terminal = Terminal::spawn(irstep().args(["tour", "sroa"]), 80, 16);
    terminal.shows("1 / ").press("2g").shows("6 removed").press(" ").shows("before its split");
    terminal.press("Z").shows("more (j/k) · Z shows the IR").press(WHEEL_DOWN_ON_LENS).shows("↑ 1");
    terminal.press("99j").shows("load i32 %2 ").press("Z2g").shows("6 removed");
}

#[test]
fn the_lines_that_the_lens_draws_for_a_named_value_are_shown() {
    let mut terminal = start("tour sroa");
    terminal.shows("▸   %a = alloca").shows("%0 = load i32, ptr %x").shows("%2 = load i32, ptr %y");
}

#[test]
fn a_lens_leaves_the_heart_of_a_rewrite_in_view() {
    let mut terminal = start("tour bpf-core");
    terminal.shows("1 / ").press(" ").shows("= external global i64").shows("+   %3 = load");
    terminal.press("4g").shows("-   %call =").shows("+   %call =").press(" ").shows(".dport  ");
}

#[test]
fn a_finding_shows_only_its_function() {
    let mut terminal = Terminal::spawn(irstep().args(["tour", "verifier"]), 200, 50);
    terminal.shows("1 / ").press("3g").shows("verifier · @count").shows("ret void");
    assert_eq!(terminal.screen().contents().matches("define ").count(), 1);
}

#[test]
fn help_lists_the_keys_of_the_stage() {
    let mut terminal = start("tour sroa");
    terminal.shows("1 / ").press("?").shows("scroll the lens").shows("uses the new value");
    assert!(!terminal.screen().contents().contains("breakpoint"));
}

#[test]
fn a_what_if_is_named_on_the_stage_and_never_stands_under_a_slide() {
    let mut terminal = start("tour sroa");
    terminal.shows("1 / ").press(" ").shows("2 / ").press("PO").shows("[WHAT IF] SROA off");
    terminal.press("P").shows("WHAT IF SROA off · ").shows("returns to the talk");
    terminal.press(" ").shows("▌ Split").shows("6 removed");
    assert!(!terminal.screen().contents().contains("WHAT IF"));
    terminal.press("t").shows("WHAT IF SROA off");
}

#[test]
fn a_window_that_shrinks_and_grows_back_is_drawn_again() {
    let mut terminal = start("tour sroa");
    terminal.shows("q quit").resize(20, 4).resize(80, 24).shows("q quit");
}
