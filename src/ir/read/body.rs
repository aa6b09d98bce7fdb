//! A function with its blocks.

use super::Parser;
use super::file::Lines;
use crate::ir::lexer::TokenKind;
use crate::ir::{Block, Function, Placed, Text, Type};

/// Gives unnamed values and blocks the numbers that LLVM does.
#[derive(Default)]
pub struct Numbering {
    next: u64,
}

impl Numbering {
    pub fn name(&mut self, written: Option<Text>) -> Text {
        let name = written.unwrap_or_else(|| self.next.to_string().into());
        if let Ok(number) = name.parse::<u64>() {
            self.next = number.saturating_add(1);
        }
        name
    }
}

impl Parser<'_> {
    pub fn function(&mut self, lines: &mut Lines<'_>) -> Function {
        let start = self.token.start;
        let mut numbering = Numbering::default();
        let header = self.header(&mut numbering);
        let span = lines.span(start..self.taken_end);
        let blocks = if self.eat("{") { self.blocks(numbering, lines) } else { Vec::new() };
        let mut function = Function::new(header, blocks);
        function.span = Some(span);
        function
    }

    fn blocks(&mut self, mut numbering: Numbering, lines: &mut Lines<'_>) -> Vec<Block> {
        let mut blocks = Vec::new();
        let mut key = 0;
        while !self.at_body_end() {
            let span = Some(lines.span(self.token.span()));
            let label = self.at_kind(TokenKind::Label).then(|| self.name());
            let mut block = Block { name: numbering.name(label), instructions: Vec::new(), span };
            // As in LLVM, what follows a terminator is a new block, with or without a label.
            while !self.at_body_end()
                && !self.at_kind(TokenKind::Label)
                && block.instructions.last().is_none_or(|last| !last.opcode.is_terminator())
            {
                let start = self.token.start;
                let mut instruction = self.instruction(
                    |after| after.at_line_start() || after.at_item_start(),
                    Self::at_resumption,
                );
                if instruction.name.is_some() || !instruction.opaque && instruction.ty != Type::Void
                {
                    instruction.name = Some(numbering.name(instruction.name.take()));
                }
                let span = Some(lines.span(start..self.taken_end));
                block.instructions.push(Placed { key, instruction: instruction.into(), span });
                key += 1;
            }
            blocks.push(block);
        }
        while !self.at_end() && !self.at_function() && !self.eat("}") {
            self.bump();
        }
        blocks
    }

    fn at_body_end(&self) -> bool {
        self.at("}") || self.at("uselistorder") || self.at_end() || self.at_function()
    }

    /// Where reading can go on after an opaque instruction.
    fn at_resumption(&self) -> bool {
        let closes_body = || self.at("}") && self.ahead().at_definition();
        self.at_line_start() && self.at_item_start() || closes_body()
    }
}
