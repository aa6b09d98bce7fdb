//! What the pane says beside and below the graph.

use rustc_hash::FxHashSet;
use unicode_width::UnicodeWidthStr;

use super::graph::{Block, Edge, Graph, Mark};
use crate::ir::Opcode;
use crate::query::caption::name;
use crate::text::{Ink, Row, clipped, counted};
use crate::trace::{Id, Kind, View};

/// No row has room for more targets than this.
const MOST_TARGETS: usize = 24;
/// With less room than this for each, names stay whole and the row is cut.
const SHORTEST_NAME: usize = 9;

/// `5 blocks +1 -2 · 6 edges +2 -3 · 1 loop`
pub fn summary(graph: &Graph, row: &mut Row) {
    let blocks: Vec<Mark> = graph.blocks.iter().map(|block| block.mark).collect();
    let edges: Vec<Mark> = graph.edges().map(|(_, edge)| edge.mark).collect();
    for (marks, noun, separator) in [(blocks, "block", ""), (edges, "edge", " · ")] {
        let count = |wanted| marks.iter().filter(|&&mark| mark == wanted).count();
        let now = counted(marks.len() - count(Mark::Removed), noun);
        row.add(Ink::Dim, separator).add(Ink::Dim, now);
        for mark in [Mark::Added, Mark::Removed].into_iter().filter(|&mark| count(mark) > 0) {
            row.add(mark.ink_or(Ink::Dim), format!(" {}{}", mark.sign(), count(mark)));
        }
    }
    let loops = graph.blocks.iter().filter(|block| block.is_loop_header).count();
    if loops > 0 {
        row.add(Ink::Dim, format!(" · {}", counted(loops, "loop")));
    }
}

/// How a block ends: `%c ? then : else`, `→ next`, `ret %x`, `JCC_1 bb.2 → bb.1`.
pub fn exit(graph: &Graph, block: &Block, row: &mut Row, width: usize) {
    if block.is_unreachable {
        row.add(Ink::Warning, "dead ");
    }
    let is_own = |edge: &&Edge| edge.mark != Mark::Removed || block.mark == Mark::Removed;
    let (own, lost): (Vec<&Edge>, Vec<&Edge>) = block.successors.iter().partition(is_own);
    // What is left of the row is shared among the targets still to come, with their separators.
    let mut to_come = block.successors.len();
    let mut target = |edge: Edge, row: &mut Row| {
        let room = width.saturating_sub(row.width() + 3 * (to_come - 1)) / to_come;
        end(graph, edge, row, if room < SHORTEST_NAME { width } else { room });
        to_come -= 1;
    };
    match block.terminator.as_ref().map(|(_, last)| last) {
        None if let Some(exits) = &block.machine_exits => {
            let branch = |to: Option<Id>| exits.iter().position(|(_, target)| *target == to);
            let mut own: Vec<_> = own
                .iter()
                .map(|edge| (branch(Some(graph.blocks[edge.other].id)), **edge))
                .collect();
            own.sort_by_key(|&(branch, _)| branch.unwrap_or(usize::MAX));
            // What no branch names is reached by falling through, by a jump table or by an exception.
            if own.is_empty()
                && let Some((opcode, _)) = exits.last()
            {
                row.add(Ink::Type, opcode);
            }
            for (index, &(branch, edge)) in own.iter().enumerate().take(MOST_TARGETS) {
                row.add(Ink::Plain, if index > 0 { " " } else { "" });
                match branch {
                    Some(at) => row.add(Ink::Type, &exits[at].0),
                    None => row.add(Ink::Dim, "→"),
                };
                target(edge, row.add(Ink::Plain, " "));
            }
        }
        None => _ = row.add(Ink::Warning, "no terminator"),
        Some(last) => {
            let operand = |index: usize| last.operands.get(index).map_or("", |value| &value.text);
            match (last.opcode, own.len()) {
                (Opcode::Br, 2) => _ = row.add(Ink::Number, operand(0)),
                (Opcode::Br, _) => _ = row.add(Ink::Dim, "→"),
                (Opcode::Ret | Opcode::Resume | Opcode::Switch | Opcode::IndirectBr, _) => {
                    row.add(Ink::Type, last.opcode.keyword()).add(Ink::Plain, " ");
                    row.add(Ink::Number, operand(0));
                }
                (opcode, _) => _ = row.add(Ink::Type, opcode.keyword()),
            }
            for (index, edge) in own.iter().enumerate().take(MOST_TARGETS) {
                let label = match (last.opcode, index) {
                    (Opcode::Br, 0) if own.len() == 2 => " ? ".to_owned(),
                    (Opcode::Br, 1) => " : ".to_owned(),
                    (Opcode::Switch, 0) => " default→".to_owned(),
                    (Opcode::Switch, _) => format!(" {}→", operand(2 * index)),
                    (Opcode::Invoke, 1) => " unwind ".to_owned(),
                    _ => " ".to_owned(),
                };
                target(**edge, row.add(Ink::Dim, label));
            }
        }
    }
    let mut seen = FxHashSet::default();
    for edge in lost.into_iter().filter(|edge| seen.insert(edge.other)).take(MOST_TARGETS) {
        target(*edge, row.add(Ink::Plain, " "));
    }
}

/// The block in focus in full, since its own row may be cut short.
pub fn details(graph: &Graph, block: &Block, view: View, width: usize) -> Vec<Row> {
    let mut from = Row::default();
    from.add(Ink::Strong, &block.name);
    if let Some(source) = block.machine_exits.as_ref().and(view.trace.origin(block.id)) {
        from.add(Ink::Dim, format!(" ({})", name(view, source)));
    }
    for (index, edge) in block.predecessors.iter().enumerate().take(MOST_TARGETS) {
        end(graph, *edge, from.add(Ink::Dim, if index == 0 { " ← " } else { ", " }), width);
    }
    let mut to = Row::default();
    exit(graph, block, to.pad_to(2), width);
    let mut rows = vec![from, to];
    let last = block.terminator.as_ref().filter(|_| block.is_conditional());
    let condition = last.and_then(|(id, _)| view.content(*id).operands.first());
    if let Some(&id) = condition.filter(|&&id| view.trace.kind(id) == Kind::Instruction) {
        let line = view.line(id);
        let bare = line.split_once(", !").map_or(&*line, |(bare, _)| bare);
        rows.push_mut(Row::default()).pad_to(2).add(Ink::Dim, bare);
    }
    rows
}

/// A row for each edge that came or went.
pub fn changed_edges(graph: &Graph) -> impl Iterator<Item = Row> {
    graph.edges().filter(|(_, edge)| edge.mark != Mark::Same).map(|(from, edge)| {
        let [from, to] = [from, edge.other].map(|index| &graph.blocks[index].name);
        let mut row = Row::default();
        row.add(edge.mark.ink_or(Ink::Dim), format!("{} {from} → {to}", edge.mark.sign()));
        row
    })
}

fn end(graph: &Graph, edge: Edge, row: &mut Row, room: usize) {
    let name =
        shortened(&graph.blocks[edge.other].name, room.saturating_sub(edge.mark.sign().len()));
    row.add(edge.mark.ink_or(Ink::Dim), format!("{}{name}", edge.mark.sign()));
}

/// Leaves out the middle, since LLVM tells a block's clones apart by their endings.
pub fn shortened(name: &str, width: usize) -> String {
    if name.width() <= width {
        return name.to_owned();
    }
    let ending = &name[name.ceil_char_boundary(name.len() - width / 2)..];
    clipped(name, width - ending.width()) + ending
}
