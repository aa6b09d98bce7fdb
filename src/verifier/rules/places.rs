//! Finds the words, instructions and blocks that rules label.

use std::ops::Range;

use crate::ir::lexer::{Token, tokens};
use crate::ir::name::spell;
use crate::ir::{Definition, Function, Opcode, Position, Type, Value};
use crate::verifier::case::{Case, Site, Subject};

/// The first of `words` in `range`, or else all of `range`.
pub fn word_in(case: &Case, range: Option<Range<usize>>, words: &[&str]) -> Option<Range<usize>> {
    let range = range?;
    let found = tokens(&case.text[range.clone()]).find(|token| words.contains(&token.text));
    Some(found.map_or(range.clone(), |token| range.start + token.start..range.start + token.end()))
}

/// The token at which the parser stopped.
pub fn caret<'a>(case: &Case<'a>) -> Option<Token<'a>> {
    let offset = case.caret?;
    let token = tokens(case.text.get(offset..)?).next()?;
    Some(Token { start: offset + token.start, ..token })
}

/// Where the message is the parser's, only the operand that it stopped at can be meant.
pub fn may_be_meant(case: &Case, operand: &Value) -> bool {
    caret(case).is_none_or(|at| at.text == operand.text.as_str())
}

pub fn named_block(case: &Case) -> Option<usize> {
    case.subjects.iter().find_map(|subject| match subject {
        Subject::Block(_, index) => Some(*index),
        _ => None,
    })
}

pub fn definition_range(case: &Case, function: &Function, name: &str) -> Option<Range<usize>> {
    match function.def_use().definition(name)? {
        Definition::Parameter(index) => {
            case.range_of(&function.header.parameters[index].name).or(function.header_range())
        }
        Definition::Block(index) => function.blocks()[index].start_range(),
        Definition::Instruction(position) => Site { function, position }.range(),
    }
}

pub fn sites(function: &Function) -> impl Iterator<Item = Site<'_>> {
    function.instructions().map(move |(position, _)| Site { function, position })
}

pub fn first_after_phis(function: &Function, block: usize) -> Option<Site<'_>> {
    let mut all = function.blocks()[block].instructions.iter();
    let index = all.position(|each| each.opcode != Opcode::Phi && each.debug_record().is_none())?;
    Some(Site { function, position: Position { block, index } })
}

pub fn last_of(function: &Function, block: usize) -> Option<Site<'_>> {
    let index = function.blocks()[block].instructions.len().checked_sub(1)?;
    Some(Site { function, position: Position { block, index } })
}

/// The instruction whose result `value` is.
pub fn defining_site<'a>(function: &'a Function, value: &Value) -> Option<Site<'a>> {
    match function.def_use().definition(value.local()?)? {
        Definition::Instruction(position) => Some(Site { function, position }),
        _ => None,
    }
}

pub fn phis_of(function: &Function, block: usize) -> impl Iterator<Item = Site<'_>> {
    let count = function.blocks()[block].instructions.len();
    let all = (0..count).map(move |index| Site { function, position: Position { block, index } });
    all.filter(|site| site.opcode == Opcode::Phi)
}

/// Whether `value` is defined on every path to the end of `block`.
pub fn is_available(function: &Function, value: &Value, block: usize) -> bool {
    defining_site(function, value)
        .is_none_or(|site| function.dominators().dominates(site.position.block, block))
}

/// The one result of type `ty` in `block` that nothing uses, which a phi probably lacks.
pub fn unused_result(case: &Case, function: &Function, block: usize, ty: &Type) -> Option<String> {
    let results = function.blocks()[block].instructions.iter().filter_map(|placed| {
        let name = placed.name.as_ref().filter(|name| function.def_use().uses(name).is_empty())?;
        // A call may be there for its effect, as one of `printf` is.
        (placed.call().is_none() && case.module.result_type(placed) == *ty).then_some(name)
    });
    match results.collect::<Vec<_>>()[..] {
        [only] => Some(format!("%{}", spell(only))),
        _ => None,
    }
}

/// A builder's names are never misspelt. A compiler's output, which names it, is often edited by hand.
pub fn is_from_builder(case: &Case) -> bool {
    let mut comments =
        case.text.lines().take_while(|line| line.is_empty() || line.starts_with(';'));
    comments.any(|line| line.starts_with("; ModuleID"))
        && case.module.named_metadata("llvm.ident").is_none()
}
