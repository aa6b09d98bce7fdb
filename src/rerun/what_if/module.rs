//! Finds an instruction in the text of the input, and edits a copy of that text.

use super::Marking;
use crate::ir::name::unquote;
use crate::ir::{Instruction, Module, Opcode};
use crate::trace::{Id, Kind, Section, Trace, View};

/// An instruction of the input. No edit adds or removes one, so this holds in every run.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    function: String,
    index: usize,
}

impl Site {
    pub fn of(trace: &Trace, id: Id) -> Option<Site> {
        let function = trace.function_of(id)?;
        let input = trace.at(trace.section_of(id).start());
        let index = instructions(input, function).position(|other| other == id)?;
        Some(Site { function: unquote(input.name(function)).into(), index })
    }

    pub fn find(&self, section: Section) -> Option<Id> {
        let view = section.trace.at(section.start());
        let is_named = |&id: &Id| unquote(view.name(id)) == self.function;
        instructions(view, view.children(Id::FUNCTIONS).find(is_named)?).nth(self.index)
    }
}

fn instructions(input: View<'_>, function: Id) -> impl Iterator<Item = Id> {
    input.lines(function).filter(move |&id| input.trace.kind(id) == Kind::Instruction)
}

/// `None` where `text` and the trace's input disagree, as when LLVM upgraded an old intrinsic.
pub fn edited(text: &str, original: &Trace, edits: &[&Marking]) -> Option<String> {
    let (module, view) = (Module::parse(text), original.at(original.start()));
    let becomes_record = |instruction: &Instruction| {
        instruction.opcode == Opcode::DebugRecord
            || instruction.callee_name().is_some_and(|name| name.starts_with("llvm.dbg."))
    };
    let mut patches = Vec::new();
    for Marking { site, now, .. } in edits {
        let written = module.function(&site.function)?.instructions().map(|(_, placed)| placed);
        let written: Vec<_> = written.filter(|it| !becomes_record(&it.instruction)).collect();
        let loaded = instructions(view, original.function_of(site.find(view.section())?)?);
        if !loaded.map(|id| view.opcode(id)).eq(written.iter().map(|it| it.instruction.opcode)) {
            return None;
        }
        let range = written[site.index].span?.range();
        patches.push((range.clone(), now.written_into(&text[range])?));
    }
    patches.sort_by_key(|(range, _)| range.start);
    let mut text = text.to_owned();
    for (range, patch) in patches.into_iter().rev() {
        text.replace_range(range, &patch);
    }
    Some(text)
}
