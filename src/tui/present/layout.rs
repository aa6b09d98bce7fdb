//! Lays out and draws the screen of a presentation.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};

use super::emphasis::Emphasis;
use super::ir_scroll::IrScroll;
use super::lens::LensWindow;
use super::{Presenter, words};
use crate::text::one_line;
use crate::trace::Trace;
use crate::tui::canvas::Canvas;
use crate::tui::debugger::Debugger;
use crate::tui::layout::{SIDE_GUTTER, below, centered, is_wide};
use crate::tui::panes::{DrawContext, status};
use crate::view::keys::{Action, Direction, PresentAction, key_for};
use crate::view::panel::Shape;
use crate::view::place::Place;
use crate::view::slide::SlidePane;
use crate::view::theme::{Role, Theme};

const WIDEST: u16 = 176;
/// From this height there is room for blank lines around everything.
const TALL: u16 = 36;
/// From this height there is room for a blank line above the footer.
const ROOMY: u16 = 12;
/// A lens of fewer lines, with its heading, says nothing.
const SMALLEST_LENS: u16 = 5;

#[derive(Default)]
pub struct SlideLayout {
    pub ir: IrScroll,
    pub lens: LensWindow,
    words: Vec<Line<'static>>,
    title_area: Rect,
    words_area: Rect,
    ir_area: Rect,
    footer_area: Rect,
}

impl SlideLayout {
    /// Places the title and the footer, and returns what lies between them.
    fn frame(&mut self, screen: Rect) -> Rect {
        let air = u16::from(screen.height >= TALL);
        let margin = (screen.width.saturating_sub(60) / 12).max(1);
        let width = screen.width.saturating_sub(2 * margin).min(WIDEST);
        let frame = centered(screen, width, screen.height - 2 * air);
        let gap = u16::from(screen.height >= ROOMY);
        let parts = [Length(2), Length(air), Fill(1), Length(gap), Length(1)];
        let [title, _, inside, _, footer] = Layout::vertical(parts).areas(frame);
        (self.title_area, self.footer_area) = (title, footer);
        inside
    }
}

/// The lines of `room` that a lens of `wanted` lines gets below the IR.
/// The lit lines come first, unless a slide has asked for the lens.
fn lens_height(emphasis: &Emphasis, wanted: u16, is_asked_for: bool, room: u16) -> u16 {
    let needed = emphasis.needed_height(room);
    let for_ir = match needed {
        _ if is_asked_for && emphasis.is_any_lit => needed.min(room - room / 5 * 3),
        _ if needed + SMALLEST_LENS.min(wanted) <= room => needed,
        _ => room.div_ceil(2),
    };
    wanted.min(room - for_ir.max(room / 4))
}

impl Presenter {
    /// Fits the words, the IR and the lens to the place and the screen.
    pub fn settle(&mut self, debugger: &mut Debugger, trace: &Trace, theme: &Theme, screen: Rect) {
        debugger.settle_place(trace, screen, false);
        let inside = self.layout.frame(screen);
        let slide = self.slide(debugger, trace);
        let named = slide.and_then(|slide| slide.row_of_value(&debugger.ir.listing, trace));
        let findings =
            debugger.open_findings().filter(|_| slide.is_none_or(|slide| slide.finding.is_some()));
        let (finding, with_finding) = (findings.map(|it| it.current()), findings.is_some());
        let has_lens = debugger.side.shown.is_some();
        let is_asked_for = slide.is_some_and(|slide| matches!(slide.pane, SlidePane::Panel(_)));
        let context = DrawContext { debugger, trace, theme };
        let most = match usize::from(inside.height) {
            height if has_lens => height / 3,
            height if with_finding => height * 3 / 5,
            height => height / 2,
        };
        let words = words::lines(context, slide, finding, inside.width.into(), most.max(1));

        // Captions of one or two lines take the same room, which keeps the IR still.
        let least = (inside.height / 5).min(5);
        let layout = &mut self.layout;
        layout.words_area = Rect { height: (words.len() as u16).min(inside.height), ..inside };
        let body = below(inside, least.max(words.len() as u16 + 1));
        layout.words = words;
        let is_zoomed = has_lens && layout.lens.is_zoomed;
        let is_stacked = has_lens && !is_zoomed && !is_wide(screen);
        [layout.ir_area, layout.lens.area] = match has_lens {
            false => [body, Rect::default()],
            true if is_zoomed => [Rect::default(), body],
            true if is_stacked => [body, body],
            true => Layout::horizontal([Fill(1), Fill(1)]).spacing(4).areas(body),
        };
        let width = layout.lens.area.width.saturating_sub(SIDE_GUTTER).into();
        let height = if is_stacked { body.height / 2 } else { body.height }.saturating_sub(1);
        let shape = Shape { width, height: height.into(), is_whole: false };
        debugger.side.settle(trace, debugger.subject(trace), shape, false);

        let context = DrawContext { debugger, trace, theme };
        let emphasis = Emphasis::new(context, layout.ir_area.width, with_finding, named);
        if is_stacked {
            let wanted = (debugger.side.picture.rows.len() + 1).min(body.height.into()) as u16;
            layout.ir_area.height -= lens_height(&emphasis, wanted, is_asked_for, body.height);
        }
        layout.ir.settle(&emphasis, layout.ir_area.height.into());
        if is_stacked {
            let end = (layout.ir.lines.len() as u16 + 1).max(body.height / 2);
            layout.lens.area = below(body, end.min(layout.ir_area.height));
        }
        layout.lens.settle(debugger.navigator.place(), &debugger.side);
    }

    /// Everything but the footer.
    pub fn draw(&self, context: DrawContext, canvas: &mut Canvas) {
        let layout = &self.layout;
        self.draw_title(context, canvas);
        canvas.lines(layout.words_area, layout.words.iter().cloned());
        for (area, (background, line)) in layout.ir_area.rows().zip(&layout.ir.lines) {
            canvas.fill(area, *background);
            canvas.line(area, line.clone());
        }
        layout.lens.draw(context, canvas);
    }

    fn draw_title(&self, context: DrawContext, canvas: &mut Canvas) {
        let DrawContext { debugger, trace, theme } = context;
        let area = self.layout.title_area;
        if area.height < 2 {
            return;
        }
        let (done, all) = match self.stops(debugger) {
            Some((at, count)) => (at + 1, count),
            None => {
                let rewrites = debugger.navigator.route(trace).rewrites();
                (
                    rewrites.rank(debugger.navigator.shown(trace).step(trace).next_rewrite()),
                    rewrites.len(),
                )
            }
        };
        let count = match debugger.navigator.place() {
            _ if self.stops(debugger).is_some() => format!("{done} / {all}"),
            Place::Input => "input".to_owned(),
            Place::Result => "result".to_owned(),
            _ => format!(
                "{done} / {all}{}",
                if debugger.navigator.progress().is_some() { "+" } else { "" }
            ),
        };
        let parts = [one_line(&self.talk.title), words::whereabouts(context)];
        let title: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        let [left, right] = [title.join(" · "), format!("  {count}")];
        let edits = debugger.what_if.edits_shown().map(|edits| format!("WHAT IF {edits} · "));
        let left = vec![
            theme.span(Role::Warning, one_line(&edits.unwrap_or_default())),
            theme.span(Role::Dim, left),
        ];
        canvas.ends(area, left, vec![theme.span(Role::Dim, right)]);
        let width = usize::from(area.width);
        let filled = width * done / all.max(1);
        let bar = vec![
            theme.span(Role::Accent, "━".repeat(filled)),
            theme.span(Role::Rule, "─".repeat(width - filled)),
        ];
        canvas.line(below(area, 1), bar);
    }

    /// The keys and the state of autoplay. `count` is the number being typed before a key.
    pub fn draw_footer(&self, context: DrawContext, canvas: &mut Canvas, count: Option<usize>) {
        let DrawContext { debugger, trace, theme } = context;
        let key = |action| key_for(Action::Present(action));
        let (next, play) =
            (key(PresentAction::Click(Direction::Forward)), key(PresentAction::Play));
        let autoplay = self.autoplay.status();
        let hints = match (&autoplay, self.has_left_talk(debugger, trace)) {
            (_, true) => format!("{next} returns to the talk"),
            (Some(_), _) => {
                let verb = if self.is_playing() { "pause" } else { "play" };
                let (faster, slower) = (key(PresentAction::Faster), key(PresentAction::Slower));
                format!("{next} next   {play} {verb}   {faster}/{slower} speed")
            }
            (None, _) => {
                let (leave, help) = (key(PresentAction::Toggle), key_for(Action::Help));
                let quit = key_for(Action::Quit);
                format!("{next} next   {play} play   {leave} debugger   {help} help   {quit} quit")
            }
        };
        let left = match status(debugger, count) {
            Some(status) => theme.span(Role::Warning, status),
            None => theme.span(Role::Dim, hints),
        };
        let role = if self.is_playing() { Role::Accent } else { Role::Dim };
        let right: Vec<Span> = autoplay.map(|text| theme.span(role, text)).into_iter().collect();
        canvas.ends(self.layout.footer_area, vec![left], right);
    }
}
