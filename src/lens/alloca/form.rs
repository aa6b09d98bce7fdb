//! The type that a partition gets, and whether it is used as a scalar, a wide integer or a vector.

use std::ops::Range;

use super::partition::Partition;
use super::slice::{Access, Slice, length};
use super::types::{Types, fits_register, integer, vector};
use crate::ir::Type;

#[derive(Clone, Debug, PartialEq)]
pub struct Form {
    pub ty: Type,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Only accesses to all of it can be promoted.
    Whole,
    /// Narrower accesses become shifts and masks.
    Integer,
    /// Narrower accesses become lanes.
    Vector,
}

/// `natural` is the part of the alloca's own type that the partition covers.
pub fn choose(
    types: Types,
    slices: &[Slice],
    partition: &Partition,
    natural: Option<Type>,
) -> Form {
    let choice = Choice { types, slices, partition, size: length(&partition.bytes) };
    let form = |ty: Type, mode| Form { ty, mode };
    let widened = |ty: &Type| choice.widens(ty).then(|| form(ty.clone(), Mode::Integer));
    let lanes = choice.vector().map(|ty| form(ty, Mode::Vector));
    if let Some(lanes @ Form { ty: Type::Vector { len: 2.., element, .. }, .. }) = &lanes
        && matches!(**element, Type::Float(_))
    {
        return lanes.clone();
    }
    let spans = |ty: &Type| !types.is_scalable(ty) && types.alloc_size(ty) >= choice.size;
    let (common, widest) = choice.used_types();
    let widest = widest.filter(spans);
    if let Some(common) = common.filter(spans) {
        return lanes.or_else(|| widened(&common)).unwrap_or(form(common, Mode::Whole));
    }
    let native = types.is_native(choice.size.saturating_mul(8)).then(|| integer(choice.size));
    let Some(natural) = natural else {
        let bytes = Type::Array { len: choice.size, element: Type::Int(8).into() };
        return form(widest.or(native).unwrap_or(bytes), Mode::Whole);
    };
    let holds_integers =
        matches!(&natural, Type::Array { element, .. } if element.int_width().is_some());
    let natural = native.filter(|_| holds_integers).unwrap_or(natural);
    let promoted = widened(&natural).or(lanes).or_else(|| widened(&widest?));
    promoted.unwrap_or(form(natural, Mode::Whole))
}

impl Form {
    /// The type of the value that holds `part` of the partition at `whole`.
    pub fn piece(&self, types: Types, whole: &Range<u64>, part: &Range<u64>) -> Type {
        let element = self.ty.scalar();
        match (self.mode, length(part).checked_div(types.store_size(element))) {
            _ if part == whole => self.ty.clone(),
            (Mode::Vector, Some(1)) => element.clone(),
            (Mode::Vector, Some(lanes)) => vector(element, lanes),
            _ => integer(length(part)),
        }
    }
}

struct Choice<'a> {
    types: Types<'a>,
    slices: &'a [Slice],
    partition: &'a Partition,
    size: u64,
}

impl Choice<'_> {
    fn own(&self) -> &[Slice] {
        &self.slices[self.partition.own.clone()]
    }

    fn members(&self) -> impl Iterator<Item = &Slice> {
        self.partition.members().map(|index| &self.slices[index])
    }

    /// The type that all accesses to the whole partition share, and the widest integer among them.
    fn used_types(&self) -> (Option<Type>, Option<Type>) {
        let Some(first) = self.own().first() else { return (None, None) };
        let bytes = first.bytes.start..self.partition.bytes.end;
        let is_odd = |ty: &Type| {
            ty.int_width().is_some_and(|bits| bits % 8 != 0 || u64::from(bits / 8) > length(&bytes))
        };
        let counts = |slice: &&Slice| match &slice.access {
            Access::Merge(_) => true,
            access => access.ty().is_some_and(|ty| !is_odd(ty)),
        };
        let whole = self.own().iter().filter(|slice| slice.bytes == bytes).filter(counts);
        let used: Vec<Option<&Type>> = whole.map(|slice| slice.access.ty()).collect();
        let common =
            used.first().copied().flatten().filter(|_| used.iter().all(|ty| *ty == used[0]));
        (common.cloned(), used.iter().filter_map(|ty| (*ty)?.int_width()).max().map(Type::Int))
    }

    fn widens(&self, ty: &Type) -> bool {
        let (types, start) = (self.types, self.partition.bytes.start);
        let size = types.store_size(ty);
        let whole = start..start.saturating_add(size);
        let allows = |slice: &Slice| match &slice.access {
            Access::Lifetime => true,
            _ if slice.is_volatile || slice.bytes.end > whole.end => false,
            Access::Set { .. } | Access::Copy { .. } => slice.is_splittable,
            access => access.ty().is_some_and(|used| {
                let fits = slice.bytes.start >= start && types.store_size(used) <= size;
                fits && match used {
                    Type::Int(bits) => bits % 8 == 0,
                    _ => slice.bytes == whole && types.converts(ty, used),
                }
            }),
        };
        let covers = |slice: &Slice| {
            slice.bytes == whole
                && slice.access.ty().is_some_and(|ty| !matches!(ty, Type::Vector { .. }))
        };
        let is_covered =
            self.members().any(covers) || self.own().is_empty() && types.is_native(types.bits(ty));
        is_covered && types.converts(ty, &integer(size)) && self.members().all(allows)
    }

    fn vector(&self) -> Option<Type> {
        let is_whole = |slice: &Slice| slice.bytes == self.partition.bytes;
        let mut used: Vec<(&Type, bool)> = Vec::new();
        for each in
            self.own().iter().filter_map(|slice| Some((slice.access.ty()?, is_whole(slice))))
        {
            if !used.contains(&each) {
                used.push(each);
            }
        }
        let is_vector = |ty: &Type| matches!(ty, Type::Vector { scalable: false, .. });
        let seen: Vec<Type> = used
            .iter()
            .filter(|(ty, whole)| *whole && is_vector(ty))
            .map(|(ty, _)| (*ty).clone())
            .collect();
        let bits = self.types.bits(seen.first()?);
        if seen.iter().any(|ty| self.types.bits(ty) != bits) {
            return None;
        }
        // A scalar access suggests a vector of its own type. Pointers are the last resort.
        let suggested = |pointers: bool| {
            let scalars = used.iter().filter(move |(ty, whole)| {
                fits_register(ty)
                    && ty.scalar() == *ty
                    && (ty.address_space().is_some() && !whole) == pointers
            });
            scalars.filter_map(|(ty, _)| {
                let width = self.types.bits(ty);
                let is_new = seen.iter().any(|each| self.types.bits(each.scalar()) != width);
                (is_new && width != bits && bits.checked_rem(width)? == 0)
                    .then(|| vector(ty, bits / width))
            })
        };
        let first = seen.iter().cloned().chain(suggested(false)).collect();
        self.best_vector(first).or_else(|| self.best_vector(suggested(true).collect()))
    }

    fn best_vector(&self, mut candidates: Vec<Type>) -> Option<Type> {
        let are_alike = |all: &[Type]| all.iter().all(|ty| *ty == all[0]);
        if candidates.iter().any(|ty| ty.address_space().is_some()) {
            candidates.retain(|ty| ty.address_space().is_some());
            if !are_alike(&candidates) {
                return None;
            }
        } else if !are_alike(&candidates) {
            for ty in &mut candidates {
                *ty = ty.with_scalar(Type::Int(self.types.bits(ty.scalar()) as u32));
            }
            candidates.sort_by_key(|ty| std::cmp::Reverse(ty.scalar().int_width()));
        }
        candidates.into_iter().find(|ty| self.has_lanes_for_all(ty))
    }

    fn has_lanes_for_all(&self, ty: &Type) -> bool {
        let (types, whole) = (self.types, &self.partition.bytes);
        let (bits, lane) = (types.bits(ty.scalar()), types.store_size(ty.scalar()));
        let form = Form { ty: ty.clone(), mode: Mode::Vector };
        let allows = |slice: &Slice| {
            let part = slice.within(whole);
            let is_aligned =
                [part.start, part.end].iter().all(|byte| (byte - whole.start) % lane == 0);
            let fits = |used: &Type| {
                let used = if part == slice.bytes { used.clone() } else { integer(length(&part)) };
                types.converts(&form.piece(types, whole, &part), &used)
            };
            is_aligned && !slice.is_volatile && slice.access.ty().map_or(slice.is_splittable, fits)
        };
        let has_few_lanes = matches!(ty, Type::Vector { len: ..=0xffff, .. });
        bits > 0 && bits % 8 == 0 && has_few_lanes && self.members().all(allows)
    }
}
