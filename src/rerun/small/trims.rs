//! Takes flags, attributes and attachments from a draft's lines.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::cuts::{Cut, Key, key};
use super::draft::{Draft, parameter_name};
use crate::ir::declaration::group_length;
use crate::ir::lexer::{Token, TokenKind, tokens};

const OPTIONAL: &str = "nsw nuw nusw inbounds exact disjoint nneg samesign volatile tail fast \
    reassoc nnan ninf nsz arcp contract afn \
    private internal linkonce_odr weak_odr weak linkonce available_externally dso_local hidden \
    protected unnamed_addr local_unnamed_addr \
    noundef nonnull noalias nocapture captures readonly readnone writeonly writable nofree returned \
    signext zeroext inreg sret byval dereferenceable dereferenceable_or_null range nofpclass \
    initializes dead_on_unwind dead_on_return allocptr allocalign immarg";
/// A call and its callee must agree on these.
const CONVENTIONS: [&str; 4] = ["fastcc", "coldcc", "preserve_mostcc", "tailcc"];

impl Draft {
    /// Each word is tried in all lines at once if `is_everywhere`, and else line by line.
    pub fn trimming_cuts(&self, is_everywhere: bool) -> Vec<Cut> {
        let (whole, mut cuts, mut seen) = (self.text(), Vec::new(), FxHashSet::default());
        self.clone().edit_texts(|site, text| {
            let is_printed = !text.starts_with(['@', '!', 'a', 'd']) || whole.contains(text);
            for (_, word) in optional_words(text).into_iter().filter(|_| is_printed) {
                if is_everywhere || !CONVENTIONS.contains(&word) {
                    let cut = Cut::Trim(Some(site).filter(|_| !is_everywhere), key(word));
                    cuts.extend(seen.insert(cut).then_some(cut));
                }
            }
            None
        });
        cuts
    }

    fn edit_texts(&mut self, mut edit: impl FnMut(Key, &str) -> Option<String>) {
        let is_metadata = |text: &str| text.starts_with('!');
        for item in self.items.iter_mut().filter(|item| !is_metadata(&item.text)) {
            if let Some(text) = edit(key(&item.name), &item.text) {
                item.text = text.into();
            }
        }
        for body in &mut self.bodies {
            let ends = [(key((body.id, 0)), &mut body.start), (key((body.id, 1)), &mut body.end)];
            let parameters = body.parameters.iter_mut().map(|it| (key(parameter_name(it)), it));
            for (site, text) in ends.into_iter().chain(parameters) {
                if let Some(edited) = edit(site, text) {
                    *text = edited;
                }
            }
            for line in body.blocks.iter_mut().flat_map(|block| &mut block.lines) {
                if let Some(text) = edit(key(line.id), &line.instruction.text) {
                    line.set(text);
                }
            }
        }
    }
}

pub fn apply(draft: &mut Draft, cuts: &FxHashSet<Cut>) {
    let mut emptied = Vec::new();
    draft.edit_texts(|site, text| {
        let is_cut =
            |word| [Some(site), None].iter().any(|&at| cuts.contains(&Cut::Trim(at, key(word))));
        let trimmed = without(text, is_cut)?;
        let group = trimmed.strip_prefix("attributes ").and_then(|it| it.strip_suffix(" = { }"));
        emptied.extend(group.map(str::to_owned));
        Some(trimmed)
    });
    // LLVM refuses an empty group.
    draft.edit_texts(|_, text| without(text, |word| emptied.iter().any(|group| group == word)));
}

fn without<'a>(text: &'a str, is_cut: impl Fn(&'a str) -> bool) -> Option<String> {
    let mut out: Option<String> = None;
    for (range, _) in optional_words(text).into_iter().rev().filter(|(_, word)| is_cut(word)) {
        out.get_or_insert_with(|| text.to_owned()).replace_range(range, "");
    }
    out
}

/// What may go from a line: the bytes to remove, with the space or the comma before, and the words.
fn optional_words(text: &str) -> Vec<(Range<usize>, &str)> {
    let all: Vec<Token> = tokens(text).collect();
    let is_group = text.starts_with("attributes ");
    let is = |at: usize, word: &str| all.get(at).is_some_and(|token| token.text == word);
    let (mut found, mut at) = (Vec::new(), if is_group { 4 } else { 0 });
    while let Some(token) = all.get(at) {
        let is_listed = at > 0 && is(at - 1, ",");
        let is_optional =
            |word| OPTIONAL.split_whitespace().chain(CONVENTIONS).any(|it| it == word);
        let length = match token.kind {
            TokenKind::AttributeGroup => 1,
            TokenKind::MetadataName => 2,
            TokenKind::Word if token.text == "personality" => 3,
            TokenKind::Word if token.text == "section" => 2,
            // That of a load or a store is always written.
            TokenKind::Word if token.text == "align" && !is_listed => 2,
            TokenKind::Word | TokenKind::String if is_group && is(at + 1, "=") => 3,
            TokenKind::String if is_group => 1,
            TokenKind::Word if is_group || is_optional(token.text) => {
                1 + if is(at + 1, "(") { group_length(&all[at + 1..]) } else { 0 }
            }
            _ => 0,
        };
        if let Some(last) = all.get((at + length).wrapping_sub(1)).filter(|_| length > 0) {
            let takes_comma =
                is_listed && (token.kind == TokenKind::MetadataName || is(at, "section"));
            let before = at.checked_sub(1 + usize::from(takes_comma));
            let start = before.map_or(0, |before| all[before].end());
            // Attachments of one kind go together.
            let end = if token.kind == TokenKind::MetadataName { token.end() } else { last.end() };
            found.push((start..last.end(), &text[token.start..end]));
        }
        at += length.max(1);
    }
    found
}
