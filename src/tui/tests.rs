//! Screens, from keys pressed on traces of real LLVM.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use insta::assert_snapshot;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;

use super::app::{App, Request};
use super::session::is_large;
use super::{BuildSource, Settings, Source};
use crate::samples::Sample;
use crate::testing::{build, record};
use crate::trace::wire::Record;
use crate::trace::{Build, BuildStage, Header, Outcome, Status, Step, Trace};
use crate::view::theme::Theme;

mod run;

const FOLDS: &str = "
    define i32 @times8(i32 %a) {
      %r = mul i32 %a, 8
      ret i32 %r
    }
    define i32 @_ZN4math5plus7Ei(i32 %a) {
      %r = add i32 7, %a, !note !0
      ret i32 %r
    }
    !0 = !{}";

struct Screen {
    app: App,
    buffer: Buffer,
}

impl Screen {
    fn of(source: Source, settings: &Settings) -> Screen {
        let app = App::new(source, settings, Theme::named("plain", false).unwrap()).unwrap();
        let mut screen = Screen { app, buffer: Buffer::empty(Rect::new(0, 0, 80, 24)) };
        screen.draw();
        screen
    }

    fn open(trace: Trace) -> Screen {
        Screen::of(Source::Saved(Box::new(trace)), &Settings::default())
    }

    fn draw(&mut self) {
        self.buffer.reset();
        self.app.update(self.buffer.area);
        self.app.draw(&mut self.buffer);
    }

    /// Draws until nothing more is to come.
    fn finish(&mut self) -> &mut Self {
        while self.app.is_busy() || self.app.is_waiting() {
            self.draw();
        }
        self
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '\x1b' => KeyCode::Esc,
                letter => KeyCode::Char(letter),
            };
            self.app.handle(&Event::Key(code.into()));
            self.draw();
        }
        self
    }

    fn text(&self) -> String {
        let rows = self.buffer.content.chunks(self.buffer.area.width.into());
        let rows = rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
        rows.map(|row| row.trim_end().to_owned() + "\n").collect()
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        assert!(self.text().contains(text), "no {text:?} on:\n{}", self.text());
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.text().contains(text), "{text:?} on:\n{}", self.text());
        self
    }

    /// The screen down to the detail pane, whose words the captions' own tests check.
    fn panes(&self) -> String {
        self.text().lines().take(17).collect::<Vec<_>>().join("\n")
    }
}

fn folds() -> Screen {
    Screen::open(record(FOLDS, "instcombine"))
}

#[test]
fn a_rewrite_is_shown_in_place() {
    let mut screen = folds();
    let panes = screen.press("n").shows("by InstCombinerImpl::visitMul").panes();
    // The pane below is as tall as the library's stack is deep.
    assert_snapshot!(panes.lines().take(12).collect::<Vec<_>>().join("\n"));
    let marked =
        screen.buffer.content.iter().filter(|cell| cell.modifier.contains(Modifier::UNDERLINED));
    assert_eq!(marked.map(|cell| cell.symbol()).collect::<String>(), "mul8shl3");
}

#[test]
fn help() {
    assert_snapshot!(folds().press("?").text());
}

#[test]
fn samples() {
    let mut screen = Screen::of(Source::Picker(Default::default()), &Settings::default());
    assert_snapshot!(screen.text());
    screen.press("8j").shows("Six peepholes").press("?").shows("next rewrite");
}

#[test]
fn a_function_is_picked_by_fuzzy_demangled_name() {
    let mut screen = folds();
    screen.press("fmpl7").shows("▸ @math::plus7 ").press("\nn").shows("step 2/2");
    screen.press("p").shows("step 0/2").lacks("times8").press("D").shows("@_ZN4math5plus7Ei(");
}

#[test]
fn a_rewrite_opens_into_changes_and_closes() {
    let mut screen = folds();
    screen.press("ns").shows("change 1/").press("s").shows("change 2/");
    screen.press("S").shows("change 1/").press("\x1b").lacks("change 1/").shows("step 1/2");
}

#[test]
fn metadata_is_hidden_until_asked_for() {
    folds().press("2n").lacks("!note").press("M").shows("add i32 %a, 7, !note !0");
}

#[test]
fn a_move_shows_both_places() {
    let ir = "define i32 @f(i32 %k, i32 %n) {
        entry:
          br label %loop
        loop:
          %i = phi i32 [ 0, %entry ], [ %next, %loop ]
          %step = mul i32 %k, %k
          %next = add i32 %i, %step
          %go = icmp slt i32 %next, %n
          br i1 %go, label %loop, label %exit
        exit:
          ret i32 0
        }";
    let mut screen = Screen::open(record(ir, "loop-mssa(licm)"));
    screen.press("n").shows(">   %step = mul").shows("<   %step = mul");
}

#[test]
fn an_attribute_group_is_spelled_out() {
    let mut screen = Screen::open(record("define void @f() {\n ret void\n}", "function-attrs"));
    screen.press("nd").shows("+ attributes #").shows("memory(none)");
}

#[test]
fn a_whole_run_is_one_diff_and_the_scroll_stays_still() {
    let filler: String = (0..40).map(|at| format!("store volatile i32 {at}, ptr %p\n")).collect();
    let ir = format!(
        "define void @f(i32 %a, ptr %p) {{\n{filler}%x = add i32 7, %a\n%y = add i32 9, %a
         store volatile i32 %x, ptr %p\nstore volatile i32 %y, ptr %p\n{filler}ret void\n}}"
    );
    let mut screen = Screen::open(record(&ir, "instcombine<no-verify-fixpoint>"));
    let row = |screen: &Screen| screen.text().lines().position(|line| line.contains("i32 39,"));
    let first = row(screen.press("n").shows("+   %x = add i32 %a, 7")).unwrap();
    assert_eq!(row(screen.press("n").shows("+   %y = add i32 %a, 9")), Some(first));
    screen.press("d").shows("-   %x = add i32 7, %a").shows("-   %y = add i32 9, %a");
}

#[test]
fn the_ends_are_shown_from_the_top() {
    let filler = "store volatile i32 0, ptr %p\n".repeat(40);
    let ir =
        format!("define i32 @f(i32 %a, ptr %p) {{\n{filler}%r = mul i32 %a, 8\nret i32 %r\n}}");
    let mut screen = Screen::open(record(&ir, "instcombine"));
    screen.press("n").lacks("define").press("G").shows("define");
    screen.press("p").lacks("define").press("g").shows("define");
}

#[test]
fn a_remark_names_functions_as_the_ir_does() {
    let ir = "define void @_ZN4math4idleEv() {\n ret void\n}
        define void @f() {\n call void @_ZN4math4idleEv()\n ret void\n}";
    let mut screen = Screen::open(record(ir, "inline"));
    screen.press("n").shows("remark: 'math::idle' inlined into 'f'");
    screen.press("D").shows("remark: '_ZN4math4idleEv' inlined");
}

#[test]
fn quiet_runs_are_counted_and_can_be_shown() {
    let mut screen = Screen::open(record(FOLDS, "sroa,instcombine"));
    screen.shows("2 hidden").lacks("SROA").press("a]").shows("SROA on @times8: no change");
}

#[test]
fn a_jump_in_the_step_number_is_explained() {
    let mut screen = folds();
    screen.press("n").lacks("skipped").press("gfmpl7\n").shows("the first, which is step 2");
    screen.press("n").shows("skipped 1 step outside @math::plus7 (F)").shows("step 2/2");
    screen.press("p").shows("skipped 1 step").press("2g").lacks("skipped");
}

#[test]
fn no_pane_keeps_blank_rows_while_the_ir_is_cut() {
    let filler = "store volatile i32 0, ptr %p\n".repeat(60);
    let ir = format!(
        "define i32 @f(i32 %a, ptr %p) {{\n%s = alloca i32\n{filler}store i32 %a, ptr %s
         %r = load i32, ptr %s\nret i32 %r\n}}"
    );
    let mut screen = Screen::open(record(&ir, "mem2reg"));
    screen.buffer.resize(Rect::new(0, 0, 100, 45));
    screen.press("n").shows("Alloca partitions");
    assert!(screen.text().lines().all(|row| !row.is_empty()), "{}", screen.text());
}

#[test]
fn a_bpf_program_opens_on_its_body() {
    let ir = "target triple = \"bpf\"
        define i32 @probe(ptr %ctx) section \"kprobe/f\" {
          %a = load i32, ptr %ctx
          %b = add i32 %a, 1
          %r = call i32 @____probe(i32 %b)
          ret i32 %r
        }
        define internal i32 @____probe(i32 %a) alwaysinline {
          %r = mul i32 %a, 8
          ret i32 %r
        }";
    Screen::open(record(ir, "default<O2>")).shows(" @____probe  input");
}

#[test]
fn opens_at_a_step_or_says_that_there_is_none() {
    let at = |step| {
        let settings = Settings { at: Some(Step(step)), ..Settings::default() };
        Screen::of(Source::Saved(Box::new(record(FOLDS, "instcombine"))), &settings)
    };
    at(2).shows("+   %r = add i32 %a, 7");
    at(9).shows("there is no step 9: the trace has 2 steps");
}

#[test]
fn says_what_is_wrong_with_a_recording() {
    let trace = |header: Header, outcome: Option<Outcome>| {
        let mut trace = Trace::default();
        for record in [Record::Header(header.into()), Record::Start]
            .into_iter()
            .chain(outcome.map(Box::new).map(Record::End))
        {
            trace.push(record).unwrap();
        }
        Screen::open(trace)
    };
    let lost = vec!["authors are unknown".to_owned()];
    trace(Header { lost, ..Header::default() }, None).shows("cut off").shows("authors are unknown");
    let warnings = vec!["debug info was dropped".to_owned()];
    trace(Header { warnings, ..Header::default() }, None).shows("debug info was dropped");
    let finished = Outcome { status: Status::Finished, ..Outcome::default() };
    trace(Header { optnone_functions: 2, ..Header::default() }, Some(finished))
        .shows("--strip-optnone")
        .shows("no rewrites");
    let failed =
        Outcome { message: "no fixpoint".into(), pass: Some("P".into()), ..Outcome::default() };
    trace(Header::default(), Some(failed)).shows("LLVM failed in P").shows("no fixpoint");
}

#[test]
fn no_keys_clicks_or_size_cause_a_panic() {
    mistreat("scale").press("g").shows("step 0/");
    mistreat("invalid").press("e").shows("Finding ");
}

fn mistreat(sample: &str) -> Screen {
    let sample = Sample::find(sample).unwrap();
    let mut screen = Screen::open(record(sample.ir, sample.pipeline));
    let mut random = fastrand::Rng::with_seed(1);
    let keys: Vec<char> =
        "nnnnppsssSS]][!eElgGfFdzaMDZjjk{}u?59\t\n\x1b\x1bLmvwihARoO.x*BKUbcC:/\\;,r"
            .chars()
            .collect();
    for _ in 0..150 {
        let limit = random.choice([4, 30, 120]).unwrap();
        screen.buffer.resize(Rect::new(0, 0, random.u16(..limit), random.u16(..limit / 2)));
        screen.press(&(0..10).map(|_| keys[random.usize(..keys.len())]).collect::<String>());
        let kinds = [MouseEventKind::Down(MouseButton::Left), MouseEventKind::ScrollDown];
        screen.app.handle(&Event::Mouse(MouseEvent {
            kind: random.choice(kinds).unwrap(),
            column: random.u16(..limit),
            row: random.u16(..limit / 2),
            modifiers: KeyModifiers::NONE,
        }));
    }
    screen.buffer.resize(Rect::new(0, 0, 80, 24));
    screen.press("\x1b\x1b\x1b");
    screen
}

/// Three folds, beside a function so long that the trace counts as large.
fn large() -> Trace {
    let fold = |at| format!("%m{at} = mul i32 %a, 8\n store volatile i32 %m{at}, ptr %p\n");
    let folds: String = (0..3).map(fold).collect();
    let filler = "fence seq_cst\n".repeat(20_000);
    let module = format!(
        "define void @f(i32 %a, ptr %p) {{\n{folds} ret void\n}}
         define void @g() noinline optnone {{\n{filler} ret void\n}}"
    );
    let trace = record(&module, "instcombine");
    assert!(is_large(&trace));
    trace
}

#[test]
fn a_pane_of_a_large_trace_is_current_or_says_that_it_is_not() {
    let mut screen = Screen::open(large());
    screen.press("hn").finish().shows("History").shows("▸ 1 InstCombine").lacks("reading…");
    for step in [3, 1, 2] {
        let current = format!("▸ {step} InstCombine");
        let text = screen.press(&format!("{step}g")).text();
        assert!(text.contains(&current) != text.contains("out of date"), "{text}");
        screen.finish().shows(&current).lacks("reading…");
    }
    screen.press("ivh").finish().shows("▸ 2 InstCombine").shows("20008 instr");
    screen.press("hl").finish().shows("no lens has anything to show");
    screen.press("\\nowhere\n").finish().shows("no step adds or removes `nowhere`");
}

const COMPILED: &str = "
    define i32 @scale(i32 %a) { %r = mul i32 %a, 8 \n ret i32 %r }
    define i32 @_Z5twiceIiET_S0_(i32 %a) { %r = mul i32 %a, 2 \n ret i32 %r }
    define i64 @_Z5twiceIlET_S0_(i64 %a) { %r = mul i64 %a, 2 \n ret i64 %r }";
const MERGED: &str = "
    define i32 @scale(i32 %a) { %r = shl i32 %a, 3 \n ret i32 %r }
    define i32 @prebuilt(i32 %a) { %late = xor i32 %a, 5 \n ret i32 %late }";

fn build_folder() -> tempfile::TempDir {
    build(&[
        ("a.cc", BuildStage::Compile, COMPILED, "instcombine"),
        ("merged", BuildStage::Link, MERGED, "function-attrs"),
    ])
}

fn pick_from(folder: &tempfile::TempDir, names: &[String]) -> Screen {
    let build = Build::open(folder.path(), &[]).unwrap();
    let named = build.select_all(names).unwrap();
    let source = BuildSource { build, named, opened: None, prepare: Box::new(|_| None) };
    Screen::of(Source::Build(Box::new(source)), &Settings::default())
}

#[test]
fn a_function_of_a_build_is_picked_and_followed_through_its_stages() {
    let folder = build_folder();
    let mut screen = pick_from(&folder, &[]);
    screen.shows("4 of 4 functions").shows("twice<int>").shows("twice<long>");
    screen.press("scl").shows("1 of 4").shows("compile  1 step by cc").shows("link  ");
    screen.press("\n").shows("opening scale").finish().shows("%r = mul i32 %a, 8");
    screen.press("n").shows(" compile  step 1/");
    let is_ruled = |row| screen.buffer[(1, row)].modifier.contains(Modifier::UNDERLINED);
    assert_eq!([2, 3].map(is_ruled), [true, false]);
    screen.press("n").shows(" link  step ").shows("%r = shl i32 %a, 3");
    screen.press("f").shows("1 of 4").press("\x1b").shows(" link  step ");
    screen.press(":stop\nf");
    screen.app.handle(&Event::Key(KeyEvent::new(KeyCode::Char('u'), KeyModifiers::CONTROL)));
    screen.press("twice long\n").shows("1 stop not saved");
    screen.press("\n").finish().shows("mul i64 %a, 2").lacks("compile  step");
}

#[test]
fn each_function_of_joined_traces_has_its_own_input_and_result() {
    let folder = build_folder();
    let mut screen = pick_from(&folder, &[]);
    screen.press("scale\n").finish();
    screen.press(":follow prebuilt\ng").shows("%late = xor").shows("merged before cc");
    screen.press(":follow twice<long>\nG").shows("shl i64 %a, 1").shows("a.cc after cc");
}

#[test]
fn the_picker_offers_what_a_name_fits_and_survives_a_missing_trace() {
    let folder = build_folder();
    let mut screen = pick_from(&folder, &["twice".to_owned()]);
    screen.shows("2 of 4").shows("--function fits these").lacks("scale");
    std::fs::remove_file(folder.path().join("a.cc.compile.irtrace")).unwrap();
    screen.press("\n").finish().shows("cannot open");
    screen.press("q").shows("no function matches").press("\n").shows("0 of 4");
    screen.app.handle(&Event::Key(KeyCode::Backspace.into()));
    screen.buffer = Buffer::empty(Rect::new(0, 0, 36, 12));
    screen.press("w").shows("…<long>(long)");
    for (width, height) in [(0, 0), (1, 1), (7, 3), (7, 20), (200, 2)] {
        screen.buffer = Buffer::empty(Rect::new(0, 0, width, height));
        screen.draw();
    }
    assert!(matches!(screen.app.handle(&Event::Key(KeyCode::Esc.into())), Some(Request::Quit)));
}

#[test]
fn a_difference_from_the_compilers_result_is_on_every_screen() {
    let mut trace = record(FOLDS, "instcombine");
    let difference = Some("the compiler made another @times8".to_owned());
    let outcome = Outcome { difference, ..trace.outcome().unwrap().clone() };
    trace.push(Record::End(Box::new(outcome))).unwrap();
    Screen::open(trace).press("n").shows("the compiler made another @times8");
}

#[test]
fn a_pipeline_that_is_spelled_out_opens_on_one_function() {
    Screen::open(record(FOLDS, "instcombine")).shows(" all functions  input");
    Screen::open(record(FOLDS, &["instcombine"; 40].join(","))).shows(" @times8  input");
}
