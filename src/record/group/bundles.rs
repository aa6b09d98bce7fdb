//! Cuts a run of the SLP vectorizer into parts: each instruction that it makes, each value that it
//! replaces, and at last all the scalar code that goes.
//!
//! The run is one step. Its scheduler moves the instructions of several trees past each other
//! unheard, and the scalar stores stay until the end, so no point within it keeps the meaning.

use super::facts::Facts;
use super::order::{self, Need};
use crate::trace::{ChangeKind, Kind};

/// For each change, the rank of its part. `is_idle` marks the replacements that only clear the way.
pub fn parts(
    facts: &Facts,
    act: &[usize],
    is_idle: &[bool],
    needs: impl Iterator<Item = Need>,
) -> Vec<u32> {
    let life = |index: usize| facts.life(facts.all[index].entity);
    let replacement = |index: usize| life(index).last_replace.filter(|&it| !is_idle[it]);
    let is_scrap = |&index: &usize| {
        let fact = &facts.all[index];
        let is_doomed =
            life(index).erase.is_some() && replacement(index).is_none_or(|it| it < index);
        let is_scheduled = fact.edit == ChangeKind::Move && fact.kind == Kind::Instruction;
        is_doomed || is_scheduled && life(index).last == Some(index)
    };
    let all = 0..facts.all.len();
    let scrap = all.clone().find(is_scrap);
    // A part is named by one of its own changes.
    let mut first_of_act = vec![None; act.len()];
    let part = |index: usize| match scrap.filter(|_| is_scrap(&index)) {
        Some(scrap) => scrap,
        None if facts.all[index].edit == ChangeKind::Insert
            && facts.all[index].kind == Kind::Instruction =>
        {
            index
        }
        None => *first_of_act[act[replacement(index).unwrap_or(index)]].get_or_insert(index),
    };
    let part: Vec<usize> = all.clone().map(part).collect();
    let comes_last = scrap.into_iter().flat_map(|scrap| {
        all.clone().map(move |index| Need {
            later: scrap as u32,
            earlier: index as u32,
            is_firm: true,
        })
    });
    order::rank(facts, &part, needs.chain(comes_last))
}
