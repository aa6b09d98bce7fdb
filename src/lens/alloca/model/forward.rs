//! Where a pointer goes once the alloca that it was stored in is promoted.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Model;
use crate::ir::{Function, Position, Type};
use crate::lens::alloca::slice::Access;
use crate::lens::alloca::uses::{Forwarding, Receiver};

impl Model<'_> {
    /// The receivers of those of `stores` whose value never lands in memory that stays.
    pub fn forwarding(&self, function: &Function, stores: &FxHashSet<Position>) -> Forwarding {
        let mut found: FxHashMap<Position, Option<Vec<Receiver>>> = FxHashMap::default();
        for (id, entry) in self.slices.iter().enumerate() {
            if let Some((slice, _)) = entry
                && stores.contains(&slice.at)
            {
                found.insert(slice.at, self.receivers(function, id));
            }
        }
        found.into_iter().filter_map(|(store, receivers)| Some((store, receivers?))).collect()
    }

    fn receivers(&self, function: &Function, store: usize) -> Option<Vec<Receiver>> {
        let (mut receivers, mut pending) = (Vec::new(), vec![(store, false)]);
        let mut seen = FxHashSet::default();
        while let Some((store, was_merged)) = pending.pop() {
            let (stored, part) = self.slices[store].as_ref()?;
            let part = &self.parts[*part];
            if !part.is_promoted || !matches!(part.form.ty, Type::Ptr(_)) {
                return None;
            }
            let is_store = |access: &Access| matches!(access, Access::Store(_));
            let mut stores: Vec<Position> = self
                .live(&part.slices)
                .filter(|each| is_store(&each.1.access))
                .map(|each| each.1.at)
                .collect();
            stores.sort();
            for (id, load, _) in self.live(&part.slices).filter(|each| each.1.access.is_load()) {
                let reaching = reaching(function, &stores, load.at);
                if !reaching.contains(&stored.at) {
                    continue;
                }
                let is_merged = was_merged || reaching.len() > 1;
                if let Some(original) = function[load.at].load() {
                    // As an integer, or inside an aggregate, the address is lost to SROA.
                    original.ty.address_space()?;
                    receivers.push(Receiver { load: load.at, is_merged });
                } else {
                    let (copy, ..) = self.peers(id).pop()?;
                    pending.extend(seen.insert(copy).then_some((copy, is_merged)));
                }
            }
        }
        Some(receivers)
    }
}

/// Those of the sorted `stores` whose value `load` may read.
fn reaching(function: &Function, stores: &[Position], load: Position) -> Vec<Position> {
    if stores.len() == 1 {
        return stores.to_vec();
    }
    let (mut found, mut pending, mut seen) = (Vec::new(), vec![load], FxHashSet::default());
    while let Some(end) = pending.pop() {
        match stores[..stores.partition_point(|&store| store < end)].last() {
            Some(&store) if store.block == end.block => found.push(store),
            _ => {
                let earlier = function
                    .cfg()
                    .predecessors(end.block)
                    .iter()
                    .filter(|&&block| seen.insert(block));
                pending.extend(earlier.map(|&block| Position { block, index: usize::MAX }));
            }
        }
    }
    found.sort();
    found.dedup();
    found
}
