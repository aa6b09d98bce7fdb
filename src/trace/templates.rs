//! What can be told cheaply from a template or a stack of a trace. Grouping and captions must agree on it.

use super::{Id, Kind, StackId, Trace, View};
use crate::ir::Opcode;
use crate::passes::{Deed, Family, Pass, frames};

/// The opcode of an instruction's template.
pub fn template_opcode(template: &str) -> Opcode {
    let mut words = template.split([' ', ',']);
    let keyword = words.find(|word| !matches!(*word, "tail" | "musttail" | "notail" | ""));
    keyword.and_then(Opcode::from_keyword).unwrap_or_default()
}

impl<'a> View<'a> {
    /// `Unknown` for anything but an instruction of the IR.
    pub fn opcode(self, id: Id) -> Opcode {
        match self.trace.kind(id) {
            Kind::Instruction if self.trace.is_machine(id) => Opcode::Unknown,
            Kind::Instruction => template_opcode(self.trace.text_start(self.stored(id).template)),
            _ => Opcode::Unknown,
        }
    }

    /// The function that `id` calls directly.
    pub fn callee(self, id: Id) -> Option<Id> {
        let first = *self.content(id).operands.first()?;
        let is_call = || matches!(self.opcode(id), Opcode::Call | Opcode::Invoke);
        (self.trace.kind(first) == Kind::Function && is_call()).then_some(first)
    }

    pub fn is_lifetime_marker(self, id: Id) -> bool {
        self.callee(id).is_some_and(|callee| self.name(callee).starts_with("llvm.lifetime."))
    }

    /// Whether `id` is `undef` or `poison`.
    pub fn is_undefined(self, id: Id) -> bool {
        self.trace.kind(id) == Kind::Constant && matches!(self.template(id), "undef" | "poison")
    }
}

impl Trace {
    /// The family of a change that `pass` made under `stack`.
    pub fn family(&self, pass: &str, stack: Option<StackId>) -> Option<Family> {
        let pass = Pass::named(pass);
        // The outermost frame decides. The library may have inlined that function into the pass.
        let of_stack = || self.frames(stack?).rev().find_map(frames::family).or(pass.usual_family);
        pass.family.or_else(of_stack)
    }

    /// Whether a function on `stack` is known to do `deed`.
    pub fn is_doing(&self, stack: StackId, deed: Deed) -> bool {
        self.frames(stack).any(|frame| deed.is_done_by(frame))
    }
}
