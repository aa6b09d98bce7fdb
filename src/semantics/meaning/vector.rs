//! Moves lanes about.

use super::{WRITTEN_POISON, choose_lane};
use crate::semantics::{Cause, Kind, Lane, Logic, Machine, Program, Value};

/// The same bits in lanes of other widths. A lane is poison if any of its bits is.
pub fn regroup<M: Machine>(m: &M, program: &Program, from: &[Lane<M>], to: &[Kind]) -> Value<M> {
    if from.len() == to.len() {
        return Value::from_slice(from);
    }
    let (old, new) = (m.width(from[0].bits), to[0].width());
    // Counted from the lowest bits, which on a big-endian target are the last lane's.
    let place = |index: u32, count: usize| {
        if program.big_endian { count - 1 - index as usize } else { index as usize }
    };
    let lanes = (0..to.len() as u32).map(|index| {
        let low = place(index, to.len()) as u32 * new;
        let parts = (low / old..(low + new).div_ceil(old)).map(|source| {
            let lane = from[place(source, from.len())];
            let (start, end) = (low.max(source * old), (low + new).min((source + 1) * old));
            m.lane_of(m.extract(lane.bits, start - source * old, end - start), lane.poison)
        });
        let joined = parts.reduce(|low, high| {
            m.lane_of(m.concat(high.bits, low.bits), m.or(low.poison, high.poison))
        });
        joined.expect("a lane has at least one bit")
    });
    lanes.collect()
}

pub fn extract<M: Machine>(m: &M, vector: &[Lane<M>], index: Lane<M>) -> Lane<M> {
    let lanes = vector.iter().enumerate().skip(1);
    let mut found = lanes
        .fold(vector[0], |found, (at, &lane)| choose_lane(m, is_index(m, index, at), lane, found));
    found.poison = m.or(bad_index(m, "extractelement", index, vector.len()), found.poison);
    found
}

pub fn insert<M: Machine>(m: &M, vector: &[Lane<M>], element: Lane<M>, index: Lane<M>) -> Value<M> {
    let is_bad = bad_index(m, "insertelement", index, vector.len());
    let lanes = vector.iter().enumerate().map(|(at, &old)| {
        let lane = choose_lane(m, is_index(m, index, at), element, old);
        Lane { poison: m.or(is_bad, lane.poison), ..lane }
    });
    lanes.collect()
}

pub fn shuffle<M: Machine>(
    m: &M,
    a: &[Lane<M>],
    b: &[Lane<M>],
    mask: &[Option<usize>],
) -> Value<M> {
    let lanes = mask.iter().map(|pick| match *pick {
        Some(index) => a.get(index).copied().unwrap_or_else(|| b[index - a.len()]),
        None => m.lane_of(m.like(a[0].bits, 0), m.blame(m.yes(), WRITTEN_POISON)),
    });
    lanes.collect()
}

/// An index may be too narrow to name every lane.
fn can_hold<M: Machine>(m: &M, index: Lane<M>, number: usize) -> bool {
    number.checked_shr(m.width(index.bits)).is_none_or(|rest| rest == 0)
}

fn is_index<M: Machine>(m: &M, index: Lane<M>, at: usize) -> M::Bool {
    m.and(m.truth(can_hold(m, index, at)), m.equal(index.bits, m.like(index.bits, at as u128)))
}

fn bad_index<M: Machine>(m: &M, name: &'static str, index: Lane<M>, lanes: usize) -> M::Bool {
    let is_inside = m.below(index.bits, m.like(index.bits, lanes as u128));
    let is_outside = m.unless(m.truth(can_hold(m, index, lanes)), is_inside);
    m.or(index.poison, m.blame(is_outside, Cause::new(name, "the index is past the last lane")))
}
