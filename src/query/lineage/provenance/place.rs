//! Ties a new line to an instruction of the IR block that its own block was selected from.

use rustc_hash::FxHashMap;

use super::{Link, Provenance, Run, instructions};
use crate::ir::Opcode;
use crate::ir::machine::Line;
use crate::query::location::{attached, line};
use crate::trace::{Id, Kind, View};

/// What a machine instruction and an IR instruction can both be seen to have.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Clue {
    Callee(String),
    /// The text of inline assembly.
    Assembly(String),
    /// A load or a store, and the name of its pointer.
    Access(Opcode, String),
    /// With what it does, where that is plain.
    Location(Id, Option<Opcode>),
}

type Clues = FxHashMap<Clue, Option<Id>>;

/// Says whether it found anything.
pub fn settle(provenance: &mut Provenance, run: &Run) -> bool {
    let (view, known) = (run.after, provenance.ties.len());
    let mut blocks: FxHashMap<Id, (Option<Id>, Clues)> = FxHashMap::default();
    for id in run.open_lines(provenance).collect::<Vec<_>>() {
        let block = view.parent(id).and_then(|block| view.trace.origin(block));
        let machine = view.machine_line(id);
        let Some(block) = block.filter(|_| !machine.is_of_frame()) else { continue };
        let (end, clues) = blocks
            .entry(block)
            .or_insert_with(|| (instructions(view, block).last(), clues_in(view, block)));
        let find = |clue: Clue| *clues.get(&clue)?;
        let is_branch = !machine.is_phi() && view.machine_blocks_in(id).next().is_some();
        let is_return = || machine.opcode.starts_with("RET");
        let location = attached(view, id);
        let by_location = |deed| find(Clue::Location(location?, deed));
        // A load that is folded into another instruction lends it only its operand.
        let is_here = |&ir: &Id| location.is_none() || location == attached(view, ir);
        let found = (end.filter(|_| is_branch || is_return()).map(|ir| (Link::Branches, ir)))
            .or_else(|| Some((Link::Operand, find(operand_of(view, id)?).filter(is_here)?)))
            .or_else(|| Some((Link::Location, by_location(deed(&machine))?)))
            .or_else(|| Some((Link::Location, by_location(None)?)));
        if let Some((link, ir)) = found {
            provenance.tie(id, link, ir);
        }
    }
    provenance.ties.len() > known
}

/// `None` where several have the same operand. Of those with one location, the last makes the value.
fn clues_in(view: View, block: Id) -> Clues {
    let mut clues = FxHashMap::default();
    for id in instructions(view, block) {
        let (opcode, operands) = (view.opcode(id), view.content(id).operands);
        let is_value = |it: &&Id| view.trace.kind(**it) != Kind::Metadata;
        let operand = match opcode {
            Opcode::Load | Opcode::Store => operands
                .iter()
                .rfind(is_value)
                .map(|&it| Clue::Access(opcode, view.name(it).into())),
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => match view.callee(id) {
                Some(callee) => Some(Clue::Callee(view.name(callee).to_owned())),
                None => view.line(id).split_once(" asm ").and_then(|(_, rest)| assembly(rest)),
            },
            _ => None,
        };
        if let Some(clue) = operand {
            clues.entry(clue).and_modify(|it| *it = None).or_insert(Some(id));
        }
        if let Some(location) = attached(view, id).filter(|&it| line(view, it) > 0) {
            clues.insert(Clue::Location(location, Some(opcode)), Some(id));
            let known = clues.entry(Clue::Location(location, None)).or_insert(Some(id));
            if !view.name(id).is_empty() {
                *known = Some(id);
            }
        }
    }
    clues
}

fn assembly(text: &str) -> Option<Clue> {
    Some(Clue::Assembly(text.split('"').nth(1)?.to_owned()))
}

fn deed(line: &Line) -> Option<Opcode> {
    match line.memory {
        _ if line.is_call() => Some(Opcode::Call),
        memory if memory.contains("store ") => Some(Opcode::Store),
        memory if memory.contains("load ") => Some(Opcode::Load),
        _ => None,
    }
}

fn operand_of(view: View, id: Id) -> Option<Clue> {
    let text = view.line(id);
    let line = Line::parse(&text);
    if line.opcode.starts_with("INLINEASM") {
        return assembly(&text);
    }
    match deed(&line)? {
        Opcode::Call => {
            let callee = line.operands.iter().find_map(|it| Some(it.bare.split_once('@')?.1));
            Some(Clue::Callee(callee?.to_owned()))
        }
        access => {
            let (_, pointer) = line.memory.split_once(" %ir.").or(line.memory.split_once(" @"))?;
            Some(Clue::Access(access, pointer.split([' ', ',', ')']).next()?.to_owned()))
        }
    }
}
