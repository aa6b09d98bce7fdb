//! The same facts for scripts.

use serde_json::{Value, json};

use crate::protocol::facts::{Clobber, LoopFacts, Place};
use crate::rerun::facts::{Knowledge, Topic, with_names};
use crate::trace::{Id, Kind, View};

/// Those of `line`, or else of every argument and instruction. `view` is the state after the step.
pub fn json(view: View, topic: Topic, knowledge: &Knowledge, line: Option<Id>) -> Value {
    let function = view.trace.label(topic.function);
    let known = match knowledge {
        Knowledge::Known(known) => known,
        Knowledge::Missing(why) => return json!({ "function": function, "unanswered": why }),
        Knowledge::Awaited => return json!({ "function": function }),
    };
    let (is_before, view) = (topic.moment != view.moment, view.trace.at(topic.moment));
    let name = |place: Place| {
        let id = known.ids[place];
        (!view.name(id).is_empty()).then(|| view.reference(id))
    };
    let text = |place: Place| view.line(known.ids[place]);
    let spelled = |text: &str| with_names(view.trace, text, |id| view.reference(id));
    let of_place = |place: Place| {
        let facts = &known.facts.places[place];
        let operands = facts.operands.iter();
        let operands = operands.map(|(at, facts)| json!({ "value": name(*at), "facts": facts }));
        json!({
            "value": name(place),
            "line": text(place),
            "facts": facts.value,
            "scev": facts.evolution.as_ref().map(|it| json!({
                "expression": spelled(&it.expression),
                "unsigned_range": it.unsigned_range,
                "signed_range": it.signed_range,
            })),
            "operands": operands.collect::<Vec<_>>(),
            "loop": facts.in_loop.and_then(name),
            "clobber": facts.clobber.as_ref().map(|clobber| match *clobber {
                Clobber::Entry => json!({ "kind": "entry" }),
                Clobber::Instruction(at) => json!({ "kind": "instruction", "line": text(at) }),
                Clobber::Merge(at) => json!({ "kind": "phi", "block": name(at) }),
            }),
            "alias": facts.alias.as_ref().map(|it| json!({
                "answer": it.answer,
                "call": it.call.map(text),
                "by_addresses": it.by_addresses,
                "by_tbaa": it.by_tbaa,
                "by_scopes": it.by_scopes,
            })),
        })
    };
    let of_loop = |facts: &LoopFacts| {
        json!({
            "header": name(facts.header),
            "trip_count": facts.trip_count,
            "backedges": facts.backedges.as_deref().map(spelled),
            "symbolic_most_backedges": facts.symbolic_most_backedges.as_deref().map(spelled),
            "most_backedges": facts.most_backedges,
        })
    };
    let is_wanted = |&place: &Place| match line {
        Some(line) => known.ids[place] == line,
        None => view.trace.kind(known.ids[place]) != Kind::Block,
    };
    json!({
        "function": function,
        "llvm_version": known.llvm_version,
        "before_step": is_before,
        "missing": known.facts.missing,
        "values": (0..known.ids.len()).filter(is_wanted).map(of_place).collect::<Vec<_>>(),
        "loops": known.facts.loops.iter().map(of_loop).collect::<Vec<_>>(),
    })
}
