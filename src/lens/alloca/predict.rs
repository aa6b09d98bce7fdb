//! What SROA will do to each alloca, if it runs now.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::model::{Model, Part};
use super::pointer::{allocas_behind, users};
use super::slice::{Obstacle, Reason, Uses};
use super::types::Types;
use super::uses::{self, Forwarding};
use crate::ir::{Function, Opcode, Position};

/// How many promotions, each of which frees an address from memory, are followed.
const MAX_ROUNDS: usize = 12;
/// How many allocas are modelled in order to predict a few.
const MAX_NEIGHBOURS: usize = 200;

#[derive(Clone, Debug)]
pub struct Prediction {
    pub at: Position,
    pub size: Option<u64>,
    pub uses: Uses,
    /// The store of its address that another alloca's promotion has to remove first.
    pub waits_for: Option<Position>,
    /// The allocas that first replace it.
    pub first_cut: Vec<Part>,
    /// What is left when SROA has cut those again as far as it can.
    pub parts: Vec<Part>,
}

impl Prediction {
    /// What keeps it, or some part of it, in memory.
    pub fn obstacle(&self) -> Option<Obstacle> {
        let of_parts = self.parts.iter().filter_map(|part| part.obstacle);
        self.uses.obstacles.first().copied().or(of_parts.min_by_key(|obstacle| obstacle.reason))
    }
}

pub fn allocas(function: &Function) -> impl Iterator<Item = Position> {
    function.instructions().filter(|(_, placed)| placed.alloca().is_some()).map(|(at, _)| at)
}

pub fn all(types: Types, function: &Function) -> Vec<Prediction> {
    together(types, function, &allocas(function).collect::<Vec<_>>())
}

/// Looks only at `wanted` and the allocas that they share copies or addresses with.
pub fn some(types: Types, function: &Function, wanted: &[Position]) -> Vec<Prediction> {
    let mut group: BTreeSet<Position> = wanted.iter().copied().collect();
    let mut pending = wanted.to_vec();
    let mut seen: FxHashSet<Position> = pending.iter().copied().collect();
    while let Some(at) = pending.pop().filter(|_| group.len() < MAX_NEIGHBOURS) {
        for user in
            users(function, at).iter().map(|used| used.user).filter(|&user| seen.insert(user))
        {
            use Opcode::*;
            match function[user].opcode {
                GetElementPtr | BitCast | AddrSpaceCast | Phi | Select | Load => pending.push(user),
                Store | Call
                    if function[user]
                        .callee_name()
                        .is_none_or(|name| name.starts_with("llvm.mem")) =>
                {
                    pending.extend(
                        allocas_behind(function, user).into_iter().filter(|&at| group.insert(at)),
                    );
                }
                _ => {}
            }
        }
    }
    let group = together(types, function, &group.into_iter().collect::<Vec<_>>());
    wanted.iter().filter_map(|&at| group.iter().find(|each| each.at == at).cloned()).collect()
}

fn together(types: Types, function: &Function, allocas: &[Position]) -> Vec<Prediction> {
    let mut forwarding = Forwarding::default();
    let begin = |&at: &Position| {
        let uses = uses::walk(types, function, at, &forwarding);
        let waits_for = stored_addresses(&uses).next();
        let size = uses::size(types, &function[at]);
        Prediction { at, size, uses, waits_for, first_cut: Vec::new(), parts: Vec::new() }
    };
    let mut all: Vec<Prediction> = allocas.iter().map(begin).collect();
    let mut rounds = vec![0; all.len()];
    for round in 1.. {
        let mut model = Model::new(types);
        let add = |(each, &round): (&Prediction, &usize)| {
            let alloca = function[each.at].alloca().filter(|_| each.uses.obstacles.is_empty())?;
            Some(model.add_alloca(each.at, alloca.allocated, &each.uses.slices, round))
        };
        let parts: Vec<Option<usize>> = all.iter().zip(&rounds).map(add).collect();
        model.run();
        let stores = all.iter().flat_map(|each| stored_addresses(&each.uses)).collect();
        let freed = model.forwarding(function, &stores);
        if freed.is_empty() || round > MAX_ROUNDS {
            for (each, part) in all.iter_mut().zip(parts) {
                if let Some(part) = part {
                    (each.first_cut, each.parts) =
                        (model.children(part).to_vec(), model.leaves(part));
                }
            }
            break;
        }
        forwarding.extend(freed);
        for (each, own_round) in all.iter_mut().zip(&mut rounds) {
            if stored_addresses(&each.uses).any(|store| forwarding.contains_key(&store)) {
                (each.uses, *own_round) =
                    (uses::walk(types, function, each.at, &forwarding), round);
            }
        }
    }
    all
}

fn stored_addresses(uses: &Uses) -> impl Iterator<Item = Position> {
    let stores = uses.obstacles.iter().filter(|obstacle| obstacle.reason == Reason::AddressStored);
    stores.map(|obstacle| obstacle.at)
}
