//! Operations on bits, simplified as they are made. Sums have one normal form.

use smallvec::SmallVec;

use super::term::{FALSE, Op, Term, Terms, mask, signed};
use crate::semantics::{Binary, Compare};

/// Terms with their factors, in order, and a number.
#[derive(Default)]
struct Sum {
    parts: SmallVec<[(Term, u128); 8]>,
    number: u128,
}

/// A longer sum stays whole inside another.
const FLATTENED: usize = 8;

impl Terms {
    pub fn add(&self, a: Term, b: Term) -> Term {
        self.binary(Binary::Add, a, b)
    }

    pub fn subtract(&self, a: Term, b: Term) -> Term {
        self.binary(Binary::Sub, a, b)
    }

    pub fn binary(&self, op: Binary, a: Term, b: Term) -> Term {
        use Binary::*;
        let width = self.width(a);
        let commutes = matches!(op, Add | Mul | And | Or | Xor);
        let rank = |term| (self.value(term).is_some(), term);
        let (a, b) = if commutes && rank(b) < rank(a) { (b, a) } else { (a, b) };
        if width > 128 {
            return self.make(Op::Binary(op), width, &[a, b]);
        }
        let number = |value| self.number(width, value);
        if let (Some(a), Some(b)) = (self.value(a), self.value(b)) {
            return number(fold(op, a, b, width));
        }
        if op == Mul
            && let Some(whole) = self.undivided(a, b).or_else(|| self.undivided(b, a))
        {
            return whole;
        }
        let is_set = |term| self.equal(term, number(1));
        match (op, self.value(b)) {
            (Add | Sub | Shl | LShr | AShr | Or | Xor, Some(0)) => a,
            (Mul | UDiv | SDiv, Some(1)) if width > 1 => a,
            (Mul | And, Some(0)) => b,
            (And, Some(ones)) if ones == mask(width) => a,
            (Or, Some(ones)) if ones == mask(width) => b,
            (And | Or, _) if a == b => a,
            (Xor, _) if a == b => number(0),
            (And, _) if width == 1 => self.bit(self.and(is_set(a), is_set(b))),
            (Or, _) if width == 1 => self.bit(self.or(is_set(a), is_set(b))),
            (Xor, Some(1)) if width == 1 => self.bit(self.not(is_set(a))),
            (Add, _) => self.total(&[(a, 1), (b, 1)], width),
            (Sub, _) => self.total(&[(a, 1), (b, u128::MAX)], width),
            (Xor, Some(ones)) if ones == mask(width) => self.subtract(b, a),
            (Mul, Some(factor)) => self.total(&[(a, factor)], width),
            (Shl | LShr, Some(by)) if by >= width.into() => number(0),
            (Shl, Some(by)) => self.total(&[(a, 1 << by)], width),
            (LShr, Some(by)) => {
                self.extend(self.extract(a, by as u32, width - by as u32), width, false)
            }
            (UDiv, Some(by)) if by.is_power_of_two() => {
                self.binary(LShr, a, number(by.ilog2().into()))
            }
            (URem, Some(by)) if by.is_power_of_two() => self.binary(And, a, number(by - 1)),
            (And, Some(ones)) if (ones + 1).is_power_of_two() => {
                self.extend(self.extract(a, 0, ones.count_ones()), width, false)
            }
            _ => self.make(Op::Binary(op), width, &[a, b]),
        }
    }

    /// A quotient times its divisor is the dividend less the remainder, which solvers do not see.
    fn undivided(&self, quotient: Term, divisor: Term) -> Option<Term> {
        let node = self.node(quotient);
        let remainder = match node.op {
            Op::Binary(Binary::UDiv) => Binary::URem,
            Op::Binary(Binary::SDiv) => Binary::SRem,
            _ => return None,
        };
        let dividend = node.operands[0];
        (node.operands[1] == divisor)
            .then(|| self.subtract(dividend, self.binary(remainder, dividend, divisor)))
    }

    fn total(&self, scaled: &[(Term, u128)], width: u32) -> Term {
        self.write_sum(&self.read_sum(scaled, width), width)
    }

    fn read_sum(&self, scaled: &[(Term, u128)], width: u32) -> Sum {
        let mut sum = Sum::default();
        for &(term, factor) in scaled {
            let node = self.node(term);
            let unknowns = node.operands.iter().filter(|&&part| self.value(part).is_none());
            // To multiply out by any other factor makes more for the solver to do.
            let is_cheap = [factor, factor.wrapping_neg()]
                .iter()
                .any(|factor| (factor & mask(width)).is_power_of_two());
            let limit = if is_cheap { FLATTENED } else { 1 };
            let opens = node.op == Op::Binary(Binary::Add) && unknowns.count() <= limit;
            for &part in if opens { &node.operands[..] } else { std::slice::from_ref(&term) } {
                let node = self.node(part);
                let times = |value: u128| value.wrapping_mul(factor);
                match (node.op, node.operands.last().and_then(|&last| self.value(last))) {
                    (Op::Number(value), _) => sum.number = sum.number.wrapping_add(times(value)),
                    (Op::Binary(Binary::Mul), Some(by)) => {
                        sum.parts.push((node.operands[0], times(by)));
                    }
                    _ => sum.parts.push((part, factor)),
                }
            }
        }
        sum.parts.sort_unstable();
        sum.parts.dedup_by(|later, kept| {
            let is_same = later.0 == kept.0;
            kept.1 = kept.1.wrapping_add(if is_same { later.1 } else { 0 });
            is_same
        });
        sum.parts.retain(|part| {
            part.1 &= mask(width);
            part.1 != 0
        });
        sum.number &= mask(width);
        sum
    }

    fn write_sum(&self, sum: &Sum, width: u32) -> Term {
        let product = |&(term, factor): &(Term, u128)| match factor {
            1 => term,
            _ => self.make(Op::Binary(Binary::Mul), width, &[term, self.number(width, factor)]),
        };
        let mut operands: SmallVec<[Term; 8]> = sum.parts.iter().map(product).collect();
        if sum.number != 0 || operands.is_empty() {
            operands.push(self.number(width, sum.number));
        }
        match operands[..] {
            [only] => only,
            _ => self.make(Op::Binary(Binary::Add), width, &operands),
        }
    }

    /// The two sides of an equation, without what they share.
    pub(super) fn balanced(&self, a: Term, b: Term) -> (Term, Term) {
        let width = self.width(a);
        let is_sum = |term| matches!(self.op(term), Op::Binary(Binary::Add | Binary::Mul));
        if width > 128 || !(is_sum(a) || is_sum(b)) {
            return (a, b);
        }
        let difference = |a, b| self.read_sum(&[(a, 1), (b, u128::MAX)], width);
        let is_negative = |factor| width > 1 && signed(factor, width) < 0;
        let mut sum = difference(a, b);
        if sum.parts.first().is_some_and(|part| is_negative(part.1)) {
            sum = difference(b, a);
        }
        let negated = |value: u128| value.wrapping_neg() & mask(width);
        let (mut left, mut right) = (Sum::default(), Sum::default());
        right.number = negated(sum.number);
        for (term, factor) in sum.parts {
            match is_negative(factor) {
                true => right.parts.push((term, negated(factor))),
                false => left.parts.push((term, factor)),
            }
        }
        (self.write_sum(&left, width), self.write_sum(&right, width))
    }

    /// Whether the sum, difference or product does not fit.
    pub fn overflows(&self, op: Binary, is_signed: bool, a: Term, b: Term) -> Term {
        let width = self.width(a);
        let rank = |term| (self.value(term).is_some(), term);
        let (a, b) = if op != Binary::Sub && rank(b) < rank(a) { (b, a) } else { (a, b) };
        let order = if is_signed { Compare::Slt } else { Compare::Ult };
        let less = |a, b| self.compare(order, a, b);
        if let Some(by) = self.value(b).filter(|_| width <= 64) {
            let by = if is_signed { signed(by, width) } else { by as i128 };
            let least = if is_signed { -1 << (width - 1) } else { 0 };
            let most = least + mask(width) as i128;
            let (low, high) = match op {
                Binary::Add => (least - by, most - by),
                Binary::Sub => (least + by, most + by),
                _ if by == 0 => return FALSE,
                _ if by > 0 => (least / by, most / by),
                _ => (most / by, least / by),
            };
            let number = |value: i128| self.number(width, value.clamp(least, most) as u128);
            return self.or(less(a, number(low)), less(number(high), a));
        }
        if op == Binary::Mul
            && self.needed_bits(a, is_signed) + self.needed_bits(b, is_signed) <= width
        {
            return FALSE;
        }
        let result = self.binary(op, a, b);
        let zero = self.number(width, 0);
        match (op, is_signed) {
            (Binary::Add, false) => less(result, a),
            (Binary::Sub, false) => less(a, b),
            (Binary::Add, true) => self.differs(less(result, a), less(b, zero)),
            (Binary::Sub, true) => self.differs(less(a, b), less(result, zero)),
            _ => {
                let wide = |term| self.extend(term, 2 * width, is_signed);
                self.not(self.equal(self.binary(op, wide(a), wide(b)), wide(result)))
            }
        }
    }

    /// A width that `a` surely fits.
    fn needed_bits(&self, a: Term, is_signed: bool) -> u32 {
        let node = self.node(a);
        match (node.op, &node.operands[..]) {
            (Op::SignExtend, &[narrow]) if is_signed => self.width(narrow),
            (Op::Concat, &[top, ..]) if self.value(top) == Some(0) => {
                node.width - self.width(top) + u32::from(is_signed)
            }
            _ => node.width,
        }
    }
}

/// As SMT-LIB defines each operation, even where LLVM does not.
fn fold(op: Binary, a: u128, b: u128, width: u32) -> u128 {
    let (signed_a, signed_b) = (signed(a, width), signed(b, width));
    let shift = u32::try_from(b).unwrap_or(u32::MAX);
    match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::UDiv => a.checked_div(b).unwrap_or(u128::MAX),
        Binary::URem => a.checked_rem(b).unwrap_or(a),
        Binary::SDiv if b == 0 => [u128::MAX, 1][usize::from(signed_a < 0)],
        Binary::SDiv => signed_a.wrapping_div(signed_b) as u128,
        Binary::SRem if b == 0 => a,
        Binary::SRem => signed_a.wrapping_rem(signed_b) as u128,
        Binary::Shl => a.checked_shl(shift).unwrap_or(0),
        Binary::LShr => a.checked_shr(shift).unwrap_or(0),
        Binary::AShr => (signed_a >> shift.min(127)) as u128,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
    }
}
