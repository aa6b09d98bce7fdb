//! The clock that steps a presentation by itself.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// The milliseconds per step that the keys go through.
const PACES: [u64; 12] =
    [100, 250, 500, 1000, 1500, 2000, 3000, 5000, 8000, 12_000, 20_000, 30_000];
const USUAL_PACE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Autoplay {
    /// `None` until someone has asked for autoplay or for a speed.
    pace: Option<Duration>,
    /// When the last step was taken, while it plays.
    since: Option<Instant>,
}

/// Reads the SECONDS of `--autoplay`.
pub fn parse_pace(seconds: &str) -> Result<Duration> {
    let seconds = seconds.parse().ok().filter(|seconds| (0.1..=3600.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).context("expected seconds, from 0.1 to 3600")
}

impl Autoplay {
    /// Plays at once if there is a pace.
    pub fn new(pace: Option<Duration>) -> Autoplay {
        Autoplay { pace, since: pace.map(|_| Instant::now()) }
    }

    pub fn is_playing(&self) -> bool {
        self.since.is_some()
    }

    pub fn play(&mut self) {
        *self = Autoplay::new(Some(self.pace()));
    }

    pub fn pause(&mut self) {
        self.since = None;
    }

    pub fn speed_up(&mut self) {
        let faster = paces().rfind(|&pace| pace < self.pace());
        self.pace = Some(faster.unwrap_or(self.pace()));
    }

    pub fn slow_down(&mut self) {
        let slower = paces().find(|&pace| pace > self.pace());
        self.pace = Some(slower.unwrap_or(self.pace()));
    }

    /// Says whether a step is due, and if so starts the wait for the next.
    pub fn take_turn(&mut self) -> bool {
        let is_due = self.since.is_some_and(|since| since.elapsed() >= self.pace());
        if is_due {
            self.play();
        }
        is_due
    }

    pub fn status(&self) -> Option<String> {
        let state = if self.is_playing() { "▸ playing" } else { "paused" };
        Some(format!("{state} · {} s a step", self.pace?.as_secs_f32()))
    }

    fn pace(&self) -> Duration {
        self.pace.unwrap_or(USUAL_PACE)
    }
}

fn paces() -> impl DoubleEndedIterator<Item = Duration> {
    PACES.into_iter().map(Duration::from_millis)
}
