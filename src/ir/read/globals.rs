//! Function headers and global variables. Each keeps what was read before any trouble.

use super::Parser;
use super::attributes::take_calling_convention;
use super::body::Numbering;
use crate::ir::lexer::TokenKind;
use crate::ir::{Attributes, Global, Header, Opcode, Parameter, Text, Type};

pub fn header(text: &Text) -> Header {
    Parser::new(text).header(&mut Numbering::default())
}

pub fn global(text: &Text) -> Global {
    let mut global = Global { text: text.clone(), ..Global::default() };
    Parser::new(text).fill_global(&mut global);
    global
}

impl Parser<'_> {
    /// Stops before the `{` of a body.
    pub fn header(&mut self, numbering: &mut Numbering) -> Header {
        let start = self.token.start;
        let mut header =
            Header { is_definition: self.bump().text == "define", ..Header::default() };
        let after_keyword = self.clone();
        if self.fill_header(&mut header, numbering).is_none() {
            *self = after_keyword;
            while !(self.at_definition() || self.at("{") && self.ahead().at_item_start()) {
                if self.at_kind(TokenKind::Global) && header.name.is_empty() {
                    header.name = self.name();
                } else {
                    self.bump();
                }
            }
        }
        header.text = self.since(start);
        header
    }

    fn fill_header(&mut self, header: &mut Header, numbering: &mut Numbering) -> Option<()> {
        while self.at_kind(TokenKind::MetadataName) {
            header.attachments.push(self.attachment()?);
        }
        let mut prefix = self.attributes(Self::at_type)?;
        header.linkage = take_linkage(&mut prefix);
        header.calling_convention = take_calling_convention(&mut prefix);
        header.attributes.0.extend(std::iter::from_fn(|| prefix.take(is_visibility)));
        header.return_attributes = prefix;
        header.return_type = self.ty()?;
        header.name = self.at_kind(TokenKind::Global).then(|| self.name())?;
        self.expect("(")?;
        self.each_until(")", |parser| {
            header.variadic = parser.eat("...");
            if !header.variadic {
                let ty = parser.ty()?;
                let attributes = parser.attributes(|_| false)?;
                let name = numbering.name(parser.at_kind(TokenKind::Local).then(|| parser.name()));
                header.parameters.push(Parameter { name, ty, attributes });
            }
            Some(())
        })?;
        while !self.at("{") && !self.at_definition() {
            if self.at_kind(TokenKind::MetadataName) {
                header.attachments.push(self.attachment()?);
            } else if self.eat("personality") {
                header.personality = Some(self.typed_value()?);
            } else if self.eat("prefix") || self.eat("prologue") {
                self.typed_value()?;
            } else {
                let mut more = self.attributes(|at| {
                    matches!(at.token.text, "personality" | "prefix" | "prologue")
                        || at.at_definition()
                })?;
                more.first()?;
                if let Some(gc) = more.take(|name| name == "gc") {
                    header.gc = gc.argument;
                }
                header.attributes.0.extend(more.0);
            }
        }
        Some(())
    }

    fn fill_global(&mut self, global: &mut Global) -> Option<()> {
        global.name = self.name();
        self.expect("=")?;
        global.attributes = self
            .attributes(|at| matches!(at.token.text, "global" | "constant" | "alias" | "ifunc"))?;
        global.linkage = take_linkage(&mut global.attributes);
        global.kind = self.word();
        global.ty = self.ty()?;
        if global.kind == "alias" || global.kind == "ifunc" {
            self.expect(",")?;
            global.initializer = match Opcode::from_keyword(self.token.text) {
                Some(_) => self.value(Type::Ptr(0)),
                None => self.typed_value(),
            };
        } else if !matches!(global.linkage.as_deref(), Some("external" | "extern_weak")) {
            global.initializer = Some(self.value(global.ty.clone())?);
        }
        loop {
            global.attributes.0.extend(self.attributes(|_| false)?.0);
            self.expect(",")?;
            if self.at_kind(TokenKind::MetadataName) {
                global.attachments.push(self.attachment()?);
            }
        }
    }
}

fn take_linkage(attributes: &mut Attributes) -> Option<Text> {
    let found = attributes.take(|word| {
        matches!(word, "private" | "internal" | "external" | "available_externally" | "common")
            || matches!(word, "linkonce" | "linkonce_odr" | "weak" | "weak_odr")
            || matches!(word, "appending" | "extern_weak")
    });
    found.map(|attribute| attribute.text)
}

fn is_visibility(word: &str) -> bool {
    matches!(word, "dso_local" | "dso_preemptable" | "dllimport" | "dllexport")
        || matches!(word, "default" | "hidden" | "protected")
}
