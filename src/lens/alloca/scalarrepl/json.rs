//! The surveys as JSON.

use serde_json::{Value, json};

use super::code::{Reader, Thing};
use crate::alloca_survey::{Decision, Scalar, Survey, Verdict};
use crate::ir::{Function, Module};
use crate::lens::alloca::predict::allocas;
use crate::lens::unread::is_understood;

pub fn json(module: &Module) -> Value {
    let all = module.functions.iter().filter(|it| is_understood(it)).flat_map(|function| {
        let reader = Reader::new(module, function);
        allocas(function).filter_map(move |at| alloca(function, &reader.survey(at)?))
    });
    json!({ "allocas": all.collect::<Vec<_>>() })
}

pub fn scalar_type(scalar: &Scalar) -> String {
    match scalar {
        Scalar::Vector(vector) => vector.text.clone(),
        Scalar::Integer { bits } => format!("i{bits}"),
    }
}

/// Enough for any aggregate that can be split, and for a look at one that cannot.
const MOST_LISTED: usize = 64;

fn alloca(function: &Function, survey: &Survey<Thing>) -> Option<Value> {
    let shape = &survey.slot.shape;
    let (decision, scalar) = match &survey.decision {
        Decision::Delete => ("delete", None),
        Decision::Promote => ("promote", None),
        Decision::Constant => ("constant", None),
        Decision::Split => ("split", None),
        Decision::Scalar(scalar) => ("scalar", Some(scalar_type(scalar))),
        Decision::Refuse => ("refuse", None),
    };
    let elements = shape.elements().take(MOST_LISTED).map(|element| {
        json!({ "begin": element.offset, "end": element.end(), "type": element.shape.text })
    });
    let uses = survey.uses.iter().filter_map(|used| {
        let (verdict, component) = match &used.verdict {
            Verdict::Pointer => ("pointer", None),
            Verdict::Component(path) => ("component", Some(path)),
            Verdict::Whole => ("whole", None),
            Verdict::Marker => ("marker", None),
            Verdict::Empty => ("empty", None),
            Verdict::Unsafe => ("unsafe", None),
        };
        Some(json!({
            "instruction": function[used.user.position()?].text.trim(),
            "offset": used.indices.is_empty().then_some(used.offset),
            "size": used.act.length(),
            "verdict": verdict,
            "component": component,
            "reason": used.reason,
        }))
    });
    Some(json!({
        "function": function.name(),
        "name": function[survey.alloca.position()?].name.as_deref(),
        "type": shape.text,
        "decision": decision,
        "scalar": scalar,
        "why": survey.why,
        "elements": elements.collect::<Vec<_>>(),
        "uses": uses.collect::<Vec<_>>(),
    }))
}
