//! The window that says why the line under the cursor is still in the result.

use ratatui::layout::Rect;

use super::Flow;
use crate::judge::Solvers;
use crate::query::lineage::Kin;
use crate::text::{Picture, counted};
use crate::trace::{Header, Id, Options, SharedTrace, Trace};
use crate::tui::canvas::Canvas;
use crate::tui::debugger::Debugger;
use crate::tui::latest::Latest;
use crate::tui::layout::centered;
use crate::tui::panes::styled;
use crate::view::keys::{Action, Direction, key_for};
use crate::view::place::Place;
use crate::view::why_not::{Means, Subject, WhyNot};

const WIDEST: u16 = 104;

/// With the value in the result that it is about.
type Answer = Result<(Id, WhyNot), String>;

/// Closing it stops the work.
pub struct Window {
    line: Id,
    job: Latest<Id, Answer>,
    answer: Option<Answer>,
    picture: Picture,
    area: Rect,
    scroll: usize,
}

impl Window {
    /// `options` gives those that made a section of the trace.
    pub fn new(
        trace: SharedTrace,
        line: Id,
        solvers: Option<Solvers>,
        options: impl Fn(&Header) -> Option<Options> + Send + 'static,
    ) -> Window {
        let job = Latest::new(move |line: Id, stop| {
            let (trace, mut kin) = (trace.read(), Kin::default());
            Some(Subject::of(&trace, &mut kin, line).and_then(|subject| {
                let options = options(trace.section_of(subject.id).header())
                    .ok_or_else(|| "a trace may not choose LLVM options or plugins".to_owned());
                let means = Means { solvers: solvers.clone(), options, stop };
                let answer = WhyNot::of(&trace, &mut kin, &subject, means);
                Ok((subject.id, answer.map_err(|error| format!("{error:#}"))?))
            }))
        });
        let (picture, area) = Default::default();
        Window { line, job, answer: None, picture, area, scroll: 0 }
    }

    pub fn is_waiting(&self) -> bool {
        self.answer.is_none()
    }

    /// The question is about the result, so it waits for the recording to end.
    pub fn settle(&mut self, is_recorded: bool, screen: Rect) {
        if is_recorded && self.answer.is_none() {
            self.job.ask(self.line);
            self.answer = self.job.take().map(|(_, answer)| answer);
        }
        let width = screen.width.min(WIDEST);
        let inside = usize::from(width.saturating_sub(4));
        let how_to_run = |index: usize| {
            let count = if index == 0 { String::new() } else { (index + 1).to_string() };
            Some(format!("{count}{} shows each value beside its line", key_for(Action::Open)))
        };
        self.picture = match &self.answer {
            None if is_recorded => Picture::note("running it, and trying changes…", inside),
            None => Picture::note("waiting for the recording to end…", inside),
            Some(Err(why)) => Picture::note(why, inside),
            Some(Ok((_, answer))) => answer.picture(inside, &how_to_run),
        };
        self.area = centered(screen, width, (self.picture.rows.len() + 2).min(1000) as u16);
        self.scroll = self.scroll.min(self.overflow());
    }

    fn overflow(&self) -> usize {
        (self.picture.rows.len() + 2).saturating_sub(self.area.height.into())
    }

    pub fn act(
        &mut self,
        action: Action,
        times: usize,
        debugger: &mut Debugger,
        trace: &Trace,
    ) -> Flow {
        let (direction, distance) = match action {
            Action::Line(direction) => (direction, times),
            Action::Page(direction) => (direction, usize::from(self.area.height / 2)),
            Action::Open => return self.run_input(times, debugger, trace).unwrap_or(Flow::Stay),
            Action::Close | Action::WhyNot => return Flow::Close,
            _ => return Flow::Stay,
        };
        self.scroll = direction.moved(self.scroll, distance, self.overflow() + 1);
        Flow::Stay
    }

    /// `number` counts from 1.
    fn run_input(&self, number: usize, debugger: &mut Debugger, trace: &Trace) -> Option<Flow> {
        let (id, answer) = self.answer.as_ref()?.as_ref().ok()?;
        let arguments = answer.inputs.get(number.checked_sub(1)?)?.arguments.join(" ");
        let (result, function) = (trace.at(trace.section_of(*id).end()), trace.function_of(*id)?);
        debugger.begin_action();
        match debugger.runner.start(result, function, &arguments) {
            Ok(()) => debugger.navigator.go_to(Place::Result),
            Err(mistake) => debugger.message.say(mistake.message),
        }
        Some(Flow::Close)
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let (down, close) = (key_for(Action::Line(Direction::Forward)), key_for(Action::Close));
        let title = match self.overflow().saturating_sub(self.scroll) {
            0 => format!("Why is this still here? {close} closes"),
            below => {
                format!("Why is this still here? {down} scrolls to {}", counted(below, "more line"))
            }
        };
        let (inside, theme) = (canvas.window(self.area, &title), canvas.theme);
        canvas.lines(
            inside,
            self.picture.rows.iter().skip(self.scroll).map(|row| styled(row, theme)),
        );
    }
}
