//! One trace being looked at, and the recording that feeds it. Input goes to the top layer, or else
//! to the presentation, to what-if and to the debugger, in that order.

use std::path::PathBuf;
use std::sync::mpsc::Receiver;
use std::time::Instant;

use anyhow::Result;
use crossterm::event::{KeyCode, KeyEvent};
use ratatui::layout::{Position, Rect};

use super::Settings;
use super::app::Request;
use super::canvas::Canvas;
use super::debugger::Debugger;
use super::key_names::is_interrupt;
use super::layers::{Beneath, Flow, Help, Layer, Layers, Pointer, why_not};
use super::layout::Pane;
use super::link::Link;
use super::panel_worker::PATIENCE;
use super::panes::{self, DrawContext};
use super::present::Presenter;
use super::what_if::WhatIf;
use crate::query::author_url;
use crate::record::{Progress, Recording};
use crate::trace::{SharedTrace, Trace};
use crate::view::bookmark::Bookmark;
use crate::view::keys::{Action, Direction};
use crate::view::theme::Theme;

const MOST_CHANGES_IN_A_FRAME: usize = 20_000;

pub struct Session {
    /// The shown run's, like the debugger.
    pub trace: SharedTrace,
    recording: Option<Recording>,
    pub debugger: Debugger,
    pub layers: Layers,
    pub what_if: WhatIf,
    pub presenter: Presenter,
    /// The library that the user chose.
    llvm: Option<PathBuf>,
    /// With `--watch`, the recordings of later versions of the file.
    later: Option<Receiver<Result<Recording>>>,
    /// It takes over once it is finished, so that the place can be found in it.
    next: Option<Recording>,
    /// `Some` in a build, where functions are picked from all of it: whether that was asked for.
    asks_for_build: Option<bool>,
}

impl Session {
    pub fn saved(trace: SharedTrace, settings: &Settings) -> Result<Session> {
        Ok(Session::new(Debugger::of_whole(&trace, settings)?, trace, settings))
    }

    pub fn live(recording: Recording, settings: &Settings) -> Result<Session> {
        let trace = recording.trace();
        let session = Session::new(Debugger::new(&trace, settings)?, trace, settings);
        Ok(Session { recording: Some(recording), ..session })
    }

    fn new(debugger: Debugger, trace: SharedTrace, settings: &Settings) -> Session {
        Session {
            trace,
            recording: None,
            debugger,
            layers: Layers::default(),
            what_if: WhatIf::new(settings),
            presenter: Presenter::new(settings),
            llvm: settings.llvm.clone(),
            later: None,
            next: None,
            asks_for_build: None,
        }
    }

    pub fn followed_by(self, later: Receiver<Result<Recording>>) -> Session {
        Session { later: Some(later), ..self }
    }

    pub fn of_build(self) -> Session {
        Session { asks_for_build: Some(false), ..self }
    }

    pub fn take_request_for_build(&mut self) -> bool {
        self.asks_for_build.as_mut().is_some_and(std::mem::take)
    }

    /// Those for a debugger that takes over from this one.
    pub fn settings_for_another_run(&self) -> Settings {
        let judging = self.debugger.verdicts.judging();
        Settings { llvm: self.llvm.clone(), judging, ..Settings::default() }
    }

    /// Whether the next frame may differ without any event.
    pub fn is_live(&self) -> bool {
        self.debugger.navigator.progress().is_some()
            || self.later.is_some()
            || self.what_if.is_recording()
            || self.layers.is_waiting()
            || self.presenter.is_playing()
    }

    /// Whether a search has work to do at once.
    pub fn is_busy(&self) -> bool {
        self.debugger.finder.is_busy() || self.layers.is_busy()
    }

    /// Offers a key as it is. With `None`, it is to be looked up as an action.
    pub fn press(&mut self, key: KeyEvent, theme: &Theme, screen: Rect) -> Option<Option<Request>> {
        if self.debugger.finder.cancel() && is_interrupt(key) {
            self.debugger.message.say("search stopped");
            return Some(None);
        }
        if self.layers.is_empty() {
            if key.code == KeyCode::Esc {
                self.debugger.finder.search.unmark();
            }
            return None;
        }
        self.settle(theme, screen);
        self.offer(theme, screen, |layers, beneath| layers.press(key, beneath))
    }

    pub fn act(&mut self, action: Action, count: Option<usize>, theme: &Theme, screen: Rect) {
        self.settle(theme, screen);
        let times = count.unwrap_or(1);
        if self.offer(theme, screen, |layers, beneath| layers.act(action, times, beneath)).is_some()
        {
            return;
        }
        if action == Action::Help {
            return self.layers.push(Layer::Help(Help::new(self.presenter.is_on)));
        }
        if self.debugger.what_if.is_edited() && self.presenter.leads_to_slide(action) {
            self.flip(theme, screen);
            return self.presenter.return_to_slide(&mut self.debugger, &self.trace.read());
        }
        if self.presenter.act(&mut self.debugger, &self.trace.read(), action, count)
            || self.act_on_what_if(action, count, theme, screen)
        {
            return;
        }
        if let (Action::PickFunction, Some(asks)) = (action, &mut self.asks_for_build) {
            return *asks = true;
        }
        let trace = self.trace.read();
        self.debugger.act(&trace, action, count);
        self.layers.open_for(action, &self.debugger, &trace);
        match self.debugger.ir.cursor_entity() {
            _ if action != Action::WhyNot => {}
            Some(line) => {
                let (solvers, options) =
                    (self.debugger.verdicts.judging().solvers, self.what_if.options());
                let window = why_not::Window::new(self.trace.clone(), line, solvers, options);
                self.layers.push(Layer::WhyNot(window.into()));
            }
            None => self.debugger.message.say("put the cursor on a compare, a branch or a load"),
        }
    }

    pub fn point(&mut self, pointer: Pointer, position: Position, theme: &Theme, screen: Rect) {
        self.settle(theme, screen);
        self.debugger.finder.cancel();
        if self
            .offer(theme, screen, |layers, beneath| layers.point(pointer, position, beneath))
            .is_some()
        {
            return;
        }
        let debugger = &mut self.debugger;
        match pointer {
            Pointer::Wheel(direction) if self.presenter.is_on => {
                self.wheel_on_stage(direction, position, theme, screen)
            }
            _ if self.presenter.is_on => {}
            Pointer::Wheel(direction) => debugger.wheel(&self.trace.read(), position, direction),
            Pointer::Drag => debugger.drag(&self.trace.read(), position),
            Pointer::Click if debugger.frame.areas.title.contains(position) => {
                self.act(Action::PickFunction, None, theme, screen);
            }
            Pointer::Click => debugger.click(&self.trace.read(), position),
        }
    }

    fn wheel_on_stage(
        &mut self,
        direction: Direction,
        position: Position,
        theme: &Theme,
        screen: Rect,
    ) {
        match self.presenter.has_lens_at(position) {
            true => self.presenter.scroll_lens(&self.debugger, direction, 1),
            false => self.act(Action::Line(direction), None, theme, screen),
        }
    }

    /// Gives input to the layers, and does what the top one asks. `None` if they did not take it.
    fn offer(
        &mut self,
        theme: &Theme,
        screen: Rect,
        input: impl FnOnce(&mut Layers, Beneath) -> Option<Flow>,
    ) -> Option<Option<Request>> {
        let debugger = &mut self.debugger;
        let flow = input(
            &mut self.layers,
            Beneath { debugger, trace: &self.trace.read(), theme, screen },
        )?;
        if !matches!(flow, Flow::Stay) {
            self.layers.close_top();
        }
        match flow {
            Flow::Stay | Flow::Close => {}
            Flow::Become(layer) => self.layers.push(layer),
            Flow::Try(edits) => self.try_edits(edits, theme, screen),
            Flow::Ask(request) => return Some(Some(request)),
        }
        Some(None)
    }

    /// Answers the first request to quit that would lose stops with a warning, and says if it did.
    pub fn warns_of_stops(&mut self, is_quitting: bool) -> bool {
        let warning =
            self.debugger.stops.warning(is_quitting, self.layers.is_typing(), self.presenter.is_on);
        let Some(warning) = warning else { return false };
        self.debugger.message.say(warning);
        self.layers.close_help();
        true
    }

    /// Brings the state up to date with the recordings, and fits it to the screen.
    pub fn settle(&mut self, theme: &Theme, screen: Rect) {
        let progress = self.tend(theme, screen);
        let trace = self.trace.read();
        self.debugger.finder.search.draft = self.layers.sought();
        self.debugger.catch_up(&trace, progress, self.layers.is_picking_function());
        self.presenter.catch_up(&mut self.debugger, &trace);
        match self.presenter.is_on {
            true => self.presenter.settle(&mut self.debugger, &trace, theme, screen),
            false => self.debugger.settle(&trace, theme, screen),
        }
    }

    /// Settles, and then does a slice of any search.
    pub fn work(&mut self, theme: &Theme, screen: Rect) {
        self.settle(theme, screen);
        let trace = self.trace.read();
        self.layers.update(&self.debugger, &trace, screen);
        self.debugger.run_on(&trace, theme, screen);
    }

    /// All that must happen before a frame. It gives the side pane and the values a moment to come.
    pub fn update(&mut self, theme: &Theme, screen: Rect) {
        let start = Instant::now();
        self.work(theme, screen);
        while self.debugger.side.worker.wait(self.debugger.side.worker.patience(start)) {
            self.settle(theme, screen);
        }
        if self.debugger.runner.wait(PATIENCE.saturating_sub(start.elapsed())) {
            self.settle(theme, screen);
        }
    }

    /// `count` is the number being typed before a key.
    pub fn draw(&self, canvas: &mut Canvas, count: Option<usize>) {
        let context = DrawContext {
            debugger: &self.debugger,
            trace: &self.trace.read(),
            theme: canvas.theme,
        };
        if self.presenter.is_on {
            self.presenter.draw(context, canvas);
            self.presenter.draw_footer(context, canvas, count);
        } else {
            panes::draw(context, canvas, count);
        }
        self.layers.draw(context, canvas);
    }

    /// From the author's name in the detail pane to its source.
    pub fn author_link(&self) -> Option<Link> {
        let trace = self.trace.read();
        let lead = self.debugger.navigator.shown(&trace).lead(&trace)?;
        let words = trace.stack_author(trace.changes()[lead].stack()?)?.to_owned();
        let area = self.debugger.frame.areas.inside(Pane::Detail);
        Some(Link { area, words, url: author_url(&trace, lead)? })
    }

    /// A version that does not compile or parse leaves the last good one on the screen.
    fn take_newer_recording(&mut self, theme: &Theme, screen: Rect) -> Result<()> {
        if let Some(started) = self.later.as_ref().and_then(|later| later.try_iter().last()) {
            self.next = Some(started?);
            self.debugger.message.say("the file changed: recording it again");
        }
        let Some(recording) = self.next.take_if(|next| next.is_finished()) else { return Ok(()) };
        let dropped = if self.debugger.what_if.has_bar() { ", without the what-if" } else { "" };
        self.drop_what_if(theme, screen);
        let bookmark = Bookmark::of(&self.debugger.navigator, &self.trace.read());
        self.trace = recording.trace();
        self.recording = Some(recording);
        let mut fresh = Debugger::new(&self.trace, &self.settings_for_another_run())?;
        let trace = self.trace.read();
        bookmark.restore(&mut fresh.navigator, trace.last_section());
        fresh.take_over_from(&mut self.debugger);
        fresh.message.say(format!("recorded again{dropped}"));
        self.debugger = fresh;
        self.layers.move_to(&self.debugger, &trace);
        Ok(())
    }

    /// Looks after the recordings, and says how far the shown one is if it goes on.
    fn tend(&mut self, theme: &Theme, screen: Rect) -> Option<Progress> {
        if let Err(error) = self.take_newer_recording(theme, screen) {
            // A compiler says much, and its first error is what fits in a line.
            let text = format!("{error:#}");
            let cause = text.lines().find(|line| line.contains("error")).unwrap_or(&text);
            self.debugger.message.say(format!("not recorded again: {cause}"));
        }
        // Asked first, so that a recording that counts as finished has all its steps in the trace.
        let running = self.recording.as_ref().filter(|recording| !recording.is_finished());
        let progress = running.map(Recording::progress);
        self.tend_what_if(progress.is_none(), theme, screen);
        progress
    }
}

/// Whether reading all of `trace`, or of one of its functions, may take longer than a frame.
pub fn is_large(trace: &Trace) -> bool {
    trace.changes().len() > MOST_CHANGES_IN_A_FRAME
}
