//! Explains the rules that need no more than a place, a sentence and a fix.

use std::ops::Range;

use super::calls::parts::{callee, calls_in, origin, printed_call};
use super::metadata::carrier::carriers;
use super::metadata::module::{flags, key};
use super::metadata::nodes::{NodeRef, describe, find_node};
use super::places::{caret, word_in};
use crate::ir::lexer::tokens;
use crate::ir::{Attributes, Call};
use crate::text::ordinal;
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Site, Subject, global, local};
use crate::verifier::guess_location::without_number;

/// LLVM's words, what is at fault, the rest of a sentence that begins with its name, and the fix.
pub type Row = (&'static str, Spot, &'static str, &'static str);

#[derive(Clone, Copy)]
pub enum Spot {
    /// The instruction, or else the global or function, that LLVM prints.
    Whole,
    /// The same, labelled at a keyword.
    Word(&'static str),
    /// The token at which the parser stopped.
    Caret,
    /// The printed call, with its types.
    Types,
    /// An operand of the printed instruction, or an argument if it is a call.
    Operand(usize),
    /// An argument of the intrinsic whose name holds these words, where LLVM may print no call.
    ArgumentOf(&'static str, usize),
    /// The printed node, labelled at a field if it has that.
    Field(&'static str),
    /// An attachment of this kind.
    Attached(&'static str),
    Attribute(&'static str),
    /// The module flag whose name begins so.
    Flag(&'static str),
}

/// A name for a sentence, a place, and what is there.
type Found = (String, Option<Range<usize>>, String);

/// The first row that fits counts.
pub fn explain(case: &Case, rows: &[Row]) -> Option<Explanation> {
    let &(_, spot, fault, fix) = rows.iter().find(|row| case.says(row.0))?;
    let (name, place, text) = find(case, spot)?;
    let explanation = Explanation::new(format!("{name} {fault}")).label(place.clone(), text);
    let is_apart =
        |range: &Range<usize>| place.as_ref().is_some_and(|it| !range.contains(&it.start));
    let others = case.sites().filter_map(|site| site.range()).filter(is_apart).take(3);
    Some(
        others
            .fold(explanation, |it, range| it.label(Some(range), "LLVM names this too"))
            .help(fix),
    )
}

fn find(case: &Case, spot: Spot) -> Option<Found> {
    match spot {
        Spot::Whole => whole(case),
        Spot::Word(word) => {
            let (name, place, text) = whole(case)?;
            let mut mentions = tokens(case.text).filter(|token| token.text == word);
            let only = || mentions.next().filter(|_| mentions.next().is_none()).map(|it| it.span());
            Some((name, word_in(case, place, &[word]).or_else(only), text))
        }
        Spot::Caret => {
            caret(case).map(|at| (format!("`{}`", at.text), Some(at.span()), String::new()))
        }
        Spot::Types => {
            let Some((site, call)) = call_of(case, "").or_else(|| only_intrinsic_call(case)) else {
                return whole(case);
            };
            let text = format!("has the type `{}`", call.function_type);
            Some((format!("this call of {}", callee(call)), site.range(), text))
        }
        Spot::Operand(index) => match call_of(case, "") {
            Some((site, call)) => argument(case, site, call, index),
            None => {
                let site = case.site()?;
                let value = site.operands.get(index)?;
                let name = format!("`{value}` in this `{}`", site.opcode.keyword());
                Some((name, case.range_of(&value.text), format!("of type `{}`", value.ty)))
            }
        },
        Spot::ArgumentOf(stem, index) => {
            let (site, call) = call_of(case, stem)?;
            argument(case, site, call, index)
        }
        Spot::Field(field) => Some(match node(case).or_else(|| only_node(case, field)) {
            Some(node) => {
                let held =
                    node.field(field).map(|value| format!("holds {}", describe(case, value)));
                (node.name(), node.field_range(case, field), held.unwrap_or_default())
            }
            None => ("a node".to_owned(), None, String::new()),
        }),
        Spot::Attached(kind) => {
            let all = carriers(case, &[kind]);
            let is_sure = all.len() == 1 || case.site().is_some() || case.nodes().next().is_some();
            Some(match all.first().filter(|_| is_sure) {
                Some(carrier) => {
                    let text = format!("is `{}`", carrier.node.text);
                    (format!("the `!{kind}` of {}", carrier.owner()), carrier.range(case), text)
                }
                None => (format!("a `!{kind}`"), None, String::new()),
            })
        }
        Spot::Attribute(name) => Some(attribute(case, name)),
        Spot::Flag(start) => {
            let all = flags(case);
            let meant =
                all.iter().filter(|flag| key(flag).is_some_and(|key| key.starts_with(start)));
            let flag = meant
                .min_by_key(|flag| !key(flag).is_some_and(|key| case.message.contains(key)))?;
            Some((format!("the flag `{}`", key(flag)?), flag.range(case), String::new()))
        }
    }
}

fn whole(case: &Case) -> Option<Found> {
    let named = case.subjects.iter().find_map(|subject| {
        let name = match subject {
            Subject::Global(name) => global(name),
            Subject::Function(function) | Subject::Argument(function, _) => global(function.name()),
            Subject::Block(function, index) => local(&function.blocks()[*index].name),
            _ => return None,
        };
        Some((name, case.range_of_subject(subject)))
    });
    let instruction = case.site().map(|site| match (site.call(), site.debug_record()) {
        (_, Some(record)) => (format!("this `#dbg_{}`", record.kind), site.range()),
        (Some(call), _) => (format!("this call of {}", callee(call)), site.range()),
        _ => (format!("this `{}`", site.opcode.keyword()), site.range()),
    });
    let within = || case.function.map_or("the module".to_owned(), |it| global(it.name()));
    let (name, place) =
        instruction.or(named).unwrap_or_else(|| (format!("something in {}", within()), None));
    Some((name, place, String::new()))
}

/// The printed call or else the first of the printed function, or of one whose name holds `stem`.
fn call_of<'a>(case: &Case<'a>, stem: &str) -> Option<(Site<'a>, Call<'a>)> {
    if case.site().is_some() && stem.is_empty() {
        return printed_call(case);
    }
    let printed = case.subjects.iter().find_map(|subject| match *subject {
        Subject::Function(function) => Some(function.name()).filter(|_| stem.is_empty()),
        Subject::Other(text) => text.strip_prefix("ptr @"),
        _ => None,
    });
    let checked = case.function.filter(|function| function.header.is_definition);
    let functions = case.module.functions.iter().map(AsRef::as_ref);
    let functions = functions.filter(|it| checked.is_none_or(|checked| std::ptr::eq(checked, *it)));
    printed_call(case).into_iter().chain(functions.flat_map(calls_in)).find(|(site, _)| {
        let name = site.placed().callee_name().unwrap_or_default();
        if stem.is_empty() { Some(name) == printed } else { name.contains(stem) }
    })
}

fn only_intrinsic_call<'a>(case: &Case<'a>) -> Option<(Site<'a>, Call<'a>)> {
    let mut calls = calls_in(case.function?)
        .filter(|(site, _)| site.callee_name().is_some_and(|name| name.starts_with("llvm.")));
    calls.next().filter(|_| calls.next().is_none())
}

fn argument(case: &Case, site: Site, call: Call, index: usize) -> Option<Found> {
    let value = call.arguments.get(index)?;
    let name = format!("the {} argument of {}", ordinal(index), callee(call));
    let text = format!("{}, of type `{}`", origin(site.function, value), value.ty);
    Some((name, case.range_of(&value.text).or(site.range()), text))
}

/// The first that LLVM printed. One that the file writes in place is known by its text.
fn node(case: &Case) -> Option<NodeRef> {
    case.subjects.iter().find_map(|subject| match subject {
        Subject::Node(id) => NodeRef::numbered(case, *id),
        Subject::Other(printed) => {
            find_node(case, |node| (node.text == without_number(printed)).then(|| node.clone()))
        }
        _ => None,
    })
}

/// Where LLVM prints no node, or an expression as bare numbers: the one node that could be meant.
fn only_node(case: &Case, field: &str) -> Option<NodeRef> {
    let fits = |node: &NodeRef| match case.subjects.first() {
        Some(Subject::Other(printed)) => {
            printed.contains(&format!("!{}(", node.kind()))
                && printed.split(',').count() == node.operands.len()
        }
        _ => node.get(field).is_some(),
    };
    let first = find_node(case, |node| fits(node).then(|| node.clone()))?;
    let other = find_node(case, |node| (fits(node) && node.text != first.text).then_some(()));
    other.is_none().then_some(first)
}

/// On the printed call or function, or else on the only function that has it.
fn attribute(case: &Case, name: &str) -> Found {
    let on = |owner: String, lists: Vec<&Attributes>| {
        let found =
            lists.into_iter().find_map(|list| case.module.expand(list).find(name).cloned())?;
        Some((format!("`{}` on {owner}", found.text), case.range_of(&found.text), String::new()))
    };
    let on_call = printed_call(case).and_then(|(_, call)| {
        let lists = [call.attributes, call.return_attributes].into_iter();
        on(
            format!("this call of {}", callee(call)),
            lists.chain(call.argument_attributes).collect(),
        )
    });
    let functions = case.module.functions.iter();
    let mut on_functions = functions
        .filter(|it| case.function.is_none_or(|named| named.name() == it.name()))
        .filter_map(|function| {
            let header = &function.header;
            let parameters = header.parameters.iter().map(|each| &each.attributes);
            let lists = [&header.attributes, &header.return_attributes].into_iter();
            on(global(function.name()), lists.chain(parameters).collect())
        });
    on_call
        .or_else(|| on_functions.next().filter(|_| on_functions.next().is_none()))
        .unwrap_or_else(|| (format!("an attribute `{name}`"), None, String::new()))
}
