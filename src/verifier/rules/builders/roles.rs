//! An operand that cannot play its part: an address, an index, a count or an element.

use super::{ANY_MESSAGE, actual_type, refused};
use crate::ir::lexer::tokens;
use crate::ir::{Opcode, Type, Value};
use crate::text::{counted, ordinal};
use crate::verifier::case::{Case, Site};
use crate::verifier::fix::Fix;
use crate::verifier::rules::calls::parts::{callee, declared_at};
use crate::verifier::rules::edits::drop_alignment;
use crate::verifier::rules::instructions::conversion::{conversion, held_type, retype};
use crate::verifier::rules::instructions::origins::meant_type;
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::{definition_range, word_in};
use crate::verifier::{Explanation, Rule};

pub const POINTER: Rule = rule!("pointer-operand", pointer,
    "`load`, `store`, `getelementptr` and `call` go through a pointer. A variable that is assigned \
     needs an `alloca`, whose address they take; a value that was loaded from it is only a copy.",
    ANY_MESSAGE,
    "define void @f(i32 %x, ptr %p) {\n  store " ["ptr %p, i32 %x" => "i32 %x, ptr %p"] "\n  ret void\n}");

pub const ROLE: Rule = rule!("operand-role", role,
    "An index, a count and the value that a `switch` tests are integers. An element has the type of \
     the place that it goes to, and an argument that of its parameter.",
    ANY_MESSAGE,
    "define ptr @f(ptr %p, double %d) {\n"
    ["  %q = getelementptr i32, ptr %p, double %d" =>
     "  %i = fptosi double %d to i64\n  %q = getelementptr i32, ptr %p, i64 %i"] "\n  ret ptr %q\n}");

pub const GEP_SOURCE: Rule = rule!("gep-source", gep_source,
    "The type that a `getelementptr` states is that of the whole object at its base. It is neither \
     the pointer's own type, nor that of the element that is reached.",
    ["invalid getelementptr indices"],
    "define void @f() {\n  %a = alloca [4 x i32]\n  %q = getelementptr " ["i32" => "[4 x i32]"]
    ", ptr %a, i32 0, i32 1\n  ret void\n}");

fn pointer(case: &Case) -> Option<Explanation> {
    let site = refused(case)?;
    let value = match site.opcode {
        Opcode::Store => site.operands.get(1)?,
        Opcode::Call | Opcode::Invoke => site.operands.last()?,
        Opcode::Load
        | Opcode::GetElementPtr
        | Opcode::AtomicRmw
        | Opcode::CmpXchg
        | Opcode::IndirectBr => site.operands.first()?,
        _ => return None,
    };
    let (ty, opcode) = (actual_type(case, Some(site), value), site.opcode.keyword());
    if ty.address_space().is_some() || ty == Type::Unknown {
        return None;
    }
    let defined = value.local().and_then(|name| definition_range(case, site.function, name));
    Some(
        Explanation::new(format!("`{opcode}` needs an address, but `{value}` has type `{ty}`"))
            .label(case.range_of(&value.text), "not a pointer")
            .label(defined, format!("defined as `{ty}`"))
            .fix(address_for(case, site, value, &ty)),
    )
}

fn address_for(case: &Case, site: Site, value: &Value, ty: &Type) -> Fix {
    let is_swappable = matches!(site.opcode, Opcode::Store | Opcode::AtomicRmw);
    if let [first, second] = &site.operands[..]
        && is_swappable
        && [first, second].iter().any(|each| each.ty.address_space().is_some())
    {
        let order = if site.opcode == Opcode::Store { "value" } else { "address" };
        let swap = |at: &Value, other: &Value| retype(case, at, &at.ty, &other.ty, &other.text);
        let help = format!("swap the operands: the {order} comes first");
        return Fix::new(help, [swap(first, second), swap(second, first), drop_alignment(&site)]);
    }
    let definition = site.function.defining(value);
    let source = definition.and_then(|placed| Some(placed.load()?.pointer));
    let is_aggregate = matches!(case.module.resolve(ty), Type::Struct { .. } | Type::Array { .. });
    let is_code = site.call().is_some() || site.opcode == Opcode::IndirectBr;
    match source {
        Some(slot) if matches!(held_type(case, site, slot), Some(Type::Ptr(_))) => {
            conversion(case, site, value, ty, &Type::Ptr(0))
        }
        _ if site.load().is_some_and(|load| load.ty == ty) => Fix::advice(format!(
            "`{value}` already is the value: use it, and remove this `load`. If it is to be a \
             variable, store it in an `alloca` first, and load from that"
        )),
        Some(slot) if !is_code && (is_aggregate || site.gep().is_none()) => Fix::new(
            format!("use the address `{slot}`, not the value that was loaded from it"),
            [retype(case, value, ty, &slot.ty, &slot.text)],
        ),
        _ if is_aggregate => Fix::advice(format!(
            "read a field of `{value}` with `extractvalue`, or store it in an `alloca` and use that address"
        )),
        _ if site.store().is_some_and(|store| store.value.ty == *ty) => Fix::advice(format!(
            "a value cannot be assigned: make an `alloca {ty}` in the entry block, store `{value}` \
             in it, and from then on load and store there"
        )),
        // LLVM prints an integer's width as the callee's address space.
        _ if is_code => Fix::advice(conversion(case, site, value, ty, &Type::Ptr(0)).help),
        _ => conversion(case, site, value, ty, &Type::Ptr(0)),
    }
}

fn role(case: &Case) -> Option<Explanation> {
    let site = refused(case)?;
    let operands = &site.placed().operands;
    let type_of = |value: &Value| actual_type(case, Some(site), value);
    let integer = |value: &Value, default: Type| match type_of(value) {
        ty if ty.scalar().int_width().is_some() => ty,
        _ => held_type(case, site, value).filter(|ty| ty.int_width().is_some()).unwrap_or(default),
    };
    let index = |value| (value, integer(value, Type::Int(64)), "an index".to_owned());
    let mut wanted: Vec<(&Value, Type, String)> = Vec::new();
    match (site.opcode, &operands[..]) {
        (Opcode::GetElementPtr | Opcode::ExtractElement, [_, rest @ ..]) => {
            wanted.extend(rest.iter().map(index))
        }
        (Opcode::Alloca, [count]) => {
            wanted.push((count, integer(count, Type::Int(64)), "the count".into()))
        }
        (Opcode::Switch, [tested, rest @ ..]) => {
            let cases = rest.get(1).map_or(Type::Int(32), |first| first.ty.clone());
            wanted.push((tested, integer(tested, cases), "what a `switch` tests".into()));
        }
        (Opcode::InsertElement, [vector @ Value { ty: Type::Vector { .. }, .. }, element, at]) => {
            wanted.extend([(element, vector.ty.scalar().clone(), "the element".into()), index(at)]);
        }
        (Opcode::InsertValue, [whole, field]) => {
            let step = |ty: Type, &at: &u64| case.module.resolve(&ty).element(at).cloned();
            let ty = site.indices()?.iter().try_fold(whole.ty.clone(), step)?;
            wanted.push((field, ty, "the field".into()));
        }
        (Opcode::CmpXchg, [address, old, new]) => {
            let ty = held_type(case, site, address)
                .filter(|held| *held == new.ty)
                .unwrap_or(old.ty.clone());
            wanted.extend([old, new].map(|value| (value, ty.clone(), "what is exchanged".into())));
        }
        (Opcode::Phi, _) => return phi_type(case, site),
        (opcode, [value]) if opcode.is_cast() && case.says("invalid cast") => {
            let ty = match case.module.resolve(&value.ty) {
                Type::Array { .. } | Type::Struct { .. } if site.ty == Type::Ptr(0) => Type::Ptr(0),
                Type::Ptr(_) if matches!(opcode, Opcode::BitCast | Opcode::PtrToInt) => {
                    return None;
                }
                _ => meant_type(case, site, value, &value.ty),
            };
            wanted.push((value, ty, format!("what this `{}` converts", opcode.keyword())));
        }
        _ => {
            let call = site.placed().call()?;
            let (given, needed) = (call.arguments.len(), call.function_type.parameters.len());
            if given < needed || given > needed && !call.function_type.variadic {
                let verb = if given < needed { "add" } else { "remove" };
                let title = format!(
                    "{} takes {}, but gets {given}",
                    callee(call),
                    counted(needed, "argument")
                );
                let explanation = Explanation::new(title).label(site.range(), "called here");
                let help = format!("{verb} {}", counted(given.abs_diff(needed), "argument"));
                return Some(
                    explanation.label(declared_at(case, call), "declared here").help(help),
                );
            }
            let each = call.arguments.iter().zip(&call.function_type.parameters).enumerate();
            wanted.extend(each.filter(|(_, (value, ty))| value.ty != **ty).map(
                |(at, (value, ty))| {
                    (value, ty.clone(), format!("the {} argument of {}", ordinal(at), callee(call)))
                },
            ));
        }
    }
    let (value, to, part) = wanted.into_iter().find(|(value, to, _)| type_of(value) != *to)?;
    let from = type_of(value);
    let needed = if part.contains("index") || part.contains("count") {
        "an integer".to_owned()
    } else {
        format!("`{to}`")
    };
    Some(
        Explanation::new(format!("{part} must be {needed}, but `{value}` has type `{from}`"))
            .label(case.range_of(&value.text), format!("of type `{from}`"))
            .fix(conversion(case, site, value, &from, &to)),
    )
}

/// Where the values agree with each other, it is the phi that is wrong.
fn phi_type(case: &Case, phi: Site) -> Option<Explanation> {
    let values: Vec<&Value> = phi.placed().incoming().map(|(value, _)| value).collect();
    let ty = actual_type(case, Some(phi), values.iter().find(|value| value.local().is_some())?);
    let agrees = |value: &&Value| match actual_type(case, Some(phi), value) {
        Type::Int(64) if value.is_constant() => ty.int_width().is_some(),
        own => own == ty,
    };
    let is_number = matches!(ty, Type::Int(_) | Type::Float(_));
    let is_slot = values.iter().any(|value| held_type(case, phi, value).is_some());
    let are_locals = values.iter().all(|value| value.local().is_some());
    let is_other_kind = ty.int_width().is_some() != phi.ty.int_width().is_some();
    (ty != phi.ty && values.len() > 1 && values.iter().all(agrees) && (is_number || !is_slot) && (are_locals || is_other_kind)).then(|| {
        Explanation::new(format!("this phi has type `{}`, but all its values are `{ty}`", phi.ty))
            .label(word_in(case, phi.range(), &[&phi.ty.to_string()]), "")
            .help(format!("make it a `phi {ty}`: take the type from the values, and convert the result if need be"))
    })
}

fn gep_source(case: &Case) -> Option<Explanation> {
    let site = refused(case)?;
    let gep = site.gep()?;
    let is_flat = |ty: &Type| case.module.resolve(ty).element(0).is_none();
    let source = gep.source.to_string();
    let place = word_in(case, site.range(), &[&source]).filter(|_| is_flat(gep.source))?;
    let title = format!("this `getelementptr` indexes into `{source}`, which has no parts");
    let explanation =
        Explanation::new(title).label(Some(place.clone()), "should be the object's type");
    let held = held_type(case, site, gep.base).filter(|held| !is_flat(held));
    Some(match (held, gep.indices) {
        (Some(held), _) => {
            let is_word = tokens(&case.text[place.clone()]).count() == 1;
            let edit = is_word.then(|| (place, held.to_string()));
            let defined =
                gep.base.local().and_then(|name| definition_range(case, site.function, name));
            explanation.label(defined, format!("holds `{held}`")).fix(Fix::new(
                format!("state the type that `{}` points to: `{held}`", gep.base),
                [edit],
            ))
        }
        (None, [zero, index]) if zero.int() == Some(0) => {
            let ends = case.range_of(&gep.base.text).zip(case.range_of(&index.text));
            let edit =
                ends.map(|(base, last)| (base.end..last.end, format!(", {} {index}", index.ty)));
            let help = format!(
                "to step over elements of type `{source}`, drop the leading `0`; to enter a struct \
                 or an array, state its type instead of `{source}`"
            );
            explanation.fix(Fix::new(help, [edit.filter(|_| *gep.source != gep.base.ty)]))
        }
        _ => return None,
    })
}
