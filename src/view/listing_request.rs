//! What the listing of a place shows.

use super::listing::Request;
use super::navigator::Navigator;
use super::place::Place;
use crate::trace::{ChangeId, Id, Kind, Rewrite, Trace};

/// A module of more lines than this is listed one function at a time.
pub const LARGEST_WHOLE_MODULE: usize = 50_000;

impl Request {
    pub fn at(trace: &Trace, navigator: &Navigator) -> Request {
        let place = navigator.shown(trace);
        let (before, after) = navigator.moments(trace);
        let section = navigator.section(trace);
        let route = navigator.route(trace);
        let changes = match place {
            Place::Run(run) => (route.track.rewrites(true))
                .within(trace.runs()[run].rewrites.clone())
                .map(|index| &trace.rewrites()[index])
                .map(|rewrite| rewrite.changes())
                .collect(),
            _ => Vec::from_iter(Some(before.changes_until(after))),
        };
        let own = match place {
            Place::Run(run) => trace.runs()[run].function,
            _ => place.innermost(trace).and_then(|rewrite| rewrite.function),
        };
        let is_whole = navigator.follows_all() && before == after;
        let mut functions = match own {
            Some(function) => vec![function],
            None if !is_whole => route.track.functions.clone(),
            None if section.input_size() > LARGEST_WHOLE_MODULE => {
                let main = navigator.main_function();
                main.into_iter().chain(main.and_then(|id| trace.later_self(id))).collect()
            }
            None => {
                let all = trace.at(after).children(Id::FUNCTIONS);
                all.flat_map(|id| [Some(id), trace.machine_function(id)]).flatten().collect()
            }
        };
        functions.retain(|&id| section.entities().contains(id));
        let mut request = Request {
            before,
            after,
            changes,
            with_globals: own.is_none() && route.track.functions.is_empty(),
            functions,
            with_noise: navigator.show.noise,
            with_debug_records: navigator.show.metadata,
        };
        request.reveal(trace, place.innermost(trace).zip(place.lead(trace)).into_iter());
        request
    }

    /// Adds noise or debug records where the steps are about nothing else. Each step comes with
    /// the change that leads it.
    pub fn reveal<'a>(
        &mut self,
        trace: &Trace,
        steps: impl ExactSizeIterator<Item = (&'a Rewrite, ChangeId)> + Clone,
    ) {
        let mut leads = steps.map(|(rewrite, lead)| (rewrite, &trace.changes()[lead]));
        self.with_noise |=
            leads.clone().all(|(rewrite, lead)| rewrite.noise.is_some() || lead.noise);
        self.with_debug_records |=
            leads.len() > 0 && leads.all(|(_, lead)| trace.kind(lead.entity) == Kind::DebugRecord);
    }
}
