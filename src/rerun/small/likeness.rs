//! Recognizes a rewrite in a module that has lost all that the rewrite does not need.

use std::collections::BTreeSet;
use std::mem::{Discriminant, discriminant};

use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Instruction, Opcode};
use crate::query::caption::caption;
use crate::trace::{ChangeKind, Id, Kind, Rewrite, Status, Trace, View};

#[derive(Clone)]
pub struct Likeness {
    pass: String,
    outline: Outline,
    /// The flags, attributes and constants that an edit in place adds.
    gained: BTreeSet<String>,
    /// What the input calls the value or the block that the rewrite is about.
    pub subject: Option<String>,
    pub author: Option<String>,
    /// Those of the caption, without its names and numbers.
    pub words: BTreeSet<String>,
}

/// The kind of change, and the line before and after it without its names.
#[derive(Clone, PartialEq)]
struct Outline(Discriminant<ChangeKind>, [String; 2]);

impl Likeness {
    pub fn of(trace: &Trace, rewrite: &Rewrite, subject: Option<String>) -> Likeness {
        Likeness {
            pass: trace.pass(rewrite).to_owned(),
            outline: outline(trace, rewrite),
            gained: gained(trace, rewrite),
            subject,
            author: trace.author(rewrite).map(str::to_owned),
            words: words(trace, rewrite),
        }
    }

    /// The rewrites of `trace` that do the same to the same line, whoever makes them.
    pub fn candidates<'t>(&self, trace: &'t Trace) -> impl Iterator<Item = &'t Rewrite> {
        let is_finished = trace.outcome().is_some_and(|it| it.status == Status::Finished);
        trace.rewrites().iter().filter(move |rewrite| {
            let name = || trace.at(trace.start()).name(trace.changes()[rewrite.lead].entity);
            is_finished
                && trace.pass(rewrite) == self.pass
                && self.subject.as_ref().is_none_or(|subject| subject == name())
                && outline(trace, rewrite) == self.outline
                && gained(trace, rewrite).is_superset(&self.gained)
        })
    }

    /// Whether a candidate has the same author, and whether its caption says the same.
    pub fn agreement(&self, trace: &Trace, rewrite: &Rewrite) -> [bool; 2] {
        [trace.author(rewrite) == self.author.as_deref(), words(trace, rewrite) == self.words]
    }
}

fn outline(trace: &Trace, rewrite: &Rewrite) -> Outline {
    let lead = &trace.changes()[rewrite.lead];
    let (before, after) = (trace.at(rewrite.before), trace.at(rewrite.after));
    let lines = match lead.kind {
        // An older value may become an input.
        ChangeKind::Replace(by) if is_older(before, by) => [shape(before, lead.entity), "%".into()],
        ChangeKind::Replace(by) => [shape(before, lead.entity), shape(after, by)],
        ChangeKind::Erase => [shape(before, lead.entity), String::new()],
        _ => [before, after].map(|view| shape(view, lead.entity)),
    };
    Outline(discriminant(&lead.kind), lines)
}

fn is_older(before: View, value: Id) -> bool {
    match before.trace.kind(value) {
        Kind::Instruction => before.parent(value).is_some(),
        kind => kind == Kind::Argument,
    }
}

fn shape(view: View, id: Id) -> String {
    match view.trace.kind(id) {
        Kind::Instruction => {}
        Kind::Constant => return view.reference(id),
        kind => return format!("{kind:?}"),
    }
    let Instruction { opcode, mut flags, operands, ty, .. } = Instruction::parse(view.line(id));
    flags.retain(|flag| flag != "tail");
    // These have as many operands as edges, and edges may go.
    let operands = if matches!(opcode, Opcode::Phi | Opcode::Switch) { &[] } else { &operands[..] };
    let is_named = |value: &crate::ir::Value| value.local().is_some() || value.metadata().is_some();
    let operands = operands.iter().map(|value| if is_named(value) { "%" } else { &value.text });
    format!("{opcode:?} {flags:?} {ty} {:?}", operands.collect::<Vec<_>>())
}

fn gained(trace: &Trace, rewrite: &Rewrite) -> BTreeSet<String> {
    let lead = &trace.changes()[rewrite.lead];
    if lead.kind != ChangeKind::Modify {
        return BTreeSet::new();
    }
    let [before, after] = [rewrite.before, rewrite.after].map(|moment| {
        let view = trace.at(moment);
        let operands = view.content(lead.entity).operands.iter().copied();
        let groups = operands.filter(|&id| trace.kind(id) == Kind::Attributes);
        let text: Vec<String> = groups.chain([lead.entity]).map(|id| view.line(id)).collect();
        let text = text.join(" ");
        let is_word =
            |kind| matches!(kind, TokenKind::Word | TokenKind::Int | TokenKind::MetadataName);
        let words = tokens(&text).filter(|token| is_word(token.kind) && token.text != "!dbg");
        words.map(|token| token.text.to_owned()).collect::<BTreeSet<_>>()
    });
    &after - &before
}

fn words(trace: &Trace, rewrite: &Rewrite) -> BTreeSet<String> {
    let caption = caption(trace, rewrite);
    let words = caption.split_whitespace().map(|word| word.trim_matches(['(', ')', ',', ':', ';']));
    let plain = words.filter(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
    // Lists and counts may shrink.
    let telling = plain.filter(|word| !matches!(*word, "" | "and" | "more"));
    telling.map(|word| word.trim_end_matches('s').to_owned()).collect()
}
