//! Takes out of a line of IR what an audience need not read.

use std::ops::Range;

use crate::ir::lexer::{Token, TokenKind, tokens};

/// Attributes that make promises. Those that carry a type or change the call, such as `byval`, stay.
const ATTRIBUTES: &[&str] = &[
    "captures",
    "dead_on_return",
    "dead_on_unwind",
    "dereferenceable",
    "dereferenceable_or_null",
    "dso_local",
    "immarg",
    "initializes",
    "local_unnamed_addr",
    "noalias",
    "nocapture",
    "nofpclass",
    "nofree",
    "nonnull",
    "noundef",
    "range",
    "readnone",
    "readonly",
    "returned",
    "signext",
    "unnamed_addr",
    "writable",
    "writeonly",
    "zeroext",
];

/// `line` without alignments, attributes, attachments and the types in an intrinsic's name.
/// Where `edited` is the same line on the other side of an edit, those that differ stay.
pub fn without_clutter(line: &str, edited: Option<&str>) -> String {
    let Some(other) = edited else { return without(line, |_| true) };
    let times = |piece: &str, text: &str| {
        clutter(text).into_iter().filter(|range| text[range.clone()] == *piece).count()
    };
    let is_shared = |piece: &str| times(piece, line) == times(piece, other);
    let short = without(line, is_shared);
    // An attribute that only moved to another argument is the whole edit.
    if short == without(other, is_shared) && line != other { line.to_owned() } else { short }
}

fn without(line: &str, is_hidden: impl Fn(&str) -> bool) -> String {
    let mut short = line.to_owned();
    for range in clutter(line).into_iter().rev().filter(|range| is_hidden(&line[range.clone()])) {
        short.replace_range(range, "");
    }
    short
}

/// Each piece in order, with the space or comma before it.
pub fn clutter(line: &str) -> Vec<Range<usize>> {
    let all: Vec<Token> = tokens(line).collect();
    let (mut pieces, mut index) = (Vec::new(), 1);
    while let Some(token) = all.get(index) {
        let next = all.get(index + 1);
        let length = match (token.kind, next.map(|next| next.kind)) {
            (TokenKind::AttributeGroup, _) => 1,
            (TokenKind::MetadataName, Some(TokenKind::MetadataId)) => 2,
            (TokenKind::Word, Some(TokenKind::Int)) if token.text == "align" => 2,
            (TokenKind::Word, _) if ATTRIBUTES.contains(&token.text) => {
                1 + argument_length(&all[index + 1..])
            }
            _ => 0,
        };
        if length == 0 {
            pieces.extend(overload_suffix(token));
        } else {
            let before = &all[index - 1];
            let start = if before.text == "," { before.start } else { before.end() };
            pieces.push(start..all[index + length - 1].end());
        }
        index += length.max(1);
    }
    pieces
}

/// How many tokens the parentheses at the start of `rest` take.
fn argument_length(rest: &[Token]) -> usize {
    let mut depth = 0;
    let end = rest.iter().position(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth <= 0
    });
    end.filter(|&end| end > 0).map_or(0, |end| end + 1)
}

/// The `.p0.i64` of `@llvm.memset.p0.i64`.
fn overload_suffix(token: &Token) -> Option<Range<usize>> {
    let is_type = |part: &&str| {
        let size = ["nxv", "v", "p", "i", "f"].iter().find_map(|kind| part.strip_prefix(kind));
        size.is_some_and(|size| size.starts_with(|letter: char| letter.is_ascii_digit()))
    };
    let (_, parts) = token.text.strip_prefix("@llvm.")?.split_once('.')?;
    let length: usize = parts.rsplit('.').take_while(is_type).map(|part| part.len() + 1).sum();
    (length > 0).then(|| token.end() - length..token.end())
}
