//! Short forms of names, and lists of them.

use super::constant::constant;
use super::expression::expression;
use crate::ir::Opcode;
use crate::ir::name::{demangle_embedded, demangle_instance, fitted, unquote};
use crate::text::{counted, plain_lines};
use crate::trace::{Id, Kind, Trace, View};

/// A name loses qualifiers until it is this short.
const NAME_ROOM: usize = 56;

/// How `id` is written where it is used, demangled and shortened.
pub fn name(view: View, id: Id) -> String {
    match view.trace.kind(id) {
        Kind::Function => format!("@{}", function(view.trace, view.name(id))),
        Kind::Global => format!("@{}", readable(view.name(id))),
        Kind::Argument | Kind::Block | Kind::Instruction => format!("%{}", readable(view.name(id))),
        _ => constant(&view.reference(id)),
    }
}

/// For globals whose short names are the same.
pub fn full_name(view: View, global: Id) -> String {
    format!("@{}", escaped(&demangle_instance(&unquote(view.name(global)))))
}

/// `%sum: `, to start a caption; nothing for an instruction that has no name.
pub fn subject(view: View, id: Id) -> String {
    if view.name(id).is_empty() { String::new() } else { name(view, id) + ": " }
}

/// A long path loses its start, since its end says the most.
pub fn readable(spelled: &str) -> String {
    escaped(&fitted(&demangle_embedded(&unquote(spelled)), NAME_ROOM))
}

/// With the template arguments that there is room for, and the mark that tells it from its namesakes.
fn function(trace: &Trace, symbol: &str) -> String {
    let label = trace.label_in_code(symbol).unwrap_or_default();
    let mark = label.rfind('#').map(|at| &label[at..]);
    let mark = mark.filter(|mark| mark[1..].bytes().all(|it| it.is_ascii_alphanumeric()));
    escaped(&(fitted(&demangle_instance(&unquote(symbol)), NAME_ROOM) + mark.unwrap_or_default()))
}

/// A function's name where no arguments follow it, so that an overload can show its parameters.
pub fn instance(trace: &Trace, symbol: &str) -> String {
    let label = trace.label_of_symbol(symbol);
    let has_room = label.len() <= NAME_ROOM && label.contains('(');
    if has_room { escaped(&fitted(&label, NAME_ROOM)) } else { function(trace, symbol) }
}

/// Escapes the control characters that unquoting a name may have brought out.
pub fn escaped(text: &str) -> String {
    plain_lines(text).replace('\n', "\\0A")
}

/// `%sum = add %a, 1`, `store 0, %p`, `block %exit`, `@f`.
pub fn statement(view: View, id: Id) -> String {
    match view.trace.kind(id) {
        _ if view.trace.is_machine(id) => super::machine::statement(view, id),
        Kind::Instruction if !view.name(id).is_empty() => {
            format!("{} = {}", name(view, id), expression(view, id))
        }
        Kind::Instruction | Kind::DebugRecord => expression(view, id),
        Kind::Block => format!("block {}", name(view, id)),
        Kind::Global if view.template(id).split(' ').any(|word| word == "alias") => {
            format!("alias {}", name(view, id))
        }
        Kind::Global => format!("global {}", name(view, id)),
        Kind::Function if view.template(id).starts_with("declare") => {
            format!("the declaration of {}", name(view, id))
        }
        Kind::Module => "the module".to_owned(),
        _ => name(view, id),
    }
}

pub fn has_result(view: View, id: Id) -> bool {
    view.trace.kind(id) == Kind::Instruction && !view.name(id).is_empty()
}

pub fn successors(view: View, block: Id) -> Vec<Id> {
    let operands = view.terminator(block).into_iter().flat_map(|end| values(view, end));
    operands.filter(|&id| view.trace.kind(id) == Kind::Block).collect()
}

/// The operands that are values or blocks.
pub fn values(view: View<'_>, id: Id) -> impl Iterator<Item = Id> {
    let is_value = move |id: &Id| {
        !matches!(
            view.trace.kind(*id),
            Kind::Metadata | Kind::Attributes | Kind::Comdat | Kind::Type
        )
    };
    view.content(id).operands.iter().copied().filter(is_value)
}

/// The first vector type in an instruction.
pub fn vector_type(view: View<'_>, id: Id) -> Option<&str> {
    let template = view.template(id);
    template.get(template.find('<')?..=template.find('>')?)
}

/// `smin` for `llvm.smin.i32`.
pub fn intrinsic<'a>(view: View<'a>, callee: Id) -> Option<&'a str> {
    let mut short = view.name(callee).strip_prefix("llvm.")?;
    let is_type = |part: &str| {
        let rest = ["nxv", "bf", "i", "f", "p", "v"].iter().find_map(|it| part.strip_prefix(it));
        rest.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    };
    while let Some((rest, _)) = short.rsplit_once('.').filter(|(_, last)| is_type(last)) {
        short = rest;
    }
    Some(short)
}

/// `%a`, `%a and %b`, `%a, %b, %c and 2 more`.
pub fn list(view: View, ids: &[Id]) -> String {
    let shown = if ids.len() == 4 { 4 } else { 3 };
    let mut names: Vec<String> = ids.iter().take(shown).map(|&id| name(view, id)).collect();
    if ids.len() > shown {
        names.push(format!("{} more", ids.len() - shown));
    }
    joined(&names)
}

pub fn joined(phrases: &[String]) -> String {
    match phrases.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => phrases.concat(),
    }
}

/// `2 stores and 1 lifetime marker`, for instructions that may have no names.
pub fn tally(view: View, ids: &[Id]) -> String {
    let noun = |id: Id| match (view.opcode(id), view.callee(id).and_then(|it| intrinsic(view, it)))
    {
        _ if view.is_lifetime_marker(id) => "lifetime marker",
        (_, Some(short @ ("memcpy" | "memmove" | "memset" | "assume"))) => short,
        (Opcode::GetElementPtr, _) => "gep",
        (Opcode::Switch, _) => "switch instruction",
        (opcode, _) => opcode.keyword(),
    };
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for noun in ids.iter().map(|&id| noun(id)) {
        match counts.iter_mut().find(|(other, _)| *other == noun) {
            Some((_, count)) => *count += 1,
            None => counts.push((noun, 1)),
        }
    }
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let rest = if counts.len() > 4 { counts.split_off(3) } else { Vec::new() };
    let rest = rest.iter().map(|(_, count)| count).sum();
    counts.extend((rest > 0).then_some(("other", rest)));
    joined(&counts.iter().map(|&(noun, count)| counted(count, noun)).collect::<Vec<_>>())
}

/// `block %a`, `blocks %a and %b`.
pub fn named(view: View, noun: &str, ids: &[Id]) -> String {
    format!("{noun}{} {}", if ids.len() == 1 { "" } else { "s" }, list(view, ids))
}

pub fn on_one_line(text: String) -> String {
    if text.contains('\n') {
        text.lines().map(str::trim).collect::<Vec<_>>().join(" ")
    } else {
        text
    }
}
