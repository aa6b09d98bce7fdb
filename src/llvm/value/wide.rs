//! Phis and switches, which may have thousands of inputs or cases.

use super::{Extra, OPERAND_COUNT_MASK, Value, operand_count};
use crate::llvm::api::field;
use crate::llvm::layout::{self, Field, has};

impl Value {
    /// For a phi, all that it prints before its first input.
    pub fn describe_phi(self) -> Option<[usize; 3]> {
        if self.classify().1 != Extra::Phi {
            return None;
        }
        let (mut words, mut index) = ([0; 3], 0);
        self.describe_instruction(|word| (words[index], index) = (word, index + 1));
        words[0] &= !(OPERAND_COUNT_MASK << layout::number(Field::OperandCount));
        Some(words)
    }

    /// For a switch: its condition, its default, and the value and the target of each case.
    pub fn switch_operands(self) -> Option<Vec<Option<Value>>> {
        if self.classify().1 != Extra::Switch {
            return None;
        }
        if !has(Field::SwitchRoom) {
            return Some(self.operands().collect());
        }
        let (mut operands, cases) = (self.operands(), self.after_uses());
        let mut all = Vec::with_capacity(2 * operand_count(self.header()));
        all.extend(operands.by_ref().take(2));
        for (index, target) in operands.enumerate() {
            // SAFETY: such a switch keeps a value for each target but the default.
            all.extend([unsafe { field(cases + index * 8, 0) }, target]);
        }
        Some(all)
    }
}
