//! Turns LLVM's print of machine code into templates. What LLVM numbers anew for each print
//! becomes an operand, so that it has the name that it has everywhere else in the trace.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::capture::shadow::{Operands, Shadow};
use crate::ir::machine::{self, Reference, references};
use crate::llvm::machine::{MachineBlock, MachineInstruction, Printer};
use crate::llvm::{GlobalList, Metadata, Value};
use crate::trace::{HOLE, Id, TextId};

/// What the numbers in the printer's text stand for.
#[derive(Default)]
pub struct Numbering {
    printer: Option<Printer>,
    globals: Vec<Value>,
    metadata: Vec<Option<Metadata>>,
    /// The function that the printer has entered, and its unnamed values.
    locals: Option<(Id, Vec<Value>)>,
}

/// What can change a line's text while the line itself stays as it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Upkeep {
    Nothing,
    Frame,
    /// GlobalISel keeps each register's type in a table, and AMDGPU edits the table of unwind rules.
    Tables,
}

pub struct Text {
    pub template: String,
    pub operands: Operands,
}

impl Text {
    pub fn hash(&self) -> u64 {
        FxBuildHasher.hash_one((&self.template, &self.operands))
    }

    pub fn upkeep(&self) -> Upkeep {
        let is_typed = |(at, _): (usize, &str)| {
            let (before, after) = self.template.split_at(at);
            !after.starts_with("(tied-def")
                && before.rsplit(' ').next().is_some_and(machine::is_virtual)
        };
        let rule = self.template.split_once("CFI_INSTRUCTION ").map_or("", |(_, rule)| rule);
        let names_a_copy = rule.starts_with("llvm_") || rule.starts_with("register ");
        match names_a_copy || self.template.match_indices('(').any(is_typed) {
            true => Upkeep::Tables,
            false if self.template.contains("stack.") => Upkeep::Frame,
            false => Upkeep::Nothing,
        }
    }
}

/// Prints the parts of one function.
pub struct Writer<'a> {
    pub shadow: &'a mut Shadow,
    pub function: (Id, Value),
}

impl Writer<'_> {
    pub fn line(&mut self, line: MachineInstruction, blocks: &FxHashMap<usize, Id>) -> Text {
        let mut printed = self.printer().line(line);
        if printed.contains("<badref>") && self.has_new_unnamed_globals() {
            self.shadow.machines.numbering = Numbering::default();
            printed = self.printer().line(line);
        }
        let mut text = self.with_holes(&printed, blocks);
        if let Some(location) = line.location().and_then(|it| self.shadow.metadata_id(it)) {
            let parsed = machine::Line::parse(&text.template);
            let comma = if parsed.operands.len() > parsed.results { "," } else { "" };
            let at = parsed.end_of_operands;
            drop(parsed);
            text.operands.insert(text.template[..at].matches(HOLE).count(), location);
            text.template.insert_str(at, &format!("{comma} debug-location {HOLE}"));
        }
        match line.bundling() {
            [false, false] => {}
            [false, true] => text.template.push_str(" {"),
            [true, true] => text.template.insert_str(0, "  "),
            [true, false] => text.template = format!("  {} }}", text.template),
        }
        text
    }

    /// What follows `bb.N`.
    pub fn heading(&mut self, block: MachineBlock, blocks: &FxHashMap<usize, Id>) -> Text {
        let printed = self.printer().heading(block);
        let rest =
            printed.trim_start_matches("bb.").trim_start_matches(|it: char| it.is_ascii_digit());
        let lines: Vec<&str> = rest.lines().filter(|line| !line.is_empty()).collect();
        self.with_holes(&lines.join("\n"), blocks)
    }

    pub fn with_holes(&mut self, printed: &str, blocks: &FxHashMap<usize, Id>) -> Text {
        // Some names are printed unescaped.
        let cleaned = printed.contains(HOLE).then(|| printed.replace(HOLE, "\u{fffd}"));
        let printed = cleaned.as_deref().unwrap_or(printed);
        let template = String::with_capacity(printed.len() + 24);
        let (mut text, mut copied) = (Text { template, operands: Operands::new() }, 0);
        for (span, reference) in references(printed) {
            let entity = match reference {
                Reference::Block(number) => blocks.get(&number).copied(),
                other => self.entity(other),
            };
            let Some(entity) = entity else { continue };
            text.template.push_str(&printed[copied..span.start]);
            text.template.push(HOLE);
            text.operands.push(entity);
            copied = span.end;
        }
        text.template.push_str(&printed[copied..]);
        text
    }

    /// Lines with virtual registers seldom come again.
    pub fn store(&mut self, template: String) -> TextId {
        match template.match_indices('%').any(|(at, _)| machine::is_virtual(&template[at..])) {
            true => self.shadow.add_text(template),
            false => self.shadow.intern(&template),
        }
    }

    fn entity(&mut self, reference: Reference) -> Option<Id> {
        let printer = self.printer();
        let numbering = &mut self.shadow.machines.numbering;
        let value = match reference {
            Reference::Block(_) => return None,
            Reference::Unnumbered(address) => return self.shadow.metadata_at(address),
            Reference::Metadata(number) => {
                if numbering.metadata.is_empty() {
                    numbering.metadata = printer.metadata();
                }
                let node = (*numbering.metadata.get(number)?)?;
                return self.shadow.metadata_id(node);
            }
            Reference::Local(number) => *numbering.locals.as_ref()?.1.get(number)?,
            Reference::Global(number) => *numbering.globals.get(number)?,
        };
        self.shadow.known(value)
    }

    fn unnamed_globals(&self) -> Vec<Value> {
        let all = GlobalList::ALL.into_iter().flat_map(|list| self.shadow.module.globals(list));
        all.filter(|global| !global.has_name()).collect()
    }

    fn has_new_unnamed_globals(&self) -> bool {
        self.unnamed_globals() != self.shadow.machines.numbering.globals
    }

    fn printer(&mut self) -> Printer {
        let printer = self.shadow.machines.numbering.printer.unwrap_or_else(|| {
            let (printer, globals) = (Printer::new(self.shadow.module), self.unnamed_globals());
            self.shadow.machines.numbering =
                Numbering { printer: Some(printer), globals, ..Numbering::default() };
            printer
        });
        let ((id, function), locals) = (self.function, &mut self.shadow.machines.numbering.locals);
        if locals.as_ref().is_none_or(|&(entered, _)| entered != id) {
            let body = function.blocks().flat_map(|it| [it].into_iter().chain(it.instructions()));
            let is_numbered = |value: &Value| !value.has_name() && !value.ty().is_void();
            *locals = Some((id, function.arguments().chain(body).filter(is_numbered).collect()));
            printer.enter(function);
        }
        printer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lines_that_show_a_table_are_printed_after_every_pass() {
        let upkeep =
            |text: &str| Text { template: text.to_owned(), operands: Operands::new() }.upkeep();
        assert_eq!(upkeep("%2:_(<4 x s32>) = G_ADD %0:_, %1:_"), Upkeep::Tables);
        assert_eq!(upkeep("CFI_INSTRUCTION register $a, $b"), Upkeep::Tables);
        assert_eq!(upkeep("%2:gpr = LDD %stack.0, 0 :: (load (s64))"), Upkeep::Frame);
        assert_eq!(upkeep("CALL target-flags(x86-plt) @g, %1:gr32(tied-def 0)"), Upkeep::Nothing);
    }
}
