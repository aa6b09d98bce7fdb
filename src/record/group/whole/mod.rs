//! Joins rewrites that keep the program's meaning only together.
//!
//! A replacement keeps the meaning alone. An edit in place or a move may be half of something.

mod allocations;
mod expressions;
mod late_edits;

use rustc_hash::FxHashMap;

use super::facts::{Fact, Facts};
use super::sets::Sets;
use crate::ir::Opcode;
use crate::passes::Grain;
use crate::trace::{ChangeKind, Id, Kind};

/// Whether the run is shown as one rewrite, since no point within it is known to keep the meaning.
pub fn is_indivisible(facts: &Facts, grain: Grain) -> bool {
    match grain {
        Grain::Unknown => !facts.all.iter().all(|fact| is_substitution(facts, fact)),
        Grain::Bundles => true,
        Grain::Copies => facts.all.iter().any(|fact| redirects_memory(facts, fact)),
        Grain::Variables => facts.all.iter().any(|fact| moves_a_variable(facts, fact)),
        Grain::Rewrites | Grain::Visits | Grain::Expressions => false,
    }
}

/// `rewrite` holds, for each change, one change that stands for its rewrite.
pub fn join(facts: &Facts, grain: Grain, rewrite: &[usize]) -> Vec<usize> {
    let mut sets = Sets::new(rewrite.len());
    let mut join = |one: usize, other: usize| sets.join(rewrite[one], rewrite[other]);
    match grain {
        Grain::Expressions => expressions::join(facts, &mut join),
        Grain::Visits => allocations::join(facts, &mut join),
        _ => {}
    }
    late_edits::join(facts, &mut join);
    join_unordered_exits(facts, &mut join);
    join_unordered_moves(facts, &mut join);
    join_lost_edges(facts, &mut join);
    join_unreachable_tails(facts, &mut join);
    join_headers(facts, &mut join);
    rewrite.iter().map(|&member| sets.root(member)).collect()
}

/// Whether a change only helps to put one value in the place of an equal one.
fn is_substitution(facts: &Facts, fact: &Fact) -> bool {
    let is_replaced = || facts.replacement(fact.entity).is_some();
    let has_effect = fact.opcode.is_terminator()
        || matches!(
            fact.opcode,
            Opcode::Store | Opcode::Call | Opcode::Fence | Opcode::AtomicRmw | Opcode::CmpXchg
        );
    match (fact.kind, fact.edit) {
        (Kind::DebugRecord | Kind::Metadata | Kind::NamedMetadata, _) => true,
        (_, ChangeKind::Rename) => true,
        (Kind::Function, _) => !facts.has_body(fact.entity),
        (Kind::Instruction, ChangeKind::Replace(_)) => fact.opcode != Opcode::Alloca,
        (Kind::Instruction, ChangeKind::Insert) => {
            !has_effect || facts.life(fact.entity).first_use.is_some()
        }
        (Kind::Instruction, ChangeKind::Erase) => !has_effect || is_replaced(),
        (Kind::Instruction, ChangeKind::Modify) => {
            facts.only_marks(fact) || follows_a_replacement(facts, fact)
        }
        _ => false,
    }
}

/// Whether an edit only puts replacements in the places of the values that they replace.
fn follows_a_replacement(facts: &Facts, fact: &Fact) -> bool {
    let (before, after) = (fact.before, fact.after);
    let follows =
        |(&old, &new): (&Id, &Id)| old == new || facts.replacements(old).any(|by| by == new);
    before.template == after.template
        && before.operands.len() == after.operands.len()
        && before.operands.iter().zip(after.operands).all(follows)
}

fn is_rewiring(facts: &Facts, fact: &Fact) -> bool {
    let has_other_operands = || {
        let [before, after] = [fact.before, fact.after].map(|state| facts.inputs(state));
        !before.clone().eq(after.clone()) && !before.eq(after.rev())
    };
    (fact.kind, fact.edit) == (Kind::Instruction, ChangeKind::Modify)
        && has_other_operands()
        && !follows_a_replacement(facts, fact)
}

/// A copy is made needless by pointing other code at its source or its target.
fn redirects_memory(facts: &Facts, fact: &Fact) -> bool {
    let merges = fact.opcode == Opcode::Alloca && matches!(fact.edit, ChangeKind::Replace(_));
    merges || fact.edit == ChangeKind::Move || is_rewiring(facts, fact)
}

/// A variable is split, shrunk, or given the value that a constructor would have stored.
fn moves_a_variable(facts: &Facts, fact: &Fact) -> bool {
    let life = facts.life(fact.entity);
    fact.kind == Kind::Global
        && match fact.edit {
            ChangeKind::Insert => true,
            ChangeKind::Modify => {
                life.erase.is_none() && !facts.inputs(fact.before).eq(facts.inputs(fact.after))
            }
            _ => false,
        }
}

/// Changes that are found at one hook are listed in the function's order, which is not LLVM's.
/// So the moves among them are one step, with the edits to what moved.
fn join_unordered_moves(facts: &Facts, join: &mut impl FnMut(usize, usize)) {
    let (mut start, mut first_move) = (0, None);
    for (index, fact) in facts.all.iter().enumerate() {
        if fact.observed || fact.function != facts.all[start].function {
            (start, first_move) = (index, None);
        }
        if fact.kind != Kind::Instruction {
            continue;
        }
        let is_move = fact.edit == ChangeKind::Move;
        // The lines of a block that is split or merged keep their order.
        let keeps_order = || {
            let life = |block: Option<Id>| block.map(|it| facts.life(it)).unwrap_or_default();
            life(fact.before.parent).erase.or(life(fact.after.parent).insert).is_some()
        };
        if is_move && !fact.observed && !keeps_order() {
            join(index, *first_move.get_or_insert(index));
        }
        let is_partner = |&previous: &usize| {
            let edits = (facts.all[previous].edit, fact.edit);
            (previous >= start || previous + 1 == index)
                && matches!(
                    edits,
                    (ChangeKind::Move, ChangeKind::Modify) | (ChangeKind::Modify, ChangeKind::Move)
                )
        };
        if let Some(previous) = fact.previous.filter(is_partner) {
            join(index, previous);
        }
    }
}

/// A loop may be left early only once the phis after it no longer read its values. Where both edits
/// are found at one hook, their order is not known.
fn join_unordered_exits(facts: &Facts, join: &mut impl FnMut(usize, usize)) {
    let (mut branch, mut branches): (Option<usize>, _) = (None, Vec::new());
    for (index, fact) in facts.all.iter().enumerate() {
        branch = branch.filter(|&it| !fact.observed && facts.all[it].function == fact.function);
        if branch.is_none() {
            branches.clear();
        }
        if fact.opcode.is_terminator() && !fact.observed && is_rewiring(facts, fact) {
            branch = Some(index);
            branches.push(index);
        } else if let Some(last) = branch.filter(|_| fact.opcode == Opcode::Phi) {
            branches.drain(..).chain([last]).for_each(|branch| join(index, branch));
        }
    }
}

/// LLVM takes an edge out of its phis, and folds them, before it takes it out of the branch.
fn join_lost_edges(facts: &Facts, join: &mut impl FnMut(usize, usize)) {
    let mut next_loss: FxHashMap<(Option<Id>, Option<Id>), usize> = FxHashMap::default();
    for (index, fact) in facts.all.iter().enumerate().rev() {
        let (own, others) = (fact.before.parent, facts.dropped(fact).iter().copied().map(Some));
        if fact.opcode.is_terminator() {
            next_loss.extend(others.map(|target| ((own, target), index)));
        } else if (fact.opcode, fact.edit) == (Opcode::Phi, ChangeKind::Modify) {
            let losses = others.filter_map(|source| next_loss.get(&(source, own)));
            losses.for_each(|&loss| join(index, loss));
        }
    }
}

/// LLVM puts `unreachable` in the middle of a block, and then erases all that follows it.
fn join_unreachable_tails(facts: &Facts, join: &mut impl FnMut(usize, usize)) {
    let cuts =
        facts.all.iter().enumerate().filter(|(_, fact)| {
            (fact.opcode, fact.edit) == (Opcode::Unreachable, ChangeKind::Insert)
        });
    let cuts: FxHashMap<Option<Id>, usize> =
        cuts.map(|(index, fact)| (fact.after.parent, index)).collect();
    let erasures = (0..facts.all.len()).filter(|&index| {
        let fact = &facts.all[index];
        (fact.kind, fact.edit) == (Kind::Instruction, ChangeKind::Erase)
            && fact.opcode != Opcode::Phi
    });
    let erasures: Vec<usize> = erasures.collect();
    let block = |index: usize| facts.all[index].before.parent;
    for tail in erasures.chunk_by(|&one, &other| block(one) == block(other)) {
        let ends_block = tail.iter().any(|&index| facts.all[index].opcode.is_terminator());
        if let Some(&cut) = cuts.get(&block(tail[0])).filter(|_| ends_block) {
            tail.iter().for_each(|&index| join(cut, index));
        }
    }
}

/// The header of a function or a variable is compared late, but has to fit its body at each step.
fn join_headers(facts: &Facts, join: &mut impl FnMut(usize, usize)) {
    let mut first_pad: FxHashMap<Option<Id>, usize> = FxHashMap::default();
    let mut emptied: FxHashMap<Option<Id>, usize> = FxHashMap::default();
    for (index, fact) in facts.all.iter().enumerate() {
        let text = |template| facts.view.trace.text(template);
        let (before, after) = (fact.before.template, fact.after.template);
        match (fact.kind, fact.edit) {
            (Kind::Instruction, ChangeKind::Insert) if needs_personality(fact.opcode) => {
                first_pad.entry(fact.function).or_insert(index);
            }
            (Kind::Function, ChangeKind::Modify) if facts.adds_personality(fact) => {
                first_pad.get(&Some(fact.entity)).into_iter().for_each(|&pad| join(index, pad));
            }
            (Kind::Function, ChangeKind::Modify)
                if text(before).starts_with("define") && text(after).starts_with("declare") =>
            {
                emptied.insert(Some(fact.entity), index);
            }
            (Kind::Global, ChangeKind::Modify)
                if facts.inputs(fact.after).count() < facts.inputs(fact.before).count() =>
            {
                facts.life(fact.entity).erase.into_iter().for_each(|erase| join(index, erase));
            }
            _ => {}
        }
    }
    for (index, fact) in facts.all.iter().enumerate() {
        if let Some(&header) =
            emptied.get(&fact.function).filter(|_| fact.edit == ChangeKind::Erase)
        {
            join(index, header);
        }
    }
}

pub fn needs_personality(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::LandingPad | Opcode::CleanupPad | Opcode::CatchSwitch | Opcode::Resume)
}
