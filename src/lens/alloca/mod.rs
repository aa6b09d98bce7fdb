//! How SROA slices each alloca, where it cuts it, and what keeps it in memory.
//!
//! `uses` finds the slices; `model` cuts them, with `partition` and `form`; `predict` joins the two.

mod birth;
mod draw;
mod form;
mod json;
mod model;
mod partition;
mod pointer;
mod predict;
mod ruler;
pub mod scalarrepl;
mod slice;
#[cfg(test)]
mod tests;
mod types;
mod uses;
mod words;

pub use json::json;

use super::{LensInput, keyed};
use crate::ir::{Function, Position};
use crate::passes::{Pass, Role};
use crate::text::Picture;
use birth::Split;
use types::Types;

/// How many allocas are listed when the pane is about none of them.
const MAX_LISTED: usize = 40;
/// How many of a step's instructions are searched for an alloca.
const MAX_SEARCHED: usize = 16;

pub fn fits(input: LensInput) -> bool {
    match input.step {
        Some(step) => matches!(Pass::named(step.pass).role, Role::Sroa | Role::Mem2Reg),
        None => input.cursor.and_then(|key| keyed(input.function, key)?.alloca()).is_some(),
    }
}

pub fn draw(input: LensInput) -> Picture {
    let mut picture = Picture::default();
    let (function, types) = (input.function, Types::new(input.module, input.function));
    if input.is_whole {
        let splits = birth::of_step(input);
        splits.iter().for_each(|split| draw::split(&mut picture, input, split));
        for prediction in predict::all(types, function) {
            draw::alloca(&mut picture, input, function, &prediction);
        }
    } else if let Some((function, at)) = subject(input) {
        if let Some(split) = Split::of(input, function, at) {
            draw::split(&mut picture, input, &split);
        } else {
            for prediction in predict::some(types, function, &[at]) {
                draw::alloca(&mut picture, input, function, &prediction);
            }
        }
    } else {
        let listed: Vec<Position> = predict::allocas(function).take(MAX_LISTED).collect();
        draw::overview(&mut picture, input, &predict::some(types, function, &listed));
    }
    picture
}

/// The alloca that the cursor or else the step is about. One that is gone is found in the past.
fn subject<'a>(input: LensInput<'a>) -> Option<(&'a Function, Position)> {
    let changed = input.step.into_iter().flat_map(|step| step.changed).take(MAX_SEARCHED);
    input.cursor.iter().chain(changed).find_map(|&key| {
        input.states().find_map(|function| {
            let behind = pointer::allocas_behind(function, function.position_of(key)?);
            Some((function, *behind.first()?))
        })
    })
}
