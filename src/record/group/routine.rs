//! Recognizes routine work by what it does, whichever pass or function does it.

use super::facts::{Fact, Facts};
use super::noise::Noise;
use crate::ir::Opcode;
use crate::trace::{ChangeKind, Id, Kind};

/// `changes` are those of one rewrite that are not noise on their own.
pub fn noise<'a>(
    facts: &Facts,
    changes: impl Iterator<Item = &'a Fact<'a>> + Clone,
) -> Option<Noise> {
    if is_only(facts, changes.clone(), is_lcssa_phi, uses_a_new_phi) {
        Some(Noise::LcssaPhis)
    } else {
        is_only(facts, changes, widens_an_index, feeds_an_index).then_some(Noise::WiderIndices)
    }
}

type Test = fn(&Facts, &Fact) -> bool;

/// Whether some changes are the act, and all others serve it.
fn is_only<'a>(
    facts: &Facts,
    mut changes: impl Iterator<Item = &'a Fact<'a>> + Clone,
    is_act: Test,
    serves: Test,
) -> bool {
    changes.clone().all(|fact| is_act(facts, fact) || serves(facts, fact))
        && changes.any(|fact| is_act(facts, fact))
}

fn is_lcssa_phi(facts: &Facts, fact: &Fact) -> bool {
    (fact.opcode, fact.edit) == (Opcode::Phi, ChangeKind::Insert)
        && is_new_lcssa_phi(facts, fact.entity)
}

fn is_new_lcssa_phi(facts: &Facts, id: Id) -> bool {
    let life = facts.life(id);
    let has_one_value = |last: usize| {
        let mut values = facts.inputs(facts.all[last].after).step_by(2);
        values.next().is_some_and(|first| values.all(|value| value == first))
    };
    life.insert.is_some()
        && facts.view.opcode(id) == Opcode::Phi
        && facts.view.name(id).contains(".lcssa")
        && life.last.is_some_and(has_one_value)
}

fn uses_a_new_phi(facts: &Facts, fact: &Fact) -> bool {
    let added = facts.added(fact);
    fact.edit == ChangeKind::Modify
        && (is_new_lcssa_phi(facts, fact.entity)
            || !added.is_empty() && added.iter().all(|&id| is_new_lcssa_phi(facts, id)))
}

/// Whether an edit gives indices another type and the same values.
fn widens_an_index(facts: &Facts, fact: &Fact) -> bool {
    use Opcode::*;
    if fact.edit != ChangeKind::Modify
        || !matches!(fact.opcode, GetElementPtr | ExtractElement | InsertElement)
    {
        return false;
    }
    let (view, before, after) = (facts.view, fact.before, fact.after);
    let is_same = |(&old, &new): (&Id, &Id)| {
        old == new
            || view.trace.kind(old) == Kind::Constant && view.template(old) == view.template(new)
            || is_new_extension(facts, new) && view.content(new).operands.first() == Some(&old)
    };
    let is_width = |word: &str| word.strip_prefix('i').is_some_and(|it| it.parse::<u32>().is_ok());
    // The types of the indices follow the first operand.
    let [old, new] = [before, after].map(|state| {
        let template = view.trace.text(state.template);
        let (head, rest) = template.split_once(crate::trace::HOLE).unwrap_or((template, ""));
        (head, rest.split(' ').filter(move |word| !is_width(word)))
    });
    before.template != after.template
        && old.0 == new.0
        && old.1.eq(new.1)
        && before.operands.len() == after.operands.len()
        && before.operands.iter().zip(after.operands).all(is_same)
}

fn feeds_an_index(facts: &Facts, fact: &Fact) -> bool {
    fact.edit == ChangeKind::Insert && is_new_extension(facts, fact.entity)
}

fn is_new_extension(facts: &Facts, id: Id) -> bool {
    facts.life(id).insert.is_some() && facts.view.opcode(id) == Opcode::SExt
}
