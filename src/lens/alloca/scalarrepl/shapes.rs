//! Types, as the survey wants them.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::alloca_survey::{Kind, Shape};
use crate::ir::{Module, Type};

/// Without a memory, structs that each hold the next twice would take exponential time.
#[derive(Default)]
pub struct Shapes(RefCell<FxHashMap<Type, Rc<Shape>>>);

impl Shapes {
    pub fn of(&self, module: &Module, ty: &Type) -> Rc<Shape> {
        if let Some(known) = self.0.borrow().get(ty) {
            return known.clone();
        }
        // A type that has a layout is neither cyclic nor too deep.
        let layout = module.layout(ty);
        let kind = match (layout, module.resolve(ty)) {
            (None, _) => Kind::Opaque,
            (Some(layout), _) if layout.scalable => Kind::Scalable,
            (_, Type::Int(_)) => Kind::Integer,
            (_, Type::Float(_)) => Kind::Float,
            (_, Type::Ptr(space)) => {
                Kind::Pointer { is_integral: !module.data_layout().is_non_integral(space) }
            }
            (_, Type::Vector { len, element, .. }) => {
                Kind::Vector { lane: self.of(module, &element), count: len }
            }
            (_, Type::Array { len, element }) => {
                Kind::Array { element: self.of(module, &element), count: len }
            }
            (_, Type::Struct { fields, .. }) => {
                let offsets = module.field_offsets(ty).into_iter().flatten();
                Kind::Struct(offsets.zip(fields.iter().map(|it| self.of(module, it))).collect())
            }
            _ => Kind::Opaque,
        };
        let (bits, size) = layout.map_or((0, 0), |layout| (layout.bits, layout.alloc_size));
        let shape = Rc::new(Shape { text: ty.to_string(), bits, size, kind });
        self.0.borrow_mut().insert(ty.clone(), shape.clone());
        shape
    }
}
