//! Gives a draft's text short names, and counts its metadata and attribute groups from 0.

use rustc_hash::{FxHashMap, FxHashSet};

use super::checks::ends_in_order;
use crate::ir::lexer::{TokenKind, respelled, tokens};
use crate::trace::{Id, Kind, LOCAL_PREFIX, Moment, Trace};

const LONGEST_NAME: usize = 20;

/// The new names of the locals of one module, whose ids are those of `trace`.
pub struct Names<'a> {
    trace: &'a Trace,
    /// A value has the name that it has at the first of these at which it exists.
    moments: [Moment; 2],
    pub given: FxHashMap<String, String>,
    /// Those of the function that is being read.
    taken: FxHashSet<String>,
}

impl<'a> Names<'a> {
    pub fn new(trace: &'a Trace, moments: [Moment; 2]) -> Self {
        Names { trace, moments, given: FxHashMap::default(), taken: FxHashSet::default() }
    }

    /// A local that is in two functions, as in a pair, has one name in both.
    pub fn apply(&mut self, text: &str) -> String {
        let mut numbers: FxHashMap<String, usize> = FxHashMap::default();
        let (mut nodes, mut groups, mut is_in_header) = (0.., 0.., false);
        respelled(text, |token| {
            let mut number = |next: &mut std::ops::RangeFrom<usize>| {
                *numbers.entry(token.text.to_owned()).or_insert_with(|| next.next().unwrap_or(0))
            };
            match token.kind {
                TokenKind::Word if token.text == "define" => {
                    let function = text[token.start..].split("\n}\n").next().unwrap_or_default();
                    let known = tokens(function).filter_map(|it| self.given.get(&*it.name()));
                    (self.taken, is_in_header) = (known.cloned().collect(), true);
                }
                TokenKind::Punctuation if text[token.start..].starts_with("{\n") => {
                    is_in_header = false
                }
                TokenKind::MetadataId => return Some(format!("!{}", number(&mut nodes))),
                TokenKind::AttributeGroup => return Some(format!("#{}", number(&mut groups))),
                TokenKind::Local => {
                    return Some(format!("%{}", self.of(&token.name(), is_in_header)?));
                }
                TokenKind::Label => return Some(format!("{}:", self.of(&token.name(), false)?)),
                _ => {}
            }
            None
        })
    }

    /// The trace's name where that is short and plain, and else the first free one of its kind.
    fn of(&mut self, old: &str, is_parameter: bool) -> Option<String> {
        if let Some(known) = self.given.get(old) {
            return Some(known.clone());
        }
        let (own, rest) =
            old.strip_prefix(LOCAL_PREFIX)?.split_once('.').unwrap_or((&old[1..], ""));
        let id = own.parse().ok().filter(|&id| id < self.trace.entity_count()).map(Id)?;
        let [first, last] = self.moments.map(|moment| self.trace.at(moment));
        let name = if first.parent(id).is_some() { first.name(id) } else { last.name(id) };
        let is_plain = name.len() <= LONGEST_NAME
            && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && name.chars().all(|it| it.is_ascii_alphanumeric() || "._".contains(it))
            && !ends_in_order(name);
        let stem = if self.trace.kind(id) == Kind::Block { "bb" } else { "t" };
        let letters = ('a'..='h').map(String::from).filter(|_| is_parameter);
        let mut choices = (is_plain && rest.is_empty())
            .then(|| name.to_owned())
            .into_iter()
            .chain(letters)
            .chain((0..).map(|number| format!("{stem}{number}")));
        let new = choices.find(|choice| self.taken.insert(choice.clone()))?;
        self.given.insert(old.to_owned(), new.clone());
        Some(new)
    }
}
