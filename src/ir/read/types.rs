//! Types.

use std::sync::Arc;

use super::Parser;
use crate::ir::lexer::TokenKind;
use crate::ir::{FunctionType, Text, Type};

/// Reads `%name = type { ... }`. An opaque struct has no body.
pub fn type_body(text: &Text) -> Option<Type> {
    let mut parser = Parser::after_equals(text);
    parser.eat("type");
    parser.ty()
}

impl Parser<'_> {
    pub fn at_type(&self) -> bool {
        match self.token.kind {
            TokenKind::Local => true,
            TokenKind::Word => self.at("target") || Type::from_keyword(self.token.text).is_some(),
            _ => matches!(self.token.text, "[" | "{" | "<"),
        }
    }

    pub fn ty(&mut self) -> Option<Type> {
        let mut ty = self.nested(Self::base_type)?;
        loop {
            ty = match self.token.text {
                "*" => {
                    self.bump();
                    Type::Ptr(0)
                }
                "addrspace" => {
                    let space = self.address_space()?;
                    self.eat("*");
                    Type::Ptr(space)
                }
                "(" if !matches!(ty, Type::Function(_)) => {
                    self.nested(|parser| parser.function_type(ty))?
                }
                _ => return Some(ty),
            };
        }
    }

    pub fn address_space(&mut self) -> Option<u32> {
        self.expect("addrspace")?;
        self.parenthesized()?.parse().ok()
    }

    fn base_type(&mut self) -> Option<Type> {
        if self.at_kind(TokenKind::Local) {
            return Some(Type::Named(self.name()));
        }
        let first = self.bump();
        match first.text {
            "{" => self.struct_type(false),
            "[" => {
                let (len, element) = self.sequence("]")?;
                Some(Type::Array { len, element })
            }
            "<" if self.eat("{") => self.struct_type(true).filter(|_| self.eat(">")),
            "<" => {
                let scalable = self.eat("vscale") && self.eat("x");
                let (len, element) = self.sequence(">")?;
                Some(Type::Vector { len, element, scalable })
            }
            "target" => self.parenthesized().map(|_| Type::Target(self.since(first.start))),
            word => Type::from_keyword(word),
        }
    }

    fn struct_type(&mut self, packed: bool) -> Option<Type> {
        let fields = self.list_until("}", Self::ty)?.into();
        Some(Type::Struct { fields, packed })
    }

    fn sequence(&mut self, close: &str) -> Option<(u64, Arc<Type>)> {
        let len = self.number()?;
        self.expect("x")?;
        let element = self.ty()?;
        self.expect(close)?;
        Some((len, element.into()))
    }

    fn function_type(&mut self, result: Type) -> Option<Type> {
        let mut function = FunctionType { result, ..FunctionType::default() };
        self.expect("(")?;
        self.each_until(")", |parser| {
            function.variadic = parser.eat("...");
            if !function.variadic {
                function.parameters.push(parser.ty()?);
            }
            Some(())
        })?;
        Some(Type::Function(function.into()))
    }
}
