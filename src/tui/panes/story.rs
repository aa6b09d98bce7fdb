//! Tells, in paragraphs, what happened at the current place.

use std::ops::Range;

use ratatui::text::Span;

use super::Scene;
use crate::caption::{caption, change_caption};
use crate::ir::name::demangle_short;
use crate::plain::counted;
use crate::query::fault;
use crate::query::overview::description;
use crate::trace::{Kind, OWN_PASS, Outcome, Remark, RemarkKind, Rewrite, Status};
use crate::tui::keys::{Action, Direction, Stride, key_for};
use crate::tui::notices::caveats;
use crate::tui::outline::Outline;
use crate::tui::place::Place;
use crate::tui::text::{clipped, one_line, pass_name};
use crate::tui::theme::Role;

/// The most remarks, captions or lines of a message that are listed.
const MOST: usize = 100;

type Paragraph = Vec<Span<'static>>;

struct Story<'a> {
    scene: Scene<'a>,
    paragraphs: Vec<Paragraph>,
}

pub fn tell(scene: Scene) -> Vec<Paragraph> {
    let mut story = Story { scene, paragraphs: Vec::new() };
    let place = scene.place();
    match (place, place.rewrite().zip(place.innermost(scene.trace))) {
        (_, Some((index, innermost))) => story.rewrite(place, index, innermost),
        (Place::Run(run), _) => story.run(run),
        _ => story.edge(place),
    }
    story.definitions();
    story.purpose(place);
    story.paragraphs
}

/// The story's first sentence.
pub fn headline(scene: Scene) -> String {
    tell(scene).iter().take(1).flatten().map(|span| &*span.content).collect()
}

impl Story<'_> {
    fn say(&mut self, pieces: &[(Role, &str)]) {
        let span = |&(role, text): &(Role, &str)| {
            self.scene.theme.span(role, one_line(&clipped(text, 2000)))
        };
        self.paragraphs.push(pieces.iter().map(span).collect());
    }

    fn rewrite(&mut self, place: Place, index: usize, innermost: &Rewrite) {
        let trace = self.scene.trace;
        let whole = &trace.rewrites()[index];
        let lead = place.lead(trace).unwrap_or(innermost.lead);
        let is_change = matches!(place, Place::Change(..));
        let text = if is_change { change_caption(trace, lead) } else { caption(trace, innermost) };
        self.say(&[(Role::Strong, &text)]);
        if let Some(why) = trace.why(innermost) {
            self.say(&[(Role::Accent, "why: "), (Role::Text, why)]);
        }

        let change = &trace.changes()[lead];
        let mut facts = Vec::new();
        if let Some(kind) = innermost.noise {
            facts.push(format!("noise: {}", trace.text(kind)));
        } else if is_change && change.noise {
            facts.push("noise".to_owned());
        }
        let changes = trace.changes_of(innermost);
        if !is_change && changes.len() > 1 {
            let parts = self.scene.route().parts(index).count();
            let size = match place {
                Place::Rewrite(_) if parts > 0 => counted(parts, "part"),
                _ => counted(changes.len(), "change"),
            };
            facts.push(format!("{size} ({})", step_key(Stride::Change)));
            let folded = changes.iter().filter(|change| change.noise).count();
            if folded > 0 && !self.scene.debugger.show.noise && innermost.noise.is_none() {
                facts.push(format!("{folded} folded ({})", key_for(Action::Noise)));
            }
        }
        let facts: String = facts.iter().map(|fact| format!(" · {fact}")).collect();
        let author = change.stack().and_then(|stack| trace.stack_author(stack));
        let inferred = if change.observed { "" } else { " · inferred" };
        self.say(&[
            (Role::Dim, "by "),
            (Role::Global, author.unwrap_or(trace.pass(whole))),
            (Role::Dim, if trace.pass(whole) == OWN_PASS { ", not by LLVM" } else { "" }),
            (Role::Warning, inferred),
            (Role::Dim, &facts),
        ]);

        if place != Place::Rewrite(index) {
            let around = place.outer(trace).innermost(trace).unwrap_or(whole);
            let back = format!(" ({})", key_for(Action::Close));
            self.say(&[
                (Role::Dim, "in "),
                (Role::Text, &caption(trace, around)),
                (Role::Dim, &back),
            ]);
            return;
        }
        self.round_trip(index);
        let remarks = &trace.remarks()[trace.runs()[whole.run].remarks.clone()];
        let before = |step| remarks.partition_point(|remark| remark.step < step);
        let own = remarks[before(index + 1)..before(index + 2)].iter();
        self.remarks(own.filter(|remark| remark.kind == RemarkKind::Passed));
        let previous = self.scene.route().rewrites().last_before(index);
        self.folded(previous.map_or(0, |previous| previous + 1)..index, "before this");
        self.remarks(remarks.iter().filter(|remark| remark.kind != RemarkKind::Passed));
    }

    fn round_trip(&mut self, index: usize) {
        let Scene { debugger, trace, .. } = self.scene;
        let trips = &debugger.outline.course.round_trips;
        let mut key = format!(" ({})", key_for(Action::RoundTrip));
        for (verb, other) in
            [("undone by", trips.undone_by(index)), ("undoes", trips.undoes(index))]
        {
            let Some(other) = other else { continue };
            let pass = pass_name(trace.pass(&trace.rewrites()[other]));
            self.say(&[
                (Role::Warning, &format!("{verb} step {}", other + 1)),
                (Role::Dim, &format!(" in {pass}{} · inferred", std::mem::take(&mut key))),
            ]);
        }
    }

    /// What the pass is for.
    fn purpose(&mut self, place: Place) {
        let trace = self.scene.trace;
        let Some(run) = place.run(trace) else { return };
        let pass = trace.text(trace.runs()[run].pass);
        if let Some(text) = description(pass) {
            self.say(&[(Role::Dim, &format!("{}: {text}", pass_name(pass)))]);
        }
    }

    fn run(&mut self, index: usize) {
        let (trace, route) = (self.scene.trace, self.scene.route());
        let run = &trace.runs()[index];
        let unit = run
            .function
            .map_or(trace.text(run.unit).to_owned(), |function| self.scene.function_name(function));
        let result = match route.track.rewrites(true).within(run.rewrites.clone()).len() {
            0 => "no change".to_owned(),
            count => counted(count, "rewrite"),
        };
        let pass = pass_name(trace.text(run.pass));
        self.say(&[(Role::Strong, &format!("{pass} on {unit}: {result}"))]);
        let remarks = &trace.remarks()[run.remarks.clone()];
        self.remarks(remarks.iter().filter(|remark| remark.kind != RemarkKind::Passed));
        self.folded(run.rewrites.clone(), "in this run");
        for index in route.rewrites_in(index).take(MOST) {
            let text = caption(trace, &trace.rewrites()[index]);
            let undone = self.scene.debugger.outline.course.round_trips.undone_by(index);
            let undone = undone.map(|by| format!(" · undone by step {}", by + 1));
            self.say(&[
                (Role::Dim, &format!("{:>4}  ", index + 1)),
                (Role::Text, &text),
                (Role::Warning, &undone.unwrap_or_default()),
            ]);
        }
        if let left @ 1.. = route.rewrites_in(index).len().saturating_sub(MOST) {
            self.say(&[(Role::Dim, &format!("and {left} more"))]);
        }
    }

    /// The input or the result.
    fn edge(&mut self, place: Place) {
        let Scene { debugger, trace, .. } = self.scene;
        let route = self.scene.route();
        let failure = trace.outcome().filter(|outcome| outcome.status != Status::Finished);
        if place == Place::Result {
            self.failure(failure);
        }
        let header = trace.header();
        let rewrites = counted(route.rewrites().len(), "rewrite");
        let so_far = if debugger.progress.is_some() { " so far" } else { "" };
        let (when, direction, way) = match place {
            Place::Input => ("before", Direction::Forward, "steps to the first"),
            _ if failure.is_none() && trace.outcome().is_some() => {
                ("after", Direction::Back, "steps back")
            }
            _ => ("part of the way through", Direction::Back, "steps back"),
        };
        self.say(&[(Role::Strong, &format!("{} {when} {}", header.input, header.pipeline))]);
        let summary = format!("{rewrites}{so_far} in {}", clipped(route.track.label(), 40));
        if route.rewrites().len() == 0 {
            self.say(&[(Role::Text, &summary)]);
        } else {
            let key = key_for(Action::Step(Stride::Rewrite, direction));
            self.say(&[
                (Role::Text, &(summary + ": ")),
                (Role::Key, key),
                (Role::Text, &format!(" {way}")),
            ]);
        }
        let all = debugger.outline.tracks[Outline::ALL].rewrites(route.with_noise).len();
        if let elsewhere @ 1.. = all - route.rewrites().len() {
            self.say(&[
                (Role::Dim, &format!("{elsewhere} elsewhere: ")),
                (Role::Key, key_for(Action::PickFunction)),
                (Role::Dim, " picks a function, "),
                (Role::Key, key_for(Action::FollowAll)),
                (Role::Dim, " follows all"),
            ]);
        }
        if place == Place::Input {
            self.failure(failure);
        }
        // The banner has room for only the start of a few.
        for line in caveats(header).flat_map(|caveat| caveat.lines().take(MOST)) {
            self.say(&[(Role::Warning, line)]);
        }
        self.folded(0..trace.rewrites().len(), "in all");
    }

    fn failure(&mut self, outcome: Option<&Outcome>) {
        let Some(outcome) = outcome else { return };
        self.say(&[(Role::Error, &outcome.headline())]);
        for line in outcome.message.lines().take(MOST) {
            self.say(&[(Role::Text, line)]);
        }
        for (heading, lines) in fault::describe(self.scene.trace) {
            self.say(&[(Role::Dim, &format!("{heading}:"))]);
            lines.iter().for_each(|line| self.say(&[(Role::Text, &format!("  {line}"))]));
        }
    }

    fn remarks<'r>(&mut self, remarks: impl Iterator<Item = &'r Remark>) {
        let (trace, followed) = (self.scene.trace, &self.scene.route().track.functions);
        let is_followed = |remark: &&Remark| {
            followed.is_empty() || remark.function.is_none_or(|id| followed.contains(&id))
        };
        let mut remarks = remarks.filter(is_followed);
        let said = remarks.by_ref().take(MOST).map(|remark| (remark.kind, remark.message));
        for ((kind, message), times) in tally(said) {
            let (role, label) = match kind {
                RemarkKind::Passed => (Role::Dim, "remark: "),
                RemarkKind::Missed => (Role::Warning, "! missed: "),
                RemarkKind::Analysis => (Role::Warning, "! analysis: "),
                RemarkKind::Warning => (Role::Error, "! warning: "),
                RemarkKind::Output => (Role::Dim, "printed: "),
            };
            let times = if times > 1 { format!(" ×{times}") } else { String::new() };
            let message = self.with_readable_names(trace.text(message));
            let mut lines = message.lines().take(MOST);
            let first = lines.next().unwrap_or_default();
            self.say(&[(role, label), (Role::Text, first), (Role::Dim, &times)]);
            lines.for_each(|line| self.say(&[(Role::Text, line)]));
        }
        if let left @ 1.. = remarks.count() {
            self.say(&[(Role::Dim, &format!("and {left} more"))]);
        }
    }

    /// Remarks put the names of functions in single quotes.
    fn with_readable_names(&self, message: &str) -> String {
        if self.scene.debugger.show.mangled {
            return message.to_owned();
        }
        message.split('\'').map(demangle_short).collect::<Vec<_>>().join("'")
    }

    /// Counts the noise that stepping passes over among `rewrites`.
    fn folded(&mut self, rewrites: Range<usize>, when: &str) {
        let (trace, route) = (self.scene.trace, self.scene.route());
        let all = route.track.rewrites(true).within(rewrites.clone());
        let count = all.len() - route.rewrites().within(rewrites).len();
        if count == 0 {
            return;
        }
        let kinds = tally(all.take(10 * MOST).filter_map(|index| trace.rewrites()[index].noise));
        let kinds: Vec<_> = kinds.iter().map(|&(kind, _)| trace.text(kind)).collect();
        let more = if kinds.len() > 2 { "; …" } else { "" };
        let (kinds, key) = (kinds[..kinds.len().min(2)].join("; "), key_for(Action::Noise));
        self.say(&[(Role::Dim, &format!("{count} folded {when} ({key}): {kinds}{more}"))]);
    }

    /// Spells out the attribute groups and metadata that the cursor's line refers to.
    fn definitions(&mut self) {
        let Scene { debugger, trace, .. } = self.scene;
        let row = debugger.listing.rows.get(debugger.viewport.cursor);
        let unchanged = row.filter(|row| !row.mark.is_change() && debugger.viewport.cursor > 0);
        let Some(id) = unchanged.and_then(|row| row.entity()) else { return };
        let view = trace.at(debugger.listing.after);
        for &operand in view.content(id).operands.iter().take(MOST) {
            let kind = trace.kind(operand);
            if kind == Kind::Attributes || kind == Kind::Metadata && debugger.show.metadata {
                self.say(&[(Role::Dim, &view.line(operand))]);
            }
        }
    }
}

fn step_key(stride: Stride) -> &'static str {
    key_for(Action::Step(stride, Direction::Forward))
}

/// Each distinct item with its count, in order of first appearance.
fn tally<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts: Vec<(T, usize)> = Vec::new();
    for item in items {
        match counts.iter_mut().find(|(known, _)| *known == item) {
            Some((_, count)) => *count += 1,
            None => counts.push((item, 1)),
        }
    }
    counts
}
