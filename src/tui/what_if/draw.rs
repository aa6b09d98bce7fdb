//! The bar that says which run is shown, and the account of where the two part.

use ratatui::text::{Line, Span};

use super::{EDITED, ORIGINAL, Runs, describe_all, key};
use crate::query::caption::caption;
use crate::query::divergence::{Ending, Fork};
use crate::text::{clipped, counted, one_line};
use crate::trace::{Status, Trace};
use crate::tui::canvas::{Canvas, Hint};
use crate::tui::ir_line::highlighted;
use crate::tui::panes::{DrawContext, mark_sign};
use crate::tui::wrap::wrap;
use crate::view::keys::{Action, WhatIfAction, key_for};
use crate::view::listing::Mark;
use crate::view::names::{pass_name, symbol_name};
use crate::view::panel::Panel;
use crate::view::place::Place;
use crate::view::theme::{Role, Theme};

const NAMES: [&str; 2] = ["original", "what if"];
/// The columns before the text of a side.
const MARGIN: usize = 12;
/// The most differing lines that are listed, of a step and of the results.
const MOST_OF_A_STEP: usize = 2;
const MOST_OF_RESULTS: usize = 200;

pub const HINTS: &[Hint] = &[
    (&[Action::WhatIf(WhatIfAction::Flip)], "other run"),
    (&[Action::WhatIf(WhatIfAction::Fork)], "parting"),
    (&[Action::WhatIf(WhatIfAction::Menu)], "toggle"),
    (&[Action::WhatIf(WhatIfAction::Drop)], "drop"),
];

pub fn draw_bar(context: DrawContext, canvas: &mut Canvas) {
    let DrawContext { debugger, theme, .. } = context;
    let (shown, area) = (&debugger.what_if, debugger.frame.areas.what_if);
    let (edits, state) = match (&shown.pending, &shown.runs) {
        (Some((edits, state)), None) => (edits.clone(), state.clone()),
        (Some((_, state)), Some(runs)) => (describe_all(&runs.edits), format!("next: {state}")),
        (None, Some(runs)) => (describe_all(&runs.edits), verdict(runs)),
        (None, None) => return,
    };
    let tab = |side: usize| match side == shown.side {
        true => {
            let role = if side == EDITED { Role::Warning } else { Role::Accent };
            let style = theme[role].patch(theme[Role::Selection]);
            Span::styled(format!("[{}]", NAMES[side].to_uppercase()), style)
        }
        false => theme.span(Role::Dim, format!(" {} ", NAMES[side])),
    };
    let role = if shown.is_edited() { Role::Warning } else { Role::Dim };
    let edits = theme.span(role, format!(" {}", one_line(&edits)));
    canvas.fill(area, Role::Bar);
    let left = vec![" ".into(), tab(ORIGINAL), " ".into(), tab(EDITED), edits];
    canvas.ends(area, left, vec![theme.span(Role::Text, format!(" {state} "))]);
}

fn verdict(runs: &Runs) -> String {
    match runs.comparison.forks.len() {
        0 => "the runs never part".to_owned(),
        count => counted(count, "parting"),
    }
}

/// At a parting and at the result: a title and lines for the detail pane.
pub fn report(context: DrawContext, width: usize) -> Option<(String, Vec<Line<'static>>)> {
    let DrawContext { debugger, trace, theme } = context;
    let shown = &debugger.what_if;
    let (runs, fork) = (shown.runs.as_ref()?, shown.fork_at(debugger.navigator.place()));
    if fork.is_none() && debugger.navigator.place() != Place::Result {
        return None;
    }
    let other = runs.traces[shown.side ^ 1].read();
    let traces = if shown.side == ORIGINAL { [trace, &other] } else { [&other, trace] };
    let mut report = Report { traces, theme, width, shown: shown.side, lines: Vec::new() };
    let (forks, endings) = (&runs.comparison.forks, &runs.comparison.endings);
    let mut title = "The two results".to_owned();
    if let Some(index) = fork {
        let fork = &forks[index];
        let how = if fork.is_second { " beyond flags" } else { "" };
        let (subject, count) = (clipped(&subject(trace, &fork.function), 24), forks.len());
        let next = if count > 1 { format!(" · {}/{count}", index + 1) } else { String::new() };
        title = format!("The runs part{how} in {subject}{next}");
        report.fork(fork);
    } else if forks.is_empty() {
        let text = "the runs never part: what was toggled aside, both go through the same states";
        report.say("", &[(Role::Strong, text)]);
    } else {
        report.say(
            "",
            &[(Role::Key, key(WhatIfAction::Fork)), (Role::Dim, " goes to where they part")],
        );
    }
    report.failures();
    report.assembly();
    let function = fork.map(|at| &forks[at].function);
    let is_wanted = |ending: &&Ending| function.is_none_or(|it| *it == ending.function);
    report.endings(endings.iter().filter(is_wanted).collect(), endings.len());
    Some((title, report.lines))
}

struct Report<'a> {
    traces: [&'a Trace; 2],
    theme: &'a Theme,
    width: usize,
    shown: usize,
    lines: Vec<Line<'static>>,
}

impl Report<'_> {
    fn say(&mut self, label: &str, pieces: &[(Role, &str)]) {
        let is_shown = label == NAMES[self.shown];
        let (pointer, role) = if is_shown { ('▸', Role::Accent) } else { (' ', Role::Dim) };
        let label = format!("{pointer} {label:<0$}", MARGIN - 2);
        let label = Some(self.theme.span(role, &label)).filter(|_| !label.trim().is_empty());
        let pieces = pieces.iter().map(|&(role, text)| self.theme.span(role, one_line(text)));
        let spans: Vec<Span> = label.into_iter().chain(pieces).collect();
        self.lines.extend(wrap(&spans, self.width, MARGIN));
    }

    fn code(&mut self, side: usize, line: &str) {
        let (sign, role) = mark_sign(if side == ORIGINAL { Mark::Removed } else { Mark::Added });
        let mut spans = vec![self.theme.span(role, format!("  {sign} "))];
        spans.extend(highlighted(&one_line(&clipped(line, self.width)), self.theme).spans);
        self.lines.push(spans.into());
    }

    fn fork(&mut self, fork: &Fork) {
        let pass = [ORIGINAL, EDITED].into_iter().find_map(|side| {
            let trace = self.traces[side];
            Some(pass_name(trace.text(trace.runs()[fork.turns[side].run?].pass)))
        });
        let pass = pass.unwrap_or_default();
        for (side, turn) in fork.turns.iter().enumerate() {
            let trace = self.traces[side];
            let rewrite = turn.step.and_then(|step| trace.rewrite_at(step));
            let place = turn
                .step
                .zip(rewrite)
                .map(|(step, rewrite)| format!("step {step}, {}", pass_name(trace.pass(rewrite))));
            match (rewrite.zip(place.as_ref()), turn.is_idle) {
                (Some((rewrite, place)), false) => {
                    let author = trace.author(rewrite).map(|name| format!(" by {name}"));
                    let inferred = if trace.is_inferred(rewrite) { " · inferred" } else { "" };
                    let pieces = [
                        (Role::Text, &*format!("{place}: ")),
                        (Role::Strong, &caption(trace, rewrite)),
                        (Role::Dim, &author.unwrap_or_default()),
                        (Role::Warning, inferred),
                    ];
                    self.say(NAMES[side], &pieces);
                }
                (None, false) => self.say(NAMES[side], &[(Role::Text, "reads another input")]),
                (_, true) => {
                    let what = match turn.run.map(|run| &trace.runs()[run]) {
                        None => format!("{pass} does not run"),
                        Some(run) if run.rewrites.is_empty() => format!("{pass} changes nothing"),
                        Some(_) => format!("{pass} does no more here"),
                    };
                    let next =
                        place.map_or("; no later change".into(), |it| format!("; next is {it}"));
                    self.say(NAMES[side], &[(Role::Strong, &what), (Role::Dim, &next)]);
                }
            }
        }
        // Where many lines differ, the IR pane shows the step better.
        if fork.turns.iter().all(|turn| turn.lines.len() <= MOST_OF_A_STEP) {
            for (side, turn) in fork.turns.iter().enumerate() {
                turn.lines.iter().for_each(|line| self.code(side, line));
            }
        }
    }

    fn failures(&mut self) {
        for (name, trace) in NAMES.into_iter().zip(self.traces) {
            match trace.outcome() {
                Some(outcome) if outcome.status == Status::Finished => {}
                Some(outcome) => self.say(name, &[(Role::Error, &outcome.headline())]),
                None => self.say(name, &[(Role::Warning, "the trace is cut off")]),
            }
        }
    }

    fn endings(&mut self, endings: Vec<&Ending>, all: usize) {
        if endings.is_empty() {
            let elsewhere = format!("the same here, but not in {}", counted(all, "other place"));
            self.say("results", &[(Role::Text, if all == 0 { "the same" } else { &elsewhere })]);
        }
        let mut room = MOST_OF_RESULTS;
        for Ending { function, sizes, lines } in endings.iter().take(MOST_OF_RESULTS) {
            let size =
                counted(sizes[ORIGINAL], if function.is_some() { "instruction" } else { "line" });
            let text = format!(
                "{}: {size} (-), {} in the what-if (+)",
                subject(self.traces[ORIGINAL], function),
                sizes[EDITED]
            );
            self.say("results", &[(Role::Text, &text)]);
            lines.iter().take(room).for_each(|(side, line)| self.code(*side, line));
            if let left @ 1.. = lines.len().saturating_sub(room) {
                self.say("", &[(Role::Dim, &format!("  and {}", counted(left, "more line")))]);
            }
            room = room.saturating_sub(lines.len());
        }
        if let left @ 1.. = endings.len().saturating_sub(MOST_OF_RESULTS) {
            self.say("results", &[(Role::Dim, &format!("{left} more differ"))]);
        }
    }

    fn assembly(&mut self) {
        let [ours, theirs] = self.traces.map(Trace::assembly);
        if ours != theirs {
            let [show, flip] = [key_for(Action::Panel(Panel::Assembly)), key(WhatIfAction::Flip)];
            let keys = format!(": {show} shows it, and {flip} the other");
            self.say("assembly", &[(Role::Text, "differs"), (Role::Dim, &keys)]);
        } else if ours.is_some() {
            self.say("assembly", &[(Role::Text, "the same")]);
        }
    }
}

fn subject(trace: &Trace, function: &Option<String>) -> String {
    match function {
        Some(name) => symbol_name(trace, name),
        None => "the globals".to_owned(),
    }
}
