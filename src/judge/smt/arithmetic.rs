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

    pub fn extract(&self, a: Term, low: u32, width: u32) -> Term {
        let node = self.node(a);
        let plain = || self.make(Op::Extract(low), width, &[a]);
        match (node.op, &node.operands[..]) {
            _ if width == node.width => a,
            (Op::Number(value), _) => self.number(width, value.checked_shr(low).unwrap_or(0)),
            (Op::Extract(lower), &[whole]) => self.extract(whole, lower + low, width),
            _ if self.is_deep(a) => plain(),
            (Op::SignExtend, &[narrow]) if low + width <= self.width(narrow) => {
                self.extract(narrow, low, width)
            }
            (Op::SignExtend, &[narrow]) if low == 0 => self.extend(narrow, width, true),
            (Op::Choose, &[condition, x, y]) if self.value(x).and(self.value(y)).is_some() => {
                self.choose(condition, self.extract(x, low, width), self.extract(y, low, width))
            }
            (Op::Concat, parts) => {
                let (mut start, mut result) = (0, None);
                for &part in parts.iter().rev() {
                    let end = start + self.width(part);
                    let (from, to) = (low.max(start), end.min(low + width));
                    if from < to {
                        let piece = self.extract(part, from - start, to - from);
                        result = Some(result.map_or(piece, |lower| self.concat(piece, lower)));
                    }
                    start = end;
                }
                result.unwrap_or_else(plain)
            }
            // Alignment asks for the last few bits of a sum. Whole bytes are left to be rejoined.
            (Op::Binary(op @ (Binary::Add | Binary::Mul)), parts) if low == 0 && width < 8 => self
                .once((a, a, width), || {
                    let parts = parts.iter().map(|&part| self.extract(part, 0, width));
                    parts.reduce(|x, y| self.binary(op, x, y)).unwrap_or_else(plain)
                }),
            _ => plain(),
        }
    }

    pub fn concat(&self, high: Term, low: Term) -> Term {
        let mut parts = SmallVec::<[Term; 8]>::new();
        for whole in [high, low] {
            let node = self.node(whole);
            let opens = node.op == Op::Concat;
            for &part in if opens { &node.operands[..] } else { std::slice::from_ref(&whole) } {
                match parts.last().and_then(|&last| self.joined(last, part)) {
                    Some(joined) => *parts.last_mut().expect("it was joined") = joined,
                    None => parts.push(part),
                }
            }
        }
        match parts[..] {
            [only] => only,
            _ => self.make(Op::Concat, self.width(high) + self.width(low), &parts),
        }
    }

    /// Two numbers as one, or two neighbouring parts of one term.
    fn joined(&self, high: Term, low: Term) -> Option<Term> {
        let (high, low) = (self.node(high), self.node(low));
        let width = high.width + low.width;
        match (high.op, low.op) {
            (Op::Number(0), Op::Number(low)) => Some(self.number(width, low)),
            (Op::Number(above), Op::Number(below)) if width <= 128 => {
                Some(self.number(width, above << low.width | below))
            }
            (Op::Extract(above), Op::Extract(below))
                if high.operands == low.operands && above == below + low.width =>
            {
                Some(self.extract(low.operands[0], below, width))
            }
            _ => None,
        }
    }

    pub fn extend(&self, a: Term, width: u32, is_signed: bool) -> Term {
        let node = self.node(a);
        match (node.op, &node.operands[..]) {
            _ if width == node.width => a,
            (Op::Choose, &[condition, x, y]) if self.value(x).and(self.value(y)).is_some() => {
                let wide = |term| self.extend(term, width, is_signed);
                self.choose(condition, wide(x), wide(y))
            }
            _ if !is_signed => self.concat(self.number(width - node.width, 0), a),
            (Op::Number(value), _) if width <= 128 => {
                self.number(width, signed(value, node.width) as u128)
            }
            (Op::SignExtend, &[narrow]) => self.extend(narrow, width, true),
            (Op::Concat, &[top, ..]) if self.value(top) == Some(0) => self.extend(a, width, false),
            _ => self.make(Op::SignExtend, width, &[a]),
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
