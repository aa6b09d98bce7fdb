use insta::assert_snapshot;

use crate::testing::verify;
use crate::verifier::{Report, rule_named};

fn explained(ir: &str) -> String {
    let report = Report::of(&verify(ir).unwrap()).unwrap();
    let finding = &report.findings[0];
    let crate::verifier::Explanation { title, evidence, help, .. } = &finding.explanation;
    format!("{}: {title}\n{evidence}{help}", report.line(finding).unwrap())
}

#[test]
fn a_signature_is_set_against_the_required_one() {
    assert_snapshot!(explained(rule_named("intrinsic-signature").unwrap().failing), @r#"
    1: `@llvm.smax.i32` does not have the signature that LLVM requires
                    declared  required
    result          i32       i32
    1st parameter   i32       i32
    2nd parameter   i64       i32  <- differs
    declare and call it with the type `i32 (i32, i32)`
    "#);
}

#[test]
fn a_subvector_shows_its_lanes() {
    assert_snapshot!(explained(rule_named("subvector").unwrap().failing), @r"
    2: index 2 is not a multiple of the part's 4 lanes
    whole  <8 x i32>, lanes [0, 8)
    part   <4 x i32>, lanes [2, 6)
    use an index that is a multiple of 4, from 0 to 4
    ");
}
