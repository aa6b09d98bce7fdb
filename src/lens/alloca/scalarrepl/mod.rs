//! What irstep's own `scalarrepl` makes of each alloca, set beside SROA's partitions.
//!
//! The analysis is the pass's own survey. `code` answers its questions from the text.

mod code;
mod draw;
mod json;
mod shapes;
mod speculation;
#[cfg(test)]
mod tests;

pub use json::json;

use rustc_hash::FxHashSet;

use super::pointer::allocas_behind;
use super::types::Types;
use super::{MAX_LISTED, MAX_SEARCHED, predict, subject};
use crate::ir::{Function, Position};
use crate::lens::{LensInput, StepInput};
use crate::passes::OWN_PASS;
use crate::text::Picture;
use code::Reader;

pub fn fits(input: LensInput) -> bool {
    input.step.is_some_and(|step| step.pass == OWN_PASS)
}

pub fn draw(input: LensInput) -> Picture {
    let mut picture = Picture::default();
    let mut compare = |function: &Function, allocas: &[Position]| {
        let reader = Reader::new(input.module, function);
        for sroa in predict::some(reader.types, function, allocas) {
            if let Some(survey) = reader.survey(sroa.at) {
                draw::alloca(&mut picture, input, function, &survey, &sroa);
            }
        }
    };
    // The pass judged the function as it was before the whole step, whichever part is in view.
    let own_step = input.step.filter(|_| fits(input)).map(|step| (step, (step.around_whole)()));
    let judged = own_step
        .as_ref()
        .and_then(|(step, [before, after])| Some((before, judged(input, *step, before, after)?)));
    if let Some((before, at)) = judged {
        compare(before, &[at]);
    }
    let allocas = predict::allocas(input.function);
    if input.is_whole {
        compare(input.function, &allocas.collect::<Vec<_>>());
    } else if judged.is_none() {
        if let Some((function, at)) = subject(input) {
            compare(function, &[at]);
        } else {
            let listed: Vec<Position> = allocas.take(MAX_LISTED).collect();
            let types = Types::new(input.module, input.function);
            draw::overview(&mut picture, input, &predict::some(types, input.function, &listed));
        }
    }
    picture
}

/// The alloca that a step of the pass is about, unless the cursor has left the step for another.
fn judged(
    input: LensInput,
    step: StepInput,
    before: &Function,
    after: &Function,
) -> Option<Position> {
    let behind = |function: &Function, key: u32| {
        function.position_of(key).map(|at| allocas_behind(function, at)).unwrap_or_default()
    };
    let elsewhere = input.cursor.filter(|key| !step.changed.contains(key));
    if elsewhere.is_some_and(|key| !behind(input.function, key).is_empty()) {
        return None;
    }
    let keys = input.cursor.iter().filter(|_| elsewhere.is_none()).chain(step.changed);
    let touched: Vec<Position> =
        keys.take(MAX_SEARCHED).flat_map(|&key| behind(before, key)).collect();
    let staying: FxHashSet<u32> = predict::allocas(after).map(|at| after[at].key).collect();
    let is_removed = |at: &Position| !staying.contains(&before[*at].key);
    predict::allocas(before).find(is_removed).or(touched.first().copied())
}
