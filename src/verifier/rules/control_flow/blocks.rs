//! Where blocks may lead.

use rustc_hash::FxHashMap;

use crate::ir::name::{is_number, spell};
use crate::ir::{Function, Opcode};
use crate::verifier::case::{Case, global, local};
use crate::verifier::fix::Fix;
use crate::verifier::rules::edits::{fresh_name, insert, lift};
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::{last_of, phis_of, sites};
use crate::verifier::{Explanation, Rule};

pub const ENTRY: Rule = rule!("entry-predecessor", entry,
    "A function's first block runs once, when the function is called, so nothing may branch to it.",
    ["Entry block to function must not have predecessors"],
    "define void @f() {\n" ["" => "entry:\n  br label %loop\n"] "loop:\n  br label %loop\n}");

pub const SWITCH: Rule = rule!("switch-case", switch,
    "The cases of a `switch` are distinct integer constants, of the type of the value that it tests.",
    ["Switch constants must all be same type", "Duplicate integer as switch case",
     "duplicate case value in switch", "case value is not a constant integer"],
    "define void @f(i32 %x) {\n  switch i32 %x, label %exit [ " ["i64" => "i32"]
    " 1, label %exit ]\nexit:\n  ret void\n}");

fn entry(case: &Case) -> Option<Explanation> {
    let function = case.function?;
    let first = function.blocks().first()?;
    let title = format!("the entry block of {} is the target of a branch", global(function.name()));
    let mut explanation = Explanation::new(title).label(first.start_range(), "the entry");
    for &from in function.cfg().predecessors(0).iter().take(4) {
        explanation = explanation.label(last_of(function, from)?.range(), "branches to it");
    }
    Some(explanation.fix(new_entry(case, function)?))
}

/// An `alloca` that stayed behind would take more stack on each turn of the loop.
fn new_entry(case: &Case, function: &Function) -> Option<Fix> {
    let first = function.blocks().first()?;
    let branch = format!("br label %{}", spell(&first.name));
    let slots: Vec<_> = sites(function)
        .filter(|site| site.position.block == 0 && site.opcode == Opcode::Alloca)
        .filter(|site| site.operands.iter().all(|count| count.is_constant()))
        .collect();
    let held = if slots.is_empty() { "only" } else { "the `alloca`s and then" };
    let help = format!("put a new block first, holding {held} `{branch}`");
    if phis_of(function, 0).next().is_some() {
        let block = local(&first.name);
        return Some(Fix::advice(format!("{help}, and give the phis of {block} a value for it")));
    }
    let (mut edits, mut block) = (Vec::new(), fresh_name(function, "start") + ":\n");
    for slot in slots {
        let (lifted, line) = lift(case, slot);
        edits.extend(lifted);
        block += &format!("  {line}\n");
    }
    let start = first.span.filter(|_| !is_number(&first.name));
    edits.push(start.and_then(|span| insert(span.start, format!("{block}  {branch}\n"))));
    Some(Fix::new(help, edits))
}

fn switch(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let tested = site.operands.first()?;
    let mut seen = FxHashMap::default();
    site.operands.iter().skip(2).step_by(2).find_map(|value| {
        let at = |title: String, text: &str| {
            Explanation::new(title).label(case.range_of(&value.text), text)
        };
        if value.ty != tested.ty {
            return case.says("same type").then(|| {
                at(
                    format!("a `switch` on `{}` has a case of type `{}`", tested.ty, value.ty),
                    "this case",
                )
                .label(case.range_of(&tested.text), format!("of type `{}`", tested.ty))
                .help(format!("write the case as `{} {value}`", tested.ty))
            });
        }
        let Some(number) = value.int() else {
            return case.says("not a constant").then(|| {
                at(format!("the case `{value}` is not a constant integer"), "").help(format!(
                    "test it with `icmp eq {} {tested}, {value}` and a `br`",
                    tested.ty
                ))
            });
        };
        let earlier = seen.insert(number, value)?;
        Some(
            at(format!("the `switch` has two cases for `{value}`"), "again here")
                .label(case.range_of(&earlier.text), "first here")
                .help("remove one of the two"),
        )
    })
}
