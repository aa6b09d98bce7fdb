//! Values and verdicts on the screen. No solver is used.

use super::*;
use crate::tui::Judging;

fn miscompile(is_judged: bool) -> Screen {
    let sample = Sample::find("miscompile").unwrap();
    let judging = Judging { is_shown: is_judged, solvers: None };
    let trace = record(sample.ir, sample.pipeline);
    Screen::of(Source::Saved(Box::new(trace)), &Settings { judging, ..Settings::default() })
}

#[test]
fn values_follow_the_steps_and_a_change_stands_out() {
    let mut screen = miscompile(false);
    screen.press("V").shows("it takes 1 argument (i16 %word)");
    screen.press("70000\n").shows("-32768 to 65535");
    screen.press("\x1bV16641\n").finish().shows("1029 ┃").shows("@low_byte(16641) returns 5");
    screen.shows("path: entry → unpack").lacks("┃  skip:");
    screen.press("n").finish().shows("1029 ┃- ").shows("poison ┃+ ").shows("5 → poison ┃");
    screen.shows("before this step it returns 5").shows("poison from `%rot`");
    screen.press("nn").finish().shows("@has_next").lacks("┃");
    screen.press("p").finish().shows("poison ┃").press(":unrun\n").lacks("┃");
}

#[test]
fn a_wrong_step_shows_its_input_and_one_key_runs_it() {
    let mut screen = miscompile(true);
    screen.press("I").shows("no input is known");
    screen.press("n").finish().shows("✗ wrong  step 1/3").shows("range").shows("I runs it");
    screen.press("I").finish().shows("poison ┃+ ").shows(") returns poison");
    screen.press("nn").finish().lacks("wrong  step");
}

#[test]
fn a_breakpoint_and_the_list_find_the_wrong_step() {
    let mut screen = miscompile(false);
    screen.press("n").finish().lacks("wrong").press("G");
    screen.press("bverdict:wrong\nC").finish().shows("step 1/3").shows("hit breakpoint 1");
    screen.press("c").finish().shows("no breakpoint is hit after this step");
    screen.press("rnot verdict:wrong").finish().shows("Rewrites: 2 of 3 steps");
}
