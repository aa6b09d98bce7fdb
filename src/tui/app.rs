//! Takes events and draws frames, with or without a terminal.

use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyEvent, MouseButton, MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::build_picker::{BuildPicker, Verdict};
use super::canvas::Canvas;
use super::key_names::{action_of, control};
use super::layers::{Flow, Help, Pointer};
use super::link::Link;
use super::present::click_of;
use super::sample_picker::SamplePicker;
use super::session::Session;
use super::{BuildSource, Settings, Source};
use crate::trace::SharedTrace;
use crate::view::keys::{Action, Direction};
use crate::view::theme::{Depth, Design, Role, Theme};

const LARGEST_COUNT: usize = 9_999_999;

pub struct App {
    screen: Screen,
    theme: Theme,
    area: Rect,
    /// The number being typed before a key.
    count: Option<usize>,
    /// For a sample or a function that has yet to be picked.
    settings: Settings,
    /// Of a build. While it is shown, it hides the screen and takes all input.
    functions: Option<BuildPicker>,
}

enum Screen {
    /// With the help window, if that is open.
    Samples(Box<SamplePicker>, Option<Help>),
    Debugger(Box<Session>),
    /// No function of the build has been opened yet.
    Empty,
}

/// What the app asks of its terminal.
pub enum Request {
    Theme(Design),
    Suspend,
    Quit,
}

impl App {
    pub fn new(source: Source, settings: &Settings, theme: Theme) -> Result<App> {
        let (area, later) = (Rect::default(), settings.for_another_trace());
        let mut app = App {
            screen: Screen::Empty,
            theme,
            area,
            count: None,
            settings: later,
            functions: None,
        };
        app.open(source, settings)?;
        Ok(app)
    }

    fn open(&mut self, source: Source, settings: &Settings) -> Result<()> {
        let session = match source {
            Source::Picker(options) => {
                self.screen = Screen::Samples(Box::new(SamplePicker::new(*options)?), None);
                return Ok(());
            }
            Source::Build(source) => {
                let BuildSource { build, named, opened, prepare } = *source;
                let picker = self.functions.insert(BuildPicker::new(build, prepare, &named));
                picker.is_shown = opened.is_none();
                let Some(trace) = opened else { return Ok(()) };
                Session::saved(SharedTrace::new(trace), settings)?.of_build()
            }
            Source::Saved(trace) => Session::saved(SharedTrace::new(*trace), settings)?,
            Source::Watched(recording, later) => {
                Session::live(recording, settings)?.followed_by(later)
            }
            Source::Live(recording) => Session::live(recording, settings)?,
        };
        self.screen = Screen::Debugger(Box::new(session));
        Ok(())
    }

    fn shown_picker(&mut self) -> Option<&mut BuildPicker> {
        self.functions.as_mut().filter(|picker| picker.is_shown)
    }

    /// Whether the next frame may differ without any event.
    pub fn is_live(&self) -> bool {
        matches!(&self.screen, Screen::Debugger(session) if session.is_live())
    }

    /// Whether the next frame has work to do, and should not wait for an event.
    pub fn is_busy(&self) -> bool {
        matches!(&self.screen, Screen::Debugger(session) if session.is_busy())
            || self.functions.as_ref().is_some_and(BuildPicker::is_opening)
    }

    /// Whether a thread is working on something that the screen lacks.
    pub fn is_waiting(&self) -> bool {
        matches!(&self.screen, Screen::Debugger(session) if session.debugger.is_waiting())
    }

    /// Does a slice of a search between frames, and says whether there is now news to draw.
    pub fn work(&mut self) -> bool {
        if self.functions.as_ref().is_some_and(BuildPicker::is_opening) {
            return true;
        }
        let Screen::Debugger(session) = &mut self.screen else { return false };
        if session.is_busy() {
            session.work(&self.theme, self.area);
            return !session.is_busy();
        }
        session.debugger.has_news()
    }

    /// Gets the next frame ready.
    pub fn update(&mut self, area: Rect) {
        self.area = area;
        self.open_chosen_function();
        self.shown_picker().into_iter().for_each(|picker| picker.settle(area));
        match &mut self.screen {
            Screen::Empty => {}
            Screen::Samples(picker, _) => picker.settle(area),
            Screen::Debugger(session) => session.update(&self.theme, area),
        }
    }

    fn open_chosen_function(&mut self) {
        let opened = self.functions.as_mut().and_then(|picker| picker.open(&self.settings));
        let Some(mut session) = opened.map(Session::of_build) else { return };
        if let Screen::Debugger(old) = &mut self.screen {
            // The old stops are places in another trace.
            old.debugger.stops = std::mem::take(&mut session.debugger.stops);
            session.debugger.take_over_from(&mut old.debugger);
        }
        self.screen = Screen::Debugger(Box::new(session));
    }

    pub fn draw(&self, buffer: &mut Buffer) {
        let mut canvas = Canvas { buffer, theme: &self.theme };
        canvas.fill(self.area, Role::Text);
        let functions = self.functions.as_ref().filter(|picker| picker.is_shown);
        match &self.screen {
            screen if let Some(picker) = functions => {
                picker.draw(&mut canvas, self.area, matches!(screen, Screen::Debugger(_)));
            }
            Screen::Empty => {}
            Screen::Samples(picker, help) => {
                picker.draw(&mut canvas, self.area);
                help.iter().for_each(|help| help.draw(&mut canvas));
            }
            Screen::Debugger(session) => session.draw(&mut canvas, self.count),
        }
        self.theme.finish(buffer);
    }

    /// Only a terminal gets it, and not one with 16 colours, which may print its codes.
    pub fn link(&self) -> Option<Link> {
        let Screen::Debugger(session) = &self.screen else { return None };
        session.author_link().filter(|_| self.depth() != Depth::Basic)
    }

    pub fn depth(&self) -> Depth {
        self.theme.depth
    }

    /// To `design`, or else to the next one.
    pub fn switch_theme(&mut self, design: Option<Design>) {
        let message = match design {
            Some(design) => self.theme.switch_to(design),
            None => self.theme.switch_to_next(),
        };
        if let Screen::Debugger(session) = &mut self.screen {
            session.debugger.message.say(message);
        }
    }

    pub fn handle(&mut self, event: &Event) -> Option<Request> {
        let request = match *event {
            Event::Key(key) if !key.is_release() => self.guarded_key(key),
            Event::Mouse(mouse) => self.mouse(mouse),
            _ => None,
        };
        if let (Screen::Debugger(session), Some(picker)) = (&mut self.screen, &mut self.functions) {
            picker.is_shown |= session.take_request_for_build();
        }
        request
    }

    fn obey_picker(&mut self, verdict: Verdict) -> Option<Request> {
        let picker = self.functions.as_mut()?;
        match (verdict, &mut self.screen) {
            (Verdict::Stay, _) => {}
            (Verdict::Leave, Screen::Debugger(_)) => picker.hide(),
            (Verdict::Leave, _) => return Some(Request::Quit),
            (Verdict::Choose, Screen::Debugger(session))
                if let Some(symbol) = picker.choice_if_open() =>
            {
                let navigator = &mut session.debugger.navigator;
                navigator
                    .follow(navigator.index().track_named(symbol).unwrap_or(navigator.track()));
                picker.hide();
            }
            (Verdict::Choose, Screen::Debugger(session)) => {
                picker.begin_opening(session.debugger.stops.unsaved())
            }
            (Verdict::Choose, _) => picker.begin_opening(0),
        }
        None
    }

    /// Holds back the first request to quit if it would lose stops.
    fn guarded_key(&mut self, key: KeyEvent) -> Option<Request> {
        let area = self.area;
        if let Some(picker) = self.shown_picker() {
            if control(key).is_some() && action_of(key) == Some(Action::Suspend) {
                return Some(Request::Suspend);
            }
            let verdict = picker.press(key, area);
            return self.obey_picker(verdict);
        }
        let request = self.key(key);
        let is_quitting = matches!(request, Some(Request::Quit));
        let Screen::Debugger(session) = &mut self.screen else { return request };
        if session.warns_of_stops(is_quitting) { None } else { request }
    }

    fn key(&mut self, key: KeyEvent) -> Option<Request> {
        let mut click = None;
        if let Screen::Debugger(session) = &mut self.screen
            && action_of(key) != Some(Action::Suspend)
        {
            if let Some(request) = session.press(key, &self.theme, self.area) {
                return request;
            }
            click =
                click_of(key.code).filter(|_| session.presenter.is_on && session.layers.is_empty());
        }
        let count = self.count.take();
        if let KeyCode::Char(digit @ '0'..='9') = key.code {
            let typed = count.unwrap_or(0) * 10 + (digit as usize - '0' as usize);
            self.count = Some(typed.min(LARGEST_COUNT));
            return None;
        }
        match click.or_else(|| action_of(key))? {
            Action::Quit => return Some(Request::Quit),
            Action::Suspend => return Some(Request::Suspend),
            Action::NextTheme => self.switch_theme(None),
            Action::Close if count.is_some() => {}
            action => self.act(action, count),
        }
        None
    }

    fn act(&mut self, action: Action, count: Option<usize>) {
        let (picker, help) = match &mut self.screen {
            Screen::Debugger(session) => return session.act(action, count, &self.theme, self.area),
            Screen::Samples(picker, help) => (picker, help),
            Screen::Empty => return,
        };
        match action {
            _ if help.is_some() => {
                help.take_if(|help| {
                    matches!(help.act(action, &self.theme, self.area), Flow::Close)
                });
            }
            Action::Help => *help = Some(Help::new(false)),
            Action::Line(direction) => picker.select(direction, count.unwrap_or(1)),
            Action::Page(direction) => picker.turn_page(direction, self.area),
            Action::Start => picker.select_end(Direction::Back),
            Action::End => picker.select_end(Direction::Forward),
            Action::Open => {
                let chosen = picker.open(self.settings.for_another_trace());
                let opened = chosen.and_then(|(source, settings)| self.open(source, &settings));
                if let (Err(error), Screen::Samples(picker, _)) = (opened, &mut self.screen) {
                    picker.error = Some(format!("{error:#}"));
                }
            }
            _ => {}
        }
    }

    fn mouse(&mut self, mouse: MouseEvent) -> Option<Request> {
        let position = Position::new(mouse.column, mouse.row);
        let pointer = match mouse.kind {
            MouseEventKind::ScrollDown => Pointer::Wheel(Direction::Forward),
            MouseEventKind::ScrollUp => Pointer::Wheel(Direction::Back),
            MouseEventKind::Down(MouseButton::Left) => Pointer::Click,
            MouseEventKind::Drag(MouseButton::Left) => Pointer::Drag,
            _ => return None,
        };
        let area = self.area;
        if let Some(picker) = self.shown_picker() {
            let verdict = picker.point(pointer, position, area);
            return self.obey_picker(verdict);
        }
        match (&mut self.screen, pointer) {
            (Screen::Debugger(session), _) => {
                session.point(pointer, position, &self.theme, self.area)
            }
            (_, Pointer::Wheel(direction)) => self.act(Action::Line(direction), None),
            (Screen::Samples(_, help @ Some(_)), _) => *help = None,
            (Screen::Samples(picker, None), Pointer::Click) => {
                if picker.click(self.area, position) {
                    self.act(Action::Open, None);
                }
            }
            (Screen::Samples(..), Pointer::Drag) | (Screen::Empty, _) => {}
        }
        None
    }
}
