//! `call`, `invoke` and `callbr`.

use std::sync::Arc;

use super::Parser;
use super::attributes::take_calling_convention;
use crate::ir::instruction::{CallDetail, Detail};
use crate::ir::{Bundle, FunctionType, Instruction, Opcode, Type, Value};

impl Parser<'_> {
    /// Reads what follows the opcode.
    pub fn call(&mut self, instruction: &mut Instruction) -> Option<()> {
        let mut call = Box::<CallDetail>::default();
        while is_fast_math(self.token.text) {
            instruction.flags.push(self.word());
        }
        call.return_attributes = self.attributes(Self::at_type)?;
        call.calling_convention = take_calling_convention(&mut call.return_attributes);
        let space = call.return_attributes.number("addrspace").unwrap_or(0);
        call.return_attributes.take(|name| name == "addrspace");
        let written = self.ty()?;
        let callee = self.value(Type::Ptr(space.try_into().ok()?))?;

        let operands = &mut instruction.operands;
        self.expect("(")?;
        self.each_until(")", |parser| {
            // A `musttail` call passes on its caller's variadic arguments.
            if !parser.eat("...") {
                let ty = if parser.at_missing() { Type::Unknown } else { parser.ty()? };
                let attributes = parser.attributes(|at| at.at_value_word() || at.at_type())?;
                call.argument_attributes.push(attributes);
                operands.push(parser.value(ty)?);
            }
            Some(())
        })?;
        call.function_type = match written {
            Type::Function(function) => Arc::unwrap_or_clone(function),
            result => FunctionType {
                result,
                parameters: operands.iter().map(|argument| argument.ty.clone()).collect(),
                variadic: false,
            },
        };
        call.attributes = self.attributes(|at| at.at("to") || at.at_item_start())?;
        if self.eat("[") {
            self.each_until("]", |parser| {
                parser.bundle(operands).map(|bundle| call.bundles.push(bundle))
            })?;
        }
        if instruction.opcode != Opcode::Call {
            self.expect("to")?;
            operands.push(self.typed_value()?);
            if self.eat("unwind") {
                operands.push(self.typed_value()?);
            } else {
                self.bracketed_operands(operands)?;
            }
        }
        operands.push(callee);
        instruction.ty = call.function_type.result.clone();
        instruction.detail = Detail::Call(call);
        Some(())
    }

    fn bundle(&mut self, operands: &mut Vec<Value>) -> Option<Bundle> {
        let tag = self.decoded();
        let first = operands.len();
        self.expect("(")?;
        operands.extend(self.list_until(")", Self::typed_value)?);
        Some(Bundle { tag, operands: first..operands.len() })
    }
}

fn is_fast_math(word: &str) -> bool {
    matches!(word, "fast" | "nnan" | "ninf" | "nsz" | "arcp" | "contract" | "afn" | "reassoc")
}
