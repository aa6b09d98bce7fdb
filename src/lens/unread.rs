//! Lines in a syntax that the reader does not know. Nothing can be concluded from them.

use serde_json::{Value, json};

use super::LensInput;
use crate::ir::{Function, Module, Placed};
use crate::text::{Ink, Picture};

const MOST_SHOWN: usize = 3;

fn lines(function: &Function) -> impl Iterator<Item = &Placed> {
    function.instructions().map(|(_, placed)| placed).filter(|placed| placed.opaque)
}

/// One such line may use any alloca in any way, so only these functions get verdicts on theirs.
pub fn is_understood(function: &Function) -> bool {
    lines(function).next().is_none()
}

/// Empty if every line is understood.
pub fn warning(input: LensInput, consequence: &str) -> Picture {
    let mut picture = Picture::default();
    if !is_understood(input.function) {
        let text = format!("irstep does not understand the syntax below, so {consequence}.");
        picture.say(None, Ink::Warning, 0, input.width, &text);
    }
    for line in lines(input.function).take(MOST_SHOWN) {
        picture.row(Some(line.key)).pad_to(2).cell(
            Ink::Plain,
            line.text.trim(),
            input.width.saturating_sub(2),
        );
    }
    picture
}

pub fn json(module: &Module) -> Vec<Value> {
    let all = module.functions.iter().flat_map(|function| {
        lines(function)
            .map(|line| json!({"function": function.name(), "instruction": line.text.trim()}))
    });
    all.collect()
}
