//! A phi against the edges into its block, and its place there.

use std::collections::BTreeMap;

use crate::ir::Value;
use crate::ir::name::spell;
use crate::verifier::case::{Case, local};
use crate::verifier::rules::evidence::marked_table;
use crate::verifier::rules::macros::rule;
use crate::verifier::rules::places::{first_after_phis, last_of};
use crate::verifier::{Explanation, Rule};

pub const PREDECESSORS: Rule = rule!("phi-predecessors", predecessors,
    "A phi has one entry for each edge into its block, and no other. Several edges from one block \
     need as many entries, all with the same value.",
    ["PHINode should have one entry for each predecessor", "PHI node entries do not match",
     "PHI node has multiple entries for the same basic block"],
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

/// A verdict for the table, a title and a fix.
fn fault(link: &Link, from: &str, phi: &str, here: &str) -> Option<[String; 3]> {
    let (edges, entries, spelled, from) =
        (link.edges, link.entries.len(), spell(from), local(from));
    let first = link.entries.first().map_or("<value>", |(value, _)| &value.text);
    let counts = format!("{phi} must name {from} once for each edge: {edges}, not {entries}");
    let (verdict, title, help) = if edges > entries {
        let title = if entries == 0 {
            format!("{phi} has no value for the edge from {from}")
        } else {
            counts
        };
        ("missing", title, format!("add `[ {first}, %{spelled} ]`"))
    } else if edges == 0 {
        let title = format!("{phi} has an entry for {from}, which does not branch to {here}");
        ("not a predecessor", title, format!("remove the entry for {from}"))
    } else if edges < entries {
        ("too many", counts, format!("keep only {edges} of the entries for {from}"))
    } else if link.entries.iter().any(|(value, _)| value.text != first) {
        let help =
            format!("give the entries for {from} one value, or give each edge its own block");
        ("values differ", format!("{phi} has different values for {from}"), help)
    } else {
        return None;
    };
    Some([verdict.to_owned(), title, help])
}

fn predecessors(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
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
        let verdict = fault.as_ref().map(|[verdict, ..]| verdict.clone()).unwrap_or_default();
        let block = local(name(from)).replace('`', "");
        rows.push((fault.is_some(), [block, link.edges.to_string(), values, verdict]));
        faults.extend(fault.map(|fault| (from, link, fault)));
    }
    let (_, link, [verdict, title, _]) = faults.first()?;
    let entry = link.entries.last().filter(|_| link.entries.len() >= link.edges);
    let mut explanation = match entry {
        Some((_, block)) => Explanation::new(title).label(case.range_of(&block.text), verdict),
        None => Explanation::new(title).label(site.range(), ""),
    };
    let shown = || faults.iter().take(4);
    for (from, ..) in shown().filter(|(_, link, _)| link.edges > link.entries.len()) {
        let branch = last_of(function, *from)?.range();
        explanation =
            explanation.label(branch, format!("{} branches to {here}", local(name(*from))));
    }
    let help = match &faults[..] {
        [(old, stale, _), (new, lacking, _)] | [(new, lacking, _), (old, stale, _)]
            if stale.edges == 0
                && lacking.entries.is_empty()
                && lacking.edges == stale.entries.len() =>
        {
            format!(
                "if the edge has moved, name {} in place of {}",
                local(name(*new)),
                local(name(*old))
            )
        }
        _ => shown().map(|(.., [.., help])| help.as_str()).collect::<Vec<_>>().join("; "),
    };
    Some(explanation.evidence(marked_table(["from", "edges", "values", ""], rows)).help(help))
}

fn position(case: &Case) -> Option<Explanation> {
    let site = case.site()?;
    let first = first_after_phis(site.function, site.position.block)?;
    let (phi, opcode) = (local(site.name.as_ref()?), first.opcode.keyword());
    Some(
        Explanation::new(format!("the phi {phi} is not at the top of {}", local(&site.block().name)))
            .label(site.range(), "")
            .label(first.range(), "the block's phis end before this")
            .help(format!("move {phi} above the `{opcode}`; in a pass, insert at `getFirstInsertionPt()` to stay below the phis")),
    )
}
