//! The control-flow graph: a row for each block in the function's own order, and edges at the sides.
//!
//! The columns depend only on the pane and on all the blocks that the function ever has, so a step
//! moves nothing but the rows below a block that comes or goes.

mod graph;
mod lanes;
mod neighbourhood;
mod words;

use unicode_width::UnicodeWidthStr;

use super::Request;
use crate::query::Span;
use crate::text::{Ink, Picture, Row, counted};
use crate::trace::{Id, Trace};
use graph::{Graph, Mark};
use lanes::{Jump, Margin};
use neighbourhood::Entry;
use words::shortened;

/// The most rows of graph, even when the whole function is asked for.
const MOST_ROWS: usize = 2000;
const MOST_LISTED_EDGES: usize = 100;
const DETAIL_ROWS: usize = 4;

#[derive(Default)]
pub struct Cache {
    graph: Option<((Id, Span), Graph)>,
    neighbourhood: Vec<Id>,
}

pub fn draw(Request { trace, subject, shape, .. }: Request, cache: &mut Cache) -> Picture {
    let absence = || Picture::note("There is no function with a body here.", shape.width);
    let Some(function) = subject.function else { return absence() };
    let key = (function, subject.span);
    let known = cache.graph.take().filter(|(known, _)| *known == key);
    let made = || (key, Graph::new(trace, function, subject.span));
    let (_, graph) = &*cache.graph.insert(known.unwrap_or_else(made));
    let count = graph.blocks.len();
    if count == 0 {
        return absence();
    }
    let [old, new] = [subject.span.before, subject.span.after].map(|moment| trace.at(moment));
    let pointed = subject.cursor.and_then(|id| {
        graph.index_of(id).or_else(|| graph.index_of(new.parent(id).or(old.parent(id))?))
    });
    let changed = || graph.blocks.iter().position(|block| block.mark != Mark::Same);
    let centre = pointed.or_else(changed).unwrap_or(0);

    let is_large = count > if shape.is_whole { MOST_ROWS } else { 2 * shape.height.max(8) };
    let entries = if is_large {
        let below = if shape.height >= 16 { DETAIL_ROWS } else { 0 };
        let rows = if shape.is_whole { MOST_ROWS / 8 } else { shape.height.max(6) - 1 - below };
        let chosen = neighbourhood::choose(graph, centre, rows, &cache.neighbourhood);
        cache.neighbourhood = chosen.iter().map(|&index| graph.blocks[index].id).collect();
        neighbourhood::entries(&chosen, count)
    } else {
        (0..count).map(Entry::Block).collect()
    };

    let mut picture = Picture::default();
    words::summary(graph, picture.row(None));
    let columns = Columns::new(trace, function, shape.width);
    picture.rows.extend(rows(graph, &entries, &columns));
    let is_centre = |entry: &Entry| matches!(entry, Entry::Block(index) if *index == centre);
    let centre_row = 1 + entries.iter().position(is_centre).unwrap_or(0);
    if pointed.is_some() {
        picture.rows[centre_row].key = subject.cursor.map(|id| id.0);
    }
    // Without a focus the picture starts at its top, which is right whenever the graph fits.
    picture.focus = (entries.len() >= shape.height).then_some(centre_row);
    picture.gap();
    picture.rows.extend(words::details(graph, &graph.blocks[centre], new, shape.width));
    let mut edges = words::changed_edges(graph).peekable();
    if edges.peek().is_some() {
        picture.gap();
    }
    picture.rows.extend(edges.by_ref().take(MOST_LISTED_EDGES));
    if let more @ 1.. = edges.count() {
        picture.row(None).add(Ink::Dim, format!("and {}", counted(more, "more edge")));
    }
    picture.rows.iter_mut().for_each(|row| row.clip(shape.width));
    picture
}

struct Columns {
    width: usize,
    left: usize,
    name: usize,
    right: usize,
    has_sizes: bool,
}

impl Columns {
    fn new(trace: &Trace, function: Id, width: usize) -> Columns {
        let names = trace.slots(function).map(|slot| trace.lasting_name(slot.entity).width());
        let (blocks, widest) =
            names.fold((0, 0), |(blocks, widest), name| (blocks + 1, name.max(widest)));
        Columns {
            width,
            left: 1 + (width / 10).clamp(3, 10).min(blocks),
            name: widest.min(width * 3 / 10).clamp(5, 24),
            right: 1 + (width / 20).clamp(2, 5).min(blocks),
            has_sizes: width >= 76,
        }
    }
}

fn rows(graph: &Graph, entries: &[Entry], columns: &Columns) -> Vec<Row> {
    let mut row_of = Vec::new();
    for (row, entry) in entries.iter().enumerate() {
        row_of.resize(entry.blocks().end, row);
    }
    let is_shown = |block: usize| matches!(entries[row_of[block]], Entry::Block(_));
    let (mut down, mut up, mut falls) = (Vec::new(), Vec::new(), vec![None; entries.len()]);
    for (from, edge) in graph.edges().filter(|(from, edge)| is_shown(*from) || is_shown(edge.other))
    {
        let jump = Jump { from: row_of[from], to: row_of[edge.other], mark: edge.mark };
        if jump.to == jump.from + 1 {
            falls[jump.from] = falls[jump.from].max(Some(jump.mark));
        } else if jump.to > jump.from {
            down.push(jump);
        } else {
            up.push(jump);
        }
    }
    let left = lanes::draw(&down, entries.len(), columns.left, Margin::Left);
    let mut right = lanes::draw(&up, entries.len(), columns.right, Margin::Right);
    for jump in up.iter().filter(|jump| jump.from == jump.to) {
        if right[jump.to][1].1 == ' ' {
            right[jump.to][1] = (jump.mark.ink_or(Ink::Type), '╯');
        }
    }
    let draw = |(index, entry): (usize, &Entry)| {
        let blocks = &graph.blocks[entry.blocks()];
        let block = blocks.first().filter(|_| matches!(entry, Entry::Block(_)));
        let is_changed = blocks.iter().any(|block| block.mark != Mark::Same);
        let mark = block.map_or(if is_changed { Mark::Edited } else { Mark::Same }, |it| it.mark);
        let mut row = Row { key: block.map(|block| block.id.0), ..Row::default() };
        let margin = |row: &mut Row, cells: &[(Ink, char)]| {
            cells.iter().for_each(|(ink, stroke)| _ = row.add(*ink, stroke.to_string()));
        };
        row.cell(mark.ink_or(Ink::Plain), mark.sign(), 2);
        margin(&mut row, &left[index]);
        let node = match (falls[index], block) {
            (Some(Mark::Added), _) => "⇓ ",
            (Some(Mark::Removed), _) => "⇣ ",
            (Some(_), _) => "↓ ",
            (None, Some(block)) if block.successors.is_empty() => "■ ",
            (None, _) => "· ",
        };
        row.add(falls[index].map_or(Ink::Dim, |mark| mark.ink_or(Ink::Dim)), node);
        let (ink, name) = match block {
            Some(block) => (mark.ink_or(Ink::Strong), shortened(&block.name, columns.name)),
            None => (Ink::Dim, "⋮".to_owned()),
        };
        row.cell(ink, &name, columns.name).add(Ink::Plain, " ");
        margin(&mut row, &right[index]);
        let is_loop_header = block.is_some_and(|block| block.is_loop_header);
        row.add(Ink::Type, if is_loop_header { "↻ " } else { "  " });
        if columns.has_sizes {
            let size: usize = blocks.iter().map(|block| block.instructions).sum();
            row.add(Ink::Dim, format!("{size:>4}  "));
        }
        match block {
            Some(block) => words::exit(graph, block, &mut row, columns.width),
            None => _ = row.add(Ink::Dim, counted(blocks.len(), "block")),
        }
        row
    };
    entries.iter().enumerate().map(draw).collect()
}
