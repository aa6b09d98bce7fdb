//! A statepoint's own operands.

use crate::ir::{Call, FunctionType, Type};
use crate::text::{Picture, counted, ordinal};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global};
use crate::verifier::rules::Rule;
use crate::verifier::rules::calls::parts::{argument, printed_call};
use crate::verifier::rules::evidence::marked_table;

const PATCH_BYTES: usize = 1;
pub const CALLEE: usize = 2;
const COUNT: usize = 3;
const FLAGS: usize = 4;
const FIRST_ARGUMENT: usize = 5;

pub fn is_statepoint(call: Call) -> bool {
    call.callee.global().is_some_and(|name| name.starts_with("llvm.experimental.gc.statepoint"))
}

/// The type of the function that the statepoint calls.
pub fn wrapped<'a>(call: Call<'a>) -> Option<&'a FunctionType> {
    match call.argument_attributes.get(CALLEE)?.ty("elementtype")? {
        Type::Function(ty) => Some(ty),
        _ => None,
    }
}

/// Where the call's arguments end, by the statepoint's own count.
fn arguments_end(call: Call) -> usize {
    let count = call.arguments.get(COUNT).and_then(|count| usize::try_from(count.int()?).ok());
    FIRST_ARGUMENT.saturating_add(count.unwrap_or(0))
}

/// Each operand beside its role.
pub fn operand_table(call: Call, faulty: usize) -> Picture {
    let end = arguments_end(call);
    let role = |at: usize| match at {
        ..FIRST_ARGUMENT => {
            ["ID", "patch bytes", "callee", "argument count", "flags"][at].to_owned()
        }
        _ if at < end => format!("{} argument", ordinal(at - FIRST_ARGUMENT)),
        _ => ["transition count", "deopt count", "extra"][(at - end).min(2)].to_owned(),
    };
    let row = |at: usize| (at == faulty, [ordinal(at), role(at), argument(call, at)]);
    marked_table(["", "read as", "operand"], (0..call.arguments.len()).map(row))
}

fn blame(case: &Case, call: Call, at: usize, title: String, help: String) -> Option<Explanation> {
    let place = case.range_of(&call.arguments.get(at)?.text);
    let explanation = Explanation::new(title).label(place, format!("the {} operand", ordinal(at)));
    Some(explanation.evidence(operand_table(call, at)).help(help))
}

pub const TARGET: Rule = Rule {
    code: "statepoint-callee",
    text: "A statepoint's third operand is the function that it calls, with that function's type in \
           `elementtype`. A variadic one must return `void`.",
    messages: &["gc.statepoint callee ", "gc.statepoint doesn't support wrapping"],
    failing: safepoint!(operands "ptr @poll, i32 1, i32 0, i32 7, i32 0, i32 0"),
    repaired: safepoint!(""),
    explain: target,
};

fn target(case: &Case) -> Option<Explanation> {
    let (_, call) = printed_call(case)?;
    let value = call.arguments.get(CALLEE)?;
    let header = value.global().and_then(|name| case.module.header(name));
    let ty = header.map_or("FUNCTION_TYPE".to_owned(), |it| it.function_type().to_string());
    let write = format!("write `{} elementtype({ty}) {value}`", value.ty);
    let (fault, help) = match call.argument_attributes[CALLEE].ty("elementtype") {
        None => ("has no `elementtype`".to_owned(), write),
        Some(Type::Function(ty)) => (
            format!("is variadic and returns `{}`", ty.result),
            format!("call `{value}` through a function with fixed parameters"),
        ),
        Some(other) => (format!("has the type `{other}`, which is no function's"), write),
    };
    blame(case, call, CALLEE, format!("the statepoint's callee `{value}` {fault}"), help)
}

pub const ARGUMENTS: Rule = Rule {
    code: "statepoint-arguments",
    text: "A statepoint's fourth operand counts the arguments for its callee, which follow the flags. \
           Their number and types must fit the callee's type.",
    messages: &[
        "gc.statepoint mismatch in number of",
        "gc.statepoint number of arguments to underlying",
        "gc.statepoint call argument does not match",
    ],
    failing: safepoint!(operands "ptr elementtype(i32 (i32)) @poll, i32 1, i32 0, i64 7, i32 0, i32 0"),
    repaired: safepoint!(""),
    explain: arguments,
};

fn arguments(case: &Case) -> Option<Explanation> {
    let (_, call) = printed_call(case)?;
    let (ty, callee) = (wrapped(call)?, call.arguments.get(CALLEE)?);
    if case.says("number of") {
        let (count, wanted) = (call.arguments.get(COUNT)?, ty.parameters.len());
        let least = if ty.variadic { "at least " } else { "" };
        let takes = format!("{least}{}", counted(wanted, "argument"));
        let title = format!("`{callee}` takes {takes}, but the statepoint counts {count}");
        return blame(case, call, COUNT, title, format!("count and pass {takes}, to fit `{ty}`"));
    }
    let mut pairs = call.arguments.iter().enumerate().skip(FIRST_ARGUMENT).zip(&ty.parameters);
    let ((at, value), wanted) = pairs.find(|((_, value), wanted)| value.ty != **wanted)?;
    let title = format!("`{callee}` takes `{wanted}` where the statepoint passes `{}`", value.ty);
    blame(case, call, at, title, format!("pass a value of type `{wanted}` in place of `{value}`"))
}

pub const FIELDS: Rule = Rule {
    code: "statepoint-operands",
    text: "A statepoint's patch size is not negative and its flags are 0 to 3. After the call's arguments \
           come exactly two zeros: transition, deopt and live values go in operand bundles.",
    messages: &[
        "gc.statepoint number of patchable bytes",
        "unknown flag used in gc.statepoint",
        "gc.statepoint number of transition",
        "gc.statepoint number of deoptimization",
        "gc.statepoint w/inline",
        "gc.statepoint too many arguments",
    ],
    failing: safepoint!(
        operands "ptr elementtype(i32 (i32)) @poll, i32 1, i32 0, i32 7, i32 0, i32 0, ptr addrspace(1) %obj"
    ),
    repaired: safepoint!(""),
    explain: fields,
};

fn fields(case: &Case) -> Option<Explanation> {
    let (_, call) = printed_call(case)?;
    let end = arguments_end(call);
    let moved = |tag| format!("write `i32 0`, and put any such values in a `\"{tag}\"` bundle");
    let (at, fault, help) = match () {
        _ if case.says("patchable") => (
            PATCH_BYTES,
            "is a negative patch size",
            "write 0 for a plain call, or the bytes to reserve".into(),
        ),
        _ if case.says("flag") => (
            FLAGS,
            "has unknown flag bits",
            "use 0, 1 (GC transition), 2 (deopt values live in) or 3".into(),
        ),
        _ if case.says("transition") => {
            (end, "is the transition count, which must be 0", moved("gc-transition"))
        }
        _ if case.says("deopt") => (end + 1, "is the deopt count, which must be 0", moved("deopt")),
        _ => (
            end + 2,
            "comes after the last operand",
            "move live pointers to a `\"gc-live\"` bundle, and count `gc.relocate` indices in that"
                .into(),
        ),
    };
    blame(case, call, at, format!("the statepoint's `{}` {fault}", argument(call, at)), help)
}

pub const COLLECTOR: Rule = Rule {
    code: "statepoint-collector",
    text: "A statepoint lets a collector run. Its function must name one with `gc`, and the call may not \
           claim to leave any memory alone.",
    messages: &[
        "Enclosing function does not use GC",
        "must have GCStrategy",
        "gc.statepoint must read and write",
    ],
    failing: safepoint!(
        "",
        "ptr elementtype(i32 (i32)) @poll, i32 1, i32 0, i32 7, i32 0, i32 0",
        ""
    ),
    repaired: safepoint!(""),
    explain: collector,
};

fn collector(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    call.callee.global().filter(|name| name.starts_with("llvm.experimental.gc."))?;
    if case.says("read and write") {
        let attributes = case.module.expand(call.attributes);
        let limits = ["memory", "readnone", "readonly", "argmemonly"];
        let limit = &limits.into_iter().find_map(|name| attributes.find(name))?.text;
        return Some(
            Explanation::new(format!(
                "the statepoint is `{limit}`, but a collector may move anything"
            ))
            .label(site.range(), "the statepoint")
            .label(case.range_of(limit), "limits its effects")
            .help(format!("remove `{limit}`")),
        );
    }
    let name = global(site.function.name());
    Some(
        Explanation::new(format!("{name} has a statepoint, but names no collector"))
            .label(site.range(), "needs a collector")
            .label(case.range_of(&site.function.header.text), "has no `gc`")
            .help(format!("add `gc \"statepoint-example\"`, or your own strategy, to {name}"))
            .caused_by(case.range_of(&site.function.header.text)),
    )
}
