//! Finds the operation of an instruction, and checks its types.

use std::sync::Arc;

use super::compile::{Compiler, invalid};
use super::operation::{
    Index, Lanewise, Meaning, Modification, NanRule, Operation, Predicate, fits,
};
use super::{Access, Atom, Facts, Step};
use crate::ir::{Instruction, Opcode, Text, Type};
use crate::semantics::{Binary, Compare, FloatOp, Kind, Shape};

impl Step {
    /// Whether it can be a constant expression.
    pub(super) fn is_pure(&self) -> bool {
        use Operation::*;
        matches!(self.operation, Lanewise(_) | BitCast | Offset(_) | Select | Shuffle(_))
            || matches!(self.operation, ExtractElement | InsertElement)
    }

    /// Whether the floating-point environment has a say in the result.
    fn computes_floats(&self) -> bool {
        let op = match &self.operation {
            Operation::Lanewise(op) | Operation::Modify(Modification::With(op)) => op,
            Operation::Call(site)
                if let Some(Meaning::Lanewise(op) | Meaning::Reduce(op)) = &site.meaning =>
            {
                op
            }
            _ => return false,
        };
        use Lanewise::*;
        matches!(op, Float(_) | MultiplyAdd | Canonicalize | FloatCompare(_) | FloatExtreme { .. })
    }
}

impl Compiler<'_> {
    /// Fills in all of a step but its place among the function's values and blocks.
    pub fn describe(&mut self, step: &mut Step, callee: Option<&Text>) -> Result<(), Text> {
        let instruction = &*step.instruction.clone();
        if instruction.opaque {
            return Err(invalid(instruction));
        }
        step.shape = self.shape(&self.module.result_type(instruction))?;
        if instruction.callee_name() == Some("llvm.experimental.noalias.scope.decl") {
            return Ok(());
        }
        let values = instruction.operands.iter().filter(|value| value.ty != Type::Label);
        let shapes = values.map(|value| self.shape(&value.ty)).collect::<Result<Vec<_>, _>>()?;
        if let Some(first) = shapes.first() {
            step.input = first.clone();
        }
        let mut facts = Facts::of_metadata(self.module, instruction)?;
        step.access = Access::of(self.module, instruction);
        step.operation = match instruction.opcode {
            Opcode::Call | Opcode::Invoke => {
                Operation::Call(self.site(step, &shapes, callee, &mut facts)?.into())
            }
            Opcode::LandingPad => Operation::Call(super::calls::landing_pad().into()),
            _ => self
                .operation(instruction, &shapes, &step.shape)
                .ok_or_else(|| invalid(instruction))?,
        };
        step.facts = (facts != Facts::default()).then(|| facts.into());
        if self.setting.has_odd_floats && step.computes_floats() {
            return Err("only the default floating-point environment is modelled".into());
        }
        Ok(())
    }

    fn operation(
        &mut self,
        instruction: &Instruction,
        shapes: &[Arc<Shape>],
        result: &Shape,
    ) -> Option<Operation> {
        if let Some(op) = lanewise(instruction, result) {
            return op.accepts(shapes, result).then_some(Operation::Lanewise(op));
        }
        let has = |signature| fits(signature, shapes, result);
        let is_scalar = |shape: &Shape| shape.lanes.len() == 1 && !shape.is_aggregate();
        let is_address = |shape: &Shape| shape.ty == Type::Ptr(0);
        let is_result = |shape: &Arc<Shape>| shape.lanes == result.lanes;
        let labels = instruction.operands.len() - shapes.len();
        Some(match (instruction.opcode, shapes) {
            (Opcode::Fence, _) => Operation::Nothing,
            (Opcode::Phi, _) => Operation::Phi,
            (Opcode::Freeze, _) => Operation::Freeze,
            (Opcode::Select, [condition, a, b])
                if is_result(a)
                    && is_result(b)
                    && (condition.ty == Type::Int(1)
                        || condition.ty == result.ty.with_scalar(Type::Int(1))) =>
            {
                Operation::Select
            }
            (Opcode::BitCast, [from]) if has("a>a") && from.bits() == result.bits() => {
                (from.lanes[0].is_pointer() == result.lanes[0].is_pointer())
                    .then_some(Operation::BitCast)?
            }
            (Opcode::ExtractElement, _) if has("ai>A") => Operation::ExtractElement,
            (Opcode::InsertElement, _) if has("aAi>A") => Operation::InsertElement,
            (Opcode::ShuffleVector, [a, b, _]) if has("aAi>A") => {
                let lanes = a.lanes.len() + b.lanes.len();
                let mask = self.constant(&instruction.operands[2]).ok()?;
                let pick = |atom: &Atom| match *atom {
                    Atom::Number(lane) if lane < lanes as u128 => Some(Some(lane as usize)),
                    Atom::Undef | Atom::Poison => Some(None),
                    _ => None,
                };
                Operation::Shuffle(mask.atoms.iter().map(pick).collect::<Option<_>>()?)
            }
            (Opcode::ExtractValue, [whole]) => {
                Operation::ExtractValue(member(whole, instruction.indices()?, result)?)
            }
            (Opcode::InsertValue, [whole, part]) => {
                Operation::InsertValue(member(whole, instruction.indices()?, part)?)
            }
            (Opcode::GetElementPtr, [base, indices @ ..]) => {
                let is_index = |shape: &Arc<Shape>| matches!(shape.ty.scalar(), Type::Int(_));
                let is_valid = base.ty.address_space().is_some()
                    && indices.iter().all(is_index)
                    && shapes
                        .iter()
                        .all(|shape| [1, result.lanes.len()].contains(&shape.lanes.len()));
                Operation::Offset(self.indices(instruction).filter(|_| is_valid)?)
            }
            (Opcode::Alloca, _) if (has(">p") || has("i>p")) && instruction.flags.is_empty() => {
                let layout = self.module.layout(instruction.alloca()?.allocated)?;
                let element_size = Some(layout.alloc_size).filter(|_| !layout.scalable)?;
                let align = instruction.align.unwrap_or(layout.align);
                Operation::Alloca { element_size, align, starts_dead: false }
            }
            (Opcode::Load, [at]) if is_address(at) && result.can_be_stored() => Operation::Load,
            (Opcode::Store, [value, at]) if is_address(at) && value.can_be_stored() => {
                Operation::Store
            }
            (Opcode::CmpXchg, [at, old, new]) if is_address(at) && is_scalar(old) && old == new => {
                Operation::CompareExchange { weak: instruction.has_flag("weak") }
            }
            (Opcode::AtomicRmw, [at, value]) if is_address(at) && is_scalar(value) => {
                let how = instruction.flags.iter().find_map(|word| modification(word))?;
                let both = [value.clone(), value.clone()];
                let is_valid = !matches!(how, Modification::With(op) if !op.accepts(&both, result));
                is_valid.then_some(Operation::Modify(how))?
            }
            (Opcode::Br, []) if labels == 1 => Operation::Branch,
            (Opcode::Br, [condition]) if labels == 2 && condition.ty == Type::Int(1) => {
                Operation::Branch
            }
            (Opcode::Switch, [value, ..])
                if labels == shapes.len() && value.ty.int_width()? <= 128 =>
            {
                let cases = instruction.operands.iter().skip(2).step_by(2);
                Operation::Switch(
                    cases.map(|case| Some(case.int()?.cast_unsigned())).collect::<Option<_>>()?,
                )
            }
            (Opcode::Ret, _) => Operation::Return,
            (Opcode::Resume, _) => Operation::Resume,
            (Opcode::Unreachable, _) => Operation::Unreachable,
            _ => return None,
        })
    }

    fn indices(&self, instruction: &Instruction) -> Option<Vec<Index>> {
        let gep = instruction.gep()?;
        let stride = |ty: &Type| {
            let layout = self.module.layout(ty).filter(|layout| !layout.scalable)?;
            Some(Index::Stride(layout.alloc_size))
        };
        let mut ty = gep.source.clone();
        let mut indices = Vec::with_capacity(gep.indices.len());
        for value in gep.indices {
            if indices.is_empty() {
                indices.push(stride(&ty)?);
                continue;
            }
            let outer = self.module.resolve(&ty);
            if let Type::Struct { fields, .. } = &outer {
                let field = usize::try_from(value.splat_int()?).ok()?;
                indices.push(Index::Field(*self.module.field_offsets(&outer)?.get(field)?));
                ty = fields[field].clone();
            } else {
                ty = outer.element(0)?.clone();
                indices.push(stride(&ty)?);
            }
        }
        Some(indices)
    }
}

fn member(whole: &Shape, indices: &[u64], part: &Shape) -> Option<usize> {
    let first = whole.first_lane_of(indices)?;
    whole.lanes.get(first..)?.starts_with(&part.lanes).then_some(first)
}

fn lanewise(instruction: &Instruction, result: &Shape) -> Option<Lanewise> {
    use Lanewise::{Float, Integer};
    let opcode = instruction.opcode;
    let signed = matches!(opcode, Opcode::SExt | Opcode::FpToSi | Opcode::SiToFp);
    Some(match (opcode, *result.lanes.first()?) {
        (Opcode::Add, _) => Integer(Binary::Add),
        (Opcode::Sub, _) => Integer(Binary::Sub),
        (Opcode::Mul, _) => Integer(Binary::Mul),
        (Opcode::UDiv, _) => Integer(Binary::UDiv),
        (Opcode::SDiv, _) => Integer(Binary::SDiv),
        (Opcode::URem, _) => Integer(Binary::URem),
        (Opcode::SRem, _) => Integer(Binary::SRem),
        (Opcode::Shl, _) => Integer(Binary::Shl),
        (Opcode::LShr, _) => Integer(Binary::LShr),
        (Opcode::AShr, _) => Integer(Binary::AShr),
        (Opcode::And, _) => Integer(Binary::And),
        (Opcode::Or, _) => Integer(Binary::Or),
        (Opcode::Xor, _) => Integer(Binary::Xor),
        (Opcode::FAdd, _) => Float(FloatOp::Add),
        (Opcode::FSub, _) => Float(FloatOp::Sub),
        (Opcode::FMul, _) => Float(FloatOp::Mul),
        (Opcode::FDiv, _) => Float(FloatOp::Div),
        (Opcode::FRem, _) => Float(FloatOp::Rem),
        (Opcode::FNeg, _) => Lanewise::Negate,
        (Opcode::Trunc | Opcode::ZExt | Opcode::SExt, _) => Lanewise::Resize { signed },
        (Opcode::FpTrunc | Opcode::FpExt, Kind::Float(to)) => Float(FloatOp::Convert(to)),
        (Opcode::FpToUi | Opcode::FpToSi, Kind::Int(width)) => {
            Float(FloatOp::ToInt { signed, width })
        }
        (Opcode::UiToFp | Opcode::SiToFp, _) => Float(FloatOp::FromInt { signed }),
        (Opcode::PtrToInt | Opcode::PtrToAddr, _) => Lanewise::PointerToInt,
        (Opcode::IntToPtr, _) => Lanewise::IntToPointer,
        (Opcode::ICmp, _) => Lanewise::Compare(predicate(instruction.flags.last()?)?),
        (Opcode::FCmp, _) => {
            // A predicate's place in this list is the set of its outcomes.
            let names = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
            let word = instruction.flags.last()?;
            Lanewise::FloatCompare(names.split(' ').position(|name| *word == name)? as u8)
        }
        _ => return None,
    })
}

fn predicate(word: &str) -> Option<Predicate> {
    let (compare, relation) = match word.split_at_checked(1)? {
        ("u", relation) => (Compare::Ult, relation),
        ("s", relation) => (Compare::Slt, relation),
        _ => (Compare::Eq, word),
    };
    let (swapped, negated) = match relation {
        "eq" | "lt" => (false, false),
        "ne" | "ge" => (false, true),
        "gt" => (true, false),
        "le" => (true, true),
        _ => return None,
    };
    Some(Predicate { compare, swapped, negated })
}

fn modification(word: &str) -> Option<Modification> {
    let greatest = word.contains("max");
    Some(Modification::With(match word {
        "xchg" => return Some(Modification::Exchange),
        "nand" => return Some(Modification::Nand),
        "add" => Lanewise::Integer(Binary::Add),
        "sub" => Lanewise::Integer(Binary::Sub),
        "and" => Lanewise::Integer(Binary::And),
        "or" => Lanewise::Integer(Binary::Or),
        "xor" => Lanewise::Integer(Binary::Xor),
        "max" | "min" => Lanewise::Extreme { greatest, signed: true },
        "umax" | "umin" => Lanewise::Extreme { greatest, signed: false },
        "usub_sat" => Lanewise::Saturating { op: Binary::Sub, signed: false },
        "fadd" => Lanewise::Float(FloatOp::Add),
        "fsub" => Lanewise::Float(FloatOp::Sub),
        "fmax" | "fmin" => Lanewise::FloatExtreme { greatest, nan: NanRule::IgnoredIfQuiet },
        "fmaximum" | "fminimum" => Lanewise::FloatExtreme { greatest, nan: NanRule::Spreads },
        _ => return None,
    }))
}
