//! Finds the changes that together take down blocks or a function.

use super::facts::{Fact, Facts};
use super::timeline::Timeline;
use crate::trace::{ChangeKind, Id, Kind};

/// An unbroken series of such changes, which is read from its end.
#[derive(Clone, Copy)]
struct Demolition {
    /// The erasure of the block or function that it ends with.
    end: usize,
    /// A block that another takes the place of goes alone.
    only: Option<Id>,
}

/// For each change in a demolition, another change of the same one.
pub fn find(facts: &Facts, timeline: &Timeline) -> Vec<Option<usize>> {
    let all = &facts.all;
    let is_replaced = |block: &Id| {
        facts.replacement(*block).is_some_and(|by| facts.view.trace.kind(by) == Kind::Block)
    };
    let mut doom = vec![None; all.len()];
    let mut open: Option<Demolition> = None;
    for (index, fact) in all.iter().enumerate().rev() {
        let block = match fact.kind {
            Kind::Block => Some(fact.entity),
            _ => fact.before.parent.or(fact.after.parent),
        };
        let death = block.and_then(|block| timeline.death(block));
        let going_on =
            open.filter(|it| all[it.end].function == fact.function && is_teardown(facts, fact));
        let takes_function = going_on.is_some_and(|it| all[it.end].kind == Kind::Function);
        let is_erased_block = (fact.kind, fact.edit) == (Kind::Block, ChangeKind::Erase);
        if !takes_function && death.is_some() && (is_erased_block || timeline.is_plug(facts, fact))
        {
            doom[index] = death;
            continue;
        }
        let is_ours = |it: &Demolition| match fact.edit {
            ChangeKind::Erase => takes_function || block.filter(is_replaced) == it.only,
            _ => it.only.is_none() || block == it.only,
        };
        if let Some(demolition) = going_on.filter(is_ours) {
            doom[index] = Some(demolition.end);
        } else if death == Some(index) {
            let end = block.and_then(|block| facts.life(block).erase);
            open = end.map(|end| Demolition { end, only: block.filter(is_replaced) });
            doom[index] = end;
            // That erasure is left to follow the branch that last led to the block.
            end.into_iter().for_each(|end| doom[end] = None);
        } else if fact.observed || fact.edit != ChangeKind::Modify {
            let is_end =
                fact.edit == ChangeKind::Erase && matches!(fact.kind, Kind::Block | Kind::Function);
            open = is_end.then_some(Demolition { end: index, only: None });
        }
    }
    doom
}

fn is_teardown(facts: &Facts, fact: &Fact) -> bool {
    let in_doomed_block = || fact.before.parent.is_some_and(|it| facts.life(it).erase.is_some());
    match fact.edit {
        ChangeKind::Erase => matches!(fact.kind, Kind::Block | Kind::Function) || in_doomed_block(),
        ChangeKind::Replace(by) => facts.view.is_undefined(by),
        ChangeKind::Modify => facts.added(fact).is_empty() && in_doomed_block(),
        _ => false,
    }
}
