//! The parts of an instruction by their roles. Each view is `None` for other instructions.

use super::instruction::Detail;
use super::{Attributes, Bundle, FunctionType, Instruction, Metadata, Opcode, Text, Type, Value};

#[derive(Clone, Copy, Debug)]
pub struct Alloca<'a> {
    pub allocated: &'a Type,
    /// The number of elements, where one is written.
    pub count: Option<&'a Value>,
}

#[derive(Clone, Copy, Debug)]
pub struct Load<'a> {
    pub ty: &'a Type,
    pub pointer: &'a Value,
}

#[derive(Clone, Copy, Debug)]
pub struct Store<'a> {
    pub value: &'a Value,
    pub pointer: &'a Value,
}

#[derive(Clone, Copy, Debug)]
pub struct Gep<'a> {
    pub source: &'a Type,
    pub base: &'a Value,
    pub indices: &'a [Value],
    pub inrange: Option<(i128, i128)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Select<'a> {
    pub condition: &'a Value,
    pub if_true: &'a Value,
    pub if_false: &'a Value,
}

/// A `call`, `invoke` or `callbr`.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub callee: &'a Value,
    /// As written, or else as the arguments imply.
    pub function_type: &'a FunctionType,
    /// These are the instruction's first operands.
    pub arguments: &'a [Value],
    /// One entry per argument.
    pub argument_attributes: &'a [Attributes],
    pub return_attributes: &'a Attributes,
    /// Those after the arguments; [`Module::expand`](super::Module::expand) opens their groups.
    pub attributes: &'a Attributes,
    pub bundles: &'a [Bundle],
    pub calling_convention: Option<&'a str>,
    /// `tail`, `musttail` or `notail`.
    pub tail: Option<&'a str>,
}

/// A debug record, or a call of `llvm.dbg.*` that stands for one.
#[derive(Clone, Copy, Debug)]
pub struct DebugRecord<'a> {
    /// `value`, `declare`, `assign`, `label`
    pub kind: &'a str,
    /// Metadata operands: for `value` and `declare`, the value, the variable and the expression.
    pub arguments: &'a [Value],
    pub location: Option<&'a Metadata>,
}

impl Instruction {
    pub fn alloca(&self) -> Option<Alloca<'_>> {
        let Detail::Allocated(allocated) = &self.detail else {
            return None;
        };
        Some(Alloca { allocated, count: self.operands.first() })
    }

    pub fn load(&self) -> Option<Load<'_>> {
        let [pointer] = self.operands_of(Opcode::Load)? else {
            return None;
        };
        Some(Load { ty: &self.ty, pointer })
    }

    pub fn store(&self) -> Option<Store<'_>> {
        let [value, pointer] = self.operands_of(Opcode::Store)? else {
            return None;
        };
        Some(Store { value, pointer })
    }

    pub fn gep(&self) -> Option<Gep<'_>> {
        let Detail::GepSource(source) = &self.detail else {
            return None;
        };
        let (base, indices) = self.operands.split_first()?;
        let inrange = self.flags.iter().find_map(|flag| {
            let bounds = flag.strip_prefix("inrange")?.trim_matches(['(', ')', ' ']);
            let (start, end) = bounds.split_once(',')?;
            start.trim().parse().ok().zip(end.trim().parse().ok())
        });
        Some(Gep { source, base, indices, inrange })
    }

    pub fn select(&self) -> Option<Select<'_>> {
        let [condition, if_true, if_false] = self.operands_of(Opcode::Select)? else {
            return None;
        };
        Some(Select { condition, if_true, if_false })
    }

    /// A phi's pairs of value and block; nothing for other instructions.
    pub fn incoming(&self) -> impl Iterator<Item = (&Value, &Value)> {
        let operands = self.operands_of(Opcode::Phi).unwrap_or_default();
        operands.chunks_exact(2).map(|pair| (&pair[0], &pair[1]))
    }

    /// The indices of an `extractvalue` or `insertvalue`.
    pub fn indices(&self) -> Option<&[u64]> {
        let Detail::Indices(indices) = &self.detail else {
            return None;
        };
        Some(indices)
    }

    pub fn call(&self) -> Option<Call<'_>> {
        let Detail::Call(call) = &self.detail else {
            return None;
        };
        Some(Call {
            callee: self.operands.last()?,
            function_type: &call.function_type,
            arguments: self.operands.get(..call.argument_attributes.len())?,
            argument_attributes: &call.argument_attributes,
            return_attributes: &call.return_attributes,
            attributes: &call.attributes,
            bundles: &call.bundles,
            calling_convention: call.calling_convention.as_deref(),
            tail: self.flags.first().map(Text::as_str).filter(|flag| flag.ends_with("tail")),
        })
    }

    /// The function that is called directly.
    pub fn callee_name(&self) -> Option<&str> {
        self.call()?.callee.global()
    }

    pub fn debug_record(&self) -> Option<DebugRecord<'_>> {
        if let Detail::RecordKind(kind) = &self.detail {
            let (location, arguments) = self.operands.split_last()?;
            let kind = kind.strip_prefix("dbg_")?;
            return Some(DebugRecord { kind, arguments, location: location.metadata() });
        }
        let call = self.call()?;
        Some(DebugRecord {
            kind: call.callee.global()?.strip_prefix("llvm.dbg.")?,
            arguments: call.arguments,
            location: self.attachment("dbg"),
        })
    }

    fn operands_of(&self, opcode: Opcode) -> Option<&[Value]> {
        (self.opcode == opcode && !self.opaque).then_some(&self.operands)
    }
}
