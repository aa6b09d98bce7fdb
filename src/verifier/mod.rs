//! Locates and explains what LLVM's verifier finds. LLVM stays the judge of what is valid.
//!
//! `complaint` splits the verifier's text, `locator` finds what each part names in the user's
//! file, and a file in `rules` explains it from the module itself. `fallback` serves where no
//! rule does, and `refusal` puts the parser's errors to the same rules.

mod bitcode;
mod blame;
mod case;
mod complaint;
mod document;
mod fallback;
mod fix;
mod guess_location;
mod locator;
mod manual;
mod refusal;
mod rules;
#[cfg(test)]
mod tests;
mod warnings;

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashMap;

pub use bitcode::explain_bitcode;
pub use blame::Culprit;
pub use document::Document;
pub use fix::PlacedEdit;
pub use refusal::explain_refusal;
pub use rules::{Complaint, KERNEL_RULES, Rule, WARNINGS, all_rules, rule_named};

use crate::ir::{Text, is_bitcode};
use crate::text::{Ink, Picture, Row};
use crate::trace::{Id, Moment, Status, Trace, VerifierLog, View};
use case::{Case, Subject, written_block, written_block_at};
use fix::{Edit, Fix};
use locator::Locator;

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
    /// The module is valid, and the findings are only warnings.
    pub is_of_warnings: bool,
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
    /// The trace's entity on the line of each label. Metadata has none.
    pub labelled: Vec<Option<Id>>,
    /// Inferred from LLVM's words and what it prints.
    is_about_debug_info: bool,
    /// The kernel's BPF verifier says it, of a valid module. The document is then its source, or empty.
    pub is_of_kernel: bool,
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
    /// Carry out `help`, in the order of the text. Empty where the author has to choose.
    pub edits: Vec<Edit>,
    /// Findings of one rule with the same cause are shown together. The default is the primary label.
    pub cause: Option<Range<usize>>,
}

impl Report {
    /// `None` unless the trace ends in an invalid module.
    pub fn of(trace: &Trace) -> Option<Report> {
        let log = trace.outcome()?.verifier.as_ref()?;
        let moment: Moment = log.run.map_or(trace.end(), |run| trace.runs()[run].after);
        let mut report = Report::read(log, Document::of(trace, moment), trace.at(moment));
        if trace.outcome()?.status == Status::InvalidInput && is_bitcode(trace.source()) {
            report.findings.iter_mut().for_each(bitcode::doubt_place);
        }
        Some(report)
    }

    /// `document` is the text of the module in `view`.
    fn read(log: &VerifierLog, document: Document, view: View) -> Report {
        let locator = Locator::new(&document, view);
        let mut findings: Vec<Finding> = Vec::new();
        let mut causes = FxHashMap::default();
        let mut suspects = Vec::new();
        for complaint in complaint::split(log) {
            let (case, named) = locator.case(&complaint);
            let finding = Finding::of(&case, &named, &locator);
            if findings.is_empty() {
                suspects.extend(finding.entity.into_iter().chain(named));
            }
            let cause = *causes.entry(finding.cause_key()).or_insert(findings.len());
            findings.push(Finding { cause, ..finding });
        }
        drop(locator);
        let mut culprit = log.run.and_then(|run| Culprit::find(view.trace, run, &suspects));
        if let Some(first) = findings.first_mut()
            && let [(own, _), (other, _)] = &first.explanation.labels[..]
            && document.line_of(other.start) == document.line_of(own.start) + 1
            && let (Some(Culprit { run, is_direct: false, .. }), Some(block)) =
                (culprit, &first.block)
            && let Some(intruder) = first.entity.and_then(|it| Culprit::after(view.trace, run, it))
        {
            // The fault lies in what follows an instruction, which was right before the pass.
            let pass = view.trace.text(view.trace.runs()[run].pass);
            first.explanation.help = format!("{pass} must leave the rest of `%{block}` alone");
            first.explanation.edits.clear();
            culprit = Some(intruder);
        }
        Report {
            document,
            findings,
            culprit,
            is_cut_short: log.is_cut_short,
            is_of_warnings: false,
        }
    }

    /// The findings of each cause, in order.
    pub fn causes(&self) -> Vec<Vec<&Finding>> {
        let mut causes = BTreeMap::<usize, Vec<&Finding>>::new();
        for finding in &self.findings {
            causes.entry(finding.cause).or_default().push(finding);
        }
        causes.into_values().collect()
    }

    /// Whether the module is likely to be valid without its debug info.
    pub fn is_all_debug_info(&self) -> bool {
        self.findings.iter().all(|finding| finding.is_about_debug_info)
    }

    pub fn is_of_kernel(&self) -> bool {
        self.findings.iter().any(|finding| finding.is_of_kernel)
    }

    /// The step that broke the module. A kernel's finding tells of its step itself.
    pub fn breaker(&self) -> Option<Culprit> {
        self.culprit.filter(|_| !self.is_of_kernel())
    }

    /// From 1.
    pub fn line(&self, finding: &Finding) -> Option<usize> {
        Some(self.document.line_of(finding.explanation.labels.first()?.0.start))
    }
}

impl Finding {
    /// For a fault of the file, which breaks no rule of IR.
    pub fn of_file(message: &str, explanation: Explanation) -> Finding {
        Finding {
            message: message.to_owned(),
            rule: None,
            function: None,
            block: None,
            entity: None,
            labelled: Vec::new(),
            is_about_debug_info: false,
            is_of_kernel: false,
            explanation,
            cause: 0,
        }
    }

    /// The evidence that belongs before the help where room is short, and the rest.
    pub fn gist_and_details(&self) -> (&[Row], &[Row]) {
        let rows = &self.explanation.evidence.rows;
        let is_gist =
            |row: &&Row| !self.is_of_kernel || matches!(row.spans.last(), Some((Ink::Strong, _)));
        rows.split_at(rows.iter().take_while(is_gist).count())
    }

    /// Whose `message` it is.
    pub fn speaker(&self) -> &'static str {
        if self.is_of_kernel { "kernel" } else { "LLVM" }
    }

    /// `named` are the trace's entities for what LLVM prints.
    fn of(case: &Case, named: &[Id], locator: &Locator) -> Finding {
        let (rule, explanation) = match rules::explain(case) {
            Some((rule, explanation)) if explanation.labels.is_empty() => {
                (Some(rule), fallback::place(case, explanation))
            }
            Some((rule, explanation)) => (Some(rule), explanation),
            None => (None, fallback::explain(case)),
        };
        let starts = || explanation.labels.iter().map(|(range, _)| range.start);
        let labelled: Vec<_> = starts().map(|start| locator.entity_at(start)).collect();
        let home = starts().next().and_then(|start| locator.function_at(start));
        let function = case.function.or(home);
        let labelled_block =
            function.zip(starts().next()).and_then(|(f, at)| written_block_at(f, at));
        let block = labelled_block.or_else(|| {
            case.subjects.iter().find_map(|subject| match *subject {
                Subject::Instruction(site) => {
                    Some(written_block(site.function, site.position.block))
                }
                Subject::Block(function, index) => Some(written_block(function, index)),
                _ => None,
            })
        });
        Finding {
            message: case.message.to_owned(),
            rule,
            function: function.map(|function| function.header.name.clone()),
            block: block.map(|block| block.name.clone()),
            entity: labelled.first().copied().flatten().or(named.first().copied()),
            labelled,
            is_about_debug_info: is_about_debug_info(case),
            is_of_kernel: false,
            explanation,
            cause: 0,
        }
    }

    /// Equal for findings that are shown together.
    fn cause_key(&self) -> (String, Option<Range<usize>>, Option<Text>) {
        let Explanation { cause, labels, .. } = &self.explanation;
        let kind = self.rule.map_or(self.message.as_str(), |rule| rule.code);
        let place = cause.as_ref().or(labels.first().map(|(range, _)| range));
        (kind.to_owned(), place.cloned(), self.function.clone().filter(|_| cause.is_none()))
    }
}

fn is_about_debug_info(case: &Case) -> bool {
    let is_debug_node = |subject: &Subject| match subject {
        Subject::Node(_) => {
            case.range_of_subject(subject).is_some_and(|range| case.text[range].contains("!DI"))
        }
        Subject::Other(printed) => printed.contains("!DI"),
        _ => false,
    };
    ["dbg", "debug info", "DI"].iter().any(|word| case.says(word))
        || case.subjects.iter().any(is_debug_node)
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

    pub fn fix(self, Fix { help, edits }: Fix) -> Explanation {
        Explanation { help, edits, ..self }
    }

    pub fn caused_by(self, cause: Option<Range<usize>>) -> Explanation {
        Explanation { cause, ..self }
    }
}
