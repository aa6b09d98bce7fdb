//! Short forms of machine instructions, and lists of them.

use crate::ir::machine::{Line, Operand};
use crate::ir::name::demangle_embedded;
use crate::query::caption::spell::{joined, name};
use crate::trace::{Id, Kind, View};

const MOST_OPERANDS: usize = 10;

/// `%3 = ADD32rr %1, %2`, without flags, classes and implicit operands; or `bb.2`.
pub fn statement(view: View, id: Id) -> String {
    match view.trace.kind(id) {
        Kind::Function => format!("the machine code of {}", name(view, id)),
        Kind::Block => view.name(id).to_owned(),
        _ => brief(&view.line(id)),
    }
}

fn brief(text: &str) -> String {
    let line = Line::parse(text);
    let is_clobber_list = |it: &Operand| it.bare.starts_with("<regmask");
    let words = |operands: &[Operand]| {
        let shown = operands.iter().filter(|it| !it.is_implicit && !is_clobber_list(it));
        let mut words: Vec<_> = shown.map(|it| demangle_embedded(it.bare).into_owned()).collect();
        if words.len() > MOST_OPERANDS {
            words.splice(MOST_OPERANDS - 2.., ["…".to_owned()]);
        }
        words.join(", ")
    };
    let (results, inputs) = line.operands.split_at(line.results);
    let equals = if results.is_empty() { "" } else { " = " };
    format!("{}{equals}{} {}", words(results), line.opcode, words(inputs)).trim_end().to_owned()
}

/// Both sides of an edit in place. Where their short forms are the same, the words that differ.
pub fn edited(before: View, after: View, id: Id) -> String {
    let [old, new] = [before, after].map(|view| view.line(id));
    let (old_brief, new_brief) = (brief(&old), brief(&new));
    if old_brief != new_brief {
        return format!("{old_brief} -> {new_brief}");
    }
    let only_in = |own: &str, other: &str| {
        let mut others: Vec<&str> = words(other).collect();
        let is_new = |word: &&str| {
            others.iter().position(|it| it == word).map(|at| others.remove(at)).is_none()
        };
        words(own).filter(is_new).take(MOST_OPERANDS).collect::<Vec<_>>().join(" ")
    };
    match (only_in(&old, &new), only_in(&new, &old)) {
        (gone, come) if come.is_empty() => format!("{new_brief} loses `{gone}`"),
        (gone, come) if gone.is_empty() => format!("{new_brief} gains `{come}`"),
        (gone, come) => format!("{new_brief} has `{come}` for `{gone}`"),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ',']).filter(|word| !word.is_empty()).take(20 * MOST_OPERANDS)
}

/// The first few statements, and a count of the rest.
pub fn several(view: View, ids: &[Id]) -> String {
    let shown: Vec<String> = ids.iter().take(3).map(|&id| statement(view, id)).collect();
    match ids.len() {
        ..=3 => shown.join(" | "),
        count => format!("{} and {} more", shown[..2].join(" | "), count - 2),
    }
}

/// `a, b, c and 2 more`.
pub fn few(mut words: Vec<String>) -> String {
    if words.len() > 4 {
        let more = words.drain(3..).count();
        words.push(format!("{more} more"));
    }
    joined(&words)
}
