//! Values of the wrong type.

use super::conversion::{cast_between, conversion, held_type, other_sign};
use crate::ir::{Definition, Function, Header, Opcode, Type, Value};
use crate::verifier::case::{Case, Site, global, local};
use crate::verifier::fix::Fix;
use crate::verifier::rules::evidence::marked_table;
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::{caret, definition_range, may_be_meant, sites, word_in};
use crate::verifier::{Explanation, Rule};

pub const RETURN: Rule = rule!("return-type", returned,
    "Each `ret` gives a value of exactly the type that its function declares.",
    ["doesn't match function result type", "Function return type does not match operand type",
     "Found return instr that returns non-void"],
    "define i32 @f(i64 %x) {\n"
    ["  ret i64 %x" => "  %low = trunc i64 %x to i32\n  ret i32 %low"] "\n}");

pub const OPERAND: Rule = rule!("operand-type", operand,
    "A value has one type, and LLVM never converts it implicitly. The operands of arithmetic, of a \
     comparison and of a phi all have the same type.",
    ["' defined with type '", "instruction forward referenced with type", "are not of the same type",
     "PHI node operands are not the same type", "must have same type for operands and result"],
    "define i32 @f(i64 %x) {\n"
    ["  %r = add i32 %x, 1" => "  %low = trunc i64 %x to i32\n  %r = add i32 %low, 1"] "\n  ret i32 %r\n}");

pub const OPERAND_KIND: Rule = rule!("operand-kind", operand_kind,
    "Integers and floating-point numbers have separate instructions, pointers have no arithmetic, \
     and a condition is an `i1`.",
    ["invalid operand type for instruction", "arithmetic operators only work with", "icmp requires integer",
     "fcmp requires floating point", "branch condition must have 'i1'", "Branch condition is not 'i1'",
     "select condition must be i1"],
    "define float @f(float %x) {\n  %r = " ["add" => "fadd"] " float %x, %x\n  ret float %r\n}");

pub const CAST: Rule = rule!("cast", cast,
    "Each cast converts between particular kinds and sizes of type. A `bitcast` keeps the size, and \
     keeps a pointer in its address space.",
    ["invalid cast opcode for cast", "Invalid bitcast", "DestTy too big for", "Type too small for",
     "DestTy too small for", "only operates on", "only produces", "source and dest", "source and destination must both",
     "SIToFP |UIToFP |FPToSI |FPToUI |IntToPtr |PtrToInt |AddrSpaceCast ", "PtrToAddr source|PtrToAddr type|PtrToAddr vector|PtrToAddr result must be integral"],
    "define i64 @f(ptr %p) {\n  %r = " ["bitcast" => "ptrtoint"] " ptr %p to i64\n  ret i64 %r\n}");

pub const TOKEN: Rule = rule!("token-merged", token,
    "The origin of a token must be plain from its use, so no `phi` or `select` may choose one.",
    ["PHI nodes cannot have token type", "select values cannot have token type"],
    "define void @f() {\nentry:\n  br label %exit\nexit:\n"
    ["  %t = phi token [ none, %entry ]\n" => ""] "  ret void\n}");

pub const TOKEN_SIGNATURE: Rule = rule!("token-signature", token_signature,
    "Tokens and metadata exist only inside the compiler, so only intrinsics take or return them.",
    ["Function takes token but isn't", "Function returns a token but isn't", "Function takes metadata but isn't"],
    "declare void @f(" ["token" => "ptr"] ")");

/// The type that a value is defined with, whatever its use says.
fn true_type(case: &Case, function: &Function, value: &Value) -> Option<Type> {
    let Some(name) = value.local() else { return Some(value.ty.clone()) };
    let ty = match function.def_use().definition(name)? {
        Definition::Parameter(index) => function.header.parameters[index].ty.clone(),
        Definition::Block(_) => Type::Label,
        Definition::Instruction(position) => case.module.result_type(&function[position]),
    };
    (ty != Type::Unknown).then_some(ty)
}

fn returned(case: &Case) -> Option<Explanation> {
    let site = case.site().filter(|site| site.opcode == Opcode::Ret && !site.opaque)?;
    let (wanted, name) = (&site.function.header.return_type, global(site.function.name()));
    let found = site.operands.first().map_or(&Type::Void, |value| &value.ty);
    let mut fix = match site.operands.first() {
        _ if *wanted == Type::Void => Fix::advice("write `ret void`"),
        Some(value) => conversion(case, site, value, found, wanted),
        None => Fix::advice(format!("write `ret {wanted} <value>`")),
    };
    let agrees = |other: Site| other.operands.first().map_or(&Type::Void, |it| &it.ty) == found;
    let is_slot =
        site.operands.first().is_some_and(|it| held_type(case, site, it).as_ref() == Some(wanted));
    let is_constant =
        matches!(found, Type::Array { .. }) || site.operands.iter().any(|it| it.global().is_some());
    if !is_slot
        && !is_constant
        && sites(site.function).filter(|other| other.opcode == Opcode::Ret).all(agrees)
    {
        fix.help += &format!(", or declare {name} to return `{found}`");
    }
    let declared = word_in(case, site.function.header_range(), &[&wanted.to_string()]);
    Some(
        Explanation::new(format!("{name} is declared to return `{wanted}`, but returns `{found}`"))
            .label(site.range(), format!("returns `{found}`"))
            .label(declared, "declared here")
            .fix(fix),
    )
}

fn operand(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let function = site.function;
    let misuse = |user: Site<'_>, value: &Value| {
        let found = true_type(case, function, value)?;
        let wanted =
            if user.opcode.is_binary() || matches!(user.opcode, Opcode::ICmp | Opcode::FCmp) {
                &user.operands.first()?.ty
            } else {
                &value.ty
            };
        (found != *wanted && *wanted != Type::Unknown).then(|| {
            let defined = value.local().and_then(|name| definition_range(case, function, name));
            let fix = match (&found, wanted) {
                (Type::Label, _) | (_, Type::Label) => {
                    Fix::advice("blocks and values share one set of names: check this one")
                }
                _ => conversion(case, user, value, &found, wanted),
            };
            Explanation::new(format!("`{value}` has type `{found}`, but is used as `{wanted}`"))
                .label(case.range_of(&value.text), format!("used as `{wanted}`"))
                .label(defined, format!("defined as `{found}`"))
                .fix(fix)
        })
    };
    if case.says("forward referenced") {
        return function.def_use().uses(site.name.as_ref()?).iter().find_map(|each| {
            let user = Site { function, position: each.user };
            misuse(user, user.operands.get(each.operand)?)
        });
    }
    let is_meant = |value: &&Value| may_be_meant(case, value);
    site.operands.iter().filter(is_meant).find_map(|value| misuse(site, value))
}

fn operand_kind(case: &Case) -> Option<Explanation> {
    let site = case.site().filter(|site| !site.opaque)?;
    let (value, opcode) = (site.operands.first()?, site.opcode.keyword());
    let ty = &value.ty;
    let is_test = matches!(site.opcode, Opcode::Br | Opcode::Select);
    let refuse = |wanted: &str| {
        Explanation::new(format!("`{opcode}` takes {wanted}, but `{value}` has type `{ty}`"))
            .label(case.range_of(&value.text), format!("of type `{ty}`"))
    };
    let is_number = |held: &Type| matches!(held, Type::Int(_) | Type::Float(_));
    if let Some(held) = held_type(case, site, value).filter(is_number)
        && (!is_test || held != Type::Int(1))
    {
        let help = format!("it is an address, so read it first with `load {held}, {ty} {value}`");
        return Some(match is_test {
            true => refuse("an `i1`").help(help + ", and compare that with zero"),
            false => refuse("numbers").help(help + ", and likewise any other address here"),
        });
    }
    if is_test {
        return Some(refuse("an `i1`").fix(conversion(case, site, value, ty, &Type::Int(1))));
    }
    let (wanted, help) = match (ty.scalar(), opcode) {
        (Type::Int(_), "fneg") => ("floating-point values", format!("use `sub {ty} 0, {value}`")),
        (Type::Float(_), "add" | "sub" | "mul") => ("integers", format!("use `f{opcode}`")),
        (Type::Float(_), "sdiv" | "udiv" | "srem" | "urem" | "icmp") => {
            ("integers", format!("use `f{}`", &opcode[1..]))
        }
        (Type::Int(_), "fadd" | "fsub" | "fmul") => {
            ("floating-point values", format!("use `{}`", &opcode[1..]))
        }
        (Type::Int(_), "fdiv" | "frem") => {
            ("floating-point values", format!("use `s{0}` or `u{0}`", &opcode[1..]))
        }
        (Type::Int(_) | Type::Ptr(_), "fcmp") => ("floating-point values", "use `icmp`".to_owned()),
        (Type::Ptr(_), _) if site.opcode.is_binary() => (
            "numbers",
            format!("offset `{value}` with `getelementptr`, or convert it with `ptrtoint`"),
        ),
        _ => return None,
    };
    Some(refuse(wanted).help(help))
}

fn cast(case: &Case) -> Option<Explanation> {
    // A constant expression has no site, but the parser's message spells both types.
    let (from, to) = match case.message.split('\'').collect::<Vec<_>>()[..] {
        [_, from, _, to, _] => {
            let ty = |text| Header::parse(format!("declare {text} @f()")).return_type;
            (ty(from), ty(to))
        }
        _ => {
            let site = case.site().filter(|site| site.opcode.is_cast())?;
            (site.operands.first()?.ty.clone(), site.ty.clone())
        }
    };
    let row = |role: &str, ty: &Type| {
        let bits = case.module.layout(ty).filter(|layout| !layout.scalable);
        let bits = bits.map_or("-".to_owned(), |layout| layout.bits.to_string());
        (false, [role.to_owned(), ty.to_string(), bits])
    };
    let help = match cast_between(case, &from, &to) {
        Some(cast) => format!("use `{cast}`{}", other_sign(cast)),
        None if from == to => "the types are the same: remove the cast".to_owned(),
        None => {
            "no one cast does this: convert element by element, or go through memory".to_owned()
        }
    };
    let place = case.site().and_then(|site| site.range()).or(caret(case).map(|at| at.span()));
    Some(
        Explanation::new(format!("this cast cannot turn `{from}` into `{to}`"))
            .label(place, "")
            .evidence(marked_table(["", "type", "bits"], [row("from", &from), row("to", &to)]))
            .help(help),
    )
}

fn token(case: &Case) -> Option<Explanation> {
    let site = case.site().or_else(|| {
        sites(case.function?).find(|each| each.opcode == Opcode::Phi && each.ty == Type::Token)
    })?;
    let title = format!("{} chooses a token at run time", local(site.name.as_ref()?));
    let mut explanation = Explanation::new(title).label(site.range(), "");
    for name in site
        .operands
        .iter()
        .filter(|value| value.ty == Type::Token)
        .filter_map(Value::local)
        .take(4)
    {
        explanation = explanation.label(definition_range(case, site.function, name), "one origin");
    }
    Some(explanation.help("use each token directly, with a copy of its users on each path"))
}

fn token_signature(case: &Case) -> Option<Explanation> {
    let function = case.function?;
    let ty = if case.says("metadata") { "metadata" } else { "token" };
    let verb = if case.says("returns") { "returns" } else { "takes" };
    let name = global(function.name());
    Some(
        Explanation::new(format!("{name} {verb} `{ty}`, but is not an intrinsic"))
            .label(word_in(case, function.header_range(), &[ty]), "")
            .help(format!("use an ordinary type such as `ptr`, or inline {name} into its callers")),
    )
}
