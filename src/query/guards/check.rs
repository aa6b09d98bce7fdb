//! What a comparison or a mask tests.

use super::Sources;
use crate::ir::{Header, Instruction, Opcode, Type, ValueKind};
use crate::query::lineage::is_value;
use crate::trace::{Id, Kind, View};

/// How many casts and offsets may lie between a value and a check on it.
const DEEPEST: usize = 6;
const CLAMPS: [&str; 4] = ["umin", "smin", "umax", "smax"];

#[derive(Clone, Debug)]
pub struct Check {
    pub id: Id,
    /// The value that it tests.
    pub on: Id,
    /// A comparison's, such as `ult`. A mask has `and`, `urem`, or the name of a clamp such as `umin`.
    pub predicate: String,
    /// The constant that it compares or masks with. Null is 0.
    pub limit: Option<i128>,
    pub is_of_pointers: bool,
    pub bits: Option<u32>,
    /// The constant bytes that were added to the tested pointer, where they are plain to see.
    pub offset: Option<i64>,
    /// More than constants were added, or the pointer is one of several.
    pub has_variable_offset: bool,
}

impl Check {
    /// `None` unless `id` compares or masks one of `sources`.
    pub fn of(view: View, sources: &Sources, id: Id) -> Option<Check> {
        let is_mask = mask_name(view, id).is_some() && sources.holds(id);
        if !is_mask && view.opcode(id) != Opcode::ICmp {
            return None;
        }
        let mut operands = view.content(id).operands.iter().copied();
        let (tested, on) =
            operands.find_map(|it| Some((it, stems(view, it).find(|&it| sources.holds(it))?)))?;
        let check = Check::plain(view, id, on);
        let offset = check.is_of_pointers.then(|| offset(view, tested)).flatten();
        let has_variable_offset = stems(view, tested).any(|id| is_variable(view, id));
        (!is_mask || check.limit.is_some()).then_some(Check {
            offset,
            has_variable_offset,
            ..check
        })
    }

    /// What the line itself tells.
    pub fn plain(view: View, id: Id, on: Id) -> Check {
        let line = Instruction::parse(view.line(id));
        let null = |kind: &ValueKind| matches!(kind, ValueKind::Null).then_some(0);
        let ty = line.operands.first().map(|first| &first.ty);
        let predicate = mask_name(view, id).or(line.flags.last().map(|it| it.as_str()));
        Check {
            id,
            on,
            predicate: predicate.unwrap_or_default().to_owned(),
            limit: line.operands.iter().take(2).find_map(|it| it.int().or(null(&it.kind))),
            is_of_pointers: matches!(ty, Some(Type::Ptr(_))),
            bits: ty.and_then(Type::int_width),
            offset: None,
            has_variable_offset: false,
        }
    }

    pub fn is_mask(&self) -> bool {
        matches!(&*self.predicate, "and" | "urem") || self.is_clamp()
    }

    pub fn is_clamp(&self) -> bool {
        CLAMPS.contains(&&*self.predicate)
    }

    /// Whether it can narrow the range of a number.
    pub fn is_bound(&self) -> bool {
        !self.is_of_pointers && !self.is_equality()
    }

    pub fn is_of_null(&self) -> bool {
        self.is_of_pointers && self.is_equality() && self.limit == Some(0)
    }

    /// Whether it asks which of two pointers comes first.
    pub fn orders_pointers(&self) -> bool {
        self.is_of_pointers && !self.is_equality()
    }

    pub fn is_signed(&self) -> bool {
        self.predicate.starts_with('s')
    }

    /// The largest value on the low side of the limit.
    pub fn most(&self) -> Option<i128> {
        match &*self.predicate {
            "ult" | "uge" | "slt" | "sge" | "urem" => self.limit?.checked_sub(1),
            "ule" | "ugt" | "sle" | "sgt" | "and" | "umin" | "smin" => self.limit,
            _ => None,
        }
    }

    pub fn is_equality(&self) -> bool {
        matches!(&*self.predicate, "eq" | "ne")
    }
}

pub(super) fn mask_name(view: View, id: Id) -> Option<&'static str> {
    match view.opcode(id) {
        opcode @ (Opcode::And | Opcode::URem) => Some(opcode.keyword()),
        Opcode::Call => {
            let name = view.name(view.callee(id)?).strip_prefix("llvm.")?;
            CLAMPS.into_iter().find(|clamp| name.starts_with(clamp))
        }
        _ => None,
    }
}

/// That of an instruction's result, or of an argument.
pub fn type_of(view: View, id: Id) -> Type {
    let function = view.trace.function_of(id).filter(|_| view.trace.kind(id) == Kind::Argument);
    let argument = function.and_then(|function| {
        let index = view.arguments(function).position(|it| it == id)?;
        Some(Header::parse(view.line(function)).parameters.get(index)?.ty.clone())
    });
    argument.unwrap_or_else(|| Instruction::parse(view.line(id)).ty)
}

/// `id`, then what it is a cast or an offset of, and so on.
pub fn stems(view: View<'_>, id: Id) -> impl Iterator<Item = Id> {
    use Opcode::{Add, BitCast, Freeze, GetElementPtr, IntToPtr, PtrToInt, SExt, Sub, Trunc, ZExt};
    let is_local = move |&id: &Id| is_value(view.trace, id);
    let stem = move |&id: &Id| {
        let opcode = view.opcode(id);
        let is_plain = matches!(
            opcode,
            Add | Sub
                | GetElementPtr
                | ZExt
                | SExt
                | Trunc
                | BitCast
                | Freeze
                | PtrToInt
                | IntToPtr
        );
        let is_wrapper =
            || opcode == Opcode::Call && view.line(id).contains("@llvm.bpf.passthrough");
        view.content(id)
            .operands
            .iter()
            .copied()
            .find(is_local)
            .filter(|_| is_plain || is_wrapper())
    };
    std::iter::successors(Some(id).filter(is_local), stem).take(DEEPEST)
}

fn offset(view: View, pointer: Id) -> Option<i64> {
    let geps = stems(view, pointer).filter(|&id| view.opcode(id) == Opcode::GetElementPtr);
    geps.map(|id| Instruction::parse(view.line(id))).try_fold(0i64, |sum, line| {
        let gep = line.gep().filter(|gep| gep.source.int_width() == Some(8))?;
        sum.checked_add(gep.indices.first()?.int().unwrap_or(0) as i64)
    })
}

/// Whether `id` chooses among addresses, or adds an offset that is no constant.
pub fn is_variable(view: View, id: Id) -> bool {
    let line = Instruction::parse(view.line(id));
    matches!(line.opcode, Opcode::Phi | Opcode::Select)
        || line.gep().is_some_and(|gep| gep.indices.iter().any(|index| index.int().is_none()))
}
