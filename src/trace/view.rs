//! The module at one moment.

use super::{HOLE, Id, Kind, ListId, Moment, Section, StoredContent, TextId, Trace};

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub trace: &'a Trace,
    pub moment: Moment,
}

/// What an entity says; `wire::Content` describes the fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Content<'a> {
    pub name: TextId,
    pub template: TextId,
    pub operands: &'a [Id],
}

impl<'a> View<'a> {
    pub(super) fn new(trace: &'a Trace, moment: Moment) -> Self {
        View { trace, moment }
    }

    pub fn section(self) -> Section<'a> {
        self.trace.section_at_moment(self.moment)
    }

    /// An entity that is not yet born has its first content, and an erased one its last.
    pub fn content(self, id: Id) -> Content<'a> {
        let stored = self.stored(id);
        Content {
            name: stored.name,
            template: stored.template,
            operands: self.trace.operands_of(stored),
        }
    }

    pub(super) fn stored(self, id: Id) -> &'a StoredContent {
        let trace = self.trace;
        let index = trace
            .last_change(id, self.moment)
            .map_or(trace.entities[id.index()].first_content, |change| change.content);
        &trace.contents[index as usize]
    }

    /// The template and the operands of a wide instruction, neither of them spelled out.
    pub fn wide(self, id: Id) -> Option<(TextId, ListId)> {
        let stored = self.stored(id);
        Some((stored.template, stored.list()?))
    }

    /// As LLVM spells it, without the sigil; empty for an instruction that has no result.
    pub fn name(self, id: Id) -> &'a str {
        self.trace.text(self.stored(id).name)
    }

    pub fn template(self, id: Id) -> &'a str {
        self.trace.text(self.stored(id).template)
    }

    /// The block, function or list that holds `id`, if it is in the module now.
    pub fn parent(self, id: Id) -> Option<Id> {
        Some(self.trace.slots.get(self.trace.last_change(id, self.moment)?.slot as usize)?.parent)
    }

    /// The members of a list such as [`Id::FUNCTIONS`], a function's blocks, or a block's lines.
    pub fn children(self, parent: Id) -> impl Iterator<Item = Id> + use<'a> {
        self.trace
            .slots(parent)
            .filter(move |slot| slot.is_held_at(self.moment))
            .map(|slot| slot.entity)
    }

    /// Empty for a declaration, whose arguments have no names.
    pub fn arguments(self, function: Id) -> impl DoubleEndedIterator<Item = Id> + use<'a> {
        let header = self.content(function).operands.iter().copied();
        header.filter(move |&id| self.trace.kind(id) == Kind::Argument)
    }

    /// In the middle of a pass a block may have none, or have debug records after it.
    pub fn terminator(self, block: Id) -> Option<Id> {
        let instructions =
            self.children(block).filter(|&id| self.trace.kind(id) == Kind::Instruction);
        instructions.last().filter(|&id| self.opcode(id).is_terminator())
    }

    /// The instructions and debug records of a function.
    pub fn lines(self, function: Id) -> impl Iterator<Item = Id> + use<'a> {
        self.children(function).flat_map(move |block| self.children(block))
    }

    /// How `id` is written where it is used: `%x`, `@f`, `42`, `!7`.
    pub fn reference(self, id: Id) -> String {
        let mut out = String::new();
        self.write_reference(id, &mut out, &mut self.own_names());
        out
    }

    /// The line that defines `id`, without indentation; a function's header has no brace.
    pub fn line(self, id: Id) -> String {
        let mut out = String::new();
        self.write_line(id, &mut out, &mut self.own_names());
        out
    }

    fn own_names(self) -> impl FnMut(Id, &mut String) {
        move |id, out| out.push_str(self.name(id))
    }

    pub(super) fn write_line(
        self,
        id: Id,
        out: &mut String,
        names: &mut impl FnMut(Id, &mut String),
    ) {
        match self.trace.kind(id) {
            Kind::Block => {
                names(id, out);
                // A machine block's template has the rest of its label.
                out.extend((!self.trace.is_machine(id)).then_some(':'));
            }
            Kind::Instruction if self.name(id).is_empty() => {}
            Kind::Module | Kind::Function | Kind::DebugRecord | Kind::Constant => {}
            kind => {
                if kind == Kind::Attributes {
                    out.push_str("attributes ");
                }
                self.write_reference(id, out, names);
                if kind != Kind::Argument {
                    out.push_str(" = ");
                }
            }
        }
        self.write_template(id, out, names);
    }

    fn write_template(self, id: Id, out: &mut String, names: &mut impl FnMut(Id, &mut String)) {
        let content = self.content(id);
        let mut pieces = self.trace.text(content.template).split(HOLE);
        out.extend(pieces.next());
        let mut operands = content.operands.iter();
        for piece in pieces {
            match operands.next() {
                // Machine code names a value of the IR as `%ir.7`.
                Some(&operand) if out.ends_with('.') && self.trace.is_machine(id) => {
                    names(operand, out)
                }
                Some(&operand) => self.write_reference(operand, out, names),
                None => {}
            }
            out.push_str(piece);
        }
    }

    fn write_reference(self, id: Id, out: &mut String, names: &mut impl FnMut(Id, &mut String)) {
        out.push(match self.trace.kind(id) {
            Kind::Constant => return self.write_template(id, out, names),
            Kind::Global | Kind::Function => '@',
            Kind::Metadata | Kind::NamedMetadata => '!',
            Kind::Attributes => '#',
            Kind::Comdat => '$',
            Kind::Argument | Kind::Block | Kind::Instruction | Kind::Type => '%',
            Kind::Module | Kind::DebugRecord => return,
        });
        names(id, out);
    }
}
