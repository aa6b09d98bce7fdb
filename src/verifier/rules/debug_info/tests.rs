use insta::assert_snapshot;

use crate::testing::verify;
use crate::verifier::{Report, rule_named};

/// The first finding: its title, the text under each label, its evidence and its fix.
fn explained(ir: &str) -> String {
    let report = Report::of(&verify(ir).unwrap()).unwrap();
    let explanation = &report.findings[0].explanation;
    let labels: Vec<&str> =
        explanation.labels.iter().map(|(range, _)| &report.document.text[range.clone()]).collect();
    format!(
        "{}\nat {}\n{}{}",
        explanation.title,
        labels.join(" | "),
        explanation.evidence,
        explanation.help
    )
}

fn example(code: &str) -> String {
    explained(rule_named(code).unwrap().failing)
}

#[test]
fn the_scope_chain_is_drawn_up_to_the_wrong_subprogram() {
    assert_snapshot!(example("dbg-wrong-subprogram"), @r#"
    a location in `@f` belongs to another subprogram, `!4`
    at !dbg !6 | scope: !5
    !dbg         !6 DILocation
    └ scope      !5 DILexicalBlock
    └ scope      !4 DISubprogram "g"
    must reach   !3 DISubprogram "f"
    write `!dbg !DILocation(line: 2, scope: !3)`; if the code was inlined, give it an `inlinedAt:` location there instead
    "#);
}

#[test]
fn a_field_of_an_inline_node_is_found() {
    assert_snapshot!(explained(node!("!{!DISubrange(lowerBound: 1, stride: !1)}")), @r"
    `stride:` of the inline DISubrange holds the DIFile `!1`
    at stride: !1 | !DIFile
    holds     the DIFile !1
    may hold  number, DILocalVariable, DIGlobalVariable, DIExpression
    point `stride:` to a number, a variable or an expression
    ");
}

#[test]
fn overlapping_intervals_are_drawn() {
    assert_snapshot!(example("range-order"), @r"
    the interval [0, 10) overlaps [5, 20)
    at !range !0 | i8 5
      0       5       10      20
      [───────────────)
              [───────────────)
    merge the two into [0, 20) in `!0`
    ");
}

#[test]
fn the_faulty_record_is_told_from_a_sound_one_like_it() {
    let ir = in_function!(
        "#dbg_value(i32 %x, !5, !DIExpression(), !DILocation(scope: !3))\n\
         #dbg_value(i32 %x, !DILocalVariable(scope: !4), !DIExpression(), !DILocation(scope: !3))",
        "!4 = distinct !DISubprogram(name: \"g\", type: !DISubroutineType(types: !{}), unit: !0)",
        "!5 = !DILocalVariable(name: \"x\", scope: !3)"
    );
    let report = Report::of(&verify(ir).unwrap()).unwrap();
    let finding = &report.findings[0];
    assert_eq!(finding.rule.map(|rule| rule.code), Some("dbg-record-scope"));
    assert_eq!(report.line(finding), Some(3));
}
