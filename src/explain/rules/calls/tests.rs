use crate::explain::Report;
use crate::record::testing::verify;

/// The first finding's line, title, evidence and fix.
pub fn explained(ir: &str) -> String {
    let report = Report::of(&verify(ir).unwrap()).unwrap();
    let finding = &report.findings[0];
    let (line, it) = (report.line(finding).unwrap(), &finding.explanation);
    format!("{line}: {}\n{}help: {}", it.title, it.evidence, it.help)
}

#[test]
fn an_immediate_is_shown_among_the_parameters() {
    insta::assert_snapshot!(explained(super::arguments::IMMARG.failing), @"");
}

#[test]
fn a_tail_call_is_set_beside_its_caller() {
    insta::assert_snapshot!(explained(super::tail::SIGNATURE.failing), @"");
}

#[test]
fn a_missing_location_gets_the_callers_scope() {
    insta::assert_snapshot!(explained(super::callee::LOCATION.failing), @"");
}
