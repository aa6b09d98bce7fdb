//! Follows the inner calls of BPF access chains, which outlive their relocation as dead GEPs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Facts;
use crate::ir::Opcode;
use crate::passes::{Pass, Role};
use crate::trace::{ChangeKind, Id, Kind};

#[derive(Default)]
pub struct DeadGeps(FxHashSet<Id>);

impl DeadGeps {
    pub fn contains(&self, id: Id) -> bool {
        self.0.contains(&id)
    }

    pub fn watch(&mut self, facts: &Facts, pass: &str) {
        if Pass::named(pass).role == Role::BpfAccessChains {
            self.collect(facts);
        } else if !self.0.is_empty() {
            // CSE may put one back to work.
            for fact in facts.all.iter().filter(|fact| fact.kind == Kind::Instruction) {
                if !self.contains(fact.entity) {
                    facts.added(fact).iter().for_each(|used| _ = self.0.remove(used));
                }
            }
        }
    }

    fn collect(&mut self, facts: &Facts) {
        let view = facts.view;
        let made = |id: Id| facts.life(id).insert.map(|insert| facts.all[insert].opcode);
        // Each call that is lowered rather than relocated, with the GEP that is made for it.
        let (mut lowered, mut relocated) = (FxHashMap::default(), FxHashSet::default());
        for fact in facts.all.iter().filter(|fact| fact.opcode == Opcode::Call) {
            let is_union =
                view.callee(fact.entity).is_some_and(|it| view.name(it).contains(".union."));
            match fact.edit {
                ChangeKind::Replace(by)
                    if made(by) == Some(Opcode::Call) && !fact.before.operands.contains(&by) =>
                {
                    relocated.insert(fact.entity);
                }
                ChangeKind::Replace(by) => {
                    _ = lowered.insert(fact.entity, Some(by).filter(|_| !is_union))
                }
                ChangeKind::Erase if !relocated.contains(&fact.entity) => {
                    _ = lowered.entry(fact.entity).or_default()
                }
                _ => {}
            }
        }
        let geps: FxHashSet<Id> = lowered.values().flatten().copied().collect();
        let is_user = |id: Id| facts.life(id).erase.is_none() && !geps.contains(&id);
        let edits =
            facts.all.iter().filter(|it| it.kind == Kind::Instruction && is_user(it.entity));
        let mut needed: Vec<Id> = edits.flat_map(|fact| facts.dropped(fact)).copied().collect();
        while let Some(call) = needed.pop() {
            if lowered.remove(&call).is_some() {
                needed.extend(view.content(call).operands);
            }
        }
        self.0.extend(lowered.into_iter().flat_map(|(call, gep)| gep.into_iter().chain([call])));
    }
}
