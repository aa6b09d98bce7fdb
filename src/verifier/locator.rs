//! The way from what LLVM prints to places in the document, and from those to the trace's entities.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, capture_diff_slices};

use super::Document;
use super::case::{Case, Site, Subject};
use super::complaint::{Complaint, Printed};
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::name::{is_number, unquote};
use crate::ir::{Block, Definition, Entry, Function, Instruction, Placed, Position, Span, Text};
use crate::trace::{Id, Kind, View};

/// Pairs the trace's module, which is LLVM's, with the document's.
pub struct Locator<'a> {
    document: &'a Document,
    view: View<'a>,
    functions: Vec<Id>,
    by_name: FxHashMap<&'a str, &'a Function>,
    /// Also by the definition, since the file in a damaged trace may define a name twice.
    pairs: RefCell<FxHashMap<(Id, *const Function), Rc<Pairs>>>,
}

/// Each of LLVM's instructions of one function, with its place in the document.
type Pairs = Vec<(Option<Id>, Position)>;

impl<'a> Locator<'a> {
    /// `document` is the text of the module in `view`.
    pub fn new(document: &'a Document, view: View<'a>) -> Locator<'a> {
        let functions = document.module().functions.iter();
        let by_name =
            functions.map(|function| (bare(function.name()), function.as_ref())).collect();
        Locator {
            document,
            view,
            functions: view.children(Id::FUNCTIONS).collect(),
            by_name,
            pairs: RefCell::default(),
        }
    }

    /// With the trace's entities for what the complaint names.
    pub fn case(&self, complaint: &'a Complaint) -> (Case<'a>, Vec<Id>) {
        let of_instruction = complaint.printed.iter().find_map(|printed| match printed {
            Printed::Instruction(function, _) => Some(*function),
            Printed::Text(_) => None,
        });
        let checked = complaint.function.or(of_instruction).and_then(|index| self.function(index));
        let named = || {
            let names = complaint.printed.iter().filter_map(|printed| match printed {
                Printed::Text(text) => {
                    tokens(text).last().filter(|token| token.kind == TokenKind::Global)
                }
                Printed::Instruction(..) => None,
            });
            names.filter_map(|token| self.function_named(&token.name())).next()
        };
        let function = checked.map(|(_, function)| function).or_else(named);
        let mut entities = Vec::new();
        let subjects = complaint.printed.iter().filter_map(|printed| match printed {
            Printed::Instruction(function, index) => {
                let (id, function) = self.function(*function)?;
                let (entity, position) = *self.pairs(id, function).get(*index)?;
                entities.extend(entity);
                Some(Subject::Instruction(Site { function, position }))
            }
            Printed::Text(text) => {
                Some(self.subject(text, function).unwrap_or(Subject::Other(text)))
            }
        });
        let subjects = subjects.collect();
        entities.extend(function.and_then(|function| self.function_id(function)));
        let (module, text) = (self.document.module(), &self.document.text);
        (
            Case {
                module,
                text,
                message: &complaint.message,
                subjects,
                function,
                caret: None,
                signature: complaint.signature.as_deref(),
            },
            entities,
        )
    }

    /// The function whose header or body holds a byte of the document.
    pub fn function_at(&self, offset: usize) -> Option<&'a Function> {
        let functions = &self.document.module().functions;
        let after = functions.partition_point(|function| starts_by(function.span, offset));
        let function = functions[..after].last()?;
        (holds(function.span, offset) || block_at(function, offset).is_some()).then_some(function)
    }

    /// The instruction, debug record, block, function or global at a byte of the document.
    pub fn entity_at(&self, offset: usize) -> Option<Id> {
        let Some(function) = self.function_at(offset) else { return self.global_at(offset) };
        let id = self.function_id(function)?;
        let Some(block) = block_at(function, offset) else { return Some(id) };
        let is_here = |placed: &Placed| holds(placed.span, offset);
        let pairs = self.pairs(id, function);
        if let Some((entity, _)) = pairs.iter().find(|(_, position)| is_here(&function[*position]))
        {
            return *entity;
        }
        let mut records = function.instructions().filter(|(_, placed)| is_record(placed));
        match records.position(|(_, placed)| is_here(placed)) {
            Some(index) => (self.view.lines(id))
                .filter(|&line| self.view.trace.kind(line) == Kind::DebugRecord)
                .nth(index),
            None => self.view.children(id).find(|&own| self.is_named(own, &block.name)),
        }
    }

    fn global_at(&self, offset: usize) -> Option<Id> {
        let line = &self.document.text[self.document.line_range(self.document.line_of(offset))];
        let name = tokens(line).next().filter(|token| token.kind == TokenKind::Global)?.name();
        let lists = [Id::VARIABLES, Id::ALIASES, Id::IFUNCS].into_iter();
        lists.flat_map(|list| self.view.children(list)).find(|&id| self.is_named(id, &name))
    }

    fn is_named(&self, id: Id, name: &str) -> bool {
        unquote(self.view.name(id)) == bare(name)
    }

    fn function_id(&self, function: &Function) -> Option<Id> {
        self.functions.iter().copied().find(|&id| self.is_named(id, function.name()))
    }

    fn function(&self, index: usize) -> Option<(Id, &'a Function)> {
        let id = *self.functions.get(index)?;
        Some((id, self.function_named(&unquote(self.view.name(id)))?))
    }

    /// The parser gives an intrinsic the suffix that its types call for.
    fn function_named(&self, name: &str) -> Option<&'a Function> {
        let shared = |other: &str| {
            name.split('.').zip(other.split('.')).take_while(|(one, other)| one == other).count()
        };
        let is_gone = |other: &str| self.functions.iter().all(|&id| self.view.name(id) != other);
        let renamed = || {
            let candidates = self
                .document
                .module()
                .functions
                .iter()
                .rev()
                .filter(|other| shared(other.name()) > 1 && is_gone(other.name()));
            candidates.max_by_key(|other| shared(other.name())).map(AsRef::as_ref)
        };
        self.by_name.get(name).copied().or_else(|| name.starts_with("llvm.").then(renamed)?)
    }

    /// The parser turns calls into debug records and upgrades old intrinsics, so the two lists are
    /// lined up by a diff.
    fn pairs(&self, id: Id, function: &Function) -> Rc<Pairs> {
        let key = (id, std::ptr::from_ref(function));
        if let Some(pairs) = self.pairs.borrow().get(&key) {
            return pairs.clone();
        }
        let signature = |instruction: &Instruction| {
            (
                instruction.opcode as usize,
                instruction
                    .name
                    .as_ref()
                    .filter(|name| !is_number(bare(name)))
                    .map(Text::to_string),
            )
        };
        let ids: Vec<Id> = self
            .view
            .lines(id)
            .filter(|&line| self.view.trace.kind(line) == Kind::Instruction)
            .collect();
        let theirs: Vec<_> =
            ids.iter().map(|&line| signature(&Instruction::parse(self.view.line(line)))).collect();
        let (positions, ours): (Vec<Position>, Vec<_>) = function
            .instructions()
            .filter(|(_, placed)| !is_record(placed))
            .map(|(position, placed)| (position, signature(placed)))
            .unzip();
        let mut pairs = Pairs::new();
        if ids.is_empty() || positions.is_empty() {
            pairs.extend(positions.iter().map(|&position| (None, position)));
        } else {
            for step in capture_diff_slices(Algorithm::Myers, &theirs, &ours) {
                let (from, to) = (step.old_range(), step.new_range());
                let last = to.end.saturating_sub(1).max(to.start).min(positions.len() - 1);
                pairs.extend(
                    from.zip(to.start..)
                        .map(|(index, place)| (Some(ids[index]), positions[place.min(last)])),
                );
            }
        }
        self.pairs.borrow_mut().entry(key).or_insert(pairs.into()).clone()
    }

    fn subject(&self, printed: &str, function: Option<&'a Function>) -> Option<Subject<'a>> {
        let module = self.document.module();
        let (first, last) = (tokens(printed).next()?, tokens(printed).last()?);
        match (first.kind, last.kind) {
            (TokenKind::MetadataId, _) => {
                let id = first.name().parse().ok()?;
                module.source().span(Entry::Node(id)).map(|_| Subject::Node(id))
            }
            (TokenKind::DebugRecord, _) => {
                nearest_record(printed, function?).map(Subject::Instruction)
            }
            (_, TokenKind::Global) => match module.global(&last.name()) {
                Some(global) => Some(Subject::Global(global.name.clone())),
                None => self.function_named(&last.name()).map(Subject::Function),
            },
            (_, TokenKind::Local) if first != last => {
                let function = function?;
                let name = if is_number(&last.text[1..]) {
                    numbered(function).nth(last.name().parse().ok()?)?.to_string()
                } else {
                    last.name().into_owned()
                };
                match function.def_use().definition(&name)? {
                    Definition::Parameter(index) => Some(Subject::Argument(function, index)),
                    Definition::Block(index) => Some(Subject::Block(function, index)),
                    Definition::Instruction(position) => {
                        Some(Subject::Instruction(Site { function, position }))
                    }
                }
            }
            _ => None,
        }
    }
}

/// A printed trace quotes a number that is out of order.
fn bare(name: &str) -> &str {
    Some(name.trim_matches('"')).filter(|inner| is_number(inner)).unwrap_or(name)
}

fn starts_by(span: Option<Span>, offset: usize) -> bool {
    span.is_some_and(|span| span.start <= offset)
}

fn holds(span: Option<Span>, offset: usize) -> bool {
    span.is_some_and(|span| span.range().contains(&offset))
}

/// The block that holds a byte of the document.
fn block_at(function: &Function, offset: usize) -> Option<&Block> {
    let end = function.blocks().last()?.instructions.last()?.span?.end;
    let has_begun =
        |block: &&Block| starts_by(block.span.or_else(|| block.instructions.first()?.span), offset);
    function.blocks().iter().rfind(has_begun).filter(|_| offset < end)
}

fn is_record(instruction: &Instruction) -> bool {
    instruction.text.starts_with('#')
        || instruction.callee_name().is_some_and(|name| name.starts_with("llvm.dbg."))
}

/// The unnamed values of a function, in the order in which LLVM counts them.
fn numbered(function: &Function) -> impl Iterator<Item = &Text> {
    let parameters = function.header.parameters.iter().map(|parameter| &parameter.name);
    let body = function.blocks().iter().flat_map(|block| {
        [&block.name]
            .into_iter()
            .chain(block.instructions.iter().filter_map(|placed| placed.name.as_ref()))
    });
    parameters.chain(body).filter(|name| is_number(bare(name)))
}

/// A record cannot be tagged, so it is the one that has most in common with LLVM's print.
fn nearest_record<'a>(printed: &str, function: &'a Function) -> Option<Site<'a>> {
    let wanted: FxHashSet<&str> = tokens(printed)
        .filter(|token| token.kind != TokenKind::Punctuation)
        .map(|token| token.text)
        .collect();
    let kind = printed.trim_start_matches("#dbg_").split('(').next()?;
    let spellings = [format!("#dbg_{kind}"), format!("@llvm.dbg.{kind}")];
    let records = function.instructions().filter(|(_, placed)| is_record(placed));
    let (position, _) = records.min_by_key(|(_, placed)| {
        let words: FxHashSet<&str> = tokens(&placed.text).map(|token| token.text).collect();
        let is_same_kind = spellings.iter().any(|spelling| words.contains(spelling.as_str()));
        let nodes = words.iter().filter(|word| word.starts_with('!')).count();
        (!is_same_kind, std::cmp::Reverse(words.intersection(&wanted).count()), nodes)
    })?;
    Some(Site { function, position })
}
