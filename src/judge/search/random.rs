//! Seeded choices, and the values at which code tends to break.

use crate::ir::FloatKind;
use crate::semantics::{Kind, Scalar};

/// The same in every release, so that verdicts repeat.
#[derive(Default)]
pub struct Random(u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        // SplitMix64.
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    /// Zero if `bound` is.
    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound.max(1) as u64) as usize
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// `near` are numbers whose neighbours are worth a try.
    pub fn edge(&mut self, kind: Kind, near: &[u128]) -> Scalar {
        let width = kind.width().min(128);
        let sign = 1u128 << (width - 1);
        let (power, any) = (1u128 << self.below(width as usize), self.bits());
        let any = u128::from(any) << 64 | u128::from(self.bits());
        let base = match (kind, self.below(10)) {
            (Kind::Pointer(_), _) => return Scalar::NULL,
            (Kind::Float(format), _) => {
                return Scalar::bits(self.float_edge(format, any) & mask(width));
            }
            (_, 0) => 0,
            (_, 1 | 2) => sign,
            (_, 3) => power,
            (_, 4) => power.wrapping_neg(),
            (_, 5) => any,
            (_, 6) => [width.into(), any % 16][self.below(2)],
            _ => self.pick(near).copied().unwrap_or(0),
        };
        Scalar::bits(base.wrapping_add([0, 0, 1, u128::MAX][self.below(4)]) & mask(width))
    }

    fn float_edge(&mut self, format: FloatKind, any: u128) -> u128 {
        let exponent_bits = match format {
            FloatKind::Half => 5,
            FloatKind::BFloat | FloatKind::Float => 8,
            FloatKind::Double => 11,
            FloatKind::Fp128 => 15,
            FloatKind::X86Fp80 | FloatKind::PpcFp128 => return 0,
        };
        let (fraction_bits, top) = (format.bits() - 1 - exponent_bits, mask(exponent_bits));
        let (one, quiet) = (top / 2, 1 << (fraction_bits - 1));
        let exponent = [0, 0, 1, one - 1, one, one + any % 12, top - 1, top, top][self.below(9)];
        let fraction = [0, 0, 0, 1, quiet, u128::MAX, any][self.below(7)] & mask(fraction_bits);
        u128::from(self.one_in(2)) << (format.bits() - 1) | exponent << fraction_bits | fraction
    }
}

pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width.clamp(1, 128))
}
