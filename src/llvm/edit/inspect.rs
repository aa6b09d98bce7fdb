//! Reads instructions and use lists.

use super::symbols::symbols;
use super::{Layout, Shape};
use crate::llvm::api::api;
use crate::llvm::value::attribute_kind;
use crate::llvm::{Class, GlobalList, Type, Value};

/// What an instruction or a constant expression does, with its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    Alloca {
        ty: Type,
        count: Value,
    },
    Load {
        pointer: Value,
    },
    /// The pointer is operand 1.
    Store {
        value: Value,
        pointer: Value,
    },
    /// [`Value::offset_from_base`] says where it points.
    Gep {
        base: Value,
        source: Type,
        is_in_bounds: bool,
    },
    BitCast {
        value: Value,
    },
    AddressSpaceCast {
        value: Value,
    },
    Phi,
    Select {
        condition: Value,
        if_true: Value,
        if_false: Value,
    },
    Memset {
        destination: Value,
        byte: Value,
        length: Value,
    },
    /// `memcpy` or `memmove`. The destination is operand 0, and the source is operand 1.
    Transfer {
        destination: Value,
        source: Value,
        length: Value,
        may_overlap: bool,
    },
    /// Before LLVM 22 a marker has a size, where -1 means all of the alloca.
    Lifetime {
        pointer: Value,
        size: Option<i64>,
        is_start: bool,
    },
    /// Any other call or invoke.
    Call {
        callee: Value,
    },
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub user: Value,
    pub operand: usize,
}

/// What a GEP adds to its base, in bytes: `constant`, and each index times its stride.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Address {
    pub constant: i64,
    pub variable: Vec<(Value, u64)>,
}

impl Value {
    /// Panics if there is none.
    pub fn operand(self, index: usize) -> Value {
        self.operands().nth(index).flatten().expect("the operand exists")
    }

    pub fn op(self) -> Op {
        let llvm = symbols();
        let at = |index| self.operand(index);
        // SAFETY: each arm asks what that `LLVMOpcode` has.
        unsafe {
            let opcode = match (api().as_expression)(self) {
                Some(_) => (llvm.constant_opcode)(self),
                None => (api().opcode)(self),
            };
            match opcode {
                26 => Op::Alloca { ty: (llvm.allocated_type)(self), count: at(0) },
                27 => Op::Load { pointer: at(0) },
                28 => Op::Store { value: at(0), pointer: at(1) },
                29 => Op::Gep {
                    base: at(0),
                    source: (llvm.source_type)(self),
                    is_in_bounds: (llvm.is_in_bounds)(self) != 0,
                },
                41 => Op::BitCast { value: at(0) },
                60 => Op::AddressSpaceCast { value: at(0) },
                44 => Op::Phi,
                46 => Op::Select { condition: at(0), if_true: at(1), if_false: at(2) },
                45 => self.call_op(),
                5 | 67 => Op::Call { callee: at(self.operands().len() - 1) },
                _ => Op::Other,
            }
        }
    }

    fn call_op(self) -> Op {
        let at = |index| self.operand(index);
        let callee = at(self.operands().len() - 1);
        // SAFETY: takes any value.
        let is_intrinsic = unsafe { (symbols().intrinsic_id)(callee) != 0 };
        // The first overloaded type of each of these is a pointer.
        let is = |name: &str| {
            is_intrinsic
                && (callee.name().strip_prefix(name.as_bytes()))
                    .is_some_and(|rest| rest.starts_with(b".p"))
        };
        let may_overlap = is("llvm.memmove");
        let is_start = is("llvm.lifetime.start");
        if is("llvm.memset") && !callee.name().starts_with(b"llvm.memset.pattern")
            || is("llvm.memset.inline")
        {
            Op::Memset { destination: at(0), byte: at(1), length: at(2) }
        } else if may_overlap || is("llvm.memcpy") || is("llvm.memcpy.inline") {
            Op::Transfer { destination: at(0), source: at(1), length: at(2), may_overlap }
        } else if is_start || is("llvm.lifetime.end") {
            let size = at(0).as_signed();
            Op::Lifetime { pointer: at(size.is_some().into()), size, is_start }
        } else {
            Op::Call { callee }
        }
    }

    /// Oldest first, which for parsed IR is the order of the text. Not for plain constants.
    pub fn uses(self) -> Vec<Use> {
        let llvm = symbols();
        // SAFETY: each use is live.
        let mut uses: Vec<Use> = unsafe {
            self.use_list()
                .map(|edge| Use {
                    user: (api().user)(edge),
                    operand: (llvm.operand_number)(edge) as usize,
                })
                .collect()
        };
        uses.reverse();
        uses
    }

    pub fn is_unused(self) -> bool {
        self.use_list().next().is_none()
    }

    pub fn is_constant(self) -> bool {
        // SAFETY: takes any value.
        unsafe { (symbols().is_constant)(self) != 0 }
    }

    /// `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        // SAFETY: takes any value.
        unsafe { (symbols().is_undef)(self) != 0 }
    }

    /// A variable marked `constant`, which is the same in every thread.
    pub fn is_constant_variable(self) -> bool {
        // SAFETY: the value is a variable.
        self.class() == Class::Global(GlobalList::Variables)
            && unsafe {
                (api().is_constant_variable)(self) != 0 && (symbols().is_thread_local)(self) == 0
            }
    }

    fn is_small_integer(self) -> bool {
        // SAFETY: takes any value.
        unsafe { (api().as_integer)(self) }.is_some()
            && matches!(self.ty().shape(), Shape::Integer { bits: ..=64 })
    }

    /// The value of an integer constant of at most 64 bits.
    pub fn as_signed(self) -> Option<i64> {
        // SAFETY: it is such a constant.
        self.is_small_integer().then(|| unsafe { (symbols().signed_value)(self) })
    }

    pub fn as_unsigned(self) -> Option<u64> {
        // SAFETY: it is such a constant.
        self.is_small_integer().then(|| unsafe { (symbols().unsigned_value)(self) })
    }

    /// Of an alloca, a load or a store.
    pub fn alignment(self) -> u64 {
        assert!(matches!(self.op(), Op::Alloca { .. } | Op::Load { .. } | Op::Store { .. }));
        // SAFETY: checked above.
        match unsafe { (symbols().alignment)(self) } {
            // The largest alignment does not fit the C API's result.
            0 => 1 << 32,
            alignment => alignment.into(),
        }
    }

    /// The `align` of a call's argument, or 1.
    pub fn argument_alignment(self, argument: usize) -> u64 {
        assert!(self.is_call());
        // SAFETY: the value is a call, and `align` has a value.
        unsafe {
            let found =
                (symbols().call_attribute)(self, argument as u32 + 1, attribute_kind("align"));
            if found.is_null() { 1 } else { (symbols().attribute_value)(found) }
        }
    }

    /// Whether the call or its callee gives this argument an attribute such as `byval`.
    pub fn argument_has(self, argument: usize, name: &str) -> bool {
        let kind = attribute_kind(name);
        // SAFETY: the value is a call, and LLVM knows the attribute.
        self.is_call()
            && kind != 0
            && unsafe { (symbols().parameter_has)(self, argument as u32, kind) }
    }

    /// Whether a call only reads through this argument, and keeps no copy of it.
    pub fn only_reads_argument(self, argument: usize) -> bool {
        if !self.is_call() || argument + 1 >= self.operands().len() {
            return false;
        }
        let has = |name| self.argument_has(argument, name);
        // SAFETY: the value is a call.
        let reads = has("readonly") || has("readnone") || unsafe { (symbols().only_reads)(self) };
        has("byval") || reads && !has("inalloca") && self.never_captures(argument)
    }

    /// `nocapture`, which LLVM 21 spells `captures(none)` and encodes as 0.
    fn never_captures(self, argument: usize) -> bool {
        let (index, kind) = (argument as u32 + 1, attribute_kind("captures"));
        if kind == 0 {
            return self.argument_has(argument, "nocapture");
        }
        let callee = self.operand(self.operands().len() - 1);
        // SAFETY: the value is a call, only a function is asked, and `captures` has a value.
        unsafe {
            let declared = (callee.class() == Class::Global(GlobalList::Functions))
                .then(|| (api().enum_attribute)(callee, index, kind));
            (declared.into_iter().chain([(symbols().call_attribute)(self, index, kind)]))
                .any(|found| !found.is_null() && (symbols().attribute_value)(found) == 0)
        }
    }

    /// Whether it is a volatile load, store or memory intrinsic.
    pub fn is_volatile(self) -> bool {
        match self.op() {
            // SAFETY: both have the flag.
            Op::Load { .. } | Op::Store { .. } => unsafe { (symbols().is_volatile)(self) != 0 },
            Op::Memset { .. } | Op::Transfer { .. } => self.operand(3).as_unsigned() != Some(0),
            _ => false,
        }
    }

    /// Whether it is an atomic load or store.
    pub fn is_atomic(self) -> bool {
        // SAFETY: both have an ordering.
        matches!(self.op(), Op::Load { .. } | Op::Store { .. })
            && unsafe { (symbols().ordering)(self) != 0 }
    }

    /// `None` unless this is a GEP that gives one pointer, by steps of a fixed size, without overflow.
    pub fn offset_from_base(self, layout: Layout) -> Option<Address> {
        let Op::Gep { source, .. } = self.op() else { return None };
        if !source.has_fixed_size() || !matches!(self.ty().shape(), Shape::Pointer { .. }) {
            return None;
        }
        let spare_bits = 64u64.saturating_sub(layout.bits(layout.index_type(self.ty())));
        let (mut address, mut ty) = (Address::default(), source);
        for (depth, index) in self.operands().skip(1).flatten().enumerate() {
            let stride = match ty.shape() {
                _ if depth == 0 => layout.allocation_size(ty),
                Shape::Struct { .. } => {
                    let (offset, field) = layout.members(ty).nth(index.as_unsigned()? as usize)?;
                    address.constant = address.constant.checked_add(offset.try_into().ok()?)?;
                    ty = field;
                    continue;
                }
                Shape::Array { element, .. } => {
                    ty = element;
                    layout.allocation_size(ty)
                }
                Shape::Vector { element, .. } if layout.bits(element).is_multiple_of(8) => {
                    ty = element;
                    layout.store_size(ty)
                }
                _ => return None,
            };
            match index.as_signed() {
                Some(index) => {
                    let step = index.checked_mul(stride.try_into().ok()?)?;
                    address.constant = address.constant.checked_add(step)?;
                }
                None if stride == 0 => {}
                None => address.variable.push((index, stride)),
            }
        }
        address.constant = address.constant << spare_bits >> spare_bits;
        Some(address)
    }

    /// A block's.
    pub fn terminator(self) -> Option<Value> {
        // SAFETY: the value is a block.
        (self.class() == Class::Block).then(|| unsafe { (symbols().terminator)(self) })?
    }

    /// A block's.
    pub fn successor_count(self) -> usize {
        // SAFETY: takes any terminator.
        self.terminator().map_or(0, |last| unsafe { (symbols().successor_count)(last) as usize })
    }
}
