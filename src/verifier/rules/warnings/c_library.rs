//! Arguments that C's library cannot read, though their types fit its declarations.

use crate::ir::name::unquote;
use crate::ir::{FloatKind, Type, Value};
use crate::text::counted;
use crate::verifier::case::{Case, Site};
use crate::verifier::rules::builders::ANY_MESSAGE;
use crate::verifier::rules::calls::parts::{callee, printed_call};
use crate::verifier::rules::instructions::conversion::{conversion, held_type};
use crate::verifier::rules::instructions::origins::string_length;
use crate::verifier::rules::macros::rule;
use crate::verifier::{Explanation, Rule};

pub const ARGUMENT: Rule = rule!("c-argument", argument,
    "C's library expects what a C compiler passes: strings that end in a zero byte, and variadic \
     arguments that fit the format, no smaller than `int` and `double`.",
    ANY_MESSAGE,
    "declare i32 @printf(ptr, ...)\n\ndefine void @f(ptr %format) {\n  \
     call i32 (ptr, ...) @printf(ptr %format, " ["float" => "double"] " 1.0)\n  ret void\n}");

const DOUBLE: Type = Type::Float(FloatKind::Double);

fn argument(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let header =
        case.module.header(call.callee.global()?).filter(|header| !header.is_definition)?;
    let is_printf = matches!(header.name.as_str(), "printf" | "fprintf" | "sprintf" | "snprintf");
    let (name, fixed) = (callee(call), header.parameters.len());
    let string = match header.name.as_str() {
        _ if is_printf && header.variadic => call.arguments.get(fixed.checked_sub(1)?)?,
        "puts" | "fputs" | "strlen" | "strcmp" | "atoi" | "scanf" => call.arguments.first()?,
        _ => return None,
    };
    if site.function.defining(string).is_none_or(|placed| placed.alloca().is_some())
        && let Some(held @ Type::Ptr(_)) = held_type(case, site, string)
    {
        return Some(
            Explanation::new(format!(
                "{name} gets the variable `{string}`, not the string that it points to"
            ))
            .label(case.range_of(&string.text), "holds a pointer")
            .help(format!("read it first with `load {held}, {} {string}`", string.ty)),
        );
    }
    let literal = literal_at(case, site, string);
    if let Some(literal) = literal.as_ref().filter(|literal| !literal.text.contains("\\00")) {
        return Some(
            Explanation::new(format!("the string that {name} gets has no closing zero byte"))
                .label(case.range_of(&literal.text), "ends without `\\00`")
                .label(site.range(), "read here")
                .help("append `\\00`, and make the array one longer"),
        );
    }
    let extra = call.arguments.get(fixed..).filter(|_| is_printf)?;
    let wanted =
        literal.and_then(|literal| directives(&unquote(&literal.text[1..]))).unwrap_or_default();
    if wanted.len() > extra.len() {
        let title = format!(
            "the format takes {}, but gets {}",
            counted(wanted.len(), "value"),
            extra.len()
        );
        return Some(
            Explanation::new(title).label(site.range(), "").help("pass one value for each `%`"),
        );
    }
    let (value, to) = extra.iter().enumerate().find_map(|(at, value)| {
        let to = match (&value.ty, wanted.get(at)) {
            (Type::Int(_) | Type::Ptr(_), Some(&DOUBLE)) => DOUBLE,
            (Type::Float(_), Some(to @ Type::Int(_))) => to.clone(),
            (Type::Ptr(_), Some(to @ Type::Int(_))) if held_type(case, site, value).is_some() => {
                to.clone()
            }
            (Type::Array { .. }, Some(to @ Type::Ptr(_))) => to.clone(),
            (Type::Float(FloatKind::Float | FloatKind::Half), _) => DOUBLE,
            (Type::Int(..32), _) => Type::Int(32),
            _ => return None,
        };
        Some((value, to))
    })?;
    let mut fix = conversion(case, site, value, &value.ty, &to);
    if matches!((&value.ty, &to), (Type::Int(_), Type::Float(_)) | (Type::Float(_), Type::Int(_))) {
        fix.help = format!("use the directive for its type, `%d` or `%f`; or {}", fix.help);
    }
    let title = format!("{name} reads `{to}` where it gets `{}`", value.ty);
    Some(Explanation::new(title).label(case.range_of(&value.text), "").fix(fix))
}

/// The string in the global that `address` points to the start of.
fn literal_at(case: &Case, site: Site, address: &Value) -> Option<Value> {
    let inner = site.function.defining(address).map(|it| &*it.instruction).or(address.expression());
    let keeps_start = inner.filter(|it| {
        it.opcode.is_cast()
            || it.gep().is_some_and(|gep| gep.indices.iter().all(|it| it.int() == Some(0)))
    });
    let base = keeps_start.and_then(|it| it.operands.first()).unwrap_or(address);
    case.module.global(base.global()?)?.initializer.clone().filter(|it| string_length(it).is_some())
}

/// What each directive of a `printf` format reads. `None` for a format with a rare one.
fn directives(format: &str) -> Option<Vec<Type>> {
    let format = format.split('\0').next()?.replace("%%", "");
    let each = format.split('%').skip(1).map(|rest| {
        let rest = rest.trim_start_matches(|it: char| it.is_ascii_digit() || "-+ #.h".contains(it));
        let letter = rest.trim_start_matches(['l', 'z']);
        match letter.chars().next()? {
            'd' | 'i' | 'u' | 'x' | 'X' | 'o' | 'c' => {
                Some(Type::Int(if letter == rest { 32 } else { 64 }))
            }
            'f' | 'e' | 'g' => Some(DOUBLE),
            's' | 'p' => Some(Type::Ptr(0)),
            _ => None,
        }
    });
    each.collect()
}
