//! Runs the function at each place that is visited, off the keys' path.

use std::sync::Arc;
use std::time::Duration;

use super::latest::Latest;
use crate::text::Mistake;
use crate::trace::to_ir::Snapshots;
use crate::trace::{Id, Kind, SharedTrace, Trace, View};
use crate::view::listing::{Listing, Row};
use crate::view::run::{Call, Values, has_body, read_inputs};

pub struct Runner {
    pub wish: Option<Wish>,
    /// They may be of an earlier place.
    shown: Option<Arc<Values>>,
    /// The columns for values. They only grow while one steps, which keeps the IR still.
    width: usize,
    job: Latest<Call, Values>,
}

/// What the person asked to run, which outlasts a trace.
#[derive(Clone)]
pub struct Wish {
    /// Its lasting name.
    pub function: String,
    pub arguments: String,
}

impl Runner {
    pub fn new(trace: SharedTrace) -> Runner {
        let snapshots = Snapshots::default();
        let job = Latest::new(move |call, _| Some(Values::of(&trace.read(), &snapshots, call)));
        Runner { wish: None, shown: None, width: 0, job }
    }

    /// Refuses arguments that do not fit `function` as it is in `view`.
    pub fn start(&mut self, view: View, function: Id, arguments: &str) -> Result<(), Mistake> {
        read_inputs(view, &Snapshots::default(), function, arguments)?;
        self.set(view.trace, Some((function, arguments)));
        Ok(())
    }

    /// Takes on a slide's values, or its lack of any.
    pub fn adopt(&mut self, trace: &Trace, values: Option<&Arc<Values>>) {
        self.set(trace, values.map(|it| (it.call.function, &*it.call.arguments)));
        values.into_iter().for_each(|values| self.show(values.clone()));
    }

    fn set(&mut self, trace: &Trace, wish: Option<(Id, &str)>) {
        self.wish = wish.map(|(function, arguments)| Wish {
            function: trace.identity(function).1.to_owned(),
            arguments: arguments.to_owned(),
        });
        (self.shown, self.width) = (None, 0);
        self.job.withdraw();
    }

    fn show(&mut self, values: Arc<Values>) {
        self.width = self.width.max(values.width());
        self.shown = Some(values);
    }

    pub fn settle(&mut self, trace: &Trace, listing: &Listing) {
        let Some(call) = self.wish.as_ref().and_then(|wish| wish.within(trace, listing)) else {
            self.shown = None;
            return self.job.withdraw();
        };
        if self.shown.as_ref().is_some_and(|shown| shown.call == call) {
            return self.job.withdraw();
        }
        self.job.ask(call);
        if let Some((_, values)) = self.job.take() {
            self.show(Arc::new(values));
        }
    }

    pub fn values(&self) -> Option<&Values> {
        self.shown.as_deref()
    }

    /// The columns for values in a pane of `room`, if any are shown.
    pub fn width(&self, room: u16) -> Option<usize> {
        self.shown.is_some().then(|| self.width.min(usize::from(room / 4).max(10)))
    }

    /// Whether the values for this place have yet to come.
    pub fn is_working(&self) -> bool {
        self.job.asked().is_some()
    }

    /// Says whether they have come.
    pub fn wait(&mut self, patience: Duration) -> bool {
        self.job.wait(patience)
    }
}

impl Wish {
    /// `None` if the function is not listed.
    fn within(&self, trace: &Trace, listing: &Listing) -> Option<Call> {
        let is_it = |&id: &Id| {
            trace.kind(id) == Kind::Function
                && !trace.is_machine(id)
                && trace.identity(id).1 == self.function
        };
        let listed = listing.rows.iter().filter_map(Row::entity).filter(is_it);
        // A pass may replace a function by another of its name.
        let function = listed.max_by_key(|&id| has_body(trace.at(listing.after), id))?;
        let Listing { before, after, .. } = *listing;
        Some(Call { function, arguments: self.arguments.clone(), before, after })
    }
}
