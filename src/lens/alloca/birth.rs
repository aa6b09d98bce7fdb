//! Ties the allocas that SROA made to the one that they replace. LLVM does not say which bytes
//! each stands for: that is inferred from their order, or else from their names.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::predict::{self, Prediction};
use super::types::Types;
use super::words::name;
use crate::ir::{Function, Placed, Position};
use crate::lens::LensInput;
use crate::passes::{Pass, Role};

/// An alloca that SROA replaced during the pass run of the scene's step.
pub struct Split {
    pub before: Arc<Function>,
    /// Made from `before`.
    pub prediction: Prediction,
    /// The new allocas that are left, each with its index in the prediction's first cut.
    pub made: Vec<(Placed, Option<usize>)>,
    /// The name of the new alloca that the step is about, if an earlier step made it.
    pub older_piece: Option<String>,
}

/// The splits that the step itself made.
pub fn of_step(input: LensInput) -> Vec<Split> {
    let Some(step) = input.step else { return Vec::new() };
    let old = entry_keys(step.before);
    let mut splits: Vec<Split> = Vec::new();
    for at in predict::allocas(input.function) {
        let key = input.function[at].key;
        let is_tied = |split: &Split| split.made.iter().any(|(made, _)| made.key == key);
        if !old.contains(&key) && !splits.iter().any(is_tied) {
            splits.extend(Split::of(input, input.function, at));
        }
    }
    splits
}

impl Split {
    /// The split that made the alloca at `at`, or that has just replaced it.
    pub fn of(input: LensInput, function: &Function, at: Position) -> Option<Split> {
        let step = input.step.filter(|step| Pass::named(step.pass).role == Role::Sroa)?;
        let key = function[at].key;
        if input.function.position_of(key).is_none()
            && let Some(split) = of_step(input)
                .into_iter()
                .find(|split| split.before[split.prediction.at].key == key)
        {
            return Some(split);
        }
        let before = (step.before_birth_of)(key)?;
        let old = entry_keys(&before);
        let origin = origin(function, at, &before, &old)?;
        let prediction =
            predict::some(Types::new(input.module, &before), &before, &[origin]).pop()?;
        let is_sibling = |&other: &Position| {
            !old.contains(&function[other].key)
                && self::origin(function, other, &before, &old) == Some(origin)
        };
        let siblings: Vec<Position> = predict::allocas(function).filter(is_sibling).collect();
        let tie = |(index, &at): (usize, &Position)| {
            let number = function[at]
                .name
                .as_ref()
                .and_then(|name| name.rsplit_once(".sroa.")?.1.parse().ok());
            let named = || prediction.first_cut.iter().position(|part| Some(part.number) == number);
            (
                function[at].clone(),
                (siblings.len() == prediction.first_cut.len()).then_some(index).or_else(named),
            )
        };
        let made = siblings.iter().enumerate().map(tie).collect();
        let [before_whole, _] = (step.around_whole)();
        let older_piece = before_whole.position_of(key).map(|_| name(&function[at]));
        Some(Split { before, prediction, made, older_piece })
    }
}

/// SROA names a new alloca after the old one, and puts it straight before it.
fn origin(
    function: &Function,
    new: Position,
    before: &Function,
    old: &FxHashSet<u32>,
) -> Option<Position> {
    let entry = &before.blocks().first()?.instructions;
    let stem = function[new]
        .name
        .as_ref()
        .and_then(|name| name.rsplit_once(".sroa."))
        .map(|(stem, _)| stem);
    let index = match stem.filter(|stem| !stem.is_empty()) {
        Some(stem) => entry.iter().position(|placed| placed.name.as_deref() == Some(stem))?,
        None => {
            let earlier = &function.blocks()[new.block].instructions[..new.index];
            let anchor = earlier.iter().rfind(|placed| old.contains(&placed.key));
            anchor.map_or(Some(0), |anchor| {
                Some(entry.iter().position(|placed| placed.key == anchor.key)? + 1)
            })?
        }
    };
    entry.get(index)?.alloca().map(|_| Position { block: 0, index })
}

fn entry_keys(function: &Function) -> FxHashSet<u32> {
    function
        .blocks()
        .iter()
        .take(1)
        .flat_map(|entry| &entry.instructions)
        .map(|placed| placed.key)
        .collect()
}
