//! Metadata that questions leave out must promise no more than it did.

use super::super::reading::{Line, VALUE_MARKS, When};
use super::{Shown, Simulation, Stuck};
use crate::trace::Id;

/// These say nothing of what a program does.
const REMARKS: [&str; 8] = [
    "dbg",
    "prof",
    "annotation",
    "srcloc",
    "DIAssignID",
    "unpredictable",
    "nosanitize",
    "inline_history",
];

impl Simulation<'_, '_> {
    /// `sources` are the old lines whose work `new` does.
    pub(super) fn check_marks(&self, new: &Line, sources: &[Line]) -> Shown {
        let unmodelled =
            new.marks().filter(|(kind, _)| !REMARKS.contains(kind) && !VALUE_MARKS.contains(kind));
        for (kind, node) in unmodelled {
            let mut olds = sources.iter().map(|old| old.mark(kind));
            let implies = |old: Option<Id>| {
                old.is_some_and(|old| old == node || self.implies(kind, old, node))
            };
            if sources.is_empty() || !olds.all(implies) {
                return Err(Stuck::Open(
                    format!("it adds `!{kind}`, which is not modelled").into(),
                ));
            }
        }
        Ok(())
    }

    fn implies(&self, kind: &str, old: Id, new: Id) -> bool {
        let members = |node: Id| self.edit.views[When::After].content(node).operands;
        let shares_domain = |scope: &Id, list: Id| {
            let domain = |scope: &Id| members(*scope).iter().find(|&member| member != scope);
            members(list).iter().any(|other| domain(other) == domain(scope))
        };
        match kind {
            "noalias" => members(new).iter().all(|scope| members(old).contains(scope)),
            // Within one domain, more scopes make it harder for another access to exclude them all.
            "alias.scope" => {
                members(new).iter().all(|scope| shares_domain(scope, old))
                    && members(old)
                        .iter()
                        .all(|scope| !shares_domain(scope, new) || members(new).contains(scope))
            }
            "tbaa" => self.is_wider_tag(old, new) == Some(true),
            _ => false,
        }
    }

    /// Whether the `!noalias` of `line` names all the scopes that `other` has in some domain.
    pub(super) fn excludes(&self, line: &Line, other: &Line) -> bool {
        let members = |node: Id| self.edit.views[When::After].content(node).operands;
        let domain = |scope: Id| members(scope).iter().find(|&&member| member != scope);
        line.mark("noalias").zip(other.mark("alias.scope")).is_some_and(|(excluded, own)| {
            members(own).iter().any(|&scope| {
                let mut kin = members(own).iter().filter(|&&it| domain(it) == domain(scope));
                kin.all(|it| members(excluded).contains(it))
            })
        })
    }

    /// Whether `new` is a tag without a struct, of the type of `old` or of one that holds it.
    fn is_wider_tag(&self, old: Id, new: Id) -> Option<bool> {
        let (old, new) = (self.tag_walk(old)?, self.tag_walk(new)?);
        let access = new.access.as_ref().filter(|_| new.fault.is_none() && !new.is_immutable)?;
        Some(
            new.hops.first()?.ty == *access
                && old.access?.lineage(self.edit.module()).contains(access),
        )
    }

    /// Whether no access is set apart from another by the scope that `declaration` begins.
    pub(super) fn is_unused_scope(&self, declaration: &Line) -> bool {
        let edit = &self.edit;
        let members = |node: &Id| edit.views[When::After].content(*node).operands;
        let is_named_in = |scope: &Id, kind: &str| {
            edit.history.scope_lists.get(scope).into_iter().flatten().any(|&list| {
                edit.users(list, When::After)
                    .any(|user| edit.line(user, When::After).mark(kind) == Some(list))
            })
        };
        let lists: Vec<Id> =
            declaration.settings().filter(|&id| edit.group_among(&[id]).is_none()).collect();
        edit.calls(declaration, "llvm.experimental.noalias.scope.decl")
            && !lists.is_empty()
            && lists
                .iter()
                .flat_map(members)
                .all(|scope| !is_named_in(scope, "alias.scope") || !is_named_in(scope, "noalias"))
    }
}
