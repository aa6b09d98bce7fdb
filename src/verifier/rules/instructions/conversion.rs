//! How to get a value of one type from a value of another, and keep its meaning.

use crate::ir::{Opcode, Type, Value, ValueKind};
use crate::verifier::case::{Case, Site, local};
use crate::verifier::fix::Fix;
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

/// Gives `user` a value of type `to` in place of `value`, whose real type is `from`.
pub fn conversion(case: &Case, user: Site, value: &Value, from: &Type, to: &Type) -> Fix {
    // The use may spell the old type just before the value.
    let put = |text: &str| {
        let range = case.range_of(&value.text)?;
        let typed = case.text[..range.start].trim_end().strip_suffix(&from.to_string());
        let start = typed.filter(|rest| value.ty == *from && rest.ends_with([' ', '(', ',']));
        Some(match start {
            Some(before) => (before.len()..range.end, format!("{to} {text}")),
            None => (range, text.to_owned()),
        })
    };
    if let Some(literal) = literal(value, to) {
        return Fix::new(format!("write the constant as `{to} {literal}`"), [put(&literal)]);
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
        return Fix::advice(format!("use a value of type `{to}`"));
    };
    // Nothing may stand above a phi, which takes its value on the edge.
    let edge = user.incoming().find(|(each, _)| std::ptr::eq(*each, value));
    let source = edge
        .and_then(|(_, block)| last_of(user.function, user.function.block_named(block.local()?)?));
    let (place, when) = match source {
        Some(end) => (end, format!("at the end of {}", local(&end.block().name))),
        None => (user, "first".to_owned()),
    };
    let name = format!("%{}", fresh_name(user.function, "converted"));
    let before =
        insert_before(&place, &format!("{name} = {line}")).filter(|_| place.opcode != Opcode::Phi);
    Fix::new(format!("{verb} {when} with `{line}`{note}"), [before, put(&name)])
}

/// An integer constant as one of type `to`, if that holds it exactly.
fn literal(value: &Value, to: &Type) -> Option<String> {
    let ValueKind::Int(number) = value.kind else { return None };
    let number = if value.ty == Type::Int(1) { -number } else { number };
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
