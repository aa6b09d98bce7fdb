use insta::assert_snapshot;

use crate::testing::verify;
use crate::verifier::Report;

fn explained(ir: &str) -> String {
    let report = Report::of(&verify(ir).unwrap()).unwrap();
    let explanation = &report.findings[0].explanation;
    format!("{}\n{}{}", explanation.title, explanation.evidence, explanation.help)
}

const DIAMOND: &str =
    "define i32 @f(i32 %x, i1 %c) {\nentry:\n br i1 %c, label %member, label %guest
    member:\n %cut = sub i32 %x, 5\n br label %done\nguest:\n br label %done\ndone:\n";

#[test]
fn a_value_from_one_arm_gets_its_phi_spelled_out() {
    assert_snapshot!(explained(&format!("{DIAMOND} ret i32 %cut }}")), @r"
    `%cut` is used on a path that never defines it
    the path entry -> guest -> done skips `%member`
    in `%done`, add `phi i32 [ %cut, %member ], [ <value>, %guest ]` and use that
    ");
}

#[test]
fn a_phi_is_blamed_for_the_edge_that_lacks_the_value() {
    let phi = "%r = phi i32 [ %cut, %member ], [ %cut, %guest ]";
    assert_snapshot!(explained(&format!("{DIAMOND} {phi}\n ret i32 %r }}")), @r"
    `%cut` is used on a path that never defines it
    the path entry -> guest -> done skips `%member`
    for `%guest`, give the phi a value that is defined on every path to it
    ");
}

#[test]
fn a_stale_entry_is_paired_with_the_edge_that_lacks_one() {
    let phi = "%r = phi i32 [ %cut, %member ], [ 0, %entry ]";
    assert_snapshot!(explained(&format!("{DIAMOND} {phi}\n ret i32 %r }}")), @r#"
    `%r` has an entry for `%entry`, which does not branch to `%done`
      from     edges  values
    ✗ %entry   0      0       not a predecessor
      %member  1      %cut
    ✗ %guest   1      -       missing
    name `%guest` in place of `%entry`
    "#);
}

#[test]
fn order_in_a_block_and_unwind_edges_are_told_from_skipped_blocks() {
    let late = "define i32 @f() {\n %a = add i32 %b, 1\n %b = add i32 1, 1\n ret i32 %a }";
    assert!(explained(late).starts_with("`%b` is used before it is defined"));
    let unwound =
        "define i32 @f() personality ptr @f {\n %a = invoke i32 @f() to label %ok unwind label %pad
        ok:\n ret i32 %a\npad:\n landingpad i32 cleanup\n ret i32 %a }";
    assert!(explained(unwound).starts_with("`%a` is used where its call may not have returned"));
}
