//! Where a float keeps its parts, and how its bits are spelled.

use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, FloatConvert};

use crate::ir::FloatKind;

/// Evaluates `$body` with `$float` as the software float of that kind.
macro_rules! with_float {
    ($kind:expr, $float:ident => $body:expr) => {{
        use rustc_apfloat::ieee;
        use $crate::ir::FloatKind;
        match $kind {
            FloatKind::Half => {
                type $float = ieee::Half;
                $body
            }
            FloatKind::BFloat => {
                type $float = ieee::BFloat;
                $body
            }
            FloatKind::Float => {
                type $float = ieee::Single;
                $body
            }
            FloatKind::Double => {
                type $float = ieee::Double;
                $body
            }
            FloatKind::X86Fp80 => {
                type $float = ieee::X87DoubleExtended;
                $body
            }
            // No shape has a lane of `ppc_fp128`.
            FloatKind::Fp128 | FloatKind::PpcFp128 => {
                type $float = ieee::Quad;
                $body
            }
        }
    }};
}
pub(super) use with_float;

#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub width: u32,
    /// The bits after the binary point.
    pub fraction: u32,
    /// The place of the exponent, which on x87 lies above a bit for the integer part.
    pub exponent_at: u32,
}

impl Format {
    pub fn of(kind: FloatKind) -> Format {
        let fraction = with_float!(kind, F => F::PRECISION as u32 - 1);
        let exponent_at = fraction + u32::from(kind == FloatKind::X86Fp80);
        Format { width: kind.bits(), fraction, exponent_at }
    }

    pub fn sign(self) -> u128 {
        1 << (self.width - 1)
    }

    pub fn quiet(self) -> u128 {
        1 << (self.fraction - 1)
    }

    pub fn infinity(self) -> u128 {
        self.sign() - (1 << self.fraction)
    }

    pub fn preferred_nan(self) -> u128 {
        self.infinity() | self.quiet()
    }

    pub fn is_nan(self, bits: u128) -> bool {
        bits & (self.sign() - 1) > self.infinity()
    }

    /// Infinity, if it is too large.
    pub fn power_of_two(self, exponent: u32) -> u128 {
        let bias = (1 << (self.width - self.exponent_at - 2)) - 1;
        let integer_bit = (1 << self.exponent_at) - (1 << self.fraction);
        if exponent > bias {
            return self.infinity();
        }
        u128::from(exponent + bias) << self.exponent_at | integer_bit
    }
}

/// Rounds to the nearest. A NaN becomes some NaN.
pub fn convert(bits: u128, from: FloatKind, to: FloatKind) -> u128 {
    // Every other kind fits in this one, so only the second step rounds.
    let exact: Quad = with_float!(from, F => F::from_bits(bits).convert(&mut false).value);
    with_float!(to, F => FloatConvert::<F>::convert(exact, &mut false).value.to_bits())
}

/// The bits of a constant, as any release of LLVM spells it.
pub fn literal(text: &str, kind: FloatKind) -> Option<u128> {
    let format = Format::of(kind);
    let hex = |digits: &str| u128::from_str_radix(digits, 16).ok();
    if let Some(digits) =
        ["f0x", "0xH", "0xR", "0xK"].iter().find_map(|start| text.strip_prefix(start))
    {
        return hex(digits);
    }
    if let Some(digits) = text.strip_prefix("0xL") {
        // The low half is written first.
        return Some(hex(digits)?.rotate_left(64));
    }
    if let Some(bits) = text.strip_prefix("0x").and_then(hex) {
        // These are the bits of a double, whatever the type.
        let double = Format::of(FloatKind::Double);
        if !double.is_nan(bits) {
            return Some(convert(bits & u128::from(u64::MAX), FloatKind::Double, kind));
        }
        let payload = bits << (128 - double.fraction) >> (128 - format.fraction);
        let sign = if bits & double.sign() == 0 { 0 } else { format.sign() };
        return Some(
            sign | format.infinity() | if payload == 0 { format.quiet() } else { payload },
        );
    }
    let sign = if text.starts_with('-') { format.sign() } else { 0 };
    let word = text.strip_prefix(['+', '-']).unwrap_or(text);
    let payload = |start: &str| {
        let payload = hex(word.strip_prefix(start)?.strip_suffix(')')?)?;
        (payload < format.quiet()).then_some(payload)
    };
    let magnitude = match word {
        "inf" => format.infinity(),
        "nan" | "qnan" => format.preferred_nan(),
        _ if word.starts_with("nan") => format.preferred_nan() | payload("nan(0x")?,
        _ if word.starts_with("snan") => format.infinity() | payload("snan(0x")?,
        _ if !word.starts_with(|first: char| first.is_ascii_digit()) => return None,
        _ => with_float!(kind, F => word.parse::<F>().ok()?.to_bits()),
    };
    Some(sign | magnitude)
}

/// A text that [`literal`] reads back.
pub fn spell(bits: u128, kind: FloatKind) -> String {
    let format = Format::of(kind);
    let sign = if bits & format.sign() == 0 { "" } else { "-" };
    let (magnitude, payload) = (bits & (format.sign() - 1), bits & (format.quiet() - 1));
    let text = match kind {
        _ if magnitude == format.infinity() => format!("{sign}inf"),
        _ if magnitude == format.preferred_nan() => format!("{sign}nan"),
        _ if magnitude > format.preferred_nan() => format!("{sign}nan({payload:#x})"),
        _ if magnitude > format.infinity() => format!("{sign}snan({payload:#x})"),
        FloatKind::Half | FloatKind::BFloat | FloatKind::Float => {
            format!("{:?}", f32::from_bits(convert(bits, kind, FloatKind::Float) as u32))
        }
        _ => format!("{:?}", to_host(bits, kind)),
    };
    if literal(&text, kind) == Some(bits) { text } else { format!("f0x{bits:X}") }
}

pub fn to_host(bits: u128, kind: FloatKind) -> f64 {
    f64::from_bits(convert(bits, kind, FloatKind::Double) as u64)
}

pub fn from_host(value: f64, kind: FloatKind) -> u128 {
    convert(value.to_bits().into(), FloatKind::Double, kind)
}
