//! Turns a row of a listing into styled text.

use std::ops::Range;

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::abbreviate::without_clutter;
use super::highlight::Highlights;
use super::wrap::wrap;
use crate::ir::lexer::{Token, TokenKind, tokens};
use crate::ir::machine_words::Clutter;
use crate::ir::name::demangle_embedded;
use crate::text::one_line;
use crate::trace::{Id, Kind, Trace};
use crate::view::listing::{Listing, Mark, Row, Source};
use crate::view::machine;
use crate::view::names::readable;
use crate::view::theme::{Role, Theme};

/// More bytes of one line than this fit no screen, and would slow every frame.
const LONGEST_LINE: usize = 2000;
/// How many screen lines a row may take unless it changed or has the cursor.
const CONTEXT_HEIGHT: usize = 3;

#[derive(Clone, Copy)]
pub struct IrLines<'a> {
    pub trace: &'a Trace,
    pub listing: &'a Listing,
    pub theme: &'a Theme,
    pub with_metadata: bool,
    /// Hide alignments and attributes too, unless an edit touches them.
    pub is_terse: bool,
    pub demangled: bool,
    /// The text of a search, which is marked.
    pub sought: Option<&'a str>,
    pub width: usize,
}

impl IrLines<'_> {
    pub fn lines(self, row: &Row, has_cursor: bool) -> Vec<Line<'static>> {
        self.wrapped(row, has_cursor, true)
    }

    /// The number of `lines`, without the cost of styling them.
    pub fn height(self, row: &Row, has_cursor: bool) -> usize {
        self.wrapped(row, has_cursor, false).len()
    }

    fn wrapped(self, row: &Row, has_cursor: bool, styled: bool) -> Vec<Line<'static>> {
        let mut spans = match row.entity().filter(|&id| self.trace.is_machine(id)) {
            Some(id) => self.machine_spans(row, id, styled),
            None => self.ir_spans(row, styled),
        };
        if let Some(sought) = self.sought.filter(|_| styled) {
            spans = with_matches_marked(&spans, sought);
        }
        let mut lines = wrap(&spans, self.width.saturating_sub(1), 6);
        if !has_cursor && !row.mark.is_change() && lines.len() > CONTEXT_HEIGHT {
            lines.truncate(CONTEXT_HEIGHT);
            lines[CONTEXT_HEIGHT - 1].push_span(self.theme.span(Role::Dim, "…"));
        }
        lines
    }

    fn ir_spans(self, row: &Row, styled: bool) -> Vec<Span<'static>> {
        let is_old = row.mark.is_old();
        let mut text = self.text(row.source, is_old);
        let mut other = row.partner.map(|partner| self.text(partner, !is_old));
        let is_edit = is_edit(row);
        let edits_metadata =
            is_edit && other.as_ref().is_some_and(|other| attachments(other) != attachments(&text));
        let is_sought = |part: &str| self.sought.is_some_and(|sought| part.contains(sought));
        let hides_match = is_sought(&text) && !is_sought(&text.replacen(attachments(&text), "", 1));
        if !self.with_metadata && !edits_metadata && !hides_match {
            for line in [Some(&mut text), other.as_mut()].into_iter().flatten() {
                *line = line.replacen(attachments(line), "", 1);
            }
        }
        let is_group = row.entity().is_some_and(|id| self.trace.kind(id) == Kind::Attributes);
        if let Some(other) = other.as_mut().filter(|_| is_group && !self.with_metadata) {
            (text, *other) =
                (without_shared_strings(&text, other), without_shared_strings(other, &text));
        }
        let is_code = |id| !matches!(self.trace.kind(id), Kind::Attributes | Kind::Metadata);
        if self.is_terse && row.entity().is_some_and(is_code) {
            let short = without_clutter(&text, other.as_deref().filter(|_| is_edit));
            other = other.map(|other| without_clutter(&other, is_edit.then_some(&text)));
            text = short;
        }
        let highlights = styled.then(|| Highlights::of(&text));
        let role =
            |token: &Token| highlights.as_ref().map_or(Role::Text, |it| it.role_at(token.start));
        let own = tokens(&text).map(|token| (token.span(), role(&token), self.spelling(&token)));
        let other = other.as_deref().filter(|_| styled);
        self.painted(
            row,
            &text,
            own.collect(),
            other.map(|it| tokens(it).map(|it| it.text).collect()),
        )
    }

    fn machine_spans(self, row: &Row, id: Id, styled: bool) -> Vec<Span<'static>> {
        let (trace, is_old) = (self.trace, row.mark.is_old());
        let mut text = self.text(row.source, is_old);
        let mut other = row.partner.map(|partner| self.text(partner, !is_old));
        if !self.with_metadata {
            let own = machine::words(trace, id, &text);
            let theirs = other.as_deref().map(|other| machine::words(trace, id, other));
            let most = if self.is_terse { Clutter::Liveness } else { Clutter::Detail };
            let edited = theirs.as_ref().filter(|_| is_edit(row));
            let sought = self.sought.filter(|sought| text.contains(sought));
            let short = machine::spare(&own, most, edited, sought)
                .map(|spare| (own.without(spare), theirs.as_ref().map(|it| it.without(spare))));
            drop((own, theirs));
            (text, other) = short.unwrap_or((text, other));
        }
        let words = machine::words(trace, id, &text);
        let own = words.all.iter().zip(machine::roles(&words)).map(|(word, role)| {
            let spelling =
                if self.demangled { machine::spelling(trace, word) } else { word.text.to_owned() };
            (word.start..word.end(), role, spelling)
        });
        let other =
            other.as_deref().filter(|_| styled).map(|other| machine::words(trace, id, other).all);
        self.painted(
            row,
            &text,
            own.collect(),
            other.map(|it| it.iter().map(|it| it.text).collect()),
        )
    }

    /// Each word comes with its place in `text`, its role and its spelling. Those that `other` lacks stand out.
    fn painted(
        self,
        row: &Row,
        text: &str,
        words: Vec<(Range<usize>, Role, String)>,
        other: Option<Vec<&str>>,
    ) -> Vec<Span<'static>> {
        let own: Vec<&str> = words.iter().map(|(range, ..)| &text[range.clone()]).collect();
        let changed = other.map(|other| changed_words(&own, &other));
        let emphasis = if row.mark.is_old() { Role::RemovedToken } else { Role::AddedToken };
        let is_changed = |index: usize| changed.as_ref().is_some_and(|changed| changed[index]);
        let (mut spans, mut end) = (Vec::new(), 0);
        for (index, (range, role, spelling)) in words.into_iter().enumerate() {
            let joined = index > 0 && is_changed(index - 1) && is_changed(index);
            spans.push(
                self.theme
                    .span(if joined { emphasis } else { Role::Text }, &text[end..range.start]),
            );
            spans.push(self.theme.span(if is_changed(index) { emphasis } else { role }, spelling));
            end = range.end;
        }
        spans
    }

    fn text(self, source: Source, is_old: bool) -> String {
        let mut text = self.listing.text(self.trace, source, is_old);
        if text.len() > LONGEST_LINE {
            text.replace_range(text.floor_char_boundary(LONGEST_LINE).., " …");
        }
        text
    }

    fn spelling(self, token: &Token) -> String {
        let text = token.text;
        match token.kind {
            TokenKind::Global
                if self.demangled
                    && let Some(label) = self.trace.label_in_code(&text[1..]) =>
            {
                format!("@{}", one_line(&label))
            }
            TokenKind::Global | TokenKind::Local | TokenKind::Comdat if self.demangled => {
                format!("{}{}", &text[..1], readable(&text[1..], demangle_embedded))
            }
            TokenKind::Label if self.demangled => {
                readable(&text[..text.len() - 1], demangle_embedded) + ":"
            }
            _ => text.to_owned(),
        }
    }
}

/// A line of a heading may be edited and change its place at once.
fn is_edit(row: &Row) -> bool {
    let is_own = matches!(row.partner, Some(Source::Line(id, _)) if Some(id) == row.entity());
    is_own && matches!(row.mark, Mark::Added | Mark::Removed)
}

/// A line of IR that is in no trace.
pub fn highlighted(line: &str, theme: &Theme) -> Line<'static> {
    let highlights = Highlights::of(line);
    let mut end = 0;
    let span = |token: Token| -> Span {
        let start = std::mem::replace(&mut end, token.end());
        theme.span(highlights.role_at(token.start), &line[start..end])
    };
    tokens(line).map(span).collect()
}

fn with_matches_marked(spans: &[Span<'static>], sought: &str) -> Vec<Span<'static>> {
    let text: String = spans.iter().map(|span| &*span.content).collect();
    let edges = text.match_indices(sought).flat_map(|(at, _)| [at, at + sought.len()]);
    let (mut edges, mut is_inside) = (edges.peekable(), false);
    let (mut marked, mut start) = (Vec::new(), 0);
    for span in spans {
        let end = start + span.content.len();
        while start < end {
            let edge = edges.next_if(|&edge| edge < end);
            let piece = Span::styled(text[start..edge.unwrap_or(end)].to_owned(), span.style);
            start += piece.content.len();
            marked.push(if is_inside { piece.reversed() } else { piece });
            is_inside ^= edge.is_some();
        }
    }
    marked
}

/// The stretch of a line such as `, !dbg !7, !tbaa !9`.
fn attachments(line: &str) -> &str {
    let all: Vec<Token> = tokens(line).collect();
    let mut pairs = all.windows(2).filter(|pair| {
        (pair[0].kind, pair[1].kind) == (TokenKind::MetadataName, TokenKind::MetadataId)
    });
    let Some(first) = pairs.next() else { return "" };
    let start = line[..first[0].start].trim_end_matches([' ', ',']).len();
    &line[start..pairs.next_back().unwrap_or(first)[1].end()]
}

/// An attribute group with `…` for those, such as `"target-cpu"="x86-64"`, that `other` has too.
fn without_shared_strings(group: &str, other: &str) -> String {
    let theirs: Vec<&str> = words(other).collect();
    let is_shared = |word: &str| word.starts_with('"') && theirs.contains(&word);
    let mut kept: Vec<&str> =
        words(group).map(|word| if is_shared(word) { "…" } else { word }).collect();
    kept.dedup_by(|a, b| (*a, *b) == ("…", "…"));
    kept.join(" ")
}

/// Splits at the spaces outside quotes.
fn words(line: &str) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    line.split(move |letter| {
        is_quoted ^= letter == '"';
        letter == ' ' && !is_quoted
    })
}

fn changed_words(own: &[&str], other: &[&str]) -> Vec<bool> {
    let mut changed = vec![true; own.len()];
    for operation in capture_diff_slices(Algorithm::Myers, own, other) {
        if operation.tag() == DiffTag::Equal {
            changed[operation.old_range()].fill(false);
        }
    }
    changed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn leaves_out_only_the_string_attributes_that_did_not_change() {
        let old = r#"attributes #0 = { nounwind "a"="1 2" "b" "c"="3" }"#;
        let new = r#"attributes #1 = { nofree nounwind "a"="1 2" "b" "c"="4" }"#;
        let short = r#"attributes #1 = { nofree nounwind … "c"="4" }"#;
        assert_eq!(without_shared_strings(new, old), short);
    }

    #[test]
    fn finds_attachments_and_nothing_else() {
        assert_eq!(attachments("load i8, ptr %p, !dbg !7, !tbaa !9"), ", !dbg !7, !tbaa !9");
        assert_eq!(attachments("define void @f() #0 !dbg !3 {"), " !dbg !3");
        assert_eq!(attachments("#dbg_value(i8 0, !4, !DIExpression(), !5)"), "");
        assert_eq!(attachments("@s = constant [7 x i8] c\"!dbg !7\""), "");
    }
}
