//! The state of the debugger for one trace, and how it is fitted to the screen.

use std::time::Duration;

use anyhow::Result;
use ratatui::layout::Rect;

use super::Settings;
use super::controls::{Controls, Message};
use super::find::Finder;
use super::follow_value::Trail;
use super::ir_line::IrLines;
use super::ir_pane::IrPane;
use super::latest::Latest;
use super::layout::{Areas, Contents, Pane, SIDE_GUTTER, holds_lens_and_finding, is_wide};
use super::needs::Needs;
use super::panel_worker::PanelWorker;
use super::panes::{self, DrawContext};
use super::runner::Runner;
use super::session::is_large;
use super::side::Side;
use super::stops::Stops;
use super::verdicts::Verdicts;
use super::viewport::keep_in_view;
use super::what_if;
use crate::config;
use crate::lens::Lens;
use crate::query::Span;
use crate::query::overview::RunningStats;
use crate::record::Progress;
use crate::samples::Sample;
use crate::trace::{SharedTrace, Trace};
use crate::view::findings::Findings;
use crate::view::function_index::FunctionIndex;
use crate::view::listing_request::LARGEST_WHOLE_MODULE;
use crate::view::navigator::{Navigator, Show};
use crate::view::notices::{Notice, WhatIfFacts, notices};
use crate::view::panel::{Panel, Shape, Subject};
use crate::view::place::Place;
use crate::view::slide::SlidePane;
use crate::view::theme::Theme;

pub struct Debugger {
    pub navigator: Navigator,
    pub ir: IrPane,
    pub side: Side,
    pub frame: Frame,
    pub message: Message,
    pub trail: Trail,
    pub finder: Finder,
    pub stops: Stops,
    pub runner: Runner,
    pub verdicts: Verdicts,
    pub needs: Needs,
    pub what_if: what_if::Shown,
    /// `Some` once the recording has ended in an invalid module, or in code that the kernel refused.
    pub findings: Option<Findings>,
    has_ended: bool,
    /// The cursor has yet to go to the current finding.
    pub seeks_finding: bool,
    /// Works out the sizes and round trips of a large trace.
    counting: Option<Latest<(), RunningStats>>,
}

/// How the panes share the screen, and the scroll of those that have no state of their own.
#[derive(Default)]
pub struct Frame {
    pub focus: Pane,
    pub zoomed: bool,
    pub areas: Areas,
    pub pipeline_top: usize,
    pub detail_top: usize,
}

impl Debugger {
    pub fn new(shared: &SharedTrace, settings: &Settings) -> Result<Debugger> {
        let trace = shared.read();
        let config::Shown { noise, quiet_runs, metadata, mangled, pane, .. } = config::get().show;
        let show = Show { noise, quiet_runs, metadata, mangled, ..Show::default() };
        // A sample that is about one lens opens with it, whatever the config file says.
        let panel = Sample::shown_by(&trace).map(|_| Panel::Lens(Lens::Gep)).or(pane.panel());
        // Another panel stays by itself, and must let the lenses come once it is closed.
        let is_pinned = panel.is_some_and(Panel::is_lens) || pane == SlidePane::None;
        Ok(Debugger {
            navigator: Navigator::new(&trace, settings.function.as_deref(), settings.at, show)?,
            ir: IrPane::default(),
            side: Side::new(PanelWorker::new(shared, settings.llvm.clone()), panel, is_pinned),
            frame: Frame::default(),
            message: Message::default(),
            trail: Trail::default(),
            finder: Finder::default(),
            stops: Stops::new(settings),
            runner: Runner::new(shared.clone()),
            needs: Needs::new(shared.clone(), &settings.judging),
            verdicts: Verdicts::new(shared.clone(), settings.judging.clone()),
            what_if: what_if::Shown::default(),
            findings: None,
            has_ended: false,
            seeks_finding: false,
            counting: None,
        })
    }

    /// For a trace that is complete. A large one is counted while its first screen is already up.
    pub fn of_whole(shared: &SharedTrace, settings: &Settings) -> Result<Debugger> {
        let counting = is_large(&shared.read()).then(|| {
            let trace = shared.clone();
            let mut job = Latest::new(move |(), _| {
                let mut stats = RunningStats::default();
                stats.catch_up(&trace.read());
                Some(stats)
            });
            job.ask(());
            job
        });
        let mut debugger = Debugger { counting, ..Debugger::new(shared, settings)? };
        if debugger.counting.is_some() {
            debugger.navigator.give_stats(None);
        }
        Ok(debugger)
    }

    /// Keeps what the person chose while looking at another trace.
    pub fn take_over_from(&mut self, old: &mut Debugger) {
        self.navigator.show = old.navigator.show;
        (self.frame.focus, self.frame.zoomed) = (old.frame.focus, old.frame.zoomed);
        (self.side.shown, self.side.is_pinned) = (old.side.shown, old.side.is_pinned);
        self.trail.blame = old.trail.blame;
        self.runner.wish = old.runner.wish.clone();
        self.stops = std::mem::take(&mut old.stops);
        self.finder = std::mem::take(&mut old.finder).for_new_trace();
    }

    /// The features that move the position, each with what it may move.
    pub fn features<'a>(
        &'a mut self,
        trace: &'a Trace,
    ) -> (Controls<'a>, &'a mut Finder, &'a mut Trail) {
        let Debugger { navigator, ir, message, finder, trail, verdicts, .. } = self;
        (Controls { trace, navigator, ir, message, verdicts }, finder, trail)
    }

    pub fn ir_lines<'a>(&'a self, trace: &'a Trace, theme: &'a Theme) -> IrLines<'a> {
        IrLines {
            trace,
            listing: &self.ir.listing,
            theme,
            with_metadata: self.navigator.show.metadata,
            is_terse: false,
            demangled: !self.navigator.show.mangled,
            sought: self.finder.search.sought(),
            width: self
                .frame
                .areas
                .of(Pane::Ir)
                .width
                .saturating_sub(panes::gutter(self, trace))
                .into(),
        }
    }

    pub fn notices(&self, trace: &Trace) -> Vec<Notice> {
        let what_if =
            WhatIfFacts { is_shown: self.what_if.is_edited(), caveats: self.what_if.caveats() };
        notices(trace, &self.navigator, self.findings.as_ref(), what_if)
    }

    pub fn subject(&self, trace: &Trace) -> Subject {
        let (place, cursor) = (self.navigator.shown(trace), self.ir.cursor_entity());
        let (before, after) = self.navigator.moments(trace);
        // A declaration has no line but its own.
        let lines = self.ir.listing.rows.iter().filter_map(|row| row.entity());
        let mut listed = lines.filter_map(|id| trace.function_of(id).filter(|&owner| owner != id));
        let function = cursor.and_then(|id| trace.function_of(id)).or_else(|| listed.next());
        let span = Span { before, after, run: place.run(trace), lead: place.lead(trace) };
        Subject { span, function, cursor, marked: self.side.marked, recorded: trace.end() }
    }

    /// The findings, if this is the place of the current one.
    pub fn open_findings(&self) -> Option<&Findings> {
        self.findings.as_ref().filter(|findings| findings.is_open_at(self.navigator.place()))
    }

    /// Whether the input is invalid, so that no pass ran.
    pub fn has_no_steps(&self) -> bool {
        self.findings.as_ref().is_some_and(|findings| findings.is_of_input)
    }

    pub fn go_to_finding(&mut self, trace: &Trace) {
        let (Some(findings), navigator) = (&self.findings, &mut self.navigator) else { return };
        let (place, is_of_kernel) = (findings.place(), findings.report.is_of_kernel());
        let function = findings.current().entity.and_then(|id| trace.function_of(id));
        let track = match place.rewrite() {
            Some(id) if !navigator.follows_all() => {
                navigator.track_of(trace, trace.rewrites()[id].function)
            }
            _ if is_of_kernel || trace.start().index() > LARGEST_WHOLE_MODULE => {
                navigator.track_of(trace, function)
            }
            _ => FunctionIndex::ALL,
        };
        navigator.go_on(track, place);
        // Many faults are in an attachment or a debug record.
        navigator.show.metadata |= !is_of_kernel;
        navigator.show.whole_run = false;
        (self.seeks_finding, self.frame.detail_top) = (true, 0);
    }

    /// Whether a thread is working on something that the screen lacks.
    pub fn is_waiting(&self) -> bool {
        self.side.worker.is_working()
            || self.counting.is_some()
            || self.runner.is_working()
            || self.verdicts.is_working()
            || self.needs.is_working()
    }

    /// Whether such a thread has finished.
    pub fn has_news(&mut self) -> bool {
        self.side.worker.wait(Duration::ZERO)
            || self.runner.wait(Duration::ZERO)
            || self.verdicts.has_news()
            || self.needs.has_news()
            || self.counting.as_mut().is_some_and(|job| job.wait(Duration::ZERO))
    }

    /// Takes in what has been recorded meanwhile. `is_choosing` says that a function is being picked.
    pub fn catch_up(&mut self, trace: &Trace, progress: Option<Progress>, is_choosing: bool) {
        if let Some(((), stats)) = self.counting.as_mut().and_then(Latest::take) {
            self.navigator.give_stats(Some(stats));
            self.counting = None;
        }
        let has_grown = self.navigator.catch_up(trace, progress);
        let shown = self.navigator.shown(trace);
        let is_open_ended = matches!(shown, Place::Result | Place::Run(_));
        if has_grown && is_open_ended && self.navigator.moments(trace).1 != self.ir.listing.after {
            self.ir.outdate();
        }
        if trace.outcome().is_some() && !std::mem::replace(&mut self.has_ended, true) {
            self.findings = Findings::of(trace);
            if self.has_no_steps() {
                self.navigator.touch();
            }
            // The first finding opens by itself, unless the person has gone elsewhere.
            let is_idle = shown == Place::Input && !self.navigator.is_awaiting() && !is_choosing;
            if is_idle || self.has_no_steps() {
                self.go_to_finding(trace);
            }
        }
        self.message.report(self.navigator.resume(trace));
    }

    pub fn list(&mut self, trace: &Trace) {
        if self.ir.list(trace, &self.navigator) {
            self.frame.detail_top = 0;
            let opened = self.side.value_of_opened_step(self.navigator.place(), trace);
            self.trail.settle(trace, &mut self.ir, opened);
        }
    }

    /// Fits the listing, the cursor and the choice of lens to the place.
    /// With `keeps_lens`, the last lens stays where none fits.
    pub fn settle_place(&mut self, trace: &Trace, screen: Rect, keeps_lens: bool) {
        self.list(trace);
        self.runner.settle(trace, &self.ir.listing);
        self.verdicts.settle(trace, &self.navigator);
        self.needs.settle(trace, &self.navigator);
        if std::mem::take(&mut self.seeks_finding) {
            if let Some(id) = self.open_findings().and_then(|findings| findings.current().entity) {
                self.ir.point_at(id);
                self.ir.viewport.reveal_cursor();
            }
            self.side.fit_cursor(self.subject(trace), holds_lens_and_finding(screen));
        }
        self.side.follow(self.subject(trace), keeps_lens);
        if !self.side.choose(trace) {
            self.message.say("no lens has anything to show in this function");
        }
    }

    /// Fits the listing and every scroll to the place and the screen.
    pub fn settle(&mut self, trace: &Trace, theme: &Theme, screen: Rect) {
        self.settle_place(trace, screen, is_wide(screen) || self.frame.focus == Pane::Side);
        if self.frame.focus == Pane::Side && self.side.shown.is_none() {
            self.frame.focus = Pane::Ir;
        }
        self.frame.areas = self.divide(trace, theme, screen);
        let ir_rows = self.ir_rows(trace, theme, screen);
        let shares_rows = !self.frame.zoomed && self.open_findings().is_none();
        let detail_rows = panes::detail_length(DrawContext { debugger: self, trace, theme });
        if shares_rows {
            let rows = match self.side.shown {
                None => ir_rows.max(self.navigator.route(trace).runs().len()),
                Some(panel) if panel.is_lens() => self.frame.areas.inside(Pane::Ir).height.into(),
                // These are drawn to fill the height that they get.
                Some(_) => usize::MAX,
            };
            self.frame.areas.share((Pane::Ir, rows), (Pane::Detail, detail_rows));
        }
        let has_focus = self.frame.focus == Pane::Side;
        let side = self.frame.areas.inside(Pane::Side);
        let shape = Shape {
            width: side.width.saturating_sub(SIDE_GUTTER + 1).into(),
            height: side.height.into(),
            is_whole: has_focus && self.frame.zoomed,
        };
        self.side.settle(trace, self.subject(trace), shape, has_focus);
        if shares_rows && let side_rows @ 1.. = self.side.picture.rows.len() {
            self.frame.areas.share_with_side(ir_rows, side_rows, detail_rows);
        }
        let areas = self.frame.areas;
        let height = |pane| usize::from(areas.inside(pane).height);
        self.side.scroll_within(height(Pane::Side));
        let mut viewport = std::mem::take(&mut self.ir.viewport);
        viewport.settle(self.ir_lines(trace, theme), height(Pane::Ir));
        self.ir.viewport = viewport;

        let route = self.navigator.route(trace);
        let row = route.runs().rank(route.runs_around(self.navigator.place()).0);
        self.frame.pipeline_top =
            keep_in_view(self.frame.pipeline_top, row, route.runs().len(), height(Pane::Pipeline));
        self.frame.detail_top =
            self.frame.detail_top.min(detail_rows.saturating_sub(height(Pane::Detail)));
    }

    /// How many rows the listing takes, as far as the screen could hold them.
    fn ir_rows(&self, trace: &Trace, theme: &Theme, screen: Rect) -> usize {
        let (code, rows) = (self.ir_lines(trace, theme), &self.ir.listing.rows);
        if rows.len() >= screen.height.into() {
            return rows.len();
        }
        let height = |(index, row)| code.height(row, index == self.ir.viewport.cursor);
        rows.iter().enumerate().map(height).sum()
    }

    /// Does a slice of a run to a match, if one is under way. It leaves the debugger settled.
    pub fn run_on(&mut self, trace: &Trace, theme: &Theme, screen: Rect) {
        let place = self.navigator.place();
        let (mut controls, finder, _) = self.features(trace);
        finder.advance(&mut controls);
        if self.navigator.place() != place {
            self.settle(trace, theme, screen);
        }
        let line = self.finder.take_line_at(self.navigator.place());
        if let Some(id) = line.filter(|&id| self.ir.cursor_entity() != Some(id)) {
            self.ir.point_at(id);
            self.ir.reveal_if_hidden();
            self.settle(trace, theme, screen);
        }
    }

    fn divide(&self, trace: &Trace, theme: &Theme, screen: Rect) -> Areas {
        let context = DrawContext { debugger: self, trace, theme };
        let contents = Contents {
            notices: self.notices(trace).len(),
            with_what_if: self.what_if.has_bar(),
            with_side: self.side.shown.is_some(),
            is_side_wide: self.side.shown == Some(Panel::Selection),
            with_steps: !self.has_no_steps(),
            finding_lines: panes::finding_length(context, screen)
                .or_else(|| panes::notes_length(context, screen.width))
                .or_else(|| panes::run_length(context, screen)),
        };
        Areas::new(screen, contents, self.frame.focus, self.frame.zoomed)
    }
}
