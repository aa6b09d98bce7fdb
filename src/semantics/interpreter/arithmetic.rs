//! Operations on bit vectors, total as in SMT-LIB.

use num_bigint::{BigInt, BigUint};

use super::word::{Word, mask};
use crate::semantics::Binary;

/// Up to 128 bits. The result may have bits beyond the width.
pub fn narrow(op: Binary, a: Word, b: Word) -> u128 {
    let (x, y) = (a.value, b.value);
    let amount = y.min(128) as u32;
    match op {
        Binary::Add => x.wrapping_add(y),
        Binary::Sub => x.wrapping_sub(y),
        Binary::Mul => x.wrapping_mul(y),
        Binary::UDiv => x.checked_div(y).unwrap_or(u128::MAX),
        Binary::URem => x.checked_rem(y).unwrap_or(x),
        Binary::SDiv if y == 0 => {
            if a.signed() < 0 {
                1
            } else {
                u128::MAX
            }
        }
        Binary::SRem if y == 0 => x,
        Binary::SDiv => a.signed().wrapping_div(b.signed()).cast_unsigned(),
        Binary::SRem => a.signed().wrapping_rem(b.signed()).cast_unsigned(),
        Binary::Shl => x.unbounded_shl(amount),
        Binary::LShr => x.unbounded_shr(amount),
        Binary::AShr => a.signed().unbounded_shr(amount).cast_unsigned(),
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
    }
}

/// The bits of the result that the free bits of the operands may change.
pub fn free_bits(op: Binary, a: Word, b: Word) -> u128 {
    let either = a.free | b.free;
    let (a_least, b_least) = (a.value & !a.free, b.value & !b.free);
    let (a_most, b_most) = (a.value | a.free, b.value | b.free);
    match op {
        // A carry is settled where it is the same for the two extremes.
        Binary::Add => either | (a_least.wrapping_add(b_least) ^ a_most.wrapping_add(b_most)),
        Binary::Sub => either | (a_least.wrapping_sub(b_most) ^ a_most.wrapping_sub(b_least)),
        Binary::Mul if a_most == 0 || b_most == 0 => 0,
        Binary::Mul => u128::MAX << either.trailing_zeros(),
        Binary::And => either & a_most & b_most,
        Binary::Or => either & !a_least & !b_least,
        Binary::Xor => either,
        Binary::Shl | Binary::LShr | Binary::AShr if b.free == 0 => {
            narrow(op, Word::new(a.width, a.free, 0, a.why), b)
        }
        _ => u128::MAX,
    }
}

pub fn overflows(op: Binary, signed: bool, a: Word, b: Word) -> bool {
    if signed {
        let (x, y) = (a.signed(), b.signed());
        let exact = match op {
            Binary::Add => x.checked_add(y),
            Binary::Sub => x.checked_sub(y),
            _ => x.checked_mul(y),
        };
        return exact.is_none_or(|exact| !matches!(exact >> (a.width - 1), 0 | -1));
    }
    let exact = match op {
        Binary::Add => a.value.checked_add(b.value),
        Binary::Sub => a.value.checked_sub(b.value),
        _ => a.value.checked_mul(b.value),
    };
    exact.is_none_or(|exact| exact > mask(a.width))
}

/// Whether free bits cannot change the answer of [`overflows`].
pub fn overflow_is_settled(op: Binary, signed: bool, a: Word, b: Word) -> bool {
    let extremes = |word: Word| {
        let (least, most) = word.bounds(signed);
        let sign = u128::from(signed) << (word.width - 1);
        [least, most].map(|value| Word::new(word.width, value ^ sign, 0, word.why))
    };
    let mut corners =
        extremes(a).into_iter().flat_map(|a| extremes(b).map(|b| overflows(op, signed, a, b)));
    // Signed results may overflow at both ends and fit in between.
    let first = corners.next() == Some(true);
    !(signed && first) && corners.all(|each| each == first)
}

/// The result may have bits beyond the width.
pub fn wide(op: Binary, width: u32, a: BigUint, b: BigUint) -> BigUint {
    let modulus = BigUint::from(1_u8) << width;
    let signed = |number: BigUint| match number.bit((width - 1).into()) {
        true => -BigInt::from(&modulus - number),
        false => number.into(),
    };
    let unsigned = |number: BigInt| (number + BigInt::from(modulus.clone())).into_parts().1;
    let amount = u32::try_from(&b).unwrap_or(width).min(width);
    let by_zero = b == BigUint::ZERO;
    match op {
        Binary::Add => a + b,
        Binary::Sub => a + &modulus - b,
        Binary::Mul => a * b,
        Binary::SDiv if by_zero && a.bit((width - 1).into()) => 1_u8.into(),
        Binary::UDiv | Binary::SDiv if by_zero => &modulus - 1_u8,
        Binary::URem | Binary::SRem if by_zero => a,
        Binary::UDiv => a / b,
        Binary::URem => a % b,
        Binary::SDiv => unsigned(signed(a) / signed(b)),
        Binary::SRem => unsigned(signed(a) % signed(b)),
        Binary::Shl => a << amount,
        Binary::LShr => a >> amount,
        Binary::AShr => unsigned(signed(a) >> amount),
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
    }
}
