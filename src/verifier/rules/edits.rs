//! The edits of the text that fixes are made of.

use std::ops::Range;

use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::name::{is_number, spell};
use crate::ir::{Function, Placed, Value};
use crate::verifier::case::{Case, Site};
use crate::verifier::fix::Edit;

pub fn replace(case: &Case, value: &Value, text: impl Into<String>) -> Option<Edit> {
    Some((case.range_of(&value.text)?, text.into()))
}

pub fn insert(at: usize, text: impl Into<String>) -> Option<Edit> {
    Some((at..at, text.into()))
}

pub fn insert_before(placed: &Placed, line: &str) -> Option<Edit> {
    insert(placed.range()?.start, format!("{line}\n  "))
}

/// With its line, if it has that to itself.
pub fn remove(case: &Case, placed: &Placed) -> Option<Edit> {
    let range = placed.range()?;
    let before = case.text[..range.start].trim_end_matches([' ', '\t']);
    let after = case.text[range.end..].trim_start_matches([' ', '\t', '\r']);
    let line = match after.strip_prefix('\n').filter(|_| before.ends_with('\n')) {
        Some(rest) => before.len()..case.text.len() - rest.len(),
        None => range,
    };
    Some((line, String::new()))
}

/// A name like `stem` that the function does not have yet, without its `%`.
pub fn fresh_name(function: &Function, stem: &str) -> String {
    let numbered = (1..=u32::MAX).map(|count| format!("{stem}.{count}"));
    let mut names = [stem.to_owned()].into_iter().chain(numbered);
    let free = names.find(|name| function.def_use().definition(name).is_none());
    spell(&free.unwrap_or_default()).into_owned()
}

/// Takes an instruction out, and gives the line to put elsewhere. Numbers must rise through the
/// text, so a numbered result gets a name.
pub fn lift(case: &Case, site: Site) -> (Vec<Option<Edit>>, String) {
    let mut edits = vec![remove(case, &site)];
    let Some(number) = site.name.as_deref().filter(|name| is_number(name)) else {
        return (edits, site.text.to_string());
    };
    let name = format!("%{}", fresh_name(site.function, &format!("v{number}")));
    let others = site.function.instructions().filter(|(position, _)| *position != site.position);
    for (_, placed) in others {
        let mentions = tokens(&placed.text)
            .filter(|token| token.kind == TokenKind::Local && token.text[1..] == *number);
        edits.extend(mentions.map(|token| {
            let start = placed.range()?.start;
            Some((start + token.start..start + token.end(), name.clone()))
        }));
    }
    let operation = site.text.strip_prefix(&format!("%{number}")).and_then(|it| it.split_once('='));
    (edits, format!("{name} = {}", operation.map_or(site.text.as_str(), |it| it.1.trim_start())))
}

pub fn move_before(case: &Case, site: Site, target: &Placed) -> Vec<Option<Edit>> {
    let (mut edits, line) = lift(case, site);
    edits.push(insert_before(target, &line));
    edits
}

/// From the bracket that opens a phi's first entry to that which closes its last.
pub fn entries_range(case: &Case, phi: &Placed) -> Option<Range<usize>> {
    let first = case.range_of(&phi.operands.first()?.text)?.start;
    let last = case.range_of(&phi.operands.last()?.text)?.end;
    Some(case.text[..first].rfind('[')?..last + case.text[last..].find(']')? + 1)
}

/// Drops a phi's entries for one block.
pub fn remove_entries(case: &Case, phi: &Placed, block: &str) -> Option<Edit> {
    let kept = phi.incoming().filter(|(_, from)| from.local() != Some(block));
    let kept: Vec<_> = kept.map(|(value, from)| format!("[ {value}, {from} ]")).collect();
    Some((entries_range(case, phi)?, kept.join(", ")))
}

/// For an access whose type changes: its alignment was that of the old one.
pub fn drop_alignment(placed: &Placed) -> Option<Edit> {
    let start = placed.range()?.start;
    let Some(at) = placed.text.rfind(", align ") else { return insert(start, "") };
    let end = placed.text[at + 1..].find(',').map_or(placed.text.len(), |next| at + 1 + next);
    Some((start + at..start + end, String::new()))
}
