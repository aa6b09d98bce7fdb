//! Arguments against parameters.

use super::parts::{
    arguments, callee, declaration, declared_at, marked, nth_argument, origin, parameters,
    printed_call, suspects,
};
use crate::ir::{Type, Value, ValueKind};
use crate::text::{counted, ordinal};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Subject};
use crate::verifier::rules::Rule;

pub const SIGNATURE: Rule = Rule {
    code: "call-signature",
    text: "A call passes one argument of the right type for each parameter. The parser checks this \
           itself, so the fault comes from a pass, or from LLVM's upgrade of an old intrinsic.",
    messages: &[
        "Call parameter type does not match function signature",
        "Incorrect number of arguments passed to called function",
        "Called function requires more parameters than were provided",
    ],
    failing: "\
declare <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr>, i32, i1, <2 x i32>)
define <2 x i32> @f(<2 x ptr> %p, i1 %mask) {
  %v = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> %p, i32 4, i1 %mask, <2 x i32> poison)
  ret <2 x i32> %v
}",
    repaired: "\
declare <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr>, i32, <2 x i1>, <2 x i32>)
define <2 x i32> @f(<2 x ptr> %p, <2 x i1> %mask) {
  %v = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> %p, i32 4, <2 x i1> %mask, <2 x i32> poison)
  ret <2 x i32> %v
}",
    explain: signature,
};

fn signature(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let (name, (parameters, _)) = (callee(call), parameters(case, call));
    if !case.says("parameter type") {
        let (given, wanted) = (call.arguments.len(), parameters.len());
        let verb = if given < wanted { "add" } else { "remove" };
        let title = format!("{name} takes {}, but gets {given}", counted(wanted, "argument"));
        return (given != wanted).then(|| {
            Explanation::new(title)
                .label(site.range(), "called here")
                .label(declared_at(case, call), "declared here")
                .evidence(arguments(case, call, |at| at >= given.min(wanted)))
                .help(format!("{verb} {}", counted(given.abs_diff(wanted), "argument")))
        });
    }
    // After an upgrade the file's declaration is not LLVM's, so the value and type are as printed.
    let [_, Subject::Other(wanted), ..] = &case.subjects[..] else { return None };
    let at = call.arguments.iter().position(|value| is_printed(case, value))?;
    let value = &call.arguments[at];
    let is_declared_so = parameters.get(at).is_some_and(|(ty, _)| *ty == value.ty);
    let also = if is_declared_so { ", and declare the parameter so" } else { "" };
    Some(
        Explanation::new(format!("{name} needs `{wanted}` where it gets `{} {value}`", value.ty))
            .label(case.range_of(&value.text), format!("not `{wanted}`"))
            .label(declared_at(case, call), "declared here")
            .evidence(arguments(case, call, |row| row == at))
            .help(format!("pass a value of type `{wanted}` as {}{also}", nth_argument(call, at))),
    )
}

pub const IMMARG: Rule = Rule {
    code: "immarg",
    text: "An `immarg` parameter becomes part of the instruction, so its argument is a literal integer \
           or float: not a variable, a constant expression, `undef` or `poison`.",
    messages: &["immarg operand has non-immediate parameter"],
    failing: "\
declare i32 @llvm.ctlz.i32(i32, i1 immarg)
define i32 @f(i32 %x, i1 %flag) {
  %n = call i32 @llvm.ctlz.i32(i32 %x, i1 %flag)
  ret i32 %n
}",
    repaired: "\
declare i32 @llvm.ctlz.i32(i32, i1 immarg)
define i32 @f(i32 %x, i1 %flag) {
  %n = call i32 @llvm.ctlz.i32(i32 %x, i1 false)
  ret i32 %n
}",
    explain: immarg,
};

fn immarg(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    // LLVM knows an intrinsic's `immarg` parameters even where the file does not mark them.
    let printed = (0..call.arguments.len()).filter(|&at| is_printed(case, &call.arguments[at]));
    let (printed, marked) = (printed.collect::<Vec<_>>(), marked(case, call, "immarg"));
    // LLVM may spell a constant otherwise than the file does.
    let is_no_literal =
        |&&at: &&usize| !matches!(call.arguments[at].kind, ValueKind::Int(_) | ValueKind::Float);
    let known = printed.iter().find(|at| marked.contains(at)).or(printed.last());
    let at = *known.or_else(|| marked.iter().find(is_no_literal))?;
    let value = &call.arguments[at];
    let (place, which) = match marked.contains(&at) || printed.len() == 1 {
        true => (case.range_of(&value.text), format!("the {} argument", ordinal(at))),
        false => (site.range(), "an argument".to_owned()),
    };
    let is_sure = |row| row == at || !marked.contains(&at) && printed.contains(&row);
    let literal = match value.ty {
        Type::Int(1) => "`true` or `false`".to_owned(),
        _ => format!("a literal `{}`", value.ty),
    };
    let branch = match value.kind {
        ValueKind::Local(_) => "; if it varies, branch to one call for each value",
        _ => "",
    };
    Some(
        Explanation::new(format!("{which} of {} must be a literal, not `{value}`", callee(call)))
            .label(place, format!("`{value}` is {}", origin(site.function, value)))
            .evidence(arguments(case, call, is_sure))
            .help(format!("write {literal} in place of `{value}`{branch}")),
    )
}

pub const IMMARG_RANGE: Rule = Rule {
    code: "immarg-range",
    text: "Some `immarg` parameters accept only a range of values, whose upper bound is excluded.",
    messages: &["immarg value "],
    failing: "\
define void @f(ptr %map) {
  call void @llvm.nvvm.fence.proxy.tensormap_generic.acquire.cta(ptr %map, i32 64)
  ret void
}",
    repaired: "\
define void @f(ptr %map) {
  call void @llvm.nvvm.fence.proxy.tensormap_generic.acquire.cta(ptr %map, i32 128)
  ret void
}",
    explain: immarg_range,
};

fn immarg_range(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let (subject, range) =
        case.message.strip_prefix("immarg value ")?.split_once(" out of range ")?;
    let (value, named) = subject.split_once(" for arg ").unwrap_or((subject, ""));
    let (low, high) = range.trim_matches(['[', ')']).split_once(',')?;
    let (value, low, high): (i128, i128, i128) =
        (value.parse().ok()?, low.parse().ok()?, high.trim().parse().ok()?);
    let is_named = |at: usize| named.parse().ok().is_none_or(|named: usize| named == at);
    let holds = |at: usize| call.arguments[at].int() == Some(value) && is_named(at);
    let holders: Vec<usize> = (0..call.arguments.len()).filter(|&at| holds(at)).collect();
    let place = match holders[..] {
        [at] => case.range_of(&call.arguments[at].text),
        _ => site.range(),
    };
    let allowed = match high - low {
        1 => low.to_string(),
        2.. => format!("a value from {low} to {}", high - 1),
        _ => format!("a value in the wrapping range {range}"),
    };
    Some(
        Explanation::new(format!("{} needs {allowed} where it gets {value}", callee(call)))
            .label(place, format!("outside {range}"))
            .evidence(arguments(case, call, |at| holders.contains(&at)))
            .help(format!("pass {allowed}")),
    )
}

pub const VARIADIC: Rule = Rule {
    code: "call-variadic-attribute",
    text: "Among the arguments that fill `...`, none may be `sret`, and only the last may be `inalloca`.",
    messages: &["inalloca isn't on the last argument", "'sret' cannot be used for vararg call"],
    failing: "\
declare void @g(...)
define void @f(ptr %p) {
  call void (...) @g(ptr sret(i32) %p)
  ret void
}",
    repaired: "\
declare void @g(ptr sret(i32), ...)
define void @f(ptr %p) {
  call void (ptr, ...) @g(ptr sret(i32) %p)
  ret void
}",
    explain: variadic,
};

fn variadic(case: &Case) -> Option<Explanation> {
    let (_, call) = printed_call(case)?;
    let name = if case.says("sret") { "sret" } else { "inalloca" };
    let mut rest =
        call.argument_attributes.iter().enumerate().skip(call.function_type.parameters.len());
    let (at, attribute) = rest.find_map(|(at, attributes)| Some((at, attributes.find(name)?)))?;
    let (value, after) = (&call.arguments[at], call.arguments.len() - at - 1);
    let (fault, help) = match name {
        "sret" => {
            ("is no fixed parameter".to_owned(), format!("declare a parameter for `{value}`"))
        }
        _ => {
            (format!("has {} after it", counted(after, "argument")), format!("pass `{value}` last"))
        }
    };
    Some(
        Explanation::new(format!("the `{name}` argument `{value}` {fault}"))
            .label(case.range_of(&attribute.text), format!("on {}", nth_argument(call, at)))
            .evidence(arguments(case, call, |row| row == at))
            .help(format!("{help}, or remove `{}`", attribute.text)),
    )
}

pub const INTRINSIC_TYPE: Rule = Rule {
    code: "call-intrinsic-type",
    text: "Values of type `token` and `metadata` have no form at run time. Only a direct call of an \
           intrinsic may take them, or return a `token` or `x86_amx`.",
    messages: &["parameter but isn't an intrinsic", "for indirect call!"],
    failing: "define void @f(ptr %g) {\n  call void %g(token none)\n  ret void\n}",
    repaired: "define void @f(ptr %g) {\n  call void %g()\n  ret void\n}",
    explain: intrinsic_type,
};

fn intrinsic_type(case: &Case) -> Option<Explanation> {
    let is_named = |ty: &Type| case.says(&format!(" {ty} "));
    suspects(case).into_iter().find_map(|(site, call)| {
        let (name, result) = (callee(call), &call.function_type.result);
        if case.says("Return type") {
            return (is_named(result) && declaration(case, call).is_none()).then(|| {
                Explanation::new(format!("an indirect call, through {name}, returns `{result}`"))
                    .label(site.range(), format!("has the type `{}`", call.function_type))
                    .help(format!("call the intrinsic that makes the `{result}` by its name"))
            });
        }
        let at = call.arguments.iter().position(|value| is_named(&value.ty))?;
        let value = &call.arguments[at];
        Some(
            Explanation::new(format!("{name} is passed `{}`, but is no intrinsic", value.ty))
                .label(case.range_of(&value.text), format!("of type `{}`", value.ty))
                .evidence(arguments(case, call, |row| row == at))
                .help(format!(
                    "remove {}, or pass an ordinary value in its place",
                    nth_argument(call, at)
                )),
        )
    })
}

pub const ALIGNMENT: Rule = Rule {
    code: "call-alignment",
    text: "A type that a call passes or returns may need an alignment of at most 2^32 bytes. A vector is \
           aligned to its size.",
    messages: &["Incorrect alignment of argument passed", "Incorrect alignment of return type"],
    failing: "define void @f(ptr %g) {\n  call void %g(<2147483648 x float> poison)\n  ret void\n}",
    repaired: "define void @f(ptr %g, ptr %data) {\n  call void %g(ptr %data)\n  ret void\n}",
    explain: alignment,
};

fn alignment(case: &Case) -> Option<Explanation> {
    const LIMIT: u64 = 1 << 32;
    let (site, call) = printed_call(case)?;
    let excess = |ty: &Type| Some(case.module.layout(ty)?.align).filter(|&align| align > LIMIT);
    let (ty, place) = match case.says("return type") {
        true => (&call.function_type.result, site.range()),
        false => {
            let value = call.arguments.iter().find(|value| excess(&value.ty).is_some())?;
            (&value.ty, case.range_of(&value.text))
        }
    };
    let is_faulty = |at| call.arguments.get(at).is_some_and(|value: &Value| value.ty == *ty);
    Some(
        Explanation::new(format!("`{ty}` is too strictly aligned for a call of {}", callee(call)))
            .label(place, format!("aligned to {} bytes; the limit is {LIMIT}", excess(ty)?))
            .evidence(arguments(case, call, is_faulty))
            .help("keep the value in memory and pass a `ptr` to it"),
    )
}

/// Whether `value` is the first thing that LLVM printed.
fn is_printed(case: &Case, value: &Value) -> bool {
    match case.subjects.first() {
        Some(Subject::Instruction(site)) => {
            site.name.as_deref().is_some_and(|name| value.local() == Some(name))
        }
        Some(Subject::Argument(function, at)) => {
            function.header.parameters.get(*at).is_some_and(|it| value.local() == Some(&it.name))
        }
        Some(Subject::Global(name)) => value.global() == Some(name),
        Some(Subject::Function(function)) => value.global() == Some(function.name()),
        Some(Subject::Other(text)) => *text == format!("{} {value}", value.ty),
        _ => false,
    }
}
