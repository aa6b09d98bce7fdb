//! Attachments on an instruction, or a type, that cannot take them.

use super::Rule;
use super::carrier::carriers;
use crate::verifier::Explanation;
use crate::verifier::case::Case;
use crate::verifier::rules::evidence::facts;
use crate::verifier::rules::macros::messages;

/// LLVM's words, the attachments that they are about, and where those belong.
type Row = (&'static str, &'static [&'static str], &'static str);

const DEREFERENCEABLE: &[&str] = &["dereferenceable", "dereferenceable_or_null"];
const CALLS: &str = "`call`, `invoke` and `callbr`";

const INSTRUCTIONS: [Row; 12] = [
    ("Ranges are only for", &["range"], "`load`, `call` and `invoke`"),
    ("nonnull applies only to load", &["nonnull"], "`load`"),
    ("align applies only to load", &["align"], "`load`"),
    ("dereferenceable_or_null apply only to load", DEREFERENCEABLE, "`load` and `inttoptr`"),
    ("noalias.addrspace are only for", &["noalias.addrspace"], "loads, stores, atomics and calls"),
    ("invariant.group metadata is only for", &["invariant.group"], "`load` and `store`"),
    ("!memprof metadata should only exist", &["memprof"], CALLS),
    ("!callsite metadata should only exist", &["callsite"], CALLS),
    ("!callee_type metadata should only exist", &["callee_type"], CALLS),
    (
        "!mmra metadata attached to",
        &["mmra"],
        "loads, stores, atomics, fences and calls that may touch memory",
    ),
    ("!DIAssignID attached to", &["DIAssignID"], "`alloca`, `store` and intrinsics that store"),
    (
        "branch_weights are not allowed",
        &["prof"],
        "`br`, `switch`, `indirectbr`, `select` and calls",
    ),
];

const TYPES: [Row; 4] = [
    ("nonnull applies only to pointer", &["nonnull"], "a pointer"),
    ("align applies only to pointer", &["align"], "a pointer"),
    ("dereferenceable_or_null apply only to pointer", DEREFERENCEABLE, "a pointer"),
    ("fpmath requires a floating point", &["fpmath"], "floating point"),
];

pub const INSTRUCTION: Rule = Rule {
    code: "attachment-instruction",
    text: "Most attachments have a meaning only on certain instructions. A call states facts about \
           the pointer that it returns with return attributes.",
    messages: &messages!(INSTRUCTIONS),
    failing: "declare ptr @g()\ndefine ptr @f() {\n  %p = call ptr @g(), !nonnull !0\n  ret ptr %p\n}\n!0 = !{}",
    repaired: "declare ptr @g()\ndefine ptr @f() {\n  %p = call nonnull ptr @g()\n  ret ptr %p\n}",
    explain: instruction,
};

pub const TYPE: Rule = Rule {
    code: "attachment-type",
    text: "`!nonnull`, `!align` and `!dereferenceable` describe a pointer result, and `!fpmath` a \
           floating-point one.",
    messages: &messages!(TYPES),
    failing: "define i64 @f(ptr %p) {\n  %v = load i64, ptr %p, !nonnull !0\n  ret i64 %v\n}\n!0 = !{}",
    repaired: "define i64 @f(ptr %p) {\n  %v = load i64, ptr %p, !range !0\n  ret i64 %v\n}\n!0 = !{i64 1, i64 0}",
    explain: result_type,
};

fn instruction(case: &Case) -> Option<Explanation> {
    let (_, kinds, allowed) = INSTRUCTIONS.iter().find(|row| case.says(row.0))?;
    let carrier = carriers(case, kinds).into_iter().find(|carrier| carrier.site.is_some())?;
    let (site, kind, text) = (carrier.site?, &carrier.attachment.kind, &carrier.attachment.text);
    let mut help = format!("remove `{text}`");
    if site.call().is_some() && site.ty.address_space().is_some() && case.says("use attributes") {
        let attribute = match carrier.node.operands.first().and_then(|operand| operand.int()) {
            Some(number) if kind == "align" => format!("align {number}"),
            Some(number) if kind != "nonnull" => format!("{kind}({number})"),
            _ => kind.to_string(),
        };
        help += &format!(", and write the attribute `{attribute}` before the return type");
    }
    Some(
        Explanation::new(format!("`!{kind}` has no meaning on {}", carrier.owner()))
            .label(carrier.range(case), "not allowed here")
            .evidence(facts(&[
                ("attached to", format!("`{}`", site.opcode.keyword()).as_str()),
                ("allowed on", allowed),
            ]))
            .help(help),
    )
}

fn result_type(case: &Case) -> Option<Explanation> {
    let (_, kinds, wanted) = TYPES.iter().find(|row| case.says(row.0))?;
    let carrier = carriers(case, kinds).into_iter().next()?;
    let (ty, attachment) =
        (case.module.result_type(&case.site()?.instruction), &carrier.attachment);
    Some(
        Explanation::new(format!("`!{}` is attached to a result of type `{ty}`", attachment.kind))
            .label(carrier.range(case), format!("the result must be {wanted}"))
            .evidence(facts(&[("result", ty.to_string().as_str()), ("required", wanted)]))
            .help(format!("remove `{}`", attachment.text)),
    )
}
