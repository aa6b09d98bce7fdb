//! Short names for what any domain can do.

use super::{Binary, Cause, Compare, Domain, Lane};

impl<D: Domain> Logic for D {}

pub trait Logic: Domain {
    fn yes(&self) -> Self::Bool {
        self.truth(true)
    }

    fn no(&self) -> Self::Bool {
        self.truth(false)
    }

    fn unless(&self, a: Self::Bool, b: Self::Bool) -> Self::Bool {
        self.and(a, self.not(b))
    }

    fn choose_bool(&self, condition: Self::Bool, a: Self::Bool, b: Self::Bool) -> Self::Bool {
        match (self.known(condition), self.known(a), self.known(b)) {
            (Some(true), ..) | (_, Some(true), Some(true)) => a,
            (Some(false), ..) => b,
            _ => self.or(self.and(a, condition), self.unless(b, condition)),
        }
    }

    /// A number as wide as `model`.
    fn like(&self, model: Self::Bits, value: u128) -> Self::Bits {
        self.number(self.width(model), value)
    }

    fn all_ones(&self, width: u32) -> Self::Bits {
        self.resize(self.number(1, 1), width, true)
    }

    fn signed_minimum(&self, width: u32) -> Self::Bits {
        self.binary(Binary::Shl, self.number(width, 1), self.number(width, (width - 1).into()))
    }

    fn plus(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.binary(Binary::Add, a, b)
    }

    fn minus(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.binary(Binary::Sub, a, b)
    }

    fn bit_and(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.binary(Binary::And, a, b)
    }

    fn bit_or(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.binary(Binary::Or, a, b)
    }

    fn bit_xor(&self, a: Self::Bits, b: Self::Bits) -> Self::Bits {
        self.binary(Binary::Xor, a, b)
    }

    fn bit_not(&self, a: Self::Bits) -> Self::Bits {
        self.bit_xor(a, self.all_ones(self.width(a)))
    }

    fn equal(&self, a: Self::Bits, b: Self::Bits) -> Self::Bool {
        self.compare(Compare::Eq, a, b)
    }

    fn unequal(&self, a: Self::Bits, b: Self::Bits) -> Self::Bool {
        self.not(self.equal(a, b))
    }

    /// Unsigned.
    fn below(&self, a: Self::Bits, b: Self::Bits) -> Self::Bool {
        self.compare(Compare::Ult, a, b)
    }

    fn less(&self, signed: bool, a: Self::Bits, b: Self::Bits) -> Self::Bool {
        self.compare(if signed { Compare::Slt } else { Compare::Ult }, a, b)
    }

    fn is_zero(&self, a: Self::Bits) -> Self::Bool {
        self.equal(a, self.like(a, 0))
    }

    fn is_nonzero(&self, a: Self::Bits) -> Self::Bool {
        self.not(self.is_zero(a))
    }

    fn is_negative(&self, a: Self::Bits) -> Self::Bool {
        self.bit_is_set(a, self.width(a) - 1)
    }

    fn bit_is_set(&self, a: Self::Bits, index: u32) -> Self::Bool {
        self.equal(self.extract(a, index, 1), self.number(1, 1))
    }

    fn as_bit(&self, condition: Self::Bool) -> Self::Bits {
        self.choose(condition, self.number(1, 1), self.number(1, 0))
    }

    fn resize(&self, a: Self::Bits, width: u32, signed: bool) -> Self::Bits {
        match width.cmp(&self.width(a)) {
            std::cmp::Ordering::Less => self.extract(a, 0, width),
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.extend(a, width, signed),
        }
    }

    /// Whether cutting `a` to `width` changes its value.
    fn is_cut(&self, a: Self::Bits, width: u32, signed: bool) -> Self::Bool {
        if width >= self.width(a) {
            return self.no();
        }
        self.unequal(self.extend(self.extract(a, 0, width), self.width(a), signed), a)
    }

    fn overflows_when_widened(
        &self,
        op: Binary,
        signed: bool,
        a: Self::Bits,
        b: Self::Bits,
    ) -> Self::Bool {
        let width = self.width(a);
        let wide = if op == Binary::Mul { 2 * width } else { width + 1 };
        let exact = self.binary(op, self.extend(a, wide, signed), self.extend(b, wide, signed));
        self.is_cut(exact, width, signed)
    }

    /// A lane that is no pointer.
    fn lane_of(&self, bits: Self::Bits, poison: Self::Bool) -> Lane<Self> {
        Lane { bits, poison, object: self.no_object() }
    }

    fn plain_lane(&self, bits: Self::Bits) -> Lane<Self> {
        self.lane_of(bits, self.no())
    }

    fn any_poison(&self, lanes: &[Lane<Self>]) -> Self::Bool {
        lanes.iter().fold(self.no(), |poison, lane| self.or(poison, lane.poison))
    }

    fn poison_if(&self, lane: &mut Lane<Self>, when: Self::Bool, cause: Cause) {
        lane.poison = self.or(lane.poison, self.blame(when, cause));
    }

    /// The pointer `bytes` further on.
    fn advanced(&self, pointer: Lane<Self>, bytes: u64) -> Lane<Self> {
        match bytes {
            0 => pointer,
            _ => Lane {
                bits: self.plus(pointer.bits, self.like(pointer.bits, bytes.into())),
                ..pointer
            },
        }
    }
}
