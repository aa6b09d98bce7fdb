//! Random types, with their layout, which is the same on both targets.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, PartialEq)]
pub enum Type {
    Int(usize),
    Float,
    Double,
    Pointer,
    Vector(usize, Box<Type>),
    Array(usize, Box<Type>),
    Struct { fields: Vec<Type>, is_packed: bool },
}

/// A type's whole, or an element at any depth.
#[derive(Clone)]
pub struct Component {
    pub ty: Type,
    pub offset: usize,
    pub path: Vec<usize>,
}

impl Type {
    pub fn random(rng: &mut Rng, depth: usize) -> Type {
        match if depth == 0 { rng.usize(4..12) } else { rng.usize(..8) } {
            0..=3 => Type::aggregate(rng, depth - 1),
            4 => Type::vector(rng),
            _ => Type::scalar(rng),
        }
    }

    pub fn aggregate(rng: &mut Rng, depth: usize) -> Type {
        if rng.usize(..3) == 0 {
            return Type::Array(rng.usize(1..5), Type::random(rng, depth).into());
        }
        let fields = (0..rng.usize(1..5)).map(|_| Type::random(rng, depth)).collect();
        Type::Struct { fields, is_packed: rng.usize(..5) == 0 }
    }

    pub fn vector(rng: &mut Rng) -> Type {
        let lanes = [Type::Int(8), Type::Int(16), Type::Int(32), Type::Int(64), Type::Float];
        Type::Vector(rng.usize(2..5), rng.choice(lanes).unwrap().into())
    }

    pub fn scalar(rng: &mut Rng) -> Type {
        let ints = [1, 8, 8, 16, 16, 24, 32, 32, 64].map(Type::Int);
        let all: Vec<_> =
            ints.into_iter().chain([Type::Float, Type::Double, Type::Pointer]).collect();
        rng.choice(all).unwrap()
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Type::Array(..) | Type::Struct { .. })
    }

    /// How many bytes a store writes.
    pub fn size(&self) -> usize {
        match self {
            Type::Int(bits) => bits.div_ceil(8),
            Type::Float => 4,
            Type::Double | Type::Pointer => 8,
            Type::Vector(count, lane) => count * lane.size(),
            Type::Array(..) | Type::Struct { .. } => {
                let last = self.elements().pop().map_or(0, |(offset, ty)| offset + ty.stride());
                last.next_multiple_of(self.align())
            }
        }
    }

    pub fn stride(&self) -> usize {
        self.size().next_multiple_of(self.align())
    }

    pub fn align(&self) -> usize {
        match self {
            Type::Struct { is_packed: true, .. } => 1,
            Type::Struct { fields, .. } => fields.iter().map(Type::align).max().unwrap_or(1),
            Type::Array(_, element) => element.align(),
            _ => self.size().next_power_of_two(),
        }
    }

    /// Of an aggregate, each with its offset.
    pub fn elements(&self) -> Vec<(usize, &Type)> {
        match self {
            Type::Array(count, ty) => (0..*count).map(|at| (at * ty.stride(), &**ty)).collect(),
            Type::Struct { fields, is_packed } => {
                let mut end = 0usize;
                let offsets = fields.iter().map(|field| {
                    let offset = if *is_packed { end } else { end.next_multiple_of(field.align()) };
                    end = offset + field.stride();
                    offset
                });
                offsets.zip(fields).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The whole comes first.
    pub fn components(&self) -> Vec<Component> {
        let mut all = vec![Component { ty: self.clone(), offset: 0, path: Vec::new() }];
        for (index, (offset, element)) in self.elements().into_iter().enumerate() {
            all.extend(element.components().into_iter().map(|inner| Component {
                offset: offset + inner.offset,
                path: [index].into_iter().chain(inner.path).collect(),
                ..inner
            }));
        }
        all
    }

    pub fn leaves(&self) -> impl Iterator<Item = Component> + use<> {
        self.components().into_iter().filter(|component| !component.ty.is_aggregate())
    }

    /// A constant, after its type.
    pub fn constant(&self, rng: &mut Rng) -> String {
        let mut list = |types: Vec<&Type>| {
            types.iter().map(|ty| ty.constant(rng)).collect::<Vec<_>>().join(", ")
        };
        let elements = || self.elements().into_iter().map(|(_, ty)| ty).collect();
        let value = match self {
            Type::Vector(count, lane) => format!("<{}>", list(vec![lane; *count])),
            Type::Array(..) => format!("[{}]", list(elements())),
            Type::Struct { is_packed: true, .. } => format!("<{{ {} }}>", list(elements())),
            Type::Struct { .. } => format!("{{ {} }}", list(elements())),
            Type::Int(1) => rng.bool().to_string(),
            Type::Int(bits) => {
                (0..bits / 8).fold("u0x".to_owned(), |hex, _| format!("{hex}{:02X}", rng.u8(..)))
            }
            Type::Float => format!("bitcast (i32 {} to float)", rng.i32(..)),
            Type::Double => format!("bitcast (i64 {} to double)", rng.i64(..)),
            Type::Pointer => format!("inttoptr (i64 {} to ptr)", rng.i64(..)),
        };
        format!("{self} {value}")
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Int(bits) => write!(out, "i{bits}"),
            Type::Float => out.write_str("float"),
            Type::Double => out.write_str("double"),
            Type::Pointer => out.write_str("ptr"),
            Type::Vector(count, lane) => write!(out, "<{count} x {lane}>"),
            Type::Array(count, element) => write!(out, "[{count} x {element}]"),
            Type::Struct { fields, is_packed } => {
                let fields = fields.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
                if *is_packed {
                    write!(out, "<{{ {fields} }}>")
                } else {
                    write!(out, "{{ {fields} }}")
                }
            }
        }
    }
}
