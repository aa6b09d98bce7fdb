//! Instructions and intrinsics on floats, with their fast-math flags.

use smallvec::SmallVec;

use super::float_class::Number;
use super::integer;
use crate::ir::FloatKind;
use crate::semantics::program::operation::{Flags, Lanewise, NanRule};
use crate::semantics::{Cause, FloatOp, Freedom, Kind, Lane, Logic, Machine};

/// `kinds` are those of the first operand and of the result.
pub fn lanewise<M: Machine>(
    m: &M,
    op: Lanewise,
    flags: Flags,
    (from, to): (Kind, Kind),
    lanes: &[Lane<M>],
) -> Lane<M> {
    let kind = match (from, to) {
        (Kind::Float(kind), _) | (_, Kind::Float(kind)) => kind,
        _ => unreachable!("one of the two is a float"),
    };
    if op == Lanewise::IsClass {
        let classes = m.known_number(lanes[1].bits);
        m.unmodelled(m.truth(classes.is_none()), "`llvm.is.fpclass` needs a constant mask");
        let is_in = Number::new(m, kind, lanes[0].bits).is_in(classes.unwrap_or(0) as u32);
        return m.lane_of(m.as_bit(is_in), lanes[0].poison);
    }
    let only_signs = matches!(op, Lanewise::Negate | Lanewise::Magnitude | Lanewise::CopySign);
    let input_flags = Flags { nsz: flags.nsz && to != Kind::Int(1), ..flags };
    let lanes: SmallVec<[Lane<M>; 3]> =
        lanes.iter().map(|&lane| passed(m, input_flags, from, lane)).collect();
    let bits: SmallVec<[M::Bits; 3]> = lanes.iter().map(|lane| lane.bits).collect();
    let mut result = m.lane_of(bits[0], m.any_poison(&lanes));
    let number = |index: usize| Number::new(m, kind, bits[index]);
    if from == Kind::Float(FloatKind::X86Fp80) && !only_signs {
        let is_malformed =
            (0..bits.len()).fold(m.no(), |any, index| m.or(any, number(index).is_malformed()));
        m.unmodelled(
            m.unless(is_malformed, result.poison),
            "a malformed `x86_fp80` is not modelled",
        );
    }
    result.bits = match op {
        Lanewise::Negate => number(0).with_sign(m.bit_not(number(0).sign())),
        Lanewise::Magnitude => number(0).with_sign(m.number(1, 0)),
        Lanewise::CopySign => number(0).with_sign(number(1).sign()),
        Lanewise::FloatCompare(outcomes) => m.as_bit(compare(m, outcomes, &number(0), &number(1))),
        Lanewise::FloatExtreme { greatest, nan } => extreme(m, kind, greatest, nan, &bits),
        Lanewise::Canonicalize => {
            let quiet = m.like(bits[0], number(0).format.quiet());
            m.choose(number(0).is_nan(), m.bit_or(some_nan(m, kind, kind, &bits), quiet), bits[0])
        }
        Lanewise::MultiplyAdd => {
            let product = arithmetic(m, FloatOp::Mul, kind, kind, &bits[..2]);
            let apart = arithmetic(m, FloatOp::Add, kind, kind, &[product, bits[2]]);
            let fuses = m.bit_is_set(m.any(Freedom::Fusion, m.number(1, 0)), 0);
            m.choose(fuses, arithmetic(m, FloatOp::Fma, kind, kind, &bits), apart)
        }
        Lanewise::ToIntSaturating { signed } => saturated(m, kind, signed, to.width(), bits[0]),
        Lanewise::Float(op @ FloatOp::ToInt { signed, width }) => {
            let cause = Cause::new(
                if signed { "fptosi" } else { "fptoui" },
                "the number does not fit the integer",
            );
            m.poison_if(&mut result, m.not(number(0).fits_integer(width, signed)), cause);
            m.float(op, kind, &bits)
        }
        Lanewise::Float(op @ FloatOp::FromInt { .. }) => {
            integer::check_not_negative(m, flags, &mut result, bits[0]);
            m.float(op, kind, &bits)
        }
        Lanewise::Float(op @ FloatOp::Convert(to)) => arithmetic(m, op, kind, to, &bits),
        Lanewise::Float(op) => arithmetic(m, op, kind, kind, &bits),
        _ => unreachable!("the types of {op:?} were checked"),
    };
    if flags.approximate && matches!(op, Lanewise::Float(_) | Lanewise::MultiplyAdd) {
        result.bits = m.any(Freedom::Approximation, result.bits);
    }
    passed(m, flags, to, result)
}

/// What `nnan`, `ninf` and `nsz` do to an operand or a result.
pub fn passed<M: Machine>(m: &M, flags: Flags, kind: Kind, mut lane: Lane<M>) -> Lane<M> {
    let (Kind::Float(kind), true) = (kind, flags.nnan || flags.ninf || flags.nsz) else {
        return lane;
    };
    let number = Number::new(m, kind, lane.bits);
    if flags.nnan {
        m.poison_if(
            &mut lane,
            number.is_nan(),
            Cause::new("nnan", "an operand or the result is a NaN"),
        );
    }
    if flags.ninf {
        m.poison_if(
            &mut lane,
            number.is_infinite(),
            Cause::new("ninf", "an operand or the result is infinite"),
        );
    }
    if flags.nsz {
        lane.bits = with_any_sign(m, number.is_zero(), &number);
    }
    lane
}

fn with_any_sign<M: Machine>(m: &M, when: M::Bool, number: &Number<M>) -> M::Bits {
    if m.known(when) == Some(false) {
        return number.bits;
    }
    number.with_sign(m.choose(when, m.any(Freedom::ZeroSign, number.sign()), number.sign()))
}

fn arithmetic<M: Machine>(
    m: &M,
    op: FloatOp,
    from: FloatKind,
    to: FloatKind,
    operands: &[M::Bits],
) -> M::Bits {
    let result = m.float(op, from, operands);
    let is_nan = Number::new(m, to, result).is_nan();
    if m.known(is_nan) == Some(false) {
        return result;
    }
    m.choose(is_nan, some_nan(m, from, to, operands), result)
}

/// A NaN of either sign: the preferred one, or that of an operand, quieted or not.
fn some_nan<M: Machine>(m: &M, from: FloatKind, to: FloatKind, operands: &[M::Bits]) -> M::Bits {
    let choices = m.any(Freedom::NanBits, m.number(2 + operands.len() as u32, 0));
    let format = crate::semantics::float_format::Format::of(to);
    let mut nan = m.number(format.width, format.preferred_nan());
    let mut sign = m.number(1, 0);
    for (index, &operand) in operands.iter().enumerate().rev() {
        let operand = Number::new(m, from, operand);
        let unchanged = operand.payload_in(format);
        let stays = m.and(m.bit_is_set(choices, 1), Number::new(m, to, unchanged).is_nan());
        let spread = m.choose(stays, unchanged, m.bit_or(unchanged, m.like(nan, format.quiet())));
        let is_taken = m.unless(operand.is_nan(), m.bit_is_set(choices, 2 + index as u32));
        nan = m.choose(is_taken, spread, nan);
        sign = m.choose(is_taken, operand.sign(), sign);
    }
    Number::new(m, to, nan).with_sign(m.bit_xor(sign, m.extract(choices, 0, 1)))
}

fn compare<M: Machine>(m: &M, outcomes: u8, a: &Number<M>, b: &Number<M>) -> M::Bool {
    let unordered = m.or(a.is_nan(), b.is_nan());
    let both_zero = m.and(a.is_zero(), b.is_zero());
    let equal = || m.or(both_zero, m.equal(a.bits, b.bits));
    let less = |a: &Number<M>, b: &Number<M>| m.unless(a.precedes(b), both_zero);
    let if_ordered = match outcomes & 7 {
        0 => m.no(),
        1 => equal(),
        2 => less(b, a),
        3 => m.not(less(a, b)),
        4 => less(a, b),
        5 => m.not(less(b, a)),
        6 => m.not(equal()),
        _ => m.yes(),
    };
    if outcomes & 8 == 0 { m.unless(if_ordered, unordered) } else { m.or(if_ordered, unordered) }
}

fn extreme<M: Machine>(
    m: &M,
    kind: FloatKind,
    greatest: bool,
    rule: NanRule,
    bits: &[M::Bits],
) -> M::Bits {
    let (a, b) = (Number::new(m, kind, bits[0]), Number::new(m, kind, bits[1]));
    let (if_first, if_second) = if greatest { (b.bits, a.bits) } else { (a.bits, b.bits) };
    let mut ordered = m.choose(a.precedes(&b), if_first, if_second);
    let mut gives_nan = m.and(a.is_nan(), b.is_nan());
    match rule {
        NanRule::Spreads => gives_nan = m.or(a.is_nan(), b.is_nan()),
        NanRule::Ignored => {}
        // Releases differ on two zeros and on a signalling NaN, so either answer is allowed.
        NanRule::IgnoredIfQuiet => {
            let are_both_zeros = m.and(m.and(a.is_zero(), b.is_zero()), m.unequal(a.bits, b.bits));
            ordered = with_any_sign(m, are_both_zeros, &Number::new(m, kind, ordered));
            let signals = m.or(a.is_signalling(), b.is_signalling());
            let is_heard = m.bit_is_set(m.any(Freedom::NanBits, m.number(1, 0)), 0);
            gives_nan = m.or(gives_nan, m.and(signals, is_heard));
        }
    }
    let number = m.choose(a.is_nan(), b.bits, m.choose(b.is_nan(), a.bits, ordered));
    if m.known(gives_nan) == Some(false) {
        return number;
    }
    m.choose(gives_nan, some_nan(m, kind, kind, bits), number)
}

fn saturated<M: Machine>(
    m: &M,
    kind: FloatKind,
    signed: bool,
    width: u32,
    bits: M::Bits,
) -> M::Bits {
    let number = Number::new(m, kind, bits);
    let least = if signed { m.signed_minimum(width) } else { m.number(width, 0) };
    let limit = m.choose(number.is_negative(), least, m.bit_not(least));
    let exact = m.float(FloatOp::ToInt { signed, width }, kind, &[bits]);
    let outside = m.choose(number.is_nan(), m.number(width, 0), limit);
    m.choose(number.fits_integer(width, signed), exact, outside)
}
