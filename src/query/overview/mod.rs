//! A trace seen from afar: sizes, counts and round trips.

mod round_trips;
mod sizes;
mod tally;

pub use round_trips::RoundTrips;
pub use sizes::Sizes;
pub use tally::{Count, Tally};

use crate::trace::Trace;

/// Sizes and round trips. They are worked out step by step, so they can follow a growing trace.
#[derive(Default)]
pub struct RunningStats {
    pub sizes: Sizes,
    pub round_trips: RoundTrips,
}

impl RunningStats {
    /// Takes in what was recorded since the last call.
    pub fn catch_up(&mut self, trace: &Trace) {
        self.sizes.catch_up(trace);
        self.round_trips.catch_up(trace);
    }
}
