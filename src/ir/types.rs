//! LLVM's types.

use std::fmt;
use std::sync::Arc;

use super::{Text, name};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    /// With its width in bits.
    Int(u32),
    /// Raw bits that may hold a pointer, such as `b32`, with their number.
    Byte(u32),
    Float(FloatKind),
    /// With its address space.
    Ptr(u32),
    Array {
        len: u64,
        element: Arc<Type>,
    },
    Vector {
        len: u64,
        element: Arc<Type>,
        scalable: bool,
    },
    Struct {
        fields: Arc<[Type]>,
        packed: bool,
    },
    /// `%name`; [`Module::resolve`](super::Module::resolve) gives its body.
    Named(Text),
    Function(Arc<FunctionType>),
    Label,
    Metadata,
    Token,
    /// A target's own type, as written.
    Target(Text),
    /// The text does not say.
    #[default]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FunctionType {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

impl FloatKind {
    pub fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }

    fn keyword(self) -> &'static str {
        match self {
            Self::Half => "half",
            Self::BFloat => "bfloat",
            Self::Float => "float",
            Self::Double => "double",
            Self::X86Fp80 => "x86_fp80",
            Self::Fp128 => "fp128",
            Self::PpcFp128 => "ppc_fp128",
        }
    }
}

impl Type {
    /// The type that one word names.
    pub(super) fn from_keyword(word: &str) -> Option<Type> {
        Some(match word {
            "ptr" => Type::Ptr(0),
            "void" => Type::Void,
            "label" => Type::Label,
            "metadata" => Type::Metadata,
            "token" => Type::Token,
            "half" => Type::Float(FloatKind::Half),
            "bfloat" => Type::Float(FloatKind::BFloat),
            "float" => Type::Float(FloatKind::Float),
            "double" => Type::Float(FloatKind::Double),
            "x86_fp80" => Type::Float(FloatKind::X86Fp80),
            "fp128" => Type::Float(FloatKind::Fp128),
            "ppc_fp128" => Type::Float(FloatKind::PpcFp128),
            "x86_amx" | "x86_mmx" => Type::Target(word.into()),
            _ if word.starts_with('b') => Type::Byte(word[1..].parse().ok()?),
            _ => Type::Int(word.strip_prefix('i')?.parse().ok()?),
        })
    }

    /// A vector's element type; any other type itself.
    pub fn scalar(&self) -> &Type {
        match self {
            Type::Vector { element, .. } => element,
            _ => self,
        }
    }

    /// A vector of `scalar` as long as this one, or just `scalar` if this is no vector.
    pub fn with_scalar(&self, scalar: Type) -> Type {
        match *self {
            Type::Vector { len, scalable, .. } => {
                Type::Vector { len, scalable, element: scalar.into() }
            }
            _ => scalar,
        }
    }

    /// The type of a field or element. A named type must be resolved first.
    pub fn element(&self, index: u64) -> Option<&Type> {
        match self {
            Type::Array { element, .. } | Type::Vector { element, .. } => Some(element),
            Type::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?),
            _ => None,
        }
    }

    pub fn int_width(&self) -> Option<u32> {
        match *self {
            Type::Int(width) => Some(width),
            _ => None,
        }
    }

    /// The address space of a pointer, or of a vector of pointers.
    pub fn address_space(&self) -> Option<u32> {
        match *self.scalar() {
            Type::Ptr(space) => Some(space),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Int(width) => write!(f, "i{width}"),
            Type::Byte(width) => write!(f, "b{width}"),
            Type::Float(kind) => f.write_str(kind.keyword()),
            Type::Ptr(0) => f.write_str("ptr"),
            Type::Ptr(space) => write!(f, "ptr addrspace({space})"),
            Type::Array { len, element } => write!(f, "[{len} x {element}]"),
            Type::Vector { len, element, scalable } => {
                let vscale = if *scalable { "vscale x " } else { "" };
                write!(f, "<{vscale}{len} x {element}>")
            }
            Type::Struct { fields, packed } => {
                let (open, close) = if *packed { ("<{", "}>") } else { ("{", "}") };
                let gap = if fields.is_empty() { "" } else { " " };
                write!(f, "{open}{gap}{}{gap}{close}", joined(fields))
            }
            Type::Named(text) => write!(f, "%{}", name::spell(text)),
            Type::Function(function) => function.fmt(f),
            Type::Label => f.write_str("label"),
            Type::Metadata => f.write_str("metadata"),
            Type::Token => f.write_str("token"),
            Type::Target(text) => f.write_str(text),
            Type::Unknown => f.write_str("?"),
        }
    }
}

impl fmt::Display for FunctionType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rest = match (self.variadic, self.parameters.is_empty()) {
            (false, _) => "",
            (true, true) => "...",
            (true, false) => ", ...",
        };
        write!(f, "{} ({}{rest})", self.result, joined(&self.parameters))
    }
}

fn joined(types: &[Type]) -> String {
    types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
}
