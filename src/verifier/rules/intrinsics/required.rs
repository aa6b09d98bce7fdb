//! The signature that LLVM's patterns allow and that is nearest to a declared one.

use std::collections::BTreeMap;

use crate::ir::{FloatKind, FunctionType, Type};
use crate::trace::{ElementClass, TypePattern};

pub struct Required {
    /// The result, then the parameters.
    pub types: Vec<String>,
    /// Nothing in the declaration suits an open type, so one was chosen.
    pub is_example: bool,
}

pub fn required(name: &str, patterns: &[TypePattern], declared: &FunctionType) -> Required {
    let actual: Vec<&Type> = [&declared.result].into_iter().chain(&declared.parameters).collect();
    let mut pairs = Vec::new();
    for (index, pattern) in patterns.iter().enumerate() {
        flatten(pattern, actual.get(index).copied(), &mut pairs);
    }
    let (mut chosen, mut is_example) = (BTreeMap::new(), false);
    for &(pattern, own) in &pairs {
        let &TypePattern::Open { number, element, is_vector } = pattern else { continue };
        let copies = pairs.iter().filter(|(other, _)| **other == TypePattern::Same(number));
        let candidates = own.into_iter().chain(copies.filter_map(|(_, ty)| *ty));
        // Where the types disagree, the name's suffix tells which the author meant.
        let best = (candidates.filter(|ty| fits(ty, element, is_vector)))
            .min_by_key(|ty| !name.split('.').any(|part| Some(part) == suffix(ty).as_deref()));
        is_example |= best.is_none() && own.is_some();
        chosen.insert(number, best.cloned().unwrap_or_else(|| example(own, element, is_vector)));
    }
    let spelled =
        patterns.iter().enumerate().map(|(at, it)| spell(it, actual.get(at).copied(), &chosen));
    Required { types: spelled.collect(), is_example }
}

fn flatten<'a>(
    pattern: &'a TypePattern,
    actual: Option<&'a Type>,
    pairs: &mut Vec<(&'a TypePattern, Option<&'a Type>)>,
) {
    match pattern {
        TypePattern::Struct(fields) => {
            for (field, index) in fields.iter().zip(0..) {
                flatten(field, actual.and_then(|ty| ty.element(index)), pairs);
            }
        }
        TypePattern::Lanes { element, .. } => flatten(element, actual.map(Type::scalar), pairs),
        _ => pairs.push((pattern, actual)),
    }
}

fn fits(ty: &Type, element: ElementClass, is_vector: Option<bool>) -> bool {
    let is_of_class = matches!(
        (element, ty.scalar()),
        (ElementClass::Any, _)
            | (ElementClass::Integer, Type::Int(_))
            | (ElementClass::Float, Type::Float(_))
            | (ElementClass::Pointer, Type::Ptr(_))
    );
    is_of_class && is_vector.is_none_or(|wanted| wanted == matches!(ty, Type::Vector { .. }))
}

fn example(near: Option<&Type>, element: ElementClass, is_vector: Option<bool>) -> Type {
    let scalar = match (element, near.map(Type::scalar)) {
        (_, Some(own @ (Type::Int(_) | Type::Float(_) | Type::Ptr(_))))
            if fits(own, element, None) =>
        {
            own.clone()
        }
        (ElementClass::Float, _) => Type::Float(FloatKind::Double),
        (ElementClass::Pointer, _) => Type::Ptr(0),
        _ => Type::Int(32),
    };
    match (near, is_vector) {
        (Some(near @ Type::Vector { .. }), None | Some(true)) => near.with_scalar(scalar),
        (_, Some(true)) => Type::Vector { len: 4, element: scalar.into(), scalable: false },
        _ => scalar,
    }
}

/// How an intrinsic's name spells a plain type.
fn suffix(ty: &Type) -> Option<String> {
    Some(match ty {
        Type::Int(bits) => format!("i{bits}"),
        Type::Float(kind) => format!("f{}", kind.bits()),
        Type::Ptr(space) => format!("p{space}"),
        Type::Vector { len, element, scalable } => {
            format!("{}v{len}{}", if *scalable { "nx" } else { "" }, suffix(element)?)
        }
        _ => return None,
    })
}

fn spell(pattern: &TypePattern, actual: Option<&Type>, chosen: &BTreeMap<u32, Type>) -> String {
    match pattern {
        TypePattern::Exact(text) => text.clone(),
        TypePattern::Struct(fields) => {
            let field =
                |(field, index)| spell(field, actual.and_then(|ty| ty.element(index)), chosen);
            format!("{{ {} }}", fields.iter().zip(0..).map(field).collect::<Vec<_>>().join(", "))
        }
        TypePattern::Lanes { of, element } => {
            let element = spell(element, actual.map(Type::scalar), chosen);
            match chosen.get(of) {
                Some(Type::Vector { len, scalable: true, .. }) => {
                    format!("<vscale x {len} x {element}>")
                }
                Some(Type::Vector { len, .. }) => format!("<{len} x {element}>"),
                _ => element,
            }
        }
        _ => derive(pattern, actual, chosen).map_or("no such type".to_owned(), |ty| ty.to_string()),
    }
}

fn derive(
    pattern: &TypePattern,
    actual: Option<&Type>,
    chosen: &BTreeMap<u32, Type>,
) -> Option<Type> {
    use TypePattern::*;
    let with_lanes = |ty: Type, change: &dyn Fn(u64) -> Option<u64>| match ty {
        Type::Vector { len, element, scalable } => {
            Some(Type::Vector { len: change(len)?, element, scalable })
        }
        _ => None,
    };
    Some(match *pattern {
        Open { number, .. } | Same(number) => chosen.get(&number)?.clone(),
        Element(of) => chosen.get(&of)?.scalar().clone(),
        Wider(of) => resized(chosen.get(&of)?, |bits| bits.checked_mul(2))?,
        Narrower(of) => resized(chosen.get(&of)?, |bits| Some(bits / 2))?,
        Integers(of) => {
            chosen.get(&of).and_then(|ty| Some(ty.with_scalar(Type::Int(width(ty)?))))?
        }
        Pointers(of) => chosen
            .get(&of)?
            .with_scalar(Type::Ptr(actual.and_then(Type::address_space).unwrap_or(0))),
        Part { of, parts } => with_lanes(chosen.get(&of)?.clone(), &|len| {
            len.checked_div(parts.into()).filter(|_| len.is_multiple_of(parts.into()))
        })?,
        Split { of, parts } => {
            let narrow = resized(chosen.get(&of)?, |bits| bits.checked_div(parts))?;
            with_lanes(narrow, &|len| len.checked_mul(parts.into()))?
        }
        Exact(_) | Struct(_) | Lanes { .. } => return None,
    })
}

fn width(ty: &Type) -> Option<u32> {
    match ty.scalar() {
        Type::Float(kind) => Some(kind.bits()),
        other => other.int_width(),
    }
}

fn resized(ty: &Type, change: impl Fn(u32) -> Option<u32>) -> Option<Type> {
    Some(ty.with_scalar(match (ty.scalar(), change(width(ty)?)?) {
        (Type::Int(_), bits @ 1..) => Type::Int(bits),
        (_, 16) => Type::Float(FloatKind::Half),
        (_, 32) => Type::Float(FloatKind::Float),
        (_, 64) => Type::Float(FloatKind::Double),
        _ => return None,
    }))
}
