//! The final instructions of each function: read from the assembly's text, numbered, and linked to
//! the machine code and the IR.

mod alignment;
mod code;
mod matching;
mod symbols;
pub mod syntax;
#[cfg(test)]
mod tests;

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Serialize;

pub use code::{Code, Instruction, Label, Location};

use super::lineage::{Kin, Link};
use crate::trace::to_ir::target;
use crate::trace::{Id, Kind, Section, Trace};
use symbols::Symbols;
use syntax::{Sections, Statement};

/// An index of one section's assembly.
pub struct Assembly {
    section: usize,
    definitions: Vec<Definition>,
    positions: FxHashMap<Id, usize>,
    /// The names of the source files without their folders, by the numbers that `.loc` gives.
    files: FxHashMap<usize, String>,
    pub is_bpf: bool,
}

pub struct Definition {
    /// Its symbol.
    pub name: String,
    /// Of the IR.
    pub function: Id,
    /// The section of the object file, such as `.text` or `xdp`.
    pub section: String,
    text: Range<usize>,
}

/// How many final instructions lead where.
#[derive(Default, Serialize)]
pub struct Coverage {
    pub instructions: usize,
    pub with_machine_instruction: usize,
    pub with_ir_instruction: usize,
    /// Of the last, those that selection was seen to make for that IR instruction.
    pub observed: usize,
}

impl Assembly {
    /// `None` unless the back end ran to its end.
    pub fn of(section: Section) -> Option<Assembly> {
        let (text, view) = (section.assembly()?, section.trace.at(section.end()));
        let mut symbols = Symbols::of(view);
        let is_bpf = target(view, "triple").starts_with("bpf");
        Some(Assembly::read(section.index, text, is_bpf, |label| symbols.take(label)))
    }

    fn read(
        section: usize,
        text: &str,
        is_bpf: bool,
        mut function_at: impl FnMut(&str) -> Option<Id>,
    ) -> Assembly {
        let (mut definitions, mut files) = (Vec::<Definition>::new(), FxHashMap::default());
        let (mut sections, mut is_open, mut end) = (Sections::new(".text"), false, 0);
        for line in text.split_inclusive('\n') {
            end += line.len();
            let (code, comment) = syntax::split_comment(line);
            let (label, rest) = syntax::split_label(code);
            // PTX has no label for a function.
            let announced = comment.strip_prefix("-- Begin function ").filter(|_| code.is_empty());
            if let Some(name) = label.or(announced).map(syntax::unquoted)
                && let Some(function) = function_at(&name)
            {
                let section = sections.current.to_owned();
                definitions.push(Definition { name, function, section, text: end..end });
                is_open = true;
            }
            if let Some(last) = definitions.last_mut().filter(|_| is_open) {
                last.text.end = end;
            }
            is_open &= comment != "-- End function" && !label.is_some_and(syntax::is_function_end);
            match Statement::of(rest) {
                Statement::Directive(".file", rest) => files.extend(syntax::numbered_file(rest)),
                Statement::Directive(".cv_file", rest) => files.extend(syntax::codeview_file(rest)),
                Statement::Directive(name, rest) => sections.obey(name, rest),
                _ => {}
            }
        }
        let positions = definitions.iter().enumerate().map(|(at, it)| (it.function, at)).collect();
        Assembly { section, definitions, positions, files, is_bpf }
    }

    /// In the order of the text.
    pub fn functions(&self) -> &[Definition] {
        &self.definitions
    }

    /// `None` if the assembly does not define this function of the IR.
    pub fn code(&self, trace: &Trace, kin: &mut Kin, function: Id) -> Option<Code> {
        let section = Section { trace, index: self.section };
        let definition = &self.definitions[*self.positions.get(&function)?];
        let mut code = Code::read(self, definition, section.assembly()?);
        let view = trace.at(section.end());
        let has_blocks = |&it: &Id| view.children(it).next().is_some();
        let Some(machine) = trace.machine_function(function).filter(has_blocks) else {
            matching::by_location(view, function, &mut code);
            return Some(code);
        };
        matching::to_machine_code(view, machine, &mut code);
        let provenance = kin.provenance(trace, machine);
        for instruction in &mut code.instructions {
            let source = instruction.machine.and_then(|id| provenance.source(id));
            (instruction.ir, instruction.link) = source.unzip();
        }
        Some(code)
    }
}

impl Coverage {
    /// `None` if the trace has no assembly. `is_chosen` is asked about functions of the IR.
    pub fn of(trace: &Trace, is_chosen: impl Fn(Id) -> bool) -> Option<Coverage> {
        let mut total = None;
        for assembly in trace.sections().filter_map(Assembly::of) {
            let total = total.get_or_insert_with(Coverage::default);
            for function in assembly.functions().iter().map(|it| it.function) {
                let code = || assembly.code(trace, &mut Kin::default(), function);
                let code = is_chosen(function).then(code).flatten();
                code.iter().flat_map(|it| &it.instructions).for_each(|it| total.add(trace, it));
            }
        }
        total
    }

    fn add(&mut self, trace: &Trace, instruction: &Instruction) {
        let leads_to_ir = instruction.ir.is_some_and(|id| trace.kind(id) == Kind::Instruction);
        self.instructions += 1;
        self.with_machine_instruction += usize::from(instruction.machine.is_some());
        self.with_ir_instruction += usize::from(leads_to_ir);
        self.observed += usize::from(instruction.link == Some(Link::Selected));
    }
}
