//! Attachments whose nodes hold the wrong operands.

use super::Rule;
use super::carrier::{Carrier, carriers};
use super::nodes::{NodeRef, describe, printed};
use super::shape::{
    INTEGER, NODE, STRING, Slot, attached_misfit, is_integer, lead_with_attachment, misfit,
};
use crate::ir::name::spell;
use crate::ir::{FloatKind, Metadata, Opcode, Type};
use crate::verifier::Explanation;
use crate::verifier::case::Case;
use crate::verifier::rules::evidence::facts;

/// A rule whose two examples differ only in the nodes at their end.
macro_rules! node_rule {
    ($code:literal, $text:literal, $messages:expr, $module:expr, $failing:literal, $repaired:literal, $explain:expr) => {
        Rule {
            code: $code,
            text: $text,
            messages: $messages,
            failing: concat!($module, "\n", $failing),
            repaired: concat!($module, "\n", $repaired),
            explain: $explain,
        }
    };
}

macro_rules! load {
    ($kind:literal) => {
        concat!(
            "define ptr @f(ptr %p) {\n  %v = load ptr, ptr %p, !",
            $kind,
            " !0\n  ret ptr %v\n}"
        )
    };
}

pub const POINTER: Rule = node_rule!(
    "pointer-metadata",
    "`!nonnull` is an empty node. `!dereferenceable` holds one `i64`, a count of bytes, and `!align` \
     one `i64` that is a power of two, at most 2^32.",
    &[
        "nonnull metadata must be empty",
        "align takes one operand",
        "align metadata value must be",
        "alignment is larger that",
        "dereferenceable_or_null take one operand",
        "dereferenceable_or_null metadata value",
    ],
    load!("align"),
    "!0 = !{i64 12}",
    "!0 = !{i64 4}",
    |case| {
        if case.says("nonnull") {
            first_misfit(case, &["nonnull"], &[], None)
        } else if case.says("dereferenceable") {
            let bytes = Slot("an `i64`", |_, operand| is_integer(operand, 64));
            first_misfit(case, &["dereferenceable", "dereferenceable_or_null"], &[bytes], None)
        } else {
            let alignment = Slot("an `i64` power of two, at most 2^32", |_, operand| {
                is_integer(operand, 64) && (0..=32).any(|shift| operand.int() == Some(1 << shift))
            });
            first_misfit(case, &["align"], &[alignment], None)
        }
    }
);

pub const FPMATH: Rule = node_rule!(
    "fpmath-accuracy",
    "`!fpmath` holds the largest error allowed, in units in the last place, as one positive, finite \
     `float`, whatever the type of the result.",
    &["fpmath takes one", "fpmath accuracy"],
    "define double @f(double %x) {\n  %r = fdiv double 1.0, %x, !fpmath !0\n  ret double %r\n}",
    "!0 = !{double 2.5}",
    "!0 = !{float 2.5}",
    |case| {
        let accuracy = Slot("a positive, finite `float`", |_, operand| {
            let value = operand.value().filter(|value| value.ty == Type::Float(FloatKind::Float));
            let number = value.and_then(|value| match value.text.strip_prefix("0x") {
                Some(bits) => u64::from_str_radix(bits, 16).ok().map(f64::from_bits),
                None => value.text.parse().ok(),
            });
            number.is_some_and(|number| number.is_finite() && number > 0.0)
        });
        first_misfit(case, &["fpmath"], &[accuracy], None)
    }
);

pub const ANNOTATION: Rule = node_rule!(
    "annotation-operands",
    "`!annotation` holds one or more strings, or tuples of strings.",
    &["annotation must have at least one", "operands must be a string or a tuple of strings"],
    load!("annotation"),
    "!0 = !{i32 1}",
    "!0 = !{!\"auto-init\"}",
    |case| {
        let note = Slot("a string, or a tuple of strings", |case, operand| {
            operand.string().is_some() || strings(case, operand).is_some()
        });
        let all = carriers(case, &["annotation"]);
        let mut meant =
            all.iter().filter(|it| it.node.operands.is_empty() == case.says("at least"));
        meant.find_map(|carrier| attached_misfit(case, carrier, &[note], Some(note)))
    }
);

pub const KCFI: Rule = node_rule!(
    "kcfi-type",
    "`!kcfi_type` holds the hash of the function's type, as one `i32`.",
    &["!kcfi_type must have exactly one", "operand for !kcfi_type"],
    "define void @f() !kcfi_type !0 {\n  ret void\n}",
    "!0 = !{i64 10}",
    "!0 = !{i32 10}",
    |case| first_misfit(
        case,
        &["kcfi_type"],
        &[Slot("an `i32`", |_, it| is_integer(it, 32))],
        None
    )
);

pub const ASSOCIATED: Rule = node_rule!(
    "associated-global",
    "`!associated` holds one pointer to another global. The linker keeps this one only while it \
     keeps that one.",
    &["associated metadata must", "associated value must be", "should not associate to themselves"],
    "@code = global i8 0\n@note = global i8 0, !associated !0",
    "!0 = !{ptr @note}",
    "!0 = !{ptr @code}",
    associated
);

pub const MMRA: Rule = node_rule!(
    "mmra-tags",
    "`!mmra` is a tag, which is a pair of strings, or a tuple of tags.",
    &["!mmra expected to be", "!mmra metadata tuple operand"],
    load!("mmra"),
    "!0 = !{!\"local\"}",
    "!0 = !{!\"space\", !\"local\"}",
    |case| {
        let carrier = carriers(case, &["mmra"]).into_iter().next()?;
        if carrier.node.kind.is_some() {
            let held = describe(case, &carrier.attachment.value);
            return Some(
                Explanation::new(format!("`!mmra` points to {held}"))
                    .label(carrier.range(case), "must be a tuple")
                    .help("point it to a tag, such as `!{!\"prefix\", !\"suffix\"}`"),
            );
        }
        let tag = Slot("a tuple of two strings", |case, operand| strings(case, operand) == Some(2));
        if carrier.node.operands.iter().all(|operand| operand.string().is_some()) {
            attached_misfit(case, &carrier, &[STRING, STRING], None)
        } else {
            attached_misfit(case, &carrier, &[], Some(tag))
        }
    }
);

pub const MEMPROF: Rule = node_rule!(
    "memprof-shape",
    "`!memprof` lists blocks, each a call stack, then an allocation type, then any nodes of sizes. A \
     call stack, there or in `!callsite`, is one or more integers.",
    &["!memprof annotations should", "!memprof MemInfoBlock", "call stack metadata"],
    "declare ptr @malloc(i64)\ndefine ptr @f() {\n  %p = call ptr @malloc(i64 8), !memprof !0, !callsite !{i64 7}\n  ret ptr %p\n}\n!0 = !{!1}",
    "!1 = !{i64 7, !\"cold\"}",
    "!1 = !{!{i64 7}, !\"cold\"}",
    |case| carriers(case, &["memprof", "callsite"])
        .iter()
        .find_map(|it| Some(lead_with_attachment(case, it, memprof(case, it)?)))
);

pub const WEIGHTS: Rule = node_rule!(
    "branch-weights",
    "`branch_weights` holds one integer for each successor: two for a `select`, one for a call.",
    &[
        "Wrong number of operands",
        "Wrong number of InvokeInst branch_weights",
        "!prof brunch_weights operand",
        "!prof branch_weights operand"
    ],
    "define i8 @f(i1 %c) {\n  %v = select i1 %c, i8 1, i8 2, !prof !0\n  ret i8 %v\n}",
    "!0 = !{!\"branch_weights\", i32 9}",
    "!0 = !{!\"branch_weights\", i32 9, i32 1}",
    |case| carriers(case, &["prof"]).iter().find_map(|carrier| weights(case, carrier))
);

pub const PROFILE: Rule = node_rule!(
    "profile-shape",
    "`!prof` starts with a string that names its kind, and data follows. On a function it is \
     `function_entry_count` or `synthetic_function_entry_count`, and an integer.",
    &[
        "!prof annotations should have",
        "name of the !prof annotation",
        "function_entry_count",
        "operand should not be null"
    ],
    "define void @f() !prof !0 {\n  ret void\n}",
    "!0 = !{!\"entry_count\", i64 100}",
    "!0 = !{!\"function_entry_count\", i64 100}",
    |case| {
        let count = Slot("`!\"function_entry_count\"`", |_, operand| {
            matches!(
                operand.string(),
                Some("function_entry_count" | "synthetic_function_entry_count")
            )
        });
        carriers(case, &["prof"]).iter().find_map(|carrier| {
            let kind = if carrier.site.is_some() { STRING } else { count };
            let is_unknown =
                carrier.node.operands.first().and_then(Metadata::string) == Some("unknown");
            attached_misfit(case, carrier, &[kind, INTEGER], Some(INTEGER)).filter(|_| !is_unknown)
        })
    }
);

pub const SCOPES: Rule = node_rule!(
    "alias-scope",
    "`!alias.scope` and `!noalias` list scopes. A scope is itself or a string, then its domain, then \
     perhaps a name. A domain is itself or a string, then perhaps a name.",
    &[
        "scope list must consist",
        "scope must have two or three",
        "scope operand must be",
        "domain must have one or two",
        "domain operand must be"
    ],
    load!("alias.scope"),
    "!0 = !{!1}\n!1 = distinct !{!1}",
    "!0 = !{!1}\n!1 = distinct !{!1, !2}\n!2 = distinct !{!2}",
    |case| carriers(case, &["alias.scope", "noalias"])
        .iter()
        .find_map(|it| Some(lead_with_attachment(case, it, scopes(case, it)?)))
        .or_else(|| scope_shape(case, &printed(case).pop().filter(|_| !case.says("list"))?))
);

pub const ACCESS_GROUP: Rule = node_rule!(
    "access-group",
    "`!llvm.access.group` is a group, which is an empty `distinct` node, or a list of groups.",
    &["Access scope list"],
    load!("llvm.access.group"),
    "!0 = !{!1}\n!1 = !{}",
    "!0 = !{!1}\n!1 = distinct !{}",
    |case| {
        let group = Slot("an empty `distinct` node", |case, operand| {
            case.module.node(operand).is_some_and(|node| node.distinct && node.operands.is_empty())
        });
        first_misfit(case, &["llvm.access.group"], &[], Some(group))
    }
);

fn first_misfit(
    case: &Case,
    kinds: &[&str],
    slots: &[Slot],
    rest: Option<Slot>,
) -> Option<Explanation> {
    carriers(case, kinds).iter().find_map(|carrier| attached_misfit(case, carrier, slots, rest))
}

/// The length of a tuple that holds only strings.
fn strings(case: &Case, operand: &Metadata) -> Option<usize> {
    let node = case.module.node(operand).filter(|node| node.kind.is_none())?;
    node.operands.iter().all(|each| each.string().is_some()).then_some(node.operands.len())
}

fn associated(case: &Case) -> Option<Explanation> {
    let carrier = carriers(case, &["associated"]).into_iter().next()?;
    if !case.says("themselves") {
        let pointer = Slot("a pointer to a global", |_, operand| {
            operand.value().is_some_and(|value| matches!(value.ty, Type::Ptr(_)))
        });
        return attached_misfit(case, &carrier, &[pointer], None);
    }
    let (owner, name) = (carrier.owner(), carrier.node.name());
    let explanation = Explanation::new(format!("{owner} is associated with itself"))
        .label(carrier.node.operand_range(case, 0), format!("leads back to {owner}"))
        .help(format!("name in {name} the global that keeps {owner} alive"));
    Some(lead_with_attachment(case, &carrier, explanation))
}

fn memprof(case: &Case, Carrier { node, attachment, .. }: &Carrier) -> Option<Explanation> {
    let is_meant = |node: &NodeRef| case.nodes().next().is_none_or(|id| node.id == Some(id));
    let stack = |node: &NodeRef| {
        let is_meant = is_meant(node) && node.operands.is_empty() == case.says("at least");
        misfit(case, "a call stack", node, &[INTEGER], Some(INTEGER)).filter(|_| is_meant)
    };
    let blocks = node.children(case);
    match (attachment.kind == "callsite", case.says("call stack")) {
        (true, is_stack) => stack(node).filter(|_| is_stack),
        (false, true) => {
            blocks.iter().find_map(|block| stack(&NodeRef::of(case, block.operands.first()?)?))
        }
        _ if case.says("annotations") => {
            misfit(case, "the `!memprof` node", node, &[NODE], Some(NODE))
        }
        _ => blocks.iter().filter(|block| is_meant(block)).find_map(|block| {
            let slots = [
                Slot("a call stack node", NODE.1),
                Slot("a string, such as `!\"cold\"`", STRING.1),
            ];
            misfit(case, "a `!memprof` block", block, &slots, Some(NODE))
        }),
    }
}

fn weights(case: &Case, carrier: &Carrier) -> Option<Explanation> {
    let (site, operands) = (carrier.site?, &carrier.node.operands);
    operands.first().filter(|kind| kind.string() == Some("branch_weights"))?;
    let names = 1 + usize::from(operands.get(1).and_then(Metadata::string) == Some("expected"));
    let outcomes: Vec<String> = match site.opcode {
        Opcode::Select => vec!["true".to_owned(), "false".to_owned()],
        Opcode::Call => vec!["the call".to_owned()],
        Opcode::Invoke if operands.len() == names + 1 => vec!["the call".to_owned()],
        _ => site.successors().map(|block| format!("%{}", spell(block))).collect(),
    };
    let slots =
        [vec![STRING; names], vec![Slot("an integer weight", INTEGER.1); outcomes.len()]].concat();
    let mut explanation = attached_misfit(case, carrier, &slots, None)?;
    explanation.evidence.gap();
    explanation.evidence.rows.extend(facts(&[("one weight each for", &outcomes.join(", "))]).rows);
    Some(explanation)
}

fn scopes(case: &Case, Carrier { node: list, .. }: &Carrier) -> Option<Explanation> {
    if case.says("list") {
        return misfit(case, "a list of scopes", list, &[], Some(Slot("a scope node", NODE.1)));
    }
    let is_domain = case.says("domain");
    list.children(case).into_iter().find_map(|scope| {
        let node = if is_domain { NodeRef::of(case, scope.operands.get(1)?)? } else { scope };
        case.nodes().next().is_none_or(|id| node.id == Some(id)).then_some(())?;
        scope_shape(case, &node)
    })
}

fn scope_shape(case: &Case, node: &NodeRef) -> Option<Explanation> {
    let is_domain = case.says("domain");
    let is_itself = node.id.is_some() && node.operands.first().and_then(Metadata::id) == node.id;
    let mut slots =
        vec![Slot("the node itself, or a string", if is_itself { NODE.1 } else { STRING.1 })];
    slots.extend((!is_domain).then_some(Slot("a domain node", NODE.1)));
    slots.extend((node.operands.len() > slots.len()).then_some(STRING));
    misfit(case, if is_domain { "an alias domain" } else { "an alias scope" }, node, &slots, None)
}
