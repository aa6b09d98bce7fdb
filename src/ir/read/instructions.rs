//! Instructions, debug records and constant expressions.

use super::Parser;
use crate::ir::instruction::{Detail, is_ordering};
use crate::ir::lexer::TokenKind;
use crate::ir::{Instruction, Opcode, Text, Type, Value, ValueKind};

/// Reads a text that holds one instruction and nothing else.
pub fn instruction(text: &Text) -> Instruction {
    Parser::new(text).instruction(Parser::at_end, Parser::at_end)
}

impl Parser<'_> {
    /// Reads an instruction, after which `is_done` must hold. Failing that, all up to where
    /// `resumes` holds is one opaque instruction.
    pub fn instruction(
        &mut self,
        is_done: impl Fn(&Self) -> bool,
        resumes: impl Fn(&Self) -> bool,
    ) -> Instruction {
        let start = self.token.start;
        let mut instruction = Instruction::default();
        self.head(&mut instruction);
        let after_head = self.clone();
        if self.tail(&mut instruction).is_none() || !is_done(self) {
            *self = after_head;
            let Instruction { name, opcode, .. } = instruction;
            instruction = Instruction { name, opcode, opaque: true, ..Instruction::default() };
            while !self.at_end() && (self.token.start == start || !resumes(self)) {
                instruction.operands.extend(self.mention());
            }
        }
        instruction.text = self.since(start);
        instruction
    }

    /// Whether an instruction, a debug record, a label or the end of the body comes next.
    pub fn at_item_start(&self) -> bool {
        match self.token.kind {
            TokenKind::Local => self.second().text == "=",
            TokenKind::Label | TokenKind::DebugRecord => true,
            TokenKind::Word => {
                Opcode::from_keyword(self.token.text).is_some()
                    || matches!(self.token.text, "tail" | "musttail" | "notail" | "uselistorder")
                    || self.at_function()
            }
            _ => self.at("}") || self.at_end(),
        }
    }

    pub fn constant_expression(&mut self) -> Option<Instruction> {
        let first = self.bump();
        let opcode = Opcode::from_keyword(first.text)?;
        let mut expression = Instruction { opcode, ..Instruction::default() };
        while self.at_kind(TokenKind::Word) {
            expression.flags.push(self.flag()?);
        }
        self.expect("(")?;
        self.plain_operands(&mut expression)?;
        self.expect(")")?;
        expression.text = self.since(first.start);
        Some(expression)
    }

    pub fn bracketed_operands(&mut self, operands: &mut Vec<Value>) -> Option<()> {
        self.expect("[")?;
        self.each_until("]", |parser| parser.typed_value().map(|value| operands.push(value)))
    }

    /// Takes the result's name and the opcode.
    fn head(&mut self, instruction: &mut Instruction) {
        let mut after_name = self.clone();
        let name = match self.token.kind {
            TokenKind::Local => Some(after_name.name()),
            _ if self.at_missing() => after_name.skip_missing().and(None),
            _ => None,
        };
        if after_name.eat("=") {
            instruction.name = name;
            *self = after_name;
        }
        if matches!(self.token.text, "tail" | "musttail" | "notail") {
            instruction.flags.push(self.word());
        }
        if self.at_kind(TokenKind::DebugRecord) {
            instruction.opcode = Opcode::DebugRecord;
            instruction.detail = Detail::RecordKind(self.decoded());
        } else if let Some(opcode) = Opcode::from_keyword(self.token.text) {
            instruction.opcode = opcode;
            self.bump();
        }
    }

    fn tail(&mut self, instruction: &mut Instruction) -> Option<()> {
        use Opcode::*;
        instruction.ty = Type::Void;
        match instruction.opcode {
            Unknown => return None,
            Unreachable | Fence => {}
            Call | Invoke | CallBr => self.call(instruction)?,
            CatchSwitch | CatchPad | CleanupPad | CatchRet | CleanupRet => {
                self.funclet(instruction)?
            }
            DebugRecord => {
                self.expect("(")?;
                instruction.operands =
                    self.list_until(")", |parser| parser.value(Type::Metadata))?;
            }
            _ => {
                while self.at_kind(TokenKind::Word) && !self.at_type() {
                    instruction.flags.push(self.flag()?);
                }
                self.operands(instruction)?;
            }
        }
        while self.at("syncscope") || is_ordering(self.token.text) {
            instruction.flags.push(self.flag()?);
        }
        while self.eat(",") {
            if self.eat("align") {
                instruction.align = Some(self.number()?);
            } else if self.at_kind(TokenKind::MetadataName) {
                instruction.attachments.push(self.attachment()?);
            } else {
                instruction.ty = Type::Ptr(self.address_space()?);
            }
        }
        Some(())
    }

    fn flag(&mut self) -> Option<Text> {
        let word = self.bump();
        if matches!(word.text, "inrange" | "syncscope") {
            self.parenthesized()?;
        }
        Some(self.since(word.start))
    }

    fn operands(&mut self, instruction: &mut Instruction) -> Option<()> {
        use Opcode::*;
        let Instruction { operands, ty, .. } = instruction;
        match instruction.opcode {
            Ret if self.at_missing() => operands.push(self.typed_value()?),
            Ret => match self.ty()? {
                Type::Void => {}
                returned => operands.push(self.value(returned)?),
            },
            Switch => {
                self.operand_list(operands)?;
                self.expect("[")?;
                while !self.eat("]") {
                    self.operand_list(operands)?;
                }
            }
            IndirectBr | VaArg => {
                operands.push(self.typed_value()?);
                self.expect(",")?;
                match instruction.opcode {
                    VaArg => *ty = self.ty()?,
                    _ => self.bracketed_operands(operands)?,
                }
            }
            Alloca => {
                instruction.detail = Detail::Allocated(self.ty()?);
                *ty = Type::Ptr(0);
                if self.eat_comma_before(Self::at_type) {
                    operands.push(self.typed_value()?);
                }
            }
            Load => {
                *ty = self.ty()?;
                self.expect(",")?;
                operands.push(self.typed_value()?);
            }
            Phi => {
                *ty = self.ty()?;
                while self.eat("[") {
                    operands.push(self.value(ty.clone())?);
                    self.expect(",")?;
                    operands.push(self.value(Type::Label)?);
                    self.expect("]")?;
                    self.eat_comma_before(|next| next.at("["));
                }
            }
            LandingPad => {
                *ty = self.ty()?;
                if self.at("cleanup") {
                    instruction.flags.push(self.word());
                }
                while self.eat("catch") || self.eat("filter") {
                    operands.push(self.typed_value()?);
                }
            }
            opcode if opcode.is_binary() || matches!(opcode, ICmp | FCmp) => {
                let left = self.typed_value()?;
                self.expect(",")?;
                // LLVM prints both types when they differ, as they may in the middle of an edit.
                let mut typed = self.clone();
                let repeats_type = self.at_type() && !self.at_kind(TokenKind::Local);
                let right = match repeats_type.then(|| typed.typed_value()).flatten() {
                    Some(right) => {
                        *self = typed;
                        right
                    }
                    None => self.value(left.ty.clone())?,
                };
                *operands = vec![left, right];
                instruction.ty = result_type(instruction)?;
            }
            _ => self.plain_operands(instruction)?,
        }
        Some(())
    }

    /// The forms in which every operand has its type, as in any constant expression.
    fn plain_operands(&mut self, instruction: &mut Instruction) -> Option<()> {
        if instruction.opcode == Opcode::GetElementPtr {
            instruction.detail = Detail::GepSource(self.ty()?);
            self.expect(",")?;
        }
        instruction.operands.push(self.typed_value()?);
        // LLVM prints a type only once where all operands have it, as those of invalid IR may.
        while self.eat_comma_before(Self::at_bare_name) {
            instruction.operands.push(self.value(instruction.operands[0].ty.clone())?);
        }
        if self.eat_comma_before(Self::at_type) {
            self.operand_list(&mut instruction.operands)?;
        }
        if matches!(instruction.opcode, Opcode::ExtractValue | Opcode::InsertValue) {
            let mut indices = Vec::new();
            while self.eat_comma_before(|next| next.at_kind(TokenKind::Int)) {
                indices.push(self.number()?);
            }
            instruction.detail = Detail::Indices(indices);
        }
        instruction.ty = if instruction.opcode.is_cast() {
            self.expect("to")?;
            self.ty().filter(|_| instruction.operands.len() == 1)?
        } else {
            result_type(instruction)?
        };
        Some(())
    }

    /// Whether a whole operand comes next, and is only a name.
    fn at_bare_name(&self) -> bool {
        let is_last = || self.second().text == "," || self.ahead().at_line_start();
        (self.at_kind(TokenKind::Local) || self.at_kind(TokenKind::Global)) && is_last()
    }

    fn funclet(&mut self, instruction: &mut Instruction) -> Option<()> {
        let is_pad = self.eat("within");
        if !is_pad {
            self.expect("from")?;
        }
        instruction.operands.push(self.value(Type::Token)?);
        if is_pad {
            instruction.ty = Type::Token;
            self.bracketed_operands(&mut instruction.operands)?;
        }
        let (unwinds, goes_to) = (self.eat("unwind"), self.eat("to"));
        if (unwinds || goes_to) && !self.eat("caller") {
            instruction.operands.push(self.typed_value()?);
        }
        Some(())
    }

    fn operand_list(&mut self, operands: &mut Vec<Value>) -> Option<()> {
        operands.push(self.typed_value()?);
        while self.eat_comma_before(Self::at_type) {
            operands.push(self.typed_value()?);
        }
        Some(())
    }

    fn eat_comma_before(&mut self, wanted: impl Fn(&Self) -> bool) -> bool {
        let after = self.at(",").then(|| self.ahead()).filter(wanted);
        after.map(|after| *self = after).is_some()
    }

    /// Takes a token of an opaque instruction, and gives it as an operand if it names something.
    fn mention(&mut self) -> Option<Value> {
        let ty = if self.eat("label") { Type::Label } else { Type::Unknown };
        let start = self.token.start;
        let kind = match self.token.kind {
            TokenKind::Local => ValueKind::Local(self.name()),
            TokenKind::Global => ValueKind::Global(self.name()),
            _ if ty == Type::Label => return None,
            _ => {
                self.bump();
                return None;
            }
        };
        Some(Value { ty, text: self.since(start), kind })
    }
}

/// The type that follows from the operands; none if their number is wrong.
fn result_type(instruction: &Instruction) -> Option<Type> {
    use Opcode::*;
    Some(match (instruction.opcode, &instruction.operands[..]) {
        (Br, [_] | [_, _, _]) | (Resume, [_]) | (Store, [_, _]) => Type::Void,
        (ICmp | FCmp, [left, _]) => left.ty.with_scalar(Type::Int(1)),
        (FNeg | Freeze, [value])
        | (Select, [_, value, _])
        | (AtomicRmw, [_, value])
        | (InsertElement, [value, _, _])
        | (InsertValue, [value, _]) => value.ty.clone(),
        (ExtractElement, [vector, _]) => vector.ty.scalar().clone(),
        (ShuffleVector, [vector, _, mask]) => mask.ty.with_scalar(vector.ty.scalar().clone()),
        (CmpXchg, [_, value, _]) => {
            Type::Struct { fields: [value.ty.clone(), Type::Int(1)].into(), packed: false }
        }
        (ExtractValue, [aggregate]) => {
            let mut indices = instruction.indices()?.iter();
            let found = indices.try_fold(&aggregate.ty, |ty, &index| ty.element(index));
            found.cloned().unwrap_or_default()
        }
        (GetElementPtr, all @ [base, ..]) => {
            let vector = all.iter().find(|value| matches!(value.ty, Type::Vector { .. }));
            vector.unwrap_or(base).ty.with_scalar(base.ty.scalar().clone())
        }
        (opcode, [left, _]) if opcode.is_binary() => left.ty.clone(),
        _ => return None,
    })
}
