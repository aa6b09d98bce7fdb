//! Finds what is surely wrong in a valid module: LLVM's `lint` findings, and irstep's own checks.

use rustc_hash::{FxHashMap, FxHashSet};

use super::case::{Case, Site, Subject, written_block};
use super::locator::Locator;
use super::rules::WARNINGS;
use super::{Document, Finding, Report, complaint};
use crate::trace::{Trace, VerifierLog};

impl Report {
    /// The warnings on the trace's input. `lint` is what LLVM's pass of that name prints of it.
    pub fn of_warnings(trace: &Trace, lint: String) -> Report {
        let document = Document::of_input(trace);
        let locator = Locator::new(&document, trace.at(trace.start()));
        let complaints = complaint::split(&VerifierLog { module: lint, ..VerifierLog::default() });
        let linted = complaints.iter().map(|complaint| locator.case(complaint).0);
        let (module, text) = (document.module(), &document.text);
        let unlinted = module.functions.iter().flat_map(|function| {
            function.instructions().map(move |(position, _)| {
                let subjects = vec![Subject::Instruction(Site { function, position })];
                Case {
                    module,
                    text,
                    message: "",
                    subjects,
                    function: Some(function),
                    caret: None,
                    signature: None,
                }
            })
        });
        let line = |finding: &Finding| {
            finding.explanation.labels.first().map(|(range, _)| document.line_of(range.start))
        };
        // One mistake is one warning, and lint may see several sides of it.
        let mut lines = FxHashSet::default();
        let mut findings: Vec<Finding> = linted.chain(unlinted).filter_map(warning).collect();
        findings.retain(|finding| lines.insert(line(finding)));
        findings.sort_by_key(line);
        let mut causes = FxHashMap::default();
        for (index, finding) in findings.iter_mut().enumerate() {
            finding.cause = *causes.entry(finding.cause_key()).or_insert(index);
        }
        drop(locator);
        Report { document, findings, culprit: None, is_cut_short: false, is_of_warnings: true }
    }
}

fn warning(case: Case) -> Option<Finding> {
    let site = case.site()?;
    let fits = |words: &&str| words.is_empty() == case.message.is_empty() && case.says(words);
    let mut rules = WARNINGS.iter().filter(|rule| rule.messages.iter().any(fits));
    let (rule, explanation) = rules.find_map(|rule| Some((rule, (rule.explain)(&case)?)))?;
    let can_run = site.function.dominators().is_reachable(site.position.block);
    (can_run || rule.code == "after-terminator").then(|| Finding {
        rule: Some(rule),
        function: Some(site.function.header.name.clone()),
        block: Some(written_block(site.function, site.position.block).name.clone()),
        ..Finding::of_file(case.message, explanation)
    })
}
