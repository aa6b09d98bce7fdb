//! Runs the app on the real terminal, and gives the terminal back on every way out.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use crossterm::cursor::Show;
use crossterm::event::{self, DisableMouseCapture, EnableMouseCapture, Event, MouseEventKind};
use crossterm::execute;
use crossterm::terminal::{
    Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode,
    enable_raw_mode, is_raw_mode_enabled,
};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;

use super::app::{App, Request};
use super::output::Output;
use crate::sys::{self, Signal};
use crate::view::theme::Depth;

/// The time between frames while a recording or a search goes on, and the most that keys may delay one.
const TICK: Duration = Duration::from_millis(50);
/// The time between looks at what other threads have finished.
const GLANCE: Duration = Duration::from_millis(1);

enum Input {
    Event(io::Result<Event>),
    Signal(Signal),
}

pub fn run(mut app: App) -> Result<()> {
    ensure!(
        io::stdout().is_terminal(),
        "the debugger needs a terminal; `irstep log` prints the rewrites as text"
    );
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        restore();
        report(panic);
    }));
    // The theme answers to NO_COLOR, so that `--theme` can override it.
    crossterm::style::force_color_output(true);
    let ending = serve(&mut app);
    restore();
    drop(app);
    if let Some(signal) = ending? {
        sys::obey(signal)?;
    }
    Ok(())
}

/// Returns the signal that ended it, if one did.
fn serve(app: &mut App) -> Result<Option<Signal>> {
    let (sender, inputs) = mpsc::channel();
    let signals = sender.clone();
    sys::catch_signals(move |signal| signals.send(Input::Signal(signal)).is_ok())?;
    let mut terminal = take_over(app.depth()).context("cannot set up the terminal")?;
    // Resizes are heard only from the first poll on, so that must precede the first frame.
    event::poll(Duration::ZERO).context("cannot read the keyboard")?;
    read_keys(sender);
    loop {
        terminal.draw(|frame| {
            app.update(frame.area());
            app.draw(frame.buffer_mut());
            app.link().into_iter().for_each(|link| link.mark(frame.buffer_mut()));
        })?;
        let mut next = await_change(app, &inputs)?;
        let started = Instant::now();
        while let Some(input) = next {
            // A window that shrank and grew back between two frames has lost its contents.
            if let Input::Event(Ok(Event::Resize(..))) = input {
                let area = terminal.size()?.into();
                terminal.resize(area)?;
            }
            let request = match input {
                Input::Event(event) => app.handle(&event.context("cannot read the keyboard")?),
                Input::Signal(Signal::Suspend) => Some(Request::Suspend),
                Input::Signal(signal) => return Ok(Some(signal)),
            };
            match request {
                Some(Request::Quit) => return Ok(None),
                Some(Request::Suspend) => {
                    restore();
                    sys::obey(Signal::Suspend)?;
                    terminal = take_over(app.depth())?;
                }
                Some(Request::Theme(design)) => app.switch_theme(Some(design)),
                None => {}
            }
            next = if started.elapsed() < TICK { inputs.try_recv().ok() } else { None };
        }
    }
}

/// Returns with the next input, or with none when the screen has changed by itself.
fn await_change(app: &mut App, inputs: &Receiver<Input>) -> Result<Option<Input>> {
    let drawn = Instant::now();
    loop {
        let patience = match (app.is_busy(), app.is_waiting(), app.is_live()) {
            (true, ..) => Duration::ZERO,
            (_, true, _) => GLANCE,
            (.., true) => TICK,
            _ => return Ok(Some(inputs.recv()?)),
        };
        if let Ok(input) = inputs.recv_timeout(patience) {
            return Ok(Some(input));
        }
        if (app.is_busy() || app.is_live()) && drawn.elapsed() >= TICK || app.work() {
            return Ok(None);
        }
    }
}

/// Keys have a thread of their own, since reading a terminal that has hung up never returns.
fn read_keys(keys: Sender<Input>) {
    thread::spawn(move || {
        let matters = |event: &io::Result<Event>| !matches!(event, Ok(Event::Mouse(mouse)) if mouse.kind == MouseEventKind::Moved);
        let mut events = std::iter::repeat_with(event::read).filter(matters);
        events.try_for_each(|event| keys.send(Input::Event(event)))
    });
}

type Screen = std::mem::ManuallyDrop<Terminal<CrosstermBackend<Output>>>;

/// The result is never dropped: that would panic on a terminal that has hung up.
fn take_over(depth: Depth) -> io::Result<Screen> {
    enable_raw_mode()?;
    execute!(io::stdout(), EnterAlternateScreen, EnableMouseCapture, Clear(ClearType::All))?;
    Terminal::new(CrosstermBackend::new(Output::new(depth))).map(Screen::new)
}

fn restore() {
    if is_raw_mode_enabled().unwrap_or(true) {
        // A terminal that is gone cannot be restored, and there is nowhere to say so.
        _ = execute!(io::stdout(), DisableMouseCapture, LeaveAlternateScreen, Show);
        _ = disable_raw_mode();
    }
}
