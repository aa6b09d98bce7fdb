//! Compares the end of a trace with what the compiler itself has made of the module.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::same_up_to_numbering;
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::name::matches_function;
use crate::ir::same_module::{Likeness, compare};
use crate::passes::BACK_END_START;
use crate::trace::{Numbering, PrintOptions, Trace};

/// The module as it leaves what the compiler was stopped at: a pipeline, or else a back end.
pub struct Replayed {
    print: String,
    /// The names given to `--function`. The trace then has no other function's body.
    wanted: Vec<String>,
}

impl Replayed {
    pub fn of(trace: &Trace) -> Replayed {
        let back_end = trace.runs().iter().find(|run| trace.text(run.pass) == BACK_END_START);
        let back_end = back_end.filter(|_| !trace.last_section().is_back_end());
        let view = trace.at(back_end.map_or(trace.end(), |run| run.before));
        let print = view.print(PrintOptions { numbering: Numbering::Fresh, only: None });
        Replayed { print, wanted: trace.header().functions.clone() }
    }

    /// `own` is LLVM's print at the end of the recording, which may order BPF relocations otherwise.
    pub fn difference(&self, real: &str, own: Option<&str>) -> Option<String> {
        let is_alike = |own: &&str| !matches!(compare(real, own), Likeness::Different { .. });
        let real = own.filter(is_alike).unwrap_or(real);
        same_up_to_numbering(&self.kept_part(real), &self.kept_part(&self.print)).err()
    }

    /// The recorded functions of a print, and the numbered things that they may refer to.
    fn kept_part<'a>(&self, print: &'a str) -> Cow<'a, str> {
        if self.wanted.is_empty() {
            return print.into();
        }
        // A pass may have renamed a function since it was chosen.
        let recorded: FxHashSet<&str> = self.print.lines().filter_map(defined_name).collect();
        let is_kept = |name: &str| {
            recorded.contains(name) || self.wanted.iter().any(|it| matches_function(it, &name[1..]))
        };
        let mut is_inside = false;
        let lines = print.split_inclusive('\n').filter(|line| {
            let is_part = is_inside || defined_name(line).is_some_and(is_kept);
            is_inside = is_part && *line != "}\n";
            let is_numbered = matches!(line.as_bytes(), [b'%', ..] | [b'!', b'0'..=b'9', ..]);
            is_part || is_numbered || line.starts_with("attributes ")
        });
        Cow::Owned(lines.collect())
    }
}

/// A trace prints a function whose body it lacks with no brace.
fn defined_name(line: &str) -> Option<&str> {
    let header = line.strip_prefix("define ")?.trim_end().strip_suffix('{')?;
    Some(tokens(header).find(|token| token.kind == TokenKind::Global)?.text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_chosen_functions_are_compared() {
        let function =
            |name: &str, result: u32| format!("define i8 @{name}() {{\n  ret i8 {result}\n}}\n");
        let print = format!("define i8 @g()\n{}", function("f", 1));
        let replayed = Replayed { print, wanted: vec!["f".into(), "h".into()] };
        let differs = |parts: &[String]| replayed.difference(&parts.concat(), None).is_some();
        assert!(!differs(&[function("g", 2), function("f", 1)]));
        assert!(differs(&[function("g", 1), function("f", 2)]));
        assert!(differs(&[function("f", 1), function("h", 1)]));
        assert!(differs(&[function("g", 1)]));
    }
}
