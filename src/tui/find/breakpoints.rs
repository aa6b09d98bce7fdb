//! The filters that `continue` stops at.

use crate::query::filter::Filter;
use crate::trace::{Id, Step, Trace};
use crate::tui::verdicts::Verdicts;
use crate::view::keys::Direction;

#[derive(Default)]
pub struct Breakpoints {
    all: Vec<Breakpoint>,
    /// A number is never given twice.
    made: usize,
}

struct Breakpoint {
    number: usize,
    text: String,
    filter: Filter,
}

impl Breakpoints {
    /// Returns its number.
    pub fn add(&mut self, text: String, filter: Filter) -> usize {
        self.made += 1;
        self.all.push(Breakpoint { number: self.made, text, filter });
        self.made
    }

    /// Deletes that one, or all of them, and returns how many went.
    pub fn delete(&mut self, number: Option<usize>) -> usize {
        self.all.extract_if(.., |it| number.is_none_or(|number| number == it.number)).count()
    }

    /// Each one's number and text.
    pub fn listed(&self) -> impl ExactSizeIterator<Item = (usize, &str)> {
        self.all.iter().map(|it| (it.number, it.text.as_str()))
    }

    /// `None` if there is no breakpoint.
    pub fn as_one_filter(&self) -> Option<Filter> {
        let filters = self.all.iter().map(|it| it.filter.clone());
        (!self.all.is_empty()).then(|| Filter::Any(filters.collect()))
    }

    /// Names those that `step` hits, and gives the line that the first one matches.
    pub fn hit_by(&self, trace: &Trace, verdicts: &Verdicts, step: Step) -> (String, Option<Id>) {
        let (mut line, mut hits) = (None, Vec::new());
        for breakpoint in &self.all {
            let mut search = verdicts.search(&breakpoint.filter, Direction::Forward);
            if let Some(change) = search.witness(trace, step) {
                line = line.or(Some(trace.changes()[change].entity));
                hits.push(format!("{}: {}", breakpoint.number, breakpoint.text));
            }
        }
        (format!("hit breakpoint {}", hits.join("; ")), line)
    }
}
