//! Puts LLVM's answers in few words. What says nothing is dim.

use crate::protocol::facts::{Evolution, LoopFacts, ValueFacts};
use crate::text::Ink;

const ANY: &str = "full-set";
/// So many equal bits are counted, and not spelled out.
const LONG_RUN: usize = 9;

/// `0×22 ???????000` for ten low bits of which three are known.
pub fn bits(bits: &str) -> (Ink, String) {
    if bits.bytes().all(|bit| bit == b'?') {
        return (Ink::Dim, "none".to_owned());
    }
    let spell = |run: &[u8]| match (char::from(run[0]), run.len()) {
        (bit, length @ LONG_RUN..) => format!(" {bit}×{length} "),
        (bit, length) => bit.to_string().repeat(length),
    };
    let text: String = bits.as_bytes().chunk_by(|a, b| a == b).map(spell).collect();
    (Ink::Number, text.trim().replace("  ", " "))
}

/// Each range that says something, with the analyses that give it.
pub fn ranges(value: &ValueFacts, evolution: Option<&Evolution>) -> Vec<(Ink, String)> {
    // The range of a pointer only repeats its alignment.
    let evolution = evolution.filter(|_| value.range.is_some() || value.lazy_range.is_some());
    let unsigned = evolution.and_then(|it| it.unsigned_range.as_ref());
    let signed = evolution.and_then(|it| it.signed_range.as_ref());
    let answers = [
        (value.range.as_ref(), "ValueTracking"),
        (value.lazy_range.as_ref(), "LVI"),
        (unsigned, if unsigned == signed { "SCEV" } else { "SCEV unsigned" }),
        (signed.filter(|_| unsigned != signed), "SCEV signed"),
    ];
    let mut rows: Vec<(&String, Vec<&str>)> = Vec::new();
    for (range, analysis) in answers {
        let Some(range) = range.filter(|&range| range != ANY) else { continue };
        match rows.iter_mut().find(|(known, _)| *known == range) {
            Some((_, analyses)) => analyses.push(analysis),
            None => rows.push((range, vec![analysis])),
        }
    }
    if rows.is_empty() && answers.iter().any(|(range, _)| range.is_some()) {
        return vec![(Ink::Dim, "any".to_owned())];
    }
    rows.iter().map(|(range, by)| (Ink::Number, format!("{range} by {}", by.join(", ")))).collect()
}

pub fn poison(value: &ValueFacts) -> Option<(Ink, &'static str)> {
    Some(match (value.never_poison?, value.never_undef_or_poison) {
        (_, Some(true)) => (Ink::Good, "never, nor undef"),
        (true, Some(false)) => (Ink::Good, "never, but undef is not ruled out"),
        (true, None) => (Ink::Good, "never"),
        (false, _) => (Ink::Dim, "not ruled out"),
    })
}

/// A loop's header runs once more than its backedge is taken.
pub fn counts(facts: &LoopFacts) -> Vec<(&'static str, Ink, String)> {
    let mut rows = vec![match (facts.trip_count, &facts.backedges) {
        (Some(count), _) => ("trip count", Ink::Number, count.to_string()),
        (None, Some(_)) => ("trip count", Ink::Plain, "one more than its backedges".to_owned()),
        (None, None) => ("trip count", Ink::Dim, "not computable".to_owned()),
    }];
    rows.extend(facts.backedges.iter().map(|count| ("backedges", Ink::Plain, count.clone())));
    let mut said = vec![&facts.backedges];
    for most in [&facts.symbolic_most_backedges, &facts.most_backedges] {
        if let Some(count) = most.as_ref().filter(|_| !said.contains(&most)) {
            let label = if rows.len() == 1 { "backedges" } else { "" };
            // LLVM prints a count as if it had a sign.
            let unsigned = if count.starts_with('-') { ", read as unsigned" } else { "" };
            rows.push((label, Ink::Plain, format!("at most {count}{unsigned}")));
            said.push(most);
        }
    }
    rows
}

/// `is_own_call` says that the line, and not the marked one, is the call whose effect this is.
pub fn alias(answer: &str, is_own_call: bool) -> (Ink, String) {
    let effect = |verbs: &str| match is_own_call {
        true => format!("this call {verbs} the marked one's memory"),
        false => format!("the marked call {verbs} this memory"),
    };
    let (ink, meaning) = match answer.split(' ').next().unwrap_or(answer) {
        "NoAlias" => (Ink::Good, "they never overlap".to_owned()),
        "MayAlias" => (Ink::Warning, "LLVM cannot tell them apart".to_owned()),
        "PartialAlias" => (Ink::Accent, "they overlap".to_owned()),
        "MustAlias" => (Ink::Accent, "they start at one address".to_owned()),
        "NoModRef" => (Ink::Good, effect("is independent of")),
        "Ref" => (Ink::Accent, effect("may only read")),
        "Mod" => (Ink::Warning, effect("may only write")),
        "ModRef" => (Ink::Warning, effect("may read and write")),
        _ => return (Ink::Plain, answer.to_owned()),
    };
    (ink, format!("{answer}: {meaning}"))
}
