//! Takes events and draws frames, with or without a terminal.

use std::time::Duration;

use anyhow::Result;
use crossterm::event::{Event, KeyCode, KeyEvent, MouseButton, MouseEvent, MouseEventKind};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};

use super::canvas::Canvas;
use super::key_names::action_of;
use super::layers::{Flow, Help, Pointer};
use super::present::click_of;
use super::sample_picker::SamplePicker;
use super::session::Session;
use super::{Settings, Source};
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
    /// As in [`Settings`], for a sample that has yet to be picked.
    present: bool,
    autoplay: Option<Duration>,
}

enum Screen {
    /// With the help window, if that is open.
    Samples(Box<SamplePicker>, Option<Help>),
    Debugger(Box<Session>),
}

/// What the app asks of its terminal.
pub enum Request {
    Theme(Design),
    Suspend,
    Quit,
}

impl App {
    pub fn new(source: Source, settings: &Settings, theme: Theme) -> Result<App> {
        let screen = Screen::new(source, settings)?;
        let Settings { present, autoplay, .. } = *settings;
        Ok(App { screen, theme, area: Rect::default(), count: None, present, autoplay })
    }

    /// Whether the next frame may differ without any event.
    pub fn is_live(&self) -> bool {
        matches!(&self.screen, Screen::Debugger(session) if session.is_live())
    }

    /// Whether the next frame has work to do, and should not wait for an event.
    pub fn is_busy(&self) -> bool {
        matches!(&self.screen, Screen::Debugger(session) if session.is_busy())
    }

    /// Whether a thread is working on something that the screen lacks.
    pub fn is_waiting(&self) -> bool {
        matches!(&self.screen, Screen::Debugger(session) if session.debugger.is_waiting())
    }

    /// Does a slice of a search between frames, and says whether there is now news to draw.
    pub fn work(&mut self) -> bool {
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
        match &mut self.screen {
            Screen::Samples(picker, _) => picker.settle(area),
            Screen::Debugger(session) => session.update(&self.theme, area),
        }
    }

    pub fn draw(&self, buffer: &mut Buffer) {
        let mut canvas = Canvas { buffer, theme: &self.theme };
        canvas.fill(self.area, Role::Text);
        match &self.screen {
            Screen::Samples(picker, help) => {
                picker.draw(&mut canvas, self.area);
                help.iter().for_each(|help| help.draw(&mut canvas));
            }
            Screen::Debugger(session) => session.draw(&mut canvas, self.count),
        }
        self.theme.finish(buffer);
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
        match *event {
            Event::Key(key) if !key.is_release() => return self.guarded_key(key),
            Event::Mouse(mouse) => self.mouse(mouse),
            _ => {}
        }
        None
    }

    /// Holds back the first request to quit if it would lose stops.
    fn guarded_key(&mut self, key: KeyEvent) -> Option<Request> {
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
                let (present, autoplay) = (self.present, self.autoplay);
                let opened = picker.open(Settings { present, autoplay, ..Settings::default() });
                match opened.and_then(|(source, settings)| Screen::new(source, &settings)) {
                    Ok(screen) => self.screen = screen,
                    Err(error) => picker.error = Some(format!("{error:#}")),
                }
            }
            _ => {}
        }
    }

    fn mouse(&mut self, mouse: MouseEvent) {
        let position = Position::new(mouse.column, mouse.row);
        let pointer = match mouse.kind {
            MouseEventKind::ScrollDown => Pointer::Wheel(Direction::Forward),
            MouseEventKind::ScrollUp => Pointer::Wheel(Direction::Back),
            MouseEventKind::Down(MouseButton::Left) => Pointer::Click,
            MouseEventKind::Drag(MouseButton::Left) => Pointer::Drag,
            _ => return,
        };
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
            (Screen::Samples(..), Pointer::Drag) => {}
        }
    }
}

impl Screen {
    fn new(source: Source, settings: &Settings) -> Result<Screen> {
        Ok(match source {
            Source::Picker(options) => {
                Screen::Samples(Box::new(SamplePicker::new(*options)?), None)
            }
            Source::Saved(trace) => {
                Screen::Debugger(Box::new(Session::saved(SharedTrace::new(*trace), settings)?))
            }
            Source::Watched(recording, later) => {
                Screen::Debugger(Box::new(Session::live(recording, settings)?.followed_by(later)))
            }
            Source::Live(recording) => {
                Screen::Debugger(Box::new(Session::live(recording, settings)?))
            }
        })
    }
}
