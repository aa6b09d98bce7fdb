//! The predictions as JSON.

use serde_json::{Value, json};

use super::predict::{self, Prediction};
use super::types::Types;
use super::words::{becomes, verb};
use crate::ir::{Function, Module};
use crate::lens::unread::is_understood;

pub fn json(module: &Module) -> Value {
    let allocas = module.functions.iter().filter(|it| is_understood(it)).flat_map(|function| {
        let predictions = predict::all(Types::new(module, function), function);
        predictions.into_iter().map(|prediction| alloca(function, &prediction))
    });
    json!({ "allocas": allocas.collect::<Vec<_>>() })
}

fn alloca(function: &Function, prediction: &Prediction) -> Value {
    let partitions = prediction.parts.iter().map(|part| {
        json!({
            "begin": part.bytes.start,
            "end": part.bytes.end,
            "type": part.form.ty.to_string(),
            "becomes": becomes(prediction, part),
        })
    });
    let slices = prediction.uses.slices.iter().map(|slice| {
        json!({
            "begin": slice.bytes.start,
            "end": slice.bytes.end,
            "kind": verb(&function[slice.at]),
            "splittable": slice.is_splittable,
            "instruction": function[slice.at].text.trim(),
        })
    });
    let obstacle = prediction.obstacle();
    json!({
        "function": function.name(),
        "name": function[prediction.at].name.as_deref(),
        "size": prediction.size,
        "survives": obstacle.is_some(),
        "reason": obstacle.map(|obstacle| obstacle.reason.describe()),
        "blame": obstacle.map(|obstacle| function[obstacle.at].text.trim()),
        "partitions": partitions.collect::<Vec<_>>(),
        "slices": slices.collect::<Vec<_>>(),
    })
}
