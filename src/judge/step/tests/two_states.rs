//! Makes a trace of one step, from `@src` to `@tgt`. Values and blocks are the same if their names are.

use std::ops::Range;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Function, Instruction, Module, Placed, ValueKind};
use crate::trace::subsequence::longest_increasing;
use crate::trace::wire::{self, Change, Content, Edit, Record};
use crate::trace::{HOLE, Id, Kind, SlotId, TextId, Trace};

#[derive(Default)]
struct Builder {
    trace: Trace,
    texts: FxHashMap<String, TextId>,
    entities: FxHashMap<(Kind, String), Id>,
    function: Option<Id>,
    slots: u32,
    changes: Vec<Change>,
}

pub fn trace(text: &str) -> Trace {
    let module = Module::parse(text);
    let [source, target] = ["src", "tgt"].map(|name| module.function(name).unwrap());
    let mut builder = Builder::default();
    builder.outside(text, &module);
    let function = builder.function.unwrap();

    let mut old = FxHashMap::default();
    let (mut blocks, mut last_block) = (FxHashMap::default(), None);
    for block in source.blocks() {
        let id = builder.entity(Kind::Block, &block.name);
        last_block = Some(builder.place(id, function, last_block, Edit::Insert));
        blocks.insert(id, last_block);
        let mut last = None;
        for line in &block.instructions {
            let entity = builder.entity(Kind::Instruction, &key(line, "src"));
            let content = builder.instruction(line);
            builder.push(Record::Define(entity, content.clone()));
            last = Some(builder.place(entity, id, last, Edit::Insert));
            old.insert(entity, (id, last, content));
        }
    }
    let input = std::mem::take(&mut builder.changes);
    let run =
        wire::Run { pass: builder.text("Pass"), unit: TextId::default(), function: Some(function) };
    [Record::Context(input), Record::Start, Record::Run(run)]
        .into_iter()
        .for_each(|it| builder.push(it));

    let twins = twins(source, target);
    for (index, block) in target.blocks().iter().enumerate() {
        let id = builder.entity(Kind::Block, &block.name);
        let after = last_block.filter(|_| index > 0);
        last_block = blocks
            .remove(&id)
            .unwrap_or_else(|| Some(builder.place(id, function, after, Edit::Insert)));
        let name =
            |line: &Placed| twins.get(&line.key).cloned().unwrap_or_else(|| key(line, "tgt"));
        let ids: Vec<Id> = block
            .instructions
            .iter()
            .map(|it| builder.entity(Kind::Instruction, &name(it)))
            .collect();
        let slot_here =
            |it: &Id| old.get(it).filter(|it| it.0 == id).and_then(|it| it.1).map(|slot| slot.0);
        let slots: Vec<u32> = ids.iter().filter_map(slot_here).collect();
        let mut stays = longest_increasing(&slots).into_iter();
        let mut last = None;
        for (line, entity) in block.instructions.iter().zip(ids) {
            let content = builder.instruction(line);
            let Some((parent, slot, was)) = old.remove(&entity) else {
                builder.push(Record::Define(entity, content));
                last = Some(builder.place(entity, id, last, Edit::Insert));
                continue;
            };
            let is_still = parent == id && stays.next().unwrap();
            last = if is_still { slot } else { Some(builder.place(entity, id, last, Edit::Move)) };
            if was != content {
                builder.change(entity, Edit::Modify(content.template, content.operands));
            }
        }
    }
    for entity in old.into_keys() {
        builder.change(entity, Edit::Replace(entity));
        builder.change(entity, Edit::Erase);
    }
    blocks.into_keys().for_each(|block| builder.change(block, Edit::Erase));
    let entry = builder.entity(Kind::Block, &target.blocks()[0].name);
    let name = builder.text(&target.blocks()[0].name);
    builder.change(entry, Edit::Rename(name));
    let changes = std::mem::take(&mut builder.changes);
    let rewrite = wire::Rewrite {
        function: Some(function),
        changes,
        lead: 0,
        noise: None,
        parts: Vec::new(),
    };
    builder.push(Record::Rewrite(rewrite));
    builder.trace
}

fn key(line: &Placed, function: &str) -> String {
    line.name.as_ref().map_or(format!("{function} {}", line.key), |name| name.to_string())
}

/// Pairs the lines without names: those that read the same, and then those of one kind.
fn twins(source: &Function, target: &Function) -> FxHashMap<u32, String> {
    let mut left = [source, target].map(|function| {
        let lines = function.instructions().filter(|(_, line)| line.name.is_none());
        Vec::from_iter(lines.map(|(at, line)| (function.blocks()[at.block].name.as_str(), line)))
    });
    let mut twins = FxHashMap::default();
    let likenesses: [fn(&str, &Placed) -> String; 3] = [
        |block, line| format!("{block} {}", line.text),
        |_, line| line.text.to_string(),
        |block, line| format!("{block} {:?} {:?}", line.opcode, line.callee_name()),
    ];
    for likeness in likenesses {
        let [old, new] =
            left.each_ref().map(|it| Vec::from_iter(it.iter().map(|it| likeness(it.0, it.1))));
        for operation in capture_diff_slices(Algorithm::Myers, &old, &new).into_iter().rev() {
            if let DiffOp::Equal { old_index, new_index, len } = operation {
                let olds: Vec<_> = left[0].drain(old_index..old_index + len).collect();
                let pairs = olds.into_iter().zip(left[1].drain(new_index..new_index + len));
                twins.extend(pairs.map(|(old, new)| (new.1.key, key(old.1, "src"))));
            }
        }
    }
    twins
}

impl Builder {
    fn push(&mut self, record: Record) {
        self.trace.push(record).unwrap();
    }

    fn text(&mut self, text: &str) -> TextId {
        let id = *self.texts.entry(text.to_owned()).or_insert(self.trace.next_text());
        if id == self.trace.next_text() {
            self.push(Record::Text(text.to_owned()));
        }
        id
    }

    fn entity(&mut self, kind: Kind, name: &str) -> Id {
        let next = Id(self.trace.entity_count());
        let id = *self.entities.entry((kind, name.to_owned())).or_insert(next);
        if id == next {
            let is_local = matches!(kind, Kind::Argument | Kind::Block | Kind::Instruction);
            let function = self.function.filter(|_| is_local);
            self.push(Record::Entity(wire::Entity { kind, function, origin: None }));
            let name = self.text(&crate::ir::name::spell(name));
            self.push(Record::Define(id, Content { name, ..Content::default() }));
        }
        id
    }

    fn change(&mut self, entity: Id, edit: Edit) {
        self.changes.push(Change { entity, edit, observed: true, stack: None, noise: false });
    }

    fn place(
        &mut self,
        entity: Id,
        parent: Id,
        after: Option<SlotId>,
        edit: fn(SlotId) -> Edit,
    ) -> SlotId {
        let slot = SlotId(self.slots);
        self.slots += 1;
        self.push(Record::Slot(wire::Slot { entity, parent, after }));
        self.change(entity, edit(slot));
        slot
    }

    /// `values` are the operands that no single token shows to be one, ascending.
    fn content(
        &mut self,
        name: &str,
        text: &str,
        start: usize,
        mut values: Vec<(Range<usize>, Id)>,
    ) -> Content {
        for token in tokens(text).filter(|token| token.start >= start) {
            let is_function = || self.entities.contains_key(&(Kind::Function, token.name().into()));
            let kind = match token.kind {
                _ if values.iter().any(|(range, _)| range.contains(&token.start)) => continue,
                TokenKind::Global if is_function() => Kind::Function,
                TokenKind::Global => Kind::Global,
                TokenKind::AttributeGroup => Kind::Attributes,
                TokenKind::MetadataId => Kind::Metadata,
                _ => continue,
            };
            values.push((token.span(), self.entity(kind, &token.name())));
        }
        values.sort_by_key(|(range, _)| range.start);
        let mut template = text.to_owned();
        values
            .iter()
            .rev()
            .for_each(|(range, _)| template.replace_range(range.clone(), &HOLE.to_string()));
        let operands = values.into_iter().map(|(_, id)| id).collect();
        Content { name: self.text(name), template: self.text(&template[start..]), operands }
    }

    fn constant(&mut self, text: &str) -> Id {
        let (id, content) =
            (self.entity(Kind::Constant, text), self.content("", text, 0, Vec::new()));
        self.push(Record::Define(id, content));
        id
    }

    fn instruction(&mut self, line: &Instruction) -> Content {
        let mut values = Vec::new();
        for value in &line.operands {
            let id = match &value.kind {
                ValueKind::Global(_) | ValueKind::Metadata(_) => continue,
                ValueKind::Local(name) if value.ty == crate::ir::Type::Label => {
                    self.entity(Kind::Block, name)
                }
                ValueKind::Local(name) => {
                    let argument = self.entities.get(&(Kind::Argument, name.to_string())).copied();
                    argument.unwrap_or_else(|| self.entity(Kind::Instruction, name))
                }
                _ => self.constant(&value.text),
            };
            values.push((line.text.range_of(&value.text).unwrap(), id));
        }
        let start = line.name.as_ref().map_or(0, |_| line.text.find(" = ").unwrap() + 3);
        self.content(line.name.as_deref().unwrap_or_default(), &line.text, start, values)
    }

    /// All but the bodies.
    fn outside(&mut self, text: &str, module: &Module) {
        for function in &module.functions {
            self.entity(Kind::Function, function.name());
        }
        self.function = Some(self.entity(Kind::Function, "src"));
        for function in &module.functions {
            let (header, mut arguments) = (&function.header, Vec::new());
            for token in tokens(&header.text).filter(|_| header.name == "src") {
                if token.kind == TokenKind::Local
                    && header.parameters.iter().any(|it| it.name == *token.name())
                {
                    arguments.push((token.span(), self.entity(Kind::Argument, &token.name())));
                }
            }
            let id = self.entity(Kind::Function, &header.name);
            let content =
                self.content(&crate::ir::name::spell(&header.name), &header.text, 0, arguments);
            self.push(Record::Define(id, content));
            self.place(id, Id::FUNCTIONS, None, Edit::Insert);
        }
        let facts: Vec<_> = text.lines().filter(|line| line.starts_with("target ")).collect();
        let content = self.content("", &facts.join("\n"), 0, Vec::new());
        self.push(Record::Define(Id::MODULE, content));
        for line in text.lines().map(|line| line.trim().trim_start_matches("attributes ")) {
            let Some(first) = tokens(line).next() else { continue };
            let kind = match first.kind {
                TokenKind::Global => Kind::Global,
                TokenKind::AttributeGroup => Kind::Attributes,
                TokenKind::MetadataId => Kind::Metadata,
                TokenKind::Local if line[first.end()..].starts_with(" = type ") => Kind::Type,
                _ => continue,
            };
            let (id, mut values) = (self.entity(kind, &first.name()), Vec::new());
            if let Some(global) = module.global(&first.name()).filter(|_| kind == Kind::Global) {
                self.place(id, Id::VARIABLES, None, Edit::Insert);
                if let Some(value) = global.initializer.as_ref().filter(|it| it.global().is_none())
                {
                    values.push((
                        global.text.range_of(&value.text).unwrap(),
                        self.constant(&value.text),
                    ));
                }
            }
            let content = self.content(&first.text[1..], line, first.end() + 3, values);
            self.push(Record::Define(id, content));
        }
    }
}
