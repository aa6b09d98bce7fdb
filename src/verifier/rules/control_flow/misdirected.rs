//! A branch to the wrong block, which LLVM reports as faults of the phis at both ends.

use super::phis::named_phi;
use crate::ir::name::spell;
use crate::ir::{Function, Opcode, Value};
use crate::verifier::Explanation;
use crate::verifier::case::{Case, Site, local};
use crate::verifier::fix::Fix;
use crate::verifier::rules::edits::replace;
use crate::verifier::rules::places::{last_of, phis_of, sites};

struct Misdirected<'a> {
    label: &'a Value,
    /// A phi that expects the edge.
    waiting: Site<'a>,
    /// A phi that gets the edge, and has no value for it.
    surprised: Option<Site<'a>>,
    from: usize,
}

/// `None` unless the finding follows from such a branch.
pub fn explain(case: &Case) -> Option<Explanation> {
    let function = case.site()?.function;
    let is_dead = |site: Site| !function.dominators().is_reachable(site.position.block);
    let is_behind = |found: &Misdirected| match named_phi(case) {
        Some(phi) => {
            let mut ends = [Some(found.waiting), found.surprised].into_iter().flatten();
            ends.any(|end| end.position.block == phi.position.block)
        }
        None => case.site().is_some_and(is_dead) && is_dead(found.waiting),
    };
    let Misdirected { label, waiting, surprised, from } = all(function).find(is_behind)?;
    let (from, meant) = (local(&function.blocks()[from].name), &waiting.block().name);
    let reason = if surprised.is_some() { "" } else { ", and this block never runs" };
    let help = format!("branch to {} (inferred from the phis)", local(meant));
    Some(
        Explanation::new(format!("{from} branches to `{label}`, but {} expects it", local(meant)))
            .label(case.range_of(&label.text), "")
            .label(waiting.range(), format!("has a value for {from}{reason}"))
            .label(surprised.and_then(|phi| phi.range()), format!("has none for {from}"))
            .fix(Fix::new(help, [replace(case, label, format!("%{}", spell(meant)))])),
    )
}

fn all(function: &Function) -> impl Iterator<Item = Misdirected<'_>> {
    let block_of = |label: &Value| function.block_named(label.local()?);
    let names =
        move |phi: &Site, block| phi.incoming().any(|(_, from)| block_of(from) == Some(block));
    let phis = sites(function).filter(|site| site.opcode == Opcode::Phi);
    let entries = phis.flat_map(move |phi| {
        phi.placed().incoming().filter_map(move |(_, from)| Some((phi, block_of(from)?)))
    });
    entries.filter_map(move |(waiting, from)| {
        let here = waiting.position.block;
        let sources = function.cfg().predecessors(here);
        // An edge that has no entry points to a stale label instead.
        if sources.contains(&from) || !sources.iter().all(|&source| names(&waiting, source)) {
            return None;
        }
        let branch = last_of(function, from).filter(|last| last.opcode == Opcode::Br)?;
        let labels = branch.placed().operands.iter();
        labels.filter_map(|label| Some((label, block_of(label)?))).find_map(|(label, to)| {
            let surprised = phis_of(function, to).find(|phi| !names(phi, from));
            let is_cut_off = branch.operands.len() == 1
                && function.dominators().is_reachable(from)
                && !function.dominators().is_reachable(here);
            (surprised.is_some() || is_cut_off).then_some(Misdirected {
                label,
                waiting,
                surprised,
                from,
            })
        })
    })
}
