//! Infers which machine instruction each line of the assembly was printed from.

use rustc_hash::FxHashMap;

use super::alignment::align;
use super::{Code, Instruction, Location};
use crate::ir::machine::Line;
use crate::query::lineage::Link;
use crate::trace::{Id, Kind, View};

/// For a trace without machine code: the first IR instruction with the same line and column.
pub fn by_location(view: View, function: Id, code: &mut Code) {
    let mut firsts = FxHashMap::default();
    for id in view.lines(function) {
        if let Some(location) = Location::of(view, id) {
            firsts.entry(location).or_insert(id);
        }
    }
    for instruction in &mut code.instructions {
        instruction.ir = instruction.location.as_ref().and_then(|it| firsts.get(it)).copied();
        instruction.link = instruction.ir.map(|_| Link::Location);
    }
}

/// Both listings are cut at the blocks that the assembly labels, and matched piece by piece.
pub fn to_machine_code(view: View, function: Id, code: &mut Code) {
    let position = |number| code.instructions.partition_point(|it| it.number < number);
    let starts: FxHashMap<usize, usize> =
        code.labels.iter().filter_map(|it| Some((it.block?, position(it.number)))).collect();
    let mut is_inline = vec![false; code.instructions.len()];
    code.inline.iter().for_each(|piece| is_inline[piece.clone()].fill(true));
    let mut pieces = vec![(0, Vec::new())];
    let mut inline = Vec::new();
    for block in view.children(function) {
        let number = view.name(block).strip_prefix("bb.").and_then(|it| it.parse().ok());
        let is_in_order = |start: &&usize| pieces.last().is_some_and(|last| last.0 <= **start);
        if let Some(&start) = number.and_then(|it| starts.get(&it)).filter(is_in_order) {
            pieces.push((start, Vec::new()));
        }
        let last = pieces.len() - 1;
        for id in view.children(block).filter(|&id| view.trace.kind(id) == Kind::Instruction) {
            match view.machine_line(id) {
                line if line.opcode.starts_with("INLINEASM") => inline.push(id),
                line if line.emits_nothing() => {}
                line => pieces[last].1.push((id, line)),
            }
        }
    }
    if inline.len() == code.inline.len() {
        for (piece, id) in code.inline.iter().zip(inline) {
            code.instructions[piece.clone()].iter_mut().for_each(|it| it.machine = Some(id));
        }
    }
    let ends: Vec<usize> = pieces[1..].iter().map(|it| it.0).chain([is_inline.len()]).collect();
    for ((start, lines), end) in pieces.iter().zip(ends) {
        let own = code.instructions[*start..end].iter_mut().zip(&is_inline[*start..end]);
        match_piece(own.filter(|it| !it.1).map(|it| it.0).collect(), lines);
    }
}

fn match_piece(mut printed: Vec<&mut Instruction>, lines: &[(Id, Line)]) {
    if printed.len() == lines.len() {
        return printed.iter_mut().zip(lines).for_each(|(it, line)| it.machine = Some(line.0));
    }
    let ours: Vec<Words> = printed.iter().map(|it| Words::of_text(&it.text)).collect();
    let theirs: Vec<Words> = lines.iter().map(|it| Words::of_line(&it.1)).collect();
    let likeness = |at: usize, line: usize| ours[at].likeness(&theirs[line]);
    let pairs = align(ours.len(), theirs.len(), likeness);
    // What is left over is the rest of a pseudo-instruction, which looks least like its own text.
    let paired = || pairs.iter().enumerate().filter_map(|(at, line)| Some((at, (*line)?)));
    let (mut later, mut earlier) = (paired().peekable(), None);
    for (at, instruction) in printed.iter_mut().enumerate() {
        let own = later.next_if(|&(next, _)| next == at);
        earlier = own.or(earlier);
        let neighbours = earlier.into_iter().chain(later.peek().copied());
        let pair = own.or_else(|| neighbours.min_by_key(|&(at, line)| likeness(at, line)));
        instruction.machine = pair.map(|(_, line)| lines[line].0);
    }
}

/// An instruction's name and operands, in lower case and without their signs.
struct Words {
    name: String,
    operands: Vec<String>,
}

impl Words {
    const MOST_OPERANDS: usize = 6;

    fn split(text: &str) -> impl Iterator<Item = String> {
        let words = text.split(|it: char| !it.is_alphanumeric() && it != '_');
        words.filter(|it| !it.is_empty()).map(str::to_lowercase)
    }

    fn of_text(text: &str) -> Words {
        let operands: Vec<String> = Words::split(text).take(Words::MOST_OPERANDS).collect();
        Words { name: operands.first().cloned().unwrap_or_default(), operands }
    }

    fn of_line(line: &Line) -> Words {
        let explicit = line.operands.iter().filter(|it| !it.is_implicit);
        let words = explicit.filter_map(|it| Words::split(it.bare).last());
        let operands = words.take(Words::MOST_OPERANDS).collect();
        Words { name: line.opcode.to_lowercase(), operands }
    }

    fn likeness(&self, line: &Words) -> u32 {
        let letters = self.name.bytes().zip(line.name.bytes());
        let common = letters.take_while(|(own, other)| own == other).count().min(6);
        let shared = self.operands.iter().filter(|it| line.operands.contains(it)).count();
        (common + 2 * shared.min(3)) as u32
    }
}
