//! What the bits of a float say, with no arithmetic.

use crate::ir::FloatKind;
use crate::semantics::float_format::Format;
use crate::semantics::{Domain, Logic};

pub struct Number<'d, D: Domain> {
    d: &'d D,
    pub format: Format,
    pub bits: D::Bits,
}

impl<'d, D: Domain> Number<'d, D> {
    pub fn new(d: &'d D, kind: FloatKind, bits: D::Bits) -> Self {
        Number { d, format: Format::of(kind), bits }
    }

    /// The bits without the sign.
    fn magnitude(&self) -> D::Bits {
        self.d.extract(self.bits, 0, self.format.width - 1)
    }

    pub fn with_sign(&self, sign: D::Bits) -> D::Bits {
        self.d.concat(sign, self.magnitude())
    }

    pub fn sign(&self) -> D::Bits {
        self.d.extract(self.bits, self.format.width - 1, 1)
    }

    pub fn is_negative(&self) -> D::Bool {
        self.d.is_negative(self.bits)
    }

    pub fn is_smaller_than(&self, magnitude: u128) -> D::Bool {
        self.d.below(self.magnitude(), self.d.number(self.format.width - 1, magnitude))
    }

    pub fn is_zero(&self) -> D::Bool {
        self.d.is_zero(self.magnitude())
    }

    pub fn is_infinite(&self) -> D::Bool {
        self.d.equal(self.magnitude(), self.d.number(self.format.width - 1, self.format.infinity()))
    }

    pub fn is_nan(&self) -> D::Bool {
        self.d.not(self.is_smaller_than(self.format.infinity() + 1))
    }

    pub fn is_signalling(&self) -> D::Bool {
        self.d.and(self.is_nan(), self.is_smaller_than(self.format.preferred_nan()))
    }

    /// Whether this is an x87 number whose integer bit disagrees with its exponent.
    pub fn is_malformed(&self) -> D::Bool {
        let (d, format) = (self.d, self.format);
        if format.exponent_at == format.fraction {
            return d.no();
        }
        let is_tiny = self.is_smaller_than(1 << format.exponent_at);
        d.equal(d.as_bit(is_tiny), d.extract(self.bits, format.fraction, 1))
    }

    /// `classes` is a mask as for `llvm.is.fpclass`.
    pub fn is_in(&self, classes: u32) -> D::Bool {
        let d = self.d;
        let is_tiny = || self.is_smaller_than(1 << self.format.exponent_at);
        let mut found = match classes & 3 {
            0 => d.no(),
            1 => self.is_signalling(),
            2 => d.unless(self.is_nan(), self.is_signalling()),
            _ => self.is_nan(),
        };
        // From infinity to zero, the negative classes count up from bit 2, and the positive down from 9.
        for rank in 0..4 {
            let has_sign = match (classes & 4 << rank != 0, classes & 0x200 >> rank != 0) {
                (false, false) => continue,
                (true, false) => self.is_negative(),
                (false, true) => d.not(self.is_negative()),
                (true, true) => d.yes(),
            };
            let has_size = match rank {
                0 => self.is_infinite(),
                1 => d.unless(self.is_smaller_than(self.format.infinity()), is_tiny()),
                2 => d.unless(is_tiny(), self.is_zero()),
                _ => self.is_zero(),
            };
            found = d.or(found, d.and(has_sign, has_size));
        }
        found
    }

    /// For numbers that are no NaN. Minus zero precedes zero.
    pub fn precedes(&self, other: &Self) -> D::Bool {
        let d = self.d;
        let (mine, theirs) = (self.magnitude(), other.magnitude());
        let if_negative = d.or(d.not(other.is_negative()), d.below(theirs, mine));
        let if_positive = d.unless(d.below(mine, theirs), other.is_negative());
        d.choose_bool(self.is_negative(), if_negative, if_positive)
    }

    /// Whether the number, rounded toward zero, is an integer of that width.
    pub fn fits_integer(&self, width: u32, signed: bool) -> D::Bool {
        let format = self.format;
        let power = width - u32::from(signed);
        let above = format.power_of_two(power);
        let below = match signed {
            false => format.power_of_two(0),
            true if above == format.infinity() => above,
            // The least float that is at least one more than that power.
            true => above + (1 << format.fraction.saturating_sub(power)),
        };
        self.d.choose_bool(
            self.is_negative(),
            self.is_smaller_than(below),
            self.is_smaller_than(above),
        )
    }

    /// A positive NaN of another format, with the high bits of this one's payload.
    pub fn payload_in(&self, to: Format) -> D::Bits {
        let (d, from) = (self.d, self.format.fraction);
        let payload = match to.fraction.checked_sub(from) {
            Some(more @ 1..) => d.concat(d.extract(self.bits, 0, from), d.number(more, 0)),
            _ => d.extract(self.bits, from - to.fraction, to.fraction),
        };
        d.concat(d.number(to.width - to.fraction, to.infinity() >> to.fraction), payload)
    }
}
