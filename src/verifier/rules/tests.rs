//! Runs each rule's examples through real LLVM. `IRSTEP_TEST_ONLY=text` keeps the codes and families that hold it.

use std::fmt::Write;

use super::{FAMILIES, KERNEL_RULES, Rule, WARNINGS, all_rules};
use crate::protocol::Refusal;
use crate::testing::verify;
use crate::text::{Ink, Row};
use crate::trace::Status;
use crate::verifier::{Document, Explanation, Finding, Report, explain_refusal};

/// The verifier's findings, or the parser's one.
fn findings(ir: &str) -> Result<Vec<Finding>, String> {
    let error = match verify(ir) {
        Ok(trace) => return Ok(Report::of(&trace).ok_or("the failing example is valid")?.findings),
        Err(error) => error,
    };
    let explained = match error.downcast_ref() {
        Some(Refusal::Parse { line: Some(line), column: Some(column), message }) => {
            explain_refusal(&Document::new(String::new(), ir.into(), true), *line, *column, message)
        }
        _ => None,
    };
    Ok(vec![explained.ok_or_else(|| format!("the failing example: {error}"))?])
}

/// As in "argument 1".
fn has_bare_position(text: &str) -> bool {
    ["argument ", "parameter ", "operand "].iter().any(|noun| {
        text.split(noun).skip(1).any(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    })
}

fn is_marked_by_ink_alone(row: &Row) -> bool {
    let is_bad = row.spans.iter().any(|(ink, text)| *ink == Ink::Bad && !text.trim().is_empty());
    is_bad && !row.spans.iter().any(|(_, text)| text.contains('✗') || text.contains("<-"))
}

fn faults(rule: &Rule) -> Result<(), String> {
    let findings = findings(rule.failing)?;
    let messages = || findings.iter().map(|finding| finding.message.as_str()).collect::<Vec<_>>();
    let finding =
        findings.iter().find(|finding| finding.rule.is_some_and(|found| found.code == rule.code));
    let explanation =
        &finding.ok_or_else(|| format!("the rule explains none of {:?}", messages()))?.explanation;
    if explanation.help.is_empty() || explanation.labels.is_empty() {
        return Err("the explanation lacks a place or a fix".to_owned());
    }
    let labels = explanation.labels.iter().map(|(_, text)| text.as_str()).collect::<Vec<_>>();
    let Explanation { title, evidence, help, .. } = explanation;
    let said = format!("{title}; {}; {evidence}; {help}", labels.join("; "));
    if has_bare_position(&said) {
        return Err(format!("a position could count from 0 or from 1 in: {said}"));
    }
    if evidence.rows.iter().any(is_marked_by_ink_alone) {
        return Err(format!("only colour shows the fault in:\n{evidence}"));
    }
    let repaired = verify(rule.repaired).map_err(|error| format!("the repair: {error}"))?;
    let outcome = repaired.outcome().unwrap();
    if outcome.status == Status::Finished {
        Ok(())
    } else {
        Err(format!("the repair: {}", outcome.message))
    }
}

#[test]
fn each_example_fails_and_its_repair_passes() {
    let only = std::env::var("IRSTEP_TEST_ONLY").unwrap_or_default();
    let families =
        FAMILIES.iter().flat_map(|(family, rules)| rules.iter().map(move |rule| (family, rule)));
    let chosen =
        families.filter(|(family, rule)| family.contains(&only) || rule.code.contains(&only));
    assert!(chosen.clone().next().is_some(), "no rule matches `{only}`");
    let failures: Vec<String> = chosen
        .filter_map(|(_, rule)| Some(format!("{}: {}", rule.code, faults(rule).err()?)))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn no_code_is_used_twice() {
    let mut codes = std::collections::HashSet::from(["parse"]);
    all_rules()
        .chain(WARNINGS)
        .chain(KERNEL_RULES)
        .for_each(|rule| assert!(codes.insert(rule.code), "{}", rule.code));
}

#[test]
fn the_reference_is_fresh() {
    let mut page = String::from(
        "# Verifier codes\n\n<!-- Made from src/verifier/rules by `REFRESH=1 cargo test fresh`. -->\n\n\
         `irstep explain CODE` prints the rule behind each of these codes, with a failing and a repaired example. \
         [Verifier failures](../guide/verifier.md) explains the findings.\n",
    );
    for (family, rules) in FAMILIES {
        let codes: Vec<String> = rules.iter().map(|rule| format!("`{}`", rule.code)).collect();
        write!(page, "\n## {family}\n\n{}\n", codes.join(", ")).unwrap();
    }
    let codes: Vec<String> = WARNINGS.iter().map(|rule| format!("`{}`", rule.code)).collect();
    write!(page, "\n## Warnings\n\n{}\n", codes.join(", ")).unwrap();
    let codes: Vec<String> = KERNEL_RULES.iter().map(|rule| format!("`{}`", rule.code)).collect();
    write!(page, "\n## The kernel's BPF verifier\n\n{}\n", codes.join(", ")).unwrap();
    crate::testing::assert_fresh("docs/reference/codes.md", &page);
}
