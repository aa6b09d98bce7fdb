//! Compares a machine function of the trace with LLVM's own print of it.

use rustc_hash::FxHashMap;

use crate::ir::machine::{Reference, references};
use crate::text::plain_lines;

/// Comments and line breaks do not count. Metadata and unnamed values must pair off one to one.
pub fn same_machine_code(expected: &str, replayed: &str) -> Result<(), String> {
    let [expected, replayed] = [&plain_lines(expected), replayed].map(canonical);
    let same = expected.iter().zip(&replayed).take_while(|(one, other)| one == other).count();
    let line = |lines: &[String]| lines.get(same).map_or("(nothing)".to_owned(), Clone::clone);
    match same == expected.len() && same == replayed.len() {
        true => Ok(()),
        false => {
            Err(format!("LLVM has `{}`, the trace has `{}`", line(&expected), line(&replayed)))
        }
    }
}

fn canonical(print: &str) -> Vec<String> {
    let (mut lines, mut numbers) = (Vec::<String>::new(), FxHashMap::<String, usize>::default());
    for line in print.lines().map(without_comment).filter(|line| !line.is_empty()) {
        let mut spans: Vec<_> = references(&line)
            .filter(|(_, reference)| !matches!(reference, Reference::Block(_)))
            .map(|(span, _)| span)
            .collect();
        // A location that only machine code has is printed in place.
        if let Some(start) = line.find("debug-location !DILocation(").map(|at| at + 15) {
            let end = line[start..].find(" :: ").map_or(line.len(), |at| start + at);
            let end = start + line[start..end].trim_end_matches([' ', '{']).len();
            spans.retain(|span| !(start..end).contains(&span.start));
            spans.insert(spans.partition_point(|span| span.start < start), start..end);
        }
        let (mut plain, mut copied) = (String::new(), 0);
        for span in spans {
            let next = numbers.len();
            let number = *numbers.entry(line[span.clone()].to_owned()).or_insert(next);
            plain.extend([&line[copied..span.start], "#", &number.to_string()]);
            copied = span.end;
        }
        plain.push_str(&line[copied..]);
        match lines.last_mut().filter(|_| plain == "}") {
            Some(last) => last.push_str(" }"),
            None => lines.push(plain),
        }
    }
    lines
}

/// The brace that opens a bundle follows the comment.
fn without_comment(line: &str) -> String {
    let mut is_quoted = false;
    let start = line.find(|it| {
        is_quoted ^= it == '"';
        it == ';' && !is_quoted
    });
    let brace = if start.is_some() && line.ends_with(" {") { " {" } else { "" };
    line[..start.unwrap_or(line.len())].trim().to_owned() + brace
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_comments_may_differ_but_nothing_else() {
        let real = "bb.0:\n; predecessors: %bb.1\n  A %bb.1, debug-location !7; a.c:3 {\n    \
            B %ir.3, debug-location !DILocation(line: 0, scope: !4) :: (x !7)\n  }\n";
        let own =
            "bb.0:\n  A %bb.1, debug-location !1 {\n B %ir.9, debug-location !2 :: (x !1) }\n";
        assert_eq!(same_machine_code(real, own), Ok(()));
        for (from, to) in [("%bb.1", "%bb.2"), ("(x !1)", "(x !2)"), (" {", ""), ("B", "killed B")]
        {
            assert!(same_machine_code(real, &own.replace(from, to)).is_err(), "{to}");
        }
        assert!(same_machine_code(real, &format!("{own}  C\n")).is_err());
    }
}
