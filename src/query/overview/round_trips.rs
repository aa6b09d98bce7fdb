//! Finds rewrites that a later pass run undoes: a value goes from one form to another, and back.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::trace::{Change, ChangeKind, Id, Ids, Kind, Rewrite, RewriteId, Trace, View};

/// Passes drop and infer these freely, so they are no part of a form.
const FLAGS: &[&str] = &["nsw", "nuw", "nusw", "exact", "disjoint", "nneg", "samesign", "inbounds"];

#[derive(Default)]
pub struct RoundTrips {
    seen: RewriteId,
    /// For an instruction that was made to replace another, the first of their line.
    ancestors: FxHashMap<Id, Id>,
    /// The latest rewrite to make each turn, unless it has been undone.
    turns: FxHashMap<Turn, RewriteId>,
    undone_by: BTreeMap<RewriteId, RewriteId>,
    undoes: FxHashMap<RewriteId, RewriteId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Turn {
    value: Id,
    from: u64,
    to: u64,
}

impl RoundTrips {
    pub fn catch_up(&mut self, trace: &Trace) {
        for (index, rewrite) in
            trace.rewrites().ids_from(self.seen).map(|id| (id, &trace.rewrites()[id]))
        {
            self.note_heirs(trace, rewrite);
            let Some(turn) = self.turn(trace, rewrite) else { continue };
            if let Some(earlier) = self.turns.remove(&Turn { from: turn.to, to: turn.from, ..turn })
                && trace.rewrites()[earlier].run != rewrite.run
            {
                self.undone_by.insert(earlier, index);
                self.undoes.insert(index, earlier);
            }
            self.turns.insert(turn, index);
        }
        self.seen = trace.rewrites().end();
    }

    pub fn undone_by(&self, rewrite: RewriteId) -> Option<RewriteId> {
        self.undone_by.get(&rewrite).copied()
    }

    pub fn undoes(&self, rewrite: RewriteId) -> Option<RewriteId> {
        self.undoes.get(&rewrite).copied()
    }

    /// Each of `rewrites` that is undone, with the rewrite that undoes it.
    pub fn within(&self, rewrites: Ids<RewriteId>) -> impl Iterator<Item = (RewriteId, RewriteId)> {
        self.undone_by.range(rewrites.start..rewrites.end).map(|(&undone, &by)| (undone, by))
    }

    fn ancestor(&self, id: Id) -> Id {
        self.ancestors.get(&id).copied().unwrap_or(id)
    }

    fn note_heirs(&mut self, trace: &Trace, rewrite: &Rewrite) {
        for change in trace.changes_of(rewrite) {
            if let ChangeKind::Replace(heir) = change.kind
                && trace.kind(heir) == Kind::Instruction
                && trace.at(rewrite.before).parent(heir).is_none()
            {
                let ancestor = self.ancestor(change.entity);
                self.ancestors.entry(heir).or_insert(ancestor);
            }
        }
    }

    /// What `rewrite` does to the instruction that it is about.
    fn turn(&self, trace: &Trace, rewrite: &Rewrite) -> Option<Turn> {
        let lead = &trace.changes()[rewrite.lead];
        let replaced_by_lead = |change: &&Change| change.kind == ChangeKind::Replace(lead.entity);
        let lead = match lead.kind {
            ChangeKind::Insert => trace.changes_of(rewrite).iter().find(replaced_by_lead)?,
            _ => lead,
        };
        if rewrite.noise.is_some() || trace.kind(lead.entity) != Kind::Instruction {
            return None;
        }
        let (before, after) = (trace.at(rewrite.before), trace.at(rewrite.after));
        // Spelling out every version of a wide phi or switch would take quadratic time and memory.
        if before.wide(lead.entity).is_some() && lead.kind != ChangeKind::Move {
            return None;
        }
        let (old, value) = (lead.entity, self.ancestor(lead.entity));
        let (from, to) = match lead.kind {
            ChangeKind::Move => (before.parent(old)?.0.into(), after.parent(old)?.0.into()),
            ChangeKind::Modify => (self.form(before, old), self.form(after, old)),
            ChangeKind::Replace(new) if self.ancestor(new) == value => {
                (self.form(before, old), self.form(after, new))
            }
            _ => return None,
        };
        (from != to).then_some(Turn { value, from, to })
    }

    /// A fingerprint of the operation and its operands.
    fn form(&self, view: View, id: Id) -> u64 {
        let mut hasher = DefaultHasher::new();
        let template = view.template(id);
        let bare = template.split_once(", !").map_or(template, |(bare, _)| bare);
        bare.split(' ')
            .filter(|word| !FLAGS.contains(word))
            .for_each(|word| word.hash(&mut hasher));
        for &operand in view.content(id).operands {
            match view.trace.kind(operand) {
                Kind::Metadata | Kind::Attributes => {}
                Kind::Constant => view.content(operand).hash(&mut hasher),
                _ => self.ancestor(operand).hash(&mut hasher),
            }
        }
        hasher.finish()
    }
}
