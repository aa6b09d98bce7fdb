//! What the verifier found, and which finding is being looked at.

use super::keys::Direction;
use super::place::Place;
use crate::trace::{Id, Status, Trace};
use crate::verifier::{Finding, Report};

pub struct Findings {
    pub report: Report,
    /// Among the causes.
    pub selected: usize,
    /// No pass ran, so there is nothing to step through.
    pub is_of_input: bool,
    /// The index in the report of each cause's first finding.
    causes: Vec<usize>,
}

/// What LLVM's verifier found, or else the kernel's.
pub fn report_of(trace: &Trace) -> Option<Report> {
    Report::of(trace).or_else(|| super::refusal::report(trace))
}

impl Findings {
    pub fn of(trace: &Trace) -> Option<Findings> {
        let report = report_of(trace).filter(|report| !report.findings.is_empty())?;
        let causes = report.causes().iter().map(|findings| findings[0].cause).collect();
        let is_of_input = trace.outcome()?.status == Status::InvalidInput;
        Some(Findings { report, selected: 0, is_of_input, causes })
    }

    pub fn count(&self) -> usize {
        self.causes.len()
    }

    pub fn current(&self) -> &Finding {
        &self.report.findings[self.causes[self.selected]]
    }

    /// The current finding and the others with its cause.
    pub fn merged(&self) -> impl Iterator<Item = &Finding> {
        let cause = self.current().cause;
        self.report.findings.iter().filter(move |finding| finding.cause == cause)
    }

    /// Where the current finding is shown. Only the first is traced to a single step.
    pub fn place(&self) -> Place {
        match self.report.culprit {
            _ if self.is_of_input => Place::Input,
            Some(culprit) if self.selected == 0 => Place::of_step(culprit.step),
            Some(culprit) => Place::Run(culprit.run),
            None => Place::Result,
        }
    }

    /// Whether `place` is that of the current finding.
    pub fn is_open_at(&self, place: Place) -> bool {
        self.is_of_input || self.place() == place
    }

    /// Goes round the findings. From another place, the first move returns to the current one.
    pub fn select(&mut self, from: Place, direction: Direction, times: usize) {
        let (count, distance) =
            (self.count(), times.saturating_sub(usize::from(!self.is_open_at(from))));
        self.selected = match direction {
            Direction::Forward => (self.selected + distance) % count,
            Direction::Back => (self.selected + count - distance % count) % count,
        };
    }

    /// What the current cause says of a line, and whether the fault is there.
    pub fn label_of(&self, id: Id) -> Option<(&str, bool)> {
        self.merged().find_map(|finding| {
            let index = finding.labelled.iter().position(|&line| line == Some(id))?;
            Some((finding.explanation.labels[index].1.as_str(), index == 0))
        })
    }

    pub fn blames(&self, id: Id) -> bool {
        self.report.findings.iter().any(|finding| finding.entity == Some(id))
    }
}
