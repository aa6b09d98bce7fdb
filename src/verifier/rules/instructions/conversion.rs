//! How to get a value of one type from a value of another, and keep its meaning.

use super::origins::by_origin;
use crate::ir::{Opcode, Type, Value, ValueKind};
use crate::verifier::case::{Case, Site, local};
use crate::verifier::fix::{Edit, Fix};
use crate::verifier::rules::edits::{fresh_name, insert_before};
use crate::verifier::rules::places::last_of;

/// The cast that turns one type into the other, if one does. An `i1` is a truth value, so unsigned.
pub fn cast_between(case: &Case, from: &Type, to: &Type) -> Option<&'static str> {
    let bits = |ty: &Type| case.module.layout(ty).map(|layout| (layout.bits, layout.scalable));
    if from.with_scalar(Type::Void) != to.with_scalar(Type::Void) {
        let is_number = |ty: &Type| matches!(ty.scalar(), Type::Int(_) | Type::Float(_));
        return (is_number(from) && is_number(to) && bits(from) == bits(to)).then_some("bitcast");
    }
    Some(match (from.scalar(), to.scalar()) {
        (Type::Int(from), Type::Int(to)) if from > to => "trunc",
        (Type::Int(1), Type::Int(2..)) => "zext",
        (Type::Int(from), Type::Int(to)) if from < to => "sext",
        (Type::Float(from), Type::Float(to)) if from.bits() > to.bits() => "fptrunc",
        (Type::Float(from), Type::Float(to)) if from.bits() < to.bits() => "fpext",
        (Type::Int(1), Type::Float(_)) => "uitofp",
        (Type::Int(_), Type::Float(_)) => "sitofp",
        (Type::Float(_), Type::Int(_)) => "fptosi",
        (Type::Ptr(_), Type::Int(_)) => "ptrtoint",
        (Type::Int(_), Type::Ptr(_)) => "inttoptr",
        (Type::Ptr(from), Type::Ptr(to)) if from != to => "addrspacecast",
        _ => return None,
    })
}

pub fn other_sign(cast: &str) -> &'static str {
    match cast {
        "sext" => " (`zext` if it is unsigned)",
        "sitofp" => " (`uitofp` if it is unsigned)",
        "fptosi" => " (`fptoui` if it is unsigned)",
        _ => "",
    }
}

/// What the variable holds, if `value` is the address of one.
pub fn held_type(case: &Case, user: Site, value: &Value) -> Option<Type> {
    if let Some(name) = value.global() {
        return Some(case.module.global(name)?.ty.clone());
    }
    let definition = user.function.defining(value)?;
    let Some(gep) = definition.gep() else { return Some(definition.alloca()?.allocated.clone()) };
    gep.indices.iter().skip(1).try_fold(gep.source.clone(), |ty, index| {
        case.module.resolve(&ty).element(index.unsigned().unwrap_or(0)).cloned()
    })
}

/// How to get an operand of the right type.
#[derive(Default)]
pub struct Conversion {
    pub help: String,
    /// The instructions that compute the operand.
    pub lines: Vec<String>,
    pub operand: String,
    pub elsewhere: Vec<Option<Edit>>,
}

/// Puts `text` for `value`. The use may spell the old type just before it.
pub fn retype(case: &Case, value: &Value, from: &Type, to: &Type, text: &str) -> Option<Edit> {
    let range = case.range_of(&value.text)?;
    let before = case.text[..range.start].trim_end();
    // llvmlite spells a pointer as `i32*`.
    let pointee = || before.strip_suffix('*')?.rfind([' ', '(']).map(|at| &before[..=at]);
    let typed = before.strip_suffix(&from.to_string()).or_else(pointee);
    Some(match typed.filter(|rest| value.ty == *from && rest.ends_with([' ', '(', ','])) {
        Some(before) => (before.len()..range.end, format!("{to} {text}")),
        None => (range, text.to_owned()),
    })
}

/// A new result is named after `stem`, and computed `when`. The error is advice.
pub fn convert(
    case: &Case,
    user: Site,
    value: &Value,
    (from, to): (&Type, &Type),
    stem: &str,
    when: &str,
) -> Result<Conversion, String> {
    if let Some(operand) = literal(value, to) {
        let help = format!("write the constant as `{to} {operand}`");
        return Ok(Conversion { help, operand, ..Conversion::default() });
    }
    let name = format!("%{}", fresh_name(user.function, stem));
    if let Some(conversion) = by_origin(case, user, value, (from, to), &name) {
        return conversion;
    }
    let zero = match from {
        Type::Int(_) => Some(("icmp ne", "0")),
        Type::Float(_) => Some(("fcmp une", "0.0")),
        Type::Ptr(_) => Some(("icmp ne", "null")),
        _ => None,
    };
    let (verb, line, note) = if held_type(case, user, value).as_ref() == Some(to) {
        ("it is an address, so read it", format!("load {to}, {from} {value}"), "")
    } else if let Some((test, zero)) = zero.filter(|_| *to == Type::Int(1)) {
        ("test it", format!("{test} {from} {value}, {zero}"), "")
    } else if let Some(cast) = cast_between(case, from, to) {
        ("convert it", format!("{cast} {from} {value} to {to}"), other_sign(cast))
    } else {
        return Err(format!("use a value of type `{to}`"));
    };
    let (help, lines) =
        (format!("{verb} {when} with `{line}`{note}"), vec![format!("{name} = {line}")]);
    Ok(Conversion { help, lines, operand: name, elsewhere: Vec::new() })
}

/// Gives `user` a value of type `to` in place of `value`, whose real type is `from`.
pub fn conversion(case: &Case, user: Site, value: &Value, from: &Type, to: &Type) -> Fix {
    // Nothing may stand above a phi, which takes its value on the edge.
    let edge = user.incoming().find(|(each, _)| std::ptr::eq(*each, value));
    let source = edge
        .and_then(|(_, block)| last_of(user.function, user.function.block_named(block.local()?)?));
    let (place, when) = match source {
        Some(end) => (end, format!("at the end of {}", local(&end.block().name))),
        None => (user, "first".to_owned()),
    };
    let Conversion { help, lines, operand, elsewhere } =
        match convert(case, user, value, (from, to), "converted", &when) {
            Ok(conversion) => conversion,
            Err(advice) => return Fix::advice(advice),
        };
    let before =
        |line: &String| insert_before(&place, line).filter(|_| place.opcode != Opcode::Phi);
    let put = retype(case, value, from, to, &operand).map(|(range, text)| {
        let is_untyped = user.gep().is_some() && text == operand && value.ty == *from;
        (range, if is_untyped { format!("{to} {text}") } else { text })
    });
    Fix::new(help, lines.iter().map(before).chain(elsewhere).chain([put]))
}

/// A number as a constant of type `to`, if that holds it: exactly, or to the nearest `float`.
pub fn literal(value: &Value, to: &Type) -> Option<String> {
    let number = match value.kind {
        ValueKind::Int(number) => number,
        ValueKind::Float => {
            let real = match value.text.strip_prefix("0x") {
                Some(bits) => f64::from_bits(u64::from_str_radix(bits, 16).ok()?),
                None => value.text.parse().ok()?,
            };
            match to {
                _ if real.fract() == 0.0 && real.abs() < 1e7 => real as i128,
                Type::Float(kind) if kind.bits() == 32 => {
                    return Some(format!("0x{:016X}", f64::from(real as f32).to_bits()));
                }
                _ => return None,
            }
        }
        _ => return None,
    };
    let number =
        if value.ty == Type::Int(1) || value.text == "true" { number.abs() } else { number };
    match *to {
        Type::Int(1) => Some((number != 0).to_string()),
        Type::Int(bits) => (bits > 127 || matches!(number >> (bits.max(1) - 1), 0 | -1))
            .then(|| number.to_string()),
        Type::Float(kind) if matches!(kind.bits(), 32 | 64) => {
            (number.unsigned_abs() < 1 << 24).then(|| format!("{number}.0"))
        }
        Type::Ptr(_) => (number == 0).then(|| "null".to_owned()),
        _ => None,
    }
}
