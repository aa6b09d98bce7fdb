//! A trace seen from afar: sizes, counts, round trips, and what each pass is for.

mod passes;
mod round_trips;
mod sizes;
mod tally;

pub use passes::description;
pub use round_trips::RoundTrips;
pub use sizes::Sizes;
pub use tally::{Count, Tally};

use crate::trace::Trace;

/// What is known of each rewrite only from those before it.
#[derive(Default)]
pub struct Course {
    pub sizes: Sizes,
    pub round_trips: RoundTrips,
}

impl Course {
    /// Takes in what was recorded since the last call.
    pub fn catch_up(&mut self, trace: &Trace) {
        self.sizes.catch_up(trace);
        self.round_trips.catch_up(trace);
    }
}
