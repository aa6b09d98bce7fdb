//! Constants that do not fit their type. A builder prints the type that is needed before the value
//! that it was given.

use super::{ANY_MESSAGE, actual_type};
use crate::ir::lexer::{TokenKind, tokens};
use crate::ir::{Entry, Type, Value, ValueKind};
use crate::text::{counted, ordinal};
use crate::verifier::case::Case;
use crate::verifier::fix::Fix;
use crate::verifier::rules::edits::replace;
use crate::verifier::rules::instructions::conversion::literal;
use crate::verifier::rules::instructions::origins::{string_global, string_length};
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::caret;
use crate::verifier::{Explanation, Rule};

pub const CONSTANT: Rule = rule!("constant-type", constant,
    "A constant has exactly the type of its place, down to each element and the length of a string, \
     and is made only of other constants.",
    ANY_MESSAGE,
    "@g = global double " ["1" => "1.0"] "");

fn constant(case: &Case) -> Option<Explanation> {
    let at = case.caret?;
    if let Some(site) = case.site().filter(|site| site.range().is_some_and(|it| it.contains(&at))) {
        let mut constants = site.operands.iter().filter(|value| value.is_constant());
        return match site.opaque {
            true => not_a_value(case, &site.text),
            false => constants.find_map(|value| misfit(case, value, &value.ty)),
        };
    }
    let holds_caret =
        |name: &&_| case.range_of_entry(Entry::Global(name)).is_some_and(|it| it.contains(&at));
    let names = case.module.source().global_names();
    let global = case.module.global(names.iter().map(|name| name.as_str()).find(holds_caret)?)?;
    match &global.initializer {
        Some(value) => misfit(case, value, &value.ty),
        None => not_a_value(case, &global.text),
    }
}

/// llvmlite prints whatever Python object a constant was given.
fn not_a_value(case: &Case, line: &str) -> Option<Explanation> {
    let at = caret(case)?;
    if at.text == "=" && tokens(line).filter(|token| token.text == "=").count() > 1 {
        return Some(
            Explanation::new("an instruction stands where a value belongs")
                .label(Some(at.span()), "")
                .help("use the instruction's result itself: in llvmlite, do not wrap it in `ir.Constant`"),
        );
    }
    let is_word = at.kind == TokenKind::Word && case.says("expected value token");
    is_word.then(|| {
        Explanation::new(format!("`{}` is not a value", at.text)).label(Some(at.span()), "").help(
            "a name starts with `%` or `@`. For a number, give the builder a number and not its \
             text; for a string, make a global that holds its bytes, and use that address",
        )
    })
}

fn misfit(case: &Case, value: &Value, ty: &Type) -> Option<Explanation> {
    let fault = |title: String, fix: Fix| {
        Some(
            Explanation::new(title)
                .label(case.range_of(&value.text), format!("needs to be `{ty}`"))
                .fix(fix),
        )
    };
    let whole = case.module.resolve(ty);
    if let Some(length) = string_length(value) {
        let fitting = format!("[{length} x i8]");
        let fix = match whole {
            Type::Ptr(_) => {
                let (help, name, edit) = string_global(case, value)?;
                Fix::new(help, [replace(case, value, name), edit])
            }
            _ if whole.to_string() == fitting => return None,
            _ => {
                let end = if value.text.ends_with("\\00\"") {
                    ", which counts the closing `\\00`"
                } else {
                    ""
                };
                let help = format!("take the type from the string: `{fitting}`{end}");
                Fix::new(help, [written_type(case, value).map(|range| (range, fitting.clone()))])
            }
        };
        return fault(format!("this string is a `{fitting}`, but stands for `{ty}`"), fix);
    }
    match &value.kind {
        ValueKind::Local(_) => Some(
            Explanation::new(format!("`{value}` is computed at run time, so no constant can hold it"))
                .label(case.range_of(&value.text), "not a constant")
                .help(match case.site() {
                    Some(_) => "build this with instructions: start from `poison` and `insertvalue` or \
                                `insertelement` each part, or use the instruction for a constant expression",
                    None => "initialize the global with `zeroinitializer`, and `store` the value in a function",
                }),
        ),
        ValueKind::Expression(expression) => {
            expression.operands.iter().find_map(|operand| misfit(case, operand, &operand.ty))
        }
        ValueKind::Aggregate(parts) => {
            let count = match &whole {
                Type::Struct { fields, .. } => fields.len() as u64,
                Type::Array { len, .. } | Type::Vector { len, .. } => *len,
                Type::Ptr(_) => {
                    let help = "put it in a global of its own, and use that global's address";
                    return fault(format!("this list of values stands for `{ty}`"), Fix::advice(help));
                }
                _ => return None,
            };
            if parts.len() as u64 != count {
                let help = match parts.len() as u64 > count {
                    true => format!("make the type hold {}, or remove the extra values", parts.len()),
                    false => "give every part a value, `zeroinitializer` if need be, or make the type smaller".to_owned(),
                };
                let title = format!("`{ty}` has {}, but gets {}", counted(count as usize, "part"), parts.len());
                return fault(title, Fix::advice(help));
            }
            let wanted = |at: usize| whole.element(at as u64);
            let wrong = || parts.iter().enumerate().filter_map(|(at, part)| Some((at, part, wanted(at).filter(|ty| **ty != part.ty)?)));
            let Some((at, part, to)) = wrong().next() else {
                return parts.iter().find_map(|part| misfit(case, part, &part.ty));
            };
            let edits = wrong().map(|(_, part, to)| {
                let range = written_type(case, part)?.start..case.range_of(&part.text)?.end;
                Some((range, format!("{to} {}", literal(part, to)?)))
            });
            let help = match literal(part, to) {
                Some(text) => format!("write it as `{to} {text}`"),
                None if string_length(part).is_some() && to.address_space().is_some() => string_global(case, part)?.0,
                None => format!("make it a constant of type `{to}`, or change the type that holds it"),
            };
            Some(
                Explanation::new(format!("the {} part of `{ty}` is `{to}`, but gets `{}`", ordinal(at), part.ty))
                    .label(case.range_of(&part.text), format!("of type `{}`", part.ty))
                    .fix(Fix::new(help, edits)),
            )
        }
        _ => {
            let found = actual_type(case, None, value);
            let is_inexact = value.kind == ValueKind::Float
                && case.says("floating point constant")
                && case.range_of(&value.text).map(|range| range.start) == case.caret;
            if found == *ty && !is_inexact {
                return None;
            }
            let kind = match found {
                Type::Int(1) => "a truth value",
                Type::Int(_) => "an integer",
                Type::Float(_) if found == *ty => "too precise",
                Type::Float(_) => "a floating-point number",
                _ => "an address",
            };
            let is_zero = value.int() == Some(0) || value.kind == ValueKind::Null;
            let text = literal(value, ty).or(is_zero.then(|| match ty {
                Type::Int(_) => "0".to_owned(),
                _ => "zeroinitializer".to_owned(),
            }));
            let fix = match (text, value.global()) {
                (Some(text), _) => Fix::new(
                    format!("write `{text}`: make the constant with the type `{ty}`"),
                    [replace(case, value, text)],
                ),
                (_, Some(_)) => Fix::advice(format!(
                    "for the value of `{value}`, `load` it in a function, or repeat its initializer; \
                     for its address, make the type `ptr`"
                )),
                _ => Fix::advice(format!("make the constant with the type `{ty}`, or change that type to fit it")),
            };
            fault(format!("`{value}` is {kind}, but stands for `{ty}`"), fix)
        }
    }
}

/// Where the value's type is written just before it.
fn written_type(case: &Case, value: &Value) -> Option<std::ops::Range<usize>> {
    let before = case.text[..case.range_of(&value.text)?.start].trim_end();
    Some(before.strip_suffix(&value.ty.to_string())?.len()..before.len())
}
