//! Named metadata: module flags, `llvm.ident` and `llvm.commandline`.

use super::Rule;
use super::nodes::NodeRef;
use super::shape::{INTEGER, NODE, STRING, Slot, misfit};
use crate::ir::{Metadata, ValueKind};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Subject};
use crate::verifier::rules::evidence::facts;

pub const IDENT: Rule = Rule {
    code: "ident-string",
    text: "Each entry of `!llvm.ident` and `!llvm.commandline` is a node that holds one string.",
    messages: &["llvm.ident metadata", "llvm.commandline metadata"],
    failing: "!llvm.ident = !{!0}\n!0 = !{!\"clang\", !\"22\"}",
    repaired: "!llvm.ident = !{!0}\n!0 = !{!\"clang 22\"}",
    explain: |case| {
        let name = if case.says("llvm.ident") { "llvm.ident" } else { "llvm.commandline" };
        let (entries, role) =
            (NodeRef::named(case, name)?.children(case), format!("an entry of `!{name}`"));
        entries.iter().find_map(|entry| misfit(case, &role, entry, &[STRING], None))
    },
};

pub const FLAG: Rule = Rule {
    code: "module-flag",
    text: "A module flag is a behaviour from 1 to 8, which says how the linker merges it, a name, and \
           a value that suits both.",
    messages: &[
        "in module flag",
        "' module flag (expected|' module flag (first",
        "-type module flag",
        "metadata requires constant integer argument",
    ],
    failing: "!llvm.module.flags = !{!0}\n!0 = !{i32 7, !\"PIC Level\", !\"2\"}",
    repaired: "!llvm.module.flags = !{!0}\n!0 = !{i32 7, !\"PIC Level\", i32 2}",
    explain: |case| flags(case).iter().find_map(|flag| flag_shape(case, flag)),
};

pub const REPEATED: Rule = Rule {
    code: "module-flag-repeated",
    text: "No two module flags have one name, unless they are requirements (behaviour 3).",
    messages: &["module flag identifiers must be unique"],
    failing: "!llvm.module.flags = !{!0, !1}\n!0 = !{i32 1, !\"level\", i32 1}\n!1 = !{i32 1, !\"level\", i32 2}",
    repaired: "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"level\", i32 2}",
    explain: repeated,
};

pub const REQUIREMENT: Rule = Rule {
    code: "module-flag-requirement",
    text: "A flag with behaviour 3 names another flag and the value that it must have.",
    messages: &["invalid requirement on flag"],
    failing: "!llvm.module.flags = !{!0, !1}\n!0 = !{i32 1, !\"level\", i32 1}\n!1 = !{i32 3, !\"needs\", !{!\"level\", i32 2}}",
    repaired: "!llvm.module.flags = !{!0, !1}\n!0 = !{i32 1, !\"level\", i32 2}\n!1 = !{i32 3, !\"needs\", !{!\"level\", i32 2}}",
    explain: requirement,
};

pub const CALL_GRAPH: Rule = Rule {
    code: "cg-profile",
    text: "Each entry of the `CG Profile` flag is a caller, a callee and a count.",
    messages: &[
        "expected a MDNode triple",
        "expected a Function or null",
        "expected an integer constant",
    ],
    failing: "declare void @f()\n!llvm.module.flags = !{!0}\n!0 = !{i32 5, !\"CG Profile\", !{!1}}\n!1 = !{ptr @f, !\"f\", i64 3}",
    repaired: "declare void @f()\n!llvm.module.flags = !{!0}\n!0 = !{i32 5, !\"CG Profile\", !{!1}}\n!1 = !{ptr @f, ptr @f, i64 3}",
    explain: call_graph,
};

const REQUIRE: Option<i128> = Some(3);

pub fn flags(case: &Case) -> Vec<NodeRef> {
    NodeRef::named(case, "llvm.module.flags").map(|list| list.children(case)).unwrap_or_default()
}

pub fn key(flag: &NodeRef) -> Option<&str> {
    flag.operands.get(1)?.string()
}

fn behaviour(flag: &NodeRef) -> Option<i128> {
    flag.operands.first()?.int()
}

/// A message with no node of its own is told from others by the part of the flag that it is about.
fn flag_shape(case: &Case, flag: &NodeRef) -> Option<Explanation> {
    let known = Slot("a behaviour from 1 to 8", |_, it| matches!(it.int(), Some(1..=8)));
    let pair = Slot("a pair of a flag's name and a value", |case, operand| {
        let node = case.module.node(operand);
        node.is_some_and(|node| matches!(node.operands[..], [Metadata::String(_), _]))
    });
    let (value, words) = match (behaviour(flag), key(flag)) {
        (REQUIRE, _) => (pair, "'require'"),
        (Some(5 | 6), _) => (NODE, "'append'"),
        // The parser changes the behaviour of this flag.
        (Some(1 | 7), Some("PIC Level")) => (INTEGER, "'min'"),
        (Some(7), _) => (INTEGER, "'max'"),
        (Some(8), _) => (Slot("an integer, 0 or more", |_, it| it.int() >= Some(0)), "'min'"),
        (_, Some(name @ ("wchar_size" | "SemanticInterposition"))) => (INTEGER, name),
        _ => (Slot("any value", |_, _| true), ""),
    };
    let words = match &flag.operands[..] {
        [first, _, _] if first.int().is_none() => "(expected constant integer)",
        [first, _, _] if !known.1(case, first) => "(unexpected constant)",
        [_, _, _] if key(flag).is_none() => "ID operand",
        [_, _, _] => words,
        _ => "number of operands",
    };
    let role =
        key(flag).map_or("a module flag".to_owned(), |name| format!("the module flag `{name}`"));
    misfit(case, &role, flag, &[known, STRING, value], None).filter(|_| case.says(words))
}

/// Whether LLVM printed this flag name.
fn is_printed(case: &Case, name: &str) -> bool {
    case.subjects
        .iter()
        .any(|it| matches!(it, Subject::Other(text) if *text == format!("!\"{name}\"")))
}

fn repeated(case: &Case) -> Option<Explanation> {
    let all = flags(case);
    let mut same = all.iter().filter(|flag| {
        behaviour(flag) != REQUIRE && key(flag).is_some_and(|name| is_printed(case, name))
    });
    let (first, second) = (same.next()?, same.next()?);
    Some(
        Explanation::new(format!("the module flag `{}` is set twice", key(first)?))
            .label(second.operand_range(case, 1), "set again here")
            .label(first.operand_range(case, 1), "first set here")
            .help(format!(
                "keep only one of {} and {} in `!llvm.module.flags`",
                first.name(),
                second.name()
            )),
    )
}

fn requirement(case: &Case) -> Option<Explanation> {
    let all = flags(case);
    all.iter().filter(|flag| behaviour(flag) == REQUIRE).find_map(|flag| {
        let pair = NodeRef::of(case, flag.operands.get(2)?)?;
        let name = pair.operands.first()?.string().filter(|name| is_printed(case, name))?;
        let wanted = *pair.written().get(1)?;
        let set = all.iter().find(|other| behaviour(other) != REQUIRE && key(other) == Some(name));
        let actual = set.and_then(|set| set.written().get(2).copied()).unwrap_or("not set");
        (actual != wanted).then(|| {
            Explanation::new(format!("the module flag `{name}` is required to be `{wanted}`"))
                .label(pair.range(case), "required here")
                .label(set.and_then(|set| set.operand_range(case, 2)), "set here")
                .evidence(facts(&[("required", wanted), ("actual", actual)]))
                .help(format!(
                    "set `{name}` to `{wanted}`, or drop the requirement {}",
                    flag.name()
                ))
        })
    })
}

fn call_graph(case: &Case) -> Option<Explanation> {
    let flag = flags(case).into_iter().find(|flag| key(flag) == Some("CG Profile"))?;
    let list = NodeRef::of(case, flag.operands.get(2)?)?;
    let function = Slot("a function or `null`", |case, operand| match operand.value() {
        Some(value) => {
            matches!(&value.kind, ValueKind::Global(name) if case.module.header(name).is_some())
        }
        None => *operand == Metadata::Null,
    });
    if case.says("triple") && case.nodes().next().is_none() {
        return misfit(case, "the `CG Profile` list", &list, &[], Some(NODE));
    }
    let is_meant = |entry: &&NodeRef| match &entry.operands[..] {
        [caller, callee, _] if function.1(case, caller) && function.1(case, callee) => {
            case.says("integer")
        }
        [_, _, _] => case.says("Function"),
        _ => case.nodes().next() == entry.id,
    };
    list.children(case).iter().filter(is_meant).find_map(|entry| {
        misfit(case, "a `CG Profile` entry", entry, &[function, function, INTEGER], None)
    })
}
