//! Operand bundles.

use super::parts::{callee, origin, printed_call};
use crate::ir::{Bundle, Call, Type, Value};
use crate::text::{Picture, counted};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Site};
use crate::verifier::rules::Rule;
use crate::verifier::rules::evidence::marked_table;

macro_rules! bundled {
    ($callee:literal, $bundles:literal) => {
        concat!(
            "declare void @h()\ndefine void @f(ptr %g) {\n  call void ",
            $callee,
            "() [",
            $bundles,
            "]\n  ret void\n}"
        )
    };
}

const ATTACHED: &str = "clang.arc.attachedcall";

pub const REPEATED: Rule = Rule {
    code: "bundle-repeated",
    text: "A call has at most one operand bundle of each kind that LLVM knows.",
    messages: &[" operand bundles"],
    failing: bundled!("%g", "\"deopt\"(i32 1), \"deopt\"(i32 2)"),
    repaired: bundled!("%g", "\"deopt\"(i32 1, i32 2)"),
    explain: repeated,
};

fn repeated(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let tag = case.message.strip_prefix("Multiple ")?.split(' ').next()?.trim_matches('"');
    let tag = tag.to_lowercase();
    let same: Vec<&Bundle> = call.bundles.iter().filter(|bundle| bundle.tag == *tag).collect();
    let help = match tag.as_str() {
        "deopt" | "gc-live" | "gc-transition" => format!("merge them into one `\"{tag}\"` bundle"),
        _ => format!("keep only one `\"{tag}\"` bundle"),
    };
    Some(
        Explanation::new(format!(
            "the call of {} has {} `\"{tag}\"` bundles",
            callee(call),
            same.len()
        ))
        .label(case.range_of(&same.get(1)?.tag).or(site.range()), "the second one")
        .evidence(bundles(site, call, &tag))
        .help(help),
    )
}

pub const OPERANDS: Rule = Rule {
    code: "bundle-operands",
    text: "The bundles `ptrauth`, `kcfi`, `funclet`, `cfguardtarget`, `preallocated` and \
           `clang.arc.attachedcall` each hold a fixed number and kind of operands.",
    messages: &[
        " bundle operand",
        "Ptrauth bundle ",
        "\"preallocated\" argument must be a token",
        "requires one function as an argument",
        "invalid function argument",
    ],
    failing: bundled!("%g", "\"kcfi\"(i64 42)"),
    repaired: bundled!("%g", "\"kcfi\"(i32 42)"),
    explain: operands,
};

/// Each bundle with what its operands must be.
const SHAPES: &[(&str, &[&str])] = &[
    ("ptrauth", &["a constant `i32` key", "an `i64` discriminator"]),
    ("kcfi", &["a constant `i32` type hash"]),
    ("funclet", &["the token of a `catchpad` or `cleanuppad`"]),
    ("cfguardtarget", &["the call's real target"]),
    ("preallocated", &["the token of `@llvm.call.preallocated.setup`"]),
    (
        ATTACHED,
        &["`objc_retainAutoreleasedReturnValue`, `objc_claimAutoreleasedReturnValue` or \
           `objc_unsafeClaimAutoreleasedReturnValue`"],
    ),
];

fn operands(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let words = if case.says("invalid function") { ATTACHED } else { &case.message.to_lowercase() };
    let &(tag, shape) = SHAPES.iter().find(|(tag, _)| words.contains(tag))?;
    let bundle = call.bundles.iter().find(|bundle| bundle.tag == tag)?;
    let values = site.operands.get(bundle.operands.clone())?;
    let explanation = if values.len() == shape.len() {
        let at = usize::from(case.says("discriminator"));
        let value = values.get(at)?;
        Explanation::new(format!("the `\"{tag}\"` bundle cannot hold `{} {value}`", value.ty))
            .label(case.range_of(&value.text), origin(site.function, value))
            .help(format!("replace `{value}` with {}", shape[at]))
    } else {
        let found = counted(values.len(), "operand");
        Explanation::new(format!("the `\"{tag}\"` bundle has {found}, but needs {}", shape.len()))
            .label(case.range_of(&bundle.tag).or(site.range()), format!("has {found}"))
            .help(format!("give it just {}", shape.join(" and ")))
    };
    Some(explanation.evidence(bundles(site, call, tag)))
}

pub const CALLEE: Rule = Rule {
    code: "bundle-callee",
    text: "A `ptrauth` bundle authenticates a pointer, so it needs an indirect call. A \
           `clang.arc.attachedcall` bundle needs a call that returns a pointer, or never returns.",
    messages: &["Direct call cannot have a ptrauth", "must call a function returning a pointer"],
    failing: bundled!("@h", "\"ptrauth\"(i32 0, i64 0)"),
    repaired: bundled!("%g", "\"ptrauth\"(i32 0, i64 0)"),
    explain: unfit_callee,
};

fn unfit_callee(case: &Case) -> Option<Explanation> {
    let (site, call) = printed_call(case)?;
    let (tag, fault, other) = match &call.function_type.result {
        _ if case.says("ptrauth") => {
            ("ptrauth", "is called directly".into(), "call through a signed pointer")
        }
        Type::Void => (ATTACHED, "returns `void`".into(), "mark the call `noreturn` if it is so"),
        ty => (ATTACHED, format!("returns `{ty}`"), "return a `ptr`"),
    };
    Some(
        Explanation::new(format!(
            "{} {fault}, so `\"{tag}\"` has no pointer to act on",
            callee(call)
        ))
        .label(case.range_of(&call.callee.text), fault)
        .evidence(bundles(site, call, tag))
        .help(format!("remove the `\"{tag}\"` bundle, or {other}")),
    )
}

fn bundles(site: Site, call: Call, faulty: &str) -> Picture {
    let row = |bundle: &Bundle| {
        let values = site.operands.get(bundle.operands.clone()).unwrap_or_default();
        let values: Vec<_> = values.iter().map(|it: &Value| format!("{} {it}", it.ty)).collect();
        (
            bundle.tag == faulty,
            [format!("{:?}", bundle.tag.as_str()), format!("({})", values.join(", "))],
        )
    };
    marked_table(["bundle", "operands"], call.bundles.iter().map(row))
}
