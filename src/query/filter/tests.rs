use super::*;
use crate::testing::record;
use crate::trace::{ChangeId, Step, Trace};

fn shape(filter: &Filter) -> String {
    let list = |parts: &[Filter]| parts.iter().map(shape).collect::<Vec<_>>().join(" ");
    match filter {
        Filter::All(parts) => format!("all({})", list(parts)),
        Filter::Any(parts) => format!("any({})", list(parts)),
        Filter::Not(inner) => format!("not({})", shape(inner)),
        Filter::Holds(Condition::Text(text), _) => text.clone(),
        Filter::Holds(condition, _) => format!("{condition:?}"),
    }
}

fn scale() -> Trace {
    record(include_str!("../../../samples/scale.ll"), "default<O2>")
}

#[test]
fn reads_filters() {
    for (text, expected) in [
        ("a b or not c and d", "any(all(a b) all(not(c) d))"),
        ("not(a or b)c", "all(not(any(a b)) c)"),
        ("core::fmt text:'a \"b\"' \"or\"", "all(core::fmt a \"b\" or)"),
        ("op:or line:a.c:3-4", "all(Opcode(Or) Line(Some(\"a.c\"), 3..=4))"),
        (" ", "all()"),
    ] {
        assert_eq!(shape(&Filter::parse(text).unwrap()), expected);
    }
}

#[test]
fn points_at_mistakes() {
    for (text, place, message) in [
        ("op:mul pas:x", "pas", "did you mean `pass`?"),
        ("op:mull", "mull", "did you mean `mul`"),
        ("(a (b)", "(", "never closed"),
        ("a)", ")", "closes nothing"),
        ("a or", "", "expected a condition"),
        ("step:5-2", "5-2", "backwards"),
        ("text:\"a", "\"", "never closed"),
        (&"(".repeat(100_000), "(", "32 deep"),
        (&"not ".repeat(100_000), "not", "32 deep"),
    ] {
        let mistake = Filter::parse(text).unwrap_err();
        assert!(
            text[mistake.span.clone()] == *place && mistake.message.contains(message),
            "{mistake:?}"
        );
    }
}

#[test]
fn any_text_is_refused_in_place_or_obeys_logic() {
    let pieces = [
        "(",
        ")",
        " ",
        " ",
        " or ",
        " not ",
        " and ",
        "\"",
        "'",
        ":",
        "é",
        "\u{3000}",
        "*",
        "-",
        "%",
        "line:",
        "step:",
        "value:",
        "3",
        " op:mul ",
        " pass:loop* ",
        " kind:erase ",
        " adds:phi ",
        " fn:scale ",
    ];
    let (trace, mut random, mut read) = (scale(), fastrand::Rng::with_seed(5), 0);
    let mut vocabulary = Vocabulary::default();
    for _ in 0..2000 {
        let text: String = (0..random.usize(1..8)).flat_map(|_| random.choice(pieces)).collect();
        assert!(text.is_char_boundary(vocabulary.complete(&trace, &text).start));
        match vocabulary.read(&trace, &text) {
            Err(mistake) => assert!(mistake.pointing_into(&text).ends_with('^')),
            Ok(_) if text.trim().is_empty() => {}
            Ok(filter) => {
                read += 1;
                let opposite = Filter::parse(&format!("not ({text})")).unwrap();
                let (mut yes, mut no) = (Matcher::new(&filter), Matcher::new(&opposite));
                for step in (0..5).map(|_| Step(random.usize(1..=trace.rewrites().len()))) {
                    assert_ne!(yes.matches(&trace, step), no.matches(&trace, step), "{text}");
                }
            }
        }
    }
    assert!(read > 200, "{read}");
}

#[test]
fn a_needle_finds_what_printing_every_line_finds() {
    let (trace, mut random) = (scale(), fastrand::Rng::with_seed(7));
    let line = |(index, change): (ChangeId, &crate::trace::Change)| {
        let view = trace.at(index.after());
        (view, change.entity, view.line(change.entity))
    };
    let lines: Vec<_> = trace.changes().with_ids().map(line).collect();
    for _ in 0..100 {
        let source = &lines[random.usize(..lines.len())].2;
        let text: String =
            source.chars().skip(random.usize(..20)).take(random.usize(1..25)).collect();
        let mut needle = Needle::new(&text);
        for (view, id, line) in &lines {
            assert_eq!(needle.is_in(*view, *id), line.contains(&text), "{text:?} in {line:?}");
            assert!(needle.may_ever_be_in(&trace, *id) || !line.contains(&text), "{text:?}");
        }
    }
}
