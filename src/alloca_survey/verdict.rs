//! Whether one use lets its alloca be split.

use super::{Act, Code, Kind, Shape, Use, Verdict};
use crate::text::counted;

/// The words, for or against, follow the user's name.
pub fn judge<C: Code>(
    code: &C,
    shape: &Shape,
    used: &Use<C::Value>,
) -> Result<(Verdict, String), String> {
    if let Some(reason) = obstacle(&used.act) {
        return Err(reason.to_owned());
    }
    let own_indices = match &used.act {
        Act::Offset { indices, .. } => indices.as_slice(),
        _ => &[],
    };
    if let Some((index, _)) = used.indices.iter().chain(own_indices).next() {
        return Err(format!("depends on the variable index {}", code.name(*index)));
    }
    let offset = used.offset;
    match (&used.act, used.merge) {
        (Act::Offset { .. }, Some(merge)) if used.act.moves() => {
            Err(format!("moves on from {}, which may point elsewhere", code.name(merge)))
        }
        (Act::Offset { bytes, .. }, _) => {
            Ok((Verdict::Pointer, format!("points at byte {}", offset.saturating_add(*bytes))))
        }
        (Act::Merge, _) => {
            let element = u64::try_from(offset).ok().and_then(|offset| shape.element_at(offset));
            if element.is_none() && (offset != 0 || shape.is_aggregate()) {
                return Err(format!("may point at byte {offset}, which is in no element"));
            }
            Ok((Verdict::Pointer, format!("may point at byte {offset}")))
        }
        (Act::Lifetime { .. }, Some(merge)) => {
            Err(format!("marks {}, which may point elsewhere", code.name(merge)))
        }
        (Act::Lifetime { .. }, None) => Ok((Verdict::Marker, "marks the lifetime".to_owned())),
        _ => judge_access(code, shape, used),
    }
}

/// What keeps an alloca in memory, whatever its type and wherever the use points.
pub fn obstacle<V>(act: &Act<V>) -> Option<&'static str> {
    match act {
        Act::Escape(reason) => Some(reason),
        Act::Lend => Some("takes the address as an argument"),
        _ if act.is_volatile() => Some("is volatile"),
        _ if act.is_atomic() => Some("is atomic"),
        _ if act.shape().is_some_and(|shape| shape.kind == Kind::Scalable) => {
            Some("has a scalable type")
        }
        _ if (act.reads() || act.writes()) && act.length().is_none() => {
            Some("has a variable length")
        }
        _ => None,
    }
}

fn judge_access<C: Code>(
    code: &C,
    shape: &Shape,
    used: &Use<C::Value>,
) -> Result<(Verdict, String), String> {
    let verb = verb(&used.act);
    let length = used.act.length().unwrap_or_default();
    let accessed = used.act.shape();
    if length == 0 && used.merge.is_none() {
        return Ok((Verdict::Empty, format!("{verb} nothing")));
    }
    let sizes = [length, accessed.map_or(length, |accessed| accessed.size)];
    let start = u64::try_from(used.offset).ok();
    let component = start.and_then(|start| shape.component(start, sizes));
    // A sole element is also the whole. A copy of it is better off as a load and a store.
    let is_direct_copy = accessed.is_none() && used.merge.is_none() && used.covers(shape);
    if let Some(path) = component.filter(|_| !is_direct_copy) {
        let indices: Vec<_> = path.iter().map(u64::to_string).collect();
        return Ok((Verdict::Component(path), format!("{verb} element {}", indices.join("."))));
    }
    let has_own_type = used.is_at_start() && accessed.is_some_and(|it| it.text == shape.text);
    if !used.covers(shape) && !has_own_type {
        let is_inside = start.is_some_and(|start| start.saturating_add(length) <= shape.size);
        let place = if is_inside { "is no component of" } else { "reaches outside" };
        return Err(format!("{}, which {place} {}", span(used), shape.text));
    }
    match (accessed, used.merge) {
        (_, Some(merge)) if shape.is_aggregate() => {
            Err(format!("{verb} all of it through {}", code.name(merge)))
        }
        (None, _) => Ok((Verdict::Whole, format!("{verb} all of it"))),
        (Some(accessed), _) => {
            let reason = format!("{verb} all of it as {}", accessed.text);
            let is_integer = accessed.kind == Kind::Integer && accessed.bits == length * 8;
            if is_integer || !shape.is_aggregate() || accessed.has_elements_of(shape) {
                Ok((Verdict::Whole, reason))
            } else {
                Err(format!("{reason}, which has other elements"))
            }
        }
    }
}

fn verb<V>(act: &Act<V>) -> &'static str {
    match act {
        Act::Fill { .. } => "fills",
        _ if act.reads() => "reads",
        _ => "writes",
    }
}

/// `reads 2 bytes at offset 6`.
pub fn span<V>(used: &Use<V>) -> String {
    let length = counted(used.act.length().unwrap_or_default() as usize, "byte");
    format!("{} {length} at offset {}", verb(&used.act), used.offset)
}
