//! Presentation mode: the debugger's place, shown as one calm view and moved by a clicker.

mod autoplay;
mod emphasis;
mod folds;
mod ir_scroll;
mod layout;
mod lens;
mod overview;
mod plan;
mod render;
mod words;

pub use autoplay::parse_pace;
pub use render::{Screens, render};

use crossterm::event::KeyCode;
use ratatui::layout::Position;

use super::Settings;
use super::debugger::Debugger;
use super::viewport::Viewport;
use crate::trace::{Step, Trace};
use crate::view::function_index::FunctionIndex;
use crate::view::keys::{Action, Direction, PresentAction, Stride, WhatIfAction};
use crate::view::navigator::{Show, at_edge};
use crate::view::place::Place;
use crate::view::slide::{Slide, SlidePane, Talk};
use autoplay::Autoplay;
use layout::SlideLayout;
use lens::LensWindow;

#[derive(Default)]
pub struct Presenter {
    /// Otherwise the debugger is on the screen.
    pub is_on: bool,
    /// It has no slides when the clicker steps rewrites.
    talk: Talk,
    slide: usize,
    /// Where the current slide led. `None` until the first one is opened.
    spot: Option<Spot>,
    /// Which screen of a place that takes several. It may lie beyond the last, which it then means.
    page: Option<(Spot, usize)>,
    /// The track of a slide that names no function.
    usual_track: usize,
    autoplay: Autoplay,
    layout: SlideLayout,
}

/// The place as shown, the finding, and whether the run is a what-if.
type Spot = (Place, Option<usize>, bool);

fn spot_of(debugger: &Debugger, trace: &Trace) -> Spot {
    let finding = debugger.open_findings().map(|findings| findings.selected);
    (debugger.navigator.shown(trace), finding, debugger.what_if.is_edited())
}

/// What a key means on a clicker, whatever it is bound to in the debugger.
pub fn click_of(key: KeyCode) -> Option<Action> {
    let direction = match key {
        KeyCode::PageDown | KeyCode::Right | KeyCode::Down | KeyCode::Enter => Direction::Forward,
        KeyCode::PageUp | KeyCode::Left | KeyCode::Up => Direction::Back,
        _ => return None,
    };
    Some(Action::Present(PresentAction::Click(direction)))
}

impl Presenter {
    pub fn new(settings: &Settings) -> Presenter {
        Presenter {
            is_on: settings.present || settings.autoplay.is_some(),
            talk: settings.talk.clone().unwrap_or_default(),
            autoplay: Autoplay::new(settings.autoplay),
            ..Presenter::default()
        }
    }

    pub fn is_playing(&self) -> bool {
        self.autoplay.is_playing()
    }

    /// Opens the first slide once the trace is whole, and takes a step of autoplay if one is due.
    pub fn catch_up(&mut self, debugger: &mut Debugger, trace: &Trace) {
        if self.spot.is_none() && debugger.navigator.progress().is_none() {
            self.usual_track = debugger.navigator.track();
            self.open(debugger, trace, 0);
        }
        if self.is_playing() && self.is_at_end(debugger, trace) {
            self.autoplay.pause();
        }
        if !debugger.navigator.is_awaiting() && self.autoplay.take_turn() {
            self.click(debugger, trace, Direction::Forward, 1);
        }
    }

    /// Says whether `action` is dealt with. During a presentation that covers every action that
    /// could open a window or lose the place, since clickers send stray keys.
    pub fn act(
        &mut self,
        debugger: &mut Debugger,
        trace: &Trace,
        action: Action,
        count: Option<usize>,
    ) -> bool {
        let times = count.unwrap_or(1);
        let last_slide = self.talk.slides.len().checked_sub(1);
        let has_lens = debugger.side.shown.is_some();
        match action {
            Action::Present(action) => self.obey(debugger, trace, action, times),
            _ if !self.is_on => return false,
            Action::Start | Action::End if let Some(last) = last_slide => {
                self.autoplay.pause();
                let end = if action == Action::Start { 0 } else { last };
                let slide = count.map_or(end, |number| number.saturating_sub(1).min(last));
                self.open(debugger, trace, slide);
            }
            Action::Step(..) | Action::Start | Action::End | Action::Finding(_) => {
                self.autoplay.pause();
                return false;
            }
            Action::WhatIf(WhatIfAction::Flip) if debugger.what_if.has_bar() => {
                self.autoplay.pause();
                return false;
            }
            Action::Line(direction) if self.layout.lens.is_zoomed && has_lens => {
                self.scroll_lens(debugger, direction, times);
            }
            Action::Line(direction) => self.layout.ir.scroll(direction, times),
            Action::Page(direction) => {
                self.scroll_lens(debugger, direction, times * self.layout.lens.half_page());
            }
            Action::Zoom => self.layout.lens.is_zoomed ^= has_lens,
            Action::NextSide
            | Action::PinSide
            | Action::Panel(_)
            | Action::WholeRun
            | Action::Noise
            | Action::Metadata
            | Action::Demangle => return false,
            _ => {}
        }
        true
    }

    pub fn has_lens_at(&self, position: Position) -> bool {
        self.layout.lens.area.contains(position)
    }

    pub fn scroll_lens(&mut self, debugger: &Debugger, direction: Direction, distance: usize) {
        self.layout.lens.scroll(debugger.navigator.place(), &debugger.side, direction, distance);
    }

    /// Whether `action` leads to a slide, whose step holds only in the original run.
    pub fn leads_to_slide(&self, action: Action) -> bool {
        let is_move = match action {
            Action::Present(PresentAction::Click(_) | PresentAction::Play) => true,
            Action::Start | Action::End => self.is_on,
            _ => false,
        };
        is_move && !self.talk.slides.is_empty()
    }

    pub fn return_to_slide(&mut self, debugger: &mut Debugger, trace: &Trace) {
        self.open(debugger, trace, self.slide);
    }

    fn obey(
        &mut self,
        debugger: &mut Debugger,
        trace: &Trace,
        action: PresentAction,
        times: usize,
    ) {
        debugger.message.clear();
        match action {
            PresentAction::Toggle => {
                self.is_on ^= true;
                self.autoplay.pause();
                debugger.side.is_pinned &= debugger.side.shown.is_some();
            }
            PresentAction::Click(direction) => {
                self.autoplay.pause();
                self.click(debugger, trace, direction, times);
            }
            PresentAction::Play if self.is_playing() => self.autoplay.pause(),
            PresentAction::Play if self.is_at_end(debugger, trace) => {
                debugger.message.say(at_edge(Direction::Forward));
            }
            PresentAction::Play => {
                self.is_on = true;
                self.autoplay.play();
            }
            PresentAction::Faster => self.autoplay.speed_up(),
            PresentAction::Slower => self.autoplay.slow_down(),
        }
    }

    /// Goes to the neighbouring screen. A count skips whole slides.
    fn click(
        &mut self,
        debugger: &mut Debugger,
        trace: &Trace,
        direction: Direction,
        times: usize,
    ) {
        let (spot, page) = (spot_of(debugger, trace), self.page(debugger, trace));
        let next = direction.moved(page, 1, self.page_count(debugger, trace));
        let has_left = self.has_left_talk(debugger, trace);
        if times == 1 && next != page && !has_left {
            return self.page = Some((spot, next));
        }
        let slide = self.slide;
        self.leave(debugger, trace, direction, times);
        let now = spot_of(debugger, trace);
        if direction == Direction::Back
            && times == 1
            && !has_left
            && (now, self.slide) != (spot, slide)
        {
            self.page = Some((now, usize::MAX));
        }
    }

    fn wanted_page(&mut self, debugger: &Debugger, trace: &Trace) -> usize {
        self.page.take_if(|(spot, _)| *spot != spot_of(debugger, trace));
        self.page.map_or(0, |(_, page)| page)
    }

    fn page(&self, debugger: &Debugger, trace: &Trace) -> usize {
        self.page.map_or(0, |(_, page)| page).min(self.page_count(debugger, trace) - 1)
    }

    fn page_count(&self, debugger: &Debugger, trace: &Trace) -> usize {
        if self.is_planned(debugger, trace) { self.layout.plan.screens.len() } else { 1 }
    }

    fn is_planned(&self, debugger: &Debugger, trace: &Trace) -> bool {
        self.is_on && self.layout.planned == Some(spot_of(debugger, trace))
    }

    /// Goes to a neighbouring slide, finding or rewrite, and never past either end.
    fn leave(
        &mut self,
        debugger: &mut Debugger,
        trace: &Trace,
        direction: Direction,
        times: usize,
    ) {
        let Some((at, count)) = self.stops(debugger) else {
            return debugger.act(trace, Action::Step(Stride::Rewrite, direction), Some(times));
        };
        let next = direction.moved(at, times, count);
        if self.has_left_talk(debugger, trace) {
            self.open(debugger, trace, at);
        } else if next == at {
            debugger.message.say(at_edge(direction));
        } else if self.talk.slides.is_empty() {
            debugger.act(trace, Action::Finding(direction), Some(next.abs_diff(at)));
        } else {
            self.open(debugger, trace, next);
        }
    }

    fn open(&mut self, debugger: &mut Debugger, trace: &Trace, index: usize) {
        let Some(slide) = self.talk.slides.get(index) else { return };
        open_slide(slide, debugger, trace, self.usual_track);
        (self.slide, self.spot) = (index, Some(spot_of(debugger, trace)));
        (self.layout.lens, self.layout.planned, self.page) = (LensWindow::default(), None, None);
    }

    /// The current stop and their number, where the stops are slides or an invalid input's findings.
    fn stops(&self, debugger: &Debugger) -> Option<(usize, usize)> {
        if !self.talk.slides.is_empty() {
            return Some((self.slide, self.talk.slides.len()));
        }
        let findings = debugger.findings.as_ref().filter(|findings| findings.is_of_input)?;
        Some((findings.selected, findings.count()))
    }

    fn has_left_talk(&self, debugger: &Debugger, trace: &Trace) -> bool {
        self.spot.is_some_and(|spot| spot != spot_of(debugger, trace))
    }

    /// The slide on the screen.
    fn slide(&self, debugger: &Debugger, trace: &Trace) -> Option<&Slide> {
        self.talk.slides.get(self.slide).filter(|_| self.spot == Some(spot_of(debugger, trace)))
    }

    fn is_at_end(&self, debugger: &Debugger, trace: &Trace) -> bool {
        let is_last = match self.stops(debugger) {
            Some((at, count)) => at + 1 == count && !self.has_left_talk(debugger, trace),
            None => debugger.navigator.place() == Place::Result,
        };
        let is_known = !self.is_on || self.is_planned(debugger, trace);
        is_last && is_known && self.page(debugger, trace) + 1 == self.page_count(debugger, trace)
    }
}

/// Takes the debugger to `slide`, undoing whatever was switched on along the way.
fn open_slide(slide: &Slide, debugger: &mut Debugger, trace: &Trace, usual_track: usize) {
    debugger.begin_action();
    debugger.seeks_finding = false;
    let navigator = &mut debugger.navigator;
    navigator.show = Show::default();
    let named = slide.function.as_ref().and_then(|name| match name.as_str() {
        "" => Some(FunctionIndex::ALL),
        name => navigator.index().track_named(name),
    });
    let track = named.unwrap_or(usual_track.min(navigator.index().tracks.len() - 1));
    navigator.go_on(track, Place::Result);
    match (slide.finding, &mut debugger.findings) {
        (Some(index), Some(findings)) => {
            findings.selected = index.min(findings.count() - 1);
            debugger.go_to_finding(trace);
        }
        _ if slide.is_result => {}
        _ => debugger.message.report(navigator.go_to_step(trace, slide.step)),
    }
    debugger.navigator.show.whole_run = slide.is_whole_run;
    debugger.runner.adopt(trace, slide.values.as_ref());
    debugger.needs.adopt(slide.step, slide.reasons.as_ref());
    debugger.verdicts.given = slide.verdict.clone().map(|verdict| (slide.step, verdict));
    // Listing the place as if it were new puts the cursor back on its change.
    debugger.ir.outdate();
    if matches!(debugger.navigator.place(), Place::Input | Place::Result) {
        debugger.ir.viewport = Viewport::default();
    }
    debugger.list(trace);
    debugger.side.start_over(slide.pane.panel(), slide.pane != SlidePane::Fitting);
    if let Some(row) = slide.row_of_cursor(&debugger.ir.listing, trace) {
        debugger.ir.viewport.cursor = row;
        debugger.ir.viewport.reveal_cursor();
        if slide.value.is_some() && (slide.step == Step::INPUT || slide.is_result) {
            debugger.side.fit_cursor(debugger.subject(trace), true);
        }
    }
}
