//! Whether an alloca can be held in one vector or one integer.

use std::rc::Rc;

use super::decide::Objection;
use super::{Act, Kind, Scalar, Shape, Slot, Use, verdict};

/// An offset this large may have wrapped around a narrow pointer, back into the alloca.
const FAR: u64 = 1 << 15;

pub fn choose<V: Copy>(slot: &Slot, uses: &[Use<V>]) -> Result<Scalar, Objection<V>> {
    let shape = &slot.shape;
    for used in uses {
        if let Some(reason) = objection(shape, used) {
            return Err((Some(used.user), reason));
        }
    }
    if !shape.has_plain_bits() {
        return Err((None, format!("{} has no integer form", shape.text)));
    }
    let accesses: Vec<_> = uses.iter().filter(|it| it.act.reads() || it.act.writes()).collect();
    let wholes = accesses.iter().filter(|it| it.covers(shape)).filter_map(|it| it.act.shape());
    let mut vectors = wholes.chain([shape]);
    if let Some(vector) = vectors.find(|vector| accesses.iter().all(|it| suits(vector, it))) {
        return Ok(Scalar::Vector(Rc::clone(vector)));
    }
    if let Some(used) = accesses.iter().find(|used| !used.indices.is_empty()) {
        return Err((
            Some(used.user),
            "has a variable offset that picks no vector's lane".to_owned(),
        ));
    }
    let bits = shape.size * 8;
    let is_copy = |act: &Act<_>| matches!(act, Act::CopyIn { .. } | Act::CopyOut { .. });
    if !slot.fits_register && accesses.iter().all(|used| is_copy(&used.act)) {
        let why = format!("it is only copied, and the target has no register for an i{bits}");
        return Err((None, why));
    }
    Ok(Scalar::Integer { bits })
}

fn objection<V>(shape: &Shape, used: &Use<V>) -> Option<String> {
    if let Some(reason) = verdict::obstacle(&used.act) {
        return Some(reason.to_owned());
    }
    let length = used.act.length().unwrap_or_default();
    let end = u64::try_from(used.offset).ok().and_then(|start| start.checked_add(length));
    match &used.act {
        Act::Merge => Some("may choose another address".to_owned()),
        Act::Load(_) | Act::Store(_)
            if used.offset.unsigned_abs() >= FAR || length > super::MOST_BYTES =>
        {
            Some(format!("{}, far outside it", verdict::span(used)))
        }
        Act::Load(access) | Act::Store(access) if !access.shape.has_plain_bits() => {
            Some(format!("has the type {}, which has no integer form", access.shape.text))
        }
        Act::Fill { .. } if end.is_none_or(|end| end > shape.size) => {
            Some(format!("{}, outside it", verdict::span(used)))
        }
        Act::CopyIn { .. } | Act::CopyOut { .. } if !used.covers(shape) => {
            Some("does not copy exactly all of it".to_owned())
        }
        _ => None,
    }
}

/// Whether `vector` is one, and the access is to all of it or to one lane.
fn suits<V>(vector: &Shape, used: &Use<V>) -> bool {
    let Kind::Vector { lane, .. } = &vector.kind else { return false };
    let accessed = used.act.shape();
    if !vector.is_dense_scalar() || !lane.is_dense_scalar() {
        return false;
    }
    if used.covers(vector) {
        return accessed.is_none_or(|accessed| accessed.is_dense_scalar());
    }
    let starts_lane = u64::try_from(used.offset)
        .is_ok_and(|offset| offset < vector.size && offset.is_multiple_of(lane.size));
    let counts_lanes = match used.indices.as_slice() {
        [] => true,
        [(_, stride)] => *stride == lane.size,
        _ => false,
    };
    starts_lane
        && counts_lanes
        && accessed.is_some_and(|it| it.is_dense_scalar() && it.size == lane.size)
}
