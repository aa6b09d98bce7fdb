//! What `!dbg` may point to, and how often.

use super::Rule;
use crate::verifier::Explanation;
use crate::verifier::case::{Case, global};
use crate::verifier::rules::evidence::facts;
use crate::verifier::rules::metadata::carrier::{Carrier, carriers};
use crate::verifier::rules::metadata::nodes::{describe, printed};

macro_rules! functions {
    ($($code:literal),+) => {
        with_unit!($($code),+, "!3 = distinct !DISubprogram(name: \"f\", type: !DISubroutineType(types: !{}), unit: !0)")
    };
}

pub const KIND: Rule = Rule {
    code: "dbg-attachment-kind",
    text: "`!dbg` points to a DILocation on an instruction, a DISubprogram on a function, and a \
           DIGlobalVariableExpression on a global variable.",
    messages: &[
        "invalid !dbg metadata",
        "!dbg attachment must be a subprogram",
        "!dbg attachment of global variable",
    ],
    failing: functions!("define void @f() !dbg !3 {\n  ret void, !dbg !3\n}"),
    repaired: functions!(
        "define void @f() !dbg !3 {\n  ret void, !dbg !DILocation(line: 1, scope: !3)\n}"
    ),
    explain: |case| carriers(case, &["dbg"]).iter().find_map(|carrier| kind(case, carrier)),
};

pub const DISTINCT: Rule = Rule {
    code: "dbg-distinct",
    text: "The subprogram of a function with a body is `distinct`. That of a declaration is not.",
    messages: &["may only have a unique !dbg", "may only have a distinct !dbg"],
    failing: functions!("declare !dbg !3 void @f()"),
    repaired: with_unit!(
        "declare !dbg !3 void @f()",
        "!3 = !DISubprogram(name: \"f\", type: !DISubroutineType(types: !{}), spFlags: 0)"
    ),
    explain: |case| {
        let carrier =
            carriers(case, &["dbg"]).into_iter().find(|carrier| carrier.site.is_none())?;
        let (owner, name) = (carrier.owner(), carrier.node.name());
        let (title, help) = if carrier.node.distinct {
            (
                format!("{owner} is only declared, but {name} is `distinct`"),
                "attach a subprogram with no `distinct`, `unit:` or `DISPFlagDefinition`",
            )
        } else {
            (
                format!("{owner} has a body, but {name} is not `distinct`"),
                "attach a `distinct` subprogram with `DISPFlagDefinition` and a `unit:`",
            )
        };
        Some(
            Explanation::new(title)
                .label(carrier.range(case), "attached here")
                .label(carrier.node.range(case), "its subprogram")
                .help(help),
        )
    },
};

pub const REPEATED: Rule = Rule {
    code: "attachment-repeated",
    text: "A function has at most one `!dbg`, one `!prof` and one `!kcfi_type`.",
    messages: &["function must have a single !"],
    failing: functions!("define void @f() !dbg !3 !dbg !3 {\n  ret void\n}"),
    repaired: functions!("define void @f() !dbg !3 {\n  ret void\n}"),
    explain: |case| {
        let kind = case.message.split_once('!')?.1.split(' ').next()?;
        let header = &case.function?.header;
        let mut same = header.attachments.iter().filter(|attachment| attachment.kind == kind);
        let (first, second) = (same.next()?, same.next()?);
        Some(
            Explanation::new(format!("{} has more than one `!{kind}`", global(&header.name)))
                .label(case.range_of(&second.text), "the second")
                .label(case.range_of(&first.text), "the first")
                .help(format!("remove `{}`", second.text)),
        )
    },
};

pub const SHARED: Rule = Rule {
    code: "dbg-shared-subprogram",
    text: "A subprogram describes one function. A clone of the function needs a clone of it.",
    messages: &["DISubprogram attached to more than one function"],
    failing: functions!(
        "define void @f() !dbg !3 {\n  ret void\n}",
        "define void @g() !dbg !3 {\n  ret void\n}"
    ),
    repaired: functions!(
        "define void @f() !dbg !3 {\n  ret void\n}",
        "define void @g() !dbg !4 {\n  ret void\n}",
        "!4 = distinct !DISubprogram(name: \"g\", type: !DISubroutineType(types: !{}), unit: !0)"
    ),
    explain: |case| {
        let carrier =
            carriers(case, &["dbg"]).into_iter().find(|carrier| carrier.site.is_none())?;
        let first = case.module.functions.iter().find(|other| {
            other.header.is_definition
                && Some(&other.header.name) != carrier.global.as_ref()
                && other.header.attachment("dbg") == Some(&carrier.attachment.value)
        })?;
        let (owner, name) = (carrier.owner(), carrier.node.name());
        Some(
            Explanation::new(format!(
                "{owner} and {} share the subprogram {name}",
                global(first.name())
            ))
            .label(carrier.range(case), "attached here")
            .label(first.header_range(), "and here")
            .help(format!(
                "give {owner} its own copy of {name}, and scope its locations in the copy"
            )),
        )
    },
};

pub const STRAY_LOCATION: Rule = Rule {
    code: "dbg-stray-location",
    text: "Of an instruction's attachments, only `!dbg` and `!llvm.loop` may hold locations: LLVM \
           would not update others when it inlines or strips debug info.",
    messages: &["DILocation not allowed within this metadata node"],
    failing: in_function!(
        "%y = add i32 %x, 1, !origin !4",
        "!4 = !{!5}",
        "!5 = !DILocation(line: 2, scope: !3)"
    ),
    repaired: in_function!("%y = add i32 %x, 1, !dbg !5", "!5 = !DILocation(line: 2, scope: !3)"),
    explain: |case| {
        let holder = printed(case).into_iter().next()?;
        let is_location =
            |operand| case.module.node(operand).is_some_and(|node| node.is("DILocation"));
        let index = holder.operands.iter().position(is_location)?;
        let instructions = case.function.into_iter().flat_map(|function| function.instructions());
        let attachment = instructions
            .flat_map(|(_, placed)| &placed.attachments)
            .find(|it| it.value.id() == holder.id);
        let held = describe(case, &holder.operands[index]);
        Some(
            Explanation::new(format!("{} holds {held}", holder.name()))
                .label(
                    attachment.and_then(|it| case.range_of(&it.text)),
                    "neither `!dbg` nor `!llvm.loop`",
                )
                .label(holder.operand_range(case, index), "a location")
                .help(format!("remove {held} from {}", holder.name())),
        )
    },
};

fn kind(case: &Case, carrier: &Carrier) -> Option<Explanation> {
    let (wanted, words) = match &carrier.global {
        None => ("DILocation", "!dbg metadata"),
        Some(name) if case.module.header(name).is_some() => ("DISubprogram", "subprogram"),
        Some(_) => ("DIGlobalVariableExpression", "global variable"),
    };
    (case.says(words) && !carrier.node.is(wanted)).then_some(())?;
    let help = match (carrier.node.id, carrier.node.kind(), wanted) {
        (Some(id), "DIGlobalVariable", "DIGlobalVariableExpression") => {
            format!("attach `!{wanted}(var: !{id}, expr: !DIExpression())`")
        }
        (Some(id), "DISubprogram" | "DILexicalBlock", "DILocation") => {
            format!("attach `!{wanted}(line: 0, scope: !{id})`, with the line if it is known")
        }
        _ => format!("attach a {wanted}, or remove the `!dbg`"),
    };
    Some(
        Explanation::new(format!(
            "the `!dbg` of {} is {}",
            carrier.owner(),
            describe(case, &carrier.attachment.value)
        ))
        .label(carrier.range(case), format!("must be a {wanted}"))
        .evidence(facts(&[("attached", carrier.node.summary().as_str()), ("required", wanted)]))
        .help(help),
    )
}
