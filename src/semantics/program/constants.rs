//! Constants, lane by lane.

use std::sync::Arc;

use num_bigint::BigInt;

use super::Step;
use super::compile::Compiler;
use crate::ir::{Position, Text, Type, Value, ValueKind, name};
use crate::semantics::{Kind, Shape, float_format};

#[derive(Clone, Debug)]
pub struct Constant {
    pub shape: Arc<Shape>,
    pub(in crate::semantics) atoms: Vec<Atom>,
}

#[derive(Clone, Debug)]
pub enum Atom {
    /// An integer, the bits of a float, or null.
    Number(u128),
    /// The digits of an integer of more than 128 bits, from the lowest.
    Wide(Vec<u64>),
    Undef,
    Poison,
    Global(Text),
    /// One lane of a constant expression with these operands.
    Expression(Arc<(Step, Vec<Constant>)>, usize),
}

impl Compiler<'_> {
    pub fn constant(&mut self, value: &Value) -> Result<Constant, Text> {
        let shape = self.shape(&value.ty)?;
        let refusal = || Text::from(format!("the constant `{value}` is not modelled"));
        let all = |atom: Atom| vec![atom; shape.lanes.len()];
        let atoms = match (&value.kind, &shape.lanes[..]) {
            (ValueKind::Undef, _) => all(Atom::Undef),
            (ValueKind::Poison, _) => all(Atom::Poison),
            (ValueKind::Null | ValueKind::ZeroInitializer, _) => all(Atom::Number(0)),
            (&ValueKind::Int(number), &[Kind::Int(..=128)]) => {
                all(Atom::Number(number.cast_unsigned()))
            }
            (ValueKind::Int(_) | ValueKind::Other, &[Kind::Int(width @ 129..)]) => {
                let number: BigInt = value.text.parse().map_err(|_| refusal())?;
                let bits = number & ((BigInt::from(1) << width) - 1);
                all(Atom::Wide(BigInt::to_u64_digits(&bits).1))
            }
            (ValueKind::Float, &[Kind::Float(kind)]) => {
                all(Atom::Number(float_format::literal(&value.text, kind).ok_or_else(refusal)?))
            }
            (ValueKind::Global(name), [Kind::Pointer(_)]) => all(Atom::Global(name.clone())),
            (ValueKind::Splat(lane), [kind, ..]) => {
                let lane = self.constant(lane)?;
                if lane.shape.lanes != [*kind] {
                    return Err(refusal());
                }
                all(lane.atoms[0].clone())
            }
            (ValueKind::Aggregate(members), _) => {
                let members = members.iter().map(|member| self.constant(member));
                let members = members.collect::<Result<Vec<_>, _>>()?;
                if !members.iter().flat_map(|member| &member.shape.lanes).eq(&shape.lanes) {
                    return Err(refusal());
                }
                members.into_iter().flat_map(|member| member.atoms).collect()
            }
            (ValueKind::Expression(expression), _) => {
                let operands = expression.operands.iter().map(|operand| self.constant(operand));
                let operands = operands.collect::<Result<Vec<_>, _>>()?;
                let mut step = self.blank_step(Position { block: 0, index: 0 }, 0, expression);
                self.describe(&mut step, None)?;
                if step.shape.lanes != shape.lanes || !step.is_pure() {
                    return Err(refusal());
                }
                let whole = Arc::new((step, operands));
                (0..shape.lanes.len()).map(|lane| Atom::Expression(whole.clone(), lane)).collect()
            }
            (_, lanes) => {
                let bytes = string(value).filter(|bytes| bytes.len() == lanes.len());
                bytes
                    .ok_or_else(refusal)?
                    .into_iter()
                    .map(|byte| Atom::Number(byte.into()))
                    .collect()
            }
        };
        Ok(Constant { shape, atoms })
    }
}

/// The bytes of `c"…"`.
pub fn string(value: &Value) -> Option<Vec<u8>> {
    let text = value.text.strip_prefix('c').filter(|text| text.starts_with('"'))?;
    matches!(value.ty, Type::Array { .. }).then(|| name::unquote_bytes(text))
}
