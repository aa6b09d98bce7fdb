//! What a builder prints of an invalid module. The parser refuses it, often with words about syntax
//! that hide the mistake, so these rules look at the instruction rather than at the message.

mod aggregates;
mod arithmetic;
mod constants;
mod declarations;
mod missing;
mod roles;

use super::Rule;
use crate::ir::{Definition, FloatKind, Type, Value, ValueKind};
use crate::verifier::case::{Case, Site};

pub const RULES: &[Rule] = &[
    missing::NO_VALUE,
    missing::DETACHED,
    missing::INSERTION_POINT,
    arithmetic::MISMATCH,
    arithmetic::COMPARISON,
    roles::POINTER,
    roles::ROLE,
    roles::GEP_SOURCE,
    aggregates::AGGREGATE,
    declarations::BODY,
    constants::CONSTANT,
    declarations::TYPE,
    declarations::KEYWORD,
];

/// For a rule that does not go by LLVM's words.
pub const ANY_MESSAGE: [&str; 1] = [""];

/// The instruction at which the parser stopped, if irstep can read it.
fn refused<'a>(case: &Case<'a>) -> Option<Site<'a>> {
    let mut site = case.caret.and(case.site())?;
    // It may have taken an operand for a type, and looked for the value on the next line.
    if case.says("expected value token") && site.range()?.start == case.caret? {
        site.position.index = site.position.index.checked_sub(1)?;
    }
    Some(site).filter(|site| !site.opaque)
}

/// What a value is, whatever type is written before it. A literal gets the widest of its kind.
fn actual_type(case: &Case, user: Option<Site>, value: &Value) -> Type {
    let written = value.ty.clone();
    match (&value.kind, &written) {
        (ValueKind::Local(name), _) => {
            let function = user.map(|user| user.function);
            let defined =
                function.and_then(|function| match function.def_use().definition(name)? {
                    Definition::Parameter(at) => Some(function.header.parameters[at].ty.clone()),
                    Definition::Instruction(at) => Some(case.module.result_type(&function[at])),
                    Definition::Block(_) => None,
                });
            defined.filter(|ty| *ty != Type::Unknown).unwrap_or(written)
        }
        (ValueKind::Int(_), _) if matches!(value.text.as_str(), "true" | "false") => Type::Int(1),
        (ValueKind::Int(_), Type::Int(_) | Type::Byte(_))
        | (ValueKind::Float, Type::Float(_))
        | (ValueKind::Global(_) | ValueKind::Null, Type::Ptr(_) | Type::Token) => written,
        (ValueKind::Int(_), _) => Type::Int(64),
        (ValueKind::Float, _) => Type::Float(FloatKind::Double),
        (ValueKind::Global(_) | ValueKind::Null, _) => Type::Ptr(0),
        _ => written,
    }
}
