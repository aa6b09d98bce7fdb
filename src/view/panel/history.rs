//! The lineage of the line under the cursor, and its uses.

use super::Request;
use crate::query::caption::statement;
use crate::query::lineage::{Event, Kin, Lineage, What, birth, users};
use crate::text::{Ink, Picture, counted};
use crate::trace::{Id, Step, Trace, View};
use crate::view::names::pass_name;

const MOST_EVENTS_IN_A_STEP: usize = 12;
const MOST_USES: usize = 200;
/// The columns for the sign of the current step and a step's number.
const MARGIN: usize = 4;

#[derive(Default)]
pub struct Cache {
    kin: Kin,
}

pub fn draw(Request { trace, subject, shape, .. }: Request, cache: &mut Cache) -> Picture {
    let Some(value) = subject.cursor.filter(|&id| birth(trace, id).is_some()) else {
        return Picture::note("Move to an instruction, a block or a function.", shape.width);
    };
    let now = trace.at(subject.span.after);
    let mut picture = Picture::default();
    picture.say(None, Ink::Strong, 0, shape.width, &statement(now, value));
    let lineage = Lineage::of(trace, &mut cache.kin, &[value]);
    let is_past = |events: &&[Event]| {
        events[0].step == Step::INPUT
            || events.iter().any(|event| event.change.before() < now.moment)
    };
    let current = lineage.steps().take_while(is_past).last().map(|events| events[0].step);
    for events in lineage.steps() {
        let is_current = Some(events[0].step) == current;
        if is_current {
            picture.focus = Some(picture.rows.len());
        }
        draw_step(&mut picture, trace, events, value, is_current, shape.width);
    }
    draw_uses(&mut picture, now, value, shape.width);
    picture
}

fn draw_step(
    picture: &mut Picture,
    trace: &Trace,
    events: &[Event],
    value: Id,
    is_current: bool,
    width: usize,
) {
    let (step, first) = (events[0].step, picture.rows.len());
    let own = events.iter().find(|event| event.value == value).unwrap_or(&events[0]);
    let heading = picture.row(Some(own.value.0));
    heading.add(Ink::Accent, if is_current { "▸ " } else { "  " });
    match trace.rewrite_at(step) {
        Some(rewrite) => {
            heading.add(Ink::Number, format!("{step} "));
            heading.add(Ink::Strong, pass_name(trace.pass(rewrite)));
            heading.add(Ink::Dim, format!("  {}", trace.author(rewrite).unwrap_or_default()));
        }
        None => _ = heading.add(Ink::Strong, "input"),
    }
    for event in events.iter().take(MOST_EVENTS_IN_A_STEP) {
        let ink = match event.what {
            What::Made | What::Cloned(_) | What::MovedIn(_) | What::Lowered(..) => Ink::Good,
            What::Erased => Ink::Dim,
            _ => Ink::Plain,
        };
        let mark = if event.is_inferred(trace) { " (inferred)" } else { "" };
        picture.say(None, ink, MARGIN, width, &(event.summary(trace) + mark));
    }
    if let more @ 1.. = events.len().saturating_sub(MOST_EVENTS_IN_A_STEP) {
        picture.say(None, Ink::Dim, MARGIN, width, &format!("and {more} more"));
    }
    picture.rows[first..].iter_mut().for_each(|row| row.step = Some(step.0));
}

fn draw_uses(picture: &mut Picture, now: View, value: Id, width: usize) {
    let users: Vec<Id> = users(now, value).collect();
    if users.is_empty() {
        return;
    }
    picture.gap();
    picture.row(None).add(Ink::Strong, format!("{} now", counted(users.len(), "user")));
    for &user in users.iter().take(MOST_USES) {
        let room = width.saturating_sub(MARGIN);
        picture.row(Some(user.0)).pad_to(MARGIN).cell(Ink::Plain, &statement(now, user), room);
    }
}
