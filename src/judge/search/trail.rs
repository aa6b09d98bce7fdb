//! A run's log, read backwards: where each value came from.

use std::sync::Arc;

use crate::ir::{Opcode, Position, Type};
use crate::semantics::{Datum, Operand, Program, Run, Scalar, Shape, Step};

#[derive(Clone, Copy)]
pub struct Trail<'a> {
    pub program: &'a Program,
    pub run: &'a Run,
}

/// A value in one run.
#[derive(Clone, Copy)]
pub enum Origin {
    Argument(usize),
    /// An index in the log.
    Line(usize),
    Number(u128),
    Other,
}

impl<'a> Trail<'a> {
    pub fn step(self, line: usize) -> &'a Step {
        step_at(self.program, self.run.log[line].position).expect("the log has only steps")
    }

    pub fn operand(self, line: usize, index: usize) -> Origin {
        let step = self.step(line);
        let mut before = line;
        // Phis all read what held before their block.
        if step.instruction.opcode == Opcode::Phi {
            before = self.last_before_phis(line).map_or(0, |last| last + 1);
        }
        match step.operands.get(index) {
            Some(&Operand::Slot(slot)) if slot < self.program.parameters.len() => {
                Origin::Argument(slot)
            }
            Some(&Operand::Slot(slot)) => (0..before)
                .rfind(|&line| self.step(line).slot == slot)
                .map_or(Origin::Other, Origin::Line),
            _ => {
                let mut values = step.instruction.operands.iter().filter(|it| it.ty != Type::Label);
                let number = values.nth(index).and_then(|value| value.splat_int());
                number.map_or(Origin::Other, |number| Origin::Number(number.cast_unsigned()))
            }
        }
    }

    /// The value that the phi at `line` took.
    pub fn incoming(self, line: usize) -> Option<Origin> {
        let position = self.run.log[line].position;
        let from = self.run.log[self.last_before_phis(line)?].position.block;
        let phis = &self.program.blocks[position.block].phis;
        let phi = phis.iter().find(|phi| phi.step.position == position)?;
        Some(self.operand(line, phi.from.iter().position(|&block| block == from)?))
    }

    fn last_before_phis(self, line: usize) -> Option<usize> {
        (0..line).rfind(|&line| self.step(line).instruction.opcode != Opcode::Phi)
    }

    pub fn datum(self, origin: Origin) -> Option<&'a Datum> {
        match origin {
            Origin::Argument(index) => self.run.arguments.get(index),
            Origin::Line(line) => self.run.log[line].value.as_ref(),
            Origin::Number(_) | Origin::Other => None,
        }
    }

    pub fn shape(self, origin: Origin) -> Option<&'a Arc<Shape>> {
        Some(&self.datum(origin)?.shape)
    }

    /// Of the first lane. A constant comes sign-extended.
    pub fn number(self, origin: Origin) -> Option<u128> {
        match origin {
            Origin::Number(number) => Some(number),
            _ => number_of(self.datum(origin)?.lanes.first()?),
        }
    }

    /// The object and the offset that an operand points to.
    pub fn place(self, line: usize, index: usize) -> Option<(String, u64)> {
        match self.datum(self.operand(line, index)).and_then(|datum| datum.lanes.first()) {
            Some(Scalar::Pointer { object, offset, .. }) => {
                Some((object.as_ref()?.to_string(), *offset))
            }
            _ => Some((
                format!("@{}", self.step(line).instruction.operands.get(index)?.global()?),
                0,
            )),
        }
    }
}

pub fn number_of(scalar: &Scalar) -> Option<u128> {
    match scalar {
        Scalar::Bits { value, .. } => value.try_into().ok(),
        _ => None,
    }
}

/// `None` for a debug record.
pub fn step_at(program: &Program, position: Position) -> Option<&Step> {
    let block = program.blocks.get(position.block)?;
    match block.steps.binary_search_by_key(&position, |step| step.position) {
        Ok(index) => Some(&block.steps[index]),
        Err(_) => block.phis.iter().map(|phi| &phi.step).find(|step| step.position == position),
    }
}
