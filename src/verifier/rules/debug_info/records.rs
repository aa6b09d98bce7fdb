//! Debug records and their operands.

use super::Rule;
use crate::ir::Metadata;
use crate::text::{Ink, Picture, ordinal};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Site, global};
use crate::verifier::rules::evidence::facts;
use crate::verifier::rules::metadata::nodes::{NodeRef, describe, printed};
use crate::verifier::rules::places::sites;

pub const OPERAND: Rule = Rule {
    code: "dbg-record-operand",
    text: "A debug record takes a value, a DILocalVariable, a DIExpression and a DILocation. \
           `#dbg_assign` adds a DIAssignID, an address and its expression before the location.",
    messages: &[
        "invalid #dbg record",
        "invalid #dbg_",
        "#dbg_label record requires",
        "invalid debug location",
    ],
    failing: in_function!(
        "  #dbg_value(i32 %x, !4, !DIExpression(), !3)",
        "!4 = !DILocalVariable(name: \"x\", scope: !3)"
    ),
    repaired: in_function!(
        "  #dbg_value(i32 %x, !4, !DIExpression(), !DILocation(scope: !3))",
        "!4 = !DILocalVariable(name: \"x\", scope: !3)"
    ),
    explain: |case| find_record(case, wrong_operand),
};

pub const ARGUMENT: Rule = Rule {
    code: "dbg-argument-conflict",
    text: "Within a function, one variable describes each argument. `arg:` counts from 1.",
    messages: &["conflicting debug info for argument"],
    failing: in_function!(
        "  #dbg_value(i32 %x, !4, !DIExpression(), !6)\n    #dbg_value(i32 %x, !5, !DIExpression(), !6)",
        "!4 = !DILocalVariable(name: \"x\", arg: 1, scope: !3)",
        "!5 = !DILocalVariable(name: \"copy\", arg: 1, scope: !3)",
        "!6 = !DILocation(scope: !3)"
    ),
    repaired: in_function!(
        "  #dbg_value(i32 %x, !4, !DIExpression(), !6)\n    #dbg_value(i32 %x, !5, !DIExpression(), !6)",
        "!4 = !DILocalVariable(name: \"x\", arg: 1, scope: !3)",
        "!5 = !DILocalVariable(name: \"copy\", scope: !3)",
        "!6 = !DILocation(scope: !3)"
    ),
    explain: argument,
};

pub const ASSIGNMENT: Rule = Rule {
    code: "dbg-assign-function",
    text: "A DIAssignID ties a store to its `#dbg_assign` records, all in one function. Copied code \
           needs new ids.",
    messages: &["not in same function as"],
    failing: in_function!(
        "  #dbg_assign(i32 %x, !4, !DIExpression(), !5, ptr poison, !DIExpression(), !DILocation(scope: !3))",
        "define void @g() {\n  %p = alloca i32, !DIAssignID !5\n  ret void\n}",
        "!4 = !DILocalVariable(name: \"x\", scope: !3)",
        "!5 = distinct !DIAssignID()"
    ),
    repaired: in_function!(
        "  #dbg_assign(i32 %x, !4, !DIExpression(), !5, ptr poison, !DIExpression(), !DILocation(scope: !3))",
        "define void @g() {\n  %p = alloca i32, !DIAssignID !6\n  ret void\n}",
        "!4 = !DILocalVariable(name: \"x\", scope: !3)",
        "!5 = distinct !DIAssignID()",
        "!6 = distinct !DIAssignID()"
    ),
    explain: assignment,
};

pub fn record_node(case: &Case, site: Site, index: usize) -> Option<NodeRef> {
    NodeRef::of(case, site.debug_record()?.arguments.get(index)?.metadata()?)
}

const VALUE: &str = "value";

/// The first answer for a record of the function. Records are located by likeness alone, so the
/// one that the case names is only the first to try, and then those of its kind.
pub fn find_record(
    case: &Case,
    check: fn(&Case, Site) -> Option<Explanation>,
) -> Option<Explanation> {
    let (function, named) = (case.function?, case.site());
    let kind = named.and_then(|site| site.placed().debug_record()).map(|record| record.kind);
    let mut records: Vec<_> = sites(function)
        .filter_map(|site| Some((site.placed().debug_record()?.kind, site)))
        .collect();
    records.sort_by_key(|&(own, _)| Some(own) != kind);
    named
        .into_iter()
        .chain(records.into_iter().map(|(_, site)| site))
        .find_map(|site| check(case, site))
}

fn wrong_operand(case: &Case, site: Site) -> Option<Explanation> {
    let record = site.debug_record()?;
    let kinds: &[&str] = match record.kind {
        "label" => &["DILabel"],
        "assign" => {
            &[VALUE, "DILocalVariable", "DIExpression", "DIAssignID", VALUE, "DIExpression"]
        }
        _ => &[VALUE, "DILocalVariable", "DIExpression"],
    };
    let held = record.arguments.iter().map(|argument| argument.metadata());
    let rows: Vec<_> =
        kinds.iter().copied().zip(held).chain([("DILocation", record.location)]).collect();
    let fits =
        |(kind, held): (&str, Option<&Metadata>)| match held.and_then(|it| NodeRef::of(case, it)) {
            Some(node) if kind == VALUE => {
                node.is("DIArgList") || node.kind.is_none() && node.operands.is_empty()
            }
            Some(node) => node.is(kind),
            None => kind == VALUE && held.is_none_or(|it| it.string().is_none()),
        };
    let words = [
        ("variable", "DILocalVariable"),
        ("expression", "DIExpression"),
        ("DILocation", "DILocation"),
        ("DIAssignID", "DIAssignID"),
        ("address", VALUE),
    ];
    let meant = words.iter().find(|(word, _)| case.says(word) && record.kind != "label");
    let fault = rows.iter().position(|&row| !fits(row) && meant.is_none_or(|it| it.1 == row.0))?;
    let what = |held: Option<&Metadata>| held.map_or("missing".to_owned(), |it| describe(case, it));
    let mut evidence = Picture::default();
    evidence.row(None).cell(Ink::Dim, "needs", 19).add(Ink::Dim, "has");
    for &row in &rows {
        let (ink, mark) = if fits(row) { (Ink::Plain, "") } else { (Ink::Bad, " ✗") };
        evidence
            .row(None)
            .cell(ink, &format!("{}{mark}", row.0), 19)
            .add(ink, what(row.1).replace('`', ""));
    }
    let (kind, held) = rows[fault];
    let operand = site.operands.get(fault).filter(|_| fault < kinds.len() || site.call().is_none());
    let place = operand.and_then(|operand| case.range_of(&operand.text)).or(site.range());
    let help = match held {
        None => format!("add a `!dbg` with a {kind} in the variable's scope"),
        Some(_) if kind == "DIExpression" => {
            "write `!DIExpression()` here for the value as it is".to_owned()
        }
        Some(_) => format!("put a {kind} in place of {}", what(held)),
    };
    Some(
        Explanation::new(format!("the {kind} of this `#dbg_{}` is {}", record.kind, what(held)))
            .label(place, format!("needs a {kind}"))
            .evidence(evidence)
            .help(help),
    )
}

fn argument(case: &Case) -> Option<Explanation> {
    let [first, second] = &printed(case)[..] else { return None };
    let number = usize::try_from(second.field("arg")?.int()?).ok()?;
    let which = ordinal(number.checked_sub(1)?);
    Some(
        Explanation::new(format!(
            "two variables claim to be the {which} argument, with `arg: {number}`"
        ))
        .label(case.site()?.range(), format!("describes {}", second.name()))
        .label(first.field_range(case, "arg"), "the first claim")
        .label(second.field_range(case, "arg"), "the second")
        .evidence(facts(&[("first", &first.summary()), ("second", &second.summary())]))
        .help(format!("give {} its own `arg:`, or none if it is a local", second.name())),
    )
}

fn assignment(case: &Case) -> Option<Explanation> {
    let (store, id) = case
        .sites()
        .find_map(|site| Some((site, site.placed().attachment("DIAssignID")?.id()?)))?;
    let others = case.module.functions.iter().filter(|other| other.name() != store.function.name());
    let mut elsewhere = others.flat_map(|function| sites(function));
    let record = elsewhere
        .find(|&site| record_node(case, site, 3).is_some_and(|node| node.id == Some(id)))?;
    let (here, there) = (global(store.function.name()), global(record.function.name()));
    Some(
        Explanation::new(format!("the assignment `!{id}` is in both {here} and {there}"))
            .label(store.range(), format!("in {here}"))
            .label(record.range(), format!("in {there}"))
            .help(format!("use a new `distinct !DIAssignID()` in {here}")),
    )
}
