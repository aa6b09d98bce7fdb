use crate::testing::verify;
use crate::verifier::Report;

/// The first finding's line, title, evidence and fix.
pub fn explained(ir: &str) -> String {
    let report = Report::of(&verify(ir).unwrap()).unwrap();
    let finding = &report.findings[0];
    let (line, it) = (report.line(finding).unwrap(), &finding.explanation);
    format!("{line}: {}\n{}help: {}", it.title, it.evidence, it.help)
}

#[test]
fn an_immediate_is_shown_among_the_parameters() {
    insta::assert_snapshot!(explained(super::arguments::IMMARG.failing), @r#"
    3: the 2nd argument of `@llvm.ctlz.i32` must be a literal, not `%flag`
           parameter  argument
      1st  i32        i32 %x
    ✗ 2nd  i1 immarg  i1 %flag
    help: write `true` or `false` in place of `%flag`; if it varies, branch to one call for each value
    "#);
}

#[test]
fn a_tail_call_is_set_beside_its_caller() {
    insta::assert_snapshot!(explained(super::tail::SIGNATURE.failing), @r#"
    3: `@f` and its `musttail` call of `@g` differ
                     caller  call
      convention     ccc     ccc
      result         void    void
    ✗ 1st parameter  i32     i64
    help: make the marked rows agree with `@f`, or write `tail` for `musttail`
    "#);
}

#[test]
fn a_missing_location_gets_the_callers_scope() {
    insta::assert_snapshot!(explained(super::callee::LOCATION.failing), @r#"
    5: the call to `@g` in `@f` has no `!dbg` location
                   !dbg
      caller `@f`  DISubprogram !4
      callee `@g`  DISubprogram !3
    ✗ the call     none
    help: add `, !dbg !DILocation(line: 0, scope: !4)`, with the call's line if it has one
    "#);
}
