//! A block's IR beside the machine code that selection made of it.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{Request, Subject};
use crate::ir::lexer::{TokenKind, respelled, tokens};
use crate::ir::machine_words::{WordKind, Words};
use crate::ir::name::unquote;
use crate::query::caption::{name, statement};
use crate::query::selected::{Pair, Selected, SelectedBlock};
use crate::text::{Ink, Picture, Row};
use crate::trace::{Id, Kind, Trace, View};

pub const ABSENCE: &str = "There is no machine code here. With --codegen, selection makes it.";
/// The columns between the two sides.
const LINK: usize = 5;

pub fn draw(Request { trace, subject, shape, .. }: Request) -> Picture {
    let selected = subject.function.and_then(|id| Selected::of(trace, id, subject.span.after));
    let Some(selected) = selected else { return Picture::note(ABSENCE, shape.width) };
    let shown = if shape.is_whole {
        selected.blocks.iter().collect()
    } else {
        in_view(trace, &selected, subject)
    };
    picture(trace.at(selected.moment), &shown, subject.cursor, shape.width)
}

/// Those that the step selects, or else the cursor's.
fn in_view<'a>(trace: &Trace, selected: &'a Selected, subject: Subject) -> Vec<&'a SelectedBlock> {
    let [before, after] = [subject.span.before, subject.span.after].map(|moment| trace.at(moment));
    let new = selected.made_in(trace, subject.span);
    let pointed = subject.cursor.and_then(|id| {
        let mut relatives =
            [Some(id), trace.origin(id), after.parent(id), before.parent(id)].into_iter().flatten();
        relatives.find_map(|id| selected.blocks.iter().find(|block| block.holds(id)))
    });
    match pointed {
        Some(block) if !new.iter().any(|it| it.ir == block.ir) => vec![block],
        None if new.is_empty() => selected.blocks.iter().take(1).collect(),
        _ => new,
    }
}

pub fn picture(view: View, blocks: &[&SelectedBlock], cursor: Option<Id>, width: usize) -> Picture {
    let mut picture = Picture::default();
    let pairs = || blocks.iter().flat_map(|block| &block.pairs);
    let widest = |spell: &dyn Fn(&Pair) -> Option<String>| {
        pairs().filter_map(spell).map(|it| it.width()).max().unwrap_or(0)
    };
    let room = width.saturating_sub(LINK);
    let right = widest(&|pair| Some(statement(view, pair.machine?)));
    let most = room.saturating_sub(right).max(room / 2);
    // Types decide what is selected, so they are shown where there is room.
    let has_types = widest(&|pair| Some(typed(view, pair.ir?))) <= most;
    let spell = |id| if has_types { typed(view, id) } else { statement(view, id) };
    let labels = blocks.iter().filter_map(|block| Some(name(view, block.ir?).width())).max();
    let left = widest(&|pair| pair.ir.map(spell)).max(labels.unwrap_or(0)).min(most);
    let key =
        |ids: [Option<Id>; 2]| cursor.filter(|_| ids.contains(&cursor)).or(ids[0]).map(|id| id.0);
    for block in blocks {
        picture.gap();
        let (label, first) =
            (block.ir.map(|id| name(view, id)).unwrap_or_default(), block.machine[0]);
        let heading = picture.row(key([Some(first), block.ir])).cell(Ink::Strong, &label, left);
        heading.pad_to(left + LINK).add(Ink::Strong, view.name(first));
        for group in block.pairs.chunk_by(|one, next| one.ir == next.ir) {
            for (index, pair) in group.iter().enumerate() {
                let row = picture.row(key([pair.machine, pair.ir]));
                let is_first = index == 0;
                if let Some(ir) = pair.ir.filter(|_| is_first) {
                    add_ir(row, view, ir, &spell(ir), pair.machine.is_some());
                    row.clip(left);
                }
                let Some(machine) = pair.machine else { continue };
                let link = match (is_first, index + 1 == group.len()) {
                    _ if pair.ir.is_none() => "",
                    (true, true) => " ─── ",
                    (true, false) => " ─┬─ ",
                    (false, false) => "  ├─ ",
                    (false, true) => "  └─ ",
                };
                row.pad_to(left).add(Ink::Accent, link).pad_to(left + LINK);
                add_machine(row, view, machine);
            }
        }
    }
    picture.rows.iter_mut().for_each(|row| row.clip(width));
    picture.focus = cursor.and_then(|id| picture.rows.iter().position(|row| row.key == Some(id.0)));
    picture
}

pub fn json(view: View, function: Id, blocks: &[&SelectedBlock]) -> Value {
    let line = |id: Option<Id>| id.map(|id| view.line(id));
    let block = |block: &&SelectedBlock| {
        let is_line =
            |pair: &&Pair| pair.machine.is_none_or(|id| view.trace.kind(id) != Kind::Block);
        let lines = block
            .pairs
            .iter()
            .filter(is_line)
            .map(|it| json!({ "ir": line(it.ir), "machine": line(it.machine) }));
        json!({
            "ir": block.ir.map(|id| view.reference(id)),
            "machine": Vec::from_iter(block.machine.iter().map(|&id| view.name(id))),
            "lines": Vec::from_iter(lines),
        })
    };
    json!({ "name": unquote(view.name(function)), "blocks": Vec::from_iter(blocks.iter().map(block)) })
}

/// Its first line, without alignment and attachments, and with its names as captions have them.
fn typed(view: View, id: Id) -> String {
    let line = view.line(id);
    let end = ["\n", ", align ", ", !"].iter().filter_map(|it| line.find(it)).min();
    respelled(&line[..end.unwrap_or(line.len())], |token| {
        let is_name = matches!(token.kind, TokenKind::Local | TokenKind::Global);
        is_name.then(|| {
            format!("{}{}", &token.text[..1], crate::query::caption::readable(&token.text[1..]))
        })
    })
}

fn add_ir(row: &mut Row, view: View, id: Id, text: &str, is_linked: bool) {
    let mut end = 0;
    for token in tokens(text) {
        let ink = match token.kind {
            _ if !is_linked => Ink::Dim,
            TokenKind::Word if token.text == view.opcode(id).keyword() || token.text == "gep" => {
                Ink::Keyword
            }
            TokenKind::Global => Ink::Function,
            TokenKind::Int | TokenKind::Float => Ink::Number,
            _ => Ink::Plain,
        };
        row.add(ink, &text[std::mem::replace(&mut end, token.end())..token.end()]);
    }
}

fn add_machine(row: &mut Row, view: View, id: Id) {
    let (text, mut end) = (statement(view, id), 0);
    for word in Words::of(&text, true).all {
        let ink = match word.kind {
            _ if view.trace.kind(id) == Kind::Block => Ink::Strong,
            WordKind::Opcode => Ink::Keyword,
            WordKind::Physical => Ink::Type,
            WordKind::Symbol => Ink::Function,
            WordKind::Number => Ink::Number,
            WordKind::Slot | WordKind::Quoted => Ink::String,
            WordKind::Class | WordKind::Metadata | WordKind::Other => Ink::Dim,
            _ => Ink::Plain,
        };
        row.add(ink, &text[std::mem::replace(&mut end, word.end())..word.end()]);
    }
}
