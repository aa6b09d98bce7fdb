//! Draws the slides of a talk with no terminal.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};

use super::Presenter;
use crate::trace::SharedTrace;
use crate::tui::Settings;
use crate::tui::canvas::Canvas;
use crate::tui::panes::{self, DrawContext};
use crate::tui::session::Session;
use crate::view::hints;
use crate::view::keys::Direction;
use crate::view::panel::{Panel, ShownFile, files_in_pane};
use crate::view::slide::{Look, Talk};
use crate::view::theme::{Role, Theme};

/// The time between looks at what other threads have finished.
const GLANCE: Duration = Duration::from_millis(1);

/// More screens than this make no slide.
const MOST_PAGES: usize = 20;

/// A slide, drawn.
#[derive(Default)]
pub struct Screens {
    /// Each goes on with what the last had no room for.
    pub pages: Vec<Buffer>,
    /// What is on no page, in words.
    pub faults: Vec<String>,
    /// The source that it shows and that the trace does not hold.
    pub files: Vec<ShownFile>,
}

/// It waits for every pane, so none holds a placeholder. No page names a key.
pub fn render(
    trace: SharedTrace,
    talk: &Talk,
    look: Look,
    theme: &Theme,
    size: Size,
    llvm: Option<PathBuf>,
) -> Result<Vec<Screens>> {
    let area = Rect::from((Position::ORIGIN, size));
    let present = look == Look::Talk;
    let settings = Settings { present, talk: Some(talk.clone()), llvm, ..Settings::default() };
    let mut session = Session::saved(trace, &settings)?;
    session.settle(theme, area);
    let screens = |index| {
        session.presenter.open(&mut session.debugger, &session.trace.read(), index);
        match look {
            Look::Talk => on_stage(&mut session, theme, area),
            Look::Debugger => in_debugger(&mut session, theme, area),
        }
    };
    Ok(hints::without(|| (0..talk.slides.len()).map(screens).collect()))
}

fn on_stage(session: &mut Session, theme: &Theme, area: Rect) -> Screens {
    let mut screens = Screens::default();
    loop {
        screens.pages.push(screen(session, theme, area));
        let Presenter { layout, spot, page, .. } = &mut session.presenter;
        for fault in &layout.faults {
            screens.faults.extend((!screens.faults.contains(fault)).then(|| fault.clone()));
        }
        let (drawn, count) = (screens.pages.len(), layout.plan.screens.len());
        if drawn >= count.min(MOST_PAGES) {
            let too_many = format!("it takes {count} screens, and only {MOST_PAGES} are exported");
            screens.faults.extend((count > drawn).then_some(too_many));
            break;
        }
        *page = spot.map(|spot| (spot, drawn));
    }
    let Session { presenter, debugger, trace, .. } = session;
    let trace = trace.read();
    let quoted = presenter.layout.source.take().and_then(|quoted| quoted.line.ok()?.file);
    screens.files.extend(quoted);
    if debugger.side.shown == Some(Panel::Source) {
        screens.files.extend(files_in_pane(&trace, debugger.subject(&trace)));
    }
    screens
}

fn in_debugger(session: &mut Session, theme: &Theme, area: Rect) -> Screens {
    let mut pages = vec![screen(session, theme, area)];
    if hidden(session)[0] > 0 {
        turn(session, Direction::Back);
        pages[0] = screen(session, theme, area);
    }
    while pages.len() < MOST_PAGES && hidden(session)[1] > 0 {
        turn(session, Direction::Forward);
        pages.push(screen(session, theme, area));
    }
    let fault = (hidden(session)[1] > 0).then(|| format!("it takes over {MOST_PAGES} screens"));
    Screens { pages, faults: Vec::from_iter(fault), files: Vec::new() }
}

fn screen(session: &mut Session, theme: &Theme, area: Rect) -> Buffer {
    session.settle(theme, area);
    while session.debugger.is_waiting() {
        std::thread::sleep(GLANCE);
        if session.debugger.has_news() {
            session.settle(theme, area);
        }
    }
    let mut buffer = Buffer::empty(area);
    let mut canvas = Canvas { buffer: &mut buffer, theme };
    canvas.fill(area, Role::Text);
    let context = DrawContext { debugger: &session.debugger, trace: &session.trace.read(), theme };
    match session.presenter.is_on {
        true => session.presenter.draw(context, &mut canvas),
        false => panes::draw(context, &mut canvas, None),
    }
    buffer
}

/// How many changed lines are above the debugger's pane, and below it.
fn hidden(Session { debugger, .. }: &Session) -> [usize; 2] {
    debugger.ir.viewport.hidden_changes(&debugger.ir.listing)
}

fn turn(Session { debugger, .. }: &mut Session, direction: Direction) {
    debugger.ir.viewport.turn(direction, &debugger.ir.listing);
}
