//! Inline assembly and `callbr`.

use super::parts::{argument, callee, origin, printed_call, suspects};
use crate::ir::{Call, Opcode, Type, ValueKind};
use crate::text::{counted, ordinal};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, local};
use crate::verifier::rules::Rule;
use crate::verifier::rules::evidence::marked_table;
use crate::verifier::rules::places::defining_site;

pub const INDIRECT: Rule = Rule {
    code: "asm-indirect",
    text: "A constraint with `*` names memory: its argument is a pointer, and `elementtype` gives the \
           type pointed to. No other argument has `elementtype`.",
    messages: &["for indirect constraint"],
    failing: "define void @f(ptr %p) {\n  call void asm \"\", \"=*m\"(ptr %p)\n  ret void\n}",
    repaired: "\
define void @f(ptr %p) {
  call void asm \"\", \"=*m\"(ptr elementtype(i32) %p)
  ret void
}",
    explain: indirect,
};

/// The last string of `asm "text", "constraints"`. A quote inside one is always escaped as `\22`.
fn constraints<'a>(call: Call<'a>) -> Option<impl Iterator<Item = &'a str>> {
    let list = call.callee.text.rsplit('"').nth(1)?;
    (call.callee.kind == ValueKind::InlineAsm).then(|| list.split(',').filter(|it| !it.is_empty()))
}

fn indirect(case: &Case) -> Option<Explanation> {
    let (_, call) = printed_call(case)?;
    let is_indirect = |constraint: &str| constraint.trim_start_matches('=').starts_with('*');
    let has_argument = |it: &&str| is_indirect(it) || !it.starts_with(['=', '~', '!']);
    let used: Vec<&str> =
        constraints(call)?.filter(has_argument).take(call.arguments.len()).collect();
    let fault = |at: usize| {
        let is_pointer = matches!(call.arguments[at].ty, Type::Ptr(_));
        match (is_indirect(used[at]), call.argument_attributes[at].has("elementtype")) {
            (true, _) if !is_pointer => {
                Some(("is no pointer", "pass its address, or remove the `*`"))
            }
            (true, false) => {
                Some(("lacks `elementtype`", "add `elementtype(TYPE)`, with the type in memory"))
            }
            (false, true) => {
                Some(("has `elementtype`", "remove `elementtype`, or add `*` to the constraint"))
            }
            _ => None,
        }
    };
    let (at, (wrong, help)) = (0..used.len()).find_map(|at| Some((at, fault(at)?)))?;
    let (value, kind) =
        (&call.arguments[at], if is_indirect(used[at]) { "indirect" } else { "direct" });
    let row = |at: usize| (fault(at).is_some(), [ordinal(at), used[at].into(), argument(call, at)]);
    Some(
        Explanation::new(format!("`{value}` {wrong}, but its constraint `{}` is {kind}", used[at]))
            .label(case.range_of(&value.text), wrong)
            .evidence(marked_table(["", "constraint", "argument"], (0..used.len()).map(row)))
            .help(help),
    )
}

macro_rules! jumping {
    ($assembly:literal, $indirect:literal) => {
        concat!(
            "define i32 @f() {\n  %out = callbr i32 asm ",
            $assembly,
            "() to label %next [label %jump]\nnext:\n  ret i32 %out\njump:\n",
            $indirect,
            "\n}"
        )
    };
}

pub const LABELS: Rule = Rule {
    code: "asm-labels",
    text: "Each `!` constraint stands for one indirect destination of a `callbr`, in order. Other calls \
           have no such destinations.",
    messages: &["Number of label constraints", "Label constraints can only be used"],
    failing: jumping!("\"\", \"=r\"", "  ret i32 0"),
    repaired: jumping!("\"\", \"=r,!i\"", "  ret i32 0"),
    explain: labels,
};

fn labels(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let labels: Vec<&str> = constraints(call)?.filter(|it| it.starts_with('!')).collect();
    let is_callbr = site.opcode == Opcode::CallBr;
    let blocks: Vec<&str> = site.successors().skip(1).filter(|_| is_callbr).collect();
    let row = |at: usize| {
        let label = labels.get(at).map_or("(none)".into(), |&label| label.to_owned());
        let block = blocks.get(at).map_or("(none)".into(), |block| local(block).replace('`', ""));
        (at >= labels.len().min(blocks.len()), [label, block])
    };
    let found = counted(labels.len(), "label constraint");
    let wanted = counted(blocks.len(), "indirect destination");
    Some(
        Explanation::new(format!("the `{}` has {found} and {wanted}", site.opcode.keyword()))
            .label(case.range_of(&call.callee.text), format!("has {found}"))
            .evidence(marked_table(
                ["constraint", "destination"],
                (0..labels.len().max(blocks.len())).map(row),
            ))
            .help(match is_callbr {
                true => "write one `!i` for each label in the brackets",
                false => "use `callbr` with a destination for each `!` constraint, or remove them",
            }),
    )
}

pub const CALLBR: Rule = Rule {
    code: "callbr-callee",
    text: "`callbr` calls inline assembly that does not unwind, or one of a few target intrinsics.",
    messages: &[
        "Unwinding from Callbr",
        "Callbr currently only supports|callbr currently only supports",
        "Callbr: indirect function|callbr: indirect function",
    ],
    failing: jumping!("unwind \"\", \"=r,!i\"", "  ret i32 0"),
    repaired: jumping!("\"\", \"=r,!i\"", "  ret i32 0"),
    explain: callbr,
};

fn callbr(case: &Case) -> Option<Explanation> {
    let unwinds = case.says("Unwinding");
    let is_faulty = |call: Call| match call.callee.kind {
        ValueKind::InlineAsm => {
            unwinds && call.callee.text.split('"').next().is_some_and(|it| it.contains("unwind"))
        }
        _ => !unwinds && call.callee.global() != Some("llvm.amdgcn.kill"),
    };
    let mut all = suspects(case).into_iter();
    let (_, call) = all.find(|(site, call)| site.opcode == Opcode::CallBr && is_faulty(*call))?;
    let (fault, help) = match unwinds {
        true => ("is marked `unwind`", "remove `unwind`, or use `invoke`"),
        false => ("is not inline assembly", "use `call`, and branch on its result"),
    };
    Some(
        Explanation::new(format!("`callbr` calls {}, which {fault}", callee(call)))
            .label(case.range_of(&call.callee.text), fault)
            .help(help),
    )
}

pub const LANDING_PAD: Rule = Rule {
    code: "callbr-landing-pad",
    text: "`llvm.callbr.landingpad` takes the result of a `callbr`. It comes first in an indirect \
           destination of that `callbr`, which nothing else branches to.",
    messages: &[
        "intrinstic requires callbr operand",
        "Intrinsic in block must have 1 unique predecessor",
        "corresponding callbr",
        "No other instructions may proceed intrinsic",
    ],
    failing: jumping!(
        "\"\", \"=r,!i\"",
        "  fence seq_cst\n  %v = call i32 @llvm.callbr.landingpad.i32(i32 %out)\n  ret i32 %v"
    ),
    repaired: jumping!(
        "\"\", \"=r,!i\"",
        "  %v = call i32 @llvm.callbr.landingpad.i32(i32 %out)\n  fence seq_cst\n  ret i32 %v"
    ),
    explain: landing_pad,
};

fn landing_pad(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let (function, value, block) =
        (site.function, call.arguments.first()?, local(&site.block().name));
    let Some(callbr) = defining_site(function, value).filter(|it| it.opcode == Opcode::CallBr)
    else {
        return Some(
            Explanation::new(format!("the landing pad takes `{value}`, which no `callbr` made"))
                .label(case.range_of(&value.text), origin(function, value))
                .help(format!("pass the result of the `callbr` that jumps to {block}")),
        );
    };
    let list = |names: Vec<&str>| names.into_iter().map(local).collect::<Vec<_>>().join(", ");
    let (title, help) = if case.says("may proceed") {
        let before = counted(site.position.index, "instruction");
        (format!("the landing pad comes after {before}"), format!("move it to the top of {block}"))
    } else if case.says("destination list") {
        let targets = list(callbr.successors().skip(1).collect());
        (
            format!("{block} is no indirect destination of `{value}`"),
            format!("move the landing pad to one of: {targets}"),
        )
    } else {
        let sources = function.cfg().predecessors(site.position.block).iter();
        let sources = list(sources.map(|&at| function.blocks()[at].name.as_str()).collect());
        (
            format!(
                "{block} is not reached from the `callbr` alone: its predecessors are [{sources}]"
            ),
            "give the `callbr` a destination of its own, and put the landing pad there".to_owned(),
        )
    };
    Some(
        Explanation::new(title)
            .label(site.range(), format!("in {block}"))
            .label(callbr.range(), "its `callbr`")
            .help(help),
    )
}
