//! Two operands that must agree with each other, and with their instruction.

use super::{ANY_MESSAGE, actual_type, refused};
use crate::ir::lexer::tokens;
use crate::ir::{Opcode, Type, Value};
use crate::verifier::case::{Case, Site};
use crate::verifier::fix::{Edit, Fix};
use crate::verifier::rules::edits::{drop_alignment, fresh_name, insert, insert_before};
use crate::verifier::rules::instructions::conversion::{
    cast_between, convert, held_type, literal, retype,
};
use crate::verifier::rules::instructions::origins::meant_type;
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::word_in;
use crate::verifier::{Explanation, Rule};

pub const MISMATCH: Rule = rule!("operand-mismatch", mismatch,
    "The two operands of arithmetic, of a comparison and of a `select` have one type: LLVM never \
     converts implicitly. Where a builder was given two, LLVM prints both, which its parser refuses.",
    ANY_MESSAGE,
    "define i32 @f(i32 %x) {\n  %r = add i32 %x, " ["i64 1" => "1"] "\n  ret i32 %r\n}");

pub const COMPARISON: Rule = rule!("comparison", comparison,
    "`icmp` compares integers and pointers, and `fcmp` floating-point numbers. Each has its own \
     predicates, and neither compares structs or arrays.",
    ["icmp requires", "fcmp requires", "expected icmp predicate", "expected fcmp predicate"],
    "define i1 @f(double %x) {\n  %r = " ["icmp slt" => "fcmp olt"] " double %x, %x\n  ret i1 %r\n}");

fn pair(site: Site<'_>) -> Option<[&Value; 2]> {
    match (site.opcode, &site.placed().operands[..]) {
        (Opcode::Select, [_, left, right]) | (Opcode::ICmp | Opcode::FCmp, [left, right]) => {
            Some([left, right])
        }
        (opcode, [left, right]) if opcode.is_binary() => Some([left, right]),
        _ => None,
    }
}

fn mismatch(case: &Case) -> Option<Explanation> {
    let site = refused(case)?;
    let values @ [left, right] = pair(site)?;
    let types = values.map(|value| actual_type(case, Some(site), value));
    let opcode = site.opcode.keyword();
    if types[0] != left.ty || types.contains(&Type::Unknown) || types.contains(&Type::Int(0)) {
        return None;
    }
    if types[0] == types[1] {
        return repeated_type(case, site, left, right);
    }
    // A literal that has no type of its own is at fault by itself.
    let is_typed = site.opcode == Opcode::Select || types[1] == right.ty;
    let meant = [0, 1].map(|at| meant_type(case, site, values[at], &types[at]));
    if !is_typed
        && right.is_constant()
        && meant[0] == types[0]
        && literal(right, &types[0]).is_some()
    {
        return None;
    }
    let first = &types[0];
    let second = if is_typed || !right.is_constant() {
        format!("`{}`", types[1])
    } else {
        format!("the constant `{right}`")
    };
    let both = if site.opcode == Opcode::Select { "choices" } else { "operands" };
    Some(
        Explanation::new(format!("the {both} of this `{opcode}` are `{first}` and {second}"))
            .label(case.range_of(&right.text), second)
            .label(case.range_of(&left.text), format!("`{first}`"))
            .fix(offset(site, values, &meant).unwrap_or_else(|| {
                rebuild(case, site, values, &types, &common_type(site, values, &meant))
            })),
    )
}

/// LLVM prints both types where they differ, so two that print alike belong to two contexts.
fn repeated_type(case: &Case, site: Site, left: &Value, right: &Value) -> Option<Explanation> {
    let between = case.range_of(&left.text)?.end..case.range_of(&right.text)?.start;
    let is_repeated =
        site.opcode != Opcode::Select && tokens(&case.text[between.clone()]).count() > 1;
    is_repeated.then(|| {
        Explanation::new(format!("this `{}` states `{}` twice", site.opcode.keyword(), left.ty))
            .label(case.range_of(&right.text), "needs no type")
            .fix(Fix::new(
                "write the type once. If LLVM printed this, the two types belong to different \
                 contexts: make every type and constant in the module's own, as with \
                 `LLVMInt32TypeInContext`. In llvmlite, do not wrap a constant in another",
                [Some((between, ", ".to_owned()))],
            ))
    })
}

/// Arithmetic on a pointer.
fn offset(site: Site, values: [&Value; 2], types: &[Type; 2]) -> Option<Fix> {
    let base = types.iter().position(|ty| matches!(ty, Type::Ptr(_)))?;
    let (pointer, count, width) = (values[base], values[1 - base], &types[1 - base]);
    width.int_width()?;
    let line = format!("getelementptr i8, {} {pointer}, {width} {count}", types[base]);
    let elements = "; to count elements rather than bytes, put their type for `i8`";
    match site.opcode {
        Opcode::Add => {
            let whole = site.range().zip(site.name.as_ref()).filter(|_| base == 0);
            let edit = whole
                .map(|(range, _)| (range.start + operation_start(site)..range.end, line.clone()));
            Some(Fix::new(format!("offset a pointer with `{line}`{elements}"), [edit]))
        }
        Opcode::Sub if base == 0 => {
            Some(Fix::advice(format!("negate `{count}`, and use that in `{line}`{elements}")))
        }
        _ => None,
    }
}

fn operation_start(site: Site) -> usize {
    let mut all = tokens(&site.text);
    all.find(|token| token.text == site.opcode.keyword()).map_or(0, |token| token.start)
}

/// The type in which nothing of either operand is lost.
fn common_type(site: Site, values: [&Value; 2], types: &[Type; 2]) -> Type {
    use Opcode::*;
    let is_float = matches!(site.opcode, FAdd | FSub | FMul | FDiv | FRem | FCmp);
    let yields = |at: usize| match &types[1 - at] {
        Type::Int(_) if is_float && matches!(types[at], Type::Float(_)) => false,
        Type::Int(1) if site.opcode != ICmp || values[at].int() != Some(0) => false,
        other => literal(values[at], other).is_some(),
    };
    let rank = |ty: &Type| {
        let scalar = match ty.scalar() {
            Type::Float(kind) => (2, kind.bits()),
            Type::Int(bits) => (1, *bits),
            _ => (if site.opcode == Select { 3 } else { 0 }, 0),
        };
        (matches!(ty, Type::Vector { .. }), scalar)
    };
    let is_logical = matches!(site.opcode, And | Or | Xor) && types[0] == Type::Int(1);
    let keeps_left = matches!(site.opcode, Shl | LShr | AShr) || is_logical || yields(1);
    types[usize::from(!keeps_left && (yields(0) || rank(&types[1]) > rank(&types[0])))].clone()
}

/// The instruction's opcode and flags, for operands of type `ty`.
fn operation(site: Site, ty: &Type) -> Option<String> {
    let (opcode, is_float) = (site.opcode.keyword(), matches!(ty.scalar(), Type::Float(_)));
    let flags: String = site.flags.iter().map(|flag| format!(" {flag}")).collect();
    Some(match (opcode, is_float) {
        ("select", _) => format!("select{flags} {} {},", site.operands[0].ty, site.operands[0]),
        ("icmp" | "fcmp", _) => {
            let written = site.flags.last()?;
            let relation = written.get(written.len().checked_sub(2)?..)?;
            let is_own = is_float == (opcode == "fcmp");
            match (relation, is_float) {
                ("eq" | "ne", false) => format!("icmp {relation}"),
                ("lt" | "le" | "gt" | "ge", false) if is_own && written.starts_with('u') => {
                    format!("icmp {written}")
                }
                ("lt" | "le" | "gt" | "ge", false) => format!("icmp s{relation}"),
                (_, true) if is_own && written.len() > 2 && !written.starts_with('s') => {
                    format!("fcmp{flags}")
                }
                ("ne", true) => "fcmp une".to_owned(),
                ("eq" | "lt" | "le" | "gt" | "ge", true) => format!("fcmp o{relation}"),
                _ => return None,
            }
        }
        _ if opcode.starts_with('f') == is_float => format!("{opcode}{flags}"),
        ("add" | "sub" | "mul", true) => format!("f{opcode}"),
        ("sdiv" | "udiv" | "srem" | "urem", true) => format!("f{}", &opcode[1..]),
        ("fdiv" | "frem", false) => format!("s{}", &opcode[1..]),
        (_, false) => opcode[1..].to_owned(),
        (_, true) => return None,
    })
}

/// The instruction on operands of type `to`.
fn rebuild(case: &Case, site: Site, values: [&Value; 2], types: &[Type; 2], to: &Type) -> Fix {
    let Some(operation) = operation(site, to) else {
        return Fix::advice("this works on integers: convert the other operand with `fptosi`");
    };
    let (mut helps, mut edits, mut operands) = (Vec::new(), Vec::new(), Vec::new());
    for ((value, from), stem) in values.into_iter().zip(types).zip(["left", "right"]) {
        if from == to {
            operands.push(value.to_string());
            continue;
        }
        let conversion = match convert(case, site, value, (from, to), stem, "first") {
            Ok(conversion) => conversion,
            Err(advice) => return Fix::advice(format!("for `{value}`, {advice}")),
        };
        helps.push(format!("for `{value}`, {}", conversion.help));
        edits.extend(conversion.lines.iter().map(|line| insert_before(&site, line)));
        edits.extend(conversion.elsewhere);
        operands.push(conversion.operand);
    }
    let second = if site.opcode == Opcode::Select { format!("{to} ") } else { String::new() };
    let line = format!("{operation} {to} {}, {second}{}", operands[0], operands[1]);
    if site.opcode != Opcode::Select
        && (types[0] != *to || !site.text.contains(&format!("{operation} ")))
    {
        let then = if helps.is_empty() { "" } else { "then " };
        helps.push(format!("{then}use `{operation} {to}`"));
    }
    let mut name = String::new();
    let is_test = matches!(site.opcode, Opcode::ICmp | Opcode::FCmp);
    let uses = site.name.iter().flat_map(|name| site.function.def_use().uses(name));
    let uses = uses.map(|each| (Site { position: each.user, ..site }, each.operand));
    let uses: Vec<_> = uses.filter(|_| !is_test && types[0] != *to).collect();
    let back = cast_between(case, to, &types[0]).filter(|_| !matches!(types[0], Type::Ptr(_)));
    match back.filter(|_| uses.iter().any(|(user, _)| !wants(case, *user, to))) {
        Some(cast) => {
            name = format!("%{}", fresh_name(site.function, "wide"));
            helps.push(format!("its result is used as `{}`, so `{cast}` that back", types[0]));
            let own = &site.text[..operation_start(site)];
            let narrowed = format!("\n  {own}{cast} {to} {name} to {}", types[0]);
            edits.push(site.range().and_then(|range| insert(range.end, narrowed)));
        }
        None => {
            for (user, operand) in uses {
                let value = &user.operands[operand];
                edits.push(retype(case, value, &types[0], to, &value.text));
                edits.extend(user.store().map(|_| drop_alignment(&user)));
            }
        }
    }
    let replaced = || -> Option<Edit> {
        let (start, end) = (site.range()?.start, case.range_of(&values[1].text)?.end);
        Some(match name.is_empty() {
            true => (start + operation_start(site)..end, line),
            false => (start..end, format!("{name} = {line}")),
        })
    };
    edits.push(replaced());
    Fix::new(helps.join("; "), edits)
}

/// Whether `user` returns or stores its operand where a `ty` belongs.
fn wants(case: &Case, user: Site, ty: &Type) -> bool {
    match user.store() {
        Some(store) => held_type(case, user, store.pointer).as_ref() == Some(ty),
        None => user.opcode == Opcode::Ret && user.function.header.return_type == *ty,
    }
}

fn comparison(case: &Case) -> Option<Explanation> {
    let site = refused(case)?;
    let (values, opcode) = (pair(site)?, site.opcode.keyword());
    let (ty, predicate) = (&values[0].ty, site.flags.last()?);
    if !matches!(ty.scalar(), Type::Int(_) | Type::Float(_) | Type::Ptr(_)) {
        return Some(
            Explanation::new(format!("`{opcode}` cannot compare values of type `{ty}`"))
                .label(case.range_of(&values[0].text), "not a number or a pointer")
                .help("take each field out with `extractvalue`, compare those, and join the results with `and`"),
        );
    }
    let title = match case.says("predicate") {
        true => format!("`{predicate}` is not a predicate of `{opcode}`"),
        false => format!("`{opcode}` cannot compare values of type `{ty}`"),
    };
    let types = [ty.clone(), ty.clone()];
    let meant = meant_type(case, site, values[0], ty);
    let to = if opcode == "fcmp" && matches!(meant, Type::Float(_)) { &meant } else { ty };
    operation(site, to)?;
    let place = word_in(case, site.range(), &[opcode]);
    Some(Explanation::new(title).label(place, "").fix(rebuild(case, site, values, &types, to)))
}
