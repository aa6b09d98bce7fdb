//! Turns LLVM's print of a value into a template and operands.
//!
//! Printing is slow, so an instruction is printed once per shape: all that it says but its name,
//! its operands and its metadata.

use std::ffi::CString;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::fingerprint::STALE;
use super::{Cause, NIL, Operands, Shadow, wide};
use crate::ir::lexer::{Token, TokenKind, tokens};
use crate::llvm::{Class, GlobalList, Module, PLACEHOLDER, Printed, Type, Value, ValuePrinter};
use crate::trace::wire::Content;
use crate::trace::{HOLE, Id, Kind, TextId};

/// How LLVM prints a global with no name outside its module.
const UNNAMED_GLOBAL: &str = "<badref>";

pub type AttachmentKinds = SmallVec<[u32; 4]>;

pub struct Cache {
    pub printer: ValuePrinter,
    shapes: FxHashMap<Box<[usize]>, Rc<Shape>>,
    key: Vec<usize>,
    templates: FxHashMap<(usize, AttachmentKinds), TextId>,
    attachment_names: Vec<String>,
    types: FxHashMap<Type, Rc<str>>,
    /// Each `%name = type …` that the trace has.
    named_types: FxHashSet<String>,
    /// The struct types that the texts above call by name.
    type_names: Vec<(CString, Type)>,
    /// Attribute groups and comdats, by their text.
    shared: FxHashMap<String, Id>,
    attribute_groups: u32,
    /// Constants that live as long as the context, and so need no node.
    plain_constants: FxHashMap<Value, Id>,
    pub wide: wide::Cache,
}

pub struct Shape {
    number: usize,
    pub template: String,
    pub holes: Vec<Hole>,
}

#[derive(Clone, Copy)]
pub enum Hole {
    Operand(usize),
    Fixed(Id),
}

impl Cache {
    pub fn new(module: Module) -> Cache {
        Cache {
            printer: ValuePrinter::beside(module),
            shapes: FxHashMap::default(),
            key: Vec::new(),
            templates: FxHashMap::default(),
            attachment_names: Vec::new(),
            types: FxHashMap::default(),
            named_types: FxHashSet::default(),
            type_names: Vec::new(),
            shared: FxHashMap::default(),
            attribute_groups: 0,
            plain_constants: FxHashMap::default(),
            wide: wide::Cache::default(),
        }
    }
}

impl Shadow {
    /// The instruction must be in a function, and have all its operands.
    pub(super) fn shape_of(&mut self, instruction: Value) -> Rc<Shape> {
        let is_variadic = instruction.is_call()
            && instruction.function().is_some_and(|function| function.value_type().is_variadic());
        let key = &mut self.spelling.key;
        key.clear();
        instruction.describe_instruction(|word| key.push(word));
        key.extend(instruction.operands().flatten().map(|operand| operand.ty().address()));
        key.push(
            instruction.constant_array_size().map_or(usize::from(is_variadic), Value::address),
        );
        if let Some(shape) = self.spelling.shapes.get(self.spelling.key.as_slice()) {
            return shape.clone();
        }
        let printed = self.spelling.printer.instruction(instruction, is_variadic);
        let attributes = self.harvest(&printed);
        let (template, holes) = punch(&printed.line, |token| match token.kind {
            TokenKind::AttributeGroup => attributes.map(Hole::Fixed),
            _ => placeholder_index(token).map(Hole::Operand),
        });
        let shape = Rc::new(Shape { number: self.spelling.shapes.len(), template, holes });
        self.spelling.shapes.insert(self.spelling.key.as_slice().into(), shape.clone());
        shape
    }

    /// Adds the attached nodes to `operands`, and returns their kinds.
    pub(super) fn attachments(
        &mut self,
        value: Value,
        operands: &mut Operands,
    ) -> Option<AttachmentKinds> {
        let mut attached = SmallVec::<[_; 4]>::new();
        value.for_each_attachment(|kind, node| attached.push((kind, node)));
        attached
            .into_iter()
            .map(|(kind, node)| self.metadata_id(node).map(|id| (operands.push(id), kind).1))
            .collect()
    }

    pub(super) fn with_attachments(&mut self, shape: &Shape, kinds: AttachmentKinds) -> TextId {
        let key = (shape.number, kinds);
        self.spelling.templates.get(&key).copied().unwrap_or_else(|| {
            let text = shape.template.clone() + &self.attachment_text(&key.1, ", ");
            let template = self.intern(&text);
            self.spelling.templates.insert(key, template);
            template
        })
    }

    pub(super) fn attachment_text(&mut self, kinds: &[u32], separator: &str) -> String {
        let names = &mut self.spelling.attachment_names;
        if kinds.iter().any(|&kind| kind as usize >= names.len()) {
            *names = self
                .module
                .context()
                .attachment_names()
                .iter()
                .map(|name| metadata_name(name))
                .collect();
        }
        kinds.iter().map(|&kind| format!("{separator}!{} {HOLE}", names[kind as usize])).collect()
    }

    pub(super) fn global_text(
        &mut self,
        id: Id,
        global: Value,
        list: GlobalList,
        arguments: &[Id],
    ) -> Option<(TextId, Operands)> {
        let mut values: Vec<Value> = global.operands().collect::<Option<_>>()?;
        let mut attached = Operands::new();
        let kinds = self.attachments(global, &mut attached)?;
        let printed = match list {
            GlobalList::Functions => self.spelling.printer.function(global),
            GlobalList::Variables => self.spelling.printer.variable(global),
            GlobalList::Aliases | GlobalList::IFuncs => {
                self.type_text(global.value_type());
                values.iter().for_each(|&target| _ = self.operand_id(target, NIL));
                // This print has the metadata already, with numbers of its own.
                let line = global.print();
                let end = tokens(&line)
                    .find(|token| token.kind == TokenKind::MetadataName)
                    .map_or(line.len(), |token| token.start - 2);
                Printed { line: line[..end].trim().to_owned(), ..Printed::default() }
            }
        };
        let attributes = self.harvest(&printed);
        let mut line = printed.line.as_str();
        let (mut initializer, mut globals) = (None, Vec::new());
        if list == GlobalList::Functions {
            globals.push(id);
            // The personality is stored first and printed last.
            let personality = values.len().min(1);
            values.rotate_left(personality);
        } else {
            line = &line[tokens(line).nth(2).map_or(0, |token| token.start)..];
        }
        match values.first() {
            Some(&value) if list == GlobalList::Variables => {
                initializer = Some(self.operand_id(value, NIL)?)
            }
            _ => values.iter().for_each(|&value| self.collect_globals(value, &mut globals)),
        }
        let mut globals = globals.into_iter();
        let (mut template, mut operands) = punch(line, |token| match token.kind {
            TokenKind::Global => globals.next(),
            TokenKind::AttributeGroup => attributes,
            TokenKind::Word if token.text == "poison" => initializer.take(),
            _ => arguments.get(placeholder_index(token)?).copied(),
        });
        let attachments =
            self.attachment_text(&kinds, if list == GlobalList::Functions { " " } else { ", " });
        let (at, index) = match list {
            GlobalList::Functions if template.starts_with("declare") => ("declare".len(), 0),
            GlobalList::Variables if attributes.is_some() => {
                (template.len() - HOLE.len_utf8() - 1, operands.len() - 1)
            }
            _ => (template.len(), operands.len()),
        };
        template.insert_str(at, &attachments);
        operands.splice(index..index, attached);
        operands.extend(printed.comdat.and_then(|line| self.comdat_id(&line)));
        Some((self.intern(&template), operands.into()))
    }

    pub(super) fn constant_id(&mut self, constant: Value) -> Id {
        if let Some(id) =
            self.spelling.plain_constants.get(&constant).copied().or_else(|| self.known(constant))
        {
            return id;
        }
        let printed = self.spelling.printer.constant(constant);
        self.harvest(&printed);
        let text = printed.line.get(self.type_text(constant.ty()).len() + 1..).unwrap_or_default();
        // An array of data can be destroyed, and its address used again.
        if constant.class() == Class::Data && !text.starts_with(['[', '<', 'c', 's', 'z']) {
            let content = Content { template: self.intern(text), ..Content::default() };
            let id = self.define(Kind::Constant, content);
            self.spelling.plain_constants.insert(constant, id);
            return id;
        }
        let mut globals = Vec::new();
        self.collect_globals(constant, &mut globals);
        let (template, operands) = punch_globals(text, globals);
        let id = self.adopt(constant, Kind::Constant, NIL, None);
        let content = Content {
            template: self.intern(&template),
            operands: operands.into(),
            ..Content::default()
        };
        self.update(id, content, Cause::Inferred);
        self.remember_constant(id, constant);
        id
    }

    /// The globals and addressed blocks within a constant, in printed order.
    pub(super) fn collect_globals(&mut self, constant: Value, found: &mut Vec<Id>) {
        let mut pending = vec![constant];
        while let Some(value) = pending.pop() {
            match value.class() {
                Class::Global(_) | Class::Block => found.extend(self.operand_id(value, NIL)),
                Class::BlockAddress => {
                    pending.extend(value.addressed_block().into_iter().flatten().rev())
                }
                Class::Composite => pending.extend(value.operands().flatten().rev()),
                _ => {}
            }
        }
    }

    pub(super) fn type_text(&mut self, ty: Type) -> Rc<str> {
        self.spelling.types.get(&ty).cloned().unwrap_or_else(|| {
            let printed = self.spelling.printer.ty(ty);
            self.harvest(&printed);
            self.spelling.types.entry(ty).or_insert(printed.line.into()).clone()
        })
    }

    /// Passes such as `strip` rename struct types in place, and then any line may read differently.
    pub(super) fn follow_renamed_types(&mut self) {
        let (context, cache) = (self.module.context(), &mut self.spelling);
        let known = cache.type_names.len();
        cache.type_names.retain(|(name, ty)| context.type_named(name) == Some(*ty));
        if cache.type_names.len() == known {
            return;
        }
        cache.printer.keep_numbers_of(self.module);
        cache.shapes.clear();
        cache.templates.clear();
        cache.types.clear();
        cache.wide.phi_heads.clear();
        for id in self.ids.values().copied().collect::<Vec<_>>() {
            match self.node(id).kind {
                Kind::Constant => self.forget(id),
                _ => self.set_fingerprint(id, STALE),
            }
        }
    }

    /// Defines the named types that LLVM printed, and returns the attribute group.
    fn harvest(&mut self, printed: &Printed) -> Option<Id> {
        for line in &printed.types {
            if !self.spelling.named_types.contains(line) {
                self.spelling.named_types.insert(line.clone());
                self.definition(Kind::Type, line);
                let name = tokens(line).next().and_then(|name| CString::new(&*name.name()).ok());
                let ty = name.as_ref().and_then(|name| self.module.context().type_named(name));
                self.spelling.type_names.extend(name.zip(ty));
            }
        }
        let attributes = printed.attributes.as_ref()?;
        Some(self.spelling.shared.get(attributes).copied().unwrap_or_else(|| {
            let name = self.intern(&self.spelling.attribute_groups.to_string());
            self.spelling.attribute_groups += 1;
            let content = Content { name, template: self.intern(attributes), ..Content::default() };
            let id = self.define(Kind::Attributes, content);
            self.spelling.shared.insert(attributes.clone(), id);
            id
        }))
    }

    fn comdat_id(&mut self, line: &str) -> Option<Id> {
        let id = self
            .spelling
            .shared
            .get(line)
            .copied()
            .or_else(|| self.definition(Kind::Comdat, line))?;
        self.spelling.shared.insert(line.to_owned(), id);
        Some(id)
    }

    /// Defines an entity from a line such as `%name = type …`.
    fn definition(&mut self, kind: Kind, line: &str) -> Option<Id> {
        let name = tokens(line).next()?.text;
        let content = Content {
            name: self.intern(&name[1..]),
            template: self.intern(line.get(name.len() + 3..)?),
            ..Content::default()
        };
        Some(self.define(kind, content))
    }
}

fn placeholder_index(token: &Token) -> Option<usize> {
    token.text.strip_prefix('%')?.strip_prefix(PLACEHOLDER)?.parse().ok()
}

/// Cuts a hole for each token that `fill` has something for, and drops comments.
fn punch<T>(text: &str, mut fill: impl FnMut(&Token) -> Option<T>) -> (String, Vec<T>) {
    let (mut template, mut fillings, mut copied) = (String::new(), Vec::new(), 0);
    let mut end = text.len();
    for mut token in tokens(text) {
        if token.start < copied {
            continue;
        }
        if text[token.start..].starts_with(UNNAMED_GLOBAL) {
            token = Token { kind: TokenKind::Global, text: UNNAMED_GLOBAL, ..token };
        }
        if token.kind == TokenKind::Comment && token.end() == text.len() {
            end = text[..token.start].trim_end().len();
        } else if let Some(filling) = fill(&token) {
            template.push_str(&text[copied..token.start]);
            template.push(HOLE);
            fillings.push(filling);
            copied = token.end();
        }
    }
    (template + &text[copied..end], fillings)
}

/// Cuts a hole for each global in a constant, and for the block of each `blockaddress`.
pub fn punch_globals(text: &str, globals: Vec<Id>) -> (String, Vec<Id>) {
    if globals.is_empty() {
        return (text.to_owned(), globals);
    }
    let mut globals = globals.into_iter();
    let mut block_follows = false;
    punch(text, |token| {
        block_follows |= token.text == "blockaddress";
        let is_block = token.kind == TokenKind::Local && std::mem::take(&mut block_follows);
        (token.kind == TokenKind::Global || is_block).then(|| globals.next())?
    })
}

/// Spells the name of an attachment or of named metadata, which is escaped but never quoted.
pub fn metadata_name(name: &[u8]) -> String {
    let spell = |(index, &byte): (usize, &u8)| {
        let is_bare = byte.is_ascii_alphabetic()
            || b"-$._".contains(&byte)
            || (index > 0 && byte.is_ascii_digit());
        if is_bare { char::from(byte).to_string() } else { format!("\\{byte:02X}") }
    };
    name.iter().enumerate().map(spell).collect()
}
