//! Values as people see and type them.

use std::fmt;
use std::sync::Arc;

use num_bigint::{BigInt, BigUint};

use super::Fault;
use crate::ir::{Text, Type};
use crate::semantics::float_format::{self, Format};
use crate::semantics::{Kind, Shape};

#[derive(Clone, Debug, PartialEq)]
pub struct Datum {
    pub shape: Arc<Shape>,
    pub lanes: Vec<Scalar>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Scalar {
    /// With the place that made it.
    Poison(Option<Arc<Fault>>),
    /// `free` marks the bits that the IR leaves open, and `undef` says that they were never set.
    Bits { value: BigUint, free: BigUint, undef: bool },
    /// With no object, the offset is the address. It is `free` if the object might be another.
    Pointer { object: Option<Text>, offset: u64, free: bool },
    /// A free choice decides whether it is poison.
    Unsure,
}

impl Scalar {
    pub const NULL: Scalar = Scalar::Pointer { object: None, offset: 0, free: false };

    pub fn bits(value: impl Into<BigUint>) -> Scalar {
        Scalar::Bits { value: value.into(), free: BigUint::ZERO, undef: false }
    }

    pub fn pointer(object: impl Into<Text>, offset: u64) -> Scalar {
        Scalar::Pointer { object: Some(object.into()), offset, free: false }
    }

    fn allows(&self, other: &Scalar, kind: Kind) -> bool {
        let is_nan = |bits: &BigUint| matches!((kind, u128::try_from(bits)), (Kind::Float(kind), Ok(bits)) if Format::of(kind).is_nan(bits));
        match (self, other) {
            (Scalar::Poison(_) | Scalar::Unsure, _) | (_, Scalar::Unsure) => true,
            (Scalar::Bits { undef, .. }, Scalar::Poison(_) | Scalar::Pointer { .. }) => *undef,
            (Scalar::Bits { value, free, .. }, Scalar::Bits { value: new, free: new_free, .. }) => {
                let has_free_nan =
                    is_nan(value) && is_nan(new) && (free | new_free) != BigUint::ZERO;
                has_free_nan || (value | free) == (new | free)
            }
            (Scalar::Pointer { free, .. }, Scalar::Bits { .. }) => *free,
            (Scalar::Pointer { .. }, Scalar::Poison(_)) => false,
            (
                Scalar::Pointer { object, offset, free },
                Scalar::Pointer { object: new, offset: new_offset, .. },
            ) => *free || (object, offset) == (new, new_offset),
        }
    }

    fn parse(text: &str, kind: Kind) -> Result<Scalar, String> {
        let all = (BigUint::from(1_u8) << kind.width()) - 1_u8;
        let scalar = match (text, kind) {
            ("poison", _) => Some(Scalar::Poison(None)),
            ("undef", _) => Some(Scalar::Bits { value: BigUint::ZERO, free: all, undef: true }),
            ("null", Kind::Pointer(_)) => Some(Scalar::NULL),
            ("true" | "false", Kind::Int(1)) => Some(Scalar::bits(u8::from(text == "true"))),
            (_, Kind::Float(kind)) => float_format::literal(text, kind).map(Scalar::bits),
            (_, Kind::Int(width)) => integer(text, width).map(Scalar::bits),
            (_, Kind::Pointer(width)) => {
                let number = |text: &str| u64::try_from(integer(text, width)?).ok();
                match text.strip_prefix('&').filter(|name| !name.is_empty()) {
                    None => number(text).map(|offset| Scalar::Pointer {
                        object: None,
                        offset,
                        free: false,
                    }),
                    Some(place) => {
                        let split = place
                            .rfind(['+', '-'])
                            .and_then(|at| Some((&place[..at], number(&place[at..])?)));
                        let (name, offset) = split.unwrap_or((place, 0));
                        Some(Scalar::pointer(name, offset))
                    }
                }
            }
        };
        scalar.ok_or_else(|| format!("`{text}` is no value of type `{}`", Shape::scalar(kind).ty))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, kind: Kind) -> fmt::Result {
        match (self, kind) {
            (Scalar::Poison(_), _) => f.write_str("poison"),
            (Scalar::Unsure, _) => f.write_str("perhaps poison"),
            (Scalar::Bits { free, undef: true, .. }, _)
                if free.count_ones() == u64::from(kind.width()) =>
            {
                f.write_str("undef")
            }
            (Scalar::Bits { value, .. }, Kind::Int(1)) => write!(f, "{}", value.bit(0)),
            (Scalar::Bits { value, .. }, Kind::Int(width)) if value.bit((width - 1).into()) => {
                write!(f, "{}", BigInt::from(value.clone()) - (BigInt::from(1) << width))
            }
            (Scalar::Bits { value, .. }, Kind::Float(kind)) => {
                f.write_str(&float_format::spell(value.try_into().unwrap_or_default(), kind))
            }
            (Scalar::Bits { value, .. }, _) => write!(f, "{value}"),
            (Scalar::Pointer { object: None, offset: 0, .. }, _) => f.write_str("null"),
            (Scalar::Pointer { object: None, offset, .. }, _) => write!(f, "{offset:#x}"),
            (Scalar::Pointer { object: Some(name), offset, .. }, _) => {
                let spare = 64_u32.saturating_sub(kind.width());
                match (offset << spare).cast_signed() >> spare {
                    0 if !name.contains(['+', '-']) => write!(f, "&{name}"),
                    offset => write!(f, "&{name}{offset:+}"),
                }
            }
        }
    }
}

/// A number that fits the width, as signed or as unsigned.
fn integer(text: &str, width: u32) -> Option<BigUint> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (digits, radix) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (rest, 16),
        Some(("0b", rest)) => (rest, 2),
        _ => (digits, 10),
    };
    let magnitude = BigUint::parse_bytes(digits.as_bytes(), radix)?;
    let modulus = BigUint::from(1_u8) << width;
    match text.starts_with('-') {
        true => (magnitude <= &modulus >> 1_u8).then(|| (&modulus - magnitude) % &modulus),
        false => (magnitude < modulus).then_some(magnitude),
    }
}

impl Datum {
    pub fn new(shape: &Arc<Shape>, lanes: Vec<Scalar>) -> Datum {
        Datum { shape: shape.clone(), lanes }
    }

    /// Reads what `Display` writes. A scalar may have its type in front.
    pub fn parse(shape: &Arc<Shape>, text: &str) -> Result<Datum, String> {
        let text = text.trim();
        let words: Vec<&str> = match text {
            "poison" | "undef" => vec![text; shape.lanes.len()],
            "zeroinitializer" => vec!["0"; shape.lanes.len()],
            _ if shape.lanes.len() == 1 && !text.starts_with(['<', '[', '{']) => vec![text],
            _ => text
                .split(['<', '>', '[', ']', '{', '}', ','])
                .map(str::trim)
                .filter(|word| !word.is_empty())
                .collect(),
        };
        if words.len() != shape.lanes.len() {
            return Err(format!(
                "`{}` needs {} values, but `{text}` has {}",
                shape.ty,
                shape.lanes.len(),
                words.len()
            ));
        }
        let lanes = words.iter().zip(&shape.lanes).map(|(word, &kind)| {
            let bare = word.strip_prefix(&format!("{} ", Shape::scalar(kind).ty)).unwrap_or(word);
            Scalar::parse(bare.trim_start(), kind)
        });
        Ok(Datum::new(shape, lanes.collect::<Result<_, _>>()?))
    }

    /// Whether a rewrite may turn this value into `after`.
    pub fn allows(&self, after: &Datum) -> bool {
        let mut lanes = self.lanes.iter().zip(&after.lanes).zip(&self.shape.lanes);
        self.shape.lanes == after.shape.lanes
            && lanes.all(|((old, new), &kind)| old.allows(new, kind))
    }

    /// Where the first lane that is poison became so.
    pub fn poison_fault(&self) -> Option<&Fault> {
        self.lanes.iter().find_map(|lane| match lane {
            Scalar::Poison(fault) => fault.as_deref(),
            _ => None,
        })
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, ty: &Type, next_lane: &mut usize) -> fmt::Result {
        let (open, close, count) = match ty {
            Type::Void => return f.write_str("void"),
            Type::Vector { len, .. } => ("<", ">", *len),
            Type::Array { len, .. } => ("[", "]", *len),
            Type::Struct { fields, .. } => ("{", "}", fields.len() as u64),
            _ => {
                let lane = self.lanes.get(*next_lane).unwrap_or(&Scalar::Poison(None));
                *next_lane += 1;
                return lane.write(f, self.shape.lanes[*next_lane - 1]);
            }
        };
        f.write_str(open)?;
        for (index, member) in (0..count).filter_map(|index| ty.element(index)).enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            self.write(f, member, next_lane)?;
        }
        f.write_str(close)
    }
}

/// Without the type.
impl fmt::Display for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, &self.shape.ty, &mut 0)
    }
}
