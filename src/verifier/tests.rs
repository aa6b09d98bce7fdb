//! A saved trace may pair any text of the verifier with any file.

use super::locator::Locator;
use super::{Document, Report, all_rules, explain_refusal, rule_named};
use crate::testing::{mutated, verify};
use crate::trace::VerifierLog;

#[test]
fn damaged_complaints_and_files_give_labels_inside_the_file() {
    let (mut random, mut labels) = (fastrand::Rng::with_seed(6), 0);
    for rule in all_rules().step_by(8) {
        let trace = verify(rule.failing).ok();
        for round in 0..40 {
            let text = if round % 2 == 0 {
                mutated(rule.failing, &mut random)
            } else {
                rule.failing.into()
            };
            let document = Document::new(String::new(), text.as_str().into(), true);
            let findings = match &trace {
                Some(trace) => {
                    let mut log = trace.outcome().unwrap().verifier.clone().unwrap();
                    if round % 2 == 1 {
                        log.module = mutated(&log.module, &mut random);
                    }
                    Report::read(&log, document, trace.at(trace.end())).findings
                }
                None => {
                    let (line, column) = (random.usize(..8), random.usize(..40));
                    Vec::from_iter(explain_refusal(&document, line, column, rule.messages[0]))
                }
            };
            for (range, _) in findings.iter().flat_map(|finding| &finding.explanation.labels) {
                assert!(text.get(range.clone()).is_some(), "{range:?} in:\n{text}");
                labels += 1;
            }
        }
    }
    assert!(labels > 300, "{labels}");
}

#[test]
fn a_file_that_defines_a_function_twice_is_still_located() {
    let long =
        "define i32 @f(i32 %x) {\n  %a = add i32 %x, 1\n  %b = add i32 %a, 2\n  ret i32 %b\n}\n";
    let text = format!("{long}define i32 @f(i32 %x) {{\n  ret i32 %x\n}}\n");
    let trace = verify(long).unwrap();
    let (document, view) =
        (Document::new(String::new(), text.as_str().into(), true), trace.at(trace.end()));
    let locator = Locator::new(&document, view);
    let line_at = |words| locator.entity_at(text.find(words).unwrap()).map(|id| view.line(id));
    assert_eq!(line_at("%b = add").unwrap(), "%b = add i32 %a, 2");
    assert!(line_at("ret i32 %x").is_some_and(|line| long.contains(&line)));
}

/// The first finding's fix, once `change` has edited what LLVM said about a rule's example.
fn help_after(code: &str, change: impl Fn(&mut VerifierLog)) -> String {
    let failing = rule_named(code).unwrap().failing;
    let trace = verify(failing).unwrap();
    let mut log = trace.outcome().unwrap().verifier.clone().unwrap();
    change(&mut log);
    let document = Document::new(String::new(), failing.into(), true);
    Report::read(&log, document, trace.at(trace.end())).findings.remove(0).explanation.help
}

#[test]
fn a_message_without_a_rule_links_to_its_section() {
    for (code, anchor) in [
        ("atomic-type", "store-instruction"),
        ("intrinsic-constant", "llvm-invariant-start-intrinsic"),
        ("di-node-form", "dibasictype"),
        ("alias-target", "aliases"),
    ] {
        let help = help_after(code, |log| {
            log.module = format!("A new demand\n{}", log.module.split_once('\n').unwrap().1);
        });
        assert!(help.ends_with(&format!("https://llvm.org/docs/LangRef.html#{anchor}")), "{help}");
    }
}

#[test]
fn a_trace_without_signatures_links_to_the_intrinsic() {
    let help = help_after("intrinsic-signature", |log| {
        let mut json = serde_json::to_value(&*log).unwrap();
        json.as_object_mut().unwrap().remove("signatures").unwrap();
        *log = serde_json::from_value(json).unwrap();
    });
    assert!(help.ends_with("#llvm-smax-intrinsic"), "{help}");
}
