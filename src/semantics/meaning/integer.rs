//! Instructions and intrinsics on integers.

use super::require_defined;
use crate::semantics::program::operation::{Flags, Lanewise, Predicate};
use crate::semantics::{Binary, Cause, Lane, Logic, Machine};

/// `width` is that of the result.
pub fn lanewise<M: Machine>(
    m: &M,
    op: Lanewise,
    flags: Flags,
    width: u32,
    lanes: &[Lane<M>],
) -> Lane<M> {
    let (a, b) = (lanes[0].bits, lanes[lanes.len().min(2) - 1].bits);
    let mut result = m.lane_of(a, m.any_poison(lanes));
    result.bits = match op {
        Lanewise::Integer(op) => return binary(m, op, flags, lanes[0], lanes[1]),
        Lanewise::Compare(predicate) => {
            check_same_sign(m, flags, &mut result, a, b);
            m.as_bit(holds(m, predicate, a, b))
        }
        Lanewise::Resize { signed } => {
            if flags.nuw {
                m.poison_if(
                    &mut result,
                    m.is_cut(a, width, false),
                    Cause::new("nuw", "bits that are set are cut off"),
                );
            }
            if flags.nsw {
                m.poison_if(
                    &mut result,
                    m.is_cut(a, width, true),
                    Cause::new("nsw", "the signed value does not fit"),
                );
            }
            check_not_negative(m, flags, &mut result, a);
            m.resize(a, width, signed)
        }
        Lanewise::Extreme { greatest: true, signed } => m.choose(m.less(signed, a, b), b, a),
        Lanewise::Extreme { greatest: false, signed } => m.choose(m.less(signed, a, b), a, b),
        Lanewise::Saturating { op, signed } => {
            if op == Binary::Shl {
                m.poison_if(&mut result, shifts_too_far(m, b), Cause::new("shl.sat", TOO_FAR));
            }
            saturating(m, op, signed, a, b)
        }
        Lanewise::ThreeWay { signed } => {
            let above = m.resize(m.as_bit(m.less(signed, b, a)), width, false);
            m.choose(m.less(signed, a, b), m.all_ones(width), above)
        }
        Lanewise::Funnel { left } => {
            let whole = m.number(width, width.into());
            let amount = m.binary(Binary::URem, lanes[2].bits, whole);
            let rest = m.minus(whole, amount);
            let (up, down) = if left { (amount, rest) } else { (rest, amount) };
            m.bit_or(m.binary(Binary::Shl, a, up), m.binary(Binary::LShr, b, down))
        }
        Lanewise::Absolute => {
            let forbidden = lanes.get(1).map_or(m.yes(), |flag| m.is_nonzero(flag.bits));
            let is_least = m.equal(a, m.signed_minimum(width));
            let cause =
                Cause::new("is_int_min_poison", "the operand of `abs` is the least integer");
            m.poison_if(&mut result, m.and(forbidden, is_least), cause);
            m.choose(m.is_negative(a), m.minus(m.like(a, 0), a), a)
        }
        Lanewise::CountOnes => {
            let narrow = width.ilog2() + 1;
            let bits = (0..width).map(|index| m.resize(m.extract(a, index, 1), narrow, false));
            m.resize(bits.fold(m.number(narrow, 0), |sum, bit| m.plus(sum, bit)), width, false)
        }
        Lanewise::CountZeros { leading } => {
            let cause = Cause::new("is_zero_poison", "the operand whose zeros are counted is zero");
            m.poison_if(&mut result, m.and(m.is_nonzero(b), m.is_zero(a)), cause);
            m.resize(count_zeros(m, a, leading), width, false)
        }
        Lanewise::FindFirstSet => {
            let place =
                m.plus(m.resize(count_zeros(m, a, false), width, false), m.number(width, 1));
            m.choose(m.is_zero(a), m.number(width, 0), place)
        }
        Lanewise::Reverse(group) => {
            let groups = (1..width / group).map(|index| m.extract(a, index * group, group));
            groups.fold(m.extract(a, 0, group), |high, low| m.concat(high, low))
        }
        _ => unreachable!("the types of {op:?} were checked"),
    };
    result
}

pub fn holds<M: Machine>(m: &M, predicate: Predicate, a: M::Bits, b: M::Bits) -> M::Bool {
    let (a, b) = if predicate.swapped { (b, a) } else { (a, b) };
    let outcome = m.compare(predicate.compare, a, b);
    if predicate.negated { m.not(outcome) } else { outcome }
}

pub fn check_same_sign<M: Machine>(
    m: &M,
    flags: Flags,
    result: &mut Lane<M>,
    a: M::Bits,
    b: M::Bits,
) {
    if flags.samesign {
        let cause = Cause::new("samesign", "the operands have different signs");
        m.poison_if(result, m.is_negative(m.bit_xor(a, b)), cause);
    }
}

pub fn check_not_negative<M: Machine>(m: &M, flags: Flags, result: &mut Lane<M>, a: M::Bits) {
    if flags.nneg {
        m.poison_if(result, m.is_negative(a), Cause::new("nneg", "the operand is negative"));
    }
}

const TOO_FAR: &str = "the shift is by the width or more";

fn binary<M: Machine>(m: &M, op: Binary, flags: Flags, left: Lane<M>, right: Lane<M>) -> Lane<M> {
    let (a, b) = (left.bits, right.bits);
    let bits = m.binary(op, a, b);
    let mut result = m.lane_of(bits, m.or(left.poison, right.poison));
    let mut poison_if =
        |when, culprit, why| m.poison_if(&mut result, when, Cause::new(culprit, why));
    match op {
        Binary::Shl => poison_if(shifts_too_far(m, b), "shl", TOO_FAR),
        Binary::LShr => poison_if(shifts_too_far(m, b), "lshr", TOO_FAR),
        Binary::AShr => poison_if(shifts_too_far(m, b), "ashr", TOO_FAR),
        Binary::UDiv => check_division(m, "udiv", false, left, right),
        Binary::URem => check_division(m, "urem", false, left, right),
        Binary::SDiv => check_division(m, "sdiv", true, left, right),
        Binary::SRem => check_division(m, "srem", true, left, right),
        _ => {}
    }
    if matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::Shl) {
        if flags.nsw {
            poison_if(wraps(m, op, true, a, b), "nsw", "the signed result overflows");
        }
        if flags.nuw {
            poison_if(wraps(m, op, false, a, b), "nuw", "the unsigned result wraps");
        }
    }
    match op {
        Binary::LShr | Binary::AShr if flags.exact => {
            poison_if(
                m.unequal(m.binary(Binary::Shl, bits, b), a),
                "exact",
                "bits that are set are shifted out",
            );
        }
        Binary::UDiv | Binary::SDiv if flags.exact => {
            let remainder = if op == Binary::UDiv { Binary::URem } else { Binary::SRem };
            poison_if(
                m.is_nonzero(m.binary(remainder, a, b)),
                "exact",
                "the division leaves a remainder",
            );
        }
        Binary::Or if flags.disjoint => {
            poison_if(
                m.is_nonzero(m.bit_and(a, b)),
                "disjoint",
                "the operands have a bit in common",
            );
        }
        _ => {}
    }
    result
}

fn shifts_too_far<M: Machine>(m: &M, amount: M::Bits) -> M::Bool {
    m.not(m.below(amount, m.like(amount, m.width(amount).into())))
}

fn wraps<M: Machine>(m: &M, op: Binary, signed: bool, a: M::Bits, b: M::Bits) -> M::Bool {
    if op != Binary::Shl {
        return m.overflows(op, signed, a, b);
    }
    let back = if signed { Binary::AShr } else { Binary::LShr };
    m.unequal(m.binary(back, m.binary(op, a, b), b), a)
}

fn check_division<M: Machine>(
    m: &M,
    name: &'static str,
    signed: bool,
    left: Lane<M>,
    right: Lane<M>,
) {
    require_defined(m, m.yes(), right, Cause::new(name, "the divisor is poison"));
    m.undefined(m.is_zero(right.bits), Cause::new(name, "the divisor is zero"));
    if signed {
        let width = m.width(left.bits);
        let may_be_least = m.or(left.poison, m.equal(left.bits, m.signed_minimum(width)));
        let overflows = m.and(may_be_least, m.equal(right.bits, m.all_ones(width)));
        m.undefined(overflows, Cause::new(name, "the least integer is divided by -1"));
    }
}

fn saturating<M: Machine>(m: &M, op: Binary, signed: bool, a: M::Bits, b: M::Bits) -> M::Bits {
    let width = m.width(a);
    let limit = match (signed, op) {
        (true, _) => {
            let least = m.signed_minimum(width);
            m.choose(m.is_negative(a), least, m.bit_not(least))
        }
        (false, Binary::Sub) => m.number(width, 0),
        (false, _) => m.all_ones(width),
    };
    m.choose(wraps(m, op, signed, a, b), limit, m.binary(op, a, b))
}

/// The count has just the bits that it needs.
fn count_zeros<M: Machine>(m: &M, a: M::Bits, leading: bool) -> M::Bits {
    let width = m.width(a);
    let number = |count: u32| m.number(width.ilog2() + 1, count.into());
    (0..width).rev().fold(number(width), |further, count| {
        let index = if leading { width - 1 - count } else { count };
        m.choose(m.bit_is_set(a, index), number(count), further)
    })
}
