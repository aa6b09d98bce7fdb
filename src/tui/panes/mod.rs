//! Draws the debugger. Each pane reads a [`DrawContext`] and changes nothing.

mod detail;
mod finding;
mod ir;
mod pipeline;
mod run;
mod side;
mod timeline;
mod title;

pub use detail::{finding_length, length as detail_length, notes_length};
pub use ir::{annotation, gutter, mark_sign, wash};
pub use run::{length as run_length, margin, margin_width};
pub use side::{draw_picture, styled};
pub use timeline::Timeline;

use ratatui::text::Line;

use super::canvas::{Canvas, Hint};
use super::debugger::Debugger;
use super::layout::Pane;
use super::what_if;
use crate::trace::{Id, Trace};
use crate::view::hints;
use crate::view::keys::Direction::{Back, Forward};
use crate::view::keys::{Action, FindAction, Prompt, RunAction, Stride, WhatIfAction};
use crate::view::names::function_name;
use crate::view::place::{Place, Route};
use crate::view::theme::{Role, Theme};

#[derive(Clone, Copy)]
pub struct DrawContext<'a> {
    pub debugger: &'a Debugger,
    pub trace: &'a Trace,
    pub theme: &'a Theme,
}

impl<'a> DrawContext<'a> {
    fn route(self) -> Route<'a> {
        self.debugger.navigator.route(self.trace)
    }

    fn place(self) -> Place {
        self.debugger.navigator.shown(self.trace)
    }

    pub fn function_name(self, function: Id) -> String {
        function_name(self.trace, function, self.debugger.navigator.show.mangled)
    }

    fn heading(self, canvas: &mut Canvas, pane: Pane, title: &str, note: &str) {
        canvas.heading(
            self.debugger.frame.areas.of(pane),
            title,
            note,
            self.debugger.frame.focus == pane,
        );
    }
}

const HINTS: &[Hint] = &[
    (&[Action::Step(Stride::Rewrite, Forward), Action::Step(Stride::Rewrite, Back)], "rewrite"),
    (&[Action::Step(Stride::Run, Forward), Action::Step(Stride::Run, Back)], "pass"),
    (&[Action::Step(Stride::Change, Forward), Action::Step(Stride::Change, Back)], "change"),
    (&[Action::PickFunction], "function"),
    (&[Action::NextSide], "lens"),
    (&[Action::WholeRun], "run diff"),
    (&[Action::Find(FindAction::Ask(Prompt::SearchIr))], "search"),
    (&[Action::Find(FindAction::Break)], "break"),
    (&[Action::Find(FindAction::List)], "list"),
    (&[Action::WhatIf(WhatIfAction::Menu)], "what if"),
    (&[Action::Run(RunAction::Ask)], "values"),
    (&[Action::Start, Action::End], "ends"),
    (&[Action::Noise], "noise"),
    (&[Action::Step(Stride::Missed, Forward)], "missed"),
    (&[Action::Metadata], "metadata"),
    (&[Action::NextPane], "pane"),
    (&[Action::Zoom], "zoom"),
];

const FINDING_HINT: Hint = (&[Action::Finding(Forward), Action::Finding(Back)], "finding");

const INVALID_INPUT_HINTS: &[Hint] = &[
    FINDING_HINT,
    (&[Action::Line(Forward), Action::Line(Back)], "line"),
    (&[Action::NextSide], "lens"),
    (&[Action::NextPane], "pane"),
    (&[Action::Zoom], "zoom"),
];

/// What takes the place of the key bar. `count` is the number being typed before a key.
pub fn status(debugger: &Debugger, count: Option<usize>) -> Option<String> {
    let waiting =
        debugger.navigator.is_awaiting().then(|| "waiting for LLVM to get there".to_owned());
    let seeking = debugger.side.is_seeking_lens().then(|| "looking for a lens".to_owned());
    count
        .map(|count| count.to_string())
        .or(debugger.message.text().map(str::to_owned))
        .or(waiting)
        .or(seeking)
}

pub fn draw(context: DrawContext, canvas: &mut Canvas, count: Option<usize>) {
    let DrawContext { debugger, trace, theme } = context;
    let areas = &debugger.frame.areas;
    title::draw(context, canvas);
    what_if::draw_bar(context, canvas);
    let notices = debugger.notices(trace).into_iter();
    let banner = notices.map(|notice| theme.span(notice.role, format!(" ! {}", notice.text)));
    canvas.lines(areas.notices, banner.map(Line::from));
    pipeline::draw(context, canvas);
    ir::draw(context, canvas);
    side::draw(context, canvas);
    detail::draw(context, canvas);
    timeline::draw(context, canvas);

    match status(debugger, count) {
        _ if !hints::are_shown() => {}
        Some(status) => {
            canvas.key_bar(areas.key_bar, &[]);
            canvas.line(areas.key_bar, theme.span(Role::Warning, format!(" {status} ")));
        }
        None => {
            let mut hints = match &debugger.findings {
                Some(findings) if findings.is_of_input => INVALID_INPUT_HINTS.to_vec(),
                Some(_) => [&[FINDING_HINT], HINTS].concat(),
                None => HINTS.to_vec(),
            };
            if debugger.what_if.has_bar() {
                hints.retain(|(actions, _)| !matches!(actions, [Action::WhatIf(_)]));
                hints.splice(..0, what_if::HINTS.iter().copied());
            }
            canvas.key_bar(areas.key_bar, &hints);
        }
    }
    if let Some(status) = debugger.finder.status(trace) {
        canvas.blank(areas.key_bar, Role::Bar);
        canvas.line(areas.key_bar, theme.span(Role::Warning, format!(" {status}")));
    }
}
