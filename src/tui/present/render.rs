//! Draws the slides of a talk with no terminal.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect, Size};

use super::ir_scroll::IrScroll;
use crate::trace::SharedTrace;
use crate::tui::Settings;
use crate::tui::canvas::Canvas;
use crate::tui::panes::{self, DrawContext};
use crate::tui::session::Session;
use crate::view::keys::Direction;
use crate::view::slide::{Look, Talk};
use crate::view::theme::{Role, Theme};

/// The time between looks at what other threads have finished.
const GLANCE: Duration = Duration::from_millis(1);

/// A slide, drawn.
pub struct Screens {
    /// Each goes on with the changed lines that the last had no room for.
    pub pages: Vec<Buffer>,
    /// Some changed lines are on no page.
    pub is_cut: bool,
}

/// Up to `most_pages` for each slide. It waits for every pane, so none holds a placeholder.
pub fn render(
    trace: SharedTrace,
    talk: &Talk,
    look: Look,
    theme: &Theme,
    size: Size,
    most_pages: usize,
    llvm: Option<PathBuf>,
) -> Result<Vec<Screens>> {
    let area = Rect::from((Position::ORIGIN, size));
    let present = look == Look::Talk;
    let settings = Settings { present, talk: Some(talk.clone()), llvm, ..Settings::default() };
    let mut session = Session::saved(trace, &settings)?;
    session.presenter.layout.ir = IrScroll::still();
    session.settle(theme, area);
    let screens = |index| {
        session.presenter.open(&mut session.debugger, &session.trace.read(), index);
        let mut pages = vec![screen(&mut session, theme, area)];
        if most_pages > 1 && hidden(&session)[0] > 0 {
            turn(&mut session, Direction::Back);
            pages[0] = screen(&mut session, theme, area);
        }
        let above = hidden(&session)[0];
        while pages.len() < most_pages && hidden(&session)[1] > 0 {
            turn(&mut session, Direction::Forward);
            pages.push(screen(&mut session, theme, area));
        }
        let is_cut = above + hidden(&session)[1] > 0;
        if pages.len() > 1 {
            // The next slide may be of the same step, and must not begin at its last page.
            session.presenter.layout.ir = IrScroll::still();
        }
        Screens { pages, is_cut }
    };
    Ok((0..talk.slides.len()).map(screens).collect())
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

/// How many changed lines are above the screen, and below it.
fn hidden(Session { presenter, debugger, .. }: &Session) -> [usize; 2] {
    match presenter.is_on {
        true => presenter.layout.ir.hidden,
        false => debugger.ir.viewport.hidden_changes(&debugger.ir.listing),
    }
}

fn turn(Session { presenter, debugger, .. }: &mut Session, direction: Direction) {
    match presenter.is_on {
        true => presenter.layout.ir.turn(direction),
        false => debugger.ir.viewport.turn(direction, &debugger.ir.listing),
    }
}
