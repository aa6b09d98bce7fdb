//! What each access becomes in a partition, and whether the partition can then be promoted.

use std::ops::Range;

use super::Model;
use crate::ir::Type;
use crate::lens::alloca::form::{Form, Mode};
use crate::lens::alloca::slice::{Access, Obstacle, Reason, Slice, length};
use crate::lens::alloca::types::{fits_register, integer, vector};

/// The partition that is being rewritten.
#[derive(Clone, Copy)]
struct Target<'a> {
    part: usize,
    bytes: &'a Range<u64>,
    form: &'a Form,
    /// SROA keeps the alloca that it has.
    is_reused: bool,
}

impl Model<'_> {
    /// Gives `part` the rewritten `members`. The old ones stay until [`Model::retire`].
    pub(super) fn rewrite(
        &mut self,
        part: usize,
        bytes: &Range<u64>,
        form: &Form,
        members: &[(usize, &Slice)],
        is_reused: bool,
    ) {
        let target = Target { part, bytes, form, is_reused };
        let mut obstacles = Vec::new();
        for &(id, slice) in members {
            let reason = match &slice.access {
                Access::Load { ty, .. } | Access::Store(ty) => {
                    self.load_or_store(target, id, slice, ty)
                }
                &Access::Set { length } => self.memset(target, slice, length),
                &Access::Copy { length, is_source } => {
                    self.copy(target, id, slice, length, is_source)
                }
                Access::Lifetime => {
                    self.add_slice(part, slice.clone());
                    None
                }
                Access::Merge(speculated) => speculated.is_none().then_some(Reason::Merge),
            };
            let reason = if slice.is_volatile { Some(Reason::Volatile) } else { reason };
            obstacles.extend(reason.map(|reason| Obstacle { reason, at: slice.at }));
        }
        let obstacle = obstacles.into_iter().min_by_key(|obstacle| (obstacle.reason, obstacle.at));
        self.parts[part].obstacle = obstacle;
        let mut has_speculated = false;
        for &(_, slice) in members {
            match &slice.access {
                Access::Merge(Some(accesses)) if obstacle.is_none() => {
                    has_speculated = true;
                    accesses.iter().for_each(|access| self.speculate(part, slice, access));
                }
                Access::Merge(_) => self.add_slice(part, slice.clone()),
                _ => {}
            }
        }
        if has_speculated || obstacle.is_some() && !is_reused {
            self.queue(part);
        }
    }

    /// Forgets rewritten slices, and the other end of each copy that was replaced with them.
    pub(super) fn retire(&mut self, ids: &[usize]) {
        for id in ids.iter().copied().chain(self.replaced_ends.drain(..)) {
            self.slices[id] = None;
        }
    }

    fn speculate(&mut self, part: usize, merge: &Slice, access: &Access) {
        for (offset, ty) in access.ty().and_then(|ty| self.types.leaves(ty)).unwrap_or_default() {
            let start = merge.bytes.start.saturating_add(offset);
            let bytes = start..start.saturating_add(self.types.store_size(&ty));
            self.add_slice(part, Slice::new(merge.at, bytes, access.retyped(ty), false));
        }
    }

    fn load_or_store(
        &mut self,
        target: Target,
        id: usize,
        slice: &Slice,
        ty: &Type,
    ) -> Option<Reason> {
        let (piece, own) = (slice.within(target.bytes), &target.form.ty);
        let are_integers = ty.int_width().is_some() && own.int_width().is_some();
        let is_overlong = are_integers && slice.is_clamped(self.types.module);
        let used = if piece == slice.bytes { ty.clone() } else { integer(length(&piece)) };
        let is_promotable = match target.form.mode {
            Mode::Vector => true,
            Mode::Integer if ty.int_width().is_some() => true,
            _ => piece == *target.bytes && (is_overlong || self.types.converts(own, &used)),
        };
        let (bytes, new) =
            if is_promotable { (target.bytes.clone(), own.clone()) } else { (piece, used) };
        if new == *ty && bytes == slice.bytes {
            let link = self.slices[id].as_ref().and_then(|(current, _)| current.link);
            self.add_slice(
                target.part,
                Slice::new(slice.at, bytes, slice.access.clone(), slice.is_volatile).linked(link),
            );
        } else {
            self.sever(id, slice);
            self.add_slice(
                target.part,
                Slice::new(slice.at, bytes, slice.access.retyped(new), slice.is_volatile),
            );
        }
        (!is_promotable).then_some(Reason::NoRegisterType)
    }

    /// A cast or a shift comes between a load and the stores of its value.
    fn sever(&mut self, id: usize, slice: &Slice) {
        for (peer, ..) in self.peers(id) {
            match &mut self.slices[peer] {
                Some((Slice { access: Access::Load { is_only_stored, .. }, .. }, _)) => {
                    *is_only_stored = false
                }
                Some((store, _)) if slice.access.is_load() => store.link = None,
                _ => {}
            }
        }
    }

    fn memset(
        &mut self,
        target: Target,
        slice: &Slice,
        full_length: Option<u64>,
    ) -> Option<Reason> {
        let (types, own, piece) = (self.types, &target.form.ty, slice.within(target.bytes));
        let Some(full_length) = full_length else {
            self.add_slice(target.part, slice.clone());
            return Some(Reason::VariableLength);
        };
        let is_splat = piece == *target.bytes
            && types.converts(&vector(&Type::Int(8), full_length), own)
            && types.is_native(types.bits(own.scalar()));
        let becomes_store = is_splat || target.form.mode != Mode::Whole;
        let (bytes, access) = if becomes_store {
            (target.bytes.clone(), Access::Store(own.clone()))
        } else {
            (piece.clone(), Access::Set { length: Some(length(&piece)) })
        };
        self.add_slice(target.part, Slice::new(slice.at, bytes, access, slice.is_volatile));
        (!becomes_store).then_some(Reason::NoRegisterType)
    }

    fn copy(
        &mut self,
        target: Target,
        id: usize,
        slice: &Slice,
        full_length: Option<u64>,
        is_source: bool,
    ) -> Option<Reason> {
        let (own, piece) = (&target.form.ty, slice.within(target.bytes));
        let fills = piece == *target.bytes
            && fits_register(own)
            && self.types.bits(own) == length(&piece).saturating_mul(8);
        let is_typed = fills || target.form.mode != Mode::Whole;
        if !slice.is_splittable || !is_typed && target.is_reused {
            self.add_slice(target.part, slice.clone());
            return Some(match full_length {
                None => Reason::VariableLength,
                Some(_) if slice.is_splittable => Reason::NoRegisterType,
                Some(_) => Reason::OverlappingCopy,
            });
        }
        let access = |is_source: bool, ty: Type| match (is_typed, is_source) {
            (false, _) => Access::Copy { length: Some(length(&piece)), is_source },
            (true, true) => Access::copying_load(ty),
            (true, false) => Access::Store(ty),
        };
        let link = self.new_link();
        let is_direct = !is_typed || piece == *target.bytes;
        let near = if is_typed { target.bytes.clone() } else { piece.clone() };
        let near = Slice::new(slice.at, near, access(is_source, own.clone()), slice.is_volatile);
        self.add_slice(target.part, near.linked(link.filter(|_| is_direct)));
        for (peer, other, part) in self.peers(id) {
            self.replaced_ends.push(peer);
            let start = other.bytes.start.saturating_add(piece.start - slice.bytes.start);
            let ty = target.form.piece(self.types, target.bytes, &piece);
            let far = access(!is_source, ty.clone());
            let far = if is_direct { far } else { far.retyped(ty) };
            let far = Slice::new(
                slice.at,
                start..start.saturating_add(length(&piece)),
                far,
                slice.is_volatile,
            );
            self.add_slice(part, far.linked(link.filter(|_| is_direct)));
            self.queue(part);
        }
        (!is_typed).then_some(Reason::NoRegisterType)
    }
}
