//! A whole file: functions are read at once, and all else is only found, to be read on demand.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Parser;
use crate::ir::lexer::TokenKind;
use crate::ir::{Entry, Module, Source, Span, Text};

pub fn module(text: &Text) -> Module<'static> {
    let mut parser = Parser::new(text);
    let mut lines = Lines { text, offset: 0, line: 1 };
    let mut file = File { text: text.clone(), ..File::default() };
    let mut functions = Vec::new();
    let (mut data_layout, mut triple) = (Text::default(), Text::default());
    while !parser.at_end() {
        if parser.at_function() {
            let function = parser.function(&mut lines);
            if let Some(span) = function.span {
                file.functions.entry(function.header.name.clone()).or_insert(span);
            }
            functions.push(function.into());
            continue;
        }
        let mut definition = parser.clone();
        parser.bump();
        while !parser.at_definition() {
            parser.bump();
        }
        if definition.eat("target") {
            let setting = if definition.eat("triple") { &mut triple } else { &mut data_layout };
            definition.eat("datalayout");
            definition.eat("=");
            *setting = definition.decoded();
        } else {
            let span = lines.span(definition.token.start..parser.taken_end);
            file.add(definition, span);
        }
    }
    Module::new(file, &data_layout, &triple, functions)
}

impl Parser<'_> {
    pub fn at_function(&self) -> bool {
        self.at("define") || self.at("declare")
    }

    /// Whether something of the top level, or the end, comes next.
    pub fn at_definition(&self) -> bool {
        use TokenKind::*;
        match self.token.kind {
            Local | Global | Comdat | MetadataId | MetadataName => self.second().text == "=",
            Word => match self.token.text {
                "attributes" | "source_filename" | "uselistorder" | "uselistorder_bb" => true,
                "target" | "module" => {
                    matches!(self.second().text, "triple" | "datalayout" | "asm")
                }
                _ => self.at_function(),
            },
            _ => self.at("^") || self.at_end(),
        }
    }
}

/// Counts lines as reading moves forward.
pub struct Lines<'a> {
    text: &'a str,
    offset: usize,
    line: usize,
}

impl Lines<'_> {
    /// `range` must not start before the last one did.
    pub fn span(&mut self, range: Range<usize>) -> Span {
        self.line += self.text[self.offset..range.start].matches('\n').count();
        self.offset = range.start;
        Span { start: range.start, end: range.end, line: self.line }
    }
}

/// Where each definition is. Of several with one name, the first counts.
#[derive(Default)]
struct File {
    text: Text,
    types: FxHashMap<Text, Span>,
    globals: FxHashMap<Text, Span>,
    functions: FxHashMap<Text, Span>,
    named_metadata: FxHashMap<Text, Span>,
    groups: FxHashMap<u32, Span>,
    nodes: FxHashMap<u32, Span>,
}

impl File {
    fn add(&mut self, mut definition: Parser<'_>, span: Span) -> Option<()> {
        definition.eat("attributes");
        let id = || definition.token.name().parse().ok();
        match definition.token.kind {
            TokenKind::MetadataId => self.nodes.entry(id()?).or_insert(span),
            TokenKind::AttributeGroup => self.groups.entry(id()?).or_insert(span),
            TokenKind::Local => self.types.entry(definition.name()).or_insert(span),
            TokenKind::Global => self.globals.entry(definition.name()).or_insert(span),
            TokenKind::MetadataName => self.named_metadata.entry(definition.name()).or_insert(span),
            _ => return None,
        };
        Some(())
    }
}

impl Source for File {
    fn text(&self, entry: Entry<'_>) -> Option<Text> {
        Some(self.text.slice(self.span(entry)?.range()))
    }

    fn global_names(&self) -> Vec<Text> {
        let mut globals: Vec<_> = self.globals.iter().collect();
        globals.sort_by_key(|(_, span)| span.start);
        globals.into_iter().map(|(name, _)| name.clone()).collect()
    }

    fn span(&self, entry: Entry<'_>) -> Option<Span> {
        match entry {
            Entry::Type(name) => self.types.get(name),
            Entry::Global(name) => self.globals.get(name),
            Entry::Function(name) => self.functions.get(name),
            Entry::NamedMetadata(name) => self.named_metadata.get(name),
            Entry::AttributeGroup(id) => self.groups.get(&id),
            Entry::Node(id) => self.nodes.get(&id),
        }
        .copied()
    }

    fn node_ids(&self) -> Vec<u32> {
        let mut ids: Vec<_> = self.nodes.keys().copied().collect();
        ids.sort_unstable();
        ids
    }
}
