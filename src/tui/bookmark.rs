//! A place described by names, so that it can be found again in a new recording.

use super::debugger::Debugger;
use super::outline::Outline;
use super::place::Place;
use crate::caption::caption;
use crate::trace::Trace;

pub struct Bookmark {
    /// `None` for all functions.
    track: Option<String>,
    is_at_result: bool,
    run: Option<RunMark>,
}

struct RunMark {
    pass: String,
    unit: String,
    /// How many runs of that pass on that unit come before it.
    nth: usize,
    /// The rewrite's position in the run, and its caption.
    rewrite: Option<(usize, String)>,
}

fn runs_of<'a>(
    trace: &'a Trace,
    pass: &'a str,
    unit: &'a str,
) -> impl Iterator<Item = usize> + Clone {
    let is_alike = move |&run: &usize| {
        trace.text(trace.runs()[run].pass) == pass && trace.text(trace.runs()[run].unit) == unit
    };
    (0..trace.runs().len()).filter(is_alike)
}

impl Bookmark {
    pub fn of(debugger: &Debugger, trace: &Trace) -> Bookmark {
        let Debugger { place, track, outline, .. } = debugger;
        let run = place.run(trace).map(|index| {
            let run = &trace.runs()[index];
            let (pass, unit) = (trace.text(run.pass), trace.text(run.unit));
            RunMark {
                pass: pass.to_owned(),
                unit: unit.to_owned(),
                nth: runs_of(trace, pass, unit).take_while(|&other| other < index).count(),
                rewrite: place
                    .rewrite()
                    .map(|at| (at - run.rewrites.start, caption(trace, &trace.rewrites()[at]))),
            }
        });
        let track = (*track != Outline::ALL).then(|| outline.tracks[*track].name.clone());
        Bookmark { track, is_at_result: *place == Place::Result, run }
    }

    /// Goes to the same rewrite or, failing that, to the one in its position, or to its run.
    pub fn restore(&self, debugger: &mut Debugger, trace: &Trace) {
        let mut tracks = debugger.outline.tracks.iter().enumerate();
        let track = tracks.rfind(|(index, track)| {
            *index != Outline::ALL && Some(&track.name) == self.track.as_ref()
        });
        debugger.track = track.map_or(Outline::ALL, |(index, _)| index);
        let place = self.run.as_ref().and_then(|mark| {
            let run = runs_of(trace, &mark.pass, &mark.unit).take(mark.nth + 1).last()?;
            let rewrites = trace.runs()[run].rewrites.clone();
            let rewrite = mark.rewrite.as_ref().and_then(|(position, text)| {
                let same = rewrites
                    .clone()
                    .find(|&index| caption(trace, &trace.rewrites()[index]) == *text);
                same.or(rewrites.take(position + 1).next_back())
            });
            Some(rewrite.map_or(Place::Run(run), Place::Rewrite))
        });
        debugger.place =
            place.unwrap_or(if self.is_at_result { Place::Result } else { Place::Input });
        debugger.untouched = false;
    }
}
