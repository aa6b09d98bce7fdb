//! Joins an edit in place, which no hook hears, to the act that it is half of.

use super::{Fact, Facts};
use crate::ir::Opcode;
use crate::trace::ChangeKind;

const INVERSES: &[[&str; 2]] =
    &[["eq", "ne"], ["ult", "uge"], ["ugt", "ule"], ["slt", "sge"], ["sgt", "sle"]];

pub fn join(facts: &Facts, join: &mut impl FnMut(usize, usize)) {
    let is_edit = |(_, fact): &(usize, &Fact)| fact.edit == ChangeKind::Modify && !fact.observed;
    for (index, fact) in facts.all.iter().enumerate().filter(is_edit) {
        let act = match fact.opcode {
            Opcode::Call => emptied_copy(facts, fact),
            Opcode::Br => threaded_edge(facts, fact),
            Opcode::ICmp => inverted_test(facts, fact),
            _ => None,
        };
        act.into_iter().for_each(|act| join(index, act));
    }
}

/// InstCombine turns a small copy into a store, gives it the length 0, and erases it later.
fn emptied_copy(facts: &Facts, fact: &Fact) -> Option<usize> {
    let view = facts.view;
    let is_copy = view.name(view.callee(fact.entity)?).starts_with("llvm.mem");
    // The length follows the callee and two other arguments.
    let [old, new] = [fact.before, fact.after].map(|state| facts.inputs(state).nth(3));
    facts
        .life(fact.entity)
        .erase
        .filter(|_| is_copy && old != new && new.is_some_and(|it| view.template(it) == "0"))
}

/// SimplifyCFG gives an edge a block of its own, takes it out of the phis, and only then redirects it.
fn threaded_edge(facts: &Facts, fact: &Fact) -> Option<usize> {
    let (life, block) = (facts.life(fact.entity), fact.after.parent?);
    let is_first = life.insert.is_some() && life.insert == fact.previous;
    facts.life(block).insert.filter(|_| is_first && facts.view.name(block).contains(".critedge"))
}

/// SimplifyCFG inverts a branch's test in place, to join it with the test of the next block.
fn inverted_test(facts: &Facts, fact: &Fact) -> Option<usize> {
    let [old, new] = [fact.before, fact.after].map(|state| {
        let mut words = facts.view.trace.text(state.template).split(' ').skip(1);
        words.find(|word| *word != "samesign").unwrap_or_default()
    });
    let is_inverted = INVERSES.contains(&[old, new]) || INVERSES.contains(&[new, old]);
    let is_joined = |&drop: &usize| {
        let branch = &facts.all[drop];
        let is_new_user = |&test| {
            facts
                .life(test)
                .insert
                .is_some_and(|it| facts.all[it].after.operands.contains(&fact.entity))
        };
        branch.opcode == Opcode::Br && facts.added(branch).iter().any(is_new_user)
    };
    facts
        .life(fact.entity)
        .last_drop
        .filter(|_| is_inverted && fact.before.operands == fact.after.operands)
        .filter(is_joined)
}
