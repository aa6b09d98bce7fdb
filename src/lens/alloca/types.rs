//! The questions that SROA asks of types.

use std::ops::Range;

use super::uses::is_simple;
use crate::ir::{Call, Function, Instruction, Module, NESTING_LIMIT, Opcode, Type};

/// The widest integer type that LLVM has.
const MAX_INT_BITS: u64 = 1 << 23;
/// An aggregate with more scalars than this is not taken apart.
const MAX_LEAVES: usize = 4096;

/// A type that has no layout counts as empty.
#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub module: &'a Module<'a>,
    /// Where the function's `vscale_range` allows only one value.
    pub vscale: Option<u64>,
}

/// The integer that fills so many bytes, or `Unknown` if there is none.
pub fn integer(bytes: u64) -> Type {
    let bits = bytes.saturating_mul(8);
    if bits <= MAX_INT_BITS { Type::Int(bits as u32) } else { Type::Unknown }
}

pub fn vector(element: &Type, len: u64) -> Type {
    Type::Vector { len, element: element.clone().into(), scalable: false }
}

/// Whether it is a scalar or a vector.
pub fn fits_register(ty: &Type) -> bool {
    matches!(
        ty.scalar(),
        Type::Int(_) | Type::Byte(_) | Type::Float(_) | Type::Ptr(_) | Type::Target(_)
    )
}

impl<'a> Types<'a> {
    pub fn new(module: &'a Module<'a>, function: &Function) -> Types<'a> {
        let attributes = module.expand(&function.header.attributes);
        let vscale = attributes.find("vscale_range").and_then(|range| {
            let bounds = range.argument.as_deref()?;
            let (least, most) = bounds.split_once(',').unwrap_or((bounds, bounds));
            least.trim().parse().ok().filter(|_| least.trim() == most.trim())
        });
        Types { module, vscale }
    }

    pub fn bits(self, ty: &Type) -> u64 {
        self.module.layout(ty).map_or(0, |layout| layout.bits)
    }

    pub fn store_size(self, ty: &Type) -> u64 {
        self.bits(ty).div_ceil(8)
    }

    pub fn alloc_size(self, ty: &Type) -> u64 {
        self.module.layout(ty).map_or(0, |layout| layout.alloc_size)
    }

    pub fn is_scalable(self, ty: &Type) -> bool {
        self.module.layout(ty).is_some_and(|layout| layout.scalable)
    }

    /// The bytes that a load or store touches, if that is known.
    pub fn access_size(self, ty: &Type) -> Option<u64> {
        let layout = self.module.layout(ty)?;
        layout.store_size.checked_mul(if layout.scalable { self.vscale? } else { 1 })
    }

    pub fn is_native(self, bits: u64) -> bool {
        self.module.data_layout().native_widths.iter().any(|&width| u64::from(width) == bits)
    }

    pub fn may_write(self, instruction: &Instruction) -> bool {
        use Opcode::*;
        match instruction.call() {
            Some(call) => self.call_may_write(call),
            None if instruction.opcode == Load => !is_simple(instruction),
            None => matches!(instruction.opcode, Store | Fence | CmpXchg | AtomicRmw | VaArg),
        }
    }

    pub fn call_may_write(self, call: Call) -> bool {
        let header = call.callee.global().and_then(|name| self.module.header(name));
        let lists = [Some(call.attributes), header.as_ref().map(|header| &header.attributes)];
        !lists.into_iter().flatten().any(|list| {
            let list = self.module.expand(list);
            let effects = list.find("memory").and_then(|memory| memory.argument.as_deref());
            effects.is_some_and(|effects| !effects.contains("write"))
        })
    }

    /// Whether casts that keep every bit lead from one type to the other.
    pub fn converts(self, from: &Type, to: &Type) -> bool {
        if from == to {
            return true;
        }
        if !fits_register(from) || !fits_register(to) {
            return false;
        }
        let is_same_size = if self.is_scalable(from) == self.is_scalable(to) {
            self.bits(from) == self.bits(to)
        } else {
            let are_vectors = [from, to].iter().all(|ty| matches!(ty, Type::Vector { .. }));
            are_vectors && self.access_size(from) == self.access_size(to)
        };
        let data = self.module.data_layout();
        is_same_size
            && match (from.scalar(), to.scalar()) {
                (&Type::Ptr(one), &Type::Ptr(other)) => {
                    let are_integral = !data.is_non_integral(one) && !data.is_non_integral(other);
                    one == other
                        || are_integral && data.pointer_width(one) == data.pointer_width(other)
                }
                (&Type::Ptr(space), other) | (other, &Type::Ptr(space)) => {
                    matches!(other, Type::Int(_)) && !data.is_non_integral(space)
                }
                (Type::Target(_), _) | (_, Type::Target(_)) => false,
                _ => true,
            }
    }

    /// The scalars and vectors of a type, each with its offset. None if there are too many.
    pub fn leaves(self, ty: &Type) -> Option<Vec<(u64, Type)>> {
        self.module.layout(ty)?;
        let (mut leaves, mut pending) = (Vec::new(), vec![(0, ty.clone())]);
        for _ in 0..4 * MAX_LEAVES {
            let Some((offset, ty)) = pending.pop() else { return Some(leaves) };
            match self.members(&ty) {
                _ if fits_register(&ty) => leaves.push((offset, ty)),
                members => {
                    pending.extend(members?.into_iter().rev().map(|(at, ty)| (offset + at, ty)))
                }
            }
        }
        None
    }

    /// The fields of a struct or the elements of an array, each with its offset.
    pub fn members(self, ty: &Type) -> Option<Vec<(u64, Type)>> {
        match self.module.resolve(ty) {
            Type::Struct { fields, .. } => Some(
                self.module.field_offsets(ty)?.into_iter().zip(fields.iter().cloned()).collect(),
            ),
            Type::Array { len, element } if len <= MAX_LEAVES as u64 => {
                let stride = self.alloc_size(&element);
                (0..len)
                    .map(|index| Some((index.checked_mul(stride)?, (*element).clone())))
                    .collect()
            }
            _ => None,
        }
    }

    /// The field, element or run of them that covers exactly `bytes` of `ty`.
    pub fn natural(self, ty: &Type, bytes: Range<u64>) -> Option<Type> {
        let (whole, size) = (self.module.layout(ty)?.alloc_size, bytes.end - bytes.start);
        if bytes == (0..whole) {
            return Some(self.unwrapped(ty));
        }
        if bytes.end > whole {
            return None;
        }
        let inside =
            |member: &Type, at: u64| self.natural(member, bytes.start - at..bytes.end - at);
        match self.module.resolve(ty) {
            Type::Array { element, .. } | Type::Vector { element, .. } => {
                let stride = self.alloc_size(&element);
                let skew = bytes.start.checked_rem(stride)?;
                if skew > 0 || size <= stride {
                    return inside(&element, bytes.start - skew);
                }
                (size % stride == 0).then(|| Type::Array { len: size / stride, element })
            }
            Type::Struct { fields, packed } => {
                let offsets = self.module.field_offsets(ty)?;
                let holder = |byte: u64| offsets.iter().rposition(|&offset| offset <= byte);
                let first = holder(bytes.start)?;
                if offsets[first] < bytes.start || size <= self.alloc_size(&fields[first]) {
                    return inside(&fields[first], offsets[first]);
                }
                let end = if bytes.end < whole {
                    holder(bytes.end).filter(|&next| offsets[next] == bytes.end)?
                } else {
                    fields.len()
                };
                let run = Type::Struct { fields: fields[first..end].into(), packed };
                (self.store_size(&run) == size).then_some(run)
            }
            _ => None,
        }
    }

    /// Without the structs and arrays that hold just one thing.
    fn unwrapped(self, ty: &Type) -> Type {
        let mut outer = ty.clone();
        for _ in 0..NESTING_LIMIT {
            let inner = match self.module.resolve(&outer) {
                Type::Array { element, .. } => Some((*element).clone()),
                _ => self.members(&outer).and_then(|fields| {
                    fields.into_iter().rfind(|(offset, _)| *offset == 0).map(|(_, field)| field)
                }),
            };
            let fills = |inner: &Type| {
                self.alloc_size(inner) >= self.alloc_size(&outer)
                    && self.bits(inner) >= self.bits(&outer)
            };
            let Some(inner) = inner.filter(fills) else { break };
            outer = inner;
        }
        outer
    }
}
