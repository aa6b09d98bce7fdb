//! Joins the removal of an allocation with that of its uses. InstCombine takes these away first,
//! in an order that leaves stores through `poison`, or reads of what is no longer written.

use rustc_hash::FxHashMap;

use super::Facts;
use crate::ir::Opcode;
use crate::trace::{ChangeKind, Id, Kind};

pub fn join(facts: &Facts, join: &mut impl FnMut(usize, usize)) {
    let mut bases = Bases { facts, known: FxHashMap::default() };
    // The changes since the last erasure of something else, by the allocations that they concern.
    let mut recent: FxHashMap<Id, Vec<usize>> = FxHashMap::default();
    for (index, fact) in facts.all.iter().enumerate().filter(|(_, it)| it.kind == Kind::Instruction)
    {
        let found = bases.of(fact.entity, fact.before.operands, 0);
        let is_ended = matches!(fact.edit, ChangeKind::Erase | ChangeKind::Replace(_));
        if let Some(uses) = is_ended.then(|| recent.remove(&fact.entity)).flatten() {
            uses.into_iter().for_each(|other| join(index, other));
        }
        match fact.edit {
            ChangeKind::Erase if found.is_empty() => recent = FxHashMap::default(),
            _ if is_ended => found.iter().for_each(|&it| recent.entry(it).or_default().push(index)),
            _ => {}
        }
    }
}

struct Bases<'a> {
    facts: &'a Facts<'a>,
    /// An instruction keeps its answer after its operands have become `poison`.
    known: FxHashMap<Id, Vec<Id>>,
}

impl Bases<'_> {
    /// The allocations that the run erases, and that `operands` point into.
    fn of(&mut self, user: Id, operands: &[Id], depth: usize) -> Vec<Id> {
        const DEEPEST: usize = 32;
        if let Some(known) = self.known.get(&user).filter(|known| depth > 0 || !known.is_empty()) {
            return known.clone();
        }
        let (facts, mut found) = (self.facts, Vec::new());
        self.known.insert(user, Vec::new());
        for &operand in operands.iter().take(4) {
            let opcode = facts.view.opcode(operand);
            let is_erased = facts.life(operand).erase.is_some();
            if is_erased && matches!(opcode, Opcode::Alloca | Opcode::Call | Opcode::Invoke) {
                found.push(operand);
            }
            let is_derived = matches!(
                opcode,
                Opcode::GetElementPtr | Opcode::AddrSpaceCast | Opcode::BitCast | Opcode::Call
            );
            if is_erased && is_derived && depth < DEEPEST {
                found.extend(self.of(operand, facts.view.content(operand).operands, depth + 1));
            }
        }
        found.truncate(8);
        self.known.insert(user, found.clone());
        found
    }
}
