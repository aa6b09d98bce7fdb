//! Splits a line of IR into the words that the page colours, hides and lets a reader click.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::data::{Extra, Word};
use crate::ir::Opcode;
use crate::ir::lexer::{Token, TokenKind, tokens};
use crate::ir::machine_words::{Clutter, WordKind};
use crate::ir::name::demangle_embedded;
use crate::text::one_line;
use crate::trace::{Id, Kind, Trace};
use crate::tui::clutter;
use crate::view::machine;
use crate::view::names::readable;
use crate::view::theme::Role;

const KEYWORDS: &str = "define declare attributes global constant alias ifunc type";
const CONSTANTS: &str = "true false null none undef poison zeroinitializer";
const TYPES: &str =
    "ptr void half bfloat float double fp128 x86_fp80 ppc_fp128 token label metadata vscale x";

/// `named` has the entities that the line mentions, by their spelling, and not the metadata that
/// leads to debug info.
pub fn words(trace: &Trace, line: &str, named: &FxHashMap<String, Id>) -> Vec<Word> {
    let all: Vec<Token> = tokens(line).collect();
    let extras = extras(line, &all, named);
    let mut end = 0;
    let word = |token: &Token| {
        let space = &line[std::mem::replace(&mut end, token.end())..token.start];
        let entity = match token.kind {
            TokenKind::Local | TokenKind::Global => named.get(token.text),
            TokenKind::Label => named.get(&format!("%{}", &token.text[..token.text.len() - 1])),
            _ => None,
        };
        let holds = |range: &Range<usize>| range.start <= token.start && token.end() <= range.end;
        let demangled = demangled(trace, token).filter(|name| name != token.text);
        Word {
            text: one_line(&format!("{space}{}", token.text)),
            class: class(token, entity.map(|&id| trace.kind(id))),
            demangled: demangled.map(|name| one_line(&format!("{space}{name}"))),
            value: entity.map(|id| id.0),
            extra: extras.iter().find(|(range, _)| holds(range)).map(|&(_, extra)| extra),
        }
    };
    all.iter().map(word).collect()
}

/// `line` is a line of the machine entity `id`. `number` gives each register a number that no entity has.
pub fn machine_words(
    trace: &Trace,
    id: Id,
    line: &str,
    named: &FxHashMap<String, Id>,
    mut number: impl FnMut(&str) -> u32,
) -> Vec<Word> {
    let words = machine::words(trace, id, line);
    let clutter = words.clutter();
    let mut end = words.all.first().map_or(0, |first| first.start);
    // The indentation must stay where the first word is hidden.
    let mut all = vec![Word {
        text: line[..end].to_owned(),
        class: "",
        demangled: None,
        value: None,
        extra: None,
    }];
    let mut is_leading = true;
    for (word, role) in words.all.iter().zip(machine::roles(&words)) {
        let piece = clutter.iter().find(|(range, _)| word.is_within(range));
        is_leading &= piece.is_some();
        let space = &line[end.min(word.start)..word.start];
        let tail = if is_leading { " " } else { "" };
        end = word.end() + tail.len();
        let demangled = Some(machine::spelling(trace, word)).filter(|name| name != word.text);
        all.push(Word {
            text: one_line(&format!("{space}{}{tail}", word.text)),
            class: match role {
                Role::Opcode => "opcode",
                Role::Modifier => "modifier",
                Role::Type => "type",
                Role::Global => "global",
                Role::Label => "label",
                Role::Constant => "constant",
                Role::String => "string",
                Role::Local => "",
                _ => "dim",
            },
            demangled: demangled.map(|name| one_line(&format!("{space}{name}"))),
            value: match word.kind {
                WordKind::Virtual | WordKind::Physical => Some(number(word.text)),
                WordKind::Block if word.start == 0 => Some(id.0),
                WordKind::Block => named.get(word.text).map(|id| id.0),
                _ => None,
            },
            extra: piece.map(|(_, clutter)| match clutter {
                Clutter::Debug => Extra::Debug,
                Clutter::Detail => Extra::Attachment,
                Clutter::Aside | Clutter::Liveness => Extra::Promise,
            }),
        });
    }
    all
}

/// Attachments come first, since they are clutter too.
fn extras(line: &str, all: &[Token], named: &FxHashMap<String, Id>) -> Vec<(Range<usize>, Extra)> {
    let attachment = |pair: &[Token]| {
        let kinds = (pair[0].kind, pair[1].kind);
        (kinds == (TokenKind::MetadataName, TokenKind::MetadataId)).then(|| {
            let start = line[..pair[0].start].trim_end_matches([' ', ',']).len();
            let is_known = named.contains_key(pair[1].text);
            (start..pair[1].end(), if is_known { Extra::Attachment } else { Extra::Debug })
        })
    };
    let promises = clutter(line).into_iter().map(|range| (range, Extra::Promise));
    all.windows(2).filter_map(attachment).chain(promises).collect()
}

fn class(token: &Token, entity: Option<Kind>) -> &'static str {
    let is_among = |words: &str| words.split(' ').any(|word| word == token.text);
    let is_integer = || token.text.strip_prefix('i').is_some_and(|it| it.parse::<u32>().is_ok());
    match token.kind {
        _ if entity == Some(Kind::Block) => "label",
        TokenKind::Local if entity.is_none() => "type",
        TokenKind::Local | TokenKind::Punctuation | TokenKind::Unknown => "",
        TokenKind::Global | TokenKind::Comdat => "global",
        TokenKind::Int | TokenKind::Float => "constant",
        TokenKind::String => "string",
        TokenKind::Word if is_among(CONSTANTS) => "constant",
        TokenKind::Word if is_among(TYPES) || is_integer() => "type",
        TokenKind::Word if is_among(KEYWORDS) || Opcode::from_keyword(token.text).is_some() => {
            "opcode"
        }
        TokenKind::Word => "modifier",
        _ => "dim",
    }
}

fn demangled(trace: &Trace, token: &Token) -> Option<String> {
    let text = token.text;
    Some(match token.kind {
        TokenKind::Global if let Some(label) = trace.label_in_code(&text[1..]) => {
            format!("@{label}")
        }
        TokenKind::Global | TokenKind::Local | TokenKind::Comdat => {
            format!("{}{}", &text[..1], readable(&text[1..], demangle_embedded))
        }
        TokenKind::Label => readable(&text[..text.len() - 1], demangle_embedded) + ":",
        _ => return None,
    })
}
