//! Converts values to and from the integers that hold their bytes.

use crate::llvm::edit::{Binary, Builder, Cast, Shape};
use crate::llvm::{Class, Type, Value};

pub fn is_aggregate(ty: Type) -> bool {
    matches!(ty.shape(), Shape::Struct { .. } | Shape::Array { .. })
}

/// The type with an integer in place of each pointer.
fn without_pointers(builder: &Builder, ty: Type) -> Type {
    match ty.shape() {
        Shape::Pointer { .. } => builder.layout.integer(builder.layout.bits(ty)),
        Shape::Vector { element, count } => without_pointers(builder, element).vector_of(count),
        _ => ty,
    }
}

/// The same bits as another type of the same width. A bitcast is defined as a store and a load,
/// so this is right in either byte order.
pub fn reinterpret(builder: &Builder, value: Value, ty: Type) -> Value {
    if value.ty() == ty {
        return value;
    }
    let plain = builder.cast(Cast::PtrToInt, value, without_pointers(builder, value.ty()), "");
    let plain = builder.cast(Cast::Bit, plain, without_pointers(builder, ty), "");
    builder.cast(Cast::IntToPtr, plain, ty, "")
}

/// Cuts an integer, or extends it with zeros.
pub fn resize(builder: &Builder, value: Value, bits: u64) -> Value {
    let op = if bits < builder.layout.bits(value.ty()) { Cast::Trunc } else { Cast::ZExt };
    builder.cast(op, value, builder.layout.integer(bits), "")
}

/// The bytes that a store of `value` writes. An `i1` or an `i20` lies in their low bits.
pub fn to_bytes(builder: &Builder, value: Value) -> Value {
    let layout = builder.layout;
    let exact = reinterpret(builder, value, layout.integer(layout.bits(value.ty())));
    resize(builder, exact, layout.store_size(value.ty()) * 8)
}

/// What a load of `ty` makes of the low bits of `bytes`.
pub fn from_bytes(builder: &Builder, bytes: Value, ty: Type) -> Value {
    reinterpret(builder, resize(builder, bytes, builder.layout.bits(ty)), ty)
}

/// Gives an integer a new width, with each bit moved `up` places, or down if that is negative.
/// Some bit must survive.
pub fn shift(builder: &Builder, value: Value, up: i64, bits: u64) -> Value {
    let by =
        |op, value: Value| builder.binary(op, value, value.ty().constant(up.unsigned_abs()), "");
    match up {
        ..0 => resize(builder, by(Binary::LShr, value), bits),
        0 => resize(builder, value, bits),
        1.. => by(Binary::Shl, resize(builder, value, bits)),
    }
}

/// A constant of `bytes` bytes, given the value of each, least significant first.
pub fn pattern(builder: &Builder, bytes: u64, byte: impl Fn(u64) -> u8) -> Value {
    let word = |word: u64| u64::from_le_bytes(std::array::from_fn(|at| byte(word * 8 + at as u64)));
    let words: Vec<u64> = (0..bytes.div_ceil(8)).map(word).collect();
    builder.layout.integer(bytes * 8).constant_of_words(&words)
}

/// The bytes that a memset writes.
pub fn repeat(builder: &Builder, byte: Value, count: u64) -> Value {
    if count == 1 {
        return byte;
    }
    builder.binary(
        Binary::Mul,
        resize(builder, byte, count * 8),
        pattern(builder, count, |_| 1),
        "",
    )
}

/// `value`, frozen unless it is a constant with no poison in it. An aggregate is left for its
/// members to be settled one by one, since LLVM cannot fold a frozen aggregate.
pub fn settle(builder: &Builder, value: Value) -> Value {
    match value.class() {
        _ if is_aggregate(value.ty()) => value,
        _ if value.is_undefined() => value.ty().zero(),
        Class::Data | Class::Global(_) => value,
        _ => builder.freeze(value, ""),
    }
}
