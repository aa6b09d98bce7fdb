//! The BPF functions of a trace, as a loader finds them in the object.

use rustc_hash::FxHashMap;

use super::relocations::{Patch, patches};
use super::spelling::{Allowance, Spelled};
use crate::query::assembly::{Assembly, Definition};
use crate::query::lineage::Kin;
use crate::trace::{Id, Kind, Trace};

pub struct Code<'a> {
    pub name: String,
    /// In the IR.
    pub function: Id,
    /// It has a section of its own, so a loader takes it for a program.
    pub is_program: bool,
    /// In the order of their slots.
    pub instructions: Vec<Built<'a>>,
    pub slots: usize,
}

/// One instruction of the build.
pub struct Built<'a> {
    pub slot: usize,
    pub text: String,
    pub allowance: Allowance,
    pub patch: Option<Patch<'a>>,
    pub machine: Option<Id>,
    pub ir: Option<Id>,
}

impl Built<'_> {
    pub fn spelled(&self) -> Spelled<'_> {
        Spelled::new(&self.text)
    }
}

impl<'a> Code<'a> {
    pub fn all(trace: &'a Trace) -> Vec<Code<'a>> {
        let (mut all, mut kin) = (Vec::new(), Kin::default());
        for section in trace.sections() {
            let Some(assembly) = Assembly::of(section).filter(|it| it.is_bpf) else { continue };
            let patches = patches(section.assembly().unwrap_or_default());
            let read = |definition| Code::read(trace, &mut kin, &assembly, definition, &patches);
            all.extend(assembly.functions().iter().filter_map(read));
        }
        all
    }

    fn read(
        trace: &Trace,
        kin: &mut Kin,
        assembly: &Assembly,
        definition: &Definition,
        patches: &FxHashMap<&str, Patch<'a>>,
    ) -> Option<Code<'a>> {
        let code = assembly.code(trace, kin, definition.function)?;
        let labels: FxHashMap<&str, usize> =
            code.labels.iter().map(|it| (it.name.as_str(), it.number)).collect();
        let patched = labels.iter().filter_map(|(label, &slot)| Some((slot, *patches.get(label)?)));
        let patched: FxHashMap<usize, Patch> = patched.collect();
        let instructions = code.instructions.iter().map(|instruction| {
            let (slot, text) = (instruction.number, &instruction.text);
            let label = Spelled::new(text).target().filter(|_| text.contains("goto"));
            let jump = label.and_then(|it| labels.get(it)).map(|&to| to as i64 - slot as i64 - 1);
            let patch = patched.get(&slot).copied();
            Built {
                slot,
                text: text.clone(),
                allowance: Allowance { is_relocated: patch.is_some(), jump },
                patch,
                machine: instruction.machine,
                ir: instruction.ir.filter(|&id| trace.kind(id) == Kind::Instruction),
            }
        });
        Some(Code {
            name: definition.name.clone(),
            function: definition.function,
            is_program: definition.section != ".text",
            instructions: instructions.collect(),
            slots: code.end(),
        })
    }

    pub fn at(&self, slot: usize) -> Option<&Built<'a>> {
        let index = self.instructions.binary_search_by_key(&slot, |it| it.slot).ok()?;
        Some(&self.instructions[index])
    }

    /// The functions among `all` that it calls or hands to a helper, in order and with repeats.
    pub fn callees<'c>(&self, trace: &Trace, all: &'c [Code<'a>]) -> Vec<&'c Code<'a>> {
        let names = self.instructions.iter().filter(|it| it.allowance.jump.is_none());
        let names = names.filter_map(|it| it.spelled().target());
        names.filter_map(|name| self.neighbour(trace, all, name)).collect()
    }

    /// Its own module comes first, since two modules may have a static function of one name.
    pub fn neighbour<'c>(
        &self,
        trace: &Trace,
        all: &'c [Code<'a>],
        name: &str,
    ) -> Option<&'c Code<'a>> {
        let module = |code: &Code| trace.section_of(code.function).index;
        all.iter().filter(|it| it.name == name).min_by_key(|it| module(it) != module(self))
    }

    /// How many bytes of stack it uses: the lowest that it reaches from the frame pointer.
    pub fn frame(&self) -> u64 {
        let mut holds_frame = [false; 12];
        let mut lowest = 0;
        for spelled in self.instructions.iter().map(Built::spelled) {
            lowest = lowest.min(spelled.stack_offset().unwrap_or(0));
            if let Some((register, is_update)) = spelled.written() {
                if is_update && holds_frame[register] && spelled.text().contains("+=") {
                    lowest = lowest.min(spelled.last_number().unwrap_or(0));
                }
                holds_frame[register] = spelled.text().ends_with(" = r10");
            }
        }
        lowest.unsigned_abs()
    }
}
