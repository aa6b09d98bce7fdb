//! IEEE arithmetic that is the same on every host.

use rustc_apfloat::{Float, Round};

use super::word::Word;
use crate::ir::FloatKind;
use crate::semantics::float_format::{convert, from_host, to_host, with_float};
use crate::semantics::{FloatOp, Rounding};

/// The width and the bits of the result.
pub fn compute(op: FloatOp, kind: FloatKind, operands: &[Word]) -> (u32, u128) {
    let first = operands[0].value;
    match op {
        FloatOp::Convert(to) => (to.bits(), convert(first, kind, to)),
        // A double has more than twice the digits of any narrower kind, so rounding twice is harmless.
        FloatOp::Sqrt => (kind.bits(), from_host(to_host(first, kind).sqrt(), kind)),
        FloatOp::ToInt { width, .. } => {
            (width, with_float!(kind, F => in_software::<F>(op, operands)))
        }
        _ => (kind.bits(), with_float!(kind, F => in_software::<F>(op, operands))),
    }
}

fn in_software<F: Float>(op: FloatOp, operands: &[Word]) -> u128 {
    let operand = |index: usize| F::from_bits(operands[index].value);
    let result = match op {
        FloatOp::Add => operand(0) + operand(1),
        FloatOp::Sub => operand(0) - operand(1),
        FloatOp::Mul => operand(0) * operand(1),
        FloatOp::Div => operand(0) / operand(1),
        FloatOp::Rem => operand(0).c_fmod(operand(1)),
        FloatOp::Fma => operand(0).mul_add(operand(1), operand(2)),
        FloatOp::Round(rounding) => operand(0).round_to_integral(match rounding {
            Rounding::Even => Round::NearestTiesToEven,
            Rounding::Away => Round::NearestTiesToAway,
            Rounding::Up => Round::TowardPositive,
            Rounding::Down => Round::TowardNegative,
            Rounding::Zero => Round::TowardZero,
        }),
        FloatOp::FromInt { signed: true } => F::from_i128(operands[0].signed()),
        FloatOp::FromInt { signed: false } => F::from_u128(operands[0].value),
        FloatOp::ToInt { .. } => {
            let magnitude = operand(0).abs().to_u128(128).value;
            return if operand(0).is_negative() { magnitude.wrapping_neg() } else { magnitude };
        }
        FloatOp::Convert(_) | FloatOp::Sqrt => unreachable!("`compute` does these itself"),
    };
    result.value.to_bits()
}

/// What this host's library gives for a function such as `sinf` or `llvm.pow.f64`.
pub fn estimate(name: &str, kind: FloatKind, operands: &[u128]) -> Option<u128> {
    let name = name.strip_prefix("llvm.").and_then(|rest| rest.split('.').next()).unwrap_or(name);
    let numbers: Vec<f64> = operands.iter().map(|&bits| to_host(bits, kind)).collect();
    let value = match (name.strip_suffix('f').unwrap_or(name), &numbers[..]) {
        ("sin", [x]) => x.sin(),
        ("cos", [x]) => x.cos(),
        ("tan", [x]) => x.tan(),
        ("atan", [x]) => x.atan(),
        ("exp", [x]) => x.exp(),
        ("exp2", [x]) => x.exp2(),
        ("log", [x]) => x.ln(),
        ("log2", [x]) => x.log2(),
        ("log10", [x]) => x.log10(),
        ("sqrt", [x]) => x.sqrt(),
        ("pow", [x, y]) => x.powf(*y),
        ("fmod", [x, y]) => x % y,
        _ => return None,
    };
    Some(from_host(value, kind))
}
