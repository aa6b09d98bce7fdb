//! Looks at metadata. A node is printed when it is first seen, and again only if LLVM edits it.

use rustc_hash::FxHashMap;

use super::template::{metadata_name, punch_globals};
use super::{Cause, NIL, Node, Operands, Shadow, fingerprint};
use crate::ir::lexer::{TokenKind, tokens};
use crate::llvm::{Class, Metadata, MetadataKind, Value, prefetch};
use crate::protocol::Event;
use crate::trace::wire::{Content, Edit};
use crate::trace::{HOLE, Id, Kind, TextId};

const NODES_AHEAD: usize = 12;

#[derive(Default)]
pub struct Table {
    ids: FxHashMap<Metadata, Id>,
    /// A node of the input keeps the file's number. Others get higher ones.
    pub numbers: FxHashMap<Metadata, u32>,
    next_number: u32,
    editable: Vec<Editable>,
    /// How many of those were there at the last pass boundary.
    old: usize,
    /// Inlining copies a location many times, with other scopes.
    locations: FxHashMap<(usize, usize, usize), TextId>,
    /// Constants that stand for `metadata` operands.
    wrapped: FxHashMap<(TextId, Operands), Id>,
    named: FxHashMap<Vec<u8>, Id>,
}

/// A node that LLVM might edit.
#[derive(Clone, Copy)]
struct Editable {
    node: Metadata,
    id: Id,
    holds_values: bool,
    fingerprint: u64,
}

impl Editable {
    fn new(node: Metadata, id: Id) -> Editable {
        let holds_values =
            node.operands().iter().flatten().any(|operand| {
                matches!(operand.kind(), MetadataKind::Value | MetadataKind::Arguments)
            });
        Editable { node, id, holds_values, fingerprint: fingerprint::of_node(node, holds_values) }
    }
}

impl Table {
    pub fn new(numbers: FxHashMap<Metadata, u32>) -> Table {
        Table {
            next_number: numbers.values().max().map_or(0, |last| last.saturating_add(1)),
            numbers,
            ..Table::default()
        }
    }
}

/// Whether LLVM prints it as `!n` rather than in place.
fn is_numbered(metadata: Metadata) -> bool {
    matches!(metadata.kind(), MetadataKind::Node | MetadataKind::Location)
}

impl Shadow {
    /// The id of a node, which is reported with all that it refers to. `None` while it is unfinished.
    pub(super) fn metadata_id(&mut self, root: Metadata) -> Option<Id> {
        if let Some(&id) = self.metadata.ids.get(&root) {
            return Some(id);
        }
        if root.kind() == MetadataKind::Expression {
            let content = Content { template: self.intern(&root.print()), ..Content::default() };
            let id = self.define(Kind::Constant, content);
            self.metadata.ids.insert(root, id);
            return Some(id);
        }
        // In the order in which LLVM numbers them.
        let (mut new, mut pending) = (Vec::new(), vec![root]);
        let Id(first) = self.nodes.next_id();
        while let Some(node) = pending.pop() {
            if !is_numbered(node) || self.metadata.ids.contains_key(&node) {
                continue;
            }
            if !node.is_settled() && !self.is_settled {
                new.iter().for_each(|node| _ = self.metadata.ids.remove(node));
                return None;
            }
            self.metadata.ids.insert(node, Id(first + new.len() as u32));
            new.push(node);
            pending.extend(node.operands().iter().rev().flatten());
        }
        new.iter().for_each(|_| _ = self.declare(Kind::Metadata, NIL, None));
        for (&node, id) in new.iter().zip((first..).map(Id)) {
            let Table { numbers, next_number, .. } = &mut self.metadata;
            let number = *numbers
                .entry(node)
                .or_insert_with(|| std::mem::replace(next_number, next_number.saturating_add(1)));
            let (template, operands) = self.node_text(node);
            let name = self.add_text(number.to_string());
            self.send(Event::Define(id, Content { name, template, operands }));
            if node.kind() == MetadataKind::Node {
                self.metadata.editable.push(Editable::new(node, id));
            }
        }
        self.metadata.ids.get(&root).copied()
    }

    pub(super) fn metadata_at(&self, address: usize) -> Option<Id> {
        self.metadata.ids.get(&std::num::NonZeroUsize::new(address)?).copied()
    }

    fn node_text(&mut self, node: Metadata) -> (TextId, Operands) {
        let children = node.operands().into_iter().flatten();
        if node.kind() == MetadataKind::Location {
            let operands: Operands =
                children.filter_map(|child| self.metadata.ids.get(&child).copied()).collect();
            let key = (node.header(), node.location_atom(), operands.len());
            if let Some(&template) = self.metadata.locations.get(&key) {
                return (template, operands);
            }
            let (template, operands) = self.printed_node(node);
            self.metadata.locations.insert(key, template);
            return (template, operands);
        }
        self.printed_node(node)
    }

    /// Outside a module LLVM writes a node as `<address>`, and a location in full.
    fn printed_node(&mut self, node: Metadata) -> (TextId, Operands) {
        let printed = node.print();
        let text = printed.split_once(" = ").map_or("", |(_, text)| text);
        let children = || node.operands().into_iter().flatten();
        let mut globals = Vec::new();
        for value in children().filter_map(Metadata::value) {
            if value.ty().can_hold_structs() || value.operands().len() > 0 {
                self.operand_id(value, NIL);
            }
            self.collect_globals(value, &mut globals);
        }
        let text = self.spelling.printer.number_types(text.to_owned());
        let (text, globals) = punch_globals(&text, globals);
        let mut globals = globals.into_iter();
        let mut locations = children().filter(|child| child.kind() == MetadataKind::Location);
        let by_address: FxHashMap<usize, Metadata> = children()
            .filter(|&child| is_numbered(child))
            .map(|child| (child.address(), child))
            .collect();
        let (mut template, mut operands, mut copied) = (String::new(), Operands::new(), 0);
        let mut rest = tokens(&text).skip(1 + usize::from(node.is_distinct())).peekable();
        while let Some(token) = rest.next() {
            let address = |text: &str| usize::from_str_radix(text.strip_prefix("0x")?, 16).ok();
            let (child, end) = if token.text.starts_with(HOLE) {
                operands.extend(globals.next());
                continue;
            } else if token.text == "<"
                && let Some(&child) =
                    rest.peek().and_then(|next| by_address.get(&address(next.text)?))
            {
                (Some(child), rest.nth(1))
            } else if token.kind == TokenKind::MetadataName && token.text == "!DILocation" {
                let mut depth = 0;
                let closing = rest.find(|token| {
                    depth += i32::from(token.text == "(") - i32::from(token.text == ")");
                    depth == 0
                });
                (locations.next(), closing)
            } else {
                continue;
            };
            if let Some((id, end)) = child.and_then(|child| self.metadata_id(child)).zip(end) {
                template.push_str(&text[copied..token.start]);
                template.push(HOLE);
                operands.push(id);
                copied = end.end();
            }
        }
        (self.intern(&(template + &text[copied..])), operands)
    }

    /// The id of what a `metadata` argument of a call holds.
    pub(super) fn metadata_operand(&mut self, metadata: Metadata, function: Id) -> Option<Id> {
        if is_numbered(metadata) {
            return self.metadata_id(metadata);
        }
        let (mut template, mut operands) = (String::new(), Operands::new());
        self.write_metadata_operand(metadata, function, &mut template, &mut operands)?;
        // A constant may not hold another, so those are spelled out.
        let (mut flat, mut inner) = (String::new(), Operands::new());
        let mut pieces = template.split(HOLE);
        flat.extend(pieces.next());
        for (piece, (&operand, held)) in pieces.zip(operands.iter().zip(held_by(metadata))) {
            match held.value().filter(|value| !is_printed_by_name(*value)) {
                Some(constant) => {
                    let text = self.spelling.printer.number_types(constant.print());
                    let mut globals = Vec::new();
                    self.collect_globals(constant, &mut globals);
                    let (text, globals) =
                        punch_globals(&text[self.type_text(constant.ty()).len() + 1..], globals);
                    flat.push_str(&text);
                    inner.extend(globals);
                }
                None if held.kind() == MetadataKind::Expression => flat.push_str(&held.print()),
                None => {
                    flat.push(HOLE);
                    inner.push(operand);
                }
            }
            flat.push_str(piece);
        }
        let key = (self.intern(&flat), inner);
        Some(self.metadata.wrapped.get(&key).copied().unwrap_or_else(|| {
            let id = self.define(
                Kind::Constant,
                Content { template: key.0, operands: key.1.clone(), ..Content::default() },
            );
            self.metadata.wrapped.insert(key, id);
            id
        }))
    }

    /// Writes metadata as it is written in a debug record.
    pub(super) fn write_metadata_operand(
        &mut self,
        metadata: Metadata,
        function: Id,
        template: &mut String,
        operands: &mut Operands,
    ) -> Option<()> {
        match metadata.kind() {
            MetadataKind::String => template.push_str(&metadata.print()),
            MetadataKind::Value => {
                let value = metadata.value()?;
                operands.push(self.operand_id(value, function)?);
                template.push_str(&self.type_text(value.ty()));
                template.extend([' ', HOLE]);
            }
            MetadataKind::Arguments => {
                template.push_str("!DIArgList(");
                for (index, argument) in metadata.operands().iter().enumerate() {
                    template.push_str(if index == 0 { "" } else { ", " });
                    self.write_metadata_operand((*argument)?, function, template, operands)?;
                }
                template.push(')');
            }
            _ => {
                operands.push(self.metadata_id(metadata)?);
                template.push(HOLE);
            }
        }
        Some(())
    }

    /// Reports edits to nodes: to all of them, or to those made since the last call, which is
    /// where a function pass's edits are.
    pub(super) fn scan_metadata(&mut self, all: bool) {
        let mut index = if all { 0 } else { self.metadata.old };
        while let Some(&last @ Editable { node, id, .. }) = self.metadata.editable.get(index) {
            if let Some(ahead) = self.metadata.editable.get(index + NODES_AHEAD) {
                // Its operands lie before it.
                [0, 64, 128].into_iter().for_each(|back| prefetch(ahead.node.address() - back));
            }
            if fingerprint::of_node(node, last.holds_values) != last.fingerprint {
                self.metadata.editable[index] = Editable::new(node, id);
                let (template, operands) = self.node_text(node);
                self.change(id, Edit::Modify(template, operands), Cause::Inferred);
            }
            index += 1;
        }
        self.metadata.old = index;
    }

    pub(super) fn scan_named_metadata(&mut self) {
        let mut actual = Vec::new();
        for (name, nodes) in self.module.named_metadata() {
            let id = self.metadata.named.get(&name).copied().unwrap_or_else(|| {
                let id = self.declare(Kind::NamedMetadata, NIL, None);
                self.nodes.insert(id, Node::new(Kind::NamedMetadata, NIL));
                self.metadata.named.insert(name.clone(), id);
                id
            });
            let operands: Operands =
                nodes.into_iter().filter_map(|node| self.metadata_id(node)).collect();
            let template = format!("!{{{}}}", vec![HOLE.to_string(); operands.len()].join(", "));
            let content = Content {
                name: self.intern(&metadata_name(&name)),
                template: self.intern(&template),
                operands,
            };
            self.update(id, content, Cause::Inferred);
            actual.push(id);
        }
        for id in self.arrange(Id::NAMED_METADATA, &actual, |_, _| true) {
            self.erase(id, Cause::Inferred);
        }
    }
}

/// What each hole that `write_metadata_operand` makes stands for.
fn held_by(metadata: Metadata) -> Vec<Metadata> {
    if metadata.kind() == MetadataKind::Arguments {
        metadata.operands().iter().flatten().copied().collect()
    } else {
        vec![metadata]
    }
}

/// Whether its users print a name or a label for it, and not the value itself.
fn is_printed_by_name(value: Value) -> bool {
    matches!(value.class(), Class::Argument | Class::Block | Class::Instruction | Class::Global(_))
}
