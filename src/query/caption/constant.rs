//! Short forms of constants and types. What is too long to write is counted, never cut off.

use super::spell::{escaped, readable};
use super::words::split;
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::name::{fitted, unquote};

/// The most lanes or fields that are written out.
const MEMBER_LIMIT: usize = 16;
/// A type's name loses its qualifiers until it is this short.
const TYPE_ROOM: usize = 40;
const STRING_LIMIT: usize = 64;

pub fn constant(text: &str) -> String {
    if text.starts_with("c\"") && text.len() > STRING_LIMIT {
        return format!("a string of {} bytes", unquote(&text[1..]).len());
    }
    gep(text).or_else(|| cast(text)).or_else(|| members(text, true)).unwrap_or_else(|| names(text))
}

pub fn type_name(text: &str) -> String {
    members(text, false).unwrap_or_else(|| names(text))
}

/// `<1, 2>` for `<i32 1, i32 2>`.
fn members(text: &str, is_value: bool) -> Option<String> {
    let brackets = [("<{ ", " }>"), ("{ ", " }"), ("<", ">"), ("[", "]")];
    let (open, close, inside) = brackets.into_iter().find_map(|(open, close)| {
        Some((open, close, text.strip_prefix(open)?.strip_suffix(close)?))
    })?;
    let mut members = split(inside, &[',']).map(|range| inside[range].trim());
    let member = |member: &str| match member.split_once(' ') {
        Some((_, lane)) if is_value && open == "<" => names(lane),
        _ => names(member),
    };
    let shown: Vec<String> = members.by_ref().take(MEMBER_LIMIT).map(member).collect();
    Some(match members.count() {
        0 => format!("{open}{}{close}", shown.join(", ")),
        more => format!("{open}{} and {more} more{close}", shown.join(", ")),
    })
}

/// `text` with its symbols demangled, and the names of its types shortened.
fn names(text: &str) -> String {
    let (mut out, mut done) = (String::new(), 0);
    for token in tokens(text) {
        let name = || &token.text[1..];
        let short = match token.kind {
            TokenKind::Global => format!("@{}", readable(name())),
            TokenKind::Local if name().len() > TYPE_ROOM => {
                format!("%\"{}\"", escaped(&fitted(&unquote(name()), TYPE_ROOM)))
            }
            _ => continue,
        };
        let start = token.text.as_ptr().addr() - text.as_ptr().addr();
        out.extend([&text[done..start], &short]);
        done = start + token.text.len();
    }
    out + &text[done..]
}

/// `(gep i8, @g, 4)` for a constant GEP of a global.
fn gep(text: &str) -> Option<String> {
    let (_, inside) = text.strip_prefix("getelementptr")?.strip_suffix(')')?.split_once(" (")?;
    let (ty, operands) = inside.rsplit_once(", ptr ")?;
    let (base, indices) = operands.split_once('@')?.1.split_once(", ")?;
    if ty.contains('(') || base.contains('"') || indices.contains(['(', ')', '<']) {
        return None;
    }
    let indices: Vec<_> = indices.split(", ").filter_map(|it| it.rsplit(' ').next()).collect();
    Some(format!("(gep {}, @{}, {})", type_name(ty), readable(base), indices.join(", ")))
}

/// `(addrspacecast @g)`.
fn cast(text: &str) -> Option<String> {
    let (_, rest) = text.strip_prefix("addrspacecast (")?.split_once(" @")?;
    let (global, _) = rest.split_once(" to ")?;
    (!global.contains(['"', ','])).then(|| format!("(addrspacecast @{})", readable(global)))
}
