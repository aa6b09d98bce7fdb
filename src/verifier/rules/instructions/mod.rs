//! The operands of instructions. In a text file, the parser refuses most of these faults first.

pub(super) mod conversion;
mod forms;
mod memory;
pub(super) mod origins;
mod types;

use super::Rule;

pub const RULES: &[Rule] = &[
    types::RETURN,
    types::OPERAND,
    types::OPERAND_KIND,
    types::CAST,
    types::TOKEN,
    types::TOKEN_SIGNATURE,
    memory::INDEX,
    memory::ORDERING,
    memory::ATOMIC_TYPE,
    memory::UNSIZED,
    memory::ALIGNMENT,
    memory::STACK_SPACE,
    memory::TARGET_TYPE,
    forms::OPERANDS,
    forms::REFERENCE,
];
