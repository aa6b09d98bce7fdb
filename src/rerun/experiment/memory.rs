//! The changes that may free a load: attributes of pointers, and writes taken out of its way.

use std::collections::VecDeque;

use super::changes::{Change, Obstacle, surroundings};
use crate::ir::lexer::tokens;
use crate::ir::{Attributes, Module, Opcode, Placed, Position, Type};
use crate::judge::survivor::{Patch, Survivor, loops_around};
use crate::query::caption::{name, statement};
use crate::rerun::what_if::Marks;
use crate::trace::{Id, View};

const MOST_LOADS: usize = 3;
const MOST_WRITES: usize = 10;
const DEREFERENCEABLE: u64 = 4096;

/// The survivor if it is a load, and the loads that it depends on.
fn loads(survivor: Survivor) -> Vec<Position> {
    let is_load = |&position: &Position| survivor.side.function[position].load().is_some();
    surroundings(survivor).into_iter().filter(is_load).take(MOST_LOADS).collect()
}

pub fn attributes(view: View, survivor: Survivor) -> Vec<Change> {
    let (function, loads) = (survivor.side.function, loads(survivor));
    let mut changes = Vec::new();
    for &position in loads.iter().filter(|&&it| function[it].has_flag("volatile")) {
        let (line, mut marks) = (&function[position], Marks::of(&function[position]));
        marks.toggle("volatile");
        let patch = Patch::of_line(position, Vec::from_iter(marks.written_into(&line.text)));
        let what = format!("`volatile` on `{}`", name(view, Id(line.key)));
        changes.push(Change::new(
            Obstacle::Volatile,
            Some(Id(line.key)),
            what,
            "Without it".into(),
            patch,
        ));
    }
    let owner = view.trace.function_of(Id(survivor.line().key)).filter(|_| !loads.is_empty());
    let arguments = owner.into_iter().flat_map(|it| view.arguments(it));
    for (index, (parameter, id)) in function.header.parameters.iter().zip(arguments).enumerate() {
        let mut add = |obstacle, word: &str, text: String| {
            let what = format!("the lack of `{word}` on `{}`", name(view, id));
            let patch = Patch { attributes: Some((index, text)), ..Patch::default() };
            if matches!(parameter.ty, Type::Ptr(_)) && !parameter.attributes.has(word) {
                changes.push(Change::new(
                    obstacle,
                    Some(id),
                    what,
                    format!("With `{word}`"),
                    patch,
                ));
            }
        };
        add(Obstacle::Noalias, "noalias", "noalias".to_owned());
        let reads_it = |line: &&Placed| {
            line.load().is_some_and(|load| survivor.base_of(load.pointer) == view.reference(id))
        };
        if let Some(load) = loads.iter().map(|&it| &function[it]).find(reads_it) {
            let align = load.align.filter(|_| !parameter.attributes.has("align"));
            let align = align.map(|it| format!(" align {it}")).unwrap_or_default();
            add(
                Obstacle::Dereferenceable,
                "dereferenceable",
                format!("dereferenceable({DEREFERENCEABLE}){align}"),
            );
        }
    }
    changes
}

pub fn writes(view: View, survivor: Survivor) -> Vec<Change> {
    let (module, function, loads) = (survivor.side.module, survivor.side.function, loads(survivor));
    let pointers: Vec<_> = loads.iter().filter_map(|&it| function[it].load()).collect();
    let is_in_loop = !loops_around(function, survivor.position.block).is_empty();
    let (mut changes, mut together) = (Vec::new(), Patch::default());
    for position in loads.iter().flat_map(|&load| ways_to(survivor, load)) {
        let (line, id) = (&function[position], Id(function[position].key));
        if together.lines.len() == MOST_WRITES {
            break;
        }
        let mut add = |obstacle, doubt: &str, how: &str, text: Option<String>| {
            let what = format!("`{}`, which may {doubt}", statement(view, id));
            let patch = Patch::of_line(position, Vec::from_iter(text));
            together.lines.extend(patch.lines.clone());
            if changes.iter().all(|it: &Change| it.what != what || it.on != Some(id)) {
                changes.push(Change::new(obstacle, Some(id), what, how.to_owned(), patch));
            }
        };
        // A store to the very address is what the load is there to read.
        if line
            .store()
            .is_some_and(|it| pointers.iter().all(|load| load.pointer.text != it.pointer.text))
        {
            add(Obstacle::Store, "write the same memory", "Without that store", None);
        }
        let Some(own) = call_attributes(module, line) else { continue };
        let has = |name| own.iter().any(|attributes| attributes.has(name));
        let may_write = own.iter().all(may_write);
        let mut add_to_call = |doubt, how, attributes| {
            if let Some(text) = with_attributes(line, attributes) {
                add(Obstacle::Call, doubt, how, Some(text));
            }
        };
        if may_write {
            add_to_call("write the same memory", "If that call only reads", "memory(read)");
        }
        if is_in_loop && !(has("nounwind") && has("willreturn")) {
            match may_write {
                true => add_to_call(
                    "write the same memory, or never return",
                    "If that call only reads and returns",
                    "memory(read) nounwind willreturn",
                ),
                false => add_to_call("never return", "If that call returns", "nounwind willreturn"),
            }
        }
    }
    if let count @ 2.. = together.lines.len() {
        let first = changes.first().and_then(|it| it.on);
        let example = first.map(|id| statement(view, id)).unwrap_or_default();
        let what = format!("more than one store or call, such as `{example}`");
        let how = format!("With the nearest {count} out of the way");
        changes.push(Change::new(Obstacle::Writes, first, what, how, together));
    }
    changes
}

/// The lines that may run before `load`, the nearest first.
fn ways_to(survivor: Survivor, load: Position) -> Vec<Position> {
    let function = survivor.side.function;
    let lines = |block, indices: std::ops::Range<usize>| {
        indices.rev().map(move |index| Position { block, index })
    };
    let mut found: Vec<Position> = lines(load.block, 0..load.index).collect();
    let mut seen = vec![false; function.blocks().len()];
    let mut pending: VecDeque<usize> =
        function.cfg().predecessors(load.block).iter().copied().collect();
    while let Some(block) = pending.pop_front() {
        if !std::mem::replace(&mut seen[block], true) {
            let first = if block == load.block { load.index } else { 0 };
            found.extend(lines(block, first..function.blocks()[block].instructions.len()));
            pending.extend(function.cfg().predecessors(block));
        }
    }
    found
}

/// Those of the call and those of its callee. `None` for any other line, and for a mere marker.
fn call_attributes(module: &Module, line: &Placed) -> Option<[Attributes; 2]> {
    let callee = line.callee_name().unwrap_or_default();
    let is_marker = callee.starts_with("llvm.lifetime") || line.opcode == Opcode::CallBr;
    let own = module.expand(line.call().filter(|_| !is_marker)?.attributes);
    Some([own, module.header(callee).map(|it| module.expand(&it.attributes)).unwrap_or_default()])
}

fn may_write(attributes: &Attributes) -> bool {
    let effects = attributes.find("memory").and_then(|it| it.argument.as_deref());
    let writes = |part: &str| part.contains("write") && !part.contains("inaccessiblemem");
    effects.is_none_or(|effects| effects.split(',').any(writes))
}

/// The text of a call, with more attributes after its arguments.
fn with_attributes(line: &Placed, attributes: &str) -> Option<String> {
    let callee = line.text.range_of(&line.call()?.callee.text)?;
    let mut depth = 0;
    let close = tokens(&line.text).filter(|token| token.start >= callee.end).find(|token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0
    })?;
    let (head, tail) = line.text.split_at(close.end());
    Some(format!("{head} {attributes}{tail}"))
}
