//! Reads and writes some of the bytes of one wide integer.

use super::bits::{self, is_aggregate};
use crate::llvm::edit::{Binary, Builder};
use crate::llvm::{Type, Value};

/// Where some bytes of memory lie in an integer that holds `size` bytes.
#[derive(Clone, Copy)]
pub struct Window {
    /// How many bytes are less significant. Negative if the window starts outside.
    low: i64,
    length: i64,
    size: i64,
}

impl Window {
    pub fn new(is_big_endian: bool, size: u64, offset: i64, length: u64) -> Window {
        let (size, length) = (size as i64, length as i64);
        Window { low: if is_big_endian { size - offset - length } else { offset }, length, size }
    }

    fn of(builder: &Builder, whole: Value, offset: i64, ty: Type) -> Window {
        let layout = builder.layout;
        let size = layout.store_size(whole.ty());
        Window::new(layout.is_big_endian(), size, offset, layout.store_size(ty))
    }

    /// The bits of the integer that lie in it.
    pub fn bits(self) -> std::ops::Range<i64> {
        self.low.max(0) * 8..(self.low + self.length).min(self.size) * 8
    }

    pub fn is_whole(self) -> bool {
        self.bits() == (0..self.size * 8)
    }
}

/// The index, place and type of each member that has bytes.
fn members(builder: &Builder, ty: Type, offset: i64) -> impl Iterator<Item = (u32, i64, Type)> {
    let layout = builder.layout;
    (0..)
        .zip(layout.members(ty))
        .filter(move |&(_, (_, member))| layout.store_size(member) > 0)
        .map(move |(index, (at, member))| (index, offset + at as i64, member))
}

/// What a load of `ty` at `offset` gives. A load outside the alloca has no defined result.
pub fn extract(builder: &Builder, whole: Value, offset: i64, ty: Type) -> Value {
    let window = Window::of(builder, whole, offset, ty);
    if window.bits().is_empty() {
        ty.poison()
    } else if is_aggregate(ty) {
        members(builder, ty, offset).fold(ty.poison(), |built, (index, at, member)| {
            builder.insert_value(built, extract(builder, whole, at, member), index, "")
        })
    } else {
        let bytes = bits::shift(builder, whole, -window.low * 8, window.length as u64 * 8);
        bits::from_bytes(builder, bytes, ty)
    }
}

/// `whole` after a store of `value` at `offset`. Only an aggregate's members may be poison.
pub fn insert(builder: &Builder, whole: Value, offset: i64, value: Value) -> Value {
    let window = Window::of(builder, whole, offset, value.ty());
    let (written, size) = (window.bits(), window.size as u64);
    if written.is_empty() {
        return whole;
    }
    if is_aggregate(value.ty()) {
        return members(builder, value.ty(), offset).fold(whole, |whole, (index, at, _)| {
            let member = bits::settle(builder, builder.extract_value(value, index, ""));
            insert(builder, whole, at, member)
        });
    }
    let placed = bits::shift(builder, bits::to_bytes(builder, value), window.low * 8, size * 8);
    if window.is_whole() {
        return placed;
    }
    let keep = |byte| if written.contains(&(byte as i64 * 8)) { 0 } else { u8::MAX };
    let kept = builder.binary(Binary::And, whole, bits::pattern(builder, size, keep), "");
    builder.binary(Binary::Or, kept, placed, "")
}
