//! Joins the changes to an expression whose nodes are rewired. Until the last, its root has the wrong value.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fact, Facts, Sets, is_rewiring};
use crate::ir::Opcode;
use crate::trace::{ChangeKind, Id, Kind};

pub fn join(facts: &Facts, join: &mut impl FnMut(usize, usize)) {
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
