//! A block's IR beside the machine code that selection made of it.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use super::{Request, Subject};
use crate::ir::lexer::{TokenKind, respelled, tokens};
use crate::ir::machine_words::{WordKind, Words};
use crate::ir::name::unquote;
use crate::query::caption::{name, readable, statement};
use crate::query::lineage::Kin;
use crate::query::selected::{Pair, Selected, SelectedBlock};
use crate::text::{Ink, Picture, Row};
use crate::trace::{Id, Kind, View};
use crate::view::machine;

pub const ABSENCE: &str = "There is no machine code here. With --codegen, selection makes it.";
/// The columns between the two sides.
const LINK: usize = 5;
/// In fewer columns, two sides that are both cut short would say too little.
const NARROW: usize = 64;

#[derive(Default)]
pub struct Cache {
    kin: Kin,
}

pub fn draw(Request { trace, subject, shape, .. }: Request, cache: &mut Cache) -> Picture {
    let Subject { span, function, cursor, .. } = subject;
    let selected = function.and_then(|id| Selected::of(trace, &mut cache.kin, id, span.after));
    let Some(selected) = selected else { return Picture::note(ABSENCE, shape.width) };
    let view = trace.at(selected.moment);
    // A line of a later pass is not in the picture, but the IR that it stands for is.
    let stand_in =
        cursor.filter(|&id| view.parent(id).is_none()).and_then(|id| cache.kin.tie(trace, id)?.ir);
    let holders = [span.after, span.before].map(|moment| trace.at(moment).parent(cursor?));
    let mut relatives = holders.into_iter().chain([cursor, stand_in]).flatten();
    let pointed = relatives.find_map(|id| selected.blocks.iter().find(|block| block.holds(id)));
    let new = selected.made_in(trace, span);
    let shown = match pointed {
        _ if shape.is_whole => selected.blocks.iter().collect(),
        Some(block) if !new.iter().any(|it| it.ir == block.ir) => vec![block],
        None if new.is_empty() => selected.blocks.iter().take(1).collect(),
        _ => new,
    };
    let mut picture = picture(view, &shown, stand_in.or(cursor), shape.width);
    if let Some((stand_in, cursor)) = stand_in.zip(cursor) {
        let rows = picture.rows.iter_mut().filter(|row| row.key == Some(stand_in.0));
        rows.for_each(|row| row.key = Some(cursor.0));
    }
    picture
}

pub fn picture(view: View, blocks: &[&SelectedBlock], cursor: Option<Id>, width: usize) -> Picture {
    let (mut picture, columns) = (Picture::default(), Columns::new(view, blocks, width));
    let key =
        |ids: [Option<Id>; 2]| cursor.filter(|_| ids.contains(&cursor)).or(ids[0]).map(|id| id.0);
    for block in blocks {
        picture.gap();
        let (label, first) =
            (block.ir.map(|id| name(view, id)).unwrap_or_default(), block.machine[0]);
        let heading = picture.row(key([Some(first), block.ir]));
        match columns.left {
            Some(left) => heading.cell(Ink::Strong, &label, left).pad_to(left + LINK),
            None if label.is_empty() => heading,
            None => heading.add(Ink::Strong, label).add(Ink::Dim, " → "),
        };
        heading.add(Ink::Strong, view.name(first));
        for group in block.pairs.chunk_by(|one, next| one.ir == next.ir) {
            for (index, pair) in group.iter().enumerate() {
                let (own, mut row) = (key([pair.machine, pair.ir]), Row::default());
                if let Some(ir) = pair.ir.filter(|_| index == 0) {
                    let text =
                        if columns.has_types { typed(view, ir) } else { statement(view, ir) };
                    add_ir(&mut row, view, ir, &text, pair.machine.is_some());
                    row.clip(columns.left.unwrap_or(width));
                    if columns.left.is_none() && pair.machine.is_some() {
                        picture.rows.push(Row { key: Some(ir.0), ..std::mem::take(&mut row) });
                    }
                }
                if let Some(machine) = pair.machine {
                    let link =
                        match (index == 0 && columns.left.is_some(), index + 1 == group.len()) {
                            _ if pair.ir.is_none() => "",
                            (true, true) => " ─── ",
                            (true, false) => " ─┬─ ",
                            (false, false) => "  ├─ ",
                            (false, true) => "  └─ ",
                        };
                    let link = link.replace('─', if pair.is_inferred { "╌" } else { "─" });
                    let left = columns.left.unwrap_or(0);
                    row.pad_to(left).add(Ink::Accent, link).pad_to(left + LINK);
                    add_machine(&mut row, view, machine);
                }
                picture.rows.push(Row { key: own, ..row });
            }
        }
    }
    if blocks.iter().flat_map(|block| &block.pairs).any(|pair| pair.is_inferred) {
        picture.row(None).add(Ink::Dim, "╌ is an inferred link");
    }
    picture.rows.iter_mut().for_each(|row| row.clip(width));
    picture.focus = cursor.and_then(|id| picture.rows.iter().position(|row| row.key == Some(id.0)));
    picture
}

struct Columns {
    /// The width of the IR. With `None`, each line of it stands above its machine code.
    left: Option<usize>,
    /// Types decide what is selected, so they are shown where there is room.
    has_types: bool,
}

impl Columns {
    fn new(view: View, blocks: &[&SelectedBlock], width: usize) -> Columns {
        let widest = |side: fn(&Pair) -> Option<Id>, spell: fn(View, Id) -> String| {
            let ids = blocks.iter().flat_map(|block| &block.pairs).filter_map(side);
            ids.map(|id| spell(view, id).width()).max().unwrap_or(0)
        };
        let (short, long) = (widest(|pair| pair.ir, statement), widest(|pair| pair.ir, typed));
        let (right, room) = (widest(|pair| pair.machine, statement), width.saturating_sub(LINK));
        if width < NARROW && short + right > room {
            return Columns { left: None, has_types: long <= width };
        }
        let most = room.saturating_sub(right).max(room / 2);
        let labels = blocks.iter().filter_map(|block| Some(name(view, block.ir?).width())).max();
        let has_types = long <= most;
        let left = if has_types { long } else { short }.max(labels.unwrap_or(0));
        Columns { left: Some(left.min(most)), has_types }
    }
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
            .map(|it| json!({ "ir": line(it.ir), "machine": line(it.machine), "inferred": it.is_inferred }));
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
        is_name.then(|| format!("{}{}", &token.text[..1], readable(&token.text[1..])))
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
        row.add(ink, &text[std::mem::replace(&mut end, word.end())..word.start]);
        row.add(ink, machine::spelling(view.trace, &word));
    }
}
