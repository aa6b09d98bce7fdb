//! The names that the picture and the JSON give to things.

use super::form::Mode;
use super::model::Part;
use super::predict::Prediction;
use super::slice::{Access, Slice, length};
use super::types::Types;
use crate::ir::name::{demangle_embedded, spell};
use crate::ir::{Instruction, Type};

/// `load`, `memcpy`, `lifetime.start`, `phi`
pub fn verb(instruction: &Instruction) -> &str {
    match instruction.callee_name().and_then(|name| name.strip_prefix("llvm.")) {
        Some(name) => name.split(".p").next().unwrap_or(name),
        None => instruction.opcode.keyword(),
    }
}

pub fn name(instruction: &Instruction) -> String {
    let spelt = instruction.name.as_deref().map(spell);
    spelt.map(|name| format!("%{}", demangle_embedded(&name))).unwrap_or_default()
}

/// An instruction in a few words: `store i32 %x`, `call @consume`.
pub fn brief(instruction: &Instruction) -> String {
    let verb = verb(instruction);
    match (instruction.store(), instruction.load(), instruction.callee_name()) {
        (Some(store), ..) => format!("store {} {}", store.value.ty, store.value),
        (_, Some(load), _) => format!("load {} {}", load.ty, name(instruction)),
        (.., Some(callee)) if callee.starts_with("llvm.") => verb.to_owned(),
        (.., Some(callee)) => format!("{verb} @{}", demangle_embedded(&spell(callee))),
        _ => format!("{verb} {}", name(instruction)).trim_end().to_owned(),
    }
}

pub fn becomes(prediction: &Prediction, part: &Part) -> &'static str {
    let is_narrow = |slice: &Slice| narrow_piece(slice, part).is_some();
    match part.form.ty {
        _ if part.obstacle.is_some() => "memory",
        _ if is_unused(prediction, part) => "unused",
        Type::Vector { .. } if part.form.mode != Mode::Integer => "vector",
        _ if part.form.mode == Mode::Integer && prediction.uses.slices.iter().any(is_narrow) => {
            "wide integer"
        }
        _ => "scalar",
    }
}

/// How a slice that covers only some of a promoted part gets at its bytes.
pub fn extraction(types: Types, slice: &Slice, part: &Part) -> Option<String> {
    let piece = narrow_piece(slice, part).filter(|_| part.obstacle.is_none())?;
    let (before, after) = (piece.start - part.bytes.start, part.bytes.end - piece.end);
    match part.form.mode {
        Mode::Whole => None,
        Mode::Vector => {
            let lane = types.store_size(part.form.ty.scalar()).max(1);
            Some(match (before / lane, length(&piece) / lane) {
                (first, 0 | 1) => format!("lane {first}"),
                (first, count) => format!("lanes {first}-{}", first + count - 1),
            })
        }
        Mode::Integer => {
            let bytes = if types.module.data_layout().big_endian { after } else { before };
            let reads =
                matches!(slice.access, Access::Load { .. } | Access::Copy { is_source: true, .. });
            Some(match (reads, bytes.saturating_mul(8)) {
                (true, 0) => "trunc".to_owned(),
                (false, 0) => "low bits".to_owned(),
                (true, shift) => format!("lshr {shift}"),
                (false, shift) => format!("shl {shift}"),
            })
        }
    }
}

fn narrow_piece(slice: &Slice, part: &Part) -> Option<std::ops::Range<u64>> {
    Some(slice.within(&part.bytes)).filter(|piece| !piece.is_empty() && *piece != part.bytes)
}

fn is_unused(prediction: &Prediction, part: &Part) -> bool {
    let mut slices = prediction.uses.slices.iter();
    slices.all(|slice| slice.access == Access::Lifetime || slice.within(&part.bytes).is_empty())
}
