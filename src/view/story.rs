//! Tells, in paragraphs, what happened at the current place.

use super::function_index::FunctionIndex;
use super::hints::{self, aside};
use super::keys::{Action, Direction, Stride, key_for};
use super::names::{function_name, pass_name};
use super::navigator::Navigator;
use super::notices::caveats;
use super::place::{Place, Route};
use super::theme::Role;
use crate::ir::name::demangle_short;
use crate::passes::{self, OWN_PASS};
use crate::query::caption::{caption, change_caption};
use crate::query::fault;
use crate::text::{clipped, counted, one_line};
use crate::trace::{
    Id, Ids, Kind, Moment, Numbered, Outcome, Remark, RemarkKind, Rewrite, RewriteId, RunId,
    Status, Trace,
};

/// The most remarks, captions or lines of a message that are listed.
const MOST: usize = 100;
/// A longer caption would push its author out of the pane.
const LONGEST_CAPTION: usize = 320;

pub type Paragraph = Vec<(Role, String)>;

/// `pieces`, made harmless and of a length that can be drawn.
pub fn paragraph(pieces: &[(Role, &str)]) -> Paragraph {
    pieces.iter().map(|&(role, text)| (role, one_line(&clipped(text, 2000)))).collect()
}

pub fn plain(paragraph: &Paragraph) -> String {
    paragraph.iter().map(|(_, text)| text.as_str()).collect()
}

struct Story<'a> {
    trace: &'a Trace,
    navigator: &'a Navigator,
    paragraphs: Vec<Paragraph>,
}

/// `line` is an unchanged line that the reader has picked, as it is at some moment.
pub fn tell(trace: &Trace, navigator: &Navigator, line: Option<(Id, Moment)>) -> Vec<Paragraph> {
    let mut story = Story { trace, navigator, paragraphs: Vec::new() };
    let place = navigator.shown(trace);
    match (place, place.rewrite().zip(place.innermost(trace))) {
        (_, Some((index, innermost))) => story.rewrite(place, index, innermost),
        (Place::Run(run), _) => story.run(run),
        _ => story.edge(place),
    }
    line.into_iter().for_each(|(id, moment)| story.definitions(id, moment));
    story.purpose(place);
    story.paragraphs
}

/// The story's first sentence.
pub fn headline(trace: &Trace, navigator: &Navigator) -> String {
    tell(trace, navigator, None).first().map(plain).unwrap_or_default()
}

impl<'a> Story<'a> {
    fn route(&self) -> Route<'a> {
        self.navigator.route(self.trace)
    }

    fn say(&mut self, pieces: &[(Role, &str)]) {
        self.paragraphs.push(paragraph(pieces));
    }

    fn rewrite(&mut self, place: Place, index: RewriteId, innermost: &Rewrite) {
        let trace = self.trace;
        let whole = &trace.rewrites()[index];
        let lead = place.lead(trace).unwrap_or(innermost.lead);
        let is_change = matches!(place, Place::Change(..));
        let text = if is_change { change_caption(trace, lead) } else { caption(trace, innermost) };
        self.say(&[(Role::Strong, &clipped(&text, LONGEST_CAPTION))]);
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
            let parts = self.route().parts(index).count();
            let size = match place {
                Place::Rewrite(_) if parts > 0 => counted(parts, "part"),
                _ => counted(changes.len(), "change"),
            };
            facts.push(format!("{size}{}", aside(step_key(Stride::Change))));
            let folded = changes.iter().filter(|change| change.noise).count();
            if folded > 0 && !self.navigator.show.noise && innermost.noise.is_none() {
                facts.push(format!("{folded} folded{}", aside(key_for(Action::Noise))));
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
            let back = aside(key_for(Action::Close));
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
        let own = remarks[before(index.step())..before(index.step().next())].iter();
        self.remarks(own.filter(|remark| remark.kind == RemarkKind::Passed));
        let previous = self.route().rewrites().last_before(index);
        self.folded(Ids::new(previous.map_or(RewriteId(0), RewriteId::next), index), "before this");
        self.remarks(remarks.iter().filter(|remark| remark.kind != RemarkKind::Passed));
    }

    fn round_trip(&mut self, index: RewriteId) {
        let Story { trace, navigator, .. } = *self;
        let trips = &navigator.stats().round_trips;
        let mut key = aside(key_for(Action::RoundTrip));
        for (verb, other) in
            [("undone by", trips.undone_by(index)), ("undoes", trips.undoes(index))]
        {
            let Some(other) = other else { continue };
            let pass = pass_name(trace.pass(&trace.rewrites()[other]));
            self.say(&[
                (Role::Warning, &format!("{verb} step {}", other.step())),
                (Role::Dim, &format!(" in {pass}{} · inferred", std::mem::take(&mut key))),
            ]);
        }
    }

    /// What the pass is for, which is no reason for any one rewrite.
    fn purpose(&mut self, place: Place) {
        let trace = self.trace;
        let Some(run) = place.run(trace) else { return };
        let pass = trace.text(trace.runs()[run].pass);
        if let Some(text) = passes::description(pass) {
            self.say(&[(Role::Dim, &format!("about {}: {text}", pass_name(pass)))]);
        }
    }

    fn run(&mut self, index: RunId) {
        let (trace, route) = (self.trace, self.route());
        let run = &trace.runs()[index];
        let unit = run.function.map_or(trace.text(run.unit).to_owned(), |function| {
            function_name(trace, function, self.navigator.show.mangled)
        });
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
            let undone = self.navigator.stats().round_trips.undone_by(index);
            let undone = undone.map(|by| format!(" · undone by step {}", by.step()));
            self.say(&[
                (Role::Dim, &format!("{:>4}  ", index.step())),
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
        let Story { trace, navigator, .. } = *self;
        let route = self.route();
        let section = navigator.section(trace);
        let failure = section.outcome().filter(|outcome| outcome.status != Status::Finished);
        if place == Place::Result {
            self.failure(failure);
        }
        let header = section.header();
        let rewrites = counted(route.rewrites().len(), "rewrite");
        let so_far = if navigator.progress().is_some() { " so far" } else { "" };
        let (when, direction, way) = match place {
            Place::Input => ("before", Direction::Forward, "steps to the first"),
            _ if failure.is_none() && section.outcome().is_some() => {
                ("after", Direction::Back, "steps back")
            }
            _ => ("part of the way through", Direction::Back, "steps back"),
        };
        self.say(&[(
            Role::Strong,
            &format!("{} {when} {}", header.input, header.pipeline_label()),
        )]);
        let summary = format!("{rewrites}{so_far} in {}", clipped(route.track.label(), 40));
        if route.rewrites().len() == 0 || !hints::are_shown() {
            self.say(&[(Role::Text, &summary)]);
        } else {
            let key = key_for(Action::Step(Stride::Rewrite, direction));
            let first = route.rewrites().get(0).filter(|_| place == Place::Input);
            let first = first.filter(|&first| first != RewriteId(0)).map(RewriteId::step);
            let number = first.map(|step| format!(", which is step {step}")).unwrap_or_default();
            self.say(&[
                (Role::Text, &(summary + ": ")),
                (Role::Key, key),
                (Role::Text, &format!(" {way}{number}")),
            ]);
        }
        let all = navigator.index().tracks[FunctionIndex::ALL].rewrites(route.with_noise).len();
        if let elsewhere @ 1.. = all - route.rewrites().len()
            && hints::are_shown()
        {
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
        let difference = section.outcome().and_then(|outcome| outcome.difference.as_ref());
        for line in difference
            .into_iter()
            .chain(caveats(header))
            .flat_map(|caveat| caveat.lines().take(MOST))
        {
            self.say(&[(Role::Warning, line)]);
        }
        self.folded(trace.rewrites().ids(), "in all");
    }

    fn failure(&mut self, outcome: Option<&Outcome>) {
        let Some(outcome) = outcome else { return };
        self.say(&[(Role::Error, &outcome.headline())]);
        for line in outcome.message.lines().take(MOST) {
            self.say(&[(Role::Text, line)]);
        }
        for (heading, lines) in fault::describe(self.navigator.section(self.trace)) {
            self.say(&[(Role::Dim, &format!("{heading}:"))]);
            lines.iter().for_each(|line| self.say(&[(Role::Text, &format!("  {line}"))]));
        }
    }

    fn remarks<'r>(&mut self, remarks: impl Iterator<Item = &'r Remark>) {
        let (trace, followed) = (self.trace, &self.route().track.functions);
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
        if self.navigator.show.mangled {
            return message.to_owned();
        }
        message.split('\'').map(demangle_short).collect::<Vec<_>>().join("'")
    }

    /// Counts the noise that stepping passes over among `rewrites`.
    fn folded(&mut self, rewrites: Ids<RewriteId>, when: &str) {
        let (trace, route) = (self.trace, self.route());
        let all = route.track.rewrites(true).within(rewrites.clone());
        let count = all.len() - route.rewrites().within(rewrites).len();
        if count == 0 {
            return;
        }
        let kinds = tally(all.take(10 * MOST).filter_map(|index| trace.rewrites()[index].noise));
        let kinds: Vec<_> = kinds.iter().map(|&(kind, _)| trace.text(kind)).collect();
        let more = if kinds.len() > 2 { "; …" } else { "" };
        let (kinds, key) = (kinds[..kinds.len().min(2)].join("; "), aside(key_for(Action::Noise)));
        self.say(&[(Role::Dim, &format!("{count} folded {when}{key}: {kinds}{more}"))]);
    }

    /// Spells out the attribute groups and metadata that a line refers to.
    fn definitions(&mut self, id: Id, moment: Moment) {
        let (trace, view) = (self.trace, self.trace.at(moment));
        for &operand in view.content(id).operands.iter().take(MOST) {
            let kind = trace.kind(operand);
            if kind == Kind::Attributes || kind == Kind::Metadata && self.navigator.show.metadata {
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
