//! Sees through chains of GEPs and the arithmetic of their indices, so that two can be compared.

use super::offset::{Factor, Offset};
use super::walk::Walk;
use crate::ir::{Function, Gep, Instruction, Module, Opcode, Value};

const LONGEST_CHAIN: usize = 16;
const DEEPEST_ARITHMETIC: usize = 6;

pub struct Address {
    /// The first pointer up the chain that is not a GEP.
    pub root: Factor,
    pub offset: Offset,
}

#[derive(Clone, Copy)]
pub struct Tracer<'a> {
    pub module: &'a Module<'a>,
    pub function: &'a Function,
}

impl<'a> Tracer<'a> {
    /// The instruction or constant expression that makes `value`, if it is a GEP.
    pub fn gep_behind(self, value: &'a Value) -> Option<&'a Instruction> {
        let maker = value.expression().or_else(|| Some(&**self.function.defining(value)?));
        maker.filter(|maker| maker.gep().is_some())
    }

    pub fn address(self, mut gep: Gep<'a>) -> Option<Address> {
        let mut sum = None;
        for _ in 0..LONGEST_CHAIN {
            let Walk { offset, problem: None, .. } = Walk::new(self.module, gep) else { break };
            let total = sum.get_or_insert_with(|| Offset::zero(offset.width));
            total.add(Factor::default(), offset.constant);
            for term in offset.terms {
                match &term.factor.value {
                    Some(value) => self.expand(total, value, term.factor.vscale, term.scale, 0),
                    None => total.add(term.factor, term.scale),
                }
            }
            match self.gep_behind(gep.base).and_then(Instruction::gep) {
                Some(inner) => gep = inner,
                None => return Some(Address { root: self.factor(gep.base, false), offset: sum? }),
            }
        }
        None
    }

    pub fn factor(self, value: &Value, vscale: bool) -> Factor {
        let key = self.function.defining(value).map(|placed| placed.key);
        Factor { value: Some(value.clone()), key, vscale }
    }

    /// Adds `value * scale`, as a sum of its operands where that is exact.
    fn expand(self, sum: &mut Offset, value: &Value, vscale: bool, scale: i128, depth: usize) {
        if let Some(number) = value.splat_int() {
            return sum.add(Factor { vscale, ..Factor::default() }, number.wrapping_mul(scale));
        }
        let maker = self.function.defining(value).filter(|_| depth < DEEPEST_ARITHMETIC);
        match maker.and_then(|maker| summands(maker, sum.width)) {
            Some(summands) => {
                for (operand, times) in summands {
                    self.expand(sum, operand, vscale, scale.wrapping_mul(times), depth + 1);
                }
            }
            None => sum.add(self.factor(value, vscale), scale),
        }
    }
}

fn summands(maker: &Instruction, index_width: u32) -> Option<Vec<(&Value, i128)>> {
    // A narrower result is sign-extended, which keeps a sum only if it did not overflow.
    let is_exact = maker.ty.scalar().int_width()? >= index_width || maker.has_flag("nsw");
    Some(match (maker.opcode, &maker.operands[..]) {
        (Opcode::SExt, [value]) => vec![(value, 1)],
        (Opcode::ZExt, [value]) if maker.has_flag("nneg") => vec![(value, 1)],
        (Opcode::Trunc, [value]) if is_exact => vec![(value, 1)],
        (Opcode::Or, [left, right]) if maker.has_flag("disjoint") => vec![(left, 1), (right, 1)],
        (Opcode::Add, [left, right]) if is_exact => vec![(left, 1), (right, 1)],
        (Opcode::Sub, [left, right]) if is_exact => vec![(left, 1), (right, -1)],
        (Opcode::Mul, [left, right]) if is_exact => match left.splat_int() {
            Some(times) => vec![(right, times)],
            None => vec![(left, right.splat_int()?)],
        },
        (Opcode::Shl, [value, by]) if is_exact => {
            vec![(value, 1_i128.checked_shl(by.splat_int()?.try_into().ok()?)?)]
        }
        _ => return None,
    })
}
