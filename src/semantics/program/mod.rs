//! A function as typed steps over numbered slots, with every flag and attribute already read.

mod access;
mod attributes;
mod callees;
mod calls;
mod compile;
mod constants;
mod instructions;
pub(super) mod operation;
mod variable;

use std::sync::Arc;

pub use access::Access;
pub use attributes::{Effects, Facts, Permission, Promises};
pub(super) use constants::Atom;
pub use constants::Constant;
use operation::{Flags, Meaning, Operation};
pub use variable::Variable;

use super::{Kind, Shape};
use crate::ir::{Instruction, Position, Text};

#[derive(Debug)]
pub struct Program {
    pub name: Text,
    /// Parameter `i` has slot `i`.
    pub parameters: Vec<Parameter>,
    pub result: Arc<Shape>,
    pub(super) result_facts: Facts,
    /// In the order of the function's blocks.
    pub blocks: Vec<Block>,
    pub slots: usize,
    /// Those whose types have no lanes, such as `{}`.
    pub(super) empty_slots: Vec<usize>,
    pub(super) is_variadic: bool,
    pub constants: Vec<Constant>,
    pub pointer_width: u32,
    pub big_endian: bool,
    pub null_is_valid: bool,
    pub effects: Effects,
    /// Why the function cannot even be entered.
    pub unmodelled: Option<Text>,
    setting: compile::Setting,
}

/// A function's parameter, or a call's argument.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Text,
    pub shape: Arc<Shape>,
    pub facts: Facts,
    pub promises: Promises,
}

#[derive(Debug, Default)]
pub struct Block {
    pub phis: Vec<Phi>,
    /// Without the debug records.
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub struct Phi {
    pub step: Step,
    /// The block that each operand comes from.
    pub from: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Step {
    pub position: Position,
    pub key: u32,
    pub instruction: Arc<Instruction>,
    /// Steps with no name share one slot, which nothing reads.
    pub slot: usize,
    pub shape: Arc<Shape>,
    pub operands: Vec<Operand>,
    pub successors: Vec<usize>,
    pub(super) operation: Operation,
    pub(super) flags: Flags,
    /// The shape of the first operand.
    pub(super) input: Arc<Shape>,
    /// What attributes and metadata say of the result.
    pub(super) facts: Option<Box<Facts>>,
    pub(super) access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    Slot(usize),
    Constant(usize),
}

/// A call. Its operands are the arguments, those of its bundles, and the callee.
#[derive(Clone, Debug)]
pub struct Site {
    /// A function's name, the text of inline assembly, or `landingpad`. None if it is indirect.
    pub callee: Option<Text>,
    /// Whether the last operand points to a function.
    pub is_function: bool,
    pub effects: Effects,
    pub arguments: Vec<Parameter>,
    /// LLVM knows what the callee does, though this model does not.
    pub library: bool,
    /// The callee has a body in the module.
    pub defined: bool,
    /// The callee is known to leave the program's memory alone, as `puts` does.
    pub(super) keeps_memory: bool,
    /// Its result is `noalias`.
    pub(super) gives_new_object: bool,
    /// The arguments that `allocsize` names, whose product is the size of the result.
    pub(super) size_factors: Vec<usize>,
    pub(super) is_tail: bool,
    pub(super) meaning: Option<Meaning>,
}

impl Program {
    /// The integers that the function mentions.
    pub fn integers(&self) -> Vec<u128> {
        let lanes = self.constants.iter().flat_map(|each| each.atoms.iter().zip(&each.shape.lanes));
        let mut numbers: Vec<u128> = lanes
            .filter_map(|lane| match lane {
                (&Atom::Number(value), &Kind::Int(width @ ..=128)) => {
                    Some(((value << (128 - width)).cast_signed() >> (128 - width)).cast_unsigned())
                }
                _ => None,
            })
            .collect();
        for step in self.blocks.iter().filter_map(|block| block.steps.last()) {
            if let Operation::Switch(cases) = &step.operation {
                numbers.extend(cases);
            }
        }
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }
}

impl Step {
    pub fn site(&self) -> Option<&Site> {
        match &self.operation {
            Operation::Call(site) => Some(site),
            _ => None,
        }
    }
}
