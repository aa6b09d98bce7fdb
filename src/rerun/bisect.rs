//! Finds the first state of a trace that a test fails on.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::verified_at;
use crate::trace::{Moment, Options, Trace};

/// How many more times each state that an answer rests on is tested.
const RETESTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Good,
    Bad,
    /// The state does not verify, or the test cannot tell.
    Skip,
}

pub enum Outcome {
    /// The input must be good, and the result bad.
    InputIs(Verdict),
    ResultIs(Verdict),
    /// The last good state and the first bad one. All that lie between were skipped.
    Between(Moment, Moment),
    /// The test gave these two verdicts on one state.
    Flaky(Moment, [Verdict; 2]),
}

pub struct Bisection<'a, F> {
    trace: &'a Trace,
    options: &'a Options,
    test: F,
    verdicts: FxHashMap<Moment, Verdict>,
}

impl<'a, F: FnMut(Moment, &str) -> Result<Verdict>> Bisection<'a, F> {
    /// `test` is given only modules that verify.
    pub fn new(trace: &'a Trace, options: &'a Options, test: F) -> Self {
        Bisection { trace, options, test, verdicts: FxHashMap::default() }
    }

    /// Narrows to a pass run, then to a rewrite, then to a part of that.
    pub fn run(mut self) -> Result<Outcome> {
        let trace = self.trace;
        let (good, mut bad) = (trace.start(), trace.end());
        match self.judge(good)? {
            Verdict::Good => {}
            other => return self.confirm(&[good], Outcome::InputIs(other)),
        }
        // LLVM may have failed in the middle of its last run.
        if self.judge(bad)? == Verdict::Skip {
            bad = trace.runs().last().map_or(good, |run| run.before);
        }
        match self.judge(bad)? {
            Verdict::Bad => {}
            other => return self.confirm(&[bad], Outcome::ResultIs(other)),
        }
        let mut ends = (good, bad);
        let runs: Vec<Moment> = trace.runs().iter().map(|run| run.after).collect();
        let rewrites: Vec<Moment> = trace.rewrites().iter().map(|rewrite| rewrite.after).collect();
        let parts = trace
            .rewrites()
            .iter()
            .flat_map(|rewrite| trace.parts(rewrite))
            .map(|part| part.after)
            .collect();
        for stops in [runs, rewrites, parts] {
            ends = narrow(stops, ends, |moment| self.judge(moment))?;
        }
        self.confirm(&[ends.0, ends.1], Outcome::Between(ends.0, ends.1))
    }

    fn confirm(&mut self, grounds: &[Moment], answer: Outcome) -> Result<Outcome> {
        for &moment in grounds {
            let Some(module) = self.module(moment)? else { continue };
            let first = self.verdicts[&moment];
            for _ in 0..RETESTS {
                let again = (self.test)(moment, &module)?;
                if again != first {
                    return Ok(Outcome::Flaky(moment, [first, again]));
                }
            }
        }
        Ok(answer)
    }

    fn judge(&mut self, moment: Moment) -> Result<Verdict> {
        if let Some(&verdict) = self.verdicts.get(&moment) {
            return Ok(verdict);
        }
        let verdict = match self.module(moment)? {
            Some(module) => (self.test)(moment, &module)?,
            None => Verdict::Skip,
        };
        self.verdicts.insert(moment, verdict);
        Ok(verdict)
    }

    fn module(&self, moment: Moment) -> Result<Option<String>> {
        verified_at(self.trace, moment, self.options)
    }
}

/// Moves a good and a bad moment together, over `stops`.
fn narrow(
    mut stops: Vec<Moment>,
    (mut good, mut bad): (Moment, Moment),
    mut judge: impl FnMut(Moment) -> Result<Verdict>,
) -> Result<(Moment, Moment)> {
    stops.dedup();
    loop {
        stops.retain(|&stop| good < stop && stop < bad);
        if stops.is_empty() {
            return Ok((good, bad));
        }
        let middle = stops.remove(stops.len() / 2);
        match judge(middle)? {
            Verdict::Good => good = middle,
            Verdict::Bad => bad = middle,
            Verdict::Skip => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_first_bad_stop_or_the_skipped_range_around_it() {
        let ends = |skipped: std::ops::Range<u32>| {
            let judge = |Moment(at)| {
                Ok(if skipped.contains(&at) {
                    Verdict::Skip
                } else if at < 37 {
                    Verdict::Good
                } else {
                    Verdict::Bad
                })
            };
            let (good, bad) =
                narrow((0..100).map(Moment).collect(), (Moment(0), Moment(100)), judge).unwrap();
            (good.0, bad.0)
        };
        assert_eq!([ends(0..0), ends(45..60), ends(35..39)], [(36, 37), (36, 37), (34, 39)]);
    }
}
