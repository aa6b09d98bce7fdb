//! Makes up values that let real code run far, and that often lie on a boundary.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use num_bigint::BigUint;

use super::word::mask;
use super::world::PAGE;
use super::{Conduct, Datum, Scalar, World};
use crate::ir::{FloatKind, Text};
use crate::semantics::float_format::{Format, convert, from_host};
use crate::semantics::{Facts, Kind, Parameter, Shape};

/// Random numbers that depend only on what was hashed into them, on any host.
pub struct Dice(u64);

impl Hasher for Dice {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3).rotate_left(23);
        }
    }

    fn finish(&self) -> u64 {
        Dice(self.0).roll()
    }
}

impl Dice {
    pub fn new(seed: u64, key: impl Hash) -> Dice {
        let mut dice = Dice(Dice(seed).roll());
        key.hash(&mut dice);
        dice
    }

    /// SplitMix64.
    pub fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: u64) -> u64 {
        self.roll() % bound
    }

    fn one_in(&mut self, bound: u64) -> bool {
        self.below(bound) == 0
    }

    fn bits(&mut self) -> u128 {
        u128::from(self.roll()) << 64 | u128::from(self.roll())
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u64) as usize]
    }
}

/// A value for `undef` or for frozen poison.
pub fn free_choice(seed: u64, count: u64) -> u128 {
    let mut dice = Dice::new(seed, count);
    let any = dice.bits();
    dice.pick(&[0, 1, u128::MAX, any])
}

impl World {
    pub(super) fn dice(&self, key: impl Hash) -> Dice {
        Dice::new(self.seed(), key)
    }

    /// From 0 to 3: the higher, the more extreme the values, and the sooner real code goes wrong.
    fn temper(&self) -> u64 {
        self.seed() % 4
    }

    pub(super) fn argument(&mut self, index: usize, parameter: &Parameter) -> Datum {
        if let Some(given) = self.arguments.get(&index) {
            return Datum::new(&parameter.shape, given.lanes.clone());
        }
        let mut dice = self.dice(("argument", index as u64));
        let earlier: Vec<&Datum> =
            self.arguments.values().filter(|datum| datum.shape == parameter.shape).collect();
        let datum = if self.temper() > 0
            && !earlier.is_empty()
            && !parameter.promises.no_alias
            && dice.one_in(6)
        {
            dice.pick(&earlier).clone()
        } else {
            let dereferenceable =
                parameter.facts.dereferenceable.max(parameter.promises.by_value.unwrap_or(0));
            self.invent_datum(
                dice,
                &parameter.shape,
                &Facts { dereferenceable, ..parameter.facts.clone() },
            )
        };
        self.arguments.insert(index, datum.clone());
        datum
    }

    pub(super) fn invent_datum(
        &mut self,
        mut dice: Dice,
        shape: &Arc<Shape>,
        facts: &Facts,
    ) -> Datum {
        let lanes = shape.lanes.iter().map(|&kind| self.invent(Dice(dice.roll()), kind, facts));
        Datum::new(shape, lanes.collect())
    }

    pub(super) fn invent(&mut self, mut dice: Dice, kind: Kind, facts: &Facts) -> Scalar {
        match kind {
            Kind::Pointer(_) => self.pointer(&mut dice, facts),
            Kind::Float(kind) => Scalar::bits(self.float(&mut dice, kind)),
            Kind::Int(width @ ..=128) => {
                let inside = |value: u128, &(low, high): &(i128, i128)| {
                    value.wrapping_sub(low.cast_unsigned()) & mask(width)
                        < high.wrapping_sub(low).cast_unsigned() & mask(width)
                };
                let is_allowed = |value: &u128| {
                    facts
                        .ranges
                        .iter()
                        .all(|ranges| ranges.iter().any(|range| inside(*value, range)))
                };
                let value = (0..4)
                    .map(|_| self.integer(&mut dice, width))
                    .find(is_allowed)
                    .unwrap_or_else(|| {
                        let (low, high) =
                            facts.ranges.iter().flatten().next().copied().unwrap_or_default();
                        dice.pick(&[low, high.wrapping_sub(1)]).cast_unsigned()
                    });
                Scalar::bits(value & mask(width))
            }
            Kind::Int(width) => {
                let low = self.integer(&mut dice, 128);
                let (any, is_mixed) = (dice.bits(), dice.one_in(3));
                let rest = if is_mixed { any } else { (low.cast_signed() >> 127).cast_unsigned() };
                let high = (1..width.div_ceil(128))
                    .fold(BigUint::ZERO, |high, _| (high | BigUint::from(rest)) << 128_u8);
                Scalar::bits((high | BigUint::from(low)) & ((BigUint::from(1_u8) << width) - 1_u8))
            }
        }
    }

    fn integer(&self, dice: &mut Dice, width: u32) -> u128 {
        let is_extreme = self.seed() != 0 && dice.below(8) < [1, 2, 4, 7][self.temper() as usize];
        let near =
            |dice: &mut Dice, value: u128| value.wrapping_add(dice.pick(&[0, 0, 1, u128::MAX]));
        if !self.favourites.is_empty() && dice.one_in(4) {
            let favourite = dice.pick(&self.favourites);
            return near(dice, favourite);
        }
        if !is_extreme {
            return dice.pick(&[0, 0, 0, 1, 1, 2, 3, 4, 5, 8]);
        }
        let (any, power) = (dice.bits(), 1 << dice.below(width.into()));
        match dice.below(8) {
            0 => near(dice, u128::MAX),
            1 | 2 => near(dice, 1 << (width - 1)),
            3 => near(dice, power),
            4 => any & (power - 1),
            5 => !(any & (power - 1)),
            _ => any,
        }
    }

    fn float(&self, dice: &mut Dice, kind: FloatKind) -> u128 {
        let format = Format::of(kind);
        if self.seed() == 0 || dice.below(8) > 2 * self.temper() {
            return from_host(dice.pick(&[0.0, 1.0, -1.0, 0.5, 2.0, 3.0, -2.5, 0.1, 10.0]), kind);
        }
        let largest = format.infinity() - (1 << format.exponent_at) + (1 << format.fraction) - 1;
        let power = format.power_of_two(dice.pick(&[7, 8, 15, 16, 24, 31, 32, 53, 63, 64]));
        // Not all patterns are numbers on x87.
        let any = match kind {
            FloatKind::X86Fp80 => convert(dice.roll().into(), FloatKind::Double, kind),
            _ => dice.bits() & mask(format.width),
        };
        let magnitude = dice.pick(&[
            0,
            0,
            1,
            format.infinity(),
            format.preferred_nan(),
            largest,
            power,
            any,
            any,
        ]);
        magnitude | dice.pick(&[0, format.sign()])
    }

    fn pointer(&mut self, dice: &mut Dice, facts: &Facts) -> Scalar {
        let may_be_null = self.seed() != 0 && !facts.non_null && facts.dereferenceable == 0;
        if may_be_null && dice.one_in([32, 12, 4, 6][self.temper() as usize]) {
            return Scalar::NULL;
        }
        let needed = facts.dereferenceable.max(facts.dereferenceable_or_null);
        let is_harsh = self.temper() == 3;
        let size =
            needed.max(if is_harsh && dice.one_in(4) { dice.pick(&[0, 1, 4, 8]) } else { PAGE });
        let skew = if is_harsh && dice.one_in(3) {
            dice.pick(&[1, 4, 8, 8]).max(facts.align) % PAGE
        } else {
            0
        };
        let name = loop {
            self.objects_made += 1;
            let name = format!("obj{}", self.objects_made);
            if self.find_region(&name).is_none() {
                break name;
            }
        };
        let address = self.room_for(size, facts.align.max(PAGE)).map(|address| address + skew);
        self.set_object(&name, address, size);
        Scalar::pointer(name, 0)
    }

    /// What a call would like to do, if its attributes allowed everything.
    pub(super) fn whim(&self, callee: &Text, nth: usize) -> Conduct {
        let mut dice = self.dice(("conduct", callee, nth as u64));
        let is_wild = self.temper() >= 2;
        Conduct {
            unwinds: is_wild && dice.one_in(8),
            halts: is_wild && dice.one_in(16),
            clobbers: is_wild && dice.one_in(4),
        }
    }
}
