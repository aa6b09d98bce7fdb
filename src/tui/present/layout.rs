//! Lays out and draws the screen of a presentation.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};
use rustc_hash::FxHashMap;

use super::emphasis::{Emphasis, Focus};
use super::ir_scroll::IrScroll;
use super::lens::LensWindow;
use super::plan::{Code, Needs, Plan, Screen};
use super::words::Words;
use super::{Presenter, Spot, overview, spot_of, words};
use crate::text::{counted, one_line};
use crate::trace::Trace;
use crate::tui::canvas::Canvas;
use crate::tui::debugger::Debugger;
use crate::tui::layout::{SIDE_GUTTER, below, centered, is_wide};
use crate::tui::panes::{DrawContext, margin_width, status, styled};
use crate::view::keys::{Action, Direction, PresentAction, key_for};
use crate::view::navigator::Show;
use crate::view::panel::{Panel, Shape, SourceLine, Subject};
use crate::view::place::Place;
use crate::view::reveal;
use crate::view::theme::{Role, Theme};

const WIDEST: u16 = 176;
/// From this height there is room for blank lines around everything.
const TALL: u16 = 36;
/// From this height there is room for a blank line above the footer.
const ROOMY: u16 = 12;
/// A lens beside the IR is as wide as one below it on 80 columns, so a wider screen shows no less.
const LENS_WIDTH: u16 = 78;
const MOST_DOTS: usize = 8;

#[derive(Default)]
pub struct SlideLayout {
    pub ir: IrScroll,
    pub lens: LensWindow,
    pub plan: Plan,
    /// The place that the plan is for.
    pub planned: Option<Spot>,
    /// What this screen does not show whole, in words.
    pub faults: Vec<String>,
    pub source: Option<Quoted>,
    /// The heights of rows, and what they hold for.
    heights: FxHashMap<(usize, bool), usize>,
    measured_for: Option<(Spot, Show, usize, u16)>,
    words: Vec<Line<'static>>,
    /// What stands in place of the IR.
    summary: Option<Vec<Line<'static>>>,
    /// Which part the IR is, and where that lies.
    heading: Option<(Rect, String, String)>,
    title_area: Rect,
    words_area: Rect,
    ir_area: Rect,
    footer_area: Rect,
}

/// A slide's line of source, or why there is none.
pub struct Quoted {
    made_for: (Subject, u16),
    pub line: Result<SourceLine, String>,
}

impl SlideLayout {
    /// Places the title and the footer, and returns what lies between them.
    fn frame(&mut self, screen: Rect) -> Rect {
        let air = u16::from(screen.height >= TALL);
        let margin =
            if is_wide(screen) { 2 } else { (screen.width.saturating_sub(60) / 12).max(1) };
        let width = screen.width.saturating_sub(2 * margin).min(WIDEST);
        let frame = centered(screen, width, screen.height - 2 * air);
        let gap = u16::from(screen.height >= ROOMY);
        let parts = [Length(2), Length(air), Fill(1), Length(gap), Length(1)];
        let [title, _, inside, _, footer] = Layout::vertical(parts).areas(frame);
        (self.title_area, self.footer_area) = (title, footer);
        inside
    }

    fn quote_source(&mut self, context: DrawContext, width: u16) -> Line<'static> {
        let DrawContext { debugger, trace, theme } = context;
        let made_for = (debugger.subject(trace), width);
        self.source.take_if(|known| known.made_for != made_for);
        let quoted = self.source.get_or_insert_with(|| {
            let line = SourceLine::of(trace, made_for.0, width.saturating_sub(2).into());
            Quoted { made_for, line: line.map_err(|why| one_line(&why.to_string())) }
        });
        let spans = match &quoted.line {
            Ok(line) => styled(&line.row, theme).spans,
            Err(why) => {
                self.faults.push(format!("it has no source line. {why}"));
                vec![theme.span(Role::Warning, why)]
            }
        };
        [Span::raw("  ")].into_iter().chain(spans).collect()
    }

    /// Fills `body` with what `screen` holds.
    fn arrange(
        &mut self,
        mut emphasis: Emphasis,
        screen: &Screen,
        summary: Vec<Line<'static>>,
        needed: usize,
        [ir_area, beside]: [Rect; 2],
    ) {
        let context = emphasis.context;
        let DrawContext { debugger, trace, .. } = context;
        let is_stacked = beside.is_empty();
        let lens_rows = screen.lens.as_ref().filter(|_| is_stacked).map(|rows| rows.len() + 1);
        let left = usize::from(ir_area.height).saturating_sub(lens_rows.unwrap_or(0));
        // A blank line parts the IR from the lens, unless the IR needs it.
        let room = left - usize::from(lens_rows.is_some() && left > 0 && left != needed);
        (self.ir_area, self.heading, self.summary) =
            (Rect { height: room as u16, ..ir_area }, None, None);
        let lens_top = match screen.code {
            Code::None => {
                self.summary = Some(Vec::new());
                0
            }
            Code::Summary => {
                let (parts, mut lines) = (&self.plan.parts, summary);
                if lines.len() + parts.len() < room {
                    lines.extend(overview::contents(context, parts));
                }
                self.summary.insert(lines).len() + 1
            }
            Code::Whole | Code::Part(_) => {
                if let Code::Part(index) = screen.code {
                    let (part, count) = (self.plan.parts[index].clone(), self.plan.parts.len());
                    let place = reveal::whereabouts(trace, &debugger.ir.listing, part.clone());
                    let title = format!("Part {} of {count}", index + 1);
                    self.heading = Some((self.ir_area, title, place));
                    self.ir_area = below(self.ir_area, 1);
                    emphasis.narrow_to(part);
                }
                self.ir.settle(&emphasis, self.ir_area.height.into());
                if self.ir.is_cut {
                    self.faults.push("a line of IR is taller than its room".to_owned());
                }
                (self.ir.lines.len() + 1 + usize::from(self.heading.is_some()))
                    .max(usize::from(ir_area.height) / 2)
            }
        };
        self.lens.area = match screen.lens {
            None => Rect::default(),
            Some(_) if is_stacked => below(ir_area, lens_top.min(left) as u16),
            Some(_) => beside,
        };
    }
}

/// Whether `panel` is a list that may be of any length, of which a slide shows only a window.
fn is_window(panel: Panel, is_slide: bool) -> bool {
    !(panel.is_lens() || panel == Panel::Cfg && is_slide)
}

impl Presenter {
    /// Fits the words, the IR and the lens to the place and the screen.
    pub fn settle(&mut self, debugger: &mut Debugger, trace: &Trace, theme: &Theme, screen: Rect) {
        debugger.settle_place(trace, screen, false);
        let (spot, page) = (spot_of(debugger, trace), self.wanted_page(debugger, trace));
        let slide = self.slide(debugger, trace).cloned();
        let (slide, layout) = (slide.as_ref(), &mut self.layout);
        let inside = layout.frame(screen);
        layout.faults.clear();
        let listing = &debugger.ir.listing;
        let named = slide.and_then(|slide| slide.row_of_value(listing, trace));
        let picked = slide.and_then(|slide| slide.named_rows(listing, trace));
        let findings =
            debugger.open_findings().filter(|_| slide.is_none_or(|slide| slide.finding.is_some()));
        let (finding, with_finding) = (findings.map(|it| it.current()), findings.is_some());
        let context = DrawContext { debugger, trace, theme };
        let most = (usize::from(inside.height) * 3 / 5).max(1);
        let Words { mut lines, mut brief, is_cut } =
            words::words(context, slide, finding, inside.width.into(), most);
        if is_cut {
            layout.faults.push(format!("its words take more than {}", counted(most, "line")));
        }
        lines.extend(picked.as_ref().and_then(|picked| words::left_out(context, picked)));
        if slide.is_some_and(|slide| slide.with_source) {
            let source = layout.quote_source(context, inside.width);
            let gap = (screen.height >= TALL).then(Line::default);
            for words in [&mut lines, &mut brief] {
                words.extend(gap.clone().into_iter().chain([source.clone()]));
            }
        }

        // Captions of one or two lines take the same room, which keeps the IR still.
        let least = (inside.height / 5).min(5);
        let [body, brief_body] =
            [&lines, &brief].map(|it| below(inside, least.max(it.len() as u16 + 1)));
        let panel = debugger.side.shown;
        let is_zoomed = panel.is_some() && layout.lens.is_zoomed;
        let is_beside = panel.is_some() && !is_zoomed && is_wide(screen);
        let columns = |body: Rect| match is_beside {
            true => {
                let lens = Length(LENS_WIDTH.max(body.width / 2 - 2));
                Layout::horizontal([Fill(1), lens]).spacing(3).areas(body)
            }
            false => [body, Rect::default()],
        };
        let [ir_area, beside] = columns(body);
        let width = if is_beside { beside.width } else { body.width }.saturating_sub(SIDE_GUTTER);
        let height = if is_beside || is_zoomed { body.height } else { body.height / 2 };
        let (width, height) = (width.into(), height.saturating_sub(1).into());
        debugger.side.settle(
            trace,
            debugger.subject(trace),
            Shape { width, height, is_whole: false },
            false,
        );

        let context = DrawContext { debugger, trace, theme };
        let (listing, picture) = (&debugger.ir.listing, &debugger.side.picture.rows);
        let code_width = ir_area.width.saturating_sub(margin_width(debugger, ir_area.width) as u16);
        let measured_for = Some((spot, debugger.navigator.show, listing.rows.len(), code_width));
        let was_for = std::mem::replace(&mut layout.measured_for, measured_for);
        if was_for != measured_for || layout.planned.is_none() {
            layout.heights.clear();
        }
        let is_window = panel.is_some_and(|panel| is_window(panel, slide.is_some()));
        let summary = match picked.is_none() && !with_finding {
            true => overview::summary(context, ir_area.width.into()),
            false => Vec::new(),
        };
        let mut attempt = |with_extras: bool| {
            let focus =
                Focus { with_finding, named, picked: picked.as_deref(), with_story: with_extras };
            let emphasis = Emphasis::new(context, ir_area.width, focus);
            // Away from a slide, a module in which nothing is lit is scrolled.
            let ir = match emphasis.is_any_lit || slide.is_some() {
                true => emphasis.measure(&mut layout.heights),
                false => Vec::new(),
            };
            let length = match picture.iter().position(|row| row.width() == 0) {
                _ if is_window => picture.len().min(height),
                // Below the graph are details of one block.
                Some(gap) if panel == Some(Panel::Cfg) && !with_extras => gap,
                _ => picture.len(),
            };
            let plan = Plan::new(Needs {
                trace,
                listing,
                ir: &ir,
                summary: summary.len(),
                lens: panel.map(|_| &picture[..length]),
                is_beside,
                room: body.height.into(),
                brief_room: brief_body.height.into(),
            });
            (emphasis, plan, ir.iter().map(|row| row.height).sum::<usize>())
        };
        let mut best = attempt(true);
        if best.1.screens.len() > 1 && panel.is_some() {
            best = std::cmp::min_by_key(best, attempt(false), |(_, plan, _)| plan.screens.len());
        }
        let (emphasis, plan, needed) = best;
        let zoomed = Screen { code: Code::None, lens: Some(0..picture.len()), is_brief: false };
        (layout.plan, layout.planned) =
            (if is_zoomed { Plan::single(zoomed) } else { plan }, Some(spot));

        let shown = layout.plan.screens[page.min(layout.plan.screens.len() - 1)].clone();
        let (lines, body) = if shown.is_brief { (brief, brief_body) } else { (lines, body) };
        layout.words_area = Rect { height: (lines.len() as u16).min(inside.height), ..inside };
        layout.words = lines;
        let needed = match shown.code {
            Code::Whole => needed,
            Code::Summary => summary.len(),
            Code::Part(_) | Code::None => 0,
        };
        layout.arrange(emphasis, &shown, summary, needed, columns(body));
        let rows = shown.lens.map_or(0..0, |rows| if is_window { 0..picture.len() } else { rows });
        let is_too_wide = picture[rows.clone()].iter().any(|row| row.width() > width);
        layout.lens.settle(debugger.navigator.place(), &debugger.side, rows);
        if let Some(panel) = panel.filter(|_| is_too_wide || layout.lens.is_cut()) {
            layout.faults.push(format!("the pane `{}` is larger than its room", panel.title()));
        }
    }

    /// Everything but the footer.
    pub fn draw(&self, context: DrawContext, canvas: &mut Canvas) {
        let layout = &self.layout;
        self.draw_title(context, canvas);
        canvas.lines(layout.words_area, layout.words.iter().cloned());
        if let Some((area, title, place)) = layout.heading.as_ref().filter(|it| !it.0.is_empty()) {
            canvas.heading(*area, title, place, false);
        }
        if let Some(summary) = &layout.summary {
            canvas.lines(layout.ir_area, summary.iter().cloned());
        } else {
            for (area, (background, line)) in layout.ir_area.rows().zip(&layout.ir.lines) {
                canvas.fill(area, *background);
                canvas.line(area, line.clone());
            }
        }
        layout.lens.draw(context, canvas);
    }

    /// Which of its screens a slide is at, if it has several.
    fn dots(&self, debugger: &Debugger, trace: &Trace) -> String {
        let (seen, count) = (self.page(debugger, trace) + 1, self.layout.plan.screens.len());
        match count {
            0 | 1 => String::new(),
            ..=MOST_DOTS => format!("{}{}  ", "●".repeat(seen), "○".repeat(count - seen)),
            _ => format!("screen {seen} of {count} · "),
        }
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
        let [left, right] = [title.join(" · "), format!("  {}{count}", self.dots(debugger, trace))];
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
