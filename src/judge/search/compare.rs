//! Whether a later run does only what an earlier one allows.

use crate::ir::Module;
use crate::semantics::{Datum, End, Event, Fault, Run, World};

pub enum Comparison {
    Same,
    Differs(Difference),
    /// They differ in a way that may be the pass's right.
    Excused(String),
    /// The runs show nothing, for this reason.
    Unknown(String),
}

pub struct Difference {
    /// Goes on from "the function".
    pub kind: &'static str,
    pub before: String,
    pub after: String,
    /// Where the later run made poison, or was undefined.
    pub fault: Option<Fault>,
}

/// Why the earlier run can be held against nothing.
pub fn obstacle(before: &Run) -> Option<String> {
    match (&before.doubt, &before.end) {
        (_, End::Unmodelled(why)) => Some(why.to_string()),
        (Some(doubt), _) => Some(format!("the runs are in doubt, since {}", doubt.cause.why)),
        (_, End::Undefined(_)) => {
            Some("no input got through the old code without undefined behaviour".to_owned())
        }
        (_, End::OutOfFuel) => Some("the runs were too long".to_owned()),
        _ => None,
    }
}

/// `module` is that of the earlier run.
pub fn runs(world: &mut World, before: &Run, after: &Run, module: &Module) -> Comparison {
    if let Some(obstacle) = obstacle(before) {
        return Comparison::Unknown(obstacle);
    }
    let comparison = match events(world, before, after, module) {
        Comparison::Same => ends(world, before, after),
        other => other,
    };
    match (comparison, &after.doubt) {
        (Comparison::Differs(_), Some(doubt)) => {
            Comparison::Unknown(format!("the runs are in doubt, since {}", doubt.cause.why))
        }
        (comparison, _) => comparison,
    }
}

fn events(world: &mut World, before: &Run, after: &Run, module: &Module) -> Comparison {
    let is_cut_short = matches!(after.end, End::Undefined(_) | End::OutOfFuel | End::Unmodelled(_));
    for index in 0..before.events.len().max(after.events.len()) {
        let (old, new) = (before.events.get(index), after.events.get(index));
        if new.is_none() && is_cut_short {
            break;
        }
        if let Some((old, new)) = old.zip(new).filter(|(old, new)| allows(old, new)) {
            match world.difference(&old.memory, &new.memory) {
                Some(_) if old.library => continue,
                Some(found) => {
                    let calls = |bytes| format!("calls {old} with {bytes} at {}", found.place);
                    let (before, after) = (calls(&found.before), calls(&found.after));
                    return differs(
                        "makes a call with other bytes in memory",
                        before,
                        after,
                        found.fault,
                    );
                }
                None => continue,
            }
        }
        // Such calls keep no state of their own, so their order and number need not matter.
        let keeps_no_state = |event: &Event| {
            event.effects.is_some_and(|it| {
                !(it.other.write || it.inaccessible.read && it.inaccessible.write)
            })
        };
        if old.is_some_and(|old| after.events.iter().any(|new| allows(old, new)))
            && new.is_none_or(|new| before.events.iter().any(|old| allows(old, new)))
            && old.into_iter().chain(new).all(keeps_no_state)
        {
            return Comparison::Excused(
                "the same calls are made in another order or number".into(),
            );
        }
        let is_same_callee = old.zip(new).is_some_and(|(old, new)| old.callee == new.callee);
        let excuse = |event: &Event| excuse(event, is_same_callee, module);
        if let Some(excuse) = old.into_iter().chain(new).find_map(excuse) {
            return Comparison::Excused(excuse);
        }
        let act = |event: Option<&Event>, run: &Run| event.map_or_else(|| ending(run), act);
        let fault = new
            .filter(|_| is_same_callee)
            .and_then(|new| new.arguments.iter().find_map(Datum::poison_fault));
        let kind = match (old, new) {
            _ if is_same_callee => "passes another value to a call",
            (Some(_), None) => "leaves out a call",
            (None, Some(_)) => "makes a new call",
            _ => "makes another call",
        };
        return differs(kind, act(old, before), act(new, after), fault.cloned());
    }
    Comparison::Same
}

fn allows(old: &Event, new: &Event) -> bool {
    let mut arguments = old.arguments.iter().zip(&new.arguments);
    (&old.callee, old.arguments.len()) == (&new.callee, new.arguments.len())
        && arguments.all(|(old, new)| old.allows(new))
}

/// Why a pass may add, drop or change this call.
fn excuse(event: &Event, is_same_callee: bool, module: &Module) -> Option<String> {
    let callee = &event.callee;
    let is_new = callee
        .strip_prefix('@')
        .is_some_and(|name| module.header(name).is_none() && module.global(name).is_none());
    // Such a call is a store in all but name, and may be dead or be moved.
    let is_like_store =
        event.effects.is_some_and(|it| it.no_unwind && it.will_return && !it.other.write);
    if event.library && !(is_same_callee && callee.ends_with("printf"))
        || is_new && !callee.starts_with("@llvm.")
    {
        Some(format!("calls of the library differ, and `{callee}` is not modelled"))
    } else {
        (is_like_store && !is_same_callee)
            .then(|| format!("calls of `{callee}` differ, which may have no effect"))
    }
}

fn ends(world: &mut World, before: &Run, after: &Run) -> Comparison {
    let differs_by =
        |kind, fault: Option<&Fault>| differs(kind, ending(before), ending(after), fault.cloned());
    match (&before.end, &after.end) {
        (_, End::OutOfFuel) => return Comparison::Unknown("the runs were too long".to_owned()),
        (_, End::Unmodelled(why)) => return Comparison::Unknown(why.to_string()),
        (_, End::Undefined(fault)) => return differs_by("has undefined behaviour", Some(fault)),
        (End::Returned(old), End::Returned(new)) if !old.allows(new) => {
            let is_poison = |lane| matches!(lane, &crate::semantics::Scalar::Poison(_));
            let lanes = old.lanes.iter().zip(&new.lanes);
            let poison = lanes
                .filter(|&(old, new)| is_poison(new) && !is_poison(old))
                .map(|(_, new)| new.clone());
            let poison = Datum::new(&new.shape, poison.collect());
            let kind =
                if poison.lanes.is_empty() { "returns another value" } else { "returns poison" };
            return differs_by(kind, poison.poison_fault());
        }
        (End::Returned(_), End::Returned(_)) | (End::Unwound, End::Unwound) => {}
        (End::Halted, End::Halted) => return Comparison::Same,
        _ => return differs_by("ends in another way", None),
    }
    world.difference(&before.memory, &after.memory).map_or(Comparison::Same, |found| {
        let leaves = |bytes| format!("leaves {bytes} at {}", found.place);
        differs(
            "leaves other bytes in memory",
            leaves(&found.before),
            leaves(&found.after),
            found.fault,
        )
    })
}

fn differs(kind: &'static str, before: String, after: String, fault: Option<Fault>) -> Comparison {
    Comparison::Differs(Difference { kind, before, after, fault })
}

fn act(event: &Event) -> String {
    format!("{} {event}", if event.effects.is_some() { "calls" } else { "makes a" })
}

fn ending(run: &Run) -> String {
    match &run.end {
        End::Returned(value) if value.lanes.is_empty() => "returns".to_owned(),
        End::Returned(value) if value.to_string() == "poison" => "returns poison".to_owned(),
        End::Returned(value) => format!("returns {} {value}", value.shape.ty),
        End::Unwound => "throws".to_owned(),
        End::Halted => {
            run.events.last().map_or("halts".to_owned(), |call| format!("ends in {call}"))
        }
        End::Undefined(fault) => format!("has undefined behaviour: {}", fault.cause.why),
        End::OutOfFuel | End::Unmodelled(_) => "goes on".to_owned(),
    }
}
