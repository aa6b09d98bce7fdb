//! Lays a tuple's operands against those that it must have.

use super::carrier::Carrier;
use super::nodes::{NodeRef, describe};
use crate::ir::{Metadata, Type};
use crate::text::{Ink, Picture, ordinal};
use crate::verifier::Explanation;
use crate::verifier::case::Case;

/// What an operand must be, in words and as a test.
#[derive(Clone, Copy)]
pub struct Slot(pub &'static str, pub fn(&Case, &Metadata) -> bool);

pub const STRING: Slot = Slot("a string", |_, operand| operand.string().is_some());
pub const INTEGER: Slot = Slot("an integer", |_, operand| operand.int().is_some());
pub const NODE: Slot = Slot("a node", |case, operand| case.module.node(operand).is_some());

pub fn is_integer(operand: &Metadata, bits: u32) -> bool {
    operand.int().is_some() && operand.value().is_some_and(|value| value.ty == Type::Int(bits))
}

/// How many operands are shown on each side of the faulty one.
const CONTEXT: usize = 4;

/// The first fault of `node`, which plays the `role`. After `slots` come any number of `rest`.
pub fn misfit(
    case: &Case,
    role: &str,
    node: &NodeRef,
    slots: &[Slot],
    rest: Option<Slot>,
) -> Option<Explanation> {
    let slot = |index: usize| slots.get(index).copied().or(rest);
    let fits = |index: usize| {
        slot(index)
            .zip(node.operands.get(index))
            .is_some_and(|(slot, operand)| slot.1(case, operand))
    };
    let (count, written) = (node.operands.len().max(slots.len()), node.written());
    let fault = (0..count).find(|&index| !fits(index))?;
    let mut evidence = Picture::default();
    evidence
        .row(None)
        .cell(Ink::Dim, "operand", 9)
        .cell(Ink::Dim, "is", 22)
        .add(Ink::Dim, "must be");
    for index in fault.saturating_sub(CONTEXT)..count.min(fault + CONTEXT + 1) {
        let (ink, mark) = if fits(index) { (Ink::Plain, "") } else { (Ink::Bad, " ✗") };
        evidence
            .row(None)
            .cell(ink, &format!("{}{mark}", ordinal(index)), 9)
            .cell(ink, written.get(index).unwrap_or(&"missing"), 21)
            .pad_to(31)
            .add(Ink::Plain, slot(index).map_or("absent", |slot| slot.0));
    }
    let name = node.id.map_or("the tuple".to_owned(), |_| node.name());
    let which = ordinal(fault);
    let (title, label, help) = match (node.operands.get(fault), slot(fault)) {
        (Some(operand), Some(Slot(wanted, _))) => (
            format!("the {which} operand of {role} is {}", describe(case, operand)),
            format!("must be {wanted}"),
            format!("make the {which} operand of {name} {wanted}"),
        ),
        (None, Some(Slot(wanted, _))) => (
            format!("{role} lacks its {which} operand"),
            format!("needs {wanted}"),
            format!("add {wanted} to {name}"),
        ),
        (_, None) => (
            format!("{role} has too many operands: {count}, where it takes {}", slots.len()),
            "not expected".to_owned(),
            format!("remove `{}` from {name}", written.get(fault..)?.join(", ")),
        ),
    };
    let place = node.operand_range(case, fault);
    Some(
        Explanation::new(title)
            .label(place.clone(), label)
            .evidence(evidence)
            .help(help)
            .caused_by(place),
    )
}

/// The first label gives the finding its line, which should be the attachment's.
pub fn lead_with_attachment(
    case: &Case,
    carrier: &Carrier,
    mut explanation: Explanation,
) -> Explanation {
    let overlaps = |range: &std::ops::Range<usize>| {
        explanation.labels.first().is_some_and(|(first, _)| range.contains(&first.start))
    };
    if let Some(range) = carrier.range(case).filter(|range| !overlaps(range)) {
        explanation.labels.insert(0, (range, format!("attached to {}", carrier.owner())));
    }
    explanation
}

/// [`misfit`] for the node of an attachment.
pub fn attached_misfit(
    case: &Case,
    carrier: &Carrier,
    slots: &[Slot],
    rest: Option<Slot>,
) -> Option<Explanation> {
    let role = format!("the `!{}` node", carrier.attachment.kind);
    Some(lead_with_attachment(case, carrier, misfit(case, &role, &carrier.node, slots, rest)?))
}
