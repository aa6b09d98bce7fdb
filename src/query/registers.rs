//! The lines of machine code that write or name a register, or one that overlaps it.

use crate::ir::machine::{is_virtual, overlaps};
use crate::trace::to_ir::target;
use crate::trace::{Id, Kind, View};

pub fn is_machine_instruction(view: View, id: Id) -> bool {
    view.trace.kind(id) == Kind::Instruction && view.trace.is_machine(id)
}

/// The register that a line is about: the first that it writes openly, or else the first that it names.
pub fn main_register(view: View<'_>, line: Id) -> Option<&str> {
    let line = is_machine_instruction(view, line).then(|| view.machine_line(line))?;
    let registers = line.operands.iter().filter(|it| it.register.is_some());
    registers.min_by_key(|it| (it.is_implicit, !it.is_def))?.register
}

/// The instructions of `line`'s function that write or read `register`, from the one after it round to it.
pub fn naming(view: View, line: Id, register: &str) -> Vec<Id> {
    let triple = target(view, "triple");
    let names_it = |id: Id| {
        let line = view.machine_line(id);
        line.defs().chain(line.uses()).any(|it| overlaps(&triple, it, register))
    };
    let mut lines = others(view, line);
    lines.retain(|&id| names_it(id));
    lines
}

/// Each register that `line` reads, with the nearest line above that writes it. A virtual
/// register's may also lie below, as a phi's does.
pub fn writers(view: View<'_>, line: Id) -> Vec<(&str, Id)> {
    let (lines, triple) = (others(view, line), target(view, "triple"));
    let above = view.trace.function_of(line).map_or(0, |function| {
        view.lines(function)
            .take_while(|&id| id != line)
            .filter(|&id| is_machine_instruction(view, id))
            .count()
    });
    let mut found: Vec<(&str, Id)> = Vec::new();
    for register in view.machine_line(line).uses() {
        let reach = if is_virtual(register) { lines.len() } else { above };
        // A virtual register has one name, so most lines need no parsing.
        let writes = |&&id: &&Id| {
            (!is_virtual(register) || view.template(id).contains(register))
                && view.machine_line(id).defs().any(|it| overlaps(&triple, it, register))
        };
        if found.iter().all(|&(known, _)| known != register) {
            found.extend(lines.iter().rev().take(reach).find(writes).map(|&id| (register, id)));
        }
    }
    found
}

/// The instructions below `line`, and then those above it.
fn others(view: View, line: Id) -> Vec<Id> {
    let all = view.trace.function_of(line).into_iter().flat_map(|function| view.lines(function));
    let mut lines: Vec<Id> = all.filter(|&id| is_machine_instruction(view, id)).collect();
    if let Some(at) = lines.iter().position(|&id| id == line) {
        lines.rotate_left(at + 1);
        lines.pop();
    }
    lines
}
