//! Turns one access to a whole aggregate into one for each element.
//!
//! The new accesses carry no metadata: a tag or a range that held for the whole need not hold for
//! a part.

use super::{Piece, aligned_at};
use crate::alloca_survey::{Act, Kind, Use};
use crate::capture::scalarrepl::live::stem;
use crate::llvm::edit::{Binary, Builder, Cast, Op};
use crate::llvm::{Type, Value};

/// Erases the user, and says what stands in its place. `size` is the alloca's.
pub fn rewrite(used: &Use<Value>, pieces: &[Piece], size: u64) -> String {
    let user = used.user;
    let builder = Builder::before(user);
    let is_aggregate = used.act.shape().is_some_and(|shape| shape.is_aggregate());
    let outcome = match user.op() {
        Op::Load { .. } if is_aggregate => {
            replace(user, load_aggregate(&builder, user, pieces));
            "and becomes a load and an insertvalue for each element"
        }
        Op::Load { .. } => {
            replace(user, load_integer(&builder, user, pieces, size));
            "and becomes a load of each element, shifted into its place"
        }
        Op::Store { value, .. } if is_aggregate => {
            for piece in pieces {
                let index = piece.element.index;
                piece.store(
                    &builder,
                    builder.extract_value(value, index as u32, &stem(value, index)),
                );
            }
            "and becomes an extractvalue and a store for each element"
        }
        Op::Store { value, .. } => {
            store_integer(&builder, value, pieces, size);
            "and becomes a store of each element's bits"
        }
        Op::Memset { byte, length, .. } => {
            pieces.iter().for_each(|piece| fill(&builder, piece, byte, length.ty()));
            "and becomes a store or a memset for each element"
        }
        Op::Transfer { .. } => {
            let is_inward = matches!(used.act, Act::CopyIn { .. });
            pieces.iter().for_each(|piece| copy(&builder, piece, user, is_inward));
            "and becomes a copy of each element"
        }
        _ => unreachable!("the survey found an access"),
    };
    user.erase();
    outcome.to_owned()
}

fn replace(load: Value, new: Value) {
    new.take_name(load);
    load.replace_uses_with(new);
}

fn load_aggregate(builder: &Builder, load: Value, pieces: &[Piece]) -> Value {
    let mut aggregate = load.ty().poison();
    for (index, (_, ty)) in (0..).zip(builder.layout.members(load.ty())) {
        if builder.layout.allocation_size(ty) == 0 {
            aggregate = builder.insert_value(aggregate, ty.zero(), index, "");
        }
    }
    for piece in pieces {
        let index = piece.element.index;
        let member = piece.load(builder, piece.ty, &stem(load, index));
        let label = stem(load, format_args!("upto{index}"));
        aggregate = builder.insert_value(aggregate, member, index as u32, &label);
    }
    aggregate
}

fn load_integer(builder: &Builder, load: Value, pieces: &[Piece], size: u64) -> Value {
    let wide = load.ty();
    let mut sum = None;
    for piece in pieces {
        let label = |what: &str| stem(load, format_args!("{}{what}", piece.element.index));
        let narrow = piece.integer(builder);
        let mut bits = match piece.casts() {
            Some((to_integer, _)) => {
                let value = piece.load(builder, piece.ty, &label(""));
                builder.cast(to_integer, value, narrow, &label(".bits"))
            }
            None => piece.load(builder, narrow, &label("")),
        };
        bits = builder.cast(Cast::ZExt, bits, wide, &label(".wide"));
        if let Some(shift) = piece.shift(builder, size) {
            bits = builder.binary(Binary::Shl, bits, wide.constant(shift), &label(".shifted"));
        }
        sum = Some(sum.map_or(bits, |sum| builder.binary(Binary::Or, sum, bits, &label(".or"))));
    }
    sum.expect("an alloca with bytes has an element with bytes")
}

fn store_integer(builder: &Builder, value: Value, pieces: &[Piece], size: u64) {
    for piece in pieces {
        let label = |what: &str| stem(value, format_args!("{}{what}", piece.element.index));
        let shifted = piece.shift(builder, size).map_or(value, |shift| {
            builder.binary(Binary::LShr, value, value.ty().constant(shift), &label(".shifted"))
        });
        let bits = builder.cast(Cast::Trunc, shifted, piece.integer(builder), &label(""));
        piece.store_bits(builder, bits, &label(".cast"));
    }
}

fn fill(builder: &Builder, piece: &Piece, byte: Value, length: Type) {
    let shape = &piece.element.shape;
    match byte.as_unsigned() {
        Some(0) if shape.is_dense_scalar() => piece.store(builder, piece.ty.zero()),
        Some(byte) if piece.casts().is_some() => {
            let words = vec![u64::from_ne_bytes([byte as u8; 8]); shape.size.div_ceil(8) as usize];
            piece.store_bits(builder, piece.integer(builder).constant_of_words(&words), "");
        }
        _ => _ = builder.memset(piece.place(), byte, length.constant(shape.size)),
    }
}

fn copy(builder: &Builder, piece: &Piece, transfer: Value, is_inward: bool) {
    let Op::Transfer { length, may_overlap, .. } = transfer.op() else { return };
    let (side, element) = (usize::from(is_inward), &piece.element);
    let other = transfer.operand(side);
    let outside = (
        builder.offset(other, element.offset, &stem(other, format_args!("at{}", element.offset))),
        aligned_at(transfer.argument_alignment(side), element.offset),
    );
    let (to, from) = if is_inward { (piece.place(), outside) } else { (outside, piece.place()) };
    if element.shape.is_dense_scalar() {
        let value = builder.load(piece.ty, from.0, from.1, &stem(piece.alloca, "copy"));
        builder.store(value, to.0, to.1);
    } else {
        builder.transfer(to, from, length.ty().constant(element.shape.size), may_overlap);
    }
}

impl Piece {
    fn place(&self) -> (Value, u64) {
        (self.alloca, self.alloca.alignment())
    }

    fn load(&self, builder: &Builder, ty: Type, label: &str) -> Value {
        builder.load(ty, self.alloca, self.alloca.alignment(), label)
    }

    fn store(&self, builder: &Builder, value: Value) {
        builder.store(value, self.alloca, self.alloca.alignment());
    }

    /// Stores an integer of the element's size, as the element's own type if a cast gives that.
    fn store_bits(&self, builder: &Builder, bits: Value, label: &str) {
        let cast = |(_, from_integer)| builder.cast(from_integer, bits, self.ty, label);
        self.store(builder, self.casts().map_or(bits, cast));
    }

    fn integer(&self, builder: &Builder) -> Type {
        builder.layout.integer(self.element.shape.size * 8)
    }

    /// To an integer of its size and back, if one cast does each without losing a bit.
    fn casts(&self) -> Option<(Cast, Cast)> {
        match &self.element.shape.kind {
            _ if !self.element.shape.is_dense_scalar() => None,
            Kind::Pointer { is_integral } => {
                is_integral.then_some((Cast::PtrToInt, Cast::IntToPtr))
            }
            Kind::Vector { lane, .. } if matches!(lane.kind, Kind::Pointer { .. }) => None,
            _ => Some((Cast::Bit, Cast::Bit)),
        }
    }

    /// How many bits lie below the element in an integer of all `size` bytes, if any do.
    fn shift(&self, builder: &Builder, size: u64) -> Option<u64> {
        let is_big_endian = builder.layout.is_big_endian();
        let bytes = if is_big_endian { size - self.element.end() } else { self.element.offset };
        (bytes > 0).then_some(bytes * 8)
    }
}
