//! Attributes, and the other keywords that are written like them.

use super::Parser;
use crate::ir::lexer::TokenKind;
use crate::ir::{Attribute, Attributes, Text};

/// Reads `attributes #0 = { ... }`, or any tail of that which holds the attributes.
pub fn attribute_group(text: &Text) -> Attributes {
    let mut parser = Parser::new(text);
    if parser.eat("attributes") {
        parser.bump();
        parser.eat("=");
    }
    parser.eat("{");
    parser.attributes(|_| false).unwrap_or_default()
}

pub fn take_calling_convention(attributes: &mut Attributes) -> Option<Text> {
    const FAMILIES: [&str; 5] = ["amdgpu_", "ptx_", "spir_", "aarch64_", "riscv_"];
    let found = attributes.take(|word| {
        word.ends_with("cc")
            || word.starts_with("cc")
            || FAMILIES.iter().any(|family| word.starts_with(family))
    });
    found.map(|attribute| attribute.text)
}

impl Parser<'_> {
    /// Takes attributes up to a word at which `stops`, or a token that is no attribute.
    pub fn attributes(&mut self, stops: impl Fn(&Self) -> bool) -> Option<Attributes> {
        let mut attributes = Vec::new();
        while match self.token.kind {
            TokenKind::Word => !stops(self),
            TokenKind::String => self.token.text.starts_with('"'),
            kind => kind == TokenKind::AttributeGroup,
        } {
            attributes.push(self.attribute()?);
        }
        Some(Attributes(attributes))
    }

    fn attribute(&mut self) -> Option<Attribute> {
        let first = self.token;
        let name = if first.kind == TokenKind::String { self.decoded() } else { self.word() };
        let takes_bare =
            matches!(first.text, "align" | "cc" | "section" | "partition" | "gc" | "code_model");
        let argument = if self.at("(") {
            Some(self.parenthesized()?)
        } else if self.eat("=") || takes_bare {
            Some(self.decoded())
        } else {
            None
        };
        let takes_type = matches!(
            first.text,
            "byval" | "byref" | "sret" | "elementtype" | "inalloca" | "preallocated"
        );
        let ty = argument.as_ref().filter(|_| takes_type).and_then(|text| Parser::new(text).ty());
        Some(Attribute { text: self.since(first.start), name, argument, ty })
    }
}
