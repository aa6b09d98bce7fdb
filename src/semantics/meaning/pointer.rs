//! Addresses, comparisons of pointers, and `getelementptr`.

use super::integer;
use crate::semantics::program::operation::{Flags, Index, Lanewise, Predicate};
use crate::semantics::{Binary, Cause, Compare, Extent, Lane, Logic, Machine, Program};

pub fn address<M: Machine>(m: &M, pointer: Lane<M>) -> M::Bits {
    m.plus(m.extent(pointer.object).address, pointer.bits)
}

pub fn is_null<M: Machine>(m: &M, pointer: Lane<M>) -> M::Bool {
    m.is_zero(address(m, pointer))
}

/// Where null is a valid address, nothing is known of what lies there.
pub fn extent<M: Machine>(m: &M, program: &Program, object: M::Object) -> Extent<M> {
    let mut extent = m.extent(object);
    if program.null_is_valid {
        extent.unknown = m.or(extent.unknown, m.same_object(object, m.no_object()));
    }
    extent
}

/// `width` is that of the result.
pub fn lanewise<M: Machine>(
    m: &M,
    op: Lanewise,
    flags: Flags,
    width: u32,
    lanes: &[Lane<M>],
) -> Lane<M> {
    let (first, poison) = (lanes[0], m.any_poison(lanes));
    match op {
        Lanewise::PointerToInt => m.lane_of(m.resize(address(m, first), width, false), poison),
        Lanewise::IntToPointer => {
            Lane { poison, ..m.pointer_to(m.resize(first.bits, width, false)) }
        }
        Lanewise::PointerMask => {
            let cleared =
                m.bit_and(address(m, first), m.bit_not(m.resize(lanes[1].bits, width, true)));
            Lane { bits: m.minus(first.bits, cleared), poison, object: first.object }
        }
        Lanewise::Compare(predicate) => {
            let mut result = m.lane_of(m.as_bit(compare(m, predicate, first, lanes[1])), poison);
            if flags.samesign {
                integer::check_same_sign(
                    m,
                    flags,
                    &mut result,
                    address(m, first),
                    address(m, lanes[1]),
                );
            }
            result
        }
        _ => unreachable!("the types of {op:?} were checked"),
    }
}

/// Compares addresses. Where the outcome is the same wherever the objects lie, it does without them.
pub fn compare<M: Machine>(m: &M, predicate: Predicate, a: Lane<M>, b: Lane<M>) -> M::Bool {
    let (of_a, of_b) = (m.extent(a.object), m.extent(b.object));
    let surely = |condition| m.known(condition) == Some(true);
    let reaches = |at: Lane<M>, extent: &Extent<M>| surely(m.not(m.below(extent.size, at.bits)));
    let is_inside = |at: Lane<M>, extent: &Extent<M>| {
        surely(m.and(m.below(at.bits, extent.size), extent.alive))
    };
    match (m.known(m.same_object(a.object, b.object)), predicate.compare) {
        (Some(true), Compare::Eq) => integer::holds(m, predicate, a.bits, b.bits),
        (Some(true), Compare::Ult) if reaches(a, &of_a) && reaches(b, &of_b) => {
            integer::holds(m, predicate, a.bits, b.bits)
        }
        (Some(false), Compare::Eq)
            if is_inside(a, &of_a)
                && is_inside(b, &of_b)
                && surely(m.or(of_a.local, of_b.local)) =>
        {
            m.truth(predicate.negated)
        }
        _ => {
            integer::holds(m, predicate, m.plus(of_a.address, a.bits), m.plus(of_b.address, b.bits))
        }
    }
}

/// `lanes` are the base and the indices.
pub fn offset<M: Machine>(
    m: &M,
    program: &Program,
    flags: Flags,
    indices: &[Index],
    lanes: &[Lane<M>],
) -> Lane<M> {
    let (base, width) = (lanes[0], program.pointer_width);
    let mut result = Lane { poison: m.any_poison(lanes), ..base };
    let is_signed = flags.inbounds || flags.nusw;
    let extent = (is_signed || flags.nuw).then(|| extent(m, program, base.object));
    // Within the bounds of an object no address wraps.
    let stays_inside = flags.inbounds
        && extent.as_ref().is_some_and(|extent| m.known(extent.unknown) == Some(false));
    let [mut signed_wrap, mut unsigned_wrap, mut leaves, mut moves] = [m.no(); 4];
    let mut total = None;
    for (index, lane) in indices.iter().zip(&lanes[1..]) {
        let mut check = |overflows: &dyn Fn(bool) -> M::Bool| {
            if is_signed {
                signed_wrap = m.or(signed_wrap, overflows(true));
            }
            if flags.nuw {
                unsigned_wrap = m.or(unsigned_wrap, overflows(false));
            }
        };
        let step = match *index {
            Index::Field(bytes) => m.number(width, bytes.into()),
            Index::Stride(bytes) => {
                check(&|signed| m.is_cut(lane.bits, width, signed));
                let (count, stride) =
                    (m.resize(lane.bits, width, true), m.number(width, bytes.into()));
                if bytes > 1 {
                    check(&|signed| m.overflows(Binary::Mul, signed, count, stride));
                }
                if bytes == 1 { count } else { m.binary(Binary::Mul, count, stride) }
            }
        };
        if m.known_number(step) == Some(0) {
            continue;
        }
        if let Some(total) = total {
            check(&|signed| m.overflows(Binary::Add, signed, total, step));
        }
        total = Some(total.map_or(step, |total| m.plus(total, step)));
        let before = result.bits;
        result.bits = m.plus(before, step);
        let Some(extent) = &extent else { continue };
        if stays_inside {
            check(&|signed| if signed { m.no() } else { m.is_negative(step) });
        } else {
            let from = m.plus(extent.address, before);
            let carries = m.overflows(Binary::Add, false, from, step);
            // Adding a negative number carries unless it wraps.
            check(&|signed| {
                if signed {
                    m.choose_bool(m.is_negative(step), m.not(carries), carries)
                } else {
                    carries
                }
            });
        }
        if flags.inbounds {
            moves = m.or(moves, m.is_nonzero(step));
            leaves = m.or(leaves, m.below(extent.size, result.bits));
        }
    }
    if let Some(extent) = extent.filter(|_| flags.inbounds) {
        let is_outside = m.and(moves, m.or(leaves, m.below(extent.size, base.bits)));
        let cause = Cause::new("inbounds", "the pointer is outside its object");
        m.poison_if(&mut result, m.unless(is_outside, extent.unknown), cause);
    }
    let culprit = if flags.inbounds { "inbounds" } else { "nusw" };
    m.poison_if(
        &mut result,
        signed_wrap,
        Cause::new(culprit, "the offset or the address overflows"),
    );
    m.poison_if(
        &mut result,
        unsigned_wrap,
        Cause::new("nuw", "the offset is negative, or the address wraps"),
    );
    result
}
