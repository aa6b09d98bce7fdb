//! Uses that can run before their definition.

use super::reach;
use crate::ir::name::demangle_embedded;
use crate::ir::{Function, Opcode, Value};
use crate::verifier::case::{Case, Site, local};
use crate::verifier::fix::Fix;
use crate::verifier::rules::edits::replace;
use crate::verifier::rules::evidence::sentence;
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::is_available;
use crate::verifier::{Explanation, Rule};

pub const DOMINANCE: Rule = rule!("dominance", dominance,
    "Every path from the entry to a use must pass through the definition first. A phi uses each \
     of its values at the end of the block that it comes from.",
    ["Instruction does not dominate all uses"],
    "define i32 @f(i1 %c, i32 %x) {\nentry:\n  br i1 %c, label %then, label %exit\n\
     then:\n  %sum = add i32 %x, 1\n  br label %exit\nexit:\n"
    ["  ret i32 %sum" => "  %merged = phi i32 [ %sum, %then ], [ %x, %entry ]\n  ret i32 %merged"]
    "\n}");

pub const SELF_REFERENCE: Rule = rule!("self-reference", self_reference,
    "A value is assigned once, so in reachable code only a phi can have its own result as an operand.",
    ["Only PHI nodes may reference their own value"],
    "define i32 @f(i32 %x) {\n  %sum = add i32 " ["%sum" => "%x"] ", 1\n  ret i32 %sum\n}");

/// A longer path loses its middle.
const MOST_STEPS: usize = 10;

fn dominance(case: &Case) -> Option<Explanation> {
    let (definition, user) = (case.site()?, case.sites().nth(1)?);
    let (function, name) = (user.function, definition.name.as_deref()?);
    if !std::ptr::eq(function, definition.function) {
        return None;
    }
    let (operand, at) = offending_use(definition, user)?;
    if let Some(explanation) = crossed_entries(case, user, operand, at) {
        return Some(explanation);
    }
    let (value, home) = (local(name), local(&definition.block().name));
    let (there, is_phi) = (local(&function.blocks()[at].name), user.opcode == Opcode::Phi);
    let used = match is_phi {
        true => format!("used at the end of {there}"),
        false => format!("used here, in {there}"),
    };
    let start = |title: String| {
        Explanation::new(title)
            .label(case.range_of(&operand.text), &used)
            .caused_by(definition.range())
    };
    let path = function.cfg().path_avoiding(at, definition.position.block);
    Some(if let Some(mut path) = path {
        let is_edge = function.cfg().successors(at).contains(&user.position.block);
        path.extend((is_phi && is_edge).then_some(user.position.block));
        let runs = match function.dominators().is_reachable(definition.position.block) {
            true => format!("defined only when {home} runs"),
            false => format!("defined in {home}, which never runs"),
        };
        start(format!("{value} is used on a path that never defines it"))
            .label(definition.range(), runs)
            .evidence(sentence(&format!("the path {} skips {home}", route(function, &path))))
            .fix(reach::repair(case, definition, user, at)?)
    } else if at == definition.position.block && !is_phi {
        start(format!("{value} is used before it is defined"))
            .label(definition.range(), "defined later in the same block")
            .fix(reach::repair(case, definition, user, at)?)
    } else {
        let mut edges = definition.successors().map(local);
        let (normal, other) = (edges.next()?, edges.next()?);
        start(format!("{value} is used where its call may not have returned"))
            .label(definition.range(), format!("defined only on the edge to {normal}"))
            .evidence(sentence(&format!(
                "the use is also reached when {home} leaves by another edge, such as that to {other}"
            )))
            .help(format!(
                "use {value} only in blocks that the edge {home} -> {normal} alone leads to, or in \
                 a `phi` for that edge"
            ))
    })
}

/// The operand, and the block in which it counts as used.
pub fn offending_use<'a>(definition: Site<'a>, user: Site<'a>) -> Option<(&'a Value, usize)> {
    let is_it = |value: &Value| value.local() == definition.name.as_deref();
    if user.opcode != Opcode::Phi {
        return Some((
            user.placed().operands.iter().find(|each| is_it(each))?,
            user.position.block,
        ));
    }
    let entries = user.placed().incoming().filter(|(value, _)| is_it(value));
    let entries = entries
        .filter_map(|(value, from)| Some((value, user.function.block_named(from.local()?)?)));
    let normal = definition.successors().next().and_then(|name| user.function.block_named(name));
    let dominates = |block, from| user.function.dominators().dominates(block, from);
    let home = definition.position.block;
    entries.min_by_key(|&(_, from)| {
        let has_returned = |normal| {
            if from == home { normal == user.position.block } else { dominates(normal, from) }
        };
        (dominates(home, from), normal.is_none_or(has_returned))
    })
}

/// Two entries of a phi, each with the value of the other's block.
fn crossed_entries(case: &Case, phi: Site, value: &Value, from: usize) -> Option<Explanation> {
    let function = phi.function;
    let (other, _) = phi.incoming().find(|(other, block)| {
        block.local().and_then(|name| function.block_named(name)).is_some_and(|block| {
            !is_available(function, other, block)
                && is_available(function, other, from)
                && is_available(function, value, block)
        })
    })?;
    let edits = [replace(case, value, other.to_string()), replace(case, other, value.to_string())];
    Some(
        Explanation::new(format!(
            "{} has two values on each other's edges",
            local(phi.name.as_ref()?)
        ))
        .label(case.range_of(&value.text), "not defined on this edge")
        .label(case.range_of(&other.text), "not defined on this edge")
        .fix(Fix::new(format!("swap `{value}` and `{other}`"), edits))
        .caused_by(phi.range()),
    )
}

fn route(function: &Function, path: &[usize]) -> String {
    let mut names: Vec<_> =
        path.iter().map(|&block| demangle_embedded(&function.blocks()[block].name)).collect();
    if names.len() > MOST_STEPS {
        names.splice(MOST_STEPS / 2..names.len() - MOST_STEPS / 2, ["…".into()]);
    }
    names.join(" -> ")
}

fn self_reference(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let name = site.name.as_deref()?;
    let operand = site.operands.iter().find(|operand| operand.local() == Some(name))?;
    Some(
        Explanation::new(format!("{} is computed from itself", local(name)))
            .label(case.range_of(&operand.text), "not defined until this instruction has run")
            .help(format!(
                "use the earlier value here; in a loop, that is a `phi` which takes {} from the \
                 back edge. In a pass, `replaceAllUsesWith` also rewrites the new value's operands",
                local(name)
            )),
    )
}
