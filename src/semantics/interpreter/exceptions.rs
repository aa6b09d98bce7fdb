//! Carries a C++ exception from its `throw` to a `catch` of just its type.

use super::computer::Computer;
use crate::ir::{Text, ValueKind};
use crate::semantics::{Called, Domain, Kind, Lane, Logic, Machine, Step, Value};

impl Computer<'_> {
    /// An exception from any other callee is made up where it lands.
    pub fn note_exception(&self, callee: &Text, called: &Called<Self>) {
        let pointer = |index: usize| called.arguments.get(index)?.first().copied();
        match callee.as_str() {
            "@__cxa_throw" => self.exception.set(pointer(0).zip(pointer(1))),
            "@__cxa_rethrow" => {}
            _ => self.exception.set(None),
        }
    }

    /// The result of a landing pad or of a call that inspects an exception, if it is known.
    pub fn exception_result(
        &self,
        step: &Step,
        called: &Called<Self>,
        callee: &Text,
    ) -> Option<Value<Self>> {
        // The world's number for a type's description serves as its selector.
        let selector = |id: u32| self.plain_lane(self.number(32, id.into()));
        let lanes = match (callee.as_str(), &step.shape.lanes[..]) {
            (name, [Kind::Int(32)]) if name.starts_with("@llvm.eh.typeid.for") => {
                vec![selector(called.arguments.first()?.first()?.object.id)]
            }
            ("@__cxa_begin_catch", [Kind::Pointer(_)]) => vec![self.exception.get()?.0],
            ("landingpad", [Kind::Pointer(_), Kind::Int(32)]) => {
                let (thrown, ty) = self.exception.get()?;
                vec![thrown, selector(self.catching_clause(step, ty))]
            }
            _ => return None,
        };
        Some(lanes.into())
    }

    /// Zero for a cleanup.
    fn catching_clause(&self, pad: &Step, ty: Lane<Self>) -> u32 {
        let Some(first) = pad.instruction.operands.first() else { return 0 };
        match &first.kind {
            ValueKind::Null => 1,
            // A thrown pointer is caught by its value.
            ValueKind::Global(name)
                if !name.starts_with("_ZTIP") && self.global(name).object.id == ty.object.id =>
            {
                ty.object.id
            }
            _ => {
                self.unmodelled(
                    self.yes(),
                    "whether a `catch` takes an exception of another type is not modelled",
                );
                0
            }
        }
    }
}
