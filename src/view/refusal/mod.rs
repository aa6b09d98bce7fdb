//! Tells a refusal by the kernel's BPF verifier as a finding.

mod evidence;
mod places;
mod words;

use crate::judge::Solvers;
use crate::judge::needs::{Explainer, Reasons};
use crate::kernel::{self, Cause, Diagnosis};
use crate::query::guards::Fate;
use crate::query::lineage::Kin;
use crate::trace::{Id, Trace};
use crate::verifier::{Culprit, Explanation, Finding, Report};
use places::Places;
pub use places::Position;
use words::Words;

/// A diagnosis, with all that is said of it.
pub struct Told {
    /// It has one finding.
    pub report: Report,
    pub position: Option<Position>,
    /// Where the check is that the cause is about.
    pub check: Option<Position>,
    /// What the step relied on.
    pub reasons: Option<Reasons>,
}

/// For the first refusal in the log that the trace carries. It asks no solver, so that it is the same everywhere.
pub fn report(trace: &Trace) -> Option<Report> {
    let diagnoses = kernel::diagnose(trace, trace.header().kernel_log.as_ref()?, &[]).ok()?;
    Some(tell(trace, &diagnoses.into_iter().find_map(Result::ok)?, None).report)
}

pub fn tell(trace: &Trace, diagnosis: &Diagnosis, solvers: Option<Solvers>) -> Told {
    let step = diagnosis.cause.step();
    let places = Places::new(trace, diagnosis);
    let words = Words::new(trace, diagnosis, &places);
    let labels = words.labels();
    // Only a removal rests on facts that the kernel may lack.
    let is_removal = matches!(&diagnosis.cause, Cause::Lost(all) if all[0].fate == Fate::Removed);
    let reasons = step
        .filter(|_| is_removal)
        .and_then(|it| Explainer::new(solvers).explain(trace, it, &|| false));
    let evidence = evidence::draw(trace, diagnosis, &words.cause(), reasons.as_ref());
    let mut explanation = Explanation::new(words.title()).evidence(evidence).help(words.help());

    // The debugger shows the step, or else the result.
    let moment = step.and_then(|step| trace.after_step(step));
    let mut kin = Kin::default();
    let mut shown = |id: Id| moment.map_or(id, |moment| kin.bearer(trace, id, moment));
    let mut labelled = Vec::new();
    for (id, text) in labels {
        if let Some(range) = places.range(id).or(places.has_no_source().then_some(0..0)) {
            explanation.labels.push((range, text));
            labelled.push(Some(if Some(id) == diagnosis.access { shown(id) } else { id }));
        }
    }
    let mut finding = Finding::of_file(&diagnosis.refusal.reason(), explanation);
    finding.is_of_kernel = true;
    finding.rule = diagnosis.complaint.map(|complaint| complaint.rule());
    finding.function =
        Some(crate::ir::name::unquote(trace.lasting_name(diagnosis.function)).as_ref().into());
    finding.entity = match step.and_then(|step| trace.rewrite_at(step)) {
        Some(rewrite) => Some(trace.changes()[rewrite.lead].entity),
        None => places.subject().or(Some(diagnosis.function)),
    };
    finding.labelled = labelled;
    let culprit =
        step.map(|step| Culprit { run: trace.rewrites()[step].run, step, is_direct: false });
    let position = places.subject().and_then(|id| places.position(id));
    let check = words::check_of(&diagnosis.cause).and_then(|id| places.position(id));
    let report = Report {
        document: places.into_document(),
        findings: vec![finding],
        culprit,
        is_cut_short: false,
        is_of_warnings: false,
    };
    Told { report, position, check, reasons }
}
