//! From the uses of an alloca to its fate.

use super::{
    Act, Code, Decision, Kind, MOST_BYTES, MOST_ELEMENTS, MOST_FIELDS, Scalar, Slot, Use, Verdict,
    one_scalar, verdict,
};
use crate::text::counted;

pub fn decide<C: Code>(
    code: &C,
    alloca: C::Value,
    slot: &Slot,
    uses: &[Use<C::Value>],
) -> (Decision, String) {
    let name = code.name(alloca);
    match choose(code, slot, uses) {
        Ok((decision, why)) => (decision, format!("{name} {why}")),
        Err(why) => (Decision::Refuse, format!("{name} stays in memory: {why}")),
    }
}

/// A user and words that follow its name, or words that stand alone.
pub type Objection<V> = (Option<V>, String);

fn spell<C: Code>(code: &C, (user, reason): &Objection<C::Value>) -> String {
    user.map_or_else(|| reason.clone(), |user| format!("{} {reason}", code.name(user)))
}

fn choose<C: Code>(
    code: &C,
    slot: &Slot,
    uses: &[Use<C::Value>],
) -> Result<(Decision, String), String> {
    if !slot.is_in_entry {
        return Err("it is not in the entry block".to_owned());
    }
    if uses.iter().all(|used| matches!(used.act, Act::Offset { .. } | Act::Lifetime { .. })) {
        return Ok((Decision::Delete, "is deleted: nothing reads or writes it".to_owned()));
    }
    if slot.has_count {
        return Err("it allocates a number of elements, not one value".to_owned());
    }
    let mut stuck_merge = None;
    if uses.iter().all(|used| suits_mem2reg(slot, used)) {
        let merges = uses.iter().filter(|it| matches!(it.act, Act::Merge) && it.merge.is_none());
        stuck_merge = merges.into_iter().find_map(|used| code.speculation(used.user).err());
        if stuck_merge.is_none() {
            let why = format!("is promoted: it is only loaded and stored as {}", slot.shape.text);
            return Ok((Decision::Promote, why));
        }
    }
    if slot.shape.kind == Kind::Scalable {
        return Err("its size is not known until run time".to_owned());
    }
    if slot.is_special {
        return Err("it is not in the stack's address space".to_owned());
    }
    if let Some(global) = copied_constant(slot, uses) {
        let why = format!("is replaced by {global}: it is a copy of that constant, and only read");
        return Ok((Decision::Constant, why));
    }
    if let Some((user, reason)) =
        uses.iter().find_map(|used| Some((used.user, verdict::obstacle(&used.act)?)))
    {
        return Err(format!("{} {reason}", code.name(user)));
    }
    take_apart(code, slot, uses).map_err(|why| stuck_merge.unwrap_or(why))
}

/// Splitting comes first, unless no use would be the simpler for it.
fn take_apart<C: Code>(
    code: &C,
    slot: &Slot,
    uses: &[Use<C::Value>],
) -> Result<(Decision, String), String> {
    let shape = &slot.shape;
    match shape.size {
        0 => return Err("it has no bytes".to_owned()),
        1..=MOST_BYTES => {}
        size => return Err(format!("its {size} bytes are over the limit of {MOST_BYTES}")),
    }
    let scalar = one_scalar::choose(slot, uses);
    let not_split = match can_split(code, slot, uses) {
        Ok(()) if scalar.is_ok() && is_only_an_integer(slot, uses) => {
            (None, "no use picks out an element".to_owned())
        }
        Ok(()) => {
            let count = shape.elements().filter(|element| element.shape.size > 0).count();
            let parts = counted(count, "element");
            let why =
                format!("is split into {parts}: each use touches one component, or the whole");
            return Ok((Decision::Split, why));
        }
        Err(reason) => reason,
    };
    match scalar {
        Ok(scalar) => {
            let ty = match &scalar {
                Scalar::Vector(vector) => vector.text.clone(),
                Scalar::Integer { bits } => format!("i{bits}"),
            };
            let why = if shape.is_aggregate() {
                format!("becomes one {ty} and is not split: {}", spell(code, &not_split))
            } else {
                format!("becomes one {ty}: not every use is a load or store of {}", shape.text)
            };
            Ok((Decision::Scalar(scalar), why))
        }
        Err(objection) if !shape.is_aggregate() => Err(spell(code, &objection)),
        Err(objection) => {
            let since = match &objection {
                (user @ Some(_), reason) if *user == not_split.0 => format!("that use {reason}"),
                _ => spell(code, &objection),
            };
            Err(format!("{}; nor can it be one scalar, since {since}", spell(code, &not_split)))
        }
    }
}

/// mem2reg minds neither atomics nor the size, but wants the alloca's own type.
fn suits_mem2reg<V>(slot: &Slot, used: &Use<V>) -> bool {
    match &used.act {
        Act::Load(access) | Act::Store(access) => {
            !access.is_volatile && access.shape.text == slot.shape.text
        }
        Act::Offset { .. } => !used.act.moves(),
        Act::Merge | Act::Lifetime { .. } => true,
        _ => false,
    }
}

/// The name of the global, if one copy from it is the only write.
fn copied_constant<'a, V>(slot: &Slot, uses: &'a [Use<V>]) -> Option<&'a str> {
    let mut writes = uses.iter().filter(|used| used.act.writes());
    let copy = writes.next().filter(|copy| copy.is_at_start() && writes.next().is_none())?;
    let Act::CopyIn { constant: Some(constant), .. } = &copy.act else { return None };
    let is_plain = |act: &Act<V>| {
        !matches!(act, Act::Merge | Act::Escape(_)) && !act.is_volatile() && !act.is_atomic()
    };
    let can_stand_in = constant.size >= slot.shape.size && constant.align >= slot.align;
    (can_stand_in && uses.iter().all(|used| is_plain(&used.act))).then_some(&constant.name)
}

fn can_split<C: Code>(
    code: &C,
    slot: &Slot,
    uses: &[Use<C::Value>],
) -> Result<(), Objection<C::Value>> {
    let shape = &slot.shape;
    let (most, noun) = match shape.kind {
        Kind::Struct(_) => (MOST_FIELDS, "fields"),
        Kind::Array { .. } => (MOST_ELEMENTS, "elements"),
        _ => return Err((None, format!("{} has no elements", shape.text))),
    };
    if shape.element_count() > most {
        let count = shape.element_count();
        return Err((None, format!("its {count} {noun} are over the limit of {most}")));
    }
    if let Some(used) = uses.iter().find(|used| used.verdict == Verdict::Unsafe) {
        return Err((Some(used.user), used.reason.clone()));
    }
    // What goes into the padding and comes out again may be a union's other member.
    let mut raw = uses.iter().filter(|used| is_raw_whole(used));
    let writer = raw.clone().find(|used| used.act.writes());
    match (shape.padding(), writer, raw.find(|used| used.act.reads())) {
        (Some(gap), Some(writer), Some(reader)) => {
            let (gap, reader) = (format!("[{}, {})", gap.start, gap.end), code.name(reader.user));
            Err((Some(writer.user), format!("writes the padding at {gap}, and {reader} reads it")))
        }
        _ => Ok(()),
    }
}

/// An access to all the bytes, those between the elements too.
fn is_raw_whole<V>(used: &Use<V>) -> bool {
    used.verdict == Verdict::Whole && !used.act.shape().is_some_and(|shape| shape.is_aggregate())
}

fn is_only_an_integer<V>(slot: &Slot, uses: &[Use<V>]) -> bool {
    let mut accesses = uses.iter().filter(|used| used.act.reads() || used.act.writes());
    slot.shape.element_count() > 1
        && accesses.clone().all(is_raw_whole)
        && accesses.any(|used| used.act.shape().is_some())
}
