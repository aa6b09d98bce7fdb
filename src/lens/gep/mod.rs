//! The offset that each `getelementptr` computes, where it lands, and what it promises.

mod address;
mod bar;
mod change;
mod cost;
mod draw;
mod json;
mod landing;
mod offset;
mod promise;
mod source;
#[cfg(test)]
mod tests;
pub(super) mod walk;
mod words;

pub use cost::Costs;
pub use draw::draw;
pub use json::json;

use super::{LensInput, keyed};
use crate::ir::{Instruction, Value, ValueKind};

pub fn fits(input: LensInput) -> bool {
    let Some(step) = input.step else {
        let under_cursor = input.cursor.and_then(|key| keyed(input.function, key));
        return under_cursor.is_some_and(|placed| !geps_in(placed).is_empty());
    };
    step.changed.first().is_some_and(|&key| {
        let (before, after) = (keyed(step.before, key), keyed(input.function, key));
        let constants = before.zip(after).map(|(old, new)| change::changed_constants(old, new));
        before.or(after).is_some_and(|placed| placed.gep().is_some())
            || constants.is_some_and(|pairs| !pairs.is_empty())
    })
}

/// The instruction itself, if it is a GEP, and then the constant GEPs among its operands.
fn geps_in(instruction: &Instruction) -> Vec<&Instruction> {
    let own = instruction.gep().map(|_| instruction);
    own.into_iter().chain(instruction.operands.iter().flat_map(constant_geps)).collect()
}

fn constant_geps(value: &Value) -> Vec<&Instruction> {
    match &value.kind {
        ValueKind::Expression(expression) => geps_in(expression),
        ValueKind::Aggregate(elements) => elements.iter().flat_map(constant_geps).collect(),
        ValueKind::Splat(lane) => constant_geps(lane),
        _ => Vec::new(),
    }
}
