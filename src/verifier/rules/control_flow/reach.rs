//! The ways to make a value reach a use that its definition does not dominate.

use crate::ir::name::{is_number, spell};
use crate::ir::{Opcode, Value};
use crate::verifier::case::{Case, Site, local};
use crate::verifier::fix::{Edit, Fix};
use crate::verifier::rules::edits::{fresh_name, insert_before, move_before, replace};
use crate::verifier::rules::places::{defining_site, last_of, phis_of, unused_result};

/// A longer phi is not spelled out.
const MOST_ENTRIES: usize = 8;

/// `at` is the block in which the value counts as used.
pub fn repair(case: &Case, definition: Site, user: Site, at: usize) -> Option<Fix> {
    let (function, name) = (definition.function, definition.name.as_deref()?);
    let (dominators, home) = (function.dominators(), definition.position.block);
    let (value, label) = (local(name), |block: usize| local(&function.blocks()[block].name));
    let naming = if is_number(name) { ", with a name in place of its number" } else { "" };
    if definition.alloca().is_some_and(|slot| slot.count.is_none_or(Value::is_constant)) {
        let help = format!("move the `alloca` of {value} to the top of the entry block{naming}");
        let top = function.blocks().first()?.instructions.first()?;
        return Some(Fix::new(help, move_before(case, definition, top)));
    }
    if !dominators.is_reachable(home) {
        let help =
            format!("branch to {} on the way here, or define {value} where it runs", label(home));
        return Some(Fix::advice(help));
    }
    if user.opcode == Opcode::Phi {
        let help =
            format!("for {}, give the phi a value that is defined on every path to it", label(at));
        return Some(Fix::advice(help));
    }
    let above = || std::iter::successors(Some(at), |&block| dominators.immediate(block));
    let merges = |phi: &Site| phi.incoming().any(|(value, _)| value.local() == Some(name));
    if let Some(phi) = above().find_map(|block| phis_of(function, block).find(merges)) {
        let merged = format!("%{}", spell(phi.name.as_ref()?));
        let help =
            format!("use `{merged}`, the phi that already merges {value} with the other paths");
        return Some(Fix::new(help, redirect(case, definition, phi.position.block, &merged)));
    }
    if at == home {
        let help = format!(
            "move the definition of {value} above this use; for the value of a loop's previous \
             iteration, use a `phi`"
        );
        return Some(Fix::advice(help));
    }
    let has_value =
        |&block: &usize| dominators.is_reachable(block) && dominators.dominates(home, block);
    let join = above().find(|&block| function.cfg().predecessors(block).iter().any(has_value));
    let common = shared_dominator(definition)?;
    let end = last_of(function, common)?;
    // An address is the same on every path, so a phi would have nothing else to choose.
    if can_run_at(definition, end) && (join.is_none() || definition.gep().is_some()) {
        let help =
            format!("move {value} to {}, which runs before all its uses{naming}", label(common));
        return Some(Fix::new(help, move_before(case, definition, &end)));
    }
    let Some(join) = join else {
        let help =
            format!("compute the value again in {}, or use one that is defined there", label(at));
        return Some(Fix::advice(help));
    };
    let mut sources = function.cfg().predecessors(join).to_vec();
    let (place, count) = (label(join), sources.len());
    if count > MOST_ENTRIES {
        return Some(Fix::advice(format!(
            "in {place}, add a `phi` for its {count} edges and use that"
        )));
    }
    sources.sort_by_key(|from| !has_value(from));
    let ty = case.module.result_type(&definition);
    let entry = |from: &usize| {
        let value = match has_value(from) {
            true => Some(format!("%{}", spell(name))),
            false => unused_result(case, function, *from, &ty),
        };
        let block = spell(&function.blocks()[*from].name);
        (value.is_some(), format!("[ {}, %{block} ]", value.as_deref().unwrap_or("<value>")))
    };
    let (known, entries): (Vec<bool>, Vec<String>) = sources.iter().map(entry).unzip();
    let phi = format!("phi {ty} {}", entries.join(", "));
    let help = format!("in {place}, add `{phi}` and use that");
    if known.contains(&false) {
        return Some(Fix::advice(help));
    }
    let merged = format!("%{}", fresh_name(function, "merged"));
    let mut edits = redirect(case, definition, join, &merged);
    let top = function.blocks()[join].instructions.first()?;
    edits.push(insert_before(top, &format!("{merged} = {phi}")));
    Some(Fix::new(help + " (inferred: nothing uses the other values)", edits))
}

/// The last block that runs before the definition and all its uses.
fn shared_dominator(definition: Site) -> Option<usize> {
    let (function, home) = (definition.function, definition.position.block);
    let (dominators, uses) =
        (function.dominators(), function.def_use().uses(definition.name.as_ref()?));
    std::iter::successors(Some(home), |&block| dominators.immediate(block))
        .find(|&block| uses.iter().all(|each| dominators.dominates(block, each.user.block)))
}

/// Whether the instruction neither traps nor reads memory, and has its operands before `end`.
fn can_run_at(site: Site, end: Site) -> bool {
    let opcode = site.opcode.keyword();
    let is_arithmetic =
        site.opcode.is_binary() && !opcode.ends_with("div") && !opcode.ends_with("rem");
    let is_pure = is_arithmetic
        || site.opcode.is_cast()
        || matches!(
            site.opcode,
            Opcode::GetElementPtr | Opcode::ICmp | Opcode::FCmp | Opcode::Select
        );
    let mut sources = site.operands.iter().filter_map(|value| defining_site(site.function, value));
    is_pure
        && sources.all(|source| {
            source.position != end.position
                && site.function.dominators().dominates(source.position.block, end.position.block)
        })
}

/// Gives `merged` to the uses below `join` that the definition does not reach.
fn redirect(case: &Case, definition: Site, join: usize, merged: &str) -> Vec<Option<Edit>> {
    let (function, home) = (definition.function, definition.position);
    let dominates = |block, other| function.dominators().dominates(block, other);
    let uses = definition.name.iter().flat_map(|name| function.def_use().uses(name));
    uses.filter(|each| {
        function[each.user].opcode != Opcode::Phi && dominates(join, each.user.block)
    })
    .filter(|each| match each.user.block == home.block {
        true => each.user < home,
        false => !dominates(home.block, each.user.block),
    })
    .map(|each| replace(case, function[each.user].operands.get(each.operand)?, merged))
    .collect()
}
