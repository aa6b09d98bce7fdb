//! Joins rewrites that keep the program's meaning only together.
//!
//! A replacement keeps the meaning alone. An edit in place or a move may be half of something.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Fact, Facts};
use super::sets::Sets;
use crate::ir::Opcode;
use crate::trace::{ChangeKind, Grain, Id, Kind};

/// `rewrite` holds, for each change, one change that stands for its rewrite.
pub fn join(facts: &Facts, grain: Grain, rewrite: &[usize]) -> Vec<usize> {
    let mut sets = Sets::new(rewrite.len());
    let is_one_act = match grain {
        Grain::Unknown => !facts.all.iter().all(|fact| is_substitution(facts, fact)),
        Grain::Copies => facts.all.iter().any(|fact| redirects_memory(facts, fact)),
        Grain::Variables => facts.all.iter().any(|fact| moves_a_variable(facts, fact)),
        Grain::Rewrites | Grain::Expressions => false,
    };
    let mut join = |one: usize, other: usize| sets.join(rewrite[one], rewrite[other]);
    if is_one_act {
        (1..rewrite.len()).for_each(|index| join(0, index));
    } else {
        if grain == Grain::Expressions {
            join_expressions(facts, &mut join);
        }
        join_unordered_moves(facts, &mut join);
        join_lost_edges(facts, &mut join);
        join_headers(facts, &mut join);
    }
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

/// While the nodes of an expression are rewired, its root has the wrong value.
fn join_expressions(facts: &Facts, join: &mut impl FnMut(usize, usize)) {
    let is_node = |opcode| {
        use Opcode::*;
        matches!(opcode, Add | Sub | Mul | Shl | And | Or | Xor | FAdd | FSub | FMul | FDiv | FNeg)
    };
    let is_rewired = |fact: &Fact| is_node(fact.opcode) && is_rewiring(facts, fact);
    if !facts.all.iter().any(is_rewired) {
        return;
    }
    let (view, shared) = (facts.view, shared_values(facts));
    let is_inner = |id: &Id| is_node(view.opcode(*id)) && !shared.contains(id);
    let mut trees = Sets::new(facts.all.len());
    // For each node, a change to it or to a node above it.
    let mut reached: FxHashMap<Id, usize> = FxHashMap::default();
    for (index, fact) in facts.all.iter().enumerate().filter(|(_, fact)| is_node(fact.opcode)) {
        let by = facts.replacement(fact.entity).filter(is_inner);
        let operands = fact.before.operands.iter().chain(fact.after.operands).copied();
        let mut below: Vec<Id> = operands.filter(is_inner).chain(by).chain([fact.entity]).collect();
        while let Some(node) = below.pop() {
            match reached.insert(node, index) {
                Some(other) => trees.join(index, other),
                None => below.extend(view.content(node).operands.iter().copied().filter(is_inner)),
            }
        }
    }
    let rewired = (0..facts.all.len()).filter(|&index| is_rewired(&facts.all[index]));
    let rewired: FxHashSet<usize> = rewired.map(|index| trees.root(index)).collect();
    for index in 0..facts.all.len() {
        let tree = trees.root(index);
        if rewired.contains(&tree) {
            join(index, tree);
        }
    }
}

/// The values that have several users all through the run. An expression ends at such a value.
fn shared_values(facts: &Facts) -> FxHashSet<Id> {
    let view = facts.view;
    let mut users: FxHashMap<Id, i32> = FxHashMap::default();
    let functions: FxHashSet<Id> = facts.all.iter().filter_map(|fact| fact.function).collect();
    let lines = functions.into_iter().flat_map(|function| view.lines(function));
    for line in lines.filter(|&line| view.trace.kind(line) == Kind::Instruction) {
        let operands: FxHashSet<&Id> = view.content(line).operands.iter().collect();
        operands.into_iter().for_each(|&operand| *users.entry(operand).or_default() += 1);
    }
    users.retain(|_, count| *count > 1);
    let is_use = |fact: &&Fact| {
        fact.kind == Kind::Instruction && !matches!(fact.edit, ChangeKind::Replace(_))
    };
    for fact in facts.all.iter().filter(is_use) {
        for (values, difference) in [(facts.added(fact), 1), (facts.dropped(fact), -1)] {
            for value in values {
                if let Some(count) = users.get_mut(value) {
                    *count += difference;
                    if *count <= 1 {
                        users.remove(value);
                    }
                }
            }
        }
    }
    users.into_keys().collect()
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

/// The header of a function or a variable is compared late, but has to fit its body at each step.
fn join_headers(facts: &Facts, join: &mut impl FnMut(usize, usize)) {
    let mut first_pad: FxHashMap<Option<Id>, usize> = FxHashMap::default();
    let mut emptied: FxHashMap<Option<Id>, usize> = FxHashMap::default();
    for (index, fact) in facts.all.iter().enumerate() {
        let text = |template| facts.view.trace.text(template);
        let [before, after] = [fact.before.template, fact.after.template].map(text);
        let gains = |word| after.contains(word) && !before.contains(word);
        match (fact.kind, fact.edit) {
            (Kind::Instruction, ChangeKind::Insert) if needs_personality(fact.opcode) => {
                first_pad.entry(fact.function).or_insert(index);
            }
            (Kind::Function, ChangeKind::Modify) if gains(" personality ") => {
                first_pad.get(&Some(fact.entity)).into_iter().for_each(|&pad| join(index, pad));
            }
            (Kind::Function, ChangeKind::Modify)
                if before.starts_with("define") && after.starts_with("declare") =>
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

fn needs_personality(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::LandingPad | Opcode::CleanupPad | Opcode::CatchSwitch | Opcode::Resume)
}
