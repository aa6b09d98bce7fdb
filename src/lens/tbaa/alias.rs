//! Whether two tags may alias, and why.

use rustc_hash::FxHashSet;

use super::node::{Format, Tuple};
use super::walk::Walk;
use crate::ir::{Function, Module};

/// The reason for an answer. `outer` is 0 for the first tag and 1 for the second.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The function has `sanitize_type`, under which LLVM ignores tags.
    Disabled,
    Untagged,
    Broken,
    SameTag,
    DifferentRoots,
    /// `outer` accesses a whole `ty`, and the other's access type is that or descends from it.
    Covers {
        outer: usize,
        ty: Tuple,
    },
    /// The walk of `outer` enters the other's base type, at the same offset or as a whole.
    Meets {
        outer: usize,
        ty: Tuple,
        offset: u64,
    },
    /// `outer` accesses an aggregate that has a `ty`, the other's base type, somewhere inside.
    Contains {
        outer: usize,
        ty: Tuple,
    },
    /// Both walks enter `ty`, at different offsets.
    OtherOffset {
        ty: Tuple,
        offsets: [u64; 2],
    },
    /// Neither walk enters the other's base type.
    Unrelated {
        common: Tuple,
    },
}

/// Answers for the accesses of one function.
pub struct Judge<'a> {
    module: &'a Module<'a>,
    is_disabled: bool,
}

impl Verdict {
    pub fn is_no_alias(&self) -> bool {
        matches!(self, Verdict::OtherOffset { .. } | Verdict::Unrelated { .. })
    }
}

impl<'a> Judge<'a> {
    pub fn new(module: &'a Module<'a>, function: &Function) -> Self {
        let is_disabled = module.expand(&function.header.attributes).has("sanitize_type");
        Judge { module, is_disabled }
    }

    /// For what the tags promise, whether or not LLVM uses them.
    pub fn of_tags(module: &'a Module<'a>) -> Self {
        Judge { module, is_disabled: false }
    }

    pub fn compare(&self, first: Option<&Walk>, second: Option<&Walk>) -> Verdict {
        match first.zip(second) {
            _ if self.is_disabled => Verdict::Disabled,
            None => Verdict::Untagged,
            Some((first, second)) => self.compare_walks([first, second]).unwrap_or(Verdict::Broken),
        }
    }

    fn compare_walks(&self, walks: [&Walk; 2]) -> Option<Verdict> {
        let [first, second] =
            walks.map(|walk| walk.access.as_ref().filter(|_| walk.fault.is_none()));
        let (first, second) = (first?, second?);
        if walks[0].tag == walks[1].tag {
            return Some(Verdict::SameTag);
        }
        let (first, second) = (first.lineage(self.module), second.lineage(self.module));
        let from_roots = first.iter().rev().zip(second.iter().rev());
        let Some((common, _)) = from_roots.take_while(|(one, other)| one == other).last() else {
            return Some(Verdict::DifferentRoots);
        };
        let nested = (0..2).find_map(|outer| self.nesting(walks, outer, common));
        Some(nested.unwrap_or_else(|| Verdict::Unrelated { common: common.clone() }))
    }

    /// The answer, if the other access could lie in the object that `outer` goes through.
    fn nesting(&self, walks: [&Walk; 2], outer: usize, common: &Tuple) -> Option<Verdict> {
        let (walk, inner) = (walks[outer], walks[1 - outer]);
        let (access, start) = (walk.access.as_ref()?, inner.hops.first()?);
        if walk.hops.first()?.ty == *access && access == common {
            return Some(Verdict::Covers { outer, ty: common.clone() });
        }
        let ty = start.ty.clone();
        if let Some(hop) = walk.hops.iter().find(|hop| hop.ty == ty) {
            let is_whole = ty == *access || Some(&ty) == inner.access.as_ref();
            if is_whole || hop.offset == start.offset {
                return Some(Verdict::Meets { outer, ty, offset: hop.offset });
            }
            let mut offsets = [start.offset; 2];
            offsets[outer] = hop.offset;
            return Some(Verdict::OtherOffset { ty, offsets });
        }
        let contains = walk.format == Format::New && self.has_member(access, &ty);
        contains.then_some(Verdict::Contains { outer, ty })
    }

    fn has_member(&self, aggregate: &Tuple, wanted: &Tuple) -> bool {
        let mut seen = FxHashSet::default();
        let mut pending = vec![aggregate.clone()];
        while let Some(ty) = pending.pop() {
            let fields = ty.fields(ty.format());
            let members = fields.iter().filter_map(|field| ty.child(self.module, field.operand));
            pending.extend(members.filter(|member| seen.insert(member.clone())));
        }
        seen.contains(wanted)
    }
}
