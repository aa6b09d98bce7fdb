//! Holds all the bytes of an alloca in one vector or one integer, which `mem2reg` can promote.
//!
//! In memory each byte is poison or not on its own, but an integer or a lane is poison as a whole.
//! So where one write's poison could reach bytes that it did not poison, every write is frozen.

mod bits;
mod integer;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use super::Narrator;
use super::live::{name, stem};
use crate::alloca_survey::{Act, Scalar, Survey, Use};
use crate::llvm::edit::{Binary, Builder, Cast, Layout, Op, Shape};
use crate::llvm::{Class, Type, Value};
use integer::Window;

const AUTHOR: &str = "scalarrepl::scalar";

/// Replaces the alloca with one that is only loaded and stored whole.
pub fn convert(survey: &Survey<Value>, scalar: &Scalar, narrator: &mut dyn Narrator) {
    let old = survey.alloca;
    let layout = Layout::of(old);
    let ty = scalar_type(survey, scalar, layout);
    let (old_name, suffix) =
        (name(old), if matches!(scalar, Scalar::Vector(_)) { "vec" } else { "int" });
    let alloca = Builder::before(old).alloca(ty, old.alignment(), &stem(old, suffix));
    let size = survey.slot.shape.size;
    let holder = Holder { old, alloca, ty, size, freezes: spreads_poison(survey, ty, layout) };
    narrator.part(&format!("{} holds all the bytes of {old_name}", name(alloca)));

    // A copy of the alloca to itself is listed twice.
    let mut seen = FxHashSet::default();
    let (pointers, others): (Vec<_>, Vec<_>) = (survey.uses.iter())
        .filter(|used| seen.insert(used.user))
        .partition(|used| matches!(used.act, Act::Offset { .. }));
    let inside: FxHashSet<Value> = pointers.iter().map(|used| used.user).chain([old]).collect();
    for used in others {
        let user = name(used.user);
        let what = holder.rewrite(used, &inside);
        used.user.erase();
        narrator.part(&format!("{user} {what}"));
    }
    pointers.iter().rev().for_each(|used| used.user.erase());
    // Only debug records still name the old alloca.
    if old.ty() == alloca.ty() {
        old.replace_uses_with(alloca);
    }
    old.erase();
    narrator.step(AUTHOR, &survey.why);
}

/// The survey took a vector's type from the alloca or from one of its loads and stores.
fn scalar_type(survey: &Survey<Value>, scalar: &Scalar, layout: Layout) -> Type {
    match scalar {
        Scalar::Integer { bits } => layout.integer(*bits),
        Scalar::Vector(vector) => (survey.uses.iter().map(|used| used.user))
            .chain([survey.alloca])
            .filter_map(accessed_type)
            .find(|ty| ty.spelling() == vector.text)
            .expect("the vector's type is in use"),
    }
}

fn accessed_type(instruction: Value) -> Option<Type> {
    match instruction.op() {
        Op::Alloca { ty, .. } => Some(ty),
        Op::Load { .. } => Some(instruction.ty()),
        Op::Store { value, .. } => Some(value.ty()),
        _ => None,
    }
}

/// How many bits of a value are poison together. `None` for an aggregate, whose members differ.
fn grain(ty: Type, layout: Layout) -> Option<u64> {
    match ty.shape() {
        Shape::Vector { element, .. } => Some(layout.bits(element)),
        Shape::Struct { .. } | Shape::Array { .. } => None,
        _ => Some(layout.bits(ty)),
    }
}

/// Whether some write could poison only a part of the integer, or only a part of a lane.
fn spreads_poison(survey: &Survey<Value>, ty: Type, layout: Layout) -> bool {
    let own = grain(ty, layout).unwrap_or(1);
    let is_vector = matches!(ty.shape(), Shape::Vector { .. });
    survey.uses.iter().filter(|used| used.act.writes()).any(|used| {
        let is_placed = is_vector || used.covers(&survey.slot.shape);
        let is_coarse = match used.user.op() {
            Op::Store { value, .. } => {
                grain(value.ty(), layout).is_some_and(|it| it.is_multiple_of(own))
            }
            Op::Transfer { .. } => is_vector || own == 8,
            _ => true,
        };
        !(is_placed && is_coarse)
    })
}

struct Holder {
    old: Value,
    alloca: Value,
    ty: Type,
    size: u64,
    freezes: bool,
}

impl Holder {
    /// Builds what takes the place of one use, and says what that is, in words that follow its name.
    fn rewrite(&self, used: &Use<Value>, inside: &FxHashSet<Value>) -> String {
        let (user, builder) = (used.user, &Builder::before(used.user));
        let held = name(self.alloca);
        match user.op() {
            Op::Load { .. } => {
                let (value, place) = self.read(builder, used, user.ty());
                if value.class() == Class::Instruction {
                    value.take_name(user);
                }
                user.replace_uses_with(value);
                format!("reads {place}")
            }
            Op::Store { value, .. } => self.write(builder, used, value, |value| value),
            Op::Memset { byte, .. } => match used.act.length().unwrap_or_default() {
                0 => "fills nothing".to_owned(),
                count => self.write(builder, used, byte, |byte| bits::repeat(builder, byte, count)),
            },
            Op::Transfer { destination, source, .. } if inside.contains(&destination) => {
                if inside.contains(&source) {
                    return format!("copies {held} to itself, which changes nothing");
                }
                let bytes = builder.layout.integer(8).vector_of(self.size as u32);
                let ty = if self.freezes { bytes } else { self.ty };
                let value = builder.load(ty, source, user.argument_alignment(1), "");
                format!("becomes a load that {}", self.write(builder, used, value, |value| value))
            }
            Op::Transfer { destination, .. } => {
                builder.store(self.load(builder), destination, user.argument_alignment(0));
                format!("becomes a store of all of {held}")
            }
            _ => format!("is deleted: {held} will be a register, which has no lifetime"),
        }
    }

    fn load(&self, builder: &Builder) -> Value {
        builder.load(self.ty, self.alloca, self.alloca.alignment(), "")
    }

    /// The value, and in words where it lies.
    fn read(&self, builder: &Builder, used: &Use<Value>, ty: Type) -> (Value, String) {
        let place = self.place(builder, used);
        let value = match place {
            Place::Nowhere => ty.poison(),
            Place::AllLanes => bits::reinterpret(builder, self.load(builder), ty),
            Place::Lane(index, _) => bits::reinterpret(
                builder,
                builder.extract_element(self.load(builder), index, ""),
                ty,
            ),
            Place::Bits(_) => integer::extract(builder, self.load(builder), used.offset, ty),
        };
        (value, self.describe(place, used))
    }

    /// Stores what `expand` makes of `value`, and says where.
    fn write(
        &self,
        builder: &Builder,
        used: &Use<Value>,
        value: Value,
        expand: impl Fn(Value) -> Value,
    ) -> String {
        let place = self.place(builder, used);
        let words = format!("writes {}", self.describe(place, used));
        if matches!(place, Place::Nowhere) {
            return words;
        }
        let settled = if self.freezes { bits::settle(builder, value) } else { value };
        let is_frozen = self.freezes && !value.is_constant();
        let value = expand(settled);
        let whole = match place {
            Place::Lane(index, lane) => {
                let lane = bits::reinterpret(builder, value, lane);
                builder.insert_element(self.load(builder), lane, index, "")
            }
            Place::Bits(window) => {
                let before = if window.is_whole() { self.ty.undef() } else { self.load(builder) };
                integer::insert(builder, before, used.offset, value)
            }
            _ => bits::reinterpret(builder, value, self.ty),
        };
        builder.store(whole, self.alloca, self.alloca.alignment());
        if is_frozen { format!("{words}, frozen so that poison cannot spread") } else { words }
    }

    fn place(&self, builder: &Builder, used: &Use<Value>) -> Place {
        let (layout, length) = (builder.layout, used.act.length().unwrap_or_default());
        match self.ty.shape() {
            Shape::Vector { .. } if used.is_at_start() && length == self.size => Place::AllLanes,
            Shape::Vector { element, .. } => {
                let first = used.offset as u64 / layout.store_size(element);
                Place::Lane(self.lane_index(builder, used, first), element)
            }
            _ => match Window::new(layout.is_big_endian(), self.size, used.offset, length) {
                window if window.bits().is_empty() => Place::Nowhere,
                window => Place::Bits(window),
            },
        }
    }

    /// The variable index is read from its GEP, since the survey's may be a load that is gone by now.
    fn lane_index(&self, builder: &Builder, used: &Use<Value>, first: u64) -> Value {
        let layout = builder.layout;
        let base = |pointer: &Value| (*pointer != self.old).then(|| pointer.operand(0));
        let variable = std::iter::successors(Some(used.pointer), base)
            .find_map(|pointer| pointer.offset_from_base(layout)?.variable.pop());
        let Some((index, _)) = variable else { return layout.integer(32).constant(first) };
        // A GEP's index is signed, and has the width of the address space's offsets.
        let ty = layout.index_type(self.old.ty());
        let op = if layout.bits(index.ty()) < layout.bits(ty) { Cast::SExt } else { Cast::Trunc };
        let index = builder.cast(op, index, ty, "");
        if first == 0 { index } else { builder.binary(Binary::Add, index, ty.constant(first), "") }
    }

    fn describe(&self, place: Place, used: &Use<Value>) -> String {
        let held = name(self.alloca);
        match place {
            Place::Nowhere if used.act.length() == Some(0) => "no byte".to_owned(),
            Place::Nowhere => format!("outside {}, which is undefined", name(self.old)),
            Place::AllLanes => format!("all of {held}"),
            Place::Lane(index, _) => match index.as_unsigned() {
                Some(lane) => format!("lane {lane} of {held}"),
                None => format!("a lane of {held} that is chosen at run time"),
            },
            Place::Bits(window) if window.is_whole() => format!("all of {held}"),
            Place::Bits(window) => {
                let bits = window.bits();
                let is_big_endian = Layout::of(self.alloca).is_big_endian();
                let order = if is_big_endian { " (big-endian: byte 0 is the highest)" } else { "" };
                format!("bits {} to {} of {held}{order}", bits.start, bits.end - 1)
            }
        }
    }
}

/// The part of the scalar that an access touches.
#[derive(Clone, Copy)]
enum Place {
    Nowhere,
    AllLanes,
    /// The index, and the lane's type.
    Lane(Value, Type),
    Bits(Window),
}
