//! The net effect of a rewrite.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::Opcode;
use crate::trace::{Change, ChangeKind, Id, Kind, Remark, RemarkKind, Rewrite, Step, Trace, View};

pub struct Story<'a> {
    pub trace: &'a Trace,
    pub rewrite: &'a Rewrite,
    pub before: View<'a>,
    pub after: View<'a>,
    pub changes: &'a [Change],
    pub lead: &'a Change,
    /// What is there after and not before.
    pub born: Vec<Id>,
    /// What is there before and not after.
    pub gone: Vec<Id>,
    /// `None` for a part.
    pub step: Option<Step>,
    /// What stands for each replaced value in the end.
    successors: FxHashMap<Id, Id>,
}

impl<'a> Story<'a> {
    pub fn new(trace: &'a Trace, rewrite: &'a Rewrite) -> Self {
        let (before, after) = (trace.at(rewrite.before), trace.at(rewrite.after));
        let changes = trace.changes_of(rewrite);
        let net = |kind, present_in: View| -> Vec<Id> {
            let ids =
                changes.iter().filter(|change| change.kind == kind).map(|change| change.entity);
            ids.filter(|&id| present_in.parent(id).is_some()).collect()
        };
        let is_whole =
            |&step: &Step| trace.changes_of(&trace.rewrites()[step]).len() == changes.len();
        let mut successors = FxHashMap::default();
        for change in changes.iter().rev() {
            if let ChangeKind::Replace(by) = change.kind {
                let next = successors.get(&by).copied().filter(|&next| !after.is_undefined(next));
                successors.insert(change.entity, next.unwrap_or(by));
            }
        }
        Story {
            successors,
            trace,
            rewrite,
            before,
            after,
            changes,
            lead: &trace.changes()[rewrite.lead],
            born: net(ChangeKind::Insert, after),
            gone: net(ChangeKind::Erase, before),
            step: trace.step_of(rewrite.lead).filter(is_whole),
        }
    }

    pub fn is_born(&self, id: Id) -> bool {
        self.before.parent(id).is_none() && self.after.parent(id).is_some()
    }

    pub fn is_gone(&self, id: Id) -> bool {
        self.before.parent(id).is_some() && self.after.parent(id).is_none()
    }

    pub fn of_kind(&self, ids: &[Id], kind: Kind) -> Vec<Id> {
        ids.iter().copied().filter(|&id| self.trace.kind(id) == kind).collect()
    }

    pub fn with_opcode(&self, ids: &[Id], opcode: Opcode) -> Vec<Id> {
        ids.iter().copied().filter(|&id| self.before.opcode(id) == opcode).collect()
    }

    /// Each replaced value, with what replaces it.
    pub fn replacements(&self) -> impl Iterator<Item = (Id, Id)> {
        self.changes.iter().filter_map(|change| match change.kind {
            ChangeKind::Replace(by) => Some((change.entity, by)),
            _ => None,
        })
    }

    /// What stands for `id` after the rewrite, which is itself unless it is replaced.
    pub fn successor(&self, id: Id) -> Id {
        self.successors.get(&id).copied().unwrap_or(id)
    }

    /// The same, but a value that is only cleared away before its erasure stands for itself.
    pub fn lasting_successor(&self, id: Id) -> Id {
        Some(self.successor(id)).filter(|&next| !self.after.is_undefined(next)).unwrap_or(id)
    }

    /// What has a change of `kind` and is there both before and after, each once.
    pub fn lasting(&self, kind: ChangeKind) -> impl Iterator<Item = Id> {
        let mut seen = FxHashSet::default();
        let ids = self.changes.iter().filter(move |it| it.kind == kind).map(|it| it.entity);
        ids.filter(move |&id| {
            self.before.parent(id).is_some() && self.after.parent(id).is_some() && seen.insert(id)
        })
    }

    /// The step of this pass run, other than this one, that inserts or erases `id`.
    pub fn other_step(&self, id: Id, kind: ChangeKind) -> Option<Step> {
        let change = self.trace.history(id).find(|&at| self.trace.changes()[at].kind == kind)?;
        let (own, step) = (self.step?, self.trace.step_of(change)?);
        (step != own && self.trace.rewrites()[step].run == self.rewrite.run).then_some(step)
    }

    /// What LLVM said of this step.
    pub fn remarks(&self) -> impl Iterator<Item = &'a Remark> {
        let of_run = &self.trace.remarks()[self.trace.runs()[self.rewrite.run].remarks.clone()];
        let first = of_run.partition_point(|remark| Some(remark.step) < self.step);
        let here = of_run[first..].iter().take_while(|remark| Some(remark.step) == self.step);
        here.filter(|remark| remark.kind == RemarkKind::Passed)
    }

    /// The number or word that follows `label` in one of this step's remarks.
    pub fn figure(&self, label: &str) -> Option<&'a str> {
        self.remarks().find_map(|remark| {
            let (_, rest) = self.trace.text(remark.message).split_once(label)?;
            rest.split([',', ')']).next().map(|it| match it.starts_with("vscale") {
                true => it,
                false => it.split(' ').next().unwrap_or(it),
            })
        })
    }
}
