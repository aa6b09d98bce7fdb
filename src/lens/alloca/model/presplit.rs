//! An integer load that is only stored is a copy: SROA splits both ends where the partitions fall.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Model;
use crate::lens::alloca::partition::partitions;
use crate::lens::alloca::slice::{Access, Link, Slice, length};
use crate::lens::alloca::types::integer;

impl Model<'_> {
    /// Returns the number of the first slice that it makes.
    pub(super) fn presplit(&mut self, part: usize) -> usize {
        let first_new = self.slices.len();
        for (id, cuts) in self.presplit_cuts(part) {
            // It is gone if it was the other end of an earlier one.
            let Some((slice, _)) = self.slices[id].clone() else { continue };
            let mut ends = self.peers(id);
            if !slice.access.is_load() {
                ends.retain(|(_, end, _)| end.access.is_load());
                if ends.iter().any(|(.., owner)| *owner == part) {
                    continue;
                }
            }
            ends.push((id, slice.clone(), part));
            let edges: Vec<u64> =
                [0].into_iter().chain(cuts).chain([length(&slice.bytes)]).collect();
            for piece in edges.windows(2) {
                let (link, ty) = (self.new_link(), integer(piece[1] - piece[0]));
                for (_, end, owner) in &ends {
                    let bytes = end.bytes.start.saturating_add(piece[0])
                        ..end.bytes.start.saturating_add(piece[1]);
                    let access = if end.access.is_load() {
                        Access::copying_load(ty.clone())
                    } else {
                        Access::Store(ty.clone())
                    };
                    self.add_slice(*owner, Slice::new(end.at, bytes, access, false).linked(link));
                }
            }
            for (end_id, end, owner) in ends {
                if end_id == id || !matches!(end.access, Access::Load { has_one_use: false, .. }) {
                    self.slices[end_id] = None;
                }
                if owner != part {
                    self.queue(owner);
                }
            }
        }
        first_new
    }

    /// For each load and store to split, the offsets within it.
    fn presplit_cuts(&self, part: usize) -> BTreeMap<usize, Vec<u64>> {
        let (slices, ids) = self.sorted(part);
        let mut cuts: BTreeMap<usize, Vec<u64>> = BTreeMap::new();
        for partition in partitions(&slices) {
            for index in
                partition.members().filter(|&index| slices[index].bytes.end > partition.bytes.end)
            {
                cuts.entry(index)
                    .or_default()
                    .push(partition.bytes.end - slices[index].bytes.start);
            }
        }
        // All ends of one copy that lie in this alloca must be cut alike.
        let mut agreed: FxHashMap<Link, Option<&Vec<u64>>> = FxHashMap::default();
        let mut refused = FxHashSet::default();
        let loads_first = [true, false].into_iter().flat_map(|loads| {
            slices.iter().enumerate().filter(move |(_, slice)| {
                slice.access.ty().is_some() && slice.access.is_load() == loads
            })
        });
        for (index, slice) in loads_first {
            let (Some(link), own) = (slice.link, cuts.get(&index)) else { continue };
            if slice.access.is_load() {
                agreed.insert(link, own);
            }
            let is_gone = self
                .peers(ids[index])
                .iter()
                .any(|(_, end, owner)| end.access.is_load() && self.parts[*owner].is_promoted);
            let has_other_uses = matches!(slice.access, Access::Load { is_only_stored: false, .. });
            if own.is_none()
                || is_gone
                || has_other_uses
                || agreed.get(&link).is_some_and(|cuts| *cuts != own)
            {
                refused.insert(link);
            }
        }
        let is_split = |slice: &Slice| {
            slice.access.ty().is_some() && slice.link.is_some_and(|link| !refused.contains(&link))
        };
        cuts.iter()
            .filter(|(index, _)| is_split(&slices[**index]))
            .map(|(&index, cuts)| (ids[index], cuts.clone()))
            .collect()
    }
}
