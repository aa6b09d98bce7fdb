//! Locates and explains what LLVM's verifier finds. LLVM stays the judge of what is valid.
//!
//! `complaint` splits the verifier's text, `document` finds what each part names in the user's
//! file, and a file in `rules` explains it from the module itself.

mod case;
mod complaint;
mod culprit;
mod document;
mod fallback;
mod rules;

use std::ops::Range;

pub use culprit::Culprit;
pub use document::Document;
pub use rules::{Rule, all_rules, rule_named};

use crate::ir::Text;
use crate::lens::Picture;
use crate::trace::{Id, Moment, Trace};
use case::{Case, Subject};

/// The width of evidence, which fits 80 columns beside a snippet's gutter.
pub const WIDTH: usize = 72;

/// All that the verifier found in one module.
pub struct Report {
    pub document: Document,
    pub findings: Vec<Finding>,
    /// Where a pass broke a valid module.
    pub culprit: Option<Culprit>,
    /// The verifier crashed before it was done.
    pub is_cut_short: bool,
}

/// One message of LLVM's.
pub struct Finding {
    pub message: String,
    /// `None` where there is no specific explanation.
    pub rule: Option<&'static Rule>,
    pub function: Option<Text>,
    pub block: Option<Text>,
    /// The first instruction, block or global that LLVM names, as the trace knows it.
    pub entity: Option<Id>,
    pub explanation: Explanation,
    /// The index of the first finding with the same cause.
    pub cause: usize,
}

/// Sentences are in lower case, with code in backticks and no full stop.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// The fault, in this module's own names.
    pub title: String,
    /// Byte ranges in the document. The first is the primary one, and gives the finding its line.
    pub labels: Vec<(Range<usize>, String)>,
    /// Computed from this module.
    pub evidence: Picture,
    pub help: String,
    /// Findings of one rule with the same cause are shown together. The default is the primary label.
    pub cause: Option<Range<usize>>,
}

impl Report {
    /// `None` unless the trace ends in an invalid module.
    pub fn of(trace: &Trace) -> Option<Report> {
        let log = trace.outcome()?.verifier.as_ref()?;
        let moment: Moment = log.run.map_or(trace.end(), |run| trace.runs()[run].after);
        let document = Document::of(trace, moment);
        let locator = document.locator(trace.at(moment));
        let mut findings: Vec<Finding> = Vec::new();
        let mut causes = rustc_hash::FxHashMap::default();
        let mut suspects = Vec::new();
        for complaint in complaint::split(log) {
            let (case, entities) = locator.case(&complaint);
            let (rule, explanation) = match rules::explain(&case) {
                Some((rule, explanation)) => (Some(rule), explanation),
                None => (None, fallback::explain(&case)),
            };
            let place = explanation
                .cause
                .clone()
                .or(explanation.labels.first().map(|(range, _)| range.clone()));
            let kind = rule.map_or(complaint.message.clone(), |rule| rule.code.to_owned());
            let function = case.function.map(|function| function.header.name.clone());
            let block = case.subjects.iter().find_map(|subject| match *subject {
                Subject::Instruction(site) => Some(site.block().name.clone()),
                Subject::Block(function, index) => Some(function.blocks()[index].name.clone()),
                _ => None,
            });
            // The block that a person needs is the one with the primary label.
            let labelled =
                explanation.labels.first().zip(case.function).and_then(|((range, _), function)| {
                    let starts_before = |block: &&crate::ir::Block| {
                        block.span.is_some_and(|span| span.start <= range.start)
                    };
                    let last = function.blocks().last()?.instructions.last()?.span?;
                    function.blocks().iter().rfind(starts_before).filter(|_| range.start < last.end)
                });
            let entity = explanation
                .labels
                .first()
                .and_then(|(range, _)| locator.entity_at(case.function?, range.start));
            if findings.is_empty() {
                suspects.extend(entity.into_iter().chain(entities.iter().copied()));
            }
            findings.push(Finding {
                cause: *causes
                    .entry((kind, place, function.clone().filter(|_| explanation.cause.is_none())))
                    .or_insert(findings.len()),
                message: complaint.message.clone(),
                rule,
                function,
                block: labelled.map(|block| block.name.clone()).or(block),
                entity: entity.or(entities.first().copied()),
                explanation,
            });
        }
        drop(locator);
        let culprit = log.run.and_then(|run| Culprit::find(trace, run, &suspects));
        Some(Report { document, findings, culprit, is_cut_short: log.is_cut_short })
    }

    /// The findings of each cause, in order.
    pub fn causes(&self) -> Vec<Vec<&Finding>> {
        let mut causes = std::collections::BTreeMap::<usize, Vec<&Finding>>::new();
        self.findings
            .iter()
            .for_each(|finding| causes.entry(finding.cause).or_default().push(finding));
        causes.into_values().collect()
    }

    /// From 1.
    pub fn line(&self, finding: &Finding) -> Option<usize> {
        Some(self.document.line_of(finding.explanation.labels.first()?.0.start))
    }
}

impl Explanation {
    pub fn new(title: impl Into<String>) -> Explanation {
        Explanation { title: title.into(), ..Explanation::default() }
    }

    /// A label for what has no place in the document is left out.
    pub fn label(mut self, range: Option<Range<usize>>, text: impl Into<String>) -> Explanation {
        self.labels.extend(range.map(|range| (range, text.into())));
        self
    }

    pub fn evidence(self, evidence: Picture) -> Explanation {
        Explanation { evidence, ..self }
    }

    pub fn help(self, help: impl Into<String>) -> Explanation {
        Explanation { help: help.into(), ..self }
    }

    pub fn caused_by(self, cause: Option<Range<usize>>) -> Explanation {
        Explanation { cause, ..self }
    }
}
