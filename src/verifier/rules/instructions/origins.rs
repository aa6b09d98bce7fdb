//! Where a value of the wrong type comes from often says what was meant, and no cast would give that.

use super::conversion::{Conversion, cast_between, held_type, other_sign};
use crate::ir::{Entry, Type, Value, ValueKind};
use crate::verifier::case::{Case, Site, global};
use crate::verifier::fix::Edit;
use crate::verifier::rules::edits::{drop_alignment, insert};
use crate::verifier::rules::places::word_in;

fn is_number(ty: &Type) -> bool {
    matches!(ty.scalar(), Type::Int(_) | Type::Float(_))
}

/// What the variable holds, if `value` is loaded from it as another type.
fn misread(case: &Case, user: Site, value: &Value) -> Option<Type> {
    let load = user.function.defining(value)?.load()?;
    held_type(case, user, load.pointer).filter(|held| held != load.ty)
}

/// The number that an operand of arithmetic stands for: a variable's address for its value, and the
/// result of `cmpxchg` or of checked arithmetic for its first field.
pub fn meant_type(case: &Case, user: Site, value: &Value, ty: &Type) -> Type {
    let meant = match ty {
        Type::Ptr(_) => misread(case, user, value)
            .or_else(|| held_type(case, user, value))
            .or_else(|| Some(case.module.header(value.global()?)?.return_type.clone())),
        Type::Struct { fields, .. } if fields.get(1) == Some(&Type::Int(1)) => {
            Some(fields[0].clone())
        }
        _ => None,
    };
    meant.filter(is_number).unwrap_or(ty.clone())
}

/// In bytes, if `value` is a string.
pub fn string_length(value: &Value) -> Option<usize> {
    let inside = value.text.strip_prefix("c\"")?.strip_suffix('"')?.replace("\\\\", "_");
    inside.len().checked_sub(2 * inside.matches('\\').count())
}

/// The advice, the name of a new global that holds the string, and the edit that adds it.
pub fn string_global(case: &Case, value: &Value) -> Option<(String, String, Option<Edit>)> {
    let is_free = |name: &String| case.range_of_entry(Entry::Global(name)).is_none();
    let name = (0..=u32::MAX).map(|count| format!("string.{count}")).find(is_free)?;
    let end = if value.text.ends_with("\\00\"") { "" } else { "\\00" };
    let length = string_length(value)? + usize::from(!end.is_empty());
    let text = value.text.strip_suffix('"')?;
    let line = format!("\n@{name} = private constant [{length} x i8] {text}{end}\"\n");
    let help = "a string constant is an array, not a pointer: put it in a global, as \
                `LLVMBuildGlobalString` does, and use that global's address";
    Some((help.to_owned(), format!("@{name}"), insert(case.text.len(), line)))
}

/// `None` where the origin says nothing. The error is advice. New results are named after `name`.
pub fn by_origin(
    case: &Case,
    user: Site,
    value: &Value,
    (from, to): (&Type, &Type),
    name: &str,
) -> Option<Result<Conversion, String>> {
    let using = |help: String, operand: &str| Conversion {
        help,
        operand: operand.to_owned(),
        ..Conversion::default()
    };
    let computing =
        |help: String, lines: Vec<String>| Some(Ok(Conversion { lines, ..using(help, name) }));
    let definition = user.function.defining(value);
    let source = definition.and_then(|placed| Some(placed.load()?.pointer));
    let part = format!("%\"{}.part\"", name.trim_matches(['%', '"']));
    if misread(case, user, value).as_ref() == Some(to) {
        let help = format!("load it as `{to}`, which is what `{}` holds, not as `{from}`", source?);
        let is_only_use = user.function.def_use().uses(value.local()?).len() == 1;
        let place = word_in(case, definition?.range(), &[&from.to_string()]);
        let is_word = |place: &std::ops::Range<usize>| case.text[place.clone()] == from.to_string();
        let edit = place.filter(|it| is_only_use && is_word(it)).map(|it| (it, to.to_string()));
        return Some(Ok(Conversion {
            elsewhere: vec![edit, drop_alignment(definition?)],
            ..using(help, &value.text)
        }));
    }
    match (case.module.resolve(from), case.module.resolve(to)) {
        (Type::Array { .. }, Type::Ptr(_)) if string_length(value).is_some() => {
            let (help, global, edit) = string_global(case, value)?;
            Some(Ok(Conversion { elsewhere: vec![edit], ..using(help, &global) }))
        }
        (Type::Ptr(_) | Type::Int(64), Type::Ptr(_)) => None,
        (_, Type::Ptr(_)) if let Some(slot) = source.filter(|slot| slot.ty == *to) => {
            Some(Ok(using(
                format!("use the address `{slot}`, not the value that was loaded from it"),
                &slot.text,
            )))
        }
        (Type::Struct { .. } | Type::Array { .. } | Type::Float(_), Type::Ptr(_)) => {
            Some(Err("store it in an `alloca` or a global, and use that address".to_owned()))
        }
        (Type::Ptr(_), _)
            if let Some(header) = value.global().and_then(|it| case.module.header(it)) =>
        {
            let advice =
                format!("{} is a function: call it, and use its result", global(&header.name));
            (header.return_type == *to).then_some(Err(advice))
        }
        (Type::Ptr(_), Type::Struct { .. } | Type::Array { .. })
            if held_type(case, user, value).is_none() =>
        {
            let line = format!("load {to}, {from} {value}");
            computing(
                format!("it is an address, so read it with `{line}`"),
                vec![format!("{name} = {line}")],
            )
        }
        (Type::Ptr(_), Type::Int(2..) | Type::Float(_)) => {
            let held = held_type(case, user, value).filter(|held| is_number(held) && held != to)?;
            let (load, cast) =
                (format!("load {held}, {from} {value}"), cast_between(case, &held, to)?);
            let help = format!(
                "it is an address, so read it with `{load}`, and convert that with `{cast}`{}",
                other_sign(cast)
            );
            computing(
                help,
                vec![format!("{part} = {load}"), format!("{name} = {cast} {held} {part} to {to}")],
            )
        }
        (Type::Struct { fields, .. }, Type::Struct { fields: others, .. }) if fields == others => {
            let help = format!(
                "`{from}` and `{to}` have the same fields, but are two types: make the struct type \
                 once, and use that everywhere, for constants too"
            );
            Some(if value.is_constant() { Ok(using(help, &value.text)) } else { Err(help) })
        }
        (Type::Struct { fields, .. }, _) => {
            let at = fields.iter().position(|field| field == to)?;
            let line = format!("extractvalue {from} {value}, {at}");
            let help = format!("take out the field that is meant, as in `{line}`");
            match fields.iter().filter(|field| *field == to).count() {
                1 => computing(help, vec![format!("{name} = {line}")]),
                _ => Some(Err(help)),
            }
        }
        (Type::Array { element, .. }, _) if *element == *to => {
            let gep = source.and_then(|slot| user.function.defining(slot)?.gep());
            Some(Err(match gep.filter(|gep| gep.indices.len() == 1) {
                Some(gep) => format!(
                    "the `getelementptr` on `{}` steps over whole arrays: give it a leading index 0, \
                     so that it reaches an element",
                    gep.base
                ),
                None => "take one element, with `getelementptr` and `load`, or with `extractvalue`"
                    .to_owned(),
            }))
        }
        (_, Type::Vector { element, .. }) if *element == *from => {
            if !matches!(value.kind, ValueKind::Local(_)) {
                let splat = format!("splat ({from} {value})");
                return Some(Ok(using(format!("put it in every lane: `{splat}`"), &splat)));
            }
            let mask = to.with_scalar(Type::Int(32));
            computing("put it in every lane, with `insertelement` and then `shufflevector` by a mask of zeros".to_owned(), vec![
                format!("{part} = insertelement {to} poison, {from} {value}, i32 0"),
                format!("{name} = shufflevector {to} {part}, {to} poison, {mask} zeroinitializer"),
            ])
        }
        _ => None,
    }
}
