//! An instruction as the trace holds it: a template, which is parsed once, and operands.

use std::fmt::Write;
use std::sync::Arc;

use crate::ir::{Attributes, Instruction, Opcode, Text, Type};
use crate::trace::{HOLE, Id, Kind, TextId, View};

/// The metadata that makes a value poison or undefined behaviour. Questions keep it.
pub const VALUE_MARKS: [&str; 6] =
    ["range", "nonnull", "noundef", "align", "dereferenceable", "dereferenceable_or_null"];

/// What all lines with one template share.
pub struct Form {
    /// Its operands are named after their holes.
    pub instruction: Instruction,
    /// The template without its metadata. An `invoke` is written as a `call`.
    pub body: String,
    /// The hole of each of the instruction's operands.
    holes: Vec<Option<usize>>,
    marks: Vec<(Text, usize)>,
}

#[derive(Clone)]
pub struct Line<'t> {
    pub id: Id,
    pub template: TextId,
    pub form: Arc<Form>,
    pub operands: &'t [Id],
}

impl Form {
    pub fn of(view: View, id: Id) -> Form {
        let (template, operands) = (view.template(id), view.content(id).operands);
        let mut pieces = template.split(HOLE);
        let mut text = String::from_iter(pieces.next());
        for (hole, piece) in pieces.enumerate() {
            let sigil = match operands.get(hole).map(|&operand| view.trace.kind(operand)) {
                Some(Kind::Metadata) => "!",
                Some(Kind::Attributes) => "#",
                _ => "%h",
            };
            _ = write!(text, "{sigil}{hole}{piece}");
        }
        let mut instruction = Instruction::parse(text);
        let hole = |name: &str| name.strip_prefix('h')?.parse().ok();
        let holes = instruction.operands.iter().map(|value| hole(value.local()?)).collect();
        let marks = instruction.attachments.iter();
        let marks: Vec<_> =
            marks.filter_map(|mark| Some((mark.kind.clone(), mark.value.id()? as usize))).collect();
        instruction.opaque |= marks.len() != instruction.attachments.len();

        let first_mark = marks.first().and_then(|(kind, _)| template.rfind(&format!(", !{kind} ")));
        let mut body = template[..first_mark.unwrap_or(template.len())].to_owned();
        if let (Opcode::Invoke, Some(end)) = (instruction.opcode, body.rfind("to label")) {
            body = body[..end].trim_end().replacen("invoke", "call", 1);
        }
        Form { instruction, body, holes, marks }
    }
}

impl Line<'_> {
    pub fn instruction(&self) -> &Instruction {
        &self.form.instruction
    }

    pub fn opcode(&self) -> Opcode {
        self.instruction().opcode
    }

    pub fn ty(&self) -> &Type {
        &self.instruction().ty
    }

    /// By its index in [`Instruction::operands`].
    pub fn operand(&self, index: usize) -> Option<Id> {
        self.operands.get((*self.form.holes.get(index)?)?).copied()
    }

    fn typed(&self) -> impl Iterator<Item = (Id, &Type)> {
        let operands = self.instruction().operands.iter().enumerate();
        operands.filter_map(|(index, value)| Some((self.operand(index)?, &value.ty)))
    }

    /// The operands that are not blocks.
    pub fn inputs(&self) -> impl Iterator<Item = (Id, &Type)> {
        self.typed().filter(|(_, ty)| **ty != Type::Label)
    }

    pub fn labels(&self) -> impl Iterator<Item = Id> {
        self.typed().filter(|(_, ty)| **ty == Type::Label).map(|(id, _)| id)
    }

    /// The type of the operand in `hole`, if it is a value.
    pub fn type_in(&self, hole: usize) -> Option<&Type> {
        let index = self.form.holes.iter().position(|&each| each == Some(hole))?;
        Some(&self.instruction().operands[index].ty)
    }

    /// The operands in the body that are no values: attribute groups and metadata.
    pub fn settings(&self) -> impl Iterator<Item = Id> {
        let is_call = self.instruction().call().is_some();
        let count = if is_call { self.form.body.matches(HOLE).count() } else { 0 };
        let holes = self.operands.iter().take(count).enumerate();
        holes.filter(|&(hole, _)| self.type_in(hole).is_none()).map(|(_, &id)| id)
    }

    pub fn marks(&self) -> impl Iterator<Item = (&str, Id)> {
        let marks = self.form.marks.iter();
        marks.filter_map(|(kind, hole)| Some((kind.as_str(), *self.operands.get(*hole)?)))
    }

    pub fn mark(&self, kind: &str) -> Option<Id> {
        self.marks().find(|&(each, _)| each == kind).map(|(_, node)| node)
    }

    /// A phi's values, each with its block.
    pub fn pairs(&self) -> impl Iterator<Item = (Id, Id)> {
        let indices = (0..self.form.holes.len()).step_by(2);
        indices.filter_map(|index| self.operand(index).zip(self.operand(index + 1)))
    }

    /// A switch's values, each with its block. Some releases hold the values in the template.
    pub fn cases<'a>(&'a self, view: View<'a>) -> impl Iterator<Item = (&'a str, Option<Id>)> {
        let written = self.instruction().operands.iter().enumerate().skip(2).step_by(2);
        written.map(move |(index, case)| {
            let text = self.operand(index).map_or(case.text.as_str(), |id| view.template(id));
            (text, self.operand(index + 1))
        })
    }

    /// Whether the two have their operands in the same holes, and the same ones outside holes.
    pub fn has_operands_like(&self, other: &Line) -> bool {
        self.instruction().operands == other.instruction().operands
    }

    pub fn incoming(&self, from: Id) -> Option<Id> {
        self.pairs().find(|&(_, block)| block == from).map(|(value, _)| value)
    }

    pub fn callee(&self) -> Option<Id> {
        self.instruction().call()?;
        self.operand(self.form.holes.len() - 1)
    }

    pub fn arguments(&self) -> impl Iterator<Item = (Id, &Type, &Attributes)> {
        let all = self.instruction().call().map_or(&[][..], |call| call.argument_attributes);
        all.iter().enumerate().filter_map(|(index, attributes)| {
            Some((self.operand(index)?, &self.instruction().operands[index].ty, attributes))
        })
    }

    /// The address of a load or store that is neither volatile nor atomic.
    pub fn plain_address(&self) -> Option<Id> {
        let is_plain = self.instruction().flags.is_empty() && !self.instruction().opaque;
        match self.opcode() {
            Opcode::Load if is_plain => self.operand(0),
            Opcode::Store if is_plain => self.operand(1),
            _ => None,
        }
    }

    pub fn is_plain_load(&self) -> bool {
        self.opcode() == Opcode::Load && self.plain_address().is_some()
    }

    /// A conditional `br`, or a `switch`.
    pub fn is_branch(&self) -> bool {
        let is_conditional = self.opcode() == Opcode::Br && self.form.holes.len() == 3;
        !self.instruction().opaque && (is_conditional || self.opcode() == Opcode::Switch)
    }

    /// Whether this does to its operands what `old` does to its own, and promises no more.
    pub fn repeats(&self, old: &Line) -> bool {
        let is_kept = |(kind, node)| !VALUE_MARKS.contains(&kind) || old.mark(kind) == Some(node);
        !self.instruction().opaque
            && self.opcode() == old.opcode()
            && self.form.body == old.form.body
            && self.settings().eq(old.settings())
            && self.marks().all(is_kept)
    }
}
