//! Turns what an argument from the shape of the code relied on into needs.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::example::Example;
use super::facts::{Word, mentions};
use super::origin::{Draft, words_of};
use super::trial::Loss;
use super::{Inquiry, Kind};
use crate::ir::{Header, Opcode};
use crate::judge::step::{Barrier, Reliance};
use crate::query::caption::{name, statement};
use crate::trace::{self, Id, View};

/// A load may pass any number of writes. Only so many are named.
const MOST_RELIANCES: usize = 24;
const LONGEST_PATH: usize = 6;

impl Inquiry<'_> {
    pub(super) fn grounds(&mut self, reliances: &[Reliance]) {
        let mut distinct = Vec::new();
        for &reliance in reliances {
            if distinct.len() < MOST_RELIANCES && !distinct.contains(&reliance) {
                distinct.push(reliance);
            }
        }
        // One run shows what the loss of all tags does, so only the first of a kind gets one.
        let mut tried = Vec::new();
        for reliance in distinct {
            match reliance {
                Reliance::Apart { write, load, by } => {
                    self.apart(write, load, by, !tried.contains(&by));
                    tried.push(by);
                }
                Reliance::Source { access, load } => self.source(access, load),
                Reliance::Unset { holder, from } => self.unset(holder, from),
                Reliance::Idle(call) => self.idle(call),
                Reliance::Doomed(line) => {
                    let says = "to get here is undefined behaviour, so no run does".to_owned();
                    let draft =
                        Draft::new(Kind::Unreachable, self.view.opcode(line).keyword(), line, says);
                    self.note(
                        draft,
                        Example::told(
                            "an input that takes the branch to it would now go another way",
                        ),
                    );
                }
            }
        }
    }

    fn apart(&mut self, write: Id, load: Id, by: Barrier, may_run: bool) {
        let view = self.view;
        let (written, read) = (statement(view, write), statement(view, load));
        let (fact, on, why) = match by {
            Barrier::Types => ("!tbaa".to_owned(), write, "their types do not alias"),
            Barrier::Scopes => ("!noalias".to_owned(), write, "their scopes set them apart"),
            Barrier::Noalias(argument) => {
                ("noalias".to_owned(), argument, "only one goes through this argument")
            }
            Barrier::Effects => (
                attribute(view, write, "memory").unwrap_or_default(),
                write,
                "the call may not write there",
            ),
            Barrier::Readonly => {
                ("readonly".to_owned(), write, "the call only reads through that argument")
            }
            Barrier::Constant(global) => {
                ("constant".to_owned(), global, "that memory never changes")
            }
            Barrier::Invariant => ("!invariant.load".to_owned(), load, "that memory never changes"),
        };
        let word = Word::new(Kind::Alias, &fact);
        let says = format!("`{written}` leaves alone what `{read}` reads, since {why}");
        let on = if by == Barrier::Scopes && !mentions(view.template(write), "!noalias") {
            load
        } else {
            on
        };
        let losses = match by {
            _ if !may_run => Vec::new(),
            Barrier::Types | Barrier::Scopes | Barrier::Invariant => {
                vec![Loss::Everywhere(word.key())]
            }
            Barrier::Noalias(argument) => vec![Loss::Word(argument, word.clone())],
            _ => Vec::new(),
        };
        let example = self.run_without(&losses).unwrap_or_else(|| {
            Example::told(format!(
                "if `{written}` wrote there, `{}` would miss the new value",
                name(view, load)
            ))
        });
        let holder = view.callee(on).filter(|_| !mentions(&words_of(view, on), &word.key()));
        self.note(
            Draft { holder, ..Draft::new(Kind::Alias, &fact, on, says).with_key(&word.key()) },
            example,
        );
    }

    fn source(&mut self, access: Id, load: Id) {
        let (view, keyword) = (self.view, self.view.opcode(access).keyword());
        let says = format!(
            "`{}` reads the same memory, and nothing writes it in between",
            name(view, load)
        );
        let example = Example::told("any other write to that address in between would be missed");
        self.note(Draft::new(Kind::Access, keyword, access, says), example);
    }

    fn unset(&mut self, holder: Id, from: Option<Id>) {
        let view = self.view;
        let path = match from {
            Some(from) => vec![from],
            None => unwritten_path(view, holder).unwrap_or_default(),
        };
        let mut blocks = Vec::from_iter(path.iter().map(|&block| name(view, block)));
        if blocks.len() > LONGEST_PATH {
            blocks.splice(1..blocks.len() + 2 - LONGEST_PATH, ["…".to_owned()]);
        }
        let way = match (from, blocks.join(" → ")) {
            (Some(_), block) => format!("on the edge from `{block}`"),
            (None, blocks) if blocks.is_empty() => "on some path".to_owned(),
            (None, blocks) => format!("on the path `{blocks}`"),
        };
        let own = name(view, holder);
        let says = format!("`{own}` is uninitialized {way}, so any value will do there");
        let filled = [false, true].into_iter().find_map(|is_set| {
            let mut example = self.run_without(&[Loss::Unset(holder, is_set)])?;
            example.text =
                format!("if `{own}` began as {}, then {}", u8::from(is_set), example.text);
            Some(example)
        });
        let example = filled.unwrap_or_else(|| {
            Example::told(format!("a value that `{own}` had {way} would be lost"))
        });
        self.note(Draft::new(Kind::Uninitialized, "undef", holder, says), example);
    }

    fn idle(&mut self, call: Id) {
        let view = self.view;
        for (key, does, otherwise) in [
            ("memory", "writes no memory", "what it wrote would be lost"),
            ("willreturn", "always returns", "a call that never returns would be skipped"),
            ("nounwind", "throws nothing", "its exception would be lost"),
        ] {
            let Some(fact) = attribute(view, call, key) else { continue };
            let holder = view.callee(call).filter(|_| !mentions(&words_of(view, call), key));
            let draft =
                Draft::new(Kind::Attribute, &fact, call, format!("the call {does}, so it may go"));
            self.note(Draft { holder, ..draft.with_key(key) }, Example::told(otherwise));
        }
    }

    pub(super) fn unreached(&mut self, line: Id) {
        let Some(block) = self.view.parent(line) else { return };
        let says =
            format!("no path leads to `{}`, so any value will do there", name(self.view, block));
        let example = Example::told("a run that got there could see the other answer");
        self.note(Draft::new(Kind::Unreachable, "unreachable", line, says), example);
    }
}

/// As a call or its callee has it.
fn attribute(view: View, call: Id, key: &str) -> Option<String> {
    let operands = [Some(call), view.callee(call)]
        .into_iter()
        .flatten()
        .flat_map(|id| view.content(id).operands);
    let mut groups = operands.filter(|&&id| view.trace.kind(id) == trace::Kind::Attributes);
    groups.find_map(|&id| {
        let list = view.template(id).trim_matches(['{', '}', ' ']);
        Some(
            Header::parse(format!("declare void @f() {list}"))
                .attributes
                .find(key)?
                .text
                .to_string(),
        )
    })
}

/// The blocks of a shortest way from an alloca to a load of it that passes no store to it.
fn unwritten_path(view: View, alloca: Id) -> Option<Vec<Id>> {
    let start = view.parent(alloca)?;
    let (mut pending, mut before) =
        (VecDeque::from([start]), FxHashMap::from_iter([(start, None)]));
    while let Some(block) = pending.pop_front() {
        let is_access = |&id: &Id| {
            matches!(view.opcode(id), Opcode::Load | Opcode::Store)
                && view.content(id).operands.contains(&alloca)
        };
        match view.children(block).find(is_access).map(|id| view.opcode(id)) {
            Some(Opcode::Load) => {
                let mut path = Vec::from_iter(std::iter::successors(Some(block), |it| before[it]));
                path.reverse();
                return Some(path);
            }
            Some(_) => continue,
            None => {}
        }
        let labels =
            view.children(block).last().map_or(&[][..], |last| view.content(last).operands);
        for &next in labels.iter().filter(|&&id| view.trace.kind(id) == trace::Kind::Block) {
            before.entry(next).or_insert_with(|| {
                pending.push_back(next);
                Some(block)
            });
        }
    }
    None
}
