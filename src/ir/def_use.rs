//! Where each local name of a function is defined and used.

use rustc_hash::FxHashMap;

use super::{Function, Position, Text, ValueKind};

#[derive(Clone, Debug, Default)]
pub struct DefUse {
    definitions: FxHashMap<Text, Definition>,
    uses: FxHashMap<Text, Vec<Use>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Parameter(usize),
    Block(usize),
    Instruction(Position),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub user: Position,
    /// Index into the user's operands.
    pub operand: usize,
}

impl DefUse {
    pub(super) fn new(function: &Function) -> DefUse {
        let mut index = DefUse::default();
        for (number, parameter) in function.header.parameters.iter().enumerate() {
            index.define(&parameter.name, Definition::Parameter(number));
        }
        for (user, placed) in function.instructions() {
            if let Some(name) = &placed.name {
                index.define(name, Definition::Instruction(user));
            }
            for (operand, value) in placed.operands.iter().enumerate() {
                if let ValueKind::Local(name) = &value.kind {
                    index.uses.entry(name.clone()).or_default().push(Use { user, operand });
                }
            }
        }
        for (number, block) in function.blocks().iter().enumerate() {
            index.define(&block.name, Definition::Block(number));
        }
        index
    }

    /// Of several definitions with one name, the first.
    pub fn definition(&self, name: &str) -> Option<Definition> {
        self.definitions.get(name).copied()
    }

    /// In the order of the text. As in LLVM, a mention inside metadata is not a use.
    pub fn uses(&self, name: &str) -> &[Use] {
        self.uses.get(name).map_or(&[], Vec::as_slice)
    }

    fn define(&mut self, name: &Text, definition: Definition) {
        self.definitions.entry(name.clone()).or_insert(definition);
    }
}
