//! Sizes, alignments and field offsets of types.

use super::{Module, NESTING_LIMIT, Type};

/// All but `bits` are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub bits: u64,
    /// What a store may overwrite.
    pub store_size: u64,
    /// The stride in an array, and the size of an alloca.
    pub alloc_size: u64,
    /// The ABI alignment.
    pub align: u64,
    /// The sizes are to be multiplied by `vscale`.
    pub scalable: bool,
}

impl Layout {
    fn new(bits: u64, align: u64, scalable: bool) -> Option<Layout> {
        let store_size = bits.div_ceil(8);
        let alloc_size = store_size.checked_next_multiple_of(align)?;
        Some(Layout { bits, store_size, alloc_size, align, scalable })
    }
}

impl Module<'_> {
    /// None if the type is unsized, opaque, cyclic, a target's own, or too large for 64 bits.
    pub fn layout(&self, ty: &Type) -> Option<Layout> {
        self.layout_at(ty, 0)
    }

    /// The byte offset of each field of a struct, named or not.
    pub fn field_offsets(&self, ty: &Type) -> Option<Vec<u64>> {
        let Type::Struct { fields, packed } = self.resolve(ty) else {
            return None;
        };
        Some(self.struct_layout(&fields, packed, 0)?.1)
    }

    fn layout_at(&self, ty: &Type, depth: usize) -> Option<Layout> {
        if depth > NESTING_LIMIT {
            return None;
        }
        let data = self.data_layout();
        match ty {
            &Type::Int(bits) => Layout::new(bits.into(), data.int_align(bits.into()), false),
            Type::Float(kind) => {
                let bits = kind.bits().into();
                Layout::new(bits, data.float_align(bits), false)
            }
            &Type::Ptr(space) => {
                Layout::new(data.pointer_width(space).into(), data.pointer_align(space), false)
            }
            Type::Array { len, element } => {
                let element = self.layout_at(element, depth + 1)?;
                let bits = element.alloc_size.checked_mul(*len)?.checked_mul(8)?;
                Layout::new(bits, element.align, element.scalable)
            }
            Type::Vector { len, element, scalable } => {
                let bits = self.layout_at(element, depth + 1)?.bits.checked_mul(*len)?;
                Layout::new(bits, data.vector_align(bits), *scalable)
            }
            Type::Struct { fields, packed } => Some(self.struct_layout(fields, *packed, depth)?.0),
            Type::Named(name) => {
                // Without the cache, structs that each hold the next twice take exponential time.
                if let Some(known) = self.layouts.borrow().get(name) {
                    return Some(*known);
                }
                let layout = self.layout_at(&self.type_body(name)?, depth + 1)?;
                self.layouts.borrow_mut().insert(name.clone(), layout);
                Some(layout)
            }
            _ => None,
        }
    }

    fn struct_layout(
        &self,
        fields: &[Type],
        packed: bool,
        depth: usize,
    ) -> Option<(Layout, Vec<u64>)> {
        let mut offsets = Vec::with_capacity(fields.len());
        let (mut size, mut align, mut scalable) = (0_u64, 1, false);
        for field in fields {
            let field = self.layout_at(field, depth + 1)?;
            let field_align = if packed { 1 } else { field.align };
            let offset = size.checked_next_multiple_of(field_align)?;
            offsets.push(offset);
            size = offset.checked_add(field.alloc_size)?;
            align = align.max(field_align);
            scalable |= field.scalable;
        }
        let bits = size.checked_next_multiple_of(align)?.checked_mul(8)?;
        if !packed {
            align = align.max(self.data_layout().aggregate_align);
        }
        Some((Layout::new(bits, align, scalable)?, offsets))
    }
}
