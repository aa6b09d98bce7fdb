//! A type as plain data: its size, and where its elements lie.

use std::ops::Range;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// As the IR spells it.
    pub text: String,
    /// The bits that hold its value.
    pub bits: u64,
    /// The bytes that an alloca of it takes.
    pub size: u64,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Float,
    Pointer {
        is_integral: bool,
    },
    Vector {
        lane: Rc<Shape>,
        count: u64,
    },
    Array {
        element: Rc<Shape>,
        count: u64,
    },
    /// Each field with its offset.
    Struct(Vec<(u64, Rc<Shape>)>),
    /// A target's own type, whose bits cannot be taken apart.
    Opaque,
    /// Any type whose size is a multiple of `vscale`. The sizes are then the least.
    Scalable,
}

/// A field of a struct or an element of an array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Element {
    pub index: u64,
    pub offset: u64,
    pub shape: Rc<Shape>,
}

impl Element {
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.shape.size)
    }
}

impl Shape {
    /// The bytes that a load or store of it touches.
    pub fn store_size(&self) -> u64 {
        self.bits.div_ceil(8)
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array { .. } | Kind::Struct(_))
    }

    /// Whether one load of it keeps every bit of its bytes, which is not so for `i1` or `x86_fp80`.
    pub fn is_dense_scalar(&self) -> bool {
        let is_plain = match &self.kind {
            Kind::Integer | Kind::Float | Kind::Pointer { .. } => true,
            Kind::Vector { lane, .. } => lane.bits.is_multiple_of(8),
            Kind::Array { .. } | Kind::Struct(_) | Kind::Opaque | Kind::Scalable => false,
        };
        is_plain && self.size.checked_mul(8) == Some(self.bits)
    }

    /// Whether its value can be turned into an integer and back.
    pub fn has_plain_bits(&self) -> bool {
        match &self.kind {
            Kind::Integer | Kind::Float => true,
            Kind::Pointer { is_integral } => *is_integral,
            Kind::Vector { lane: part, .. } | Kind::Array { element: part, .. } => {
                part.has_plain_bits()
            }
            Kind::Struct(fields) => {
                fields.iter().all(|(_, field)| field.size == 0 || field.has_plain_bits())
            }
            Kind::Opaque | Kind::Scalable => false,
        }
    }

    pub fn element_count(&self) -> u64 {
        match &self.kind {
            Kind::Array { count, .. } => *count,
            Kind::Struct(fields) => fields.len() as u64,
            _ => 0,
        }
    }

    /// One level down. A vector's lanes are not elements.
    pub fn elements(&self) -> impl Iterator<Item = Element> {
        (0..self.element_count()).filter_map(|index| self.element(index))
    }

    fn element(&self, index: u64) -> Option<Element> {
        let (offset, shape) = match &self.kind {
            Kind::Array { element, count } if index < *count => {
                (index.checked_mul(element.size)?, element)
            }
            Kind::Struct(fields) => fields.get(index as usize).map(|(at, field)| (*at, field))?,
            _ => return None,
        };
        Some(Element { index, offset, shape: shape.clone() })
    }

    /// None in padding and past the end.
    pub fn element_at(&self, offset: u64) -> Option<Element> {
        match &self.kind {
            Kind::Array { element, .. } => self.element(offset.checked_div(element.size)?),
            _ => self.elements().find(|element| (element.offset..element.end()).contains(&offset)),
        }
    }

    /// The indices of the outermost component that starts at `offset` and has one of the `sizes`.
    pub fn component(&self, offset: u64, sizes: [u64; 2]) -> Option<Vec<u64>> {
        let element = self.element_at(offset)?;
        let mut path = vec![element.index];
        if offset != element.offset || !sizes.contains(&element.shape.size) {
            path.extend(element.shape.component(offset - element.offset, sizes)?);
        }
        Some(path)
    }

    /// The first bytes that belong to no element. Padding inside an element is that element's.
    pub fn padding(&self) -> Option<Range<u64>> {
        let Kind::Struct(fields) = &self.kind else { return None };
        let starts = fields.iter().skip(1).map(|(offset, _)| *offset).chain([self.size]);
        self.elements()
            .zip(starts)
            .map(|(field, next)| field.end()..next)
            .find(|gap| !gap.is_empty())
    }

    /// Whether both are aggregates of the same elements in the same places.
    pub fn has_elements_of(&self, other: &Shape) -> bool {
        let key = |element: Element| (element.offset, element.shape.text.clone());
        self.is_aggregate()
            && other.is_aggregate()
            && self.size == other.size
            && self.element_count() == other.element_count()
            && (self.text == other.text || self.elements().map(key).eq(other.elements().map(key)))
    }
}
