//! What each action and each click does to the debugger, when no window is in the way.

use ratatui::layout::Position;

use super::debugger::Debugger;
use super::layout::Pane;
use super::panes::Timeline;
use crate::lens::Lens;
use crate::trace::{Step, Trace};
use crate::view::function_index::FunctionIndex;
use crate::view::keys::{Action, Direction, FindAction, RunAction, Stride, key_for};
use crate::view::navigator::Awaited;
use crate::view::panel::Panel;
use crate::view::place::Place;

impl Debugger {
    /// The session opens the windows, and has the actions of what-if and of a presentation.
    pub fn act(&mut self, trace: &Trace, action: Action, count: Option<usize>) {
        let times = count.unwrap_or(1);
        let awaited = self.begin_action();
        let (place, has_no_steps) = (self.navigator.place(), self.has_no_steps());
        let Debugger { navigator, ir, side, frame, message, .. } = self;
        match action {
            Action::Step(..) | Action::Start | Action::End if has_no_steps => {
                let key = key_for(Action::Finding(Direction::Forward));
                message.say(format!("no pass ran: {key} goes to the next finding"));
            }
            Action::Step(stride, direction) => {
                let owed = match awaited {
                    Some(Awaited::Strides(same, owed))
                        if same == stride && direction == Direction::Forward =>
                    {
                        owed
                    }
                    _ => 0,
                };
                message.report(navigator.step(trace, stride, direction, times + owed));
            }
            Action::Finding(direction) => match &mut self.findings {
                Some(findings) => {
                    findings.select(place, direction, times);
                    self.go_to_finding(trace);
                }
                None => message.say("the verifier has found nothing"),
            },
            Action::RoundTrip => message.report(navigator.follow_round_trip(trace)),
            Action::End if count.is_none() => navigator.go_to(Place::Result),
            Action::Start | Action::End => {
                message.report(navigator.go_to_step(trace, Step(count.unwrap_or(0))))
            }
            Action::Close if navigator.show.whole_run => navigator.show.whole_run = false,
            Action::Close if place.outer(trace) != place => navigator.go_to(place.outer(trace)),
            Action::Close => (frame.zoomed, frame.focus) = (false, Pane::Ir),
            Action::FollowAll if navigator.follows_all() => {
                let function = ir.cursor_entity().and_then(|id| trace.function_of(id));
                let track = navigator.track_of(trace, function.or(navigator.main_function()));
                navigator.follow(track);
            }
            Action::FollowAll => navigator.follow(FunctionIndex::ALL),
            Action::Line(direction) if frame.focus == Pane::Ir => {
                ir.viewport.cursor =
                    direction.moved(ir.viewport.cursor, times, ir.listing.rows.len());
            }
            Action::Line(direction) => self.scroll(trace, self.frame.focus, direction, times),
            Action::Page(direction) => {
                let half = usize::from(frame.areas.inside(frame.focus).height / 2).max(1);
                self.scroll(trace, self.frame.focus, direction, half * times);
            }
            Action::Hunk(direction) => {
                (0..times.min(1000)).for_each(|_| ir.viewport.hunk(direction, &ir.listing));
            }
            Action::NextPane => {
                let is_closed = frame.focus.next() == Pane::Side && side.shown.is_none();
                frame.focus = if is_closed { Pane::Side.next() } else { frame.focus.next() };
                if has_no_steps && frame.focus == Pane::Pipeline {
                    frame.focus = frame.focus.next();
                }
            }
            Action::NextSide => self.side.show_next(self.subject(trace)),
            Action::Panel(panel) => side.toggle(panel),
            Action::Value(action) => {
                let (controls, _, trail) = self.features(trace);
                trail.act(controls, action, times);
            }
            Action::Find(FindAction::Continue(direction)) => {
                let (mut controls, finder, _) = self.features(trace);
                finder.run_to_breakpoint(&mut controls, direction, times);
            }
            Action::Find(FindAction::Again(direction)) => {
                let (mut controls, finder, _) = self.features(trace);
                if finder.search_again(&mut controls, direction, times) {
                    self.frame.focus = Pane::Ir;
                }
            }
            Action::Run(RunAction::Counterexample) => self.run_counterexample(trace),
            Action::PinSide => side.is_pinned ^= true,
            Action::Mark => {
                side.marked = ir.cursor_entity().filter(|&id| Some(id) != side.marked);
                if side.marked.is_some() {
                    let facts = side.shown.filter(|&panel| panel == Panel::Facts);
                    side.show(facts.or(Some(Panel::Lens(Lens::Tbaa))));
                    message.say("marked: move to another access to compare the two");
                }
            }
            Action::Open => {
                if let Some(step) = side.selected_step().filter(|_| frame.focus == Pane::Side) {
                    message.report(navigator.go_to_step(trace, step));
                }
                frame.focus = Pane::Ir;
            }
            Action::Zoom => frame.zoomed ^= true,
            Action::WholeRun if place.run(trace).is_none() => {
                let key = key_for(Action::Step(Stride::Run, Direction::Forward));
                message.say(format!("no pass run here: {key} goes to one"));
            }
            Action::WholeRun => navigator.show.whole_run ^= true,
            Action::Noise => navigator.show.noise ^= true,
            Action::QuietRuns => navigator.show.quiet_runs ^= true,
            Action::Metadata => navigator.show.metadata ^= true,
            Action::Demangle => navigator.show.mangled ^= true,
            Action::PickFunction
            | Action::Find(_)
            | Action::Run(RunAction::Ask)
            | Action::WhatIf(_)
            | Action::WhyNot
            | Action::Present(_)
            | Action::NextTheme
            | Action::Help
            | Action::Suspend
            | Action::Quit => {}
        }
    }

    fn run_counterexample(&mut self, trace: &Trace) {
        let Some(found) = self.verdicts.current().and_then(|it| it.counterexample()) else {
            let key = key_for(Action::Find(FindAction::Continue(Direction::Forward)));
            return self.message.say(match self.verdicts.is_pending() {
                true => "this step has no verdict yet".to_owned(),
                false => format!(
                    "no input is known to break this: `:break verdict:wrong` and {key} look for one"
                ),
            });
        };
        let Some(states) = &found.states else { return };
        let arguments = found.words.join(" ");
        if let Err(mistake) =
            self.runner.start(trace.at(self.ir.listing.after), states.function, &arguments)
        {
            self.message.say(mistake.message);
        }
    }

    pub fn begin_action(&mut self) -> Option<Awaited> {
        self.message.clear();
        self.navigator.touch()
    }

    fn scroll(&mut self, trace: &Trace, pane: Pane, direction: Direction, distance: usize) {
        match pane {
            Pane::Ir => self.ir.viewport.scroll(direction, distance, &self.ir.listing),
            Pane::Side => self.select_in_side(direction, self.side.selected, distance),
            Pane::Detail => {
                self.frame.detail_top = direction.moved(self.frame.detail_top, distance, usize::MAX)
            }
            Pane::Pipeline => {
                let (route, here) = (self.navigator.route(trace), self.navigator.place());
                let places =
                    std::iter::successors(Some(here), |&place| route.listed_run(place, direction));
                self.navigator.go_to(places.take(distance + 1).last().unwrap_or(here));
            }
        }
    }

    fn select_in_side(&mut self, direction: Direction, from: usize, distance: usize) {
        self.frame.focus = Pane::Side;
        if let Some(id) = self.side.select(direction, from, distance) {
            self.ir.point_at(id);
        }
    }

    pub fn wheel(&mut self, trace: &Trace, position: Position, direction: Direction) {
        self.begin_action();
        match self.frame.areas.pane_at(position) {
            Some(Pane::Ir) => self.scroll(trace, Pane::Ir, direction, 3),
            Some(pane) => self.scroll(trace, pane, direction, 1),
            None => self.message.report(self.navigator.step(trace, Stride::Rewrite, direction, 1)),
        }
    }

    pub fn click(&mut self, trace: &Trace, position: Position) {
        self.begin_action();
        let Debugger { navigator, ir, frame, .. } = self;
        let Some(pane) = frame.areas.pane_at(position) else { return self.drag(trace, position) };
        frame.focus = pane;
        let Some(line) = position.y.checked_sub(frame.areas.inside(pane).y).map(usize::from) else {
            return;
        };
        match pane {
            Pane::Ir => {
                ir.viewport.cursor = *ir.viewport.shown.get(line).unwrap_or(&ir.viewport.cursor)
            }
            Pane::Pipeline => {
                let route = navigator.route(trace);
                if let Some(run) = route.runs().get(frame.pipeline_top + line) {
                    navigator.go_to(route.start_of(run));
                }
            }
            Pane::Side => self.select_in_side(Direction::Forward, self.side.top, line),
            Pane::Detail => {}
        }
    }

    /// Seeks, if the pointer is on the timeline.
    pub fn drag(&mut self, trace: &Trace, position: Position) {
        let area = self.frame.areas.timeline;
        if area.contains(position) {
            let place = Timeline::new(area, self.navigator.route(trace)).place_at(position.x);
            self.navigator.go_to(place);
        }
    }
}
