//! A phi against the edges into its block, and its place there.

use std::collections::BTreeMap;

use super::dominance::offending_use;
use super::misdirected;
use crate::ir::name::spell;
use crate::ir::{Opcode, Value};
use crate::verifier::case::{Case, Site, local};
use crate::verifier::fix::{Edit, Fix};
use crate::verifier::rules::edits::{
    entries_range, insert, insert_before, lift, remove_entries, replace,
};
use crate::verifier::rules::evidence::marked_table;
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::{
    first_after_phis, is_available, last_of, phis_of, unused_result,
};
use crate::verifier::{Explanation, Rule};

pub const PREDECESSORS: Rule = rule!("phi-predecessors", |case| misdirected::explain(case).or_else(|| predecessors(case)),
    "A phi has one entry for each edge into its block, and no other. Several edges from one block \
     need as many entries, all with the same value.",
    ["PHINode should have one entry for each predecessor", "PHI node entries do not match",
     "PHI node has multiple entries for the same basic block", "Instruction does not dominate"],
    "define i32 @f(i1 %c) {\nentry:\n  br i1 %c, label %then, label %exit\nthen:\n  br label %exit\n\
     exit:\n  %r = phi i32 [ 1, %then ]" ["" => ", [ 0, %entry ]"] "\n  ret i32 %r\n}");

pub const POSITION: Rule = rule!("phi-position", position,
    "Phis take their values on the edge into a block, so they come before all its other instructions.",
    ["PHI nodes not grouped at top"],
    "define i32 @f(i32 %x) {\nentry:\n  br label %exit\nexit:\n"
    ["  %y = add i32 %x, 1\n  %r = phi i32 [ %x, %entry ]"
        => "  %r = phi i32 [ %x, %entry ]\n  %y = add i32 %x, 1"]
    "\n  ret i32 %r\n}");

/// What links one other block to the phi.
#[derive(Default)]
struct Link<'a> {
    edges: usize,
    entries: Vec<(&'a Value, &'a Value)>,
}

/// A verdict for the table, and a title.
fn fault(link: &Link, from: &str, phi: &str, here: &str) -> Option<(&'static str, String)> {
    let (edges, entries, from) = (link.edges, link.entries.len(), local(from));
    let counts = format!("{phi} must name {from} once for each edge: {edges}, not {entries}");
    Some(match link.entries.first() {
        None => ("missing", format!("{phi} has no value for the edge from {from}")),
        _ if edges > entries => ("missing", counts),
        _ if edges == 0 => (
            "not a predecessor",
            format!("{phi} has an entry for {from}, which does not branch to {here}"),
        ),
        _ if edges < entries => ("too many", counts),
        Some((first, _)) if link.entries.iter().any(|(value, _)| value.text != first.text) => {
            ("values differ", format!("{phi} has different values for {from}"))
        }
        _ => return None,
    })
}

/// The phi whose entries are at fault. A value that does not reach an edge is such a fault only
/// where that edge does not exist.
pub fn named_phi<'a>(case: &Case<'a>) -> Option<Site<'a>> {
    if !case.says("dominate") {
        return case.site();
    }
    let phi = case.sites().nth(1).filter(|user| user.opcode == Opcode::Phi)?;
    let (_, from) = offending_use(case.site()?, phi)?;
    (!phi.function.cfg().predecessors(phi.position.block).contains(&from)).then_some(phi)
}

fn predecessors(case: &Case) -> Option<Explanation> {
    let site = named_phi(case)?;
    let (function, phi, here) =
        (site.function, local(site.name.as_ref()?), local(&site.block().name));
    let mut links = BTreeMap::<usize, Link>::new();
    for &from in function.cfg().predecessors(site.position.block) {
        links.entry(from).or_default().edges += 1;
    }
    for entry in site.placed().incoming() {
        links.entry(function.block_named(entry.1.local()?)?).or_default().entries.push(entry);
    }
    let name = |block: usize| &function.blocks()[block].name;
    let (mut rows, mut faults) = (Vec::new(), Vec::new());
    for (&from, link) in &links {
        let fault = fault(link, name(from), &phi, &here);
        let values: Vec<&str> = link.entries.iter().map(|(value, _)| value.text.as_str()).collect();
        let values = if values.is_empty() { "-".to_owned() } else { values.join(", ") };
        let verdict = fault.as_ref().map_or("", |(verdict, _)| verdict).to_owned();
        let block = local(name(from)).replace('`', "");
        rows.push((fault.is_some(), [block, link.edges.to_string(), values, verdict]));
        faults.extend(fault.map(|fault| (from, link, fault)));
    }
    let (_, link, (verdict, title)) =
        faults.iter().find(|(_, link, _)| link.edges == 0).or(faults.first())?;
    let entry = link.entries.last().filter(|_| link.entries.len() >= link.edges);
    let mut explanation = match entry {
        Some((_, block)) => Explanation::new(title).label(case.range_of(&block.text), *verdict),
        None => Explanation::new(title).label(site.range(), ""),
    };
    let shown = || faults.iter().take(4);
    for (from, ..) in shown().filter(|(_, link, _)| link.edges > link.entries.len()) {
        let branch = last_of(function, *from)?.range();
        explanation =
            explanation.label(branch, format!("{} branches to {here}", local(name(*from))));
    }
    let faulty: Vec<_> = faults.iter().map(|&(from, link, _)| (from, link)).collect();
    Some(
        explanation
            .evidence(marked_table(["from", "edges", "values", ""], rows))
            .fix(repair(case, site, &faulty))
            .caused_by(site.block().start_range()),
    )
}

/// More steps than this are not spelled out.
const MOST_STEPS: usize = 4;

fn repair(case: &Case, phi: Site, faulty: &[(usize, &Link)]) -> Fix {
    let function = phi.function;
    let name = |block: usize| &function.blocks()[block].name;
    let mut lacking: Vec<_> = faulty.iter().filter(|(_, link)| link.edges > 0).collect();
    let stale: Vec<_> = faulty.iter().filter(|(_, link)| link.edges == 0).collect();
    let (mut steps, mut edits) = (Vec::new(), Vec::<Option<Edit>>::new());
    for &&(old, link) in stale.iter().take(MOST_STEPS) {
        // LLVM stops at a block's first faulty phi, but the others have the same edges.
        let has_entry =
            |phi: &Site, block: &str| phi.incoming().any(|(_, from)| from.local() == Some(block));
        let alike: Vec<_> =
            phis_of(function, phi.position.block).filter(|phi| has_entry(phi, name(old))).collect();
        let each = if alike.len() > 1 { " in each phi of the block" } else { "" };
        // An arm that grew more blocks ends in one that its first block dominates.
        let is_heir = |&&(new, other): &&(usize, &Link)| {
            let is_only_pair = faulty.len() == 2;
            other.entries.is_empty()
                && other.edges == link.entries.len()
                && (is_only_pair || function.dominators().dominates(old, new))
                && link.entries.iter().all(|(value, _)| is_available(function, value, new))
        };
        let Some(at) = lacking.iter().position(is_heir) else {
            let leaves = function.cfg().successors(old).is_empty();
            let other = if leaves { "" } else { ", unless that block should branch here" };
            steps.push(format!("remove the entry for {}{each}{other}", local(name(old))));
            edits.extend(alike.iter().map(|phi| remove_entries(case, phi, name(old))));
            continue;
        };
        let new = name(lacking.remove(at).0);
        steps.push(format!("name {} in place of {}{each}", local(new), local(name(old))));
        let label = format!("%{}", spell(new));
        let entries =
            alike.iter().filter(|phi| !has_entry(phi, new)).flat_map(|phi| phi.placed().incoming());
        let entries = entries.filter(|(_, from)| from.local() == Some(name(old)));
        edits.extend(entries.map(|(_, from)| replace(case, from, &label)));
    }
    for &&(from, link) in lacking.iter().take(MOST_STEPS) {
        let (block, edges) = (local(name(from)), link.edges);
        let Some(missing) = edges.checked_sub(link.entries.len()).filter(|&count| count > 0) else {
            steps.push(match edges == link.entries.len() {
                true => format!(
                    "give the entries for {block} one value, or give each edge its own block"
                ),
                false => format!("keep only {edges} of the entries for {block}"),
            });
            edits.push(None);
            continue;
        };
        let known = link.entries.first().map(|(value, _)| value.to_string());
        let guess = unused_result(case, function, from, &phi.ty).filter(|_| known.is_none());
        let note = if guess.is_some() { " (inferred: nothing uses that value)" } else { "" };
        let value = known.or(guess);
        let entry =
            format!("[ {}, %{} ]", value.as_deref().unwrap_or("<value>"), spell(name(from)));
        steps.push(format!("add `{entry}`{note}"));
        let end = value.and(entries_range(case, &phi));
        edits.push(end.and_then(|all| insert(all.end, format!(", {entry}").repeat(missing))));
    }
    if stale.len().max(lacking.len()) > MOST_STEPS {
        steps.push("and so on for the other marked rows".to_owned());
        edits.push(None);
    }
    Fix::new(steps.join("; "), edits)
}

fn position(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let first = first_after_phis(site.function, site.position.block)?;
    let (phi, opcode) = (local(site.name.as_ref()?), first.opcode.keyword());
    let all = phis_of(site.function, site.position.block);
    let late: Vec<_> = all.filter(|phi| phi.position > first.position).collect();
    let others = if late.len() > 1 { " and the phis after it" } else { "" };
    let help =
        format!("move {phi}{others} above the `{opcode}`; a builder must add a block's phis first");
    let edits = late.into_iter().flat_map(|phi| {
        let (edits, line) = lift(case, phi);
        edits.into_iter().chain([insert_before(&first, &line)])
    });
    Some(
        Explanation::new(format!(
            "the phi {phi} is not at the top of {}",
            local(&site.block().name)
        ))
        .label(site.range(), "")
        .label(first.range(), "the block's phis end before this")
        .fix(Fix::new(help, edits))
        .caused_by(first.range()),
    )
}
