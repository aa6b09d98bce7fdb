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
    /// How many aggregates and aliases lie above its deepest part.
    nesting: usize,
}

impl Layout {
    fn new(bits: u64, align: u64, scalable: bool) -> Option<Layout> {
        let store_size = bits.div_ceil(8);
        let alloc_size = store_size.checked_next_multiple_of(align)?;
        Some(Layout { bits, store_size, alloc_size, align, scalable, nesting: 0 })
    }

    fn above(self, nesting: usize) -> Layout {
        Layout { nesting: nesting + 1, ..self }
    }
}

impl Module<'_> {
    /// None if the type is unsized, opaque, cyclic, a target's own, too deep, or too large for 64 bits.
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
            &(Type::Int(bits) | Type::Byte(bits)) => {
                Layout::new(bits.into(), data.int_align(bits.into()), false)
            }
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
                Some(Layout::new(bits, element.align, element.scalable)?.above(element.nesting))
            }
            Type::Vector { len, element, scalable } => {
                let element = self.layout_at(element, depth + 1)?;
                let bits = element.bits.checked_mul(*len)?;
                Some(Layout::new(bits, data.vector_align(bits), *scalable)?.above(element.nesting))
            }
            Type::Struct { fields, packed } => Some(self.struct_layout(fields, *packed, depth)?.0),
            Type::Named(name) => {
                // Without the cache, structs that each hold the next twice take exponential time.
                if let Some(known) = self.layouts.borrow().get(name) {
                    // What recurses over a type counts on this, whatever was measured before.
                    return (depth + known.nesting <= NESTING_LIMIT).then_some(*known);
                }
                let layout = match self.type_body(name)? {
                    alias @ Type::Named(_) => {
                        self.layout_at(&alias, depth + 1).map(|named| named.above(named.nesting))?
                    }
                    body => self.layout_at(&body, depth)?,
                };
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
        let mut nesting = 0;
        for field in fields {
            let field = self.layout_at(field, depth + 1)?;
            let field_align = if packed { 1 } else { field.align };
            let offset = size.checked_next_multiple_of(field_align)?;
            offsets.push(offset);
            size = offset.checked_add(field.alloc_size)?;
            align = align.max(field_align);
            scalable |= field.scalable;
            nesting = nesting.max(field.nesting + 1);
        }
        let bits = size.checked_next_multiple_of(align)?.checked_mul(8)?;
        if !packed {
            align = align.max(self.data_layout().aggregate_align);
        }
        Some((Layout { nesting, ..Layout::new(bits, align, scalable)? }, offsets))
    }
}
