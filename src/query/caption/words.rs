//! Cuts a line into the words that can come and go: flags, attributes, attachments and types.

use super::spell::name;
use crate::trace::{HOLE, Id, Kind, View};

/// Stands for the callee, or for a function's own name: the arguments follow it.
const CALLEE: &str = "\u{1}";

/// More words than this say nothing to a reader, and would be slow to compare.
const WORD_LIMIT: usize = 200;

pub struct Words<'a> {
    pub own: Vec<&'a str>,
    pub arguments: Vec<Vec<&'a str>>,
}

/// The line of `id` with its attribute groups written out.
pub fn expand(view: View, id: Id) -> String {
    let mut pieces = view.template(id).split(HOLE);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    let mut operands = view.content(id).operands.iter();
    for piece in pieces.take(WORD_LIMIT) {
        match operands.next().map(|&operand| (operand, view.trace.kind(operand))) {
            Some((group, Kind::Attributes)) => {
                text.push_str(view.template(group).trim_matches(['{', '}', ' ']))
            }
            Some((_, kind)) if piece.starts_with('(') && kind != Kind::Metadata => {
                text.push_str(CALLEE)
            }
            Some((operand, _)) => text.push_str(&name(view, operand)),
            None => {}
        }
        text.push_str(piece);
    }
    text
}

impl<'a> Words<'a> {
    pub fn of(line: &'a str) -> Self {
        let mut own = words(line);
        let list = own.iter().position(|word| word.starts_with(CALLEE)).map(|at| own.remove(at));
        let list = list.and_then(|it| it[CALLEE.len()..].strip_prefix('(')?.strip_suffix(')'));
        let arguments = split(list.unwrap_or_default(), &[','])
            .map(|range| words(&list.unwrap_or_default()[range]));
        Words { own, arguments: arguments.collect() }
    }
}

/// A word keeps what belongs to it: `align 4`, `!tbaa !5`, `range(i32 0, 8)`.
fn words(text: &str) -> Vec<&str> {
    let mut ranges = split(text, &[' ', ',', '\n']).take(WORD_LIMIT);
    let mut words = Vec::new();
    while let Some(mut range) = ranges.next() {
        let word = &text[range.clone()];
        let is_attachment = word
            .strip_prefix('!')
            .is_some_and(|rest| rest.starts_with(char::is_alphabetic) && !rest.contains('('));
        if is_attachment || matches!(word, "align" | "section") {
            range.end = ranges.next().map_or(range.end, |next| next.end);
        }
        words.push(&text[range]);
    }
    words
}

/// The pieces between separators that lie outside brackets and quotes.
pub fn split(text: &str, separators: &[char]) -> impl Iterator<Item = std::ops::Range<usize>> {
    let (mut depth, mut is_quoted, mut start) = (0_usize, false, 0);
    let characters = text.char_indices().map(|(at, it)| (at, Some(it))).chain([(text.len(), None)]);
    let pieces = characters.filter_map(move |(at, character)| {
        match character {
            Some('"') => is_quoted = !is_quoted,
            Some(_) if is_quoted => {}
            Some('(' | '[' | '{' | '<') => depth += 1,
            Some(')' | ']' | '}' | '>') => depth = depth.saturating_sub(1),
            Some(other) if depth > 0 || !separators.contains(&other) => {}
            _ => return Some(std::mem::replace(&mut start, at + 1)..at),
        }
        None
    });
    pieces.filter(|range| !range.is_empty())
}
