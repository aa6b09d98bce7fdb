//! A type as a flat list of lanes.

use std::sync::Arc;

use crate::ir::{FloatKind, Module, Text, Type};

const LANE_LIMIT: usize = 4096;
const WIDTH_LIMIT: u32 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Int(u32),
    Float(FloatKind),
    /// With its width.
    Pointer(u32),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    /// With the bodies of named types in their place.
    pub ty: Type,
    pub lanes: Vec<Kind>,
    /// Where each lane lies in memory. None if a vector packs several lanes into a byte.
    pub(super) offsets: Option<Vec<u64>>,
    /// What a store writes.
    pub(super) size: u64,
    pub(super) align: u64,
}

impl Kind {
    pub fn width(self) -> u32 {
        match self {
            Kind::Int(width) | Kind::Pointer(width) => width,
            Kind::Float(kind) => kind.bits(),
        }
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Kind::Pointer(_))
    }

    pub(super) fn bytes(self) -> u32 {
        self.width().div_ceil(8)
    }
}

impl Shape {
    /// The error says what is not modelled.
    pub fn of(module: &Module, ty: &Type) -> Result<Arc<Shape>, Text> {
        let mut shape = Shape::void();
        if *ty != Type::Void {
            let refusal = || Text::from(format!("the type `{ty}` is not modelled"));
            let layout = module.layout(ty).filter(|layout| !layout.scalable).ok_or_else(refusal)?;
            (shape.size, shape.align) = (layout.store_size, layout.align);
            let mut parts_left = 4 * LANE_LIMIT;
            shape.ty = shape.add(module, ty, 0, &mut parts_left).ok_or_else(refusal)?;
        }
        Ok(shape.into())
    }

    pub(super) fn void() -> Shape {
        Shape { ty: Type::Void, lanes: Vec::new(), offsets: Some(Vec::new()), size: 0, align: 1 }
    }

    pub(super) fn scalar(kind: Kind) -> Shape {
        let ty = match kind {
            Kind::Int(width) => Type::Int(width),
            Kind::Float(kind) => Type::Float(kind),
            Kind::Pointer(_) => Type::Ptr(0),
        };
        Shape { ty, lanes: vec![kind], offsets: Some(vec![0]), size: kind.bytes().into(), align: 1 }
    }

    pub(super) fn is_aggregate(&self) -> bool {
        matches!(self.ty, Type::Array { .. } | Type::Struct { .. })
    }

    pub(super) fn can_be_stored(&self) -> bool {
        self.offsets.is_some() || !self.is_aggregate()
    }

    pub(super) fn bits(&self) -> u32 {
        self.lanes.iter().map(|kind| kind.width()).sum()
    }

    /// The first lane of the member that `extractvalue` names.
    pub(super) fn first_lane_of(&self, indices: &[u64]) -> Option<usize> {
        let (mut ty, mut first) = (&self.ty, 0);
        for &index in indices {
            let inner = ty.element(index)?;
            let index = usize::try_from(index).ok()?;
            first += match ty {
                Type::Struct { fields, .. } => fields[..index].iter().map(count_lanes).sum(),
                _ => index.min(LANE_LIMIT) * count_lanes(inner),
            };
            ty = inner;
        }
        Some(first)
    }

    fn add(&mut self, module: &Module, ty: &Type, at: u64, parts_left: &mut usize) -> Option<Type> {
        *parts_left = parts_left.checked_sub(1)?;
        let ty = module.resolve(ty);
        let data = module.data_layout();
        let kind = match &ty {
            &Type::Int(width @ 1..=WIDTH_LIMIT) => Kind::Int(width),
            &Type::Float(kind) if kind != FloatKind::PpcFp128 => Kind::Float(kind),
            Type::Ptr(0) => {
                let width = data.pointer_width(0);
                let is_plain = width == data.index_width(0) && width.is_multiple_of(8);
                (is_plain && width <= 64).then_some(Kind::Pointer(width))?
            }
            Type::Struct { fields, packed } => {
                let placed = fields.iter().zip(module.field_offsets(&ty)?);
                let added =
                    placed.map(|(field, offset)| self.add(module, field, at + offset, parts_left));
                return Some(Type::Struct {
                    fields: added.collect::<Option<_>>()?,
                    packed: *packed,
                });
            }
            Type::Array { len, element } => {
                let stride = module.layout(element)?.alloc_size;
                let mut body = Type::Void;
                for index in 0..*len {
                    body = self.add(module, element, at + index * stride, parts_left)?;
                }
                let element = if *len == 0 { element.clone() } else { body.into() };
                return Some(Type::Array { len: *len, element });
            }
            Type::Vector { len: len @ 1.., element, .. }
                if matches!(**element, Type::Int(_) | Type::Float(_) | Type::Ptr(_)) =>
            {
                let bits = module.layout(element)?.bits;
                if !bits.is_multiple_of(8) {
                    self.offsets = None;
                }
                for index in 0..*len {
                    self.add(module, element, at + index * bits / 8, parts_left)?;
                }
                return Some(ty);
            }
            _ => return None,
        };
        self.lanes.push(kind);
        if let Some(offsets) = &mut self.offsets {
            offsets.push(at);
        }
        (self.lanes.len() <= LANE_LIMIT).then_some(ty)
    }
}

fn count_lanes(ty: &Type) -> usize {
    match ty {
        Type::Array { len: 0, .. } => 0,
        Type::Array { len, element } | Type::Vector { len, element, .. } => {
            *len as usize * count_lanes(element)
        }
        Type::Struct { fields, .. } => fields.iter().map(count_lanes).sum(),
        _ => 1,
    }
}
