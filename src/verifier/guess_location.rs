//! Infers a place for a message that names none, by looking for its words in the document.

use std::ops::Range;

use super::case::{Case, Subject};
use crate::ir::lexer::{Token, TokenKind, tokens};

/// The places that fit the most telling clue: the one that fits fewest.
pub fn suspects(case: &Case) -> Vec<Range<usize>> {
    let all: Vec<Token> =
        tokens(case.text).filter(|token| token.kind != TokenKind::Comment).collect();
    let places = |clue: String| -> Vec<Range<usize>> {
        let wanted: Vec<&str> = tokens(&clue).map(|token| token.text).collect();
        let fits = |run: &&[Token]| run.iter().map(|token| token.text).eq(wanted.iter().copied());
        let runs = all.windows(wanted.len().max(1)).filter(fits);
        runs.map(|run| run[0].start..run[run.len() - 1].end()).collect()
    };
    let found = printed_clues(case).chain(spoken_clues(case.message)).map(places);
    found.filter(|places| !places.is_empty()).min_by_key(Vec::len).unwrap_or_default()
}

/// A node that the file writes in place has a number only in LLVM's print.
pub fn without_number(printed: &str) -> &str {
    let is_node = tokens(printed).next().is_some_and(|token| token.kind == TokenKind::MetadataId);
    printed.split_once(" = ").filter(|_| is_node).map_or(printed, |(_, body)| body)
}

/// Each thing as printed and, since the file may spell a node's fields otherwise, its kind alone.
fn printed_clues(case: &Case) -> impl Iterator<Item = String> {
    let printed = case.subjects.iter().filter_map(|subject| match subject {
        Subject::Other(printed) => Some(without_number(printed)),
        _ => None,
    });
    let telling = printed.filter(|text| text.contains([' ', '!']));
    telling.flat_map(|text| {
        let kind = tokens(text).find(|token| token.text.starts_with("!DI"));
        [text].into_iter().chain(kind.map(|token| token.text)).map(str::to_owned)
    })
}

/// Names such as `llvm.used`, a quoted attribute, and a first word that is a field or a module flag.
fn spoken_clues(message: &str) -> impl Iterator<Item = String> {
    let names = message.split(' ').filter(|word| word.starts_with("llvm."));
    let names = names.flat_map(|name| [format!("@{name} ="), format!("!{name} =")]);
    let quoted = message.strip_prefix(['\'', '"']).and_then(|rest| {
        let name = rest.split(['\'', '"', '(']).next()?;
        Some([name.to_owned(), format!("\"{name}\"")])
    });
    let first = message.split(' ').next().filter(|word| word.chars().all(char::is_alphanumeric));
    let first = first.map(|word| [format!("{word}:"), format!("!\"{word}\"")]);
    names.chain(quoted.into_iter().chain(first).flatten())
}
