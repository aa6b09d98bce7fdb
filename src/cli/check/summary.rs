//! The shares of the verdicts, by pass.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;

use crate::judge::Verdict;
use crate::text::{clipped, counted, one_line};

const WORDS: [&str; 4] = ["proved", "tested", "skipped", "wrong"];
const PASS_WIDTH: usize = 32;
const MOST_REASONS: usize = 5;

#[derive(Default)]
pub struct Summary<'t> {
    passes: BTreeMap<&'t str, Counts>,
    all: Counts,
    reasons_to_skip: BTreeMap<String, usize>,
}

/// In the order of [`WORDS`].
#[derive(Clone, Copy, Default)]
struct Counts([usize; 4]);

impl<'t> Summary<'t> {
    pub fn add(&mut self, pass: &'t str, verdict: &Verdict) {
        let column = WORDS.iter().position(|word| *word == verdict.word()).unwrap_or_default();
        self.passes.entry(pass).or_default().0[column] += 1;
        self.all.0[column] += 1;
        if let Verdict::Skipped(reason) = verdict {
            // What follows a semicolon says why there is no proof, and varies more.
            let reason = reason.split("; ").next().unwrap_or_default();
            *self.reasons_to_skip.entry(reason.to_owned()).or_default() += 1;
        }
    }

    pub fn wrong(&self) -> usize {
        self.all.0[3]
    }

    pub fn has_unproved(&self) -> bool {
        self.all.0[0] < self.all.total()
    }
}

impl fmt::Display for Summary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [proved, tested, skipped, wrong] = WORDS;
        writeln!(
            out,
            "{:PASS_WIDTH$} {:>7}{proved:>9}{tested:>9}{skipped:>9}{wrong:>9}",
            "pass", "steps"
        )?;
        let mut passes = Vec::from_iter(&self.passes);
        passes.sort_by_key(|(_, counts)| Reverse(counts.total()));
        for (pass, counts) in passes {
            writeln!(out, "{:PASS_WIDTH$} {counts}", clipped(&one_line(pass), PASS_WIDTH))?;
        }
        if self.passes.len() > 1 {
            writeln!(out, "{:PASS_WIDTH$} {}", "all", self.all)?;
        }
        let mut reasons = Vec::from_iter(&self.reasons_to_skip);
        reasons.sort_by_key(|(_, count)| Reverse(**count));
        if !reasons.is_empty() {
            writeln!(out, "\nskipped because")?;
        }
        for (reason, count) in reasons.iter().take(MOST_REASONS) {
            writeln!(out, "{count:>7}  {}", one_line(reason))?;
        }
        let others: usize = reasons.iter().skip(MOST_REASONS).map(|(_, count)| **count).sum();
        if others > 0 {
            writeln!(out, "{others:>7}  for other reasons, which --steps gives")?;
        }
        let [proved, tested, skipped, wrong] = self.all.0;
        let wrong = if wrong == 0 { "none".to_owned() } else { wrong.to_string() };
        let steps = counted(self.all.total(), "step");
        writeln!(
            out,
            "\n{steps}: {proved} proved, {tested} tested, {skipped} skipped, {wrong} wrong"
        )
    }
}

impl Counts {
    fn total(self) -> usize {
        self.0.iter().sum()
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (total, [proved, tested, skipped, wrong]) = (self.total(), self.0);
        // Rounding must not make some into none, nor most into all.
        let share = |count: usize| match (200 * count + total) / (2 * total) {
            _ if count == 0 => "-".to_owned(),
            0 => "<1%".to_owned(),
            100 if count < total => ">99%".to_owned(),
            percent => format!("{percent}%"),
        };
        let [proved, tested, skipped] = [proved, tested, skipped].map(share);
        let wrong = if wrong == 0 { "-".to_owned() } else { wrong.to_string() };
        write!(out, "{total:>7}{proved:>9}{tested:>9}{skipped:>9}{wrong:>9}")
    }
}
