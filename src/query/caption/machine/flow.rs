//! Captions for steps that change the blocks of machine code, or its edges.

use rustc_hash::FxHashSet;

use super::spell::{few, several, statement};
use super::{Act, Changed};
use crate::text::counted;
use crate::trace::{Id, View};

pub fn caption(act: &Act) -> Option<String> {
    let Changed { inserted, erased, modified, moved } = &act.blocks;
    let (before, after) = (act.before, act.after);
    if let Some(select) = branched_select(act) {
        let (select, blocks) = (statement(before, select), names(after, inserted));
        return Some(format!("turn {select} into a branch, with {blocks}"));
    }
    let mut phrases = Vec::new();
    if let [block] = inserted[..] {
        let leads_here = |it: &Id| after.machine_blocks_in(*it).any(|target| target == block);
        let sources: Vec<Id> = modified.iter().copied().filter(leads_here).collect();
        let targets: Vec<Id> = after.machine_blocks_in(block).collect();
        phrases.push(match sources.is_empty() || targets.is_empty() {
            true => format!("add {}", after.name(block)),
            false => {
                let (from, to) = (names(after, &sources), names(after, &targets));
                format!("add {} on the way from {from} to {to}", after.name(block))
            }
        });
    } else if !inserted.is_empty() {
        phrases.push(format!("add {}", names(after, inserted)));
    }
    if !erased.is_empty() {
        let homes = act
            .lines
            .moved
            .iter()
            .filter(|&&it| before.parent(it).is_some_and(|it| after.parent(it).is_none()));
        let homes: FxHashSet<Id> = homes.filter_map(|&line| after.parent(line)).collect();
        phrases.push(match Vec::from_iter(homes)[..] {
            [home] => format!("merge {} into {}", names(before, erased), after.name(home)),
            _ => format!("remove {}", names(before, erased)),
        });
    }
    if let [first, rest @ ..] = &moved[..] {
        let siblings =
            after.parent(*first).into_iter().flat_map(|function| after.children(function));
        phrases.push(
            match siblings.take_while(|it| it != first).last().filter(|_| rest.is_empty()) {
                Some(previous) => {
                    format!("place {} after {}", after.name(*first), after.name(previous))
                }
                None => format!("move {}", names(after, moved)),
            },
        );
    }
    if phrases.is_empty() {
        let block = *modified.first()?;
        let only_in = |own: View, other: View| {
            let others: FxHashSet<Id> = other.machine_blocks_in(block).collect();
            names(
                own,
                &own.machine_blocks_in(block).filter(|it| !others.contains(it)).collect::<Vec<_>>(),
            )
        };
        let (name, gone, come) =
            (after.name(block), only_in(before, after), only_in(after, before));
        phrases.push(match (gone.is_empty(), come.is_empty()) {
            (true, _) => format!("{name} now leads to {come} too"),
            (_, true) => format!("{name} no longer leads to {gone}"),
            _ => format!("{name} now leads to {come}, not to {gone}"),
        });
    }
    phrases.extend(other_lines(act));
    Some(phrases.join("; "))
}

/// A line whose result a phi takes over, as new blocks come.
fn branched_select(act: &Act) -> Option<Id> {
    let new = act.lines.inserted.iter().map(|&id| act.new_line(id));
    let merged: FxHashSet<&str> =
        new.filter(|it| it.is_phi()).filter_map(|it| it.defs().next()).collect();
    let is_select = |&id: &Id| {
        let line = act.old(id);
        !line.is_phi() && line.defs().any(|it| merged.contains(it))
    };
    act.lines.erased.iter().copied().find(is_select).filter(|_| !act.blocks.inserted.is_empty())
}

/// What comes and goes besides branches and phis, which follow from the edges.
fn other_lines(act: &Act) -> Option<String> {
    let plain = |view: View, ids: &[Id]| -> Vec<Id> {
        ids.iter().copied().filter(|&id| view.machine_blocks_in(id).next().is_none()).collect()
    };
    let (gone, come) =
        (plain(act.before, &act.lines.erased), plain(act.after, &act.lines.inserted));
    match (gone.len(), come.len()) {
        (0, 0) => None,
        (_, 0) => Some(format!("erase {}", several(act.before, &gone))),
        (0, _) => Some(format!("insert {}", several(act.after, &come))),
        (gone, come) => Some(format!("erase {} and insert {come}", counted(gone, "instruction"))),
    }
}

fn names(view: View, blocks: &[Id]) -> String {
    few(blocks.iter().map(|&block| view.name(block).to_owned()).collect())
}
