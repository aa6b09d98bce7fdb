//! One message of the verifier's, with what it names found in the module.

use std::ops::{Deref, Range};

use crate::ir::name::{demangle_embedded, spell};
use crate::ir::{Block, Entry, Function, Module, Placed, Position, Span, Text};
use crate::trace::TypePattern;

pub struct Case<'a> {
    pub module: &'a Module<'static>,
    /// The document that the module was read from.
    pub text: &'a Text,
    pub message: &'a str,
    /// What LLVM printed after the message, in order.
    pub subjects: Vec<Subject<'a>>,
    /// The function that was being checked, or else the one that LLVM names.
    pub function: Option<&'a Function>,
    /// The byte at which the parser stopped, where the message is the parser's.
    pub caret: Option<usize>,
    /// What LLVM requires of the intrinsic that it printed, where the trace has that.
    pub signature: Option<&'a [TypePattern]>,
}

#[derive(Clone)]
pub enum Subject<'a> {
    /// A debug record too.
    Instruction(Site<'a>),
    Block(&'a Function, usize),
    Argument(&'a Function, usize),
    /// A definition or a declaration.
    Function(&'a Function),
    /// A variable, alias or ifunc, by name.
    Global(Text),
    /// A node that the file writes in place has no number there: it is `Other`.
    Node(u32),
    /// A type, a constant, an attribute or anything else, as LLVM printed it.
    Other(&'a str),
}

/// An instruction in its function.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub function: &'a Function,
    pub position: Position,
}

impl<'a> Site<'a> {
    pub fn placed(self) -> &'a Placed {
        &self.function[self.position]
    }

    pub fn block(self) -> &'a Block {
        &self.function.blocks()[self.position.block]
    }
}

impl Deref for Site<'_> {
    type Target = Placed;

    fn deref(&self) -> &Placed {
        self.placed()
    }
}

impl<'a> Case<'a> {
    /// `|` parts alternatives.
    pub fn says(&self, words: &str) -> bool {
        words.split('|').any(|words| self.message.contains(words))
    }

    /// The instructions that LLVM printed.
    pub fn sites(&self) -> impl Iterator<Item = Site<'a>> {
        self.subjects.iter().filter_map(|subject| {
            if let Subject::Instruction(site) = subject { Some(*site) } else { None }
        })
    }

    pub fn site(&self) -> Option<Site<'a>> {
        self.sites().next()
    }

    /// The metadata nodes that LLVM printed.
    pub fn nodes(&self) -> impl Iterator<Item = u32> {
        self.subjects
            .iter()
            .filter_map(|subject| if let Subject::Node(id) = subject { Some(*id) } else { None })
    }

    /// The place of any `text` of the module: an operand's, an attribute's, a header's, a node's.
    pub fn range_of(&self, part: &Text) -> Option<Range<usize>> {
        self.text.range_of(part)
    }

    pub fn range_of_entry(&self, entry: Entry) -> Option<Range<usize>> {
        self.module.source().span(entry).map(|span| span.range())
    }

    pub fn range_of_subject(&self, subject: &Subject) -> Option<Range<usize>> {
        match subject {
            Subject::Instruction(site) => site.range(),
            Subject::Block(function, index) => function.blocks()[*index].start_range(),
            Subject::Argument(function, _) | Subject::Function(function) => function.header_range(),
            Subject::Global(name) => self.range_of_entry(Entry::Global(name)),
            Subject::Node(id) => self.range_of_entry(Entry::Node(*id)),
            Subject::Other(printed) => {
                let name = printed.strip_prefix('!')?.split_once(" = ")?.0;
                self.range_of_entry(Entry::NamedMetadata(name))
            }
        }
    }
}

/// Code after a terminator, which the parser reads as a block that has no label and no way in.
pub fn is_stray(function: &Function, index: usize) -> bool {
    let start = |span: Option<Span>| span.map(|span| span.start);
    let is_unlabelled = |block: &Block| {
        block.instructions.first().is_some_and(|first| start(first.span) == start(block.span))
    };
    // The parser gives it the next number, which a printer that saw one block used for another.
    let is_namesake = |block: &Block| block.name == function.blocks()[index].name;
    index > 0
        && function.blocks().get(index).is_some_and(is_unlabelled)
        && (function.cfg().predecessors(index).is_empty()
            || function.blocks()[index + 1..].iter().any(is_namesake))
}

/// The block that the author wrote, of which the parser may have made several.
pub fn written_index(function: &Function, index: usize) -> usize {
    (0..=index).rfind(|&index| !is_stray(function, index)).unwrap_or(0)
}

pub fn written_block(function: &Function, index: usize) -> &Block {
    &function.blocks()[written_index(function, index)]
}

/// The same for a byte between the function's first label and its last line.
pub fn written_block_at(function: &Function, offset: usize) -> Option<&Block> {
    let last = function.blocks().last()?;
    let end = last.instructions.last().map_or(last.span, |placed| placed.span)?.end;
    let has_begun = |block: &Block| block.span.is_some_and(|span| span.start <= offset);
    let index = function.blocks().iter().rposition(has_begun).filter(|_| offset < end)?;
    Some(written_block(function, index))
}

/// `` `%x` ``, for a sentence.
pub fn local(name: &str) -> String {
    format!("`%{}`", readable(name))
}

/// `` `@f` ``, demangled, for a sentence.
pub fn global(name: &str) -> String {
    format!("`@{}`", readable(name))
}

fn readable(name: &str) -> String {
    let demangled = demangle_embedded(name);
    if demangled == name { spell(name).into_owned() } else { demangled.into_owned() }
}
