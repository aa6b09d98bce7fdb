//! Numbers and truths that know which of their bits the IR leaves free.

use num_bigint::BigUint;

use super::computer::Computer;
use super::store::Provenance;
use super::{arithmetic, soft_float};
use crate::ir::FloatKind;
use crate::semantics::{Binary, Cause, Compare, Domain, FloatOp, Freedom, Logic};

/// How many integers of more than 128 bits a run may make.
const WIDE_LIMIT: usize = 1 << 18;

#[derive(Clone, Copy, Debug)]
pub struct Word {
    /// Beyond 128 bits, an index into the computer's table.
    pub value: u128,
    /// The bits that another legal choice might change. Beyond 128 bits, none or all.
    pub free: u128,
    pub width: u32,
    pub why: Freedom,
    /// No choice makes it zero.
    nonzero: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Truth {
    pub value: bool,
    /// Why another legal choice might change it.
    pub free: Option<Freedom>,
    /// If it stands for poison, the number of the fault that made that. Zero for none.
    pub origin: u32,
}

pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width.min(128))
}

impl Word {
    pub fn new(width: u32, value: u128, free: u128, why: Freedom) -> Word {
        let free = if width > 128 && free != 0 { u128::MAX } else { free & mask(width) };
        let why = if free == 0 { Freedom::default() } else { why };
        Word { value: value & mask(width), free, width, why, nonzero: false }
    }

    pub fn freedom(self) -> Option<Freedom> {
        (self.free != 0).then_some(self.why)
    }

    pub fn loosened(self, why: Option<Freedom>) -> Word {
        why.map_or(self, |why| Word::new(self.width, self.value, u128::MAX, why.max(self.why)))
    }

    pub fn signed(self) -> i128 {
        (self.value << (128 - self.width)).cast_signed() >> (128 - self.width)
    }

    /// The least and greatest values, in an order that puts negative numbers first if `signed`.
    pub fn bounds(self, signed: bool) -> (u128, u128) {
        let sign = u128::from(signed) << (self.width - 1);
        let least = (self.value ^ sign) & !self.free;
        (least + u128::from(self.nonzero && least == sign), (self.value ^ sign) | self.free)
    }
}

impl Truth {
    fn new(value: bool, free: Option<Freedom>) -> Truth {
        Truth { value, free, origin: 0 }
    }
}

impl Computer<'_> {
    pub fn big(&self, word: Word) -> BigUint {
        match word.width {
            ..=128 => word.value.into(),
            _ => self.wide.borrow().get(word.value as usize).cloned().unwrap_or_default(),
        }
    }

    pub fn word_of(&self, width: u32, number: BigUint, free: Option<Freedom>) -> Word {
        let number = number & ((BigUint::from(1_u8) << width) - 1_u8);
        let value = if width <= 128 {
            u128::try_from(number).unwrap_or_default()
        } else {
            let mut wide = self.wide.borrow_mut();
            if wide.len() == WIDE_LIMIT {
                self.stop(super::End::OutOfFuel);
            }
            wide.push(number);
            wide.len() as u128 - 1
        };
        Word::new(width, value, 0, Freedom::default()).loosened(free)
    }
}

impl Domain for Computer<'_> {
    type Bool = Truth;
    type Bits = Word;
    type Object = Provenance;

    fn truth(&self, value: bool) -> Truth {
        Truth::new(value, None)
    }

    fn known(&self, a: Truth) -> Option<bool> {
        a.free.is_none().then_some(a.value)
    }

    fn not(&self, a: Truth) -> Truth {
        Truth::new(!a.value, a.free)
    }

    fn and(&self, a: Truth, b: Truth) -> Truth {
        if self.known(a) == Some(false) || self.known(b) == Some(false) {
            return self.no();
        }
        let origin = if a.origin == 0 { b.origin } else { a.origin };
        Truth { value: a.value && b.value, free: a.free.max(b.free), origin }
    }

    fn or(&self, a: Truth, b: Truth) -> Truth {
        match (self.known(a), self.known(b)) {
            (Some(true), _) | (_, Some(false)) => a,
            (Some(false), _) | (_, Some(true)) => b,
            _ => Truth { free: a.free.max(b.free), ..if a.value { a } else { b } },
        }
    }

    fn number(&self, width: u32, value: u128) -> Word {
        match width {
            ..=128 => Word::new(width, value, 0, Freedom::default()),
            _ => self.word_of(width, value.into(), None),
        }
    }

    fn known_number(&self, a: Word) -> Option<u128> {
        match (a.free, a.width) {
            (0, ..=128) => Some(a.value),
            (0, _) => self.big(a).try_into().ok(),
            _ => None,
        }
    }

    fn width(&self, a: Word) -> u32 {
        a.width
    }

    fn binary(&self, op: Binary, a: Word, b: Word) -> Word {
        if a.width > 128 {
            let number = arithmetic::wide(op, a.width, self.big(a), self.big(b));
            return self.word_of(a.width, number, a.freedom().max(b.freedom()));
        }
        let free = if a.free | b.free == 0 { 0 } else { arithmetic::free_bits(op, a, b) };
        Word::new(a.width, arithmetic::narrow(op, a, b), free, a.why.max(b.why))
    }

    fn overflows(&self, op: Binary, signed: bool, a: Word, b: Word) -> Truth {
        if a.width > 128 {
            return self.overflows_when_widened(op, signed, a, b);
        }
        let free = a
            .freedom()
            .max(b.freedom())
            .filter(|_| !arithmetic::overflow_is_settled(op, signed, a, b));
        Truth::new(arithmetic::overflows(op, signed, a, b), free)
    }

    fn compare(&self, op: Compare, a: Word, b: Word) -> Truth {
        let free = a.freedom().max(b.freedom());
        if a.width > 128 {
            let sign = BigUint::from(u8::from(op == Compare::Slt)) << (a.width - 1);
            let order = (self.big(a) ^ &sign).cmp(&(self.big(b) ^ sign));
            return Truth::new(if op == Compare::Eq { order.is_eq() } else { order.is_lt() }, free);
        }
        let value = match op {
            Compare::Eq => a.value == b.value,
            Compare::Ult => a.value < b.value,
            Compare::Slt => a.signed() < b.signed(),
        };
        let is_settled = || {
            let ((a_least, a_most), (b_least, b_most)) =
                (a.bounds(op == Compare::Slt), b.bounds(op == Compare::Slt));
            match op {
                Compare::Eq => {
                    (a.value ^ b.value) & !(a.free | b.free) != 0
                        || a_most < b_least
                        || b_most < a_least
                }
                _ => a_most < b_least || b_most <= a_least,
            }
        };
        Truth::new(value, free.filter(|_| !is_settled()))
    }

    fn choose(&self, condition: Truth, a: Word, b: Word) -> Word {
        let chosen = if condition.value { a } else { b };
        condition.free.map_or(chosen, |why| {
            let free = a.free | b.free | (a.value ^ b.value);
            Word::new(a.width, chosen.value, free, why.max(a.why).max(b.why))
        })
    }

    fn extract(&self, a: Word, low: u32, width: u32) -> Word {
        match a.width {
            ..=128 => Word::new(width, a.value >> low, a.free >> low, a.why),
            _ => self.word_of(width, self.big(a) >> low, a.freedom()),
        }
    }

    fn concat(&self, high: Word, low: Word) -> Word {
        let (width, by) = (high.width + low.width, low.width);
        if width > 128 {
            return self.word_of(
                width,
                self.big(high) << by | self.big(low),
                high.freedom().max(low.freedom()),
            );
        }
        Word::new(
            width,
            high.value << by | low.value,
            high.free << by | low.free,
            high.why.max(low.why),
        )
    }

    fn extend(&self, a: Word, width: u32, signed: bool) -> Word {
        if width > 128 {
            let number = self.big(a);
            let is_negative = signed && number.bit((a.width - 1).into());
            let above = (BigUint::from(u8::from(is_negative)) << width)
                - (BigUint::from(u8::from(is_negative)) << a.width);
            return self.word_of(width, number | above, a.freedom());
        }
        let widen =
            |value| if signed { Word { value, ..a }.signed().cast_unsigned() } else { value };
        Word { nonzero: a.nonzero, ..Word::new(width, widen(a.value), widen(a.free), a.why) }
    }

    fn float(&self, op: FloatOp, kind: FloatKind, operands: &[Word]) -> Word {
        let (width, value) = soft_float::compute(op, kind, operands);
        self.number(width, value).loosened(operands.iter().filter_map(|each| each.freedom()).max())
    }

    fn any(&self, why: Freedom, like: Word) -> Word {
        let varies = matches!(why, Freedom::Undef | Freedom::Freeze | Freedom::ZeroSign);
        let chosen =
            self.choice().filter(|_| varies).map_or(like, |value| self.number(like.width, value));
        // The bits that poison had are forgotten, whatever left them free.
        Word::new(
            like.width,
            chosen.value,
            u128::MAX,
            if why == Freedom::Freeze { why } else { why.max(like.why) },
        )
    }

    fn any_ordering(&self, like: Word, keeps_sign: bool) -> Word {
        if self.known(self.is_zero(like)) == Some(true) {
            return like;
        }
        if like.free != 0 || like.width > 128 {
            return like.loosened(Some(Freedom::Library));
        }
        let free = mask(like.width) >> u32::from(keeps_sign);
        Word { nonzero: true, ..Word::new(like.width, like.value, free, Freedom::Library) }
    }

    fn frozen(&self, a: Word) -> Word {
        Word { why: a.why.min(Freedom::Freeze), ..a }
    }

    fn blame(&self, when: Truth, cause: Cause) -> Truth {
        if when.value { Truth { origin: self.origin(cause), ..when } } else { when }
    }

    fn no_object(&self) -> Provenance {
        Provenance::NONE
    }

    fn same_object(&self, a: Provenance, b: Provenance) -> Truth {
        self.truth(a.id == b.id)
    }

    fn choose_object(&self, condition: Truth, a: Provenance, b: Provenance) -> Provenance {
        if a.id != b.id {
            self.depend_on(condition.free);
        }
        if condition.value { a } else { b }
    }
}
