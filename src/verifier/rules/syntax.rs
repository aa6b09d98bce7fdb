//! Names and spellings. All but a value of another function are found by the parser alone.

use super::Rule;
use super::macros::rule;
use super::places::{caret, definition_range, is_from_builder, may_be_meant, sites, word_in};
use crate::ir::lexer::{Token, TokenKind, tokens};
use crate::ir::name::{is_number, spell};
use crate::ir::{Entry, Opcode, Text, Type, Value};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global};

pub const RULES: &[Rule] = &[
    rule!("foreign-value", foreign,
        "Arguments, instructions and blocks belong to one function, and no other can name them.",
        ["use of undefined value '%", "in another function"],
        "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n\ndefine i32 @g(" ["" => "i32 %x"] ") {\n  ret i32 %x\n}"),
    rule!("undefined-name", undefined,
        "Every name must be defined: a `%` value or label in the same function, and anything else in the module.",
        ["use of undefined "],
        "define i32 @f(i32 %count) {\n  ret i32 " ["%cuont" => "%count"] "\n}"),
    rule!("redefinition", redefinition,
        "A name is defined once. A value is never assigned again, and a function that is defined \
         needs no `declare`.",
        ["multiple definition of local value", "redefinition of", "Metadata id is already used"],
        "define i32 @f(i32 %x) {\n  %y = add i32 %x, 1\n"
        ["  %y = mul i32 %y, 2\n  ret i32 %y" => "  %z = mul i32 %y, 2\n  ret i32 %z"] "\n}"),
    rule!("numbering", numbering,
        "Unnamed arguments, blocks and results share one rising sequence of numbers. A block with no \
         label takes a number too, as does a result that is not assigned.",
        ["expected to be numbered"],
        "define i32 @f(i32 %0) {\n"
        ["  %1 = add i32 %0, 1\n  ret i32 %1" => "  %2 = add i32 %0, 1\n  ret i32 %2"] "\n}"),
    rule!("void-result", void_result,
        "An instruction that gives no value cannot be assigned to a name.",
        ["instructions returning void cannot have a name"],
        "define void @f(ptr %p) {\n  " ["%s = " => ""] "store i32 0, ptr %p\n  ret void\n}"),
    rule!("old-syntax", old_syntax,
        "A pointer is a plain `ptr`, so `load` and `getelementptr` state their own type. Most \
         operations are no longer allowed as constant expressions.",
        ["expected comma after load's type", "expected comma after getelementptr's type", "ptr* is invalid",
         "constexprs are no longer supported"],
        "define i32 @f(ptr %p) {\n  %v = load " ["i32* %p" => "i32, ptr %p"] "\n  ret i32 %v\n}"),
];

/// How alike two names must be for one to pass as a slip for the other.
const LIKENESS: f64 = 0.6;

fn foreign(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let is_meant = |value: &&Value| may_be_meant(case, value);
    let (value, name) = site.operands.iter().filter(is_meant).find_map(|value| {
        Some((
            value,
            value.local().filter(|name| site.function.def_use().definition(name).is_none())?,
        ))
    })?;
    // Written by hand, a number or a label that another function also has is only chance.
    let is_chance = (is_number(name) || value.ty == Type::Label) && !is_from_builder(case);
    if case.caret.is_some() && (is_chance || nearest(case, name).is_some()) {
        return None;
    }
    let mut owners =
        case.module.functions.iter().filter(|other| {
            !other.blocks().is_empty() && other.def_use().definition(name).is_some()
        });
    let (owner, is_unique) = (owners.next()?, owners.next().is_none());
    let (here, there) = (global(site.function.name()), global(owner.name()));
    let title = match is_unique {
        true => format!("`{value}` belongs to {there}, but is used in {here}"),
        false => format!("`{value}` is used in {here}, but only other functions define it"),
    };
    let fix = match value.ty {
        Type::Label => format!("branch to a block of {here}"),
        _ => format!("pass it to {here} as an argument, or compute it there"),
    };
    let cloning =
        if case.caret.is_none() { "; after cloning code, remap its operands" } else { "" };
    Some(
        Explanation::new(title)
            .label(case.range_of(&value.text), format!("not defined in {here}"))
            .label(definition_range(case, owner, name), format!("defined in {there}"))
            .help(fix + cloning),
    )
}

/// A defined name of the same kind as the one at the caret, and much like it.
fn nearest(case: &Case, name: &str) -> Option<Text> {
    let names: Vec<Text> = match (caret(case)?.kind, case.function) {
        _ if is_number(name) || is_from_builder(case) => return None,
        (TokenKind::Global, _) => {
            let functions = case.module.functions.iter().map(|each| each.header.name.clone());
            functions.chain(case.module.source().global_names()).collect()
        }
        (TokenKind::Local, Some(function)) if is_label(case) => {
            function.blocks().iter().map(|block| block.name.clone()).collect()
        }
        (TokenKind::Local, Some(function)) if case.says("value") => {
            let parameters = function.header.parameters.iter().map(|each| each.name.clone());
            let others = sites(function)
                .filter(|each| case.site().is_none_or(|user| user.position != each.position));
            parameters.chain(others.filter_map(|each| each.name.clone())).collect()
        }
        _ => return None,
    };
    let scored = names
        .into_iter()
        .map(|other| (strsim::normalized_damerau_levenshtein(name, &other), other));
    scored
        .filter(|(score, _)| *score >= LIKENESS)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

fn is_label(case: &Case) -> bool {
    let is_it = |value: &Value| case.range_of(&value.text).map(|range| range.start) == case.caret;
    case.site().is_some_and(|site| {
        site.operands.iter().any(|value| value.ty == Type::Label && is_it(value))
    })
}

fn undefined(case: &Case) -> Option<Explanation> {
    let written = case.message.split_once('\'')?.1.strip_suffix('\'')?;
    let at = caret(case)?;
    let name = at.name();
    let callee = case
        .site()
        .and_then(|site| site.placed().call())
        .filter(|call| call.callee.text == at.text);
    let (title, help) = if case.says("metadata") {
        (
            format!("the module has no node `{written}`"),
            format!("define `{written} = !{{...}}`, or remove the reference"),
        )
    } else if case.says("undefined type") {
        (
            format!("the module has no type `{}`", at.text),
            format!("define `{} = type {{ ... }}`", at.text),
        )
    } else if case.says("comdat") {
        (format!("the module has no comdat `{written}`"), format!("add `{written} = comdat any`"))
    } else if let Some(call) = callee.filter(|_| at.kind == TokenKind::Global) {
        let signature = call.function_type;
        let types = signature.parameters.iter().map(Type::to_string);
        let types: Vec<_> = types.chain(signature.variadic.then(|| "...".to_owned())).collect();
        let help = format!("add `declare {} {}({})`", signature.result, at.text, types.join(", "));
        (format!("`{}` is called, but never declared", at.text), help)
    } else if at.kind == TokenKind::Global {
        (
            format!("the module has no global `{}`", at.text),
            format!("define it, or add `{} = external global <type>`", at.text),
        )
    } else if is_label(case) {
        (
            format!("{} has no block `{}`", global(case.function?.name()), at.text),
            format!("add a block `{}:`", spell(&name)),
        )
    } else {
        (
            format!("{} never defines `{}`", global(case.function?.name()), at.text),
            "define it before this use, or make it a parameter".to_owned(),
        )
    };
    let explanation = Explanation::new(title).label(Some(at.span()), "not defined");
    Some(match nearest(case, &name) {
        Some(other) => explanation.label(case.range_of(&other), "a similar name").help(format!(
            "did you mean `{}{}`? If not, {help}",
            &at.text[..1],
            spell(&other)
        )),
        None => explanation.help(help),
    })
}

fn redefinition(case: &Case) -> Option<Explanation> {
    let is_node = case.says("Metadata id");
    let at = if is_node {
        // The parser has read the whole node by now.
        let all: Vec<Token> = tokens(&case.text[..case.caret?]).collect();
        all.windows(2).rfind(|pair| pair[0].kind == TokenKind::MetadataId && pair[1].text == "=")?
            [0]
    } else {
        caret(case)?
    };
    let (first, help) = if is_node {
        (
            case.range_of_entry(Entry::Node(at.name().parse().ok()?)),
            "give this node an unused number",
        )
    } else if at.kind == TokenKind::Global {
        let first = case
            .range_of_entry(Entry::Function(&at.name()))
            .into_iter()
            .chain(case.range_of_entry(Entry::Global(&at.name())));
        (first.min_by_key(|range| range.start), "remove or rename one of the two")
    } else if case.says("local value") {
        let function = case.function?;
        let parameter = function.header.parameters.iter().any(|each| each.name == *at.name());
        let earlier = sites(function).find(|each| each.name.as_deref() == Some(&at.name()));
        let first = if parameter { function.header_range() } else { earlier?.range() };
        (
            first,
            "give this result a new name and use that from here on; where paths meet, merge the two with a `phi`",
        )
    } else {
        return None;
    };
    let first = word_in(case, first, &[at.text]).filter(|first| first.start < at.start)?;
    Some(
        Explanation::new(format!("`{}` is defined twice", at.text))
            .label(Some(at.span()), "again here")
            .label(Some(first), "first here")
            .help(help),
    )
}

fn numbering(case: &Case) -> Option<Explanation> {
    let (at, function) = (caret(case)?, case.function?);
    let next: u64 = case.message.split('\'').nth(1)?.trim_start_matches('%').parse().ok()?;
    let last = next.checked_sub(1)?.to_string();
    let is_earlier = |range: &std::ops::Range<usize>| range.start < at.start;
    let block = function.blocks().iter().find(|block| block.name == *last);
    let result = sites(function)
        .filter(|each| each.name.as_deref() == Some(&last))
        .find_map(|each| each.range().filter(is_earlier));
    let (range, owner) = match block {
        _ if result.is_some() => (result, "this result"),
        _ if function.header.parameters.iter().any(|each| each.name == *last) => {
            (function.header_range(), "an argument")
        }
        Some(block) if block.span?.start == function.blocks()[0].span?.start => {
            (function.header_range(), "the entry block")
        }
        Some(block) => (block.start_range(), "the block that starts here"),
        None => return None,
    };
    Some(
        Explanation::new(format!(
            "the number {} is not free: numbering has reached {last}",
            at.name()
        ))
        .label(Some(at.span()), format!("must be {next} or more"))
        .label(range.filter(is_earlier), format!("{owner} is `%{last}`"))
        .help(format!("renumber from `%{next}`, or use a name, which needs no order")),
    )
}

fn void_result(case: &Case) -> Option<Explanation> {
    let (site, at) = (case.site()?, caret(case)?);
    Some(
        Explanation::new(format!(
            "this `{}` gives no value for `{}`",
            site.opcode.keyword(),
            at.text
        ))
        .label(Some(at.span()), "")
        .help(format!("remove `{} =`", at.text)),
    )
}

fn old_syntax(case: &Case) -> Option<Explanation> {
    let at = caret(case)?;
    let (title, help) = if case.says("ptr*") {
        (
            "`ptr*` is not a type".to_owned(),
            "write `ptr`, which also serves for a pointer to a pointer".to_owned(),
        )
    } else if let Some((opcode, _)) = case.message.split_once(" constexprs") {
        (
            format!("`{opcode}` is no longer a constant expression"),
            format!("compute it with a `{opcode}` instruction, or write its result"),
        )
    } else {
        let site = case
            .site()
            .filter(|site| matches!(site.opcode, Opcode::Load | Opcode::GetElementPtr))?;
        let opcode = site.opcode.keyword();
        let before = case.text.get(site.range()?.start..at.start)?.trim_end();
        let help = match before.strip_suffix('*') {
            Some(start) => format!("write `{start}, ptr {}`", at.text),
            None => format!("write `{opcode} <type>, ptr {}`", at.text),
        };
        (format!("`{opcode}` needs a type, a comma and then the pointer"), help)
    };
    Some(Explanation::new(title).label(Some(at.span()), "").help(help))
}
