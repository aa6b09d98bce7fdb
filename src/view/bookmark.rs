//! A place described by names, so that it can be found again in a new recording.

use super::function_index::FunctionIndex;
use super::navigator::Navigator;
use super::place::Place;
use crate::query::Act;
use crate::trace::{RunId, Section, Trace};

pub struct Bookmark {
    /// `None` for all functions.
    track: Option<String>,
    is_at_result: bool,
    run: Option<RunMark>,
}

struct RunMark {
    pass: String,
    unit: String,
    /// How many runs of that pass on that unit come before it in its section.
    nth: usize,
    /// The rewrite's position in the run, and what it does.
    rewrite: Option<(usize, Act)>,
}

fn runs_of<'a>(
    section: Section<'a>,
    pass: &'a str,
    unit: &'a str,
) -> impl Iterator<Item = RunId> + Clone {
    let trace = section.trace;
    let is_alike = move |&run: &RunId| {
        trace.text(trace.runs()[run].pass) == pass && trace.text(trace.runs()[run].unit) == unit
    };
    section.runs().filter(is_alike)
}

impl Bookmark {
    pub fn of(navigator: &Navigator, trace: &Trace) -> Bookmark {
        let place = navigator.place();
        let run = place.run(trace).map(|index| {
            let run = &trace.runs()[index];
            let (pass, unit) = (trace.text(run.pass), trace.text(run.unit));
            RunMark {
                pass: pass.to_owned(),
                unit: unit.to_owned(),
                nth: runs_of(trace.section_of_run(index), pass, unit)
                    .take_while(|&other| other < index)
                    .count(),
                rewrite: place.rewrite().map(|at| {
                    (at.index() - run.rewrites.start.index(), Act::of(trace, &trace.rewrites()[at]))
                }),
            }
        });
        let track = (!navigator.follows_all()).then(|| navigator.route(trace).track.name.clone());
        Bookmark { track, is_at_result: place == Place::Result, run }
    }

    /// Goes to the same rewrite or, failing that, to the one in its position, or to its run.
    pub fn restore(&self, navigator: &mut Navigator, section: Section) {
        let (trace, index) = (section.trace, navigator.index());
        let track = self.track.as_ref().and_then(|name| index.track_in(section, name));
        let track = track.unwrap_or(FunctionIndex::ALL);
        let place = self.run.as_ref().and_then(|mark| {
            let run = runs_of(section, &mark.pass, &mark.unit).take(mark.nth + 1).last()?;
            let rewrites = trace.runs()[run].rewrites.clone();
            let rewrite = mark.rewrite.as_ref().and_then(|(position, act)| {
                let same = rewrites
                    .clone()
                    .find(|&index| Act::of(trace, &trace.rewrites()[index]) == *act);
                same.or(rewrites.take(position + 1).next_back())
            });
            Some(rewrite.map_or(Place::Run(run), Place::Rewrite))
        });
        // Only the first section has a place for its input, and only the last for its result.
        let runs = &index.tracks[track].runs;
        let [first, last] = index.tracks[track].sections(trace).map(|it| it.index);
        let edge = match self.is_at_result {
            true if section.index >= last => Place::Result,
            true => runs.last_before(section.runs().end).map_or(Place::Result, Place::Run),
            false if section.index <= first => Place::Input,
            false => runs.first_from(section.runs().start).map_or(Place::Input, Place::Run),
        };
        navigator.go_on(track, place.unwrap_or(edge));
    }
}
